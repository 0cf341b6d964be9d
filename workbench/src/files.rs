//! The files that a theory imports, whichever source the caller has for them.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anml_elaborate::{FileSource, Origin};
use anml_syntax::tree::{Declaration, DeclarationKind, Import};
use anml_syntax::{FileId, Source, Sources};

use crate::library::standard_text;

/// The files of a source as they were when first read, or as an editor holds them unsaved.
#[derive(Debug)]
pub struct Snapshot {
    source: &'static dyn FileSource,
    texts: Mutex<HashMap<PathBuf, Vec<u8>>>,
}

impl Snapshot {
    pub fn new(source: &'static dyn FileSource) -> Self {
        Self { source, texts: Mutex::default() }
    }

    fn texts(&self) -> MutexGuard<'_, HashMap<PathBuf, Vec<u8>>> {
        self.texts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn insert(&mut self, path: &Path, bytes: &[u8]) {
        self.texts().insert(self.identity(path), bytes.to_vec());
    }

    pub fn forget(&mut self, path: &Path) {
        self.texts().remove(&self.identity(path));
    }

    pub fn forget_all(&mut self) {
        self.texts().clear();
    }
}

impl Clone for Snapshot {
    fn clone(&self) -> Self {
        Self { source: self.source, texts: Mutex::new(self.texts().clone()) }
    }
}

impl FileSource for Snapshot {
    fn identity(&self, path: &Path) -> PathBuf {
        self.source.identity(path)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.texts().entry(self.identity(path)) {
            Entry::Occupied(known) => Ok(known.get().clone()),
            Entry::Vacant(place) => Ok(place.insert(self.source.read(path)?).clone()),
        }
    }
}

/// Tells where an imported text came from. A file may have a standard theory's name.
pub fn origin_of(source: &Source) -> Origin {
    if standard_text(&source.name) == Some(&source.text) {
        Origin::Standard(source.name.clone())
    } else {
        Origin::File(PathBuf::from(&source.name))
    }
}

/// Gives what a declaration imports, if it is an import.
pub fn import_origin(sources: &Sources, declaration: &Declaration) -> Option<Origin> {
    let DeclarationKind::Import(import) = &declaration.kind else { return None };
    Some(origin_from(Path::new(&sources.get(declaration.span.file).name), import))
}

/// Gives what an import in the file `importer` names.
pub fn origin_from(importer: &Path, Import { name, is_file, .. }: &Import) -> Origin {
    match is_file {
        true => Origin::File(importer.with_file_name("").join(&*name.text)),
        false => Origin::Standard(name.text.to_string()),
    }
}

/// Finds the text that a declaration imports, if it is an import.
pub fn imported_by(sources: &Sources, declaration: &Declaration, files: &dyn FileSource) -> Option<FileId> {
    let wanted = import_origin(sources, declaration)?;
    sources.files().find(|&file| match (origin_of(sources.get(file)), &wanted) {
        // Another import may have reached the file first, by another way.
        (Origin::File(path), Origin::File(wanted)) => files.identity(&path) == files.identity(wanted),
        (origin, wanted) => origin == *wanted,
    })
}
