//! Builds small systems, and proofs about them.

// Each test file uses only a part of this.
#![allow(dead_code)]

use std::borrow::Cow;
use std::sync::Arc;

use anml_kernel::{
    Answers, Branch, Definition, Formula, Model, ModelWorld, Move, Node, Program, ProgramNode, Question,
    Regression, Rejection, StateSpace, Step, System, Terms, Theory, Write,
};

/// A move without choices that makes some literals true.
pub fn making(action: Program, guard: Formula, literals: &[Formula]) -> Move {
    Move { action, guard, writes: branch(guard, literals).writes, choices: Vec::new() }
}

pub fn branch(guard: Formula, literals: &[Formula]) -> Branch {
    Branch { guard, writes: literals.iter().copied().map(Write::of).collect() }
}

pub fn walk(formula: Formula, path: &[u32]) -> Step {
    Step::Walk { formula, path: path.into() }
}

pub fn walk_from(holding: &[Formula], formula: Formula, path: &[u32]) -> Step {
    Step::WalkFrom { holding: holding.into(), formula, path: path.into() }
}

/// A theory that has a system, with what a proof about it needs.
pub struct Bench {
    pub theory: Theory,
    pub terms: Terms,
    pub answers: Answers,
}

impl Bench {
    pub fn new(terms: Terms, definition: Definition) -> Self {
        Self::with_axioms(terms, Vec::new(), definition)
    }

    /// The system starts with no bit set.
    pub fn plain(mut terms: Terms, bits: &[Formula], moves: Vec<Move>) -> Self {
        let definition = Definition::plain(&mut terms, bits.to_vec(), moves);
        Self::new(terms, definition)
    }

    pub fn with_axioms(mut terms: Terms, axioms: Vec<Formula>, definition: Definition) -> Self {
        let system = System::new(&mut terms, definition).unwrap();
        Self::sharing(terms, axioms, Arc::new(system))
    }

    pub fn sharing(terms: Terms, axioms: Vec<Formula>, system: Arc<System>) -> Self {
        let bare = Theory::new(terms, axioms, Vec::new()).unwrap();
        let theory = bare.with_system(bare.terms().clone(), system).unwrap();
        Self { terms: theory.terms().clone(), answers: theory.empty_answers(), theory }
    }

    pub fn system(&self) -> Arc<System> {
        Arc::clone(self.theory.system().unwrap())
    }

    pub fn space(&mut self) -> StateSpace<'_> {
        self.theory.state_space(&mut self.terms, Cow::Borrowed(&self.answers), &|| false).unwrap()
    }

    pub fn halts(&mut self) -> Formula {
        let step = self.terms.program(ProgramNode::Step);
        self.terms.formula(Node::Halts(step))
    }

    /// Builds `[program*]formula`.
    pub fn throughout(&mut self, program: Program, formula: Formula) -> Formula {
        let star = self.terms.program(ProgramNode::Star(program));
        self.terms.boxed(star, formula)
    }

    /// The question whether the theory excludes a literal of a constrained bit, and the goal that settles it.
    fn exclusion(&mut self, literal: Formula) -> (Question, Formula) {
        let system = self.system();
        let meaning = system.meanings().iter().rposition(|meaning| meaning.formula == literal).unwrap();
        let question = Question { meanings: vec![meaning], conclusion: Formula::FALSE };
        let goal = !self.terms.and(question.denial(system.meanings()));
        (question, goal)
    }

    /// Records that a model of the theory has this literal of a constrained bit.
    pub fn allow(&mut self, literal: Formula) {
        let (question, goal) = self.exclusion(literal);
        let atoms = Vec::from_iter((!literal.is_negated()).then_some(literal));
        let model = Model {
            worlds: vec![ModelWorld { atoms, ..ModelWorld::default() }],
            sets: Vec::new(),
            listed: None,
        };
        let refuted = self.theory.refute(&mut self.terms, goal, &model, &[], &|| false).unwrap();
        self.theory.record_answer(&mut self.answers, question, &mut self.terms, Err(&refuted)).unwrap();
    }

    /// Records that none has, since the first axiom is its negation.
    pub fn exclude(&mut self, literal: Formula) {
        let (question, goal) = self.exclusion(literal);
        let proof = [
            Step::Axiom(0),
            Step::Split { formula: !goal, conjunct: 0 },
            Step::Resolve { clause: [goal].into(), premises: [0, 1].into() },
        ];
        let proved = self.theory.prove(&mut self.terms, goal, &proof, &|| false).unwrap();
        self.theory.record_answer(&mut self.answers, question, &mut self.terms, Ok(&proved)).unwrap();
    }

    /// Tells whether a walk from this first state refutes `goal` there.
    pub fn refutes_at(&mut self, holding: &[Formula], goal: Formula) -> bool {
        let always = self.terms.always(goal);
        self.judge(goal, &[walk_from(holding, always, &[0])]) == Ok(false)
    }

    pub fn initial(&self) -> Formula {
        self.theory.system().unwrap().initial()
    }

    /// The clause of the last step.
    pub fn gives(&mut self, proof: &[Step]) -> Option<Vec<Formula>> {
        let lemmas = self.theory.lemmas(&mut self.terms, proof, Some(&self.answers), &|| false);
        lemmas.ok().map(|lemmas| lemmas.last().unwrap().to_vec())
    }

    pub fn walks(&mut self, formula: Formula, path: &[u32]) -> bool {
        let clause = self.gives(&[walk(formula, path)]);
        clause.inspect(|clause| assert_eq!(*clause, [!self.initial(), !formula])).is_some()
    }

    /// `⊢ formula`, by a look at every state.
    pub fn by_states(&mut self, formula: Formula) -> Vec<Step> {
        vec![walk(!self.terms.always(formula), &[]), Step::Reach { formula, premise: 0 }]
    }

    pub fn judge(&mut self, goal: Formula, proof: &[Step]) -> Result<bool, Rejection> {
        let verdict = self.theory.judge(&mut self.terms, goal, proof, &self.answers, &|| false)?;
        Ok(verdict.is_ok())
    }

    pub fn holds(&mut self, formula: Formula) -> bool {
        let proof = self.by_states(formula);
        self.judge(formula, &proof) == Ok(true)
    }

    /// A proof of the descent, which holds good if that is true, and then `last`.
    fn after_descent(
        &mut self,
        within: Formula,
        conditions: &[Formula],
        ranks: &[Option<u32>],
        last: Step,
    ) -> Vec<Step> {
        let system = self.theory.system().unwrap();
        let descent = Regression::new(system, &|| false).descent(&mut self.terms, within, conditions, ranks);
        [self.by_states(descent.unwrap_or(Formula::TRUE)), vec![last]].concat()
    }

    pub fn ranking(&mut self, within: Formula, conditions: &[Formula], ranks: &[u32]) -> Vec<Step> {
        let step = Step::Ranking { within, conditions: conditions.into(), ranks: ranks.into(), premise: 1 };
        self.after_descent(within, conditions, &Vec::from_iter(ranks.iter().copied().map(Some)), step)
    }

    pub fn ranks(&mut self, conditions: &[Formula], ranks: &[u32]) -> bool {
        let (proof, halts) = (self.ranking(Formula::TRUE, conditions, ranks), self.halts());
        self.judge(halts, &proof) == Ok(true)
    }

    pub fn settles(&mut self, conditions: &[Formula], ranks: &[Option<u32>]) -> Option<Vec<Formula>> {
        let step = Step::Settling { conditions: conditions.into(), ranks: ranks.into(), premise: 1 };
        let proof = self.after_descent(Formula::TRUE, conditions, ranks, step);
        self.gives(&proof)
    }

    /// A proof that every move from `within` lowers the number, which holds good if that is true.
    pub fn falling(&mut self, within: Formula, conditions: &[Formula]) -> Vec<Step> {
        let mut regression = Regression::new(self.theory.system().unwrap(), &|| false);
        let falls = regression.every_move_lowers(&mut self.terms, conditions).unwrap_or(Formula::TRUE);
        let denial = self.terms.and([within, !falls]);
        let rest = vec![
            Step::Join(denial),
            Step::Resolve { clause: [!within, falls].into(), premises: [1, 2].into() },
            Step::Falling { within, conditions: conditions.into(), premise: 3 },
        ];
        [self.by_states(!denial), rest].concat()
    }
}

/// Evaluates an obligation in one row of its truth table, which has a bit for each variable.
pub fn holds_in_row(terms: &Terms, formula: Formula, row: u32) -> bool {
    formula.is_negated()
        != match terms.node(formula) {
            Node::True => true,
            Node::Variable(number) => row >> number & 1 == 1,
            Node::And(operands) => operands.iter().all(|&operand| holds_in_row(terms, operand, row)),
            other => panic!("{other:?} in an obligation"),
        }
}
