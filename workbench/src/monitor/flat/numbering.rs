//! The names of members that the rules tell apart, such as `c3`, also of those that a small group still lacks.

use super::people::Person;
use super::table::{Agent, Table};
use crate::resize::Resizable;

/// A name with a larger number is just a name.
const MAX_MEMBERS: u32 = 1000;

/// How the members of one resizable group are named.
#[derive(Clone)]
pub(super) struct Numbering {
    /// Its position among the resizable groups.
    pub(super) position: usize,
    pub(super) group: String,
    stem: String,
    first: u32,
}

impl Numbering {
    /// Returns `None` if the members are all alike, since it then makes no difference who is which.
    pub(super) fn of(typical: &Table, position: usize, group: &Resizable) -> Option<Self> {
        let members: Vec<Agent> = typical.named(&group.name)?;
        let class = |&member: &Agent| typical.machine.chart().symmetry.classes[member as usize];
        let name: &str = &typical.agent_names()[members[0] as usize];
        let stem: &str = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let first: u32 = name[stem.len()..].parse().ok()?;
        let are_alike: bool = members.iter().all(|member| class(member) == class(&members[0]));
        (!are_alike).then(|| Self { position, group: group.name.clone(), stem: stem.to_owned(), first })
    }

    /// Returns the size from which on the group has a member of this name.
    pub(super) fn least_size(&self, person: Person<'_>) -> Option<u32> {
        let digits: &str = person.local_name().strip_prefix(&self.stem)?;
        let number: u32 = digits.parse().ok().filter(|number: &u32| number.to_string() == digits)?;
        number.checked_sub(self.first).filter(|&before| before < MAX_MEMBERS).map(|before| before + 1)
    }
}
