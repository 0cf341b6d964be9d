//! Lowers a protocol and a claim to the kernel's problem for every size of one group.
//!
//! This is the counterpart of `ground` and `lower`, which list the members. Here the members of that group stay
//! variables, and only the other agents, the numbers and the words are listed. What is not alike for all the members,
//! or has no place in a template, is an [`Obstacle`]. The goal implies the claim, and may be stronger, so it serves
//! for proofs and never for refutations.

mod arithmetic;
mod census;
mod channels;
mod claims;
mod comparisons;
mod data;
mod effects;
mod fairness;
mod formula;
mod hierarchy;
mod hints;
mod labels;
mod lifted;
mod lifter;
mod programs;
mod rules;
mod stores;
mod values;
mod words;

use anml_kernel::parametric::{Predicate, Problem, Property};
use anml_syntax::Sources;

pub(crate) use census::Census;
pub use lifted::{Hints, Lifted, MoveName, Obstacle, Phrase, Rank, Word};

use crate::meter::Meter;
use crate::names::builtin::Builtin;
use crate::typed::declarations::TypedTheory;
use claims::renumbered;
use lifter::{Lifter, Lifting, obstacle};

/// A template is small, or else no search will cope with it.
const MAX_EXPANSION: u64 = 300_000;
const MAX_WEIGHT: u32 = 200_000;

/// The claim that is to be lowered, and how.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub(crate) claim: &'a str,
    pub(crate) is_default: bool,
    pub(crate) parameter: &'a str,
    pub(crate) slots: usize,
}

/// `theory` must have been lowered without errors at some size.
pub(crate) fn lift(
    theory: &TypedTheory,
    sources: &Sources,
    request: Request<'_>,
) -> Result<Lifted, Obstacle> {
    let lifter = Lifter::new(theory, sources, request.parameter, Meter::up_to(MAX_EXPANSION));
    lifted(lifter, request).map_err(Obstacle::from)
}

fn lifted(mut lifter: Lifter<'_>, request: Request<'_>) -> Lifting<Lifted> {
    let theory: &TypedTheory = lifter.theory;
    match &theory.protocol {
        _ if theory.has_blocks => return obstacle("it has `agent` blocks"),
        None => return obstacle("it has no protocol"),
        Some(protocol) if protocol.closed_by_replies.is_some() => return obstacle("it has `reply` rules"),
        Some(_) => {}
    }
    lifter.find_group()?;
    lifter.read_hierarchy()?;
    lifter.declare_bits()?;
    lifter.read_initially()?;
    lifter.lay_channels(request.slots)?;
    lifter.read_moves()?;
    lifter.read_fairness()?;

    let written = theory.claims.iter().find(|claim| claim.name == request.claim && !request.is_default);
    let claim: Property = match (written, Builtin::named(request.claim)) {
        (Some(claim), _) if claim.parameters.is_empty() => lifter.property(claim.body, true)?,
        (Some(_), _) => return obstacle("the claim has parameters"),
        (None, Some(Builtin::Standard(standard))) => lifter.standard_property(standard)?,
        (None, _) => return obstacle("the claim is about one agent"),
    };
    let hints: Hints = lifter.hints(written);
    let vacuity: Option<Property> = written.and_then(|claim| lifter.vacuity(claim.body).ok());
    let (words, moves): (Vec<Word>, Vec<MoveName>) = (lifter.words(), lifter.move_names());
    let Lifter { mut predicates, template, errors, overflows, lines, group, .. } = lifter;
    let (overflow, error): (Predicate, Predicate) = (predicates.any(overflows), predicates.any(errors));
    let read = template.commands.iter().flat_map(|command| command.writes.values().chain([&command.guard]));
    if read.chain([&overflow, &error]).any(|&it| predicates.extent(it).weight > MAX_WEIGHT) {
        return obstacle("its rules are too large");
    }
    // The template agrees with the protocol until a run errs or overflows, so it must be shown that none does.
    let goal = Property::All(vec![Property::Holds(!overflow), Property::Holds(!error), claim]);
    let goal: Property = renumbered(&mut predicates, &goal);
    let group = group.expect("a theory without one is an obstacle");
    Ok(Lifted {
        predicates,
        problem: Problem { template, goal },
        group: group.name,
        surplus: group.surplus,
        parameter: request.parameter.to_owned(),
        slots: request.slots,
        overflow,
        lines,
        words,
        moves,
        hints,
        vacuity,
    })
}
