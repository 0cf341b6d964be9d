//! An agent's response space: its replies to each input, whatever the guards.

use anml_elaborate::Theory;
use anml_elaborate::cast::{Cast, Command, Trigger};
use anml_elaborate::print::print_program;
use anml_kernel::{Program, Stepper, Symbol};
use indexmap::{IndexMap, IndexSet};

/// Returns the agents that have a block.
pub fn agents_with_blocks(theory: &Theory) -> Vec<&str> {
    theory.cast.blocks.iter().map(|block| theory.kernel.terms().name(block.agent)).collect()
}

/// Returns the replies of `agent` as `reply` rules, with a comment for each command that no such rule
/// can express.
pub fn response_space(theory: &Theory, agent: &str) -> Option<Vec<String>> {
    let block: usize = agents_with_blocks(theory).iter().position(|&name| name == agent)?;

    let terms = theory.kernel.terms();
    let agents: &Cast = &theory.cast;
    let own: Symbol = agents.blocks[block].agent;
    let commands = || agents.commands.iter().enumerate().filter(|command| command.1.block == block);
    let may_open: bool = theory.kernel.system().is_some_and(|protocol| {
        let mut first = Stepper::new(protocol);
        protocol
            .moves()
            .iter()
            .any(|it| agents.actions[&it.action].performer == Some(own) && first.is_true(terms, it.guard))
    });
    let has_start = may_open || commands().any(|command| command.1.trigger == Trigger::Start);
    let received = agents
        .actions
        .iter()
        .filter(|(_, action)| action.receivers.contains(&own))
        .map(|(&program, _)| program);
    let awaited = commands().filter_map(|command| {
        if let Trigger::Message(action) = command.1.trigger { Some(action) } else { None }
    });
    let inputs = has_start.then_some(None).into_iter().chain(received.chain(awaited).map(Some));
    let mut rules: IndexMap<Option<Program>, IndexSet<String>> =
        inputs.map(|input| (input, IndexSet::new())).collect();
    let mut comments: IndexSet<String> = IndexSet::new();
    for (at, &Command { trigger, action, .. }) in commands() {
        let Some(action) = action else { continue };
        let fires = |input: Option<Program>| match (trigger, input) {
            (Trigger::Start, None) => true,
            (Trigger::Message(action), Some(input)) => action == input,
            (Trigger::Name(name), Some(input)) => {
                terms.as_action(input).is_some_and(|action| action.name == name)
            }
            _ => false,
        };
        let mut is_shown = trigger == Trigger::When && agents.actions[&action].receivers.is_empty();
        for (_, replies) in rules.iter_mut().filter(|rule| fires(*rule.0)) {
            replies.insert(print_program(terms, action));
            is_shown = true;
        }
        comments.extend(
            (!is_shown).then(|| format!("# also: {}", agents.sources[agents.commands[at].source].rule.text)),
        );
    }
    let rule = |(input, replies): (Option<Program>, IndexSet<String>)| {
        let replies: String =
            if replies.is_empty() { "false".to_owned() } else { Vec::from_iter(replies).join(" + ") };
        format!(
            "reply {} -> {replies}",
            input.map_or("start".to_owned(), |input| print_program(terms, input))
        )
    };
    Some(rules.into_iter().map(rule).chain(comments).collect())
}
