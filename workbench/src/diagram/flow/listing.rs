//! Lists the states that a sequence diagram follows.

use anml_elaborate::network::Delivery;
use anml_elaborate::statechart::StateArgument;
use anml_elaborate::variables::Kind;
use anml_kernel::{Formula, Stepper};
use anml_prover::{Budget, Narrator, Unknown, first_states, met_hazards, with_safe_runs};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::automaton::{Letter, Runs, STUCK, UNLISTED};
use crate::diagram::{MAX_STATES, Subject};

/// Agents may start with any values of their atoms. So many are tried.
const MAX_STARTS: usize = 64;
/// So many guards are tried in all.
const MAX_WORK: usize = 20_000_000;

/// The states that are reached if each message is received as soon as it can be, and none is lost or repeated.
pub(super) struct Listing {
    states: IndexSet<Box<[u64]>>,
    /// They come first among the states.
    starts: usize,
    /// Each move with the state that it leads to. The last states may have no entry.
    pub(super) moves: Vec<Vec<(u32, usize)>>,
    is_closed: Vec<bool>,
    /// Some move is left out there, since a channel lacks the room.
    is_full: Vec<bool>,
}

impl Listing {
    pub(super) fn new(
        subject: &Subject<'_>,
        narrator: &mut Narrator<'_>,
        budget: &Budget,
    ) -> Result<Self, Unknown> {
        let wiring = subject.theory.wiring.as_ref();
        let delivery =
            |move_id: u32| Some(wiring?.network().delivered(narrator.action_of(move_id))?.delivery);
        let [receipts, others]: [Vec<u32>; 2] = [Some(Delivery::Receive), None].map(|wanted| {
            (0..subject.system.moves().len() as u32).filter(|&it| delivery(it) == wanted).collect()
        });
        let mut states: IndexSet<Box<[u64]>> =
            first_states(subject.theory, MAX_STARTS, budget)?.into_iter().collect();
        let (starts, (mut moves, mut is_closed, mut is_full)): (usize, (Vec<_>, Vec<bool>, Vec<bool>)) =
            (states.len(), Default::default());
        let mut stepper = Stepper::new(subject.theory.kernel.system().expect("a subject has a protocol"));
        let most: usize = MAX_STATES.min(MAX_WORK / subject.system.moves().len().max(1));
        while let Some(state) = states.get_index(moves.len()).filter(|_| moves.len() < most) {
            stepper.enter(state);
            narrator.enter(state);
            // A move that would err would be missing from the picture. The search gives the run to it.
            if !met_hazards(narrator, &subject.theory.hazards).is_empty() {
                with_safe_runs(subject.theory, budget)?;
            }
            is_closed.push(narrator.is_closed());
            is_full
                .push(wiring.is_some_and(|it| {
                    it.overflows.iter().any(|overflow| narrator.holds(overflow.condition))
                }));
            let mut own: Vec<(u32, usize)> = Vec::new();
            for tried in [&receipts, &others] {
                let tried = tried.iter().copied().take(if own.is_empty() { usize::MAX } else { 0 });
                let _: Result<(), ()> = stepper.successors(subject.terms, tried, |taken, next| {
                    own.push((taken.move_id, states.insert_full(next.into()).0));
                    if own.len() < MAX_STATES { Ok(()) } else { Err(()) }
                });
            }
            moves.push(own);
        }
        Ok(Self { states, starts, moves, is_closed, is_full })
    }

    pub(super) fn is_complete(&self) -> bool {
        self.moves.len() == self.states.len() && !self.is_full.contains(&true)
    }

    pub(super) fn each_apart(&self) -> Vec<usize> {
        (0..self.states.len()).collect()
    }

    /// Numbers the states so that those which differ only in numbers get the same. Returns `None` if no two do.
    pub(super) fn without_numbers(&self, subject: &Subject<'_>) -> Option<Vec<usize>> {
        let variables = &subject.theory.variables;
        let mut families: FxHashMap<(&str, Vec<&StateArgument>), Formula> = FxHashMap::default();
        let mut stand_ins: FxHashMap<Formula, Formula> = FxHashMap::default();
        for state in &subject.statechart.states {
            let others =
                state.arguments.iter().filter(|argument| !matches!(argument, StateArgument::Number(_)));
            stand_ins
                .insert(state.atom, *families.entry((&state.family, others.collect())).or_insert(state.atom));
        }
        let is_of_number =
            |bit: Formula| variables.holding(bit).is_some_and(|at| variables.all[at].kind == Kind::Number);
        let kept: Vec<Formula> =
            subject.system.bits().iter().copied().filter(|&bit| !is_of_number(bit)).collect();
        let mut looks: IndexSet<Vec<Formula>> = IndexSet::new();
        let look = |state: &[u64]| {
            let holding = kept.iter().filter(|&&bit| subject.system.get(state, bit) == Some(true));
            let mut look: Vec<Formula> = holding.map(|bit| *stand_ins.get(bit).unwrap_or(bit)).collect();
            look.sort_unstable();
            look.dedup();
            look
        };
        let classes: Vec<usize> = self.states.iter().map(|state| looks.insert_full(look(state)).0).collect();
        (looks.len() < classes.len()).then_some(classes)
    }

    /// Returns the runs between `classes` of states. `letters` has that of each move that is drawn.
    pub(super) fn runs(&self, classes: &[usize], letters: &[Option<Letter>]) -> Runs {
        let count: usize = classes.iter().max().map_or(0, |last| last + 1);
        let mut runs = Runs {
            starts: classes[..self.starts].iter().copied().collect(),
            edges: vec![Vec::new(); count],
            may_stop: vec![false; count],
            endings: vec![Default::default(); count],
        };
        for (state, own) in self.moves.iter().enumerate() {
            let class: usize = classes[state];
            runs.edges[class]
                .extend(own.iter().map(|&(move_id, to)| (letters[move_id as usize], classes[to])));
            runs.may_stop[class] |= self.is_closed[state];
            let ending: Letter = if self.is_full[state] { UNLISTED } else { STUCK };
            runs.endings[class].extend((own.is_empty() && !self.is_closed[state]).then_some(ending));
        }
        for &class in &classes[self.moves.len()..] {
            runs.endings[class].extend(runs.edges[class].is_empty().then_some(UNLISTED));
        }
        for edges in &mut runs.edges {
            edges.sort_unstable();
            edges.dedup();
        }
        runs
    }
}
