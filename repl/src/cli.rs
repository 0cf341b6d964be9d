//! From the command line to an exit status.

use std::io::{self, Write};
use std::process::ExitCode;

use anml_workbench::flags::LimitArgs;
use anml_workbench::report::printable::is_unprintable;
use anml_workbench::status::Status;
use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

use crate::gauges::GAUGES;
use crate::{commands, lsp, terminal};

const STATUSES: &str = "Exit status: 0 all is as stated, 1 something fails, 2 bad input or nothing to check, 3 something is unknown.";

/// A theorem prover for agent protocols, and for dynamic logic with belief and intention
#[derive(Parser)]
#[command(name = "anml", version, after_help = STATUSES)]
struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Check every claim of some theories
    #[command(after_help = "Example: anml check cnp --set n=4 --only termination")]
    Check(commands::check::Args),
    /// Prove or refute one formula, whose names need no declarations
    #[command(after_help = "Example: anml prove 'p & [a*](p -> [a]p) -> [a*]p'")]
    Prove(commands::prove::Args),
    /// Print a theory's speech acts, and its claims with their verdicts and axioms
    #[command(after_help = "Example: anml table acl --format markdown")]
    Table(commands::table::Args),
    /// Decide a benchmark file in LWB, InToHyLo or KSP syntax, or a formula of LTL
    #[command(after_help = "Example: anml solve s4_grz_p.txt --entry 9")]
    Solve(commands::solve::Args),
    /// Explore a theory, and prove theorems step by step; also what bare `anml` does
    #[command(after_help = "Example: anml repl cnp")]
    Repl(commands::repl::Args),
    /// Print the proof of a theorem as numbered steps
    #[command(after_help = "Example: anml why intention a6")]
    Why(commands::why::Args),
    /// Check saved certificates against some theories, with the kernel alone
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
    /// Print a protocol in BSPL, Scribble or Mermaid as a theory
    #[command(after_help = "Example: anml import purchase.bspl > purchase.anml")]
    Import(commands::import::Args),
    /// Print the roles of a protocol as a theory with a network, or one role's state machine
    #[command(
        after_help = "Examples:\n  anml project fipa-request > roles.anml\n  anml project fipa-request --role P"
    )]
    Project(commands::project::Args),
    /// Print logs to test with: runs that cover every move, and near misses
    #[command(after_help = "Example: anml tests fipa-request --only runs | anml monitor fipa-request")]
    Tests(commands::tests::Args),
    /// Draw a protocol, a counterexample or a recorded conversation
    #[command(after_help = "Example: anml draw cnp --as statechart -o cnp.svg")]
    Draw(commands::draw::Args),
    /// Check MCP or A2A traffic, or other recorded conversations, against a protocol
    #[command(
        after_help = "Examples:\n  anml monitor mcp traffic.jsonl\n  anml monitor mcp -- python server.py\n  anml monitor fipa-request messages.acl"
    )]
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

/// clap quotes a bad argument as it is, so an error about unprintable ones is escaped here.
fn parse_command() -> Result<Command, Status> {
    let is_printable = || std::env::args_os().all(|word| !word.to_string_lossy().contains(is_unprintable));
    match Args::try_parse() {
        Ok(args) => Ok(args
            .command
            .or_else(|| Args::parse_from(["anml", "repl"]).command)
            .expect("`repl` is a command")),
        Err(error) if is_printable() => error.exit(),
        Err(error) => {
            write!(terminal::stderr(), "{}", error.render()).ok();
            Err(Status::BadInput)
        }
    }
}

pub fn run_command_line() -> ExitCode {
    let command = match parse_command() {
        Ok(command) => command,
        Err(refusal) => return refusal.into(),
    };
    let finished: io::Result<Status> = match command {
        Command::Check(args) => commands::check::run(&args),
        Command::Prove(args) => commands::prove::run(&args),
        Command::Table(args) => commands::table::run(&args),
        Command::Solve(args) => commands::solve::run(&args),
        Command::Repl(args) => commands::repl::run(&args),
        Command::Why(args) => commands::why::run(&args),
        Command::Verify(args) => commands::verify::run(&args),
        Command::Simulate(args) => commands::simulate::run(&args),
        Command::Run(args) => commands::run::run(&args),
        Command::Responses(args) => commands::responses::run(&args),
        Command::Import(args) => commands::import::run(&args),
        Command::Project(args) => commands::project::run(&args),
        Command::Tests(args) => commands::tests::run(&args),
        Command::Draw(args) => commands::draw::run(&args),
        Command::Monitor(args) if args.has_server() => return commands::monitor::serve(&args),
        Command::Monitor(args) => commands::monitor::run(&args),
        Command::Lsp { limits, .. } => lsp::serve(limits.get(GAUGES)),
        Command::Completions { shell } => completions(shell),
        Command::List => commands::standard::list(),
        Command::Show { name } => commands::standard::show(&name),
    };
    match finished {
        Ok(status) => status.into(),
        // The reader has gone, so what was left unchecked stays unknown.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Status::Unknown.into(),
        Err(error) if error.kind() == io::ErrorKind::InvalidData => {
            crate::errors::refuse(&format!("cannot read the input: {error}"), "check where it comes from")
                .into()
        }
        Err(error) => {
            crate::errors::refuse(&format!("cannot write the output: {error}"), "check where it is sent")
                .into()
        }
    }
}

fn completions(shell: Shell) -> io::Result<Status> {
    let mut script: Vec<u8> = Vec::new();
    clap_complete::generate(shell, &mut Args::command(), "anml", &mut script);
    io::stdout().write_all(&script).map(|()| Status::AsStated)
}
