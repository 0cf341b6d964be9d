//! The numbered steps that a readable proof is made of.

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Proof {
    /// Names for the long formulas that recur. Each uses only those before it.
    pub shorthands: Vec<Shorthand>,
    /// The steps, of which the last is the claim.
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shorthand {
    pub name: String,
    /// The formula, cut before each `&` at its top.
    pub pieces: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub formula: String,
    /// The earlier lines that it follows from, counted from 1.
    pub from: Vec<usize>,
    pub reason: Reason<String>,
}

/// Some words, and the terms that end the phrase. Without words, it is propositional logic.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reason<T> {
    pub words: String,
    pub terms: Vec<T>,
}
