//! The moves that are sequences.
//!
//! The kernel takes such a move part by part, with a hidden state between the parts. A user cannot
//! name those states, so the tactics see to them.

use anml_elaborate::statechart::Statechart;
use anml_kernel::{Definition, Formula, Move, Node, Regression, Rejection, System, Terms, Write, Writer};
use indexmap::IndexMap;

/// The parts of a sequence on each side of a hidden state. Of a choice, any one option will do.
#[derive(Clone, Copy, Default)]
struct Neighbours {
    before: Option<u32>,
    after: Option<u32>,
}

pub(crate) struct Sequences<'a> {
    system: &'a System,
    /// The hidden states, in the order in which a sequence passes them.
    midway: IndexMap<Formula, Neighbours>,
}

impl<'a> Sequences<'a> {
    pub(crate) fn new(system: &'a System, statechart: &Statechart) -> Self {
        let neighbours = |state: Formula| {
            let writers: &[Writer] = system.writers(state).unwrap_or_default();
            let writing = |value: Formula| {
                writers.iter().find(|writer| writer.value == Some(value)).map(|writer| writer.move_id)
            };
            (state, Neighbours { before: writing(Formula::TRUE), after: writing(Formula::FALSE) })
        };
        let mut midway: IndexMap<Formula, Neighbours> =
            statechart.midway.iter().copied().map(neighbours).collect();
        midway.sort_by_key(|_, neighbours| neighbours.after.unwrap_or(u32::MAX));
        Self { system, midway }
    }

    pub(crate) fn hidden_states(&self) -> impl Iterator<Item = Formula> {
        self.midway.keys().copied()
    }

    pub(crate) fn is_hidden(&self, literal: Formula) -> bool {
        self.midway.contains_key(&literal.unsigned())
    }

    /// Returns this part of a move, and those that follow it.
    pub(crate) fn parts_from(&self, part: u32) -> Vec<u32> {
        let next = |&part: &u32| {
            self.system.moves()[part as usize]
                .writes
                .iter()
                .find_map(|write| self.midway.get(&write.literal()?)?.after)
        };
        std::iter::successors(Some(part), next).collect()
    }

    /// Returns all the parts of the move that has this one.
    pub(crate) fn parts_around(&self, part: u32) -> Vec<u32> {
        let previous = |&part: &u32| self.midway.get(&self.system.moves()[part as usize].guard)?.before;
        let mut parts: Vec<u32> = std::iter::successors(previous(&part), previous).collect();
        parts.reverse();
        [parts, self.parts_from(part)].concat()
    }

    /// Returns what holds before `part` just if `formula` holds when its move is over.
    pub(crate) fn before_the_end(
        &self,
        regression: &mut Regression<'_>,
        terms: &mut Terms,
        part: u32,
        formula: Formula,
    ) -> Result<Formula, Rejection> {
        self.parts_from(part)
            .into_iter()
            .try_rfold(formula, |after, part| regression.before(terms, part, after))
    }

    /// Says that `formula` holds once the sequence that is under way, if any, is over.
    pub(crate) fn once_over(
        &self,
        regression: &mut Regression<'_>,
        terms: &mut Terms,
        formula: Formula,
    ) -> Result<Formula, Rejection> {
        let mut unaffected: Vec<Formula> = vec![formula];
        let mut cases: Vec<Formula> = Vec::new();
        for (&state, part) in self.midway.iter().filter_map(|(state, next)| Some((state, next.after?))) {
            let at_the_end: Formula = self.before_the_end(regression, terms, part, formula)?;
            if at_the_end != formula {
                unaffected.push(!state);
                cases.push(terms.all([state, at_the_end]));
            }
        }
        cases.push(terms.all(unaffected));
        Ok(terms.any(cases))
    }

    /// Says that at most one sequence is under way, and that its guard still holds.
    pub(crate) fn invariant(&self, terms: &mut Terms) -> Formula {
        let states: Vec<Formula> = self.hidden_states().collect();
        let mut clauses: Vec<Formula> = vec![at_most_one(terms, &states)];
        for (&state, neighbours) in &self.midway {
            let first: Option<u32> = neighbours.before.map(|part| self.parts_around(part)[0]);
            let guard: Formula = first.map_or(Formula::FALSE, |first| self.written_guard(terms, first));
            clauses.push(terms.any([!state, guard]));
        }
        terms.all(clauses)
    }

    /// Returns the guard of a first part, without the conjunct that no sequence is under way.
    fn written_guard(&self, terms: &mut Terms, first: u32) -> Formula {
        let mut states: Vec<Formula> = self.hidden_states().collect();
        states.sort_unstable();
        let between_moves: Formula = !terms.any(states);
        match self.system.moves()[first as usize].guard {
            guard if guard == between_moves => Formula::TRUE,
            guard => match terms.node(guard) {
                Node::And(both) if both.last() == Some(&between_moves) => both[0],
                _ => guard,
            },
        }
    }

    /// Returns the first part of each move, and a protocol that makes each move at once.
    pub(super) fn made_at_once(&self, terms: &mut Terms) -> Result<(Vec<u32>, System), Rejection> {
        let moves: &[Move] = self.system.moves();
        let firsts: Vec<u32> = (0..moves.len() as u32).filter(|&at| self.parts_around(at)[0] == at).collect();
        let whole = |&first: &u32| {
            let last: &Move = &moves[self.parts_from(first).pop().unwrap_or(first) as usize];
            let writes: Vec<Write> =
                last.writes.iter().copied().filter(|it| !self.is_hidden(it.bit)).collect();
            Move { guard: self.written_guard(terms, first), writes, ..last.clone() }
        };
        let wholes: Vec<Move> = firsts.iter().map(whole).collect();
        Ok((
            firsts,
            System::new(
                terms,
                Definition { moves: wholes, meanings: Vec::new(), ..self.system.definition().clone() },
            )?,
        ))
    }
}

pub(crate) fn at_most_one(terms: &mut Terms, states: &[Formula]) -> Formula {
    let mut clauses: Vec<Formula> = Vec::new();
    exclude_each_other(terms, states, &mut clauses);
    terms.all(clauses)
}

/// Returns the disjunction of `states`. Halving keeps the clauses few, and most of them short.
fn exclude_each_other(terms: &mut Terms, states: &[Formula], clauses: &mut Vec<Formula>) -> Formula {
    if states.len() < 2 {
        return states.first().copied().unwrap_or(Formula::FALSE);
    }
    let (left, right): (&[Formula], &[Formula]) = states.split_at(states.len() / 2);
    let halves: [Formula; 2] = [left, right].map(|half| exclude_each_other(terms, half, clauses));
    clauses.push(!terms.all(halves));
    terms.any(halves)
}
