//! Refutes a predicate at every size, by reasoning about finitely many members.
//!
//! Each inference gives a clause. Take any state of any size from the least, and any values of the free members of
//! the predicate. Then the witnesses can be given values, one after the other, that make all the clauses true.

use super::predicates::{Count, Extent, Form, Member, Predicate, Predicates};
use super::threshold::Threshold;
use crate::rejection::{Evaluated, Interrupt, Rejection};
use crate::resolve::Propagator;
use crate::step::Lemma;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Inference {
    /// `A ⊢ B`, for an operand `B` of the conjunction `A`.
    Split(Predicate, Predicate),
    /// `A1, …, An ⊢ A`, for all its operands.
    Join(Predicate),
    /// The clause follows from the premises by unit propagation.
    Resolve { clause: Box<[Predicate]>, premises: Box<[Lemma]> },
    /// If a count leaves out fewer than so many members, it has one of these, unless two are the same. For one
    /// member, this is the use of `forall`.
    Instance { count: Predicate, members: Box<[Member]> },
    /// If two counts add up to more than the group and the members that are set `apart`, they share another. That is
    /// the witness, which nothing before has named. With `true` for one count, this is the use of `exists`.
    Witness { counts: [Predicate; 2], apart: Box<[Member]>, witness: u32 },
    /// A bit that holds of some members holds of the same ones under other names.
    Congruence(Predicate, Predicate),
    /// `a = b, b = c ⊢ a = c`.
    Transitivity([Member; 3]),
}

impl Inference {
    /// Returns the clause that it gives in groups of at least `least`, or why it gives none. A `Resolve` needs its
    /// premises too, and a witness must be fresh.
    pub fn clause(&self, predicates: &mut Predicates, least: u32) -> Result<Vec<Predicate>, &'static str> {
        let operands = |conjunction: Predicate| match predicates.form(conjunction) {
            Form::And(operands) if !conjunction.is_negated() => Ok(operands.to_vec()),
            _ => Err("this is no conjunction"),
        };
        let as_count = |count: Predicate| predicates.as_count(count).ok_or("this is no count");
        let mut clause: Vec<Predicate> = match *self {
            Self::Split(conjunction, operand) if operands(conjunction)?.contains(&operand) => {
                vec![!conjunction, operand]
            }
            Self::Split(..) => return Err("this is no operand"),
            Self::Join(conjunction) => {
                operands(conjunction)?.iter().map(|&it| !it).chain([conjunction]).collect()
            }
            Self::Resolve { ref clause, .. } => clause.to_vec(),
            Self::Instance { count, ref members } => {
                let Count { threshold, body } = as_count(count)?;
                if !threshold.overlaps(Threshold::constant(members.len()), 0, least) {
                    return Err("the count may leave out all these members");
                }
                let mut clause: Vec<Predicate> = vec![!count];
                for (at, &member) in members.iter().enumerate() {
                    clause.push(predicates.open(body, member));
                    clause.extend(members[..at].iter().map(|&other| predicates.same(member, other)));
                }
                clause
            }
            Self::Witness { counts, ref apart, witness } => {
                let (one, other, witness) =
                    (as_count(counts[0])?, as_count(counts[1])?, Member::Named(witness));
                if !one.threshold.overlaps(other.threshold, apart.len(), least) {
                    return Err("the counts need not share a further member");
                }
                let mut facts: Vec<Predicate> =
                    [one, other].map(|it| predicates.open(it.body, witness)).into();
                facts.extend(apart.iter().map(|&member| !predicates.same(witness, member)));
                vec![!counts[0], !counts[1], predicates.all(facts)]
            }
            Self::Congruence(from, to) => {
                match (predicates.form(from).clone(), predicates.form(to).clone()) {
                    (Form::Bit(one, these), Form::Bit(other, those))
                        if one == other && from.is_negated() == to.is_negated() =>
                    {
                        these
                            .iter()
                            .zip(those)
                            .map(|(&it, that)| !predicates.same(it, that))
                            .chain([!from, to])
                            .collect()
                    }
                    _ => return Err("these are not the same bit"),
                }
            }
            Self::Transitivity([first, middle, last]) => {
                vec![
                    !predicates.same(first, middle),
                    !predicates.same(middle, last),
                    predicates.same(first, last),
                ]
            }
        };
        clause.retain(|&literal| literal != Predicate::FALSE);
        Ok(clause)
    }

    /// Lists the members that it names outside its predicates.
    fn members(&self) -> &[Member] {
        match self {
            Self::Instance { members, .. } | Self::Witness { apart: members, .. } => members,
            Self::Transitivity(members) => members,
            _ => &[],
        }
    }
}

/// Checks that `duty` holds in no state of a group of at least `least`, whichever members it names.
pub(super) fn refute(
    predicates: &mut Predicates,
    least: u32,
    duty: Predicate,
    proof: &[Inference],
    interrupt: &dyn Interrupt,
) -> Evaluated<()> {
    let (mut lemmas, mut propagator): (Vec<Vec<Predicate>>, Propagator<Predicate>) = Default::default();
    // No named member from this one up has been mentioned.
    let mut fresh: u32 = predicates.extent(duty).named;
    for (step, inference) in proof.iter().enumerate() {
        if step % 256 == 0 && interrupt.is_due() {
            return Err(Rejection::Interrupted);
        }
        let reject = |reason: &'static str| Rejection::BadStep { step, reason };
        let clause: Vec<Predicate> = inference.clause(predicates, least).map_err(reject)?;
        let given: &[Predicate] =
            if let Inference::Witness { counts, .. } = inference { counts } else { &clause };
        let extent: Extent =
            given.iter().map(|&it| predicates.extent(it)).fold(Extent::default(), Extent::with);
        let extent: Extent = inference.members().iter().fold(extent, Extent::with_member);
        if extent.bound > 0 {
            return Err(reject("a bound member stands outside its count"));
        }
        fresh = fresh.max(extent.named);
        match inference {
            &Inference::Witness { witness, .. } if witness < fresh || fresh == u32::MAX => {
                return Err(reject("the witness is not fresh"));
            }
            Inference::Witness { witness, .. } => fresh = witness.saturating_add(1),
            Inference::Resolve { premises, .. } => {
                let cited =
                    premises.iter().filter_map(|&premise| lemmas.get(premise as usize).map(Vec::as_slice));
                if !propagator.follows(predicates.count(), &clause, cited) {
                    return Err(reject("the clause does not follow from its premises"));
                }
            }
            _ => {}
        }
        lemmas.push(clause);
    }
    match lemmas.last() {
        Some(last) if last.iter().all(|&literal| literal == !duty) => Ok(()),
        _ => Err(Rejection::WrongConclusion),
    }
}
