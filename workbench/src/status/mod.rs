//! Decides whether a claim is as stated, and what exit status that comes to.
//!
//! A verdict alone does not settle it, because everything follows from axioms or meanings that clash.
//! Reports take an [`Assessment`], and only an [`Assessor`] makes one, so no command can skip those tests.

mod assessment;
mod assessor;
mod exit;

pub use assessment::{Assessment, Coherence, Consistency, TheoryAssessment};
pub use assessor::Assessor;
pub use exit::{Status, status_without_verdict};
