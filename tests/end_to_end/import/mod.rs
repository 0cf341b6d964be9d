//! `anml import`.

mod bspl;
mod files;
mod round_trip;
mod runs;
mod scribble;
mod sequences;
mod states;

use std::collections::BTreeMap;

use crate::harness::{Output, assert_refused, claims, run_with};

fn import(name: &str, text: &str, flags: &[&str]) -> Output {
    run_with(&[(name, text)], &[&["import", name], flags].concat())
}

#[track_caller]
fn imported(name: &str, text: &str) -> String {
    let output = import(name, text, &[]);
    assert_eq!((output.status, &*output.stderr), (0, ""), "{text}");
    output.stdout
}

fn verdicts(theory: &str) -> BTreeMap<String, String> {
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    claims(theory).iter().map(|claim| (text(&claim["name"]), text(&claim["verdict"]))).collect()
}

/// Each case is a text, the line and column of its fault, and a part of the message.
#[track_caller]
fn assert_all_refused(name: &str, cases: &[(&str, &str, &str)]) {
    for (text, place, part) in cases {
        let output = import(name, text, &[]);
        assert_refused(&output, &[&format!("{name}:{place}"), part]);
        assert_eq!(output.stdout, "");
    }
}

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("ANML_RANDOM_CASES").map_or(150, |count| count.parse().unwrap())
}
