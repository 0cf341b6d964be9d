//! Shows that no run which goes on for ever denies an `EveryRun`.
//!
//! A system has finitely many states. So such a run has a *tail*, in which every step is made again and again. An
//! argument narrows down what the tail can be, until nothing is left.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::deep;
use crate::regress::Regression;
use crate::rejection::{Evaluated, Rejection};
use crate::temporal::{Denial, Pair};
use crate::terms::{Formula, Horizon, Node, Program, ProgramNode, Terms};
use crate::unroll::{ByAction, moves_where};

/// One part of an argument. Each has *duties*: formulas that must be false in every reachable state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cut {
    /// The lemma takes for granted that this holds in every state of the run.
    Assume(Formula),
    /// The lemma takes `halts(step)` for granted, which ends the argument.
    Halts,
    /// The tail cannot have this move.
    Never(u32),
    /// No step of the tail makes this true. So none makes it false.
    Steady(Formula),
    /// No step of the tail responds to the pair that this formula is. So none triggers it.
    Starved(Formula),
    /// No step of the tail makes this false, so it holds throughout or nowhere. Suppose that it holds.
    Suppose(Formula),
    /// The tail can have no step. So the last supposition is false, or else the argument is over.
    Absurd,
}

/// What is known of a tail, without modalities.
#[derive(Clone, Debug)]
pub struct Knowledge {
    /// It holds in each state.
    pub facts: Formula,
    /// For each move, what else holds wherever it is made.
    pub taken: Vec<Formula>,
}

/// An argument under way. Search uses it too, so its answers are no verdicts.
#[derive(Debug)]
pub struct Tail {
    pub pairs: IndexMap<Formula, Pair>,
    pub known: Knowledge,
    /// It holds of every step of the run.
    stays: Formula,
    /// Each supposition, with what was known before it.
    supposed: Vec<(Formula, Knowledge)>,
    pub assumptions: Vec<Formula>,
    pub is_absurd: bool,
}

impl Tail {
    /// The denial of `every_run` must say that the run never ends. Of its other obligations, only those count that
    /// are about every step.
    pub fn new(rules: &mut Regression<'_>, terms: &mut Terms, every_run: Formula) -> Result<Self, Rejection> {
        let Denial { obligations, pairs } = Denial::of(terms, every_run)?;
        let step: Program = terms.program(ProgramNode::Step);
        let goes_on: Formula = terms.does(step);
        let mut kept: Vec<Formula> = obligations.iter().filter_map(|&it| terms.as_globally(it)).collect();
        if !kept.contains(&goes_on) {
            return Err(Rejection::Malformed("a run that may end has no tail"));
        }
        kept.retain(|&it| it != goes_on && terms.horizon(it) <= Horizon::Step);
        let stays: Formula = terms.all(kept);
        let taken: Vec<Formula> = rules.system.moves().iter().map(|taken| taken.guard).collect();
        let mut tail = Self {
            pairs: pairs.into_iter().map(|pair| (pair.formula, pair)).collect(),
            known: Knowledge { facts: Formula::TRUE, taken },
            stays,
            supposed: Vec::new(),
            assumptions: Vec::new(),
            is_absurd: false,
        };
        tail.restrict(rules, terms, stays).map(|()| tail)
    }

    pub fn is_in_play(&self, move_id: u32) -> bool {
        self.known.taken[move_id as usize] != Formula::FALSE
    }

    pub fn duties(
        &self,
        rules: &mut Regression<'_>,
        terms: &mut Terms,
        cut: Cut,
    ) -> Result<Vec<Formula>, Rejection> {
        let Knowledge { facts, ref taken } = self.known;
        let mut duties: Vec<Formula> = Vec::new();
        match cut {
            Cut::Assume(_) | Cut::Halts => {}
            Cut::Never(move_id) => {
                let taken: &Formula =
                    taken.get(move_id as usize).ok_or(Rejection::Malformed("there is no such move"))?;
                duties.push(terms.all([facts, *taken]));
            }
            Cut::Suppose(condition) => return self.duties(rules, terms, Cut::Steady(!condition)),
            Cut::Steady(condition) => {
                for move_id in rules.writers(terms, condition)?.into_iter().filter(|&it| self.is_in_play(it))
                {
                    duties.push(self.raises(rules, terms, move_id, condition)?);
                }
            }
            Cut::Starved(pair) => {
                let response = ByAction::new(terms, self.pair(pair)?.response)?;
                let mut alike: IndexMap<Formula, Vec<Formula>> = IndexMap::new();
                for (whole, &taken) in rules.system.moves().iter().zip(taken) {
                    alike.entry(response.of(whole.action)).or_default().push(taken);
                }
                for (response, taken) in alike {
                    let parts: [Formula; 3] = [facts, implied(rules, terms, response)?, terms.any(taken)];
                    duties.push(terms.all(parts));
                }
            }
            Cut::Absurd => {
                let is_taken: Formula = terms.any(taken.iter().copied());
                duties.push(terms.all([facts, is_taken]));
            }
        }
        duties.retain(|&duty| duty != Formula::FALSE);
        Ok(duties)
    }

    /// Says that the tail may make a move here which makes `condition` true.
    pub fn raises(
        &self,
        rules: &mut Regression<'_>,
        terms: &mut Terms,
        move_id: u32,
        condition: Formula,
    ) -> Result<Formula, Rejection> {
        let holds_after: Formula = rules.before(terms, move_id, condition)?;
        Ok(terms.all([self.known.facts, !condition, holds_after, self.known.taken[move_id as usize]]))
    }

    /// Draws the conclusion of a cut whose duties are met.
    pub fn learn(
        &mut self,
        rules: &mut Regression<'_>,
        terms: &mut Terms,
        cut: Cut,
    ) -> Result<(), Rejection> {
        match cut {
            Cut::Assume(formula) if terms.horizon(formula) != Horizon::State => {
                return Err(Rejection::Malformed("only a formula about states can be assumed"));
            }
            Cut::Assume(formula) => {
                let staying: Program = moves_where(terms, rules.system, self.stays)?;
                let staying: Program = terms.program(ProgramNode::Star(staying));
                self.assumptions.push(terms.boxed(staying, formula));
                self.restrict(rules, terms, formula)?;
            }
            Cut::Halts => {
                let step: Program = terms.program(ProgramNode::Step);
                self.assumptions.push(terms.formula(Node::Halts(step)));
                self.is_absurd = true;
            }
            Cut::Never(move_id) => self.known.taken[move_id as usize] = Formula::FALSE,
            Cut::Steady(condition) => {
                for move_id in rules.writers(terms, condition)? {
                    if self.is_in_play(move_id) {
                        let holds_after: Formula = rules.before(terms, move_id, condition)?;
                        let is_kept: Formula = terms.any([!condition, holds_after]);
                        let taken: &mut Formula = &mut self.known.taken[move_id as usize];
                        *taken = terms.all([*taken, is_kept]);
                    }
                }
            }
            Cut::Starved(pair) => self.restrict(rules, terms, !self.pair(pair)?.trigger)?,
            Cut::Suppose(condition) => {
                self.supposed.push((condition, self.known.clone()));
                self.restrict(rules, terms, condition)?;
            }
            Cut::Absurd => match self.retract() {
                Some(condition) => self.restrict(rules, terms, !condition)?,
                None => self.is_absurd = true,
            },
        }
        Ok(())
    }

    /// Forgets the last supposition, which it returns, and all that has been learnt since.
    pub fn retract(&mut self) -> Option<Formula> {
        let (condition, known): (Formula, Knowledge) = self.supposed.pop()?;
        self.known = known;
        Some(condition)
    }

    fn pair(&self, formula: Formula) -> Evaluated<Pair> {
        self.pairs.get(&formula).copied().ok_or(Rejection::Malformed("the run need not be fair in that way"))
    }

    /// Notes that `formula` holds of every step of the tail.
    fn restrict(&mut self, rules: &mut Regression<'_>, terms: &mut Terms, formula: Formula) -> Evaluated<()> {
        let ByAction { named, otherwise } = ByAction::new(terms, formula)?;
        let is_alike: bool = named.is_empty();
        let otherwise: Formula = implied(rules, terms, otherwise)?;
        let mut cases: Vec<Formula> = vec![otherwise];
        for (whole, taken) in rules.system.moves().iter().zip(&mut self.known.taken).filter(|_| !is_alike) {
            let case: Formula = match named.get(&whole.action) {
                Some(&case) => *cases.push_mut(implied(rules, terms, case)?),
                None => otherwise,
            };
            *taken = terms.all([*taken, case]);
        }
        cases.dedup();
        let some_case: Formula = terms.any(cases);
        self.known.facts = terms.all([self.known.facts, some_case]);
        Ok(())
    }
}

/// Returns a formula without modalities that follows from one about a state. A part that looks ahead without bound
/// is taken to be whatever helps it to hold.
pub fn implied(
    rules: &mut Regression<'_>,
    terms: &mut Terms,
    formula: Formula,
) -> Result<Formula, Rejection> {
    fn weaken(
        rules: &mut Regression<'_>,
        terms: &mut Terms,
        formula: Formula,
        known: &mut FxHashMap<Formula, Formula>,
    ) -> Evaluated<Formula> {
        if let Some(&weaker) = known.get(&formula) {
            return Ok(weaker);
        }
        let weaker: Formula = match (rules.flatten(terms, formula), terms.node(formula).clone()) {
            (Err(Rejection::Malformed(_)), Node::And(operands)) => {
                let signed = operands.iter().map(|operand| operand.negated_if(formula.is_negated()));
                let each: Vec<Formula> = signed
                    .map(|part| deep(|| weaken(rules, terms, part, known)))
                    .collect::<Evaluated<_>>()?;
                if formula.is_negated() { terms.any(each) } else { terms.all(each) }
            }
            (Err(Rejection::Malformed(_)), _) => Formula::TRUE,
            (flat, _) => flat?,
        };
        Ok(*known.entry(formula).or_insert(weaker))
    }
    weaken(rules, terms, formula, &mut FxHashMap::default())
}
