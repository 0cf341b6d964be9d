//! Judges a log with the monitor that suits the theory.

use std::rc::Rc;

use anml_elaborate::Theory;
use anml_syntax::Sources;
use anml_syntax::log::{Batch, Fields, Form};

use super::archive::NewScratch;
use super::findings::{Halt, Observer, Totals};
use super::flat::{self, Mapping};
use super::machine::{Machine, Troubles};
use super::wire::{self, Wire};
use crate::resize::Resizer;

/// The memory is measured after so many records.
const RECORDS_PER_CHECK: usize = 512;

/// What a monitor needs of the machine that it runs on.
#[derive(Clone, Copy)]
pub struct Resources {
    /// Returns the bytes of memory that the whole process uses.
    pub memory_used: fn() -> usize,
    pub memory_mb: usize,
    pub new_scratch: NewScratch,
}

/// The theory that a log is judged by.
pub struct Rulebook<'a> {
    pub name: &'a str,
    pub theory: Theory,
    pub sources: &'a Sources,
    pub resizer: Resizer,
}

enum Kind {
    Flat(Box<flat::Monitor>),
    Wire(Box<wire::Monitor>),
}

pub struct Monitor {
    kind: Kind,
    form: Form,
    troubles: Rc<Troubles>,
    totals: Totals,
    /// The messages so far.
    count: usize,
}

impl Monitor {
    pub fn new(
        rulebook: Rulebook<'_>,
        fields: Fields,
        mapping: Mapping,
        resources: Resources,
    ) -> Result<Self, Halt> {
        let Rulebook { name, theory, sources, resizer } = rulebook;
        if theory.statechart.is_none() || theory.kernel.system().is_none() {
            let help: &str = "a protocol has `states` and `rule`s; `anml list` names some";
            return Err(Halt::refused(format!("`{name}` has no protocol"), help));
        }
        if theory.has_network() && theory.has_agent_blocks() {
            let message: String =
                format!("`{name}` has both a network and `agent` blocks, whose steps no log shows");
            return Err(Halt::refused(message, "check the log against the rules and the network alone"));
        }
        let troubles: Rc<Troubles> = Rc::new(Troubles::new(resources.memory_used, resources.memory_mb));
        let kind: Kind = match Wire::of(&theory) {
            Some(_) if !fields.paths.is_empty() || !fields.defaults.is_empty() || !mapping.is_empty() => {
                let message: String =
                    format!("`{name}` reads JSON-RPC as it is, so the flags for flat records do not apply");
                return Err(Halt::refused(
                    message,
                    "leave them out; `mcp-task` and `a2a-task` take flat records",
                ));
            }
            Some(wire) => {
                let machine: Machine =
                    Machine::new(Rc::new(theory), 1, &troubles).expect("it has a protocol");
                Kind::Wire(Box::new(wire::Monitor::new(wire, machine, sources, resources.new_scratch)?))
            }
            None => {
                let monitor =
                    flat::Monitor::new(name, theory, resizer, mapping, &troubles, resources.new_scratch)?;
                Kind::Flat(Box::new(monitor))
            }
        };
        let form: Form = if matches!(kind, Kind::Wire(_)) { Form::Rpc } else { Form::Flat(fields) };
        Ok(Self { kind, form, troubles, totals: Totals::default(), count: 0 })
    }

    pub fn is_of_wire(&self) -> bool {
        matches!(self.kind, Kind::Wire(_))
    }

    /// Tells whether it takes each pair of parties for a conversation of their own.
    pub(super) fn is_between_two(&self) -> bool {
        matches!(&self.kind, Kind::Flat(monitor) if monitor.is_between_two)
    }

    /// How its log is to be read.
    pub fn form(&self) -> Form {
        self.form.clone()
    }

    /// Judges the next part of the log. Returns `false` if the memory has run out.
    pub fn hear(&mut self, batch: &mut Batch, observer: &mut dyn Observer) -> Result<bool, Halt> {
        let Self { kind, troubles, totals, count, .. } = self;
        let mut is_over = |totals: &mut Totals, line: usize| {
            if troubles.is_out_of_memory.get()
                || count.is_multiple_of(RECORDS_PER_CHECK) && !troubles.has_memory()
            {
                totals.stopped_at.get_or_insert(line);
            }
            *count += 1;
            totals.stopped_at.is_some()
        };
        match kind {
            Kind::Flat(monitor) => batch.messages.iter_mut().try_for_each(|record| match record {
                Ok(message) if is_over(totals, message.line) => Ok(()),
                Ok(message) => monitor.hear(message, totals, observer),
                Err(bad) => totals.add_unread(bad, observer),
            })?,
            Kind::Wire(monitor) => {
                let mut heard: Result<(), Halt> = Ok(());
                batch.rpc.for_each(&mut |record| match record {
                    _ if heard.is_err() => {}
                    Ok(rpc) if is_over(totals, rpc.line) => {}
                    Ok(rpc) => {
                        heard = monitor.hear(rpc, observer).and_then(|()| troubles.require_no_error(rpc.line))
                    }
                    Err(bad) => heard = totals.add_unread(&bad, observer),
                });
                heard?;
            }
        }
        Ok(totals.stopped_at.is_none())
    }

    pub fn finish(mut self, observer: &mut dyn Observer) -> Result<Totals, Halt> {
        match self.kind {
            Kind::Flat(monitor) => monitor.finish(&mut self.totals, observer),
            Kind::Wire(monitor) => monitor.finish(&mut self.totals, observer),
        }?;
        Ok(self.totals)
    }
}
