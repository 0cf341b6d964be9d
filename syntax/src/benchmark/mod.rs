//! Reads the LWB, InToHyLo and KSP formats.
//!
//! The formats share a scanner and a reader of formulas. Each has a file that says what its
//! spellings mean, and reads what stands around its formulas.

mod intohylo;
mod ksp;
mod lwb;
mod reader;
mod scanner;
mod tree;

use intohylo::InToHyLo;
use reader::{Reader, Token};
use scanner::Scanner;
pub use tree::{Benchmark, Connective, Entry, Logic, Node, Relation};

use crate::source::{Diagnostic, FileId, Sources};

/// Reads a file in any of the formats. A given `logic` overrides the one that the file names.
pub fn parse_benchmark(
    sources: &Sources,
    file: FileId,
    logic: Option<Logic>,
) -> Result<Benchmark, Diagnostic> {
    let scanner = Scanner::new(sources, file);
    if ksp::recognises(scanner.clone()) {
        return ksp::read(scanner, logic);
    }
    let mut reader = Reader::<InToHyLo>::new(scanner);
    let mut title = None;
    if !reader.is_at("begin") {
        intohylo::refuse_signature(&reader)?;
        title = Some(reader.scanner.take_line());
        reader.advance();
    }
    if !reader.is_at("begin") {
        return Err(reader.unexpected(
            "a benchmark file has `begin` (LWB, InToHyLo) or `sos(formulas).` (KSP); check a theory with `anml check`",
        ));
    }
    if reader.peek() == Token::Number {
        lwb::read(reader.scanner, title, logic)
    } else {
        intohylo::read(reader.scanner, logic.unwrap_or(Logic::K))
    }
}
