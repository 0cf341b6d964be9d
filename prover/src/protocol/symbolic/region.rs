//! Regions: the cubes in which something may fail, and their closure under moves taken backwards.

use anml_kernel::{Formula, Lemma, Move, Program, Step};

use super::cases::{BlockingLemma, CaseSplitter, Scope};
use super::cubes::{Cube, CubeSet, Entry, has};
use super::layout::{CLUSTER, WIDE};
use super::{Attempt, NoProof, SymbolicProver};

/// A cube of a region.
#[derive(Clone)]
pub(super) struct BadCube {
    /// The conjunction of its literals.
    pub(super) formula: Formula,
    /// The moves that lead from it to the failure.
    pub(super) moves: Vec<u32>,
}

pub(super) type Region = CubeSet<BadCube>;

/// How hard to try to show that a cube is unreachable, before it joins a region.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effort {
    /// No cube may join. Only known facts count.
    Facts,
    /// Each cube joins by those of its literals that this locality has no state for.
    Local(usize),
    /// Looks for two literals that no move brings together.
    Pairs,
    /// Also narrows a long cube.
    Narrowing,
    /// No cube may join: each is shown to be unreachable, or is reached.
    Full,
}

/// How far a region may grow.
#[derive(Clone, Copy)]
pub(super) struct RegionLimits {
    pub(super) scope: Scope,
    pub(super) effort: Effort,
    pub(super) limit: usize,
}

/// A formula that excludes a region, with the lemmas that tie it to the cubes.
pub(super) struct Outside {
    pub(super) formula: Formula,
    pub(super) splits: Vec<Lemma>,
    pub(super) join: Lemma,
}

impl SymbolicProver<'_> {
    pub(super) fn add_to<'r>(
        &mut self,
        region: &'r mut Region,
        cube: Cube,
        moves: &[u32],
    ) -> &'r Entry<BadCube> {
        let formula = self.terms().and(&cube[..]);
        region.insert(cube, BadCube { formula, moves: moves.to_vec() })
    }

    /// Grows `region` until it has every reachable state that holds `givens`, from which `moves`
    /// lead to the failure. The lemma is `givens ⊢` some of its cubes.
    pub(super) fn grow_region(
        &mut self,
        givens: &[Formula],
        moves: &[u32],
        region: &mut Region,
        limits: RegionLimits,
    ) -> Attempt<Lemma> {
        let mut cases = CaseSplitter::new(givens, limits.scope, true);
        loop {
            let mut cube: Cube = match self.next_case(&mut cases)? {
                Ok(cube) => cube,
                Err(lemma) => return Ok(lemma),
            };
            let known: Option<BlockingLemma> = self.known_fact(&cube).or_else(|| {
                let Entry { cube: wider, value: bad } = region.around(&cube).next()?;
                Some(self.escape(wider, bad))
            });
            self.charge_steps(region.compared.take() + self.facts.compared.take())?;
            let found: Option<BlockingLemma> = match (known, limits.effort) {
                (Some(known), _) => Some(known),
                (None, Effort::Local(locality)) => {
                    cube = self
                        .localities
                        .as_ref()
                        .and_then(|it| it.core(locality, &cube))
                        .ok_or(NoProof::Inconclusive)?;
                    None
                }
                (None, _) if let Some(fact) = self.local_fact(&cube)? => Some(fact),
                (None, Effort::Facts) => return Err(NoProof::Inconclusive),
                (None, Effort::Pairs) => self.exclusive_pair(&cube)?,
                (None, Effort::Narrowing) => self.exclude_by_a_part(&cube, cases.pivot(), &mut Vec::new())?,
                (None, Effort::Full) => Some(self.exclude(&cube, cases.pivot(), givens, moves)?),
            };
            let blocking: BlockingLemma = match found {
                Some(blocking) => blocking,
                None if region.entries.len() >= limits.limit => return Err(NoProof::Inconclusive),
                None => {
                    let Entry { cube, value: bad } = self.add_to(region, cube, moves);
                    self.escape(cube, bad)
                }
            };
            cases.block(self.derivation, blocking);
        }
    }

    fn escape(&mut self, cube: &[Formula], bad: &BadCube) -> BlockingLemma {
        BlockingLemma {
            premises: cube.to_vec(),
            escapes: vec![bad.formula],
            lemma: self.derivation.join(bad.formula),
        }
    }

    pub(super) fn outside(&mut self, region: &Region) -> Outside {
        let denials: Vec<Formula> = region.entries.iter().map(|entry| !entry.value.formula).collect();
        let formula = self.terms().and(denials);
        Outside { formula, splits: self.derivation.splits(formula), join: self.derivation.join(formula) }
    }

    /// Adds the states from which moves, made where `test` holds, lead into `region`. With
    /// `stops_at_start`, it ends with the moves from the first cube that the start is in. Otherwise
    /// its lemmas give `[step]¬C` for each cube `C`, from `test` and that no cube holds.
    pub(super) fn close_under_step(
        &mut self,
        region: &mut Region,
        test: Formula,
        limits: RegionLimits,
        stops_at_start: bool,
    ) -> Attempt<Result<Vec<Lemma>, Vec<u32>>> {
        let mut lemmas: Vec<Lemma> = vec![self.truth];
        let mut next: usize = 0;
        let mut looked_at: usize = 0;
        while let Some(Entry { cube, value: bad }) = region.entries.get(next).cloned() {
            let mut upkeep: Vec<Formula> = Vec::new();
            let mut entrances = self.layout.entrances(&cube).into_iter();
            loop {
                let unseen = &region.entries[std::mem::replace(&mut looked_at, region.entries.len())..];
                if stops_at_start
                    && let Some(first) = unseen.iter().find(|entry| self.meets_start(&entry.cube))
                {
                    self.sweeper.start_in(&self.derivation.terms, &first.cube);
                    return Ok(Err(first.value.moves.clone()));
                }
                let Some(move_id) = entrances.next() else { break };
                let entry: Formula = self.leading_to(move_id, bad.formula)?;
                let mut givens: Vec<Formula> = vec![test, entry];
                if let Some(written) = self.written_part(&cube, move_id, limits.scope) {
                    let neither = self.terms().and([written, !written]);
                    let splits: Vec<Lemma> = self.derivation.splits(neither);
                    lemmas.push(self.derivation.resolve([!neither], splits));
                    givens.push(!neither);
                }
                lemmas.push(self.grow_region(
                    &givens,
                    &[&[move_id], &bad.moves[..]].concat(),
                    region,
                    limits,
                )?);
                upkeep.push(!entry);
            }
            lemmas.extend(self.join_all(upkeep));
            lemmas.push(self.derivation.add(Step::Keep(!bad.formula)));
            next += 1;
        }
        Ok(Ok(lemmas))
    }

    /// Returns what a small move writes of a long cube. The states before the move either hold that,
    /// and are in the cube already, or do not. Left open, it would lead to a cube for each set of
    /// members.
    pub(super) fn written_part(&mut self, cube: &[Formula], move_id: u32, scope: Scope) -> Option<Formula> {
        let Move { writes, .. } = &self.system.moves()[move_id as usize];
        if scope != Scope::Exact || cube.len() <= WIDE || writes.len() > CLUSTER {
            return None;
        }
        let is_sure = |literal: &Formula| self.system.value_after(move_id, literal.unsigned()) != Ok(None);
        let written: Vec<Formula> =
            writes.iter().filter_map(|write| write.literal()).filter(is_sure).collect();
        let written: Formula = self.terms().all(written.into_iter().filter(|&literal| has(cube, literal)));
        (written != Formula::TRUE).then_some(written)
    }

    /// Returns the lemma that joins `parts` as the kernel folds them, unless fewer than two are left.
    pub(super) fn join_all(&mut self, mut parts: Vec<Formula>) -> Option<Lemma> {
        parts.retain(|&part| part != Formula::TRUE);
        let is_compound = parts.len() > 1 && !parts.contains(&Formula::FALSE);
        let all = self.terms().all(parts);
        is_compound.then(|| self.derivation.join(all))
    }

    /// Proves `J ⊢ [program]J`, or `J, test ⊢ [program]J`, for the outside `J` of a closed region.
    pub(super) fn stays_outside(
        &mut self,
        outside: &Outside,
        test: Formula,
        program: Program,
        lemmas: Vec<Lemma>,
    ) -> Lemma {
        let kept = self.terms().boxed(program, outside.formula);
        let joined: Lemma = self.derivation.boxed(program, outside.formula, outside.join);
        let clause: Vec<Formula> =
            [!outside.formula, kept].into_iter().chain((test != Formula::TRUE).then_some(!test)).collect();
        self.derivation.resolve(clause, [&outside.splits[..], &lemmas, &[joined]].concat())
    }
}
