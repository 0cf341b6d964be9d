//! Regions: the cubes in which something may fail, and their closure under moves taken backwards.

use anml_kernel::{Formula, Lemma, Move, Program, Step};

use super::cases::{Cases, Disposal, Scope};
use super::cubes::{Cube, Cubes, has, holds_at_start};
use super::layout::{CLUSTER, WIDE};
use super::{Attempt, Reasoner, Setback};

/// A cube of a region.
#[derive(Clone)]
pub(super) struct Bad {
    /// The conjunction of its literals.
    pub(super) formula: Formula,
    /// The moves that lead from it to the failure.
    pub(super) moves: Vec<u32>,
}

pub(super) type Region = Cubes<Bad>;

/// How hard to try to show that a cube is unreachable, before it joins a region.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effort {
    /// No cube may join. Only known facts count.
    Facts,
    /// Looks for two literals that no move brings together.
    Pairs,
    /// Also narrows a long cube.
    Narrowing,
    /// No cube may join: each is shown to be unreachable, or is reached.
    Full,
}

/// How far a region may grow.
#[derive(Clone, Copy)]
pub(super) struct Growth {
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

impl Reasoner<'_> {
    pub(super) fn add_to<'r>(
        &mut self,
        region: &'r mut Region,
        cube: Cube,
        moves: &[u32],
    ) -> &'r (Cube, Bad) {
        let formula = self.terms().and(&cube[..]);
        region.insert(cube, Bad { formula, moves: moves.to_vec() })
    }

    /// Grows `region` until it has every reachable state that holds `givens`, from which `moves`
    /// lead to the failure. The lemma is `givens ⊢` some of its cubes.
    pub(super) fn spread(
        &mut self,
        givens: &[Formula],
        moves: &[u32],
        region: &mut Region,
        growth: Growth,
    ) -> Attempt<Lemma> {
        let mut cases = Cases::new(givens, growth.scope, true);
        loop {
            let cube: Cube = match self.next_case(&mut cases)? {
                Ok(cube) => cube,
                Err(lemma) => return Ok(lemma),
            };
            let known: Option<Disposal> = self.known_fact(&cube).or_else(|| {
                let (wider, bad): &(Cube, Bad) = region.around(&cube).next()?;
                Some(self.escape(wider, bad))
            });
            let found: Option<Disposal> = match (known, growth.effort) {
                (Some(known), _) => Some(known),
                (None, Effort::Facts) => return Err(Setback::Unsure),
                (None, Effort::Pairs) => self.exclusive_pair(&cube)?,
                (None, Effort::Narrowing) => self.exclude_by_a_part(&cube, cases.pivot(), &mut Vec::new())?,
                (None, Effort::Full) => Some(self.exclude(&cube, cases.pivot(), givens, moves)?),
            };
            let disposal: Disposal = match found {
                Some(disposal) => disposal,
                None if region.entries.len() >= growth.limit => return Err(Setback::Unsure),
                None => {
                    let (cube, bad): &(Cube, Bad) = self.add_to(region, cube, moves);
                    self.escape(cube, bad)
                }
            };
            cases.dispose(self.derivation, disposal);
        }
    }

    fn escape(&mut self, cube: &[Formula], bad: &Bad) -> Disposal {
        Disposal {
            premises: cube.to_vec(),
            escapes: vec![bad.formula],
            lemma: self.derivation.join(bad.formula),
        }
    }

    pub(super) fn outside(&mut self, region: &Region) -> Outside {
        let denials: Vec<Formula> = region.entries.iter().map(|entry| !entry.1.formula).collect();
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
        growth: Growth,
        stops_at_start: bool,
    ) -> Attempt<Result<Vec<Lemma>, Vec<u32>>> {
        let mut lemmas: Vec<Lemma> = vec![self.truth];
        let mut next: usize = 0;
        let mut looked_at: usize = 0;
        while let Some((cube, bad)) = region.entries.get(next).cloned() {
            let mut upkeep: Vec<Formula> = Vec::new();
            let mut entrances = self.layout.entrances(&cube).into_iter();
            loop {
                let unseen = &region.entries[std::mem::replace(&mut looked_at, region.entries.len())..];
                if stops_at_start && let Some(first) = unseen.iter().find(|entry| holds_at_start(&entry.0)) {
                    return Ok(Err(first.1.moves.clone()));
                }
                let Some(made) = entrances.next() else { break };
                let entry: Formula = self.leading_to(made, bad.formula)?;
                let mut givens: Vec<Formula> = vec![test, entry];
                if let Some(written) = self.written_part(&cube, made, growth.scope) {
                    let neither = self.terms().and([written, !written]);
                    let splits: Vec<Lemma> = self.derivation.splits(neither);
                    lemmas.push(self.derivation.resolve([!neither], splits));
                    givens.push(!neither);
                }
                lemmas.push(self.spread(&givens, &[&[made], &bad.moves[..]].concat(), region, growth)?);
                upkeep.push(!entry);
            }
            lemmas.extend(self.join_all(upkeep).1);
            lemmas.push(self.derivation.add(Step::Keep(!bad.formula)));
            next += 1;
        }
        Ok(Ok(lemmas))
    }

    /// Returns what a small move writes of a long cube. The states before the move either hold that,
    /// and are in the cube already, or do not. Left open, it would lead to a cube for each set of
    /// members.
    pub(super) fn written_part(&mut self, cube: &[Formula], made: u32, scope: Scope) -> Option<Formula> {
        let Move { enters, leaves, .. } = &self.protocol.moves()[made as usize];
        if scope != Scope::Exact || cube.len() <= WIDE || enters.len() + leaves.len() > CLUSTER {
            return None;
        }
        let written = enters.iter().copied().chain(leaves.iter().map(|&state| !state));
        Some(self.terms().all(written.filter(|&literal| has(cube, literal))))
    }

    /// Returns the conjunction as the kernel folds it, and the lemma that joins it if it has several
    /// parts.
    pub(super) fn join_all(&mut self, mut parts: Vec<Formula>) -> (Formula, Option<Lemma>) {
        parts.retain(|&part| part != Formula::TRUE);
        let is_compound = parts.len() > 1 && !parts.contains(&Formula::FALSE);
        let all = self.terms().all(parts);
        (all, is_compound.then(|| self.derivation.join(all)))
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
