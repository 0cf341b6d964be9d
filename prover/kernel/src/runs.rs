//! The runs through some states, and what holds of one of them.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::deep;
use crate::graph::{Transition, World};
use crate::rejection::{Evaluated, Rejection};
use crate::temporal::NOT_A_RUN;
use crate::terms::{Formula, Horizon, Node, Program, Temporal, Terms};

/// States, with moves between them.
pub trait Runs {
    fn terms(&mut self) -> &mut Terms;
    /// Evaluates a formula about one state.
    fn holds(&mut self, formula: Formula, world: World) -> Result<bool, Rejection>;
    fn transitions(&mut self, world: World) -> Result<Vec<Transition>, Rejection>;
    /// Tells whether a move has this action, or it is `step`.
    fn is_labelled(&self, move_id: u32, primitive: Program) -> bool;
    /// Asks now and then whether to go on.
    fn poll(&mut self) -> Result<(), Rejection>;

    /// Evaluates a formula about one step.
    fn holds_at(&mut self, formula: Formula, point: Point) -> Result<bool, Rejection> {
        self.poll()?;
        if self.terms().horizon(formula) == Horizon::State {
            return self.holds(formula, point.world);
        }
        let value: bool = match self.terms().node(formula).clone() {
            Node::Temporal(Temporal::Does(primitive)) => {
                point.move_id.is_some_and(|move_id| self.is_labelled(move_id, primitive))
            }
            Node::And(operands) => {
                let mut values = operands.iter().map(|&operand| deep(|| self.holds_at(operand, point)));
                values.find(|value| *value != Ok(true)).unwrap_or(Ok(true))?
            }
            _ => return Err(NOT_A_RUN),
        };
        Ok(value != formula.is_negated())
    }
}

/// A state of a run, with the move that is made there unless the run has ended.
#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub world: World,
    pub move_id: Option<u32>,
}

/// A run that goes back from its last point to the one at `loop_start`, for ever.
pub(crate) struct Lasso {
    pub(crate) points: Vec<Point>,
    pub(crate) loop_start: usize,
}

/// The values of formulas at each point of a lasso.
pub(crate) type Values = FxHashMap<Formula, Rc<[bool]>>;

impl Lasso {
    pub(crate) fn values(
        &self,
        runs: &mut impl Runs,
        formula: Formula,
        known: &mut Values,
    ) -> Evaluated<Rc<[bool]>> {
        if let Some(values) = known.get(&formula) {
            return Ok(Rc::clone(values));
        }
        let length: usize = self.points.len();
        let after = |at: usize| if at + 1 < length { at + 1 } else { self.loop_start };
        let (horizon, node): (Horizon, Node) =
            (runs.terms().horizon(formula), runs.terms().node(formula).clone());
        let mut of = |operand: Formula| deep(|| self.values(runs, operand, known));
        let values: Vec<bool> = match node {
            _ if horizon <= Horizon::Step => {
                self.points.iter().map(|&point| runs.holds_at(formula, point)).collect::<Evaluated<_>>()?
            }
            _ if formula.is_negated() => of(!formula)?.iter().map(|value| !value).collect(),
            Node::And(operands) => {
                let each: Vec<Rc<[bool]>> = operands.into_iter().map(of).collect::<Evaluated<_>>()?;
                (0..length).map(|at| each.iter().all(|values| values[at])).collect()
            }
            Node::Temporal(Temporal::Next(next)) => {
                let next: Rc<[bool]> = of(next)?;
                (0..length).map(|at| next[after(at)]).collect()
            }
            Node::Temporal(Temporal::Until(kept, goal)) => {
                let (kept, mut values): (Rc<[bool]>, Vec<bool>) = (of(kept)?, of(goal)?.to_vec());
                // The first pass settles the start of the loop, and the second all else.
                for at in (0..length).chain(0..length).rev() {
                    values[at] |= kept[at] && values[after(at)];
                }
                values
            }
            _ => return Err(NOT_A_RUN),
        };
        Ok(Rc::clone(known.entry(formula).or_insert(values.into())))
    }
}
