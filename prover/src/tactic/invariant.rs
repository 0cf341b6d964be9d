//! `invariant`: what holds at the start, and is kept by every move, holds in every reachable state.

use anml_elaborate::print::print_program;
use anml_elaborate::script::Tactic;
use anml_kernel::{Formula, Lemma, Model, ProgramNode, Protocol, Regression, Step};

use super::auto::QUICK_TIME;
use super::goal::{Goal, Scope};
use super::runner::{Refusal, Stop, TacticResult, TacticRunner, misfit, refuse};
use crate::budget::SearchResult;
use crate::rewrite::Equivalence;

/// Past this many, the states that hold are only counted.
const MAX_LISTED: usize = 20;

impl<'a> TacticRunner<'_, 'a> {
    pub(super) fn invariant(&mut self, goal: &Goal, tactic: &Tactic) -> TacticResult<Goal> {
        let Some(protocol) = self.theory.kernel.protocol().filter(|_| goal.scope == Scope::Protocol) else {
            return misfit("the goal is not about a protocol", "for `[P*]A`, use `induct J`");
        };
        let denial = self.terms().all(goal.denial());
        let written: Formula = self.operand(goal, tactic)?.unwrap_or(!denial);
        let Some(Equivalence { to: invariant, backward, .. }) = self.flattening(written) else {
            return refuse(
                "an invariant has no star, `halts`, atom or attitude",
                "give `invariant` a formula over the states",
            );
        };
        let initially: Lemma = match self.satisfy_freely(&[protocol.initial(), !invariant])? {
            Ok(_) => {
                return refuse(
                    format!("`{}` fails at the start", self.print(goal, written)),
                    "no state holds at the start; weaken it",
                );
            }
            Err(lemma) => lemma,
        };
        let kept: Lemma = match self.upkeep(goal, protocol, invariant)? {
            Ok(kept) => kept,
            Err(model) => {
                return Err(Stop::Refused(Box::new(self.describe_violation(
                    goal,
                    protocol,
                    [written, invariant],
                    &model,
                )?)));
            }
        };
        let program = self.terms().program(ProgramNode::Step);
        let same: Lemma = self.resolve(vec![!invariant, invariant], Vec::new());
        let induction: Lemma = self.derivation().add(Step::Induction {
            invariant,
            program,
            conclusion: invariant,
            premises: [same, kept],
        });
        let always: Formula = self.terms().always(invariant);
        let premise: Lemma = self.resolve(vec![!protocol.initial(), always], vec![initially, induction]);
        let reached: Lemma = self.derivation().add(Step::Reach { formula: invariant, premise });
        let lemma = self.resolve(vec![written], vec![reached, backward]);
        let target: Formula = if written == !denial { Formula::TRUE } else { goal.target };
        let subgoal: Goal = goal.with_target(target).with_hypothesis(
            tactic.names.first().map(String::as_str),
            written,
            Some(lemma),
        );
        let lemmas: Vec<Lemma> = [self.definition(denial), vec![lemma]].concat();
        Ok(self.reduce_to(goal, subgoal, lemmas))
    }

    /// Splits an invariant into clauses. Only the moves that write the states of a clause can break it,
    /// so each is taken by itself.
    fn clauses(&self, invariant: Formula) -> Vec<Formula> {
        self.parts(invariant).into_iter().filter(|&part| self.operands(part).is_none()).collect()
    }

    /// Proves `J ⊢ [step]J`, or returns a state in which it fails. Earlier invariants may be assumed.
    fn upkeep(
        &mut self,
        goal: &Goal,
        protocol: &'a Protocol,
        invariant: Formula,
    ) -> SearchResult<Result<Lemma, Model>> {
        let mut regression = Regression::new(protocol, self.budget);
        let clauses: Vec<Formula> = self.clauses(invariant);
        let each = clauses
            .iter()
            .map(|&clause| self.budget.explained(regression.upkeep(self.search.terms(), clause)));
        let each: Vec<Formula> = each.collect::<SearchResult<_>>()?;
        let upkeep = self.terms().and(each);
        let everywhere: Goal = goal.in_another_world(Formula::TRUE);
        let mut denial: Vec<Formula> =
            self.about_states(everywhere.hypotheses.iter().map(|known| known.formula));
        denial.extend([invariant, !upkeep]);
        let mut lemmas: Vec<Lemma> = match self.satisfy_freely(&denial)? {
            Ok(model) => return Ok(Err(model)),
            Err(lemma) => vec![lemma],
        };
        let step = self.terms().program(ProgramNode::Step);
        let parts: Vec<Lemma> = self.definitions_of_parts(invariant);
        let joined: Lemma =
            self.resolve(clauses.iter().map(|&clause| !clause).chain([invariant]).collect(), parts.clone());
        lemmas.extend(everywhere.hypotheses.iter().filter_map(|known| known.lemma));
        lemmas.extend([self.hypothesis_lemmas(&everywhere), parts, self.definition(upkeep)].concat());
        lemmas.extend(clauses.into_iter().map(|clause| self.search.derivation.add(Step::Keep(clause))));
        lemmas.push(self.derivation().boxed(step, invariant, joined));
        let kept = self.terms().boxed(step, invariant);
        Ok(Ok(self.resolve(vec![!invariant, kept], lemmas)))
    }

    /// Describes the move that breaks an invariant in the state that is the root of `model`.
    fn describe_violation(
        &mut self,
        goal: &Goal,
        protocol: &'a Protocol,
        [written, invariant]: [Formula; 2],
        model: &Model,
    ) -> TacticResult<Refusal> {
        let mut regression = Regression::new(protocol, self.budget);
        let mut refusal = Refusal {
            message: format!("`{}` is not inductive", self.print(goal, written)),
            ..Refusal::default()
        };
        let clauses: Vec<Formula> = self.clauses(invariant);
        for move_id in
            self.search.true_at_root(protocol.moves().iter().map(|rule_move| rule_move.guard), model)?
        {
            let mut after = |this: &mut Self, formulas: &[Formula]| -> SearchResult<Vec<usize>> {
                let before = formulas.iter().map(|&formula| {
                    this.budget.explained(regression.before(this.search.terms(), move_id as u32, formula))
                });
                let before: Vec<Formula> = before.collect::<SearchResult<_>>()?;
                this.search.true_at_root(before.into_iter(), model)
            };
            let denials: Vec<Formula> = clauses.iter().map(|&clause| !clause).collect();
            let (Some(&broken), Some(chart)) = (after(self, &denials)?.first(), &self.theory.statechart)
            else {
                continue;
            };
            let states: Vec<Formula> = chart.states.iter().map(|state| state.formula).collect();
            let names = |holding: Vec<usize>| {
                listed(holding.into_iter().map(|index| &*chart.states[index].name).collect())
            };
            refusal.details = vec![
                format!(
                    "It holds in the state:  {}",
                    names(self.search.true_at_root(states.iter().copied(), model)?)
                ),
                format!(
                    "There this is possible: {}",
                    print_program(self.terms(), protocol.moves()[move_id].action)
                ),
                format!("That leads to:          {}", names(after(self, &states)?)),
                format!("And there this fails:   {}", self.print(goal, clauses[broken])),
            ];
            break;
        }
        refusal.help = match self.decide_quickly(&Goal::new(Scope::Protocol, written), QUICK_TIME)? {
            Some(Ok(())) => "it is true, so that state is never reached: strengthen it, or prove an `invariant` first that rules the state out",
            Some(Err(counterexample)) => {
                refusal.counterexample = Some(counterexample);
                "it is false in a reachable state: weaken it"
            }
            None => "if that state is never reached, strengthen the invariant to rule it out",
        }
        .to_owned();
        Ok(refusal)
    }
}

fn listed(states: Vec<&str>) -> String {
    match states.len() {
        0 => "start".to_owned(),
        count if count > MAX_LISTED => {
            format!("{} and {} more", states[..MAX_LISTED].join(", "), count - MAX_LISTED)
        }
        _ => states.join(", "),
    }
}
