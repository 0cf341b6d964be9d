//! Which states lie near which.
//!
//! A protocol over a group has a few hubs, such as its phases, and many small clusters, one for
//! each member. A question about one member stays cheap if it reads, of a formula about all of
//! them, only the part near that member. Nothing here is more than a hint.

mod narrowing;

use std::rc::Rc;

use anml_kernel::{Formula, Move, Node, System, Terms, deep};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

/// A conjunction or disjunction with more operands than this is wide.
pub(super) const WIDE: usize = 8;
/// The most states in a cluster. A state with more neighbours is a hub.
pub(super) const CLUSTER: usize = 32;
/// A formula with more nodes than this, as a tree, is large.
const LARGE: u32 = 64;

type States = IndexSet<Formula, FxBuildHasher>;

pub(super) struct Layout<'a> {
    system: &'a System,
    /// States that count as near every cube, while a question is about one member.
    pub(super) focus: Vec<Formula>,
    sizes: FxHashMap<Formula, u32>,
    /// For each move, the states that it reads and writes outside wide parts. It is filled when the
    /// first cluster is asked for.
    touched: Vec<Box<[Formula]>>,
    touching: FxHashMap<Formula, Vec<u32>>,
    neighbours: FxHashMap<Formula, Option<Rc<[Formula]>>>,
    clusters: FxHashMap<Formula, Rc<[Formula]>>,
    /// Beside a network, the states of the party that each state belongs to. A hub has none.
    parties: FxHashMap<Formula, Rc<[Formula]>>,
    /// For a wide conjunction and a state: the operands that mention it. Under `true` are those that have only hubs.
    mentions: FxHashMap<Formula, FxHashMap<Formula, Vec<usize>>>,
}

pub(super) fn operands(terms: &Terms, formula: Formula) -> &[Formula] {
    if let Node::And(operands) = terms.node(formula) { operands } else { &[] }
}

/// Returns the states in `formula`, except those under a connective with more than `widest` operands.
pub(super) fn states_in(terms: &Terms, formula: Formula, widest: usize) -> Vec<Formula> {
    let mut seen: FxHashSet<Formula> = FxHashSet::default();
    let mut pending: Vec<Formula> = vec![formula];
    let mut states: Vec<Formula> = Vec::new();
    while let Some(part) = pending.pop() {
        match terms.node(part) {
            Node::Atom(_) | Node::Done(_) => states.push(part.unsigned()),
            Node::And(parts) if parts.len() <= widest && seen.insert(part.unsigned()) => {
                pending.extend(parts)
            }
            _ => {}
        }
    }
    states
}

fn written(rule_move: &Move) -> impl Iterator<Item = Formula> {
    let chosen = rule_move.choices.iter().flatten().flat_map(|branch| &branch.writes);
    rule_move.writes.iter().chain(chosen).map(|write| write.bit)
}

fn writes_many(rule_move: &Move) -> bool {
    written(rule_move).nth(CLUSTER).is_some()
}

impl<'a> Layout<'a> {
    /// The parties to a network give the `parties`.
    pub(super) fn new(system: &'a System, parties: FxHashMap<Formula, Rc<[Formula]>>) -> Self {
        Self {
            system,
            focus: Vec::new(),
            sizes: FxHashMap::default(),
            touched: Vec::new(),
            touching: FxHashMap::default(),
            neighbours: FxHashMap::default(),
            clusters: FxHashMap::default(),
            parties,
            mentions: FxHashMap::default(),
        }
    }

    /// Lists the states that many parties to a network share, in order.
    pub(super) fn hubs(&self) -> Vec<Formula> {
        self.system
            .bits()
            .iter()
            .copied()
            .filter(|bit| self.parties.get(bit).is_some_and(|it| it.is_empty()))
            .collect()
    }

    /// Returns the number of nodes that `formula` has as a tree.
    pub(super) fn size(&mut self, terms: &Terms, formula: Formula) -> u32 {
        let parts: &[Formula] = operands(terms, formula);
        if parts.is_empty() {
            return 1;
        }
        if let Some(&size) = self.sizes.get(&formula.unsigned()) {
            return size;
        }
        let size: u32 =
            parts.iter().fold(1, |sum, &part| sum.saturating_add(deep(|| self.size(terms, part))));
        self.sizes.insert(formula.unsigned(), size);
        size
    }

    pub(super) fn is_large(&mut self, terms: &Terms, formula: Formula) -> bool {
        self.size(terms, formula) > LARGE
    }

    /// Returns the moves that can lead into `cube` from outside it, in order.
    pub(super) fn entrances(&self, cube: &[Formula]) -> Vec<u32> {
        let mut writes: Vec<(u32, bool)> = Vec::new();
        for &literal in cube {
            let writers = self.system.writers(literal.unsigned()).into_iter().flatten();
            let against: Option<Formula> = Some(Formula::FALSE.negated_if(literal.is_negated()));
            writes.extend(writers.map(|writer| (writer.move_id, writer.value != against)));
        }
        // A write against the cube sorts first, and so is the one that stays.
        writes.sort_unstable();
        writes.dedup_by_key(|&mut (move_id, _)| move_id);
        writes.into_iter().filter_map(|(move_id, agrees)| agrees.then_some(move_id)).collect()
    }

    /// Returns the states that share a move with `state`, unless it is a hub.
    fn neighbours(&mut self, terms: &Terms, state: Formula) -> Option<Rc<[Formula]>> {
        for rule_move in &self.system.moves()[self.touched.len()..] {
            let mut states: Vec<Formula> = states_in(terms, rule_move.guard, WIDE);
            states.extend(written(rule_move).take(if writes_many(rule_move) { 0 } else { CLUSTER }));
            for &state in &states {
                self.touching.entry(state).or_default().push(self.touched.len() as u32);
            }
            self.touched.push(states.into());
        }
        let gather = || {
            let mut found = States::default();
            for &move_id in self.touching.get(&state).into_iter().flatten() {
                found.extend(&self.touched[move_id as usize]);
                if found.len() > CLUSTER {
                    return None;
                }
            }
            Some(found.into_iter().collect())
        };
        self.neighbours.entry(state).or_insert_with(gather).clone()
    }

    /// Returns the states nearest to `state`, by ways that pass no hub.
    fn cluster(&mut self, terms: &Terms, state: Formula) -> Rc<[Formula]> {
        if !self.clusters.contains_key(&state) {
            let mut found = States::from_iter([state]);
            let mut next: usize = 0;
            while let Some(&near) = found.get_index(next).filter(|_| found.len() < CLUSTER) {
                found.extend(self.neighbours(terms, near).iter().flat_map(|states| states.iter()));
                next += 1;
            }
            self.clusters.insert(state, found.into_iter().collect());
        }
        Rc::clone(&self.clusters[&state])
    }

    /// Returns the positions of the operands of `wide` that lie near one of `literals`.
    pub(super) fn operands_near(&mut self, terms: &Terms, wide: Formula, literals: &[Formula]) -> Vec<usize> {
        let mut near: Vec<Formula> = vec![Formula::TRUE];
        for literal in literals.iter().take(CLUSTER).chain(&self.focus.clone()) {
            match self.parties.get(&literal.unsigned()) {
                Some(party) => near.extend(party.iter()),
                None => near.extend(self.cluster(terms, literal.unsigned()).iter()),
            }
        }
        let is_hub = |state: &Formula| self.parties.get(state).map(|party| party.is_empty());
        let mentions: &FxHashMap<Formula, Vec<usize>> = self.mentions.entry(wide).or_insert_with(|| {
            let mut mentions: FxHashMap<Formula, Vec<usize>> = FxHashMap::default();
            for (index, &operand) in operands(terms, wide).iter().enumerate() {
                let states: Vec<Formula> =
                    states_in(terms, operand, if self.parties.is_empty() { CLUSTER } else { WIDE });
                let is_central: bool =
                    !states.is_empty() && states.iter().all(|state| is_hub(state) == Some(true));
                for state in states.into_iter().chain(is_central.then_some(Formula::TRUE)) {
                    mentions.entry(state).or_default().push(index);
                }
            }
            mentions
        });
        let is_telling = |state: &Formula, list: &[usize]| match is_hub(state) {
            Some(is_hub) => !is_hub,
            None => list.len() <= WIDE || *state == Formula::TRUE,
        };
        let lists =
            near.iter().filter_map(|state| mentions.get(state).filter(|list| is_telling(state, list)));
        let mut positions: Vec<usize> = lists.flatten().copied().collect();
        positions.sort_unstable();
        positions.dedup();
        positions
    }
}
