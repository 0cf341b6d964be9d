//! What must hold before a move for a formula to hold after it.
//!
//! These are the formulas of the rules for protocols. None of them looks at a reachable state, so
//! their size follows the protocol's text and not its state space.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::deep;
use crate::protocol::{Move, NOT_A_STATE, Protocol};
use crate::rejection::{Evaluated, Interrupt, Rejection};
use crate::structure::Term;
use crate::terms::{Formula, Node, Terms};

type Memo = FxHashMap<Formula, Formula>;

/// A regression builds these formulas for one protocol. Search uses it too, so its answers are no verdicts.
pub struct Regression<'a> {
    protocol: &'a Protocol,
    interrupt: &'a dyn Interrupt,
    ticks: u32,
    flat: Memo,
}

impl<'a> Regression<'a> {
    pub fn new(protocol: &'a Protocol, interrupt: &'a dyn Interrupt) -> Self {
        Self { protocol, interrupt, ticks: 0, flat: Memo::default() }
    }

    /// Returns what holds before a move just if `formula`, which has no modality, holds after it.
    pub fn before(&mut self, terms: &mut Terms, move_id: u32, formula: Formula) -> Evaluated<Formula> {
        // `start` is as wide as the protocol, and nearly every move ends it.
        let enters_a_state = |taken: &Move| !taken.enters.is_empty();
        if formula == self.protocol.initial()
            && self.protocol.moves().get(move_id as usize).is_some_and(enters_a_state)
        {
            return Ok(Formula::FALSE);
        }
        self.substitute(terms, move_id, formula, &mut Memo::default())
    }

    fn substitute(
        &mut self,
        terms: &mut Terms,
        move_id: u32,
        formula: Formula,
        known: &mut Memo,
    ) -> Evaluated<Formula> {
        let unsigned = formula.unsigned();
        let before = match (terms.node(unsigned), known.get(&unsigned)) {
            (Node::True, _) => unsigned,
            (Node::And(_), Some(&before)) => before,
            (Node::And(operands), None) => {
                let mut operands = operands.to_vec();
                self.ticks += operands.len() as u32;
                if self.ticks > 4096 && std::mem::take(&mut self.ticks) > 0 && self.interrupt.is_due() {
                    return Err(Rejection::Interrupted);
                }
                for operand in &mut operands {
                    *operand = deep(|| self.substitute(terms, move_id, *operand, known))?;
                }
                *known.entry(unsigned).or_insert(terms.all(operands))
            }
            _ => self
                .protocol
                .written(move_id, unsigned)?
                .map_or(unsigned, |value| Formula::FALSE.negated_if(value)),
        };
        Ok(before.negated_if(formula.is_negated()))
    }

    /// Says that each of `moves` is impossible or leads to `formula`, which has no modality.
    fn after_each(
        &mut self,
        terms: &mut Terms,
        moves: impl IntoIterator<Item = u32>,
        formula: Formula,
    ) -> Evaluated<Formula> {
        let mut each: Vec<Formula> = Vec::new();
        for move_id in moves {
            let before = self.before(terms, move_id, formula)?;
            each.push(terms.any([!self.protocol.moves()[move_id as usize].guard, before]));
        }
        Ok(terms.all(each))
    }

    /// Returns the formula without modalities that holds where `formula`, which has no star, does.
    pub fn flatten(&mut self, terms: &mut Terms, formula: Formula) -> Evaluated<Formula> {
        if !terms.is_modal(formula) {
            return Ok(formula);
        }
        if let Some(&flat) = self.flat.get(&formula.unsigned()) {
            return Ok(flat.negated_if(formula.is_negated()));
        }
        let flat = match *terms.node(formula) {
            Node::Box(program, body) if terms.is_primitive(program) => {
                let body = deep(|| self.flatten(terms, body))?;
                self.after_each(terms, self.protocol.labelled(program).iter().copied(), body)?
                    .negated_if(formula.is_negated())
            }
            Node::Box(program, _) if terms.has_star(program) => {
                return Err(Rejection::Malformed("a star cannot be flattened"));
            }
            Node::And(_) | Node::Box(..) => match terms.conjuncts(formula) {
                Some(conjuncts) => {
                    let flat: Vec<Formula> = conjuncts
                        .into_iter()
                        .map(|conjunct| deep(|| self.flatten(terms, conjunct)))
                        .collect::<Evaluated<_>>()?;
                    terms.all(flat)
                }
                None => !self.flatten(terms, !formula)?,
            },
            _ => return Err(NOT_A_STATE),
        };
        self.flat.insert(formula.unsigned(), flat.negated_if(formula.is_negated()));
        Ok(flat)
    }

    /// Returns the moves that write a state of `formula`, which has no modality.
    pub fn writers(&self, terms: &Terms, formula: Formula) -> Evaluated<BTreeSet<u32>> {
        let mut moves: BTreeSet<u32> = BTreeSet::new();
        for term in terms.subterms([formula]) {
            let Term::Formula(part) = term else { return Err(NOT_A_STATE) };
            if !matches!(terms.node(part), Node::True | Node::And(_)) {
                moves.extend(self.protocol.writers(part)?.iter().map(|writer| writer.0));
            }
        }
        Ok(moves)
    }

    /// Says that the moves which write `formula` lead to it. With `formula`, that gives `[step]formula`,
    /// since the other moves leave its states alone.
    pub fn upkeep(&mut self, terms: &mut Terms, formula: Formula) -> Evaluated<Formula> {
        let writers = self.writers(terms, formula)?;
        self.after_each(terms, writers, formula)
    }

    /// Says that `conditions`, read as the bits of a number from the highest, fall with every ranked move
    /// from a state where `within` holds: the one at its rank goes from true to false, and no earlier
    /// one goes from false to true.
    pub fn descent(
        &mut self,
        terms: &mut Terms,
        within: Formula,
        conditions: &[Formula],
        ranks: &[Option<u32>],
    ) -> Evaluated<Formula> {
        if ranks.len() != self.protocol.moves().len()
            || ranks.iter().flatten().any(|&rank| rank as usize >= conditions.len())
        {
            return Err(Rejection::Malformed("each move needs a rank among the conditions"));
        }
        let mut faults: Vec<(u32, Formula)> = Vec::new();
        for (position, &condition) in (0..).zip(conditions) {
            let is_later = |&move_id: &u32| ranks[move_id as usize].is_some_and(|rank| rank > position);
            for move_id in self.writers(terms, condition)?.into_iter().filter(is_later) {
                let holds_after = self.before(terms, move_id, condition)?;
                faults.push((move_id, terms.all([!condition, holds_after])));
            }
        }
        for (move_id, rank) in (0..).zip(ranks).filter_map(|(move_id, &rank)| Some((move_id, rank?))) {
            let condition = conditions[rank as usize];
            faults.extend([(move_id, !condition), (move_id, self.before(terms, move_id, condition)?)]);
        }
        let avoided = |(move_id, fault): (u32, Formula)| {
            !terms.all([within, self.protocol.moves()[move_id as usize].guard, fault])
        };
        let each: Vec<Formula> = faults.into_iter().map(avoided).collect();
        Ok(terms.all(each))
    }

    /// Says for each move that `conditions`, read as the bits of a number from the highest, fall with it.
    pub fn falls(&mut self, terms: &mut Terms, conditions: &[Formula]) -> Evaluated<Vec<Formula>> {
        let mut written: Vec<Vec<Formula>> = vec![Vec::new(); self.protocol.moves().len()];
        for &condition in conditions {
            if self.interrupt.is_due() {
                return Err(Rejection::Interrupted);
            }
            for move_id in self.writers(terms, condition)? {
                written[move_id as usize].push(condition);
            }
        }
        let mut each: Vec<Formula> = Vec::new();
        for (move_id, conditions) in (0..).zip(written) {
            let mut known = Memo::default();
            let mut falls = Formula::FALSE;
            for condition in conditions.into_iter().rev() {
                let holds_after = self.substitute(terms, move_id, condition, &mut known)?;
                let (falls_here, rises_here) =
                    (terms.all([condition, !holds_after]), terms.all([!condition, holds_after]));
                let falls_below = terms.all([!rises_here, falls]);
                falls = terms.any([falls_here, falls_below]);
            }
            each.push(falls);
        }
        Ok(each)
    }

    /// Says that the number falls with every possible move.
    pub fn every_move_lowers(&mut self, terms: &mut Terms, conditions: &[Formula]) -> Evaluated<Formula> {
        let each = self.protocol.moves().iter().zip(self.falls(terms, conditions)?);
        let each: Vec<Formula> = each.map(|(taken, falls)| terms.any([!taken.guard, falls])).collect();
        Ok(terms.all(each))
    }

    /// Says that the number falls with some possible move that leads to `within`, which has no modality.
    pub fn some_move_lowers(
        &mut self,
        terms: &mut Terms,
        within: Formula,
        conditions: &[Formula],
    ) -> Evaluated<Formula> {
        let mut each: Vec<Formula> = Vec::new();
        for (move_id, falls) in (0..).zip(self.falls(terms, conditions)?) {
            let stays = self.before(terms, move_id, within)?;
            each.push(terms.all([self.protocol.moves()[move_id as usize].guard, falls, stays]));
        }
        Ok(terms.any(each))
    }

    /// Says that no ranked move is possible.
    pub fn rest(&self, terms: &mut Terms, ranks: &[Option<u32>]) -> Formula {
        let ranked = self.protocol.moves().iter().zip(ranks).filter(|entry| entry.1.is_some());
        terms.all(ranked.map(|(ranked, _)| !ranked.guard))
    }
}
