//! Gives the properties of a whole theory their values, from the kernel's verdicts on their tests.

use anml_kernel::{Formula, Node, Program, ProgramNode, Proved, Refuted, Terms, deep};
use rustc_hash::FxHashMap;

use crate::cast::Test;
use crate::theory::{Claim, Theory};

/// Asks whether `goal` holds in every reachable state of the system of `theory`.
pub struct Question<'a> {
    pub property: Formula,
    /// The position of that system, unless it is the claim's own.
    pub trial: Option<usize>,
    pub theory: &'a Theory,
    pub terms: Terms,
    pub goal: Formula,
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

    /// Returns `formula`, one of the theory's own, with each property replaced by its value.
    pub fn settle<E>(
        &mut self,
        terms: &mut Terms,
        formula: Formula,
        judge: &mut Judge<'_, E>,
    ) -> Result<Formula, E> {
        let mut replaced: FxHashMap<Formula, Formula> = FxHashMap::default();
        for property in self.theory.properties_in(formula) {
            let value: bool = self.of(property).map_or_else(|| self.test(property, judge), Ok)?;
            self.known.insert(property, value);
            replaced.insert(property, Formula::FALSE.negated_if(value));
        }
        Ok(if replaced.is_empty() { formula } else { Replacer { terms, replaced }.formula(formula) })
    }

    fn test<E>(&mut self, property: Formula, judge: &mut Judge<'_, E>) -> Result<bool, E> {
        match self.theory.cast.properties[&property].test {
            Test::Settled(ref flaw) => Ok(flaw.is_none()),
            Test::Trials(ref trials) => {
                for &trial in trials {
                    let theory: &Theory = self.theory.laws_of(self.claim).system(trial);
                    let goal: Formula = theory.staging.as_ref().expect("a trial is staged").goal;
                    let terms: Terms = theory.kernel.terms().clone();
                    if judge(Question { property, trial: Some(trial), theory, terms, goal })?.is_err() {
                        return Ok(false);
                    }
                }
                Ok(true)
            }
            Test::Reaches(target, _) => {
                let theory: &Theory = self.theory.of(self.claim);
                let mut terms: Terms = theory.kernel.terms().clone();
                let goal: Formula = deep(|| self.settle(&mut terms, !target, judge))?;
                Ok(judge(Question { property, trial: None, theory, terms, goal })?.is_err())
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
