//! The command line.

use std::time::Duration;

use anml_elaborate::Options;
use anml_prover::Limits;
use clap::{Parser, Subcommand, ValueEnum};

use crate::commands;
use crate::files::Disk;
use crate::library::THEORIES;

const STATUSES: &str =
    "Exit status: 0 all is as stated, 1 something fails, 2 bad input, 3 something is unknown.";

/// A theorem prover for agent protocols, and for dynamic logic with belief and intention
#[derive(Parser)]
#[command(name = "anml", version, after_help = STATUSES)]
pub struct Args {
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Check every claim of some theories
    #[command(after_help = "Example: anml check cnp --set n=4 --only termination")]
    Check(commands::check::Args),
    /// Prove or refute one formula, whose names need no declarations
    #[command(after_help = "Example: anml prove 'p & [a*](p -> [a]p) -> [a*]p'")]
    Prove(commands::prove::Args),
    /// Print a theory's speech acts, and its claims with their verdicts and axioms
    #[command(after_help = "Example: anml table acl --format markdown")]
    Table(commands::table::Args),
    /// Decide a benchmark file in LWB, InToHyLo or KSP syntax
    #[command(after_help = "Example: anml solve s4_grz_p.txt --logic S4 --entry 9")]
    Solve(commands::solve::Args),
    /// Explore a theory, and prove theorems step by step; also what bare `anml` does
    #[command(after_help = "Example: anml repl cnp")]
    Repl(commands::repl::Args),
    /// Print the proof of a theorem as numbered steps
    #[command(after_help = "Example: anml why intention a6")]
    Why(commands::why::Args),
    /// Check saved certificates against a theory, with the kernel alone
    #[command(after_help = "Example: anml verify cnp certificates")]
    Verify(commands::verify::Args),
    /// Walk a protocol move by move
    #[command(after_help = "Example: anml simulate cnp --set n=2")]
    Simulate(commands::simulate::Args),
    /// Print a shortest run to a state, with what each step changes
    #[command(after_help = "Example: anml run cnp --to 'completed & informed'")]
    Run(commands::run::Args),
    /// Print the replies that an agent can give, whatever its guards
    #[command(after_help = "Example: anml responses negotiators B")]
    Responses(commands::responses::Args),
    /// Draw a protocol, a counterexample or a recorded conversation
    #[command(after_help = "Example: anml draw cnp --as statechart -o cnp.svg")]
    Draw(commands::draw::Args),
    /// Check recorded conversations against a protocol
    #[command(after_help = "Example: anml monitor fipa-request messages.acl")]
    Monitor(commands::monitor::Args),
    /// Name the standard theories
    List,
    /// Print a standard theory, to read or to start from
    #[command(after_help = "Example: anml show fipa-request > mine.anml")]
    Show { name: String },
    /// Serve an editor, by the Language Server Protocol on standard input and output
    Lsp {
        /// Some editors pass this; it changes nothing
        #[arg(long, hide = true)]
        stdio: bool,
        #[command(flatten)]
        limits: LimitArgs,
    },
    /// Print a script that lets a shell complete these commands
    #[command(after_help = "Example: source <(anml completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    /// One object a line, for each claim
    Json,
    /// The XML that CI servers read
    Junit,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum TableFormat {
    Text,
    Markdown,
}

#[derive(clap::Args)]
pub struct Reading {
    /// Give a `param` another value; repeatable
    #[arg(long = "set", value_name = "NAME=NUMBER", value_parser = setting)]
    pub settings: Vec<(String, i64)>,
    /// The most nodes that quantifiers and definitions may expand to
    #[arg(long, value_name = "NODES", default_value_t = Options::default().max_expansion)]
    max_expansion: u64,
}

impl Reading {
    pub fn options(&self) -> Options<'static> {
        Options {
            library: THEORIES,
            files: &Disk,
            settings: self.settings.clone(),
            max_expansion: self.max_expansion,
            ..Options::default()
        }
    }
}

#[derive(clap::Args)]
pub struct LimitArgs {
    /// The time for each claim or formula
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    timeout: Duration,
    /// The memory for the whole run
    #[arg(long, value_name = "MB", default_value_t = Limits::default().memory_mb, value_parser = megabytes)]
    memory: usize,
}

impl LimitArgs {
    pub fn get(&self) -> Limits {
        Limits { time: self.timeout, memory_mb: self.memory, ..Limits::default() }
    }
}

pub fn setting(text: &str) -> Result<(String, i64), &'static str> {
    let parsed = text
        .split_once('=')
        .and_then(|(name, value)| Some((anml_syntax::normalise(name.trim()), value.trim().parse().ok()?)));
    parsed.ok_or("expected a name and a whole number, as in n=50")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let positive: Option<f64> = text.parse().ok().filter(|&seconds| seconds > 0.0);
    positive
        .map(|seconds| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
        .ok_or("expected a number of seconds above 0, as in 2.5")
}

fn megabytes(text: &str) -> Result<usize, &'static str> {
    text.parse()
        .ok()
        .filter(|&megabytes| megabytes > 0)
        .ok_or("expected a whole number of megabytes above 0, as in 8000")
}
