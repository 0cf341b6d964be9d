//! Ends a command that passes its limits in a phase which cannot be interrupted, such as parsing or laying out a picture.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anml_elaborate::Allowance;
use anml_prover::Unknown;
use anml_workbench::refusal::Refusal;

use crate::errors::reported;

const POLL: Duration = Duration::from_millis(20);
/// Work that polls its own limits gets this much more, since it can say where it was and let the command go on.
const GRACE: Duration = Duration::from_millis(750);
const SPARE_MB: usize = 64;

/// Runs `work`, which must not write files or results. Past a limit, says `failure` and ends the process.
pub fn guarded<T>(allowance: Option<Allowance>, failure: &str, work: impl FnOnce() -> T) -> T {
    let Some(Allowance { gauges, time, memory_mb }) = allowance else { return work() };
    let deadline: Duration = (gauges.now)().saturating_add(time).saturating_add(GRACE);
    let (working, ended) = mpsc::channel::<()>();
    let watch = move || {
        while ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
            let limit: Unknown = if (gauges.now)() > deadline {
                Unknown::Time(time)
            } else if (gauges.memory_used)() >> 20 > memory_mb.saturating_add(SPARE_MB) {
                Unknown::Memory(memory_mb)
            } else {
                continue;
            };
            std::process::exit(reported(Refusal::of_unknown(failure, &limit)).code().into());
        }
    };
    thread::scope(|scope| {
        scope.spawn(watch);
        let result: T = work();
        drop(working);
        result
    })
}
