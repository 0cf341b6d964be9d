//! `anml prove`.

use std::io::{self, Write};
use std::path::PathBuf;

use anml_elaborate::{Claim, Origin, Theory, Warning, read_formula};
use anml_prover::Report;
use anml_syntax::Sources;
use anml_workbench::report::{Heading, Reporter, text};
use anml_workbench::status::{Status, status};

use crate::args::{Format, LimitArgs, Reading, reporter};
use crate::checking::check_alone;
use crate::errors::{refuse_input, require_parameters};
use crate::reading::locate;

#[derive(clap::Args)]
pub struct Args {
    formula: String,
    /// A theory file or a standard theory to prove it in; repeatable
    #[arg(long = "import", value_name = "THEORY", default_value = "pdl-bi")]
    imports: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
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
    let claim: &Claim = &theory.claims[0];
    let (mut report, clashes): (Report, bool) = check_alone(&theory, claim, args.limits.get());
    let outcome: Status = if clashes { Status::Failed } else { status(claim, &report) };
    let mut out: io::StdoutLock<'_> = io::stdout().lock();
    if args.format == Format::Text {
        writeln!(out, "{}", text::formula_lines(&report).join("\n"))?;
    } else {
        let clash: Option<Warning> = report.warnings.pop_if(|_| clashes);
        let mut reporter: Box<dyn Reporter> = reporter(args.format, false);
        reporter.file(
            &mut out,
            &Heading { name: "formula", clash: clash.as_ref(), is_unstated: clash.is_some() },
        )?;
        reporter.claim(&mut out, claim, &report)?;
        reporter.finish(&mut out)?;
    }
    Ok(outcome)
}

fn read(args: &Args) -> Result<Theory, Status> {
    let imports: Vec<Origin> = args.imports.iter().map(|path| locate(path)).collect();
    let mut sources: Sources = Sources::default();
    let theory: Theory = read_formula(&mut sources, &args.formula, &imports, &args.reading.options())
        .map_err(|bad| refuse_input(&sources, &bad))?;
    require_parameters(&args.reading.settings, [&theory].into_iter())?;
    Ok(theory)
}
