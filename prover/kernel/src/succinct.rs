//! Models that are too large to list, as evidence against a claim.
//!
//! A world is a path of *places* from the last one. Each place on the way gives some atoms a value, and the others keep
//! theirs; at first all are false. So n places can stand for 2^n worlds. They are all evaluated at once: the value of a
//! formula at a place is a *condition*, which says of the atoms before that place just when the formula holds there.

use rustc_hash::FxHashMap;

use crate::deep;
use crate::rejection::{Evaluated, Interrupt, Rejection};
use crate::terms::{Formula, Node, Program, ProgramNode, Terms};
use crate::truths::Truths;

const NOT_SUCCINCT: Rejection =
    Rejection::Malformed("a succinct model has only atoms, and actions with their stars");

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// The atoms and negated atoms that it makes true, in order.
    pub literals: Vec<Formula>,
    /// An edge is an action and an earlier place that it leads to.
    pub edges: Vec<(Program, u32)>,
}

/// Its places have no cycle. Its conditions are no verdicts.
#[derive(Debug, Default)]
pub struct SuccinctModel {
    places: Vec<Place>,
    /// For each place, by unsigned formula.
    conditions: Vec<FxHashMap<Formula, Formula>>,
    ticks: u32,
}

impl SuccinctModel {
    /// Adds a place, and returns its position.
    pub fn add(&mut self, place: Place) -> Result<u32, Rejection> {
        let position = self.places.len() as u32;
        if !place.literals.is_sorted_by(|one, other| one.unsigned() < other.unsigned())
            || place.edges.iter().any(|edge| edge.1 >= position)
        {
            return Err(Rejection::Malformed("the succinct model is not well formed"));
        }
        self.places.push(place);
        self.conditions.push(FxHashMap::default());
        Ok(position)
    }

    pub fn places(&self) -> &[Place] {
        &self.places
    }

    /// Tells whether `formula` holds in the first world of the model with these places.
    pub(crate) fn holds(
        terms: &mut Terms,
        places: &[Place],
        formula: Formula,
        interrupt: &dyn Interrupt,
    ) -> Evaluated<bool> {
        let mut model = Self::default();
        let mut root: Option<u32> = None;
        for place in places {
            root = Some(model.add(place.clone())?);
        }
        let root: u32 = root.ok_or(Rejection::Malformed("the succinct model has no place"))?;
        let condition: Formula = model.condition(terms, formula, root, interrupt)?;
        let is_false = |part: Formula| terms.is_atom(part).then_some(false);
        Truths::default().of(terms, condition, &is_false).ok_or(NOT_SUCCINCT)
    }

    pub fn condition(
        &mut self,
        terms: &mut Terms,
        formula: Formula,
        place: u32,
        interrupt: &dyn Interrupt,
    ) -> Result<Formula, Rejection> {
        let unsigned: Formula = formula.unsigned();
        let condition: Formula = match terms.node(unsigned) {
            Node::True => unsigned,
            Node::Atom(_) => {
                let literals: &[Formula] = &self.places[place as usize].literals;
                let found = literals.binary_search_by_key(&unsigned, |literal| literal.unsigned());
                found.map_or(unsigned, |at| Formula::TRUE.negated_if(literals[at].is_negated()))
            }
            _ if let Some(&known) = self.conditions[place as usize].get(&unsigned) => known,
            _ => {
                self.ticks = self.ticks.wrapping_add(1);
                if self.ticks.is_multiple_of(16) && interrupt.is_due() {
                    return Err(Rejection::Interrupted);
                }
                let condition: Formula = deep(|| self.compute(terms, unsigned, place, interrupt))?;
                self.conditions[place as usize].insert(unsigned, condition);
                condition
            }
        };
        Ok(condition.negated_if(formula.is_negated()))
    }

    fn compute(
        &mut self,
        terms: &mut Terms,
        formula: Formula,
        place: u32,
        interrupt: &dyn Interrupt,
    ) -> Evaluated<Formula> {
        let mut parts: Vec<Formula> = match *terms.node(formula) {
            Node::And(ref operands) => operands.to_vec(),
            Node::Box(program, body) => match *terms.program_node(program) {
                // What the successors ask of the atoms, they ask of those of this place.
                ProgramNode::Action(_) => {
                    let mut edges: Vec<(Program, u32)> = self.places[place as usize].edges.clone();
                    edges.retain(|edge| edge.0 == program);
                    let onward = edges.iter().map(|edge| self.condition(terms, body, edge.1, interrupt));
                    onward.collect::<Evaluated<_>>()?
                }
                ProgramNode::Star(repeated) if terms.as_action(repeated).is_some() => {
                    vec![body, terms.boxed(repeated, formula)]
                }
                _ => return Err(NOT_SUCCINCT),
            },
            _ => return Err(NOT_SUCCINCT),
        };
        for part in &mut parts {
            *part = self.condition(terms, *part, place, interrupt)?;
            if *part == Formula::FALSE {
                return Ok(Formula::FALSE);
            }
        }
        Ok(conjunction(terms, parts))
    }
}

/// Conjunctions are flat and sorted, so that the conditions of branches that are alike become one.
fn conjunction(terms: &mut Terms, mut parts: Vec<Formula>) -> Formula {
    parts.retain(|&part| part != Formula::TRUE);
    parts.dedup();
    if let [only] = parts[..] {
        return only;
    }
    let mut flat: Vec<Formula> = Vec::new();
    for part in parts {
        match terms.node(part) {
            Node::And(operands) if !part.is_negated() => flat.extend(operands),
            _ => flat.push(part),
        }
    }
    flat.sort_unstable();
    flat.dedup();
    if flat.windows(2).any(|pair| pair[0] == !pair[1]) { Formula::FALSE } else { terms.all(flat) }
}
