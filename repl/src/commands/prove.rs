//! `anml prove`.

use std::io::{self, Write};
use std::path::PathBuf;

use anml_elaborate::{Origin, Theory, read_formula};
use anml_syntax::Sources;
use anml_workbench::flags::{LimitArgs, Reading};
use anml_workbench::library::DEFAULT_THEORY;
use anml_workbench::refusal::require_parameters;
use anml_workbench::report::text;
use anml_workbench::status::{Assessor, Status};

use crate::errors::{refuse_range, reported};
use crate::files::Disk;
use crate::gauges::GAUGES;
use crate::reading::{locate, read_by};
use crate::reporting::{Format, report_file, reporter};
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    formula: String,
    /// A theory file or a standard theory to prove it in; repeatable [default: pdl-bi]
    #[arg(long = "import", value_name = "THEORY")]
    imports: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Fail if there is any warning
    #[arg(long)]
    deny_warnings: bool,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    limits: LimitArgs,
}

pub fn run(args: &Args) -> io::Result<Status> {
    let theory: Theory = match read(args) {
        Ok(theory) => theory,
        Err(refusal) => return Ok(refusal),
    };
    let assessor = Assessor::new(&theory, args.limits.get(GAUGES)).denying_warnings(args.deny_warnings);
    let assessment = assessor.check(&theory.claims[0]);
    refuse_range(&assessment.report);
    let mut out = terminal::stdout();
    if args.format == Format::Text {
        writeln!(out, "{}", text::formula_lines(&assessment).join("\n"))?;
    } else {
        let mut reporter = reporter(args.format, false);
        report_file(&mut *reporter, "formula", &assessment.of_axioms())?;
        reporter.claim(&mut out, &assessment)?;
        reporter.finish(&mut out)?;
    }
    Ok(assessment.status())
}

fn read(args: &Args) -> Result<Theory, Status> {
    let mut imports: Vec<Origin> = args.imports.iter().map(|path| locate(path)).collect::<Result<_, _>>()?;
    if imports.is_empty() {
        imports.push(Origin::Standard(DEFAULT_THEORY.to_owned()));
    }
    let options = args.reading.options(args.limits.get(GAUGES), &Disk);
    let theory: Theory = read_by(&mut Sources::default(), &options, |sources| {
        read_formula(sources, &args.formula, &imports, &options)
    })?;
    require_parameters(&options, [&theory]).map_err(reported)?;
    Ok(theory)
}
