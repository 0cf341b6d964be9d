//! `anml project`.

use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anml_elaborate::Theory;

use anml_elaborate::roles::Roles;
use anml_prover::{Budget, Unknown, with_safe_runs};
use anml_syntax::normalise;
use anml_workbench::flags::{LimitArgs, Reading};
use anml_workbench::phrases::choose_among;
use anml_workbench::projection::{
    Channels, MAX_STATES, RoleMachine, listed_roles, networked_machine, networked_roles, roles_theory,
    shared_machine, shared_roles, unlisted,
};
use anml_workbench::report::printable::printable;
use anml_workbench::status::Status;

use super::role::{self, Format};
use crate::errors::{refuse, reported};
use crate::files::Disk;
use crate::gauges::GAUGES;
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
    let options = args.reading.options(args.limits.get(GAUGES), &Disk);
    let theory: Theory =
        read_with(&args.theory, &if args.role.is_some() { options.without_claims() } else { options })?;
    let channels = Channels { capacity: args.capacity.map(NonZeroUsize::get), is_unordered: args.unordered };
    guarded(Some(args.limits.get(GAUGES).allowance()), "the roles were not listed", || match &args.role {
        None => roles_theory(&theory, &args.theory, channels, args.limits.get(GAUGES)).map_err(reported),
        Some(wanted) => {
            let title: String = printable(&format!(
                "{}: {wanted}",
                args.theory.file_stem().unwrap_or_default().to_string_lossy()
            ));
            role::written(&one_role(args, &theory, &normalise(wanted))?, &title, format)
        }
    })
}

fn one_role(args: &Args, theory: &Theory, wanted: &str) -> Result<RoleMachine, Status> {
    if !theory.has_network() {
        let roles: &Roles = listed_roles(theory, &args.theory, args.limits.get(GAUGES)).map_err(reported)?;
        return Ok(shared_machine(theory, roles, position(theory, &shared_roles(theory, roles), wanted)?));
    }
    let refuse_unlisted = |reason: Unknown| reported(unlisted(reason));
    let budget = Budget::start(args.limits.get(GAUGES));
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
