//! `anml monitor`.

use std::ffi::OsString;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anml_prover::Limits;
use anml_syntax::log::BadRecord;
use anml_workbench::flags::{MemoryArg, Reading};
use anml_workbench::monitor::{Ending, Interests, Monitor, Observer, Report, Totals, Violation};
use anml_workbench::recording::LogArgs;
use anml_workbench::report::Reporter;
use anml_workbench::report::conversations as report;
use anml_workbench::report::junit::{Case, Suites};
use anml_workbench::report::printable::{printable, printable_json};
use anml_workbench::status::Status;
use clap::ValueEnum;

use crate::errors::refuse;
use crate::files::Disk;
use crate::gauges::GAUGES;
use crate::proxy::{self, Plan};
use crate::recording::{self, Source};
use crate::terminal::{self, Escaping};

/// Of each conversation. Text reports them all as they come, and keeps only the first.
const MAX_VIOLATIONS_KEPT: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    /// One object a line, for each conversation
    Json,
    /// The XML that CI servers read, with a case for each conversation
    Junit,
}

#[derive(clap::Args)]
pub struct Args {
    /// `mcp`, `a2a`, another standard theory or a theory file
    theory: PathBuf,
    /// JSON-RPC traffic, FIPA ACL messages or JSON Lines; `-` is standard input
    #[arg(default_value = "-", conflicts_with = "command")]
    log: PathBuf,
    /// A stdio server to run. Its traffic is passed on unchanged, and judged on the way
    #[arg(last = true, conflicts_with = "LogArgs")]
    command: Vec<OsString>,
    /// Exit with 0, and not 3, if a conversation is still open
    #[arg(long)]
    allow_open: bool,
    /// Leave out the conversations that have closed
    #[arg(long, short)]
    quiet: bool,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// With a COMMAND: add the report to this file, in place of standard error
    #[arg(long, value_name = "FILE", requires = "command")]
    report: Option<PathBuf>,
    /// With a COMMAND: add the traffic to this log
    #[arg(long, value_name = "FILE", requires = "command")]
    record: Option<PathBuf>,
    /// What to call the log. The proxy passes this to the monitor that it starts
    #[arg(long, hide = true, conflicts_with = "command")]
    log_name: Option<String>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    memory: MemoryArg,
    #[command(flatten)]
    recording: LogArgs,
}

struct Printer<'a> {
    args: &'a Args,
    source: &'a Source<'a>,
    /// So a violation cannot wait for the end.
    is_stream: bool,
    out: BufWriter<Escaping<io::Stdout>>,
    unread: usize,
    cases: Vec<Case>,
}

impl Args {
    pub fn has_server(&self) -> bool {
        !self.command.is_empty()
    }
}

/// The status may be the server's own.
pub fn serve(args: &Args) -> ExitCode {
    let name: OsString = args.record.clone().map_or("traffic".into(), Into::into);
    let format = args.format.to_possible_value().expect("no format is hidden");
    let mut monitor: Vec<OsString> = ["monitor", "--format", format.get_name()].map(Into::into).into();
    monitor.push(format!("--log-name={}", name.to_string_lossy()).into());
    monitor.extend((args.quiet || args.format == Format::Text).then(|| "--quiet".into()));
    monitor.extend(args.allow_open.then(|| "--allow-open".into()));
    monitor
        .extend(args.reading.words().chain([format!("--memory={}", args.memory.megabytes)]).map(Into::into));
    monitor.push(args.theory.clone().into());
    proxy::run(Plan {
        command: args.command.clone(),
        monitor,
        theory: args.theory.clone(),
        record: args.record.clone(),
        report: args.report.clone(),
        replaces_report: args.format == Format::Junit,
        is_report_text: args.format == Format::Text,
    })
}

pub fn run(args: &Args) -> io::Result<Status> {
    let mut source: Source<'_> = Source::new(&args.log);
    args.log_name.iter().for_each(|name| source.name = printable(name));
    let is_stream: bool = !source.path.is_some_and(Path::is_file);
    let mut printer = Printer {
        args,
        source: &source,
        is_stream,
        out: BufWriter::new(terminal::stdout()),
        unread: 0,
        cases: Vec::new(),
    };
    // This command has no flag that could raise a limit on time.
    let limits = Limits { time: Duration::MAX, memory_mb: args.memory.megabytes, ..Limits::new(GAUGES) };
    let monitor: Result<Monitor, Status> =
        recording::monitor(&args.theory, args.reading.options(limits, &Disk), &args.recording, limits);
    let is_of_wire: bool = monitor.as_ref().is_ok_and(Monitor::is_of_wire);
    let totals: Result<Totals, Status> =
        monitor.map_or_else(|refusal| Ok(Err(refusal)), |it| source.watch(it, &mut printer))?;
    let status: Status =
        totals.as_ref().map_or_else(|&refusal| refusal, |totals| totals.status(args.allow_open));
    printer.finish(totals.as_ref().ok(), status)?;
    if let Ok(totals) = totals {
        explain(&totals, &source, args, is_of_wire)?;
    }
    Ok(status)
}

/// Says on standard error what the report leaves unsaid about the status.
fn explain(totals: &Totals, source: &Source<'_>, args: &Args, is_of_wire: bool) -> io::Result<()> {
    let passed_over: Option<String> = report::passed_over(totals);
    if let Some(line) = totals.stopped_at {
        refuse(
            &format!(
                "{}:{line}: the monitor passes the limit of {} MB, and has read no further",
                source.name, args.memory.megabytes
            ),
            "raise it with --memory",
        );
    } else if totals.endings.is_empty() && totals.unread == 0 {
        let help: &str = match passed_over {
            Some(_) => "name the protocol to judge with --protocol",
            None if is_of_wire => "name a log of JSON-RPC requests and responses",
            None => "name a log of FIPA ACL messages or JSON Lines",
        };
        refuse(&format!("`{}` has no message to check", source.name), help);
    } else if totals.status(true) < totals.status(args.allow_open) && args.format == Format::Text {
        writeln!(
            terminal::stderr(),
            "Note: an open conversation gives status 3; `--allow-open` lets it pass"
        )?;
    }
    passed_over
        .filter(|_| args.format != Format::Text)
        .map_or(Ok(()), |it| writeln!(terminal::stderr(), "Note: {it}"))
}

impl Printer<'_> {
    /// There are no totals if the log could not be judged.
    fn finish(mut self, totals: Option<&Totals>, status: Status) -> io::Result<()> {
        match (self.args.format, totals) {
            (Format::Text, Some(totals)) => writeln!(self.out, "{}", report::totals_line(totals))?,
            (Format::Junit, _) => {
                if status == Status::BadInput || totals.is_some_and(|totals| totals.stopped_at.is_some()) {
                    let message: &str = "the log cannot be judged whole; standard error says why";
                    self.cases.push(Case::new("(reading)", Status::BadInput, message));
                }
                Suites::of_cases(&self.source.name, self.cases).finish(&mut self.out)?;
            }
            _ => {}
        }
        self.out.flush()
    }
}

impl Observer for Printer<'_> {
    fn interests(&self) -> Interests {
        let format: Format = self.args.format;
        let early_reports: bool = matches!(format, Format::Json) && self.is_stream;
        Interests {
            messages: false,
            closed_conversations: !self.args.quiet,
            details: matches!(format, Format::Json),
            violations: if matches!(format, Format::Text) || early_reports { 1 } else { MAX_VIOLATIONS_KEPT },
            early_reports,
        }
    }

    fn violation(&mut self, title: &str, violation: &Violation, count: usize) -> io::Result<()> {
        let text = || report::violation_text(&self.source.name, title, violation);
        match (self.args.format, self.is_stream, count) {
            (Format::Text, ..) => writeln!(self.out, "{}", text())?,
            // The conversation has had its object.
            (Format::Json, true, 2..) => writeln!(terminal::stderr(), "{}", text())?,
            _ => {}
        }
        if self.is_stream { self.out.flush() } else { Ok(()) }
    }

    fn conversation(&mut self, conversation: &Report) -> io::Result<()> {
        match self.args.format {
            Format::Text => writeln!(self.out, "{}", report::summary_text(conversation))?,
            Format::Json => writeln!(self.out, "{}", printable_json(&report::object(conversation)))?,
            Format::Junit => {
                self.cases.push(report::case(&self.source.name, conversation, self.args.allow_open))
            }
        }
        if self.is_stream && conversation.ending() == Ending::Violation { self.out.flush() } else { Ok(()) }
    }

    fn unreadable(&mut self, record: &BadRecord) -> io::Result<()> {
        self.source.refuse_record(record, self.unread);
        self.unread += 1;
        Ok(())
    }

    fn note(&mut self, text: &str) -> io::Result<()> {
        self.out.flush()?;
        writeln!(terminal::stderr(), "Note: {}", printable(text))
    }
}
