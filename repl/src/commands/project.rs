//! `anml project`.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anml_elaborate::Theory;
use anml_elaborate::network::{Link, Order};
use anml_elaborate::roles::Roles;
use anml_prover::{Budget, with_safe_runs};
use anml_workbench::projection::project;
use anml_workbench::status::Status;

use crate::args::{LimitArgs, Reading};
use crate::errors::{refuse, refuse_unknown};
use crate::reading::read_with;
use crate::terminal;
use crate::watchdog::guarded;

#[derive(clap::Args)]
pub struct Args {
    /// A theory file or a standard theory, whose protocol has one shared state
    theory: PathBuf,
    /// How many messages a channel holds [default: as the theory's first claim about delay has it, or any number]
    #[arg(long, value_name = "K")]
    capacity: Option<NonZeroUsize>,
    /// Let the messages in a channel overtake each other
    #[arg(long)]
    unordered: bool,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    limits: LimitArgs,
}

pub fn run(args: &Args) -> io::Result<Status> {
    match text(args) {
        Ok(text) => terminal::stdout().write_all(text.as_bytes()).map(|()| Status::AsStated),
        Err(refusal) => Ok(refusal),
    }
}

fn text(args: &Args) -> Result<String, Status> {
    let theory: Theory = read_with(&args.theory, &args.reading.options(args.limits.get()))?;
    guarded(Some(args.limits.get().allowance()), "the roles were not listed", || projected(args, &theory))
}

fn projected(args: &Args, theory: &Theory) -> Result<String, Status> {
    let name = args.theory.display();
    if theory.has_network() {
        let help = "its agents have states of their own, so `anml check` finds its races";
        return Err(refuse(&format!("`{name}` has a network already"), help));
    }
    // A move that would err would be missing from the roles.
    with_safe_runs(theory, &Budget::start(args.limits.get()))
        .map_err(|reason| refuse_unknown("the protocol's states cannot be listed", &reason))?;
    let roles: &Roles = match theory.roles() {
        Some(roles) => {
            roles.map_err(|too_large| refuse("the roles cannot be listed", &too_large.to_string()))?
        }
        None => {
            return Err(refuse(&format!("`{name}` has no protocol"), "a protocol has `states` and `rule`s"));
        }
    };
    let claimed: Link = theory.delay_links().next().unwrap_or(Link::reliable(Order::Fifo, None));
    let order: Order = if args.unordered { Order::Unordered } else { claimed.order };
    let link = Link::reliable(order, args.capacity.map(NonZeroUsize::get).or(claimed.capacity));
    Ok(project(theory, roles, link, &args.theory.file_name().unwrap_or_default().to_string_lossy()))
}
