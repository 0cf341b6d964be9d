//! Says why the loop of a refutation is fair, and which line would make it unfair.

use anml_elaborate::fairness::{Constraint, FairLine, Fairness};
use anml_kernel::{Formula, Node, Program, ProgramNode, Symbol, Taken, Temporal, Term, Terms};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::diagnosis::listed;
use super::narrator::Narrator;

/// What a loop does with the actions.
struct Round {
    /// For each action that is possible somewhere, the steps before which it is, counted from 0.
    possible: IndexMap<Program, Vec<usize>>,
    /// The first step with each action that is taken.
    taken: FxHashMap<Program, usize>,
    /// The bits that each action would flip, somewhere that it is possible.
    flips: FxHashMap<Program, FxHashSet<Formula>>,
    length: usize,
    /// The number that a reader sees at the first step.
    first: usize,
}

/// How a loop meets a constraint.
#[derive(Clone, Copy)]
enum Excuse {
    Taken(usize),
    NeverPossible,
    ImpossibleBefore(usize),
}

impl Round {
    /// The narrator stands where the loop starts, and is left there.
    fn of(narrator: &mut Narrator<'_>, repeats: &[Taken], first: usize) -> Self {
        let (possible, taken, flips) = Default::default();
        let mut round = Self { possible, taken, flips, length: repeats.len(), first };
        for (at, taken) in repeats.iter().enumerate() {
            for move_id in narrator.simulator.possible_moves() {
                let action: Program = narrator.action_of(move_id);
                let flipped = narrator.simulator.would_flip(move_id).map(|bit| narrator.system.bits()[bit]);
                round.flips.entry(action).or_default().extend(flipped);
                let steps: &mut Vec<usize> = round.possible.entry(action).or_default();
                steps.extend((steps.last() != Some(&at)).then_some(at));
            }
            round.taken.entry(narrator.action_of(taken.move_id)).or_insert(at);
            narrator.simulator.take(taken);
        }
        round
    }

    /// Returns nothing if one of `actions` is possible all the time, and none is taken.
    fn excuse(&self, actions: &[Program]) -> Option<Excuse> {
        if let Some(&at) = actions.iter().filter_map(|action| self.taken.get(action)).min() {
            return Some(Excuse::Taken(self.first + at));
        }
        let possible: FxHashSet<usize> =
            actions.iter().filter_map(|it| self.possible.get(it)).flatten().copied().collect();
        match (0..self.length).find(|at| !possible.contains(at))? {
            _ if possible.is_empty() => Some(Excuse::NeverPossible),
            at => Some(Excuse::ImpossibleBefore(self.first + at)),
        }
    }

    /// Says how the constraints of a line are met. Those that are met alike are named together.
    fn reasons(&self, line: &FairLine) -> String {
        let mut kinds: [Vec<(&Constraint, usize)>; 3] = Default::default();
        for constraint in &line.constraints {
            match self.excuse(&constraint.actions) {
                Some(Excuse::Taken(step)) => kinds[0].push((constraint, step)),
                Some(Excuse::ImpossibleBefore(step)) => kinds[1].push((constraint, step)),
                Some(Excuse::NeverPossible) | None => kinds[2].push((constraint, 0)),
            }
        }
        let reason = |(kind, alike): (usize, &Vec<(&Constraint, usize)>)| {
            let names: Vec<String> =
                alike.iter().map(|(constraint, _)| format!("`{}`", constraint.name)).collect();
            let subject: String = if line.constraints.len() == 1 { "it".to_owned() } else { listed(&names) };
            Some(match (kind, &alike[..]) {
                (_, []) => return None,
                (0, [(_, step)]) => format!("{subject} is taken in step {step}"),
                (0, _) => format!("{subject} are taken"),
                (1, [(_, step)]) => format!("{subject} is not possible all the time, as before step {step}"),
                (1, _) => format!("{subject} are not possible all the time"),
                (_, [_]) => format!("{subject} is never possible"),
                _ => format!("{subject} are never possible"),
            })
        };
        Vec::from_iter(kinds.iter().enumerate().filter_map(reason)).join("; ")
    }
}

/// The narrator stands where the loop starts, at the step that has the number `first`. `culprit` is what fails.
pub(super) fn of_loop(
    narrator: &mut Narrator<'_>,
    fairness: &Fairness,
    repeats: &[Taken],
    first: usize,
    culprit: Formula,
) -> Vec<String> {
    let round = Round::of(narrator, repeats, first);
    let mut lines: Vec<String> =
        Vec::from_iter(fairness.constraints().next().map(|_| "That loop is fair:".to_owned()));
    let stated = fairness.lines.iter().filter(|line| !line.constraints.is_empty());
    lines.extend(stated.map(|line| format!("  {}: {}", line.text(), round.reasons(line))));
    lines.extend(suggestion(narrator, fairness, &round, culprit));
    lines
}

/// Offers fairness to an action that the loop keeps waiting, at best one that changes what the claim is about.
fn suggestion(
    narrator: &Narrator<'_>,
    fairness: &Fairness,
    round: &Round,
    culprit: Formula,
) -> Option<String> {
    let awaited: Vec<Formula> = narrator.terms.atoms([culprit]);
    let merit = |action: Program| {
        let flipped: &FxHashSet<Formula> = &round.flips[&action];
        let is_awaited: bool = flipped.iter().any(|bit| awaited.binary_search(bit).is_ok())
            || is_asked_for(narrator.terms, culprit, action);
        let is_steady: bool = round.excuse(&[action]).is_none();
        (!fairness.optional.contains(&action), is_awaited, !flipped.is_empty(), is_steady)
    };
    let is_mishap =
        |action: Program| narrator.theory.cast.network.as_ref().is_some_and(|it| it.is_mishap(action));
    let waiting =
        round.possible.keys().copied().filter(|&it| !round.taken.contains_key(&it) && !is_mishap(it));
    let action: Program = waiting.rev().max_by_key(|&action| merit(action))?;
    let performer =
        |action: Program| narrator.terms.as_action(action).filter(|_| !is_mishap(action))?.performer;
    let agent: Option<Symbol> = performer(action).filter(|&agent| {
        let own: Vec<Program> =
            round.possible.keys().copied().filter(|&it| performer(it) == Some(agent)).collect();
        // A group that acts as one is not among the agents that a line can name.
        round.excuse(&own).is_none()
            && narrator.theory.agents.iter().any(|it| it == narrator.terms.name(agent))
    });
    let (line, reason): (String, String) =
        match (agent.map(|it| narrator.terms.name(it)), narrator.spell(action)) {
            (Some(agent), _) => {
                (format!("fair {agent}"), format!("{agent} can move all the time, and never does"))
            }
            (None, name) if round.excuse(&[action]).is_none() => {
                (format!("fair {name}"), format!("{name} is possible all the time, and never taken"))
            }
            (None, _)
                if round.flips[&action].is_empty() && !is_asked_for(narrator.terms, culprit, action) =>
            {
                return None;
            }
            (None, name) => (
                format!("strongly-fair {name}"),
                format!("{name} is possible again and again, and never taken"),
            ),
        };
    Some(format!("In that loop {reason}. The line `{line}` would rule it out."))
}

/// Tells whether it matters to `culprit` if `action` is taken, whatever that changes.
fn is_asked_for(terms: &Terms, culprit: Formula, action: Program) -> bool {
    match *terms.node(culprit) {
        Node::Temporal(Temporal::EveryRun { body, .. }) => {
            let parts = terms.operands([body]).into_iter().filter_map(Term::formula);
            parts.map(|part| terms.node(part)).any(|node| *node == Node::Temporal(Temporal::Does(action)))
        }
        // The program has the steps that leave something still to come.
        Node::Halts(waiting) => !has_step(terms, waiting, action),
        _ => false,
    }
}

fn has_step(terms: &Terms, program: Program, action: Program) -> bool {
    match *terms.program_node(program) {
        ProgramNode::Step => true,
        ProgramNode::Sequence(_, last) => has_step(terms, last, action),
        ProgramNode::Choice(ref options) => options.iter().any(|&option| has_step(terms, option, action)),
        _ => program == action,
    }
}

/// Says so if a run may end where the narrator stands, although some moves are possible.
pub(super) fn of_end(narrator: &Narrator<'_>) -> Option<String> {
    let possible: indexmap::IndexSet<Program> =
        narrator.simulator.possible_moves().map(|it| narrator.action_of(it)).collect();
    let names: Vec<String> = possible.into_iter().map(|action| narrator.spell(action)).collect();
    (narrator.may_end() && !names.is_empty()).then(|| {
        format!("The run may end there, since all that is possible is optional: {}.", listed(&names))
    })
}
