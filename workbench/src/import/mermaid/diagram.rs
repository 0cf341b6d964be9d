//! What all Mermaid diagrams have in common: front matter, a heading, comments and a title.

use anml_syntax::{Diagnostic, FileId, Sources, Span};

use super::piece::{Piece, Signs};

/// A comment that starts with this and a colon holds text of the theory.
pub(super) const DECLARATION: &str = "anml";
/// This one says that those comments hold the whole protocol, and for which picture.
pub(super) const CHECKSUM: &str = "anml-checksum";
/// This one says that neither the picture nor the comments do.
pub(super) const INCOMPLETE: &str = "anml-incomplete";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Sequence,
    States,
    Other,
}

pub(in crate::import) struct Diagram<'a> {
    pub(super) kind: Kind,
    /// The word that says which kind it is.
    pub(super) heading: Piece<'a>,
    /// Its own, or else that of the section of Markdown that it stands in.
    pub(super) title: Option<String>,
    /// Those that are neither comments nor about the whole picture.
    pub(super) lines: Vec<Piece<'a>>,
    pub(super) declarations: Vec<Piece<'a>>,
    pub(super) checksum: Option<Piece<'a>>,
    pub(super) incomplete: Option<Piece<'a>>,
}

impl<'a> Diagram<'a> {
    /// `place` is where the diagram starts.
    pub(super) fn read(lines: Vec<Piece<'a>>, place: Span) -> Result<Self, Diagnostic> {
        let mut lines = lines.into_iter().peekable();
        let mut title: Option<String> = None;
        if let Some(opening) = lines.next_if(|line| line.text == "---") {
            let matter: Vec<Piece<'_>> = until(opening, &mut lines, "---")?;
            title =
                matter.iter().find_map(|line| line.strip_prefix("title:")).map(|it| unquoted(&it.shown()));
        }
        let (mut kept, mut declarations, mut checksum, mut incomplete) = (Vec::new(), Vec::new(), None, None);
        while let Some(line) = lines.next() {
            declarations.extend(marked(line, DECLARATION));
            checksum = checksum.or(marked(line, CHECKSUM));
            incomplete = incomplete.or(marked(line, INCOMPLETE));
            let (keyword, rest): (String, Piece<'_>) = line.keyword();
            match &*keyword {
                "%%" if rest.text.starts_with('{')
                    && line.text.starts_with("%%{")
                    && !line.text.contains("}%%") =>
                {
                    _ = until(line, &mut lines, "}%%")?
                }
                "accdescr" if rest.text.starts_with('{') && !line.text.contains('}') => {
                    _ = until(line, &mut lines, "}")?
                }
                "accdescr" | "acctitle" if rest.text.starts_with([':', '{']) => {}
                _ if line.text.starts_with("%%") => {}
                _ => kept.push(line),
            }
        }
        let Some(first) = kept.first_mut() else {
            return Err(Diagnostic::new(
                place,
                "this diagram is empty",
                "start it with `sequenceDiagram` or `stateDiagram-v2`",
            ));
        };
        let heading: Piece<'_> = first.split_statement(Signs::OfStates).0.split_word().0;
        let kind: Kind = match &*heading.text.to_lowercase() {
            "sequencediagram" => Kind::Sequence,
            "statediagram" | "statediagram-v2" => Kind::States,
            _ => Kind::Other,
        };
        *first = first.after(heading.text.len());
        let own_title = kept.iter().find_map(|&line| title_in(line).filter(|_| kind == Kind::Sequence));
        title = own_title.map(Piece::shown).or(title);
        Ok(Self { kind, heading, title, lines: kept, declarations, checksum, incomplete })
    }
}

/// Returns what follows `%% mark:`, however that is spaced.
fn marked<'a>(line: Piece<'a>, mark: &str) -> Option<Piece<'a>> {
    let (word, rest): (Piece<'_>, Piece<'_>) = line.strip_prefix("%%")?.split_once(":")?;
    word.text.eq_ignore_ascii_case(mark).then_some(rest)
}

/// A control character would become a part of some name, unseen.
pub(super) fn require_plain(lines: &[Piece<'_>]) -> Result<(), Diagnostic> {
    let control = |line: &Piece<'_>| {
        let (at, c): (usize, char) = line.text.char_indices().find(|&(_, c)| c.is_control() && c != '\t')?;
        Some(line.after(at).error(
            format!("this line has the control character `{c}`"),
            "remove it; is this a copy of a terminal's output?",
        ))
    };
    lines.iter().find_map(control).map_or(Ok(()), Err)
}

/// Reads a sequence diagram's `title …` or `title: …`.
pub(super) fn title_in(line: Piece<'_>) -> Option<Piece<'_>> {
    let (keyword, rest): (String, Piece<'_>) = line.split_statement(Signs::OfSequence).0.keyword();
    (keyword == "title" && !rest.text.starts_with(['-', '<'])).then(|| rest.strip_prefix(":").unwrap_or(rest))
}

pub(super) fn unquoted(text: &str) -> String {
    let inside = ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote));
    inside.unwrap_or(text).to_owned()
}

/// Takes the lines up to one that ends with `closing`, and returns those before it.
pub(super) fn until<'a>(
    opening: Piece<'a>,
    lines: &mut impl Iterator<Item = Piece<'a>>,
    closing: &str,
) -> Result<Vec<Piece<'a>>, Diagnostic> {
    let mut inside: Vec<Piece<'_>> = Vec::new();
    for line in lines {
        if line.text.to_lowercase().ends_with(closing) {
            return Ok(inside);
        }
        inside.push(line);
    }
    Err(opening.error("this is never closed", format!("close it with `{closing}`")))
}

/// Reads a file that is one diagram.
pub(in crate::import) fn in_plain_file(
    sources: &Sources,
    file: FileId,
) -> Result<Vec<Diagram<'_>>, Diagnostic> {
    let lines: Vec<Piece<'_>> = Piece::lines(file, 0, &sources.get(file).text).collect();
    Diagram::read(lines, Span::new(file, 0..0)).map(|only| vec![only])
}
