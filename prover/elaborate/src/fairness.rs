//! Which runs count: what the `fair`, `strongly-fair` and `optional` lines come to.

use anml_kernel::{Formula, Program, ProgramNode, Terms};
use rustc_hash::FxHashSet;

use crate::network::{Delivery, Network};

#[derive(Clone, Debug)]
pub struct Fairness {
    pub lines: Vec<FairLine>,
    pub optional: FxHashSet<Program>,
    /// Each says that a message is duplicated for ever only if it is sent again and again.
    pub duplications: Vec<Formula>,
    /// No step is possible, other than optional ones.
    pub stuck: Formula,
    /// It holds of just the runs that count: those that are fair, and end only where `stuck` holds.
    pub premise: Formula,
}

/// A `fair` or a `strongly-fair` line.
#[derive(Clone, Debug)]
pub struct FairLine {
    /// What stands after its keyword.
    pub named: String,
    /// Its keyword is `strongly-fair`.
    pub is_strong: bool,
    pub constraints: Vec<Constraint>,
}

#[derive(Clone, Debug)]
pub struct Constraint {
    /// As a user would write it.
    pub name: String,
    /// They are sorted.
    pub actions: Vec<Program>,
    /// It holds of the runs that are fair to it.
    pub formula: Formula,
}

/// Returns the program of any one of `options`.
pub fn choice(terms: &mut Terms, options: Vec<Program>) -> Program {
    match options[..] {
        [] => terms.program(ProgramNode::Test(Formula::FALSE)),
        [only] => only,
        _ => terms.program(ProgramNode::Choice(options.into())),
    }
}

/// Says that none of `actions` is possible.
pub fn none_possible(terms: &mut Terms, actions: Vec<Program>) -> Formula {
    let any: Program = choice(terms, actions);
    terms.boxed(any, Formula::FALSE)
}

/// Says that if the one holds again and again, so does the other.
fn streett(terms: &mut Terms, asked: Formula, served: Formula) -> Formula {
    let [asked, served]: [Formula; 2] = [asked, served].map(|it| terms.recurrently(it));
    terms.any([!asked, served])
}

impl FairLine {
    pub fn text(&self) -> String {
        format!("{} {}", if self.is_strong { "strongly-fair" } else { "fair" }, self.named)
    }
}

impl Constraint {
    pub(crate) fn new(terms: &mut Terms, name: String, actions: Vec<Program>, is_strong: bool) -> Self {
        let is_possible: Formula = !none_possible(terms, actions.clone());
        let each: Vec<Formula> = actions.iter().map(|&action| terms.does(action)).collect();
        let is_taken: Formula = terms.any(each);
        let formula: Formula = if is_strong {
            streett(terms, is_possible, is_taken)
        } else {
            let is_not_kept_waiting: Formula = terms.any([!is_possible, is_taken]);
            terms.recurrently(is_not_kept_waiting)
        };
        Self { name, actions, formula }
    }
}

impl Fairness {
    /// `actions` are those of all the steps.
    pub(crate) fn new(
        terms: &mut Terms,
        lines: Vec<FairLine>,
        mut optional: FxHashSet<Program>,
        network: Option<&Network>,
        actions: impl Iterator<Item = Program> + Clone,
    ) -> Self {
        let mut duplications: Vec<Formula> = Vec::new();
        for (action, delivered) in actions.clone().filter_map(|it| Some((it, network?.delivered(it)?))) {
            optional.extend(delivered.is_mishap().then_some(action));
            if delivered.delivery == Delivery::Duplicate {
                let [asked, served]: [Formula; 2] = [action, delivered.message].map(|it| terms.does(it));
                duplications.push(streett(terms, asked, served));
            }
        }
        let required: Vec<Program> = match optional.is_empty() {
            true => vec![terms.program(ProgramNode::Step)],
            false => actions.filter(|action| !optional.contains(action)).collect(),
        };
        let stuck: Formula = none_possible(terms, required);
        let fairness = Self { lines, optional, duplications, stuck, premise: Formula::TRUE };
        Self { premise: fairness.premise_of(terms, |_| true), ..fairness }
    }

    /// Returns the premise as it would be with only some of the lines, by their positions.
    pub fn premise_of(&self, terms: &mut Terms, is_kept: impl Fn(usize) -> bool) -> Formula {
        let lines = self.lines.iter().enumerate().filter(|&(at, _)| is_kept(at));
        let constraints = lines.flat_map(|(_, line)| &line.constraints).map(|constraint| constraint.formula);
        let progress: Formula = self.progress(terms);
        terms.all([progress].into_iter().chain(constraints).chain(self.duplications.iter().copied()))
    }

    /// Says that a run ends only where `stuck` holds.
    fn progress(&self, terms: &mut Terms) -> Formula {
        let step: Program = terms.program(ProgramNode::Step);
        let goes_on: Formula = terms.does(step);
        let is_not_cut_short: Formula = terms.any([self.stuck, goes_on]);
        terms.recurrently(is_not_cut_short)
    }

    /// Tells whether some run that goes on for ever may be unfair.
    pub fn has_constraints(&self) -> bool {
        self.constraints().next().is_some() || !self.duplications.is_empty()
    }

    pub fn constraints(&self) -> impl Iterator<Item = &Constraint> {
        self.lines.iter().flat_map(|line| &line.constraints)
    }
}
