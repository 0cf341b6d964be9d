//! Shows that a cube is unreachable, by the cheapest means that will do, or finds a run into it.

use anml_kernel::{Formula, Lemma, Step, Terms};

use super::cases::{BlockingLemma, CaseSplitter, Scope};
use super::cubes::{Cube, Entry, lies_within};
use super::layout::WIDE;
use super::locals::Context;
use super::region::{Effort, Region, RegionLimits};
use super::{Attempt, CandidateTrace, NoProof, SymbolicProver, unless_limit};
use crate::budget::{Budget, SearchResult, Work};
use crate::protocol::first_states::FirstStates;
use crate::tableau::Tableau;

/// How many cubes a guess may lead to before it is given up.
const GUESS_LIMIT: usize = 64;
/// With so many moves, the first cube that takes this much work for each is put off for a sweep.
const MANY_MOVES: usize = 1000;
const PATIENCE_PER_MOVE: Work = 10;
/// Pairs are drawn from this many literals.
const PAIRED: usize = 12;
/// The most nodes that trying a whole formula as an invariant may visit.
const UPKEEP_LIMIT: usize = 20_000_000;

impl SymbolicProver<'_> {
    pub(super) fn known_fact(&self, cube: &[Formula]) -> Option<BlockingLemma> {
        let Entry { cube: fact, value: lemma } = self.facts.around(cube).next()?;
        Some(BlockingLemma { premises: fact.to_vec(), escapes: Vec::new(), lemma: *lemma })
    }

    /// Returns a locality that has no state in `cube`, with the literals that show it.
    fn local_core(&mut self, cube: &[Formula]) -> Option<(usize, Cube)> {
        let (terms, first_states) = (&self.derivation.terms, &self.sweeper.first_states);
        let context = Context { terms, system: self.system, first_states, budget: self.budget };
        self.localities.as_mut()?.against(cube, &context)
    }

    /// Returns a new fact about what `cube` says of one party to a network.
    pub(super) fn local_fact(&mut self, cube: &[Formula]) -> SearchResult<Option<BlockingLemma>> {
        let Some((locality, core)) = self.local_core(cube) else { return Ok(None) };
        let limits = RegionLimits { scope: Scope::Exact, effort: Effort::Local(locality), limit: usize::MAX };
        unless_limit(self.make_facts(vec![core], limits))?;
        Ok(self.known_fact(cube))
    }

    /// Tells whether some first state may lie in `cube`.
    pub(super) fn meets_start(&self, cube: &[Formula]) -> bool {
        self.sweeper.first_states.objection(&self.derivation.terms, cube).is_none()
    }

    /// Proves `initial ⊢ invariant`. The kernel walks from each first state, so several are taken by reasoning.
    fn holds_at_first(&mut self, invariant: Formula) -> Attempt<Lemma> {
        if self.system.has_one_start() {
            return Ok(self.derivation.add(Step::Walk { formula: !invariant, path: [].into() }));
        }
        let (first_states, initial) = (&self.sweeper.first_states, self.system.initial());
        let bearing: Vec<usize> = first_states.bearing_on(&self.derivation.terms, invariant);
        let formulas: Vec<Formula> =
            bearing.iter().map(|&at| first_states.conjuncts[at]).chain([!invariant]).collect();
        let clash = Tableau::new(self.derivation, &[], self.budget)
            .satisfy(&formulas)?
            .err()
            .ok_or(NoProof::Inconclusive)?;
        let parts = bearing.into_iter().filter(|&at| first_states.conjuncts[at] != initial);
        let mut lemmas: Vec<Lemma> = parts.map(|at| self.derivation.split(initial, at)).collect();
        lemmas.push(clash.lemma);
        Ok(self.derivation.resolve([!initial, invariant], lemmas))
    }

    /// Proves `⊢ invariant`, from `invariant ⊢ [step]invariant`. It must hold at the start.
    fn invariant(&mut self, invariant: Formula, kept: Lemma) -> Attempt<Lemma> {
        let itself: Lemma = self.derivation.resolve([!invariant, invariant], []);
        let premises: [Lemma; 2] = [
            self.holds_at_first(invariant)?,
            self.derivation.add(Step::Induction {
                invariant,
                program: self.step,
                conclusion: invariant,
                premises: [itself, kept],
            }),
        ];
        let clause: [Formula; 2] = [!self.system.initial(), self.terms().always(invariant)];
        let premise: Lemma = self.derivation.resolve(clause, premises);
        Ok(self.derivation.add(Step::Reach { formula: invariant, premise }))
    }

    /// Proves `⊢ formula`, if it holds at the start and every move that writes it makes it true
    /// outright. An exclusion is usually so, and then need not be split into its many pairs.
    pub(super) fn evident_invariant(&mut self, formula: Formula) -> SearchResult<Option<Lemma>> {
        let size = self.layout.size(&self.derivation.terms, formula) as usize;
        let writers: Vec<u32> =
            Vec::from_iter(self.regressed(|regression, terms| regression.writers(terms, formula))?);
        if size.saturating_mul(1 + writers.len()) > UPKEEP_LIMIT {
            return Ok(None);
        }
        for move_id in writers {
            if self.before(move_id, !formula)? != Formula::FALSE {
                return Ok(None);
            }
        }
        if !self.sweeper.first_states.evidently_holds(&self.derivation.terms, formula) {
            return Ok(None);
        }
        let clause: [Formula; 2] = [!formula, self.derivation.terms.boxed(self.step, formula)];
        let keep: Lemma = self.derivation.add(Step::Keep(formula));
        let kept: Lemma = self.derivation.resolve(clause, [self.truth, keep]);
        unless_limit(self.invariant(formula, kept))
    }

    /// Makes facts of `cubes` and of all that lead into them, or gives moves that seem to lead from
    /// the start into one. In a near scope they may not all be possible.
    pub(super) fn make_facts(
        &mut self,
        cubes: Vec<Cube>,
        limits: RegionLimits,
    ) -> Attempt<Result<(), Vec<u32>>> {
        let mut region = Region::default();
        for cube in cubes {
            self.add_to(&mut region, cube, &[]);
        }
        let lemmas: Vec<Lemma> = match self.close_under_step(&mut region, Formula::TRUE, limits, true)? {
            Ok(lemmas) => lemmas,
            Err(moves) => return Ok(Err(moves)),
        };
        let outside = self.outside(&region);
        let kept: Lemma = self.stays_outside(&outside, Formula::TRUE, self.step, lemmas);
        let holds: Lemma = self.invariant(outside.formula, kept)?;
        for (Entry { cube, value: bad }, split) in region.entries.into_iter().zip(outside.splits) {
            let join: Lemma = self.derivation.join(bad.formula);
            let clause: Vec<Formula> = cube.iter().map(|&literal| !literal).collect();
            let lemma = self.derivation.resolve(clause, [holds, split, join]);
            self.facts.insert(cube, lemma);
        }
        Ok(Ok(()))
    }

    /// Returns a move into `cube`, with a cube outside it that the move starts in. `blocked` may name
    /// literals of that which rule it out.
    pub(super) fn find_predecessor(
        &mut self,
        cube: &[Formula],
        scope: Scope,
        blocked: impl Fn(&Terms, &FirstStates<'_>, &[Formula]) -> Option<Vec<Formula>>,
    ) -> SearchResult<Option<(u32, Cube)>> {
        for move_id in self.layout.entrances(cube) {
            let mut givens: Vec<Formula> = Vec::new();
            let mut computed: Vec<Formula> = Vec::new();
            for &literal in cube {
                match self.system.value_after(move_id, literal.unsigned()) {
                    Ok(Some(value)) if value == literal.unsigned() => givens.push(literal),
                    Ok(Some(value)) if value.unsigned() == Formula::TRUE => {}
                    _ => computed.push(literal),
                }
            }
            givens.push(self.guard(move_id));
            if !computed.is_empty() {
                let computed: Formula = self.terms().all(computed);
                givens.push(self.before(move_id, computed)?);
            }
            givens.extend(self.written_part(cube, move_id, scope).map(|written| !written));
            let mut cases = CaseSplitter::new(&givens, scope, false);
            while let Ok(before) = self.next_case(&mut cases)? {
                let fact = || self.known_fact(&before).map(|fact| fact.premises);
                let inside = || lies_within(&before, cube).then(|| cube.to_vec());
                let Some(premises) = fact()
                    .or_else(|| blocked(&self.derivation.terms, &self.sweeper.first_states, &before))
                    .or_else(inside)
                    .or_else(|| self.local_core(&before).map(|(_, core)| core.to_vec()))
                else {
                    return Ok(Some((move_id, before)));
                };
                cases.block(self.derivation, BlockingLemma { premises, ..BlockingLemma::default() });
            }
        }
        Ok(None)
    }

    /// Returns a new fact about one or two literals of `cube` that no move brings about.
    pub(super) fn exclusive_pair(&mut self, cube: &[Formula]) -> SearchResult<Option<BlockingLemma>> {
        let (holding, denied): (Vec<Formula>, Vec<Formula>) =
            cube.iter().partition(|&&literal| self.sweeper.first_states.never_holds(literal));
        let literals: Vec<Formula> = holding.iter().chain(&denied).copied().take(PAIRED).collect();
        for second in 0..literals.len() {
            for first in (0..holding.len().min(second + 1)).rev() {
                let mut pair: [Formula; 2] = [literals[first], literals[second]];
                pair.sort_unstable();
                let part: &[Formula] = &pair[usize::from(first == second)..];
                if self.open_pairs.contains(&pair) {
                    continue;
                }
                if self.find_predecessor(part, Scope::Near, |_, _, _| None)?.is_none() {
                    let limits = RegionLimits { scope: Scope::Near, effort: Effort::Pairs, limit: 0 };
                    self.open_pairs.insert(pair);
                    if let Some(Ok(())) = unless_limit(self.make_facts(vec![part.into()], limits))? {
                        return Ok(self.known_fact(cube));
                    }
                }
                self.open_pairs.insert(pair);
            }
        }
        Ok(None)
    }

    /// Returns a new fact about a part of `cube`. Each part that seems reachable leaves a hint.
    pub(super) fn exclude_by_a_part(
        &mut self,
        cube: &[Formula],
        pivot: Option<Formula>,
        hints: &mut Vec<Vec<u32>>,
    ) -> SearchResult<Option<BlockingLemma>> {
        if cube.len() <= WIDE {
            return self.exclusive_pair(cube);
        }
        for part in self.layout.narrowings(&self.derivation.terms, cube, pivot) {
            if let Some(fact) = self.exclusive_pair(&part)? {
                return Ok(Some(fact));
            }
            if self.guess(part, Scope::Near, GUESS_LIMIT, hints)? {
                return Ok(self.known_fact(cube));
            }
        }
        let first_states: &FirstStates<'_> = &self.sweeper.first_states;
        let is_shared =
            |literal: Formula| self.system.writers(literal.unsigned()).is_ok_and(|it| it.len() > WIDE);
        let mut seeds = cube.iter().filter(|&&it| first_states.never_holds(it) && is_shared(it)).take(WIDE);
        if let Some(trap) = seeds.find_map(|&seed| self.layout.trap(cube, seed))
            && self.guess(trap, Scope::Near, 1, &mut Vec::new())?
        {
            return Ok(self.known_fact(cube));
        }
        Ok(None)
    }

    /// Tries to prove `cube` unreachable within the limit, and tells whether that worked.
    fn guess(
        &mut self,
        cube: Cube,
        scope: Scope,
        limit: usize,
        hints: &mut Vec<Vec<u32>>,
    ) -> SearchResult<bool> {
        match unless_limit(self.make_facts(vec![cube], RegionLimits { scope, effort: Effort::Pairs, limit }))?
        {
            Some(Ok(())) => return Ok(true),
            Some(Err(moves)) => hints.push(moves),
            None => {}
        }
        Ok(false)
    }

    /// Returns a fact that rules out `cube`, which is one case of `givens`. Otherwise the candidate
    /// trace is a run to any of their cases, and then `moves`.
    pub(super) fn exclude(
        &mut self,
        cube: &Cube,
        pivot: Option<Formula>,
        givens: &[Formula],
        moves: &[u32],
    ) -> Attempt<BlockingLemma> {
        let Some(run) = self.run_into_or_sweep(cube, pivot, givens)? else {
            return self.known_fact(cube).ok_or(NoProof::Inconclusive);
        };
        let is_possible = self.sweeper.is_possible(&self.derivation.terms, &run, givens, moves);
        Err(if is_possible {
            NoProof::Candidate(CandidateTrace { run, then: moves.to_vec() })
        } else {
            NoProof::Inconclusive
        })
    }

    /// A guess about a whole group may cost the square of its size, and a sweep only its size.
    fn run_into_or_sweep(
        &mut self,
        cube: &Cube,
        pivot: Option<Formula>,
        givens: &[Formula],
    ) -> Attempt<Option<Vec<u32>>> {
        let (budget, moves): (&Budget, usize) = (self.budget, self.system.moves().len());
        if moves > MANY_MOVES && !self.has_swept {
            let attempt = || match self.run_into(cube, pivot, givens) {
                Err(NoProof::Limit(limit)) => Err(limit),
                other => Ok(other),
            };
            if let Some(attempt) = budget.turn(PATIENCE_PER_MOVE * moves as Work, attempt)? {
                return attempt;
            }
            (self.has_swept, self.is_resuming) = (true, true);
        }
        self.run_into(cube, pivot, givens)
    }

    /// Returns a run to one of the cases of `givens`, or `None` once a fact rules out `cube`.
    fn run_into(
        &mut self,
        cube: &Cube,
        pivot: Option<Formula>,
        givens: &[Formula],
    ) -> Attempt<Option<Vec<u32>>> {
        if self.meets_start(cube) {
            self.sweeper.start_in(&self.derivation.terms, cube);
            return Ok(Some(Vec::new()));
        }
        if std::mem::take(&mut self.is_resuming)
            && let Some(run) = self.sweeper.find(&self.derivation.terms, givens)?
        {
            return Ok(Some(run));
        }
        let mut hints: Vec<Vec<u32>> = Vec::new();
        if self.exclude_by_a_part(cube, pivot, &mut hints)?.is_some() {
            return Ok(None);
        }
        // A counter is a chain of cubes as long as it has states.
        let limit = 4 * GUESS_LIMIT + self.system.bits().len();
        if cube.len() <= WIDE && self.guess(Cube::clone(cube), Scope::Near, limit, &mut hints)? {
            return Ok(None);
        }
        if let Some(run) = self.sweeper.follow(&self.derivation.terms, &hints, givens)? {
            return Ok(Some(run));
        }
        for part in self.layout.phase_parts(&self.derivation.terms, cube) {
            if self.guess(part, Scope::Exact, WIDE, &mut hints)? {
                return Ok(None);
            }
        }
        hints.clear();
        if self.guess(Cube::clone(cube), Scope::Exact, GUESS_LIMIT, &mut hints)? {
            return Ok(None);
        }
        self.hard_cubes += 1;
        if hints.is_empty() && self.hard_cubes.is_power_of_two() {
            hints.extend(self.sweeper.find(&self.derivation.terms, givens)?);
        }
        match hints.pop() {
            Some(run) => Ok(Some(run)),
            None => self.ic3(cube, pivot),
        }
    }
}
