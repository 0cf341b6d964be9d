//! A compiled protocol, as formulas about it need it.

use std::sync::Arc;

use anml_kernel::{Definition, Formula, Program, System, Terms};
use anml_syntax::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::fold::Values;
use crate::hazard::Hazard;
use crate::statechart::Statechart;
use crate::typed::expressions::LabelId;

pub(crate) struct CompiledProtocol {
    pub(crate) kernel: Arc<System>,
    /// For each move.
    pub(crate) places: Vec<MovePlaces>,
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

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct MovePlaces {
    pub(crate) guard: Span,
    pub(crate) program: Span,
    pub(crate) effect: Span,
}

impl CompiledProtocol {
    /// Puts formulas in place of some bits that no move writes. Their atoms become bits, of which none is set at first.
    pub(crate) fn replace_bits(&mut self, terms: &mut Terms, mut values: Values) {
        let mut definition: Definition = self.kernel.definition().clone();
        let (replaced, bits): (Vec<Formula>, Vec<Formula>) =
            definition.bits.iter().partition(|it| values.contains_key(it));
        let added: Vec<Formula> = terms.atoms(replaced.iter().map(|bit| values[bit]));
        let start: Box<[u64]> = self.kernel.start(|_| false);
        definition.bits = [bits, added].concat();
        definition.initial = terms.all(
            definition.bits.iter().map(|&bit| bit.negated_if(self.kernel.get(&start, bit) != Some(true))),
        );
        let mut replace = |formula: Formula| terms.substitute(formula, &mut values);
        for offer in &mut definition.moves {
            let read = offer.writes.iter_mut().map(|write| &mut write.value).chain([&mut offer.guard]);
            read.for_each(|formula| *formula = replace(*formula));
        }
        let meant = definition.meanings.iter_mut().map(|meaning| &mut meaning.state);
        meant.chain(self.statechart.lowered_formulas()).for_each(|formula| *formula = replace(*formula));
        self.hazards.iter_mut().for_each(|hazard| *hazard = hazard.map(&mut replace));
        self.kernel = Arc::new(System::new(terms, definition).expect("it reads only its bits, as before"));
    }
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
