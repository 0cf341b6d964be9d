//! Says what is wrong at the end of a run: which rules it breaks, and who waits for what.

use anml_elaborate::print::print_formula;
use anml_elaborate::statechart::{Condition, Form, Instance, Rule};
use anml_elaborate::variables::Kind;
use anml_kernel::{Formula, Node, Term, deep};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::narrator::Narrator;

/// Lists of names and of waiting moves are cut short past these lengths.
const MAX_NAMES: usize = 4;
const MAX_WAITS: usize = 8;

/// A run that cannot close is followed for so much of the simulator's work, to see which moves only wait their turn.
const ONWARD_WORK: usize = 2_000_000;

/// The run `is_over` if it may end where the narrator stands. This may move the narrator on.
pub(super) fn lines(
    narrator: &mut Narrator<'_>,
    goal: Formula,
    is_over: bool,
    cannot_close: bool,
) -> Vec<String> {
    let names = narrator.chart.states.iter().map(|state| (state.atom, &*state.name)).collect();
    let mut last = LastState { narrator, names, values: FxHashMap::default() };
    let mut lines: Vec<String> = last.broken_rules(goal);
    if is_over && !last.narrator.is_closed() {
        lines.extend(match last.waits("It is not closed. These moves are waiting:", &FxHashSet::default()) {
            _ if last.narrator.theory.has_agent_blocks() && last.narrator.chart.closed.is_none() => {
                Vec::new()
            }
            none if none.is_empty() && !last.narrator.theory.is_staged() && last.narrator.is_stuck() => {
                vec!["It is not closed, and no rule has a move from these states.".to_owned()]
            }
            waits => waits,
        });
    } else if cannot_close {
        lines.extend(last.lasting_waits());
    }
    lines
}

/// Joins names as in `a, b and c`, and cuts a long list short.
pub(in crate::protocol) fn listed<T: AsRef<str>>(names: &[T]) -> String {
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
    instance: usize,
}

struct LastState<'n, 'a> {
    narrator: &'n mut Narrator<'a>,
    names: FxHashMap<Formula, &'a str>,
    /// The known values of formulas as they were written.
    values: FxHashMap<Formula, bool>,
}

impl<'a> LastState<'_, 'a> {
    fn operands(&self, formula: Formula) -> &'a [Formula] {
        if let Node::And(operands) = self.narrator.terms.node(formula) { operands } else { &[] }
    }

    /// Evaluates a formula as it was written, with its derived states.
    fn holds(&mut self, formula: Formula) -> bool {
        let unsigned: Formula = formula.unsigned();
        let value = match (self.values.get(&unsigned), self.narrator.chart.lowered.get(&unsigned)) {
            (Some(&value), _) => value,
            (_, Some(&lowered)) => self.narrator.holds(lowered),
            _ if self.narrator.system.has_bit(unsigned) => self.narrator.holds(unsigned),
            _ => self.operands(unsigned).iter().all(|&operand| deep(|| self.holds(operand))),
        };
        self.values.insert(unsigned, value);
        value != formula.is_negated()
    }

    /// Collects the states, each with its sign, that give `formula` its value.
    fn causes(&mut self, formula: Formula, seen: &mut FxHashSet<Formula>, into: &mut IndexSet<Formula>) {
        let value = self.holds(formula.unsigned());
        if matches!(self.narrator.terms.node(formula), Node::Atom(_) | Node::Done(_)) {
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
        let name = |cause: &Formula| {
            let atom: Formula = cause.unsigned();
            self.names
                .get(&atom)
                .map_or_else(|| print_formula(self.narrator.terms, atom), |&name| name.to_owned())
        };
        let [held, lacking]: [Vec<String>; 2] = [false, true]
            .map(|sign| causes.iter().filter(|cause| cause.is_negated() == sign).map(name).collect());
        let holding = format!("{} {}", listed(&held), if held.len() == 1 { "holds" } else { "hold" });
        let denied = format!("{} {} not", listed(&lacking), if lacking.len() == 1 { "does" } else { "do" });
        let reason: String = match (held.is_empty(), lacking.is_empty()) {
            (true, true) => "it is always false".to_owned(),
            (true, false) => format!("{denied} hold"),
            (false, true) => holding,
            (false, false) => format!("{holding}, and {denied}"),
        };
        let variables = &self.narrator.theory.variables;
        let lowered = causes.iter().filter_map(|cause| self.narrator.chart.lowered.get(&cause.unsigned()));
        let read =
            self.narrator.terms.atoms(lowered.copied()).into_iter().filter_map(|bit| variables.holding(bit));
        let read = read.collect::<IndexSet<usize>>().into_iter().map(|at| &variables.all[at]);
        let values: Vec<String> =
            read.filter(|it| it.kind != Kind::Boolean).map(|it| self.narrator.setting(it)).collect();
        if values.is_empty() { reason } else { format!("{reason}, with {}", listed(&values)) }
    }

    fn broken_rules(&mut self, goal: Formula) -> Vec<String> {
        let chart = self.narrator.chart;
        let mut broken: Vec<&Condition> =
            chart.conditions.iter().filter(|condition| !self.narrator.holds(condition.formula)).collect();
        if !broken.is_empty() {
            let claimed: FxHashSet<Term> = self.narrator.terms.subterms([goal]).into_iter().collect();
            broken.retain(|condition| claimed.contains(&condition.formula.unsigned().into()));
            broken.dedup_by_key(|condition| condition.rule);
        }
        let describe = |condition: &Condition| {
            let Rule { file, line, text, .. } = &chart.rules[condition.rule];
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

    /// Lists the moves that still wait after a long run from here, in which every move gets its turn.
    fn lasting_waits(&mut self) -> Vec<String> {
        let (here, chart) = (self.narrator.state(), self.narrator.chart);
        let simulator = &mut self.narrator.simulator;
        let allowance: usize = simulator.work + ONWARD_WORK;
        let mut counts: Vec<u32> = vec![0; chart.origins.len()];
        let mut opened: FxHashSet<usize> = FxHashSet::default();
        while simulator.work < allowance {
            let possible: Vec<u32> = simulator.possible_moves().collect();
            opened.extend(possible.iter().map(|&move_id| chart.origins[move_id as usize]));
            let Some(move_id) = possible.into_iter().min_by_key(|&move_id| counts[move_id as usize]) else {
                break;
            };
            counts[move_id as usize] += 1;
            simulator.take(&simulator.pick(move_id, counts[move_id as usize].into()));
            simulator.work += counts.len() + 100;
        }
        let later: Box<[u64]> = simulator.state();
        let headings = [
            (here, "No run closes from there. These moves are waiting:"),
            (later, "No run closes from there. Further on, these moves are waiting:"),
        ];
        for (state, heading) in headings {
            self.narrator.enter(&state);
            self.values.clear();
            let skipped: FxHashSet<usize> = std::mem::take(&mut opened);
            if let waits @ [_, ..] = &self.waits(heading, &skipped)[..] {
                return waits.to_vec();
            }
        }
        vec!["No run closes from there, and no rule waits for more.".to_owned()]
    }

    /// Lists the instances whose guards hold in part, but for those `skipped`, with one line for each form.
    fn waits(&mut self, heading: &str, skipped: &FxHashSet<usize>) -> Vec<String> {
        let chart = self.narrator.chart;
        let mut by_form: IndexMap<usize, Vec<Wait>> = IndexMap::new();
        for (instance, &Instance { form, guard, .. }) in
            chart.instances.iter().enumerate().filter(|it| !skipped.contains(&it.0))
        {
            if let Nearness { holding: 1.., failing: failing @ 1.. } = self.nearness(guard) {
                by_form.entry(form).or_default().push(Wait { failing, instance });
            }
        }
        // Each form has its nearest move, and the number of its other moves.
        let mut waits: Vec<(Wait, usize)> =
            by_form.values().filter_map(|moves| Some((*moves.iter().min()?, moves.len() - 1))).collect();
        waits.sort_unstable();
        let mut lines: Vec<String> = Vec::from_iter((!waits.is_empty()).then(|| heading.to_owned()));
        for &(Wait { instance, .. }, others) in waits.iter().take(MAX_WAITS) {
            let instance: &Instance = &chart.instances[instance];
            let Form { guard, rule, .. } = &chart.forms[instance.form];
            let (action, place) = (self.narrator.spell(instance.action), chart.rules[*rule].place());
            let others: String = if others == 0 { String::new() } else { format!(" (and {others} like it)") };
            lines.push(format!(
                "  {action}{others} needs `{guard}` ({place}), but {}",
                self.why_not(instance.guard)
            ));
        }
        lines.extend((waits.len() > MAX_WAITS).then(|| format!("  … and {} more", waits.len() - MAX_WAITS)));
        lines
    }
}
