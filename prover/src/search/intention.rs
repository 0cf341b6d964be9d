//! Gives a draft its lists of intended sets.
//!
//! Two arguments of `I_i` may hold in the same worlds of a draft that intends only one of them.
//! If they are equivalent, congruence rules the draft out. If not, it gains worlds that tell them
//! apart.

use std::rc::Rc;

use anml_kernel::{Formula, Lemma, Model, ModelEvaluator, Node, Step, Symbol, Terms, World};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::draft::Draft;
use crate::budget::{Budget, SearchResult};
use crate::tableau::Tableau;

#[derive(Clone, Copy)]
struct Intention {
    formula: Formula,
    agent: Symbol,
    body: Formula,
}

/// An intention, with the worlds that are committed to it.
struct Member {
    intention: Intention,
    worlds: Vec<World>,
}

/// The intentions, grouped by their agent and by the set of worlds in which their bodies hold.
type Classes = IndexMap<(Symbol, Rc<[World]>), Vec<Member>, FxBuildHasher>;

/// Either lists the intended sets in `draft`, or returns the congruences that it breaks.
pub(super) fn settle(
    tableau: &mut Tableau<'_>,
    draft: &mut Draft,
    subformulas: &[Formula],
    has_schemas: bool,
    budget: &Budget,
) -> SearchResult<Vec<(Vec<Formula>, Lemma)>> {
    let intention = |&formula: &Formula| match *tableau.derivation.terms.node(formula) {
        Node::Intends(agent, body) => Some(Intention { formula, agent, body }),
        _ => None,
    };
    let mut intentions: Vec<Intention> = subformulas.iter().filter_map(intention).collect();
    // A set that is empty or full by accident would break the schemas for every such formula.
    for Intention { agent, .. } in intentions.clone().into_iter().filter(|_| has_schemas) {
        let extreme = |body: Formula| Intention {
            formula: tableau.derivation.terms.formula(Node::Intends(agent, body)),
            agent,
            body,
        };
        intentions.extend([Formula::TRUE, Formula::FALSE].map(extreme));
    }
    intentions.sort_by_key(|intention| intention.formula);
    intentions.dedup_by_key(|intention| intention.formula);
    if intentions.is_empty() {
        return Ok(Vec::new());
    }
    loop {
        budget.check()?;
        let classes = classify(&mut tableau.derivation.terms, draft, &intentions, budget)?;
        let worlds = draft.model.worlds.len();
        let mut congruences: Vec<(Vec<Formula>, Lemma)> = Vec::new();
        for class in classes.values() {
            let Some(intended) = class.iter().find(|member| !member.worlds.is_empty()) else { continue };
            for other in class.iter().filter(|other| other.worlds != intended.worlds) {
                // The new worlds may well tell the rest of the class apart too.
                if tell_apart(tableau, draft, intended.intention, other.intention, &mut congruences)? {
                    break;
                }
            }
        }
        if !congruences.is_empty() {
            return Ok(congruences);
        }
        if draft.model.worlds.len() == worlds {
            list_sets(&mut draft.model, &classes);
            return Ok(Vec::new());
        }
    }
}

/// Evaluates each body with the intentions inside it read as the atoms that the tableau took them for.
fn classify(
    terms: &mut Terms,
    draft: &Draft,
    intentions: &[Intention],
    budget: &Budget,
) -> SearchResult<Classes> {
    let mut as_atoms: FxHashMap<Formula, Formula> = intentions
        .iter()
        .map(|intention| {
            (intention.formula, terms.atom(&format!("(intention {})", intention.formula.index())))
        })
        .collect();
    let mut committed: FxHashMap<Formula, Vec<World>> = FxHashMap::default();
    let mut model = draft.model.clone();
    for (world, formula) in draft.all_commitments() {
        if let Some(&atom) = as_atoms.get(&formula) {
            model.worlds[world as usize].atoms.push(atom);
            committed.entry(formula).or_default().push(world);
        }
    }
    model.worlds.iter_mut().for_each(|world| world.atoms.sort_unstable());
    let bodies: Vec<Formula> =
        intentions.iter().map(|intention| terms.substitute(intention.body, &mut as_atoms)).collect();
    let mut evaluator: ModelEvaluator<'_> = budget.explained(ModelEvaluator::new(terms, &model, budget))?;
    let mut classes = Classes::default();
    for (&intention, body) in intentions.iter().zip(bodies) {
        let set: Rc<[World]> = budget.explained(evaluator.extension(body))?;
        classes
            .entry((intention.agent, set))
            .or_default()
            .push(Member { intention, worlds: committed.remove(&intention.formula).unwrap_or_default() });
    }
    Ok(classes)
}

/// Adds a world in which just one of the bodies holds, or else their congruence.
fn tell_apart(
    tableau: &mut Tableau<'_>,
    draft: &mut Draft,
    one: Intention,
    other: Intention,
    congruences: &mut Vec<(Vec<Formula>, Lemma)>,
) -> SearchResult<bool> {
    let Err(forward) = draft.extend(tableau, &[one.body, !other.body])? else { return Ok(true) };
    let Err(backward) = draft.extend(tableau, &[other.body, !one.body])? else { return Ok(true) };
    for (from, to, premises) in
        [(one, other, [forward.lemma, backward.lemma]), (other, one, [backward.lemma, forward.lemma])]
    {
        let step = Step::Congruence { agent: one.agent, from: from.body, to: to.body, premises };
        congruences.push((vec![!from.formula, to.formula], tableau.derivation.add(step)));
    }
    Ok(false)
}

fn list_sets(model: &mut Model, classes: &Classes) {
    for ((agent, set), class) in classes {
        let committed: &[World] = &class[0].worlds;
        if committed.is_empty() {
            continue;
        }
        for &world in committed {
            model.worlds[world as usize].intentions.push((*agent, model.sets.len()));
        }
        model.sets.push(set.to_vec());
    }
}
