//! Makes guesses at invariants and rankings into an argument that no state of a small size breaks.
//!
//! Each failure must be ruled out by the guesses, and each guess that this needs must be kept by the moves. A state
//! that breaks one of these is told from the samples by a further guess. If it cannot be, it is taken for reachable,
//! and what follows it becomes a sample, which kills the guesses that were wrong.

use std::rc::Rc;

use anml_elaborate::parametric::Hints;
use anml_kernel::parametric::{Ending, Instance, Predicate, Predicates, Reason, Tail};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::finite::{Finder, Found};
use super::ranking::{Ranker, cuts};
use super::samples::{Failing, Sample, Sampler};
use super::views::Guess;
use crate::budget::{Budget, SearchResult};
use crate::verdict::Measure;

/// After a guess has proved wrong, the samples get so many further rounds.
const FURTHER_ROUNDS: usize = 6;

struct Lemma {
    location: usize,
    predicate: Predicate,
    is_alive: bool,
    /// It has been tried on so many samples.
    tried: usize,
}

/// What must hold in no state of a location, and why.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Duty {
    location: usize,
    failure: Predicate,
    source: Source,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    Claim,
    /// The edge at this position breaks a lemma.
    Edge(usize),
    Ranking,
}

/// No state of the first so many sizes breaks a duty, given some lemmas.
#[derive(Clone, Default)]
struct Progress {
    sizes: usize,
    support: Vec<usize>,
}

/// Why there is no argument with these features.
pub(super) enum Setback {
    Failing(Failing),
    Unranked,
}

pub(super) struct Induction<'a> {
    pub(super) predicates: &'a mut Predicates,
    sampler: Sampler<'a>,
    hints: &'a Hints,
    /// It joins the ranks that read as one, which may take further invariants.
    is_for_reading: bool,
    budget: &'a Budget,
    finders: Vec<Finder>,
    lemmas: Vec<Lemma>,
    /// For each lemma that has been needed.
    upkeep: FxHashMap<usize, Vec<Duty>>,
    progress: FxHashMap<(usize, Predicate), Progress>,
    /// For each location. There are none while they are still to be found.
    measures: Vec<Option<Vec<Measure>>>,
}

impl<'a> Induction<'a> {
    pub(super) fn new(
        predicates: &'a mut Predicates,
        sampler: Sampler<'a>,
        hints: &'a Hints,
        is_for_reading: bool,
        budget: &'a Budget,
    ) -> Self {
        let locations = 0..sampler.locations.len();
        let usable =
            hints.invariants.iter().filter(|&&it| it != Predicate::TRUE && predicates.members(it).is_empty());
        let given = |location: usize| {
            usable.clone().map(move |&predicate| Lemma { location, predicate, is_alive: true, tried: 0 })
        };
        let mut lemmas: Vec<Lemma> = locations.clone().flat_map(given).collect();
        // What is to hold along a cycle has held on entering it, which no guess about one or two members may say.
        for (location, entry) in
            sampler.outline.locations.iter().enumerate().filter(|it| it.1.cycle.is_some())
        {
            let is_about_named =
                |it: &&Predicate| predicates.members(**it).iter().all(|it| entry.named.contains(it));
            let claimed = entry.failures.iter().filter(is_about_named);
            lemmas.extend(claimed.map(|&failure| Lemma {
                location,
                predicate: !failure,
                is_alive: true,
                tried: 0,
            }));
        }
        let mut induction = Self {
            lemmas,
            measures: vec![None; locations.len()],
            predicates,
            sampler,
            hints,
            is_for_reading,
            budget,
            finders: Vec::new(),
            upkeep: FxHashMap::default(),
            progress: FxHashMap::default(),
        };
        induction.try_lemmas();
        induction
    }

    /// From now on no state of this size may break the argument either.
    pub(super) fn add_size(&mut self, instance: Instance) {
        self.finders.push(Finder::new(instance));
    }

    /// Returns the lemmas that the argument needs.
    pub(super) fn settle(&mut self) -> SearchResult<Result<IndexSet<usize>, Setback>> {
        loop {
            if let Some(failing) = self.sampler.failing.take() {
                return Ok(Err(Setback::Failing(failing)));
            }
            let Some(duties) = self.first_duties()? else { return Ok(Err(Setback::Unranked)) };
            let (duty, sample): (Duty, Sample) = match self.discharge(duties, true)? {
                Ok(needed) => return Ok(Ok(needed)),
                Err(broken) => broken,
            };
            self.accept(duty, sample);
            self.sampler.explore(self.predicates, FURTHER_ROUNDS, self.budget)?;
            self.try_lemmas();
        }
    }

    /// Returns the needed lemmas, without those that the others can stand in for.
    pub(super) fn fewest(&mut self, mut needed: IndexSet<usize>) -> SearchResult<IndexSet<usize>> {
        let Some(duties) = self.first_duties()? else { return Ok(needed) };
        let mut candidates: Vec<usize> = needed.iter().copied().collect();
        candidates.sort_unstable_by(|one, other| other.cmp(one));
        for spare in candidates {
            if needed.contains(&spare) {
                self.lemmas
                    .iter_mut()
                    .enumerate()
                    .for_each(|(at, lemma)| lemma.is_alive = at != spare && needed.contains(&at));
                needed = self.discharge(duties.clone(), false)?.unwrap_or(needed);
            }
        }
        self.lemmas.iter_mut().enumerate().for_each(|(at, lemma)| lemma.is_alive = needed.contains(&at));
        Ok(needed)
    }

    /// Returns the reason of each location, with the measures that its cuts are made of.
    pub(super) fn reasons(&mut self, needed: &IndexSet<usize>) -> (Vec<Reason>, Vec<Vec<Measure>>) {
        let measures: Vec<Vec<Measure>> =
            self.measures.iter().map(|it| it.clone().unwrap_or_default()).collect();
        let reason = |(location, measures): (usize, &Vec<Measure>)| {
            let own = self
                .lemmas
                .iter()
                .enumerate()
                .filter(|(at, lemma)| lemma.location == location && needed.contains(at));
            Reason {
                invariants: own.map(|it| it.1.predicate).collect(),
                cuts: cuts(self.predicates, measures),
            }
        };
        (measures.iter().enumerate().map(reason).collect(), measures)
    }

    /// Lists each duty that needs no other lemmas, as the conjuncts that clash in it.
    pub(super) fn cases(&self, needed: &IndexSet<usize>) -> Vec<Vec<Predicate>> {
        let is_current = |progress: &Progress| {
            progress.sizes == self.finders.len() && progress.support.iter().all(|it| needed.contains(it))
        };
        let each =
            self.progress.iter().filter(|entry| is_current(entry.1)).map(|(&(_, failure), progress)| {
                let lemmas = progress.support.iter().map(|&lemma| self.lemmas[lemma].predicate);
                lemmas.chain(self.predicates.conjuncts(failure)).collect()
            });
        each.collect()
    }

    /// Lists the failures of the outline and of the rankings. Returns nothing if a cycle has no ranking.
    fn first_duties(&mut self) -> SearchResult<Option<Vec<Duty>>> {
        let (template, outline, mut duties) =
            (self.sampler.template, self.sampler.outline, Vec::<Duty>::new());
        for (location, entry) in outline.locations.iter().enumerate() {
            duties.extend(entry.failures.iter().map(|&failure| Duty {
                location,
                failure,
                source: Source::Claim,
            }));
            let Some(cycle) = entry.cycle.as_ref().filter(|cycle| cycle.ending != Ending::Unasked) else {
                continue;
            };
            if self.measures[location].is_none() {
                let collection = &mut self.sampler.locations[location];
                let mut ranker =
                    Ranker::new(self.predicates, template, (cycle, &entry.named), collection, self.budget);
                let all: Vec<usize> = ranker.transitions(|_| true);
                let Ok(measures) = ranker.measures(&all, &self.hints.ranks)? else { return Ok(None) };
                let is_merged: bool = self.is_for_reading && self.hints.ranks.is_empty();
                self.measures[location] =
                    Some(if is_merged { ranker.merged(measures, &all) } else { measures });
            }
            let (mut tail, mut failures) =
                (Tail::new(self.predicates, template, cycle), Vec::<Predicate>::new());
            for cut in cuts(self.predicates, self.measures[location].as_deref().unwrap_or_default()) {
                failures.extend(self.budget.explained(tail.cut(self.predicates, cut))?);
            }
            failures.extend(tail.moves());
            duties.extend(failures.into_iter().map(|failure| Duty {
                location,
                failure,
                source: Source::Ranking,
            }));
        }
        Ok(Some(duties))
    }

    /// Lists what the edges into its location must not do to a lemma.
    fn upkeep(&mut self, lemma: usize) -> Vec<Duty> {
        let (Lemma { location, predicate, .. }, sampler) = (&self.lemmas[lemma], &self.sampler);
        let duties = self.upkeep.entry(lemma).or_insert_with(|| {
            let edges = sampler.outline.edges.iter().enumerate().filter(|it| it.1.to == *location);
            let duties = edges.filter_map(|(at, edge)| {
                let command = edge.command.map(|command| &sampler.template.commands[command]);
                let arrives: Predicate =
                    command.map_or(*predicate, |it| it.before(self.predicates, *predicate));
                let failure: Predicate = self.predicates.all([edge.condition, !arrives]);
                self.budget.charge(2 + u64::from(self.predicates.extent(*predicate).weight) / 4);
                (edge.from != edge.to || arrives != *predicate).then_some(Duty {
                    location: edge.from,
                    failure,
                    source: Source::Edge(at),
                })
            });
            duties.collect()
        });
        duties.clone()
    }

    /// Returns the lemmas that some duties need, with their own duties. Or else it returns a duty and a state that
    /// breaks it, which no new lemma rules out.
    fn discharge(
        &mut self,
        mut pending: Vec<Duty>,
        may_guess: bool,
    ) -> SearchResult<Result<IndexSet<usize>, (Duty, Sample)>> {
        let mut needed: IndexSet<usize> = IndexSet::new();
        pending.reverse();
        while let Some(duty) = pending.pop() {
            while let Some(mut sample) = self.counterexample(duty)? {
                if !may_guess || !self.guess(duty.location, &mut sample) {
                    return Ok(Err((duty, sample)));
                }
            }
            for lemma in self.progress[&(duty.location, duty.failure)].support.clone() {
                if needed.insert(lemma) {
                    pending.extend(self.upkeep(lemma));
                }
            }
        }
        Ok(Ok(needed))
    }

    fn counterexample(&mut self, Duty { location, failure, .. }: Duty) -> SearchResult<Option<Sample>> {
        let progress: &mut Progress = self.progress.entry((location, failure)).or_default();
        if progress.support.iter().any(|&lemma| !self.lemmas[lemma].is_alive) {
            *progress = Progress::default();
        }
        if failure == Predicate::FALSE || progress.sizes == self.finders.len() {
            return Ok(None);
        }
        let is_usable =
            |&at: &usize| self.lemmas[at].is_alive && [0, location].contains(&self.lemmas[at].location);
        let usable: Vec<usize> = (0..self.lemmas.len()).filter(is_usable).collect();
        let premises: Vec<Predicate> = usable.iter().map(|&at| self.lemmas[at].predicate).collect();
        for finder in &mut self.finders[progress.sizes..] {
            let named = &self.sampler.outline.locations[location].named;
            match finder.find(self.predicates, failure, &premises, named, self.budget)? {
                Found::None(support) => progress.support.extend(support.into_iter().map(|at| usable[at])),
                Found::State(state, valuation) => {
                    return Ok(Some(Sample {
                        instance: Rc::new(finder.instance.clone()),
                        state,
                        valuation,
                        is_real: false,
                    }));
                }
            }
            progress.sizes += 1;
        }
        Ok(None)
    }

    /// Adds a lemma that rules a state out, if the samples allow one. One about all reachable states is preferred,
    /// even at twice the cost, since it has more samples behind it.
    fn guess(&mut self, location: usize, Sample { instance, state, valuation, .. }: &mut Sample) -> bool {
        let mut best: Option<(usize, Guess)> = None;
        for location in IndexSet::from([0, location]) {
            let bound: u32 = best.as_ref().map_or(u32::MAX / 2, |it| it.1.cost / 2);
            let views = &self.sampler.locations[location].views;
            best = views
                .separate(self.predicates, (instance, state, valuation), bound, self.budget)
                .map(|it| (location, it))
                .or(best);
        }
        let Some((location, guess)) = best else { return false };
        let tried: usize = self.sampler.locations[location].samples.len();
        self.lemmas.push(Lemma { location, predicate: guess.invariant, is_alive: true, tried });
        true
    }

    /// Takes a state that breaks a duty for reachable.
    fn accept(&mut self, duty: Duty, mut sample: Sample) {
        let (sampler, location) = (&mut self.sampler, duty.location);
        match duty.source {
            Source::Claim => sampler.failing = Some(Failing { sample, failure: duty.failure }),
            Source::Edge(at) => {
                sampler.take(self.predicates, &sampler.outline.edges[at], &mut sample, true, self.budget)
            }
            Source::Ranking => {
                sampler.add(self.predicates, location, sample.clone(), true, self.budget);
                for edge in sampler.outline.edges.iter().filter(|edge| [edge.from, edge.to] == [location; 2])
                {
                    if sample.satisfies(self.predicates, edge.condition) {
                        sampler.take(self.predicates, edge, &mut sample, false, self.budget);
                    }
                }
                self.measures[location] = None;
            }
        }
    }

    /// Kills the lemmas that a new sample breaks.
    fn try_lemmas(&mut self) {
        for lemma in self.lemmas.iter_mut().filter(|lemma| lemma.is_alive) {
            let samples: &mut [Sample] = &mut self.sampler.locations[lemma.location].samples;
            self.budget.charge(((samples.len() - lemma.tried) / 4) as u64);
            lemma.is_alive = samples[lemma.tried..]
                .iter_mut()
                .all(|sample| sample.satisfies(self.predicates, lemma.predicate));
            lemma.tried = samples.len();
        }
    }
}
