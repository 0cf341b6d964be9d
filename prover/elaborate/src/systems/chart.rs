//! Says where each move of a lowered system was written.

use anml_kernel::{Formula, Program, Terms};
use rustc_hash::FxHashMap;

use super::stage::Parts;
use super::steps::{Cause, Step};
use crate::print::print_program;
use crate::statechart::{Form, Instance, Rule, Statechart};

/// The protocol's statechart, with a rule for each written command.
pub(super) fn chart(terms: &Terms, parts: Parts<'_>, steps: &[Step]) -> Statechart {
    let cast = parts.cast;
    let mut chart: Statechart = parts.chart.cloned().unwrap_or_default();
    chart.lowered.extend(&cast.lowered);
    let (first_rule, first_form) = (chart.rules.len(), chart.forms.len());
    for (at, source) in cast.sources.iter().enumerate() {
        chart.rules.push(source.rule.clone());
        let (guard, program, effect) = (source.guard.clone(), String::new(), String::new());
        chart.forms.push(Form { rule: first_rule + at, guard, program, effect });
    }
    let add = |chart: &mut Statechart, source: usize, action: Program, guard: Formula| {
        chart.forms[first_form + source].program = print_program(terms, action);
        chart.instances.push(Instance { form: first_form + source, action, guard, effect: Vec::new() });
        chart.instances.len() - 1
    };
    // Each `when` command has an instance, and so has each reply, for the first command that makes it due.
    let (mut of_command, mut of_reply): (FxHashMap<usize, usize>, FxHashMap<Formula, usize>) =
        Default::default();
    for (at, command) in cast.commands.iter().enumerate() {
        match (command.action, command.reply) {
            (_, Some(reply)) => {
                of_reply
                    .entry(reply.is_due)
                    .or_insert_with(|| add(&mut chart, command.source, reply.action, reply.is_due));
            }
            (Some(action), None) => {
                of_command.insert(at, add(&mut chart, command.source, action, command.written_guard));
            }
            (None, None) => {}
        }
    }
    let protocol_origins: Vec<usize> = std::mem::take(&mut chart.origins);
    // An unsolicited message is written nowhere.
    let unwritten: usize = chart.instances.len();
    if let Some(step) = steps.iter().find(|step| step.cause == Cause::Outside && step.move_id.is_none()) {
        chart.instances.push(Instance {
            form: chart.forms.len(),
            action: step.label,
            guard: Formula::FALSE,
            effect: Vec::new(),
        });
        chart.forms.push(Form { rule: chart.rules.len(), ..Form::default() });
        chart.rules.push(Rule::default());
    }
    for Step { cause, move_id, label, .. } in steps {
        let origin: usize = match (*cause, move_id) {
            (Cause::When(command), _) => of_command[&command],
            (Cause::Due(reply), _) => of_reply[&reply.is_due],
            (Cause::Receipt(command), _) => {
                add(&mut chart, cast.commands[command].source, *label, Formula::FALSE)
            }
            (Cause::Line(source), _) => add(&mut chart, source, *label, Formula::FALSE),
            (Cause::Outside, Some(move_id)) => protocol_origins[*move_id as usize],
            (Cause::Outside, None) => unwritten,
        };
        chart.origins.push(origin);
    }
    chart
}
