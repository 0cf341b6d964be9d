//! Finds values for a schema's parameters that make a part of it a given formula.

use anml_kernel::{Action, Argument, Formula, Node, Parameter, Program, ProgramNode, Term, Terms, deep};
use rustc_hash::FxHashSet;

/// With no parameters, it tests equality.
#[derive(Clone)]
pub(super) struct Matcher<'p> {
    parameters: &'p [Parameter],
    values: Vec<Option<Term>>,
    /// Shared terms are compared once.
    compared: FxHashSet<(Formula, Formula)>,
}

impl<'p> Matcher<'p> {
    pub(super) fn new(parameters: &'p [Parameter]) -> Self {
        Self { parameters, values: vec![None; parameters.len()], compared: FxHashSet::default() }
    }

    /// Unless some parameter has none yet.
    pub(super) fn values(&self) -> Option<Box<[Term]>> {
        self.values.iter().copied().collect()
    }

    /// This, with what it takes to make `pattern` be `formula`.
    pub(super) fn matching(&self, terms: &mut Terms, pattern: Formula, formula: Formula) -> Option<Self> {
        if self.parameters.is_empty() {
            return (pattern == formula).then(|| self.clone());
        }
        let mut extended: Self = self.clone();
        extended.formula(terms, pattern, formula).then_some(extended)
    }

    fn position(&self, placeholder: Term) -> Option<usize> {
        self.parameters.iter().position(|parameter| parameter.placeholder() == placeholder)
    }

    fn assign(&mut self, terms: &Terms, at: usize, value: Term) -> bool {
        self.parameters[at].fits(terms, value) && *self.values[at].get_or_insert(value) == value
    }

    fn formula(&mut self, terms: &mut Terms, pattern: Formula, formula: Formula) -> bool {
        if let Some(at) = self.position(pattern.unsigned().into()) {
            return self.assign(terms, at, formula.negated_if(pattern.is_negated()).into());
        }
        if pattern.is_negated() != formula.is_negated() {
            return false;
        }
        !self.compared.insert((pattern, formula))
            || deep(|| match (terms.node(pattern).clone(), terms.node(formula).clone()) {
                (Node::And(patterns), Node::And(operands)) => {
                    patterns.len() == operands.len()
                        && patterns
                            .iter()
                            .zip(&operands)
                            .all(|(&pattern, &operand)| self.formula(terms, pattern, operand))
                }
                (Node::Box(run, pattern), Node::Box(program, body)) => {
                    self.program(terms, run, program) && self.formula(terms, pattern, body)
                }
                (Node::Believes(owner, pattern), Node::Believes(agent, body))
                | (Node::Intends(owner, pattern), Node::Intends(agent, body)) => {
                    owner == agent && self.formula(terms, pattern, body)
                }
                (Node::Done(run), Node::Done(program)) | (Node::Halts(run), Node::Halts(program)) => {
                    self.program(terms, run, program)
                }
                (Node::Included(a, b), Node::Included(c, d)) => self.programs(terms, &[a, b], &[c, d]),
                _ => pattern == formula,
            })
    }

    fn programs(&mut self, terms: &mut Terms, patterns: &[Program], programs: &[Program]) -> bool {
        patterns.len() == programs.len()
            && patterns.iter().zip(programs).all(|(&pattern, &program)| self.program(terms, pattern, program))
    }

    fn program(&mut self, terms: &mut Terms, pattern: Program, program: Program) -> bool {
        if let Some(at) = self.position(pattern.into()) {
            return self.assign(terms, at, program.into());
        }
        deep(|| match (terms.program_node(pattern).clone(), terms.program_node(program).clone()) {
            (ProgramNode::Action(pattern), ProgramNode::Action(action)) => {
                self.action(terms, pattern, action)
            }
            (ProgramNode::Test(pattern), ProgramNode::Test(test)) => self.formula(terms, pattern, test),
            (ProgramNode::Sequence(a, b), ProgramNode::Sequence(c, d)) => {
                self.programs(terms, &[a, b], &[c, d])
            }
            (ProgramNode::Choice(patterns), ProgramNode::Choice(options)) => {
                self.programs(terms, &patterns, &options)
            }
            (ProgramNode::Star(pattern), ProgramNode::Star(repeated)) => {
                self.program(terms, pattern, repeated)
            }
            _ => pattern == program,
        })
    }

    fn action(&mut self, terms: &mut Terms, pattern: Action, action: Action) -> bool {
        if pattern.performer != action.performer {
            return false;
        }
        let bare = terms.program(ProgramNode::Action(Action { performer: None, ..pattern.clone() }));
        if let Some(at) = self.position(bare.into()) {
            let value = terms.program(ProgramNode::Action(Action { performer: None, ..action }));
            return self.assign(terms, at, value.into());
        }
        pattern.name == action.name
            && pattern.arguments.len() == action.arguments.len()
            && pattern.arguments.iter().zip(&action.arguments).all(|pair| match pair {
                (&Argument::Formula(pattern), &Argument::Formula(formula)) => {
                    self.formula(terms, pattern, formula)
                }
                (&Argument::Program(pattern), &Argument::Program(program)) => {
                    self.program(terms, pattern, program)
                }
                (pattern, argument) => pattern == argument,
            })
    }
}
