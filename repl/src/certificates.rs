//! Folders of certificates: one folder for each theory, and in it one file for each claim.

use std::io;
use std::path::{Path, PathBuf};

use anml_elaborate::{Claim, Origin, Theory};
use anml_prover::Report;
use anml_workbench::status::Status;

use crate::errors::refuse;
use crate::writing::write_output;

/// In bytes, of the readable part of a name.
const MAX_NAME: usize = 64;

/// Names that Windows keeps for devices, once any digit at the end is gone.
const DEVICES: [&str; 6] = ["con", "prn", "aux", "nul", "com", "lpt"];

/// Where `check --certificates` writes, and `verify` reads.
pub struct Folder {
    /// Without links or `..`.
    path: PathBuf,
}

impl Folder {
    /// Reports why, if it cannot be made.
    pub fn create(path: &Path) -> Result<Self, Status> {
        std::fs::create_dir_all(path)
            .and_then(|()| Self::open(path))
            .map_err(|error| unwritable(path, &error))
    }

    pub fn open(path: &Path) -> io::Result<Self> {
        path.read_dir()?;
        Ok(Self { path: path.canonicalize()? })
    }

    /// Keeps the evidence for a claim of the theory from `origin`. Reports why, if it cannot.
    pub fn save(
        &self,
        origin: &Origin,
        theory: &Theory,
        claim: &Claim,
        report: &Report,
    ) -> Result<(), Status> {
        let Some(text) = anml_prover::certificate::to_json(theory, claim, report) else { return Ok(()) };
        let folder: PathBuf = self.path.join(self.name_of_theory(origin));
        let path: PathBuf = folder.join(file_name(theory, claim));
        let written = std::fs::create_dir_all(&folder).and_then(|()| write_output(&path, &text));
        written.map_err(|error| unwritable(&path, &error))
    }

    /// Lists the files that may be the certificate of a claim.
    pub fn find(&self, origin: &Origin, theory: &Theory, claim: &Claim) -> Vec<PathBuf> {
        let name = file_name(theory, claim);
        self.places(origin).iter().map(|place| place.join(&name)).filter(|path| path.is_file()).collect()
    }

    /// The folders that may hold the certificates of a theory. If either has been moved or renamed,
    /// those are its namesakes', or else the only one, or else this folder itself.
    fn places(&self, origin: &Origin) -> Vec<PathBuf> {
        let name: String = self.name_of_theory(origin);
        let entries = self.path.read_dir().into_iter().flatten().flatten();
        let mut all: Vec<String> = entries
            .filter(|entry| entry.path().is_dir())
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect();
        all.sort_unstable();
        let namesakes: Vec<&String> =
            all.iter().filter(|other| other.split('_').next() == name.split('_').next()).collect();
        match (&namesakes[..], &all[..]) {
            _ if all.contains(&name) => vec![self.path.join(name)],
            ([], [only]) => vec![self.path.join(only)],
            ([], _) => vec![self.path.clone()],
            _ => namesakes.into_iter().map(|namesake| self.path.join(namesake)).collect(),
        }
    }

    /// A file is told from its namesakes by the way to it from here, so both can move together.
    fn name_of_theory(&self, origin: &Origin) -> String {
        let file: PathBuf = match origin {
            Origin::Standard(name) | Origin::Text { name, .. } => return slug(name),
            Origin::File(path) => path.canonicalize().unwrap_or_else(|_| path.clone()),
        };
        let way: PathBuf = pathdiff::diff_paths(&file, &self.path).unwrap_or_else(|| file.clone());
        let way: Vec<_> = way.iter().map(|part| part.to_string_lossy()).collect();
        tagged(&file.file_stem().unwrap_or_default().to_string_lossy(), &way.join("/"))
    }
}

fn unwritable(path: &Path, error: &io::Error) -> Status {
    refuse(
        &format!("cannot write `{}`: {error}", path.display()),
        "give --certificates a folder that you can write to",
    )
}

/// A claim without a label is named by its text, since its line changes with any edit above it. A default
/// claim leaves its name to a written one that has it as a label.
fn file_name(theory: &Theory, claim: &Claim) -> String {
    let name: &str = &claim.name;
    let written = theory.claims.iter().filter(|other| !other.is_default).map(|other| &other.name);
    if claim.is_default && written.chain(&theory.skipped).any(|other| other == name) {
        format!("{}.json", tagged("default", name))
    } else if !claim.has_label {
        format!("{}.json", tagged("claim", &claim.statement))
    } else if slug(name) == name && !DEVICES.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit())) {
        format!("{name}.json")
    } else {
        format!("{}.json", tagged(name, name))
    }
}

/// Only characters that every file system keeps, and tells apart.
fn slug(name: &str) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' };
    name.chars().take(MAX_NAME).map(plain).collect::<String>().trim_matches('-').to_owned()
}

fn tagged(name: &str, identity: &str) -> String {
    format!("{}_{}", slug(name), anml_prover::certificate::fingerprint(identity))
}
