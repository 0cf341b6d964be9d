//! Covers a formula about every fair run: the kernel unrolls it, and an argument about tails rules out its loops.

use anml_kernel::{Cut, Denial, Formula, Horizon, Knowledge, Lemma, Node, Step, Tail, Term, Terms};

use super::cases::Scope;
use super::cover::Cover;
use super::layout::operands;
use super::region::{Effort, Region, RegionLimits};
use super::tails::{Means, TailArgument};
use super::{Attempt, NoProof, SymbolicProver, unless_limit};
use crate::protocol::scheduler::Guide;

/// So many facts about a tail that are no literals are kept, since each multiplies the cubes of its region.
const MAX_CLAUSES: usize = 4;

/// The lemma proves `assumed ⊢ A`, where `A` is about tails, and `assumed` says that no run gets to those that could
/// not be ruled out.
#[derive(Clone)]
pub(super) struct TailProof {
    assumed: Formula,
    lemma: Lemma,
    guides: Vec<Guide>,
}

/// Tells whether some part of `formula` is in linear time, which dynamic logic could not say.
pub(in crate::protocol) fn has_linear_time(terms: &Terms, formula: Formula) -> bool {
    let is_temporal = |part: Formula| matches!(terms.node(part), Node::Temporal(_));
    terms.is_modal(formula)
        && terms.operands([formula]).into_iter().filter_map(Term::formula).any(is_temporal)
}

impl SymbolicProver<'_> {
    pub(super) fn cover_every_run(&mut self, formula: Formula, effort: Effort) -> Attempt<Cover> {
        let terms = &mut self.derivation.terms;
        let Denial { obligations, .. } = self.budget.explained(Denial::of(terms, formula))?;
        let goes_on: Formula = terms.does(self.step);
        let kept: Option<Vec<Formula>> = obligations.iter().map(|&it| terms.as_globally(it)).collect();
        let is_tail: bool = kept.is_some_and(|kept| {
            kept.contains(&goes_on) && kept.iter().all(|&it| terms.horizon(it) <= Horizon::Step)
        });
        let (enough, mut lemmas): (Formula, Vec<Lemma>) = if !is_tail {
            let unrolled: Formula = self.regressed(|regression, terms| regression.unroll(terms, formula))?;
            (unrolled, vec![self.derivation.add(Step::Unroll(formula))])
        } else if let Some(halting) = unless_limit(self.halting(Effort::Narrowing))? {
            let tail = Step::Tail { formula, cuts: [Cut::Halts].into(), premise: self.truth };
            (Formula::TRUE, vec![halting, self.derivation.add(tail)])
        } else {
            let known: Option<TailProof> = self.tails.get(&formula).cloned();
            let proof: TailProof = known.map_or_else(|| self.rule_out_tails(formula), Ok)?;
            let TailProof { assumed, lemma, guides } = self.tails.entry(formula).or_insert(proof).clone();
            if !guides.is_empty() {
                self.guides = guides;
            }
            (assumed, vec![lemma])
        };
        let cover: Cover = self.cover(enough, effort)?;
        lemmas.push(cover.lemma);
        Ok(self.conclude(formula, cover.region, lemmas))
    }

    fn rule_out_tails(&mut self, formula: Formula) -> Attempt<TailProof> {
        let mut argument: TailArgument = self.tail_argument(formula)?;
        let mut guides: Vec<Guide> = vec![guide(&argument.tail)];
        let in_range: Formula = self.proved_in_range()?;
        let premises = self.premises.iter().copied().filter(|_| self.tail_effort == Effort::Facts);
        let means = Means::searching(self.tail_effort, in_range, self.derivation.terms.all(premises));
        self.narrow_tail(&mut argument, &means)?;
        if argument.tail.is_absurd {
            guides.clear();
        } else {
            guides.insert(0, guide(&argument.tail));
            let elsewhere: Formula = !self.residue(argument.tail.known.facts);
            self.make_cut(&mut argument, Cut::Assume(elsewhere))?;
            self.make_cut(&mut argument, Cut::Absurd)?;
        }
        let TailArgument { tail, cuts, duties, .. } = argument;
        let are_met: Formula = !self.terms().any(duties);
        let premise: Lemma =
            unless_limit(self.cover(are_met, Effort::Full))?.ok_or(NoProof::Inconclusive)?.lemma;
        let lemma: Lemma = self.derivation.add(Step::Tail { formula, cuts: cuts.into(), premise });
        let assumed: Formula = tail.assumptions.first().copied().unwrap_or(Formula::TRUE);
        Ok(TailProof { assumed, lemma, guides })
    }

    /// Says that the variables are in their ranges, once that is among the facts.
    fn proved_in_range(&mut self) -> Attempt<Formula> {
        if self.in_range.is_none() {
            let terms = &mut self.derivation.terms;
            let each: Vec<Formula> =
                self.variables.all.iter().map(|variable| variable.is_in_range(terms)).collect();
            let all: Formula = terms.all(each);
            let limits = RegionLimits { scope: Scope::Exact, effort: Effort::Full, limit: 0 };
            let proof: Attempt<Lemma> = self.grow_region(&[!all], &[], &mut Region::default(), limits);
            self.in_range = Some(unless_limit(proof)?.map_or(Formula::TRUE, |_| all));
        }
        Ok(self.in_range.unwrap_or(Formula::TRUE))
    }

    /// Returns a few of the facts, which make few cubes.
    fn residue(&mut self, facts: Formula) -> Formula {
        let terms = &self.derivation.terms;
        let (mut literals, mut clauses): (Vec<Formula>, Vec<Formula>) =
            terms.leaf_conjuncts(&[facts]).into_iter().partition(|&fact| operands(terms, fact).is_empty());
        literals.sort_unstable();
        let value = |bit: Formula| {
            [true, false].into_iter().find(|it| literals.binary_search(&bit.negated_if(!it)).is_ok())
        };
        self.truths.forget();
        clauses.retain(|&clause| self.truths.of(terms, clause, &value) != Some(true));
        clauses.truncate(MAX_CLAUSES);
        self.terms().all(literals.into_iter().chain(clauses))
    }

    /// Draws on more invariants from now on, where loops are ruled out. Returns `false` if there are no more.
    pub(in crate::protocol) fn know_more_of_tails(&mut self) -> bool {
        self.tail_effort = match self.tail_effort {
            _ if self.tails.is_empty() => return false,
            Effort::Facts => Effort::Pairs,
            Effort::Local(_) | Effort::Pairs | Effort::Narrowing => Effort::Full,
            Effort::Full => return false,
        };
        self.tails.retain(|_, proof| proof.assumed == Formula::TRUE);
        true
    }
}

fn guide(tail: &Tail) -> Guide {
    let Knowledge { facts, ref taken } = tail.known;
    Guide { kept: facts, taken: taken[..].into() }
}
