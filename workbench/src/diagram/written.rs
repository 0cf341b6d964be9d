//! Labels in the author's own words: a guard or an effect, less what an arrow already shows.

use anml_kernel::deep;
use anml_syntax::tree::{Expr, ExprId, Tree};
use anml_syntax::{Sources, parse_formula};

/// A state of some family, with any arguments, or its negation.
#[derive(Clone, Copy)]
pub(super) struct Literal<'a> {
    pub(super) family: &'a str,
    pub(super) arity: usize,
    pub(super) is_negated: bool,
}

impl Literal<'_> {
    pub(super) const START: Self = Self { family: "start", arity: 0, is_negated: false };

    pub(super) fn negated(self) -> Self {
        Self { is_negated: !self.is_negated, ..self }
    }
}

struct Parsed {
    sources: Sources,
    tree: Tree,
    root: ExprId,
}

impl Parsed {
    fn new(text: &str) -> Option<Self> {
        let mut sources = Sources::default();
        let mut tree = Tree::default();
        let file = sources.add("label", text.as_bytes()).ok()?;
        let root: ExprId = parse_formula(&sources, file, &mut tree).ok()?;
        Some(Self { sources, tree, root })
    }

    fn text(&self, id: ExprId) -> String {
        self.sources.text(self.tree.span(id)).to_owned()
    }

    /// Returns the text of a formula as an operand of `&`.
    fn conjunct(&self, id: ExprId) -> String {
        match self.tree.expr(id) {
            Expr::Or(_) | Expr::Binary(..) | Expr::Quantified(..) => format!("({})", self.text(id)),
            _ => self.text(id),
        }
    }

    fn is_literal(&self, id: ExprId, literal: Literal<'_>) -> bool {
        match (self.tree.expr(id), literal.is_negated) {
            (&Expr::Not(inner), true) => self.is_literal(inner, literal.negated()),
            (Expr::Name(name, arguments), false) => {
                *name.text == *literal.family && arguments.len() == literal.arity
            }
            _ => false,
        }
    }

    /// Returns what is left of a formula once `literal` is known, if that is one of the things it asks for.
    fn given(&self, id: ExprId, literal: Literal<'_>) -> Option<Vec<String>> {
        match self.tree.expr(id) {
            Expr::And(operands) => {
                let (index, rest): (usize, Vec<String>) = (operands.iter().enumerate())
                    .find_map(|(index, &operand)| Some((index, deep(|| self.given(operand, literal))?)))?;
                let others = operands.iter().enumerate().filter(|&(other, _)| other != index);
                Some(others.map(|(_, &other)| self.conjunct(other)).chain(rest).collect())
            }
            Expr::Or(operands) => {
                let mut rests: Vec<Vec<String>> =
                    operands.iter().filter_map(|&operand| deep(|| self.given(operand, literal))).collect();
                // The other disjuncts have arrows of their own.
                (rests.len() == 1 || rests.iter().any(Vec::is_empty)).then(|| {
                    rests.sort_by_key(Vec::len);
                    rests.swap_remove(0)
                })
            }
            _ => self.is_literal(id, literal).then(Vec::new),
        }
    }
}

/// Returns what a guard asks for besides the literal `source`.
pub(super) fn guard_besides(guard: &str, source: Literal<'_>) -> String {
    let rest: Option<Vec<String>> = Parsed::new(guard).and_then(|parsed| parsed.given(parsed.root, source));
    rest.map_or_else(|| guard.to_owned(), |rest| rest.join(" & "))
}

/// Returns what an effect does besides the literals `shown`.
pub(super) fn effect_besides(effect: &str, shown: &[Literal<'_>]) -> String {
    let Some(parsed) = Parsed::new(effect) else { return effect.to_owned() };
    let parts: Vec<ExprId> = match parsed.tree.expr(parsed.root) {
        Expr::And(operands) => operands.clone(),
        Expr::Truth(_) => Vec::new(),
        _ => vec![parsed.root],
    };
    let is_shown = |part: ExprId| shown.iter().any(|&literal| parsed.is_literal(part, literal));
    let rest: Vec<String> =
        parts.into_iter().filter(|&part| !is_shown(part)).map(|part| parsed.conjunct(part)).collect();
    rest.join(" & ")
}
