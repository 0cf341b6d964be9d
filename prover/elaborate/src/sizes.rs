//! The `param`s of a theory, and the claims that are about many values of one.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Param {
    pub name: String,
    pub value: i64,
}

/// The values of a `param` from the least to the most, or without end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sizes {
    pub parameter: String,
    pub least: i64,
    pub most: Option<i64>,
}

impl Sizes {
    pub fn only(parameter: &str, size: i64) -> Self {
        Self { parameter: parameter.to_owned(), least: size, most: Some(size) }
    }

    pub fn contains(&self, size: i64) -> bool {
        self.least <= size && self.most.is_none_or(|most| size <= most)
    }
}

/// It completes "for", as in `every n >= 2`.
impl fmt::Display for Sizes {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { parameter, least, most } = self;
        match most {
            None if *least == 1 => write!(out, "every {parameter}"),
            None => write!(out, "every {parameter} >= {least}"),
            Some(most) if most == least => write!(out, "{parameter} = {least}"),
            Some(most) => write!(out, "{parameter} = {least} to {most}"),
        }
    }
}
