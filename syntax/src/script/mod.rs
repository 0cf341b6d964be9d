//! Proof scripts, `by { tactic, tactic }`.
//!
//! They are taken out before the grammar runs, so that no tactic is a keyword. The grammar reads
//! only the formulas in them.

mod ranks;

use crate::lexer::{Lexeme, Token, ends_operand, is_label, lex, nesting, starts_line};
use crate::names::normalise;
use crate::parser::parse_expression;
use crate::source::{Diagnostic, FileId, Sources, Span};
pub use crate::tree::{Citation, Level, Rank, Script, Tactic};
use crate::tree::{Declaration, DeclarationKind, ExprId, Name, Statement, Tree};
pub use crate::verb::Verb;

/// Parses a text that is tactics, with no braces around them.
pub fn parse_tactics(sources: &Sources, file: FileId, tree: &mut Tree) -> Result<Vec<Tactic>, Diagnostic> {
    let text = &sources.get(file).text;
    ScriptParser { file, text, tree }.tactics(&lex(text))
}

/// Counts the lexemes up to the bracket that closes the first.
fn bracketed_length(lexemes: &[Lexeme]) -> Option<usize> {
    let mut depth: i64 = 0;
    let is_last = |lexeme: &Lexeme| {
        depth += nesting(lexeme.token);
        depth == 0
    };
    lexemes.iter().position(is_last).map(|last| last + 1)
}

/// Splits at the commas outside brackets and binders, and before each lexeme there that `starts_part`.
fn split_at_commas(lexemes: &[Lexeme], starts_part: impl Fn(usize) -> bool) -> Vec<&[Lexeme]> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    let mut is_in_binder = false;
    for (at, lexeme) in lexemes.iter().enumerate() {
        match lexeme.token {
            _ if depth > 0 => {}
            Token::Forall | Token::Exists | Token::Any => is_in_binder = true,
            Token::OneOf => is_in_binder = lexemes.get(at + 1).is_some_and(|next| is_label(next.token)),
            Token::Colon => is_in_binder = false,
            _ if is_in_binder => {}
            Token::Comma => parts.push(&lexemes[std::mem::replace(&mut start, at + 1)..at]),
            _ if at > start && starts_part(at) => parts.push(&lexemes[std::mem::replace(&mut start, at)..at]),
            _ => {}
        }
        depth += nesting(lexeme.token);
    }
    parts.push(&lexemes[start..]);
    parts
}

struct DetachedScript {
    /// The declaration that owns the script ends at this offset.
    owner_end: usize,
    script: Script,
}

/// The scripts of a file, while its declarations are being parsed.
pub(crate) struct Scripts(Vec<DetachedScript>);

impl Scripts {
    /// Gives each script to its theorem. After a syntax error, the theorem may be missing.
    pub(crate) fn attach(self, declarations: &mut [Declaration], errors: &mut Vec<Diagnostic>) {
        let is_whole = errors.is_empty();
        for DetachedScript { owner_end, script } in self.0 {
            let owner =
                declarations.binary_search_by_key(&owner_end, |declaration| declaration.span.range().end);
            match owner.map(|at| &mut declarations[at]) {
                Ok(Declaration {
                    kind: DeclarationKind::Statement(Statement::Theorem, ..),
                    script: place @ None,
                    ..
                }) => *place = Some(script),
                _ => errors.extend(is_whole.then(|| {
                    let help = "a theorem may end in one, and nothing else has one";
                    Diagnostic::new(script.span, "a proof cannot stand here", help)
                })),
            }
        }
    }
}

pub(crate) struct ScriptParser<'a> {
    pub(crate) file: FileId,
    pub(crate) text: &'a str,
    pub(crate) tree: &'a mut Tree,
}

impl<'a> ScriptParser<'a> {
    /// Takes the scripts out of `lexemes`.
    pub(crate) fn extract(&mut self, lexemes: &mut Vec<Lexeme>, errors: &mut Vec<Diagnostic>) -> Scripts {
        let mut scripts: Vec<DetachedScript> = Vec::new();
        let (mut kept, mut at) = (0, 0);
        while at < lexemes.len() {
            let opens = lexemes.get(at + 1).is_some_and(|next| next.token == Token::LeftBrace);
            if kept == 0 || !opens || self.word(&lexemes[at]) != "by" {
                lexemes.swap(kept, at);
                kept += 1;
                at += 1;
                continue;
            }
            let mut depth: usize = 0;
            let closes = |lexeme: &Lexeme| {
                depth += usize::from(lexeme.token == Token::LeftBrace);
                depth -= usize::from(lexeme.token == Token::RightBrace);
                depth == 0
            };
            let Some(length) = lexemes[at + 1..].iter().position(closes) else {
                errors.push(Diagnostic::new(
                    self.span(&lexemes[at + 1..][..1]),
                    "this `{` is never closed",
                    "add `}`",
                ));
                break;
            };
            let whole = &lexemes[at..at + length + 2];
            match self.tactics(&whole[2..=length]) {
                Ok(tactics) => {
                    let script = Script { tactics, span: self.span(whole) };
                    scripts.push(DetachedScript { owner_end: lexemes[kept - 1].range.end, script });
                }
                Err(error) => errors.push(error),
            }
            at += whole.len();
        }
        lexemes.truncate(kept);
        Scripts(scripts)
    }

    fn word(&self, lexeme: &Lexeme) -> &'a str {
        &self.text[lexeme.range.clone()]
    }

    fn span(&self, lexemes: &[Lexeme]) -> Span {
        Span::new(self.file, lexemes[0].range.start..lexemes[lexemes.len() - 1].range.end)
    }

    fn name(&self, lexeme: &Lexeme) -> Name {
        Name { text: normalise(self.word(lexeme)).into(), span: Span::new(self.file, lexeme.range.clone()) }
    }

    fn tactics(&mut self, lexemes: &[Lexeme]) -> Result<Vec<Tactic>, Diagnostic> {
        let lexemes: &[Lexeme] = &self.with_for_as_binder(lexemes);
        let is_verb = |at: usize| lexemes.get(at).is_some_and(|next| Verb::named(self.word(next)).is_some());
        let starts_tactic = |at: usize| {
            is_verb(at) && ends_operand(lexemes[at - 1].token) && starts_line(self.text, lexemes, at)
        };
        let parts = split_at_commas(lexemes, starts_tactic);
        parts.into_iter().filter(|part| !part.is_empty()).map(|part| self.tactic(part)).collect()
    }

    fn tactic(&mut self, lexemes: &[Lexeme]) -> Result<Tactic, Diagnostic> {
        let verb = self.verb(&lexemes[0])?;
        let mut tactic = Tactic {
            span: self.span(lexemes),
            verb,
            formula: None,
            ranks: Vec::new(),
            helpful: Vec::new(),
            citations: Vec::new(),
            place: None,
            names: Vec::new(),
            is_reversed: false,
        };
        let mut rest = self.take_modifiers(&lexemes[1..], &mut tactic);
        match verb {
            Verb::Cases | Verb::Have | Verb::Induct | Verb::Invariant if !rest.is_empty() => {
                tactic.formula = Some(self.expression(std::mem::take(&mut rest))?);
            }
            Verb::Rank => {
                tactic.ranks = self.ranks(&lexemes[0], &mut rest)?;
                tactic.helpful = self.helpful(&mut rest)?;
            }
            Verb::Intro | Verb::Intros => {
                let count = rest.iter().take_while(|lexeme| is_label(lexeme.token)).count();
                tactic.names.extend(rest[..count].iter().map(|lexeme| self.name(lexeme)));
                rest = &rest[count..];
            }
            Verb::Split | Verb::Step | Verb::Congruence if tactic.place.is_none() => {
                tactic.place = take_label(&mut rest).map(|place| self.name(place));
            }
            Verb::Apply | Verb::Use | Verb::Unfold | Verb::Simp | Verb::Rewrite => {
                tactic.citations = self.citations(&mut rest)?;
            }
            _ => {}
        }
        let lacks_operand = match verb {
            Verb::Cases | Verb::Have => tactic.formula.is_none(),
            Verb::Apply => tactic.citations.len() != 1,
            Verb::Use | Verb::Rewrite => tactic.citations.is_empty(),
            _ => false,
        };
        let form = format!("write `{}`", verb.form());
        match rest {
            [] if lacks_operand => Err(Diagnostic::new(
                tactic.span,
                format!("this is not how `{}` is written", verb.name()),
                form,
            )),
            [] => Ok(tactic),
            [stray, ..] => {
                let help =
                    if stray.token == Token::Semicolon { "put `,` between tactics".to_owned() } else { form };
                Err(Diagnostic::new(
                    self.span(&rest[..1]),
                    format!("unexpected `{}`", self.word(stray).escape_debug()),
                    help,
                ))
            }
        }
    }

    fn verb(&self, lexeme: &Lexeme) -> Result<Verb, Diagnostic> {
        let word = self.word(lexeme);
        Verb::named(word).ok_or_else(|| {
            let help = match Verb::meant_by(word) {
                Some(other) => format!("did you mean `{}`?", other.name()),
                None => format!(
                    "a comma starts a new tactic, which is one of: {}",
                    Verb::names().collect::<Vec<&str>>().join(", ")
                ),
            };
            Diagnostic::new(
                self.name(lexeme).span,
                format!("`{}` is not a tactic", word.escape_debug()),
                help,
            )
        })
    }

    /// Notes a tactic's `as NAME`, `at H`, `NAME:` and `<-`, and returns the operands that are left.
    fn take_modifiers<'l>(&self, mut rest: &'l [Lexeme], tactic: &mut Tactic) -> &'l [Lexeme] {
        let verb = tactic.verb;
        let labels = rest.len() - rest.iter().rev().take_while(|lexeme| is_label(lexeme.token)).count();
        if verb.makes_hypotheses()
            && let Some(at) = (labels..rest.len().saturating_sub(1)).find(|&at| self.word(&rest[at]) == "as")
        {
            tactic.names = rest[at + 1..].iter().map(|lexeme| self.name(lexeme)).collect();
            rest = &rest[..at];
        }
        if verb.takes_hypothesis()
            && let [before @ .., mark, place] = rest
            && is_label(place.token)
            && (matches!(self.word(mark), "at" | "to") || mark.token == Token::In && verb != Verb::Induct)
        {
            tactic.place = Some(self.name(place));
            rest = before;
        }
        match rest {
            [label, colon, after @ ..]
                if verb.makes_hypotheses() && is_label(label.token) && colon.token == Token::Colon =>
            {
                tactic.names.insert(0, self.name(label));
                after
            }
            [left, minus, after @ ..]
                if verb == Verb::Rewrite && [left.token, minus.token] == [Token::LeftAngle, Token::Minus] =>
            {
                tactic.is_reversed = true;
                after
            }
            [filler, next, ..]
                if matches!(self.word(filler), "on" | "with" | "using") && is_label(next.token) =>
            {
                &rest[1..]
            }
            _ => rest,
        }
    }

    /// Citations stand side by side, or as a list in square brackets.
    fn citations(&mut self, rest: &mut &[Lexeme]) -> Result<Vec<Citation>, Diagnostic> {
        if let [open, listed @ .., close] = rest
            && [open.token, close.token] == [Token::LeftBracket, Token::RightBracket]
        {
            *rest = listed;
        }
        let mut citations: Vec<Citation> = Vec::new();
        while let Some(label) = take_label(rest) {
            let mut arguments: Vec<ExprId> = Vec::new();
            if rest.first().is_some_and(|next| next.token == Token::LeftParen) {
                let Some(length) = bracketed_length(rest) else {
                    return Err(Diagnostic::new(
                        self.span(&rest[..1]),
                        "this `(` is never closed",
                        "add `)`",
                    ));
                };
                for argument in split_at_commas(&rest[1..length - 1], |_| false) {
                    arguments.push(self.expression(if argument.is_empty() {
                        &rest[..length]
                    } else {
                        argument
                    })?);
                }
                *rest = &rest[length..];
            }
            citations.push(Citation { name: self.name(label), arguments });
            if rest.first().is_some_and(|next| next.token == Token::Comma) {
                *rest = &rest[1..];
            }
        }
        Ok(citations)
    }

    fn expression(&mut self, lexemes: &[Lexeme]) -> Result<ExprId, Diagnostic> {
        parse_expression(self.file, self.text, lexemes, self.tree)
    }
}

fn take_label<'l>(rest: &mut &'l [Lexeme]) -> Option<&'l Lexeme> {
    is_label(rest.first()?.token).then(|| rest.split_off_first())?
}
