//! What users do all day.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::process::{Measured, succeed};

const LIMIT: Duration = Duration::from_secs(120);

const MILLION_STATES: &str = "agents G = c[1..6]
    agent i in G var x in 0..9 when x < 9 set x = x + 1
    theorem eventually(forall i in G: i.x = 9)
    theorem c1.x = 9 -> K_c1 always(c1.x = 9)
    nontheorem c1.x = 9 -> K_c2 c1.x = 9";

/// A model must count through every value, so it cannot avoid the last.
pub fn counter(bits: usize, is_never_full: bool) -> String {
    let (kind, bound): (&str, &str) =
        if is_never_full { ("theorem", "& !bit(1..n)") } else { ("nontheorem", "") };
    format!(
        "param n = {bits} atoms bit(1..n) actions tick
        define next-is(k, A) = (A -> [tick]bit(k)) & (!A -> [tick]!bit(k))
        define counts = forall k in 1..n: next-is(k, bit(k) <-> !(forall j in 1..k - 1: bit(j)))
        {kind} !(!bit & [tick*](<tick>true & counts {bound}))"
    )
}

pub fn run(folder: &Path) -> io::Result<()> {
    let proved: Measured = succeed(&["prove", "p & [a*](p -> [a]p) -> [a*]p"], LIMIT)?;
    println!("`anml prove`, start to exit: {:.1} ms\n", 1000.0 * proved.seconds);
    println!("| `anml check` | Time | Memory |\n|---|---|---|");
    for path in ["theories", "tests/cases/logic", "tests/cases/intention", "theories/published/norms.anml"] {
        println!("| `{path}` | {} |", succeed(&["check", path, "--quiet"], LIMIT)?.cells());
    }
    let path: PathBuf = folder.join("made.anml");
    let check = |theory: String| -> io::Result<Measured> {
        std::fs::write(&path, theory)?;
        succeed(&["check", &path.to_string_lossy(), "--quiet"], LIMIT)
    };
    for (name, theory) in [
        ("A system of a million states", MILLION_STATES.to_owned()),
        ("A 16-bit counter", counter(16, false)),
        ("The same, never full", counter(16, true)),
    ] {
        println!("| {name} | {} |", check(theory)?.cells());
    }
    println!();
    Ok(())
}
