//! Where a formula fails in a system, in terms that outlast the state space that it was found in.

use anml_elaborate::cast::Remark;
use anml_kernel::{Formula, Program, Step, System, Taken, World};

/// A run from a first state.
#[derive(Clone, Debug, Default)]
pub(super) struct Trace {
    /// The atoms that hold at first, sorted, of those that need not.
    pub(super) holding: Vec<Formula>,
    pub(super) moves: Vec<Taken>,
}

/// A formula, and a world in which it is false.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct FalseAt {
    pub(super) formula: Formula,
    pub(super) world: World,
}

pub(super) struct Failure {
    /// It leads to a state where the formula fails.
    pub(super) run: Trace,
    /// The kernel's walk from there. Where it ends, the kernel evaluates.
    pub(super) turns: Vec<u32>,
    pub(super) continuation: Continuation,
}

/// What makes a formula fail in a state.
pub(super) struct Continuation {
    /// The moves that falsify boxes, or lead to a loop.
    pub(super) then: Vec<Taken>,
    /// The loop, if the fault is that something never halts.
    pub(super) repeats: Vec<Taken>,
    /// So many of all these moves make an `EveryRun` false, whatever follows.
    pub(super) enough: Option<usize>,
    pub(super) culprit: FalseAt,
    /// What the theory has to say of the parts that fail on the way.
    pub(super) remarks: Vec<Remark>,
    pub(super) lookalike: Option<Box<Lookalike>>,
}

/// A state that looks the same under a view, and where what was to be known is false.
pub(super) struct Lookalike {
    pub(super) view: Program,
    pub(super) failure: Failure,
}

impl Continuation {
    pub(super) fn at(culprit: FalseAt) -> Self {
        let (then, repeats, enough, remarks, lookalike) = Default::default();
        Self { then, repeats, enough, culprit, remarks, lookalike }
    }
}

impl Failure {
    pub(super) fn at_start(formula: Formula) -> Self {
        Self {
            run: Trace::default(),
            turns: Vec::new(),
            continuation: Continuation::at(FalseAt { formula, world: 0 }),
        }
    }

    /// Returns the kernel's walk from `always`, which is `[step*]formula`, to the failure of the formula.
    pub(super) fn walk(&self, system: &System, always: Formula) -> Step {
        let moves = self.run.moves.iter().flat_map(|taken| [1].into_iter().chain(turns_of(taken)));
        let path: Box<[u32]> = moves.chain([0]).chain(self.turns.iter().copied()).collect();
        if system.has_one_start() {
            return Step::Walk { formula: always, path };
        }
        let holding = self.run.holding.iter().copied().filter(|&atom| system.has_bit(atom));
        Step::WalkFrom { holding: holding.collect(), formula: always, path }
    }
}

/// Returns a move of a system with other slots as `system` takes it. With one slot, a loss has no choice to make.
pub fn fitted(system: &System, taken: &Taken) -> Taken {
    let mut taken: Taken = taken.clone();
    taken.picks.resize(system.moves()[taken.move_id as usize].choices.len(), 0);
    taken
}

/// The turns by which the kernel's walk takes a move.
pub(super) fn turns_of(taken: &Taken) -> impl Iterator<Item = u32> {
    [taken.move_id].into_iter().chain(taken.picks.iter().copied())
}
