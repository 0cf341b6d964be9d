//! The trusted kernel of anml.
//!
//! Search may be wrong; this crate may not. It alone can make a [`Proved`] or a [`Refuted`], and
//! it does so only from evidence: a list of [`Step`]s, which may be about a [`System`], or a [`Model`].
//! It knows nothing of syntax, search or I/O.
//!
//! This crate is a part of `anml` and has no stable interface of its own.

mod answers;
mod converse;
mod crowd;
mod evaluate;
mod frames;
mod graph;
mod interner;
mod marks;
mod model;
mod move_rules;
pub mod parametric;
mod product;
mod ranges;
mod regress;
mod rejection;
mod resolve;
mod rules;
mod runs;
mod schema;
mod starts;
mod state_space;
mod step;
mod stepper;
mod structure;
mod succinct;
mod symbolic;
mod system;
mod tail;
mod temporal;
mod terms;
mod theory;
mod truths;
mod universal;
mod unlisted;
mod unroll;
mod verdict;
mod walk;

pub use answers::Answers;
pub use crowd::{Crowd, Outlook, Role, Roster, Split, StandIn};
pub use frames::{Frames, Properties, Property};
pub use graph::{Transition, World};
pub use model::{Model, ModelEvaluator, ModelWorld};
pub use product::{Edge, Product};
pub use ranges::tuples;
pub use regress::Regression;
pub use rejection::{Interrupt, Question, Rejection};
pub use runs::{Point, Runs};
pub use schema::{Instantiator, Parameter, Schema};
pub use state_space::StateSpace;
pub use step::{Clause, Lemma, Step};
pub use stepper::{Stepper, Taken};
pub use structure::Term;
pub use succinct::{Place, SuccinctModel};
pub use symbolic::{Interpretation, Successors, Symbolic, is_exactly};
pub use system::{Branch, Definition, Meaning, Move, System, Write, Writer};
pub use tail::{Cut, Knowledge, Tail, implied};
pub use temporal::{Denial, Obligations, Pair};
pub use terms::{
    Action, Argument, ClauseKey, ClauseRow, Clauses, Condition, Formula, Horizon, Mark, Node, Opaque,
    Program, ProgramNode, Symbol, Temporal, Terms,
};
pub use theory::{Admitted, Theory};
pub use truths::Truths;
pub use universal::{Choice, Obligation};
pub use unlisted::Unlisted;
pub use unroll::ByAction;
pub use verdict::{Law, Proved, Refuted};

/// Runs `work` with room on the stack. Every recursion on the depth of a term goes through this.
#[cfg(not(target_family = "wasm"))]
#[inline]
pub fn deep<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 * 1024, 8 * 1024 * 1024, work)
}

/// A browser's stack cannot grow. Running out of it ends the whole program there, with no verdict.
#[cfg(target_family = "wasm")]
#[inline]
pub fn deep<T>(work: impl FnOnce() -> T) -> T {
    work()
}
