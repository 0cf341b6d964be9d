//! Picks instances of the schemas that a draft breaks.
//!
//! The kernel names a set of worlds, but a proof needs a formula, so this tries the terms of the
//! problem for the parameters that it leaves open. Each instance brings new terms, and so new instances, without end. A term is therefore
//! one generation later than the instance that brought it, and the earliest instances go first.

use std::collections::BTreeSet;

use anml_elaborate::notation::as_holder;
use anml_kernel::{Formula, Model, Node, Program, ProgramNode, Schema, Step, Term, Terms, tuples};
use rustc_hash::FxHashSet;

use super::Search;
use super::judge::Violation;
use crate::budget::SearchResult;
use crate::verdict::derivation::Fact;

/// One round tries, and adds, at most this many instances of each schema.
const MAX_TRIED: usize = 20_000;
const MAX_ADDED: usize = 12;

/// With more formulas than this, their pairs are not tried.
const MAX_PAIRED: usize = 60;

/// The terms of this generation and earlier are combined, once they have nothing as early to give.
const COMBINED_AT: u32 = 4;

struct Instance {
    schema: usize,
    values: Vec<Term>,
    formula: Formula,
    generation: u32,
}

impl Search<'_> {
    pub(super) fn add_instances(
        &mut self,
        violations: &[Violation],
        model: &Model,
        subterms: &[Term],
    ) -> SearchResult<()> {
        let known: FxHashSet<Term> = subterms.iter().copied().collect();
        let last: u32 = subterms.iter().map(|&term| self.generation(term)).max().unwrap_or(0);
        let mut tried: FxHashSet<Formula> = self.facts.iter().map(|fact| fact.formula).collect();
        let mut failing: Vec<Instance> = Vec::new();
        for generation in (0..=last + COMBINED_AT).filter(|_| !violations.is_empty()) {
            for (lateness, pool) in
                [(0, own_terms as fn(&mut Terms, &[Term]) -> Vec<Term>), (COMBINED_AT, compound_terms)]
            {
                let Some(latest) = generation.checked_sub(lateness) else { continue };
                let sources: Vec<Term> =
                    subterms.iter().copied().filter(|&term| self.generation(term) <= latest).collect();
                if latest == 0 || sources.iter().any(|&term| self.generation(term) == latest) {
                    let pool: Vec<Term> = pool(&mut self.derivation.terms, &sources);
                    for violation @ &Violation { schema, .. } in violations {
                        for (formula, values) in
                            self.failing_instances(violation, model, &pool, &mut tried)?
                        {
                            let generation: u32 = self.generation_of_instance(formula, generation, &known);
                            failing.push(Instance { schema, values, formula, generation });
                        }
                    }
                }
            }
            if failing.iter().any(|instance| instance.generation <= generation) {
                break;
            }
        }
        let earliest: Option<u32> = failing.iter().map(|instance| instance.generation).min();
        failing.retain(|instance| Some(instance.generation) == earliest);
        failing.sort_by_key(|instance| instance.schema);
        for of_one_schema in failing.chunk_by(|one, other| one.schema == other.schema) {
            of_one_schema.iter().take(MAX_ADDED).for_each(|instance| self.add_instance(instance, &known));
        }
        Ok(())
    }

    fn generation(&self, term: Term) -> u32 {
        self.generations.get(&term).copied().unwrap_or(0)
    }

    /// Intentions, actions and `done`s that the problem does not have mostly matter by an accident
    /// of the draft, so each counts as one more generation.
    fn generation_of_instance(&self, instance: Formula, least: u32, known: &FxHashSet<Term>) -> u32 {
        let terms: &Terms = &self.derivation.terms;
        let is_opaque = |term: &Term| match *term {
            Term::Formula(formula) => matches!(terms.node(formula), Node::Intends(..) | Node::Done(_)),
            Term::Program(program) => terms.is_primitive(program),
        };
        let (old, new): (Vec<Term>, Vec<Term>) =
            terms.subterms([instance]).into_iter().filter(is_opaque).partition(|term| known.contains(term));
        old.into_iter().map(|term| self.generation(term)).fold(least, u32::max) + new.len() as u32
    }

    fn add_instance(&mut self, instance: &Instance, known: &FxHashSet<Term>) {
        let new = self
            .derivation
            .terms
            .subterms([instance.formula])
            .into_iter()
            .filter(|term| !known.contains(term));
        self.generations.extend(new.map(|term| (term, instance.generation.max(1))));
        let step = Step::Instance { schema: instance.schema, values: instance.values[..].into() };
        self.facts.push(Fact { formula: instance.formula, lemma: self.derivation.add(step) });
    }

    fn failing_instances(
        &mut self,
        violation: &Violation,
        model: &Model,
        pool: &[Term],
        tried: &mut FxHashSet<Formula>,
    ) -> SearchResult<Vec<(Formula, Vec<Term>)>> {
        let schema: &Schema = &self.theory.schemas()[violation.schema];
        let terms: &mut Terms = &mut self.derivation.terms;
        let mut ranges: Vec<Vec<Term>> = violation.values.iter().map(|&value| vec![value]).collect();
        for at in violation.open().take_while(|&at| at < schema.parameters.len()) {
            ranges[at] =
                pool.iter().copied().filter(|&value| schema.parameters[at].fits(terms, value)).collect();
        }
        let mut instances: Vec<(Formula, Vec<Term>)> = Vec::new();
        for values in tuples(&ranges).take(MAX_TRIED) {
            self.budget.check()?;
            let formula = schema.instance(terms, &values);
            instances.extend(tried.insert(formula).then_some((formula, values)));
        }
        let sizes: Vec<usize> = self.evaluate(model, |evaluator| {
            instances.iter().map(|&(formula, _)| Ok(evaluator.extension(formula)?.len())).collect()
        })?;
        Ok(instances
            .into_iter()
            .zip(sizes)
            .filter(|&(_, size)| size < model.worlds.len())
            .map(|(instance, _)| instance)
            .collect())
    }
}

/// Returns the problem's formulas with both signs and its programs, oldest first, and an action that it
/// does not have.
fn own_terms(terms: &mut Terms, subterms: &[Term]) -> Vec<Term> {
    let formulas: BTreeSet<Formula> = subterms
        .iter()
        .filter_map(|term| term.formula())
        .chain([Formula::TRUE])
        .flat_map(|formula| [formula, !formula])
        .collect();
    let mut programs: BTreeSet<Program> = subterms.iter().filter_map(|term| term.program()).collect();
    programs.extend(programs.clone().into_iter().filter_map(|program| terms.without_performer(program)));
    programs.insert(terms.action("(another)"));
    let mut pool: Vec<Term> =
        formulas.into_iter().map(Term::from).chain(programs.into_iter().map(Term::from)).collect();
    if !terms.set_variables(pool.iter().copied()).is_empty() {
        pool.retain(|&term| terms.set_variables([term]).is_empty());
    }
    pool
}

/// Returns the terms of [`own_terms`], and what one more operator makes of them.
fn compound_terms(terms: &mut Terms, subterms: &[Term]) -> Vec<Term> {
    let mut pool: Vec<Term> = own_terms(terms, subterms);
    let formulas: Vec<Formula> = pool
        .iter()
        .filter_map(|term| term.formula())
        .filter(|formula| formula.unsigned() != Formula::TRUE)
        .take(MAX_PAIRED)
        .collect();
    let agent = |&formula: &Formula| match *terms.node(formula) {
        Node::Believes(agent, _) | Node::Intends(agent, _) if as_holder(terms, agent).is_none() => {
            Some(agent)
        }
        _ => None,
    };
    let agents: BTreeSet<anml_kernel::Symbol> = formulas.iter().filter_map(agent).collect();
    for (index, &formula) in formulas.iter().enumerate() {
        let beliefs = agents.iter().map(|&agent| Node::Believes(agent, formula));
        let conjunctions = formulas[..index].iter().map(|&other| Node::And([other, formula].into()));
        pool.extend(
            beliefs
                .chain(conjunctions)
                .map(|node| terms.formula(node))
                .flat_map(|compound| [compound, !compound])
                .map(Term::from),
        );
    }
    let programs: Vec<Program> = pool.iter().filter_map(|term| term.program()).take(MAX_PAIRED / 6).collect();
    let mut compounds: Vec<ProgramNode> = formulas
        .iter()
        .chain(&[Formula::TRUE, Formula::FALSE])
        .map(|&test| ProgramNode::Test(test))
        .collect();
    for &first in &programs {
        compounds.push(ProgramNode::Star(first));
        compounds.extend(programs.iter().flat_map(|&second| {
            [ProgramNode::Sequence(first, second), ProgramNode::Choice([first, second].into())]
        }));
    }
    pool.extend(compounds.into_iter().map(|node| Term::from(terms.program(node))));
    pool
}
