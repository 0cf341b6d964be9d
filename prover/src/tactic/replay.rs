//! Runs a whole script.

use anml_elaborate::script::{Script, Site, Tactic};
use anml_elaborate::{Claim, Goal as Claimed, Theory};
use anml_kernel::{Lemma, Proved};

use super::goal::{Goal, List, Scope, show};
use super::runner::{Refusal, Stop, TacticRunner};
use crate::budget::{Budget, Limits, SearchResult};
use crate::protocol::{Engine, with_safe_runs};
use crate::search::Search;
use crate::verdict::derivation::{Derivation, Fact};
use crate::verdict::{ScriptFailure, Unknown};

/// Returns the kernel's verdict on the proof that a script makes.
pub(crate) fn prove_valid<'a>(
    theory: &'a Theory,
    claim: &Claim,
    script: &Script,
    search: &mut Search<'a>,
    budget: &'a Budget,
) -> SearchResult<Proved> {
    let lemma = TacticRunner::new(theory, budget, search, None).replay_claim(claim, script)?;
    search.prove(claim.goal.formula(), lemma)
}

/// Returns the unchecked lemma `⊢ goal` about the protocol. Its steps replace `derivation`, which must
/// still be empty.
pub(crate) fn prove_reachable<'a>(
    theory: &'a Theory,
    claim: &Claim,
    script: &Script,
    engine: &mut Engine<'a>,
    derivation: &mut Derivation,
    budget: &'a Budget,
) -> SearchResult<Lemma> {
    let mut search = Search::new(&theory.kernel, budget);
    let mut runner = TacticRunner::new(theory, budget, &mut search, Some(engine));
    let lemma = runner.replay_claim(claim, script)?;
    for Fact { formula, lemma } in runner.side_facts {
        search.prove(formula, lemma)?;
    }
    *derivation = search.derivation;
    Ok(lemma)
}

/// The goal that a script starts from: the claim, or with parameters its most general instance.
pub(super) fn first_goal(claim: &Claim) -> Goal {
    let scope: Scope = if let Claimed::Valid(_) = claim.goal { Scope::Theory } else { Scope::Protocol };
    Goal::new(scope, claim.instances.first().map_or(claim.goal.formula(), |first| first.formula))
}

/// Runs `work` with lemmas that are thrown away.
pub(super) fn interact<T>(
    theory: &Theory,
    limits: Limits,
    work: impl FnOnce(&mut TacticRunner<'_, '_>) -> T,
) -> T {
    let budget = Budget::start(limits);
    // Without slots enough no proof ends well, and its last step says why.
    let theory: &Theory =
        if theory.has_network() { with_safe_runs(theory, &budget).unwrap_or(theory) } else { theory };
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

    /// Proves a claim by its script. An instance that the script does not suit, as where two agents are one,
    /// is left to search.
    pub(super) fn replay_claim(&mut self, claim: &Claim, script: &Script) -> SearchResult<Lemma> {
        let first: Goal = first_goal(claim);
        let mut lemmas: Vec<Lemma> = vec![self.replay(script, first.clone())?];
        for instance in claim.instances.iter().skip(1) {
            let goal = Goal::new(first.scope, instance.formula);
            lemmas.push(match instance.script.as_ref().map(|script| self.replay(script, goal.clone())) {
                None | Some(Err(Unknown::Script(_))) => {
                    self.prove_by_search(goal.clone())?.ok_or_else(|| {
                        let message = format!("the proof does not cover `{}`, which is false", instance.name);
                        let help = "rule that instance out with a premise, such as `i != j`".to_owned();
                        self.failure(
                            &script.end,
                            &List::unit(goal),
                            Refusal { message, help, ..Refusal::default() },
                        )
                    })?
                }
                Some(replayed) => replayed?,
            });
        }
        Ok(self.derivation().conjoin(claim.goal.formula(), lemmas))
    }

    /// Returns the lemma for a goal, unless it is false.
    pub(super) fn prove_by_search(&mut self, goal: Goal) -> SearchResult<Option<Lemma>> {
        let goal: Goal = self.open(goal);
        Ok(self.decide(&goal)?.ok().map(|lemmas| {
            self.close(&goal, lemmas);
            goal.promise
        }))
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
}
