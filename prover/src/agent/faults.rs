//! Says why a property of a whole theory is false, or how a variable leaves its range.

use std::sync::Arc;

use anml_elaborate::cast::Kind;
use anml_elaborate::print::print_formula;

use anml_kernel::{
    Event, Fault, Formula, Graph, Overflow, Scenario, Signal, Terms, Transition, Trigger, World,
};
use indexmap::IndexSet;

use super::narrator::{Explained, LOST, Narrator};
use super::trace::{Part, TraceBuilder};
use crate::verdict::{Counterexample, RangeError, TraceStep};

fn listed(items: impl IntoIterator<Item = String>, last_joint: &str) -> String {
    let items: Vec<String> = items.into_iter().collect::<IndexSet<String>>().into_iter().collect();
    match items.split_last() {
        None => "nothing".to_owned(),
        Some((only, [])) => only.clone(),
        Some((last, others)) => format!("{} {last_joint} {last}", others.join(", ")),
    }
}

impl Narrator<'_> {
    /// `graph` is the one that the claim was judged in.
    pub(super) fn fault(
        &self,
        terms: &Terms,
        property: Formula,
        fault: &Fault,
        graph: &Arc<Graph>,
    ) -> Explained<Counterexample> {
        let property = format!("`{}` fails", print_formula(terms, property).trim_end());
        let trace_of = |transition: &Transition| -> Explained<TraceBuilder<'_, '_>> {
            let mut trace = TraceBuilder::new(self, &transition.graph);
            trace.open(
                self.run_through(transition)?,
                &format!("{property} in this run"),
                &format!("{property} at the start"),
            );
            Ok(trace)
        };
        let sentence = |text: String| (TraceBuilder::new(self, graph), format!("{property}: {text}"));
        let (mut trace, ending) = match fault {
            Fault::Unstarted => sentence("no rule has the trigger `start`.".to_owned()),
            &Fault::Unanswered(rule, Signal::Start) => {
                sentence(format!("`start` is a reply in {}.", self.reply_rule(rule)))
            }
            &Fault::Unanswered(rule, reply) => sentence(format!(
                "no rule says what follows {}, a reply in {}.",
                self.signal(reply),
                self.reply_rule(rule)
            )),
            &Fault::Unsent(rule) => {
                sentence(format!("no rule has as a reply the trigger of {}.", self.reply_rule(rule)))
            }
            &Fault::OutOfTurn(rule, reply) => sentence(format!(
                "{} does not go from the trigger's receiver back to its sender, in {}.",
                self.signal(reply),
                self.reply_rule(rule)
            )),
            &Fault::SameTrigger([first, second]) => sentence(format!(
                "{} triggers both {} and {}.",
                self.signal(self.system.agents().replies[first].trigger),
                self.reply_rule(first),
                self.reply_rule(second)
            )),
            &Fault::Speaks(command) => {
                sentence(format!("{} speaks without being spoken to.", self.command(command)))
            }
            Fault::Deep([first, second]) => {
                let mut trace = trace_of(second)?;
                trace.say(format!("There, {}.", self.outlook(second)));
                trace.open(self.run_through(first)?, "This run has the same last action", "");
                (trace, format!("But there, {}.", self.outlook(first)))
            }
            Fault::Illegal(transition) => (trace_of(transition)?, self.blame(transition)?),
            Fault::Unprotested(transition) => (
                trace_of(transition)?,
                "That illegal message makes no `not-understood` due; `on illegal(j)` can answer it."
                    .to_owned(),
            ),
            Fault::Silent(transition, way) => self.silence(trace_of(transition)?, transition, way)?,
            Fault::Rivals(transition) => {
                let replying = transition
                    .event
                    .enabled
                    .iter()
                    .filter_map(|&at| Some((at, self.system.agents().commands[at].action?)));
                let replies =
                    listed(replying.clone().map(|(_, action)| format!("`{}`", self.action(action))), "and");
                let commands = listed(replying.map(|(command, _)| self.command(command)), "and");
                (trace_of(transition)?, format!("That enables {replies}, by {commands}."))
            }
            Fault::Uncovered(transition, block, state) => {
                let mut trace = trace_of(transition)?;
                trace.set_atoms(self.atoms(state));
                (
                    trace,
                    format!(
                        "{}, but need not have a reply{}.",
                        self.may_move(*block, transition),
                        self.circumstances(*block, state, self.system.due(*block, state))
                    ),
                )
            }
            Fault::Unreached(graph, world) => {
                let mut trace = TraceBuilder::new(self, graph);
                trace.open(
                    self.run_to(graph, Some(*world))?,
                    &format!("{property}. The protocol can close after this run"),
                    &property,
                );
                trace.show_state();
                (
                    trace,
                    "No run of the agent, with any atoms and any legal partners, ends in that state."
                        .to_owned(),
                )
            }
        };
        trace.say(ending);
        Ok(trace.finish())
    }

    pub(super) fn range_error(&self, transition: &Transition) -> Explained<RangeError> {
        let Overflow { command, variable, value } = transition.event.overflow.ok_or(LOST)?;
        let values: &[i64] = &self.system.agents().variables[variable].values;
        let spell = |value: &i64| self.value(variable, (*value).into());
        let range = match values {
            [first, .., last]
                if self.theory.cast.variables[variable].kind == Kind::Number
                    && last.abs_diff(*first) < values.len() as u64 =>
            {
                format!("{first}..{last}")
            }
            _ => format!("{{{}}}", values.iter().map(spell).collect::<Vec<String>>().join(", ")),
        };
        let mut trace = TraceBuilder::new(self, &transition.graph);
        trace.open(
            self.run_through(transition)?,
            "It does so in the last step of this run",
            "It does so at the start",
        );
        Ok(RangeError {
            message: format!(
                "`{}` leaves its range {range}: {} sets it to {}",
                self.theory.cast.variables[variable].name,
                self.command(command),
                self.value(variable, value)
            ),
            help: "guard the command, or widen the range".to_owned(),
            lines: trace.into_lines(),
        })
    }

    fn reply_rule(&self, instance: usize) -> String {
        let rule =
            self.theory.statechart.as_ref().map(|chart| &chart.rules[self.theory.cast.replies[instance]]);
        rule.map_or(String::new(), |rule| format!("`{}` at {}", rule.text, rule.place()))
    }

    fn signal(&self, signal: Signal) -> String {
        match signal {
            Signal::Start => "`start`".to_owned(),
            Signal::Stop => "`stop`".to_owned(),
            Signal::Action(action) => format!("`{}`", self.action(action)),
        }
    }

    fn offered(&self, state: &[u64], is_shown: impl Fn(usize) -> bool, joint: &str) -> String {
        let actions = self.system.offered(state).into_iter().filter(|&action| is_shown(action));
        listed(actions.map(|action| format!("`{}`", self.action(action))), joint)
    }

    fn outlook(&self, transition: &Transition) -> String {
        let state = transition.graph.state(transition.to);
        format!(
            "the protocol {}offers {}",
            if self.is_closed(state) { "is closed and " } else { "" },
            self.offered(state, |_| true, "and")
        )
    }

    fn may_move(&self, block: usize, transition: &Transition) -> String {
        let moves = self.offered(
            transition.graph.state(transition.to),
            |action| self.system.performs(block, action),
            "or",
        );
        format!("{} may then do {moves}", self.agent(block))
    }

    /// Says what a block sees of the atoms, its variables, and which of its replies are `due`.
    fn circumstances(&self, block: usize, state: &[u64], due: impl IntoIterator<Item = usize>) -> String {
        let holding: Vec<Formula> = self.system.true_atoms(state).collect();
        let atoms = self.system.agents().blocks[block].knows.iter();
        let atoms = atoms.map(|&atom| print_formula(self.terms(), atom.negated_if(!holding.contains(&atom))));
        let own =
            self.system.agents().variables.iter().enumerate().filter(|(_, variable)| variable.block == block);
        let settings =
            own.map(|(at, _)| self.setting(at, state)).map(|(name, value)| format!("{name} = {value}"));
        let due = due.into_iter().map(|reply| format!("due({})", self.action(reply)));
        let all: Vec<String> = atoms.chain(settings).chain(due).collect();
        if all.is_empty() { String::new() } else { format!(", with {}", all.join(", ")) }
    }

    /// Names the command that an illegal step comes from.
    fn blame(&self, transition: &Transition) -> Explained<String> {
        let Event { action, command, .. } = transition.event;
        let run = self.run_to(&transition.graph, transition.from)?;
        let mut reactions = run.iter().rev().flat_map(|step| &step.event.reactions).copied();
        let is_its_reply = |&at: &usize| {
            let command = &self.system.agents().commands[at];
            command.action == action && command.trigger != Trigger::When
        };
        let source = command
            .or_else(|| reactions.find(is_its_reply))
            .map_or(String::new(), |at| format!(" It comes from {}.", self.command(at)));
        let offered = run.last().map_or(String::new(), |before| self.offered(&before.state, |_| true, "and"));
        let guards = if matches!(transition.graph.scenario(), Scenario::Responses(_)) {
            " Guards are ignored here."
        } else {
            ""
        };
        Ok(format!("The last step is illegal: the protocol offers {offered}.{source}{guards}"))
    }

    fn silence<'n, 'a>(
        &self,
        mut trace: TraceBuilder<'n, 'a>,
        transition: &Transition,
        way: &[World],
    ) -> Explained<(TraceBuilder<'n, 'a>, String)> {
        let graph = &transition.graph;
        let (Scenario::Alone(block) | Scenario::Hostile(block), Some((&last, before))) =
            (graph.scenario(), way.split_last())
        else {
            return Ok((trace, String::new()));
        };
        let mut stepper = self.stepper(graph.scenario())?;
        let is_own = |event: &Event| event.action.is_some_and(|action| self.system.performs(block, action));
        let mut steps: Vec<TraceStep> = way
            .windows(2)
            .map(|pair| self.step_between(&mut stepper, graph, (Some(pair[0]), pair[1]), is_own))
            .collect::<Explained<_>>()?;
        let repeats = steps.split_off(before.iter().position(|&world| world == last).unwrap_or(before.len()));
        let stops = repeats.is_empty();
        let outcome = if stops { "it stays silent" } else { "it never does" };
        trace.extend(steps, "From there, it can run alone:", Part::Continuation);
        trace.extend(repeats, "It can repeat this loop for ever:", Part::Loop);
        let blocked: Vec<String> = self
            .system
            .due(block, graph.state(last))
            .map(|action| format!(" `{}` is due, but its FP fails.", self.action(action)))
            .collect();
        let blocked = if stops { blocked.concat() } else { String::new() };
        let circumstances = self.circumstances(block, graph.state(last), []);
        Ok((trace, format!("{}, but {outcome}{circumstances}.{blocked}", self.may_move(block, transition))))
    }
}
