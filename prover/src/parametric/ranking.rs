//! Guesses why a cycle ends, from some of its transitions.
//!
//! It takes a condition that none of them makes true and some make false, drops those, and goes on with the rest.

use anml_elaborate::parametric::Rank;
use anml_kernel::parametric::{Cut, Cycle, Ending, Member, Predicate, Predicates, Tail, Template};

use super::features::{FIRST, SECOND};
use super::samples::{Collection, Sample, Transition};
use crate::budget::{Budget, SearchResult, Work};
use crate::verdict::Measure;

/// The values of a condition at two places fit into a word for a group of up to this size.
pub(super) const MAX_SIZE: u32 = 8;
/// The conditions that are paired, at most.
const MAX_PAIRED: usize = 240;

/// The values of a condition before and after each transition.
#[derive(Clone)]
struct Trace {
    condition: Predicate,
    values: Vec<[u64; 2]>,
}

pub(super) struct Ranker<'a> {
    predicates: &'a mut Predicates,
    template: &'a Template,
    cycle: &'a Cycle,
    collection: &'a mut Collection,
    named: &'a [Member],
    budget: &'a Budget,
    candidates: Vec<Trace>,
}

/// Returns the conditions of some measures. That of a level says that the state is at least there.
pub(super) fn cuts(predicates: &mut Predicates, measures: &[Measure]) -> Vec<Cut> {
    let mut cuts: Vec<Cut> = Vec::new();
    for Measure { rank: Rank { levels }, helpful } in measures {
        cuts.extend(
            (1..=levels.len())
                .map(|end| Cut { condition: predicates.any(levels[..end].to_vec()), helpful: *helpful }),
        );
    }
    cuts
}

impl Trace {
    /// Returns how many of the transitions that are `left` lower it, unless one raises it.
    fn falls(&self, left: &[usize]) -> Option<usize> {
        falls(left.iter().map(|&at| self.values[at]))
    }
}

fn falls(mut values: impl Iterator<Item = [u64; 2]>) -> Option<usize> {
    values.try_fold(0, |count, [before, after]| {
        (after & !before == 0).then_some(count + usize::from(before != after))
    })
}

impl<'a> Ranker<'a> {
    pub(super) fn new(
        predicates: &'a mut Predicates,
        template: &'a Template,
        (cycle, named): (&'a Cycle, &'a [Member]),
        collection: &'a mut Collection,
        budget: &'a Budget,
    ) -> Self {
        let written = collection.views.features.iter().flatten().filter(|feature| feature.is_written());
        let mut conditions: Vec<Predicate> = written.map(|feature| feature.predicate).collect();
        for command in template.commands.iter().filter(|command| command.parameters <= 2) {
            let place =
                |member: Member| if let Member::Parameter(at) = member { Member::Place(at) } else { member };
            conditions.push(predicates.substitute(command.guard, &place));
        }
        let mut ranker =
            Self { predicates, template, cycle, collection, named, budget, candidates: Vec::new() };
        for condition in conditions {
            let trace: Trace = ranker.trace(condition);
            let denial = Trace {
                condition: !condition,
                values: trace.values.iter().map(|it| it.map(|word| !word)).collect(),
            };
            ranker.candidates.extend([trace, denial]);
        }
        ranker
    }

    /// In a smaller group the last member stands for the missing ones, so that every bit of a word is in use.
    fn trace(&mut self, condition: Predicate) -> Trace {
        let places: u32 = self.predicates.extent(condition).places;
        let of = |Transition { from, to, .. }: &mut Transition| {
            let size: u32 = from.instance.size();
            let span = |place: u32, member: u32| match member {
                _ if place >= places => u64::MAX,
                _ if place == 0 => (if member + 1 == size { u64::MAX } else { 0xFF }) << (8 * member),
                _ => ((if member + 1 == size { 0xFF } else { 1 }) << member & 0xFF) * 0x0101_0101_0101_0101,
            };
            let mut values: [u64; 2] = [0; 2];
            for first in 0..if places > 0 { size } else { 1 } {
                for second in 0..if places > 1 { size } else { 1 } {
                    from.choose(&[FIRST, SECOND], &[first, second]);
                    for (value, state) in values.iter_mut().zip([&from.state, &*to]) {
                        if from.instance.holds(self.predicates, state, &mut from.valuation, condition) {
                            *value |= span(0, first) & span(1, second);
                        }
                    }
                }
            }
            values
        };
        let values: Vec<[u64; 2]> = self.collection.transitions.iter_mut().map(of).collect();
        self.budget.charge(values.len() as Work * Work::from(1 + 2 * places) / 20);
        Trace { condition, values }
    }

    /// Lists the transitions that stay in the cycle, of the commands that are `allowed`.
    pub(super) fn transitions(&mut self, allowed: impl Fn(usize) -> bool) -> Vec<usize> {
        let tail: Tail<'_> = Tail::new(self.predicates, self.template, self.cycle);
        let all = (0..self.collection.transitions.len())
            .filter(|&at| allowed(self.collection.transitions[at].command));
        self.in_tail(&tail, all.collect())
    }

    pub(super) fn command_of(&self, transition: usize) -> usize {
        self.collection.transitions[transition].command
    }

    fn in_tail(&mut self, tail: &Tail<'_>, mut left: Vec<usize>) -> Vec<usize> {
        left.retain(|&at| {
            let Transition { from, command, .. } = &mut self.collection.transitions[at];
            from.satisfies(self.predicates, tail.moves()[*command])
        });
        left
    }

    /// Returns measures that the transitions lower, or else those transitions that it finds none for. The `given` ranks
    /// are tried first.
    pub(super) fn measures(
        &mut self,
        all: &[usize],
        given: &[Rank],
    ) -> SearchResult<Result<Vec<Measure>, Vec<usize>>> {
        let is_usable = |rank: &&Rank| {
            rank.levels
                .iter()
                .all(|&it| self.predicates.extent(it).places <= 2 && self.predicates.extent(it).named == 0)
        };
        let given: Vec<Measure> = given
            .iter()
            .filter(is_usable)
            .map(|rank| Measure { rank: rank.clone(), helpful: None })
            .collect();
        if !given.is_empty() && self.suffice(&given, all) {
            return Ok(Ok(given));
        }
        for cut in cuts(self.predicates, &given) {
            let trace: Trace = self.trace(cut.condition);
            self.candidates.insert(0, trace);
        }
        let (mut measures, mut left): (Vec<Measure>, Vec<usize>) = (Vec::new(), all.to_vec());
        while !left.is_empty() {
            self.budget.spend((self.candidates.len() * left.len() / 400) as Work)?;
            let measure = |condition: Predicate, helpful: Option<usize>| Measure {
                rank: Rank { levels: vec![condition] },
                helpful,
            };
            if let Some(trace) = self.single(&left) {
                left.retain(|&at| trace.values[at][0] == trace.values[at][1]);
                measures.push(measure(trace.condition, None));
            } else if let Some((cut, rest)) = self.by_fairness(&measures, &left)? {
                measures.push(measure(cut.condition, cut.helpful));
                left = rest;
            } else if !self.add_pair(&left)? {
                return Ok(Err(left));
            }
        }
        if measures.iter().all(|measure| measure.helpful.is_none()) {
            for at in (0..measures.len()).rev() {
                let fewer: Vec<Measure> = [&measures[..at], &measures[at + 1..]].concat();
                measures = if self.suffice(&fewer, all) { fewer } else { measures };
            }
        }
        Ok(Ok(measures))
    }

    /// Makes one rank of neighbours, where that does as well.
    pub(super) fn merged(&mut self, mut measures: Vec<Measure>, all: &[usize]) -> Vec<Measure> {
        let mut at: usize = 1;
        while at < measures.len() && measures.iter().all(|measure| measure.helpful.is_none()) {
            let places = |measure: &Measure| self.predicates.extent(measure.rank.levels[0]).places;
            let (is_alike, mut joined) =
                (places(&measures[at - 1]) == places(&measures[at]), measures.clone());
            let lower: Measure = joined.remove(at);
            joined[at - 1].rank.levels.extend(lower.rank.levels);
            if is_alike && self.suffice(&joined, all) {
                measures = joined;
            } else {
                at += 1;
            }
        }
        measures
    }

    /// None of the measures may count on fairness.
    fn suffice(&mut self, measures: &[Measure], all: &[usize]) -> bool {
        let mut left: Vec<usize> = all.to_vec();
        for Cut { condition, .. } in cuts(self.predicates, measures) {
            let known: Option<Trace> =
                self.candidates.iter().find(|trace| trace.condition == condition).cloned();
            let trace: Trace = known.unwrap_or_else(|| self.trace(condition));
            if trace.falls(&left).is_none() {
                return false;
            }
            left.retain(|&at| trace.values[at][0] == trace.values[at][1]);
        }
        left.is_empty()
    }

    /// Takes the simplest condition that falls, and of those the one that falls most often.
    fn single(&self, left: &[usize]) -> Option<Trace> {
        let scored = self.candidates.iter().filter_map(|trace| {
            let (falls, extent) =
                (trace.falls(left).filter(|&falls| falls > 0)?, self.predicates.extent(trace.condition));
            let is_counted: bool = self
                .predicates
                .parts(trace.condition)
                .iter()
                .any(|&it| self.predicates.as_count(it).is_some());
            Some(((is_counted, extent.places, usize::MAX - falls, extent.weight), trace))
        });
        scored.min_by_key(|entry| entry.0).map(|entry| entry.1.clone())
    }

    /// Adds as a candidate the conjunction or the disjunction of two others, if one falls.
    fn add_pair(&mut self, left: &[usize]) -> SearchResult<bool> {
        let paired: &[Trace] = &self.candidates[..self.candidates.len().min(MAX_PAIRED)];
        let mut best: Option<(usize, [usize; 2], bool)> = None;
        for (first, one) in paired.iter().enumerate() {
            self.budget.spend(first as Work / 2)?;
            for (second, other) in paired[..first].iter().enumerate() {
                for is_any in [false, true] {
                    let join = |one: u64, other: u64| if is_any { one | other } else { one & other };
                    let values = left
                        .iter()
                        .map(|&at| [0, 1].map(|side| join(one.values[at][side], other.values[at][side])));
                    if let Some(falls) = falls(values).filter(|&falls| falls > best.map_or(0, |it| it.0)) {
                        best = Some((falls, [first, second], is_any));
                    }
                }
            }
        }
        let Some((_, both, is_any)) = best else { return Ok(false) };
        let both: [Predicate; 2] = both.map(|at| self.candidates[at].condition);
        let condition: Predicate = if is_any { self.predicates.any(both) } else { self.predicates.all(both) };
        let trace: Trace = self.trace(condition);
        self.candidates.push(trace);
        Ok(true)
    }

    /// Finds a cut with a helpful constraint that drops some of the transitions, and returns it with the others.
    fn by_fairness(
        &mut self,
        earlier: &[Measure],
        left: &[usize],
    ) -> SearchResult<Option<(Cut, Vec<usize>)>> {
        if self.cycle.ending != Ending::Fairly || self.template.constraints.is_empty() {
            return Ok(None);
        }
        let mut tail: Tail<'_> = Tail::new(self.predicates, self.template, self.cycle);
        for cut in cuts(self.predicates, earlier) {
            self.budget.explained(tail.cut(self.predicates, cut))?;
        }
        let mut steady: Vec<Predicate> = vec![Predicate::TRUE];
        steady.extend(self.named.iter().map(|&member| self.predicates.same(FIRST, member)));
        let is_ever_true = |trace: &&Trace| left.iter().any(|&at| trace.values[at][0] != 0);
        steady.extend(
            self.candidates
                .iter()
                .filter(|it| it.falls(left).is_some())
                .filter(is_ever_true)
                .map(|it| it.condition),
        );
        let mut best: Option<(Cut, Vec<usize>)> = None;
        for (condition, helpful) in
            steady.into_iter().flat_map(|it| (0..self.template.constraints.len()).map(move |at| (it, at)))
        {
            let (cut, mut tail) = (Cut { condition, helpful: Some(helpful) }, tail.clone());
            let duties: Vec<Predicate> = self.budget.explained(tail.cut(self.predicates, cut))?;
            let duties: Vec<Predicate> =
                duties.into_iter().map(|duty| self.predicates.exists([FIRST, SECOND], duty)).collect();
            self.budget.spend((20 * duties.len() + left.len()) as Work)?;
            let is_taken = |&at: &usize| {
                let Transition { from, command, .. } = &mut self.collection.transitions[at];
                from.satisfies(self.predicates, duties[*command])
            };
            let of_states: Option<&Predicate> = duties.get(self.template.commands.len());
            let is_idle =
                |sample: &mut Sample| of_states.is_some_and(|&duty| sample.satisfies(self.predicates, duty));
            if left.iter().any(is_taken) || self.collection.samples.iter_mut().any(is_idle) {
                continue;
            }
            let rest: Vec<usize> = self.in_tail(&tail, left.to_vec());
            if rest.len() < best.as_ref().map_or(left.len(), |it| it.1.len()) {
                best = Some((cut, rest));
            }
            if best.as_ref().is_some_and(|it| it.1.is_empty()) {
                break;
            }
        }
        Ok(best)
    }
}
