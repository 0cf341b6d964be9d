//! Pratt's procedure: list every possible world, and strike out those whose demands none meets.

use std::collections::HashSet;
use std::rc::Rc;

use crate::formula::{Formula, Program};

/// With more free formulas than this, there are too many worlds to list.
const MAX_FREE: usize = 10;

/// What a compound box needs to hold, each part under its guard.
fn unfold(formula: &Rc<Formula>) -> Vec<(Rc<Formula>, Rc<Formula>)> {
    let Formula::Box(program, body) = &**formula else { return Vec::new() };
    let boxed =
        |program: &Rc<Program>, body: &Rc<Formula>| Rc::new(Formula::Box(program.clone(), body.clone()));
    let parts = match &**program {
        Program::Action(_) => vec![],
        Program::Test(test) => return vec![(test.clone(), body.clone())],
        Program::Sequence(first, second) => vec![boxed(first, &boxed(second, body))],
        Program::Choice(left, right) => vec![boxed(left, body), boxed(right, body)],
        Program::Star(repeated) => vec![body.clone(), boxed(repeated, formula)],
    };
    parts.into_iter().map(|part| (Rc::new(Formula::True), part)).collect()
}

fn close(formula: &Rc<Formula>, closure: &mut Vec<Rc<Formula>>) {
    if !closure.contains(formula) {
        closure.push(formula.clone());
        match &**formula {
            Formula::Not(body) | Formula::Box(_, body) | Formula::Believes(_, body) => close(body, closure),
            Formula::And(left, right) => {
                [left, right].into_iter().for_each(|operand| close(operand, closure))
            }
            _ => {}
        }
        unfold(formula).iter().flat_map(|(guard, part)| [guard, part]).for_each(|next| close(next, closure));
    }
}

/// A world is a number, whose bits say which of the free formulas hold.
struct Worlds {
    free: Vec<Rc<Formula>>,
    alive: Vec<usize>,
}

impl Worlds {
    /// A box that is met again while it unfolds counts as true.
    fn holds(&self, formula: &Rc<Formula>, world: usize, unfolding: &mut HashSet<Rc<Formula>>) -> bool {
        let afresh = |formula| self.holds(formula, world, &mut HashSet::new());
        match (&**formula, self.free.iter().position(|free| free == formula)) {
            (_, Some(bit)) => world >> bit & 1 == 1,
            (Formula::Not(operand), _) => !afresh(operand),
            (Formula::And(left, right), _) => afresh(left) && afresh(right),
            (Formula::Box(..), _) if unfolding.insert(formula.clone()) => {
                unfold(formula).iter().all(|(guard, part)| {
                    !self.holds(guard, world, &mut HashSet::new()) || self.holds(part, world, unfolding)
                })
            }
            _ => true,
        }
    }

    fn satisfying(&self, formula: &Rc<Formula>, value: bool) -> HashSet<usize> {
        self.alive
            .iter()
            .copied()
            .filter(|&world| self.holds(formula, world, &mut HashSet::new()) == value)
            .collect()
    }

    /// The worlds with a successor in `targets`, where `body_of` picks out the modality's boxes.
    fn before(
        &self,
        targets: &HashSet<usize>,
        is_belief: bool,
        body_of: impl Fn(&Formula) -> Option<&Rc<Formula>>,
    ) -> HashSet<usize> {
        let boxes: Vec<_> =
            self.free.iter().enumerate().filter_map(|(bit, free)| Some((1 << bit, body_of(free)?))).collect();
        let mask: usize = boxes.iter().map(|entry| entry.0).sum();
        let broken = |world| {
            boxes
                .iter()
                .filter(|entry| !self.holds(entry.1, world, &mut HashSet::new()))
                .map(|entry| entry.0)
                .sum::<usize>()
        };
        let kinds: HashSet<(usize, usize)> =
            targets.iter().map(|&target| (broken(target), target & mask)).collect();
        let sees = |world: usize, &(broken, beliefs): &(usize, usize)| {
            world & broken == 0 && (!is_belief || world & mask == beliefs)
        };
        self.alive.iter().copied().filter(|&world| kinds.iter().any(|kind| sees(world, kind))).collect()
    }

    fn before_program(&self, program: &Program, targets: &HashSet<usize>) -> HashSet<usize> {
        match program {
            Program::Action(_) => self.before(targets, false, |free| match free {
                Formula::Box(other, body) if **other == *program => Some(body),
                _ => None,
            }),
            Program::Test(test) => targets & &self.satisfying(test, true),
            Program::Sequence(first, second) => {
                self.before_program(first, &self.before_program(second, targets))
            }
            Program::Choice(left, right) => {
                &self.before_program(left, targets) | &self.before_program(right, targets)
            }
            Program::Star(repeated) => match targets | &self.before_program(repeated, targets) {
                more if more.len() > targets.len() => self.before_program(program, &more),
                same => same,
            },
        }
    }

    fn before_belief(&self, agent: &str, targets: &HashSet<usize>) -> HashSet<usize> {
        self.before(targets, true, |free| match free {
            Formula::Believes(other, body) if other == agent => Some(body),
            _ => None,
        })
    }

    fn strike_out(&mut self, formula: &Rc<Formula>) {
        let survivors = match &**formula {
            Formula::Box(program, body) => {
                &self.satisfying(formula, true) | &self.before_program(program, &self.satisfying(body, false))
            }
            Formula::Believes(agent, body) => {
                let serial = self.before_belief(agent, &self.alive.iter().copied().collect());
                &(&self.satisfying(formula, true) & &serial)
                    | &self.before_belief(agent, &self.satisfying(body, false))
            }
            _ => return,
        };
        self.alive.retain(|world| survivors.contains(world));
    }
}

/// `None` if the problem is too large.
pub fn is_valid(claim: &Rc<Formula>, axioms: &[Rc<Formula>]) -> Option<bool> {
    let mut closure = Vec::new();
    axioms.iter().chain([claim]).for_each(|formula| close(formula, &mut closure));
    let is_free = |formula: &&Rc<Formula>| {
        !matches!(***formula, Formula::True | Formula::Not(_) | Formula::And(..))
            && unfold(formula).is_empty()
    };
    let free: Vec<_> = closure.iter().filter(is_free).cloned().collect();
    if free.len() > MAX_FREE || free.iter().any(|formula| matches!(**formula, Formula::Other(_))) {
        return None;
    }
    let mut worlds = Worlds { alive: (0..1 << free.len()).collect(), free };
    for axiom in axioms {
        worlds.alive = worlds.satisfying(axiom, true).into_iter().collect();
    }
    loop {
        let count = worlds.alive.len();
        closure.iter().for_each(|formula| worlds.strike_out(formula));
        if worlds.alive.len() == count {
            return Some(worlds.satisfying(claim, false).is_empty());
        }
    }
}
