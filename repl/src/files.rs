//! Care for users' files.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anml_elaborate::FileSource;
use anml_syntax::MAX_FILE_BYTES;
use tempfile::NamedTempFile;

/// Reads a file, unless it is past the limit on size.
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let file: File = File::open(path)?;
    let mut bytes: Vec<u8> = Vec::new();
    // A pipe or a device has no length, so the read is bounded too.
    if file.metadata()?.len() > MAX_FILE_BYTES
        || file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES
    {
        return Err(io::Error::other(format!(
            "it passes the file size limit of {} MB",
            MAX_FILE_BYTES >> 20
        )));
    }
    Ok(bytes)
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

pub fn is_same_file(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}

/// The file is never seen half written. One that is replaced keeps its permissions, and a link to it
/// stays a link.
pub fn write_whole(path: &Path, bytes: &[u8], may_replace: bool) -> io::Result<()> {
    let path: PathBuf = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder: &Path = path.parent().unwrap_or(&path);
    // Unlike the default, this leaves the permissions to the umask.
    let mut draft: NamedTempFile = tempfile::Builder::new()
        .make_in(folder, |path| File::create_new(path))
        .map_err(|error| io::Error::from(error.kind()))?;
    draft.write_all(bytes)?;
    if let Ok(old) = path.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
    }
    if may_replace { draft.persist(&path) } else { draft.persist_noclobber(&path) }?;
    Ok(())
}
