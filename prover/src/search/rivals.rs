//! Gives other searches a turn, once the tableau has worked for longer than its formulas are large.

use anml_kernel::{Formula, Model, Place, Theory};

use super::Search;
use super::small_model::{ModelFinder, Shape};
use crate::budget::{Budget, SearchResult, Work};
use crate::tableau::{Clash, SuccinctSearch, Tableau};
use crate::verdict::Unknown;
use crate::verdict::derivation::Derivation;

/// Models up to this size are looked for directly.
const SMALL: u32 = 4;
/// Most of those that there are take less work than this.
const SMALL_WORK: Work = 2000;

pub(crate) enum Found {
    Model(Model),
    Succinct(Vec<Place>),
    Clash(Clash),
}

enum Rival<'a> {
    /// Under beliefs or frames, the tableau may labour over a case that fails while a few worlds satisfy another.
    Small { size: u32, finder: Option<Box<ModelFinder<'a>>> },
    /// This looks for a clash with smaller clusters.
    Lax,
    /// This looks for a model too large to list.
    Succinct(Box<SuccinctSearch>),
}

enum Outcome {
    Found(Found),
    /// The tableau does not have the trouble that the rival cures.
    Waits,
    GivesUp,
}

impl Search<'_> {
    /// Decides a formula of a benchmark, whose model nobody reads.
    pub(crate) fn satisfy_benchmark(&mut self, formula: Formula, has_beliefs: bool) -> SearchResult<Found> {
        self.run_tableau(&[formula], has_beliefs, true)
    }

    /// Decides formulas that the tableau understands.
    pub(super) fn run_tableau(
        &mut self,
        formulas: &[Formula],
        has_beliefs: bool,
        may_be_succinct: bool,
    ) -> SearchResult<Found> {
        let budget: &Budget = self.budget;
        let mut rivals: Vec<Rival<'_>> = Vec::new();
        if has_beliefs || !self.derivation.frames.is_empty() || !self.derivation.terms.has_only_actions() {
            rivals.push(Rival::Small { size: 1, finder: None });
            rivals.extend(has_beliefs.then_some(Rival::Lax));
        } else if may_be_succinct && self.facts.is_empty() {
            rivals.push(Rival::Succinct(Box::default()));
        }
        let mut tableau = Tableau::new(&mut self.derivation, &self.facts, budget);
        let started: Work = budget.work();
        loop {
            tableau.pause_when_laboured(!rivals.is_empty());
            if let Some(answer) = budget.turn(Work::MAX, || tableau.satisfy(formulas))? {
                return Ok(answer.map_or_else(Found::Clash, |candidate| Found::Model(candidate.model)));
            }
            let so_far: Work = budget.work() - started;
            for mut rival in std::mem::take(&mut rivals) {
                match budget
                    .turn(rival.share_of(so_far), || rival.run(self.theory, &mut tableau, formulas, budget))?
                {
                    Some(Outcome::Found(found)) => return Ok(found),
                    Some(Outcome::GivesUp) => {}
                    Some(Outcome::Waits) | None => rivals.push(rival),
                }
            }
        }
    }
}

impl<'a> Rival<'a> {
    fn share_of(&self, work: Work) -> Work {
        match self {
            Self::Small { .. } => (work / 2).min(SMALL_WORK + work / 16),
            Self::Lax | Self::Succinct(_) => 2 * work,
        }
    }

    fn run(
        &mut self,
        theory: &Theory,
        tableau: &mut Tableau<'_>,
        formulas: &[Formula],
        budget: &'a Budget,
    ) -> SearchResult<Outcome> {
        Ok(match self {
            Self::Small { size, finder } => loop {
                let derivation: &mut Derivation = tableau.derivation;
                let sized: &mut ModelFinder<'a> = finder.get_or_insert_with(|| {
                    let mut sized =
                        ModelFinder::new(Shape::any(*size), theory, &derivation.terms, formulas, budget);
                    sized.require(&Vec::from_iter(tableau.facts.iter().map(|fact| fact.formula)));
                    Box::new(sized)
                });
                match sized.model(derivation, formulas, budget)? {
                    Some(model) => break Outcome::Found(Found::Model(model)),
                    None if *size == SMALL => break Outcome::GivesUp,
                    None => (*size, *finder) = (*size + 1, None),
                }
            },
            Self::Lax if tableau.has_dead_clusters() => tableau
                .lax_clash(formulas)?
                .map_or(Outcome::GivesUp, |clash| Outcome::Found(Found::Clash(clash))),
            Self::Succinct(search) if tableau.is_sprawling() => {
                match tableau.satisfy_succinctly(search, formulas) {
                    Err(Unknown::Incomplete(_)) => Outcome::GivesUp,
                    answer => Outcome::Found(answer?.map_or_else(Found::Clash, Found::Succinct)),
                }
            }
            Self::Lax | Self::Succinct(_) => Outcome::Waits,
        })
    }
}
