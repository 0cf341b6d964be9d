//! A model by the names that its theory uses.

use std::collections::BTreeMap;

use anml_kernel::World;

/// A model in which the claim fails at world 0. Atoms and actions that are not listed hold nowhere and
/// lead nowhere.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Countermodel {
    pub worlds: usize,
    pub atoms: BTreeMap<String, Vec<World>>,
    pub actions: BTreeMap<String, Vec<(World, World)>>,
    pub beliefs: BTreeMap<String, Vec<(World, World)>>,
    /// Each world with a set that the agent intends there.
    pub intentions: BTreeMap<String, Vec<(World, Vec<World>)>>,
}
