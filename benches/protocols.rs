//! Contract Net and a fair lock at growing sizes, with and without a network, and beside Spin.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::process::{Measured, succeed};
use crate::spin::{self, Model};

const LIMIT: Duration = Duration::from_secs(120);
const TWO_CLAIMS: [&str; 4] = ["--only", "termination", "--only", "states-are-well-defined"];
const CNP: &str = "tests/cases/protocols/cnp.anml";
const LATE_BIDS: &str = "tests/cases/protocols/cnp-late-bids.anml";
const NETWORKED_CNP: &str = "tests/cases/networks/contract-net.anml";
const ONE_CORE: [&str; 2] = ["--jobs", "1"];
const IDLE_AGENT: &str = "import cnp agents Z agent Z var idle theorem terminates";

fn check(file: &str, size: usize, only: &[&str]) -> io::Result<Measured> {
    succeed(&[&["check", file, "--quiet", "--set", &format!("n={size}")], only].concat(), LIMIT)
}

pub fn run(folder: &Path) -> io::Result<()> {
    println!("| Theory | Claims | n | Time | Memory |\n|---|---|---|---|---|");
    let rows: [(&str, &[&str], &[usize]); 3] = [
        (CNP, &TWO_CLAIMS, &[100, 1000, 10_000]),
        (LATE_BIDS, &TWO_CLAIMS, &[100, 1000, 10_000]),
        (CNP, &[], &[100, 1000]),
    ];
    for (file, only, sizes) in rows {
        let name: &str = file.rsplit('/').next().unwrap_or(file);
        for &size in sizes {
            println!(
                "| `{name}` | {} | {size} | {} |",
                if only.is_empty() { "All" } else { "Two" },
                check(file, size, only)?.cells()
            );
        }
    }
    let idle: PathBuf = folder.join("idle.anml");
    std::fs::write(&idle, IDLE_AGENT)?;
    for size in [1000, 10_000] {
        let cells: String = check(&idle.to_string_lossy(), size, &[])?.cells();
        println!("| `import cnp`, with an idle agent | `terminates` | {size} | {cells} |");
    }
    println!("| `lock` | `served` | 100 | {} |", check("lock", 100, &["--only", "served"])?.cells());
    if !spin::is_installed() {
        println!("\nSpin is not installed.\n");
        return Ok(());
    }
    beside_spin(folder, &spin::CNP, &[3, 5, 7, 8], CNP, &["--only", "termination"])
}

pub fn run_networks(folder: &Path) -> io::Result<()> {
    println!("| n | Time | Memory |\n|---|---|---|");
    for size in [10, 30, 100, 200] {
        println!("| {size} | {} |", check(NETWORKED_CNP, size, &ONE_CORE)?.cells());
    }
    if !spin::is_installed() {
        println!("\nSpin is not installed.\n");
        return Ok(());
    }
    beside_spin(folder, &spin::NETWORKED_CNP, &[4, 6, 7, 8], NETWORKED_CNP, &ONE_CORE)
}

fn beside_spin(folder: &Path, model: &Model, sizes: &[usize], file: &str, flags: &[&str]) -> io::Result<()> {
    println!("\n| n | States | Spin | Memory | anml | Memory |\n|---|---|---|---|---|---|");
    for &size in sizes {
        println!(
            "| {size} | {} | {} |",
            model.search(folder, size, LIMIT)?,
            check(file, size, flags)?.cells()
        );
    }
    println!();
    Ok(())
}
