//! Measures the figures in `docs/performance.md`, and prints them as Markdown.

mod acts;
mod every_n;
mod everyday;
mod growth;
mod imports;
mod limits;
mod ltl;
mod monitor;
mod process;
mod protocols;
mod race;
mod spin;

use std::io;
use std::path::Path;

use clap::{Parser, Subcommand};
use tempfile::TempDir;

/// The formulas of the suites nest thousands deep, and are printed by recursion.
const STACK_BYTES: usize = 1 << 30;

#[derive(Parser)]
#[command(bin_name = "cargo bench --bench measure --")]
struct Args {
    /// [default: all but `ltl` and `imports`]
    #[command(subcommand)]
    part: Option<Part>,
    /// Cargo passes this
    #[arg(long, global = true, hide = true)]
    bench: bool,
}

#[derive(Subcommand)]
enum Part {
    /// Modal formulas, against other provers
    Race(Box<race::Args>),
    /// Formulas of linear temporal logic, against Aalta
    Ltl(ltl::Args),
    /// Protocols in BSPL and Scribble, against the verdicts of their own tools
    Imports(imports::Args),
    /// Contract Net from 100 to 10,000 contractors, and against Spin if that is installed
    Protocols,
    /// Contract Net over a network, and against Spin if that is installed
    Networks,
    /// The standard protocols for every size of their group, and for a group of 300
    EveryN,
    /// Claims about tables of speech acts, under all the social axioms
    Acts,
    /// A million messages
    Monitor,
    /// Start-up, the standard theories, and a few large models
    Everyday,
    /// Jobs at one size, and at ten times that
    Growth,
    /// How soon `--timeout` and `--memory` end each phase
    Limits,
}

fn run(part: &Part, folder: &Path) -> io::Result<()> {
    match part {
        Part::Race(args) => race::run(args, folder),
        Part::Ltl(args) => ltl::run(args, folder),
        Part::Imports(args) => imports::run(args, folder),
        Part::Protocols => protocols::run(folder),
        Part::Networks => protocols::run_networks(folder),
        Part::EveryN => every_n::run(),
        Part::Acts => acts::run(folder),
        Part::Monitor => monitor::run(folder),
        Part::Everyday => everyday::run(folder),
        Part::Growth => growth::run(folder),
        Part::Limits => limits::run(folder),
    }
}

fn main() -> io::Result<()> {
    let all = || {
        vec![
            Part::Race(Box::new(race::Args::parse_from(["race"]))),
            Part::Protocols,
            Part::Networks,
            Part::EveryN,
            Part::Acts,
            Part::Monitor,
            Part::Everyday,
            Part::Growth,
            Part::Limits,
        ]
    };
    let parts: Vec<Part> = Args::parse().part.map_or_else(all, |part| vec![part]);
    let folder: TempDir = tempfile::tempdir()?;
    let work = move || parts.iter().try_for_each(|part| run(part, folder.path()));
    std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(work)?
        .join()
        .expect("the benchmark does not panic")
}
