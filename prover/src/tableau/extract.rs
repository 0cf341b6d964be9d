//! Reads a model off the live worlds.

use anml_kernel::{Formula, Model, ModelWorld, World as ModelWorldId};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Tableau;
use super::context::{Context, Modality};
use super::ids::WorldId;
use super::world::World;

/// A model of all that the tableau understands. It takes intentions and inclusions for atoms, and
/// lets a world that is said to halt lie on a loop.
pub(crate) struct Candidate {
    pub(crate) model: Model,
    /// The tableau's world for each world of the model.
    sources: IndexSet<WorldId, FxBuildHasher>,
}

impl Tableau<'_> {
    pub(super) fn extract(&self, root: WorldId) -> Candidate {
        let mut sources: IndexSet<WorldId, FxBuildHasher> = IndexSet::from_iter([root]);
        let mut sets: FxHashMap<WorldId, usize> = FxHashMap::default();
        let mut model = Model::default();
        while let Some(&source) = sources.get_index(model.worlds.len()) {
            let world: &World = &self.worlds[source];
            let context: &Context = &self.contexts[world.context as usize];
            let mut place = |world: WorldId| sources.insert_full(world).0 as ModelWorldId;
            let mut copy = ModelWorld::default();
            copy.atoms.extend(
                world.atoms.iter().filter(|atom| !atom.is_negated()).map(|&atom| context.formula(atom)),
            );
            copy.atoms.retain(|&atom| !self.derivation.terms.is_modal(atom));
            copy.atoms.sort_unstable();
            for (demand, witness) in
                world.demands.iter().filter_map(|demand| Some((demand, demand.witness?.world)))
            {
                match context.links[context.link(demand.literal) as usize].modality {
                    Modality::Action(action) => copy.edges.push((action, place(witness))),
                    Modality::Belief(agent) => {
                        let set: usize = *sets.entry(witness).or_insert_with(|| {
                            let members =
                                self.worlds[witness].demands.iter().filter_map(|demand| demand.witness);
                            let mut members: Vec<ModelWorldId> =
                                members.map(|member| place(member.world)).collect();
                            members.sort_unstable();
                            members.dedup();
                            model.sets.push(members);
                            model.sets.len() - 1
                        });
                        copy.beliefs.push((agent, set));
                    }
                }
            }
            copy.edges.sort_unstable();
            copy.edges.dedup();
            model.worlds.push(copy);
        }
        Candidate { model, sources }
    }

    /// Returns, for each world of `candidate`, the atomic and modal literals that it was built to hold.
    pub(crate) fn commitments(&self, candidate: &Candidate) -> Vec<Vec<Formula>> {
        let of_world = |&source: &WorldId| {
            let world: &World = &self.worlds[source];
            let literals = world.atoms.iter().copied().chain(world.modal_literals());
            let mut formulas: Vec<Formula> =
                literals.map(|literal| self.contexts[world.context as usize].formula(literal)).collect();
            formulas.sort_unstable();
            formulas.dedup();
            formulas
        };
        candidate.sources.iter().map(of_world).collect()
    }
}
