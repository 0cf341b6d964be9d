//! Lets a search that labours pause for its rivals, and tells them what its trouble is.

use super::Tableau;
use crate::budget::{SearchResult, Work};
use crate::verdict::Unknown;

/// A search is laboured once it has done this much work, and a unit for each of its variables.
const LABOURED: Work = 300;

impl Tableau<'_> {
    /// Sets whether [`Self::satisfy`] ends its turn once it is laboured, and has doubled its work. It can then be called again.
    pub(crate) fn pause_when_laboured(&mut self, pauses: bool) {
        self.pause = pauses.then(|| 2 * (self.budget.work() - self.started));
    }

    /// A turn that ended anywhere else could cut a probe short, which is not tried twice.
    pub(super) fn pause_if_due(&self) -> SearchResult<()> {
        match self.pause {
            Some(work) if self.budget.work() - self.started > work.max(LABOURED + self.patience()) => {
                Err(Unknown::Time(self.budget.limits().time))
            }
            _ => Ok(()),
        }
    }

    fn patience(&self) -> u64 {
        if self.budget.tuning.is_impatient { self.size / 16 } else { self.size }
    }

    pub(crate) fn has_dead_clusters(&self) -> bool {
        !self.impossible_clusters.is_empty()
    }

    /// Tells whether most of its worlds live, and they are many for its size.
    pub(crate) fn is_sprawling(&self) -> bool {
        u64::from(self.worlds.next_id()) > 2 * self.worlds.kills + self.patience() / 2
    }
}
