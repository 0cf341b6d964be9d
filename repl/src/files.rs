//! Reads users' files, and remembers which were read.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use anml_elaborate::FileSource;
use anml_syntax::MAX_FILE_BYTES;
use same_file::Handle;

/// The theories and logs that this process has read. Imports are found only while a theory is read, so
/// the record is kept here, where no command can leave one out.
static INPUTS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

fn inputs() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    INPUTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps a file from being overwritten by any output of this process.
pub fn note_input(path: &Path) {
    inputs().insert(path.to_owned());
}

/// Finds the input that `path` leads to, directly or through a link of either kind.
pub fn input_at(path: &Path) -> Option<PathBuf> {
    inputs().iter().find(|input| is_same_file(path, input)).cloned()
}

/// Tells whether standard input is redirected from the file at `path`.
pub fn is_standard_input(path: &Path) -> bool {
    path.is_file()
        && Handle::from_path(path).is_ok_and(|file| Handle::stdin().is_ok_and(|input| input == file))
}

/// Reads a file, unless it is past the limit on size.
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    require_size(file.metadata()?.len())?;
    read_limited(file)
}

/// A pipe or a device has no length, so the read is bounded too.
pub fn read_limited(stream: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes: Vec<u8> = Vec::new();
    require_size(stream.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64).map(|()| bytes)
}

fn require_size(bytes: u64) -> io::Result<()> {
    let message = || format!("it passes the file size limit of {} MB", MAX_FILE_BYTES >> 20);
    if bytes > MAX_FILE_BYTES { Err(io::Error::other(message())) } else { Ok(()) }
}

/// It changes when a file does, and is `None` for a file that is missing.
pub type Stamp = Option<(SystemTime, u64)>;

pub fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

/// The files as they are on the disk now.
#[derive(Debug)]
pub struct Disk;

impl FileSource for Disk {
    /// A pipe has no canonical path, nor has a file that an editor has yet to save.
    fn identity(&self, path: &Path) -> PathBuf {
        let in_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.to_owned())
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        note_input(path);
        read_file(path)
    }
}

/// Tells whether two paths lead to one ordinary file. Pipes are left alone, since opening one may block.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    one.is_file() && other.is_file() && same_file::is_same_file(one, other).unwrap_or(false)
}

/// Gives the path by which `importer` imports `file`, which starts from the importer's folder.
pub fn import_path(file: &Path, importer: &Path) -> PathBuf {
    let folder = importer.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    match (file.canonicalize(), folder.canonicalize()) {
        (Ok(file), Ok(folder)) => pathdiff::diff_paths(&file, folder).unwrap_or(file),
        _ => file.to_owned(),
    }
}
