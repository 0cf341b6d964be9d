//! Lowers a protocol and the agents beside it to one system of the kernel's.
//!
//! A state has the protocol's bits; then the variables and the due replies of the blocks; then the channels; and then
//! the atoms and the `done`s that something reads. A system is lowered only when a claim needs it.

mod chart;
mod delay;
mod draft;
mod laws;
mod reactions;
mod scenario;
mod stage;
mod start;
mod steps;
mod trials;

use std::sync::Arc;

use anml_kernel::{Definition, Formula, Symbol, System, Terms, Theory};

use crate::hazard::Hazard;
use crate::network::{Unwired, Wired, Wiring};
use crate::statechart::Statechart;
use delay::{Delayed, delayed};
use draft::Draft;
use laws::Laws;
use stage::Stage;
use start::Start;

pub use scenario::{Company, Delay, Event, Half, Scenario, Staging, Trial};
pub(crate) use stage::Parts;

pub(crate) struct Lowered {
    pub(crate) kernel: Theory,
    pub(crate) chart: Statechart,
    pub(crate) hazards: Vec<Hazard>,
    pub(crate) staging: Staging,
    pub(crate) wiring: Option<Wiring>,
}

/// `theory` has the laws, and the terms that `parts` are in. Each channel gets one slot.
pub(crate) fn lower(theory: &Theory, parts: Parts<'_>, scenario: &Scenario) -> Lowered {
    let mut terms: Terms = theory.terms().clone();
    let mut staging = Staging {
        scenario: scenario.clone(),
        events: Vec::new(),
        atoms: Vec::new(),
        goal: Formula::TRUE,
        refusal: None,
    };
    let mut draft: Draft = match (scenario, parts.roles) {
        (Scenario::Whole(observed), _) => whole(&mut terms, parts, observed),
        (Scenario::Shallow, _) => trials::shallow(&mut terms, parts),
        (&Scenario::Trial(trial, block), _) => trials::trial(&mut terms, parts, trial, block),
        (&Scenario::Delay(delay), Some(Ok(roles))) => {
            let Delayed { unwired, chart, events, goal } = delayed(&mut terms, parts, roles, delay);
            return with_slots(
                theory,
                terms,
                &Arc::new(unwired),
                1,
                chart,
                Staging { events, goal, ..staging },
            );
        }
        (Scenario::Delay(_), roles) => {
            staging.refusal = Some(roles.and_then(Result::err).expect("a scenario of delay has its roles"));
            whole(&mut terms, parts, &[])
        }
    };
    draft.split_steps(&mut terms);
    staging.atoms = draft.add_what_is_read(&mut terms, parts.cast.network.as_deref());
    // A protocol has no axioms, so they matter only beside blocks that read their guards.
    let has_laws: bool = !parts.cast.blocks.is_empty()
        && !matches!(scenario, Scenario::Shallow | Scenario::Trial(Trial::Legal(Company::Unguarded), _));
    let laws: Laws = if has_laws { Laws::of(&terms, theory) } else { Laws::default() };
    let meanings = parts.protocol.map_or(Vec::new(), |protocol| protocol.meanings().to_vec());
    let definition = Definition { meanings, ..draft.definition(&mut terms, &laws) };
    let chart: Statechart = chart::chart(&terms, parts, &draft.steps);
    (staging.events, staging.goal) = (draft.steps.iter().map(|step| step.event).collect(), draft.goal);
    if let Some(network) = parts.cast.network.clone() {
        let unwired = Arc::new(Unwired { network, definition, hazards: draft.hazards });
        return with_slots(theory, terms, &unwired, 1, chart, staging);
    }
    let system: System =
        System::new(&mut terms, definition).expect("every formula was checked as it was read");
    let kernel: Theory = theory.with_system(terms, Arc::new(system)).expect("the terms extend the theory's");
    Lowered { kernel, chart, hazards: draft.hazards, staging, wiring: None }
}

/// Gives the channels of a system so many slots each. `terms` extend those of `theory`.
pub(crate) fn with_slots(
    theory: &Theory,
    mut terms: Terms,
    unwired: &Arc<Unwired>,
    slots: usize,
    chart: Statechart,
    staging: Staging,
) -> Lowered {
    let Wired { system, hazards, wiring } = unwired.wired(&mut terms, slots);
    let kernel: Theory = theory.with_system(terms, Arc::new(system)).expect("the terms extend the theory's");
    Lowered { kernel, chart, hazards, staging, wiring: Some(wiring) }
}

fn all_together<'a>(terms: &mut Terms, parts: Parts<'a>) -> (Stage<'a>, Start) {
    let stage = Stage::new(terms, parts, Company::Together, (0..parts.cast.blocks.len()).collect());
    let start = Start::of(terms, &stage);
    (stage, start)
}

fn whole(terms: &mut Terms, parts: Parts<'_>, observed: &[Formula]) -> Draft {
    let (stage, start) = all_together(terms, parts);
    let mut draft = Draft::new(terms, &stage, &start);
    draft.observed.extend(observed);
    draft.views = parts.cast.views.iter().map(|(&view, &agent)| (view, seen_by(&stage, agent))).collect();
    draft
}

/// An agent sees what is public of the protocol, what `sees` gives it, and its own atoms, variables and replies.
fn seen_by(stage: &Stage<'_>, agent: Symbol) -> Vec<Formula> {
    let Parts { cast, variables, .. } = stage.parts;
    let public = start::of_protocol(stage.parts).into_iter().map(Formula::unsigned);
    let mut seen: Vec<Formula> = public.filter(|bit| !cast.sight.private.contains(bit)).collect();
    seen.extend(cast.sight.given.get(&agent).into_iter().flatten());
    if let Some(block) = stage.block_of(agent) {
        seen.extend(&cast.blocks[block].knows);
        seen.extend(variables.first_literals(|owner| owner == Some(block)).map(Formula::unsigned));
        seen.extend(cast.blocks[block].replies.iter().map(|reply| reply.is_due));
    }
    seen
}

/// Says that a run of the whole system can start in this state, whatever has happened.
pub(crate) fn first_states(terms: &mut Terms, parts: Parts<'_>) -> Formula {
    let conjuncts: Vec<Formula> = all_together(terms, parts).1.condition(terms);
    terms.all(conjuncts)
}
