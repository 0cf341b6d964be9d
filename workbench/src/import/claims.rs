//! The claims that an imported protocol gets.

use anml_elaborate::{BadInput, Theory};

use super::draft::Draft;
use super::growth::{Loops, loops};
use super::request::Request;

const STANDARD: [&str; 3] = ["well-defined", "deadlock-free", "can-close"];
/// With two, one message can be behind another.
const CAPACITY: usize = 2;

pub(super) fn add_roles_agree(draft: &mut Draft<'_>, request: &Request<'_>) -> Result<(), BadInput> {
    let theory: Theory = draft.read(&request.options.clone().without_claims())?;
    draft.part();
    add_delay(draft, "roles-agree", loops(&theory, request.limits));
    Ok(())
}

/// Adds the standard claims and the one about delay, unless the text has a claim of that name.
/// Agents that follow no protocol get none.
pub(super) fn add_standard(draft: &mut Draft<'_>, request: &Request<'_>) -> Result<(), BadInput> {
    let theory: Theory = draft.read(&request.options.clone().without_claims())?;
    if theory.statechart.is_none() {
        return Ok(());
    }
    let loops: Loops = if theory.has_network() { Loops::default() } else { loops(&theory, request.limits) };
    draft.part();
    for name in STANDARD {
        if !draft.has_claim(name) {
            add(draft, name);
        }
    }
    if !draft.has_claim("terminates") {
        if loops.exist {
            draft.comment(
                "The protocol has a loop. It ends only if some `fair` line says that the loop is left.",
            );
        }
        add(draft, "terminates");
    }
    let about_delay: &str = if theory.has_network() { "all-received" } else { "survives-delay" };
    if !draft.has_claim(about_delay) {
        add_delay(draft, about_delay, loops);
    }
    Ok(())
}

fn add(draft: &mut Draft<'_>, name: &str) {
    draft.add(&format!("theorem {name}: {name}"));
}

fn add_delay(draft: &mut Draft<'_>, name: &str, loops: Loops) {
    if !loops.fill_a_channel {
        return add(draft, name);
    }
    draft.comment(&format!(
        "A loop can fill a channel without end, so this is asked of channels that hold {CAPACITY} messages."
    ));
    draft.add(&format!("theorem {name}: {name}({CAPACITY})"));
}
