//! What users and their tools read.

pub mod columns;
pub mod conversations;
pub mod counterexample;
pub mod errors;
pub mod json;
pub mod junit;
pub mod latex;
pub mod markup;
pub mod proof;
pub mod table;
pub mod text;

use std::io::{self, Write};

use anml_elaborate::{Claim, Warning};
use anml_prover::Report;

/// A file whose claims are about to be reported.
pub struct Heading<'a> {
    pub name: &'a str,
    /// That its axioms are inconsistent.
    pub clash: Option<&'a Warning>,
    /// No claim has stated the clash, which makes it a failure.
    pub is_unstated: bool,
}

/// Takes each file, and then its claims in order.
pub trait Reporter {
    fn file(&mut self, out: &mut dyn Write, heading: &Heading<'_>) -> io::Result<()>;
    /// About the present file as a whole.
    fn warnings(&mut self, out: &mut dyn Write, warnings: &[Warning]) -> io::Result<()>;
    fn claim(&mut self, out: &mut dyn Write, claim: &Claim, report: &Report) -> io::Result<()>;
    /// Standard error has said why already.
    fn unreadable(&mut self, _name: &str) {}
    fn finish(&mut self, _: &mut dyn Write) -> io::Result<()> {
        Ok(())
    }
}
