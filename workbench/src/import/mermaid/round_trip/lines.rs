//! The declarations that make up a theory's protocol, as one text that imports no file.

use std::path::{Path, PathBuf};

use anml_elaborate::{Options, Origin};
use anml_syntax::lines::{on_one_line, split_lines};
use anml_syntax::tree::{Declaration, DeclarationKind, Import, Statement, Tree};
use anml_syntax::{FileId, Sources, parse_theory};
use rustc_hash::FxHashSet;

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
    options: &'a Options<'a>,
    /// Axioms say what an agent's atoms may be, but nothing about a protocol.
    needs_laws: bool,
    seen: FxHashSet<Origin>,
    lines: Vec<Line>,
    /// Where the blocks start that the lines end in.
    trailing_blocks: Option<usize>,
}

/// It leaves out the claims and the comments. The caller must check the result, since local names may clash in it.
pub(super) fn protocol_lines(origin: &Origin, options: &Options<'_>, needs_laws: bool) -> Vec<Line> {
    let mut gatherer = Gatherer {
        options,
        needs_laws,
        seen: FxHashSet::default(),
        lines: Vec::new(),
        trailing_blocks: None,
    };
    gatherer.add_file(origin, true);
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
    fn parsed(&self, origin: &Origin) -> Option<(Sources, Vec<Declaration>)> {
        let bytes: Vec<u8> = match origin {
            Origin::File(path) => self.options.files.read(path).ok()?,
            Origin::Standard(name) => self.options.library.iter().find(|it| it.0 == name)?.1.into(),
            Origin::Text { text, .. } => text.clone().into(),
        };
        let mut sources = Sources::default();
        let file: FileId = sources.add("", &bytes).ok()?;
        let declarations: Vec<Declaration> = parse_theory(&sources, file, &mut Tree::default()).declarations;
        Some((sources, declarations))
    }

    fn add_file(&mut self, origin: &Origin, is_main: bool) {
        let identity: Origin = if let Origin::File(path) = origin {
            Origin::File(self.options.files.identity(path))
        } else {
            origin.clone()
        };
        let Some((sources, declarations)) = self.seen.insert(identity).then(|| self.parsed(origin)).flatten()
        else {
            return;
        };
        for Declaration { span, is_local, kind, .. } in &declarations {
            let written: &str = sources.text(*span);
            let written: &str = written.strip_prefix("local").filter(|_| *is_local).unwrap_or(written);
            match kind {
                _ if *is_local && !is_main && !only_names(kind) => {}
                DeclarationKind::Import(import) if let Some(imported) = self.to_be_copied(origin, import) => {
                    if is_main || !is_local {
                        self.add_file(&imported, false)
                    }
                }
                DeclarationKind::Param(name, _)
                    if let Some((_, value)) =
                        self.options.settings.iter().rfind(|it| *it.0 == *name.text) =>
                {
                    self.add(&format!("param {} = {value}", name.text), kind)
                }
                _ => self.add(written, kind),
            }
        }
    }

    /// A standard theory of pure logic stays an import, and so must one that has an alias.
    fn to_be_copied(&self, importer: &Origin, import: &Import) -> Option<Origin> {
        let folder: PathBuf =
            if let Origin::File(path) = importer { path.with_file_name("") } else { PathBuf::new() };
        let origin: Origin = match import.is_file {
            true => Origin::File(folder.join(Path::new(&*import.name.text))),
            false => Origin::Standard(import.name.text.to_string()),
        };
        let is_of_protocol = |Declaration { kind, is_local, .. }: &Declaration| match kind {
            DeclarationKind::Import(inner) => !is_local && self.to_be_copied(&origin, inner).is_some(),
            DeclarationKind::Param(..) | DeclarationKind::States(_) | DeclarationKind::Agent(_) => !is_local,
            _ => false,
        };
        let is_copied: bool = import.is_file || self.parsed(&origin)?.1.iter().any(is_of_protocol);
        (is_copied && import.alias.is_none()).then_some(origin)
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
