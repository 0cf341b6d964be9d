//! Decides claims about a protocol without listing its states.
//!
//! A claim is worked backwards to the cubes of states where it may fail (`cover`), and each cube
//! is then shown to be unreachable (`reach`), or reached by a run. What is proved on the way
//! stays as a fact. Termination is a ranking.

mod cases;
mod counters;
mod cover;
mod cubes;
mod fair_runs;
mod ic3;
mod layout;
mod liveness;
mod locals;
mod parties;
mod plan;
mod ranking;
mod reach;
mod region;
mod tails;
mod traps;
mod weakening;

use std::rc::Rc;

use anml_elaborate::Theory;
use anml_elaborate::network::Wiring;
use anml_elaborate::statechart::Statechart;
use anml_elaborate::variables::Variables;
use anml_kernel::{Formula, Lemma, Program, ProgramNode, Regression, Rejection, Step, System, Terms, Truths};
use layout::Layout;
use rustc_hash::{FxHashMap, FxHashSet};

use super::scheduler::Guide;
use super::sweep::Sweeper;
use crate::budget::{Budget, SearchResult, Work};
use crate::verdict::Unknown;
use crate::verdict::derivation::Derivation;
use cases::{CaseSplitter, Scope};
use cubes::{Cube, CubeSet};
use fair_runs::TailProof;
pub(super) use fair_runs::has_linear_time;
pub(crate) use liveness::{Eventually, as_eventually};
use locals::Localities;
use plan::Plan;
pub(crate) use ranking::{Peeled, Peeling};
use region::Effort;
use tails::Served;
pub(crate) use tails::{Given, Means, TailArgument};
pub(super) use weakening::Weakening;

/// What sixteen cases or covers cost.
const WORK_PER_CHECK: Work = 40;
/// So many steps of one case are a further unit of work. Only a case of a count or of a whole group has so many.
const STEPS_PER_UNIT: usize = 32;
/// A regression polls the budget once in some thousands of operands.
const WORK_PER_REGRESSION_POLL: Work = 50;

/// Possible moves that seem to show a fault. Only a walk along them can tell.
#[derive(Clone, Debug, Default)]
pub(super) struct CandidateTrace {
    /// The moves to a state where the claim fails.
    pub(super) run: Vec<u32>,
    pub(super) then: Vec<u32>,
}

/// Why there is no lemma.
#[derive(Clone, Debug)]
pub(super) enum NoProof {
    Candidate(CandidateTrace),
    /// These methods cannot tell.
    Inconclusive,
    Limit(Unknown),
}

impl From<Unknown> for NoProof {
    fn from(limit: Unknown) -> Self {
        Self::Limit(limit)
    }
}

pub(super) type Attempt<T> = Result<T, NoProof>;

/// Turns every failure into `None`, except that of meeting a limit.
fn unless_limit<T>(attempt: Attempt<T>) -> SearchResult<Option<T>> {
    match attempt {
        Err(NoProof::Limit(limit)) => Err(limit),
        other => Ok(other.ok()),
    }
}

/// The state of the symbolic methods for one protocol. Its lemmas belong to one derivation.
pub(super) struct SymbolicProver<'a> {
    pub(super) derivation: &'a mut Derivation,
    pub(super) sweeper: Sweeper<'a>,
    system: &'a System,
    variables: &'a Variables,
    /// What `start` stands for.
    start: Formula,
    budget: &'a Budget,
    regression: Regression<'a>,
    layout: Layout<'a>,
    /// Only a system with channels has these.
    localities: Option<Localities>,
    step: Program,
    truth: Lemma,
    /// Unreachable cubes, each with the lemma that denies its literals.
    facts: CubeSet<Lemma>,
    /// Pairs of literals that some move seemed to lead into.
    open_pairs: FxHashSet<[Formula; 2]>,
    flat: FxHashMap<Formula, bool>,
    /// How guards are read in the regions that inner boxes fail in.
    inner_scope: Scope,
    halting: Option<Attempt<Lemma>>,
    /// What is being tried in place of termination.
    plan: Option<Plan>,
    /// For each formula about tails, what is left to show of it.
    tails: FxHashMap<Formula, TailProof>,
    tail_effort: Effort,
    /// What the nearest disjunction around the formula at hand takes for granted.
    premises: Vec<Formula>,
    truths: Truths,
    /// For each condition, the last move that was found to make it true in a tail. It is the first to be tried.
    last_raisers: FxHashMap<Formula, u32>,
    /// That the variables are in their ranges, or `true` if that could not be proved. At first it has not been tried.
    in_range: Option<Formula>,
    /// For each condition, the moves that may make it false.
    lowering: FxHashMap<Formula, Rc<[u32]>>,
    /// Each Streett pair that has been read, by its formula.
    served: FxHashMap<Formula, Served>,
    /// The moves of the last tails that were not all ruled out, the fewest first.
    pub(super) guides: Vec<Guide>,
    hard_cubes: usize,
    /// The next cube is most likely the one on which the last turn ran out.
    is_resuming: bool,
    has_swept: bool,
    ticks: u32,
}

impl<'a> SymbolicProver<'a> {
    pub(super) fn new(
        derivation: &'a mut Derivation,
        system: &'a System,
        statechart: &'a Statechart,
        theory: &'a Theory,
        budget: &'a Budget,
    ) -> Self {
        let localities = |wiring: &Wiring| Localities::new(&derivation.terms, system, wiring.network());
        let localities: Option<Localities> = theory.wiring.as_ref().map(localities);
        Self {
            step: derivation.terms.program(ProgramNode::Step),
            truth: derivation.join(Formula::TRUE),
            sweeper: Sweeper::new(&mut derivation.terms, system, statechart, budget),
            derivation,
            system,
            variables: &theory.variables,
            start: statechart.start.unwrap_or(system.initial()),
            budget,
            regression: Regression::new(system, budget),
            layout: Layout::new(system, localities.as_ref().map(Localities::clusters).unwrap_or_default()),
            localities,
            facts: CubeSet::default(),
            open_pairs: FxHashSet::default(),
            flat: FxHashMap::default(),
            inner_scope: Scope::Near,
            halting: None,
            plan: None,
            tails: FxHashMap::default(),
            tail_effort: Effort::Facts,
            premises: Vec::new(),
            truths: Truths::default(),
            last_raisers: FxHashMap::default(),
            in_range: None,
            lowering: FxHashMap::default(),
            served: FxHashMap::default(),
            guides: Vec::new(),
            hard_cubes: 0,
            is_resuming: false,
            has_swept: false,
            ticks: 0,
        }
    }

    /// Makes the searches for runs twice as long, and forgets which of them failed.
    pub(super) fn try_harder(&mut self) {
        self.sweeper.try_harder();
        self.hard_cubes = 0;
        self.is_resuming = true;
        self.halting.take_if(|halting| halting.is_err());
    }

    /// Proves `⊢ formula`.
    pub(super) fn prove(&mut self, formula: Formula) -> Attempt<Lemma> {
        let mut attempt: Attempt<Lemma> = Err(NoProof::Inconclusive);
        for scope in [Scope::Near, Scope::Exact] {
            self.inner_scope = scope;
            attempt = self.cover(formula, Effort::Full).map(|cover| cover.lemma);
            if !matches!(attempt, Err(NoProof::Inconclusive)) || !self.derivation.terms.is_modal(formula) {
                break;
            }
        }
        attempt
    }

    /// Proves `⊢ [program*]body`, from `⊢ body`.
    pub(super) fn forever(&mut self, program: Program, body: Formula, lemma: Lemma) -> Lemma {
        let kept: Lemma = self.derivation.boxed(program, Formula::TRUE, self.truth);
        let induction: Lemma = self.derivation.add(Step::Induction {
            invariant: Formula::TRUE,
            program,
            conclusion: body,
            premises: [lemma, kept],
        });
        let repeated = self.terms().program(ProgramNode::Star(program));
        let always = self.terms().boxed(repeated, body);
        self.derivation.resolve([always], [self.truth, induction])
    }

    fn terms(&mut self) -> &mut Terms {
        &mut self.derivation.terms
    }

    fn tick(&mut self) -> SearchResult<()> {
        self.ticks = self.ticks.wrapping_add(1);
        if self.ticks.is_multiple_of(16) { self.budget.spend(WORK_PER_CHECK) } else { Ok(()) }
    }

    /// Charges for the steps of one case, if they are more than a `tick` covers.
    fn charge_steps(&self, steps: usize) -> SearchResult<()> {
        if steps < STEPS_PER_UNIT { Ok(()) } else { self.budget.spend((steps / STEPS_PER_UNIT) as Work) }
    }

    fn next_case(&mut self, cases: &mut CaseSplitter) -> SearchResult<Result<Cube, Lemma>> {
        loop {
            self.tick()?;
            let next: Option<Result<Cube, Lemma>> = cases.next(self.derivation, &mut self.layout);
            self.charge_steps(std::mem::take(&mut cases.steps))?;
            if let Some(next) = next {
                return Ok(next);
            }
        }
    }

    fn guard(&self, move_id: u32) -> Formula {
        self.system.moves()[move_id as usize].guard
    }

    fn regressed<T>(
        &mut self,
        work: impl FnOnce(&mut Regression<'a>, &mut Terms) -> Result<T, Rejection>,
    ) -> SearchResult<T> {
        let before: Work = self.budget.work();
        let regressed: Result<T, Rejection> = work(&mut self.regression, &mut self.derivation.terms);
        // Each time that it asks the budget whether to go on, that counts one.
        self.budget.charge(WORK_PER_REGRESSION_POLL * (self.budget.work() - before));
        self.budget.explained(regressed)
    }

    fn before(&mut self, move_id: u32, formula: Formula) -> SearchResult<Formula> {
        self.regressed(|regression, terms| regression.before(terms, move_id, formula))
    }

    /// Returns the condition that the move is possible and leads to `formula`.
    fn leading_to(&mut self, move_id: u32, formula: Formula) -> SearchResult<Formula> {
        let parts: [Formula; 2] = [self.guard(move_id), self.before(move_id, formula)?];
        Ok(self.terms().all(parts))
    }
}
