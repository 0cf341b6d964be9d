//! `anml solve`.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anml_prover::{Limits, Satisfiability, solve};
use anml_syntax::Sources;
use anml_syntax::benchmark::{Benchmark, Entry, Logic, parse_benchmark};
use anml_workbench::flags::LimitArgs;
use anml_workbench::refusal::Refusal;
use anml_workbench::status::Status;

use crate::errors::{refuse, reported};
use crate::files::read_file;
use crate::gauges::GAUGES;
use crate::parallel;
use crate::watchdog::guarded;

#[derive(clap::Args)]
pub struct Args {
    file: PathBuf,
    /// K, KD, KT, KB, K4, K5, KD4, KD5, KDB, K45, KD45, KB4, KTB, S4, S5 or LTL [default: LTL for a .ltl or
    /// .pltl file, what an LWB title or a KSP setting names, or else K]
    #[arg(long, value_parser = logic)]
    logic: Option<Logic>,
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

fn logic(text: &str) -> Result<Logic, String> {
    Logic::named(text).ok_or_else(|| format!("expected {}", Logic::CHOICES))
}

pub fn run(args: &Args) -> io::Result<Status> {
    let benchmark =
        match guarded(Some(args.limits.get(GAUGES).allowance()), "the file was not read to its end", || {
            read(args)
        }) {
            Ok(benchmark) => benchmark,
            Err(refusal) => return Ok(refusal),
        };
    let mut status = Status::AsStated;
    let limits =
        Limits { threads: parallel::share(args.jobs, benchmark.entries.len()), ..args.limits.get(GAUGES) };
    let work = |&entry: &Entry| solve(&benchmark, entry, limits);
    parallel::in_order(&benchmark.entries, args.jobs, work, |entry, (answer, checking)| {
        if args.stats {
            writeln!(io::stderr(), "checking {:.4} s", checking.as_secs_f64())?;
        }
        let subject =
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

/// Reads the benchmark, with just the entries that were asked for.
fn read(args: &Args) -> Result<Benchmark, Status> {
    let name = args.file.to_string_lossy().into_owned();
    let bytes = read_file(&args.file)
        .map_err(|error| refuse(&format!("cannot read `{name}`: {error}"), "check the path"))?;
    let mut sources = Sources::default();
    let mut benchmark = sources
        .add(&name, &bytes)
        .and_then(|file| parse_benchmark(&sources, file, args.logic))
        .map_err(|error| reported(Refusal::of_input(sources, error.into())))?;
    if let Some(wanted) = args.entry {
        let numbers: Vec<u64> = benchmark.entries.iter().filter_map(|entry| entry.number).collect();
        benchmark.entries.retain(|entry| entry.number.unwrap_or(1) == wanted);
        if benchmark.entries.is_empty() {
            let help = match numbers.iter().min().zip(numbers.iter().max()) {
                Some((first, last)) => format!("its formulas are numbered from {first} to {last}"),
                None => "it holds one formula: leave out --entry".to_owned(),
            };
            return Err(refuse(&format!("`{name}` has no formula {wanted}"), &help));
        }
    }
    Ok(benchmark)
}
