//! Says why a property of a whole theory is false.

use std::sync::Arc;

use anml_elaborate::print::print_formula;
use anml_elaborate::statechart::Rule;
use anml_kernel::{Fault, Formula, Graph, Happening, Passage, Scene, Signal, Stage, Terms, Trigger, World};
use indexmap::IndexSet;

use super::narrator::{Narrator, Told};
use super::tale::Tale;
use crate::verdict::{Counterexample, Stride};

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
    ) -> Told<Counterexample> {
        let property: String = format!("`{}` fails", print_formula(terms, property).trim_end());
        let tale_of = |passage: &Passage| -> Told<Tale<'_, '_>> {
            let mut tale: Tale<'_, '_> = Tale::new(self, &passage.graph);
            tale.open(
                self.run_through(passage)?,
                &format!("{property} in this run"),
                &format!("{property} at the start"),
            );
            Ok(tale)
        };
        let sentence = |text: String| (Tale::new(self, graph), format!("{property}: {text}"));
        let (mut tale, ending): (Tale<'_, '_>, String) = match fault {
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
                self.signal(self.system.society().replies[first].trigger),
                self.reply_rule(first),
                self.reply_rule(second)
            )),
            &Fault::Speaks(command) => {
                sentence(format!("{} speaks without being spoken to.", self.command(command)))
            }
            Fault::Deep([first, second]) => {
                let mut tale: Tale<'_, '_> = tale_of(second)?;
                tale.say(format!("There, {}.", self.outlook(second)));
                tale.open(self.run_through(first)?, "This run has the same last action", "");
                (tale, format!("But there, {}.", self.outlook(first)))
            }
            Fault::Illegal(passage) => (tale_of(passage)?, self.blame(passage)?),
            Fault::Unprotested(passage) => (
                tale_of(passage)?,
                "That illegal message makes no `not-understood` due; `on illegal(j)` can answer it."
                    .to_owned(),
            ),
            Fault::Silent(passage, way) => self.silence(tale_of(passage)?, passage, way)?,
            Fault::Rivals(passage) => {
                let replying = passage
                    .happening
                    .enabled
                    .iter()
                    .filter_map(|&at| Some((at, self.system.society().commands[at].deed?)));
                let replies: String =
                    listed(replying.clone().map(|(_, deed)| format!("`{}`", self.action(deed))), "and");
                let commands: String = listed(replying.map(|(command, _)| self.command(command)), "and");
                (tale_of(passage)?, format!("That enables {replies}, by {commands}."))
            }
            Fault::Uncovered(passage, block, state) => {
                let mut tale: Tale<'_, '_> = tale_of(passage)?;
                tale.set_atoms(self.atoms(state));
                (
                    tale,
                    format!(
                        "{}, but need not have a reply{}.",
                        self.may_move(*block, passage),
                        self.circumstances(*block, state)
                    ),
                )
            }
            Fault::Unreached(graph, world) => {
                let mut tale: Tale<'_, '_> = Tale::new(self, graph);
                tale.open(
                    self.run_to(graph, Some(*world))?,
                    &format!("{property}. The protocol can close after this run"),
                    &property,
                );
                tale.show_state();
                (
                    tale,
                    "No run of the agent, with any atoms and any legal partners, ends in that state."
                        .to_owned(),
                )
            }
        };
        tale.say(ending);
        Ok(tale.finish())
    }

    fn reply_rule(&self, instance: usize) -> String {
        let rule: Option<&Rule> =
            self.theory.statechart.as_ref().map(|chart| &chart.rules[self.theory.cast.replies[instance]]);
        rule.map_or(String::new(), |rule| format!("`{}` at {}", rule.text, rule.place()))
    }

    fn signal(&self, signal: Signal) -> String {
        match signal {
            Signal::Start => "`start`".to_owned(),
            Signal::Stop => "`stop`".to_owned(),
            Signal::Deed(deed) => format!("`{}`", self.action(deed)),
        }
    }

    fn offered(&self, state: &[u64], is_shown: impl Fn(usize) -> bool, joint: &str) -> String {
        let deeds = self.system.offered(state).into_iter().filter(|&deed| is_shown(deed));
        listed(deeds.map(|deed| format!("`{}`", self.action(deed))), joint)
    }

    fn outlook(&self, passage: &Passage) -> String {
        let state: &[u64] = passage.graph.state(passage.to);
        format!(
            "the protocol {}offers {}",
            if self.is_closed(state) { "is closed and " } else { "" },
            self.offered(state, |_| true, "and")
        )
    }

    fn is_by(&self, block: usize, deed: usize) -> bool {
        let action = self.terms().as_action(self.system.society().deeds[deed].action);
        action.is_some_and(|action| action.performer == Some(self.system.society().blocks[block].agent))
    }

    fn may_move(&self, block: usize, passage: &Passage) -> String {
        let moves: String =
            self.offered(passage.graph.state(passage.to), |deed| self.is_by(block, deed), "or");
        format!("{} may then do {moves}", self.agent(block))
    }

    /// What a block sees of the atoms, and its variables.
    fn circumstances(&self, block: usize, state: &[u64]) -> String {
        let holding: Vec<Formula> = self.system.true_atoms(state).collect();
        let atoms = self.system.society().blocks[block].knows.iter();
        let atoms = atoms.map(|&atom| print_formula(self.terms(), atom.negated_if(!holding.contains(&atom))));
        let own =
            self.system.society().variables.iter().enumerate().filter(|variable| variable.1.block == block);
        let settings =
            own.map(|(at, _)| self.setting(at, state)).map(|(name, value)| format!("{name} = {value}"));
        let all: Vec<String> = atoms.chain(settings).collect();
        if all.is_empty() { String::new() } else { format!(", with {}", all.join(", ")) }
    }

    /// Names the command that an illegal step comes from.
    fn blame(&self, passage: &Passage) -> Told<String> {
        let Happening { deed, command, .. } = passage.happening;
        let run: Vec<Stride> = self.run_to(&passage.graph, passage.from)?;
        let mut reactions = run.iter().rev().flat_map(|stride| &stride.0.reactions).copied();
        let is_its_reply = |&at: &usize| {
            let command: &anml_kernel::Command = &self.system.society().commands[at];
            command.deed == deed && command.trigger != Trigger::When
        };
        let source: String = command
            .or_else(|| reactions.find(is_its_reply))
            .map_or(String::new(), |at| format!(" It comes from {}.", self.command(at)));
        let offered: String =
            run.last().map_or(String::new(), |before| self.offered(&before.1, |_| true, "and"));
        let guards: &str = if matches!(passage.graph.scene(), Scene::Responses(_)) {
            " Guards are ignored here."
        } else {
            ""
        };
        Ok(format!("The last step is illegal: the protocol offers {offered}.{source}{guards}"))
    }

    fn silence<'n, 'a>(
        &self,
        mut tale: Tale<'n, 'a>,
        passage: &Passage,
        way: &[World],
    ) -> Told<(Tale<'n, 'a>, String)> {
        let graph: &Graph = &passage.graph;
        let (Scene::Alone(block) | Scene::Hostile(block), Some((&last, before))) =
            (graph.scene(), way.split_last())
        else {
            return Ok((tale, String::new()));
        };
        let mut stage: Stage<'_> = self.stage(graph.scene())?;
        let is_own = |happening: &Happening| happening.deed.is_some_and(|deed| self.is_by(block, deed));
        let mut steps: Vec<Stride> = way
            .windows(2)
            .map(|pair| self.stride(&mut stage, graph, (Some(pair[0]), pair[1]), is_own))
            .collect::<Told<_>>()?;
        let repeats: Vec<Stride> =
            steps.split_off(before.iter().position(|&world| world == last).unwrap_or(before.len()));
        let outcome: &str = if repeats.is_empty() { "it stays silent" } else { "it never does" };
        tale.extend(steps, "From there, it can run alone:", false);
        tale.extend(repeats, "It can repeat this loop for ever:", true);
        let blocked: Vec<String> = self
            .system
            .due(block, graph.state(last))
            .map(|deed| format!(" `{}` is due, but its FP fails.", self.action(deed)))
            .collect();
        let blocked: String = if outcome == "it stays silent" { blocked.concat() } else { String::new() };
        let circumstances: String = self.circumstances(block, graph.state(last));
        Ok((tale, format!("{}, but {outcome}{circumstances}.{blocked}", self.may_move(block, passage))))
    }
}
