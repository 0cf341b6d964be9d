//! `anml check`.

use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use anml_elaborate::{Claim, Options, Theory, Warning, is_selected};
use anml_prover::{Limits, Report, SearchCache};
use anml_syntax::normalise;
use anml_workbench::report::{Heading, Reporter};
use anml_workbench::status::{Status, status};
use walkdir::WalkDir;

use super::require_claims;
use crate::args::{Format, LimitArgs, Reading, reporter};
use crate::certificates::Folder;
use crate::checking::{inconsistency, refuse_range};
use crate::errors::{refuse, require_parameters};
use crate::progress::Progress;
use crate::reading::read;
use crate::{parallel, watch};

#[derive(clap::Args)]
pub struct Args {
    /// Theory files, folders of them, or names of standard theories
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Check only the claims with this label, or on this line if they have none; repeatable
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Print only the claims that are not as stated, or that have a warning
    #[arg(long, short)]
    quiet: bool,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// The cores to use; any beyond one for each claim race differently tuned searches [default: one for
    /// each claim, as far as there are cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Write each proof or countermodel into this folder, for `anml verify`
    #[arg(long, value_name = "DIR")]
    certificates: Option<PathBuf>,
    /// Check again whenever a file changes
    #[arg(long)]
    watch: bool,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    limits: LimitArgs,
}

struct File {
    name: String,
    theory: Theory,
    cache: SearchCache,
    inconsistency: OnceLock<Option<Warning>>,
}

impl File {
    fn inconsistency(&self, limits: Limits) -> Option<&Warning> {
        self.inconsistency.get_or_init(|| inconsistency(&self.theory, limits)).as_ref()
    }
}

/// A claim of a file, or else the file itself, which comes first.
type Task<'a> = (&'a File, Option<&'a Claim>);

enum Outcome<'a> {
    /// With the warnings about its protocol.
    File(Vec<Warning>),
    Claim(&'a Claim, Status, Box<Report>),
}

pub fn run(args: &Args) -> io::Result<Status> {
    if !args.watch {
        return check_once(args, None);
    }
    let paths: Vec<PathBuf> = args.paths.clone();
    let theories = move || paths.iter().flat_map(|path| files_at(path)).flatten().collect();
    watch::repeat(theories, |stop| check_once(args, Some(stop)))
}

fn check_once(args: &Args, stop: Option<&'static AtomicBool>) -> io::Result<Status> {
    let mut reporter: Box<dyn Reporter> = reporter(args.format, args.quiet);
    let only: Vec<String> = args.only.iter().map(|name| normalise(name)).collect();
    let (files, worst): (Vec<File>, Status) =
        read_all(args, &Options { only: only.clone(), ..args.reading.options() }, &mut *reporter);
    // A name may be missing only because its file could not be read.
    if worst == Status::AsStated
        && let Err(refusal) = require_selection(args, &only, &files)
    {
        return Ok(refusal);
    }
    let mut tasks: Vec<Task<'_>> = Vec::new();
    for file in &files {
        let mut claims = file.theory.claims.iter().filter(|claim| is_selected(&claim.name, &only)).peekable();
        tasks.extend((only.is_empty() || claims.peek().is_some()).then_some((file, None)));
        tasks.extend(claims.map(|claim| (file, Some(claim))));
    }
    Ok(worst.max(check_all(args, stop, &tasks, &mut *reporter)?))
}

fn check_all<'a>(
    args: &Args,
    stop: Option<&'static AtomicBool>,
    tasks: &[Task<'a>],
    reporter: &mut dyn Reporter,
) -> io::Result<Status> {
    let folder: Option<Folder> = match args.certificates.as_deref().map(Folder::create).transpose() {
        Ok(folder) => folder,
        Err(refusal) => return Ok(refusal),
    };
    let claims: usize = tasks.iter().filter(|task| task.1.is_some()).count();
    let limits: Limits = Limits { threads: parallel::share(args.jobs, claims), stop, ..args.limits.get() };
    let mut out: io::StdoutLock<'_> = io::stdout().lock();
    let progress: Progress = Progress::new(claims, "claims");
    let work = |&(file, claim): &Task<'a>| {
        let Some(claim) = claim else {
            file.inconsistency(limits);
            return Outcome::File(if args.only.is_empty() {
                anml_prover::protocol_warnings(&file.theory, limits)
            } else {
                Vec::new()
            });
        };
        let report: Report = progress
            .during(&claim.name, || anml_prover::check_with_cache(&file.theory, claim, limits, &file.cache));
        let unsaved: Option<Status> =
            folder.as_ref().and_then(|folder| folder.save(&file.name, &file.theory, claim, &report).err());
        // Evidence is large, and reports may wait for their turn.
        Outcome::Claim(
            claim,
            unsaved.unwrap_or_else(|| status(claim, &report)),
            Box::new(Report { evidence: None, ..report }),
        )
    };
    let mut worst: Status = Status::AsStated;
    let mut is_range_told: bool = false;
    parallel::in_order(tasks, args.jobs, work, |&(file, _), outcome: Outcome<'_>| {
        progress.suspend(|| match outcome {
            _ if stop.is_some_and(|stop| stop.load(Ordering::Relaxed)) => {
                Err(io::ErrorKind::Interrupted.into())
            }
            Outcome::Claim(claim, status, report) => {
                worst = worst.max(status);
                is_range_told = is_range_told || refuse_range(&report).is_some();
                reporter.claim(&mut out, claim, &report)
            }
            Outcome::File(warnings) => {
                is_range_told = false;
                let clash: Option<&Warning> = file.inconsistency(limits);
                let is_unstated: bool = clash.is_some() && !file.theory.states_inconsistency;
                worst = worst.max(if is_unstated { Status::Failed } else { Status::AsStated });
                reporter.file(&mut out, &Heading { name: &file.name, clash, is_unstated })?;
                reporter.warnings(&mut out, &warnings)
            }
        })
    })?;
    drop(progress);
    reporter.finish(&mut out)?;
    Ok(worst)
}

fn require_selection(args: &Args, only: &[String], files: &[File]) -> Result<(), Status> {
    require_parameters(&args.reading.settings, files.iter().map(|file| &file.theory))?;
    require_claims(only, files.iter().map(|file| &file.theory))
}

/// Reports the theories that cannot be read, and returns the rest.
fn read_all(args: &Args, options: &Options<'_>, reporter: &mut dyn Reporter) -> (Vec<File>, Status) {
    let mut files: Vec<File> = Vec::new();
    let mut worst: Status = Status::AsStated;
    for (given, found) in
        args.paths.iter().flat_map(|path| theories_at(path).into_iter().map(move |found| (path, found)))
    {
        let name: String = found.as_ref().unwrap_or(given).to_string_lossy().into_owned();
        match found.and_then(|path| read(&path, options)) {
            Ok(theory) => files.push(File {
                name,
                theory,
                cache: SearchCache::default(),
                inconsistency: OnceLock::new(),
            }),
            Err(refusal) => {
                reporter.unreadable(&name);
                worst = refusal;
            }
        }
    }
    (files, worst)
}

/// The `.anml` files under a folder, or else the path itself.
fn files_at(path: &Path) -> Vec<walkdir::Result<PathBuf>> {
    if !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    // Editors keep lock files and backups under hidden names.
    let is_visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let is_theory = |path: &PathBuf| {
        path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("anml")) && !path.is_dir()
    };
    let entries = WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_visible);
    entries
        .map(|entry| entry.map(walkdir::DirEntry::into_path))
        .filter(|found| found.as_ref().map_or(true, is_theory))
        .collect()
}

/// The same, with each fault reported.
fn theories_at(path: &Path) -> Vec<Result<PathBuf, Status>> {
    let found: Vec<walkdir::Result<PathBuf>> = files_at(path);
    if found.is_empty() {
        return vec![Err(refuse(
            &format!("there is no theory under `{}`", path.display()),
            "the name of a theory file ends in `.anml`",
        ))];
    }
    found
        .into_iter()
        .map(|found| found.map_err(|error| refuse(&error.to_string(), "check the folder's permissions")))
        .collect()
}
