//! Splits a formula over states into cubes, one at a time.
//!
//! The caller blocks each cube, with a lemma about the few literals that matter, and the
//! search jumps back to the last choice among those. A protocol asks a million such questions,
//! nearly all trivial and all different, so nothing is encoded beforehand and nothing is kept.

use std::rc::Rc;

use anml_kernel::{Formula, Lemma, Node, Terms};
use rustc_hash::{FxHashMap, FxHashSet};

use super::cubes::Cube;
use super::layout::{Layout, WIDE, operands};
use crate::verdict::derivation::Derivation;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    /// Reads wide conjunctions only near the literals so far, and wide disjunctions not at all.
    /// A cube may then have states in which the formula fails.
    Near,
    /// Likewise for wide conjunctions, but it splits wide disjunctions.
    Party,
    Exact,
}

/// The lemma `premises ⊢ escapes`, which blocks every case that holds the premises.
#[derive(Clone, Default)]
pub(super) struct BlockingLemma {
    pub(super) premises: Vec<Formula>,
    pub(super) escapes: Vec<Formula>,
    pub(super) lemma: Lemma,
}

#[derive(Clone)]
enum Reason {
    Given,
    Truth,
    /// The formula is the decision of this level, counted from 1.
    Chosen(usize),
    Conjunct(Formula, usize),
    LastOption(Formula),
    /// Its negation was chosen and blocked.
    Flipped(Rc<BlockingLemma>),
}

/// A formula that has a reason to hold, though its negation holds.
type Conflict = (Formula, Reason);

/// What is still to be split or opened, most urgent first.
#[derive(Clone, Copy)]
enum Agenda {
    LargeDisjunction,
    Disjunction,
    WideConjunction,
}

/// The formulas of one kind of [`Agenda`], of which the first `done` have been seen to.
#[derive(Default)]
struct Queue {
    formulas: Vec<Formula>,
    done: usize,
}

#[derive(Clone, Copy)]
struct QueueMark {
    length: usize,
    done: usize,
}

struct Held {
    /// The position of the formula on the trail.
    position: usize,
    /// The cube must imply the formula.
    is_needed: bool,
}

/// A disjunction, and the position of one of its options.
#[derive(Clone, Copy)]
struct Branch {
    disjunction: Formula,
    position: usize,
}

/// A given or a decision that a lemma rests on. Givens are of level 0.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Root {
    level: usize,
    formula: Formula,
}

/// The lengths of everything just before a choice.
struct Choice {
    option: Formula,
    source: Branch,
    trail: usize,
    needed: usize,
    literals: usize,
    agendas: [QueueMark; 3],
}

pub(super) struct CaseSplitter {
    scope: Scope,
    is_proving: bool,
    /// What is known of each formula that holds.
    holding: FxHashMap<Formula, Held>,
    trail: Vec<(Formula, Reason)>,
    needed: Vec<Formula>,
    propagated: usize,
    unfolded: usize,
    literals: Vec<Formula>,
    /// One queue for each kind of [`Agenda`].
    agendas: [Queue; 3],
    /// The narrow disjunctions that lose an option when a formula holds.
    watchers: FxHashMap<Formula, Vec<Formula>>,
    watched: FxHashSet<Formula>,
    choices: Vec<Choice>,
    /// A disjunction, and where its last choice stood.
    resume: Option<Branch>,
    /// Where in `literals` the last choice from a wide disjunction begins.
    pivot: Option<usize>,
    conflict: Option<Conflict>,
    conclusion: Option<Lemma>,
    /// How many formulas have been needed, watched, explained or sorted since the budget was last charged for them.
    pub(super) steps: usize,
}

impl CaseSplitter {
    /// Starts to split the conjunction of `givens`. Unless `is_proving`, its lemmas mean nothing.
    pub(super) fn new(givens: &[Formula], scope: Scope, is_proving: bool) -> Self {
        let mut cases = Self {
            scope,
            is_proving,
            holding: FxHashMap::with_capacity_and_hasher(14, Default::default()),
            trail: Vec::with_capacity(14),
            needed: Vec::with_capacity(14),
            propagated: 0,
            unfolded: 0,
            literals: Vec::new(),
            agendas: Default::default(),
            watchers: FxHashMap::default(),
            watched: FxHashSet::default(),
            choices: Vec::new(),
            resume: None,
            pivot: None,
            conflict: None,
            conclusion: None,
            steps: 0,
        };
        cases.assume(Formula::TRUE, Reason::Truth);
        cases.conflict = givens.iter().try_for_each(|&given| cases.need(given, Reason::Given)).err();
        cases
    }

    /// Returns the next cube, or the lemma that the givens lead to one of the escapes. Returns `None`
    /// after a dead end, so that the caller can check the budget.
    pub(super) fn next(
        &mut self,
        derivation: &mut Derivation,
        layout: &mut Layout<'_>,
    ) -> Option<Result<Cube, Lemma>> {
        if self.conclusion.is_none() {
            let conflict: Option<Conflict> = self.conflict.take();
            let Some((formula, reason)) = conflict.or_else(|| self.extend(&derivation.terms, layout).err())
            else {
                let mut cube: Vec<Formula> = self.literals.clone();
                cube.sort_unstable();
                return Some(Ok(cube.into()));
            };
            // A given that is denied at once is its own escape.
            let mut blocking = self.explain(derivation, formula, &reason).unwrap_or_else(|| {
                let lemma: Lemma =
                    if self.is_proving { derivation.resolve([formula, !formula], []) } else { 0 };
                BlockingLemma { premises: Vec::new(), escapes: vec![!formula], lemma }
            });
            blocking.premises.push(!formula);
            self.block(derivation, blocking);
        }
        self.conclusion.map(Err)
    }

    /// Returns the literal of the last cube that tells which member a wide disjunction picked.
    pub(super) fn pivot(&self) -> Option<Formula> {
        self.literals.get(self.pivot?).copied()
    }

    /// Rules out every case that holds the premises, which the last cube does.
    pub(super) fn block(&mut self, derivation: &mut Derivation, blocking: BlockingLemma) {
        let mut pending: Vec<Formula> = blocking.premises;
        let mut escapes: Vec<Formula> = blocking.escapes;
        let mut seen: FxHashSet<Formula> = FxHashSet::default();
        let mut lemmas: Vec<(usize, Lemma)> = vec![(usize::MAX, blocking.lemma)];
        let mut roots: Vec<Root> = Vec::new();
        while let Some(formula) = pending.pop() {
            if seen.insert(formula) {
                let index: usize = self.holding[&formula].position;
                let (_, reason) = &self.trail[index];
                match (self.explain(derivation, formula, reason), reason) {
                    (Some(step), _) => {
                        pending.extend(step.premises);
                        escapes.extend(step.escapes);
                        lemmas.push((index, step.lemma));
                    }
                    (None, &Reason::Chosen(level)) => roots.push(Root { level, formula }),
                    (None, _) => roots.push(Root { level: 0, formula }),
                }
            }
        }
        roots.sort_unstable();
        self.steps += seen.len() + escapes.len();
        escapes.sort_unstable();
        escapes.dedup();
        lemmas.sort_unstable();
        let lemma: Lemma = if self.is_proving {
            let clause: Vec<Formula> =
                roots.iter().map(|root| !root.formula).chain(escapes.iter().copied()).collect();
            derivation.resolve(clause, lemmas.into_iter().map(|(_, lemma)| lemma).collect::<Vec<Lemma>>())
        } else {
            0
        };
        let Some(Root { level, .. }) = roots.pop_if(|root| root.level > 0) else {
            self.conclusion = Some(lemma);
            return;
        };
        let Choice { option, source, .. } = self.choices[level - 1];
        self.undo_to(roots.last().map_or(0, |root| root.level));
        self.resume = Some(source);
        let premises: Vec<Formula> = roots.into_iter().map(|root| root.formula).collect();
        self.assume(!option, Reason::Flipped(Rc::new(BlockingLemma { premises, escapes, lemma })));
    }

    /// Returns the lemma that gives `formula` or an escape, unless it was given or chosen.
    fn explain(
        &self,
        derivation: &mut Derivation,
        formula: Formula,
        reason: &Reason,
    ) -> Option<BlockingLemma> {
        let premises: Vec<Formula> = match *reason {
            Reason::Given | Reason::Chosen(_) => return None,
            Reason::Flipped(ref blocking) => return Some(BlockingLemma::clone(blocking)),
            Reason::Truth => Vec::new(),
            Reason::Conjunct(whole, _) => vec![whole],
            Reason::LastOption(either) => {
                let denied = operands(&derivation.terms, either).iter().copied();
                denied.filter(|&denied| denied != !formula).chain([either]).collect()
            }
        };
        let lemma: Lemma = match *reason {
            _ if !self.is_proving => 0,
            Reason::Conjunct(whole, index) => derivation.split(whole, index),
            Reason::LastOption(either) => derivation.join(!either),
            _ => derivation.join(Formula::TRUE),
        };
        Some(BlockingLemma { premises, escapes: Vec::new(), lemma })
    }

    fn undo_to(&mut self, level: usize) {
        let Some(choice) = self.choices.drain(level..).next() else { return };
        for formula in self.needed.drain(choice.needed..) {
            self.holding.entry(formula).and_modify(|held| held.is_needed = false);
        }
        for (formula, _) in self.trail.drain(choice.trail..) {
            self.holding.remove(&formula);
        }
        self.propagated = choice.trail;
        self.unfolded = choice.needed;
        self.literals.truncate(choice.literals);
        for (queue, mark) in self.agendas.iter_mut().zip(choice.agendas) {
            queue.formulas.truncate(mark.length);
            queue.done = mark.done;
        }
    }

    fn holds(&self, formula: Formula) -> bool {
        self.holding.contains_key(&formula)
    }

    fn is_needed(&self, formula: Formula) -> bool {
        self.holding.get(&formula).is_some_and(|held| held.is_needed)
    }

    fn assume(&mut self, formula: Formula, reason: Reason) -> &mut bool {
        let placed = || {
            self.trail.push((formula, reason));
            Held { position: self.trail.len() - 1, is_needed: false }
        };
        &mut self.holding.entry(formula).or_insert_with(placed).is_needed
    }

    fn need(&mut self, formula: Formula, reason: Reason) -> Result<(), Conflict> {
        self.steps += 1;
        if self.holds(!formula) {
            return Err((formula, reason));
        }
        if !std::mem::replace(self.assume(formula, reason), true) {
            self.needed.push(formula);
        }
        Ok(())
    }

    /// Goes on until the literals imply all that is needed.
    fn extend(&mut self, terms: &Terms, layout: &mut Layout<'_>) -> Result<(), Conflict> {
        loop {
            self.propagate(terms, layout)?;
            let Some(agenda) = self.agendas.iter().position(|queue| queue.done < queue.formulas.len()) else {
                return Ok(());
            };
            let formula = self.agendas[agenda].formulas[self.agendas[agenda].done];
            if formula.is_negated() {
                self.choose(terms, formula)?;
            } else {
                for index in layout.operands_near(terms, formula, &self.literals) {
                    self.need(operands(terms, formula)[index], Reason::Conjunct(formula, index))?;
                }
            }
            self.agendas[agenda].done += 1;
        }
    }

    fn propagate(&mut self, terms: &Terms, layout: &mut Layout<'_>) -> Result<(), Conflict> {
        loop {
            if let Some(&formula) = self.needed.get(self.unfolded) {
                self.unfolded += 1;
                self.unfold(terms, layout, formula)?;
            } else if let Some(&(formula, _)) = self.trail.get(self.propagated) {
                self.propagated += 1;
                for either in self.watchers.get(&formula).cloned().unwrap_or_default() {
                    self.steps += 1;
                    if self.is_needed(either) {
                        self.force(terms, either)?;
                    }
                }
            } else {
                return Ok(());
            }
        }
    }

    fn unfold(&mut self, terms: &Terms, layout: &mut Layout<'_>, formula: Formula) -> Result<(), Conflict> {
        let Node::And(parts) = terms.node(formula) else {
            self.literals.extend((formula != Formula::TRUE).then_some(formula));
            return Ok(());
        };
        let agenda: Agenda = match (formula.is_negated(), parts.len() > WIDE, self.scope) {
            (false, true, Scope::Near | Scope::Party) => Agenda::WideConjunction,
            (true, true, Scope::Near) => return Ok(()),
            (false, ..) => {
                return (0..parts.len())
                    .try_for_each(|index| self.need(parts[index], Reason::Conjunct(formula, index)));
            }
            (true, true, Scope::Party | Scope::Exact) => Agenda::LargeDisjunction,
            (true, false, _) => {
                self.force(terms, formula)?;
                if self.watched.insert(formula) {
                    parts.iter().for_each(|&denied| self.watchers.entry(denied).or_default().push(formula));
                }
                // A choice among members must come first, or each is refuted anew for every other choice.
                if layout.is_large(terms, formula) { Agenda::LargeDisjunction } else { Agenda::Disjunction }
            }
        };
        self.agendas[agenda as usize].formulas.push(formula);
        Ok(())
    }

    /// Needs the last option of a disjunction, if it has no other.
    fn force(&mut self, terms: &Terms, either: Formula) -> Result<(), Conflict> {
        let mut open = operands(terms, either).iter().filter(|&&denied| !self.holds(denied));
        match (open.next().copied(), open.next()) {
            (None, _) => Err((Formula::FALSE, Reason::LastOption(either))),
            (Some(denied), None) => self.need(!denied, Reason::LastOption(either)),
            _ => Ok(()),
        }
    }

    fn choose(&mut self, terms: &Terms, either: Formula) -> Result<(), Conflict> {
        let denied: &[Formula] = operands(terms, either);
        let resumed: Option<usize> =
            self.resume.take_if(|resume| resume.disjunction == either).map(|resume| resume.position);
        // Looking through a wide disjunction after each of its options would be quadratic.
        if resumed.is_none() || denied.len() <= WIDE {
            let held = denied.iter().map(|&denied| !denied).filter(|&option| self.holds(option));
            if let Some(option) = held.max_by_key(|&option| self.is_needed(option)) {
                return self.need(option, Reason::Given);
            }
        }
        let from: usize = resumed.unwrap_or(0);
        let Some(index) = (from..denied.len()).chain(0..from).find(|&index| !self.holds(denied[index]))
        else {
            return Err((Formula::FALSE, Reason::LastOption(either)));
        };
        if denied.len() > WIDE {
            self.pivot = Some(self.literals.len());
        }
        self.choices.push(Choice {
            option: !denied[index],
            source: Branch { disjunction: either, position: index },
            trail: self.trail.len(),
            needed: self.needed.len(),
            literals: self.literals.len(),
            agendas: self
                .agendas
                .each_ref()
                .map(|queue| QueueMark { length: queue.formulas.len(), done: queue.done }),
        });
        self.need(!denied[index], Reason::Chosen(self.choices.len()))
    }
}
