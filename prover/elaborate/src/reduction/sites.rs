//! Finds the *sites* of a claim: the places where it asks what meanings imply. This follows `lower/claims/along_runs.rs`
//! and `ground/meanings.rs`, and takes for an obstacle whatever they might read otherwise.

use anml_kernel::deep;
use anml_syntax::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Subject;
use super::locality::{Checked, Locality};
use super::pieces::{Piece, PieceOfMeaning, binder, count_variables};
use crate::parametric::Obstacle;
use crate::typed::declarations::{Claim, ProtocolPart, Rule, RuleKind};
use crate::typed::expressions::{
    AboutRuns, Argument, Binder, DataId, Formula, FormulaId, Junction, LabelId, Program, ProgramId, Shape,
    Standard,
};
use crate::typed::symbols::FamilyId;

/// A claim, down to its sites. Each of those counts for it, and never against it.
#[derive(Clone, Debug)]
pub(crate) enum Outline {
    /// It is about the runs alone.
    Plain(FormulaId),
    Site(usize),
    Join(Junction, Vec<Self>),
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
struct Topics {
    runs: bool,
    meanings: bool,
}

pub(crate) struct Finder<'l, 'a> {
    locality: &'l mut Locality<'a>,
    meanings: &'l [PieceOfMeaning],
    scope: Vec<Binder>,
    sites: Vec<Site>,
    topics: FxHashMap<FormulaId, Topics>,
}

/// What a sample and a reduction both work out from the text. At every size it has the same form.
pub(crate) struct Survey {
    pub(crate) meanings: Vec<PieceOfMeaning>,
    pub(crate) outline: Outline,
    /// The first is `coherent`, whether or not the outline has it.
    pub(crate) sites: Vec<Site>,
    pub(crate) stand_ins: usize,
}

pub(crate) fn written_claim<'a>(claims: &'a [Claim], subject: &Subject) -> Option<&'a Claim> {
    claims.iter().find(|claim| claim.name == subject.claim && !subject.is_default)
}

/// A claim that is not written is taken for `coherent`.
pub(crate) fn survey(locality: &mut Locality<'_>, subject: &Subject) -> Checked<Survey> {
    let theory = locality.theory;
    let refuse = |reason: &str| Err(Obstacle(reason.to_owned()));
    let written: Option<&Claim> = written_claim(&theory.claims, subject);
    let protocol = match (&theory.protocol, written) {
        _ if theory.has_blocks => return refuse("it has `agent` blocks"),
        (_, Some(claim)) if !claim.parameters.is_empty() || !claim.without.is_empty() => {
            return refuse("the claim has parameters or `without`");
        }
        (None, _) => return refuse("it has no protocol"),
        (Some(protocol), _) => protocol,
    };
    let (stand_ins, meanings) = (locality.count_stand_ins()?, locality.pieces_of_meanings()?);
    let pair: [Binder; 2] = [(); 2].map(|()| binder(locality.census.group));
    let coherent = Site { outer: Vec::new(), ask: Ask::Coherent(pair), span: protocol.span };
    let topics = FxHashMap::default();
    let mut finder =
        Finder { locality, meanings: &meanings, scope: Vec::new(), sites: vec![coherent], topics };
    let outline: Outline = written.map_or(Ok(Outline::Site(0)), |claim| finder.outline(claim.body))?;
    let sites: Vec<Site> = finder.sites;
    Ok(Survey { meanings, outline, sites, stand_ins })
}

impl<'a> Finder<'_, 'a> {
    fn node(&self, id: FormulaId) -> &'a Formula {
        &self.locality.theory.expressions[id].node
    }

    fn span(&self, id: FormulaId) -> Span {
        self.locality.theory.expressions[id].span
    }

    fn operands(&self, id: FormulaId) -> Vec<FormulaId> {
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

    /// This may miss a topic. A site is checked again once it is ground, and so is the claim that is left.
    fn topics(&mut self, id: FormulaId) -> Topics {
        if let Some(&known) = self.topics.get(&id) {
            return known;
        }
        let (runs, meanings): (bool, bool) = match *self.node(id) {
            Formula::Atom(family, _) => {
                let is_state: bool = self.locality.theory.symbols[family].is_state;
                (is_state, !is_state)
            }
            Formula::Attitude(..) | Formula::Declared(..) | Formula::Clause(..) => (false, true),
            Formula::Runs(
                AboutRuns::Feasible(_) | AboutRuns::Justified(_) | AboutRuns::Standard(Standard::Coherent),
            ) => (true, true),
            Formula::Runs(_) | Formula::Box(..) | Formula::Diamond(..) | Formula::Variable(_) => {
                (true, false)
            }
            Formula::Compare(_, left, right) => {
                ([left, right].iter().any(|&side| self.locality.theory.expressions[side].node.varies), false)
            }
            _ => (false, false),
        };
        let mut topics = Topics { runs, meanings };
        for operand in self.operands(id) {
            let Topics { runs, meanings } = deep(|| self.topics(operand));
            topics = Topics { runs: topics.runs || runs, meanings: topics.meanings || meanings };
        }
        *self.topics.entry(id).or_insert(topics)
    }

    fn site(&mut self, ask: Ask, span: Span) -> Outline {
        self.sites.push(Site { outer: self.scope.clone(), ask, span });
        Outline::Site(self.sites.len() - 1)
    }

    fn for_all(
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

    fn each<T>(
        &mut self,
        parts: impl IntoIterator<Item = T>,
        read: impl Fn(&mut Self, T) -> Checked<Outline>,
    ) -> Checked<Outline> {
        let each = parts.into_iter().map(|part| deep(|| read(self, part)));
        Ok(Outline::Join(Junction::All, each.collect::<Checked<_>>()?))
    }

    fn outline(&mut self, id: FormulaId) -> Checked<Outline> {
        let (topics, span): (Topics, Span) = (self.topics(id), self.span(id));
        match *self.node(id) {
            _ if !topics.meanings => Ok(Outline::Plain(id)),
            _ if !topics.runs => {
                let pieces: Vec<Piece> = self.locality.pieces(id)?;
                self.each(pieces, |this, piece| Ok(this.site(Ask::Follows(piece), span)))
            }
            Formula::Junction(Junction::All, ref operands) => {
                self.each(operands.iter().copied(), Self::outline)
            }
            Formula::Quantified(Junction::All, ref binders, body) => {
                self.for_all(binders, |this| this.outline(body))
            }
            Formula::Implies(premise, conclusion) if !self.topics(premise).meanings => {
                Ok(Outline::If(premise, deep(|| self.outline(conclusion))?.into()))
            }
            Formula::Box(_, body)
            | Formula::Diamond(_, body)
            | Formula::Runs(AboutRuns::Always(body) | AboutRuns::Eventually(body)) => {
                Ok(Outline::Later(id, deep(|| self.outline(body))?.into()))
            }
            Formula::Runs(AboutRuns::Standard(Standard::Coherent)) if self.scope.is_empty() => {
                Ok(Outline::Site(0))
            }
            Formula::Runs(AboutRuns::Feasible(label)) if self.scope.is_empty() => {
                self.rules(label, Self::feasible)
            }
            Formula::Runs(AboutRuns::Justified(label)) if self.scope.is_empty() => {
                self.rules(label, Self::justified)
            }
            _ => self.locality.refuse(span, "asks about meanings in a way that a few members do not settle"),
        }
    }

    fn rules(&mut self, label: LabelId, of_moves: Moves<Self>) -> Checked<Outline> {
        let theory = self.locality.theory;
        let rules =
            theory.protocol.iter().flat_map(|protocol| &protocol.parts).filter_map(|part| match part {
                ProtocolPart::Rule(rule) if rule.label == Some(label) => Some(rule),
                _ => None,
            });
        self.each(rules, |this, rule| match rule.kind {
            RuleKind::Rule(body) => this.rule(body, of_moves),
            _ => this.locality.refuse(rule.span, "is no rule with moves"),
        })
    }

    fn rule(&mut self, id: FormulaId, of_moves: Moves<Self>) -> Checked<Outline> {
        match *self.node(id) {
            Formula::Quantified(Junction::All, ref binders, body) => {
                self.for_all(binders, |this| this.rule(body, of_moves))
            }
            Formula::Iff(guard, boxes) | Formula::Implies(guard, boxes) => of_moves(self, guard, boxes),
            _ => self.locality.refuse(self.span(id), "is no rule with moves"),
        }
    }

    fn deed(&mut self, action: ProgramId) -> Checked<Deed> {
        let theory = self.locality.theory;
        let located = &theory.expressions[action];
        let Program::Action { performer, action: name, ref arguments } = located.node else {
            return self.locality.refuse(located.span, "is no single action");
        };
        let is_message: bool =
            theory.symbols.act(name, arguments.len()).is_some_and(|act| theory.symbols[act].is_message);
        let receivers: Option<DataId> = match arguments.first() {
            Some(&Argument::Data(first)) if is_message && self.locality.grows(first)? => Some(first),
            _ => None,
        };
        let others = arguments.iter().skip(receivers.iter().count()).copied();
        performer
            .map(Argument::Data)
            .into_iter()
            .chain(others)
            .try_for_each(|it| self.locality.argument(it))?;
        self.locality.clauses_of(action)?;
        Ok(Deed { action, depth: count_variables(&self.scope), receivers })
    }

    fn feasible(&mut self, guard: FormulaId, boxes: FormulaId) -> Checked<Outline> {
        Ok(Outline::If(guard, self.requirement(boxes)?.into()))
    }

    fn requirement(&mut self, boxes: FormulaId) -> Checked<Outline> {
        let options: Vec<FormulaId> = match *self.node(boxes) {
            Formula::Junction(Junction::All, ref parts) => {
                return self.each(parts.iter().copied(), Self::requirement);
            }
            Formula::Quantified(Junction::All, ref binders, body) => {
                return self.for_all(binders, |this| this.requirement(body));
            }
            Formula::Junction(Junction::Any, ref options) => options.to_vec(),
            _ => vec![boxes],
        };
        let mut deeds: Vec<Deed> = Vec::new();
        for &option in &options {
            match *self.node(option) {
                Formula::Box(action, _) => deeds.push(self.deed(action)?),
                _ => return self.locality.refuse(self.span(option), "is no single move"),
            }
        }
        if deeds.len() > 1 && deeds.iter().any(|deed| deed.receivers.is_some()) {
            return self
                .locality
                .refuse(self.span(boxes), "offers a choice with a message to the whole group");
        }
        Ok(self.site(Ask::Feasible(deeds), self.span(boxes)))
    }

    /// What a deed alone implies is asked whatever the guard is, and so says more than `justified`.
    fn justified(&mut self, _guard: FormulaId, boxes: FormulaId) -> Checked<Outline> {
        let theory = self.locality.theory;
        let meant: FxHashSet<FamilyId> =
            self.meanings.iter().flat_map(|it| self.families(it.state)).collect();
        for part in theory.protocol.iter().flat_map(|protocol| &protocol.parts) {
            if let ProtocolPart::Rule(Rule { kind: RuleKind::Rule(body), span, .. }) = *part
                && self.above_others(body).iter().any(|family| meant.contains(family))
            {
                return self.locality.refuse(span, "puts a state that has a meaning above others");
            }
        }
        self.justification(boxes)
    }

    fn families(&self, id: FormulaId) -> Vec<FamilyId> {
        match *self.node(id) {
            Formula::Atom(family, _) => vec![family],
            _ => self.operands(id).into_iter().flat_map(|operand| deep(|| self.families(operand))).collect(),
        }
    }

    /// Returns the state that a rule may derive, or have entered along with others.
    fn above_others(&self, rule: FormulaId) -> Vec<FamilyId> {
        match *self.node(rule) {
            Formula::Quantified(_, _, body) => deep(|| self.above_others(body)),
            Formula::Iff(_, right) | Formula::Implies(_, right) if self.has_box(right) => Vec::new(),
            Formula::Iff(state, _) | Formula::Implies(_, state)
                if matches!(self.node(state), Formula::Atom(..)) =>
            {
                self.families(state)
            }
            _ => Vec::new(),
        }
    }

    fn has_box(&self, id: FormulaId) -> bool {
        matches!(self.node(id), Formula::Box(..))
            || self.operands(id).into_iter().any(|it| deep(|| self.has_box(it)))
    }

    fn justification(&mut self, boxes: FormulaId) -> Checked<Outline> {
        match *self.node(boxes) {
            Formula::Junction(_, ref parts) => self.each(parts.iter().copied(), Self::justification),
            Formula::Quantified(_, ref binders, body) => {
                self.for_all(binders, |this| this.justification(body))
            }
            Formula::Box(action, effect) => {
                let depth: usize = count_variables(&self.scope);
                self.entered(effect, &|this| Ok(Deed { depth, ..this.deed(action)? }))
            }
            _ => self.locality.refuse(self.span(boxes), "is no move"),
        }
    }

    fn entered(&mut self, effect: FormulaId, deed: &dyn Fn(&mut Self) -> Checked<Deed>) -> Checked<Outline> {
        let (expressions, span) = (&self.locality.theory.expressions, self.span(effect));
        let meanings: &[PieceOfMeaning] = self.meanings;
        let named: Vec<FamilyId> = self.families(effect);
        let is_named = |at: &usize| self.families(meanings[*at].state).iter().any(|it| named.contains(it));
        let meant: Vec<usize> = (0..meanings.len()).filter(is_named).collect();
        let is_one = |&data: &DataId| expressions[data].node.sort.shape == Shape::One;
        match *self.node(effect) {
            _ if meant.is_empty() => Ok(Outline::Join(Junction::All, Vec::new())),
            Formula::Junction(Junction::All, ref parts) => {
                self.each(parts.iter().copied(), |this, part| this.entered(part, deed))
            }
            Formula::Quantified(Junction::All, ref binders, body) => {
                self.for_all(binders, |this| this.entered(body, deed))
            }
            Formula::Not(left) if matches!(self.node(left), Formula::Atom(_, it) if it.iter().all(is_one)) => {
                Ok(Outline::Join(Junction::All, Vec::new()))
            }
            Formula::Atom(family, ref entered) => self.each(meant, |this, meaning| {
                let arity: usize = this.locality.theory.symbols[family].domains.len();
                let is_whole =
                    |it: &[DataId]| it.len() == arity && it.iter().all(|&it| !expressions[it].node.varies);
                match this.node(meanings[meaning].state) {
                    Formula::Atom(_, it) if is_whole(it) && is_whole(entered) && it.iter().all(is_one) => {
                        let ask = Ask::Justified { deed: deed(this)?, meaning, entered: entered.to_vec() };
                        Ok(this.site(ask, span))
                    }
                    _ => this.locality.refuse(span, "enters a state that is not named in full"),
                }
            }),
            _ => self.locality.refuse(span, "is no plain effect"),
        }
    }
}

/// Reads the guard and the boxes of a rule.
type Moves<F> = fn(&mut F, FormulaId, FormulaId) -> Checked<Outline>;
