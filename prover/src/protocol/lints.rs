//! Warnings about a protocol itself, whatever is claimed of it. No verdict depends on them.

use std::time::Duration;

use anml_elaborate::network::Delivered;
use anml_elaborate::print::print_program;
use anml_elaborate::statechart::{Form, NestingKind, State, Statechart};
use anml_elaborate::{Theory, Warning};
use anml_kernel::{Formula, Move, Program, StateSpace, System, Terms, Transition, Write, Writer};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::engine::Engine;
use super::safety::with_safe_runs;
use super::simulator::{Simulator, Wire};
use super::sweep::{End, Sweeper};
use super::telling::listed;
use crate::budget::{Budget, Limits, SearchResult};
use crate::verdict::derivation::Derivation;

/// A question that has no answer within these times gives no warning.
const TIME: Duration = Duration::from_secs(2);
const TIME_EACH: Duration = Duration::from_millis(500);

pub fn protocol_warnings(theory: &Theory, limits: Limits) -> Vec<Warning> {
    let budget = Budget::start(Limits { time: limits.time.min(TIME), ..limits });
    let rules: usize = theory.statechart.as_ref().map_or(0, |chart| chart.rules.len());
    // A receipt is possible only with its channel.
    let linted: Option<&Theory> =
        if theory.has_network() { with_safe_runs(theory.whole(), &budget).ok() } else { Some(theory) };
    let Some(engine) = linted.and_then(|linted| Engine::new(linted, &budget)) else {
        return theory.cast.warnings.clone();
    };
    let derivation = Derivation::new(engine.theory.kernel.terms().clone());
    let mut linter = Linter {
        system: engine.system,
        statechart: engine.statechart,
        engine,
        derivation,
        rules,
        met: FxHashSet::default(),
    };
    // What was found before the time ran out still stands.
    let mut warnings: Vec<Warning> = theory.cast.warnings.clone();
    let _: SearchResult<()> = linter.lint(&mut warnings);
    warnings
}

struct Linter<'a> {
    system: &'a System,
    statechart: &'a Statechart,
    engine: Engine<'a>,
    derivation: Derivation,
    /// So many of the statechart's rules are the protocol's own.
    rules: usize,
    /// Formulas that have been seen to hold.
    met: FxHashSet<Formula>,
}

impl Linter<'_> {
    fn lint(&mut self, warnings: &mut Vec<Warning>) -> SearchResult<()> {
        if self.statechart.is_one_machine {
            self.list()?
        } else {
            self.sweep()?
        }
        self.implied_states(warnings)?;
        self.dead_moves(warnings)?;
        self.unreached_states(warnings)
    }

    /// Notes the moves that are made, and the basic states that hold, in any reachable state.
    fn list(&mut self) -> SearchResult<()> {
        let budget: &Budget = self.engine.budget;
        let mut space: StateSpace<'_> = self.engine.state_space(&mut self.derivation.terms, budget)?;
        let mut ever: Vec<u64> = vec![0; self.system.bits().len().div_ceil(64)];
        for world in 0..budget.explained(space.complete())? {
            ever.iter_mut().zip(space.state(world)).for_each(|(ever, word)| *ever |= word);
            let made: &[Transition] = budget.explained(space.transitions(world))?;
            self.met.extend(made.iter().map(|it| self.system.moves()[it.move_id as usize].guard));
        }
        self.met.extend(self.system.bits().iter().filter(|&&bit| self.system.get(&ever, bit) == Some(true)));
        Ok(())
    }

    /// Notes what holds during a few random sweeps. They meet nearly all that can happen, which leaves
    /// little to search for.
    fn sweep(&mut self) -> SearchResult<()> {
        let mut sweeper =
            Sweeper::new(&mut self.derivation.terms, self.system, self.statechart, self.engine.budget);
        let terms: &Terms = &self.derivation.terms;
        let states = self.statechart.states.iter().map(|state| state.formula);
        let mut unmet: FxHashMap<Wire, Formula> = FxHashMap::default();
        let simulator = sweeper.simulator(terms);
        for formula in states.chain(self.system.moves().iter().map(|rule_move| rule_move.guard)) {
            let wire = simulator.wire(terms, formula);
            if simulator.holds(wire) {
                self.met.insert(formula);
            } else {
                unmet.insert(wire, formula);
            }
        }
        let mut observe = |simulator: &Simulator| {
            self.met.extend(simulator.risen().filter_map(|wire| unmet.remove(&wire)));
        };
        sweeper.search(terms, &[], &[], &mut End::Never(&mut observe)).map(drop)
    }

    /// Tells whether `formula` can hold, or returns `None` if that takes too long.
    fn is_reachable(&mut self, formula: Formula) -> SearchResult<Option<bool>> {
        if self.met.contains(&formula) {
            return Ok(Some(true));
        }
        self.engine.budget.check()?;
        self.engine.budget.within(TIME_EACH, || self.engine.is_reachable(&mut self.derivation, formula))
    }

    fn unreached_states(&mut self, warnings: &mut Vec<Warning>) -> SearchResult<()> {
        let mut families: IndexMap<&str, Vec<&State>> = IndexMap::new();
        for state in &self.statechart.states {
            families.entry(&state.family).or_default().push(state);
        }
        // A family often has members that are not meant to be reached, such as `sent(i, i)`.
        for (family, members) in families {
            if members.iter().any(|member| self.met.contains(&member.formula)) {
                continue;
            }
            let any = self.derivation.terms.any(members.iter().map(|member| member.formula));
            if self.is_reachable(any)? == Some(false) {
                let name: &str = if let [only] = members[..] { &only.name } else { family };
                warnings.push(Warning {
                    code: "unreached-state",
                    message: format!("no run reaches the state `{name}`"),
                });
            }
        }
        Ok(())
    }

    fn dead_moves(&mut self, warnings: &mut Vec<Warning>) -> SearchResult<()> {
        let mut guards: Vec<Vec<Formula>> = vec![Vec::new(); self.statechart.forms.len()];
        for (position, rule_move) in (0..).zip(self.system.moves()) {
            guards[self.statechart.instance_of(position).form].push(rule_move.guard);
        }
        for (form, (Form { rule, guard, program, .. }, guards)) in
            self.statechart.forms.iter().zip(guards).enumerate()
        {
            if *rule >= self.rules || guards.iter().any(|guard| self.met.contains(guard)) {
                continue;
            }
            let any = self.derivation.terms.any(guards);
            if self.is_reachable(any)? == Some(false) {
                let place: String = self.statechart.rules[*rule].place();
                let reason: String = self.channel_at_fault(form).unwrap_or(format!("`{guard}` never holds"));
                let message = format!("the move `{program}` ({place}) never fires, since {reason}");
                warnings.push(Warning { code: "dead-move", message });
            }
        }
        Ok(())
    }

    /// Says why the moves of a form never fire, if they are receipts.
    fn channel_at_fault(&self, form: usize) -> Option<String> {
        let (network, terms) = (self.engine.theory.cast.network.as_ref()?, &self.derivation.terms);
        let moves =
            (0..).zip(self.system.moves()).filter(|&(at, _)| self.statechart.instance_of(at).form == form);
        let receipts: Vec<Delivered> = moves.filter_map(|(_, it)| network.delivered(it.action)).collect();
        let &Delivered { message, receiver, .. } = receipts.first()?;
        if receipts.iter().any(|it| network.address(it.message, it.receiver).is_some()) {
            return Some(format!(
                "its message never arrives while `{}` holds",
                self.statechart.forms[form].guard
            ));
        }
        let name = |action: Program| terms.as_action(action).map(|it| it.name);
        let mut incoming = network.channels.iter().filter(|it| it.to == receiver).flat_map(|it| &it.messages);
        let similar = incoming.find(|&&other| name(other) == name(message));
        let offer: String =
            similar.map_or(String::new(), |&it| format!("; did you mean `{}`?", print_program(terms, it)));
        Some(format!("nobody sends `{}`{offer}", print_program(terms, message)))
    }

    /// Warns where a rule `a -> p` switches `p` on, since it was probably meant as a condition.
    fn implied_states(&mut self, warnings: &mut Vec<Warning>) -> SearchResult<()> {
        let chart = self.statechart;
        let names: FxHashMap<Formula, &str> =
            chart.states.iter().map(|state| (state.atom, &*state.name)).collect();
        let mut settled: FxHashSet<usize> = FxHashSet::default();
        for nesting in chart.nestings.iter().filter(|nesting| nesting.kind == NestingKind::Implied) {
            if settled.contains(&nesting.rule) {
                continue;
            }
            let below: Vec<Formula> = nesting.members.concat();
            let mut programs: IndexSet<String> = IndexSet::new();
            for &Writer { move_id, value } in self.system.writers(nesting.parent).unwrap_or_default() {
                let instance = chart.instance_of(move_id);
                let Move { guard, writes, .. } = &self.system.moves()[move_id as usize];
                let program = format!("`{}`", chart.forms[instance.form].program);
                if value == Some(Formula::TRUE)
                    && !programs.contains(&program)
                    && !instance.effect.contains(&nesting.parent)
                    && below
                        .iter()
                        .any(|state| instance.effect.contains(state) || writes.contains(&Write::of(*state)))
                {
                    let switching = self.derivation.terms.and([*guard, !nesting.parent]);
                    programs.extend((self.is_reachable(switching)? == Some(true)).then_some(program));
                }
            }
            if !programs.is_empty() {
                settled.insert(nesting.rule);
                let message = format!(
                    "{} can switch on `{}` only because of the rule at {}; if that is a mere condition, make it an `invariant`, and if not, name the state in the effect",
                    listed(&Vec::from_iter(programs)),
                    names[&nesting.parent],
                    chart.rules[nesting.rule].place(),
                );
                warnings.push(Warning { code: "implied-state", message });
            }
        }
        Ok(())
    }
}
