//! `anml verify`.

use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anml_elaborate::{Claim, Options, Theory, is_selected};
use anml_prover::{Limits, Report, SearchCache, Unknown, Verdict};
use anml_syntax::{Sources, normalise};
use anml_workbench::report::{Heading, Reporter};
use anml_workbench::status::{Status, status};

use super::require_claims;
use crate::args::{Format, LimitArgs, Reading, reporter};
use crate::certificates::{Folder, file_name};
use crate::errors::refuse;
use crate::files::read_file;
use crate::parallel;
use crate::reading::read_with;

#[derive(clap::Args)]
pub struct Args {
    /// A theory file or a standard theory
    #[arg(value_name = "FILE")]
    theory: PathBuf,
    /// The folder that `check --certificates` wrote
    #[arg(value_name = "DIR")]
    certificates: PathBuf,
    /// Verify only the claims with this label, or on this line if they have none; repeatable
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Print only the claims that are not verified as stated
    #[arg(long, short)]
    quiet: bool,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// How many claims to verify at once [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    limits: LimitArgs,
}

pub fn run(args: &Args) -> io::Result<Status> {
    let only: Vec<String> = args.only.iter().map(|name| normalise(name)).collect();
    let theory: Theory =
        match read_with(&args.theory, &Options { only: only.clone(), ..args.reading.options() })
            .and_then(|theory| require_claims(&only, [&theory].into_iter()).map(|()| theory))
        {
            Ok(theory) => theory,
            Err(refusal) => return Ok(refusal),
        };
    let places: Vec<PathBuf> = match Folder::open(&args.certificates) {
        Ok(folder) => folder.places(&args.theory),
        Err(error) => {
            let refusal: Status = refuse(
                &format!("cannot read the folder `{}`: {error}", args.certificates.display()),
                "write it with `anml check FILE --certificates DIR`",
            );
            // Then every certificate is missing.
            return Ok(if error.kind() == io::ErrorKind::NotFound { Status::Failed } else { refusal });
        }
    };
    let claims: Vec<&Claim> = theory.claims.iter().filter(|claim| is_selected(&claim.name, &only)).collect();
    let (mut reporter, mut out): (Box<dyn Reporter>, io::StdoutLock<'_>) =
        (reporter(args.format, args.quiet), io::stdout().lock());
    reporter
        .file(&mut out, &Heading { name: &args.theory.to_string_lossy(), clash: None, is_unstated: false })?;
    let mut worst: Status = Status::AsStated;
    let cache = SearchCache::default();
    let work = |claim: &&Claim| verify(&theory, claim, &places, args.limits.get(), &cache);
    parallel::in_order(&claims, args.jobs, work, |claim, report: Report| {
        worst = worst.max(status(claim, &report));
        reporter.claim(&mut out, claim, &report)
    })?;
    reporter.finish(&mut out)?;
    Ok(worst)
}

/// Any certificate that the kernel accepts will do, wherever it comes from.
fn verify(theory: &Theory, claim: &Claim, places: &[PathBuf], limits: Limits, cache: &SearchCache) -> Report {
    let mut report: Report =
        unverified("the certificate is missing; write it with `anml check --certificates`".to_owned());
    for path in places.iter().map(|place| place.join(file_name(claim))).filter(|path| path.is_file()) {
        report = verify_file(theory, claim, &path, limits, cache);
        if !matches!(report.verdict, Verdict::Unknown(_)) {
            break;
        }
    }
    report
}

fn verify_file(theory: &Theory, claim: &Claim, path: &Path, limits: Limits, cache: &SearchCache) -> Report {
    let mut sources: Sources = Sources::default();
    match read_file(path).map(|bytes| sources.add("certificate", &bytes)) {
        Ok(Ok(file)) => {
            anml_prover::certificate::verify(theory, claim, &sources.get(file).text, limits, cache)
        }
        Ok(Err(error)) => unverified(format!("the certificate is damaged: {}", error.message)),
        Err(error) => unverified(format!("the certificate cannot be read: {error}")),
    }
}

fn unverified(reason: String) -> Report {
    let verdict: Verdict = Verdict::Unknown(Unknown::Certificate(reason));
    Report { verdict, warnings: Vec::new(), time: Duration::ZERO, evidence: None }
}
