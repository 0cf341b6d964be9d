//! Makes sure that a state diagram which `anml draw` writes can be imported with the same runs.
//!
//! The picture is read back. If its arrows say all, it stays as it is, and can be edited. Otherwise it gets as few
//! of the theory's declarations in comments as will do.

mod likeness;
mod lines;

use anml_elaborate::{Options, Theory};
use anml_prover::Limits;
use anml_syntax::{FileId, Sources};

use super::diagram::{CHECKSUM, DECLARATION, Diagram, INCOMPLETE, in_plain_file};
use super::states;
use lines::{Line, Need, protocol_lines};

/// Returns the Mermaid text of a picture of `theory` with the comments that it needs.
pub fn complete_picture(
    picture: String,
    theory: &Theory,
    sources: &Sources,
    options: &Options<'_>,
    limits: Limits,
) -> String {
    let options: Options<'_> = options.clone().without_claims();
    let lines: Vec<Line> = protocol_lines(sources, &options, theory.has_agent_blocks());
    let with_comments = |need: Need| -> String {
        let kept = lines.iter().filter(|line| line.need <= need);
        [picture.clone()]
            .into_iter()
            .chain(kept.map(|line| format!("  %% {DECLARATION}: {}\n", escaped(&line.text))))
            .collect()
    };
    let mut attempts: Vec<String> = [Need::Always, Need::ForData, Need::ForActions].map(with_comments).into();
    attempts.dedup();
    let is_same = |text: &String| {
        read_back(text, &options).is_some_and(|copy| likeness::has_same_runs(theory, &copy, limits))
    };
    let editable: Option<String> = attempts.into_iter().filter(|_| !theory.is_staged()).find(is_same);
    let whole = || {
        let checksum: String = with_diagram(&picture, |_, diagram| states::checksum(diagram).ok())?;
        let text: String = format!("{}  %% {CHECKSUM}: {checksum}\n", with_comments(Need::ForRules));
        read_back(&text, &options).filter(|copy| likeness::has_same_moves(theory, copy)).map(|_| text)
    };
    editable
        .or_else(whole)
        .unwrap_or_else(|| format!("{picture}  %% {INCOMPLETE}: this picture cannot be imported\n"))
}

fn with_diagram<T>(text: &str, look: impl FnOnce(&Sources, &Diagram<'_>) -> Option<T>) -> Option<T> {
    let mut sources = Sources::default();
    let file: FileId = sources.add_text("", text.to_owned());
    look(&sources, in_plain_file(&sources, file).ok()?.first()?)
}

fn read_back(text: &str, options: &Options<'_>) -> Option<Theory> {
    with_diagram(text, |sources, diagram| states::translate(sources, diagram).ok()?.read(options).ok())
}

/// A diagram is often pasted into a page, where `<a>p` would be a tag and `&amp` a character.
fn escaped(text: &str) -> String {
    let next = text.chars().skip(1).chain([' ']);
    let is_markup = |c: char, next: char| matches!(c, '<' | '&') && !" -=".contains(next);
    text.chars()
        .zip(next)
        .map(|(c, next)| if is_markup(c, next) { format!("#{};", c as u32) } else { c.to_string() })
        .collect()
}
