//! Exit statuses.

use std::process::ExitCode;

use anml_prover::Unknown;

/// The worst of several is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    AsStated,
    Unknown,
    Failed,
    BadInput,
}

impl Status {
    pub fn code(self) -> u8 {
        match self {
            Self::AsStated => 0,
            Self::Failed => 1,
            Self::BadInput => 2,
            Self::Unknown => 3,
        }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        status.code().into()
    }
}

pub fn status_without_verdict(reason: &Unknown) -> Status {
    match reason {
        Unknown::Script(_) | Unknown::Certificate(_) | Unknown::Misfit(_) => Status::Failed,
        Unknown::RunError(_) | Unknown::Unreadable(_) => Status::BadInput,
        _ => Status::Unknown,
    }
}
