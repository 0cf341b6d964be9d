//! `anml responses`.

use std::io::{self, Write};
use std::path::PathBuf;

use anml_syntax::normalise;
use anml_workbench::flags::{LimitArgs, Reading};
use anml_workbench::refusal::require_known;
use anml_workbench::status::Status;

use crate::errors::reported;
use crate::files::Disk;
use crate::gauges::GAUGES;
use crate::reading::read_with;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A theory file or a standard theory
    theory: PathBuf,
    /// An agent that has a block
    agent: String,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    limits: LimitArgs,
}

pub fn run(args: &Args) -> io::Result<Status> {
    match rules(args) {
        Ok(rules) => rules
            .iter()
            .try_for_each(|rule| writeln!(terminal::stdout(), "{rule}"))
            .map(|()| Status::AsStated),
        Err(refusal) => Ok(refusal),
    }
}

fn rules(args: &Args) -> Result<Vec<String>, Status> {
    let theory =
        read_with(&args.theory, &args.reading.options(args.limits.get(GAUGES), &Disk).without_claims())?;
    let agent: String = normalise(&args.agent);
    require_known([&*agent], &anml_workbench::responses::agents_with_blocks(&theory), "agent with a block")
        .map_err(reported)?;
    Ok(anml_workbench::responses::response_space(&theory, &agent).unwrap_or_default())
}
