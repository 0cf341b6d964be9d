//! Models of a group of any size.
//!
//! The theory has the laws about a few *stand-ins*, and those about a larger group are their renamings. A *crowd* has
//! finitely many shared worlds, and a few *roles*. It gives a model for any members, each in any role:
//!
//! - In a shared world a member has the atoms, the beliefs and the intentions of its role. No action ever happens.
//! - Each member has one more world for each *split*, which no belief leads to. It is a copy of a shared world, but
//!   that member thinks there as it does in another.
//! - An agent intends a set if it lists the shared worlds in it. A member also asks that the set be *regular* at each
//!   other member: that it has each of that member's worlds just if it has the world that this copies.
//!
//! So two members in one role still believe different sets, which a law such as sincerity may need.
//!
//! An instance of a law names only stand-ins. Its truth in a world depends on the other members in just two ways: the
//! world may be one of theirs, and a set may be irregular at them. So it is judged in a *scene*, which has the worlds of
//! the stand-ins and of one stranger, and a propositional variable for each question of regularity.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::graph::World;
use crate::model::{Model, ModelWorld};
use crate::rejection::Rejection;
use crate::schema::Schema;
use crate::terms::{Formula, Symbol, Terms};

/// A roster says what a crowd may speak of. Any other atom is false, and any other agent sees the world that it is in.
#[derive(Clone, Debug, Default)]
pub struct Roster {
    pub stand_ins: Vec<StandIn>,
    /// The agents that are there at every size, and no members.
    pub others: Vec<Symbol>,
    /// The atoms and `done`s that name no member.
    pub atoms: Vec<Formula>,
    /// These must hold in a crowd too, though no proof may cite them.
    pub further: Vec<Schema>,
}

#[derive(Clone, Debug)]
pub struct StandIn {
    pub agent: Symbol,
    /// The atoms and `done`s that name it and no other member. Each stand-in has them in the same order.
    pub atoms: Vec<Formula>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Crowd {
    /// For each of the roster's others, its outlook in each shared world.
    pub others: Vec<Vec<Outlook>>,
    /// For the roster's atoms, the shared worlds in which each holds.
    pub atoms: Vec<Vec<World>>,
    pub roles: Vec<Role>,
    pub splits: Vec<Split>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Role {
    /// There is one for each shared world.
    pub outlooks: Vec<Outlook>,
    /// For a stand-in's atoms, the shared worlds in which each holds.
    pub atoms: Vec<Vec<World>>,
}

/// Each set has shared worlds, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outlook {
    pub believed: Vec<World>,
    pub intended: Vec<Vec<World>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Split {
    pub copies: World,
    /// Its owner has the outlook that it has in this world.
    pub thinks_as: World,
}

/// The shared worlds come first, then those of each stand-in, and then those of the stranger.
pub(crate) struct Scene<'a> {
    pub(crate) model: Model,
    /// A world's class is the first world that no fact tells from it, whichever roles the members have.
    pub(crate) classes: Vec<World>,
    pub(crate) shared: usize,
    stand_ins: &'a [StandIn],
    splits: &'a [Split],
}

impl Crowd {
    fn size(&self) -> usize {
        self.roles.first().map_or(0, |role| role.outlooks.len())
    }

    fn is_well_formed(&self, roster: &Roster) -> bool {
        let is_shared = |world: &World| (*world as usize) < self.size();
        let is_mind = |outlooks: &Vec<Outlook>| {
            let mut sets = outlooks.iter().flat_map(|it| it.intended.iter().chain([&it.believed]));
            outlooks.len() == self.size() && sets.all(|set| set.iter().all(is_shared))
        };
        self.size() > 0
            && self.others.len() == roster.others.len()
            && self.others.iter().chain(self.roles.iter().map(|role| &role.outlooks)).all(is_mind)
            && self.splits.iter().all(|split| is_shared(&split.copies) && is_shared(&split.thinks_as))
    }

    /// Lists each way to give so many stand-ins their roles.
    pub fn casts(&self, stand_ins: usize) -> Vec<Vec<usize>> {
        let longer = |casts: Vec<Vec<usize>>, _| {
            let each =
                |cast: Vec<usize>| (0..self.roles.len()).map(move |role| [&cast[..], &[role]].concat());
            casts.into_iter().flat_map(each).collect()
        };
        (0..stand_ins).fold(vec![Vec::new()], longer)
    }

    /// `cast` has the role of each stand-in.
    pub(crate) fn scene<'a>(
        &'a self,
        terms: &Terms,
        roster: &'a Roster,
        cast: &[usize],
    ) -> Result<Scene<'a>, Rejection> {
        let is_cast: bool =
            cast.len() == roster.stand_ins.len() && cast.iter().all(|&it| it < self.roles.len());
        if !is_cast || !self.is_well_formed(roster) {
            return Err(Rejection::Malformed("the crowd is not well formed"));
        }
        let players = || roster.stand_ins.iter().zip(cast.iter().map(|&role| &self.roles[role]));
        let mut sets: IndexSet<&[World], FxBuildHasher> = IndexSet::default();
        let mut world = |split: Split, owner: Option<Symbol>| {
            let own = players().flat_map(|(stand_in, role)| stand_in.atoms.iter().zip(&role.atoms));
            let atoms = roster.atoms.iter().zip(&self.atoms).chain(own);
            let atoms = atoms.filter(|(_, worlds)| worlds.contains(&split.copies)).map(|(&atom, _)| atom);
            let mut world = ModelWorld { atoms: atoms.collect(), ..ModelWorld::default() };
            world.atoms.sort_unstable();
            let members = players().map(|(stand_in, role)| (stand_in.agent, &role.outlooks));
            for (agent, outlooks) in roster.others.iter().copied().zip(&self.others).chain(members) {
                let at: World = if owner == Some(agent) { split.thinks_as } else { split.copies };
                let Outlook { believed, intended } = &outlooks[at as usize];
                world.beliefs.push((agent, sets.insert_full(believed).0));
                world.intentions.extend(intended.iter().map(|set| (agent, sets.insert_full(set).0)));
            }
            world
        };
        let shared = (0..self.size() as World).map(|it| (Split { copies: it, thinks_as: it }, None));
        let owners = roster.stand_ins.iter().map(|stand_in| Some(stand_in.agent)).chain([None]);
        let places: Vec<(Split, Option<Symbol>)> =
            shared.chain(owners.flat_map(|owner| self.splits.iter().map(move |&it| (it, owner)))).collect();
        let worlds: Vec<ModelWorld> = places.iter().map(|&(split, owner)| world(split, owner)).collect();
        let model = Model { worlds, sets: sets.into_iter().map(<[World]>::to_vec).collect(), listed: None };
        model.validate().map_err(Rejection::Malformed)?;
        let classes = places.iter().map(|(split, _)| self.class_of(terms, roster, split.copies)).collect();
        Ok(Scene { model, classes, shared: self.size(), stand_ins: &roster.stand_ins, splits: &self.splits })
    }

    fn class_of(&self, terms: &Terms, roster: &Roster, world: World) -> World {
        let own = |stand_in: &'_ StandIn| Vec::from_iter(stand_in.atoms.iter().map(|&it| terms.is_fact(it)));
        let own: Vec<bool> = roster.stand_ins.first().map(own).unwrap_or_default();
        let is_alike = |other: &World| {
            let of_roles = self.roles.iter().flat_map(|role| own.iter().copied().zip(&role.atoms));
            let mut all = roster.atoms.iter().map(|&it| terms.is_fact(it)).zip(&self.atoms).chain(of_roles);
            all.all(|(is_fact, worlds)| !is_fact || worlds.contains(other) == worlds.contains(&world))
        };
        (0..world).find(is_alike).unwrap_or(world)
    }
}

impl Scene<'_> {
    /// Pairs the truth in each world of a stand-in, or after those of the stranger, with that in the world it copies.
    fn beside_originals(&self, owner: usize, body: &[Formula]) -> Vec<[Formula; 2]> {
        let own: &[Formula] = &body[self.shared + owner * self.splits.len()..];
        self.splits.iter().zip(own).map(|(split, &truth)| [truth, body[split.copies as usize]]).collect()
    }

    /// Says that a set is as regular as `agent` needs it to be. `is_regular` gives a variable that says so of all the
    /// strangers, and must give the same one for the same pairs.
    pub(crate) fn regularity(
        &self,
        terms: &mut Terms,
        agent: Symbol,
        body: &[Formula],
        is_regular: impl FnOnce(&mut Terms, Vec<[Formula; 2]>) -> Formula,
    ) -> Formula {
        let Some(own) = self.stand_ins.iter().position(|stand_in| stand_in.agent == agent) else {
            return Formula::TRUE;
        };
        let others = (0..self.stand_ins.len()).filter(|&owner| owner != own);
        let pairs = others.flat_map(|owner| self.beside_originals(owner, body)).filter(|[a, b]| a != b);
        let mut conditions: Vec<Formula> =
            pairs.flat_map(|[here, there]| [terms.any([!here, there]), terms.any([here, !there])]).collect();
        let of_stranger: Vec<[Formula; 2]> = self.beside_originals(self.stand_ins.len(), body);
        if let Some(&[first, _]) = of_stranger.iter().find(|[here, there]| here != there) {
            // A set is regular just if its complement is.
            let signed = of_stranger.iter().map(|pair| pair.map(|it| it.negated_if(first.is_negated())));
            conditions.push(is_regular(terms, signed.collect()));
        }
        terms.all(conditions)
    }
}
