//! What users do all day, and how it grows with the size of a file.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::process::{Measured, anml, measure, succeed};

const LIMIT: Duration = Duration::from_secs(120);
const TIMEOUT: &str = "3";
const START_UP_RUNS: usize = 21;

const MILLION_STATES: &str = "agents G = c[1..6]
    agent i in G var x in 0..9 when x < 9 set x = x + 1
    theorem eventually(forall i in G: i.x = 9)
    theorem c1.x = 9 -> K_c1 always(c1.x = 9)
    nontheorem c1.x = 9 -> K_c2 c1.x = 9";

/// A model must count through every value, so it cannot avoid the last.
fn counter(bits: usize, is_never_full: bool) -> String {
    let (kind, bound): (&str, &str) =
        if is_never_full { ("theorem", "& !bit(1..n)") } else { ("nontheorem", "") };
    format!(
        "param n = {bits} atoms bit(1..n) actions tick
        define next-is(k, A) = (A -> [tick]bit(k)) & (!A -> [tick]!bit(k))
        define counts = forall k in 1..n: next-is(k, bit(k) <-> !(forall j in 1..k - 1: bit(j)))
        {kind} !(!bit & [tick*](<tick>true & counts {bound}))"
    )
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|at| line(at) + "\n").collect()
}

fn claims(count: usize) -> String {
    let claim =
        |at: usize| format!("theorem t{at}: p({0}) & [a*](p({0}) -> [a]p({0})) -> [a*]p({0})", at + 1);
    format!("atoms p(1..{count})\nactions a\n{}", lines(count, claim))
}

fn agents(count: usize) -> String {
    format!("agents G = c[1..{count}]\natoms p, q\ntheorem E_G (p & q) -> E_G p\nnontheorem E_G p -> p\n")
}

fn rules(count: usize) -> String {
    let states: String = lines(count, |at| format!("states s{at}\nactions a{at}"));
    let moves: String = lines(count - 1, |at| format!("rule s{at} <-> [a{0}] (s{0} & !s{at})", at + 1));
    format!("{states}define closed = s{}\nrule start <-> [a0] s0\n{moves}theorem terminates\n", count - 1)
}

fn nesting(depth: usize) -> String {
    format!("atoms p, q\nactions a\ntheorem {0}(p & q) -> {0}p\nnontheorem {0}p\n", "[a]".repeat(depth))
}

/// Claims that outlast `TIMEOUT`, each in another part of the prover.
fn endless() -> [(&'static str, String); 6] {
    let pigeons: &str = "atoms at(1..15, 1..14) theorem !((forall p in 1..15: exists h in 1..14: at(p, h))
        & forall h in 1..14, p in 1..15, q in 1..p - 1: !(at(p, h) & at(q, h)))";
    let protocol: &str = "agents G = p[1..15], H = h[1..14] actions take states at(G, H) define closed = true
        rule forall i in G, h in H: !(exists j in G: at(j, h)) <-> [i.take(h)] at(i, h)
        theorem !(forall i in G: exists h in H: at(i, h))";
    let system: &str = "agents G = c[1..9] agent i in G var x in 0..9 when x < 9 set x = x + 1
        theorem c1.x = 9 -> K_c1 c1.x = 9";
    [
        ("The solver", pigeons.to_owned()),
        ("A tactic", format!("{pigeons} by {{ auto }}")),
        ("A long path", counter(30, false)),
        ("Nested stars", format!("atoms p, q actions a theorem {0}(p & q) -> {0}p", "[a*]".repeat(50_000))),
        ("A protocol", protocol.to_owned()),
        ("A system of agents", system.to_owned()),
    ]
}

fn timeouts(path: &Path) -> io::Result<()> {
    println!("\n| Stopped by `--timeout {TIMEOUT}` | Start to exit | Memory |\n|---|---|---|");
    for (name, theory) in endless() {
        std::fs::write(path, theory)?;
        let measured = measure(anml().arg("check").arg(path).args(["--timeout", TIMEOUT]), LIMIT)?;
        assert_eq!(measured.status, Some(3), "{name}: {}", measured.output);
        println!("| {name} | {} |", measured.cells());
    }
    Ok(())
}

pub fn run(folder: &Path) -> io::Result<()> {
    let prove =
        |_| succeed(&["prove", "p & [a*](p -> [a]p) -> [a*]p"], LIMIT).map(|measured| measured.seconds);
    let mut times: Vec<f64> = (0..START_UP_RUNS).map(prove).collect::<io::Result<_>>()?;
    times.sort_by(f64::total_cmp);
    println!(
        "`anml prove`, start to exit, median of {START_UP_RUNS}: {:.1} ms\n",
        1000.0 * times[START_UP_RUNS / 2]
    );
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
    println!("\n| Grown in | Size | Time | Memory | Ten times that | Memory |\n|---|---|---|---|---|---|");
    let kinds = [
        ("Claims", 1000, claims as fn(usize) -> String),
        ("Agents", 1000, agents),
        ("Rules", 1000, rules),
        ("Nesting", 8000, nesting),
    ];
    for (name, size, theory) in kinds {
        println!(
            "| {name} | {size} | {} | {} |",
            check(theory(size))?.cells(),
            check(theory(10 * size))?.cells()
        );
    }
    timeouts(&path)?;
    println!();
    Ok(())
}
