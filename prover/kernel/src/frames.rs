//! The properties that a relation may be declared to have.
//!
//! Each is one axiom, which a proof may cite, and one test, which a model must pass.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::graph::World;
use crate::model::Model;
use crate::rejection::{Interrupt, Rejection};
use crate::terms::{Formula, Program, ProgramNode, Terms};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Property {
    Serial,
    Reflexive,
    Symmetric,
    Transitive,
    Euclidean,
    /// A world has at most one successor.
    Functional,
}

use Property::{Euclidean, Functional, Reflexive, Serial, Symmetric, Transitive};

/// A relation that has the first properties has the last.
const CONSEQUENCES: [(&[Property], Property); 8] = [
    (&[Reflexive], Serial),
    (&[Reflexive, Functional], Symmetric),
    (&[Reflexive, Functional], Transitive),
    (&[Reflexive, Euclidean], Symmetric),
    (&[Functional, Euclidean], Transitive),
    (&[Symmetric, Euclidean], Transitive),
    (&[Symmetric, Transitive], Euclidean),
    (&[Serial, Symmetric, Transitive], Reflexive),
];

impl Property {
    pub const ALL: [Self; 6] = [Serial, Reflexive, Symmetric, Transitive, Euclidean, Functional];

    pub fn name(self) -> &'static str {
        match self {
            Serial => "serial",
            Reflexive => "reflexive",
            Symmetric => "symmetric",
            Transitive => "transitive",
            Euclidean => "euclidean",
            Functional => "functional",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|property| property.name() == name)
    }

    /// Returns the premise and the conclusion of its axiom.
    pub fn axiom(self, terms: &mut Terms, relation: Program, body: Formula) -> [Formula; 2] {
        let (always, once) = (terms.boxed(relation, body), terms.diamond(relation, body));
        match self {
            Serial => [always, once],
            Reflexive => [always, body],
            Symmetric => [body, terms.boxed(relation, once)],
            Transitive => [always, terms.boxed(relation, always)],
            Euclidean => [once, terms.boxed(relation, once)],
            Functional => [once, always],
        }
    }

    /// Tells whether the relation is so at `world`.
    fn holds_at(self, world: World, relation: &mut Relation) -> bool {
        let own: usize = relation.of_world[world as usize];
        let Relation { sets, of_world, inclusions } = relation;
        let sees = |set: usize, seen: World| sets[set].binary_search(&seen).is_ok();
        let mut includes = |whole: usize, part: usize| {
            whole == part
                || *inclusions
                    .entry([whole, part])
                    .or_insert_with(|| sets[part].iter().all(|&it| sees(whole, it)))
        };
        let mut onward = sets[own].iter().map(|&next| of_world[next as usize]);
        match self {
            Serial => !sets[own].is_empty(),
            Reflexive => sees(own, world),
            Symmetric => onward.all(|set| sees(set, world)),
            Transitive => onward.all(|set| includes(own, set)),
            Euclidean => onward.all(|set| includes(set, own)),
            Functional => sets[own].len() <= 1,
        }
    }
}

/// A set of properties, with all that follow from them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Properties(u8);

impl Properties {
    pub fn of_belief() -> Self {
        Self::from_iter([Serial, Transitive, Euclidean])
    }

    pub fn has(self, property: Property) -> bool {
        self.0 >> property as u8 & 1 == 1
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

impl FromIterator<Property> for Properties {
    fn from_iter<I: IntoIterator<Item = Property>>(given: I) -> Self {
        let mut all = Self(given.into_iter().fold(0, |bits, property| bits | 1 << property as u8));
        while let Some(&(_, further)) = CONSEQUENCES.iter().find(|(premises, further)| {
            !all.has(*further) && premises.iter().all(|&premise| all.has(premise))
        }) {
            all.0 |= 1 << further as u8;
        }
        all
    }
}

/// The edges of one action. Worlds with the same successors share a set, so that a cluster is tested once.
struct Relation {
    sets: IndexSet<Vec<World>, FxBuildHasher>,
    of_world: Vec<usize>,
    /// Whether the first set includes the second.
    inclusions: FxHashMap<[usize; 2], bool>,
}

/// The declared properties of a theory's actions. Each claim has a copy, which costs nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frames(Arc<BTreeMap<Program, BTreeSet<Property>>>);

impl Frames {
    pub fn declare(&mut self, action: Program, property: Property) {
        Arc::make_mut(&mut self.0).entry(action).or_default().insert(property);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Lists each action with the properties that were declared of it.
    pub fn declared(&self) -> impl Iterator<Item = (Program, &BTreeSet<Property>)> {
        self.0.iter().map(|(&action, properties)| (action, properties))
    }

    /// Returns the properties of an action, or of an agent's belief or knowledge. Any other program has none.
    pub fn of(&self, terms: &Terms, relation: Program) -> Properties {
        match terms.program_node(relation) {
            ProgramNode::Belief(_) => Properties::of_belief(),
            ProgramNode::Knowledge(_) => Properties::from_iter([Reflexive, Euclidean]),
            _ => self.0.get(&relation).into_iter().flatten().copied().collect(),
        }
    }

    /// Requires that the actions of `model` have their properties.
    pub fn check(&self, model: &Model, interrupt: &dyn Interrupt) -> Result<(), Rejection> {
        if self.is_empty() {
            return Ok(());
        }
        model.validate().map_err(Rejection::Malformed)?;
        let mut edges: FxHashMap<Program, Vec<Vec<World>>> =
            self.0.keys().map(|&action| (action, vec![Vec::new(); model.worlds.len()])).collect();
        for (from, world) in model.worlds.iter().enumerate() {
            for &(action, to) in &world.edges {
                edges.entry(action).and_modify(|rows| rows[from].push(to));
            }
        }
        for (action, properties) in self.declared() {
            if model.listed.as_ref().is_some_and(|listed| !listed.contains(&action.into())) {
                return Err(Rejection::Malformed("an action with a frame is not listed"));
            }
            let mut sets: IndexSet<Vec<World>, FxBuildHasher> = IndexSet::default();
            let place = |mut row: Vec<World>| {
                row.sort_unstable();
                row.dedup();
                sets.insert_full(row).0
            };
            let of_world: Vec<usize> = edges.remove(&action).into_iter().flatten().map(place).collect();
            let mut relation = Relation { sets, of_world, inclusions: FxHashMap::default() };
            for world in 0..model.worlds.len() as World {
                if world.is_multiple_of(64) && interrupt.is_due() {
                    return Err(Rejection::Interrupted);
                }
                if let Some(&property) = properties.iter().find(|it| !it.holds_at(world, &mut relation)) {
                    return Err(Rejection::FrameFails { property: property.name(), world });
                }
            }
        }
        Ok(())
    }
}
