//! The files that a theory can import: those in the editor's tabs, and the standard theories.

use std::cell::RefCell;
use std::io;
use std::path::{Component, Path, PathBuf};

use anml_elaborate::FileSource;
use anml_workbench::library::{THEORIES, summary};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Clone, PartialEq, Eq, Deserialize)]
pub struct File {
    pub name: String,
    pub text: String,
}

thread_local!(static FILES: RefCell<Vec<File>> = RefCell::default());

/// The files of the request at hand. A theory keeps its source of files for as long as it lives, so this holds none itself.
#[derive(Debug)]
pub struct Tabs;

impl Tabs {
    pub fn replace(files: Vec<File>) {
        FILES.set(files);
    }

    pub fn add(file: File) {
        FILES.with_borrow_mut(|files| files.insert(0, file));
    }
}

impl FileSource for Tabs {
    fn identity(&self, path: &Path) -> PathBuf {
        let mut plain = PathBuf::new();
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir if plain.file_name().is_some() => plain = plain.with_file_name(""),
                _ => plain.push(part),
            }
        }
        plain
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let is_it = |file: &&File| self.identity(Path::new(&file.name)) == self.identity(path);
        let bytes: Option<Vec<u8>> =
            FILES.with_borrow(|files| Some(files.iter().find(is_it)?.text.clone().into_bytes()));
        bytes.ok_or_else(|| io::Error::other("no tab has a file of that name"))
    }
}

pub fn library() -> Value {
    THEORIES
        .iter()
        .map(|&(name, text)| json!({"name": name, "summary": summary(text), "text": text}))
        .collect()
}
