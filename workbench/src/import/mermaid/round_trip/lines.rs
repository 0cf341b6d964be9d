//! The declarations that make up a theory's protocol, as one text that imports no file.

use anml_elaborate::{FileSource, Options};
use anml_syntax::lines::{on_one_line, split_lines};
use anml_syntax::tree::{Declaration, DeclarationKind, Import, Statement, Tree};
use anml_syntax::{FileId, Sources, parse_theory};
use rustc_hash::FxHashSet;

use crate::files::imported_by;

/// When a picture needs a declaration.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    /// No picture shows it.
    Always,
    /// The guards and the effects on the arrows may use it.
    ForData,
    /// A label does not say in which order agents were declared, or which of its arguments are no agents.
    ForActions,
    ForRules,
}

pub(super) struct Line {
    pub(super) text: String,
    pub(super) need: Need,
}

struct Gatherer<'a> {
    /// The first is the theory's main file.
    sources: &'a Sources,
    files: &'a dyn FileSource,
    /// The values that `param`s were given in place of their own.
    settings: &'a [(String, i64)],
    /// Axioms say what an agent's atoms may be, but nothing about a protocol.
    needs_laws: bool,
    seen: FxHashSet<FileId>,
    lines: Vec<Line>,
    /// If the last lines are `agent` blocks, the position of the first of those.
    trailing_blocks: Option<usize>,
}

/// It leaves out the claims and the comments. The caller must check the result, since local names may clash in it.
pub(super) fn protocol_lines(sources: &Sources, options: &Options<'_>, needs_laws: bool) -> Vec<Line> {
    let (seen, lines, trailing_blocks) = Default::default();
    let mut gatherer = Gatherer {
        sources,
        files: options.files,
        settings: &options.settings,
        needs_laws,
        seen,
        lines,
        trailing_blocks,
    };
    gatherer.add_file(sources.files().next().expect("a theory has a text"), true);
    gatherer.lines
}

/// Tells whether a declaration only names something, so that it counts even where it is local.
fn only_names(kind: &DeclarationKind) -> bool {
    use DeclarationKind::{Act, Actions, Agents, Atoms, Attitudes, Define, Import, Param, States, Variables};
    matches!(
        kind,
        Param(..)
            | Agents(_)
            | Atoms(_)
            | States(_)
            | Actions(_)
            | Attitudes(_)
            | Define { .. }
            | Act(_)
            | Variables(_)
            | Import(_)
    )
}

impl Gatherer<'_> {
    fn declarations(&self, file: FileId) -> Vec<Declaration> {
        parse_theory(self.sources, file, &mut Tree::default()).declarations
    }

    fn add_file(&mut self, file: FileId, is_main: bool) {
        if !self.seen.insert(file) {
            return;
        }
        for declaration @ Declaration { span, is_local, kind, .. } in &self.declarations(file) {
            let written: &str = self.sources.text(*span);
            let written: &str = written.strip_prefix("local").filter(|_| *is_local).unwrap_or(written);
            match kind {
                _ if *is_local && !is_main && !only_names(kind) => {}
                _ if let Some(imported) = self.to_be_copied(declaration) => {
                    if is_main || !is_local {
                        self.add_file(imported, false)
                    }
                }
                DeclarationKind::Param(name, _)
                    if let Some((_, value)) = self.settings.iter().rfind(|it| *it.0 == *name.text) =>
                {
                    self.add(&format!("param {} = {value}", name.text), kind)
                }
                _ => self.add(written, kind),
            }
        }
    }

    /// Returns the text to copy in place of an import. A standard theory of pure logic stays an import, and so
    /// must one that has an alias.
    fn to_be_copied(&self, declaration: &Declaration) -> Option<FileId> {
        let DeclarationKind::Import(Import { is_file, alias: None, .. }) = declaration.kind else {
            return None;
        };
        let is_of_protocol = |inner: &Declaration| match inner.kind {
            _ if inner.is_local => false,
            DeclarationKind::Param(..) | DeclarationKind::States(_) | DeclarationKind::Agent(_) => true,
            _ => self.to_be_copied(inner).is_some(),
        };
        let file: Option<FileId> = imported_by(self.sources, declaration, self.files);
        file.filter(|&file| is_file || self.declarations(file).iter().any(is_of_protocol))
    }

    fn need(&self, kind: &DeclarationKind) -> Option<Need> {
        use DeclarationKind::{
            Actions, Agents, Define, Fairness, Frame, Means, Param, Schema, Sees, Silent, Variables,
        };
        match kind {
            DeclarationKind::Statement(Statement::Theorem | Statement::Nontheorem, ..) | Means { .. } => None,
            DeclarationKind::Statement(Statement::Axiom, ..) | Schema { .. } | Frame(_) => {
                self.needs_laws.then_some(Need::ForRules)
            }
            DeclarationKind::Statement(Statement::Invariant, ..) | Silent(_) | Fairness(..) => {
                Some(Need::Always)
            }
            Param(..) | Variables(_) | Define { .. } | Sees(_) => Some(Need::ForData),
            Agents(_) | Actions(_) => Some(Need::ForActions),
            _ => Some(Need::ForRules),
        }
    }

    fn add(&mut self, written: &str, kind: &DeclarationKind) {
        let Some(need) = self.need(kind) else { return };
        let lines = split_lines(written)
            .map(on_one_line)
            .filter(|line| !line.is_empty())
            .map(|text| Line { text, need });
        let end: usize = self.lines.len();
        let at: usize = match kind {
            DeclarationKind::Agent(_) => {
                self.trailing_blocks.get_or_insert(end);
                end
            }
            // After a block it would be read as the block's own.
            DeclarationKind::Variables(_) | DeclarationKind::Initially(_) | DeclarationKind::Sees(_) => {
                self.trailing_blocks.unwrap_or(end)
            }
            _ => {
                self.trailing_blocks = None;
                end
            }
        };
        self.lines.splice(at..at, lines);
        if at < end {
            self.trailing_blocks = Some(at + self.lines.len() - end);
        }
    }
}
