//! Names the moves, choices and bits of a system in a way that does not depend on the sizes of its groups.

use anml_elaborate::Theory;
use anml_elaborate::print::{print_formula, print_program};
use anml_kernel::{Branch, Formula, Move, System, Terms, Write};
use rustc_hash::FxHashMap;

/// A position among the agents of the large theory.
pub(super) type Agent = usize;

/// A text with the agents taken out of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Shape {
    pub(super) pattern: String,
    pub(super) agents: Vec<Agent>,
}

/// What tells a move from all others of its system.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct MoveShape {
    pub(super) form: usize,
    pub(super) action: Shape,
    /// So many earlier moves have the same form and action.
    pub(super) rank: usize,
}

/// Reads the shapes of one system.
pub(super) struct Shapes<'a> {
    theory: &'a Theory,
    terms: &'a Terms,
    system: &'a System,
    agents: FxHashMap<&'a str, Agent>,
}

impl<'a> Shapes<'a> {
    /// The `agents` are those of the large theory, which `theory` may be.
    pub(super) fn new(theory: &'a Theory, agents: &'a [String]) -> Self {
        Self {
            theory,
            terms: theory.kernel.terms(),
            system: theory.kernel.system().expect("only a system has runs"),
            agents: agents.iter().map(String::as_str).zip(0..).collect(),
        }
    }

    pub(super) fn of_bit(&self, bit: Formula) -> Shape {
        self.of_text(&print_formula(self.terms, bit))
    }

    /// Returns the agents that a choice is about, such as one receiver of a broadcast.
    pub(super) fn of_choice(&self, choice: &[Branch]) -> Vec<Agent> {
        self.written_for(choice.iter().flat_map(|branch| &branch.writes))
    }

    pub(super) fn of_moves(&self) -> Vec<MoveShape> {
        let chart = self.theory.statechart.as_ref().expect("a system has a statechart");
        let plain = |(move_id, whole): (u32, &Move)| MoveShape {
            form: chart.instance_of(move_id).form,
            action: self.of_text(&print_program(self.terms, whole.action)),
            rank: 0,
        };
        let mut shapes: Vec<MoveShape> = (0..).zip(self.system.moves()).map(plain).collect();
        let mut counts: FxHashMap<MoveShape, usize> = FxHashMap::default();
        for shape in &shapes {
            *counts.entry(shape.clone()).or_default() += 1;
        }
        let mut ranks: FxHashMap<MoveShape, usize> = FxHashMap::default();
        for (shape, whole) in shapes.iter_mut().zip(self.system.moves()) {
            // An action need not name the member that its rule is about.
            if counts[shape] > 1 {
                shape.action.agents.extend(self.written_for(&whole.writes));
            }
            let earlier: &mut usize = ranks.entry(shape.clone()).or_default();
            shape.rank = *earlier;
            *earlier += 1;
        }
        shapes
    }

    /// Returns the agents of the first written bit that has any.
    fn written_for<'w>(&self, writes: impl IntoIterator<Item = &'w Write>) -> Vec<Agent> {
        let mut each = writes.into_iter().map(|write| self.of_bit(write.bit).agents);
        each.find(|agents| !agents.is_empty()).unwrap_or_default()
    }

    /// A set in braces is left out, since it is spelled differently at each size.
    fn of_text(&self, text: &str) -> Shape {
        let is_separator = |letter: char| !letter.is_alphanumeric() && !"-_".contains(letter);
        let mut shape = Shape::default();
        let mut is_in_set: bool = false;
        for piece in text.split_inclusive(is_separator) {
            let word: &str = piece.trim_end_matches(is_separator);
            match self.agents.get(word) {
                _ if is_in_set => {}
                Some(&agent) => {
                    shape.agents.push(agent);
                    shape.pattern.extend(["_", &piece[word.len()..]]);
                }
                None => shape.pattern.push_str(piece),
            }
            is_in_set = piece.ends_with('{') || is_in_set && !piece.ends_with('}');
        }
        shape
    }
}
