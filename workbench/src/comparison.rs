//! What has changed between two versions of a theory: in its acts, and in the verdicts on its claims.

use std::collections::BTreeSet;

use anml_elaborate::print::print_formula;
use anml_elaborate::{Act, ActPair, Claim, Implications, Theory};
use anml_kernel::Law;
use anml_prover::{Counterexample, Verdict};
use indexmap::IndexMap;

use crate::status::{Assessment, Assessor, Status};

/// Whether a clause of one version implies that of the other.
#[derive(Debug)]
pub enum Implication {
    /// It does, by the shared laws with these labels.
    Holds(Vec<String>),
    Fails(Box<Counterexample>),
    Unknown(String),
}

impl Implication {
    fn of<'a>(assessor: &Assessor<'a>, claim: &'a Claim, pair: &ActPair) -> Self {
        let Assessment { report, consistency, .. } = assessor.check(claim);
        match (report.verdict, consistency.warning()) {
            // Laws that clash make everything equivalent.
            (Verdict::Proved(_, uses), Some(doubt)) if !uses.is_empty() => Self::Unknown(doubt.message),
            (Verdict::Proved(_, uses), _) => Self::Holds(uses),
            (Verdict::Refuted(..), _) if pair.needs_system => Self::Unknown(
                "it speaks of a system of agents, of which the shared laws say too little".to_owned(),
            ),
            (Verdict::Refuted(_, counterexample), _) => Self::Fails(counterexample),
            (Verdict::Unknown(reason), _) => Self::Unknown(reason.to_string()),
        }
    }

    fn status(&self) -> Status {
        match self {
            Self::Holds(_) => Status::AsStated,
            Self::Fails(_) => Status::Failed,
            Self::Unknown(_) => Status::Unknown,
        }
    }
}

/// How the new FP, or the new RE, stands to the old one.
#[derive(Debug)]
pub struct ClauseChange {
    pub new_implies_old: Implication,
    pub old_implies_new: Implication,
}

impl ClauseChange {
    pub fn word(&self) -> &'static str {
        use Implication::{Fails, Holds, Unknown};
        match (&self.new_implies_old, &self.old_implies_new) {
            (Holds(_), Holds(_)) => "equivalent",
            (Holds(_), Fails(_)) => "stronger",
            (Fails(_), Holds(_)) => "weaker",
            (Fails(_), Fails(_)) => "incomparable",
            (Unknown(_), _) | (_, Unknown(_)) => "unknown",
        }
    }

    pub fn status(&self) -> Status {
        self.new_implies_old.status().max(self.old_implies_new.status())
    }
}

/// Compares the FPs of an act, and then its REs.
pub fn compare_clauses<'a>(assessor: &Assessor<'a>, pair: &'a ActPair) -> [ClauseChange; 2] {
    let compare = |clause: usize| {
        let unreadable =
            || Implication::Unknown("no instance of the act can be read in both versions".to_owned());
        match pair.clauses.as_ref().map(|clauses| &clauses[clause]) {
            Some(Implications { new_implies_old, old_implies_new }) => ClauseChange {
                new_implies_old: Implication::of(assessor, new_implies_old, pair),
                old_implies_new: Implication::of(assessor, old_implies_new, pair),
            },
            None => ClauseChange { new_implies_old: unreadable(), old_implies_new: unreadable() },
        }
    };
    [0, 1].map(compare)
}

#[derive(Debug)]
pub enum ActChange<'a> {
    Added(&'a Act),
    Removed(&'a Act),
    Kept { new: &'a Act, old: &'a Act, clauses: Box<[ClauseChange; 2]> },
}

impl ActChange<'_> {
    pub fn name(&self) -> &str {
        let (Self::Added(act) | Self::Removed(act) | Self::Kept { new: act, .. }) = self;
        &act.name
    }

    /// A word for its FP, and one for its RE.
    pub fn words(&self) -> [&'static str; 2] {
        match self {
            Self::Added(_) => ["added"; 2],
            Self::Removed(_) => ["removed"; 2],
            Self::Kept { clauses, .. } => clauses.each_ref().map(ClauseChange::word),
        }
    }

    pub fn status(&self) -> Status {
        match self {
            Self::Added(_) | Self::Removed(_) => Status::Failed,
            Self::Kept { clauses, .. } => clauses[0].status().max(clauses[1].status()),
        }
    }
}

/// A claim as each version has it.
#[derive(Debug)]
pub struct ClaimChange<'a> {
    pub new: Option<&'a Assessment<'a>>,
    pub old: Option<&'a Assessment<'a>>,
}

impl ClaimChange<'_> {
    pub fn name(&self) -> &str {
        self.new.or(self.old).map_or("", |assessment| &assessment.claim.name)
    }

    /// A new claim must pass. A claim that is gone, or that has another proof, is no failure.
    pub fn status(&self) -> Status {
        match (self.new, self.old) {
            (None, _) => Status::AsStated,
            (Some(new), None) => new.status(),
            (Some(new), Some(old)) if new.report.verdict.word() != old.report.verdict.word() => {
                Status::Failed
            }
            (Some(new), Some(old)) if new.status() != old.status() || new.status() == Status::Unknown => {
                new.status()
            }
            _ => Status::AsStated,
        }
    }
}

/// A version of a theory, with the assessments of all its claims.
#[derive(Clone, Copy)]
pub struct Version<'a> {
    pub theory: &'a Theory,
    pub claims: &'a [Assessment<'a>],
}

impl<'a> Version<'a> {
    /// A claim without a label is known by its text, since its line may move.
    fn claims_by_key(self) -> IndexMap<(&'a str, usize), &'a Assessment<'a>> {
        let mut claims: IndexMap<(&str, usize), &Assessment<'_>> = IndexMap::new();
        let mut repeats: IndexMap<&str, usize> = IndexMap::new();
        for assessment in self.claims {
            let Claim { has_label, name, statement, .. } = assessment.claim;
            let key: (&str, usize) = match has_label {
                true => (name, 0),
                false => (statement, *repeats.entry(statement).and_modify(|count| *count += 1).or_insert(1)),
            };
            claims.insert(key, assessment);
        }
        claims
    }

    /// The laws behind a proof. An axiom without a label is known by its formula, for the same reason.
    fn laws_used(self, assessment: &Assessment<'_>) -> BTreeSet<String> {
        let Verdict::Proved(proved, _) = &assessment.report.verdict else { return BTreeSet::new() };
        let Theory { kernel, labels, .. } = self.theory.of(assessment.claim);
        let key = |law: &Law| match (*law, labels.of_law[law]) {
            (Law::Axiom(axiom), label) if labels.generated.contains(&label) => {
                print_formula(kernel.terms(), kernel.axioms()[axiom])
            }
            (_, label) => labels.names[label].clone(),
        };
        proved.laws().iter().map(key).collect()
    }
}

#[derive(Debug)]
pub struct Changes<'a> {
    /// Every act of either version.
    pub acts: Vec<ActChange<'a>>,
    /// The claims that came or went, that are unknown, or whose verdict or laws have changed.
    pub claims: Vec<ClaimChange<'a>>,
    /// How many other claims there are, and how many of those fail in both versions.
    pub unchanged_claims: usize,
    pub failing_in_both: usize,
}

impl<'a> Changes<'a> {
    /// `compared` has the acts that the versions share, by name.
    pub fn new(new: Version<'a>, old: Version<'a>, mut compared: IndexMap<&str, [ClauseChange; 2]>) -> Self {
        let mut old_acts: IndexMap<&str, &Act> =
            old.theory.acts.iter().map(|act| (&*act.name, act)).collect();
        let mut acts: Vec<ActChange<'a>> = Vec::new();
        for act in &new.theory.acts {
            let clauses = compared.swap_remove(&*act.name);
            acts.push(
                match clauses.and_then(|clauses| Some((clauses, old_acts.shift_remove(&*act.name)?))) {
                    Some((clauses, old)) => ActChange::Kept { new: act, old, clauses: Box::new(clauses) },
                    None => ActChange::Added(act),
                },
            );
        }
        acts.extend(old_acts.into_values().map(ActChange::Removed));
        let mut changes = Self { acts, claims: Vec::new(), unchanged_claims: 0, failing_in_both: 0 };
        changes.add_claims(new, old);
        changes
    }

    fn add_claims(&mut self, new: Version<'a>, old: Version<'a>) {
        let (new_claims, old_claims) = (new.claims_by_key(), old.claims_by_key());
        for (key, &now) in &new_claims {
            let change = ClaimChange { new: Some(now), old: old_claims.get(key).copied() };
            let is_as_before = |before: &Assessment<'_>| new.laws_used(now) == old.laws_used(before);
            if change.status() == Status::AsStated && change.old.is_some_and(is_as_before) {
                self.unchanged_claims += 1;
                self.failing_in_both += usize::from(now.status() != Status::AsStated);
            } else {
                self.claims.push(change);
            }
        }
        let gone = old_claims.iter().filter(|&(key, _)| !new_claims.contains_key(key));
        self.claims.extend(gone.map(|(_, &before)| ClaimChange { new: None, old: Some(before) }));
    }

    pub fn status(&self) -> Status {
        let of_claims = self.claims.iter().map(ClaimChange::status);
        self.acts.iter().map(ActChange::status).chain(of_claims).max().unwrap_or(Status::AsStated)
    }
}
