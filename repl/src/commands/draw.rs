//! `anml draw`.

use std::io;
use std::path::{Path, PathBuf};

use anml_elaborate::{Allowance, Options, Theory};
use anml_prover::Limits;
use anml_syntax::log::BadRecord;
use anml_syntax::{Sources, normalise};
use anml_workbench::drawing::{
    DrawnLog, Format, Kind, LogDrawing, Picture, ProtocolDrawing, counterexample_picture,
};
use anml_workbench::flags::{LimitArgs, Reading};
use anml_workbench::monitor::{Monitor, Totals};
use anml_workbench::recording::LogArgs;
use anml_workbench::refusal::require_parameters;
use anml_workbench::report::printable::printable;
use anml_workbench::status::Status;

use crate::errors::{refuse, reported};
use crate::files::{Disk, is_standard_input};
use crate::gauges::GAUGES;
use crate::reading::{locate, read_claim, read_into};
use crate::recording::{self, Source};
use crate::watchdog::guarded;
use crate::writing::emit;

const NOT_DRAWN: &str = "the picture was not drawn";

#[derive(clap::Args)]
pub struct Args {
    /// A theory file or a standard theory
    theory: PathBuf,
    /// How to draw the protocol [default: statechart]
    #[arg(long = "as", value_enum, value_name = "KIND")]
    kind: Option<Kind>,
    /// Draw the counterexample to the claim with this label, or on this line
    #[arg(long, value_name = "NAME")]
    claim: Option<String>,
    /// Draw a recorded conversation, with its violations; `-` is standard input
    #[arg(long, value_name = "LOG", conflicts_with = "claim")]
    log: Option<PathBuf>,
    /// The conversation of the log to draw [default: the first]
    #[arg(long, value_name = "ID", requires = "log")]
    conversation: Option<String>,
    /// Draw every member of a group, and not one for all
    #[arg(long)]
    unfold: bool,
    /// [default: what the ending of FILE says, or else svg]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Write to this file, and not to standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    limits: LimitArgs,
    #[command(flatten)]
    recording: LogArgs,
}

pub fn run(args: &Args) -> io::Result<Status> {
    draw(args).map_or_else(Ok, |(text, status)| emit(args.output.as_deref(), &text, status))
}

/// The picture of a log is drawn even if some of its records cannot be read.
fn draw(args: &Args) -> Result<(String, Status), Status> {
    let format = format(args)?;
    spare_standard_input(args)?;
    let name = printable(&args.theory.file_stem().unwrap_or_default().to_string_lossy());
    let limits: Limits = args.limits.get(GAUGES);
    let options: Options<'static> = args.reading.options(limits, &Disk);
    let allowance: Option<Allowance> = options.allowance;
    let (title, picture, status): (String, Picture, Status) = match (&args.claim, args.log.as_deref()) {
        (Some(claim), _) => {
            let selected = read_claim(&args.theory, claim, options)?.at_failing_size(limits);
            let found = selected.counterexample(limits).map_err(reported)?;
            let picture =
                counterexample_picture(&selected.theory, &found, args.kind, args.unfold).map_err(reported)?;
            (format!("{name}: {claim}"), picture, Status::AsStated)
        }
        (_, Some(_)) if args.kind.is_some_and(|kind| kind != Kind::Sequence) => {
            return Err(refuse("a log is drawn as a sequence", "leave out --as"));
        }
        (_, Some(log)) => {
            let monitor = recording::monitor(&args.theory, options, &args.recording, limits)?;
            let (DrawnLog { id, picture }, status) = draw_log(args, &Source::new(log), monitor)?;
            (format!("{name}: {id}"), picture, status)
        }
        _ => {
            let (origin, options, sources) =
                (&locate(&args.theory)?, &options.without_claims(), &mut Sources::default());
            let theory: &Theory = &read_into(sources, origin, options)?;
            require_parameters(options, [theory]).map_err(reported)?;
            let drawing = ProtocolDrawing {
                name: &name,
                theory,
                sources,
                origin,
                options,
                limits,
                kind: args.kind,
                is_unfolded: args.unfold,
            };
            let written = || drawing.written(&drawing.picture(format)?, format);
            return Ok((guarded(allowance, NOT_DRAWN, written).map_err(reported)?, Status::AsStated));
        }
    };
    Ok((guarded(allowance, NOT_DRAWN, || picture.written(&title, format)).map_err(reported)?, status))
}

fn draw_log(args: &Args, source: &Source<'_>, monitor: Monitor) -> Result<(DrawnLog, Status), Status> {
    let refuse_record = |record: &BadRecord, earlier: usize| source.refuse_record(record, earlier);
    let wanted: Option<String> = args.conversation.as_deref().map(normalise);
    let mut drawing = LogDrawing::new(&monitor, wanted, &refuse_record).map_err(reported)?;
    let totals: Totals = source.watch(monitor, &mut drawing).unwrap_or(Err(Status::BadInput))?;
    let drawn: DrawnLog = drawing.finish(&source.name, &totals).map_err(reported)?;
    Ok((drawn, if totals.unread > 0 { Status::BadInput } else { Status::AsStated }))
}

/// The file that standard input comes from has no name, so it is not among the recorded inputs.
fn spare_standard_input(args: &Args) -> Result<(), Status> {
    let reads_standard_input = args.log.as_deref().is_some_and(|log| log == "-");
    match args.output.as_deref().filter(|output| reads_standard_input && is_standard_input(output)) {
        Some(output) => Err(refuse(
            &format!("the picture would overwrite `{}`, which is an input", output.display()),
            "give -o another name",
        )),
        None => Ok(()),
    }
}

fn format(args: &Args) -> Result<Format, Status> {
    let ending =
        args.output.as_deref().and_then(Path::extension).map(|it| it.to_string_lossy().to_lowercase());
    match (args.format, ending.as_deref()) {
        (_, Some("anml")) => {
            Err(refuse("the picture would overwrite a theory file", "give -o a name that ends in `.svg`"))
        }
        (Some(format), _) => Ok(format),
        (None, None | Some("svg")) => Ok(Format::Svg),
        (None, Some("dot" | "gv")) => Ok(Format::Dot),
        (None, Some("mmd" | "mermaid")) => Ok(Format::Mermaid),
        (None, Some("pnml")) => Ok(Format::Pnml),
        (None, Some(other)) => Err(refuse(
            &format!("anml draws no `.{other}` files"),
            "end the name in .svg, .dot, .mmd or .pnml, or say which with --format",
        )),
    }
}
