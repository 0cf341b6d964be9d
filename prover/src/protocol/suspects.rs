//! Tries a claim on runs that are suspected to refute it.

use anml_kernel::{Formula, Lemma, Node, ProgramNode, Rejection, StateSpace};

use super::decompose::{Decomposer, Outcome};
use super::failure::{Failure, FalseAt, Trace};
use super::symbolic::Weakening;
use super::trace;
use crate::budget::{Budget, SearchResult, Work};

/// Suspects take so many turns at once, since a claim that has any is likely to be false.
const TURNS: Work = 4;
/// A true claim mostly has none, so the search for the next one gets only a part of a turn.
const SEARCHES_PER_TURN: Work = 6;

/// A run that may refute a claim.
pub(super) struct Suspect {
    pub(super) run: Trace,
    /// The claim is expected to fail after so many of the moves. The rest show why.
    pub(super) length: usize,
    pub(super) last_state: Box<[u64]>,
}

/// A source of such runs.
pub(super) trait Suspects {
    /// Starts again with the first.
    fn rewind(&mut self);
    fn next(&mut self) -> SearchResult<Option<Suspect>>;
}

impl Decomposer<'_> {
    /// Returns the first failure of `goal` that one of the `suspects` shows. The other methods have just had such a `turn`.
    pub(super) fn try_suspects(
        &mut self,
        goal: Formula,
        suspects: &mut dyn Suspects,
        turn: Work,
    ) -> SearchResult<Option<Outcome>> {
        let budget: &Budget = self.budget;
        suspects.rewind();
        // A look may meet more states than any time would list, so each round has room for more looks than the last.
        let look: Work = turn / self.prover.sweeper.effort as Work;
        let try_each = || {
            while let Some(Some(suspect)) = budget.turn(turn / SEARCHES_PER_TURN, || suspects.next())? {
                if let Some(outcome) = self.try_suspect(goal, &suspect, look)? {
                    return Ok(Some(outcome));
                }
            }
            Ok(None)
        };
        Ok(budget.turn(turn.saturating_mul(TURNS), try_each)?.flatten())
    }

    fn try_suspect(&mut self, goal: Formula, suspect: &Suspect, look: Work) -> SearchResult<Option<Outcome>> {
        let mut weakening = Weakening::new(&suspect.last_state);
        // With several first states, the kernel wants the walk to be the last step of the proof.
        let weaker: Formula =
            if self.system.has_one_start() { self.prover.weaken(&mut weakening, goal)? } else { goal };
        let Some(mut failure) = self.fails_along(weaker, suspect, look)? else { return Ok(None) };
        if weaker == goal {
            return Ok(Some(Outcome::Fails(failure)));
        }
        // Of the instances of a `forall`, only the one that fails needs a proof.
        let mut lemmas: Vec<Lemma> = Vec::new();
        let mut part: Formula = goal;
        while let (Node::And(parts), false) = (self.prover.derivation.terms.node(part), part.is_negated())
            && !failure.turns.is_empty()
        {
            let position = failure.turns.remove(0) as usize;
            let whole: Formula = std::mem::replace(&mut part, parts[position]);
            lemmas.push(self.prover.derivation.split(whole, position));
        }
        let Some(implied) = self.prover.prove_weakening(&weakening, part)? else { return Ok(None) };
        lemmas.push(implied);
        let lemma: Lemma = self.refute_by(goal, weakening.of(part), lemmas, &failure);
        let culprit: &mut Formula = &mut failure.continuation.culprit.formula;
        *culprit = weakening.original(*culprit);
        Ok(Some(Outcome::Refuted(failure, lemma)))
    }

    fn fails_along(
        &mut self,
        formula: Formula,
        suspect: &Suspect,
        work: Work,
    ) -> SearchResult<Option<Failure>> {
        let (budget, Suspect { run, length, .. }): (&Budget, &Suspect) = (self.budget, suspect);
        let along = |space: &mut StateSpace<'_>| {
            let failure: Option<Failure> = trace::fails_along(space, formula, run, [*length])?;
            failure.map(|failure| with_false_conjunct(space, failure)).transpose()
        };
        let look = || self.look(along);
        Ok(budget.turn(work, look)?.flatten())
    }

    /// Proves `initial ⊢ ¬[step*]goal`, from a failure of `weaker` and `lemmas` that give `goal ⊢ weaker`.
    fn refute_by(&mut self, goal: Formula, weaker: Formula, lemmas: Vec<Lemma>, failure: &Failure) -> Lemma {
        let derivation = &mut *self.prover.derivation;
        let step = derivation.terms.program(ProgramNode::Step);
        let steps = derivation.terms.program(ProgramNode::Star(step));
        let [always, always_weaker]: [Formula; 2] = [goal, weaker].map(|it| derivation.terms.always(it));
        let implied: Lemma = derivation.resolve([!goal, weaker], lemmas);
        let lemmas: [Lemma; 2] = [
            derivation.boxed(steps, weaker, implied),
            derivation.add(failure.walk(self.system, always_weaker)),
        ];
        derivation.resolve([!self.system.initial(), !always], lemmas)
    }
}

/// Leads the walk on from a conjunction to a conjunct that is false.
fn with_false_conjunct(space: &mut StateSpace<'_>, mut failure: Failure) -> Result<Failure, Rejection> {
    let FalseAt { formula, world } = &mut failure.continuation.culprit;
    if let (Node::And(conjuncts), false) = (space.terms().node(*formula).clone(), formula.is_negated()) {
        for (turn, conjunct) in (0..).zip(conjuncts) {
            if !space.holds(conjunct, *world)? {
                failure.turns.push(turn);
                *formula = conjunct;
                break;
            }
        }
    }
    Ok(failure)
}
