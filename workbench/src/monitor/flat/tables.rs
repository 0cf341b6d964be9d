//! Reads the theory at the sizes that are asked for.

use std::cell::RefCell;
use std::rc::Rc;

use anml_elaborate::Theory;

use super::table::{Table, Words};
use crate::monitor::machine::{Machine, Troubles};
use crate::resize::Resizer;

pub(super) struct Tables {
    pub(super) resizer: Resizer,
    pub(super) words: RefCell<Words>,
    pub(super) troubles: Rc<Troubles>,
}

impl Tables {
    pub(super) fn of_machine(&self, machine: Machine) -> Rc<Table> {
        Rc::new(Table::new(machine, &mut self.words.borrow_mut()))
    }

    /// Returns `None` if the theory has no protocol.
    pub(super) fn of_theory(&self, theory: Theory) -> Option<Rc<Table>> {
        Machine::new(Rc::new(theory), 1, &self.troubles).map(|machine| self.of_machine(machine))
    }

    /// Returns `None` if the theory cannot be read with so many members in its groups.
    pub(super) fn read(&self, members: &[u32]) -> Option<Rc<Table>> {
        let theory: Theory =
            self.troubles.has_memory().then(|| self.resizer.read(|group| members[group] as usize).ok())??;
        self.of_theory(theory).filter(|_| self.troubles.has_memory())
    }
}
