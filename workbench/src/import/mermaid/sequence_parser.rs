//! The syntax of a sequence diagram.

use std::vec::IntoIter;

use anml_syntax::{Diagnostic, Span, normalise};
use indexmap::IndexMap;

use super::arrow;
use super::diagram::{title_in, unquoted};
use super::piece::{Piece, Signs, plain_spaces};
use crate::import::flow::Step;
use crate::import::limits::{require_depth, require_parts};

pub(super) struct Sequence {
    /// What each is shown as, by its id.
    pub(super) participants: IndexMap<String, String>,
    pub(super) items: Vec<Item>,
    /// The notes, and the lines that open the parts of blocks.
    pub(super) remarks: Vec<Span>,
}

pub(super) enum Item {
    Message(Step),
    Block(Block),
}

pub(super) struct Block {
    pub(super) kind: BlockKind,
    /// `else` and `and` start further ones.
    pub(super) sections: Vec<Vec<Item>>,
    pub(super) opening: Span,
    pub(super) span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum BlockKind {
    Alt,
    Opt,
    Loop,
    Par,
    Break,
    Critical,
    /// `rect` and `box` only colour what is in them.
    Shade,
}

struct Parser<'a> {
    statements: IntoIter<Piece<'a>>,
    participants: IndexMap<String, String>,
    remarks: Vec<Span>,
}

/// Some items, with the `end`, `else` or the like that follows them.
struct Section<'a> {
    items: Vec<Item>,
    closing: Option<Piece<'a>>,
}

pub(super) fn parse(lines: &[Piece<'_>]) -> Result<Sequence, Diagnostic> {
    let mut statements: Vec<Piece<'_>> = Vec::new();
    for mut rest in lines.iter().copied() {
        while !rest.is_empty() {
            let statement: Piece<'_>;
            (statement, rest) = rest.split_statement(Signs::OfSequence);
            statements.extend((!statement.is_empty()).then_some(statement));
            require_parts(statements.len(), statement.span())?;
        }
    }
    let mut parser =
        Parser { statements: statements.into_iter(), participants: IndexMap::new(), remarks: Vec::new() };
    match parser.section(0)? {
        Section { closing: Some(stray), .. } => Err(stray.error(
            format!("this `{}` belongs to no block", stray.keyword().0),
            "remove it, or open a block before it",
        )),
        Section { items, .. } => {
            Ok(Sequence { participants: parser.participants, items, remarks: parser.remarks })
        }
    }
}

impl<'a> Parser<'a> {
    fn section(&mut self, depth: usize) -> Result<Section<'a>, Diagnostic> {
        let mut items: Vec<Item> = Vec::new();
        while let Some(statement) = self.statements.next() {
            let (keyword, rest): (String, Piece<'_>) = statement.keyword();
            // A participant may be called `Link` or `Note`.
            let is_arrow: bool = ["->", "--", "-)", "-x", "<<-"].iter().any(|it| rest.text.starts_with(it))
                && rest.text.contains(':');
            let kind: BlockKind = match if is_arrow { "" } else { &*keyword } {
                "end" | "else" | "and" | "option" => return Ok(Section { items, closing: Some(statement) }),
                "alt" => BlockKind::Alt,
                "opt" => BlockKind::Opt,
                "loop" => BlockKind::Loop,
                "par" | "par_over" => BlockKind::Par,
                "break" => BlockKind::Break,
                "critical" => BlockKind::Critical,
                "rect" | "box" => BlockKind::Shade,
                other => {
                    items.extend(self.simple_statement(statement, other, rest)?.map(Item::Message));
                    continue;
                }
            };
            require_depth(depth, statement.span())?;
            items.push(Item::Block(self.block(kind, statement, depth + 1)?));
        }
        Ok(Section { items, closing: None })
    }

    fn simple_statement(
        &mut self,
        statement: Piece<'a>,
        keyword: &str,
        rest: Piece<'a>,
    ) -> Result<Option<Step>, Diagnostic> {
        match keyword {
            "participant" | "actor" => self.participant(statement, rest)?,
            "create" if matches!(&*rest.keyword().0, "participant" | "actor") => {
                self.participant(statement, rest.keyword().1)?
            }
            "note" if matches!(&*rest.keyword().0, "over" | "left" | "right") => {
                self.remarks.push(statement.span())
            }
            "link" | "links" | "properties" | "details"
                if rest.split_once(":").is_some_and(|(id, _)| {
                    self.participants.contains_key(id.text) || arrow::read(statement).is_err()
                }) => {}
            "activate" | "deactivate" | "destroy" | "autonumber" if !rest.text.contains(':') => {}
            "title" if title_in(statement).is_some() => {}
            _ => {
                let step: Step = arrow::read(statement)?;
                for id in [&step.sender].into_iter().chain(&step.receivers) {
                    self.participants.entry(id.clone()).or_insert_with(|| unquoted(id));
                }
                return Ok(Some(step));
            }
        }
        Ok(None)
    }

    /// Reads `A`, `A as Alice`, or either with `@{ … }` after the id, which chooses a symbol.
    fn participant(&mut self, statement: Piece<'a>, rest: Piece<'a>) -> Result<(), Diagnostic> {
        let (first, others): (Piece<'_>, Piece<'_>) = match rest.split_once("@{") {
            Some((id, settings)) => (id, settings.split_once("}").map_or(settings, |it| it.1)),
            None => rest.split_word(),
        };
        let (id, shown): (Piece<'_>, Piece<'_>) = match others.keyword() {
            (word, shown) if word == "as" && !shown.is_empty() => (first, shown),
            _ if others.is_empty() => (first, first),
            _ => (rest, rest),
        };
        if id.is_empty() || id.text.contains(['<', '>', ':', ',', '@']) {
            return Err(statement.error(
                "this participant has no proper id",
                "write `participant A`, or `participant A as Any text`",
            ));
        }
        self.participants.insert(plain_spaces(&normalise(id.text)), unquoted(&shown.shown()));
        Ok(())
    }

    fn block(&mut self, kind: BlockKind, opening: Piece<'a>, depth: usize) -> Result<Block, Diagnostic> {
        let name: String = opening.keyword().0;
        let (mut sections, mut last): (Vec<Vec<Item>>, Piece<'_>) = (Vec::new(), opening);
        loop {
            self.remarks.extend((kind != BlockKind::Shade).then(|| last.span()));
            let Section { items, closing } = self.section(depth)?;
            sections.push(items);
            last = closing.ok_or_else(|| {
                opening.error(format!("this `{name}` has no `end`"), "close it with a line `end`")
            })?;
            match (last.keyword(), kind) {
                ((word, rest), _) if word == "end" && !rest.is_empty() => {
                    return Err(rest.error("nothing may follow `end`", "put it on a line of its own"));
                }
                ((word, _), _) if word == "end" => {
                    return Ok(Block {
                        kind,
                        sections,
                        opening: opening.span(),
                        span: opening.span().to(last.span()),
                    });
                }
                ((word, _), BlockKind::Alt) if word == "else" => {}
                ((word, _), BlockKind::Par) if word == "and" => {}
                ((word, _), BlockKind::Critical) if word == "option" => {
                    let message: &str =
                        "an `option` of `critical` cannot be translated, since nothing says when it cuts in";
                    return Err(last.error(message, "say that with `alt`, `opt` or `break`"));
                }
                ((word, _), _) => {
                    let help: &str =
                        "`else` belongs in `alt`, and `and` in `par`; is an `end` missing above?";
                    return Err(last.error(format!("`{word}` cannot stand in `{name}`"), help));
                }
            }
        }
    }
}
