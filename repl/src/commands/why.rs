//! `anml why`.

use std::io::{self, Write};
use std::path::PathBuf;

use anml_workbench::flags::{LimitArgs, RangedReading};
use anml_workbench::report::{latex, proof};
use anml_workbench::selection::Selected;
use anml_workbench::status::{Assessor, Status};
use clap::ValueEnum;

use crate::errors::{refuse_range, reported};
use crate::files::Disk;
use crate::gauges::GAUGES;
use crate::reading::read_claim;
use crate::terminal;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    /// A part of a document, which needs no package
    Latex,
}

#[derive(clap::Args)]
pub struct Args {
    /// A theory file or a standard theory
    theory: PathBuf,
    /// The label of a claim, or its line if it has none
    name: String,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    reading: RangedReading,
    #[command(flatten)]
    limits: LimitArgs,
}

pub fn run(args: &Args) -> io::Result<Status> {
    let read = args
        .reading
        .options(args.limits.get(GAUGES), &Disk)
        .map_err(reported)
        .and_then(|options| read_claim(&args.theory, &args.name, options));
    let Selected { theory, claim } = match read {
        Ok(found) => found,
        Err(refusal) => return Ok(refusal),
    };
    let mut assessment = Assessor::new(&theory, args.limits.get(GAUGES)).check(&claim);
    refuse_range(&assessment.report);
    let proof = proof::explain(&theory, &mut assessment, args.limits.get(GAUGES));
    let lines: Vec<String> = match args.format {
        Format::Text => proof::lines(&assessment, proof.as_ref()),
        Format::Latex => latex::lines(&assessment, proof.as_ref()),
    };
    writeln!(terminal::stdout(), "{}", lines.join("\n"))?;
    Ok(assessment.status())
}
