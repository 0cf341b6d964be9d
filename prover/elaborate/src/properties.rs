//! Gives the properties of a whole theory their values, from the kernel's verdicts on their tests.

use anml_kernel::{Formula, Node, Program, ProgramNode, Proved, Refuted, Terms, deep};
use rustc_hash::FxHashMap;

use crate::cast::Test;
use crate::systems::{Scenario, Staging};
use crate::theory::{Claim, Theory};

/// Asks whether `goal` holds in every reachable state of the system of `theory`.
pub struct Question<'a> {
    pub property: Formula,
    /// The position of that system, unless it is the claim's own.
    pub trial: Option<usize>,
    pub theory: &'a Theory,
    pub goal: Settled,
}

/// A formula of a theory, with the values of the properties in it.
pub struct Settled {
    formula: Formula,
    values: FxHashMap<Formula, Formula>,
}

impl Settled {
    /// Returns the formula with each property replaced by its value. `terms` extend the theory's.
    pub fn in_terms(&self, terms: &mut Terms) -> Formula {
        if self.values.is_empty() {
            return self.formula;
        }
        Replacer { terms, replaced: self.values.clone() }.formula(self.formula)
    }
}

/// It must return the kernel's verdict on the question.
pub type Judge<'j, E> = dyn FnMut(Question<'_>) -> Result<Result<Proved, Refuted>, E> + 'j;

/// The values of those properties that have been asked for, as one claim sees them.
pub struct Values<'a> {
    theory: &'a Theory,
    claim: &'a Claim,
    known: FxHashMap<Formula, bool>,
}

impl<'a> Values<'a> {
    pub fn new(theory: &'a Theory, claim: &'a Claim) -> Self {
        Self { theory, claim, known: FxHashMap::default() }
    }

    pub fn of(&self, property: Formula) -> Option<bool> {
        self.known.get(&property).copied()
    }

    /// Finds the value of each property in `formula`, which is one of the theory's own.
    pub fn settle<E>(&mut self, formula: Formula, judge: &mut Judge<'_, E>) -> Result<Settled, E> {
        let mut values: FxHashMap<Formula, Formula> = FxHashMap::default();
        for property in self.theory.properties_in(formula) {
            let value: bool = self.of(property).map_or_else(|| self.test(property, judge), Ok)?;
            self.known.insert(property, value);
            values.insert(property, Formula::FALSE.negated_if(value));
        }
        Ok(Settled { formula, values })
    }

    fn test<E>(&mut self, property: Formula, judge: &mut Judge<'_, E>) -> Result<bool, E> {
        match self.theory.cast.properties[&property].test {
            Test::Settled(ref flaw) => Ok(flaw.is_none()),
            Test::Trials(ref trials) => {
                let mut outcome: Result<bool, E> = Ok(true);
                for &trial in trials {
                    let theory: &Theory = self.theory.laws_of(self.claim).system(trial);
                    let staging: &Staging = theory.staging.as_ref().expect("a trial is staged");
                    let goal = Settled { formula: staging.goal, values: FxHashMap::default() };
                    match judge(Question { property, trial: Some(trial), theory, goal }) {
                        Ok(Ok(_)) => {}
                        Ok(Err(_)) => return Ok(false),
                        // Where channels grow for ever, only the other half may have a failure to show.
                        Err(unknown) if matches!(staging.scenario, Scenario::Delay(_)) => {
                            outcome = outcome.and(Err(unknown))
                        }
                        Err(unknown) => return Err(unknown),
                    }
                }
                outcome
            }
            Test::Reaches(target, _) => {
                let theory: &Theory = self.theory.of(self.claim);
                let goal: Settled = deep(|| self.settle(!target, judge))?;
                Ok(judge(Question { property, trial: None, theory, goal })?.is_err())
            }
        }
    }
}

/// A part that has no property stays the formula that it is.
struct Replacer<'t> {
    terms: &'t mut Terms,
    replaced: FxHashMap<Formula, Formula>,
}

impl Replacer<'_> {
    fn formula(&mut self, formula: Formula) -> Formula {
        let unsigned: Formula = formula.unsigned();
        if !self.replaced.contains_key(&unsigned) {
            let old: Node = self.terms.node(unsigned).clone();
            let is_compound: bool =
                matches!(old, Node::And(_) | Node::Box(..) | Node::Halts(_) | Node::Temporal(_));
            let new: Node = if is_compound {
                deep(|| old.clone().map(self, Self::formula, Self::program))
            } else {
                old.clone()
            };
            let new: Formula = match new {
                _ if new == old => unsigned,
                Node::And(operands) => self.terms.all(operands),
                new => self.terms.formula(new),
            };
            self.replaced.insert(unsigned, new);
        }
        self.replaced[&unsigned].negated_if(formula.is_negated())
    }

    fn program(&mut self, program: Program) -> Program {
        match self.terms.program_node(program).clone() {
            ProgramNode::Action(_) => program,
            node => {
                let node: ProgramNode = deep(|| node.map(self, Self::formula, Self::program));
                self.terms.program(node)
            }
        }
    }
}
