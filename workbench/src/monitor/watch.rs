//! Reads a log to its end, with the monitor that suits the theory.

use std::io::BufRead;
use std::rc::Rc;

use anml_elaborate::Theory;
use anml_syntax::Sources;
use anml_syntax::log::{Fields, Log, RpcLog};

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
    Flat(Box<flat::Monitor>, Fields),
    Wire(Box<wire::Monitor>),
}

pub struct Monitor {
    kind: Kind,
    troubles: Rc<Troubles>,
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
                Kind::Flat(Box::new(monitor), fields)
            }
        };
        Ok(Self { kind, troubles })
    }

    pub fn is_of_wire(&self) -> bool {
        matches!(self.kind, Kind::Wire(_))
    }

    /// It is not generic over its stream, so that it is compiled with this crate's optimisation.
    pub fn watch(self, stream: &mut dyn BufRead, observer: &mut dyn Observer) -> Result<Totals, Halt> {
        let mut totals = Totals::default();
        match self.kind {
            Kind::Flat(mut monitor, fields) => {
                watch_flat(&mut monitor, Log::new(stream, fields), &self.troubles, &mut totals, observer)?;
                monitor.finish(&mut totals, observer)?;
            }
            Kind::Wire(mut monitor) => {
                watch_wire(&mut monitor, RpcLog::new(stream), &self.troubles, &mut totals, observer)?;
                monitor.finish(&mut totals, observer)?;
            }
        }
        Ok(totals)
    }
}

fn is_out_of_memory(troubles: &Troubles, records: usize) -> bool {
    troubles.is_out_of_memory.get() || records.is_multiple_of(RECORDS_PER_CHECK) && !troubles.has_memory()
}

fn watch_flat(
    monitor: &mut flat::Monitor,
    log: Log<'_>,
    troubles: &Troubles,
    totals: &mut Totals,
    observer: &mut dyn Observer,
) -> Result<(), Halt> {
    for (count, record) in log.enumerate() {
        match record.map_err(Halt::Input)? {
            Ok(message) if is_out_of_memory(troubles, count) => {
                totals.stopped_at = Some(message.line);
                break;
            }
            Ok(message) => monitor.hear(message, totals, observer)?,
            Err(bad) => {
                totals.unread += 1;
                observer.unreadable(&bad)?;
            }
        }
    }
    Ok(())
}

fn watch_wire(
    monitor: &mut wire::Monitor,
    mut log: RpcLog<'_>,
    troubles: &Troubles,
    totals: &mut Totals,
    observer: &mut dyn Observer,
) -> Result<(), Halt> {
    let (mut count, mut has_more): (usize, bool) = (0, true);
    while has_more && totals.stopped_at.is_none() {
        let mut heard: Result<(), Halt> = Ok(());
        let read = log.read_line(&mut |record| match record {
            _ if heard.is_err() || totals.stopped_at.is_some() => {}
            Ok(rpc) if is_out_of_memory(troubles, count) => totals.stopped_at = Some(rpc.line),
            Ok(rpc) => {
                count += 1;
                heard = monitor.hear(rpc, observer).and_then(|()| troubles.require_no_error(rpc.line));
            }
            Err(bad) => {
                totals.unread += 1;
                heard = observer.unreadable(&bad).map_err(Halt::Output);
            }
        });
        has_more = heard.and(read.map_err(Halt::Input))?;
    }
    Ok(())
}
