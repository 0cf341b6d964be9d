//! Checks recorded messages against a protocol, with the kernel's own moves.

mod archive;
mod findings;
mod flat;
mod machine;
mod store;
mod suite;
mod watch;
mod wire;

pub use archive::{NewScratch, Scratch};
pub use findings::{
    Allowed, BrokenRule, Ending, Halt, Heard, Interests, Observer, Report, Standing, Totals, Violation,
};
pub use flat::{Mapping, Pin};
pub use suite::{Conversation, MAX_STATES, Suite, test_suite};
pub use watch::{Monitor, Resources, Rulebook};
pub use wire::Wire;
