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

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(match status {
            Status::AsStated => 0,
            Status::Failed => 1,
            Status::BadInput => 2,
            Status::Unknown => 3,
        })
    }
}

pub fn status_without_verdict(reason: &Unknown) -> Status {
    match reason {
        Unknown::Script(_) | Unknown::Certificate(_) | Unknown::Misfit(_) => Status::Failed,
        Unknown::RunError(_) | Unknown::Unreadable(_) => Status::BadInput,
        _ => Status::Unknown,
    }
}
