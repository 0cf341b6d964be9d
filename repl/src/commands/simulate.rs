//! `anml simulate`.

use std::io;
use std::path::PathBuf;

use anml_elaborate::{Options, Theory};
use anml_prover::{Counterexample, Limits};
use anml_workbench::flags::{LimitArgs, Reading};
use anml_workbench::status::Status;

use crate::errors::reported;
use crate::files::Disk;
use crate::gauges::GAUGES;
use crate::prompt::Prompt;
use crate::reading::{read_claim, read_with};
use crate::stepping::walk;

#[derive(clap::Args)]
pub struct Args {
    /// A theory file or a standard theory
    theory: PathBuf,
    /// Start at the end of the run that refutes this claim
    #[arg(long, value_name = "NAME")]
    claim: Option<String>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    limits: LimitArgs,
}

pub fn run(args: &Args) -> io::Result<Status> {
    let (theory, run): (Theory, Option<Counterexample>) = match start(args) {
        Ok(start) => start,
        Err(refusal) => return Ok(refusal),
    };
    walk(&theory, run.as_ref(), args.limits.get(GAUGES), &mut Prompt::open(false)?)
}

fn start(args: &Args) -> Result<(Theory, Option<Counterexample>), Status> {
    let limits: Limits = args.limits.get(GAUGES);
    let options: Options<'_> = args.reading.options(limits, &Disk);
    let Some(name) = &args.claim else {
        let options = Options { keeps_notation: true, ..options.without_claims() };
        let theory = read_with(&args.theory, &options)?;
        return Ok((theory, None));
    };
    let selected = read_claim(&args.theory, name, options)?.at_failing_size(limits);
    let run: Box<Counterexample> = selected.failing_run(limits).map_err(reported)?;
    Ok((selected.theory, Some(*run)))
}
