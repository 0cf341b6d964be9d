//! Clusters: the worlds that an agent with given beliefs takes to be possible.

use anml_kernel::{Formula, Node, Step};

use super::context::{Context, Image, Modality};
use super::definitions::Ending;
use super::ids::{ContextId, WorldId};
use super::world::{DemandId, Witness, World};
use super::{Clash, Tableau};
use crate::budget::SearchResult;
use crate::sat::{Core, Lit};

/// A longer clash is unlikely to come again.
const KEPT_LENGTH: usize = 6;

impl Tableau<'_> {
    /// Looks for a clash of `formulas` with clusters that have only the beliefs that some world needs. Those are far fewer
    /// than the beliefs that a model must decide, and most clashes need no more.
    pub(crate) fn lax_clash(&mut self, formulas: &[Formula]) -> SearchResult<Option<Clash>> {
        let mut lax: Tableau<'_> = self.afresh(Ending::OfSomeRun);
        (lax.definitions.is_lax, lax.probing.is_off) = (true, true);
        let found: SearchResult<Result<WorldId, Clash>> = lax.find_root(formulas);
        // The next try starts afresh, but for these.
        let clashes = std::mem::take(&mut lax.impossible_clusters).into_values().flatten();
        self.lemmas.extend(clashes.filter(|clash| found.is_err() && clash.formulas.len() <= KEPT_LENGTH));
        Ok(found?.err())
    }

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
        let Some((first, further)) = self.impossible_clusters.get(&cluster).and_then(|it| it.split_first())
        else {
            return Ok(Witness { world: cluster, through: None });
        };
        let place: ContextId = self.worlds[owner].context;
        for clash in further.iter().filter(|_| place != child) {
            self.contexts[place as usize].learn(self.derivation, &clash.clause(), clash.lemma);
        }
        Err(first.clone())
    }

    /// Learns why a demand of a cluster has failed, and why each other does that the solver can refute at once. They share
    /// their assumptions, so that costs less than the next cluster would.
    pub(super) fn rule_out_cluster(&mut self, failed: DemandId, first: Clash) -> SearchResult<()> {
        let cluster: &World = &self.worlds[failed.world];
        let id: ContextId = cluster.context;
        let unmet =
            (0..).zip(&cluster.demands).filter(|(at, it)| *at != failed.position && it.witness.is_none());
        let unmet: Vec<Lit> = unmet.map(|(_, demand)| demand.literal).collect();
        let mut asked: Vec<Lit> = self.believed(failed.world);
        let mut clashes: Vec<Clash> = vec![first];
        for demanded in unmet {
            let context: &mut Context = &mut self.contexts[id as usize];
            let wanted: Lit = context.images[demanded.index()].body;
            asked.push(wanted);
            let core: Option<Core> = context.propagate(self.derivation, &asked, self.budget)?;
            asked.pop();
            match core {
                Some(core) if core.assumptions.contains(&wanted) => {
                    let clash = Clash::of_core(&core, context);
                    let own: Vec<Formula> = self.own_beliefs(failed.world, &clash);
                    clashes.push(self.lifted_to_cluster(id, demanded, &own, clash));
                }
                Some(_) => break,
                None => {}
            }
        }
        clashes.iter().for_each(|clash| self.learn_nogood(id, clash));
        self.impossible_clusters.insert(failed.world, clashes);
        Ok(())
    }

    /// Returns what every world of a cluster holds: its beliefs, and what is believed.
    fn believed(&self, cluster: WorldId) -> Vec<Lit> {
        let World { context, held: beliefs, .. } = &self.worlds[cluster];
        let images: &[Image] = &self.contexts[*context as usize].images;
        let bodies =
            beliefs.iter().filter(|belief| !belief.is_negated()).map(|belief| images[belief.index()].body);
        beliefs.iter().copied().chain(bodies).collect()
    }

    /// Returns the cluster's beliefs among the formulas of `clash`, in order.
    fn own_beliefs(&mut self, cluster: WorldId, clash: &Clash) -> Vec<Formula> {
        let World { context, held, .. } = &self.worlds[cluster];
        let context: &mut Context = &mut self.contexts[*context as usize];
        let mut own: Vec<Formula> = clash.formulas.clone();
        own.retain(|&formula| held.binary_search(&context.literal(formula)).is_ok());
        own.sort_unstable();
        own
    }

    /// Finds a world of a cluster, which holds what is believed and has exactly the same beliefs. The
    /// cluster's context is its own child.
    pub(super) fn find_believed(
        &mut self,
        cluster: WorldId,
        demanded: Lit,
    ) -> SearchResult<Result<Witness, Clash>> {
        let id: ContextId = self.worlds[cluster].context;
        let context: &Context = &self.contexts[id as usize];
        let mut asked: Vec<Lit> = self.believed(cluster);
        asked.push(context.images[demanded.index()].body);
        let beliefs: Option<(u32, usize)> =
            (!self.definitions.is_lax).then(|| (context.link(demanded), self.worlds[cluster].held.len()));
        let clash: Clash = match self.find_world(id, &asked, beliefs)? {
            Ok(world) => return Ok(Ok(Witness { world, through: None })),
            Err(clash) => clash,
        };
        let own: Vec<Formula> = self.own_beliefs(cluster, &clash);
        let clash: Clash = self.disentangle(clash, &own)?;
        Ok(Err(self.lifted_to_cluster(id, demanded, &own, clash)))
    }

    /// Turns the clash in a world for the belief `demanded` into one in its cluster, whose `own` beliefs it has.
    fn lifted_to_cluster(&mut self, id: ContextId, demanded: Lit, own: &[Formula], clash: Clash) -> Clash {
        let context: &Context = &self.contexts[id as usize];
        let Modality::Belief(agent) = context.links[context.link(demanded) as usize].modality else {
            unreachable!("a cluster demands only beliefs")
        };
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
        Clash { formulas, lemma }
    }
}
