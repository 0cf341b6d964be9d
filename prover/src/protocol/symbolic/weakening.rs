//! Weakens a claim so that one run can refute it.
//!
//! No run shows that `<P*>A` is false, but a run into a trap where `A` is false does. So each such diamond that a trap
//! rules out in the last state of a run is replaced by the outside of that trap.

use std::collections::hash_map::Entry;

use anml_kernel::{Formula, Lemma, Node, Program, ProgramNode, Terms, deep};
use rustc_hash::FxHashMap;

use super::traps::Lasting;
use super::{Attempt, SymbolicProver, unless_limit};
use crate::budget::{SearchResult, Work};
use crate::tableau::as_box;

/// What the parts of a formula have become, for one state.
pub(in crate::protocol) struct Weakening<'s> {
    state: &'s [u64],
    lasting: FxHashMap<Program, Lasting>,
    weaker: FxHashMap<Formula, Formula>,
}

impl<'s> Weakening<'s> {
    pub(in crate::protocol) fn new(state: &'s [u64]) -> Self {
        Self { state, lasting: FxHashMap::default(), weaker: FxHashMap::default() }
    }

    pub(in crate::protocol) fn of(&self, part: Formula) -> Formula {
        self.weaker.get(&part).copied().unwrap_or(part)
    }

    /// Returns a part that has become `weaker`.
    pub(in crate::protocol) fn original(&self, weaker: Formula) -> Formula {
        self.weaker.iter().filter(|entry| *entry.1 == weaker).map(|entry| *entry.0).min().unwrap_or(weaker)
    }
}

/// `[repeated*]body`, as some formula unfolds to it.
struct Starred {
    repeated: Program,
    body: Formula,
    /// The boxes over sequences that are unfolded on the way.
    sequences: Vec<Formula>,
}

fn as_starred(terms: &mut Terms, mut formula: Formula) -> Option<Starred> {
    let mut sequences: Vec<Formula> = Vec::new();
    loop {
        let (program, body): (Program, Formula) = as_box(terms, formula)?;
        match *terms.program_node(program) {
            ProgramNode::Star(repeated) => return Some(Starred { repeated, body, sequences }),
            ProgramNode::Sequence(..) => sequences.push(formula),
            _ => return None,
        }
        formula = terms.conjuncts(formula)?[0];
    }
}

impl SymbolicProver<'_> {
    /// Returns a formula that `formula` implies. Nothing is proved yet.
    pub(in crate::protocol) fn weaken(
        &mut self,
        weakening: &mut Weakening<'_>,
        formula: Formula,
    ) -> SearchResult<Formula> {
        if !self.derivation.terms.is_modal(formula) || weakening.weaker.contains_key(&formula) {
            return Ok(weakening.of(formula));
        }
        let is_negated: bool = formula.is_negated();
        let weaker: Formula = match self.derivation.terms.node(formula).clone() {
            Node::And(mut operands) => {
                for operand in &mut operands {
                    let part: Formula = operand.negated_if(is_negated);
                    *operand = deep(|| self.weaken(weakening, part))?.negated_if(is_negated);
                }
                self.terms().and(operands).negated_if(is_negated)
            }
            Node::Box(program, body) if !is_negated => {
                let body: Formula = deep(|| self.weaken(weakening, body))?;
                self.terms().boxed(program, body)
            }
            Node::Box(..) => self.trap_for(weakening, !formula)?.map_or(formula, |trap| !trap),
            _ => formula,
        };
        weakening.weaker.insert(formula, weaker);
        Ok(weaker)
    }

    /// Returns a trap of the state in which a box over a star holds.
    fn trap_for(&mut self, weakening: &mut Weakening<'_>, boxed: Formula) -> SearchResult<Option<Formula>> {
        let Some(Starred { repeated, body, .. }) = as_starred(self.terms(), boxed) else { return Ok(None) };
        let Some((body, _)) = unless_limit(self.flattened(body))? else { return Ok(None) };
        let lasting: &mut Lasting = match weakening.lasting.entry(repeated) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => unknown.insert(self.lasting(weakening.state, repeated)?),
        };
        let Some(cube) = lasting.trap(&self.derivation.terms, self.system, body) else { return Ok(None) };
        self.budget.spend(cube.len() as Work)?;
        Ok(Some(self.terms().all(cube)))
    }

    /// Proves that a part implies what it has become.
    pub(in crate::protocol) fn prove_weakening(
        &mut self,
        weakening: &Weakening<'_>,
        part: Formula,
    ) -> SearchResult<Option<Lemma>> {
        unless_limit(self.implication(weakening, part))
    }

    fn implication(&mut self, weakening: &Weakening<'_>, formula: Formula) -> Attempt<Lemma> {
        self.tick()?;
        let (weaker, is_negated): (Formula, bool) = (weakening.of(formula), formula.is_negated());
        let mut lemmas: Vec<Lemma> = Vec::new();
        match self.derivation.terms.node(formula).clone() {
            _ if weaker == formula => {}
            Node::And(operands) => {
                let (split, joined) = if is_negated { (!weaker, !formula) } else { (formula, weaker) };
                lemmas.extend(self.derivation.splits(split));
                for operand in operands {
                    lemmas.push(deep(|| self.implication(weakening, operand.negated_if(is_negated)))?);
                }
                lemmas.push(self.derivation.join(joined));
            }
            Node::Box(program, body) if !is_negated => {
                let inner: Lemma = deep(|| self.implication(weakening, body))?;
                lemmas.push(self.derivation.boxed(program, weakening.of(body), inner));
            }
            _ => {
                let Starred { repeated, body, sequences } =
                    as_starred(self.terms(), !formula).expect("only such a diamond is replaced");
                lemmas.push(self.prove_trap(!weaker, repeated, body)?);
                lemmas.extend(sequences.into_iter().map(|sequence| self.derivation.join(sequence)));
            }
        }
        Ok(self.derivation.resolve([!formula, weaker], lemmas))
    }
}
