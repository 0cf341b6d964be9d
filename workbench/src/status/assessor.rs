//! Checks the claims of one theory, and tests the axioms and meanings that their verdicts rest on.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anml_elaborate::{Claim, Goal, Param, Strength, Theory, Warning};
use anml_prover::{Limits, Report, SearchCache, Shown, Unknown, Verdict};

use super::assessment::{Assessment, Coherence, Consistency, TheoryAssessment};

const NO_CROWD: &str = "no model was found that serves every size";

/// Threads may share an assessor. It makes each test once, however many claims need it.
pub struct Assessor<'a> {
    theory: &'a Theory,
    limits: Limits,
    denies_warnings: bool,
    cache: SearchCache,
    consistency: Memo<TheoryAddress, Consistency>,
    /// The goals that some claim needs to hold before it may pass. A claim may state one of them itself.
    coherence_goals: HashSet<&'a Goal>,
    coherence: Memo<(TheoryAddress, Goal), Report>,
}

/// Claims that see the same axioms share one theory, so its address tells which they see.
type TheoryAddress = usize;

fn address(theory: &Theory) -> TheoryAddress {
    std::ptr::from_ref(theory).addr()
}

impl<'a> Assessor<'a> {
    pub fn new(theory: &'a Theory, limits: Limits) -> Self {
        Self {
            theory,
            limits,
            denies_warnings: false,
            cache: SearchCache::default(),
            consistency: Memo::new(),
            coherence_goals: theory.claims.iter().filter_map(|claim| claim.coherence.as_ref()).collect(),
            coherence: Memo::new(),
        }
    }

    /// Sets whether a warning is a failure.
    pub fn denying_warnings(self, denies_warnings: bool) -> Self {
        Self { denies_warnings, ..self }
    }

    /// Decides a claim, and assesses the verdict.
    pub fn check(&self, claim: &'a Claim) -> Assessment<'a> {
        let is_shared: bool = self.coherence_goals.contains(&claim.goal)
            && claim.cautions.is_empty()
            && !claim.has_script()
            && claim.sizes.is_none();
        self.assess(claim, if is_shared { self.search_once(claim, &claim.goal) } else { self.search(claim) })
    }

    /// Takes a claim's verdict from the text of a certificate, and assesses it.
    pub fn verify(&self, claim: &'a Claim, certificate: &str) -> Assessment<'a> {
        let mut report =
            anml_prover::certificate::verify(self.theory, claim, certificate, self.limits, &self.cache);
        if let Verdict::Unknown(Unknown::Misfit(misfit)) = report.verdict {
            return self.assess(claim, self.search_after(claim, misfit));
        }
        // A certificate holds no warnings, so they are searched for if the status depends on them.
        if self.denies_warnings
            && !claim.cautions.is_empty()
            && !matches!(report.verdict, Verdict::Unknown(_))
        {
            report.warnings = self.search(claim).warnings;
        }
        self.assess(claim, report)
    }

    /// Makes the tests that a report on a claim needs before the claim may pass.
    pub fn assess(&self, claim: &'a Claim, report: Report) -> Assessment<'a> {
        let mut each: Vec<(Consistency, Coherence)> = Vec::new();
        for at_size in report.across.iter().flat_map(|across| &across.sizes) {
            if let Shown::InTheory(resized, _) = &at_size.shown {
                let assessor = Assessor::new(&resized.theory, self.limits);
                each.extend(
                    resized.claim.as_ref().map(|claim| assessor.test_assumptions(claim, &report.verdict)),
                );
            }
        }
        match report.across.as_ref().and_then(|across| across.reduced.as_ref()) {
            // A crowd is a model of the laws, and with one a proof has shown `coherent` too.
            Some(reduced) if !reduced.crowds.is_empty() => {
                each.push((Consistency::Passed, Coherence::Passed))
            }
            Some(reduced) => {
                each.push(self.test_assumptions(claim, &report.verdict));
                if claim.sizes.is_some() && claim.is_theorem && reduced.strength == Strength::Stronger {
                    each.push((Consistency::Passed, Coherence::Unknown(Unknown::Incomplete(NO_CROWD))));
                }
            }
            // Any other proof for every size rests on no axiom and no meaning.
            None if each.is_empty() => each.push(self.test_assumptions(claim, &report.verdict)),
            None => {}
        }
        let worst = each.into_iter().rev().max_by_key(|it| it.0.status().max(it.1.status()));
        let (consistency, coherence) = worst.expect("some size has been tested");
        Assessment { claim, report, consistency, coherence, denies_warnings: self.denies_warnings }
    }

    fn test_assumptions(&self, claim: &Claim, verdict: &Verdict) -> (Consistency, Coherence) {
        let seen = self.theory.laws_of(claim);
        let consistency = match (verdict, &claim.goal) {
            // A countermodel is a model of the axioms.
            (Verdict::Refuted(..), Goal::Valid(_)) => Consistency::Passed,
            _ => self.consistency_of(seen),
        };
        let is_proved_theorem = claim.is_theorem && matches!(verdict, Verdict::Proved(..));
        let coherence = match &claim.coherence {
            // Meanings cannot be true together where the axioms cannot, and that is reported already.
            Some(goal) if is_proved_theorem && !matches!(consistency, Consistency::Clash(_)) => {
                self.test_coherence(claim, goal)
            }
            _ => Coherence::Passed,
        };
        (consistency, coherence)
    }

    /// Tests the theory's axioms, and looks for warnings about its acts and its protocol.
    pub fn assess_theory(&self) -> TheoryAssessment {
        let mut found: TheoryAssessment = self.assess_acts();
        let mut of_protocol: Vec<Warning> = anml_prover::protocol_warnings(self.theory, self.limits);
        // They are found at the size in force, and at others may not hold.
        let ranges = || self.theory.claims.iter().filter_map(|claim| claim.sizes.as_ref());
        if let Some(Param { name, value }) =
            self.theory.parameters.iter().find(|it| ranges().any(|sizes| sizes.parameter == it.name))
        {
            of_protocol.iter_mut().for_each(|it| it.message = format!("at {name} = {value}, {}", it.message));
        }
        found.warnings.extend(of_protocol);
        found
    }

    /// Tests the theory's axioms, and looks for warnings about its acts.
    pub fn assess_acts(&self) -> TheoryAssessment {
        let mut found: TheoryAssessment = self.assess_axioms();
        found.warnings.clone_from(&self.theory.warnings);
        // Where the axioms clash, no FP can hold, and that is reported already.
        if found.consistency == Consistency::Passed {
            found.warnings.extend(anml_prover::message_warnings(self.theory, self.limits));
        }
        found
    }

    /// Tests the theory's axioms, and looks for no warnings.
    pub fn assess_axioms(&self) -> TheoryAssessment {
        TheoryAssessment {
            consistency: self.consistency_of(self.theory),
            warnings: Vec::new(),
            denies_warnings: self.denies_warnings,
        }
    }

    fn search(&self, claim: &Claim) -> Report {
        anml_prover::check_with_cache(self.theory, claim, self.limits, &self.cache)
    }

    /// A certificate that does not fit fails in any case. A search tells whether the claim itself still holds.
    fn search_after(&self, claim: &Claim, misfit: String) -> Report {
        let mut report: Report = self.search(claim);
        let outlook: String = match (&report.verdict, claim.is_theorem) {
            (Verdict::Proved(..), true) | (Verdict::Refuted(..), false) => {
                "the claim still holds, so write it again with `anml check --certificates`".to_owned()
            }
            (Verdict::Unknown(limit), _) => format!("whether the claim still holds is unknown, as {limit}"),
            _ => {
                report.warnings.insert(0, Warning { code: "outdated-certificate", message: misfit });
                return report;
            }
        };
        let verdict = Verdict::Unknown(Unknown::Misfit(format!("{misfit}; {outlook}")));
        Report::bare(verdict, Vec::new(), report.time)
    }

    fn consistency_of(&self, seen: &Theory) -> Consistency {
        if seen.labels.of_law.is_empty() && !seen.kernel.is_partial() {
            return Consistency::Passed;
        }
        let is_stated = self.theory.states_inconsistency;
        self.consistency.get(address(seen), || match anml_prover::clashing_axioms(seen, self.limits) {
            Ok(None) => Consistency::Passed,
            Ok(Some(labels)) if is_stated => Consistency::StatedClash(labels),
            Ok(Some(labels)) => Consistency::Clash(labels),
            Err(_) if is_stated => Consistency::Passed,
            Err(reason) => Consistency::Unknown(reason),
        })
    }

    /// Decides `goal` in the theory as `claim` sees it, unless that has been done.
    fn search_once(&self, claim: &Claim, goal: &Goal) -> Report {
        self.coherence.get((address(self.theory.of(claim)), goal.clone()), || {
            self.search(&Claim {
                goal: goal.clone(),
                coherence: None,
                cautions: Vec::new(),
                script: None,
                sizes: None,
                ..claim.clone()
            })
        })
    }

    fn test_coherence(&self, claim: &Claim, goal: &Goal) -> Coherence {
        match self.search_once(claim, goal).verdict {
            Verdict::Proved(..) => Coherence::Passed,
            Verdict::Refuted(_, counterexample) => Coherence::Clash(counterexample),
            Verdict::Unknown(reason) => Coherence::Unknown(reason),
        }
    }
}

/// Computes the value for each key once. A thread waits only for the key that it asks for.
struct Memo<K, V>(Mutex<HashMap<K, Arc<OnceLock<V>>>>);

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let cell = Arc::clone(self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default());
        cell.get_or_init(compute).clone()
    }
}
