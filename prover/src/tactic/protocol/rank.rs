//! `rank`: no run lowers a rank for ever.

use anml_elaborate::script::Tactic;
use anml_kernel::{Formula, Lemma, Program, ProgramNode, Step};

use super::aim::{Aim, Demands};
use super::fair_rank::{LoopsLeft, with_advice};
use super::known::{Consequences, NO_PROOF};
use super::way::Way;
use crate::budget::SearchResult;
use crate::protocol::Given;
use crate::rewrite::Equivalence;
use crate::tactic::goal::{Goal, Scope};
use crate::tactic::remark::{Liveness, Remark};
use crate::tactic::runner::{Refusal, Stop, TacticResult, TacticRunner, misfit, refuse};
use crate::verdict::derivation::Fact;

const AIMS: &str = "`rank` proves `terminates`, `halts(step)`, `can-close`, and for an `A` with no star \
    `eventually(A)` and `<step*>A`";

impl TacticRunner<'_, '_> {
    pub(in crate::tactic) fn rank(&mut self, goal: &Goal, tactic: &Tactic) -> TacticResult<Vec<Goal>> {
        if goal.scope != Scope::Protocol {
            return misfit("the goal is not about a protocol", AIMS);
        }
        if let Some(&level) = tactic.ranks.iter().flatten().find(|&&level| self.flattening(level).is_none()) {
            return refuse(
                format!(
                    "`{}` looks ahead without bound, so it is no level of a rank",
                    self.print(goal, level)
                ),
                "give `rank` formulas over the states, with no star, `halts` or `eventually`",
            );
        }
        self.close_by_ranks(goal, &tactic.ranks, &tactic.helpful, &tactic.site.text)
    }

    /// Proves each aim in a goal. Returns those of its other parts that are no invariants.
    pub(super) fn close_by_ranks(
        &mut self,
        goal: &Goal,
        ranks: &[Vec<Formula>],
        helpful: &[Formula],
        written: &str,
    ) -> TacticResult<Vec<Goal>> {
        let parts: Vec<Goal> = self.bare_the_aims(goal)?;
        let aims: Vec<Option<Aim>> = parts.iter().map(|part| self.aim_of(part)).collect();
        if aims.iter().all(Option::is_none) {
            return misfit("the goal does not say that runs end, or that something comes about", AIMS);
        }
        let facts: Vec<Fact> = self.invariants_of(goal)?;
        let mut left: Vec<Goal> = Vec::new();
        for (part, aim) in parts.into_iter().zip(aims) {
            match aim {
                Some(aim) => {
                    let lemmas: Vec<Lemma> = self.descend(&part, &aim, &facts, ranks, helpful)?;
                    self.close_with_remark(&part, lemmas, Remark::Ranked(aim.liveness, written.to_owned()));
                }
                None if self.close_if_invariant(&part, &facts)? => {}
                None => left.push(part),
            }
        }
        Ok(left)
    }

    /// Returns the lemmas that close the goal of an aim.
    fn descend(
        &mut self,
        goal: &Goal,
        aim: &Aim,
        facts: &[Fact],
        ranks: &[Vec<Formula>],
        helpful: &[Formula],
    ) -> TacticResult<Vec<Lemma>> {
        let bits: Vec<Formula> = self.bits(aim, ranks)?;
        let way: Way = self.way_to(goal, aim, facts, Some(&bits))?;
        let Demands { falls, goes_on } = self.demands(aim, &bits)?;
        let mut meet = |demand: Formula| match self.refute(facts, &[way.within, !demand])? {
            Ok(lemma) => Ok(lemma),
            Err(model) => {
                Err(Stop::Refused(Box::new(self.blame_ranks(goal, aim, &way, ranks, demand, model)?)))
            }
        };
        let (falling, going_on): (Lemma, Lemma) = (meet(falls)?, meet(goes_on)?);
        let lemmas: Vec<Lemma> = match aim.liveness {
            _ if let Some(unrolled) = &aim.unrolled => {
                let given = Given { conditions: &bits, pairs: helpful };
                let argument = match self.cuts_by_rank(aim, unrolled, &way, facts, given)? {
                    Ok(argument) => argument,
                    Err(LoopsLeft(left)) => {
                        let model = self.refute(facts, &[way.within, left])?.err().ok_or(NO_PROOF)?;
                        let refusal: Refusal = self.blame_ranks(goal, aim, &way, ranks, !left, model)?;
                        return Err(Stop::Refused(Box::new(with_advice(refusal, helpful))));
                    }
                };
                let laws: Vec<Fact> = self.laws_of_way(aim, &way, facts, going_on)?;
                self.on_every_fair_run(aim, unrolled, &way, [facts, &laws], argument)?
            }
            Liveness::Reaches => self.on_some_run(aim, &way, facts, bits)?,
            _ => {
                let laws: Vec<Fact> = self.laws_of_way(aim, &way, facts, going_on)?;
                let halts = Step::Falling { within: way.within, conditions: bits.into(), premise: falling };
                self.on_every_run(aim, &way, &laws, halts)?
            }
        };
        Ok([way.lemmas, lemmas].concat())
    }

    /// The run that lowers `bits` for as long as it can has then arrived.
    fn on_some_run(
        &mut self,
        aim: &Aim,
        way: &Way,
        facts: &[Fact],
        bits: Vec<Formula>,
    ) -> SearchResult<Vec<Lemma>> {
        let within = self.terms().any([way.lasting, aim.arrival.to]);
        let can_fall: Formula =
            self.regressed(|regression, terms| regression.some_move_lowers(terms, within, &bits))?;
        let is_lowest = self.terms().all([within, !can_fall]);
        let always: Vec<Formula> = self.bodies(way.permanent);
        let Consequences { present, mut lemmas, .. } = self.consequences(&always);
        lemmas.extend([
            aim.arrival.backward,
            self.clash(facts, &[present, vec![is_lowest, !aim.arrival.to]].concat())?,
        ]);
        let clause = always.into_iter().map(|body| !body).chain([aim.arrival.from, !is_lowest]);
        let has_arrived: Lemma = self.resolve(clause.collect(), lemmas);
        let step: Program = self.terms().program(ProgramNode::Step);
        let steps: Program = self.terms().program(ProgramNode::Star(step));
        Ok(vec![
            self.clash(&[], &[way.given, !within])?,
            self.derivation().add(Step::Lowest { within, conditions: bits.into() }),
            self.derivation().boxed(steps, !is_lowest, has_arrived),
        ])
    }

    /// A state on the way that misses the aim would lead to another, but `halts` says that the way ends.
    fn on_every_run(&mut self, aim: &Aim, way: &Way, laws: &[Fact], halts: Step) -> SearchResult<Vec<Lemma>> {
        let astray = self.terms().all([way.lasting, way.permanent, !aim.formula]);
        let program: Program = self.terms().step_within(way.within);
        let is_last = self.terms().boxed(program, !astray);
        let premise: Lemma = self.by_laws(laws, &[is_last, astray])?;
        let mut lemmas: Vec<Lemma> = self.definition(astray);
        lemmas.push(self.clash(&[], &[way.given, !way.lasting])?);
        lemmas.extend(
            [halts, Step::Halting { program, conclusion: !astray, premise }]
                .map(|it| self.derivation().add(it)),
        );
        Ok(lemmas)
    }

    /// Returns all that the laws of programs need to know of the moves on the way to an aim.
    fn laws_of_way(
        &mut self,
        aim: &Aim,
        way: &Way,
        facts: &[Fact],
        going_on: Lemma,
    ) -> SearchResult<Vec<Fact>> {
        let step: Program = self.terms().program(ProgramNode::Step);
        let kept = self.terms().any([way.lasting, aim.arrival.to]);
        let upkeep: Formula = self.regressed(|regression, terms| regression.upkeep(terms, kept))?;
        let holds: Lemma = self.clash(&[], &[way.within, !kept])?;
        let is_kept: Lemma = self.clash(facts, &[way.within, !upkeep])?;
        let keep: Lemma = self.derivation().add(Step::Keep(kept));
        let next = self.terms().boxed(step, kept);
        let mut laws: Vec<Fact> = vec![self.law([way.within, !next], vec![holds, is_kept, keep])];
        if aim.ending != Formula::FALSE {
            let may_end: Lemma = self.derivation().add(Step::Flatten(aim.ending));
            laws.push(self.law([way.within, aim.ending], vec![going_on, may_end]));
        }
        let Equivalence { from, to, forward, backward } = aim.arrival;
        if from != to {
            laws.extend([self.law([from, !to], vec![forward]), self.law([to, !from], vec![backward])]);
        }
        for body in self.bodies(way.permanent) {
            let consequences = self.consequences(&[body]);
            for present in consequences.present {
                laws.push(self.law([body, !present], consequences.lemmas.clone()));
            }
        }
        Ok(laws)
    }

    /// States that two formulas never hold together, which `lemmas` show.
    fn law(&mut self, clashing: [Formula; 2], lemmas: Vec<Lemma>) -> Fact {
        let lemma: Lemma = self.resolve(clashing.map(|formula| !formula).into(), lemmas);
        self.derivation().denial(clashing.into(), lemma)
    }

    /// Returns the `A` of each conjunct `[step*]A`.
    fn bodies(&self, permanent: Formula) -> Vec<Formula> {
        self.clauses(permanent).into_iter().filter_map(|conjunct| self.body_of_always(conjunct)).collect()
    }
}
