//! `anml run`.

use std::io::{self, Write};
use std::path::PathBuf;

use anml_elaborate::{Theory, read_target};
use anml_prover::Verdict;
use anml_syntax::Sources;
use anml_workbench::flags::{LimitArgs, Reading};
use anml_workbench::refusal::require_parameters;
use anml_workbench::report::counterexample::run_to_target;
use anml_workbench::report::text::warning_line;
use anml_workbench::status::{Assessor, Status};

use crate::errors::{refuse_range, reported};
use crate::files::Disk;
use crate::gauges::GAUGES;
use crate::reading::{locate, read_by};
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A theory file or a standard theory
    theory: PathBuf,
    /// What must hold at the end of the run
    #[arg(long, value_name = "A", default_value = "[step]false")]
    to: String,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    limits: LimitArgs,
}

/// A run to the target is the counterexample to the claim that it is never reached.
pub fn run(args: &Args) -> io::Result<Status> {
    let theory: Theory = match read(args) {
        Ok(theory) => theory,
        Err(refusal) => return Ok(refusal),
    };
    let assessment = Assessor::new(&theory, args.limits.get(GAUGES)).check(&theory.claims[0]);
    if let Some(refusal) = refuse_range(&assessment.report) {
        return Ok(refusal);
    }
    let (mut lines, status) = match &assessment.report.verdict {
        Verdict::Refuted(_, found) => (run_to_target(found), Status::AsStated),
        Verdict::Proved(..) => {
            (vec![format!("No run leads to a state where `{}` holds.", args.to.trim())], Status::Failed)
        }
        Verdict::Unknown(reason) => (vec![format!("unknown: {reason}")], Status::Unknown),
    };
    let of_assumptions = [assessment.consistency.warning(), assessment.coherence.warning()];
    lines.extend(of_assumptions.iter().flatten().map(warning_line));
    writeln!(terminal::stdout(), "{}", lines.join("\n"))?;
    Ok(status.max(assessment.status_as_question()))
}

fn read(args: &Args) -> Result<Theory, Status> {
    let (origin, options) = (locate(&args.theory)?, args.reading.options(args.limits.get(GAUGES), &Disk));
    let theory: Theory = read_by(&mut Sources::default(), &options, |sources| {
        read_target(sources, &origin, &args.to, &options)
    })?;
    require_parameters(&options, [&theory]).map(|()| theory).map_err(reported)
}
