//! Shows that no run stays in a cycle for ever, by cutting down what the tail of such a run could do.

use super::outline::{Cycle, Ending};
use super::predicates::{Member, Predicate, Predicates};
use super::template::{Constraint, Template};
use crate::rejection::{Evaluated, Rejection};

/// No cut is about more members at once.
const MAX_PLACES: u32 = 8;

/// No move that is left makes the condition true at a further choice of its places. The group is finite, so in the end
/// no move makes it false at one either.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cut {
    pub condition: Predicate,
    /// Where the condition holds, this constraint is then never taken. So it is never possible there, if it is strong.
    /// A weak one must be always possible there, and so there is no such place.
    pub helpful: Option<usize>,
}

/// This is what is known of a run that stays in a cycle, from some point on.
#[derive(Clone, Debug)]
pub struct Tail<'a> {
    template: &'a Template,
    ending: Ending,
    /// It holds in each state.
    states: Predicate,
    /// For each command, this holds of each move.
    moves: Vec<Predicate>,
}

impl<'a> Tail<'a> {
    pub fn new(predicates: &mut Predicates, template: &'a Template, Cycle { steps, ending }: &Cycle) -> Self {
        let moves = template.commands.iter().zip(&steps.takes);
        let moves: Vec<Predicate> =
            moves.map(|(command, &taken)| predicates.all([command.guard, taken])).collect();
        let mut tail = Self { template, ending: *ending, states: Predicate::TRUE, moves };
        tail.confine(predicates, steps.within);
        tail
    }

    /// For each command, this says which of its moves the tail may still make.
    pub fn moves(&self) -> &[Predicate] {
        &self.moves
    }

    fn confine(&mut self, predicates: &mut Predicates, states: Predicate) {
        self.states = predicates.all([self.states, states]);
        for (moves, command) in self.moves.iter_mut().zip(&self.template.commands) {
            let stays: Predicate = command.before(predicates, states);
            *moves = predicates.all([*moves, states, stays]);
        }
    }

    /// Makes a cut, and returns what must hold in no state of the cycle: one predicate for each command, and with a
    /// weak constraint one more.
    pub fn cut(
        &mut self,
        predicates: &mut Predicates,
        Cut { condition, helpful }: Cut,
    ) -> Evaluated<Vec<Predicate>> {
        let extent = predicates.extent(condition);
        if extent.parameters > 0 || extent.bound > 0 || extent.places > MAX_PLACES {
            return Err(Rejection::Malformed("a rank is about more than its places"));
        }
        let constraint =
            |at: usize| self.template.constraints.get(at).filter(|_| self.ending == Ending::Fairly);
        let helpful: Option<&Constraint> = helpful
            .map(|at| constraint(at).ok_or(Rejection::Malformed("no such fairness may help")))
            .transpose()?;
        let mut duties: Vec<Predicate> = Vec::new();
        for (position, (moves, command)) in self.moves.iter_mut().zip(&self.template.commands).enumerate() {
            let after: Predicate = command.before(predicates, condition);
            let (rises, falls) = (predicates.all([!condition, after]), predicates.all([condition, !after]));
            let rises: Predicate = predicates.all([*moves, rises]);
            let falls: Predicate = somewhere(predicates, falls);
            *moves = predicates.all([*moves, !falls]);
            let is_taken: Predicate =
                helpful.map_or(Predicate::FALSE, |constraint| constraint.takes[position]);
            let is_served: Predicate = predicates.all([*moves, condition, is_taken]);
            duties.push(predicates.any([rises, is_served]));
        }
        if let Some(constraint) = helpful {
            let is_possible: Predicate = self.template.offers(predicates, &constraint.takes);
            duties.extend(
                (!constraint.is_strong).then(|| predicates.all([self.states, condition, !is_possible])),
            );
            let is_neglected: Predicate = predicates.all([condition, is_possible]);
            let is_neglected: Predicate = somewhere(predicates, is_neglected);
            self.confine(predicates, !is_neglected);
        }
        Ok(duties)
    }
}

fn somewhere(predicates: &mut Predicates, predicate: Predicate) -> Predicate {
    predicates.exists((0..predicates.extent(predicate).places).map(Member::Place), predicate)
}
