//! Reads the theories that a command names, and reports their errors.

use std::path::Path;

use anml_elaborate::{Options, Origin, Theory, read_theory};
use anml_syntax::Sources;
use anml_workbench::status::Status;

use crate::errors::{refuse_input, require_parameters};

/// A file if there is one, or else the standard theory of that name.
pub fn locate(path: &Path) -> Origin {
    let name: String = path.to_string_lossy().into_owned();
    let is_bare_name: bool = path.extension().is_none() && !name.contains(std::path::is_separator);
    if is_bare_name && !path.is_file() { Origin::Standard(name) } else { Origin::File(path.to_owned()) }
}

/// Reads a file or a standard theory, and reports its errors.
pub fn read(path: &Path, options: &Options<'_>) -> Result<Theory, Status> {
    let mut sources: Sources = Sources::default();
    read_theory(&mut sources, &locate(path), options).map_err(|bad| refuse_input(&sources, &bad))
}

/// The same, for the only theory of a command.
pub fn read_with(path: &Path, options: &Options<'_>) -> Result<Theory, Status> {
    let theory: Theory = read(path, options)?;
    require_parameters(&options.settings, [&theory].into_iter()).map(|()| theory)
}
