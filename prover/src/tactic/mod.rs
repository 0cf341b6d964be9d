//! Proofs by tactics.
//!
//! A goal is a sequent whose lemma is promised. A tactic keeps that promise with kernel steps that
//! cite the promises of its subgoals, so a finished script is one proof, which the kernel checks as
//! it checks any other. Nothing here is trusted.

mod auto;
mod connectives;
mod facts;
mod goal;
mod hint;
mod hypotheses;
mod induction;
mod lemmas;
mod matching;
mod modal;
mod notebook;
mod principles;
mod protocol;
mod remark;
mod replay;
mod rewriting;
mod runner;
#[cfg(test)]
mod tests;
mod unfold;

pub use goal::List;
pub(crate) use matching::Matcher;
pub use notebook::{Notebook, Progress, ProofState};
pub use protocol::{Argument, argue, ranking_text};
pub use remark::{Liveness, Remark, Remarks};
pub use replay::goals_at;
pub(crate) use replay::{prove_reachable, prove_valid};
pub use runner::{Refusal, Stop};
