//! The texts that the editor has open, which stand in for their files.

use std::sync::Arc;

use anml_elaborate::{BadInput, Options, Origin, Theory, read_theory};
use anml_syntax::tree::{Declaration, Tree};
use anml_syntax::{FileId, Sources, parse_theory};
use anml_workbench::library::THEORIES;
use gen_lsp_types::Uri;
use indexmap::IndexMap;

use crate::files::Snapshot;
use crate::reading::imported_by;

#[derive(Clone)]
pub struct Document {
    pub text: Arc<str>,
    pub version: i32,
}

#[derive(Clone, Default)]
pub struct Workspace {
    pub documents: IndexMap<Uri, Document>,
}

/// A document with all that it imports, as far as they could be read.
pub struct Reading {
    pub theory: Result<Theory, BadInput>,
    pub sources: Sources,
    pub main: FileId,
}

impl Workspace {
    /// `None` unless it is open.
    pub fn read(&self, uri: &Uri, options: Options<'_>) -> Option<Reading> {
        let text = self.documents.get(uri)?.text.to_string();
        let origin = uri.to_file_path().map_or(Origin::Text { name: uri.to_string(), text }, Origin::File);
        let mut files = Snapshot::default();
        for (uri, document) in &self.documents {
            uri.to_file_path().into_iter().for_each(|path| files.insert(&path, document.text.as_bytes()));
        }
        let mut sources = Sources::default();
        let theory: Result<Theory, BadInput> =
            read_theory(&mut sources, &origin, &Options { library: THEORIES, files: &files, ..options });
        Some(Reading { theory, main: sources.files().next()?, sources })
    }
}

impl Reading {
    pub fn declarations(&self, file: FileId) -> Vec<Declaration> {
        parse_theory(&self.sources, file, &mut Tree::default()).declarations
    }

    /// The file that a declaration of the document imports, if any.
    pub fn imported_by(&self, declaration: &Declaration) -> Option<FileId> {
        imported_by(&self.sources, declaration)
    }
}
