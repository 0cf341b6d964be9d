//! Lists a model by the names that its theory uses.

use std::time::Duration;

use anml_elaborate::Theory;
use anml_elaborate::print::{print_formula, print_program};
use anml_kernel::{Formula, Model, Node, Symbol, Term, Terms};

use crate::budget::{Budget, SearchResult};
use crate::verdict::Countermodel;

/// The least time that a countermodel gets to be listed in: shrinking it may have used up the limit.
const LAST_LISTING_TIME: Duration = Duration::from_millis(500);

pub(crate) fn list_countermodel(
    theory: &Theory,
    terms: &Terms,
    model: &Model,
    formulas: &[Formula],
    budget: &Budget,
) -> SearchResult<Countermodel> {
    let mentioned = theory.kernel.axioms().iter().chain(formulas).copied();
    name_parts(terms, model, mentioned, &theory.believers, &budget.with_at_least(LAST_LISTING_TIME))
}

/// Lists all that `model` has, all that `formulas` mention, and the beliefs of `agents`.
fn name_parts(
    terms: &Terms,
    model: &Model,
    formulas: impl IntoIterator<Item = Formula>,
    agents: &[Symbol],
    budget: &Budget,
) -> SearchResult<Countermodel> {
    let mut named = Countermodel { worlds: model.worlds.len(), ..Countermodel::default() };
    let mut believers: Vec<Symbol> =
        model.worlds.iter().flat_map(|world| &world.beliefs).map(|belief| belief.0).collect();
    for term in terms.subterms(formulas) {
        budget.check()?;
        match term {
            Term::Program(action) if terms.is_primitive(action) => {
                named.actions.insert(print_program(terms, action), Vec::new());
            }
            Term::Program(_) => {}
            Term::Formula(formula) => match *terms.node(formula) {
                Node::Atom(_) | Node::Done(_) => {
                    named.atoms.insert(print_formula(terms, formula), Vec::new());
                }
                Node::Believes(agent, _) => believers.push(agent),
                Node::Intends(agent, _) => {
                    named.intentions.insert(terms.name(agent).to_owned(), Vec::new());
                }
                _ => {}
            },
        }
    }
    believers.extend(agents);
    believers.sort_unstable();
    believers.dedup();
    for (id, world) in (0..).zip(&model.worlds) {
        budget.check()?;
        for &atom in world.atoms.iter().filter(|&&atom| !matches!(terms.node(atom), Node::Variable(_))) {
            named.atoms.entry(print_formula(terms, atom)).or_default().push(id);
        }
        for &(action, to) in &world.edges {
            named.actions.entry(print_program(terms, action)).or_default().push((id, to));
        }
        for &agent in &believers {
            budget.check()?;
            named
                .beliefs
                .entry(terms.name(agent).to_owned())
                .or_default()
                .extend(model.believed(agent, id).into_iter().map(|seen| (id, seen)));
        }
        for &(agent, set) in &world.intentions {
            named
                .intentions
                .entry(terms.name(agent).to_owned())
                .or_default()
                .push((id, model.sets[set].clone()));
        }
    }
    for edges in named.actions.values_mut() {
        edges.sort_unstable();
        edges.dedup();
    }
    Ok(named)
}
