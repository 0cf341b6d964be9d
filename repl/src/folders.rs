//! Finds the theory files under a folder.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

/// Lists the `.anml` files under a folder, in the order of their names. Links are followed, and a folder
/// that several links lead to is entered once.
pub fn theories_under(folder: &Path) -> Vec<walkdir::Result<PathBuf>> {
    let mut entered = HashSet::new();
    let is_wanted = |entry: &DirEntry| {
        let path = entry.path();
        if entry.depth() > 0 && is_hidden(path) {
            false
        } else if entry.file_type().is_dir() {
            entered.insert(path.canonicalize().unwrap_or_else(|_| path.to_owned()))
        } else {
            has_theory_ending(path)
        }
    };
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let found = entries.filter_entry(is_wanted).filter_map(|entry| match entry {
        Ok(entry) if entry.file_type().is_dir() => None,
        Ok(entry) => Some(Ok(entry.into_path())),
        Err(error) if is_harmless(&error) => None,
        Err(error) => Some(Err(error)),
    });
    found.collect()
}

/// Editors keep lock files and backups under hidden names.
fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn has_theory_ending(path: &Path) -> bool {
    path.extension().is_some_and(|ending: &OsStr| ending.eq_ignore_ascii_case("anml"))
}

/// Tells whether no theory is missed through an error: it is a link back to a folder that is being read,
/// or a broken link that is not named as a theory.
fn is_harmless(error: &walkdir::Error) -> bool {
    let is_broken_link = |path: &Path| path.is_symlink() && !matches!(path.try_exists(), Ok(true));
    let is_no_theory = |path: &Path| is_hidden(path) || is_broken_link(path) && !has_theory_ending(path);
    error.loop_ancestor().is_some() || error.depth() > 0 && error.path().is_some_and(is_no_theory)
}
