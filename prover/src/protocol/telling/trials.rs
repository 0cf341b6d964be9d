//! Says why an agent does not conform, or a protocol is not shallow.

use anml_elaborate::Theory;
use anml_elaborate::cast::{Block, Command, Trigger};
use anml_elaborate::print::print_formula;
use anml_elaborate::systems::{Company, Scenario, Trial};
use anml_kernel::{Formula, Program, System, Taken};
use indexmap::IndexSet;

use super::account::{AccountBuilder, Part};
use super::narrator::Narrator;
use super::{delay, races};
use crate::protocol::failure::{Continuation, Failure, Trace};
use crate::verdict::Counterexample;

fn listed(items: impl IntoIterator<Item = String>, last_joint: &str) -> String {
    let items: Vec<String> = items.into_iter().collect::<IndexSet<String>>().into_iter().collect();
    match items.split_last() {
        None => "nothing".to_owned(),
        Some((only, [])) => only.clone(),
        Some((last, others)) => format!("{} {last_joint} {last}", others.join(", ")),
    }
}

struct Examiner<'a> {
    account: AccountBuilder<'a>,
    theory: &'a Theory,
    /// The protocol alone, which says what is offered.
    protocol: Option<&'a System>,
}

/// `theory` has the system of one trial of the property that has this `name`, and `laws` has the protocol alone.
pub(in crate::protocol) fn describe_trial(
    theory: &Theory,
    laws: &Theory,
    name: &str,
    Failure { run, continuation, .. }: &Failure,
) -> Counterexample {
    let account = AccountBuilder::new(Narrator::new(theory).expect("a trial has a system"));
    let scenario: &Scenario = &theory.staging.as_ref().expect("a trial is staged").scenario;
    if let Scenario::Delay(asked) = *scenario {
        return delay::describe(account, laws, asked.half, name, run);
    }
    let mut examiner = Examiner { account, theory, protocol: laws.kernel.system().map(AsRef::as_ref) };
    let [heading, if_empty]: [String; 2] = match scenario {
        Scenario::Trial(Trial::Competent, _) => [". The protocol can close after this run", ""],
        _ => [" in this run", " at the start"],
    }
    .map(|rest| format!("`{name}` fails{rest}"));
    examiner.account.open(run, &heading, Some(&if_empty));
    let ending: String = match *scenario {
        Scenario::Trial(Trial::Legal(company), block) => examiner.blame(block, run, company),
        Scenario::Trial(Trial::Answers(_), block) => examiner.silence(block, continuation),
        Scenario::Trial(Trial::Protests, _) => {
            "That illegal message makes no `not-understood` due; `on illegal(j)` can answer it.".to_owned()
        }
        Scenario::Trial(Trial::Deterministic, block) => examiner.rivals(block, run),
        Scenario::Trial(Trial::Covers, block) => {
            format!(
                "{}, but need not have a reply{}.",
                examiner.may_move(block),
                examiner.circumstances(block, true)
            )
        }
        Scenario::Trial(Trial::Competent, _) => {
            examiner.account.show(&examiner.account.narrator.states());
            "No run of the agent, with any atoms and any legal partners, ends in that state.".to_owned()
        }
        Scenario::Shallow | Scenario::Whole(_) | Scenario::Delay(_) => {
            let outlook: String = examiner.outlook();
            examiner.account.say(format!("There, {outlook}."));
            let other =
                continuation.lookalike.as_ref().expect("what is shallow fails in a state that looks alike");
            examiner.account.open(&other.failure.run, "This run has the same last action", None);
            format!("But there, {}.", examiner.outlook())
        }
    };
    examiner.account.say(ending);
    races::lines(&mut examiner.account, false).into_iter().for_each(|line| examiner.account.say(line));
    examiner.account.finish()
}

impl Examiner<'_> {
    fn offered(&mut self, is_shown: impl Fn(Program) -> bool, joint: &str) -> String {
        let narrator: &mut Narrator<'_> = &mut self.account.narrator;
        let moves = self.protocol.into_iter().flat_map(System::moves).filter(|offer| is_shown(offer.action));
        let actions: Vec<Program> = moves.filter(|it| narrator.holds(it.guard)).map(|it| it.action).collect();
        listed(actions.into_iter().map(|action| format!("`{}`", narrator.spell(action))), joint)
    }

    fn outlook(&mut self) -> String {
        let closed: &str = if self.account.narrator.is_closed() { "is closed and " } else { "" };
        format!("the protocol {closed}offers {}", self.offered(|_| true, "and"))
    }

    fn may_move(&mut self, block: usize) -> String {
        let (cast, terms) = (&self.theory.cast, self.theory.kernel.terms());
        let agent = cast.blocks[block].agent;
        let moves: String = self.offered(|action| cast.actions[&action].performer == Some(agent), "or");
        format!("{} may then do {moves}", terms.name(agent))
    }

    /// Says what a block sees of the atoms, its variables, and perhaps which of its replies are due.
    fn circumstances(&mut self, block: usize, has_replies: bool) -> String {
        let narrator: &mut Narrator<'_> = &mut self.account.narrator;
        let Block { knows, .. } = &self.theory.cast.blocks[block];
        let literal = |&atom: &Formula| print_formula(narrator.terms, atom.negated_if(!narrator.holds(atom)));
        let mut all: Vec<String> = knows.iter().map(literal).collect();
        all.extend(
            narrator
                .variables()
                .filter(|it| it.block.is_none_or(|owner| owner == block))
                .map(|it| narrator.setting(it)),
        );
        all.extend(
            narrator.due().filter(|_| has_replies).map(|reply| format!("due({})", narrator.spell(reply))),
        );
        if all.is_empty() { String::new() } else { format!(", with {}", all.join(", ")) }
    }

    /// Returns the commands that the start and then each step of a run could make a block run. The narrator is
    /// left before the last step.
    fn enabled_along(&mut self, block: usize, run: &Trace, reads_guards: bool) -> Vec<Vec<usize>> {
        let (cast, first) = (&self.theory.cast, self.account.first_state(run));
        let narrator: &mut Narrator<'_> = &mut self.account.narrator;
        let enabled = |narrator: &mut Narrator<'_>, commands: &[usize]| -> Vec<usize> {
            commands
                .iter()
                .copied()
                .filter(|&at| !reads_guards || narrator.holds(cast.commands[at].guard.formula))
                .collect()
        };
        narrator.enter_declared(&first);
        let mut each: Vec<Vec<usize>> = vec![enabled(narrator, cast.blocks[block].triggered(Trigger::Start))];
        narrator.enter(&first);
        let mut pending: Option<&Taken> = None;
        for taken in &run.moves {
            pending.replace(taken).into_iter().for_each(|earlier| narrator.simulator.take(earlier));
            let action: Program = narrator.action_of(taken.move_id);
            let heard: Option<Program> = match &cast.network {
                Some(network) => {
                    network.delivered(action).filter(|_| !network.is_mishap(action)).map(|it| it.message)
                }
                None => Some(action),
            };
            let ranks = heard
                .map(|it| cast.triggered_by(block, it, narrator.is_illegal(taken.move_id)))
                .unwrap_or_default();
            each.push(
                ranks
                    .iter()
                    .map(|rank| enabled(narrator, rank))
                    .find(|it| !it.is_empty())
                    .unwrap_or_default(),
            );
        }
        each
    }

    /// Names the command that the illegal last step of a run comes from.
    fn blame(&mut self, block: usize, run: &Trace, company: Company) -> String {
        let cast = &self.theory.cast;
        let event = self
            .theory
            .staging
            .as_ref()
            .zip(run.moves.last())
            .map(|(it, last)| it.events[last.move_id as usize]);
        let event = event.expect("no run is illegal at its start");
        let mut earlier =
            self.enabled_along(block, run, company != Company::Unguarded).into_iter().rev().skip(1).flatten();
        let command: Option<usize> =
            event.command.or_else(|| earlier.find(|&at| cast.commands[at].action == Some(event.action)));
        let source: String =
            command.map_or(String::new(), |at| format!(" It comes from {}.", cast.quote(at)));
        let guards: &str = if company == Company::Unguarded { " Guards are ignored here." } else { "" };
        format!(
            "The last step is illegal: the protocol offers {}.{source}{guards}",
            self.offered(|_| true, "and")
        )
    }

    fn rivals(&mut self, block: usize, run: &Trace) -> String {
        let cast = &self.theory.cast;
        let enabled: Vec<usize> = self.enabled_along(block, run, true).pop().unwrap_or_default();
        let replying = enabled.into_iter().filter_map(|at| {
            let Command { action, .. } = cast.commands[at];
            Some((at, action?))
        });
        let replies: String =
            listed(replying.clone().map(|(_, it)| format!("`{}`", self.account.narrator.spell(it))), "and");
        format!(
            "That enables {replies}, by {}.",
            listed(replying.map(|(command, _)| cast.quote(command)), "and")
        )
    }

    fn silence(&mut self, block: usize, Continuation { then, repeats, .. }: &Continuation) -> String {
        let may_move: String = self.may_move(block);
        self.account.extend(then, "From there, it can run alone:", Part::Continuation);
        self.account.extend(repeats, "It can repeat this loop for ever:", Part::Loop);
        let narrator: &Narrator<'_> = &self.account.narrator;
        let blocked = narrator.due().filter(|_| repeats.is_empty());
        let blocked: String =
            blocked.map(|it| format!(" `{}` is due, but its FP fails.", narrator.spell(it))).collect();
        let outcome: &str = if repeats.is_empty() { "it stays silent" } else { "it never does" };
        format!("{may_move}, but {outcome}{}.{blocked}", self.circumstances(block, false))
    }
}
