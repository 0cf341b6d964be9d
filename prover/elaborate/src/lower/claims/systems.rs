//! Says which system each claim is about. A state keeps only the atoms and the `done`s that its claim reads.

use anml_kernel::{Formula, Node, Term};
use rustc_hash::FxHashSet;

use crate::cast::Test;
use crate::ground::grounder::Grounder;
use crate::script::{Cited, Script};
use crate::systems::Scenario;
use crate::theory::{Claim, Goal, Lemma};

/// Returns the position of the claim's scenario, unless the protocol alone will do.
pub(super) fn scenario_of(grounder: &mut Grounder<'_>, claim: &Claim, lemmas: &[Lemma]) -> Option<usize> {
    let Goal::Reachable(_) = claim.goal else { return None };
    let (terms, agents) = (&grounder.vocabulary.terms, &mut grounder.agents);
    let mut pending: Vec<Formula> = formulas_of(claim, lemmas);
    let (mut observed, mut has_view): (Vec<Formula>, bool) = (Vec::new(), false);
    while !pending.is_empty() {
        for part in terms.operands(std::mem::take(&mut pending)) {
            match part {
                Term::Program(program) => has_view |= agents.cast.views.contains_key(&program),
                Term::Formula(atom) if let Some(property) = agents.cast.properties.get(&atom) => {
                    pending.extend(if let Test::Reaches(target, _) = property.test {
                        Some(target)
                    } else {
                        None
                    });
                }
                Term::Formula(atom) => {
                    let is_kept_anyway = grounder.vocabulary.is_state(atom)
                        || grounder.vocabulary.origin(atom).is_some()
                        || agents.named.contains_key(&atom)
                        || agents.cast.network.as_ref().is_some_and(|network| network.bits.contains(&atom));
                    let is_atom = matches!(terms.node(atom), Node::Atom(_) | Node::Done(_));
                    observed.extend((is_atom && !is_kept_anyway).then_some(atom));
                }
            }
        }
    }
    observed.retain(|atom| !agents.cast.blocks.iter().any(|block| block.knows.contains(atom)));
    observed.sort_unstable();
    observed.dedup();
    (grounder.theory.is_staged() || has_view || !observed.is_empty())
        .then(|| agents.scenarios.insert_full(Scenario::Whole(observed)).0)
}

/// Lists all that the check of a claim may ask about the reachable states.
fn formulas_of(claim: &Claim, lemmas: &[Lemma]) -> Vec<Formula> {
    let mut formulas: Vec<Formula> = claim.cautions.iter().map(|caution| caution.formula).collect();
    formulas.extend(claim.coherence.iter().map(Goal::formula));
    for hazard in &claim.hazards {
        hazard.map(|formula| *formulas.push_mut(formula));
    }
    let (mut pending, mut cited): (Vec<&Claim>, FxHashSet<usize>) = (vec![claim], FxHashSet::default());
    while let Some(Claim { goal, script, instances, .. }) = pending.pop() {
        let Goal::Reachable(goal) = goal else { continue };
        formulas.push(*goal);
        let scripts = script.iter().chain(instances.iter().flat_map(|instance| &instance.script));
        for tactic in scripts.flat_map(|script: &Script| &script.tactics) {
            formulas.extend(tactic.formula.and_then(|operand| operand.in_protocol));
            formulas.extend(tactic.ranks.iter().flatten());
            for citation in tactic.citations.iter().chain(&tactic.at_hand) {
                let positions = match &citation.cited {
                    Cited::Theorem(position, _) => *position..position + 1,
                    Cited::General(positions, _) => positions.clone(),
                    _ => 0..0,
                };
                pending.extend(positions.filter(|&at| cited.insert(at)).map(|at| &lemmas[at].claim));
            }
        }
    }
    formulas
}
