//! The standard protocols that have a group, for every size of it and for one large size.

use std::io;
use std::time::Duration;

use serde_json::Value;

use crate::process::{Measured, anml, measure};

const LIMIT: Duration = Duration::from_secs(600);
const THEORIES: [&str; 16] = [
    "cnp",
    "iterated-cnp",
    "two-phase-commit",
    "fipa-contract-net",
    "fipa-iterated-contract-net",
    "fipa-english-auction",
    "fipa-dutch-auction",
    "fipa-brokering",
    "fipa-recruiting",
    "lock",
    "election",
    "paxos",
    "networked-cnp",
    "networked-cnp-race",
    "networked-iterated-cnp",
    "networked-iterated-cnp-race",
];

pub fn run() -> io::Result<()> {
    println!(
        "| Theory | Every n | Memory | Slowest claim | Unknown | n = 300 | Memory | Slowest claim | Unknown |"
    );
    println!("|---|---|---|---|---|---|---|---|---|");
    for theory in THEORIES {
        println!("| `{theory}` | {} | {} |", cells(theory, "n=1..")?, cells(theory, "n=300")?);
    }
    println!();
    Ok(())
}

fn cells(theory: &str, setting: &str) -> io::Result<String> {
    let arguments: [&str; 8] = ["check", theory, "--set", setting, "--jobs", "1", "--format", "json"];
    let measured: Measured = measure(anml().args(arguments), LIMIT)?;
    let claims: Vec<Value> =
        measured.output.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    if !matches!(measured.status, Some(0 | 3)) {
        return Err(io::Error::other(format!("`anml {}` failed", arguments.join(" "))));
    }
    let slowest: f64 = claims.iter().filter_map(|claim| claim["seconds"].as_f64()).fold(0.0, f64::max);
    let unknown: usize = claims.iter().filter(|claim| claim["verdict"] == "unknown").count();
    Ok(format!("{} | {slowest:.2} s | {unknown}", measured.cells()))
}
