//! The system of agents, as far as it has been read.

use std::rc::Rc;

use anml_kernel::{AgentSystem, Formula, Program, Sum, Symbol};
use anml_syntax::Span;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::cast::{Cast, Kind, Remark};
use crate::typed::symbols::{Family, VariableName};

#[derive(Default)]
pub(crate) struct Agents {
    pub(crate) system: AgentSystem,
    pub(crate) cast: Cast,
    /// The position of each agent's block.
    pub(crate) blocks: FxHashMap<Symbol, usize>,
    /// Every action of a move or a command, with where it is first met.
    pub(crate) actions: IndexMap<Program, Span>,
    /// By block and name.
    pub(crate) families: IndexMap<(usize, VariableName), VariableFamily>,
    /// The position of each variable, by the atom that names it.
    pub(crate) variables: FxHashMap<Formula, usize>,
    /// What to tell a user where each formula fails. The formulas are not lowered yet.
    pub(crate) remarks: Vec<(Formula, Remark)>,
}

/// The variables that one name stands for in one block.
#[derive(Clone)]
pub(crate) struct VariableFamily {
    pub(crate) atoms: Rc<Family>,
    pub(crate) kind: Kind,
}

impl Agents {
    /// The position of an action among those of the system, which gains it if need be.
    pub(crate) fn add_action(&mut self, action: Program, span: Span) -> usize {
        let entry = self.actions.entry(action);
        let position: usize = entry.index();
        entry.or_insert(span);
        position
    }

    pub(crate) fn is_own_sum(&self, block: usize, sum: &Sum) -> bool {
        sum.summands.iter().all(|summand| self.system.variables[summand.variable].block == block)
    }
}
