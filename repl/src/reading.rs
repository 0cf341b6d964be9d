//! Reads the theories that a command names, and reports their errors.

use std::path::{Path, PathBuf};

use anml_elaborate::{BadInput, Options, Origin, Theory, read_theory};
use anml_syntax::lines::split_lines;
use anml_syntax::tree::{Declaration, DeclarationKind, Import};
use anml_syntax::{FileId, Source, Sources};
use anml_workbench::import::is_for_import;
use anml_workbench::library::THEORIES;
use anml_workbench::status::Status;

use crate::errors::{refuse, refuse_input, require_parameters};
use crate::files::{is_same_file, read_file};
use crate::watchdog::guarded;

/// The theory of a formula or a session that names none.
pub const DEFAULT_THEORY: &str = "pdl-bi";

/// An argument that starts with this names a standard theory, whatever files there are.
const STANDARD_PREFIX: &str = "std:";

/// Finds the file or the standard theory that an argument names, and refuses one that names both.
pub fn locate(argument: &Path) -> Result<Origin, Status> {
    let name = argument.to_string_lossy();
    if let Some(name) = name.strip_prefix(STANDARD_PREFIX) {
        return Ok(Origin::Standard(name.to_owned()));
    }
    if is_for_import(argument) {
        let help: String = format!(
            "translate it first: `anml import {name} > {}`",
            argument.with_extension("anml").display()
        );
        return Err(refuse(&format!("`{name}` is a protocol in another language, and no theory"), &help));
    }
    if argument.extension().is_some() || name.contains(std::path::is_separator) {
        return Ok(Origin::File(argument.to_owned()));
    }
    if let Some(standard) = standard_text(&name) {
        let namesakes = [argument.to_owned(), argument.with_extension("anml")];
        if let Some(file) = namesakes.iter().find(|file| file.is_file() && !is_copy_of(file, standard)) {
            return Err(refuse_ambiguous(&name, "file", file));
        }
    }
    Ok(if argument.is_file() {
        Origin::File(argument.to_owned())
    } else {
        Origin::Standard(name.into_owned())
    })
}

pub fn standard_text(name: &str) -> Option<&'static str> {
    THEORIES.iter().find(|&&(known, _)| known == name).map(|&(_, text)| text)
}

fn is_copy_of(file: &Path, text: &str) -> bool {
    let Ok(bytes) = read_file(file) else { return false };
    let (decoded, ..) = encoding_rs::UTF_8.decode(&bytes);
    split_lines(&decoded).eq(split_lines(text))
}

/// Refuses the name of a standard theory that a local file or folder has too.
pub fn refuse_ambiguous(name: &str, kind: &str, local: &Path) -> Status {
    let local = local.display();
    refuse(
        &format!("`{name}` names both a standard theory and the {kind} `./{local}`"),
        &format!("write `./{local}` for the {kind}, or `{STANDARD_PREFIX}{name}` for the standard theory"),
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
    read_theory(&mut sources, origin, options).map_err(|bad| refuse_input(&sources, &bad))
}

/// Runs a way to read within the limits of `options`, and reports its errors.
pub fn read_by<T>(
    sources: &mut Sources,
    options: &Options<'_>,
    read: impl FnOnce(&mut Sources) -> Result<T, BadInput>,
) -> Result<T, Status> {
    guarded(options.allowance, "the theory was not read to its end", || read(sources))
        .map_err(|bad| refuse_input(sources, &bad))
}

/// Reads the only theory of a command, which must have each `param` that is set.
pub fn read_with(argument: &Path, options: &Options<'_>) -> Result<Theory, Status> {
    read_with_texts(&mut Sources::default(), argument, options)
}

/// The same, for a caller that needs the texts too.
pub fn read_with_texts(
    sources: &mut Sources,
    argument: &Path,
    options: &Options<'_>,
) -> Result<Theory, Status> {
    let theory = read_into(sources, &locate(argument)?, options)?;
    require_parameters(options, [&theory].into_iter()).map(|()| theory)
}

/// Tells where an imported text came from. A file may have a standard theory's name.
pub fn origin_of(source: &Source) -> Origin {
    if standard_text(&source.name) == Some(&source.text) {
        Origin::Standard(source.name.clone())
    } else {
        Origin::File(PathBuf::from(&source.name))
    }
}

/// Gives what a declaration imports, if it is an import.
pub fn import_origin(sources: &Sources, declaration: &Declaration) -> Option<Origin> {
    let DeclarationKind::Import(import) = &declaration.kind else { return None };
    Some(origin_from(Path::new(&sources.get(declaration.span.file).name), import))
}

/// Gives what an import in the file `importer` names.
pub fn origin_from(importer: &Path, Import { name, is_file, .. }: &Import) -> Origin {
    match is_file {
        true => Origin::File(importer.with_file_name("").join(&*name.text)),
        false => Origin::Standard(name.text.to_string()),
    }
}

/// Finds the text that a declaration imports, if it is an import.
pub fn imported_by(sources: &Sources, declaration: &Declaration) -> Option<FileId> {
    let wanted = import_origin(sources, declaration)?;
    sources.files().find(|&file| match (origin_of(sources.get(file)), &wanted) {
        // Another import may have reached the file first, by another way.
        (Origin::File(path), Origin::File(wanted)) => path == *wanted || is_same_file(&path, wanted),
        (origin, wanted) => origin == *wanted,
    })
}
