//! `anml solve`.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anml_prover::{Limits, Logic, Satisfiability, solve};
use anml_syntax::Sources;
use anml_syntax::benchmark::{Benchmark, Entry, parse_benchmark};
use anml_workbench::status::Status;

use crate::args::LimitArgs;
use crate::errors::{refuse, refuse_at};
use crate::files::read_file;
use crate::parallel;

#[derive(clap::Args)]
pub struct Args {
    file: PathBuf,
    /// K, KD, KT, K4, S4 or KD45
    #[arg(long, default_value = "K", value_parser = logic)]
    logic: Logic,
    /// Decide only the formula with this number in an LWB file
    #[arg(long, value_name = "N")]
    entry: Option<u64>,
    /// The cores to use; any beyond one for each formula race differently tuned searches [default: one
    /// for each formula, as far as there are cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Say on standard error how long the kernel took
    #[arg(long)]
    stats: bool,
    #[command(flatten)]
    limits: LimitArgs,
}

fn logic(text: &str) -> Result<Logic, &'static str> {
    let logics: [Logic; 6] = [Logic::K, Logic::KD, Logic::KT, Logic::K4, Logic::S4, Logic::KD45];
    logics
        .into_iter()
        .find(|logic| format!("{logic:?}").eq_ignore_ascii_case(text))
        .ok_or("expected K, KD, KT, K4, S4 or KD45")
}

pub fn run(args: &Args) -> io::Result<Status> {
    let benchmark: Benchmark = match read(args) {
        Ok(benchmark) => benchmark,
        Err(refusal) => return Ok(refusal),
    };
    let mut status: Status = Status::AsStated;
    let limits: Limits =
        Limits { threads: parallel::share(args.jobs, benchmark.entries.len()), ..args.limits.get() };
    let work = |&entry: &Entry| solve(&benchmark, entry, args.logic, limits);
    parallel::in_order(&benchmark.entries, args.jobs, work, |entry, (answer, checking)| {
        if args.stats {
            writeln!(io::stderr(), "checking {:.4} s", checking.as_secs_f64())?;
        }
        let subject: String =
            entry.number.map_or(String::new(), |number| format!(" (the negation of formula {number})"));
        match answer {
            Satisfiability::Satisfiable(_) => writeln!(io::stdout(), "satisfiable{subject}"),
            Satisfiability::Unsatisfiable(_) => writeln!(io::stdout(), "unsatisfiable{subject}"),
            Satisfiability::Unknown(reason) => {
                status = Status::Unknown;
                writeln!(io::stdout(), "unknown{subject} because {reason}")
            }
        }
    })?;
    Ok(status)
}

/// The benchmark, with just the entries that were asked for.
fn read(args: &Args) -> Result<Benchmark, Status> {
    let name: String = args.file.to_string_lossy().into_owned();
    let bytes: Vec<u8> = read_file(&args.file)
        .map_err(|error| refuse(&format!("cannot read `{name}`: {error}"), "check the path"))?;
    let mut sources: Sources = Sources::default();
    let mut benchmark: Benchmark = sources
        .add(&name, &bytes)
        .and_then(|file| parse_benchmark(&sources, file))
        .map_err(|error| refuse_at(&sources, &error))?;
    if let Some(wanted) = args.entry {
        let numbers: Vec<u64> = benchmark.entries.iter().filter_map(|entry| entry.number).collect();
        benchmark.entries.retain(|entry| entry.number.unwrap_or(1) == wanted);
        if benchmark.entries.is_empty() {
            let help: String = match numbers.iter().min().zip(numbers.iter().max()) {
                Some((first, last)) => format!("its formulas are numbered from {first} to {last}"),
                None => "it holds one formula: leave out --entry".to_owned(),
            };
            return Err(refuse(&format!("`{name}` has no formula {wanted}"), &help));
        }
    }
    Ok(benchmark)
}
