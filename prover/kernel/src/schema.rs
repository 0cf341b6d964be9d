//! Schemas, and their instances.
//!
//! Agents and groups are finite, so a written schema arrives here once for each choice of them.

use rustc_hash::FxHashMap;

use crate::deep;
use crate::structure::Term;
use crate::terms::{
    Action, Argument, ClauseKey, Condition, Formula, Node, Opaque, Program, ProgramNode, Symbol, Terms,
};

/// A parameter is a sort, with the placeholder that stands for it in a schema's body.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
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
            (Self::Fact(_), Term::Formula(fact)) => terms.is_fact(fact),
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
        let instance = Instantiator::new(terms, &self.parameters, values).formula(self.body);
        terms.unmarked(instance)
    }

    /// Returns the body with its parameters named by their positions, which no other declaration changes.
    pub fn pattern(&self, terms: &mut Terms) -> Formula {
        let mut stand_in = |(position, parameter): (u32, &Parameter)| match parameter.placeholder() {
            Term::Formula(_) => Term::Formula(terms.formula(Node::Variable(position))),
            Term::Program(_) => Term::Program(terms.action(&format!("#{position}"))),
        };
        let values: Vec<Term> = (0..).zip(&self.parameters).map(&mut stand_in).collect();
        self.instance(terms, &values)
    }
}

impl Terms {
    /// Returns the FP or the RE of `program`, in the form that it has inside a name.
    pub(crate) fn clause(&mut self, condition: Condition, program: Program) -> Formula {
        let action = self.as_action(program);
        if action.is_some_and(|action| self.clauses().plain.contains(&action.name)) {
            return Formula::TRUE;
        }
        let Some(&row) = action.and_then(|action| self.clauses().rows.get(&ClauseKey::of(condition, action)))
        else {
            return self.formula(Node::Opaque(Opaque::Clause(condition, program)));
        };
        let [placeholders, values] = [row.action, program].map(|action| self.children(action.into()));
        let parameter = |(placeholder, &value): (Term, &Term)| match placeholder {
            Term::Formula(variable) => Parameter::Formula(variable),
            // Only an action can be given a performer, and without one the two sorts are alike.
            Term::Program(placeholder) => Some(Parameter::Action { placeholder, except: Vec::new() })
                .filter(|action| action.fits(self, value))
                .unwrap_or(Parameter::Program(placeholder)),
        };
        let parameters: Vec<Parameter> = placeholders.into_iter().zip(&values).map(parameter).collect();
        Instantiator::new(self, &parameters, &values).formula(row.body)
    }
}

/// This puts values in for parameters, inside names too, and leaves all marks. The maps start with the
/// parameters, and then remember results.
pub struct Instantiator<'a> {
    pub terms: &'a mut Terms,
    formulas: FxHashMap<Formula, Formula>,
    programs: FxHashMap<Program, Program>,
    actions: Vec<(Symbol, Action)>,
}

impl<'a> Instantiator<'a> {
    pub fn new(terms: &'a mut Terms, parameters: &[Parameter], values: &[Term]) -> Self {
        let mut instantiator = Instantiator {
            terms,
            formulas: FxHashMap::default(),
            programs: FxHashMap::default(),
            actions: Vec::new(),
        };
        for (parameter, &value) in parameters.iter().zip(values) {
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
        instantiator
    }

    pub fn formula(&mut self, formula: Formula) -> Formula {
        if !self.formulas.contains_key(&formula.unsigned()) {
            let instance = deep(|| {
                let node = match self.terms.node(formula).clone() {
                    Node::Opaque(Opaque::Clause(condition, action)) => {
                        let action = self.program(action);
                        return self.terms.clause(condition, action);
                    }
                    Node::Done(program) => Node::Done(self.program(program)),
                    other => other.map(self, Self::formula, Self::program),
                };
                self.terms.formula(node)
            });
            self.formulas.insert(formula.unsigned(), instance);
        }
        self.formulas[&formula.unsigned()].negated_if(formula.is_negated())
    }

    pub fn program(&mut self, program: Program) -> Program {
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
