//! Schemas, and their instances.
//!
//! Agents and groups are finite, so a written schema arrives here once for each choice of them.

use rustc_hash::FxHashMap;

use crate::deep;
use crate::structure::Term;
use crate::terms::{Action, Argument, Formula, Node, Program, ProgramNode, Symbol, Terms};

/// A parameter is a sort, with the placeholder that stands for it in a schema's body.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// This set variable stands for any set of worlds.
    Formula(Formula),
    /// This set variable stands for any formula without modal operators.
    Fact(Formula),
    /// This bare action stands for any action without its performer, but those of some names and arities.
    Action { placeholder: Program, except: Vec<(Symbol, usize)> },
    /// This bare action stands for any program.
    Program(Program),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schema {
    pub parameters: Vec<Parameter>,
    pub body: Formula,
}

impl Parameter {
    pub fn placeholder(&self) -> Term {
        match *self {
            Self::Formula(variable) | Self::Fact(variable) => Term::Formula(variable),
            Self::Action { placeholder, .. } | Self::Program(placeholder) => Term::Program(placeholder),
        }
    }

    /// No value may have a set variable: inside `done` or an action it would be a mere name, and
    /// elsewhere any set.
    pub(crate) fn admits(&self, terms: &Terms, value: Term) -> bool {
        self.fits(terms, value) && terms.set_variables([value]).is_empty()
    }

    /// Returns whether `value` is of this sort.
    pub fn fits(&self, terms: &Terms, value: Term) -> bool {
        match (self, value) {
            (Self::Formula(_), Term::Formula(_)) | (Self::Program(_), Term::Program(_)) => true,
            (Self::Fact(_), Term::Formula(fact)) => !terms.is_modal(fact),
            (Self::Action { except, .. }, Term::Program(program)) => {
                terms.as_action(program).is_some_and(|action| {
                    action.performer.is_none() && !except.contains(&(action.name, action.arguments.len()))
                })
            }
            _ => false,
        }
    }
}

impl Schema {
    pub(crate) fn is_well_formed(&self, terms: &Terms) -> bool {
        let placeholders: Vec<Term> = self.parameters.iter().map(Parameter::placeholder).collect();
        let is_bare = |(at, placeholder): (usize, &Term)| {
            !placeholders[..at].contains(placeholder)
                && match *placeholder {
                    Term::Formula(variable) => terms.set_variables([variable]) == [variable],
                    Term::Program(program) => terms
                        .as_action(program)
                        .is_some_and(|action| action.performer.is_none() && action.arguments.is_empty()),
                }
        };
        placeholders.iter().enumerate().all(is_bare)
            && terms
                .set_variables([self.body])
                .iter()
                .all(|&variable| placeholders.contains(&variable.into()))
    }

    /// Returns the body with `values` for the parameters, inside `done` and actions too. A value keeps its
    /// marks only where it is part of a name. This checks no sorts.
    pub fn instance(&self, terms: &mut Terms, values: &[Term]) -> Formula {
        let mut instantiator = Instantiator {
            terms,
            formulas: FxHashMap::default(),
            programs: FxHashMap::default(),
            actions: Vec::new(),
        };
        for (parameter, &value) in self.parameters.iter().zip(values) {
            match (parameter, value) {
                (&(Parameter::Formula(variable) | Parameter::Fact(variable)), Term::Formula(value)) => {
                    instantiator.formulas.insert(variable, value);
                }
                (&Parameter::Program(placeholder), Term::Program(value)) => {
                    instantiator.programs.insert(placeholder, value);
                }
                (&Parameter::Action { placeholder, .. }, Term::Program(value)) => {
                    let [placeholder, value] =
                        [placeholder, value].map(|program| instantiator.terms.as_action(program));
                    instantiator
                        .actions
                        .extend(placeholder.map(|placeholder| placeholder.name).zip(value.cloned()));
                }
                _ => {}
            }
        }
        let instance = instantiator.formula(self.body);
        terms.unmarked(instance)
    }
}

/// The maps start with the parameters, and then remember results.
struct Instantiator<'a> {
    terms: &'a mut Terms,
    formulas: FxHashMap<Formula, Formula>,
    programs: FxHashMap<Program, Program>,
    actions: Vec<(Symbol, Action)>,
}

impl Instantiator<'_> {
    fn formula(&mut self, formula: Formula) -> Formula {
        if !self.formulas.contains_key(&formula.unsigned()) {
            let node = deep(|| match self.terms.node(formula).clone() {
                Node::Done(program) => Node::Done(self.program(program)),
                other => other.map(self, Self::formula, Self::program),
            });
            self.formulas.insert(formula.unsigned(), self.terms.formula(node));
        }
        self.formulas[&formula.unsigned()].negated_if(formula.is_negated())
    }

    fn program(&mut self, program: Program) -> Program {
        if !self.programs.contains_key(&program) {
            let node = deep(|| match self.terms.program_node(program).clone() {
                ProgramNode::Action(action) => ProgramNode::Action(self.action(action)),
                other => other.map(self, Self::formula, Self::program),
            });
            self.programs.insert(program, self.terms.program(node));
        }
        self.programs[&program]
    }

    fn action(&mut self, mut action: Action) -> Action {
        if let Some((_, value)) = self.actions.iter().find(|entry| entry.0 == action.name) {
            return Action { performer: action.performer, ..value.clone() };
        }
        for argument in &mut action.arguments {
            match argument {
                Argument::Name(_) => {}
                Argument::Formula(formula) => *formula = self.formula(*formula),
                Argument::Program(program) => *program = self.program(*program),
            }
        }
        action
    }
}
