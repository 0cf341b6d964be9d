//! Says what is wrong at the end of a run: which rules it breaks, and who waits for what.

use anml_elaborate::print::print_program;
use anml_elaborate::statechart::{Condition, Form, Rule, State, Statechart};
use anml_kernel::{Formula, Node, Protocol, Term, Terms, deep};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::simulator::Simulator;

/// Lists of names and of waiting moves are cut short past these lengths.
const MAX_NAMES: usize = 4;
const MAX_WAITS: usize = 8;

pub(super) fn lines(
    terms: &Terms,
    protocol: &Protocol,
    statechart: &Statechart,
    simulator: &mut Simulator,
    goal: Formula,
    is_stuck: bool,
) -> Vec<String> {
    let states: FxHashMap<Formula, &State> =
        statechart.states.iter().map(|state| (state.atom, state)).collect();
    let mut last = LastState { terms, protocol, statechart, simulator, states, values: FxHashMap::default() };
    let mut lines: Vec<String> = last.broken_rules(goal);
    if is_stuck && !statechart.closed.is_some_and(|closed| last.lowered_holds(closed)) {
        lines.extend(last.waits());
    }
    lines
}

/// Joins names as in `a, b and c`, and cuts a long list short.
pub(super) fn listed<T: AsRef<str>>(names: &[T]) -> String {
    let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
    match names[..] {
        _ if names.len() > MAX_NAMES + 1 => {
            format!("{} and {} more", names[..MAX_NAMES].join(", "), names.len() - MAX_NAMES)
        }
        [ref most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => names.concat(),
    }
}

/// How many conjuncts of a guard hold, and how many fail.
#[derive(Default)]
struct Nearness {
    holding: usize,
    failing: usize,
}

/// A move that waits for its guard. Those that lack the least sort first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Wait {
    failing: usize,
    move_id: u32,
}

struct LastState<'a> {
    terms: &'a Terms,
    protocol: &'a Protocol,
    statechart: &'a Statechart,
    simulator: &'a mut Simulator,
    states: FxHashMap<Formula, &'a State>,
    /// The known values of formulas as they were written.
    values: FxHashMap<Formula, bool>,
}

impl<'a> LastState<'a> {
    fn lowered_holds(&mut self, formula: Formula) -> bool {
        let wire = self.simulator.wire(self.terms, formula);
        self.simulator.holds(wire)
    }

    fn operands(&self, formula: Formula) -> &'a [Formula] {
        if let Node::And(operands) = self.terms.node(formula) { operands } else { &[] }
    }

    /// Evaluates a formula as it was written, with its derived states.
    fn holds(&mut self, formula: Formula) -> bool {
        let unsigned: Formula = formula.unsigned();
        let value = match (self.values.get(&unsigned), self.states.get(&unsigned), self.terms.node(unsigned))
        {
            (Some(&value), ..) => value,
            (_, Some(state), _) => self.lowered_holds(state.formula),
            (_, _, Node::Atom(_)) => self.lowered_holds(self.protocol.initial()),
            _ => self.operands(unsigned).iter().all(|&operand| deep(|| self.holds(operand))),
        };
        self.values.insert(unsigned, value);
        value != formula.is_negated()
    }

    /// Collects the states, each with its sign, that give `formula` its value.
    fn causes(&mut self, formula: Formula, seen: &mut FxHashSet<Formula>, into: &mut IndexSet<Formula>) {
        let value = self.holds(formula.unsigned());
        if self.terms.is_atom(formula) {
            into.insert(formula.unsigned().negated_if(!value));
        }
        if seen.insert(formula.unsigned()) {
            for &operand in self.operands(formula) {
                if self.holds(operand) == value {
                    deep(|| self.causes(operand, seen, into));
                }
            }
        }
    }

    /// Says why `formula` is false, as in `a and b hold, and c does not`.
    fn why_not(&mut self, formula: Formula) -> String {
        let mut causes: IndexSet<Formula> = IndexSet::new();
        self.causes(formula, &mut FxHashSet::default(), &mut causes);
        let name = |cause: &Formula| self.states.get(&cause.unsigned()).map_or("start", |state| &*state.name);
        let [held, lacking]: [Vec<&str>; 2] = [false, true]
            .map(|sign| causes.iter().filter(|cause| cause.is_negated() == sign).map(name).collect());
        let holding = format!("{} {}", listed(&held), if held.len() == 1 { "holds" } else { "hold" });
        let denied = format!("{} {} not", listed(&lacking), if lacking.len() == 1 { "does" } else { "do" });
        match (held.is_empty(), lacking.is_empty()) {
            (true, true) => "it is always false".to_owned(),
            (true, false) => format!("{denied} hold"),
            (false, true) => holding,
            (false, false) => format!("{holding}, and {denied}"),
        }
    }

    fn broken_rules(&mut self, goal: Formula) -> Vec<String> {
        let mut broken: Vec<&Condition> = self
            .statechart
            .conditions
            .iter()
            .filter(|condition| !self.lowered_holds(condition.formula))
            .collect();
        if !broken.is_empty() {
            let claimed: FxHashSet<Term> = self.terms.subterms([goal]).into_iter().collect();
            broken.retain(|condition| claimed.contains(&condition.formula.unsigned().into()));
            broken.dedup_by_key(|condition| condition.rule);
        }
        let describe = |condition: &Condition| {
            let Rule { file, line, text, .. } = &self.statechart.rules[condition.rule];
            [
                format!("This breaks {file}:{line}, since {}:", self.why_not(condition.written)),
                format!("  {text}"),
            ]
        };
        broken.into_iter().take(MAX_WAITS).flat_map(describe).collect()
    }

    /// Counts the conjuncts of a guard that hold and that fail. Only a state that holds shows that a
    /// move's time has come; one that is absent says nothing.
    fn nearness(&mut self, guard: Formula) -> Nearness {
        if !guard.is_negated() && self.operands(guard).len() > 1 {
            let mut sum = Nearness::default();
            for &operand in self.operands(guard) {
                let part = deep(|| self.nearness(operand));
                sum.holding += part.holding;
                sum.failing += part.failing;
            }
            return sum;
        }
        let is_absence = guard.is_negated() && self.operands(guard).is_empty();
        let holds = self.holds(guard);
        Nearness { holding: usize::from(holds && !is_absence), failing: usize::from(!holds) }
    }

    /// Lists the moves whose guards hold in part, with one line for all the instances of each.
    fn waits(&mut self) -> Vec<String> {
        let mut by_form: IndexMap<usize, Vec<Wait>> = IndexMap::new();
        let mut origins: FxHashSet<usize> = FxHashSet::default();
        for move_id in (0..self.protocol.moves().len() as u32)
            .filter(|&move_id| origins.insert(self.statechart.origins[move_id as usize]))
        {
            let instance = self.statechart.instance_of(move_id);
            if let Nearness { holding: 1.., failing } = self.nearness(instance.guard) {
                by_form.entry(instance.form).or_default().push(Wait { failing, move_id });
            }
        }
        // Each form has its nearest move, and the number of its other moves.
        let mut waits: Vec<(Wait, usize)> =
            by_form.values().filter_map(|moves| Some((*moves.iter().min()?, moves.len() - 1))).collect();
        waits.sort_unstable();
        if waits.is_empty() {
            return vec!["It is not closed, and no rule has a move from these states.".to_owned()];
        }
        let mut lines: Vec<String> = vec!["It is not closed. These moves are waiting:".to_owned()];
        for &(Wait { move_id, .. }, others) in waits.iter().take(MAX_WAITS) {
            let instance = self.statechart.instance_of(move_id);
            let Form { guard, .. } = &self.statechart.forms[instance.form];
            let action = print_program(self.terms, self.protocol.moves()[move_id as usize].action);
            let others: String = if others == 0 { String::new() } else { format!(" (and {others} like it)") };
            let place: String = self.statechart.rule_of(move_id).place();
            lines.push(format!(
                "  {action}{others} needs `{guard}` ({place}), but {}",
                self.why_not(instance.guard)
            ));
        }
        lines.extend((waits.len() > MAX_WAITS).then(|| format!("  … and {} more", waits.len() - MAX_WAITS)));
        lines
    }
}
