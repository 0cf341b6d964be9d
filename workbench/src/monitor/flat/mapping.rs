//! What the user says of a log's names.

/// An agent or a group of the theory, with a name in the log that plays it.
#[derive(Clone, Debug)]
pub struct Pin {
    pub role: String,
    pub name: String,
}

/// How the user wants flat messages read.
#[derive(Clone, Debug, Default)]
pub struct Mapping {
    /// Each performative with the action that it is.
    pub renamings: Vec<(String, String)>,
    pub prefix: Option<String>,
    pub ignored: Vec<String>,
    pub pins: Vec<Pin>,
    /// The `:protocol`s to judge.
    pub protocols: Vec<String>,
}

impl Mapping {
    pub(in crate::monitor) fn is_empty(&self) -> bool {
        let Self { renamings, prefix, ignored, pins, protocols } = self;
        renamings.is_empty()
            && prefix.is_none()
            && ignored.is_empty()
            && pins.is_empty()
            && protocols.is_empty()
    }
}
