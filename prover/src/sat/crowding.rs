//! Finds clauses whose options exclude each other so often that they cannot all be met.
//!
//! Each clause is a *pigeon*, and options that exclude each other pairwise are a *hole*. If some pigeons have fewer holes
//! than they are many, resolution takes exponentially long to see it. A matching sees it at once (Hall).

use anml_kernel::Lemma;
use rustc_hash::FxHashSet;

use super::{Core, Lit, Progress, ProofLog, Solver};
use crate::budget::{Budget, SearchResult};

/// Resolution does well enough on clauses that are shorter.
const LEAST_OPTIONS: usize = 5;
/// The table of exclusions is quadratic in this.
const MOST_OPTIONS: usize = 2000;

/// One more pigeon than holes, under the `assumptions`.
pub(crate) struct Crowding {
    pub(crate) assumptions: Vec<Lit>,
    /// For each pigeon, its option in each hole.
    pub(crate) options: Vec<Vec<Option<Lit>>>,
    /// For each pigeon, the lemma that it takes one of those.
    pub(crate) placements: Vec<Lemma>,
    /// By hole, pigeon and earlier pigeon, the lemma that they are not both there, if both could be.
    pub(crate) exclusions: Vec<Vec<Vec<Option<Lemma>>>>,
}

#[derive(Clone, Copy)]
struct Choice {
    literal: Lit,
    pigeon: usize,
}

/// Looks for a matching of pigeons to holes.
struct Matcher<'a, L> {
    solver: &'a mut Solver,
    log: &'a mut L,
    budget: &'a Budget,
    assumptions: Vec<Lit>,
    /// Those of one pigeon stand together.
    choices: Vec<Choice>,
    excludes: Vec<Vec<bool>>,
}

impl Solver {
    /// Learns that the assumptions clash, if `clauses` are crowded under them. Otherwise their next try is a matching.
    /// The trail must be that of just the assumptions.
    pub(super) fn count(
        &mut self,
        mut clauses: Vec<Vec<Lit>>,
        log: &mut impl ProofLog,
        budget: &Budget,
    ) -> SearchResult<()> {
        clauses.retain(|clause| clause.len() >= LEAST_OPTIONS);
        clauses.sort_by_key(|clause| std::cmp::Reverse(clause.len()));
        let (mut choices, mut used): (Vec<Choice>, FxHashSet<usize>) = Default::default();
        for clause in clauses {
            let pigeon: usize = choices.last().map_or(0, |last| last.pigeon + 1);
            if choices.len() + clause.len() <= MOST_OPTIONS
                && clause.iter().all(|literal| !used.contains(&literal.variable()))
            {
                used.extend(clause.iter().map(|literal| literal.variable()));
                choices.extend(clause.into_iter().map(|literal| Choice { literal, pigeon }));
            }
        }
        if choices.last().is_none_or(|last| last.pigeon < LEAST_OPTIONS) {
            return Ok(());
        }
        let (assumptions, progress) = (self.assumptions.clone(), std::mem::take(&mut self.progress));
        let mut matcher = Matcher { solver: self, log, budget, assumptions, choices, excludes: Vec::new() };
        let is_matched: SearchResult<bool> = matcher.run();
        let assumptions: Vec<Lit> = matcher.assumptions;
        self.assume(&assumptions);
        (self.progress, self.kept) = (Progress { is_matched: is_matched == Ok(true), ..progress }, None);
        is_matched.map(drop)
    }
}

impl<L: ProofLog> Matcher<'_, L> {
    /// Tells whether it has found a matching.
    fn run(&mut self) -> SearchResult<bool> {
        if !self.find_exclusions()? {
            return Ok(false);
        }
        let holes: Vec<usize> = self.holes();
        let mut sitters: Vec<Option<usize>> = vec![None; self.choices.len()];
        for pigeon in 0..=self.choices[self.choices.len() - 1].pigeon {
            let mut is_tried: Vec<bool> = vec![false; sitters.len()];
            if !self.seat(pigeon, &holes, &mut sitters, &mut is_tried) {
                let full: Vec<usize> = (0..sitters.len()).filter(|&hole| is_tried[hole]).collect();
                let seated = full.iter().filter_map(|&hole| Some(self.choices[sitters[hole]?].pigeon));
                return self.refute(&Vec::from_iter(seated.chain([pigeon])), &full, &holes).map(|()| false);
            }
        }
        self.solver.assume(&self.assumptions);
        for (at, choice) in self.choices.iter().enumerate() {
            self.solver.trail.prefer(choice.literal.negated_if(sitters[holes[at]] != Some(at)));
        }
        Ok(true)
    }

    fn clash(&mut self, literals: &[Lit]) -> SearchResult<Option<Core>> {
        let asked: Vec<Lit> = [&self.assumptions, literals].concat();
        self.solver.propagate(&asked, self.log, self.budget)
    }

    /// Returns `false` if the first pigeon shows that this is not worth it.
    fn find_exclusions(&mut self) -> SearchResult<bool> {
        let count: usize = self.choices.len();
        self.excludes = vec![vec![false; count]; count];
        let first: usize = self.choices.partition_point(|choice| choice.pigeon == 0);
        for one in 0..count {
            self.budget.spend(count as u64 / 256)?;
            let is_dead: bool = self.clash(&[self.choices[one].literal])?.is_some();
            for other in 0..count {
                if is_dead || self.solver.trail.is_false(self.choices[other].literal) {
                    self.exclude(one, other);
                }
            }
            if one + 1 == first && self.excludes[..first].iter().all(|row| !row.contains(&true)) {
                return Ok(false);
            }
        }
        // Two options may clash only once both are propagated. They are tried if a third excludes both.
        for one in 0..count {
            self.budget.spend(count as u64 / 16)?;
            let mut is_near: Vec<bool> = vec![!self.excludes[one].contains(&true); count];
            for between in (0..count).filter(|&between| self.excludes[one][between]) {
                is_near.iter_mut().zip(&self.excludes[between]).for_each(|(near, &far)| *near |= far);
            }
            for other in (0..count).filter(|&other| is_near[other]) {
                let (own, rival): (Choice, Choice) = (self.choices[one], self.choices[other]);
                if own.pigeon != rival.pigeon
                    && !self.excludes[one][other]
                    && self.clash(&[own.literal, rival.literal])?.is_some()
                {
                    self.exclude(one, other);
                }
            }
        }
        Ok(true)
    }

    fn exclude(&mut self, one: usize, other: usize) {
        let are_rivals: bool = self.choices[one].pigeon != self.choices[other].pigeon;
        (self.excludes[one][other], self.excludes[other][one]) = (are_rivals, are_rivals);
    }

    /// Returns the hole of each choice, which is named by its first.
    fn holes(&self) -> Vec<usize> {
        let mut holes: Vec<Option<usize>> = vec![None; self.choices.len()];
        for first in 0..holes.len() {
            if holes[first].is_some() {
                continue;
            }
            let mut members: Vec<usize> = Vec::new();
            for (next, hole) in holes.iter_mut().enumerate().skip(first) {
                if hole.is_none() && members.iter().all(|&member| self.excludes[member][next]) {
                    *hole = Some(first);
                    members.push(next);
                }
            }
        }
        holes.into_iter().flatten().collect()
    }

    fn choices_of(&self, pigeon: usize) -> std::ops::Range<usize> {
        let before = |pigeon: usize| self.choices.partition_point(|choice| choice.pigeon < pigeon);
        before(pigeon)..before(pigeon + 1)
    }

    /// Finds a pigeon a hole, moving others on if need be. `sitters` has the choice that takes each hole.
    fn seat(
        &self,
        pigeon: usize,
        holes: &[usize],
        sitters: &mut [Option<usize>],
        is_tried: &mut [bool],
    ) -> bool {
        self.choices_of(pigeon).any(|choice| {
            let hole: usize = holes[choice];
            let is_free: bool = !std::mem::replace(&mut is_tried[hole], true)
                && sitters[hole]
                    .is_none_or(|it| self.seat(self.choices[it].pigeon, holes, sitters, is_tried));
            if is_free {
                sitters[hole] = Some(choice);
            }
            is_free
        })
    }

    fn refute(&mut self, pigeons: &[usize], full: &[usize], holes: &[usize]) -> SearchResult<()> {
        let options_of = |&pigeon: &usize| -> Vec<Option<Lit>> {
            let within = |&hole: &usize| self.choices_of(pigeon).find(|&choice| holes[choice] == hole);
            full.iter().map(|hole| within(hole).map(|choice| self.choices[choice].literal)).collect()
        };
        let options: Vec<Vec<Option<Lit>>> = pigeons.iter().map(options_of).collect();
        let mut cited: FxHashSet<Lit> = FxHashSet::default();
        let mut lemma_against = |matcher: &mut Self, literals: &[Lit]| -> SearchResult<Lemma> {
            let core: Core = matcher.clash(literals)?.expect("propagation has refuted them before");
            cited.extend(core.assumptions);
            Ok(core.lemma)
        };
        let mut placements: Vec<Lemma> = Vec::new();
        let mut exclusions: Vec<Vec<Vec<Option<Lemma>>>> = vec![vec![Vec::new(); pigeons.len()]; full.len()];
        for (pigeon, own) in options.iter().enumerate() {
            placements.push(lemma_against(self, &Vec::from_iter(own.iter().flatten().map(|&it| !it)))?);
            for (hole, option) in own.iter().enumerate() {
                for earlier in &options[..pigeon] {
                    let pair: Option<[Lit; 2]> = option.zip(earlier[hole]).map(Into::into);
                    exclusions[hole][pigeon].push(pair.map(|it| lemma_against(self, &it)).transpose()?);
                }
            }
        }
        let assumptions: Vec<Lit> = self.assumptions.iter().copied().filter(|it| cited.remove(it)).collect();
        let mut clause: Vec<Lit> = assumptions.iter().map(|&assumption| !assumption).collect();
        let lemma: Lemma = self.log.count(&Crowding { assumptions, options, placements, exclusions });
        self.solver.add_clause(&mut clause, lemma, self.log);
        Ok(())
    }
}
