//! The *sites* of a claim are the places where it asks what meanings imply.

use anml_kernel::deep;
use anml_syntax::Span;
use rustc_hash::FxHashMap;

use super::locality::{Checked, Locality};
use super::pieces::{Piece, PieceOfMeaning};
use crate::typed::expressions::{AboutRuns, Binder, DataId, Formula, FormulaId, ProgramId};

/// A claim, down to its sites. Each of those counts for it, and never against it.
#[derive(Clone, Debug)]
pub(crate) enum Outline {
    /// It is about the runs alone.
    Plain(FormulaId),
    Site(usize),
    All(Vec<Self>),
    ForAll(Vec<Binder>, Box<Self>),
    If(FormulaId, Box<Self>),
    /// The box, the diamond, the `always` or the `eventually` at the top of the formula, with another body.
    Later(FormulaId, Box<Self>),
}

#[derive(Clone, Debug)]
pub(crate) struct Site {
    /// Those of the outline around it.
    pub(crate) outer: Vec<Binder>,
    pub(crate) ask: Ask,
    pub(crate) span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum Ask {
    /// The meanings in force can be true together. Its questions are whether those of two members clash.
    Coherent([Binder; 2]),
    /// They imply each instance of the piece.
    Follows(Piece),
    /// They imply the FP of some of the actions.
    Feasible(Vec<Deed>),
    /// The deed alone implies a piece of a meaning, by its position, wherever that is of the state with these arguments.
    Justified { deed: Deed, meaning: usize, entered: Vec<DataId> },
}

/// An action in a box or a diamond on the way to a site, with the binders around it. It must be a move.
#[derive(Clone, Debug)]
pub(crate) struct BoxedAction {
    pub(crate) outer: Vec<Binder>,
    pub(crate) action: ProgramId,
}

/// An action of a rule.
#[derive(Clone, Debug)]
pub(crate) struct Deed {
    pub(crate) action: ProgramId,
    /// So many variables are in scope in it.
    pub(crate) depth: usize,
    /// It is a message to this group, and is asked about for one receiver at a time. That is the last variable.
    pub(crate) receivers: Option<DataId>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Topics {
    pub(super) runs: bool,
    pub(super) meanings: bool,
}

pub(super) struct Finder<'l, 'a> {
    pub(super) locality: &'l mut Locality<'a>,
    pub(super) meanings: &'l [PieceOfMeaning],
    pub(super) scope: Vec<Binder>,
    pub(super) sites: Vec<Site>,
    pub(super) boxed: Vec<BoxedAction>,
    pub(super) topics: FxHashMap<FormulaId, Topics>,
}

impl<'a> Finder<'_, 'a> {
    pub(super) fn node(&self, id: FormulaId) -> &'a Formula {
        &self.locality.theory.expressions[id].node
    }

    pub(super) fn span(&self, id: FormulaId) -> Span {
        self.locality.theory.expressions[id].span
    }

    pub(super) fn operands(&self, id: FormulaId) -> Vec<FormulaId> {
        match *self.node(id) {
            Formula::Junction(_, ref operands) | Formula::NoneOf(ref operands) => operands.to_vec(),
            Formula::Implies(left, right) | Formula::Iff(left, right) => vec![left, right],
            Formula::Not(body)
            | Formula::Quantified(_, _, body)
            | Formula::Box(_, body)
            | Formula::Diamond(_, body)
            | Formula::Runs(AboutRuns::Always(body) | AboutRuns::Eventually(body)) => vec![body],
            _ => Vec::new(),
        }
    }

    pub(super) fn site(&mut self, ask: Ask, span: Span) -> Outline {
        self.sites.push(Site { outer: self.scope.clone(), ask, span });
        Outline::Site(self.sites.len() - 1)
    }

    pub(super) fn for_all(
        &mut self,
        binders: &[Binder],
        inner: impl FnOnce(&mut Self) -> Checked<Outline>,
    ) -> Checked<Outline> {
        let expressions = &self.locality.theory.expressions;
        if let Some(odd) = binders.iter().find(|it| it.over_subsets || expressions[it.domain].node.varies) {
            return self.locality.refuse(expressions[odd.domain].span, "is no fixed range of single values");
        }
        self.scope.extend_from_slice(binders);
        let inner: Checked<Outline> = deep(|| inner(self));
        self.scope.truncate(self.scope.len() - binders.len());
        Ok(Outline::ForAll(binders.to_vec(), inner?.into()))
    }

    pub(super) fn each<T>(
        &mut self,
        parts: impl IntoIterator<Item = T>,
        read: impl Fn(&mut Self, T) -> Checked<Outline>,
    ) -> Checked<Outline> {
        let each = parts.into_iter().map(|part| deep(|| read(self, part)));
        Ok(Outline::All(each.collect::<Checked<_>>()?))
    }
}
