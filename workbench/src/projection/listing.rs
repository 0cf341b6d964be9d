//! Lists the roles of a protocol with one shared state, or says why that cannot be done.

use std::path::Path;

use anml_elaborate::Theory;
use anml_elaborate::network::{Link, Order};
use anml_elaborate::roles::Roles;
use anml_prover::{Budget, Limits, Unknown, with_safe_runs};

use super::theory::project;
use crate::refusal::Refusal;

/// How the channels between the roles differ from those of the theory's first claim about delay.
#[derive(Clone, Copy, Default)]
pub struct Channels {
    pub capacity: Option<usize>,
    pub is_unordered: bool,
}

pub fn unlisted(reason: Unknown) -> Refusal {
    Refusal::of_unknown("the protocol's states cannot be listed", &reason)
}

/// `file` is where the theory is from.
pub fn listed_roles<'a>(theory: &'a Theory, file: &Path, limits: Limits) -> Result<&'a Roles, Refusal> {
    // A move that would err would be missing from the roles.
    with_safe_runs(theory, &Budget::start(limits)).map_err(unlisted)?;
    let lacking = || {
        Refusal::new(format!("`{}` has no protocol", file.display()), "a protocol has `states` and `rule`s")
    };
    theory
        .roles()
        .ok_or_else(lacking)?
        .map_err(|too_large| Refusal::new("the roles cannot be listed", too_large.to_string()))
}

/// Writes the roles as a theory with a network.
pub fn roles_theory(
    theory: &Theory,
    file: &Path,
    channels: Channels,
    limits: Limits,
) -> Result<String, Refusal> {
    if theory.has_network() {
        let help: &str =
            "its agents have states of their own, so `anml check` finds its races, and --role prints one";
        return Err(Refusal::new(format!("`{}` has a network already", file.display()), help));
    }
    let roles: &Roles = listed_roles(theory, file, limits)?;
    let claimed: Link = theory.delay_links().next().unwrap_or(Link::reliable(Order::Fifo, None));
    let order: Order = if channels.is_unordered { Order::Unordered } else { claimed.order };
    let link = Link::reliable(order, channels.capacity.or(claimed.capacity));
    Ok(project(theory, roles, link, &file.file_name().unwrap_or_default().to_string_lossy()))
}
