//! Says how a run meets an error: a value out of range, two values at once, or a term with no value.

use anml_elaborate::Theory;
use anml_elaborate::hazard::{Hazard, Moment, Problem};
use anml_elaborate::number::Number;
use anml_elaborate::variables::{Variable, Variables};
use anml_kernel::Terms;

use super::account::AccountBuilder;
use super::narrator::Narrator;
use crate::protocol::failure::Trace;
use crate::verdict::{RunError, RunStep};

/// A hazard whose condition holds, with the values that it has there.
pub struct MetHazard {
    pub moment: Moment,
    /// One line, with the place.
    pub message: String,
    pub help: &'static str,
    /// What the step that errs does.
    note: String,
}

/// Lists those of `hazards` that are met where the narrator stands.
pub fn met_hazards(narrator: &mut Narrator<'_>, hazards: &[Hazard]) -> Vec<MetHazard> {
    let holding: Vec<&Hazard> = hazards.iter().filter(|hazard| narrator.holds(hazard.condition)).collect();
    holding.into_iter().map(|hazard| met(narrator, hazard)).collect()
}

fn met(narrator: &mut Narrator<'_>, Hazard { problem, source, moment, .. }: &Hazard) -> MetHazard {
    let variables: &Variables = &narrator.theory.variables;
    let mut spell = |variable: &Variable, value: &Number| {
        variables.spell(variable.kind, value.value(|bit| narrator.holds(bit)))
    };
    let (message, help, note): (String, &str, String) = match problem {
        Problem::OutOfRange(at, value) => {
            let variable @ Variable { name, kind, values, .. } = &variables.all[*at];
            let (range, value) = (variables.spell_set(*kind, values), spell(variable, value));
            let message = format!("`{name}` leaves its range {range}: {source} sets it to {value}");
            let help = if variable.block.is_some() {
                "guard the command, or widen the range"
            } else {
                "guard the move, or widen the range"
            };
            (message, help, format!("takes {name} out of its range"))
        }
        Problem::Conflict(at, values) => {
            let variable: &Variable = &variables.all[*at];
            let [one, other]: [String; 2] = values.each_ref().map(|value| spell(variable, value));
            let message = format!("`{}` is set twice by {source}: to {one} and to {other}", variable.name);
            (message, "give it one value in each move", format!("gives {} two values", variable.name))
        }
        Problem::Undefined(reason) => {
            (format!("{reason}, in {source}"), "add a guard that rules this case out", "fails".to_owned())
        }
    };
    MetHazard { moment: *moment, message, help, note }
}

/// `run` leads to a state where one of the `hazards` is met. If there are several, none has a modality.
pub(in crate::protocol) fn run_error(
    theory: &Theory,
    terms: &Terms,
    hazards: &[Hazard],
    run: &Trace,
) -> RunError {
    let mut account = AccountBuilder::new(Narrator::with_terms(theory, terms).expect("a run is of a system"));
    account.narrator.enter(&account.first_state(run));
    run.moves.iter().for_each(|taken| account.narrator.simulator.take(taken));
    let MetHazard { moment, message, help, note } = match hazards {
        [only] => met(&mut account.narrator, only),
        _ => met_hazards(&mut account.narrator, hazards).swap_remove(0),
    };
    if let Moment::Step(action) = moment {
        account.open(run, "It does so in the last step of this run", None);
        let (program, action) = (Some(action), account.narrator.spell(action));
        account.add_step(RunStep { program, action, notes: vec![note], ..RunStep::default() });
    } else {
        account.open(run, "It does so after this run", Some("It does so at the start"));
        account.show(&account.narrator.holdings());
    }
    RunError { message, help: help.to_owned(), lines: account.into_lines() }
}
