//! `anml table`.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anml_workbench::report::printable::printable;
use anml_workbench::report::table;
use anml_workbench::status::{Assessment, Assessor, Status};

use crate::args::{LimitArgs, Reading, TableFormat};
use crate::errors::refuse_nothing_to_check;
use crate::parallel;
use crate::reading::read_with;
use crate::terminal;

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
    let theory = match read_with(&args.theory, &args.reading.options()) {
        Ok(theory) => theory,
        Err(refusal) => return Ok(refusal),
    };
    let assessor = Assessor::new(&theory, args.limits.get());
    let mut rows = Vec::new();
    let keep_row = |_, assessment| {
        rows.push(assessment);
        Ok(())
    };
    parallel::in_order(&theory.claims, args.jobs, |claim| assessor.check(claim), keep_row)?;
    let of_axioms = assessor.assess_axioms();
    if let Some(warning) = of_axioms.consistency.warning().filter(|_| of_axioms.status() != Status::AsStated)
    {
        writeln!(terminal::stderr(), "{}: {}", printable(&args.theory.to_string_lossy()), warning.message)?;
    }
    let worst = rows.iter().map(Assessment::status).fold(of_axioms.status(), Status::max);
    let mut tables = Vec::new();
    tables
        .extend((!theory.acts.is_empty()).then(|| table::acts(args.format.into(), &theory.acts).join("\n")));
    tables.extend((!rows.is_empty()).then(|| table::claims(args.format.into(), &rows).join("\n")));
    if tables.is_empty() {
        return Ok(if worst == Status::Failed { worst } else { refuse_nothing_to_check() });
    }
    writeln!(terminal::stdout(), "{}", tables.join("\n\n"))?;
    Ok(worst)
}
