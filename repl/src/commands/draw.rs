//! `anml draw`.

use std::io;
use std::path::{Path, PathBuf};

use anml_elaborate::{Allowance, Claim, Options, Theory};
use anml_prover::{Budget, Counterexample, Unknown, Verdict, with_safe_runs};
use anml_syntax::{Sources, normalise};
use anml_workbench::Resizer;
use anml_workbench::diagram::{Graph, Net, Sequence, Subject, TooLarge, model_graph, traffic_run};
use anml_workbench::import::{TheoryTexts, complete_picture};
use anml_workbench::picture::{dot, graph_svg, mermaid, pnml, sequence_svg};
use anml_workbench::report::printable::printable;
use anml_workbench::status::Status;
use clap::ValueEnum;

use super::draw_log;
use super::selection::read_failing_claim;
use crate::args::{LimitArgs, Reading};
use crate::errors::{refuse, refuse_unknown};
use crate::files::is_standard_input;
use crate::reading::{imported_by, locate, read_with_texts};
use crate::recording::{self, LogArgs, Source};
use crate::watchdog::guarded;
use crate::writing::emit;

/// If a protocol has too many states to list, its groups get this many members.
const FEW_MEMBERS: usize = 3;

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

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Kind {
    /// Nested states, and the moves between them
    Statechart,
    /// Who sends what to whom
    Sequence,
    /// Places and transitions
    Petri,
    /// The reachable states; with --claim, the worlds of the countermodel
    States,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Svg,
    /// For Graphviz; not for sequences
    Dot,
    Mermaid,
    /// For Petri net tools
    Pnml,
}

enum Picture {
    Graph(Graph),
    Sequence(Sequence),
    Net(Net),
}

pub fn run(args: &Args) -> io::Result<Status> {
    draw(args).map_or_else(Ok, |(text, status)| emit(args.output.as_deref(), &text, status))
}

/// The picture of a log is drawn even if some of its records cannot be read.
fn draw(args: &Args) -> Result<(String, Status), Status> {
    let format = format(args)?;
    spare_standard_input(args)?;
    let name = printable(&args.theory.file_stem().unwrap_or_default().to_string_lossy());
    let options = args.reading.options(args.limits.get()).without_claims();
    let allowance: Option<Allowance> = options.allowance;
    let (title, picture, status): (String, Picture, Status) = match (&args.claim, args.log.as_deref()) {
        (Some(claim), _) => (format!("{name}: {claim}"), counterexample(args, claim)?, Status::AsStated),
        (_, Some(_)) if args.kind.is_some_and(|kind| kind != Kind::Sequence) => {
            return Err(refuse("a log is drawn as a sequence", "leave out --as"));
        }
        (_, Some(log)) => {
            let monitor = recording::monitor(&args.theory, options, &args.recording, args.limits.get())?;
            let draw_log::Drawn { id, sequence, status } =
                draw_log::sequence(&Source::new(log), monitor, args.conversation.as_deref().map(normalise))?;
            (format!("{name}: {id}"), Picture::Sequence(sequence), status)
        }
        _ => {
            let mut sources = Sources::default();
            let theory: Theory = read_with_texts(&mut sources, &args.theory, &options)?;
            let drawn = || match protocol(args, &theory, format, options.clone())? {
                Picture::Graph(graph) if format == Format::Mermaid && args.kind != Some(Kind::Petri) => {
                    let texts = TheoryTexts { sources: &sources, imported_by };
                    Ok(complete_picture(mermaid::graph(&graph), &theory, texts, &options, args.limits.get()))
                }
                picture => written(&name, picture, format),
            };
            return Ok((guarded(allowance, NOT_DRAWN, drawn)?, Status::AsStated));
        }
    };
    Ok((guarded(allowance, NOT_DRAWN, || written(&title, picture, format))?, status))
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

fn written(title: &str, picture: Picture, format: Format) -> Result<String, Status> {
    match (picture, format) {
        (Picture::Graph(graph), Format::Svg) => Ok(graph_svg::write(title, &graph)),
        (Picture::Graph(graph), Format::Dot) => Ok(dot::write(title, &graph)),
        (Picture::Graph(graph), Format::Mermaid) => Ok(mermaid::graph(&graph)),
        (Picture::Sequence(sequence), Format::Svg) => Ok(sequence_svg::write(title, &sequence)),
        (Picture::Sequence(sequence), Format::Mermaid) => Ok(mermaid::sequence(&sequence)),
        (Picture::Sequence(_), Format::Dot) => {
            Err(refuse("DOT has no sequence diagrams", "use --format svg or --format mermaid"))
        }
        (Picture::Net(net), _) => Ok(pnml::write(title, &net)),
        (_, Format::Pnml) => {
            Err(refuse("PNML is only for a protocol as a Petri net", "use --as petri, or another format"))
        }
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

fn refuse_size(too_large: TooLarge) -> Status {
    refuse(&too_large.to_string(), "make it smaller, as with --set n=2, or draw it another way with --as")
}

fn subject<'a>(args: &Args, theory: &'a Theory) -> Result<Subject<'a>, Status> {
    Subject::new(theory, args.unfold).ok_or_else(|| {
        let help: &str = "a protocol has `states` and `rule`s; for a countermodel, use --claim NAME";
        refuse(&format!("`{}` has no protocol", args.theory.display()), help)
    })
}

fn protocol(
    args: &Args,
    theory: &Theory,
    format: Format,
    options: Options<'static>,
) -> Result<Picture, Status> {
    let is_of_agents: bool = theory.is_staged()
        && (args.kind == Some(Kind::States) || args.kind.is_none() && Subject::new(theory, false).is_none());
    if theory.has_network() && (args.kind == Some(Kind::Petri) || format == Format::Pnml) {
        return Err(refuse(
            "a Petri net would lack the channels of this theory",
            "use --as statechart, or --as states",
        ));
    }
    let mut listed: &Theory = if is_of_agents { theory.whole() } else { theory };
    let unknown = |reason: Unknown| refuse_unknown("the system's states cannot be listed", &reason);
    // A move that would err would be missing from the picture.
    if is_of_agents || args.kind == Some(Kind::States) || format == Format::Pnml {
        listed = with_safe_runs(listed, &Budget::start(args.limits.get())).map_err(unknown)?;
    }
    if is_of_agents {
        return anml_workbench::diagram::system_graph(listed, args.limits.get())
            .map_err(unknown)?
            .map(Picture::Graph)
            .map_err(refuse_size);
    }
    let whole: Subject<'_> = subject(args, theory)?;
    let drawn: Result<Picture, TooLarge> = match (args.kind, format) {
        (None | Some(Kind::Petri), Format::Pnml) => whole.net().map(Picture::Net),
        (None | Some(Kind::Statechart), _) => whole.statechart().map(Picture::Graph),
        (Some(Kind::Sequence), _) => whole.sequence().map(Picture::Sequence),
        (Some(Kind::Petri), _) => whole.petri().map(Picture::Graph),
        (Some(Kind::States), _) => match whole.states() {
            Err(too_large @ TooLarge::States(limit)) if !args.unfold => {
                let resizer =
                    Resizer::new(locate(&args.theory)?, options, theory.parameters.iter().map(|it| &it.name));
                let smaller: Theory = resizer.read(|_| FEW_MEMBERS).map_err(|_| refuse_size(too_large))?;
                subject(args, &smaller)?.states().map(|mut graph| {
                    graph
                        .notes
                        .push(format!("At the size that was asked for there are over {limit} states."));
                    Picture::Graph(graph)
                })
            }
            other => other.map(Picture::Graph),
        },
    };
    drawn.map_err(refuse_size)
}

fn counterexample(args: &Args, name: &str) -> Result<Picture, Status> {
    let (theory, claim): &(Theory, Claim) =
        &read_failing_claim(&args.theory, name, args.reading.options(args.limits.get()), args.limits.get())?;
    let found: Box<Counterexample> = match anml_prover::check(theory, claim, args.limits.get()).verdict {
        Verdict::Refuted(_, found) => found,
        Verdict::Proved(..) => {
            let message = format!("`{}` is proved, so it has no counterexample", claim.name);
            return Err(refuse(&message, "`anml why` prints its proof"));
        }
        Verdict::Unknown(reason) => {
            return Err(refuse_unknown(&format!("`{}` is neither proved nor refuted", claim.name), &reason));
        }
    };
    match (args.kind, &found.run, &found.model) {
        (None | Some(Kind::Sequence), Some(run), _) => Ok(Picture::Sequence(match &found.account {
            _ if !run.letters.is_empty() => traffic_run(theory, run, &found),
            Some(account) => anml_workbench::diagram::system_run(theory, run, account),
            None => subject(args, theory)?.run(run, found.remark.as_deref()),
        })),
        (None | Some(Kind::States), _, Some(model)) => {
            model_graph(model).map(Picture::Graph).map_err(refuse_size)
        }
        _ => Err(refuse(
            &format!("the counterexample to `{}` cannot be drawn that way", claim.name),
            "leave out --as",
        )),
    }
}
