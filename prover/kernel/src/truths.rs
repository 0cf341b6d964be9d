//! The values of formulas without modalities, where some atoms may have none.

use crate::deep;
use crate::terms::{Formula, Node, Terms};

/// The stack is checked for room once in so many levels, since that costs as much as a conjunction does.
const LEVELS_PER_CHECK: u32 = 16;

/// This remembers the values of conjunctions, so that a shared one is evaluated once.
#[derive(Clone, Debug, Default)]
pub struct Truths {
    /// By node: the round in which it was evaluated, plus 1 for false, 2 for no value, or 3 for true.
    known: Vec<u32>,
    /// This is a multiple of 4.
    round: u32,
    /// How many operands have been looked at.
    pub(crate) steps: usize,
}

impl Truths {
    /// Call this whenever the atoms change their values.
    #[inline]
    pub fn forget(&mut self) {
        self.round = self.round.wrapping_add(4);
        if self.round == 0 {
            self.known.fill(0);
        }
    }

    /// Returns `None` if the value depends on a part that is no conjunction and that `atom` gives no value.
    #[inline]
    pub fn of(
        &mut self,
        terms: &Terms,
        formula: Formula,
        atom: &impl Fn(Formula) -> Option<bool>,
    ) -> Option<bool> {
        self.evaluate(terms, formula, atom, 1)
    }

    #[inline]
    fn evaluate(
        &mut self,
        terms: &Terms,
        formula: Formula,
        atom: &impl Fn(Formula) -> Option<bool>,
        depth: u32,
    ) -> Option<bool> {
        let node: Formula = formula.unsigned();
        let value = match (atom(node), self.known.get(node.index() / 2).map(|it| it.wrapping_sub(self.round)))
        {
            (Some(value), _) => value,
            (_, Some(1)) => false,
            (_, Some(2)) => return None,
            (_, Some(3)) => true,
            _ if depth.is_multiple_of(LEVELS_PER_CHECK) => deep(|| self.compute(terms, node, atom, depth))?,
            _ => self.compute(terms, node, atom, depth)?,
        };
        Some(value != formula.is_negated())
    }

    fn compute(
        &mut self,
        terms: &Terms,
        node: Formula,
        atom: &impl Fn(Formula) -> Option<bool>,
        depth: u32,
    ) -> Option<bool> {
        let Node::And(operands) = terms.node(node) else { return (node == Formula::TRUE).then_some(true) };
        let mut value: Option<bool> = Some(true);
        for &operand in operands {
            self.steps += 1;
            match self.evaluate(terms, operand, atom, depth + 1) {
                Some(true) => {}
                None => value = None,
                Some(false) => {
                    value = Some(false);
                    break;
                }
            }
        }
        if self.known.len() <= node.index() / 2 {
            self.known.resize(node.index() / 2 + 1, 0);
        }
        self.known[node.index() / 2] = self.round + value.map_or(2, |value| if value { 3 } else { 1 });
        value
    }
}
