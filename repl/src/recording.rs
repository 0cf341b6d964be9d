//! Opens a log with its protocol, for `monitor` and `draw --log`.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{channel, sync_channel};
use std::thread::{self, JoinHandle};

use anml_elaborate::{Options, Origin, Theory};
use anml_prover::Limits;
use anml_syntax::Sources;
use anml_syntax::log::{BadRecord, Batch, Form, read_batches};
use anml_workbench::monitor::{Halt, Monitor, Observer, Totals};
use anml_workbench::recording::{LogArgs, Protocol, refusal_of_halt, refusal_of_record};
use anml_workbench::report::printable::printable;
use anml_workbench::status::Status;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::errors::reported;
use crate::files::note_input;
use crate::reading::{locate, read_into};

const BATCHES_AHEAD: usize = 4;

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
    pub fn refuse_record(&self, record: &BadRecord, earlier: usize) {
        refusal_of_record(&self.name, record, earlier).map(reported);
    }

    /// Reads the log to its end. The inner error has been reported.
    pub fn watch(&self, monitor: Monitor, observer: &mut dyn Observer) -> io::Result<Result<Totals, Status>> {
        self.path.into_iter().for_each(note_input);
        match self.judge(monitor, observer) {
            Err(Halt::Output(error)) => Err(error),
            judged => Ok(judged.map_err(|halt| reported(refusal_of_halt(&self.name, halt)))),
        }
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
    let protocol = Protocol { name: &argument.to_string_lossy(), theory, sources: &sources, origin, options };
    args.monitor(protocol, limits, || Ok(Box::new(tempfile::tempfile()?))).map_err(reported)
}
