//! Why a part of a theory could not be read, and the errors that a reading has collected.

use anml_syntax::{Diagnostic, Span};

use crate::input::BadInput;

#[derive(Clone, Debug)]
pub(crate) enum Fault {
    /// Mistakes in the text. There is at least one.
    Errors(Vec<Diagnostic>),
    /// An argument that is out of range.
    OutOfRange(Excuse, Box<Diagnostic>),
    /// A variable stands where one value is needed. Whoever can takes each of its values in turn.
    Varies(Box<Diagnostic>),
    /// The reading has passed a limit. Nothing excuses this.
    Limit(Box<Diagnostic>),
    /// This follows from an error that has been reported already.
    Reported,
}

/// What can excuse an argument that is out of range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Excuse {
    /// A false guard beside it.
    Guard,
    /// It comes from a choice of agents, so a schema may also do without the conjunct that holds it.
    GuardOrSchema,
}

pub(crate) type Elaborated<T> = Result<T, Fault>;

pub(crate) fn fail<T>(span: Span, message: impl Into<String>, help: impl Into<String>) -> Elaborated<T> {
    Err(Fault::Errors(vec![Diagnostic::new(span, message, help)]))
}

pub(crate) fn out_of_range<T>(
    excuse: Excuse,
    span: Span,
    message: impl Into<String>,
    help: impl Into<String>,
) -> Elaborated<T> {
    Err(Fault::OutOfRange(excuse, Box::new(Diagnostic::new(span, message, help))))
}

impl Fault {
    /// Fails with all of `faults`, if there are any.
    pub(crate) fn of_all(faults: Vec<Self>) -> Elaborated<()> {
        if faults.is_empty() {
            return Ok(());
        }
        let errors: Vec<Diagnostic> = faults.into_iter().flat_map(Self::into_diagnostics).collect();
        Err(if errors.is_empty() { Self::Reported } else { Self::Errors(errors) })
    }

    pub(crate) fn into_diagnostics(self) -> Vec<Diagnostic> {
        match self {
            Self::Errors(errors) => errors,
            Self::OutOfRange(_, error) | Self::Varies(error) | Self::Limit(error) => vec![*error],
            Self::Reported => Vec::new(),
        }
    }
}

/// Sets a mistake in the text apart from a limit, for a caller that can do without the result.
pub(crate) fn optional<T>(result: Elaborated<T>) -> Elaborated<Result<T, Fault>> {
    match result {
        Err(limit @ Fault::Limit(_)) => Err(limit),
        other => Ok(other),
    }
}

/// Takes a part that is out of range for none, where something else has excused it.
pub(crate) fn unless_out_of_range<T>(part: Elaborated<Option<T>>) -> Elaborated<Option<T>> {
    match part {
        Err(Fault::OutOfRange(..)) => Ok(None),
        other => other,
    }
}

/// Every pass goes on after an error, so that one reading reports as many as it can.
#[derive(Debug, Default)]
pub(crate) struct Errors {
    diagnostics: Vec<Diagnostic>,
    has_failed: bool,
    /// Where a pass ran out of time or memory. Other errors may only follow from that.
    exhaustion: Option<Diagnostic>,
}

impl Errors {
    /// Returns the value of `result`, or records its fault. A reading with a fault yields no theory.
    pub(crate) fn keep<T>(&mut self, result: Elaborated<T>) -> Option<T> {
        result.map_err(|fault| self.record(fault)).ok()
    }

    pub(crate) fn record(&mut self, fault: Fault) {
        self.has_failed = true;
        self.diagnostics.extend(fault.into_diagnostics());
    }

    pub(crate) fn add(&mut self, error: Diagnostic) {
        self.record(Fault::Errors(vec![error]));
    }

    pub(crate) fn is_empty(&self) -> bool {
        !self.has_failed
    }

    pub(crate) fn note_exhaustion(&mut self, exhaustion: Option<Diagnostic>) {
        self.exhaustion = self.exhaustion.take().or(exhaustion);
    }

    /// The errors in the order of the text, one for each place.
    pub(crate) fn into_bad_input(mut self) -> BadInput {
        self.diagnostics.sort_by_key(|error| error.span);
        self.diagnostics.dedup_by_key(|error| error.span);
        self.exhaustion.map_or(BadInput::Errors(self.diagnostics), BadInput::Exhausted)
    }
}
