//! Systems with one group of members that are all alike, and proofs that hold for every size of that group.
//!
//! A [`Template`] describes the system at all sizes at once, in [`Predicates`] that quantify over the group. An
//! [`Argument`] gives invariants and rankings, which leave [`duties`](Problem::duties): predicates that must hold in
//! no state of any size. Each is refuted by [`Inference`]s about finitely many members. No step depends on a size, so
//! no cut-off is trusted.

mod evaluate;
mod inference;
mod orbits;
mod outline;
mod predicates;
mod problem;
mod tail;
mod template;
mod threshold;

pub use evaluate::{Instance, State, Valuation};
pub use inference::Inference;
pub use outline::{Cycle, Edge, Ending, Location, Outline, Plan, Property, Stage, Steps};
pub use predicates::{Count, Extent, Form, Member, Predicate, Predicates};
pub use problem::{Argument, Problem, Reason};
pub use tail::{Cut, Tail};
pub use template::{Command, Constraint, Template};
pub use threshold::Threshold;
