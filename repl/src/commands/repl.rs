//! `anml repl`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use anml_elaborate::Options;
use anml_prover::Limits;
use anml_workbench::report::printable::printable;
use anml_workbench::status::Status;

use crate::args::{LimitArgs, Reading};
use crate::assistant::{Assistant, Outcome};
use crate::prompt::Prompt;
use crate::reading::DEFAULT_THEORY;
use crate::terminal;

/// What a shell reports for a program that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

static STOP: AtomicBool = AtomicBool::new(false);
static IS_WORKING: AtomicBool = AtomicBool::new(false);

#[derive(clap::Args)]
pub struct Args {
    /// A theory file or a standard theory to start from [default: pdl-bi]
    #[arg(value_name = "FILE")]
    theory: Option<PathBuf>,
    /// Print each piped line after its prompt, to make a transcript
    #[arg(long)]
    echo: bool,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    limits: LimitArgs,
}

pub fn run(args: &Args) -> io::Result<Status> {
    let prompt = Prompt::open(args.echo)?;
    let is_terminal = prompt.is_terminal();
    ctrlc::set_handler(move || {
        STOP.store(true, Ordering::Relaxed);
        if !is_terminal && !IS_WORKING.load(Ordering::Relaxed) {
            std::process::exit(INTERRUPTED);
        }
    })
    .map_err(io::Error::other)?;
    let limits = Limits { stop: Some(&STOP), ..args.limits.get() };
    let mut assistant: Assistant = match Assistant::start(
        prompt,
        args.theory.as_deref(),
        Options { stop: Some(&STOP), ..args.reading.options(args.limits.get()) },
        limits,
    ) {
        Ok(assistant) => assistant,
        Err(refusal) => return Ok(refusal),
    };
    if is_terminal {
        let theory =
            args.theory.as_ref().map_or(DEFAULT_THEORY.into(), |path| printable(&path.to_string_lossy()));
        let version: &str = env!("CARGO_PKG_VERSION");
        writeln!(terminal::stdout(), "anml {version}, with {theory}. Type a formula, or `help`.")?;
    }
    let mut worst = Status::AsStated;
    while let Some(typed) = assistant.next_entry()? {
        STOP.store(false, Ordering::Relaxed);
        IS_WORKING.store(true, Ordering::Relaxed);
        let outcome = assistant.answer(&typed)?;
        IS_WORKING.store(false, Ordering::Relaxed);
        match outcome {
            Outcome::Done(status) => worst = worst.max(status),
            Outcome::Quit => break,
        }
    }
    worst = worst.max(assistant.finish());
    // A slip at the prompt is put right at the prompt.
    Ok(if is_terminal { Status::AsStated } else { worst })
}
