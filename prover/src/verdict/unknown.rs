//! The reasons for giving no verdict.

use std::fmt;
use std::time::Duration;

use anml_elaborate::Unread;
use anml_kernel::Rejection;
use anml_syntax::Span;

use super::account::RunError;

/// Why there is no verdict.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unknown {
    Time(Duration),
    Memory(usize),
    RunError(Box<RunError>),
    /// A channel can grow for ever, and no failure was found. This says which, and how.
    Unbounded(String),
    /// The system passes a limit that no option raises, or reading it at another size passes one.
    TooLarge(String),
    /// A claim about many sizes holds at some. This says at which, and what stands in the way of the rest.
    Partial(String),
    /// The theory has an error at one of the sizes that the claim is about.
    Unreadable(String),
    /// Someone asked for the work to end.
    Stopped,
    /// The claim has a script, which does not prove it.
    Script(Box<ScriptFailure>),
    /// Its certificate is missing or damaged.
    Certificate(String),
    /// Its certificate is no evidence for the claim in the theory as they now stand.
    Misfit(String),
    /// The search has nothing left to try.
    Incomplete(&'static str),
    /// The search was wrong, and the kernel saw it.
    Rejected(Rejection),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScriptFailure {
    /// The tactic that fails, or the end of a script that leaves a goal.
    pub span: Span,
    /// One line, with the place.
    pub message: String,
    /// The goal there, and what to try.
    pub details: Vec<String>,
}

impl fmt::Display for Unknown {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Time(limit) => {
                write!(out, "the time limit of {} s ran out; raise it with --timeout", limit.as_secs_f64())
            }
            Self::Memory(limit) => {
                write!(out, "the memory limit of {limit} MB was met; raise it with --memory")
            }

            Self::RunError(error) => out.write_str(&error.message),
            Self::Stopped => out.write_str("the search was stopped"),
            Self::Script(failure) => out.write_str(&failure.message),
            Self::Certificate(reason)
            | Self::Misfit(reason)
            | Self::Unbounded(reason)
            | Self::Partial(reason)
            | Self::Unreadable(reason)
            | Self::TooLarge(reason) => out.write_str(reason),
            Self::Incomplete(reason) => out.write_str(reason),
            Self::Rejected(rejection) => {
                write!(out, "the kernel rejected the evidence ({rejection}); this is a bug in anml")
            }
        }
    }
}

impl From<Unread> for Unknown {
    fn from(Unread { message, is_exhaustion }: Unread) -> Self {
        if is_exhaustion { Self::TooLarge(message) } else { Self::Unreadable(message) }
    }
}
