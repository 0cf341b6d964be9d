//! Exit statuses.

use std::process::ExitCode;

use anml_elaborate::Claim;
use anml_prover::{Report, Unknown, Verdict};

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

pub fn status(claim: &Claim, report: &Report) -> Status {
    match (&report.verdict, claim.is_theorem) {
        (Verdict::Unknown(reason), _) => status_without_verdict(reason),
        (Verdict::Proved(..), true) | (Verdict::Refuted(..), false) => Status::AsStated,
        _ => Status::Failed,
    }
}

pub fn status_without_verdict(reason: &Unknown) -> Status {
    match reason {
        Unknown::Script(_) | Unknown::Certificate(_) => Status::Failed,
        Unknown::OutOfRange(_) => Status::BadInput,
        _ => Status::Unknown,
    }
}
