//! Reads users' files, and remembers which were read.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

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

/// The files as they are on the disk now.
#[derive(Debug)]
pub struct Disk;

impl FileSource for Disk {
    /// A pipe has no canonical path, and a missing file is reported when it is read.
    fn identity(&self, path: &Path) -> PathBuf {
        path.canonicalize().unwrap_or_else(|_| path.to_owned())
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        note_input(path);
        read_file(path)
    }
}

/// The files as they were when first read, or as an editor holds them unsaved.
#[derive(Debug, Default)]
pub struct Snapshot(Mutex<HashMap<PathBuf, Vec<u8>>>);

impl Snapshot {
    fn texts(&self) -> MutexGuard<'_, HashMap<PathBuf, Vec<u8>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn insert(&mut self, path: &Path, bytes: &[u8]) {
        self.texts().insert(Disk.identity(path), bytes.to_vec());
    }

    pub fn forget(&mut self, path: &Path) {
        self.texts().remove(&Disk.identity(path));
    }
}

impl Clone for Snapshot {
    fn clone(&self) -> Self {
        Self(Mutex::new(self.texts().clone()))
    }
}

impl FileSource for Snapshot {
    fn identity(&self, path: &Path) -> PathBuf {
        Disk.identity(path)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.texts().entry(Disk.identity(path)) {
            Entry::Occupied(known) => Ok(known.get().clone()),
            Entry::Vacant(place) => Ok(place.insert(read_file(path)?).clone()),
        }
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
