//! What the elaborator is handed: where texts come from, and how to read them.

use std::fmt::Debug;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use anml_syntax::Diagnostic;
use anml_syntax::tree::ExprId;

use crate::sizes::Sizes;

/// The standard theories: each name with its text.
pub type Library<'a> = &'a [(&'a str, &'a str)];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    File(PathBuf),
    Standard(String),
    /// Text that is in no file, with the name to report it under.
    Text {
        name: String,
        text: String,
    },
}

/// Supplies the files that a theory names, since this crate does no I/O.
pub trait FileSource: Debug + Sync {
    /// Returns one and the same path for all paths that lead to one file.
    fn identity(&self, path: &Path) -> PathBuf;

    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;
}

/// A source that has no files, for theories that import only from the library.
#[derive(Debug)]
pub struct NoFiles;

impl FileSource for NoFiles {
    fn identity(&self, path: &Path) -> PathBuf {
        path.to_owned()
    }

    fn read(&self, _: &Path) -> io::Result<Vec<u8>> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "no files can be read here"))
    }
}

/// The caller's ways to measure time and memory, which differ from one platform to another.
#[derive(Clone, Copy, Debug)]
pub struct Gauges {
    /// Returns the time since some fixed moment. It never goes back.
    pub now: fn() -> Duration,
    /// Returns the bytes of memory that the whole process uses.
    pub memory_used: fn() -> usize,
}

/// The time that a pass of a reading may take, and the memory of the whole process meanwhile.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    pub gauges: Gauges,
    pub time: Duration,
    pub memory_mb: usize,
}

#[derive(Clone, Debug)]
pub struct Options<'a> {
    pub library: Library<'a>,
    /// Where the files that a theory names come from. By default there are none.
    pub files: &'a dyn FileSource,
    /// The imported files that count whole, with their `local` declarations.
    pub whole_files: Vec<PathBuf>,
    /// Values for `param`s, in place of those in the files.
    pub settings: Vec<(String, i64)>,
    /// The values of one `param` that every claim is about.
    pub sizes: Option<Sizes>,
    pub max_expansion: u64,
    /// The claims to expand, by label or line. If empty, all of them.
    pub only: Vec<String>,
    /// Whether to note how each formula was written, to print proofs that way.
    pub keeps_notation: bool,
    /// Whether the schemas of a large group may stay unexpanded. Only the check of a claim can do without them.
    pub may_sample: bool,
    /// Whether certificates are written or read. Like tactics, they need each claim and move in the form that its text has.
    pub is_for_certificates: bool,
    pub allowance: Option<Allowance>,
    /// Ends the reading, with an error, while it is set.
    pub stop: Option<&'static AtomicBool>,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            library: &[],
            files: &NoFiles,
            whole_files: Vec::new(),
            settings: Vec::new(),
            sizes: None,
            max_expansion: 50_000_000,
            only: Vec::new(),
            keeps_notation: false,
            may_sample: false,
            is_for_certificates: false,
            allowance: None,
            stop: None,
        }
    }
}

impl Options<'_> {
    /// For work that needs only the protocol. No claim has the empty name.
    pub fn without_claims(self) -> Self {
        Self { only: vec![String::new()], ..self }
    }
}

/// What the main file is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reading {
    File,
    /// What has been typed at a prompt, where names need no declarations.
    Session,
    /// One formula to prove, whose names need no declarations.
    Theorem(ExprId),
    /// One formula for a run to reach.
    Target(ExprId),
}

#[derive(Clone, Debug)]
pub enum BadInput {
    /// A theory that was asked for by name could not be read at all.
    Unreadable { message: String, help: String },
    /// In the order of the text.
    Errors(Vec<Diagnostic>),
    /// The reading ran out of its allowance here. The text may be right.
    Exhausted(Diagnostic),
}

impl From<Diagnostic> for BadInput {
    fn from(error: Diagnostic) -> Self {
        Self::Errors(vec![error])
    }
}
