//! Reads the theories that a command names, and reports their errors.

use std::path::Path;

use anml_elaborate::{BadInput, Options, Origin, Theory, read_theory};
use anml_syntax::Sources;
use anml_syntax::lines::split_lines;
use anml_workbench::import::is_for_import;
use anml_workbench::library::standard_text;
use anml_workbench::refusal::{Refusal, require_parameters};
use anml_workbench::selection::Selected;
use anml_workbench::status::Status;

use crate::errors::reported;
use crate::files::read_file;
use crate::watchdog::guarded;

/// An argument that starts with this names a standard theory, whatever files there are.
const STANDARD_PREFIX: &str = "std:";

/// Finds the file or the standard theory that an argument names, and refuses one that names both.
pub fn origin_named(argument: &Path) -> Result<Origin, Refusal> {
    let name = argument.to_string_lossy();
    if let Some(name) = name.strip_prefix(STANDARD_PREFIX) {
        return Ok(Origin::Standard(name.to_owned()));
    }
    if is_for_import(argument) {
        let help: String = format!(
            "translate it first: `anml import {name} > {}`",
            argument.with_extension("anml").display()
        );
        return Err(Refusal::new(format!("`{name}` is a protocol in another language, and no theory"), help));
    }
    if argument.extension().is_some() || name.contains(std::path::is_separator) {
        return Ok(Origin::File(argument.to_owned()));
    }
    if let Some(standard) = standard_text(&name) {
        let namesakes = [argument.to_owned(), argument.with_extension("anml")];
        if let Some(file) = namesakes.iter().find(|file| file.is_file() && !is_copy_of(file, standard)) {
            return Err(ambiguity(&name, "file", file));
        }
    }
    Ok(if argument.is_file() {
        Origin::File(argument.to_owned())
    } else {
        Origin::Standard(name.into_owned())
    })
}

/// The same, with the refusal reported.
pub fn locate(argument: &Path) -> Result<Origin, Status> {
    origin_named(argument).map_err(reported)
}

fn is_copy_of(file: &Path, text: &str) -> bool {
    let Ok(bytes) = read_file(file) else { return false };
    let (decoded, ..) = encoding_rs::UTF_8.decode(&bytes);
    split_lines(&decoded).eq(split_lines(text))
}

/// Refuses the name of a standard theory that a local file or folder has too.
pub fn ambiguity(name: &str, kind: &str, local: &Path) -> Refusal {
    let local = local.display();
    Refusal::new(
        format!("`{name}` names both a standard theory and the {kind} `./{local}`"),
        format!("write `./{local}` for the {kind}, or `{STANDARD_PREFIX}{name}` for the standard theory"),
    )
}

/// Reads a file or a standard theory, and reports its errors.
pub fn read(origin: &Origin, options: &Options<'_>) -> Result<Theory, Status> {
    read_into(&mut Sources::default(), origin, options)
}

/// The same, for a caller that needs the texts too.
pub fn read_into(sources: &mut Sources, origin: &Origin, options: &Options<'_>) -> Result<Theory, Status> {
    read_by(sources, options, |sources| read_theory(sources, origin, options))
}

/// Reads without the watchdog, for a command that goes on after a reading has passed its limits.
pub fn read_unguarded(origin: &Origin, options: &Options<'_>) -> Result<Theory, Status> {
    let mut sources = Sources::default();
    read_theory(&mut sources, origin, options).map_err(|bad| reported(Refusal::of_input(sources, bad)))
}

/// Runs a way to read within the limits of `options`, and reports its errors.
pub fn read_by<T>(
    sources: &mut Sources,
    options: &Options<'_>,
    read: impl FnOnce(&mut Sources) -> Result<T, BadInput>,
) -> Result<T, Status> {
    guarded(options.allowance, "the theory was not read to its end", || read(sources))
        .map_err(|bad| reported(Refusal::of_input(std::mem::take(sources), bad)))
}

/// Reads the only theory of a command, which must have each `param` that is set.
pub fn read_with(argument: &Path, options: &Options<'_>) -> Result<Theory, Status> {
    let theory: Theory = read(&locate(argument)?, options)?;
    require_parameters(options, [&theory]).map(|()| theory).map_err(reported)
}

/// Reads a theory for the claim that has this label, or is on this line.
pub fn read_claim(argument: &Path, name: &str, options: Options<'_>) -> Result<Selected, Status> {
    let options: Options<'_> = Selected::options(name, options);
    Selected::new(read_with(argument, &options)?, &options).map_err(reported)
}
