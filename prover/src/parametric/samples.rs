//! Collects states of each location at small sizes. A state is kept, and its moves are followed, if it has a new view.

use std::collections::BTreeMap;
use std::rc::Rc;

use anml_kernel::parametric::{
    Edge, Ending, Instance, Member, Outline, Predicate, Predicates, State, Template, Valuation,
};
use fastrand::Rng;

use super::views::Views;
use crate::budget::{Budget, SearchResult, Work};

/// In a larger group, only so many moves are followed from a state.
const SMALL_GROUP: u32 = 3;
const FEW_MOVES: usize = 5;

#[derive(Clone)]
pub(super) struct Sample {
    pub(super) instance: Rc<Instance>,
    pub(super) state: State,
    /// It has the named members, and for a move its parameters.
    pub(super) valuation: Valuation,
    /// A run gets here. Otherwise it only looks like such states.
    pub(super) is_real: bool,
}

#[derive(Clone)]
pub(super) struct Transition {
    pub(super) from: Sample,
    pub(super) command: usize,
    pub(super) to: State,
}

pub(super) struct Collection {
    pub(super) views: Views,
    pub(super) samples: Vec<Sample>,
    /// The positions of those that came from another location.
    pub(super) entries: Vec<usize>,
    /// Of its cycle, if that must end or lead to a target.
    pub(super) transitions: Vec<Transition>,
}

/// A sample in which something holds that must not.
pub(super) struct Failing {
    pub(super) sample: Sample,
    pub(super) failure: Predicate,
}

pub(super) struct Sampler<'a> {
    pub(super) template: &'a Template,
    pub(super) outline: &'a Outline,
    pub(super) locations: Vec<Collection>,
    /// For each edge, the members that it needs and its location does not name.
    open: Vec<Vec<Member>>,
    /// Each location's failures, closed over the members that it does not name.
    failures: Vec<Vec<(Predicate, Predicate)>>,
    /// By location, and by size or else 0 for what is not real: the samples whose moves have not been followed.
    frontier: BTreeMap<(usize, u32), Vec<usize>>,
    pub(super) failing: Option<Failing>,
    rng: Rng,
}

impl Sample {
    pub(super) fn satisfies(&mut self, predicates: &Predicates, predicate: Predicate) -> bool {
        self.instance.holds(predicates, &self.state, &mut self.valuation, predicate)
    }

    /// Lists the values of some members for which a predicate holds.
    pub(super) fn choices(
        &mut self,
        predicates: &Predicates,
        members: &[Member],
        predicate: Predicate,
    ) -> Vec<Vec<u32>> {
        let size: u32 = self.instance.size();
        let values =
            |choice: u32| Vec::from_iter((0..members.len() as u32).map(|at| choice / size.pow(at) % size));
        let choices = (0..size.saturating_pow(members.len() as u32)).map(values);
        choices.filter(|values| self.choose(members, values).satisfies(predicates, predicate)).collect()
    }

    pub(super) fn choose(&mut self, members: &[Member], values: &[u32]) -> &mut Self {
        members.iter().zip(values).for_each(|(&member, &value)| self.valuation.set(member, value));
        self
    }

    /// Makes the move whose parameters are chosen.
    pub(super) fn after(&mut self, predicates: &Predicates, template: &Template, command: usize) -> Self {
        let state: State =
            self.instance.after(predicates, &self.state, &mut self.valuation, &template.commands[command]);
        Self {
            state,
            instance: Rc::clone(&self.instance),
            valuation: self.valuation.clone(),
            is_real: self.is_real,
        }
    }
}

impl<'a> Sampler<'a> {
    /// There are `views` for each location.
    pub(super) fn new(
        predicates: &mut Predicates,
        template: &'a Template,
        outline: &'a Outline,
        views: Vec<Views>,
    ) -> Self {
        let unnamed = |members: &mut Vec<Member>, location: usize| {
            members.sort_unstable();
            members.dedup();
            members.retain(|member| !outline.locations[location].named.contains(member));
        };
        let open = outline.edges.iter().map(|edge| {
            let parameters =
                (0..edge.command.map_or(0, |at| template.commands[at].parameters)).map(Member::Parameter);
            let mut members: Vec<Member> =
                parameters.chain(outline.locations[edge.to].named.iter().copied()).collect();
            unnamed(&mut members, edge.from);
            members
        });
        let open: Vec<Vec<Member>> = open.collect();
        let failures = outline.locations.iter().enumerate().map(|(at, location)| {
            let closed = |&failure: &Predicate| {
                let mut members: Vec<Member> = predicates.members(failure).into_iter().collect();
                unnamed(&mut members, at);
                (failure, predicates.exists(members, failure))
            };
            location.failures.iter().map(closed).collect()
        });
        let collection = |views: Views| Collection {
            views,
            samples: Vec::new(),
            entries: Vec::new(),
            transitions: Vec::new(),
        };
        Self {
            template,
            outline,
            locations: views.into_iter().map(collection).collect(),
            open,
            failures: failures.collect(),
            frontier: BTreeMap::new(),
            failing: None,
            rng: Rng::with_seed(0),
        }
    }

    /// Keeps a sample if it has a new view, or if it `is_needed`.
    pub(super) fn add(
        &mut self,
        predicates: &Predicates,
        location: usize,
        mut sample: Sample,
        is_needed: bool,
        budget: &Budget,
    ) -> bool {
        let Collection { views, samples, .. } = &mut self.locations[location];
        budget.charge(1 + views.work(sample.instance.size()));
        if !views.add(predicates, &sample.instance, &sample.state, &mut sample.valuation) && !is_needed {
            return false;
        }
        if self.failing.as_ref().is_none_or(|known| sample.is_real && !known.sample.is_real)
            && let Some(&(failure, _)) =
                self.failures[location].iter().find(|it| sample.satisfies(predicates, it.1))
        {
            self.failing = Some(Failing { sample: sample.clone(), failure });
        }
        let queue: u32 = if sample.is_real { sample.instance.size() } else { 0 };
        self.frontier.entry((location, queue)).or_default().push(samples.len());
        samples.push(sample);
        true
    }

    /// Follows the moves of so many samples from each queue, or of all that there are.
    pub(super) fn explore(
        &mut self,
        predicates: &Predicates,
        rounds: usize,
        budget: &Budget,
    ) -> SearchResult<()> {
        for location in 0..self.locations.len() {
            for round in 0..rounds {
                let queues = self.frontier.range_mut((location, 0)..(location + 1, 0));
                // Half of the time it goes on from where it has just got to, and so gets deep.
                let mut pick = |queue: &mut Vec<usize>| match round % 2 {
                    0 if !queue.is_empty() => Some(queue.swap_remove(self.rng.usize(..queue.len()))),
                    _ => queue.pop(),
                };
                let is_due = |size: u32| size <= SMALL_GROUP || round % 8 < 3;
                let picked: Vec<usize> =
                    queues.filter(|it| is_due(it.0.1)).filter_map(|it| pick(it.1)).collect();
                for position in picked {
                    self.follow(predicates, location, position, budget);
                }
                budget.check()?;
                if self.failing.is_some() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    pub(super) fn follow(
        &mut self,
        predicates: &Predicates,
        location: usize,
        position: usize,
        budget: &Budget,
    ) {
        let (outline, mut sample) = (self.outline, self.locations[location].samples[position].clone());
        let mut moves: Vec<(usize, Vec<u32>)> = Vec::new();
        for (at, edge) in outline.edges.iter().enumerate().filter(|it| it.1.from == location) {
            budget.charge(
                Work::from(sample.instance.size().saturating_pow(self.open[at].len() as u32)).div_ceil(4),
            );
            moves.extend(
                sample
                    .choices(predicates, &self.open[at], edge.condition)
                    .into_iter()
                    .map(|values| (at, values)),
            );
        }
        self.rng.shuffle(&mut moves);
        let mut followed: Vec<usize> = vec![0; outline.locations.len()];
        for (at, values) in moves {
            let edge: &Edge = &outline.edges[at];
            followed[edge.to] += 1;
            if sample.instance.size() <= SMALL_GROUP || followed[edge.to] <= FEW_MOVES {
                sample.choose(&self.open[at], &values);
                self.take(predicates, edge, &mut sample, false, budget);
            }
        }
    }

    /// Adds where an edge leads from a sample that has all its members chosen.
    pub(super) fn take(
        &mut self,
        predicates: &Predicates,
        edge: &Edge,
        sample: &mut Sample,
        is_needed: bool,
        budget: &Budget,
    ) {
        let next: Sample =
            edge.command.map_or(sample.clone(), |command| sample.after(predicates, self.template, command));
        let arrival = &self.outline.locations[edge.to];
        let is_watched: bool =
            arrival.target.is_some() || arrival.cycle.as_ref().is_some_and(|it| it.ending != Ending::Unasked);
        if let Some(command) = edge.command.filter(|_| edge.from == edge.to && is_watched) {
            self.locations[edge.to].transitions.push(Transition {
                from: sample.clone(),
                command,
                to: next.state.clone(),
            });
        }
        if self.add(predicates, edge.to, next, is_needed, budget) && edge.from != edge.to {
            let Collection { samples, entries, .. } = &mut self.locations[edge.to];
            entries.push(samples.len() - 1);
        }
    }
}
