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
mod names;
mod request;
mod scribble;
mod selection;

use std::path::Path;

use anml_elaborate::BadInput;
use anml_syntax::{FileId, Source, Sources};

use draft::Draft;
pub use mermaid::complete_picture;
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

/// The ending of the file's name says, or else the words that no text in that language can lack.
fn language(Source { name, text, .. }: &Source) -> Result<Language, BadInput> {
    let ending: String = Path::new(name).extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let has = |word: &str| text.split_whitespace().any(|it| it.starts_with(word));
    match &*ending {
        "bspl" => Ok(Language::Bspl),
        "scr" | "scribble" | "nuscr" => Ok(Language::Scribble),
        "mmd" | "mermaid" | "md" | "markdown" | "mdx" if has("```") || has("~~~") => Ok(Language::Markdown),
        "md" | "markdown" | "mdx" if !has("sequenceDiagram") && !has("stateDiagram") => {
            Ok(Language::Markdown)
        }
        "mmd" | "mermaid" => Ok(Language::Mermaid),
        _ if has("```") && text.contains("mermaid") => Ok(Language::Markdown),
        _ if has("sequenceDiagram") || has("stateDiagram") => Ok(Language::Mermaid),
        _ if has("global") && has("protocol") => Ok(Language::Scribble),
        _ if has("roles") && has("parameters") => Ok(Language::Bspl),
        _ => Err(BadInput::Unreadable {
            message: format!("`{name}` is in no language that anml imports"),
            help: "it reads BSPL (.bspl), Scribble (.scr) and Mermaid (.mmd, or inside .md)".to_owned(),
        }),
    }
}
