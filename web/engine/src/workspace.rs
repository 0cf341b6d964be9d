//! What every job starts from: the files, the one in front, and the flags.

use std::path::{Path, PathBuf};

use anml_elaborate::{Options, Origin, Theory, read_theory};
use anml_prover::{Gauges, Limits};
use anml_syntax::Sources;
use anml_workbench::flags::{LimitArgs, RangedReading};
use anml_workbench::recording::LogArgs;
use anml_workbench::refusal::{Refusal, require_parameters};
use anml_workbench::selection::Selected;
use anml_workbench::status::Status;
use clap::Parser;
use serde::Deserialize;

use crate::files::{File, Tabs};

/// A module cannot address more than 4,096 MB, and a table that grows needs its old room and its new at once.
const MAX_MEMORY_MB: usize = 1024;

#[derive(Clone, PartialEq, Eq, Deserialize)]
pub struct Texts {
    pub files: Vec<File>,
    /// The name of the file that the job is about.
    pub main: String,
    pub flags: Vec<String>,
}

/// Those of the command line that make sense here.
#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
pub struct Flags {
    #[command(flatten)]
    reading: RangedReading,
    #[command(flatten)]
    limits: LimitArgs,
    #[command(flatten)]
    pub log: LogArgs,
    #[arg(long)]
    pub conversation: Option<String>,
    #[arg(long)]
    pub unfold: bool,
    #[arg(long)]
    pub expand: bool,
}

pub struct Workspace {
    pub texts: Texts,
    pub flags: Flags,
    pub limits: Limits,
    /// For a check, which may be about a range of sizes.
    pub ranged_options: Options<'static>,
}

pub struct Read {
    pub theory: Theory,
    pub sources: Sources,
}

impl Workspace {
    pub fn open(texts: Texts, gauges: Gauges) -> Result<Self, Refusal> {
        let flags = Flags::try_parse_from(&texts.flags).map_err(|error| {
            let text: String = error.render().to_string();
            let message: &str = text.lines().next().unwrap_or_default().trim_start_matches("error: ");
            Refusal::new(
                format!("in the options: {message}"),
                "the manual's page on the playground lists them",
            )
        })?;
        let limits: Limits = flags.limits.get(gauges);
        let limits = Limits { memory_mb: limits.memory_mb.min(MAX_MEMORY_MB), ..limits };
        Tabs::replace(texts.files.clone());
        Ok(Self { ranged_options: flags.reading.options(limits, &Tabs)?, texts, flags, limits })
    }

    /// For all other work, which is at one size.
    pub fn options(&self) -> Options<'static> {
        Options { sizes: None, may_sample: false, ..self.ranged_options.clone() }
    }

    pub fn path(&self) -> &Path {
        Path::new(&self.texts.main)
    }

    pub fn origin(&self) -> Origin {
        Origin::File(PathBuf::from(&self.texts.main))
    }

    /// The name of the file, without its ending.
    pub fn title(&self) -> String {
        self.path().file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn read(&self, options: &Options<'_>) -> Result<Read, Refusal> {
        let read: Read = read(&self.origin(), options)?;
        require_parameters(options, [&read.theory]).map(|()| read)
    }

    pub fn read_claim(&self, name: &str) -> Result<Selected, Refusal> {
        let options = Selected::options(name, Options { may_sample: false, ..self.ranged_options.clone() });
        Selected::new(self.read(&options)?.theory, &options)
    }
}

pub fn read(origin: &Origin, options: &Options<'_>) -> Result<Read, Refusal> {
    let mut sources = Sources::default();
    match read_theory(&mut sources, origin, options) {
        Ok(theory) => Ok(Read { theory, sources }),
        Err(bad) => Err(Refusal::of_input(sources, bad)),
    }
}

pub fn status_word(status: Status) -> &'static str {
    match status {
        Status::AsStated => "ok",
        Status::Unknown => "unknown",
        Status::Failed | Status::BadInput => "failed",
    }
}
