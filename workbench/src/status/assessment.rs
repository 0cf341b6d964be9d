//! A verdict together with everything else that decides whether its claim passes.

use anml_elaborate::{Claim, Warning};
use anml_prover::{Counterexample, Report, Unknown, Verdict};

use super::exit::{Status, status_without_verdict};

/// The result of testing whether a theory's axioms can be true together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Consistency {
    /// The axioms have a model, or the test gave up in a theory that may clash without failing.
    Passed,
    /// The axioms with these labels clash, in a theory that has the claim `false`.
    StatedClash(Vec<String>),
    /// The axioms with these labels clash, which is a failure.
    Clash(Vec<String>),
    Unknown(Unknown),
}

impl Consistency {
    pub fn status(&self) -> Status {
        match self {
            Self::Passed | Self::StatedClash(_) => Status::AsStated,
            Self::Clash(_) => Status::Failed,
            Self::Unknown(_) => Status::Unknown,
        }
    }

    pub fn warning(&self) -> Option<Warning> {
        match self {
            Self::Passed => None,
            Self::StatedClash(labels) | Self::Clash(labels) => Some(Warning {
                code: "inconsistent-axioms",
                message: format!(
                    "the axioms are inconsistent, so everything follows; these clash: {}",
                    labels.join(", ")
                ),
            }),
            Self::Unknown(reason) => Some(Warning {
                code: "consistency-unknown",
                message: format!("the test of the axioms' consistency gave up: {reason}"),
            }),
        }
    }
}

/// The result of testing whether the meanings that a proof rests on can be true together.
#[derive(Clone, Debug)]
pub enum Coherence {
    /// They can, or no proof rests on them.
    Passed,
    /// They clash at the end of this counterexample's run.
    Clash(Box<Counterexample>),
    Unknown(Unknown),
}

impl Coherence {
    pub fn status(&self) -> Status {
        match self {
            Self::Passed => Status::AsStated,
            Self::Clash(_) => Status::Failed,
            Self::Unknown(reason) => status_without_verdict(reason),
        }
    }

    pub fn warning(&self) -> Option<Warning> {
        match self {
            Self::Passed => None,
            Self::Clash(_) => Some(Warning {
                code: "incoherent",
                message: "everything follows where meanings clash, and `coherent` is refuted".to_owned(),
            }),
            Self::Unknown(reason) => Some(Warning {
                code: "coherence-unknown",
                message: format!("the test of the meanings' coherence gave up: {reason}"),
            }),
        }
    }
}

/// A claim, its verdict, and the tests of what that verdict rests on.
#[derive(Debug)]
pub struct Assessment<'a> {
    pub claim: &'a Claim,
    pub report: Report,
    pub consistency: Consistency,
    pub coherence: Coherence,
    pub(super) denies_warnings: bool,
}

impl Assessment<'_> {
    /// Tells whether the claim is as stated, all things considered.
    pub fn status(&self) -> Status {
        let of_warnings = if self.has_denied_warning() { Status::Failed } else { Status::AsStated };
        self.verdict_status().max(self.assumptions_status()).max(of_warnings)
    }

    /// Gives the status of a formula that was asked and not stated, so that either verdict will do.
    pub fn status_as_question(&self) -> Status {
        match &self.report.verdict {
            Verdict::Unknown(_) => self.status(),
            Verdict::Proved(..) | Verdict::Refuted(..) => self.assumptions_status(),
        }
    }

    /// Tells whether this is a proved theorem or a refuted nontheorem. That alone does not make it pass.
    pub fn has_stated_verdict(&self) -> bool {
        self.verdict_status() == Status::AsStated
    }

    pub fn has_denied_warning(&self) -> bool {
        self.denies_warnings && !self.report.warnings.is_empty()
    }

    /// Lists the claim's own warnings, then the one about the axioms, and then the one about meanings.
    pub fn warnings(&self) -> Vec<Warning> {
        let own = self.report.warnings.iter().cloned();
        own.chain(self.consistency.warning()).chain(self.coherence.warning()).collect()
    }

    /// Gives what was found about the axioms, for a theory that has only this claim.
    pub fn of_axioms(&self) -> TheoryAssessment {
        let Self { consistency, denies_warnings, .. } = self;
        TheoryAssessment {
            consistency: consistency.clone(),
            warnings: Vec::new(),
            denies_warnings: *denies_warnings,
        }
    }

    fn verdict_status(&self) -> Status {
        match (&self.report.verdict, self.claim.is_theorem) {
            (Verdict::Unknown(reason), _) => status_without_verdict(reason),
            (Verdict::Proved(..), true) | (Verdict::Refuted(..), false) => Status::AsStated,
            _ => Status::Failed,
        }
    }

    fn assumptions_status(&self) -> Status {
        self.consistency.status().max(self.coherence.status())
    }
}

/// What is found about a theory as a whole, whatever it claims.
#[derive(Debug)]
pub struct TheoryAssessment {
    pub consistency: Consistency,
    /// The warnings about its acts and its protocol.
    pub warnings: Vec<Warning>,
    pub(super) denies_warnings: bool,
}

impl TheoryAssessment {
    pub fn status(&self) -> Status {
        if self.has_denied_warning() { Status::Failed } else { self.consistency.status() }
    }

    pub fn has_denied_warning(&self) -> bool {
        self.denies_warnings && !self.warnings.is_empty()
    }
}
