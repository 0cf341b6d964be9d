//! `anml table`.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anml_elaborate::{Comparison, Options, Origin, Theory, read_comparison};
use anml_syntax::Sources;
use anml_workbench::comparison::{Changes, ClauseChange, Version, compare_clauses};
use anml_workbench::flags::{LimitArgs, Reading};
use anml_workbench::refusal::{Refusal, require_parameters};
use anml_workbench::report::grid::Markup;
use anml_workbench::report::printable::{printable, printable_json};
use anml_workbench::report::text::warning_line;
use anml_workbench::report::{changes, json, table};
use anml_workbench::status::{Assessment, Assessor, Status};
use clap::ValueEnum;
use indexmap::IndexMap;
use serde_json::Value;

use crate::errors::reported;
use crate::files::Disk;
use crate::gauges::GAUGES;
use crate::parallel;
use crate::reading::{locate, read, read_by, read_with};
use crate::terminal;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    Markdown,
    /// Tables that need no package
    Latex,
    /// One object a line, for each act and claim
    Json,
}

impl Format {
    fn markup(self) -> Option<Markup> {
        match self {
            Self::Text => Some(Markup::Text),
            Self::Markdown => Some(Markup::Markdown),
            Self::Latex => Some(Markup::Latex),
            Self::Json => None,
        }
    }
}

#[derive(clap::Args)]
pub struct Args {
    /// A theory file or a standard theory
    theory: PathBuf,
    /// Say what has changed since this earlier version, and fail if an act or a verdict has
    #[arg(long, value_name = "OLD")]
    against: Option<PathBuf>,
    /// Write out each FP and RE that another one cites
    #[arg(long, conflicts_with = "against")]
    expand: bool,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// How many claims to check at once [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    limits: LimitArgs,
}

pub fn run(args: &Args) -> io::Result<Status> {
    let options: Options<'_> = args.reading.options(args.limits.get(GAUGES), &Disk);
    let printed: Result<io::Result<Status>, Status> = match &args.against {
        None => read_with(&args.theory, &options).map(|theory| print_tables(args, &theory)),
        Some(old) => {
            read_versions(&args.theory, old, &options).map(|versions| print_changes(args, &versions))
        }
    };
    printed.unwrap_or_else(Ok)
}

fn print_tables(args: &Args, theory: &Theory) -> io::Result<Status> {
    let assessor = Assessor::new(theory, args.limits.get(GAUGES));
    let rows: Vec<Assessment<'_>> = assess_claims(args, theory, &assessor)?;
    let worst: Status = rows.iter().map(Assessment::status).fold(warn(args, &assessor)?, Status::max);
    if theory.acts.is_empty() && rows.is_empty() {
        return Ok(if worst == Status::Failed { worst } else { reported(Refusal::nothing_to_check()) });
    }
    match args.format.markup() {
        Some(markup) => {
            let acts = (!theory.acts.is_empty()).then(|| table::acts(markup, &theory.acts, args.expand));
            let claims = (!rows.is_empty()).then(|| table::claims(markup, &rows));
            print_blocks(acts.into_iter().chain(claims))?;
        }
        None => {
            let acts = theory.acts.iter().map(|act| table::act_object(act, args.expand));
            let claims = rows.iter().map(|row| json::object(&args.theory.to_string_lossy(), &[], row));
            print_objects(acts.chain(claims))?;
        }
    }
    Ok(worst)
}

/// Each version as it is on its own, and both in one.
struct Versions {
    new: Theory,
    old: Theory,
    comparison: Comparison,
}

fn read_versions(new: &Path, old: &Path, options: &Options<'_>) -> Result<Versions, Status> {
    let origins: [Origin; 2] = [locate(new)?, locate(old)?];
    let [new, old] = origins.each_ref().map(|origin| read(origin, options));
    let (new, old): (Theory, Theory) = (new?, old?);
    require_parameters(options, [&new, &old]).map_err(reported)?;
    let comparison: Comparison = read_by(&mut Sources::default(), options, |sources| {
        read_comparison(sources, &origins[0], &origins[1], options)
    })?;
    Ok(Versions { new, old, comparison })
}

fn print_changes(args: &Args, Versions { new, old, comparison }: &Versions) -> io::Result<Status> {
    let [of_new, of_old, of_both] =
        [new, old, &comparison.theory].map(|theory| Assessor::new(theory, args.limits.get(GAUGES)));
    let mut compared: IndexMap<&str, [ClauseChange; 2]> = IndexMap::new();
    let compare = |pair| compare_clauses(&of_both, pair);
    parallel::in_order(&comparison.acts, args.jobs, compare, |pair, clauses| {
        compared.insert(&pair.name, clauses);
        Ok(())
    })?;
    let (new_claims, old_claims) = (assess_claims(args, new, &of_new)?, assess_claims(args, old, &of_old)?);
    let of_axioms: Status = warn(args, &of_new)?;
    if new.acts.len() + old.acts.len() + new_claims.len() + old_claims.len() == 0 {
        return Ok(if of_axioms == Status::Failed {
            of_axioms
        } else {
            reported(Refusal::nothing_to_check())
        });
    }
    let changes = Changes::new(
        Version { theory: new, claims: &new_claims },
        Version { theory: old, claims: &old_claims },
        compared,
    );
    match args.format.markup() {
        Some(markup) => print_blocks(changes::blocks(&changes).iter().map(|block| block.lines(markup)))?,
        None => print_objects(changes::objects(&changes).into_iter())?,
    }
    Ok(changes.status().max(of_axioms))
}

fn assess_claims<'a>(
    args: &Args,
    theory: &'a Theory,
    assessor: &Assessor<'a>,
) -> io::Result<Vec<Assessment<'a>>> {
    let mut rows: Vec<Assessment<'a>> = Vec::new();
    let keep_row = |_, mut assessment: Assessment<'a>| {
        assessment.report.drop_evidence();
        rows.push(assessment);
        Ok(())
    };
    parallel::in_order(&theory.claims, args.jobs, |claim| assessor.check(claim), keep_row)?;
    Ok(rows)
}

/// Says what is wrong with the axioms and the acts, apart from the tables.
fn warn(args: &Args, assessor: &Assessor<'_>) -> io::Result<Status> {
    let found = assessor.assess_acts();
    let of_axioms = found.consistency.warning().filter(|_| found.status() != Status::AsStated);
    for line in
        of_axioms.map(|warning| warning.message).into_iter().chain(found.warnings.iter().map(warning_line))
    {
        writeln!(terminal::stderr(), "{}: {line}", printable(&args.theory.to_string_lossy()))?;
    }
    Ok(found.status())
}

fn print_blocks(blocks: impl Iterator<Item = Vec<String>>) -> io::Result<()> {
    writeln!(terminal::stdout(), "{}", Vec::from_iter(blocks.map(|lines| lines.join("\n"))).join("\n\n"))
}

fn print_objects(mut objects: impl Iterator<Item = Value>) -> io::Result<()> {
    objects.try_for_each(|object| writeln!(terminal::stdout(), "{}", printable_json(&object)))
}
