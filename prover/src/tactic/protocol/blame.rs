//! Shows the state and the move at which an invariant or a ranking fails.

use anml_elaborate::Theory;
use anml_elaborate::print::print_program;
use anml_kernel::{Formula, Model, ModelWorld, Stepper};

use super::aim::Aim;
use super::way::Way;
use crate::budget::SearchResult;
use crate::concise::alike::with_group_names;
use crate::protocol::Narrator;
use crate::tactic::auto::QUICK_TIME;
use crate::tactic::goal::{Goal, Scope};
use crate::tactic::remark::Liveness;
use crate::tactic::runner::{Refusal, TacticRunner};
use crate::verdict::Run;

/// Past this many, the items of a list are only counted.
const MAX_LISTED: usize = 20;

/// The root of a model, or the state that a move from there ends in.
#[derive(Clone, Copy)]
struct Moment<'m> {
    model: &'m Model,
    after: Option<u32>,
}

impl TacticRunner<'_, '_> {
    /// Describes the move that breaks an invariant in the state that is the root of `model`.
    pub(super) fn blame_invariant(
        &mut self,
        goal: &Goal,
        written: Formula,
        invariant: Formula,
        model: &Model,
    ) -> SearchResult<Refusal> {
        let mut refusal = Refusal {
            message: format!("`{}` is not inductive", self.print(goal, written)),
            ..Refusal::default()
        };
        let denials: Vec<Formula> = self.clauses(invariant).into_iter().map(|clause| !clause).collect();
        for move_id in self.possible_moves(model)? {
            let before: Vec<Formula> = self.regressed(|regression, terms| {
                denials.iter().map(|&denial| regression.before(terms, move_id, denial)).collect()
            })?;
            if let Some(&broken) = self.search.true_at_root(before.into_iter(), model)?.first() {
                refusal.details = self.move_lines("It holds in the state:", model, move_id)?;
                refusal.details.push(line("And there this fails:", &self.print(goal, !denials[broken])));
                break;
            }
        }
        refusal.help = match self.decide_quickly(&Goal::new(Scope::Protocol, written), QUICK_TIME)? {
            Some(Ok(())) => "it is true, so that state is never reached: strengthen it, or prove an `invariant` first that rules the state out",
            Some(Err(counterexample)) => {
                refusal.counterexample = Some(counterexample);
                "it is false in a reachable state: weaken it"
            }
            None => "if that state is never reached, strengthen the invariant to rule it out",
        }
        .to_owned();
        Ok(refusal)
    }

    /// Describes a state on the way to an aim where `demand` fails: a reachable one if there is any, or
    /// else the root of `model`.
    pub(super) fn blame_ranks(
        &mut self,
        goal: &Goal,
        aim: &Aim,
        way: &Way,
        ranks: &[Vec<Formula>],
        demand: Formula,
        mut model: Model,
    ) -> SearchResult<Refusal> {
        let needed = self.terms().any([!way.within, demand]);
        let mut reached_by: Option<String> = None;
        let mut help: String = match self.decide_quickly(&Goal::new(Scope::Protocol, needed), QUICK_TIME)? {
            Some(Ok(())) => "that state is never reached: prove an `invariant` first that rules it out; `hint` looks for one",
            Some(Err(counterexample)) => {
                let run: Run = counterexample.run.unwrap_or_default();
                model = end_of(self.theory, &run);
                let actions = run.steps.iter().map(|step| with_group_names(&step.action, &self.theory.groups));
                reached_by = Some(listed(actions.collect(), "no move"));
                "that state is reachable, so no invariant rules it out; `hint` looks for a ranking"
            }
            None => "change the ranking, or if that state is never reached, prove an `invariant` first that rules it out",
        }
        .to_owned();
        let mut refusal: Refusal = self.failure_to_fall(goal, aim, ranks, &model)?;
        refusal.details.splice(1..1, reached_by.map(|run| line("It is reached by:", &run)));
        if let Some(&passing) = way.passing.first() {
            let mut wholes = goal.local().map(|known| known.formula);
            let whole: Option<Formula> = wholes.find(|&whole| self.parts(whole).contains(&passing));
            let hypothesis: String = self.print(goal, whole.unwrap_or(passing));
            help += &format!(". The hypothesis `{hypothesis}` need not hold there, as a move may break it");
        }
        Ok(Refusal { help, ..refusal })
    }

    fn failure_to_fall(
        &mut self,
        goal: &Goal,
        aim: &Aim,
        ranks: &[Vec<Formula>],
        model: &Model,
    ) -> SearchResult<Refusal> {
        let bits: Vec<Formula> = self.bits(aim, ranks)?;
        let falls: Vec<Formula> = self.regressed(|regression, terms| regression.falls(terms, &bits))?;
        let lowering: Vec<usize> = self.search.true_at_root(falls.into_iter(), model)?;
        let possible: Vec<u32> = self.possible_moves(model)?;
        let culprit = possible.iter().find(|&&move_id| lowering.binary_search(&(move_id as usize)).is_err());
        let awaited: String = self.print(goal, aim.arrival.from);
        let state: String = line("In the state:", &self.states_at(Moment { model, after: None })?);
        let ending: Formula = self.regressed(|regression, terms| regression.flatten(terms, aim.ending))?;
        let may_end: bool = !self.search.true_at_root([ending].into_iter(), model)?.is_empty();
        let (message, details): (String, Vec<String>) =
            match culprit.or(possible.first()).filter(|_| !may_end) {
                None => {
                    let why: &str = if possible.is_empty() {
                        "No move is possible."
                    } else {
                        "Only optional moves are possible."
                    };
                    (format!("a run may end before `{awaited}` holds"), vec![state, why.to_owned()])
                }
                Some(_) if aim.liveness == Liveness::Reaches => {
                    let moves = possible.iter().map(|&move_id| self.move_text(move_id));
                    let moves: String = listed(moves.collect::<SearchResult<_>>()?, "");
                    let message = format!("no move lowers the rank or leads to `{awaited}`");
                    (message, vec![state, line("Only this is possible:", &moves)])
                }
                Some(&move_id) => {
                    let mut details: Vec<String> = self.move_lines("In the state:", model, move_id)?;
                    details.push(self.change_of_rank(goal, ranks, model, move_id)?);
                    (format!("`{}` does not lower the rank", self.move_text(move_id)?), details)
                }
            };
        Ok(Refusal { message, details, ..Refusal::default() })
    }

    /// Says which of `ranks` a move raises, or else where they all stay.
    fn change_of_rank(
        &mut self,
        goal: &Goal,
        ranks: &[Vec<Formula>],
        model: &Model,
        move_id: u32,
    ) -> SearchResult<String> {
        const LOWEST: &str = "the lowest level";
        let mut unchanged: Vec<String> = Vec::new();
        for levels in ranks {
            let mut level_at = |after: Option<u32>| -> SearchResult<Option<String>> {
                let holding: Vec<usize> = self.true_at(Moment { model, after }, levels)?;
                Ok(holding.first().map(|&first| self.print(goal, levels[first])))
            };
            match [level_at(None)?, level_at(Some(move_id))?] {
                [before, after] if before == after => unchanged.extend(before),
                both => {
                    let [before, after]: [String; 2] = both.map(|level| level.unwrap_or(LOWEST.to_owned()));
                    return Ok(line("The rank rises:", &format!("from {before} to {after}")));
                }
            }
        }
        Ok(line("The rank stays at:", &listed(unchanged, LOWEST)))
    }

    fn move_lines(&mut self, heading: &str, model: &Model, move_id: u32) -> SearchResult<Vec<String>> {
        Ok(vec![
            line(heading, &self.states_at(Moment { model, after: None })?),
            line("There this is possible:", &self.move_text(move_id)?),
            line("That leads to:", &self.states_at(Moment { model, after: Some(move_id) })?),
        ])
    }

    fn possible_moves(&mut self, model: &Model) -> SearchResult<Vec<u32>> {
        let guards = self.system()?.moves().iter().map(|taken| taken.guard);
        Ok(self.search.true_at_root(guards, model)?.into_iter().map(|move_id| move_id as u32).collect())
    }

    /// Spells the whole move that this is a part of.
    fn move_text(&self, part: u32) -> SearchResult<String> {
        let moves = self.system()?.moves();
        let action = |part: u32| print_program(&self.search.derivation.terms, moves[part as usize].action);
        let actions: Vec<String> = self.sequences()?.parts_around(part).into_iter().map(action).collect();
        Ok(with_group_names(&actions.join("; "), &self.theory.groups))
    }

    fn states_at(&mut self, moment: Moment<'_>) -> SearchResult<String> {
        let (system, mut narrator) =
            (self.system()?, Narrator::new(self.theory).expect("the theory has a system"));
        let mut state: Box<[u64]> = vec![0; system.bits().len().div_ceil(64)].into();
        self.true_at(moment, system.bits())?
            .into_iter()
            .for_each(|at| system.set(&mut state, system.bits()[at], true));
        narrator.enter(&state);
        Ok(listed([narrator.atoms(), narrator.holdings()].concat(), "start"))
    }

    /// Returns the positions of the `formulas` that hold.
    fn true_at(
        &mut self,
        Moment { model, after }: Moment<'_>,
        formulas: &[Formula],
    ) -> SearchResult<Vec<usize>> {
        let sequences = self.sequences()?;
        let at_root: Vec<Formula> = self.regressed(|regression, terms| {
            let at_root = |&formula: &Formula| {
                let formula: Formula = regression.flatten(terms, formula)?;
                after.map_or(Ok(formula), |part| sequences.before_the_end(regression, terms, part, formula))
            };
            formulas.iter().map(at_root).collect()
        })?;
        self.search.true_at_root(at_root.into_iter(), model)
    }
}

/// Returns a model of the state that a run leads to.
fn end_of(theory: &Theory, run: &Run) -> Model {
    let system = theory.kernel.system().expect("a run is of a system");
    let mut stepper = Stepper::new(system);
    let mut state: Box<[u64]> = system.start(|bit| run.holding.contains(&bit));
    for step in &run.steps {
        stepper.enter(&state);
        state =
            stepper.after(theory.kernel.terms(), &step.taken).expect("the kernel has checked the run").into();
    }
    let mut atoms: Vec<Formula> =
        system.bits().iter().copied().filter(|&bit| system.get(&state, bit) == Some(true)).collect();
    atoms.sort_unstable();
    Model { worlds: vec![ModelWorld { atoms, ..ModelWorld::default() }], ..Model::default() }
}

fn line(heading: &str, text: &str) -> String {
    format!("{heading:<23} {text}")
}

fn listed(items: Vec<String>, if_none: &str) -> String {
    match items.len() {
        0 => if_none.to_owned(),
        count if count > MAX_LISTED => {
            format!("{} and {} more", items[..MAX_LISTED].join(", "), count - MAX_LISTED)
        }
        _ => items.join(", "),
    }
}
