//! Contract Net and a fair lock at growing sizes, and Contract Net in Spin.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::process::{Measured, measure, succeed};

const LIMIT: Duration = Duration::from_secs(120);
const TWO_CLAIMS: [&str; 4] = ["--only", "termination", "--only", "states-are-well-defined"];
const CNP: &str = "tests/cases/protocols/cnp.anml";
const LATE_BIDS: &str = "tests/cases/protocols/cnp-late-bids.anml";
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
    if Command::new("spin").arg("-V").output().is_err() {
        println!("\nSpin is not installed.\n");
        return Ok(());
    }
    println!("\n| n | States | Spin | Memory | anml | Memory |\n|---|---|---|---|---|---|");
    for size in [3, 5, 7, 8] {
        let spin: Measured = spin(folder, size)?;
        let stored = spin.output.lines().find_map(|line| Some(line.trim().split_once(" states, stored")?.0));
        let states: &str = stored
            .filter(|_| spin.output.contains("errors: 0"))
            .ok_or_else(|| io::Error::other(spin.output.clone()))?;
        println!(
            "| {size} | {states} | {} | {} |",
            spin.cells(),
            check(CNP, size, &["--only", "termination"])?.cells()
        );
    }
    println!();
    Ok(())
}

/// Leaves out the time to compile the verifier. A deadlock is an invalid end state, and a run that
/// never ends is an acceptance cycle.
fn spin(folder: &Path, size: usize) -> io::Result<Measured> {
    std::fs::write(folder.join("cnp.pml"), promela(size))?;
    for step in
        [&["spin", "-a", "cnp.pml"][..], &["cc", "-O2", "-DNOREDUCE", "-DNOSTUTTER", "-o", "pan", "pan.c"]]
    {
        let built: Measured = measure(Command::new(step[0]).args(&step[1..]).current_dir(folder), LIMIT)?;
        if built.status != Some(0) {
            return Err(io::Error::other(built.output));
        }
    }
    measure(Command::new(folder.join("pan")).arg("-a").current_dir(folder), LIMIT)
}

fn promela(size: usize) -> String {
    let each = |text: &dyn Fn(usize) -> String, joint: &str| Vec::from_iter((0..size).map(text)).join(joint);
    let some = |state: &str| format!("({})", each(&|at| format!("c[{at}] == {state}"), " || "));
    let proposed: String = some("proposed");
    let accepted: String = some("accepted");
    let mut moves: Vec<String> = vec![
        format!("phase == 0 -> phase = cfped; {}", each(&|at| format!("c[{at}] = called"), "; ")),
        format!("phase == cfped && {proposed} -> phase = deliberating"),
        format!("phase == cfped && !{proposed} -> phase = unanswered"),
        format!("phase == deliberating && !{proposed} -> phase = executing"),
        format!("phase == executing && !{accepted} -> phase = completed"),
        "phase == cfped || phase == deliberating || phase == executing -> phase = cancelled".to_owned(),
    ];
    let answers: [(&str, &str, [&str; 2]); 3] = [
        ("cfped", "called", ["proposed", "refused"]),
        ("deliberating", "proposed", ["accepted", "rejected"]),
        ("executing", "accepted", ["informed", "failed"]),
    ];
    for (at, (phase, from, outcomes)) in (0..size).flat_map(|at| answers.map(|answer| (at, answer))) {
        moves.extend(outcomes.map(|to| format!("phase == {phase} && c[{at}] == {from} -> c[{at}] = {to}")));
    }
    let moves: String = moves.iter().map(|made| format!("  :: d_step {{ {made} }}\n")).collect();
    format!(
        "mtype = {{ cfped, deliberating, executing, completed, unanswered, cancelled,\n\
         called, proposed, refused, accepted, rejected, informed, failed }}\n\
         mtype phase, c[{size}]\n\
         active proctype net() {{\naccept: end: do\n{moves}  \
         :: d_step {{ timeout && phase != completed && phase != unanswered && phase != cancelled -> assert(false) }}\n  od\n}}\n"
    )
}
