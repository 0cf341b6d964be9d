//! `anml check`.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use anml_elaborate::Claim;
use anml_prover::Limits;
use anml_workbench::status::{Assessment, Assessor, Status};

use super::batch::{self, Batch, File, Method, Purpose};
use crate::certificates::Folder;
use crate::folders::theories_under;
use crate::gauges::GAUGES;
use crate::watch;

#[derive(clap::Args)]
pub struct Args {
    /// Theory files, folders of them, or names of standard theories
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Write each proof or countermodel into this folder, for `anml verify`
    #[arg(long, value_name = "DIR")]
    certificates: Option<PathBuf>,
    /// Check again whenever a file changes
    #[arg(long)]
    watch: bool,
    #[command(flatten)]
    batch: batch::Args,
}

struct Search {
    certificates: Option<Folder>,
}

impl Method for Search {
    const WARNS_UNASKED: bool = true;

    fn decide<'a>(&self, _: &File, assessor: &Assessor<'a>, claim: &'a Claim) -> Assessment<'a> {
        assessor.check(claim)
    }

    fn keep(&self, file: &File, assessment: &Assessment<'_>) -> Result<(), Status> {
        let Some(folder) = &self.certificates else { return Ok(()) };
        folder.save(&file.origin, &file.theory, assessment.claim, &assessment.report)
    }
}

pub fn run(args: &Args) -> io::Result<Status> {
    if !args.watch {
        return check_once(args, None);
    }
    let paths = args.paths.clone();
    let theories = move || paths.iter().flat_map(|path| files_to_watch(path)).collect();
    watch::repeat(theories, |stop| check_once(args, Some(stop)))
}

fn files_to_watch(path: &Path) -> Vec<PathBuf> {
    if path.is_dir() { theories_under(path).into_iter().flatten().collect() } else { vec![path.to_owned()] }
}

fn check_once(args: &Args, stop: Option<&'static AtomicBool>) -> io::Result<Status> {
    let purpose = Purpose { is_for_certificates: args.certificates.is_some(), is_watching: args.watch };
    let batch = match Batch::read(&args.paths, &args.batch, purpose) {
        Ok(batch) => batch,
        Err(refusal) => return Ok(refusal),
    };
    match args.certificates.as_deref().map(Folder::create).transpose() {
        Ok(certificates) => {
            batch.run(&Search { certificates }, Limits { stop, ..args.batch.limits.get(GAUGES) })
        }
        Err(refusal) => Ok(refusal),
    }
}
