//! Turns egg's explanation into lemmas.

use std::rc::Rc;

use anml_kernel::{Formula, Lemma, Node, Term, deep};
use egg::{TreeExplanation, TreeTerm};
use rustc_hash::FxHashMap;

use super::Equivalence;
use super::congruence::{Entailment, Equal};
use super::language::Enode;
use crate::budget::{Budget, SearchResult};
use crate::tableau::Tableau;
use crate::verdict::Unknown;
use crate::verdict::derivation::Derivation;

const NO_LAW: Unknown =
    Unknown::Incomplete("a step of the rewriting could not be proved; this is a bug in anml");

pub(super) fn replay(
    derivation: &mut Derivation,
    explanation: &TreeExplanation<Enode>,
    known: &[Equivalence],
    budget: &Budget,
) -> SearchResult<Equal> {
    let both_ways = known.iter().flat_map(|&equivalence| [equivalence, equivalence.reversed()]);
    let steps: FxHashMap<(Term, Term), Equal> =
        both_ways.map(Equal::from).map(|equal| ((equal.from, equal.to), equal)).collect();
    Replay { derivation, budget, steps, trees: FxHashMap::default() }.chain(explanation)
}

struct Replay<'a> {
    derivation: &'a mut Derivation,
    budget: &'a Budget,
    steps: FxHashMap<(Term, Term), Equal>,
    /// The result for each tree, since an explanation shares its trees.
    trees: FxHashMap<*const TreeTerm<Enode>, Equal>,
}

impl Replay<'_> {
    /// One law leads from the end of each tree to the start of the next, unless they are the same.
    fn chain(&mut self, trees: &TreeExplanation<Enode>) -> SearchResult<Equal> {
        let mut so_far: Equal = self.tree(trees.first().ok_or(NO_LAW)?)?;
        for tree in &trees[1..] {
            let next: Equal = self.tree(tree)?;
            if so_far.to != next.from {
                let step: Equal = self.step(so_far.to, next.from)?;
                so_far = so_far.then(self.derivation, step);
            }
            so_far = so_far.then(self.derivation, next);
        }
        Ok(so_far)
    }

    fn tree(&mut self, tree: &Rc<TreeTerm<Enode>>) -> SearchResult<Equal> {
        if let Some(&known) = self.trees.get(&Rc::as_ptr(tree)) {
            return Ok(known);
        }
        let operands: Vec<Equal> = tree
            .child_proofs
            .iter()
            .map(|operand| deep(|| self.chain(operand)))
            .collect::<SearchResult<_>>()?;
        let equal = Equal::congruent(self.derivation, tree.node.operator, &operands);
        self.trees.insert(Rc::as_ptr(tree), equal);
        Ok(equal)
    }

    fn step(&mut self, from: Term, to: Term) -> SearchResult<Equal> {
        if let Some(&known) = self.steps.get(&(from, to)) {
            return Ok(known);
        }
        let equal = prove_law(self.derivation, from, to, self.budget)?;
        self.steps.extend([((from, to), equal), ((to, from), equal.reversed())]);
        Ok(equal)
    }
}

pub(super) fn prove_law(
    derivation: &mut Derivation,
    from: Term,
    to: Term,
    budget: &Budget,
) -> SearchResult<Equal> {
    let forward: Lemma = one_way(derivation, from, to, budget)?;
    let backward: Lemma = one_way(derivation, to, from, budget)?;
    Ok(Equal { from, to, forward, backward })
}

fn one_way(derivation: &mut Derivation, from: Term, to: Term, budget: &Budget) -> SearchResult<Lemma> {
    let entailment = Entailment::between(derivation, from, to);
    let refuted: Option<Lemma> = Tableau::new(derivation, &[], budget)
        .satisfy(&[entailment.from, !entailment.to])?
        .err()
        .map(|clash| clash.lemma);
    let premise: Lemma = match (refuted, derivation.terms.node(entailment.to)) {
        (Some(lemma), _) => lemma,
        // The tableau takes an inclusion for an atom.
        (None, &Node::Included(part, whole)) if entailment.from == Formula::TRUE => {
            one_way(derivation, whole.into(), part.into(), budget)?
        }
        _ => return Err(NO_LAW),
    };
    Ok(entailment.conclude(derivation, vec![premise]))
}
