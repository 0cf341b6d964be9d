//! Lets most axioms of a large theory sleep, so that a claim costs only as much as the axioms that bear on it.
//!
//! An axiom `p -> A` holds wherever `p` is false, and an atom is false unless a model needs it. So the axiom sleeps until a
//! question or a model has `p`, its *trigger*.

use std::collections::VecDeque;
use std::sync::Arc;

use anml_kernel::{Formula, Model, Node, Terms, Theory};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Search;

/// With fewer axioms that could sleep, none does.
const MANY: usize = 32;

/// An axiom, or one of its conjuncts.
#[derive(Clone, Copy, Debug)]
pub(super) struct Piece {
    pub(super) axiom: usize,
    pub(super) conjunct: Option<usize>,
    pub(super) formula: Formula,
}

#[derive(Debug, Default)]
pub(crate) struct Triggers {
    pub(super) always: Vec<Piece>,
    by_atom: FxHashMap<Formula, Vec<Piece>>,
}

/// The triggers of a search, and those that have fired.
pub(super) struct Dormant {
    pub(super) triggers: Arc<Triggers>,
    pub(super) fired: FxHashSet<Formula>,
}

impl Triggers {
    pub(super) fn none(theory: &Theory) -> Self {
        let whole = |(axiom, &formula): (usize, &Formula)| Piece { axiom, conjunct: None, formula };
        Self { always: theory.axioms().iter().enumerate().map(whole).collect(), ..Self::default() }
    }

    pub(crate) fn of(theory: &Theory) -> Self {
        let (terms, mut triggers): (&Terms, Self) = (theory.terms(), Self::default());
        for whole in Self::none(theory).always {
            let pieces: Vec<Piece> = match terms.node(whole.formula) {
                Node::And(operands) if !whole.formula.is_negated() => {
                    let piece =
                        |(at, &formula): (usize, &Formula)| Piece { conjunct: Some(at), formula, ..whole };
                    operands.iter().enumerate().map(piece).collect()
                }
                _ => vec![whole],
            };
            for piece in pieces {
                let premises: Vec<Formula> = terms.leaf_conjuncts(&[!piece.formula]);
                match premises.into_iter().find(|&it| !it.is_negated() && terms.is_atom(it)) {
                    Some(atom) => triggers.by_atom.entry(atom).or_default().push(piece),
                    None => triggers.always.push(piece),
                }
            }
        }
        // The instances of a schema would need triggers too.
        if triggers.by_atom.len() < MANY || !theory.schemas().is_empty() {
            Self::none(theory)
        } else {
            triggers
        }
    }
}

impl Search<'_> {
    pub(super) fn has_triggers(&self) -> bool {
        !self.dormant.triggers.by_atom.is_empty()
    }

    /// Wakes the axioms that the atoms of a question trigger.
    pub(super) fn wake_for(&mut self, formulas: &[Formula]) {
        if self.has_triggers() {
            self.wake(self.derivation.terms.atoms(formulas.iter().copied()), 0);
        }
    }

    /// Wakes the axioms that `model` may break, and tells whether there are any. So that this is seldom needed, those that they
    /// trigger in turn wake too, up to as many as were awake.
    pub(super) fn wake_by(&mut self, model: &Model) -> bool {
        self.has_triggers()
            && self
                .wake(model.worlds.iter().flat_map(|world| &world.atoms).copied().collect(), self.awake.len())
    }

    fn wake(&mut self, atoms: Vec<Formula>, further: usize) -> bool {
        let (known, mut due): (usize, usize) = (self.awake.len(), atoms.len());
        let mut pending: VecDeque<Formula> = atoms.into();
        while let Some(atom) = pending.pop_front().filter(|_| due > 0 || self.awake.len() < known + further) {
            due = due.saturating_sub(1);
            if let Some(pieces) =
                self.dormant.triggers.by_atom.get(&atom).filter(|_| self.dormant.fired.insert(atom))
            {
                self.awake.extend(pieces);
                pending.extend(self.derivation.terms.atoms(pieces.iter().map(|piece| piece.formula)));
            }
        }
        let woken: Vec<Formula> = self.awake[known..].iter().map(|piece| piece.formula).collect();
        if !woken.is_empty() {
            self.finders.values_mut().for_each(|finder| finder.require(&woken));
            self.allow(|_| true);
        }
        !woken.is_empty()
    }
}
