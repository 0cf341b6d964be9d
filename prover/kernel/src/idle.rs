//! Rewrites laws for the models in which every action changes nothing, and none is done.
//!
//! A model lists finitely many actions, and no other can happen. A schema about all messages may need
//! infinitely many to be possible, and then has no such model though it is consistent. So each action is
//! rewritten to `true?` and each `done` to `false`. A model of the result, with the identity relation for
//! every action, is a model of the laws.

use rustc_hash::FxHashMap;

use crate::deep;
use crate::schema::{Parameter, Schema};
use crate::terms::{Formula, Node, Program, ProgramNode, Terms};

pub(crate) fn idle_axioms(terms: &mut Terms, axioms: &[Formula]) -> Vec<Formula> {
    let mut rewriter = Rewriter::new(terms, &[]);
    axioms.iter().map(|&axiom| rewriter.formula(axiom)).collect()
}

pub(crate) fn idle_schema(terms: &mut Terms, schema: &Schema) -> Schema {
    let body = Rewriter::new(terms, &schema.parameters).formula(schema.body);
    Schema { parameters: schema.parameters.clone(), body }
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
