//! Runs anml and Aalta on the same formulas of linear temporal logic, one at a time.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::process::{Measured, anml, measure_with_input};

#[derive(clap::Args)]
pub struct Args {
    /// A CSV file with the columns file and expected
    #[arg(long, value_name = "CSV")]
    list: PathBuf,
    /// The folder that the list's files are under
    #[arg(long, value_name = "DIR")]
    suites: PathBuf,
    #[arg(long, value_name = "SECONDS", default_value_t = 5.0)]
    timeout: f64,
    #[arg(long, value_name = "PROGRAM")]
    aalta: Option<PathBuf>,
}

#[derive(Default)]
struct Score {
    solved: usize,
    wrong: usize,
    seconds: f64,
    peak_mb: u64,
}

impl Score {
    fn add(&mut self, Measured { output, seconds, peak_mb, .. }: Measured, is_satisfiable: bool) {
        let answer: Option<bool> = output.lines().find_map(|line| match line.trim() {
            "sat" | "satisfiable" => Some(true),
            "unsat" | "unsatisfiable" => Some(false),
            _ => None,
        });
        self.peak_mb = self.peak_mb.max(peak_mb);
        self.wrong += usize::from(answer == Some(!is_satisfiable));
        if answer == Some(is_satisfiable) {
            self.solved += 1;
            self.seconds += seconds;
        }
    }

    fn print(&self, name: &str) {
        println!(
            "| {name} | {} | {} | {:.1} s | {} MB |",
            self.solved, self.wrong, self.seconds, self.peak_mb
        );
    }
}

pub fn run(args: &Args, folder: &Path) -> io::Result<()> {
    let (limit, input): (Duration, PathBuf) = (Duration::from_secs_f64(args.timeout), folder.join("formula"));
    let (mut own, mut aalta): (Score, Score) = Default::default();
    for record in csv::Reader::from_path(&args.list)?.deserialize() {
        let record: HashMap<String, String> = record?;
        let (file, is_satisfiable) = (args.suites.join(&record["file"]), record["expected"] == "satisfiable");
        let flags: [&str; 5] = ["solve", "--logic", "LTL", "--jobs", "1"];
        own.add(measure_with_input(anml().args(flags).arg(&file), None, limit)?, is_satisfiable);
        if let Some(program) = &args.aalta {
            let text: String = std::fs::read_to_string(&file)?.replace('\n', " ");
            std::fs::write(&input, text.replace("=>", "->") + "\n")?;
            // It leaves a file where it runs.
            let mut command = Command::new(program.canonicalize()?);
            aalta.add(measure_with_input(command.current_dir(folder), Some(&input), limit)?, is_satisfiable);
        }
    }
    println!("| Prover | Solved | Wrong | Time for those solved | Memory |\n|---|---|---|---|---|");
    own.print("anml");
    args.aalta.iter().for_each(|_| aalta.print("Aalta"));
    println!();
    Ok(())
}
