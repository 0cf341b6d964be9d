//! Formulas, declarations, and the files and parameters that a session rests on.

use std::ops::Range;
use std::path::Path;

use anml_elaborate::{Claim, Options, Origin, Theory, is_selected};
use anml_prover::{Report, Verdict};
use anml_syntax::lines::is_line_end;
use anml_syntax::tree::{Declaration, DeclarationKind, Statement, Tree};
use anml_syntax::{Parsed, parse_formula, parse_theory};
use anml_workbench::report::printable::printable;
use anml_workbench::report::text::{details, formula_lines, judgement};
use anml_workbench::status::{Assessor, Status};

use super::session::{Entry, Read, Session, origin};
use super::typed::{Draft, Typed};
use super::{Answered, Assistant, Halt, misuse, require, say};
use crate::args::setting;
use crate::checking::check_alone;
use crate::errors::{refuse, require_parameters};
use crate::files::Snapshot;
use crate::reading::{DEFAULT_THEORY, locate, origin_from};

/// The entry that imports a file or a standard theory, which is known to be readable.
pub(super) fn import_of(session: &mut Session, path: &Path) -> Result<Entry, Status> {
    let origin: Origin = locate(path)?;
    session.files.forget(path);
    session.read(&origin, &[String::new()])?;
    let text =
        match (&origin, path.to_str().filter(|name| !name.contains('"') && !name.contains(is_line_end))) {
            (Origin::Standard(name), _) => format!("import {name}"),
            (_, Some(name)) => format!("import \"{name}\""),
            (_, None) => {
                return Err(refuse(
                    "an `import` cannot spell this file's name",
                    "rename it, without quotation marks",
                ));
            }
        };
    Ok(Entry { text, is_whole: matches!(origin, Origin::File(_)), import: Some(origin), ..Entry::default() })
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
        let assessment = check_alone(&theory, claim_of(&theory, &name)?, self.limits);
        say(formula_lines(&assessment))?;
        require(assessment.status_as_question())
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
        let prefix = if declaration.is_local { "local " } else { "" };
        let mut entry = Entry { text: format!("{prefix}{}", &typed.text[part.clone()]), ..Entry::default() };
        if let DeclarationKind::Import(import) = &declaration.kind {
            entry.import = Some(origin_from(Path::new(""), import));
            entry.alias = import.alias.as_ref().map(|alias| alias.text.to_string());
        }
        entry.file().into_iter().for_each(|file| self.session.files.forget(file));
        let DeclarationKind::Statement(Statement::Theorem | Statement::Nontheorem, label, _) =
            &declaration.kind
        else {
            self.make_room(&entry)?;
            let theory: Theory = self.session.read_draft(&typed.draft(&self.session.text(), part, ""), "")?;
            return self.keep(entry, &theory);
        };
        let draft: Draft<'_> = typed.draft(&self.session.text(), part, "");
        let name: String =
            label.as_ref().map_or_else(|| draft.line().to_string(), |label| label.text.to_string());
        let theory: Theory = self.session.read_draft(&draft, &name)?;
        let assessment = check_alone(&theory, claim_of(&theory, &name)?, self.limits);
        let heading = label.as_ref().map_or(String::new(), |label| format!("{}: ", label.text));
        say([heading + &judgement(&assessment)].into_iter().chain(details(&assessment)))?;
        if assessment.has_stated_verdict() {
            self.keep(Entry { cites_laws: cites_laws(&assessment.report), ..entry }, &theory)?;
        } else {
            say(["It is not kept.".to_owned()])?;
        }
        require(assessment.status())
    }

    /// The default theory gives way to any import without an alias, and to a declaration that needs one of its names.
    fn make_room(&mut self, entry: &Entry) -> Answered {
        let reads = |session: &mut Session| {
            session.try_read(&origin(session.text() + &entry.text), &[String::new()]).0.is_ok()
        };
        if !self.session.can_drop_default()
            || !self.proofs.is_empty()
            || (entry.import.is_none() || entry.alias.is_some()) && reads(&mut self.session)
        {
            return Ok(());
        }
        self.session.has_default = false;
        self.session.has_default = !reads(&mut self.session);
        let is_default = entry.import == Some(Origin::Standard(DEFAULT_THEORY.to_owned()));
        let is_gone = !self.session.has_default && !is_default;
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
        self.make_room(&entry)?;
        let is_known = |other: &Entry| other.text == entry.text && other.is_whole == entry.is_whole;
        let is_new = !self.session.entries.iter().any(is_known);
        // A file counts whole only while its entry is in the session.
        self.session.entries.push(entry.clone());
        let read = self.session.read_kept();
        self.session.entries.pop();
        let Read { theory, .. } = read?;
        if is_new {
            self.keep(entry, &theory)?;
        }
        say([format!("Loaded {}.", printable(&path.to_string_lossy()))])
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
        let asked = Options { settings: vec![setting.clone()], ..Options::default() };
        require_parameters(&asked, [&self.session.read_kept()?.theory].into_iter())?;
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
            let assessor = Assessor::new(&theory, self.limits);
            for claim in theory.claims.iter().filter(|claim| !claim.is_default) {
                let assessment = assessor.check(claim);
                worst = worst.max(assessment.status());
                let is_broken: bool = assessment.status() != Status::AsStated;
                say(is_broken.then(|| format!("{} is now {}", claim.name, judgement(&assessment))))?;
            }
        }
        self.replay_proofs()?;
        require(worst)
    }
}

pub(super) fn cites_laws(report: &Report) -> bool {
    matches!(&report.verdict, Verdict::Proved(_, uses) if !uses.is_empty())
}

/// Finds the written claim with this label, or on this line.
pub(super) fn claim_of<'a>(theory: &'a Theory, name: &str) -> Result<&'a Claim, Halt> {
    let found: Option<&Claim> =
        theory.claims.iter().rfind(|claim| !claim.is_default && is_selected(&claim.name, &[name.to_owned()]));
    found.map_or_else(|| misuse("this is not one claim", "write `prove NAME: A`, or a formula alone"), Ok)
}
