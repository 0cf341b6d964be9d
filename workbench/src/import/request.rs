use anml_elaborate::Options;
use anml_prover::Limits;

/// What an import is asked for, and what it may use.
pub struct Request<'a> {
    /// The name of one of the file's protocols.
    pub protocol: Option<&'a str>,
    /// For the files that the source names, and for reading the theory once it is written.
    pub options: &'a Options<'a>,
    pub limits: Limits,
}
