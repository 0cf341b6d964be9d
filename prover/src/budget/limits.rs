//! The limits that a caller sets on a search, and the means to measure them.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use anml_elaborate::{Allowance, Gauges};

/// A reading gets this much even if a claim gets less, so that a short limit does not keep an ordinary file from being read.
const LEAST_READING_TIME: Duration = Duration::from_secs(1);
const LEAST_READING_MB: usize = 32;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub gauges: Gauges,
    /// The time for each claim.
    pub time: Duration,
    /// The memory for the whole process.
    pub memory_mb: usize,
    /// Ends the work while it is set.
    pub stop: Option<&'static AtomicBool>,
    /// How many searches may race for the answer to one formula.
    pub threads: usize,
    /// Whether to find out whom a proof counts on to move. That takes further proofs, and only text shows it.
    pub finds_parties: bool,
}

impl Limits {
    pub const DEFAULT_MEMORY_MB: usize = 4096;

    /// Returns the default limits, measured by `gauges`.
    pub fn new(gauges: Gauges) -> Self {
        Self {
            gauges,
            time: Duration::from_secs(60),
            memory_mb: Self::DEFAULT_MEMORY_MB,
            stop: None,
            threads: 1,
            finds_parties: true,
        }
    }

    /// Returns the limits on reading a file.
    pub fn allowance(&self) -> Allowance {
        Allowance {
            gauges: self.gauges,
            time: self.time.max(LEAST_READING_TIME),
            memory_mb: self.memory_mb.max(LEAST_READING_MB),
        }
    }
}

/// The tests of this crate get no limit on memory, and a clock that ticks whenever it is read, so that
/// a busy machine changes no outcome.
#[cfg(test)]
impl Default for Limits {
    fn default() -> Self {
        thread_local!(static READINGS: std::cell::Cell<u64> = const { std::cell::Cell::new(0) });
        let now = || Duration::from_micros(READINGS.replace(READINGS.get() + 1));
        Self::new(Gauges { now, memory_used: || 0 })
    }
}
