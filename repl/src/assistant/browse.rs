//! Questions about the claims and declarations of the session and of what it has loaded.

use std::io::{self, Write};
use std::path::Path;

use anml_elaborate::{Claim, Origin, Theory, Warning};
use anml_prover::{Report, SearchCache};
use anml_syntax::tree::{Declaration, DeclarationKind, Statement, Tree};
use anml_syntax::{FileId, Sources, normalise, parse_theory};
use anml_workbench::readable::Proof;
use anml_workbench::report::{Heading, Reporter, latex, proof, text};
use anml_workbench::status::{Status, status};

use super::declare::claim_of;
use super::session::{Read, origin};
use super::{Answered, Assistant, Halt, misuse, require, say};
use crate::checking::{check_alone, unstated_inconsistency};
use crate::errors::require_known;
use crate::reading::locate;
use crate::stepping::{run_of, walk};

/// The session's own declarations come first.
fn declarations(sources: &Sources) -> Vec<Declaration> {
    sources.files().flat_map(|file| parse_theory(sources, file, &mut Tree::default()).declarations).collect()
}

fn claim_label(declaration: &Declaration) -> Option<&str> {
    match &declaration.kind {
        DeclarationKind::Statement(Statement::Theorem | Statement::Nontheorem, Some(label), _) => {
            Some(&label.text)
        }
        _ => None,
    }
}

impl Assistant {
    fn origin_of(&self, sources: &Sources, file: FileId) -> Origin {
        if sources.files().next() == Some(file) {
            origin(self.session.text())
        } else {
            locate(Path::new(&sources.get(file).name))
        }
    }

    /// A claim with the theory that it belongs to.
    fn find_claim(&mut self, name: &str) -> Result<(Theory, Claim), Halt> {
        let Read { sources, .. } = self.session.read_kept()?;
        let all: Vec<Declaration> = declarations(&sources);
        let Some(found) = all.iter().find(|declaration| claim_label(declaration) == Some(name)) else {
            if self.proofs.iter().any(|proof| proof.name == name) {
                return misuse(
                    &format!("the proof of `{name}` is unfinished"),
                    "`script` shows its tactics so far",
                );
            }
            let labels: Vec<&str> = all.iter().filter_map(claim_label).collect();
            return Err(require_known([name].into_iter(), &labels, "claim")
                .err()
                .unwrap_or(Status::BadInput)
                .into());
        };
        let Read { theory, .. } =
            self.session.read(&self.origin_of(&sources, found.span.file), &[name.to_owned()])?;
        let claim: Claim = claim_of(&theory, name)?.clone();
        Ok((theory, claim))
    }

    /// The claim of a loaded theory that `written` is the label of, if any.
    pub(super) fn imported_theorem(&mut self, written: &str) -> Result<Option<Claim>, Halt> {
        let name: String = normalise(written);
        if !self.session.names.contains(&name) {
            return Ok(None);
        }
        let is_claim: bool =
            declarations(&self.session.read_kept()?.sources).iter().any(|it| claim_label(it) == Some(&name));
        Ok(is_claim.then(|| self.find_claim(&name)).transpose()?.map(|found| found.1))
    }

    pub(super) fn show(&mut self, name: &str) -> Answered {
        if name.is_empty() {
            return say(self.standalone_text(Path::new(""))?.lines().map(str::to_owned));
        }
        let Read { sources, .. } = self.session.read_kept()?;
        let all: Vec<Declaration> = declarations(&sources);
        let known: Vec<&str> = all.iter().flat_map(Declaration::names).map(|name| &*name.text).collect();
        require_known([name].into_iter(), &known, "declaration")?;
        let found =
            all.iter().filter(|declaration| declaration.names().iter().any(|known| *known.text == *name));
        say(found.map(|declaration| sources.text(declaration.with_script()).to_owned()))
    }

    pub(super) fn why(&mut self, name: &str, is_latex: bool) -> Answered {
        let name: String = match (name, &self.closed) {
            ("", Some(proof)) => proof.name.clone(),
            ("", None) => return misuse("this needs the name of a theorem", "write `why NAME`"),
            _ => name.to_owned(),
        };
        let (theory, claim): (Theory, Claim) = self.find_claim(&name)?;
        let mut report: Report = anml_prover::check(&theory, &claim, self.limits);
        let steps: Option<Proof> = proof::explain(&theory, &claim, &mut report, self.limits);
        say(if is_latex { latex::lines } else { proof::lines }(&claim, &report, steps.as_ref()))?;
        require(status(&claim, &report))
    }

    /// One claim, or else those of the session and of each theory that it imports itself.
    pub(super) fn check(&mut self, name: &str) -> Answered {
        if !name.is_empty() {
            let (theory, claim): (Theory, Claim) = self.find_claim(name)?;
            let (report, _): (Report, bool) = check_alone(&theory, &claim, self.limits);
            say([format!("{name}: {}", text::judgement(&claim, &report))]
                .into_iter()
                .chain(text::details(&report)))?;
            return require(status(&claim, &report));
        }
        let imports = self.session.entries.iter().filter_map(|entry| entry.text.strip_prefix("import"));
        let mut theories: Vec<(String, Origin)> = imports
            .map(|name| name.trim().trim_matches('"'))
            .map(|name| (name.to_owned(), locate(Path::new(name))))
            .collect();
        let own: Vec<String> = self.session.read_kept()?.theory.skipped;
        if !own.is_empty() || theories.len() < self.session.entries.len() || theories.is_empty() {
            theories.push(("session".to_owned(), origin(self.session.text())));
        }
        let (mut printer, mut worst): (text::Printer, Status) = (text::Printer::new(false), Status::AsStated);
        let out: &mut dyn Write = &mut io::stdout();
        for (name, origin) in theories {
            let Read { theory, .. } = self.session.read(&origin, &[])?;
            let clash: Option<Warning> = unstated_inconsistency(&theory, self.limits);
            worst = worst.max(if clash.is_some() { Status::Failed } else { Status::AsStated });
            printer
                .file(out, &Heading { name: &name, clash: clash.as_ref(), is_unstated: clash.is_some() })?;
            let cache = SearchCache::default();
            for claim in &theory.claims {
                let report: Report = anml_prover::check_with_cache(&theory, claim, self.limits, &cache);
                worst = worst.max(status(claim, &report));
                printer.claim(out, claim, &report)?;
            }
        }
        printer.finish(out)?;
        require(worst)
    }

    pub(super) fn simulate(&mut self, name: &str) -> Answered {
        let walked: Status = if name.is_empty() {
            walk(&self.session.read_kept()?.theory, None, self.limits, &mut self.prompt)?
        } else {
            let (theory, claim): (Theory, Claim) = self.find_claim(name)?;
            walk(&theory, Some(&run_of(&theory, &claim, self.limits)?), self.limits, &mut self.prompt)?
        };
        require(walked)
    }
}
