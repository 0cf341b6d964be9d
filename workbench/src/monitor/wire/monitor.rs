//! Gives each message to the reader of its protocol.

use anml_elaborate::Theory;
use anml_syntax::Sources;
use anml_syntax::log::Rpc;

use super::a2a::A2a;
use super::ledger::Ledger;
use super::mcp::Mcp;
use super::rules::Rules;
use crate::monitor::archive::NewScratch;
use crate::monitor::findings::{Ending, Halt, Observer, Totals};
use crate::monitor::machine::Machine;

/// A protocol whose own messages the monitor can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wire {
    Mcp,
    A2a,
}

enum Reader {
    Mcp(Box<Mcp>),
    A2a(A2a),
}

pub(in crate::monitor) struct Monitor {
    ledger: Ledger,
    reader: Reader,
}

impl Wire {
    /// Tells `mcp` and `a2a` by their moves, so that a user's copy of one is read in the same way.
    pub fn of(theory: &Theory) -> Option<Self> {
        let terms = theory.kernel.terms();
        let moves = theory.kernel.system()?.moves();
        let has = |name: &&str| {
            moves.iter().filter_map(|it| terms.as_action(it.action)).any(|it| terms.name(it.name) == *name)
        };
        let marks: [(Self, [&str; 4]); 2] = [
            (Self::Mcp, ["name-task", "name-version", "name-request", "spend-id"]),
            (Self::A2a, ["name-task", "match-task", "match-context", "match-order"]),
        ];
        marks.into_iter().find(|it| it.1.iter().filter(|name| has(name)).count() > 2).map(|it| it.0)
    }
}

impl Monitor {
    pub(in crate::monitor) fn new(
        wire: Wire,
        machine: Machine,
        sources: &Sources,
        new_scratch: NewScratch,
    ) -> Result<Self, Halt> {
        let reader: Reader = match wire {
            Wire::Mcp => Reader::Mcp(Box::new(Mcp::new(new_scratch))),
            Wire::A2a => Reader::A2a(A2a::default()),
        };
        Ok(Self { ledger: Ledger::new(Rules::new(machine, sources)?, new_scratch)?, reader })
    }

    pub(in crate::monitor) fn hear(
        &mut self,
        rpc: &Rpc<'_>,
        observer: &mut dyn Observer,
    ) -> Result<(), Halt> {
        match &mut self.reader {
            Reader::Mcp(reader) => reader.read(&mut self.ledger, rpc),
            Reader::A2a(reader) => reader.read(&mut self.ledger, rpc),
        }?;
        self.ledger.end(rpc, observer)
    }

    pub(in crate::monitor) fn finish(
        self,
        totals: &mut Totals,
        observer: &mut dyn Observer,
    ) -> Result<(), Halt> {
        self.ledger.finish(totals, observer)?;
        // A2A's rules ask next to nothing of other methods, so the traffic of another protocol would pass.
        let is_foreign: bool = matches!(self.reader, Reader::A2a(A2a { has_met_protocol: false, .. }));
        match is_foreign && !totals.endings.is_empty() && !totals.endings.contains_key(&Ending::Violation) {
            true => Err(Halt::refused(
                "no request of the log has one of A2A's methods",
                "for MCP, use `anml monitor mcp`",
            )),
            false => Ok(()),
        }
    }
}
