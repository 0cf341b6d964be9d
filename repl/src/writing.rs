//! Writes files whole or not at all.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anml_workbench::status::Status;

use crate::errors::refuse;
use crate::files::input_at;
use crate::terminal;

/// A longer chain of symbolic links is taken for a loop.
const MAX_LINKS: usize = 40;

/// What to do if the file is there already.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfPresent {
    Replace,
    Refuse,
}

/// Writes a command's result to the file of its `-o`, or else to standard output. Returns `status` if that succeeds.
pub fn emit(output: Option<&Path>, text: &str, status: Status) -> io::Result<Status> {
    let Some(path) = output.filter(|&path| path != "-") else {
        return terminal::stdout().write_all(text.as_bytes()).map(|()| status);
    };
    let refusal = |error: io::Error| {
        refuse(&format!("cannot write `{}`: {error}", path.display()), "give -o another name")
    };
    Ok(write_output(path, text.as_bytes()).map_or_else(refusal, |()| status))
}

/// Writes a result of a command, unless that would overwrite one of its inputs.
pub fn write_output(path: &Path, bytes: &[u8]) -> io::Result<()> {
    match input_at(path) {
        Some(input) => {
            Err(io::Error::other(format!("that would overwrite `{}`, which is an input", input.display())))
        }
        None => write_whole(path, bytes, IfPresent::Replace),
    }
}

/// Writes a file so that it is never seen half written. One that is replaced keeps its permissions,
/// and a symbolic link to it stays a link.
pub fn write_whole(path: &Path, bytes: &[u8], if_present: IfPresent) -> io::Result<()> {
    let old = path.metadata().ok().filter(|_| if_present == IfPresent::Replace);
    if let Some(old) = &old {
        if old.permissions().readonly() {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
        }
        // Renaming needs no right to the file itself, so that right is tested here.
        let mut file = OpenOptions::new().write(true).open(path)?;
        if !old.is_file() {
            // A device or a pipe must not be replaced by a file.
            return file.write_all(bytes);
        }
    }
    let path = link_target(path)?;
    // Unlike the default, this leaves the permissions to the umask.
    let mut draft = tempfile::Builder::new()
        .make_in(path.parent().unwrap_or(&path), |path| File::create_new(path))
        .map_err(|error| io::Error::from(error.kind()))?;
    if let Some(old) = old {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file_mut().write_all(bytes)?;
    match if_present {
        IfPresent::Replace => draft.persist(&path)?,
        IfPresent::Refuse => draft.persist_noclobber(&path)?,
    };
    Ok(())
}

/// Follows symbolic links to their end, where there need be no file yet.
fn link_target(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        match path.read_link() {
            Ok(target) => path = path.with_file_name("").join(target),
            Err(_) => return Ok(path),
        }
    }
    Err(io::Error::other("its links form a loop"))
}
