//! Translates protocols from other languages into theories.
//!
//! What comes out is ordinary text, which is read and checked as any other. So nothing here is trusted.

mod bspl;
mod claims;
mod cursor;
mod draft;
mod flow;
mod growth;
mod limits;
mod mermaid;
mod name_errors;
mod names;
mod reach;
mod request;
mod scribble;
mod selection;

use std::path::Path;

use anml_elaborate::BadInput;
use anml_syntax::lines::split_lines;
use anml_syntax::{FileId, Source, Sources};

use draft::Draft;
pub(crate) use mermaid::complete_picture;
pub use request::Request;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Language {
    Bspl,
    Scribble,
    Mermaid,
    Markdown,
}

/// Returns the theory of one protocol in `file`. The files that it imports are added to `sources`.
pub fn import(sources: &mut Sources, file: FileId, request: &Request<'_>) -> Result<String, BadInput> {
    let draft: Draft<'_> = match language(sources.get(file))? {
        Language::Bspl => bspl::translate(sources, file, request.protocol)?,
        Language::Scribble => scribble::translate(sources, file, request)?,
        Language::Mermaid => mermaid::translate(sources, mermaid::in_plain_file(sources, file)?, request)?,
        Language::Markdown => mermaid::translate(sources, mermaid::in_markdown(sources, file)?, request)?,
    };
    draft.read(request.options).map(|_| draft.text())
}

/// Tells whether the ending of a file's name says that it is in one of the other languages.
pub fn is_for_import(path: &Path) -> bool {
    by_ending(path).is_some_and(|language| language != Language::Markdown)
}

fn by_ending(path: &Path) -> Option<Language> {
    match &*path.extension()?.to_string_lossy().to_lowercase() {
        "bspl" => Some(Language::Bspl),
        "scr" | "scribble" | "nuscr" => Some(Language::Scribble),
        "mmd" | "mermaid" => Some(Language::Mermaid),
        "md" | "markdown" | "mdx" => Some(Language::Markdown),
        _ => None,
    }
}

/// The ending of the file's name says, or else the words that no text in that language can lack.
fn language(Source { name, text, .. }: &Source) -> Result<Language, BadInput> {
    let has = |word: &str| text.split_whitespace().any(|it| it.starts_with(word));
    let is_fence = |line: &str| {
        (line.contains("```") || line.contains("~~~")) && line.to_lowercase().contains("mermaid")
    };
    let is_fenced: bool = split_lines(text).any(is_fence);
    // As `sequenceDiagram`, `stateDiagram` and a `%%` comment do.
    let opens_as_diagram: bool = text.trim_start().starts_with(['s', '%']);
    match by_ending(Path::new(name)) {
        Some(language @ (Language::Bspl | Language::Scribble)) => Ok(language),
        // People save a diagram with its fence as `.mmd`, and without one as `.md`.
        _ if is_fenced => Ok(Language::Markdown),
        Some(Language::Markdown) if !opens_as_diagram => Ok(Language::Markdown),
        _ if has("sequenceDiagram") || has("stateDiagram") => Ok(Language::Mermaid),
        Some(language) => Ok(language),
        None if has("global") && has("protocol") => Ok(Language::Scribble),
        None if has("roles") && has("parameters") => Ok(Language::Bspl),
        None => Err(BadInput::Unreadable {
            message: format!("`{name}` is in no language that anml imports"),
            help: "it reads BSPL (.bspl), Scribble (.scr) and Mermaid (.mmd, or inside .md)".to_owned(),
        }),
    }
}
