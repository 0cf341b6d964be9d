//! A compiled protocol, as formulas about it need it.

use std::sync::Arc;

use anml_kernel::{Formula, Program, System};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::hazard::Hazard;
use crate::statechart::Statechart;
use crate::typed::expressions::LabelId;

pub(crate) struct CompiledProtocol {
    pub(crate) kernel: Arc<System>,
    pub(crate) hazards: Vec<Hazard>,
    pub(crate) statechart: Statechart,
    /// Replaces derived states and `start` by formulas over the basic states.
    pub(crate) lowering: FxHashMap<Formula, Formula>,
    /// The actions that label moves.
    pub(crate) actions: FxHashSet<Program>,
    pub(crate) labelled: FxHashMap<LabelId, LabelledRules>,
    /// What each basic state means.
    pub(crate) meanings_of: FxHashMap<Formula, Vec<Formula>>,
    pub(crate) derived_meanings: Vec<DerivedMeaning>,
    pub(crate) closed: Formula,
    pub(crate) well_defined: Formula,
}

/// What `feasible` and `justified` need to know of the move rules with one label.
#[derive(Clone, Default)]
pub(crate) struct LabelledRules {
    pub(crate) requirements: Vec<Requirement>,
    /// Positions among the kernel's moves.
    pub(crate) moves: Vec<usize>,
}

/// One instance of a move rule, with each box replaced by the FP of its action.
#[derive(Clone, Copy)]
pub(crate) struct Requirement {
    pub(crate) guard: Formula,
    pub(crate) needed: Formula,
}

/// What a derived state means.
#[derive(Clone)]
pub(crate) struct DerivedMeaning {
    /// The state, over the basic states.
    pub(crate) state: Formula,
    /// The basic states that it depends on, in order.
    pub(crate) support: Vec<Formula>,
    pub(crate) meaning: Formula,
}
