//! Opens a log with its protocol, for `monitor` and `draw --log`.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use anml_elaborate::Theory;
use anml_syntax::log::{BadRecord, Field, Fields, Log, Message};
use anml_syntax::normalise;
use anml_workbench::Resizer;
use anml_workbench::monitor::{Judged, Monitor};
use anml_workbench::report::printable::printable;
use anml_workbench::status::Status;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::args::Reading;
use crate::errors::{refuse, require_known};
use crate::files::note_input;
use crate::reading::{locate, read_with};

/// Past this many, the records that cannot be read are only counted.
const MAX_SHOWN: usize = 50;

const BUFFER_BYTES: usize = 1 << 20;

#[derive(clap::Args)]
#[command(next_help_heading = "Reading a log")]
pub struct LogArgs {
    /// Read a performative of the log as an action of the protocol; repeatable
    #[arg(long = "map", value_name = "PERFORMATIVE=ACTION", value_parser = renaming)]
    renamings: Vec<(String, String)>,
    /// Drop this from the start of each performative, as with TASK_STATE_
    #[arg(long, value_name = "TEXT")]
    strip_prefix: Option<String>,
    /// Skip the messages with this performative; repeatable
    #[arg(long = "ignore", value_name = "PERFORMATIVE")]
    ignored: Vec<String>,
    /// Where a JSON record has its sender, receiver, performative or conversation, as in
    /// performative=status.state; if one is given several paths, the first that is there counts
    #[arg(long = "field", value_name = "FIELD=PATH", value_parser = field)]
    paths: Vec<(Field, String)>,
    /// The value of a field that a JSON record lacks, as in sender=server; repeatable
    #[arg(long = "default", value_name = "FIELD=VALUE", value_parser = field)]
    defaults: Vec<(Field, String)>,
}

fn renaming(text: &str) -> Result<(String, String), &'static str> {
    let pair =
        text.rsplit_once('=').map(|(logged, action)| (normalise(logged.trim()), normalise(action.trim())));
    pair.ok_or("expected two names, as in accept-proposal=accept")
}

fn field(text: &str) -> Result<(Field, String), &'static str> {
    let (name, value): (&str, &str) = text.split_once('=').unwrap_or_default();
    let field: Option<Field> = Field::ALL.into_iter().find(|field| field.name() == name.trim());
    field
        .map(|field| (field, value.trim().to_owned()))
        .ok_or("expected sender, receiver, performative or conversation, and then `=`")
}

pub struct Recording<'a> {
    args: &'a LogArgs,
    log: Log<'static>,
    /// In lower case.
    ignored: Vec<String>,
    pub name: String,
    pub monitor: Monitor,
    /// The records that could not be read.
    pub unread: usize,
}

impl<'a> Recording<'a> {
    /// `None` is standard input.
    pub fn open(
        theory: &Path,
        log: Option<&Path>,
        reading: &Reading,
        args: &'a LogArgs,
    ) -> Result<Self, Status> {
        let options = reading.options().without_claims();
        let given: Theory = read_with(theory, &options)?;
        if given.has_network() {
            let message = format!(
                "`{}` has a network, and a log does not say when a message arrived",
                theory.display()
            );
            return Err(refuse(&message, "check the log against the protocol with one shared state"));
        }
        let is_free = |name: &&String| reading.settings.iter().all(|setting| setting.0 != **name);
        let resizer = Resizer::new(
            locate(theory)?,
            options,
            given.parameters.iter().map(|it| &it.name).filter(is_free),
        );
        let mut monitor = Monitor::new(given, resizer).ok_or_else(|| {
            refuse(
                &format!("`{}` has no protocol", theory.display()),
                "a protocol has `states` and `rule`s; `anml list` names some",
            )
        })?;
        for (logged, action) in &args.renamings {
            if !monitor.rename(logged, action) {
                require_known(
                    [action.as_str()].into_iter(),
                    &Vec::from_iter(monitor.performatives()),
                    "action",
                )?;
            }
        }
        let name: String = log.map_or("input".to_owned(), |path| printable(&path.to_string_lossy()));
        log.into_iter().for_each(note_input);
        let stream: Box<dyn Read> = match log {
            Some(path) => Box::new(File::open(path).map_err(|error| unreadable(&name, &error))?),
            None => Box::new(io::stdin()),
        };
        let fields = Fields { paths: args.paths.clone(), defaults: args.defaults.clone() };
        let ignored: Vec<String> = args.ignored.iter().map(|word| normalise(word).to_lowercase()).collect();
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(stream);
        let log = Log::new(BufReader::with_capacity(BUFFER_BYTES, text), fields);
        Ok(Self { args, log, ignored, name, monitor, unread: 0 })
    }

    /// Reports the records that cannot be read, and goes on.
    pub fn next_message(&mut self) -> Option<Message> {
        loop {
            match self.log.next()? {
                Ok(Ok(mut message)) => {
                    if let Some(rest) = self
                        .args
                        .strip_prefix
                        .as_ref()
                        .and_then(|prefix| message.performative.strip_prefix(prefix))
                    {
                        message.performative = rest.to_owned();
                    }
                    if self.ignored.is_empty() || !self.ignored.contains(&message.performative.to_lowercase())
                    {
                        return Some(message);
                    }
                    continue;
                }
                Ok(Err(BadRecord { line, message, help })) if self.unread < MAX_SHOWN => {
                    refuse(&format!("{}:{line}: {message}", self.name), &help)
                }
                Ok(Err(BadRecord { line, .. })) if self.unread == MAX_SHOWN => refuse(
                    &format!("{}:{line}: more records cannot be read", self.name),
                    "from here on they are only counted",
                ),
                Ok(Err(_)) => Status::BadInput,
                Err(error) => unreadable(&self.name, &error),
            };
            self.unread += 1;
        }
    }

    /// Gives a message to the monitor. An error of the theory's own is reported, and ends the reading.
    pub fn hear<'m>(&mut self, message: &'m Message) -> Result<Vec<Judged<'m>>, Status> {
        let judged: Vec<Judged<'m>> = self.monitor.hear(message);
        self.monitor.error().map_or(Ok(judged), |error| {
            Err(refuse(&format!("{}:{}: {}", self.name, message.line, error.message), error.help))
        })
    }
}

fn unreadable(name: &str, error: &io::Error) -> Status {
    refuse(&format!("cannot read `{name}`: {error}"), "name a log file, or `-` for standard input")
}
