//! A theory as it speaks of a few members, who stand in for any; see `reduction`.

use std::collections::BTreeSet;

use anml_kernel::{Crowd, Formula, Interrupt, Proved, Rejection, Roster, Step, Terms};

use crate::reduction::{Coverage, Denial, Implication, Reduction, Strength};
use crate::theory::Theory;

#[derive(Debug)]
pub struct Sample {
    /// Its group has just the stand-ins, and its schemas have no instance at a message to a group.
    pub theory: Theory,
    pub roster: Roster,
    /// The value of the parameter. What is found here holds from that on.
    pub size: i64,
    pub meanings: Vec<SampleMeaning>,
    pub questions: Vec<SampleQuestion>,
    /// It has no findings yet.
    pub(crate) reduction: Reduction,
}

#[derive(Clone, Debug)]
pub struct SampleMeaning {
    pub state: String,
    pub formula: Formula,
    /// The stand-in that it is about, if any.
    pub member: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct SampleQuestion {
    pub conclusion: Formula,
    /// Otherwise the laws alone must imply it.
    pub from_meanings: bool,
    /// It asks whether meanings clash, which only a refutation needs.
    pub is_clash: bool,
    /// It is about the first so many stand-ins.
    pub members: usize,
}

/// What the kernel has accepted about a sample. There is no other way to make this.
#[derive(Clone, Debug)]
pub struct Findings<'a> {
    pub(crate) sample: &'a Sample,
    pub(crate) reduction: Reduction,
    labels: BTreeSet<usize>,
}

impl Sample {
    pub fn parameter(&self) -> &str {
        &self.reduction.subject.parameter
    }

    /// Tells whether a question may be answered from some meanings: they must be those of its own stand-ins, or of none.
    pub fn may_draw_on(&self, question: usize, meanings: &[usize]) -> bool {
        let SampleQuestion { from_meanings, members, .. } = self.questions[question];
        meanings.iter().all(|&at| from_meanings && self.meanings[at].member.is_none_or(|it| it < members))
    }

    /// Returns the formulas that clash if the `meanings` imply the conclusion of the question.
    pub fn denial(&self, question: usize, meanings: &[usize]) -> Vec<Formula> {
        let assumed = meanings.iter().map(|&at| self.meanings[at].formula);
        assumed.chain([!self.questions[question].conclusion]).collect()
    }
}

impl<'a> Findings<'a> {
    pub fn new(sample: &'a Sample, strength: Strength) -> Self {
        Self {
            sample,
            reduction: Reduction { strength, ..sample.reduction.clone() },
            labels: BTreeSet::new(),
        }
    }

    /// Lists the labels of the laws that the proofs cite.
    pub fn laws(&self) -> Vec<String> {
        self.labels.iter().map(|&label| self.sample.theory.labels.names[label].clone()).collect()
    }

    /// Tells whether some crowd denies the conclusion of a question, if each stand-in has just these meanings.
    pub fn denies(&self, question: usize, meanings: &[Vec<usize>]) -> bool {
        self.reduction.coverages.iter().any(|coverage| {
            let fits = |(&role, meanings): (&usize, &Vec<usize>)| {
                meanings.iter().all(|meaning| !coverage.failing_in_role[role].contains(meaning))
            };
            coverage
                .denials
                .iter()
                .any(|it| it.question == question && it.roles.iter().zip(meanings).all(fits))
        })
    }

    /// Accepts that the `meanings` imply the conclusion of a question, if `proof` shows that their denial clashes.
    pub fn add_proof(
        &mut self,
        terms: &mut Terms,
        question: usize,
        meanings: &[usize],
        proof: &[Step],
        interrupt: &dyn Interrupt,
    ) -> Result<(), Rejection> {
        let theory: &Theory = &self.sample.theory;
        if !self.sample.may_draw_on(question, meanings) {
            return Err(Rejection::Malformed("the proof draws on a meaning that its question does not have"));
        }
        let goal: Formula = !terms.and(self.sample.denial(question, meanings));
        let proved: Proved = theory.kernel.prove(terms, goal, proof, interrupt)?;
        self.labels.extend(theory.labels.cited(&proved));
        self.reduction.implications.push(Implication { question, meanings: meanings.to_vec() });
        Ok(())
    }

    /// Accepts a crowd if `proof` gives its obligation, and notes what holds in it.
    pub fn add_crowd(
        &mut self,
        terms: &mut Terms,
        crowd: &Crowd,
        proof: &[Step],
        interrupt: &dyn Interrupt,
    ) -> Result<(), Rejection> {
        let Sample { theory, roster, meanings, questions, .. } = self.sample;
        let admitted = theory.kernel.admit(terms, roster, crowd, proof, interrupt)?;
        let denials = questions.iter().map(|question| !question.conclusion);
        let formulas: Vec<Formula> = meanings.iter().map(|meaning| meaning.formula).chain(denials).collect();
        let mut coverage = Coverage {
            failing: Vec::new(),
            failing_in_role: vec![Vec::new(); crowd.roles.len()],
            denials: Vec::new(),
        };
        // The truth of a formula does not depend on the members that it does not name.
        for cast in crowd.casts(roster.stand_ins.len()) {
            let truths: Vec<bool> = admitted.truths(terms, &formulas, &cast, interrupt)?;
            let failing = |member: Option<usize>| {
                (0..meanings.len()).filter(|&at| meanings[at].member == member && !truths[at]).collect()
            };
            (coverage.failing, coverage.failing_in_role[cast[0]]) = (failing(None), failing(Some(0)));
            for (question, asked) in
                questions.iter().enumerate().filter(|(at, _)| truths[meanings.len() + at])
            {
                let denial = Denial { question, roles: cast[..asked.members].to_vec() };
                coverage.denials.extend((!coverage.denials.contains(&denial)).then_some(denial));
            }
        }
        self.reduction.coverages.push(coverage);
        Ok(())
    }
}
