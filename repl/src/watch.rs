//! Runs a check again whenever one of its files changes.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anml_syntax::tree::{DeclarationKind, Import, Tree};
use anml_syntax::{Sources, parse_theory};
use anml_workbench::status::Status;

use crate::files::{Stamp, read_file, stamp};

const POLL: Duration = Duration::from_millis(100);
const CLEAR_SCREEN: &str = "\x1b[2J\x1b[H";

static HAS_CHANGED: AtomicBool = AtomicBool::new(false);

/// The `theories` and all that they import, missing files included.
fn stamps(mut pending: Vec<PathBuf>) -> BTreeMap<PathBuf, Stamp> {
    let mut stamps: BTreeMap<PathBuf, Stamp> = BTreeMap::new();
    while let Some(path) = pending.pop() {
        let mut sources = Sources::default();
        let is_new =
            stamps.insert(path.canonicalize().unwrap_or_else(|_| path.clone()), stamp(&path)).is_none();
        if is_new && let Ok(Ok(file)) = read_file(&path).map(|bytes| sources.add("", &bytes)) {
            for declaration in parse_theory(&sources, file, &mut Tree::default()).declarations {
                if let DeclarationKind::Import(Import { name, is_file: true, .. }) = declaration.kind {
                    pending.push(path.with_file_name("").join(&*name.text));
                }
            }
        }
    }
    stamps
}

/// `check` is given a flag that a change sets, so that it can give up. This ends only on an error.
pub fn repeat(
    theories: impl Fn() -> Vec<PathBuf> + Clone + Send + 'static,
    check: impl Fn(&'static AtomicBool) -> io::Result<Status>,
) -> io::Result<Status> {
    loop {
        HAS_CHANGED.store(false, Ordering::Relaxed);
        let listed = theories();
        let theories = theories.clone();
        let stamps: BTreeMap<PathBuf, Stamp> = stamps(listed.clone());
        let watcher: std::thread::JoinHandle<()> = std::thread::spawn(move || {
            while theories() == listed && stamps.iter().all(|(path, old)| stamp(path) == *old) {
                std::thread::sleep(POLL);
            }
            HAS_CHANGED.store(true, Ordering::Relaxed);
        });
        if io::stdout().is_terminal() {
            write!(io::stdout(), "{CLEAR_SCREEN}")?;
        }
        match check(&HAS_CHANGED) {
            Err(error) if error.kind() != io::ErrorKind::Interrupted => return Err(error),
            Err(_) => {}
            Ok(_) => writeln!(io::stderr(), "Watching for changes; Ctrl-C ends this.")?,
        }
        watcher.join().expect("watching does not panic");
        // An editor may save in several steps.
        std::thread::sleep(POLL);
    }
}
