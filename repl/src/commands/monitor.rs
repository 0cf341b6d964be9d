//! `anml monitor`.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anml_syntax::log::Message;
use anml_syntax::nearest;
use anml_workbench::monitor::{Judged, Summary};
use anml_workbench::report::conversations::{self as report, Ending, Violation};
use anml_workbench::report::printable::{printable, printable_json};
use anml_workbench::status::Status;
use clap::ValueEnum;

use crate::args::Reading;
use crate::errors::refuse;
use crate::recording::{LogArgs, Recording};
use crate::terminal::{self, Escaping};

/// Of each conversation. Text reports them all as they come, and keeps only the first.
const MAX_VIOLATIONS_IN_JSON: usize = 20;
const MAX_NOTED_PERFORMATIVES: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    /// One object a line, for each conversation
    Json,
}

#[derive(clap::Args)]
pub struct Args {
    /// A theory file or a standard theory
    theory: PathBuf,
    /// FIPA ACL messages or JSON Lines; `-` is standard input
    #[arg(default_value = "-")]
    log: PathBuf,
    /// Leave out the conversations that have closed
    #[arg(long, short)]
    quiet: bool,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    recording: LogArgs,
}

#[derive(Default)]
struct Faults {
    first_few: Vec<Violation>,
    count: usize,
}

struct Watch<'a> {
    args: &'a Args,
    recording: Recording<'a>,
    /// So a violation cannot wait for the end.
    is_stream: bool,
    out: BufWriter<Escaping<io::Stdout>>,
    /// By conversation.
    faults: Vec<Faults>,
    /// The performatives that the protocol lacks, of which the user has been told.
    noted: Vec<String>,
}

pub fn run(args: &Args) -> io::Result<Status> {
    let log: Option<&Path> = Some(&*args.log).filter(|&path| path != "-");
    let recording: Recording<'_> = match Recording::open(&args.theory, log, &args.reading, &args.recording) {
        Ok(recording) => recording,
        Err(refusal) => return Ok(refusal),
    };
    let is_stream = !log.is_some_and(Path::is_file);
    let mut watch = Watch {
        args,
        recording,
        is_stream,
        out: BufWriter::new(terminal::stdout()),
        faults: Vec::new(),
        noted: Vec::new(),
    };
    while let Some(message) = watch.recording.next_message() {
        let judged: Vec<Judged<'_>> = match watch.recording.hear(&message) {
            Ok(judged) => judged,
            Err(refusal) => return Ok(refusal),
        };
        for Judged { conversation, receivers, violation } in judged {
            watch.faults.resize_with(watch.faults.len().max(conversation + 1), Faults::default);
            if let Some(allowed) = violation {
                watch.violated(
                    conversation,
                    Violation {
                        line: message.line,
                        message: report::describe(&message, &receivers),
                        allowed,
                    },
                )?;
                watch.note_if_unknown(&message)?;
            }
        }
    }
    watch.finish()
}

impl Watch<'_> {
    fn violated(&mut self, conversation: usize, violation: Violation) -> io::Result<()> {
        let lines = || {
            report::violation_lines(
                &self.recording.name,
                &report::title(&self.recording.monitor, conversation),
                &violation,
            )
            .join("\n")
        };
        let faults: &mut Faults = &mut self.faults[conversation];
        faults.count += 1;
        match (self.args.format, self.is_stream, faults.count) {
            (Format::Text, ..) => writeln!(self.out, "{}", lines())?,
            // The conversation has had its object.
            (Format::Json, true, 2..) => writeln!(terminal::stderr(), "{}", lines())?,
            _ => {}
        }
        let is_json = self.args.format == Format::Json;
        if faults.count <= if is_json && !self.is_stream { MAX_VIOLATIONS_IN_JSON } else { 1 } {
            faults.first_few.push(violation);
        }
        if is_json && self.is_stream && faults.count == 1 {
            let summary = self.recording.monitor.summary(conversation);
            self.write_object(conversation, &summary)?;
        }
        if self.is_stream { self.out.flush() } else { Ok(()) }
    }

    fn note_if_unknown(&mut self, message: &Message) -> io::Result<()> {
        let word: String = printable(&message.performative.to_lowercase());
        let monitor = &self.recording.monitor;
        if monitor.knows(&message.performative)
            || self.noted.contains(&word)
            || self.noted.len() >= MAX_NOTED_PERFORMATIVES
        {
            return Ok(());
        }
        let similar: Option<&str> = nearest(&word, monitor.performatives())
            .or_else(|| monitor.performatives().find(|known| word.contains(known)));
        self.out.flush()?;
        let action: &str = similar.unwrap_or("ACTION");
        writeln!(
            terminal::stderr(),
            "Note: the protocol has no action `{word}`; `--map {word}={action}` renames it, and `--ignore {word}` skips it"
        )?;
        self.noted.push(word);
        Ok(())
    }

    fn write_object(&mut self, conversation: usize, summary: &Summary) -> io::Result<()> {
        let id: &str = self.recording.monitor.key(conversation).0;
        let object = report::object(id, summary, &self.faults[conversation].first_few);
        writeln!(self.out, "{}", printable_json(&object))
    }

    fn finish(mut self) -> io::Result<Status> {
        let mut totals: BTreeMap<Ending, usize> = BTreeMap::new();
        for conversation in 0..self.faults.len() {
            let summary = self.recording.monitor.summary(conversation);
            let Faults { first_few, count } = &self.faults[conversation];
            let ending = Ending::new(summary.standing, *count > 0);
            *totals.entry(ending).or_default() += 1;
            match self.args.format {
                _ if self.args.quiet && ending == Ending::Closed => {}
                Format::Json if self.is_stream && *count > 0 => {}
                Format::Json => self.write_object(conversation, &summary)?,
                Format::Text => {
                    let title: String = report::title(&self.recording.monitor, conversation);
                    writeln!(
                        self.out,
                        "{}",
                        report::summary_lines(&title, &summary, first_few.first(), *count).join("\n")
                    )?;
                }
            }
        }
        if self.args.format == Format::Text {
            writeln!(self.out, "{}", report::totals_line(&totals, self.recording.unread))?;
        }
        self.out.flush()?;
        if totals.is_empty() && self.recording.unread == 0 {
            let message = format!("`{}` has no message to check", self.recording.name);
            return Ok(refuse(&message, "name a log of FIPA ACL messages or JSON Lines"));
        }
        let findings: [(bool, Status); 3] = [
            (self.recording.unread > 0, Status::BadInput),
            (totals.contains_key(&Ending::Violation), Status::Failed),
            (totals.contains_key(&Ending::Unknown), Status::Unknown),
        ];
        Ok(findings.into_iter().find(|finding| finding.0).map_or(Status::AsStated, |finding| finding.1))
    }
}
