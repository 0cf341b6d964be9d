//! Labels in the author's own words: a guard or an effect, less what an arrow already shows.

use anml_kernel::deep;
use anml_syntax::tree::{Expr, ExprId, Tree};
use anml_syntax::{Sources, parse_formula};

use super::folded::split_name;

struct Parsed {
    sources: Sources,
    tree: Tree,
    root: ExprId,
}

impl Parsed {
    fn new(text: &str) -> Option<Self> {
        let (mut sources, mut tree): (Sources, Tree) = Default::default();
        let file = sources.add("label", text.as_bytes()).ok()?;
        let root: ExprId = parse_formula(&sources, file, &mut tree).ok()?;
        Some(Self { sources, tree, root })
    }

    fn text(&self, id: ExprId) -> String {
        self.sources.text(self.tree.span(id)).to_owned()
    }

    /// As an operand of `&`.
    fn conjunct(&self, id: ExprId) -> String {
        match self.tree.expr(id) {
            Expr::Or(_) | Expr::Binary(..) | Expr::Quantified(..) => format!("({})", self.text(id)),
            _ => self.text(id),
        }
    }

    /// `label` is that of a state, with a `!` if it is negated.
    fn is_literal(&self, id: ExprId, label: &str) -> bool {
        match (self.tree.expr(id), label.strip_prefix('!')) {
            (&Expr::Not(inner), Some(label)) => self.is_literal(inner, label),
            (Expr::Name(name, written), None) => {
                let (family, arguments): (&str, Vec<&str>) = split_name(label);
                *name.text == *family && written.len() == arguments.len()
            }
            _ => false,
        }
    }

    /// What is left of a formula once `label` is known, if that is one of the things it asks for.
    fn given(&self, id: ExprId, label: &str) -> Option<Vec<String>> {
        match self.tree.expr(id) {
            Expr::And(operands) => {
                let (at, rest): (usize, Vec<String>) = (operands.iter().enumerate())
                    .find_map(|(at, &operand)| Some((at, deep(|| self.given(operand, label))?)))?;
                let others = operands.iter().enumerate().filter(|other| other.0 != at);
                Some(others.map(|other| self.conjunct(*other.1)).chain(rest).collect())
            }
            Expr::Or(operands) => {
                let mut rests: Vec<Vec<String>> =
                    operands.iter().filter_map(|&operand| deep(|| self.given(operand, label))).collect();
                // The other disjuncts have arrows of their own.
                (rests.len() == 1 || rests.iter().any(Vec::is_empty)).then(|| {
                    rests.sort_by_key(Vec::len);
                    rests.swap_remove(0)
                })
            }
            _ => self.is_literal(id, label).then(Vec::new),
        }
    }
}

/// What a guard asks for besides the literal `source`.
pub(super) fn guard_besides(guard: &str, source: &str) -> String {
    let rest: Option<Vec<String>> = Parsed::new(guard).and_then(|parsed| parsed.given(parsed.root, source));
    rest.map_or_else(|| guard.to_owned(), |rest| rest.join(" & "))
}

/// What an effect does besides the literals `shown`.
pub(super) fn effect_besides(effect: &str, shown: &[String]) -> String {
    let Some(parsed) = Parsed::new(effect) else { return effect.to_owned() };
    let parts: Vec<ExprId> = match parsed.tree.expr(parsed.root) {
        Expr::And(operands) => operands.clone(),
        Expr::Truth(_) => Vec::new(),
        _ => vec![parsed.root],
    };
    let is_shown = |part: ExprId| shown.iter().any(|label| parsed.is_literal(part, label));
    let rest: Vec<String> =
        parts.into_iter().filter(|&part| !is_shown(part)).map(|part| parsed.conjunct(part)).collect();
    rest.join(" & ")
}
