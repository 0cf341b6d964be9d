//! Formulas, declarations, and the files and parameters that a session rests on.

use std::ops::Range;
use std::path::Path;

use anml_elaborate::{Claim, Origin, Theory, is_selected};
use anml_prover::{Report, SearchCache, Verdict};
use anml_syntax::lines::is_line_end;
use anml_syntax::tree::{Declaration, DeclarationKind, Statement, Tree};
use anml_syntax::{Parsed, parse_formula, parse_theory};
use anml_workbench::report::text::{details, formula_lines, judgement};
use anml_workbench::status::{Status, status};

use super::session::{DEFAULT_THEORY, Entry, Read, Session, origin};
use super::typed::{Draft, Typed};
use super::{Answered, Assistant, Halt, misuse, require, say};
use crate::args::setting;
use crate::checking::check_alone;
use crate::errors::{refuse, require_parameters};
use crate::files::Snapshot;
use crate::reading::locate;

/// The entry that imports a file or a standard theory, which is known to be readable.
pub(super) fn import_of(session: &mut Session, path: &Path) -> Result<Entry, Status> {
    let origin: Origin = locate(path);
    session.files.forget(path);
    session.read(&origin, &[String::new()])?;
    match (origin, path.to_str().filter(|name| !name.contains('"') && !name.contains(is_line_end))) {
        (Origin::Standard(name), _) => Ok(Entry { text: format!("import {name}"), ..Entry::default() }),
        (_, Some(name)) => {
            Ok(Entry { text: format!("import \"{name}\""), file: Some(path.to_owned()), cites_laws: false })
        }
        (_, None) => {
            Err(refuse("an `import` cannot spell this file's name", "rename it, without quotation marks"))
        }
    }
}

impl Assistant {
    /// A bare formula is a question, so its refutation is no failure.
    pub(super) fn decide(&mut self, typed: &Typed) -> Answered {
        typed.parse(|sources, file| {
            parse_formula(sources, file, &mut Tree::default()).map_err(|error| vec![error])
        })?;
        let draft: Draft<'_> = typed.draft(&(self.session.text() + "theorem "), 0..typed.text.len(), "");
        let name: String = draft.line().to_string();
        let theory: Theory = self.session.read_draft(&draft, &name)?;
        let (report, _): (Report, bool) = check_alone(&theory, claim_of(&theory, &name)?, self.limits);
        say(formula_lines(&report))?;
        require(if matches!(report.verdict, Verdict::Unknown(_)) {
            Status::Unknown
        } else {
            Status::AsStated
        })
    }

    pub(super) fn declare(&mut self, typed: &Typed) -> Answered {
        let declarations: Vec<Declaration> = typed.parse(|sources, file| {
            let Parsed { declarations, errors, .. } = parse_theory(sources, file, &mut Tree::default());
            if errors.is_empty() { Ok(declarations) } else { Err(errors) }
        })?;
        declarations.iter().try_for_each(|declaration| self.declare_one(typed, declaration))
    }

    fn declare_one(&mut self, typed: &Typed, declaration: &Declaration) -> Answered {
        let part: Range<usize> = declaration.with_script().range();
        let mut entry: Entry = Entry { text: typed.text[part.clone()].to_owned(), ..Entry::default() };
        if let DeclarationKind::ImportFile(path) = &declaration.kind {
            self.session.files.forget(Path::new(&*path.text));
            entry.file = Some(path.text.to_string().into());
        }
        let DeclarationKind::Statement(Statement::Theorem | Statement::Nontheorem, label, _) =
            &declaration.kind
        else {
            let is_import: bool = matches!(
                declaration.kind,
                DeclarationKind::ImportFile(_) | DeclarationKind::ImportStandard(_)
            );
            self.make_room(&entry, is_import)?;
            let theory: Theory = self.session.read_draft(&typed.draft(&self.session.text(), part, ""), "")?;
            return self.keep(entry, &theory);
        };
        let draft: Draft<'_> = typed.draft(&self.session.text(), part, "");
        let name: String =
            label.as_ref().map_or_else(|| draft.line().to_string(), |label| label.text.to_string());
        let theory: Theory = self.session.read_draft(&draft, &name)?;
        let claim: &Claim = claim_of(&theory, &name)?;
        let (report, _): (Report, bool) = check_alone(&theory, claim, self.limits);
        let heading: String = label.as_ref().map_or(String::new(), |label| format!("{}: ", label.text));
        say([heading + &judgement(claim, &report)].into_iter().chain(details(&report)))?;
        if status(claim, &report) != Status::AsStated {
            say(["It is not kept.".to_owned()])?;
        }
        require(status(claim, &report))?;
        self.keep(Entry { cites_laws: cites_laws(&report), ..entry }, &theory)
    }

    /// The default theory gives way to any import, and to a declaration that needs one of its names.
    fn make_room(&mut self, entry: &Entry, is_import: bool) -> Answered {
        let reads = |session: &mut Session| {
            session.try_read(&origin(session.text() + &entry.text), &[String::new()]).0.is_ok()
        };
        if !self.session.can_drop_default()
            || !self.proofs.is_empty()
            || !is_import && reads(&mut self.session)
        {
            return Ok(());
        }
        self.session.has_default = false;
        self.session.has_default = !reads(&mut self.session);
        let is_gone: bool = !self.session.has_default && !entry.text.ends_with(DEFAULT_THEORY);
        say(is_gone.then(|| {
            format!("{DEFAULT_THEORY} is no longer in force; `import {DEFAULT_THEORY}` brings it back.")
        }))
    }

    pub(super) fn keep(&mut self, entry: Entry, theory: &Theory) -> Answered {
        self.session.entries.push(entry);
        self.undone.clear();
        self.closed = None;
        say(self.session.learn_names(theory))
    }

    pub(super) fn load(&mut self, path: &Path) -> Answered {
        let before: Snapshot = self.session.files.clone();
        let loaded: Answered = self.import(path);
        if loaded.is_err() {
            self.session.files = before;
        }
        loaded
    }

    fn import(&mut self, path: &Path) -> Answered {
        let entry: Entry = import_of(&mut self.session, path)?;
        self.make_room(&entry, true)?;
        let Read { theory, .. } =
            self.session.read(&origin(self.session.text() + &entry.text), &[String::new()])?;
        if self.session.entries.iter().all(|other| other.text != entry.text) {
            self.keep(entry, &theory)?;
        }
        say([format!("Loaded {}.", path.display())])
    }

    /// If the files no longer read, the session goes on with them as they were.
    pub(super) fn reload(&mut self) -> Answered {
        let before: Snapshot = std::mem::take(&mut self.session.files);
        if let Err(refusal) = self.session.read_kept() {
            self.session.files = before;
            return Err(refusal.into());
        }
        say(["Reloaded.".to_owned()])?;
        self.recheck()
    }

    pub(super) fn set(&mut self, operand: &str) -> Answered {
        let setting: (String, i64) = setting(operand).or_else(|help| misuse("this is no setting", help))?;
        require_parameters(std::slice::from_ref(&setting), [&self.session.read_kept()?.theory].into_iter())?;
        let before: Vec<(String, i64)> = self.session.options.settings.clone();
        self.session.options.settings.retain(|other| other.0 != setting.0);
        self.session.options.settings.push(setting);
        if let Err(refusal) = self.session.read_kept() {
            self.session.options.settings = before;
            return Err(refusal.into());
        }
        self.recheck()
    }

    /// Names the session's claims that a change has broken, and runs the open proofs again.
    fn recheck(&mut self) -> Answered {
        // Its goals are those of the theory as it was.
        self.closed = None;
        let names: Vec<String> = self.session.read_kept()?.theory.skipped;
        let mut worst: Status = Status::AsStated;
        if !names.is_empty() {
            let Read { theory, .. } = self.session.read(&origin(self.session.text()), &names)?;
            let cache = SearchCache::default();
            for claim in theory.claims.iter().filter(|claim| is_selected(&claim.name, &names)) {
                let report: Report = anml_prover::check_with_cache(&theory, claim, self.limits, &cache);
                worst = worst.max(status(claim, &report));
                let is_broken: bool = status(claim, &report) != Status::AsStated;
                say(is_broken.then(|| format!("{} is now {}", claim.name, judgement(claim, &report))))?;
            }
        }
        self.replay_proofs()?;
        require(worst)
    }
}

pub(super) fn cites_laws(report: &Report) -> bool {
    matches!(&report.verdict, Verdict::Proved(_, uses) if !uses.is_empty())
}

/// The claim with this label, or on this line.
pub(super) fn claim_of<'a>(theory: &'a Theory, name: &str) -> Result<&'a Claim, Halt> {
    let found: Option<&Claim> =
        theory.claims.iter().rfind(|claim| is_selected(&claim.name, &[name.to_owned()]));
    found.map_or_else(|| misuse("this is not one claim", "write `prove NAME: A`, or a formula alone"), Ok)
}
