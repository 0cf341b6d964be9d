//! The runs of a theory, as lists of the actions that a log would show.

use std::collections::BTreeSet;

use anml_elaborate::{Options, Origin, Theory, read_theory};
use anml_prover::{Budget, Narrator, explore, with_safe_runs};
use anml_syntax::Sources;
use anml_workbench::library::THEORIES;

use crate::harness::default_limits;

/// The actions, and whether the run may stop after them.
pub type Run = (Vec<String>, bool);

pub struct Automaton {
    pub starts: BTreeSet<usize>,
    pub is_closed: Vec<bool>,
    /// An action that is silent is `None`.
    pub moves: Vec<Vec<(Option<String>, usize)>>,
}

pub fn read(text: &str) -> Theory {
    let origin = Origin::Text { name: "t".to_owned(), text: text.to_owned() };
    let options = Options { library: THEORIES, ..Options::default() }.without_claims();
    read_theory(&mut Sources::default(), &origin, &options).unwrap_or_else(|bad| panic!("{bad:?}\n{text}"))
}

impl Automaton {
    pub fn of(theory: &Theory, most: usize) -> Option<Self> {
        let budget = Budget::start(default_limits());
        let whole = with_safe_runs(theory.whole(), &budget).ok()?;
        let (explored, mut narrator) = (explore(whole, most, &budget).ok()??, Narrator::new(whole)?);
        let silent = &whole.statechart.as_ref()?.silent;
        let label =
            |id| Some(narrator.action_of(id)).filter(|it| !silent.contains(it)).map(|it| narrator.spell(it));
        let moves = explored
            .transitions
            .iter()
            .map(|all| all.iter().map(|it| (label(it.move_id), it.to as usize)).collect())
            .collect();
        let is_closed = explored.states.iter().map(|state| {
            narrator.enter(state);
            narrator.is_closed()
        });
        Some(Self {
            starts: explored.starts.iter().map(|&it| it as usize).collect(),
            is_closed: is_closed.collect(),
            moves,
        })
    }

    /// Adds the states that silent moves lead to.
    pub fn settled(&self, mut states: BTreeSet<usize>) -> BTreeSet<usize> {
        let mut pending = Vec::from_iter(states.iter().copied());
        while let Some(state) = pending.pop() {
            pending.extend(
                self.moves[state].iter().filter(|it| it.0.is_none() && states.insert(it.1)).map(|it| it.1),
            );
        }
        states
    }

    pub fn actions(&self, states: &BTreeSet<usize>) -> BTreeSet<String> {
        states.iter().flat_map(|&state| &self.moves[state]).filter_map(|it| it.0.clone()).collect()
    }

    pub fn after(&self, states: &BTreeSet<usize>, action: &str) -> BTreeSet<usize> {
        let moves = states.iter().flat_map(|&state| &self.moves[state]);
        self.settled(moves.filter(|it| it.0.as_deref() == Some(action)).map(|it| it.1).collect())
    }

    pub fn may_stop(&self, states: &BTreeSet<usize>) -> bool {
        states.iter().any(|&state| self.is_closed[state])
    }

    pub fn runs(&self, longest: usize) -> BTreeSet<Run> {
        let (mut runs, mut pending) =
            (BTreeSet::new(), vec![(Vec::new(), self.settled(self.starts.clone()))]);
        while let Some((run, states)) = pending.pop() {
            for action in self.actions(&states).into_iter().filter(|_| run.len() < longest) {
                pending
                    .push(([&run[..], std::slice::from_ref(&action)].concat(), self.after(&states, &action)));
            }
            runs.insert((run, self.may_stop(&states)));
        }
        runs
    }

    /// Panics at the first run that only one of the two has, or at which only one may stop.
    #[track_caller]
    pub fn assert_same_runs(&self, other: &Self, context: &str) {
        let first = [self, other].map(|it| it.settled(it.starts.clone()));
        let (mut seen, mut pending) = (BTreeSet::from([first.clone()]), vec![(Vec::new(), first)]);
        while let Some((run, [ours, theirs])) = pending.pop() {
            let (expected, found) = (
                (self.actions(&ours), self.may_stop(&ours)),
                (other.actions(&theirs), other.may_stop(&theirs)),
            );
            assert_eq!(expected, found, "after {run:?} in\n{context}");
            for action in expected.0 {
                let next = [self.after(&ours, &action), other.after(&theirs, &action)];
                pending.extend(seen.insert(next.clone()).then(|| ([&run[..], &[action]].concat(), next)));
            }
        }
    }

    /// Lists the states that `step` reaches from `start`.
    pub fn explored<S: Ord + Clone>(
        start: S,
        step: impl Fn(&S) -> Vec<(Option<String>, S)>,
        is_closed: impl Fn(&S) -> bool,
    ) -> Self {
        let (mut states, mut moves) = (vec![start.clone()], Vec::new());
        let mut ids = std::collections::BTreeMap::from([(start, 0)]);
        while let Some(state) = states.get(moves.len()).cloned() {
            let mut id = |next: S| {
                *ids.entry(next).or_insert_with_key(|next| {
                    states.push(next.clone());
                    states.len() - 1
                })
            };
            moves.push(step(&state).into_iter().map(|(action, next)| (action, id(next))).collect());
        }
        Self { starts: [0].into(), is_closed: states.iter().map(is_closed).collect(), moves }
    }
}

pub fn automaton(theory: &str) -> Automaton {
    Automaton::of(&read(theory), 100_000).unwrap_or_else(|| panic!("its states cannot be listed:\n{theory}"))
}

/// Lists the runs of up to so many messages that may stop, each as its actions with spaces between.
pub fn closed_runs(theory: &str, longest: usize) -> Vec<String> {
    automaton(theory).runs(longest).into_iter().filter(|run| run.1).map(|run| run.0.join(" ")).collect()
}
