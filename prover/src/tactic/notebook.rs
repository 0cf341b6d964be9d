//! A proof in the making.
//!
//! A session reads its theory anew for each tactic, so the states of a proof are kept in terms of
//! their own, which only grow. They have no lemmas: a finished script is replayed for its verdict.

use anml_elaborate::notation::Notation;
use anml_elaborate::script::Tactic;
use anml_elaborate::{Claim, Theory};
use anml_kernel::{
    Action, Argument, Formula, Lemma, Node, Opaque, Program, ProgramNode, Symbol, Temporal, Term, Terms, deep,
};
use anml_syntax::script::Verb;
use rustc_hash::FxHashMap;

use super::goal::{Goal, Hypothesis, List, show};
use super::hypotheses::Hypotheses;
use super::replay::{first_goal, interact};
use super::runner::{Stop, TacticResult, TacticRunner, refuse};
use crate::budget::Limits;
use crate::verdict::Counterexample;

/// The open goals. A copy costs nothing, and stays good for as long as its notebook.
#[derive(Clone, Debug)]
pub struct ProofState(List<Goal>);

impl ProofState {
    pub fn is_closed(&self) -> bool {
        self.0.is_empty()
    }

    pub fn hypotheses(&self) -> impl Iterator<Item = &str> {
        self.0.front().into_iter().flat_map(|goal| goal.hypotheses.iter()).map(|known| &*known.name)
    }
}

#[derive(Debug)]
pub enum Progress {
    State(ProofState),
    /// The answer to `counter`, which is `None` if the goal is true.
    Counterexample(Option<Box<Counterexample>>),
    /// The answer to `hint`: each tactic with what it would do.
    Hints(Vec<(String, String)>),
}

#[derive(Debug, Default)]
pub struct Notebook {
    terms: Terms,
    notation: Notation,
}

impl Notebook {
    pub fn open(&mut self, theory: &Theory, claim: &Claim) -> ProofState {
        ProofState(self.keep(&theory.notation, theory.kernel.terms(), &List::unit(first_goal(claim))))
    }

    /// Shows the first goal in full and the others in brief, unless `are_all_full`.
    pub fn show(&self, state: &ProofState, are_all_full: bool) -> Vec<String> {
        show(&state.0, &self.terms, &self.notation, are_all_full)
    }

    /// Runs the last tactic of the claim's script, where the others have led to `state`.
    pub fn advance(
        &mut self,
        theory: &Theory,
        claim: &Claim,
        state: &ProofState,
        limits: Limits,
    ) -> Result<Progress, Stop> {
        let Some(tactic) = claim.script.as_ref().and_then(|script| script.tactics.last()) else {
            return refuse("there is no tactic", "`help tactics` lists them");
        };
        let count: usize = if tactic.verb == Verb::Auto { state.0.len() } else { state.0.len().min(1) };
        interact(theory.of(claim), limits, |runner| {
            let unproved: Lemma = runner.derivation().promise();
            let mut copier = Copier::new(&self.terms, runner.terms());
            let goals: List<Goal> =
                state.0.iter().take(count).map(|goal| copier.goal(goal, unproved)).collect();
            if let Some(answer) = goals.front().map(|goal| runner.answer(goal, tactic)).transpose()?.flatten()
            {
                return Ok(answer);
            }
            let left: List<Goal> = runner.advance(&goals, tactic, false)?;
            let mut left: List<Goal> = self.keep(&runner.notation, &runner.search.derivation.terms, &left);
            left.append(state.0.skip(count));
            Ok(Progress::State(ProofState(left)))
        })
    }

    fn keep(&mut self, notation: &Notation, terms: &Terms, goals: &List<Goal>) -> List<Goal> {
        let mut copier = Copier::new(terms, &mut self.terms);
        let goals: List<Goal> = goals.iter().map(|goal| copier.goal(goal, 0)).collect();
        copier.copies.into_iter().for_each(|(from, to)| self.notation.copy(notation, from, to));
        goals
    }
}

impl TacticRunner<'_, '_> {
    /// Runs a tactic that only asks a question. Returns `None` for any other.
    fn answer(&mut self, goal: &Goal, tactic: &Tactic) -> TacticResult<Option<Progress>> {
        Ok(match tactic.verb {
            Verb::Counter => Some(Progress::Counterexample(self.decide(goal)?.err())),
            Verb::Hint => Some(Progress::Hints(self.hints(goal, tactic)?)),
            _ => None,
        })
    }
}

/// Copies terms from one table to another, by their structure.
struct Copier<'t> {
    from: &'t Terms,
    to: &'t mut Terms,
    copies: FxHashMap<Term, Term>,
}

impl<'t> Copier<'t> {
    fn new(from: &'t Terms, to: &'t mut Terms) -> Self {
        Self { from, to, copies: FxHashMap::default() }
    }

    /// Copies a goal, with `unproved` in place of each of its lemmas.
    fn goal(&mut self, goal: &Goal, unproved: Lemma) -> Goal {
        let hypothesis = |known: &Hypothesis| Hypothesis {
            name: known.name.clone(),
            formula: self.formula(known.formula),
            lemma: known.lemma.map(|_| unproved),
        };
        let hypotheses: Hypotheses = goal.hypotheses.iter().map(hypothesis).collect();
        Goal {
            hypotheses,
            target: self.formula(goal.target),
            promise: unproved,
            backlog: None,
            ..goal.clone()
        }
    }

    fn symbol(&mut self, symbol: Symbol) -> Symbol {
        self.to.symbol(self.from.name(symbol))
    }

    fn formula(&mut self, formula: Formula) -> Formula {
        if let Some(&Term::Formula(copy)) = self.copies.get(&formula.unsigned().into()) {
            return copy.negated_if(formula.is_negated());
        }
        let node = deep(|| match *self.from.node(formula) {
            Node::True => Node::True,
            Node::Variable(number) => Node::Variable(number),
            Node::Atom(name) => Node::Atom(self.symbol(name)),
            Node::Done(program) => Node::Done(self.program(program)),
            Node::Opaque(Opaque::Parameter(name)) => Node::Opaque(Opaque::Parameter(self.symbol(name))),
            Node::Opaque(Opaque::Clause(condition, action)) => {
                Node::Opaque(Opaque::Clause(condition, self.program(action)))
            }
            Node::And(ref operands) => {
                Node::And(operands.iter().map(|&operand| self.formula(operand)).collect())
            }
            Node::Marked(mark, ref operands) => {
                Node::Marked(mark, operands.iter().map(|&operand| self.formula(operand)).collect())
            }
            Node::Box(program, body) => Node::Box(self.program(program), self.formula(body)),
            Node::Believes(agent, body) => Node::Believes(self.symbol(agent), self.formula(body)),
            Node::Intends(agent, body) => Node::Intends(self.symbol(agent), self.formula(body)),
            Node::Halts(program) => Node::Halts(self.program(program)),
            Node::Temporal(operator) => Node::Temporal(match operator {
                Temporal::Does(program) => Temporal::Does(self.program(program)),
                Temporal::Next(next) => Temporal::Next(self.formula(next)),
                Temporal::Until(kept, goal) => Temporal::Until(self.formula(kept), self.formula(goal)),
                Temporal::EveryRun { fair, body } => {
                    Temporal::EveryRun { fair: self.formula(fair), body: self.formula(body) }
                }
            }),
            Node::Included(part, whole) => Node::Included(self.program(part), self.program(whole)),
            Node::Follows { conclusion, from_meanings } => {
                Node::Follows { conclusion: self.formula(conclusion), from_meanings }
            }
        });
        let copy = self.to.formula(node);
        self.copies.insert(formula.unsigned().into(), copy.into());
        copy.negated_if(formula.is_negated())
    }

    fn program(&mut self, program: Program) -> Program {
        if let Some(&Term::Program(copy)) = self.copies.get(&program.into()) {
            return copy;
        }
        let node: ProgramNode = deep(|| match *self.from.program_node(program) {
            ProgramNode::Step => ProgramNode::Step,
            ProgramNode::Belief(agent) => ProgramNode::Belief(self.symbol(agent)),
            ProgramNode::Knowledge(agent) => ProgramNode::Knowledge(self.symbol(agent)),
            ProgramNode::Converse(forwards) => ProgramNode::Converse(self.program(forwards)),
            ProgramNode::Action(ref action) => ProgramNode::Action(Action {
                performer: action.performer.map(|performer| self.symbol(performer)),
                name: self.symbol(action.name),
                arguments: action.arguments.iter().map(|&argument| self.argument(argument)).collect(),
            }),
            ProgramNode::Test(test) => ProgramNode::Test(self.formula(test)),
            ProgramNode::Sequence(first, second) => {
                ProgramNode::Sequence(self.program(first), self.program(second))
            }
            ProgramNode::Choice(ref options) => {
                ProgramNode::Choice(options.iter().map(|&option| self.program(option)).collect())
            }
            ProgramNode::Star(repeated) => ProgramNode::Star(self.program(repeated)),
        });
        let copy = self.to.program(node);
        self.copies.insert(program.into(), copy.into());
        copy
    }

    fn argument(&mut self, argument: Argument) -> Argument {
        match argument {
            Argument::Name(name) => Argument::Name(self.symbol(name)),
            Argument::Formula(formula) => Argument::Formula(self.formula(formula)),
            Argument::Program(program) => Argument::Program(self.program(program)),
        }
    }
}
