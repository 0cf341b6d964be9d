//! What `anml draw` writes as a state diagram comes back with the same runs.

use anml_workbench::library::THEORIES;

use super::runs::{Automaton, automaton, closed_runs, read};
use super::{import, imported};
use crate::harness::{assert_has, assert_refused, feed, run, run_with};

const KINDS: [&[&str]; 3] = [&[], &["--unfold"], &["--as", "states"]];

fn drawn(files: &[(&str, &str)], flags: &[&str]) -> String {
    let output = run_with(files, &[&["draw", "t.anml", "--format", "mermaid"], flags].concat());
    assert_eq!(output.status, 0, "{output:?}");
    output.stdout
}

fn assert_round_trips(name: &str, text: &str) -> usize {
    let Some(original) = Automaton::of(&read(text), 2000) else { return 0 };
    let pictures = KINDS.map(|kind| {
        run_with(&[("t.anml", text)], &[&["draw", "t.anml", "--format", "mermaid"], kind].concat())
    });
    // Some have too many states to draw.
    let pictures = Vec::from_iter(pictures.into_iter().filter(|it| it.status == 0));
    for picture in &pictures {
        original.assert_same_runs(
            &automaton(&imported("d.mmd", &picture.stdout)),
            &format!("{name}\n{}", picture.stdout),
        );
    }
    pictures.len()
}

#[test]
fn the_library_comes_back() {
    let count: usize = THEORIES.iter().map(|(name, text)| assert_round_trips(name, text)).sum();
    assert!(count >= 70, "{count}");
}

#[test]
fn the_cases_come_back() {
    let folders = ["agents", "data", "delay", "protocols"]
        .map(|it| format!("{}/tests/cases/{it}", env!("CARGO_MANIFEST_DIR")));
    let files = folders
        .iter()
        .flat_map(|folder| std::fs::read_dir(folder).unwrap())
        .map(|entry| entry.unwrap().path());
    let texts = files.map(|path| (path.display().to_string(), std::fs::read_to_string(path).unwrap()));
    let count: usize = texts
        .filter(|it| !it.1.contains("import \""))
        .map(|(name, text)| assert_round_trips(&name, &text))
        .sum();
    assert!(count >= 120, "{count}");
}

#[test]
fn a_picture_that_says_all_has_no_comments_and_can_be_edited() {
    let picture = run(&["draw", "docs/examples/order.anml", "--format", "mermaid"]).stdout;
    assert!(!picture.contains("%%"), "{picture}");
    let edited: String = picture
        .lines()
        .filter(|line| !line.contains("C.cancel"))
        .map(|line| line.replace("ship", "post") + "\n")
        .collect();
    assert_eq!(closed_runs(&imported("d.mmd", &edited), 5), ["C.order(S) S.post(C)"]);
    let picture = run(&["draw", "docs/examples/worker.anml", "--format", "mermaid"]).stdout;
    assert_eq!(
        Vec::from_iter(picture.lines().filter(|line| line.contains("%%"))),
        ["  %% anml: var tries in 0..3"]
    );
    assert_eq!(
        closed_runs(&imported("d.mmd", &picture.replace("#60; 2", "#60; 1")), 9),
        ["S.assign(W) W.finish(S)"]
    );
}

#[test]
fn rules_in_comments_are_used_only_while_they_fit_the_picture() {
    let picture = run(&["draw", "cnp", "--set", "n=2", "--format", "mermaid"]).stdout;
    assert_has(&imported("d.mmd", &picture.replacen('\n', "\n  direction LR\n", 1)), &["param n = 2"]);
    assert!(!picture.contains("theorem") && !picture.contains("# "), "{picture}");
    assert_refused(
        &import("d.mmd", &picture.replacen("i.refuse", "i.decline", 1), &[]),
        &["the picture has changed"],
    );
    let bare: String =
        picture.lines().filter(|line| !line.contains("%%")).map(|line| format!("{line}\n")).collect();
    assert_refused(&import("d.mmd", &bare, &[]), &["do not show the members of a group"]);
}

#[test]
fn a_stored_checksum_still_fits() {
    let picture = r#"stateDiagram-v2
  [*] --> n1: C.hello(S)
  state "closed" as n1
  state "refunded" as n2
  n1 --> n2: C.refund(S)#59; S.ack(C)<br/>#91;!refunded#93;
  classDef closed fill:#dafbe1,stroke:#1a7f37,color:#000
  class n1 closed
  %% anml: agents C, S
  %% anml: actions hello, refund, ack
  %% anml: states closed, refunded
  %% anml: rule start <-> [C.hello(S)] closed
  %% anml: rule closed & !refunded <-> [C.refund(S); S.ack(C)] refunded
  %% anml-checksum: 899b01b681c29f89
"#;
    assert!(
        closed_runs(&imported("d.mmd", picture), 4).contains(&"C.hello(S) C.refund(S) S.ack(C)".to_owned())
    );
}

#[test]
fn imports_are_copied_without_what_is_local_to_them() {
    let part = "agents A, B\nactions m, n\nstates p, q\ndefine closed = p\nrule !p <-> [A.m(B)] p\nlocal rule p <-> [B.n(A)] !p\n";
    let main =
        "import \"part.anml\"  # secret\nrule p & !q <-> [A.n(B)] q\ndefine ahead = <A.n(B)>true\naxiom true";
    let picture = drawn(&[("t.anml", main), ("part.anml", part)], &[]);
    assert!(["secret", "axiom", "<A"].iter().all(|it| !picture.contains(it)), "{picture}");
    assert_eq!(closed_runs(&imported("d.mmd", &picture), 4), ["A.m(B)", "A.m(B) A.n(B)"]);
    let aliased = drawn(
        &[("t.anml", "import \"part.anml\" as old"), ("part.anml", &format!("{part}rule p <-> [A.n] q"))],
        &[],
    );
    assert_refused(&import("d.mmd", &aliased, &[]), &["shows only a part of its protocol"]);
}

#[test]
fn a_variable_after_a_block_stays_the_protocols() {
    let text = "agents A, B actions m states closed\nagent A when start do A.m(B)\ntheorem true\nvar x\nrule !x <-> [A.m(B)] (closed & x := true)";
    assert_eq!(assert_round_trips("t", text), KINDS.len());
}

#[cfg(unix)]
#[test]
fn a_theory_from_a_pipe_gets_the_same_comments() {
    for name in ["request", "cnp"] {
        let piped = feed(&["draw", "/dev/stdin", "--format", "mermaid"], run(&["show", name]).stdout).stdout;
        assert_has(&piped, &["%% anml: silent"]);
        assert_eq!(piped, run(&["draw", name, "--format", "mermaid"]).stdout);
    }
}
