//! Counts the work of a pass against the limit on expansion, and keeps it to its time and memory.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anml_syntax::{Diagnostic, Span};

use crate::fault::{Elaborated, Fault};
use crate::input::{Allowance, Options};

/// The gauges are read once in so many nodes.
const NODES_PER_POLL: u64 = 1 << 14;

#[derive(Debug)]
pub(crate) struct Meter {
    limit: u64,
    spent: u64,
    /// Nothing needs a look until more than this is spent.
    next_poll: u64,
    stop: Option<&'static AtomicBool>,
    allowance: Option<Allowance>,
    started: Duration,
    /// Once a limit is met, all further work fails with this same error.
    refusal: Option<Diagnostic>,
    is_allowance_spent: bool,
}

impl Meter {
    pub(crate) fn new(&Options { max_expansion: limit, stop, allowance, .. }: &Options<'_>) -> Self {
        let started: Duration = allowance.map_or(Duration::ZERO, |it| (it.gauges.now)());
        let next_poll: u64 = limit.min(NODES_PER_POLL);
        Self {
            limit,
            spent: 0,
            next_poll,
            stop,
            allowance,
            started,
            refusal: None,
            is_allowance_spent: false,
        }
    }

    /// Returns a meter with no other limit.
    pub(crate) fn up_to(max_expansion: u64) -> Self {
        Self::new(&Options { max_expansion, ..Options::default() })
    }

    #[inline]
    pub(crate) fn spend(&mut self, nodes: usize, span: Span) -> Elaborated<()> {
        self.spent = self.spent.saturating_add(nodes as u64);
        let is_stopped = self.stop.is_some_and(|stop| stop.load(Ordering::Relaxed));
        if is_stopped || self.spent > self.next_poll { self.poll(is_stopped, span) } else { Ok(()) }
    }

    pub(crate) fn is_exhausted(&self) -> bool {
        self.refusal.is_some()
    }

    /// Returns its refusal, if that is for want of time or memory.
    pub(crate) fn exhaustion(&self) -> Option<Diagnostic> {
        self.refusal.clone().filter(|_| self.is_allowance_spent)
    }

    #[cold]
    fn poll(&mut self, is_stopped: bool, span: Span) -> Elaborated<()> {
        self.refusal = self.refusal.take().or_else(|| self.limit_met(is_stopped, span));
        self.next_poll =
            if self.is_exhausted() { 0 } else { self.limit.min(self.spent.saturating_add(NODES_PER_POLL)) };
        self.refusal.clone().map_or(Ok(()), |refusal| Err(Fault::Limit(Box::new(refusal))))
    }

    fn limit_met(&mut self, is_stopped: bool, span: Span) -> Option<Diagnostic> {
        if is_stopped {
            let help = "nothing is lost; smaller groups and ranges read faster";
            return Some(Diagnostic::new(span, "the reading was stopped here", help));
        }
        let (message, flag): (String, &str) = match self.allowance {
            _ if self.spent > self.limit => {
                (format!("this passes the expansion limit of {} nodes", self.limit), "--max-expansion")
            }
            Some(Allowance { gauges, time, .. }) if (gauges.now)() - self.started > time => {
                (format!("the reading ran out of its {} s here", time.as_secs_f64()), "--timeout")
            }
            Some(Allowance { gauges, memory_mb, .. }) if (gauges.memory_used)() >> 20 >= memory_mb => {
                (format!("the reading passed the memory limit of {memory_mb} MB here"), "--memory")
            }
            _ => return None,
        };
        self.is_allowance_spent = self.spent <= self.limit;
        Some(Diagnostic::new(
            span,
            message,
            format!("use smaller groups and ranges, or raise the limit with {flag}"),
        ))
    }
}
