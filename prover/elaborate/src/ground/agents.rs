//! The agents and the variables, as far as they have been read.

use std::rc::Rc;

use anml_kernel::{Formula, Program, Symbol, Terms};
use anml_syntax::Span;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cast::{Cast, Remark};
use crate::systems::Scenario;
use crate::typed::symbols::{Family, VariableName};
use crate::variables::Variables;

#[derive(Default)]
pub(crate) struct Agents {
    pub(crate) cast: Cast,
    /// The position of each agent's block.
    pub(crate) blocks: FxHashMap<Symbol, usize>,
    /// Every action of a move or a command, with where it is first met.
    pub(crate) actions: IndexMap<Program, Span>,
    /// The same, by their performers.
    pub(super) performed: FxHashMap<Symbol, Vec<Program>>,
    pub(crate) variables: Variables,
    /// The variables of the blocks, by block and name.
    pub(crate) families: IndexMap<(usize, VariableName), Rc<Family>>,
    /// The position of each variable, by the atom that names it. That is also the bit of a Boolean.
    pub(crate) named: FxHashMap<Formula, usize>,
    /// The variables that the protocol's rules read or write.
    pub(crate) ruled: FxHashSet<usize>,
    /// The blocks that mean nothing without the others, each with the reason.
    pub(crate) dependents: FxHashMap<usize, String>,
    /// The instances of the `reply` rules.
    pub(crate) replies: Vec<ReplyRule>,
    /// The systems that the claims are about.
    pub(crate) scenarios: IndexSet<Scenario>,
    /// What to tell a user where each formula fails. The formulas are not lowered yet.
    pub(crate) remarks: Vec<(Formula, Remark)>,
}

#[derive(Clone, Debug)]
pub(crate) struct ReplyRule {
    /// Its position in the statechart.
    pub(crate) rule: usize,
    pub(crate) trigger: Signal,
    pub(crate) replies: Vec<Signal>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Signal {
    Start,
    Stop,
    Action(Program),
}

impl Agents {
    pub(crate) fn add_action(&mut self, terms: &Terms, action: Program, span: Span) -> Program {
        if !self.actions.contains_key(&action) {
            self.actions.insert(action, span);
            let performer: Option<Symbol> = terms.as_action(action).and_then(|it| it.performer);
            performer.into_iter().for_each(|agent| self.performed.entry(agent).or_default().push(action));
        }
        action
    }
}
