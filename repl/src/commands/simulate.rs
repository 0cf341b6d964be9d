//! `anml simulate`.

use std::io;
use std::path::PathBuf;

use anml_elaborate::{Claim, Options, Theory};
use anml_prover::Counterexample;
use anml_workbench::status::Status;

use super::selection::read_failing_claim;
use crate::args::{LimitArgs, Reading};
use crate::prompt::Prompt;
use crate::reading::read_with;
use crate::stepping::{run_of, walk};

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
    walk(&theory, run.as_ref(), args.limits.get(), &mut Prompt::open(false)?)
}

fn start(args: &Args) -> Result<(Theory, Option<Counterexample>), Status> {
    let Some(name) = &args.claim else {
        let options =
            Options { keeps_notation: true, ..args.reading.options(args.limits.get()).without_claims() };
        let theory = read_with(&args.theory, &options)?;
        return Ok((theory, None));
    };
    let (theory, claim): (Theory, Claim) =
        read_failing_claim(&args.theory, name, args.reading.options(args.limits.get()), args.limits.get())?;
    let run: Counterexample = run_of(&theory, &claim, args.limits.get())?;
    Ok((theory, Some(run)))
}
