//! Looks for a clash under the boxes and diamonds that two formulas begin with.
//!
//! If `A` implies `C`, so does any row of them before `A` imply that row before `C`. The search would carry every star of
//! the row into every world, which is cubic.

use anml_kernel::{Formula, Lemma, Node, Program};
use rustc_hash::FxHashSet;

use super::probe::PROBE_WORK;
use super::{Clash, Tableau};
use crate::budget::SearchResult;

/// The search does well enough on a shorter row.
const LONG_ROW: usize = 8;
/// So many conjuncts are compared.
const MOST_CONJUNCTS: usize = 16;

/// A box that holds, and one over the same program that fails.
struct Level {
    program: Program,
    denied_body: Formula,
}

impl Tableau<'_> {
    pub(super) fn clash_under_prefix(&mut self, formulas: &[Formula]) -> SearchResult<Option<Clash>> {
        let conjuncts: Vec<Formula> = self.derivation.terms.leaf_conjuncts(formulas);
        if conjuncts.len() > MOST_CONJUNCTS || self.probing.is_off {
            return Ok(None);
        }
        for (at, &one) in conjuncts.iter().enumerate() {
            for &other in &conjuncts[..at] {
                if let Some(lemma) = self.refute_pair([one, other])? {
                    let mut premises: Vec<Lemma> = self.splits_down_to_leaves(formulas);
                    premises.push(lemma);
                    let clause: Vec<Formula> = formulas.iter().map(|&formula| !formula).collect();
                    let lemma: Lemma = self.derivation.resolve(clause, premises);
                    return Ok(Some(Clash { formulas: formulas.to_vec(), lemma }));
                }
            }
        }
        Ok(None)
    }

    fn splits_down_to_leaves(&mut self, formulas: &[Formula]) -> Vec<Lemma> {
        let mut seen: FxHashSet<Formula> = FxHashSet::default();
        let (mut pending, mut lemmas): (Vec<Formula>, Vec<Lemma>) = (formulas.to_vec(), Vec::new());
        while let Some(formula) = pending.pop() {
            if let Node::And(operands) = self.derivation.terms.node(formula)
                && !formula.is_negated()
                && seen.insert(formula)
            {
                pending.extend(operands);
                lemmas.extend(self.derivation.splits(formula));
            }
        }
        lemmas
    }

    /// Returns the lemma that the two do not both hold.
    fn refute_pair(&mut self, mut pair: [Formula; 2]) -> SearchResult<Option<Lemma>> {
        let mut row: Vec<Level> = Vec::new();
        let mut is_costly: bool = false;
        loop {
            pair.sort_by_key(|formula| formula.is_negated());
            let terms = &self.derivation.terms;
            let boxes = pair.map(|formula| match *terms.node(formula) {
                Node::Box(program, body) => Some((program, body)),
                _ => None,
            });
            match (boxes, pair.map(Formula::is_negated)) {
                ([Some((program, held)), Some((same, denied_body))], [false, true]) if program == same => {
                    is_costly |=
                        terms.has_star(program) || !self.derivation.frames.of(terms, program).is_empty();
                    row.push(Level { program, denied_body });
                    pair = [held, !denied_body];
                }
                _ => break,
            }
        }
        if row.len() < LONG_ROW || !is_costly {
            return Ok(None);
        }
        let Some(clash) = self.clash_alone(&pair, PROBE_WORK, false)? else { return Ok(None) };
        let lift =
            |lemma: Lemma, level: Level| self.derivation.boxed(level.program, level.denied_body, lemma);
        Ok(Some(row.into_iter().rev().fold(clash.lemma, lift)))
    }
}
