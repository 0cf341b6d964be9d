//! What every tactic works with, and the choice among them.

use std::borrow::Cow;
use std::cell::OnceCell;

use anml_elaborate::Theory;
use anml_elaborate::notation::Notation;
use anml_elaborate::script::Tactic;
use anml_kernel::{Formula, Frames, Law, Lemma, Model, Node, Program, Properties, Terms};
use anml_syntax::script::Verb;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::goal::{Backlog, Goal, Hypothesis, List, Scope};
use super::remark::{Remark, Remarks};
use crate::budget::{Budget, SearchResult};
use crate::protocol::Engine;
use crate::relation::properties_of;
use crate::search::Search;
use crate::tableau::Tableau;
use crate::verdict::derivation::{Derivation, Fact};
use crate::verdict::{Counterexample, Unknown};

/// How many premises a tactic that needs a modal goal moves out of its way.
const MAX_IMPLICIT_INTROS: usize = 16;

/// With fewer hypotheses each tactic has a lemma of its own, which reads better.
const MANY_HYPOTHESES: usize = 16;

/// Why a tactic does not apply.
#[derive(Clone, Debug, Default)]
pub struct Refusal {
    pub message: String,
    pub help: String,
    pub details: Vec<String>,
    pub counterexample: Option<Box<Counterexample>>,
}

#[derive(Clone, Debug)]
pub enum Stop {
    /// The goal does not have the form that the tactic needs.
    Misfit(Box<Refusal>),
    /// The tactic fails for another reason that the user can put right.
    Refused(Box<Refusal>),
    Unknown(Unknown),
}

impl From<Unknown> for Stop {
    fn from(unknown: Unknown) -> Self {
        Self::Unknown(unknown)
    }
}

pub(super) type TacticResult<T> = Result<T, Stop>;

/// The parts of the hypotheses, in their order.
pub(super) type HypothesisParts = IndexSet<Formula, FxBuildHasher>;

pub(super) fn refuse<T>(message: impl Into<String>, help: impl Into<String>) -> TacticResult<T> {
    Err(Stop::Refused(Box::new(Refusal { message: message.into(), help: help.into(), ..Refusal::default() })))
}

pub(super) fn misfit<T>(message: impl Into<String>, help: impl Into<String>) -> TacticResult<T> {
    Err(Stop::Misfit(Box::new(Refusal { message: message.into(), help: help.into(), ..Refusal::default() })))
}

pub(super) struct TacticRunner<'s, 'a> {
    pub(super) theory: &'a Theory,
    pub(super) budget: &'a Budget,
    /// The derivation of this search has the lemmas of both scopes.
    pub(super) search: &'s mut Search<'a>,
    pub(super) engine: Option<&'s mut Engine<'a>>,
    /// The lemmas will be thrown away, and a user is waiting to hear of dead ends.
    pub(super) is_interactive: bool,
    /// The proof is to be read, so `auto` lists the states of a protocol only if all else fails.
    pub(super) is_for_reader: bool,
    /// The cited theorems that have been proved again, or why that failed, by position.
    pub(super) proved: FxHashMap<usize, Result<Lemma, String>>,
    /// What was proved by hand of the meanings of states. No lemma about the protocol cites these.
    pub(super) side_facts: Vec<Fact>,
    /// The theory's notation, and how to write the formulas that tactics have made.
    pub(super) notation: Cow<'a, Notation>,
    pub(super) remarks: Remarks,
    pub(super) laws_by_label: OnceCell<FxHashMap<&'a str, Vec<Law>>>,
}

impl<'s, 'a> TacticRunner<'s, 'a> {
    pub(super) fn new(
        theory: &'a Theory,
        budget: &'a Budget,
        search: &'s mut Search<'a>,
        engine: Option<&'s mut Engine<'a>>,
    ) -> Self {
        Self {
            theory,
            budget,
            search,
            engine,
            is_interactive: false,
            is_for_reader: false,
            proved: FxHashMap::default(),
            side_facts: Vec::new(),
            notation: Cow::Borrowed(&theory.notation),
            remarks: Remarks::default(),
            laws_by_label: OnceCell::new(),
        }
    }

    pub(super) fn derivation(&mut self) -> &mut Derivation {
        &mut self.search.derivation
    }

    pub(super) fn terms(&mut self) -> &mut Terms {
        self.search.terms()
    }

    /// Runs `work` with the frames that a goal of this scope may cite. One about the protocol may cite none.
    pub(super) fn in_scope<T>(&mut self, scope: Scope, work: impl FnOnce(&mut Self) -> T) -> T {
        let frames: Frames =
            if scope == Scope::Theory { self.theory.kernel.frames().clone() } else { Frames::default() };
        let outer: Frames = std::mem::replace(&mut self.derivation().frames, frames);
        let result: T = work(self);
        self.derivation().frames = outer;
        result
    }

    /// Returns the properties that a program is known to have.
    pub(super) fn properties(&self, program: Program) -> Properties {
        properties_of(&self.search.derivation.terms, &self.search.derivation.frames, program)
    }

    pub(super) fn node(&self, formula: Formula) -> &Node {
        self.search.derivation.terms.node(formula)
    }

    /// Returns the operands, if `formula` is a conjunction as it stands.
    pub(super) fn operands(&self, formula: Formula) -> Option<Vec<Formula>> {
        match self.node(formula) {
            Node::And(operands) if !formula.is_negated() => Some(operands.to_vec()),
            _ => None,
        }
    }

    pub(super) fn print(&self, goal: &Goal, formula: Formula) -> String {
        goal.print(&self.search.derivation.terms, &self.notation, formula)
    }

    /// Runs a tactic and returns the goals that are left. `is_last` says that nothing will follow it.
    pub(super) fn advance(
        &mut self,
        goals: &List<Goal>,
        tactic: &Tactic,
        is_last: bool,
    ) -> TacticResult<List<Goal>> {
        self.budget.check()?;
        let Some(first) = goals.front() else {
            // Goals close by themselves, so a tactic that would only have closed one is harmless.
            return match tactic.verb {
                Verb::Auto | Verb::Simp | Verb::Apply | Verb::Counter | Verb::Hint => Ok(List::new()),
                Verb::Invariant if tactic.formula.is_none() && tactic.word.is_none() => Ok(List::new()),
                _ => refuse("no goal is left", "remove this tactic"),
            };
        };
        if tactic.verb == Verb::Auto {
            return self.auto(goals, is_last);
        }
        let mut left: List<Goal> = self.subgoals(first, tactic)?.into();
        left.append(goals.skip(1));
        Ok(left)
    }

    /// Returns what a tactic makes of one goal, without the subgoals that close by themselves.
    pub(super) fn subgoals(&mut self, goal: &Goal, tactic: &Tactic) -> TacticResult<Vec<Goal>> {
        let is_taken = |name: &&String| {
            goal.hypothesis(name).is_some()
                && ![&tactic.place, &tactic.word].contains(&&Some((*name).clone()))
        };
        if let Some(taken) = tactic.names.iter().find(is_taken) {
            return refuse(format!("a hypothesis is already named `{taken}`"), "choose another name");
        }
        let mut subgoals: TacticResult<Vec<Goal>> = self.dispatch(goal, tactic);
        let mut goal = goal.clone();
        for _ in 0..MAX_IMPLICIT_INTROS {
            let needs_modal_goal = matches!(tactic.verb, Verb::Induct | Verb::Step | Verb::Congruence);
            if !needs_modal_goal
                || !matches!(subgoals, Err(Stop::Misfit(_)))
                || self.operands(!goal.target).is_none()
            {
                break;
            }
            goal = self.intro_one(&goal, None)?;
            subgoals = self.dispatch(&goal, tactic);
        }
        // A tactic that a limit has cut short may have taken that for a misfit.
        self.budget.check()?;
        let mut left: Vec<Goal> = Vec::new();
        for subgoal in subgoals? {
            self.budget.check()?;
            left.extend((!self.close_if_trivial(&subgoal)).then_some(subgoal));
        }
        Ok(left)
    }

    fn dispatch(&mut self, goal: &Goal, tactic: &Tactic) -> TacticResult<Vec<Goal>> {
        self.in_scope(goal.scope, |this| this.run(goal, tactic))
    }

    fn run(&mut self, goal: &Goal, tactic: &Tactic) -> TacticResult<Vec<Goal>> {
        match tactic.verb {
            Verb::Intro => self.intro(goal, &tactic.names).map(|goal| vec![goal]),
            Verb::Intros => self.intros(goal, &tactic.names).map(|goal| vec![goal]),
            Verb::Split => self.split(goal, tactic),
            Verb::Cases => self.cases(goal, tactic),
            Verb::Have => self.have(goal, tactic),
            Verb::Apply => self.apply(goal, tactic),
            Verb::Use => self.use_facts(goal, tactic).map(|goal| vec![goal]),
            Verb::Unfold => self.unfold(goal, tactic),
            Verb::Step => self.step(goal, tactic),
            Verb::Congruence => self.congruence(goal, tactic),
            Verb::Induct => self.induct(goal, tactic),
            Verb::Invariant => self.invariant(goal, tactic).map(|goal| vec![goal]),
            Verb::Rank => self.rank(goal, tactic),
            Verb::Simp => self.simp(goal, tactic).map(|goal| vec![goal]),
            Verb::Rewrite => self.rewrite(goal, tactic).map(|goal| vec![goal]),
            Verb::Auto | Verb::Counter | Verb::Hint => Ok(vec![goal.clone()]),
        }
    }

    /// Returns the hypothesis that a tactic names with `at`, if it does.
    pub(super) fn place(&self, goal: &Goal, tactic: &Tactic) -> TacticResult<Option<Hypothesis>> {
        let named = |name: &str| goal.hypothesis(name).cloned().map_or_else(|| no_hypothesis(goal, name), Ok);
        tactic.place.as_deref().map(named).transpose()
    }

    /// Returns a tactic's formula, or the hypothesis that it names in its place.
    pub(super) fn operand(&self, goal: &Goal, tactic: &Tactic) -> TacticResult<Option<Formula>> {
        let word: Option<&str> = tactic.word.as_deref();
        match (word.and_then(|word| goal.hypothesis(word)), tactic.formula, goal.scope) {
            (Some(known), ..) => Ok(Some(known.formula)),
            (None, None, _) => word.map_or(Ok(None), |word| no_hypothesis(goal, word)),
            (None, Some(operand), Scope::Theory) => operand.in_theory.map_or_else(
                || {
                    refuse(
                        "this is about the protocol, and the goal is not",
                        "use atoms, beliefs and intentions",
                    )
                },
                |formula| Ok(Some(formula)),
            ),
            (None, Some(operand), Scope::Protocol) => operand.in_protocol.map_or_else(
                || {
                    refuse(
                        "the goal is about the protocol, and this is not",
                        "use states and moves, or `unfold` what must follow from their meanings",
                    )
                },
                |formula| Ok(Some(formula)),
            ),
        }
    }

    /// Gives a goal a promise of its own.
    pub(super) fn open(&mut self, goal: Goal) -> Goal {
        Goal { promise: self.derivation().promise(), backlog: None, ..goal }
    }

    /// Keeps a goal's promise by unit propagation from `lemmas` and what holds everywhere.
    pub(super) fn close(&mut self, goal: &Goal, mut lemmas: Vec<Lemma>) {
        lemmas.extend(goal.hypotheses.iter().filter_map(|known| known.lemma));
        let lemma: Lemma = self.resolve(goal.clause(), lemmas);
        self.keep_promise(goal, lemma);
    }

    /// `lemma` is that of the goal's own clause.
    fn keep_promise(&mut self, goal: &Goal, mut lemma: Lemma) {
        if let Some(Backlog { clause, lemmas }) = &goal.backlog {
            let everywhere = goal.hypotheses.iter().filter_map(|known| known.lemma);
            lemma = self
                .resolve(clause.to_vec(), everywhere.chain(lemmas.iter().copied()).chain([lemma]).collect());
        }
        self.derivation().fulfil(goal.promise, lemma);
    }

    /// Reduces `goal` to a subgoal that has all its hypotheses. A lemma would list them, so if they are many the subgoal takes
    /// over the promise. `forwards` then makes `lemmas` give its denial from that of `goal`, by unit propagation.
    pub(super) fn extend(
        &mut self,
        goal: &Goal,
        subgoal: Goal,
        lemmas: Vec<Lemma>,
        forwards: impl FnOnce(&mut Self, Vec<Lemma>) -> Vec<Lemma>,
    ) -> Goal {
        if goal.hypotheses.len() < MANY_HYPOTHESES {
            return self.reduce_to(goal, subgoal, lemmas);
        }
        let fresh = || Backlog { clause: goal.clause().into(), lemmas: List::new() };
        let mut backlog: Backlog = goal.backlog.clone().unwrap_or_else(fresh);
        backlog.lemmas.extend(forwards(self, lemmas));
        Goal { backlog: Some(backlog), ..subgoal }
    }

    /// Closes a goal by `lemmas` alone, and tells a reader how.
    pub(super) fn close_with_remark(&mut self, goal: &Goal, lemmas: Vec<Lemma>, remark: Remark) {
        let clause: Vec<Formula> = goal.clause();
        self.remarks.add(&clause, remark);
        let lemma: Lemma = self.resolve(clause, lemmas);
        self.keep_promise(goal, lemma);
    }

    pub(super) fn resolve(&mut self, clause: Vec<Formula>, mut lemmas: Vec<Lemma>) -> Lemma {
        lemmas.push(self.derivation().join(Formula::TRUE));
        self.derivation().resolve(clause, lemmas)
    }

    /// Closes `goal` by `lemmas` and the promises of `subgoals`.
    pub(super) fn reduce(&mut self, goal: &Goal, subgoals: Vec<Goal>, mut lemmas: Vec<Lemma>) -> Vec<Goal> {
        let subgoals: Vec<Goal> = subgoals.into_iter().map(|subgoal| self.open(subgoal)).collect();
        lemmas.extend(subgoals.iter().map(|subgoal| subgoal.promise));
        self.close(goal, lemmas);
        subgoals
    }

    pub(super) fn reduce_to(&mut self, goal: &Goal, subgoal: Goal, lemmas: Vec<Lemma>) -> Goal {
        self.reduce(goal, vec![subgoal], lemmas).remove(0)
    }

    /// Returns the lemmas that tie a formula, of either sign, to its conjuncts.
    pub(super) fn definition(&mut self, formula: Formula) -> Vec<Lemma> {
        let mut lemmas: Vec<Lemma> = Vec::new();
        for signed in [formula, !formula] {
            let count: Option<usize> = self.terms().conjuncts(signed).map(|conjuncts| conjuncts.len());
            lemmas.extend((0..count.unwrap_or(0)).map(|conjunct| self.derivation().split(signed, conjunct)));
            lemmas.extend(count.map(|_| self.derivation().join(signed)));
        }
        lemmas
    }

    /// Returns each conjunct of `formula`, at any depth and the whole included, in the order of the
    /// text.
    pub(super) fn parts(&self, formula: Formula) -> Vec<Formula> {
        let mut parts: Vec<Formula> = Vec::new();
        let mut pending: Vec<Formula> = vec![formula];
        let mut seen: FxHashSet<Formula> = FxHashSet::default();
        while let Some(part) = pending.pop() {
            if seen.insert(part) {
                parts.push(part);
                pending.extend(self.operands(part).into_iter().flatten().rev());
            }
        }
        parts
    }

    /// Returns the lemmas that give each of the parts of `formula`, and give it from them.
    pub(super) fn definitions_of_parts(&mut self, formula: Formula) -> Vec<Lemma> {
        let conjunctions = self.parts(formula).into_iter().filter(|&part| self.operands(part).is_some());
        conjunctions.collect::<Vec<Formula>>().into_iter().flat_map(|part| self.definition(part)).collect()
    }

    /// Returns the parts of the hypotheses, each under the name of its whole.
    pub(super) fn evident(&self, goal: &Goal) -> Vec<Hypothesis> {
        let parts = |whole: &Hypothesis| -> Vec<Hypothesis> {
            self.parts(whole.formula)
                .into_iter()
                .map(|formula| Hypothesis { formula, ..whole.clone() })
                .collect()
        };
        goal.hypotheses.iter().flat_map(parts).collect()
    }

    pub(super) fn hypothesis_formulas(&self, goal: &Goal) -> HypothesisParts {
        goal.hypotheses.iter().flat_map(|known| self.parts(known.formula)).collect()
    }

    /// Returns a hypothesis that has `part`, which is then *evident*.
    pub(super) fn whole_of(&self, goal: &Goal, part: Formula) -> Option<Formula> {
        goal.hypotheses.whole_of(part, |whole| self.parts(whole))
    }

    /// Returns the lemmas that give what is evident.
    pub(super) fn hypothesis_lemmas(&mut self, goal: &Goal) -> Vec<Lemma> {
        goal.hypotheses.iter().flat_map(|known| self.definitions_of_parts(known.formula)).collect()
    }

    /// Closes a goal that is `true` or one of its hypotheses, or that has a hypothesis and its negation.
    fn close_if_trivial(&mut self, goal: &Goal) -> bool {
        let is_trivial: bool = goal.hypotheses.plainly_give(goal.target);
        if is_trivial {
            self.close(goal, Vec::new());
        }
        is_trivial
    }

    /// Returns a model of `formulas` with no regard to axioms or moves, or the lemma that there is
    /// none.
    pub(super) fn satisfy_freely(&mut self, formulas: &[Formula]) -> SearchResult<Result<Model, Lemma>> {
        let answer = Tableau::new(&mut self.search.derivation, &[], self.budget).satisfy(formulas)?;
        Ok(answer.map(|candidate| candidate.model).map_err(|clash| clash.lemma))
    }
}

fn no_hypothesis<T>(goal: &Goal, name: &str) -> TacticResult<T> {
    let names: Vec<&str> = goal.hypotheses.iter().map(|known| &*known.name).collect();
    let help: String = match names[..] {
        [] => "the goal has no hypotheses; `intro` makes one of a premise".to_owned(),
        _ => format!("choose among {}", names.join(", ")),
    };
    refuse(format!("no hypothesis is named `{name}`"), help)
}
