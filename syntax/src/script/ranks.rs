//! The operand of `rank`: ranks joined by `then`, each a list of levels, and either repeated by `for`.
//! The helpful constraints come last.

use super::{ScriptParser, bracketed_length, split_at_commas};
use crate::lexer::{Lexeme, Token, is_label};
use crate::source::Diagnostic;
use crate::tree::{ExprId, Level, Rank};

const FORM: &str = "write `rank(A, B)`, or for more ranks `rank(A, B) then for i in G: (C(i), D(i))`";

impl ScriptParser<'_> {
    /// Makes a `forall` of each `for` that starts a rank or a level, so that its commas end no tactic.
    pub(super) fn with_for_as_binder(&self, lexemes: &[Lexeme]) -> Vec<Lexeme> {
        let mut marked: Vec<Lexeme> = lexemes.to_vec();
        for (at, [before, lexeme, after]) in (1..).zip(lexemes.array_windows()) {
            if self.word(lexeme) == "for"
                && matches!(self.word(before), "rank" | "then" | "(" | ",")
                && is_label(after.token)
            {
                marked[at].token = Token::Forall;
            }
        }
        marked
    }

    /// Takes the ranks that follow `verb`.
    pub(super) fn ranks<'l>(
        &mut self,
        verb: &'l Lexeme,
        rest: &mut &'l [Lexeme],
    ) -> Result<Vec<Rank<ExprId>>, Diagnostic> {
        let mut ranks: Vec<Rank<ExprId>> = vec![self.rank(verb, rest)?];
        while let Some((then, after)) = rest.split_first().filter(|(next, _)| self.word(next) == "then") {
            *rest = after;
            ranks.push(self.rank(then, rest)?);
        }
        Ok(ranks)
    }

    /// Takes `helpful C` or `helpful(C, D)`, if that is what is left.
    pub(super) fn helpful(&mut self, rest: &mut &[Lexeme]) -> Result<Vec<ExprId>, Diagnostic> {
        if rest.first().is_none_or(|next| self.word(next) != "helpful") {
            return Ok(Vec::new());
        }
        let whole: &[Lexeme] = std::mem::take(rest);
        let constraints: Vec<&[Lexeme]> = match &whole[1..] {
            list @ [open, listed @ .., _]
                if open.token == Token::LeftParen && bracketed_length(list) == Some(list.len()) =>
            {
                split_at_commas(listed, |_| false)
            }
            only => vec![only],
        };
        if constraints.iter().any(|constraint| constraint.is_empty()) {
            let help =
                "write it as its `fair` line does: `helpful S`, or `helpful(S, forall i in G: i.leave)`";
            return Err(Diagnostic::new(self.span(whole), "a helpful constraint is missing", help));
        }
        constraints.into_iter().map(|constraint| self.expression(constraint)).collect()
    }

    fn rank(&mut self, before: &Lexeme, rest: &mut &[Lexeme]) -> Result<Rank<ExprId>, Diagnostic> {
        let binders: Vec<Lexeme> = self.take_for(rest)?;
        let first: &[Lexeme] = rest
            .get(..1)
            .or(binders.last().map(std::slice::from_ref))
            .unwrap_or(std::slice::from_ref(before));
        if first[0].token != Token::LeftParen {
            return Err(Diagnostic::new(self.span(first), "a rank is a list of levels in parentheses", FORM));
        }
        let Some(length) = bracketed_length(rest).filter(|&end| rest[end - 1].token == Token::RightParen)
        else {
            return Err(Diagnostic::new(self.span(first), "this `(` is never closed", "add `)`"));
        };
        let (list, after): (&[Lexeme], &[Lexeme]) = rest.split_at(length);
        *rest = after;
        let mut levels: Vec<Level<ExprId>> = Vec::new();
        for mut level in split_at_commas(&list[1..length - 1], |_| false).into_iter().filter(|_| length > 2) {
            let own: Vec<Lexeme> = self.take_for(&mut level)?;
            if level.is_empty() {
                return Err(Diagnostic::new(self.span(list), "a level of this rank is missing", FORM));
            }
            let formula: ExprId = self.expression(&[&binders, &own, level].concat())?;
            levels.push(Level { is_repeated: !own.is_empty(), formula });
        }
        Ok(Rank { is_repeated: !binders.is_empty(), levels })
    }

    /// Takes a leading `for i in G:`, if there is one, and returns it as the grammar reads a `forall`.
    fn take_for(&self, rest: &mut &[Lexeme]) -> Result<Vec<Lexeme>, Diagnostic> {
        if !rest.first().is_some_and(|first| first.token == Token::Forall && self.word(first) == "for") {
            return Ok(Vec::new());
        }
        let Some(colon) = rest.iter().position(|lexeme| lexeme.token == Token::Colon) else {
            return Err(Diagnostic::new(self.span(&rest[..1]), "this `for` has no `:`", FORM));
        };
        let mut binders: Vec<Lexeme> = rest[..=colon].to_vec();
        *rest = &rest[colon + 1..];
        // The grammar would know the word by its letters.
        binders[0].range.end = binders[0].range.start;
        Ok(binders)
    }
}
