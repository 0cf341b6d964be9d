//! Reads a run of piped or pasted declarations together, since reading the session anew for each would be quadratic.
//!
//! They are still answered one by one. If the run has an error, or a later line could change the answer to an earlier one,
//! each is read in its turn.

use std::collections::VecDeque;
use std::io;
use std::rc::Rc;

use anml_elaborate::{Inferred, Theory, is_selected};
use anml_syntax::tree::{Declaration, DeclarationKind, Statement, Tree};
use anml_syntax::typing::{code, is_continuation};
use anml_syntax::{FileId, Parsed, Sources, parse_theory};

use super::Assistant;
use super::host::Host;
use super::session::origin;

/// A shorter run is not worth it.
const LEAST: usize = 8;

/// A line that has been read with those around it.
pub(super) struct Vetted {
    line: String,
    pub(super) theory: Rc<Theory>,
    /// The position of its claim among the theory's, if it is one.
    pub(super) claim: Option<usize>,
    pub(super) inferred: Vec<Inferred>,
}

#[derive(Default)]
pub(super) struct Ahead {
    vetted: VecDeque<Vetted>,
    /// The last run that read well had this many lines. The next may have a few times as many.
    reach: usize,
}

impl Ahead {
    /// What follows was read with a line that has not been kept.
    pub(super) fn forget(&mut self) {
        *self = Self::default();
    }
}

/// Returns the declaration that is all of a line, if what follows it cannot change what it means.
fn lone_declaration(line: &str) -> Option<Declaration> {
    let mut sources = Sources::default();
    let file: FileId = sources.add_text("input", line.to_owned());
    let Parsed { mut declarations, errors, .. } = parse_theory(&sources, file, &mut Tree::default());
    let only: Declaration = declarations.pop().filter(|_| declarations.is_empty() && errors.is_empty())?;
    let is_plain: bool = matches!(
        only.kind,
        DeclarationKind::Atoms(_)
            | DeclarationKind::Actions(_)
            | DeclarationKind::Agents(_)
            | DeclarationKind::Param(..)
            | DeclarationKind::Define { .. }
            | DeclarationKind::Statement(Statement::Axiom | Statement::Theorem | Statement::Nontheorem, ..)
    );
    (is_plain && !only.is_local && only.script.is_none()).then_some(only)
}

/// Returns the label of a claim, if it has one. Returns `None` for any other declaration.
pub(super) fn claim_label(declaration: &Declaration) -> Option<Option<String>> {
    match &declaration.kind {
        DeclarationKind::Statement(Statement::Theorem | Statement::Nontheorem, label, _) => {
            Some(label.as_ref().map(|label| label.text.to_string()))
        }
        _ => None,
    }
}

impl<H: Host> Assistant<H> {
    /// Returns what was found for the line at hand, which is read now with the next ones if it has not been.
    pub(super) fn vetted(&mut self, line: &str) -> io::Result<Option<Vetted>> {
        if self.ahead.vetted.front().is_none_or(|next| next.line != line) {
            let reach: usize = 4 * LEAST.max(self.ahead.reach);
            let mut lines: Vec<String> = [vec![line.to_owned()], self.host.lines_at_hand(reach)?].concat();
            // The last line may go on in one that has not come yet.
            let whole: usize = lines[1..].iter().take_while(|next| !is_continuation(next)).count();
            lines.truncate(whole);
            lines.retain(|line| code(line).is_some());
            let vetted: VecDeque<Vetted> = self.read_together(lines).unwrap_or_default();
            self.ahead = Ahead { reach: vetted.len(), vetted };
        }
        Ok(self.ahead.vetted.pop_front())
    }

    fn read_together(&mut self, lines: Vec<String>) -> Option<VecDeque<Vetted>> {
        let mut text: String = self.session.text();
        let first_line: usize = text.matches('\n').count() + 1;
        let (mut names, mut starts): (Vec<String>, Vec<usize>) = Default::default();
        for (at, line) in lines.iter().enumerate() {
            // A claim would see an axiom after it, so a run is all claims or has none.
            let Some(declaration) = lone_declaration(line) else { break };
            match claim_label(&declaration) {
                Some(label) if names.len() == at => {
                    names.push(label.unwrap_or((first_line + at).to_string()))
                }
                None if names.is_empty() => {}
                _ => break,
            }
            starts.push(text.len());
            text += &line[declaration.span.range()];
            text.push('\n');
        }
        if starts.len() < LEAST || !self.proofs.is_empty() {
            return None;
        }
        let has_claims: bool = !names.is_empty();
        let only: Vec<String> = if has_claims { names.clone() } else { vec![String::new()] };
        let theory: Rc<Theory> = self.session.try_read(&origin(text), &only).0.ok()?.into();
        let mut inferred: Vec<Vec<Inferred>> = vec![Vec::new(); starts.len()];
        for name in &theory.session.inferred {
            // An inferred family ranges over the agents of later lines too, and so does a schema.
            if !name.domains.is_empty() {
                return None;
            }
            if let Some(at) = starts.partition_point(|&start| start <= name.offset).checked_sub(1) {
                if has_claims && name.keyword == "agents" {
                    return None;
                }
                inferred[at].push(name.clone());
            }
        }
        let claims: Vec<usize> =
            (0..theory.claims.len()).filter(|&at| !theory.claims[at].is_default).collect();
        let is_named =
            |(&at, name): (&usize, &String)| is_selected(&theory.claims[at].name, std::slice::from_ref(name));
        if claims.len() != names.len() || !claims.iter().zip(&names).all(is_named) {
            return None;
        }
        self.session.names = theory.session.visible.clone();
        let vetted = |(at, (line, inferred))| Vetted {
            line,
            theory: Rc::clone(&theory),
            claim: claims.get::<usize>(at).copied(),
            inferred,
        };
        Some(lines.into_iter().zip(inferred).enumerate().map(vetted).collect())
    }
}
