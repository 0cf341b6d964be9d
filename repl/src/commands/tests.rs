//! `anml tests`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anml_elaborate::{Options, Theory};
use anml_prover::{Budget, Limits, Unknown, with_safe_runs};
use anml_workbench::files::Snapshot;
use anml_workbench::flags::{LimitArgs, Reading};
use anml_workbench::monitor::{Conversation, MAX_STATES, Monitor, Suite, test_suite};
use anml_workbench::phrases::{counted, listed};
use anml_workbench::recording::LogArgs;
use anml_workbench::recording::refusal_of_halt;
use anml_workbench::refusal::Refusal;
use anml_workbench::report::printable::printable_json;
use anml_workbench::status::Status;
use clap::ValueEnum;

use crate::errors::{refuse, reported};
use crate::files::Disk;
use crate::gauges::GAUGES;
use crate::reading::read_with;
use crate::recording;
use crate::terminal;
use crate::watchdog::guarded;

/// A channel that can grow for ever gets so many slots.
const FEW_SLOTS: usize = 2;

#[derive(clap::Args)]
pub struct Args {
    /// A theory file or a standard theory
    theory: PathBuf,
    /// Print only the runs, which `monitor` accepts, or only the near misses, which it rejects
    #[arg(long, value_enum, value_name = "PART")]
    only: Option<Part>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    limits: LimitArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Part {
    Runs,
    NearMisses,
}

struct Found {
    suite: Suite,
    /// The values of `param`s that `monitor` must be given.
    settings: Vec<(String, i64)>,
}

pub fn run(args: &Args) -> io::Result<Status> {
    let Found { suite, settings } = match find(args) {
        Ok(found) => found,
        Err(refusal) => return Ok(refusal),
    };
    let mut out = BufWriter::new(io::stdout().lock());
    let parts: [(Part, &str, &[Conversation]); 2] =
        [(Part::Runs, "run", &suite.runs), (Part::NearMisses, "near-miss", &suite.near_misses)];
    for (_, stem, conversations) in parts.into_iter().filter(|it| args.only.is_none_or(|only| only == it.0)) {
        for (number, conversation) in (1..).zip(conversations) {
            conversation
                .to_json(&format!("{stem}-{number}"))
                .iter()
                .try_for_each(|it| writeln!(out, "{}", printable_json(it)))?;
        }
    }
    out.flush()?;
    summary(&suite).iter().try_for_each(|line| writeln!(terminal::stderr(), "{line}"))?;
    if !settings.is_empty() {
        let flags: Vec<String> =
            settings.iter().map(|(name, value)| format!("--set {name}={value}")).collect();
        writeln!(terminal::stderr(), "Note: give `monitor` {}, as these logs were judged", flags.join(" "))?;
    }
    let is_in_doubt: bool =
        suite.is_partial && (!suite.unmade.is_empty() || suite.runs.iter().any(Conversation::is_open));
    Ok(if is_in_doubt || !suite.unconfirmed.is_empty() { Status::Unknown } else { Status::AsStated })
}

/// A monitor takes the size of a group from the log. Where a run does not show it, the monitor must be told.
fn find(args: &Args) -> Result<Found, Status> {
    // The theory is read several times, and may come from a pipe.
    let files: &'static Snapshot = Box::leak(Box::new(Snapshot::new(&Disk)));
    let options = Options { files, ..args.reading.options(args.limits.get(GAUGES), &Disk).without_claims() };
    let first: Suite = suite(args, &options)?;
    let mut settings: Vec<(String, i64)> = Vec::new();
    if !first.unconfirmed.is_empty() {
        settings
            .extend(read_with(&args.theory, &options)?.parameters.into_iter().map(|it| (it.name, it.value)));
    }
    let pinned: Option<Suite> = (!settings.is_empty())
        .then(|| suite(args, &Options { settings: settings.clone(), ..options.clone() }))
        .transpose()?;
    Ok(match pinned.filter(|it| it.covered > first.covered) {
        Some(suite) => Found { suite, settings },
        None => Found { suite: first, settings: options.settings },
    })
}

fn suite(args: &Args, options: &Options<'static>) -> Result<Suite, Status> {
    let limits: Limits = args.limits.get(GAUGES);
    let monitor = || recording::monitor(&args.theory, options.clone(), &LogArgs::default(), limits);
    let monitors: [Monitor; 2] = [monitor()?, monitor()?];
    if monitors[0].is_of_wire() {
        let message: String = format!(
            "the moves of `{}` are parts of JSON-RPC messages, so its runs are no logs",
            args.theory.display()
        );
        return Err(refuse(&message, "`mcp-task` and `a2a-task` have a move for each message"));
    }
    let theory: Theory = read_with(&args.theory, options)?;
    let running: &Theory = if theory.has_network() { theory.whole() } else { &theory };
    let slots: Option<usize> = match with_safe_runs(running, &Budget::start(limits)) {
        Ok(wide) => Some(wide.slots()),
        Err(Unknown::RunError(error)) => return Err(reported(Refusal::of_run_error(&error))),
        Err(_) => None,
    };
    let search = || test_suite(theory, slots.unwrap_or(FEW_SLOTS), monitors, limits);
    let mut suite: Suite = guarded(options.allowance, "the tests were not found", search)
        .map_err(|halt| reported(refusal_of_halt(&args.theory.to_string_lossy(), halt)))?;
    suite.is_partial |= slots.is_none();
    if suite.runs.is_empty() && suite.unconfirmed.is_empty() && !suite.is_partial {
        let message: String = format!("no run of `{}` has a message", args.theory.display());
        return Err(refuse(&message, "a log shows the moves that are not `silent`"));
    }
    Ok(suite)
}

fn summary(suite: &Suite) -> Vec<String> {
    let Suite { runs, near_misses, covered, unmade, unlogged, unconfirmed, is_partial, lacks_near_misses } =
        suite;
    let total: usize = covered + unmade.len() + unlogged.len() + unconfirmed.len();
    let mut lines: Vec<String> = vec![format!(
        "{}, with {covered} of {}; {}",
        counted(runs.len(), "run"),
        counted(total, "move"),
        counted(near_misses.len(), "near miss")
    )];
    let limit: String = format!(
        "within the limits of {MAX_STATES} states and of the slots in a channel; try a smaller size, or a capacity"
    );
    let mut note = |moves: &[String], reason: &str| {
        lines.extend((!moves.is_empty()).then(|| format!("Note: {reason}: {}", listed(moves))))
    };
    note(
        unmade,
        &if *is_partial {
            format!("no run with these was found {limit}")
        } else {
            "no run makes these moves".to_owned()
        },
    );
    note(unlogged, "these come in runs that have no message, and so leave no log");
    note(unconfirmed, "the runs with these are left out, since `monitor` does not accept their logs");
    let shortfall: &str = "Note: the later messages have no near misses, since those would be too long, or take too long to judge";
    lines.extend(lacks_near_misses.then(|| shortfall.to_owned()));
    let open: usize = runs.iter().filter(|run| run.is_open()).count();
    let cause: String = if *is_partial {
        format!("no way to close was found {limit}")
    } else {
        "the protocol cannot close there".to_owned()
    };
    lines.extend(
        (open > 0).then(|| {
            format!("Note: `monitor` needs --allow-open for {}, since {cause}", counted(open, "run"))
        }),
    );
    lines
}
