//! Counts the work of a pass against the limit on expansion.

use std::sync::atomic::{AtomicBool, Ordering};

use anml_syntax::{Diagnostic, Span};

use crate::fault::{Elaborated, Fault};

#[derive(Debug)]
pub(crate) struct Meter {
    limit: u64,
    spent: u64,
    stop: Option<&'static AtomicBool>,
    /// Once a limit is met, all further work fails with this same error.
    refusal: Option<Diagnostic>,
}

impl Meter {
    pub(crate) fn new(limit: u64, stop: Option<&'static AtomicBool>) -> Self {
        Self { limit, spent: 0, stop, refusal: None }
    }

    #[inline]
    pub(crate) fn spend(&mut self, nodes: usize, span: Span) -> Elaborated<()> {
        self.spent = self.spent.saturating_add(nodes as u64);
        let is_stopped = self.stop.is_some_and(|stop| stop.load(Ordering::Relaxed));
        if is_stopped || self.spent > self.limit { Err(self.refuse(is_stopped, span)) } else { Ok(()) }
    }

    pub(crate) fn is_exhausted(&self) -> bool {
        self.refusal.is_some()
    }

    #[cold]
    fn refuse(&mut self, is_stopped: bool, span: Span) -> Fault {
        let limit = self.limit;
        (self.limit, self.spent) = (0, u64::MAX);
        let refusal: &Diagnostic = self.refusal.get_or_insert_with(|| {
            if is_stopped {
                let help = "nothing is lost; smaller groups and ranges read faster";
                Diagnostic::new(span, "the reading was stopped here", help)
            } else {
                Diagnostic::new(
                    span,
                    format!("this passes the expansion limit of {limit} nodes"),
                    "use smaller groups and ranges, or raise the limit with --max-expansion",
                )
            }
        });
        Fault::Limit(Box::new(refusal.clone()))
    }
}
