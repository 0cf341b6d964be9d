//! The declarations that a session has kept. They are text, which is read anew for each question.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anml_elaborate::{BadInput, Inferred, Options, Origin, Theory, read_session};
use anml_syntax::Sources;

use super::typed::Draft;
use crate::files::Snapshot;
use crate::library::DEFAULT_THEORY;
use crate::refusal::Refusal;

#[derive(Clone, Default)]
pub struct Entry {
    pub text: String,
    /// What it imports, if it is an import.
    pub import: Option<Origin>,
    pub alias: Option<String>,
    /// It imports a file that was named to `repl` or `load`, whose `local` declarations count too.
    pub is_whole: bool,
    /// It is a theorem whose proof cites an axiom or a schema.
    pub cites_laws: bool,
}

impl Entry {
    /// Gives the file that it imports, if any.
    pub fn file(&self) -> Option<&Path> {
        match &self.import {
            Some(Origin::File(path)) => Some(path),
            _ => None,
        }
    }
}

pub struct Session {
    pub entries: Vec<Entry>,
    /// The default theory is in force, since no other has been asked for.
    pub has_default: bool,
    pub files: Snapshot,
    pub options: Options<'static>,
    /// For completion.
    pub names: BTreeSet<String>,
    /// The names whose inference the user has been told of.
    announced: BTreeSet<String>,
}

pub struct Read {
    pub theory: Theory,
    pub sources: Sources,
}

impl Session {
    pub fn new(options: Options<'static>) -> Self {
        let (entries, names, announced) = Default::default();
        let files = Snapshot::new(options.files);
        Self { entries, has_default: true, files, options, names, announced }
    }

    /// The kept declarations, each on its own lines.
    pub fn text(&self) -> String {
        let default: Option<String> = self.has_default.then(|| format!("import {DEFAULT_THEORY}\n"));
        default.into_iter().chain(self.entries.iter().map(|entry| format!("{}\n", entry.text))).collect()
    }

    pub fn whole_files(&self) -> Vec<PathBuf> {
        self.entries
            .iter()
            .filter(|entry| entry.is_whole)
            .filter_map(Entry::file)
            .map(Path::to_owned)
            .collect()
    }

    /// Whether the default theory could go without undoing a proof.
    pub fn can_drop_default(&self) -> bool {
        self.has_default && !self.entries.iter().any(|entry| entry.cites_laws)
    }

    /// Expands the claims in `only`, or else all of them.
    pub fn try_read(&mut self, origin: &Origin, only: &[String]) -> (Result<Theory, BadInput>, Sources) {
        // A loaded theory that is read on its own must mean what it means to `anml check`.
        let whole_files = if matches!(origin, Origin::Text { .. }) { self.whole_files() } else { Vec::new() };
        let options = Options {
            only: only.to_vec(),
            keeps_notation: true,
            files: &self.files,
            whole_files,
            ..self.options.clone()
        };
        let mut sources: Sources = Sources::default();
        (read_session(&mut sources, origin, &options), sources)
    }

    pub fn read(&mut self, origin: &Origin, only: &[String]) -> Result<Read, Refusal> {
        match self.try_read(origin, only) {
            (Ok(theory), sources) => Ok(Read { theory, sources }),
            (Err(bad), sources) => Err(Refusal::of_input(sources, bad)),
        }
    }

    /// With no claim expanded.
    pub fn read_kept(&mut self) -> Result<Read, Refusal> {
        let read: Read = self.read(&origin(self.text()), &[String::new()])?;
        self.names = read.theory.session.visible.clone();
        Ok(read)
    }

    pub(super) fn read_draft(&mut self, draft: &Draft<'_>, claim: &str) -> Result<Theory, Refusal> {
        let (theory, sources) = self.try_read(&origin(draft.text.clone()), &[claim.to_owned()]);
        theory.map_err(|bad| draft.refusal(sources, bad))
    }

    /// Gives the session as a theory's text, with every name declared. `spell` gives the text of an entry, or leaves it out.
    pub fn standalone_lines(
        &mut self,
        spell: impl Fn(&Entry) -> Option<String>,
    ) -> Result<Vec<String>, Refusal> {
        let Read { theory, .. } = self.read_kept()?;
        let mut lines: Vec<String> =
            Vec::from_iter(self.has_default.then(|| format!("import {DEFAULT_THEORY}")));
        let mut offset: usize = lines.first().map_or(0, |line| line.len() + 1);
        for entry in &self.entries {
            let end: usize = offset + entry.text.len();
            let needed = theory.session.inferred.iter().filter(|name| (offset..=end).contains(&name.offset));
            lines.extend(declarations(&Vec::from_iter(needed)));
            lines.extend(spell(entry));
            offset = end + 1;
        }
        lines.extend(
            (!self.options.settings.is_empty()).then(|| format!("# The session had {}.", self.settings())),
        );
        Ok(lines)
    }

    /// Spells the values that `set` has given.
    pub fn settings(&self) -> String {
        Vec::from_iter(self.options.settings.iter().map(|(name, value)| format!("{name} = {value}")))
            .join(", ")
    }

    /// Takes note of the names in a theory that is kept, and says which were inferred, so that a
    /// misspelt one shows.
    pub fn learn_names(&mut self, theory: &Theory) -> Option<String> {
        self.names = theory.session.visible.clone();
        self.announce(&theory.session.inferred)
    }

    pub fn announce(&mut self, inferred: &[Inferred]) -> Option<String> {
        let is_new = |inferred: &&Inferred| self.announced.insert(inferred.name.clone());
        let new: Vec<&Inferred> = inferred.iter().filter(is_new).collect();
        (!new.is_empty()).then(|| format!("Declared: {}", declarations(&new).join("; ")))
    }
}

pub fn origin(text: String) -> Origin {
    Origin::Text { name: "session".to_owned(), text }
}

/// One for each keyword. Agents come first, since families range over them.
fn declarations(inferred: &[&Inferred]) -> Vec<String> {
    let declaration = |keyword: &str| {
        let names = inferred.iter().filter(|name| name.keyword == keyword);
        let names: Vec<String> = names.map(|name| format!("{}{}", name.name, name.domains)).collect();
        (!names.is_empty()).then(|| format!("{keyword} {}", names.join(", ")))
    };
    ["agents", "actions", "atoms", "states"].into_iter().filter_map(declaration).collect()
}
