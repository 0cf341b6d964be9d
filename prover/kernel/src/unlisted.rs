//! What the actions and `done`s mean that a model does not list.
//!
//! In most models they never happen and never hold. But a schema about all messages may need infinitely many
//! to be possible. So a model may give the list itself, and then:
//!
//! - any other action does what its performer's `(any other)` does, from where its FP holds to where its RE
//!   holds. In a world that has the atom `(unconditional)`, neither is asked;
//! - any other `done` holds where `done((any other))` does.
//!
//! This rewrites a formula so that the model's own relations and atoms give it that meaning.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::deep;
use crate::rejection::Rejection;
use crate::schema::Parameter;
use crate::structure::Term;
use crate::terms::{Action, Condition, Formula, Node, Program, ProgramNode, Terms};

const ANY_OTHER: &str = "(any other)";

/// An FP may run an action whose FP runs another. Deeper than this, it is taken to run itself.
const MAX_DEPTH: usize = 64;

pub struct Unlisted<'a> {
    terms: &'a mut Terms,
    listed: &'a [Term],
    /// Those of the schema that is being rewritten.
    parameters: &'a [Parameter],
    /// The actions and `done`s that have been looked up in the list.
    pub(crate) asked: IndexSet<Term, FxBuildHasher>,
    depth: usize,
    is_circular: bool,
    formulas: FxHashMap<Formula, Formula>,
    programs: FxHashMap<Program, Program>,
}

impl<'a> Unlisted<'a> {
    pub fn new(terms: &'a mut Terms, listed: &'a [Term], parameters: &'a [Parameter]) -> Self {
        let (asked, formulas, programs) = Default::default();
        Self { terms, listed, parameters, asked, depth: 0, is_circular: false, formulas, programs }
    }

    pub fn rewrite(&mut self, formula: Formula) -> Result<Formula, Rejection> {
        let rewritten = self.formula(formula);
        if self.is_circular {
            Err(Rejection::Malformed("an FP or an RE runs its own action"))
        } else {
            Ok(rewritten)
        }
    }

    fn is_listed(&mut self, name: Term) -> bool {
        self.asked.insert(name);
        self.listed.contains(&name)
    }

    fn formula(&mut self, formula: Formula) -> Formula {
        let unsigned = formula.unsigned();
        if !self.formulas.contains_key(&unsigned) {
            let node = match self.terms.node(formula).clone() {
                Node::Done(_) if !self.is_listed(unsigned.into()) => Node::Done(self.terms.action(ANY_OTHER)),
                node => deep(|| node.map(self, Self::formula, Self::program)),
            };
            self.formulas.insert(unsigned, self.terms.formula(node));
        }
        self.formulas[&unsigned].negated_if(formula.is_negated())
    }

    fn program(&mut self, program: Program) -> Program {
        // A parameter of sort `program` stands for any relation as it is.
        if self.is_circular || self.parameters.contains(&Parameter::Program(program)) {
            return program;
        }
        if !self.programs.contains_key(&program) {
            let node = match self.terms.program_node(program).clone() {
                ProgramNode::Action(Action { performer, .. }) if !self.is_listed(program.into()) => {
                    let action =
                        Action { performer, name: self.terms.symbol(ANY_OTHER), arguments: [].into() };
                    let action = self.terms.program(ProgramNode::Action(action));
                    let [before, after] = Condition::BOTH.map(|condition| self.test(condition, program));
                    ProgramNode::Sequence(self.terms.program(ProgramNode::Sequence(before, action)), after)
                }
                node => deep(|| node.map(self, Self::formula, Self::program)),
            };
            self.programs.insert(program, self.terms.program(node));
        }
        self.programs[&program]
    }

    fn test(&mut self, condition: Condition, action: Program) -> Program {
        let clause = self.terms.clause(condition, action);
        let clause = self.terms.unmarked(clause);
        self.depth += 1;
        self.is_circular |= self.depth > MAX_DEPTH;
        let options = [self.terms.atom("(unconditional)"), self.formula(clause)];
        self.depth -= 1;
        let test = self.terms.any(options);
        self.terms.program(ProgramNode::Test(test))
    }
}
