//! Shows that axioms are consistent by a model in which every action changes nothing, and none is done.
//!
//! The kernel's models list finitely many actions, and no other can happen. A schema about all messages
//! may need infinitely many to be possible, and then has no such model though it is consistent. So each
//! action is rewritten to `true?` and each `done` to `false`. A model of the result, with the identity
//! relation for every action, is a model of the theory. No verdict depends on this.

use anml_kernel::{Formula, Node, Parameter, Program, ProgramNode, Schema, Terms, Theory, deep};
use rustc_hash::FxHashMap;

use super::{Decision, Search};
use crate::budget::{Budget, SearchResult};

/// Tells whether the kernel accepts a model of the theory's axioms and schemas in which all actions idle.
pub(crate) fn has_idle_model(theory: &Theory, budget: &Budget) -> SearchResult<bool> {
    let mut terms = theory.terms().clone();
    let mut rewriter = Rewriter::new(&mut terms, &[]);
    let axioms: Vec<Formula> = theory.axioms().iter().map(|&axiom| rewriter.formula(axiom)).collect();
    let idle_schema = |schema: &Schema| Schema {
        body: Rewriter::new(&mut terms, &schema.parameters).formula(schema.body),
        parameters: schema.parameters.clone(),
    };
    let schemas: Vec<Schema> = theory.schemas().iter().map(idle_schema).collect();
    if axioms == theory.axioms() && schemas == theory.schemas() {
        // Nothing is simpler than it was, so the ordinary search may as well have the time.
        return Ok(false);
    }
    let idle = budget.explained(Theory::new(terms, axioms, schemas))?;
    Ok(matches!(Search::new(&idle, budget).decide(Formula::FALSE)?, Decision::Refuted(..)))
}

struct Rewriter<'a> {
    terms: &'a mut Terms,
    /// The parameters of the schema that is being rewritten.
    parameters: &'a [Parameter],
    formulas: FxHashMap<Formula, Formula>,
    programs: FxHashMap<Program, Program>,
}

impl<'a> Rewriter<'a> {
    fn new(terms: &'a mut Terms, parameters: &'a [Parameter]) -> Self {
        Self { terms, parameters, formulas: FxHashMap::default(), programs: FxHashMap::default() }
    }

    fn formula(&mut self, formula: Formula) -> Formula {
        if !self.formulas.contains_key(&formula.unsigned()) {
            let rewritten = match self.terms.node(formula).clone() {
                Node::Done(_) => Formula::FALSE,
                node => {
                    let node = deep(|| node.map(self, Self::formula, Self::program));
                    self.terms.formula(node)
                }
            };
            self.formulas.insert(formula.unsigned(), rewritten);
        }
        self.formulas[&formula.unsigned()].negated_if(formula.is_negated())
    }

    fn program(&mut self, program: Program) -> Program {
        // A program may be a test that fails, so a parameter for one still stands for any relation.
        if self.parameters.contains(&Parameter::Program(program)) {
            return program;
        }
        if !self.programs.contains_key(&program) {
            let node = match self.terms.program_node(program).clone() {
                ProgramNode::Action(_) | ProgramNode::Step => ProgramNode::Test(Formula::TRUE),
                node => deep(|| node.map(self, Self::formula, Self::program)),
            };
            self.programs.insert(program, self.terms.program(node));
        }
        self.programs[&program]
    }
}

#[cfg(test)]
mod tests {
    use anml_elaborate::{Options, Origin, read_theory};
    use anml_syntax::Sources;

    use super::has_idle_model;
    use crate::budget::{Budget, Limits};

    #[test]
    fn only_consistent_laws_have_an_idle_model() {
        for (laws, expected) in [
            ("schema s(m: message): <m>true", true),
            ("schema s(P: program): [P](p & !done(P)) axiom p", true),
            ("schema s(m: message): <m>true axiom [i.tell(j, p)]false", false),
            ("schema s(P: program): <P>true & !done(P)", false),
            ("schema s(x: action): [i.x]done(i.x) axiom <i.a>!done(i.a)", false),
            ("axiom halts(a) & <a>true", false),
            ("axiom <a*>p & !p", false),
        ] {
            let text = format!("agents i, j atoms p actions a message x.tell(y, A: formula) {laws}");
            let origin = Origin::Text { name: "t".to_owned(), text };
            let theory = read_theory(&mut Sources::default(), &origin, &Options::default()).unwrap();
            let found = has_idle_model(&theory.kernel, &Budget::start(Limits::default()));
            assert_eq!(found, Ok(expected), "{laws}");
        }
    }
}
