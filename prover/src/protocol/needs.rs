//! Finds what a proved claim needs of the runs: which lines of fairness, and who must move.

use anml_elaborate::Theory;
use anml_elaborate::fairness::{FairLine, Fairness, none_possible};
use anml_elaborate::print::print_program;
use anml_kernel::{Cut, Formula, Program, Step, Term, Terms};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::engine::Engine;
use crate::budget::Work;
use crate::verdict::Party;
use crate::verdict::derivation::Derivation;

/// The proof without one line gets so many times the work of the first proof, and at least this much.
const FACTOR: Work = 3;
const LINE_WORK: Work = 1_000_000;

/// The proof without one party gets this much. With more moves than this, none is tried.
const PARTY_WORK: Work = 50_000;
const MAX_MOVES: usize = 1_000;

/// With more agents than this, a group is one party.
const MAX_AGENTS: usize = 6;

#[derive(Default)]
pub(crate) struct Needs {
    /// The texts of the lines.
    pub(crate) fairness: Vec<String>,
    pub(crate) counts_on: Vec<Party>,
}

fn mentions(terms: &Terms, goal: Formula, part: Formula) -> bool {
    terms.is_modal(goal) && terms.operands([goal]).contains(&Term::Formula(part.unsigned()))
}

fn replaced(terms: &mut Terms, goal: Formula, old: Formula, new: Formula) -> Formula {
    terms.substitute(goal, &mut FxHashMap::from_iter([(old.unsigned(), new.negated_if(old.is_negated()))]))
}

/// Returns the fairness of `theory`, if it bears on `goal`.
fn bearing<'t>(theory: &'t Theory, terms: &Terms, goal: Formula) -> Option<&'t Fairness> {
    theory.cast.fairness.as_ref().filter(|it| it.has_constraints() && mentions(terms, goal, it.premise))
}

/// Returns the texts of all the lines that bear on `goal`, with no search for those that it can do without.
pub(crate) fn stated_fairness(theory: &Theory, goal: Formula) -> Vec<String> {
    let lines = bearing(theory, theory.kernel.terms(), goal).into_iter().flat_map(|fairness| &fairness.lines);
    lines.map(FairLine::text).collect()
}

impl Engine<'_> {
    /// Leaves out one thing after another, for as long as the kernel still proves `goal`. What takes too long to try
    /// stays, so the result is always enough.
    pub(crate) fn needs(&mut self, derivation: &mut Derivation, mut goal: Formula) -> Needs {
        let (theory, mut needs): (&Theory, Needs) = (self.theory, Needs::default());
        if let Some(fairness) = bearing(theory, &derivation.terms, goal) {
            let work: Work = LINE_WORK.max(FACTOR * self.budget.work());
            let (whole, mut is_kept): (Formula, Vec<bool>) = (goal, vec![true; fairness.lines.len()]);
            // Weak fairness is the smaller assumption, so strong fairness is the first to go.
            let mut order: Vec<usize> = (0..is_kept.len()).rev().collect();
            order.sort_by_key(|&at| !fairness.lines[at].is_strong);
            // Only beside optional moves can fairness also forbid a run to end.
            let starved: Option<FxHashSet<Formula>> = self
                .starved_pairs(&derivation.terms, fairness.premise)
                .filter(|_| fairness.optional.is_empty());
            let is_idle = |at: usize| {
                let mut formulas = fairness.lines[at].constraints.iter().map(|constraint| constraint.formula);
                starved.as_ref().is_some_and(|starved| !formulas.any(|it| starved.contains(&it)))
            };
            order.sort_by_key(|&at| !is_idle(at));
            for at in order {
                let premise: Formula =
                    fairness.premise_of(&mut derivation.terms, |it| it != at && is_kept[it]);
                let without: Formula = replaced(&mut derivation.terms, whole, fairness.premise, premise);
                if without == goal || is_idle(at) || self.proves_within(work, derivation, without) {
                    (goal, is_kept[at]) = (without, false);
                }
            }
            let kept = fairness.lines.iter().zip(is_kept).filter(|entry| entry.1);
            needs.fairness = kept.map(|(line, _)| line.text()).collect();
            let lines = fairness.lines.iter().filter(|line| needs.fairness.contains(&line.text()));
            let relied_on =
                lines.flat_map(|line| &line.constraints).flat_map(|it| &it.actions).copied().collect();
            needs.counts_on = self.parties_needed(derivation, goal, fairness, &relied_on);
        } else if let Some(fairness) = theory.cast.fairness.as_ref() {
            needs.counts_on = self.parties_needed(derivation, goal, fairness, &FxHashSet::default());
        }
        needs
    }

    /// Returns the pairs that the accepted proof draws on to rule out loops, unless it evaluates a formula about runs.
    fn starved_pairs(&self, terms: &Terms, premise: Formula) -> Option<FxHashSet<Formula>> {
        let mut starved: FxHashSet<Formula> = FxHashSet::default();
        for step in &self.accepted {
            match *step {
                Step::Walk { formula, .. } if mentions(terms, formula, premise) => return None,
                Step::Tail { ref cuts, .. } => starved.extend(
                    cuts.iter()
                        .filter_map(|&cut| if let Cut::Starved(pair) = cut { Some(pair) } else { None }),
                ),
                _ => {}
            }
        }
        Some(starved)
    }

    /// Returns those whose moves must not be optional, and those who make the moves that fairness is `relied_on` for.
    fn parties_needed(
        &mut self,
        derivation: &mut Derivation,
        goal: Formula,
        fairness: &Fairness,
        relied_on: &FxHashSet<Program>,
    ) -> Vec<Party> {
        if !self.budget.limits().finds_parties || !mentions(&derivation.terms, goal, fairness.stuck) {
            return Vec::new();
        }
        let mut parties: IndexMap<Party, Vec<Program>> = parties(self.theory, &derivation.terms);
        for actions in parties.values_mut() {
            actions.retain(|action| !fairness.optional.contains(action) || relied_on.contains(action));
        }
        parties.retain(|_, actions| !actions.is_empty());
        for at in (0..parties.len()).rev().filter(|_| self.system.moves().len() <= MAX_MOVES) {
            if parties[at].iter().any(|action| relied_on.contains(action)) {
                continue;
            }
            let others = parties.values().enumerate().filter(|&(other, _)| other != at).flat_map(|it| it.1);
            let required: Vec<Program> =
                others.copied().filter(|it| !fairness.optional.contains(it)).collect();
            let stuck: Formula = none_possible(&mut derivation.terms, required);
            let without: Formula = replaced(&mut derivation.terms, goal, fairness.stuck, stuck);
            if self.proves_within(PARTY_WORK, derivation, without) {
                parties.shift_remove_index(at);
            }
        }
        with_whole_groups(self.theory, parties.into_keys().collect())
    }
}

/// Returns each party with its actions: the agents as they are declared, and then the rest.
fn parties(theory: &Theory, terms: &Terms) -> IndexMap<Party, Vec<Program>> {
    let groups = theory.groups.iter().rev().filter(|_| theory.agents.len() > MAX_AGENTS);
    let group_of: FxHashMap<&str, &str> =
        groups.flat_map(|group| group.members.iter().map(|member| (&**member, &*group.name))).collect();
    let party = |name: &str| Party::Agent(group_of.get(name).copied().unwrap_or(name).to_owned());
    let mut parties: IndexMap<Party, Vec<Program>> =
        theory.agents.iter().map(|it| (party(it), Vec::new())).collect();
    let moves = theory.kernel.system().into_iter().flat_map(|system| system.moves());
    for action in moves.map(|it| it.action).collect::<indexmap::IndexSet<Program>>() {
        let party: Party = match terms.as_action(action).and_then(|it| it.performer) {
            Some(performer) => party(terms.name(performer)),
            None => {
                let name = terms
                    .as_action(action)
                    .filter(|it| !it.arguments.is_empty())
                    .map(|it| terms.name(it.name));
                Party::Event(name.map_or_else(|| print_program(terms, action), str::to_owned))
            }
        };
        parties.entry(party).or_default().push(action);
    }
    parties
}

/// Names a group in place of all its members.
fn with_whole_groups(theory: &Theory, mut parties: Vec<Party>) -> Vec<Party> {
    for group in theory.groups.iter().filter(|group| (2..=MAX_AGENTS).contains(&group.members.len())) {
        let members: Vec<Party> = group.members.iter().cloned().map(Party::Agent).collect();
        let positions: Option<Vec<usize>> =
            members.iter().map(|it| parties.iter().position(|other| other == it)).collect();
        if let Some(first) = positions.and_then(|positions| positions.into_iter().min()) {
            parties[first] = Party::Agent(group.name.clone());
            parties.retain(|party| !members.contains(party));
        }
    }
    parties
}
