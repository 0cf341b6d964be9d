//! The operating system's clock and memory gauge, by which the prover keeps to its limits.

use std::sync::LazyLock;
use std::time::Instant;

use anml_prover::Gauges;

static START: LazyLock<Instant> = LazyLock::new(Instant::now);

pub const GAUGES: Gauges = Gauges {
    now: || START.elapsed(),
    memory_used: || memory_stats::memory_stats().map_or(0, |usage| usage.physical_mem),
};
