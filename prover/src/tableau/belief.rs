//! Clusters: the worlds that an agent with given beliefs takes to be possible.

use anml_kernel::{Formula, Node, Step, Symbol};

use super::context::Context;
use super::ids::{ContextId, WorldId};
use super::world::{Witness, World};
use super::{Clash, Tableau};
use crate::budget::SearchResult;
use crate::sat::Lit;

impl Tableau<'_> {
    /// Returns the cluster of the worlds that `owner` believes possible. Worlds with the same beliefs
    /// share one.
    pub(super) fn find_cluster(
        &mut self,
        owner: WorldId,
        link: u32,
        child: ContextId,
    ) -> Result<Witness, Clash> {
        let context: &Context = &self.contexts[self.worlds[owner].context as usize];
        let mut beliefs: Box<[Lit]> = self.worlds[owner]
            .held_on(context, link)
            .iter()
            .map(|held| context.images[held.index()].itself)
            .collect();
        beliefs.sort_unstable();
        let cluster: WorldId = *self.clusters.entry((child, beliefs)).or_insert_with_key(|(_, beliefs)| {
            self.worlds.add(World::cluster(child, &self.contexts[child as usize], beliefs.clone()))
        });
        match self.impossible_clusters.get(&cluster) {
            Some(clash) => Err(clash.clone()),
            None => Ok(Witness { world: cluster, through: None }),
        }
    }

    /// Finds a world of a cluster, which holds what is believed and has exactly the same beliefs. The
    /// cluster's context is its own child.
    pub(super) fn find_believed(
        &mut self,
        cluster: WorldId,
        demanded: Lit,
        agent: Symbol,
    ) -> SearchResult<Result<Witness, Clash>> {
        let id: ContextId = self.worlds[cluster].context;
        let context: &Context = &self.contexts[id as usize];
        let beliefs: &[Lit] = &self.worlds[cluster].held;
        let bodies = beliefs.iter().filter(|belief| !belief.is_negated()).chain([&demanded]);
        let asked: Vec<Lit> =
            beliefs.iter().copied().chain(bodies.map(|belief| context.images[belief.index()].body)).collect();
        let count = beliefs.len();
        let clash: Clash = match self.find_world(id, &asked, Some((context.link(demanded), count)))? {
            Ok(world) => return Ok(Ok(Witness { world, through: None })),
            Err(clash) => clash,
        };
        let context: &mut Context = &mut self.contexts[id as usize];
        let mut own: Vec<Formula> = clash.formulas.clone();
        own.retain(|&formula| self.worlds[cluster].held.binary_search(&context.literal(formula)).is_ok());
        own.sort_unstable();
        let clash = self.disentangle(clash, &own)?;
        let context: &Context = &self.contexts[id as usize];
        let wanted = context.formula(context.images[demanded.index()].body);
        let mut believed: Vec<Formula> = Vec::new();
        let mut conclusion: Option<Formula> = None;
        let lift = |formula: Formula| {
            if own.binary_search(&formula).is_ok() {
                formula
            } else if formula == wanted && demanded.is_negated() {
                conclusion = Some(!wanted);
                context.formula(demanded)
            } else {
                believed.push(formula);
                self.derivation.terms.formula(Node::Believes(agent, formula))
            }
        };
        let formulas: Vec<Formula> = clash.formulas.into_iter().map(lift).collect();
        let lemma = self.derivation.add(Step::Belief {
            agent,
            believed: believed.into(),
            conclusion,
            premise: clash.lemma,
        });
        Ok(Err(Clash { formulas, lemma }))
    }
}
