//! A transition system at every size of its group.

use std::collections::BTreeMap;

use super::predicates::{Member, Predicate, Predicates};

/// It has a move for each choice of members for its parameters.
#[derive(Clone, Debug)]
pub struct Command {
    pub parameters: u32,
    pub guard: Predicate,
    /// Each of these bits takes, at all places, the value that a predicate about those has before the move.
    pub writes: BTreeMap<usize, Predicate>,
}

/// It is one constraint of fairness for each choice of members for its places.
#[derive(Clone, Debug)]
pub struct Constraint {
    pub is_strong: bool,
    /// For each command, this says which of its moves the constraint is about. It reads no bit.
    pub takes: Vec<Predicate>,
}

#[derive(Clone, Debug, Default)]
pub struct Template {
    /// The value that each bit has at first, at all places.
    pub first: Vec<bool>,
    pub commands: Vec<Command>,
    pub constraints: Vec<Constraint>,
}

impl Command {
    /// Says of the state before a move that `predicate` holds after it.
    pub fn before(&self, predicates: &mut Predicates, predicate: Predicate) -> Predicate {
        predicates.with_bits(predicate, &|bit| self.writes.get(&bit).copied())
    }

    /// Says that some move is possible of which `condition` holds.
    pub fn offers(&self, predicates: &mut Predicates, condition: Predicate) -> Predicate {
        let both: Predicate = predicates.all([self.guard, condition]);
        predicates.exists((0..self.parameters).map(Member::Parameter), both)
    }
}

impl Template {
    /// Says that a move is possible which `takes`, with a condition for each command, allows.
    pub fn offers(&self, predicates: &mut Predicates, takes: &[Predicate]) -> Predicate {
        let each = self.commands.iter().zip(takes).map(|(command, &taken)| command.offers(predicates, taken));
        let each: Vec<Predicate> = each.collect();
        predicates.any(each)
    }

    /// Says what `predicate` comes to in the first state.
    pub fn at_first(&self, predicates: &mut Predicates, predicate: Predicate) -> Predicate {
        predicates.with_bits(predicate, &|bit| Some(Predicate::FALSE.negated_if(self.first[bit])))
    }
}
