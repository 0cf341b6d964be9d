//! Probes, which are side questions that the search puts to a fresh tableau for a limited time.
//!
//! A probe finds at once a lemma that the search would meet one case at a time. The search probes only
//! after it has failed often in the way that the lemma would cure.

use anml_kernel::{Formula, Node, Terms};
use rustc_hash::{FxHashMap, FxHashSet};

use super::context::Context;
use super::definitions::Ending;
use super::ids::{ContextId, WorldId};
use super::world::World;
use super::{Clash, Tableau};
use crate::budget::{SearchResult, Work};
use crate::sat::Lit;

/// How many failures of one kind come before its first probe.
const PROBE_AFTER: usize = 16;
pub(super) const PROBE_WORK: Work = 5_000;
/// A series of probes ends after this many in a row that find nothing.
const MAX_IDLE_PROBES: usize = 100;
/// A clash that rests on this many of a cluster's beliefs rules out few other clusters.
const ENTANGLED: usize = 3;
/// A conjunction is probed only if it has no more parts than this.
const SMALL: usize = 16;

#[derive(Default)]
pub(super) struct Probing {
    pub(super) is_off: bool,
    has_tried_conjunctions: bool,
    /// The links on which a demand has failed.
    failed_links: FxHashMap<ContextId, FxHashSet<u32>>,
    entangled_clashes: usize,
    /// The work done before the search began, and by `disentangle` since.
    origin: Work,
}

impl Probing {
    pub(super) fn starting_at(origin: Work) -> Self {
        Self { origin, ..Self::default() }
    }
}

fn is_due(failures: usize) -> bool {
    failures >= PROBE_AFTER && failures.is_power_of_two()
}

/// Tells whether `formula` is a small conjunction of beliefs.
fn is_of_beliefs(terms: &Terms, formula: Formula) -> bool {
    let is_belief = |&operand: &Formula| matches!(terms.node(operand), Node::Believes(..));
    let mut pending: Vec<Formula> = vec![formula];
    let mut parts = std::iter::from_fn(|| {
        match *terms.node(pending.pop()?) {
            Node::And(ref operands) => pending.extend(operands),
            Node::Believes(_, body) | Node::Box(_, body) => pending.push(body),
            _ => {}
        }
        Some(())
    });
    matches!(terms.node(formula), Node::And(operands) if operands.iter().all(is_belief))
        && parts.nth(SMALL).is_none()
}

impl Tableau<'_> {
    pub(super) fn clash_alone(
        &mut self,
        formulas: &[Formula],
        work: Work,
        may_probe: bool,
    ) -> SearchResult<Option<Clash>> {
        let budget = self.budget;
        let mut alone: Tableau<'_> = self.afresh(Ending::OfSomeRun);
        alone.probing.is_off = !may_probe;
        Ok(budget.turn(work, || alone.satisfy(formulas))?.and_then(Result::err))
    }

    fn probe_each(&mut self, questions: impl IntoIterator<Item = Vec<Formula>>) -> SearchResult<Vec<Clash>> {
        let mut clashes: Vec<Clash> = Vec::new();
        let mut idle: usize = 0;
        for question in questions {
            match self.budget.turn(PROBE_WORK, || self.lax_clash(&question))?.flatten() {
                Some(clash) => {
                    clashes.push(clash);
                    idle = 0;
                }
                None if idle == MAX_IDLE_PROBES => break,
                None => idle += 1,
            }
        }
        Ok(clashes)
    }

    /// Refutes conjunctions of beliefs, each by itself. A believed world takes such a one for false
    /// because of whichever conjunct its cluster denies, so the search would try every combination.
    pub(super) fn probe_conjunctions(&mut self) -> SearchResult<()> {
        if self.probing.is_off
            || self.impossible_clusters.len() < PROBE_AFTER
            || std::mem::replace(&mut self.probing.has_tried_conjunctions, true)
        {
            return Ok(());
        }
        let mut seen: FxHashSet<Formula> = FxHashSet::default();
        let questions: Vec<Vec<Formula>> = (self.contexts.iter().flat_map(Context::known))
            .filter(|&formula| is_of_beliefs(&self.derivation.terms, formula) && seen.insert(formula))
            .map(|conjunction| vec![conjunction])
            .collect();
        for clash in self.probe_each(questions)? {
            for context in &mut self.contexts {
                if clash.formulas.iter().all(|&formula| context.can_need(formula)) {
                    context.learn(self.derivation, &clash.clause(), clash.lemma);
                }
            }
            self.lemmas.push(clash);
        }
        Ok(())
    }

    /// After the demand `failed` of a plain world, tries what else the world could have held on its
    /// other links. A disjunction with a case for each agent would cost a whole world for each case.
    pub(super) fn probe_links(&mut self, id: WorldId, failed: Lit) -> SearchResult<()> {
        let world: &World = &self.worlds[id];
        let place: ContextId = world.context;
        let context: &Context = &self.contexts[world.context as usize];
        if self.probing.is_off || context.links.len() <= PROBE_AFTER {
            return Ok(());
        }
        let failed_links: &mut FxHashSet<u32> = self.probing.failed_links.entry(place).or_default();
        if !failed_links.insert(context.link(failed)) || !is_due(failed_links.len()) {
            return Ok(());
        }
        let mut held: Vec<Vec<Formula>> = vec![Vec::new(); context.links.len()];
        for literal in world.modal_literals() {
            held[context.link(literal) as usize].push(context.formula(literal));
        }
        let untried =
            (0..).zip(context.links.iter().zip(held)).filter(|(link, _)| !failed_links.contains(link));
        let links: Vec<(Vec<Formula>, Vec<Formula>)> =
            untried.map(|(_, (link, held))| (context.formulas(&link.members), held)).collect();
        let questions = links.iter().flat_map(|(members, held)| {
            let open = members.iter().filter(|&&member| !held.contains(&member) && !held.contains(&!member));
            open.map(|&member| [&held[..], &[member]].concat())
        });
        for clash in self.probe_each(questions)? {
            self.contexts[place as usize].learn(self.derivation, &clash.clause(), clash.lemma);
        }
        Ok(())
    }

    /// Tries a believed world's `clash` again without its cluster's sorted `beliefs`. If it holds
    /// whatever they are, one solver can see that, where the search would go through their combinations.
    pub(super) fn disentangle(&mut self, clash: Clash, beliefs: &[Formula]) -> SearchResult<Clash> {
        // A search that pauses has a lax one for a rival, which does as much.
        if self.probing.is_off || self.pause.is_some() || beliefs.len() < ENTANGLED {
            return Ok(clash);
        }
        self.probing.entangled_clashes += 1;
        if !is_due(self.probing.entangled_clashes) {
            return Ok(clash);
        }
        let rest: Vec<Formula> = clash
            .formulas
            .iter()
            .copied()
            .filter(|formula| beliefs.binary_search(formula).is_err())
            .collect();
        let started = self.budget.work();
        let general: Option<Clash> = self.clash_alone(&rest, 2 * (started - self.probing.origin), true)?;
        self.probing.origin += self.budget.work() - started;
        Ok(general.unwrap_or(clash))
    }
}
