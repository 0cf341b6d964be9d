//! `anml verify`.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anml_elaborate::Claim;
use anml_prover::{Report, Unknown, Verdict};
use anml_syntax::Sources;
use anml_workbench::status::{Assessment, Assessor, Status};

use super::batch::{self, Batch, File, Method, Purpose};
use crate::certificates::Folder;
use crate::errors::refuse;
use crate::files::read_file;
use crate::gauges::GAUGES;

#[derive(clap::Args)]
pub struct Args {
    /// Theory files, folders of them, or names of standard theories
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The folder that `check --certificates` wrote
    #[arg(value_name = "DIR")]
    certificates: PathBuf,
    #[command(flatten)]
    batch: batch::Args,
}

struct Replay {
    certificates: Folder,
}

impl Method for Replay {
    const WARNS_UNASKED: bool = false;

    /// Any certificate that the kernel accepts will do, wherever it comes from.
    fn decide<'a>(&self, file: &File, assessor: &Assessor<'a>, claim: &'a Claim) -> Assessment<'a> {
        let mut last = None;
        for path in self.certificates.find(&file.origin, &file.theory, claim) {
            let assessment = verify_file(assessor, claim, &path);
            if !matches!(assessment.report.verdict, Verdict::Unknown(_)) {
                return assessment;
            }
            last = Some(assessment);
        }
        match last {
            Some(assessment) => assessment,
            None if claim.is_default => assessor.check(claim),
            None => {
                let reason = "the certificate is missing; write it with `anml check --certificates`";
                assessor.assess(claim, unverified(reason.to_owned()))
            }
        }
    }
}

pub fn run(args: &Args) -> io::Result<Status> {
    let purpose = Purpose { is_for_certificates: true, is_watching: false };
    let batch = match Batch::read(&args.paths, &args.batch, purpose) {
        Ok(batch) => batch,
        Err(refusal) => return Ok(refusal),
    };
    match Folder::open(&args.certificates) {
        Ok(certificates) => batch.run(&Replay { certificates }, args.batch.limits.get(GAUGES)),
        Err(error) => {
            let refusal = refuse(
                &format!("cannot read the folder `{}`: {error}", args.certificates.display()),
                "the last argument is the folder that `anml check PATH --certificates DIR` wrote",
            );
            // Without the folder, every certificate is missing.
            let is_missing = error.kind() == io::ErrorKind::NotFound;
            Ok(if is_missing { Status::Failed.max(batch.status()) } else { refusal })
        }
    }
}

fn verify_file<'a>(assessor: &Assessor<'a>, claim: &'a Claim, path: &Path) -> Assessment<'a> {
    let mut sources = Sources::default();
    let reason = match read_file(path).map(|bytes| sources.add("certificate", &bytes)) {
        Ok(Ok(file)) => return assessor.verify(claim, &sources.get(file).text),
        Ok(Err(error)) => format!("the certificate is damaged: {}", error.message),
        Err(error) => format!("the certificate cannot be read: {error}"),
    };
    assessor.assess(claim, unverified(reason))
}

fn unverified(reason: String) -> Report {
    let verdict = Verdict::Unknown(Unknown::Certificate(reason));
    Report::bare(verdict, Vec::new(), Duration::ZERO)
}
