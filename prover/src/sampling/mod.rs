//! Finds what the meanings of a few stand-ins imply, and crowds in which the meanings of any members hold.

mod crowds;
mod implications;
mod situations;

pub(crate) use crowds::{Demand, demands_of_coherence, demands_of_denials, find_crowd, obligation_proof};
pub(crate) use implications::implications;
pub(crate) use situations::{Situation, situations};
