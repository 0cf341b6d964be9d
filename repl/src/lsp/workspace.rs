//! The texts that the editor has open, which stand in for their files.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anml_elaborate::{FileSource, Options, Origin};
use anml_workbench::document::Document;
use anml_workbench::library::THEORIES;
use gen_lsp_types::Uri;
use indexmap::IndexMap;

use crate::files::{Disk, Stamp, read_file, stamp};

#[derive(Clone)]
pub struct OpenText {
    pub text: Arc<str>,
    pub version: i32,
}

#[derive(Clone, Default)]
pub struct Workspace {
    pub documents: IndexMap<Uri, OpenText>,
}

/// The files that a reading has asked for, missing ones too. One that was not open has its stamp at that time.
pub type Dependencies = BTreeMap<PathBuf, Option<Stamp>>;

#[derive(Debug)]
struct Files<'a> {
    open: HashMap<PathBuf, &'a str>,
    /// A document that is no file has no folder to import from.
    has_folder: bool,
    asked_for: Mutex<Dependencies>,
}

impl FileSource for Files<'_> {
    fn identity(&self, path: &Path) -> PathBuf {
        Disk.identity(path)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        if !self.has_folder {
            return Err(io::Error::other("only a document that is saved as a file can import one"));
        }
        let open: Option<&&str> = self.open.get(&self.identity(path));
        let mut asked_for = self.asked_for.lock().unwrap_or_else(PoisonError::into_inner);
        asked_for.insert(path.to_owned(), open.is_none().then(|| stamp(path)));
        open.map_or_else(|| read_file(path), |text| Ok(text.as_bytes().to_vec()))
    }
}

/// Returns the file that a document is. One with another scheme, such as an old version under `git:`, may have the same path.
pub fn file_of(uri: &Uri) -> Option<PathBuf> {
    uri.to_file_path().ok().filter(|_| uri.scheme() == "file")
}

impl Workspace {
    /// Returns `None` unless it is open.
    pub fn read(&self, uri: &Uri, options: Options<'_>) -> Option<Document> {
        self.read_with_dependencies(uri, options).map(|read| read.0)
    }

    pub fn read_with_dependencies(
        &self,
        uri: &Uri,
        options: Options<'_>,
    ) -> Option<(Document, Dependencies)> {
        let (own, path): (&OpenText, Option<PathBuf>) = (self.documents.get(uri)?, file_of(uri));
        // A file may be open twice, through a link, and then its own text comes last.
        let open = self.documents.iter().chain([(uri, own)]);
        let open =
            open.filter_map(|(uri, open)| Some((Disk.identity(&file_of(uri)?), &*open.text))).collect();
        let files = Files { open, has_folder: path.is_some(), asked_for: Mutex::default() };
        let origin = path
            .map_or_else(|| Origin::Text { name: uri.to_string(), text: own.text.to_string() }, Origin::File);
        let document = Document::read(&origin, &Options { library: THEORIES, files: &files, ..options })?;
        Some((document, files.asked_for.into_inner().unwrap_or_else(PoisonError::into_inner)))
    }
}
