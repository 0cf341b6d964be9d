//! A solver for propositional formulas, by Tseitin's encoding. It keeps no proof.

use anml_kernel::{Formula, Node, Terms, deep};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::budget::{Budget, SearchResult};
use crate::sat::{Exhaustive, Lit, NoProofLog, Solver};

/// At most this many disjuncts are flattened, since shared disjunctions can be exponentially longer
/// when laid flat.
const MAX_FLATTENED: usize = 32;

#[derive(Default)]
pub(super) struct Circuit {
    solver: Solver,
    heuristic: Exhaustive,
    literals: FxHashMap<Formula, Lit>,
    required: FxHashSet<Formula>,
}

impl Circuit {
    fn literal(&mut self, terms: &mut Terms, formula: Formula) -> Lit {
        let gate: Formula = formula.unsigned();
        if !self.literals.contains_key(&gate) {
            // Inputs get their variables first, so they are decided first.
            let inputs: Option<Vec<Lit>> = terms
                .conjuncts(gate)
                .map(|inputs| inputs.into_iter().map(|input| deep(|| self.literal(terms, input))).collect());
            let output: Lit = self.solver.new_variable();
            self.literals.insert(gate, output);
            if let Some(inputs) = inputs {
                inputs.iter().for_each(|&input| self.add(vec![!output, input]));
                self.add(inputs.into_iter().map(|input| !input).chain([output]).collect());
            }
        }
        self.literals[&gate].negated_if(formula.is_negated())
    }

    fn add(&mut self, mut clause: Vec<Lit>) {
        self.solver.add_clause(&mut clause, 0, &mut NoProofLog);
    }

    /// Requires one of `disjuncts`. Gates near the top become clauses, and need no variables.
    pub(super) fn require(&mut self, terms: &mut Terms, disjuncts: &[Formula]) {
        let mut pending: Vec<Formula> = disjuncts.to_vec();
        let mut open: Vec<Formula> = Vec::new();
        for _ in 0..MAX_FLATTENED {
            let Some(disjunct) = pending.pop() else { break };
            match terms.conjuncts(!disjunct) {
                Some(denied) => pending.extend(denied.into_iter().map(|denied| !denied)),
                None if disjunct == Formula::TRUE => return,
                None => open.push(disjunct),
            }
        }
        open.extend(pending);
        if let [only] = open[..]
            && let Some(conjuncts) =
                terms.conjuncts(only).filter(|_| !self.literals.contains_key(&only.unsigned()))
        {
            if self.required.insert(only) {
                conjuncts.into_iter().for_each(|conjunct| deep(|| self.require(terms, &[conjunct])));
            }
            return;
        }
        let clause: Vec<Lit> = open.into_iter().map(|disjunct| self.literal(terms, disjunct)).collect();
        self.add(clause);
    }

    /// Tells whether `assumed` can hold with all that is required.
    pub(super) fn is_satisfiable(
        &mut self,
        terms: &mut Terms,
        assumed: &[Formula],
        budget: &Budget,
    ) -> SearchResult<bool> {
        let assumed: Vec<Lit> = assumed.iter().map(|&formula| self.literal(terms, formula)).collect();
        Ok(self.solver.solve(&assumed, &mut self.heuristic, &mut NoProofLog, budget)?.is_none())
    }

    /// Tells whether `input` is true in the last solution.
    pub(super) fn is_true(&self, input: Formula) -> bool {
        self.literals.get(&input).is_some_and(|&literal| self.solver.trail().is_true(literal))
    }

    /// Returns the last solution, in which the inputs that the solver has not met are false.
    pub(super) fn solution(&self) -> Solution<'_> {
        Solution { circuit: self, gates: FxHashMap::default() }
    }
}

pub(super) struct Solution<'a> {
    circuit: &'a Circuit,
    /// The values of the gates that the solver has not met.
    gates: FxHashMap<Formula, bool>,
}

impl Solution<'_> {
    pub(super) fn holds(&mut self, terms: &Terms, formula: Formula) -> bool {
        let Circuit { literals, solver, .. } = self.circuit;
        evaluate(terms, formula, &mut self.gates, &|gate| {
            literals.get(&gate).map(|&literal| solver.trail().is_true(literal))
        })
    }
}

/// Returns the value of a propositional formula. `given` has the values of some of its parts, and any other
/// input is false. `gates` remembers the results.
pub(super) fn evaluate(
    terms: &Terms,
    formula: Formula,
    gates: &mut FxHashMap<Formula, bool>,
    given: &impl Fn(Formula) -> Option<bool>,
) -> bool {
    let gate: Formula = formula.unsigned();
    let value: bool = given(gate).or_else(|| gates.get(&gate).copied()).unwrap_or_else(|| {
        let value: bool = match terms.node(gate) {
            Node::And(inputs) => inputs.iter().all(|&input| deep(|| evaluate(terms, input, gates, given))),
            other => *other == Node::True,
        };
        gates.insert(gate, value);
        value
    });
    value != formula.is_negated()
}
