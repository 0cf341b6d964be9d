//! What the check of a claim comes to, and the record that its proof is cut from. This module does no search.

mod account;
mod across;
mod countermodel;
pub(crate) mod derivation;
mod evidence;
mod run;
mod sampled;
mod unknown;

use std::sync::Arc;
use std::time::Duration;

use anml_elaborate::sample::Sample;
use anml_elaborate::{Claim, Sizes, Strength, Theory, Warning};
use anml_kernel::{Proved, Refuted};

pub use account::{Account, Line, RunError};
pub use across::{AtSize, Induced, Measure, Shown};
pub use countermodel::Countermodel;
pub use evidence::{Answered, Evidence, Tested, Witness};
pub use run::{Fate, Letter, Run, RunStep};
pub use sampled::{Implied, NamedCrowd, ProvedCrowd};
pub use unknown::{ScriptFailure, Unknown};

#[derive(Clone, Debug)]
pub struct Report {
    pub verdict: Verdict,
    pub warnings: Vec<Warning>,
    /// A proved claim about time holds because no run ends while these can move.
    pub counts_on: Vec<Party>,
    pub time: Duration,
    /// What the kernel accepted. A verdict has one of these two, unless it is unknown.
    pub evidence: Option<Evidence>,
    pub across: Option<Across>,
}

impl Report {
    /// One that has no evidence.
    pub fn bare(verdict: Verdict, warnings: Vec<Warning>, time: Duration) -> Self {
        Self { verdict, warnings, counts_on: Vec::new(), time, evidence: None, across: None }
    }

    /// Evidence is large, and a report may be kept for long.
    pub fn drop_evidence(&mut self) {
        (self.evidence, self.across) = (None, None);
    }
}

/// What the kernel accepted for a verdict that rests on other sizes than the theory's own. For a refutation it has just
/// the size that fails.
#[derive(Clone, Debug)]
pub struct Across {
    pub parameter: String,
    pub induced: Option<Arc<Induced>>,
    pub reduced: Option<Arc<Reduced>>,
    /// The sizes that were judged one by one, and that neither of those covers.
    pub sizes: Vec<AtSize>,
}

/// A claim about what states mean, as one about the states alone at some sizes, with the report on that.
#[derive(Debug)]
pub struct Reduced {
    pub sample: Arc<Sample>,
    pub strength: Strength,
    pub implied: Vec<Implied>,
    /// With these, a stronger claim says `coherent` too.
    pub crowds: Vec<ProvedCrowd>,
    /// The labels that the proofs about the sample cite.
    pub laws: Vec<String>,
    pub sizes: Sizes,
    pub theory: Theory,
    pub claim: Claim,
    pub report: Report,
}

/// An agent or a group, or an action that nobody performs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Party {
    Agent(String),
    Event(String),
}

#[derive(Clone, Debug)]
pub enum Verdict {
    /// The claim is proved. The list has the labels of the axioms and schemas that the proof needs, and then
    /// the lines of fairness.
    Proved(Proved, Vec<String>),
    Refuted(Refuted, Box<Counterexample>),
    Unknown(Unknown),
}

impl Verdict {
    pub fn word(&self) -> &'static str {
        match self {
            Self::Proved(..) => "proved",
            Self::Refuted(..) => "refuted",
            Self::Unknown(_) => "unknown",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Size {
    pub parameter: String,
    pub value: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counterexample {
    /// For a claim about many sizes, the one at which the rest of this is.
    pub size: Option<Size>,
    /// For a claim with parameters, the instance that the model refutes.
    pub instance: Option<String>,
    pub run: Option<Run>,
    /// What is wrong with the meanings at the end of the run.
    pub remark: Option<String>,
    pub model: Option<Countermodel>,
    /// The explanation for a system of agents, which tells the run too.
    pub account: Option<Account>,
    /// Sentences to end with.
    pub notes: Vec<String>,
}

pub(crate) struct Checked {
    pub(crate) verdict: Verdict,
    pub(crate) warnings: Vec<Warning>,
    pub(crate) counts_on: Vec<Party>,
    pub(crate) evidence: Evidence,
}

/// Passes on a verdict on the goal of `claim`, unless that says less than the claim.
pub(crate) fn verdict_on(claim: &Claim, verdict: Verdict) -> Result<Verdict, Unknown> {
    match verdict {
        Verdict::Proved(..) if claim.lacks_cutoff => Err(Unknown::Incomplete(
            "it holds for the small groups that were tried, but may depend on a group's size; state it for a declared group",
        )),
        _ => Ok(verdict),
    }
}

pub(crate) fn proved_verdict(theory: &Theory, proved: Proved) -> Verdict {
    let uses: Vec<String> = theory.labels.names_cited(&proved);
    Verdict::Proved(proved, uses)
}
