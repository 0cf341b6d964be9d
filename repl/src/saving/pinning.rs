//! Writes the values that `set` gave into a theory's text.
//!
//! A file cannot set a `param` of a theory that it imports. So a theory that declares one is copied into
//! the text in place of its import, and so is each theory on the way to it.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anml_elaborate::{Lemma, Origin};
use anml_syntax::tree::{Declaration, DeclarationKind, Statement, Tree};
use anml_syntax::{FileId, Sources, parse_theory};
use anml_workbench::files::{import_origin, imported_by, origin_of};

use crate::files::{Disk, import_path, is_same_file};

/// A theory that has been read, with the values to write into it.
pub struct Pinning<'a> {
    pub sources: &'a Sources,
    pub settings: &'a [(String, i64)],
    /// The theorems that scripts cite, which a copy keeps.
    pub lemmas: &'a [Lemma],
    /// The files whose `local` declarations count.
    pub whole_files: &'a [PathBuf],
    /// Where the text is to be saved.
    pub target: &'a Path,
}

impl Pinning<'_> {
    /// Gives the text of the first source with the values in it. Imports are copied only if `may_copy`.
    pub fn text(&self, may_copy: bool) -> String {
        let Some(main) = self.sources.files().next() else { return String::new() };
        let original = &self.sources.get(main).text;
        let mut copied = HashSet::new();
        let mut text = String::new();
        let mut done = 0;
        for declaration in self.declarations(main) {
            let replacement = match self.import_to_copy(&declaration) {
                Some(file) if may_copy => Some(self.copy(file, &mut copied).join("\n")),
                _ => self.pinned_parameter(&declaration),
            };
            if let Some(replacement) = replacement {
                let Range { start, end } = declaration.span.range();
                text += &original[done..start];
                text += &replacement;
                done = end;
            }
        }
        text + &original[done..]
    }

    fn declarations(&self, file: FileId) -> Vec<Declaration> {
        parse_theory(self.sources, file, &mut Tree::default()).declarations
    }

    /// Rewrites the declaration of a `param` that has been set.
    fn pinned_parameter(&self, declaration: &Declaration) -> Option<String> {
        let DeclarationKind::Param(declared, _) = &declaration.kind else { return None };
        let (name, value) = self.settings.iter().rfind(|(name, _)| **name == *declared.text)?;
        Some(format!("param {name} = {value}"))
    }

    /// Finds the theory that a declaration imports, if a `param` that has been set comes with it.
    fn import_to_copy(&self, declaration: &Declaration) -> Option<FileId> {
        // A copy could not give its names their prefix.
        let imported =
            imported_by(self.sources, declaration, &Disk).filter(|_| alias_of(declaration).is_none())?;
        let mut seen = HashSet::from([imported]);
        let mut pending = vec![imported];
        while let Some(file) = pending.pop() {
            for declaration in self.declarations(file) {
                if self.pinned_parameter(&declaration).is_some() {
                    return Some(imported);
                }
                pending
                    .extend(imported_by(self.sources, &declaration, &Disk).filter(|&next| seen.insert(next)));
            }
        }
        None
    }

    /// Lists the lines of a theory's copy, or none if it has been copied already.
    fn copy(&self, file: FileId, copied: &mut HashSet<FileId>) -> Vec<String> {
        if !copied.insert(file) {
            return Vec::new();
        }
        let source = self.sources.get(file);
        let is_whole = match origin_of(source) {
            Origin::File(path) => self.whole_files.iter().any(|whole| is_same_file(whole, &path)),
            _ => false,
        };
        let name = Path::new(&source.name).file_name().unwrap_or_default().to_string_lossy();
        let mut lines = vec![format!("# A copy of {}, with the values that were set.", name.escape_debug())];
        for declaration in self.declarations(file).iter().filter(|it| self.is_kept(it, is_whole)) {
            if let Some(imported) = self.import_to_copy(declaration) {
                lines.extend(self.copy(imported, copied));
            } else if let Some(Origin::File(path)) = import_origin(self.sources, declaration) {
                lines.push(import_line(&path, alias_of(declaration), self.target));
            } else {
                let written = || self.sources.text(declaration.with_script()).to_owned();
                lines.push(self.pinned_parameter(declaration).unwrap_or_else(written));
            }
        }
        lines.push(format!("# The copy of {} ends here.", name.escape_debug()));
        lines
    }

    /// A copy keeps what an import would bring, and the private names that this may be written with.
    fn is_kept(&self, declaration: &Declaration, is_whole: bool) -> bool {
        match &declaration.kind {
            DeclarationKind::Statement(Statement::Theorem | Statement::Nontheorem, label, _) => label
                .as_ref()
                .is_some_and(|label| self.lemmas.iter().any(|lemma| *lemma.claim.name == *label.text)),
            DeclarationKind::Define { .. }
            | DeclarationKind::Param(..)
            | DeclarationKind::Atoms(_)
            | DeclarationKind::Actions(_)
            | DeclarationKind::Attitudes(_) => true,
            _ => is_whole || !declaration.is_local,
        }
    }
}

fn alias_of(declaration: &Declaration) -> Option<&str> {
    let DeclarationKind::Import(import) = &declaration.kind else { return None };
    Some(&import.alias.as_ref()?.text)
}

/// The import of `file` in a text that is saved as `target`.
pub fn import_line(file: &Path, alias: Option<&str>, target: &Path) -> String {
    let alias: String = alias.map_or_else(String::new, |alias| format!(" as {alias}"));
    format!("import \"{}\"{alias}", import_path(file, target).display())
}
