//! Compares a protocol with the one that its picture is read back as.

use anml_elaborate::Theory;
use anml_elaborate::print::print_program;
use anml_kernel::Transition;
use anml_prover::{Budget, Explored, Limits, Narrator, explore};
use indexmap::IndexSet;

const MAX_STATES: usize = 20_000;

/// What can be seen of one state.
struct Behaviour {
    is_closed: bool,
    /// Sorted by the text of their actions, and otherwise in the order of the rules.
    moves: Vec<(String, u32)>,
}

/// The first is that of the start.
fn behaviours(theory: &Theory, limits: Limits) -> Option<Vec<Behaviour>> {
    let Explored { states, transitions, .. } = explore(theory, MAX_STATES, &Budget::start(limits)).ok()??;
    let mut narrator: Narrator<'_> = Narrator::new(theory)?;
    let behaviour = |(state, onward): (&[u64], Vec<Transition>)| {
        narrator.enter(state);
        let mut moves: IndexSet<(String, u32)> =
            onward.iter().map(|it| (narrator.spell(narrator.action_of(it.move_id)), it.to)).collect();
        moves.sort_by(|one, other| one.0.cmp(&other.0));
        Behaviour { is_closed: narrator.is_closed(), moves: moves.into_iter().collect() }
    };
    Some(states.iter().map(|it| &**it).zip(transitions).map(behaviour).collect())
}

/// Looks for a bisimulation by pairing moves in their order. So `false` may also mean that this found none.
pub(super) fn has_same_runs(theory: &Theory, copy: &Theory, limits: Limits) -> bool {
    let Some((ours, theirs)) =
        behaviours(copy, limits).and_then(|it| Some((behaviours(theory, limits)?, it)))
    else {
        return false;
    };
    let (mut pairs, mut next): (IndexSet<[u32; 2]>, usize) = (IndexSet::from([[0, 0]]), 0);
    while let Some(&[our, their]) = pairs.get_index(next) {
        let (our, their): (&Behaviour, &Behaviour) = (&ours[our as usize], &theirs[their as usize]);
        let has_same_actions: bool = our.moves.iter().map(|it| &it.0).eq(their.moves.iter().map(|it| &it.0));
        if our.is_closed != their.is_closed || !has_same_actions || next > 2 * MAX_STATES {
            return false;
        }
        pairs.extend(our.moves.iter().zip(&their.moves).map(|(our, their)| [our.1, their.1]));
        next += 1;
    }
    true
}

/// For a copy of the declarations, which can only have gone wrong where two names have become one, or one is missing.
pub(super) fn has_same_moves(theory: &Theory, copy: &Theory) -> bool {
    let outline = |theory: &Theory| {
        let whole: &Theory = theory.whole();
        let system = whole.kernel.system()?;
        let actions = system.moves().iter().map(|it| print_program(whole.kernel.terms(), it.action));
        Some((system.bits().len(), actions.collect::<Vec<String>>()))
    };
    outline(theory) == outline(copy)
}
