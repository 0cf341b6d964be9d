//! Formulas, declarations, and the files and parameters that a session rests on.

use std::ops::Range;
use std::path::Path;

use anml_elaborate::{Claim, Inferred, Options, Origin, Theory, is_selected};
use anml_prover::{Report, Verdict};
use anml_syntax::lines::is_line_end;
use anml_syntax::tree::{Declaration, DeclarationKind, Tree};
use anml_syntax::{Parsed, parse_formula, parse_theory};

use super::ahead::{Vetted, claim_label};
use super::host::Host;
use super::session::{Entry, Read, Session, origin};
use super::typed::{Draft, Typed};
use super::{Answered, Assistant, Halt, misuse, require, say};
use crate::files::{Snapshot, origin_from};
use crate::flags::setting;
use crate::library::DEFAULT_THEORY;
use crate::refusal::{Refusal, require_parameters};
use crate::report::printable::printable;
use crate::report::text::{details, formula_lines, judgement};
use crate::status::{Assessor, Status};

/// The entry that imports a file or a standard theory, which is known to be readable.
pub(super) fn import_of(session: &mut Session, path: &Path, host: &impl Host) -> Result<Entry, Refusal> {
    let origin: Origin = host.locate(path)?;
    session.files.forget(path);
    session.read(&origin, &[String::new()])?;
    let text =
        match (&origin, path.to_str().filter(|name| !name.contains('"') && !name.contains(is_line_end))) {
            (Origin::Standard(name), _) => format!("import {name}"),
            (_, Some(name)) => format!("import \"{name}\""),
            (_, None) => {
                return Err(Refusal::new(
                    "an `import` cannot spell this file's name",
                    "rename it, without quotation marks",
                ));
            }
        };
    Ok(Entry { text, is_whole: matches!(origin, Origin::File(_)), import: Some(origin), ..Entry::default() })
}

impl<H: Host> Assistant<H> {
    /// A bare formula is a question, so its refutation is no failure.
    pub(super) fn decide(&mut self, typed: &Typed) -> Answered {
        typed.parse(|sources, file| {
            parse_formula(sources, file, &mut Tree::default()).map_err(|error| vec![error])
        })?;
        let draft: Draft<'_> = typed.draft(&(self.session.text() + "theorem "), 0..typed.text.len(), "");
        let name: String = draft.line().to_string();
        let theory: Theory = self.session.read_draft(&draft, &name)?;
        let assessment = self.check_alone(&theory, claim_of(&theory, &name)?);
        say(&self.host, formula_lines(&assessment))?;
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
        let label: Option<Option<String>> = claim_label(declaration);
        if let Some(Vetted { theory, claim, inferred, .. }) = self.vetted(&typed.text)? {
            let claim: Option<&Claim> = claim.map(|at| &theory.claims[at]);
            return self.settle(entry, &theory, claim, label.flatten(), Some(&inferred));
        }
        let Some(label) = label else {
            let theory: Theory = match self.make_room(&entry)? {
                Some(theory) => theory,
                None => self.session.read_draft(&typed.draft(&self.session.text(), part, ""), "")?,
            };
            return self.keep(entry, &theory);
        };
        let draft: Draft<'_> = typed.draft(&self.session.text(), part, "");
        let name: String = label.clone().unwrap_or_else(|| draft.line().to_string());
        let theory: Theory = self.session.read_draft(&draft, &name)?;
        self.settle(entry, &theory, Some(claim_of(&theory, &name)?), label, None)
    }

    /// Keeps a declaration that has been read, unless it is a claim that fails. If `theory` has later lines too, the names
    /// that this one has brought are `inferred`.
    fn settle(
        &mut self,
        mut entry: Entry,
        theory: &Theory,
        claim: Option<&Claim>,
        label: Option<String>,
        inferred: Option<&[Inferred]>,
    ) -> Answered {
        let mut status = Status::AsStated;
        if let Some(claim) = claim {
            let assessment = self.check_alone(theory, claim);
            let heading: String = label.map_or(String::new(), |label| format!("{label}: "));
            say(&self.host, [heading + &judgement(&assessment)].into_iter().chain(details(&assessment)))?;
            (status, entry.cites_laws) = (assessment.status(), cites_laws(&assessment.report));
            if !assessment.has_stated_verdict() {
                self.ahead.forget();
                say(&self.host, ["It is not kept.".to_owned()])?;
                inferred.map(|_| self.session.read_kept()).transpose()?;
                return require(status);
            }
        }
        match inferred {
            Some(inferred) => {
                self.push(entry);
                say(&self.host, self.session.announce(inferred))?
            }
            None => self.keep(entry, theory)?,
        }
        require(status)
    }

    /// The default theory gives way to any import without an alias, and to a declaration that needs one of its names.
    /// Returns the session with the entry, if it has had to read that.
    fn make_room(&mut self, entry: &Entry) -> Result<Option<Theory>, Halt> {
        let read = |session: &mut Session| {
            session.try_read(&origin(session.text() + &entry.text), &[String::new()]).0.ok()
        };
        if !self.session.can_drop_default() || !self.proofs.is_empty() {
            return Ok(None);
        }
        if (entry.import.is_none() || entry.alias.is_some())
            && let Some(theory) = read(&mut self.session)
        {
            return Ok(Some(theory));
        }
        self.session.has_default = false;
        let without: Option<Theory> = read(&mut self.session);
        self.session.has_default = without.is_none();
        let is_default = entry.import == Some(Origin::Standard(DEFAULT_THEORY.to_owned()));
        let is_gone = !self.session.has_default && !is_default;
        say(
            &self.host,
            is_gone.then(|| {
                format!("{DEFAULT_THEORY} is no longer in force; `import {DEFAULT_THEORY}` brings it back.")
            }),
        )?;
        Ok(without)
    }

    pub(super) fn keep(&mut self, entry: Entry, theory: &Theory) -> Answered {
        self.push(entry);
        say(&self.host, self.session.learn_names(theory))
    }

    fn push(&mut self, entry: Entry) {
        self.session.entries.push(entry);
        self.undone.clear();
        self.closed = None;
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
        let entry: Entry = import_of(&mut self.session, path, &self.host)?;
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
        say(&self.host, [format!("Loaded {}.", printable(&path.to_string_lossy()))])
    }

    /// If the files no longer read, the session goes on with them as they were.
    pub(super) fn reload(&mut self) -> Answered {
        let before: Snapshot = self.session.files.clone();
        self.session.files.forget_all();
        if let Err(refusal) = self.session.read_kept() {
            self.session.files = before;
            return Err(refusal.into());
        }
        say(&self.host, ["Reloaded.".to_owned()])?;
        self.recheck()
    }

    pub(super) fn set(&mut self, operand: &str) -> Answered {
        let setting: (String, i64) = setting(operand).or_else(|help| misuse("this is no setting", help))?;
        let asked = Options { settings: vec![setting.clone()], ..Options::default() };
        require_parameters(&asked, [&self.session.read_kept()?.theory])?;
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
                say(
                    &self.host,
                    is_broken.then(|| format!("{} is now {}", claim.name, judgement(&assessment))),
                )?;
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
