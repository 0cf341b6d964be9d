//! Opens a log with its protocol, for `monitor` and `draw --log`.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{channel, sync_channel};
use std::thread::{self, JoinHandle};

use anml_elaborate::{Options, Origin, Theory};
use anml_prover::Limits;
use anml_syntax::log::{BadRecord, Batch, Field, Fields, Form, read_batches};
use anml_syntax::{Sources, normalise};
use anml_workbench::Resizer;
use anml_workbench::monitor::{Halt, Mapping, Monitor, Observer, Pin, Resources, Rulebook, Totals};
use anml_workbench::report::printable::printable;
use anml_workbench::status::Status;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::errors::{refuse, require_parameters};
use crate::files::note_input;
use crate::reading::{locate, read_into};

/// Past this many, the records that cannot be read are only counted.
const MAX_SHOWN: usize = 50;

const BATCHES_AHEAD: usize = 4;

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Reading a log of ACL messages or flat JSON records")]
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
    /// Where a record has its sender, receiver, performative, conversation, argument, argument2 and so on, as in
    /// performative=status.state; if one is given several paths, the first that is there counts
    #[arg(long = "field", value_name = "FIELD=PATH", value_parser = field)]
    paths: Vec<(Field, String)>,
    /// The value of a field that a record lacks, as in sender=server; repeatable
    #[arg(long = "default", value_name = "FIELD=VALUE", value_parser = field)]
    defaults: Vec<(Field, String)>,
    /// Let only this name of the log play an agent or a group of the theory, as in Bank=payments; repeatable
    #[arg(long = "role", value_name = "AGENT=NAME", value_parser = pin)]
    pins: Vec<Pin>,
    /// Judge the ACL messages with this `:protocol`, and pass over those with another; repeatable [default: the theory's name]
    #[arg(long = "protocol", value_name = "NAME")]
    protocols: Vec<String>,
}

fn renaming(text: &str) -> Result<(String, String), &'static str> {
    let pair =
        text.rsplit_once('=').map(|(logged, action)| (normalise(logged.trim()), normalise(action.trim())));
    pair.ok_or("expected two names, as in accept-proposal=accept")
}

fn field(text: &str) -> Result<(Field, String), &'static str> {
    let (name, value): (&str, &str) = text.split_once('=').unwrap_or_default();
    Field::named(name.trim())
        .map(|field| (field, value.trim().to_owned()))
        .ok_or("expected sender, receiver, performative, conversation, argument, argument2 or the like, and then `=`")
}

fn pin(text: &str) -> Result<Pin, &'static str> {
    let pin = text
        .split_once('=')
        .map(|(role, name)| Pin { role: normalise(role.trim()), name: normalise(name.trim()) });
    pin.ok_or("expected an agent of the theory and a name in the log, as in Bank=payments")
}

impl LogArgs {
    fn mapping(&self) -> Mapping {
        Mapping {
            renamings: self.renamings.clone(),
            prefix: self.strip_prefix.clone(),
            ignored: self.ignored.iter().map(|word| normalise(word)).collect(),
            pins: self.pins.clone(),
            protocols: self.protocols.clone(),
        }
    }
}

/// The log that a command names.
pub struct Source<'a> {
    /// `None` is standard input.
    pub path: Option<&'a Path>,
    pub name: String,
}

impl<'a> Source<'a> {
    pub fn new(argument: &'a Path) -> Self {
        let path: Option<&Path> = Some(argument).filter(|&path| path != "-");
        Self { path, name: path.map_or("input".to_owned(), |path| printable(&path.to_string_lossy())) }
    }

    /// Reports a record that cannot be read, after `earlier` others.
    pub fn refuse_record(&self, BadRecord { line, message, help }: &BadRecord, earlier: usize) {
        if earlier < MAX_SHOWN {
            refuse(&format!("{}:{line}: {message}", self.name), help);
        } else if earlier == MAX_SHOWN {
            refuse(
                &format!("{}:{line}: more records cannot be read", self.name),
                "from here on they are only counted",
            );
        }
    }

    /// Reports why the log cannot be judged. An error in writing is left to the caller.
    fn refuse(&self, halt: Halt) -> io::Result<Status> {
        Ok(match halt {
            Halt::Refused { line: Some(line), message, help } => {
                refuse(&format!("{}:{line}: {message}", self.name), &help)
            }
            Halt::Refused { line: None, message, help } => refuse(&message, &help),
            Halt::Output(error) => return Err(error),
        })
    }

    /// Reads the log to its end. The inner error has been reported.
    pub fn watch(&self, monitor: Monitor, observer: &mut dyn Observer) -> io::Result<Result<Totals, Status>> {
        self.path.into_iter().for_each(note_input);
        self.judge(monitor, observer).map_or_else(|halt| self.refuse(halt).map(Err), |totals| Ok(Ok(totals)))
    }

    /// One thread reads while this one judges. Each batch goes back, so that it is freed where it was made.
    fn judge(&self, mut monitor: Monitor, observer: &mut dyn Observer) -> Result<Totals, Halt> {
        let ((read, batches), (used, spare)) = (sync_channel::<Batch>(BATCHES_AHEAD), channel::<Batch>());
        let (path, form): (Option<PathBuf>, Form) = (self.path.map(Path::to_owned), monitor.form());
        let reader: JoinHandle<io::Result<()>> = thread::spawn(move || {
            let stream: Box<dyn Read> =
                if let Some(path) = path { Box::new(File::open(path)?) } else { Box::new(io::stdin()) };
            let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(stream);
            read_batches(&mut text, form, &|batch| {
                read.send(batch).ok().map(|()| spare.try_recv().unwrap_or_default())
            })
        });
        for mut batch in batches {
            if !monitor.hear(&mut batch, observer)? {
                return monitor.finish(observer);
            }
            used.send(batch).ok();
        }
        reader.join().expect("the reader does not panic").map_err(|error| Halt::Refused {
            line: None,
            message: format!("cannot read `{}`: {error}", self.name),
            help: "name a log file, or `-` for standard input".to_owned(),
        })?;
        monitor.finish(observer)
    }
}

pub fn monitor(
    argument: &Path,
    options: Options<'static>,
    args: &LogArgs,
    limits: Limits,
) -> Result<Monitor, Status> {
    let (origin, options, mut sources): (Origin, _, Sources) =
        (locate(argument)?, options.without_claims(), Sources::default());
    let theory: Theory = read_into(&mut sources, &origin, &options)?;
    require_parameters(&options, [&theory].into_iter())?;
    let is_free = |name: &&String| options.settings.iter().all(|setting| setting.0 != **name);
    let free: Vec<&String> = theory.parameters.iter().map(|it| &it.name).filter(is_free).collect();
    let resizer = Resizer::new(origin, options, free.into_iter());
    let rulebook = Rulebook { name: &argument.to_string_lossy(), theory, sources: &sources, resizer };
    let resources = Resources {
        memory_used: limits.gauges.memory_used,
        memory_mb: limits.memory_mb,
        new_scratch: || Ok(Box::new(tempfile::tempfile()?)),
    };
    let fields = Fields { paths: args.paths.clone(), defaults: args.defaults.clone() };
    Monitor::new(rulebook, fields, args.mapping(), resources).map_err(|halt| refuse_halt(argument, halt))
}

/// Reports why a monitor of the theory `argument` has stopped, where no log is being read.
pub fn refuse_halt(argument: &Path, halt: Halt) -> Status {
    Source::new(argument)
        .refuse(halt)
        .unwrap_or_else(|error| refuse(&error.to_string(), "check the temporary folder"))
}
