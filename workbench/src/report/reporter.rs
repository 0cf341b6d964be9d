//! The interface that the formats of `check` share.

use std::io::{self, Write};

use crate::status::{Assessment, TheoryAssessment};

/// Takes each file, and then its claims in order.
pub trait Reporter {
    fn file(&mut self, out: &mut dyn Write, name: &str, theory: &TheoryAssessment) -> io::Result<()>;

    /// Lists what this format has no place for, which the caller should show in another way.
    fn asides(&self, _theory: &TheoryAssessment) -> Vec<String> {
        Vec::new()
    }

    fn claim(&mut self, out: &mut dyn Write, assessment: &Assessment<'_>) -> io::Result<()>;

    /// Notes a file that could not be read. The caller has said why already.
    fn unreadable(&mut self, _name: &str) {}

    fn finish(&mut self, _out: &mut dyn Write) -> io::Result<()> {
        Ok(())
    }
}
