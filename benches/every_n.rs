//! The standard protocols that have a group, for every size of it and for one large size.

use std::io;
use std::time::Duration;

use serde_json::Value;

use crate::process::{Measured, succeed};

const LIMIT: Duration = Duration::from_secs(600);
const THEORIES: [&str; 17] = [
    "cnp",
    "cnp-semantics",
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
    println!("| Theory | Every n | Slowest claim | n = 300 | Slowest claim |\n|---|---|---|---|---|");
    for theory in THEORIES {
        println!("| `{theory}` | {} | {} |", cells(theory, "n=1..")?, cells(theory, "n=300")?);
    }
    println!();
    Ok(())
}

fn cells(theory: &str, setting: &str) -> io::Result<String> {
    let Measured { output, seconds, .. } =
        succeed(&["check", theory, "--set", setting, "--jobs", "1", "--format", "json"], LIMIT)?;
    let claims = output.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let slowest: f64 = claims.filter_map(|claim| claim["seconds"].as_f64()).fold(0.0, f64::max);
    Ok(format!("{seconds:.2} s | {slowest:.2} s"))
}
