//! Guesses how a target can be reached at every size.

use std::collections::VecDeque;

use anml_kernel::parametric::{Location, Member, Plan, Predicate, Predicates, Stage, State, Template};
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::ranking::Ranker;
use super::samples::{Collection, Sample};
use crate::budget::{Budget, SearchResult, Work};

const MAX_SUBSETS: usize = 40;
/// A plan in stages is tried on so many states at once, and so many ways are tried.
const MAX_ENTRIES: usize = 24;
const MAX_WAYS: usize = 6000;

/// The location has a target and a cycle.
pub(super) struct Planner<'a> {
    pub(super) predicates: &'a mut Predicates,
    pub(super) template: &'a Template,
    pub(super) location: &'a Location,
    pub(super) collection: &'a mut Collection,
    pub(super) budget: &'a Budget,
}

/// Some of the moves of one command, which are taken once or for as long as they can be.
#[derive(Clone, Copy)]
struct Sweep {
    command: usize,
    taken: Predicate,
    is_repeated: bool,
}

impl Planner<'_> {
    pub(super) fn plan(&mut self) -> SearchResult<Option<Plan>> {
        let target: Predicate = self.location.target.expect("only a target needs a plan");
        match self.by_subset(target)? {
            None => self.by_sweeps(target),
            found => Ok(found),
        }
    }

    /// Looks for some commands that cannot go on for ever, and of which one is possible until the target holds.
    fn by_subset(&mut self, target: Predicate) -> SearchResult<Option<Plan>> {
        let mut cycle = self.location.cycle.clone().expect("a target has a cycle");
        cycle.steps.within = self.predicates.all([cycle.steps.within, !target]);
        let commands = self.template.commands.iter().zip(&cycle.steps.takes);
        let offers: Vec<Predicate> =
            commands.map(|(command, &taken)| command.offers(self.predicates, taken)).collect();
        let mut needs: IndexSet<Vec<usize>> = IndexSet::new();
        for sample in self.collection.samples.iter_mut() {
            if !sample.satisfies(self.predicates, target) {
                needs.insert(
                    (0..offers.len()).filter(|&at| sample.satisfies(self.predicates, offers[at])).collect(),
                );
            }
        }
        if needs.contains(&Vec::new()) {
            return Ok(None);
        }
        let mut ranker = Ranker::new(
            self.predicates,
            self.template,
            (&cycle, &self.location.named),
            self.collection,
            self.budget,
        );
        let mut tried: IndexSet<Vec<usize>> = IndexSet::from([Vec::new()]);
        let mut next: usize = 0;
        while let Some(dropped) = tried.get_index(next).filter(|_| next < MAX_SUBSETS).cloned() {
            let all: Vec<usize> = ranker.transitions(|command| !dropped.contains(&command));
            let Err(left) = ranker.measures(&all, &[])? else {
                let takes =
                    (0..offers.len()).map(|at| Predicate::TRUE.negated_if(dropped.contains(&at))).collect();
                return Ok(Some(vec![Stage { takes, until: Some(target) }]));
            };
            for command in IndexSet::<usize>::from_iter(left.into_iter().map(|at| ranker.command_of(at))) {
                let mut more: Vec<usize> = [&dropped[..], &[command]].concat();
                more.sort_unstable();
                if needs.iter().all(|possible| possible.iter().any(|it| !more.contains(it))) {
                    tried.insert(more);
                }
            }
            next += 1;
        }
        Ok(None)
    }

    /// Looks for the fewest sweeps that lead to the target from several states at once.
    fn by_sweeps(&mut self, target: Predicate) -> SearchResult<Option<Plan>> {
        let Collection { samples, entries, .. } = &*self.collection;
        let spread = entries.iter().step_by(entries.len().div_ceil(MAX_ENTRIES).max(1));
        let first: Vec<Sample> = spread.map(|&at| samples[at].clone()).collect();
        let sweeps: Vec<Sweep> = self.sweeps();
        let mut seen: FxHashSet<Vec<State>> = FxHashSet::default();
        let mut pending: VecDeque<(Vec<Sample>, Vec<Sweep>)> = VecDeque::from([(first, Vec::new())]);
        while let Some((mut states, way)) = pending.pop_front().filter(|_| seen.len() < MAX_WAYS) {
            if states.iter_mut().all(|sample| sample.satisfies(self.predicates, target)) {
                return Ok(Some(way.into_iter().map(|sweep| self.stage(sweep, target)).collect()));
            }
            for &sweep in &sweeps {
                self.budget.spend(states.len() as Work)?;
                let next: Option<Vec<Sample>> =
                    states.iter().map(|sample| self.swept(sample.clone(), sweep, target)).collect();
                if let Some(next) =
                    next.filter(|next| seen.insert(next.iter().map(|it| it.state.clone()).collect()))
                {
                    pending.push_back((next, [&way[..], &[sweep]].concat()));
                }
            }
        }
        Ok(None)
    }

    fn sweeps(&mut self) -> Vec<Sweep> {
        let steps = &self.location.cycle.as_ref().expect("a target has a cycle").steps;
        let mut sweeps: Vec<Sweep> = Vec::new();
        for (at, command) in self.template.commands.iter().enumerate() {
            let mut options: Vec<Predicate> = vec![Predicate::TRUE];
            for &named in &self.location.named {
                options.extend(
                    (0..command.parameters).map(|it| self.predicates.same(Member::Parameter(it), named)),
                );
            }
            for option in options {
                let taken: Predicate =
                    self.predicates.all([option, steps.within, steps.takes[at], command.guard]);
                let ways = [false, true].map(|is_repeated| Sweep { command: at, taken, is_repeated });
                sweeps.extend(ways.into_iter().filter(|_| taken != Predicate::FALSE));
            }
        }
        sweeps
    }

    /// Returns nothing if a single move is impossible, or if a repeated one seems to go on for ever.
    fn swept(&self, mut sample: Sample, sweep: Sweep, target: Predicate) -> Option<Sample> {
        let parameters: Vec<Member> =
            (0..self.template.commands[sweep.command].parameters).map(Member::Parameter).collect();
        for _ in 0..20 + sample.instance.size().pow(2) {
            let choice: Option<Vec<u32>> =
                sample.choices(self.predicates, &parameters, sweep.taken).into_iter().next();
            if sweep.is_repeated && (choice.is_none() || sample.satisfies(self.predicates, target)) {
                return Some(sample);
            }
            self.budget.charge(3);
            sample =
                sample.choose(&parameters, &choice?).after(self.predicates, self.template, sweep.command);
            if !sweep.is_repeated {
                return Some(sample);
            }
        }
        None
    }

    fn stage(&mut self, Sweep { command, taken, is_repeated }: Sweep, target: Predicate) -> Stage {
        let mut takes: Vec<Predicate> = vec![Predicate::FALSE; self.template.commands.len()];
        takes[command] = taken;
        let is_possible: Predicate = self.template.offers(self.predicates, &takes);
        Stage { takes, until: is_repeated.then(|| self.predicates.any([target, !is_possible])) }
    }
}
