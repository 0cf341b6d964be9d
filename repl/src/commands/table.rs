//! `anml table`.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anml_elaborate::{Claim, Theory};
use anml_prover::{Limits, Report, SearchCache};
use anml_workbench::report::table;
use anml_workbench::status::{Status, status};

use crate::args::{LimitArgs, Reading, TableFormat};
use crate::checking::unstated_inconsistency;
use crate::parallel;
use crate::reading::read_with;

#[derive(clap::Args)]
pub struct Args {
    /// A theory file or a standard theory
    theory: PathBuf,
    #[arg(long, value_enum, default_value_t = TableFormat::Text)]
    format: TableFormat,
    /// How many claims to check at once [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    limits: LimitArgs,
}

pub fn run(args: &Args) -> io::Result<Status> {
    let theory: Theory = match read_with(&args.theory, &args.reading.options()) {
        Ok(theory) => theory,
        Err(refusal) => return Ok(refusal),
    };
    let limits: Limits = args.limits.get();
    let cache = SearchCache::default();
    let mut rows: Vec<(&Claim, Report)> = Vec::new();
    parallel::in_order(
        &theory.claims,
        args.jobs,
        |claim| anml_prover::check_with_cache(&theory, claim, limits, &cache),
        |claim, report| {
            rows.push((claim, report));
            Ok(())
        },
    )?;
    let mut worst: Status = rows.iter().map(|row| status(row.0, &row.1)).max().unwrap_or(Status::AsStated);
    if let Some(clash) = unstated_inconsistency(&theory, limits) {
        writeln!(io::stderr(), "{}: {}", args.theory.display(), clash.message)?;
        worst = worst.max(Status::Failed);
    }
    let mut tables: Vec<String> = Vec::new();
    tables
        .extend((!theory.acts.is_empty()).then(|| table::acts(args.format.into(), &theory.acts).join("\n")));
    tables.extend((!rows.is_empty()).then(|| table::claims(args.format.into(), &rows).join("\n")));
    writeln!(
        io::stdout(),
        "{}",
        if tables.is_empty() {
            "The theory has no acts and no claims.".to_owned()
        } else {
            tables.join("\n\n")
        }
    )?;
    Ok(worst)
}
