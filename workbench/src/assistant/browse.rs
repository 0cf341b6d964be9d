//! Questions about the claims and declarations of the session and of what it has loaded.

use std::io::{self, Write};

use anml_elaborate::{Claim, Origin};
use anml_syntax::tree::{Declaration, DeclarationKind, Statement, Tree};
use anml_syntax::{ALIAS_SEPARATOR, FileId, Sources, normalise, parse_theory};
use indexmap::IndexSet;

use super::declare::claim_of;
use super::host::Host;
use super::session::{Read, origin};
use super::{Answered, Assistant, Halt, Outcome, misuse, require, say};
use crate::files::origin_of;
use crate::refusal::{Refusal, require_known, unknown_name};
use crate::report::{Reporter, latex, proof, text};
use crate::selection::Selected;
use crate::status::{Assessor, Status};

/// Those that the session sees, under the names that it sees. Its own come first.
fn declarations(Read { theory, sources }: &Read) -> Vec<Declaration> {
    let all = sources.files().flat_map(|file| parse_theory(sources, file, &mut Tree::default()).declarations);
    let mut seen: Vec<Declaration> =
        all.filter(|declaration| !theory.session.hidden.contains(&declaration.span)).collect();
    for declaration in &mut seen {
        if let Some(prefix) = theory.session.prefixes.get(&declaration.span.file) {
            declaration.add_prefix(prefix);
        }
    }
    seen
}

fn claim_label(declaration: &Declaration) -> Option<&str> {
    match &declaration.kind {
        DeclarationKind::Statement(Statement::Theorem | Statement::Nontheorem, Some(label), _) => {
            Some(&label.text)
        }
        _ => None,
    }
}

impl<H: Host> Assistant<H> {
    fn origin_of(&self, sources: &Sources, file: FileId) -> Origin {
        if sources.files().next() == Some(file) {
            origin(self.session.text())
        } else {
            origin_of(sources.get(file))
        }
    }

    fn find_claim(&mut self, name: &str) -> Result<Selected, Halt> {
        let read: Read = self.session.read_kept()?;
        let all: Vec<Declaration> = declarations(&read);
        let Some(found) = all.iter().find(|declaration| claim_label(declaration) == Some(name)) else {
            if self.proofs.iter().any(|proof| proof.name == name) {
                return misuse(
                    &format!("the proof of `{name}` is unfinished"),
                    "`script` shows its tactics so far",
                );
            }
            let labels: Vec<&str> = all.iter().filter_map(claim_label).collect();
            return Err(unknown_name(name, &labels, "claim").into());
        };
        // Its own file knows it without an alias.
        let name: &str = name.rsplit(ALIAS_SEPARATOR).next().unwrap_or(name);
        let Read { theory, .. } =
            self.session.read(&self.origin_of(&read.sources, found.span.file), &[name.to_owned()])?;
        let claim: Claim = claim_of(&theory, name)?.clone();
        Ok(Selected { theory, claim })
    }

    /// The claim of a loaded theory that `written` is the label of, if any.
    pub(super) fn imported_theorem(&mut self, written: &str) -> Result<Option<Claim>, Halt> {
        let name: String = normalise(written);
        if !self.session.names.contains(&name) {
            return Ok(None);
        }
        let is_claim: bool =
            declarations(&self.session.read_kept()?).iter().any(|it| claim_label(it) == Some(&name));
        if is_claim && name.contains(ALIAS_SEPARATOR) {
            return misuse(
                &format!("`{name}` is stated in the names of its own file"),
                "`load` that file to prove it",
            );
        }
        Ok(is_claim.then(|| self.find_claim(&name)).transpose()?.map(|found| found.claim))
    }

    pub(super) fn show(&mut self, name: &str) -> Answered {
        if name.is_empty() {
            let lines: Vec<String> = self.standalone_lines(|entry| Some(entry.text.clone()))?;
            return say(&self.host, lines);
        }
        let read: Read = self.session.read_kept()?;
        let all: Vec<Declaration> = declarations(&read);
        let known: Vec<&str> = all.iter().flat_map(Declaration::names).map(|name| &*name.text).collect();
        require_known([name], &known, "declaration")?;
        let found =
            all.iter().filter(|declaration| declaration.names().iter().any(|known| *known.text == *name));
        say(&self.host, found.map(|declaration| read.sources.text(declaration.with_script()).to_owned()))
    }

    pub(super) fn why(&mut self, name: &str, is_latex: bool) -> Answered {
        let name: String = match (name, &self.closed) {
            ("", Some(proof)) => proof.name.clone(),
            ("", None) => return misuse("this needs the name of a theorem", "write `why NAME`"),
            _ => name.to_owned(),
        };
        let Selected { theory, claim } = self.find_claim(&name)?;
        let mut assessment = self.check_alone(&theory, &claim);
        let steps = proof::explain(&theory, &mut assessment, self.limits);
        say(&self.host, if is_latex { latex::lines } else { proof::lines }(&assessment, steps.as_ref()))?;
        require(assessment.status())
    }

    /// Checks one claim, or else all.
    pub(super) fn check(&mut self, name: &str) -> Answered {
        if name.is_empty() {
            return self.check_all();
        }
        let Selected { theory, claim } = self.find_claim(name)?;
        let assessment = self.check_alone(&theory, &claim);
        let heading = format!("{name}: {}", text::judgement(&assessment));
        say(&self.host, [heading].into_iter().chain(text::details(&assessment)))?;
        require(assessment.status())
    }

    /// Checks the claims of the session, and of each theory that it imports itself.
    fn check_all(&mut self) -> Answered {
        let imports = self.session.entries.iter().filter_map(|entry| entry.import.clone());
        let mut origins: IndexSet<Origin> = imports.collect();
        // Axioms of two imports may clash, though those of each are consistent.
        if origins.len() != 1 || self.session.entries.len() > 1 {
            origins.insert(origin(self.session.text()));
        }
        let mut printer = text::Printer::new(false);
        let mut worst = Status::AsStated;
        let mut has_claims = false;
        for origin in origins {
            let Read { theory, .. } = self.session.read(&origin, &[])?;
            let name = match origin {
                Origin::File(path) => path.to_string_lossy().into_owned(),
                Origin::Standard(name) | Origin::Text { name, .. } => name,
            };
            let assessor = Assessor::new(&theory, self.limits);
            let of_axioms = assessor.assess_axioms();
            self.print(|out| printer.file(out, &name, &of_axioms))?;
            worst = worst.max(of_axioms.status());
            for claim in &theory.claims {
                let assessment = assessor.check(claim);
                self.print(|out| printer.claim(out, &assessment))?;
                worst = worst.max(assessment.status());
                has_claims = true;
            }
        }
        self.print(|out| printer.finish(out))?;
        if has_claims || worst == Status::Failed {
            require(worst)
        } else {
            Err(Refusal::nothing_to_check().into())
        }
    }

    fn print(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Answered {
        let mut bytes: Vec<u8> = Vec::new();
        write(&mut bytes)?;
        say(&self.host, String::from_utf8_lossy(&bytes).lines().map(str::to_owned))
    }

    pub(super) fn simulate(&mut self, name: &str) -> Result<Outcome, Halt> {
        if name.is_empty() {
            return Ok(Outcome::Simulate { theory: Box::new(self.session.read_kept()?.theory), from: None });
        }
        let selected: Selected = self.find_claim(name)?;
        Ok(Outcome::Simulate {
            from: Some(selected.failing_run(self.limits)?),
            theory: Box::new(selected.theory),
        })
    }
}
