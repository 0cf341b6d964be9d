//! Answers a state space's questions about what meanings imply, each with a verdict of the theory.

use anml_elaborate::Theory;
use anml_elaborate::statechart::Statechart;
use anml_kernel::{Answers, Formula, Meaning, Model, Node, Proved, Question, Refuted, Rejection, StateSpace};
use indexmap::IndexSet;

use super::failure::FalseAt;
use crate::budget::{Budget, SearchResult};
use crate::search::{Search, list_countermodel};
use crate::tableau::Clash;
use crate::verdict::{Counterexample, Witness};

pub(super) struct Oracle<'a> {
    pub(super) search: Search<'a>,
    pub(super) theory: &'a Theory,
    pub(super) meanings: &'a [Meaning],
    pub(super) budget: &'a Budget,
    pub(super) answers: Answers,
    pub(super) witnesses: Vec<(Question, Witness)>,
}

impl Oracle<'_> {
    /// Repeats `work` until it meets no question that is still unanswered.
    pub(super) fn with_answers<'s, T>(
        &mut self,
        space: &mut StateSpace<'s>,
        mut work: impl FnMut(&mut StateSpace<'s>) -> Result<T, Rejection>,
    ) -> SearchResult<T> {
        loop {
            match work(space) {
                Err(Rejection::Unanswered(question)) => self.answer(space, question)?,
                other => return self.budget.explained(other),
            }
        }
    }

    /// Returns a model of the question's meanings that denies its conclusion, or the few that imply it.
    fn ask(&mut self, question: &Question) -> SearchResult<Result<Model, (Question, Clash)>> {
        Ok(self.search.satisfy(&question.denial(self.meanings))?.map_err(|clash| {
            let needed = question
                .meanings
                .iter()
                .copied()
                .filter(|&index| clash.formulas.contains(&self.meanings[index].formula));
            let narrowed = Question { meanings: needed.collect(), conclusion: question.conclusion };
            let formulas: Vec<Formula> = narrowed.denial(self.meanings);
            (narrowed, Clash { formulas, lemma: clash.lemma })
        }))
    }

    /// Has the kernel confirm that `model` answers the question with no.
    fn refute(&mut self, question: &Question, model: &Model) -> SearchResult<Refuted> {
        let goal = !self.search.terms().and(question.denial(self.meanings));
        self.search.refute(goal, model.clone())
    }

    fn answer(&mut self, space: &mut StateSpace<'_>, question: Question) -> SearchResult<()> {
        let (question, verdict): (Question, Result<Proved, Refuted>) = match self.ask(&question)? {
            // The more meanings a model has, the more states it answers for.
            Ok(model) => {
                let meanings: Vec<usize> =
                    self.search.true_at_root(self.meanings.iter().map(|meaning| meaning.formula), &model)?;
                let question = Question { meanings, ..question };
                let refuted = self.refute(&question, &model)?;
                (question, Err(refuted))
            }
            Err((narrowed, clash)) => {
                let formulas: Vec<Formula> = clash.formulas.clone();
                let check = |search: &mut Search<'_>, clash: Clash| {
                    search.prove_clash(Clash { formulas: formulas.clone(), ..clash })
                };
                let proved = check(&mut self.search, clash)?;
                (narrowed, Ok(self.search.minimise(&formulas, proved, &self.theory.labels, check)))
            }
        };
        for answers in [space.answers(), &mut self.answers] {
            self.budget.explained(self.theory.kernel.record_answer(
                answers,
                question.clone(),
                self.search.terms(),
                verdict.as_ref(),
            ))?;
        }
        self.witnesses.push((question, std::mem::take(&mut self.search.accepted)));
        Ok(())
    }

    /// If `culprit`, which fails at the end of a run, is that something follows or does not, shows why.
    pub(super) fn explain_meanings(
        &mut self,
        space: &mut StateSpace<'_>,
        statechart: &Statechart,
        FalseAt { formula: culprit, world }: FalseAt,
        counterexample: &mut Counterexample,
    ) -> SearchResult<()> {
        let Node::Follows { conclusion, from_meanings } = *space.terms().node(culprit) else { return Ok(()) };
        let question = Question {
            meanings: if from_meanings { space.meanings_in_force(world) } else { Vec::new() },
            conclusion,
        };
        let states = |question: &Question| {
            let names: IndexSet<&str> =
                question.meanings.iter().map(|&index| &*statechart.meant_states[index]).collect();
            Vec::from_iter(names).join(", ")
        };
        let Some(subject) = statechart.subjects.get(&culprit.unsigned()) else { return Ok(()) };
        counterexample.remark = Some(match self.ask(&question)? {
            Err((narrowed, _)) if narrowed.meanings.is_empty() => {
                format!("The axioms alone imply {subject}.")
            }
            Err((narrowed, _)) => format!("The meanings of {} imply {subject}.", states(&narrowed)),
            Ok(model) => {
                let denial: Vec<Formula> = question.denial(self.meanings);
                let model = self.search.shrink(&denial, model);
                self.refute(&question, &model)?;
                counterexample.model =
                    Some(list_countermodel(self.theory, self.search.terms(), &model, &denial, self.budget)?);
                match (from_meanings, question.meanings.is_empty()) {
                    (false, _) => format!("The move alone does not imply {subject}."),
                    (true, true) => format!("No meaning is in force there, so nothing implies {subject}."),
                    (true, false) => format!("The meanings of {} do not imply {subject}.", states(&question)),
                }
            }
        });
        Ok(())
    }
}
