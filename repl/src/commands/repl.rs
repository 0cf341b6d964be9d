//! `anml repl`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use anml_elaborate::Options;
use anml_prover::Limits;
use anml_workbench::assistant::{Assistant, Outcome};
use anml_workbench::flags::{LimitArgs, Reading};
use anml_workbench::library::DEFAULT_THEORY;
use anml_workbench::report::printable::printable;
use anml_workbench::status::Status;

use crate::dialogue::next_entry;
use crate::errors::reported;
use crate::files::Disk;
use crate::gauges::GAUGES;
use crate::prompt::Prompt;
use crate::saving::{Saved, Saver};
use crate::stepping::walk;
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
    let limits = Limits { stop: Some(&STOP), ..args.limits.get(GAUGES) };
    let mut assistant: Assistant<Prompt> = match Assistant::start(
        prompt,
        args.theory.as_deref(),
        Options { stop: Some(&STOP), ..args.reading.options(args.limits.get(GAUGES), &Disk) },
        limits,
    ) {
        Ok(assistant) => assistant,
        Err(refusal) => return Ok(reported(refusal)),
    };
    if is_terminal {
        let theory =
            args.theory.as_ref().map_or(DEFAULT_THEORY.into(), |path| printable(&path.to_string_lossy()));
        let version: &str = env!("CARGO_PKG_VERSION");
        writeln!(terminal::stdout(), "anml {version}, with {theory}. Type a formula, or `help`.")?;
    }
    let mut worst = Status::AsStated;
    let mut saved: Option<Saved> = None;
    while let Some(typed) = next_entry(&mut assistant)? {
        STOP.store(false, Ordering::Relaxed);
        IS_WORKING.store(true, Ordering::Relaxed);
        let status: Status = match assistant.answer(&typed)? {
            Outcome::Done(status) => status,
            Outcome::Quit => break,
            Outcome::Simulate { theory, from } => {
                walk(&theory, from.as_deref(), limits, &mut assistant.host)?
            }
            Outcome::Save { path, is_forced } => {
                match (Saver { assistant: &mut assistant, saved: &mut saved }).save(&path, is_forced) {
                    Ok(told) => {
                        writeln!(terminal::stdout(), "{}", told.join("\n")).map(|()| Status::AsStated)?
                    }
                    Err(refusal) => reported(refusal),
                }
            }
        };
        IS_WORKING.store(false, Ordering::Relaxed);
        worst = worst.max(status);
    }
    worst = worst.max(assistant.finish());
    // A slip at the prompt is put right at the prompt.
    Ok(if is_terminal { Status::AsStated } else { worst })
}
