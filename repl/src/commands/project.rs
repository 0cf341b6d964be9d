//! `anml project`.

use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anml_elaborate::Theory;
use anml_elaborate::network::{Link, Order};
use anml_elaborate::roles::Roles;
use anml_prover::{Budget, Unknown, with_safe_runs};
use anml_syntax::normalise;
use anml_workbench::phrases::choose_among;
use anml_workbench::projection::{
    MAX_STATES, RoleMachine, networked_machine, networked_roles, project, shared_machine, shared_roles,
};
use anml_workbench::report::printable::printable;
use anml_workbench::status::Status;

use super::role::{self, Format};
use crate::args::{LimitArgs, Reading};
use crate::errors::{refuse, refuse_unknown};
use crate::reading::read_with;
use crate::watchdog::guarded;
use crate::writing::emit;

#[derive(clap::Args)]
pub struct Args {
    /// A theory file or a standard theory. Without --role, its protocol must have one shared state
    theory: PathBuf,
    /// Print the state machine of this agent, and no theory
    #[arg(long, value_name = "AGENT", conflicts_with_all = ["capacity", "unordered"])]
    role: Option<String>,
    /// How to print the role [default: what the ending of FILE says, or else table]
    #[arg(long, value_enum, requires = "role")]
    format: Option<Format>,
    /// Write the role to this file, and not to standard output
    #[arg(long, short, value_name = "FILE", requires = "role")]
    output: Option<PathBuf>,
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
    text(args).map_or_else(Ok, |text| emit(args.output.as_deref(), &text, Status::AsStated))
}

fn text(args: &Args) -> Result<String, Status> {
    if args.output.as_deref().and_then(Path::extension).is_some_and(|it| it.eq_ignore_ascii_case("anml")) {
        return Err(refuse("the role would overwrite a theory file", "give -o another name"));
    }
    let format: Format = args.format.map_or_else(|| Format::of(args.output.as_deref()), Ok)?;
    let options = args.reading.options(args.limits.get());
    let theory: Theory =
        read_with(&args.theory, &if args.role.is_some() { options.without_claims() } else { options })?;
    guarded(Some(args.limits.get().allowance()), "the roles were not listed", || match &args.role {
        None => all_roles(args, &theory),
        Some(wanted) => {
            let title: String = printable(&format!(
                "{}: {wanted}",
                args.theory.file_stem().unwrap_or_default().to_string_lossy()
            ));
            role::written(&one_role(args, &theory, &normalise(wanted))?, &title, format)
        }
    })
}

fn refuse_unlisted(reason: Unknown) -> Status {
    refuse_unknown("the protocol's states cannot be listed", &reason)
}

fn roles<'a>(args: &Args, theory: &'a Theory) -> Result<&'a Roles, Status> {
    // A move that would err would be missing from the roles.
    with_safe_runs(theory, &Budget::start(args.limits.get())).map_err(refuse_unlisted)?;
    match theory.roles() {
        Some(roles) => {
            roles.map_err(|too_large| refuse("the roles cannot be listed", &too_large.to_string()))
        }
        None => Err(refuse(
            &format!("`{}` has no protocol", args.theory.display()),
            "a protocol has `states` and `rule`s",
        )),
    }
}

fn all_roles(args: &Args, theory: &Theory) -> Result<String, Status> {
    if theory.has_network() {
        let help =
            "its agents have states of their own, so `anml check` finds its races, and --role prints one";
        return Err(refuse(&format!("`{}` has a network already", args.theory.display()), help));
    }
    let roles: &Roles = roles(args, theory)?;
    let claimed: Link = theory.delay_links().next().unwrap_or(Link::reliable(Order::Fifo, None));
    let order: Order = if args.unordered { Order::Unordered } else { claimed.order };
    let link = Link::reliable(order, args.capacity.map(NonZeroUsize::get).or(claimed.capacity));
    Ok(project(theory, roles, link, &args.theory.file_name().unwrap_or_default().to_string_lossy()))
}

fn one_role(args: &Args, theory: &Theory, wanted: &str) -> Result<RoleMachine, Status> {
    if !theory.has_network() {
        let roles: &Roles = roles(args, theory)?;
        return Ok(shared_machine(theory, roles, position(theory, &shared_roles(theory, roles), wanted)?));
    }
    let budget = Budget::start(args.limits.get());
    let whole: &Theory = with_safe_runs(theory.whole(), &budget).map_err(refuse_unlisted)?;
    let machine = networked_machine(whole, position(theory, &networked_roles(whole), wanted)?, &budget);
    machine.map_err(refuse_unlisted)?.ok_or_else(|| {
        let message: String =
            format!("the system passes the limit of {MAX_STATES} states for finding a role");
        refuse(&message, "try it with smaller groups, as with --set n=2")
    })
}

fn position(theory: &Theory, roles: &[&str], wanted: &str) -> Result<usize, Status> {
    let member = theory.groups.iter().find(|it| it.name == wanted).and_then(|it| it.members.first());
    let help = || match member {
        Some(member) => format!("`{wanted}` is a group, so name one of its members, such as `{member}`"),
        None => choose_among(wanted, roles, "role"),
    };
    let message = || format!("no agent `{wanted}` performs or receives a move");
    roles.iter().position(|&role| role == wanted).ok_or_else(|| refuse(&message(), &help()))
}
