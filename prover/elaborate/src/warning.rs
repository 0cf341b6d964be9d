//! What a user is told beside a verdict.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Warning {
    pub code: &'static str,
    pub message: String,
}
