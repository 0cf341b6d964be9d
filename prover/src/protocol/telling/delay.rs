//! Says why a protocol does not survive delay.

use anml_elaborate::Theory;
use anml_elaborate::network::Network;
use anml_elaborate::roles::Roles;
use anml_elaborate::systems::Half;
use anml_kernel::{Program, Taken};

use super::account::{AccountBuilder, Part};
use super::diagnosis::listed;
use super::narrator::Narrator;
use super::races;
use crate::protocol::failure::Trace;
use crate::verdict::{Counterexample, RunStep};

/// `laws` has the protocol with its one shared state, and `name` is the property as it is claimed.
pub(super) fn describe(
    mut account: AccountBuilder<'_>,
    laws: &Theory,
    half: Half,
    name: &str,
    run: &Trace,
) -> Counterexample {
    let roles: &Roles = laws.roles().and_then(Result::ok).expect("the system is made from them");
    let network: &Network = account.narrator.theory.wiring.as_ref().expect("roles have channels").network();
    let part: &str = if half == Half::RolesAgree { "roles-agree" } else { "keeps-order" };
    let subject: String =
        if name.starts_with(part) { format!("`{name}`") } else { format!("Its half `{part}`") };
    account.open(
        run,
        &format!("{subject} fails after this run of the roles"),
        Some(&format!("{subject} fails at the start")),
    );
    if half == Half::RolesAgree {
        let receipts: Vec<Taken> = receipts(&mut account.narrator, network);
        account.extend(
            &receipts,
            "The roles cannot settle from there. These receipts can follow:",
            Part::Continuation,
        );
    }
    account.show(&account.narrator.holdings());
    let is_stuck: bool = account.narrator.is_stuck();
    if is_stuck {
        account.say_stuck();
    }
    let mut lines: Vec<String> = races::lines(&mut account, false);
    let steps = account.first_run.steps.iter().filter_map(|step: &RunStep| step.program);
    let performed: Vec<Program> = steps.filter(|&action| network.delivered(action).is_none()).collect();
    if let Some(breach) = roles.first_breach(&performed) {
        let quote = |&action: &Program| format!("`{}`", account.narrator.spell(action));
        let offered: Vec<String> = breach.offered.iter().map(quote).collect();
        let offered: String =
            if offered.is_empty() { "no move".to_owned() } else { format!("only {}", listed(&offered)) };
        let opening: &str =
            if half == Half::RolesAgree { "The run breaks `keeps-order` too: with" } else { "With" };
        let moment: String = performed[..breach.position]
            .last()
            .map_or("at the start".to_owned(), |it| format!("after {}", quote(it)));
        lines.push(format!(
            "{opening} one shared state, {} cannot come {moment}, where the protocol offers {offered}.",
            quote(&performed[breach.position])
        ));
    }
    if half == Half::RolesAgree && account.narrator.channels().is_empty() {
        lines.push(match is_stuck {
            true => "Nothing is in flight, but no one closed state is in the view of every role.".to_owned(),
            false => "Nothing is in flight, but no one state is in the view of every role.".to_owned(),
        });
    }
    account.first_run.races.clone_from(&lines);
    lines.into_iter().for_each(|line| account.say(line));
    account.say("`anml project` prints the roles, with these names for their views.");
    account.finish()
}

/// Returns the receipts that empty the channels as far as they can be. The narrator stays where it is.
fn receipts(narrator: &mut Narrator<'_>, network: &Network) -> Vec<Taken> {
    let (here, mut receipts): (Box<[u64]>, Vec<Taken>) = (narrator.state(), Vec::new());
    let next = |narrator: &Narrator<'_>| {
        narrator.simulator.possible_moves().find(|&it| network.delivered(narrator.action_of(it)).is_some())
    };
    while let Some(move_id) = next(narrator) {
        narrator.simulator.take(receipts.push_mut(Taken { move_id, picks: Vec::new() }));
    }
    narrator.enter(&here);
    receipts
}
