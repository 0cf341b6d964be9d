//! `invariant`.

use anml_elaborate::script::Tactic;
use anml_kernel::{Formula, Lemma};

use super::induction::{Breach, Established};
use crate::rewrite::Equivalence;
use crate::tactic::goal::{Goal, Scope};
use crate::tactic::runner::{Stop, TacticResult, TacticRunner, misfit, refuse};
use crate::verdict::derivation::Fact;

impl TacticRunner<'_, '_> {
    pub(in crate::tactic) fn invariant(&mut self, goal: &Goal, tactic: &Tactic) -> TacticResult<Goal> {
        if goal.scope != Scope::Protocol {
            return misfit("the goal is not about a protocol", "for `[P*]A`, use `induct J`");
        }
        let written: Option<Formula> = self.operand(goal, tactic)?;
        self.add_invariant(goal, written, tactic.names.first().map(String::as_str))
    }

    /// Proves an invariant, which is the goal unless one is `given`, and returns the goal with it as a
    /// hypothesis.
    pub(super) fn add_invariant(
        &mut self,
        goal: &Goal,
        given: Option<Formula>,
        name: Option<&str>,
    ) -> TacticResult<Goal> {
        let denial = self.terms().all(goal.denial());
        let written: Formula = given.unwrap_or(!denial);
        let Some(Equivalence { to: invariant, backward, .. }) = self.flattening(written) else {
            return refuse(
                "an invariant has no star, `halts`, atom or attitude",
                "give `invariant` a formula over the states; `rank` proves that something comes about",
            );
        };
        let facts: Vec<Fact> = self.invariants_of(goal)?;
        let Established { lemma, remark } = match self.establish(&facts, invariant)? {
            Ok(established) => established,
            Err(Breach::AtStart) => {
                return refuse(
                    format!("`{}` fails at the start", self.print(goal, written)),
                    "an invariant must hold where a run starts; weaken it",
                );
            }
            Err(Breach::ByMove(model)) => {
                return Err(Stop::Refused(Box::new(self.blame_invariant(goal, written, invariant, &model)?)));
            }
        };
        self.remarks.add(&[written], remark);
        let premises: Vec<Lemma> =
            [lemma].into_iter().chain((written != invariant).then_some(backward)).collect();
        let lemma = self.resolve(vec![written], premises);
        let target: Formula = if written == !denial { Formula::TRUE } else { goal.target };
        let subgoal: Goal = goal.with_target(target).with_hypothesis(name, written, Some(lemma));
        let lemmas: Vec<Lemma> = [self.definition(denial), vec![lemma]].concat();
        Ok(self.reduce_to(goal, subgoal, lemmas))
    }
}
