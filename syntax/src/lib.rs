//! From text to trees: anml's theory language, and the benchmark syntaxes of other provers.
//!
//! This crate knows nothing of proofs. It is a part of `anml` and has no stable interface of its
//! own.

pub mod benchmark;
mod builder;
mod lexer;
pub mod lines;
pub mod log;
mod names;
mod parser;
pub mod script;
mod source;
mod syntax_error;
mod theory;
pub mod tree;
pub mod typing;
mod verb;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    grammar
);

pub use lexer::{Lexeme, Token, lex};
pub use names::{ALIAS_SEPARATOR, nearest, normalise};
pub use parser::parse_formula;
pub use source::{Diagnostic, FileId, MAX_FILE_BYTES, MAX_NESTING, Source, Sources, Span};
pub use syntax_error::swallowed_keyword;
pub use theory::{Parsed, parse_theory};
