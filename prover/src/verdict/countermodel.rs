//! A model by the names that its theory uses.

use std::collections::BTreeMap;

use anml_kernel::World;

/// For each agent, each world with a set that is on its list there.
pub type Lists = BTreeMap<String, Vec<(World, Vec<World>)>>;

/// A model in which the claim fails at world 0. Atoms and actions that are not listed hold nowhere and
/// lead nowhere, unless it has `(any other)`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Countermodel {
    pub worlds: usize,
    pub atoms: BTreeMap<String, Vec<World>>,
    pub actions: BTreeMap<String, Vec<(World, World)>>,
    pub beliefs: BTreeMap<String, Vec<(World, World)>>,
    pub intentions: Lists,
    /// The declared attitudes, by their names.
    pub attitudes: BTreeMap<String, Lists>,
}
