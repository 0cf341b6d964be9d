//! What `check` and `verify` share: they read many theories, and report on each claim in order.

use std::collections::HashSet;
use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use anml_elaborate::{Claim, FileSource, Options, Origin, Theory};
use anml_prover::Limits;
use anml_syntax::normalise;
use anml_workbench::flags::{LimitArgs, RangedReading};
use anml_workbench::library::standard_text;
use anml_workbench::refusal::{Refusal, require_parameters};
use anml_workbench::report::Reporter;
use anml_workbench::selection::require_claims;
use anml_workbench::status::{Assessment, Assessor, Status, TheoryAssessment};

use crate::errors::{refuse, refuse_range, reported};
use crate::files::Disk;
use crate::folders::theories_under;
use crate::gauges::GAUGES;
use crate::progress::Progress;
use crate::reading::{ambiguity, locate, read, read_unguarded};
use crate::reporting::{Format, report_file, reporter};
use crate::{parallel, terminal};

#[derive(clap::Args)]
#[group(id = "batch")]
pub struct Args {
    /// Take only the claims with this label, or on this line if they have none; repeatable
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Print only the claims that are not as stated, or that have a warning
    #[arg(long, short)]
    quiet: bool,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Fail if there is any warning
    #[arg(long)]
    deny_warnings: bool,
    /// The cores to use; any beyond one for each claim race differently tuned searches [default: one for
    /// each claim, as far as there are cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    reading: RangedReading,
    #[command(flatten)]
    pub limits: LimitArgs,
}

/// A theory that has been read.
pub struct File {
    /// The name that it is reported under.
    name: String,
    pub origin: Origin,
    pub theory: Theory,
}

/// The way in which a command comes by its verdicts.
pub trait Method: Sync {
    /// Tells whether the command looks for warnings about acts and protocols even if they are not denied.
    const WARNS_UNASKED: bool;

    fn decide<'a>(&self, file: &File, assessor: &Assessor<'a>, claim: &'a Claim) -> Assessment<'a>;

    /// Keeps the evidence for a verdict. Reports why, if it cannot.
    fn keep(&self, _file: &File, _assessment: &Assessment<'_>) -> Result<(), Status> {
        Ok(())
    }
}

/// What the theories are read for.
#[derive(Clone, Copy)]
pub struct Purpose {
    pub is_for_certificates: bool,
    /// Whether the command waits for changes afterwards, so that no file may end it.
    pub is_watching: bool,
}

/// The theories of one run.
pub struct Batch<'a> {
    args: &'a Args,
    only: Vec<String>,
    files: Vec<File>,
    /// The names of those that could not be read, which has been reported.
    unreadable: Vec<String>,
    /// The worst that reading them gave.
    status: Status,
}

/// A claim of a file, or else the file itself, which comes first.
struct Task<'a> {
    file: &'a File,
    assessor: &'a Assessor<'a>,
    claim: Option<&'a Claim>,
}

enum Outcome<'a> {
    File(TheoryAssessment),
    Claim { assessment: Box<Assessment<'a>>, kept: Result<(), Status> },
}

impl<'a> Batch<'a> {
    /// Reads the theories that the `arguments` name, each once. One that cannot be read stops no other.
    pub fn read(arguments: &[PathBuf], args: &'a Args, purpose: Purpose) -> Result<Self, Status> {
        let Purpose { is_for_certificates, is_watching } = purpose;
        let read = if is_watching { read_unguarded } else { read };
        let only: Vec<String> = args.only.iter().map(|name| normalise(name)).collect();
        let options = Options {
            only: only.clone(),
            is_for_certificates,
            ..args.reading.options(args.limits.get(GAUGES), &Disk).map_err(reported)?
        };
        let mut batch =
            Self { args, only, files: Vec::new(), unreadable: Vec::new(), status: Status::AsStated };
        let mut seen = HashSet::new();
        for argument in arguments {
            for found in origins_at(argument) {
                let name = match &found {
                    Ok(Origin::File(path)) => path.to_string_lossy().into_owned(),
                    _ => argument.to_string_lossy().into_owned(),
                };
                if found.as_ref().is_ok_and(|origin| !seen.insert(identity(origin))) {
                    continue;
                }
                match found.and_then(|origin| Ok((read(&origin, &options)?, origin))) {
                    Ok((theory, origin)) => batch.files.push(File { name, origin, theory }),
                    Err(status) => {
                        batch.unreadable.push(name);
                        batch.status = batch.status.max(status);
                    }
                }
            }
        }
        // A name may be missing only because its file could not be read.
        if batch.unreadable.is_empty() {
            let theories = || batch.files.iter().map(|file| &file.theory);
            require_parameters(&options, theories()).map_err(reported)?;
            require_claims(&batch.only, theories()).map_err(reported)?;
        }
        Ok(batch)
    }

    /// Gives the status of the reading alone.
    pub fn status(&self) -> Status {
        self.status
    }

    /// Decides the claims in parallel, and reports them in order.
    pub fn run(&self, method: &impl Method, limits: Limits) -> io::Result<Status> {
        let count: usize = self.files.iter().map(|file| file.theory.claims.len()).sum();
        let finds_parties: bool = self.args.format == Format::Text && !self.args.quiet;
        let limits = Limits { threads: parallel::share(self.args.jobs, count), finds_parties, ..limits };
        let assessor_of = |file| Assessor::new(file, limits).denying_warnings(self.args.deny_warnings);
        let assessors: Vec<_> = self.files.iter().map(|file| assessor_of(&file.theory)).collect();
        let mut reporter = reporter(self.args.format, self.args.quiet);
        self.unreadable.iter().for_each(|name| reporter.unreadable(name));
        let progress = Progress::new(count, "claims");
        let mut worst = self.status();
        let mut is_range_told = false;
        let work = |task| self.work(task, method, &progress);
        parallel::in_order(&self.tasks(&assessors), self.args.jobs, work, |task, outcome| {
            if limits.stop.is_some_and(|stop| stop.load(Ordering::Relaxed)) {
                return Err(io::ErrorKind::Interrupted.into());
            }
            let report = || deliver(&mut *reporter, task.file, &outcome, &mut is_range_told);
            worst = worst.max(progress.suspend(report)?);
            Ok(())
        })?;
        drop(progress);
        reporter.finish(&mut terminal::stdout())?;
        Ok(if count == 0 && worst < Status::Failed && self.unreadable.is_empty() {
            reported(Refusal::nothing_to_check())
        } else {
            worst
        })
    }

    fn tasks(&'a self, assessors: &'a [Assessor<'a>]) -> Vec<Task<'a>> {
        let mut tasks = Vec::new();
        for (file, assessor) in self.files.iter().zip(assessors) {
            if self.only.is_empty() || !file.theory.claims.is_empty() {
                tasks.push(Task { file, assessor, claim: None });
            }
            tasks.extend(file.theory.claims.iter().map(|claim| Task { file, assessor, claim: Some(claim) }));
        }
        tasks
    }

    fn work<M: Method>(&self, task: &Task<'a>, method: &M, progress: &Progress) -> Outcome<'a> {
        let &Task { file, assessor, claim } = task;
        let Some(claim) = claim else {
            let warns = self.only.is_empty() && (M::WARNS_UNASKED || self.args.deny_warnings);
            return Outcome::File(if warns { assessor.assess_theory() } else { assessor.assess_axioms() });
        };
        let mut assessment = progress.during(&claim.name, || method.decide(file, assessor, claim));
        let kept = method.keep(file, &assessment);
        assessment.report.drop_evidence();
        Outcome::Claim { assessment: Box::new(assessment), kept }
    }
}

/// Reports an outcome. A variable that leaves its range spoils all claims of its file, and is told of once.
fn deliver(
    reporter: &mut dyn Reporter,
    file: &File,
    outcome: &Outcome<'_>,
    is_range_told: &mut bool,
) -> io::Result<Status> {
    match outcome {
        Outcome::File(assessment) => {
            *is_range_told = false;
            report_file(reporter, &file.name, assessment)
        }
        Outcome::Claim { assessment, kept } => {
            *is_range_told = *is_range_told || refuse_range(&assessment.report).is_some();
            reporter.claim(&mut terminal::stdout(), assessment)?;
            Ok(kept.err().unwrap_or_else(|| assessment.status()))
        }
    }
}

fn identity(origin: &Origin) -> Origin {
    match origin {
        Origin::File(path) => Origin::File(Disk.identity(path)),
        other => other.clone(),
    }
}

/// Lists the theories under a folder, or else the one that the argument names. Each fault is reported.
fn origins_at(argument: &Path) -> Vec<Result<Origin, Status>> {
    if !argument.is_dir() {
        return vec![locate(argument)];
    }
    let name = argument.to_string_lossy();
    let found = theories_under(argument);
    let unreadable =
        |error: walkdir::Error| refuse(&error.to_string(), "check the folder's links and permissions");
    match (standard_text(&name), found.is_empty()) {
        (Some(_), true) => vec![locate(argument)],
        (Some(_), false) => vec![Err(reported(ambiguity(&name, "folder", argument)))],
        (None, true) => vec![Err(refuse(
            &format!("there is no theory under `{name}`"),
            "the name of a theory file ends in `.anml`",
        ))],
        (None, false) => found.into_iter().map(|path| path.map(Origin::File).map_err(unreadable)).collect(),
    }
}
