//! Runs a whole script.

use anml_elaborate::script::{Script, Site, Tactic};
use anml_elaborate::{Claim, Goal as Claimed, Theory};
use anml_kernel::{Formula, Lemma, Proved, deep};

use super::goal::{Goal, List, Scope, show};
use super::remark::Remark;
use super::runner::{Refusal, Stop, TacticResult, TacticRunner, refuse};
use crate::budget::{Budget, Limits, SearchResult};
use crate::protocol::Engine;
use crate::search::Search;
use crate::verdict::derivation::{Derivation, Fact};
use crate::verdict::{ScriptFailure, Unknown};

/// Returns the kernel's verdict on the proof that a script makes.
pub(crate) fn prove_valid<'a>(
    theory: &'a Theory,
    script: &Script,
    goal: Formula,
    search: &mut Search<'a>,
    budget: &'a Budget,
) -> SearchResult<Proved> {
    let lemma =
        TacticRunner::new(theory, budget, search, None).replay(script, Goal::new(Scope::Theory, goal))?;
    search.prove(goal, lemma)
}

/// Returns the unchecked lemma `⊢ goal` about the protocol. Its steps replace `derivation`, which must
/// still be empty.
pub(crate) fn prove_reachable<'a>(
    theory: &'a Theory,
    script: &Script,
    goal: Formula,
    engine: &mut Engine<'a>,
    derivation: &mut Derivation,
    budget: &'a Budget,
) -> SearchResult<Lemma> {
    let mut search = Search::new(&theory.kernel, budget);
    let mut runner = TacticRunner::new(theory, budget, &mut search, Some(engine));
    let lemma = runner.replay(script, Goal::new(Scope::Protocol, goal))?;
    for Fact { formula, lemma } in runner.side_facts {
        search.prove(formula, lemma)?;
    }
    *derivation = search.derivation;
    Ok(lemma)
}

pub(super) fn first_goal(claim: &Claim) -> Goal {
    match claim.goal {
        Claimed::Valid(formula) => Goal::new(Scope::Theory, formula),
        Claimed::Reachable(formula) | Claimed::System(formula) => Goal::new(Scope::Protocol, formula),
    }
}

/// Runs `work` with lemmas that are thrown away.
pub(super) fn interact<T>(
    theory: &Theory,
    limits: Limits,
    work: impl FnOnce(&mut TacticRunner<'_, '_>) -> T,
) -> T {
    let budget = Budget::start(limits);
    let mut search = Search::new(&theory.kernel, &budget);
    let mut engine: Option<Engine<'_>> = Engine::new(theory, &budget);
    let mut runner = TacticRunner::new(theory, &budget, &mut search, engine.as_mut());
    runner.is_interactive = true;
    work(&mut runner)
}

/// Returns the goals at a byte `offset` in a claim's script, as lines: those that the tactic there
/// works on. `None` outside the script, or if an earlier tactic fails.
pub fn goals_at(theory: &Theory, claim: &Claim, offset: usize, limits: Limits) -> Option<Vec<String>> {
    let script: &Script = claim.script.as_ref().filter(|script| script.span.range().contains(&offset))?;
    interact(theory.of(claim), limits, |runner| {
        let mut goals: List<Goal> = List::unit(runner.open(first_goal(claim)));
        for tactic in script.tactics.iter().take_while(|tactic| tactic.site.span.range().end <= offset) {
            goals = runner.advance(&goals, tactic, false).ok()?;
        }
        Some(runner.show(&goals))
    })
}

impl TacticRunner<'_, '_> {
    fn show(&self, goals: &List<Goal>) -> Vec<String> {
        show(goals, &self.search.derivation.terms, &self.notation, false)
    }

    pub(super) fn replay(&mut self, script: &Script, goal: Goal) -> SearchResult<Lemma> {
        let goal = self.open(goal);
        let mut goals: List<Goal> = List::unit(goal.clone());
        for (index, tactic @ Tactic { site, .. }) in script.tactics.iter().enumerate() {
            goals = match self.advance(&goals, tactic, index + 1 == script.tactics.len()) {
                Ok(left) => left,
                Err(Stop::Unknown(limit)) => return Err(limit),
                Err(Stop::Misfit(refusal) | Stop::Refused(refusal)) => {
                    let message = format!("`{}` fails at {}: {}", site.text, site.place, refusal.message);
                    return Err(self.failure(site, &goals, Refusal { message, ..*refusal }));
                }
            };
        }
        if goals.is_empty() {
            return Ok(goal.promise);
        }
        let count: String =
            if goals.len() == 1 { "a goal".to_owned() } else { format!("{} goals", goals.len()) };
        let message = format!("the proof ends at {} with {count} left", script.end.place);
        let help = "add tactics; `auto` closes every goal that it can".to_owned();
        Err(self.failure(&script.end, &goals, Refusal { message, help, ..Refusal::default() }))
    }

    fn failure(&self, site: &Site, goals: &List<Goal>, refusal: Refusal) -> Unknown {
        let shown: Vec<String> = if goals.is_empty() { Vec::new() } else { self.show(goals) };
        Unknown::Script(Box::new(ScriptFailure {
            span: site.span,
            message: refusal.message,
            details: [shown, refusal.details, vec![format!("Help: {}", refusal.help)]].concat(),
        }))
    }

    /// Proves a cited theorem once more, with its own script if it has one.
    pub(super) fn prove_again(&mut self, position: usize) -> TacticResult<Lemma> {
        let claim: &Claim = &self.theory.lemmas[position];
        let proved: Result<Lemma, String> = match (self.proved.get(&position), &claim.script) {
            (Some(known), _) => known.clone(),
            (None, Some(script)) => {
                let was_interactive = std::mem::replace(&mut self.is_interactive, false);
                let replayed: SearchResult<Lemma> = deep(|| self.replay(script, first_goal(claim)));
                self.is_interactive = was_interactive;
                match replayed {
                    Err(Unknown::Script(failure)) => {
                        Err(format!("its own proof fails at {}", script.place_of(failure.span)))
                    }
                    other => Ok(other?),
                }
            }
            (None, None) => {
                let goal = self.open(first_goal(claim));
                let closed = self.decide(&goal)?.map(|lemmas| self.close(&goal, lemmas));
                closed.map(|()| goal.promise).map_err(|_| "it is false here".to_owned())
            }
        };
        if self.remarks.on(&[claim.goal.formula()]).is_none() {
            self.remarks.add(&[claim.goal.formula()], Remark::Cited);
        }
        self.proved.insert(position, proved.clone());
        proved.or_else(|reason| {
            refuse(
                format!("`{}` cannot be cited, as {reason}", claim.name),
                "only a proved theorem serves a later proof",
            )
        })
    }
}
