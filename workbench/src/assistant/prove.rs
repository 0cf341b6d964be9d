//! Opening a proof, running tactics, and moving about in its history.

use std::ops::Range;

use anml_prover::tactic::{self, Notebook, Progress, ProofState, Stop};
use anml_syntax::script::{Tactic, parse_tactics};
use anml_syntax::tree::Tree;
use anml_syntax::typing::{code, label, on_one_line};

use super::declare::{cites_laws, claim_of};
use super::host::Host;
use super::proof::Proof;
use super::session::{Entry, Read, origin};
use super::typed::Typed;
use super::{Answered, Assistant, Halt, misuse, require, say};
use crate::refusal::{Refusal, require_known};
use crate::report::columns::aligned;
use crate::report::counterexample;
use crate::report::text::{details, judgement};
use crate::status::Status;

/// A longer hint does not push the others' effects to the right.
const MAX_ALIGNED: usize = 40;

impl<H: Host> Assistant<H> {
    /// What follows `prove` starts at `offset`.
    pub(super) fn open(&mut self, typed: &Typed, offset: usize) -> Answered {
        let operand: &str = &typed.text[offset..];
        let Some(written) = code(operand) else {
            return misuse("there is nothing to prove", "write `prove NAME: A`");
        };
        if let Some(claim) = self.imported_theorem(written)? {
            return self.open(
                &Typed { text: format!("{}: {}", claim.title(), claim.statement), line: typed.line },
                0,
            );
        }
        let (name, before): (String, String) = match label(operand) {
            Some(name) => (name, "theorem ".to_owned()),
            None => (self.unused_name(), format!("theorem {}:", self.unused_name())),
        };
        if self.proofs.iter().any(|proof| proof.name == name) {
            return misuse(
                &format!("the proof of `{name}` is open already"),
                "`abort` it, or choose another name",
            );
        }
        let draft = typed.draft(&(self.session.text() + &before), offset..typed.text.len(), "");
        let theory = self.session.read_draft(&draft, &name)?;
        let claim = claim_of(&theory, &name)?;
        if !theory.properties_in(claim.goal.formula()).is_empty() {
            return misuse(
                "a property of the whole theory, such as `conforms`, takes no tactics",
                "write `theorem` in place of `prove`",
            );
        }
        if claim.has_script() {
            return misuse(
                "`prove` takes its tactics one by one",
                "leave out `by { … }`, or write `theorem`",
            );
        }
        let mut notebook = Notebook::default();
        let state: ProofState = notebook.open(&theory, claim);
        let proof = Proof::new(claim, notebook, state);
        say(&self.host, self.session.learn_names(&theory).into_iter().chain(proof.goals(false)))?;
        self.proofs.push(proof);
        Ok(())
    }

    fn unused_name(&self) -> String {
        let mut names = (1_u32..).map(|number| format!("goal-{number}"));
        let is_open = |name: &String| self.proofs.iter().any(|proof| proof.name == *name);
        names.find(|name| !self.session.names.contains(name) && !is_open(name)).unwrap_or_default()
    }

    pub(super) fn tactics(&mut self, typed: &Typed) -> Answered {
        let tactics: Vec<Tactic> = typed.parse(|sources, file| {
            parse_tactics(sources, file, &mut Tree::default()).map_err(|error| vec![error])
        })?;
        let made = self.proof()?.present.tactics.len();
        let mut ran: Answered = Ok(());
        for tactic in &tactics {
            if ran.is_ok() && !self.proof()?.present.state.is_closed() {
                ran = self.tactic(typed, tactic.span.range()).map_err(|halt| self.reported(halt));
            }
        }
        if self.proof()?.present.tactics.len() > made {
            self.arrive()?;
        }
        ran
    }

    fn tactic(&mut self, typed: &Typed, part: Range<usize>) -> Answered {
        let Some(proof) = self.proofs.last_mut() else { return Ok(()) };
        let draft = typed.draft(&(self.session.text() + &proof.unclosed()), part.clone(), "\n}");
        let theory = self.session.read_draft(&draft, &proof.name)?;
        match proof.notebook.advance(
            &theory,
            claim_of(&theory, &proof.name)?,
            &proof.present.state,
            self.limits,
        ) {
            Ok(Progress::State(state)) => {
                proof.advance(on_one_line(&typed.text[part]), state);
                Ok(())
            }
            Ok(Progress::Counterexample(Some(found))) => say(&self.host, counterexample::lines(&found)),
            Ok(Progress::Counterexample(None)) => {
                say(&self.host, ["There is none: this goal is true.".to_owned()])
            }
            Ok(Progress::Hints(hints)) if hints.is_empty() => say(
                &self.host,
                ["No tactic was seen to help; try `have` or `induct` with a formula.".to_owned()],
            ),
            Ok(Progress::Hints(hints)) => {
                let rows = hints.into_iter().map(|(tactic, effect)| vec![format!("  {tactic}"), effect]);
                let (long, short): (Vec<_>, Vec<_>) = rows.partition(|row| row[0].len() > MAX_ALIGNED);
                say(&self.host, long.into_iter().map(|row| row.join("  ")).chain(aligned(&short)))
            }
            Err(Stop::Unknown(reason)) => {
                say(&self.host, [format!("unknown: {reason}")])?;
                require(Status::Unknown)
            }
            Err(Stop::Misfit(refusal) | Stop::Refused(refusal)) => {
                let tactic::Refusal { message, help, details, counterexample } = *refusal;
                let evidence = details
                    .into_iter()
                    .chain(counterexample.as_deref().into_iter().flat_map(counterexample::lines));
                Err(Refusal::with_details(message, evidence.collect(), help)
                    .with_status(Status::Failed)
                    .into())
            }
        }
    }

    /// Shows the goals. If none is left, the kernel checks the whole script, and that is the verdict.
    fn arrive(&mut self) -> Answered {
        let proof = self.proof()?;
        if !proof.present.state.is_closed() {
            return say(&self.host, proof.goals(false));
        }
        let name: String = proof.name.clone();
        let text: String = proof.theorem();
        let Read { theory, .. } =
            self.session.read(&origin(self.session.text() + &text), std::slice::from_ref(&name))?;
        let claim = claim_of(&theory, &name)?;
        let assessment = self.check_alone(&theory, claim);
        say(
            &self.host,
            [format!("{name}: {}", judgement(&assessment))].into_iter().chain(details(&assessment)),
        )?;
        if !assessment.has_stated_verdict() {
            say(
                &self.host,
                ["The proof stays open: `qed` checks it again, and `undo` goes back.".to_owned()],
            )?;
            return require(assessment.status());
        }
        self.keep(Entry { text, cites_laws: cites_laws(&assessment.report), ..Entry::default() }, &theory)?;
        self.closed = self.proofs.pop();
        self.resume()?;
        require(assessment.status())
    }

    fn resume(&mut self) -> Answered {
        let Some(outer) = self.proofs.last() else { return Ok(()) };
        say(
            &self.host,
            [format!("Back in the proof of {}.", outer.name)].into_iter().chain(outer.goals(false)),
        )
    }

    pub(super) fn qed(&mut self) -> Answered {
        match self.proofs.last() {
            None if self.closed.is_some() => Ok(()),
            Some(proof) if !proof.present.state.is_closed() => {
                Err(proof.unfinished("a proof closes by itself when no goal is left").into())
            }
            _ => self.arrive(),
        }
    }

    pub(super) fn abort(&mut self) -> Answered {
        say(&self.host, [format!("{} is not proved.", self.proof()?.name)])?;
        self.proofs.pop();
        self.resume()
    }

    /// `undo` and `redo`: of tactics in a proof, and otherwise of declarations.
    pub(super) fn retrace(&mut self, count: &str, is_undo: bool) -> Answered {
        let Ok(count @ 1..) = (if count.is_empty() { Ok(1) } else { count.parse::<usize>() }) else {
            return misuse("this needs a number of steps", "write `undo 2`, say");
        };
        if is_undo
            && self.proofs.is_empty()
            && let Some(proof) = self.closed.take()
        {
            self.session.entries.pop();
            self.proofs.push(proof);
        }
        let mut taken: usize = 0;
        while taken < count && self.retrace_one(is_undo)? {
            taken += 1;
        }
        match (taken, self.proofs.is_empty()) {
            (0, _) if is_undo => misuse("there is nothing to undo", "`abort` leaves a proof"),
            (0, _) => misuse("there is nothing to redo", "`redo` follows `undo`"),
            (_, false) => self.arrive(),
            (_, true) => Ok(self.session.read_kept().map(drop)?),
        }
    }

    fn retrace_one(&mut self, is_undo: bool) -> Result<bool, Halt> {
        let (from, to, verb): (&mut Vec<Entry>, &mut Vec<Entry>, &str) =
            match (self.proofs.last_mut(), is_undo) {
                (Some(proof), true) => return Ok(proof.undo()),
                (Some(proof), false) => return Ok(proof.redo()),
                (None, true) => (&mut self.session.entries, &mut self.undone, "Took back"),
                (None, false) => (&mut self.undone, &mut self.session.entries, "Put back"),
            };
        let Some(entry) = from.pop() else { return Ok(false) };
        say(&self.host, [format!("{verb}: {}", on_one_line(&entry.text))])?;
        to.push(entry);
        Ok(true)
    }

    pub(super) fn mark(&mut self, name: String) -> Answered {
        let proof = self.proof_mut()?;
        if name.is_empty() {
            return misuse("a mark needs a name", "write `mark here`, and later `back here`");
        }
        proof.marks.insert(name, proof.present.clone());
        Ok(())
    }

    pub(super) fn back(&mut self, name: &str) -> Answered {
        if name.is_empty() {
            return self.retrace(name, true);
        }
        let proof = self.proof_mut()?;
        require_known([name], &Vec::from_iter(proof.marks.keys().map(String::as_str)), "mark")?;
        let point = proof.marks[name].clone();
        proof.go_to(point);
        self.arrive()
    }

    /// After the theory has changed under them. Each goes as far as its tactics still apply, and the
    /// rest of it is shown.
    pub(super) fn replay_proofs(&mut self) -> Answered {
        for old in std::mem::take(&mut self.proofs) {
            let entry = |text: String| Typed { text, line: 1 };
            let read =
                self.session.read(&origin(self.session.text() + &old.head), std::slice::from_ref(&old.name));
            let Ok(Read { theory, .. }) = read.inspect_err(|refusal| self.host.complain(refusal)) else {
                self.proofs.push(old);
                continue;
            };
            let mut notebook = Notebook::default();
            let claim = claim_of(&theory, &old.name)?;
            let state: ProofState = notebook.open(&theory, claim);
            self.proofs.push(Proof::new(claim, notebook, state));
            let fails = |tactic: &String| {
                self.tactic(&entry(tactic.clone()), 0..tactic.len())
                    .map_err(|halt| self.reported(halt))
                    .is_err()
            };
            if old.present.tactics.iter().any(fails) {
                say(
                    &self.host,
                    [format!("The proof of {} stops short of that tactic. It was:", old.name), old.theorem()],
                )?;
            }
        }
        if self.proofs.is_empty() { Ok(()) } else { self.arrive() }
    }
}
