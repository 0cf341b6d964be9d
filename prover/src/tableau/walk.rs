//! A decision heuristic that makes a solver assign just the literals that justify its assumptions.
//!
//! A world holds only these *needed* literals, so it opens no diamond that the goal does not need.

use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::budget::Tuning;
use crate::sat::{Heuristic, Lit, Trail};

/// A longer path is not found anew for each decision on it, which would be quadratic.
const LONG_PATH: usize = 64;

/// Something that a needed literal leaves open.
#[derive(Clone)]
pub(super) enum Choice {
    /// One of these positions in [`Walk::options`] must be needed.
    OneOf(Range<u32>),
    /// This false starred box needs a path along its edges to something else.
    Path(Lit),
    /// This waits until all others are made. Unless `other` is needed by then, it is `preferred` if it can be.
    Last { preferred: Lit, other: Lit },
}

/// An edge of a false compound box: both literals must be true.
#[derive(Clone, Copy)]
pub(super) struct Exit {
    pub(super) guard: Option<Lit>,
    pub(super) target: Lit,
}

/// False starred boxes that only justify each other, and the true literals that bar their exits.
pub(super) struct Trap {
    pub(super) boxes: Vec<Lit>,
    pub(super) barriers: Vec<Lit>,
}

#[derive(Clone, Default)]
struct Needs {
    /// The positions of its literals in [`Walk::implied`].
    implied: Range<u32>,
    /// The positions of its choices in [`Walk::choices`].
    choices: Range<u32>,
    /// The positions of its exits in [`Walk::exits`].
    exits: Range<u32>,
}

/// The state of the walk, which depends on no assignment above `level`.
#[derive(Clone, Copy, Default)]
struct Checkpoint {
    level: u32,
    needed: usize,
    agenda: usize,
    settled: usize,
    postponed: usize,
    resumed: usize,
}

#[derive(Default)]
pub(super) struct Walk {
    /// What each literal needs.
    needs: Vec<Needs>,
    implied: Vec<Lit>,
    choices: Vec<Choice>,
    options: Vec<Lit>,
    exits: Vec<Exit>,
    /// The literals that every world needs.
    pub(super) facts: Vec<Lit>,

    is_needed: Vec<bool>,
    needed: Vec<Lit>,
    /// The choices of the needed literals, of which the first `settled` are made.
    agenda: Vec<u32>,
    settled: usize,
    /// Likewise the choices that are made last.
    postponed: Vec<u32>,
    resumed: usize,
    checkpoints: Vec<Checkpoint>,
    is_visited: Vec<bool>,
    /// The decisions that a long path still calls for, the next one last.
    ahead: Vec<Lit>,
    /// This is set when the walk has ended without a justification.
    pub(super) trap: Option<Trap>,
}

fn part<'a, T>(pool: &'a [T], range: &Range<u32>) -> &'a [T] {
    &pool[range.start as usize..range.end as usize]
}

fn append<T>(pool: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Range<u32> {
    let start = pool.len() as u32;
    pool.extend(items);
    start..pool.len() as u32
}

impl Walk {
    pub(super) fn add_variable(&mut self) {
        self.needs.extend([Needs::default(), Needs::default()]);
        self.is_needed.extend([false; 2]);
        self.is_visited.extend([false; 2]);
    }

    pub(super) fn one_of(&mut self, options: &[Lit]) -> Choice {
        Choice::OneOf(append(&mut self.options, options.iter().copied()))
    }

    /// Says what `literal` needs: all of `implied`, and something for each choice.
    pub(super) fn define(&mut self, literal: Lit, implied: Vec<Lit>, choices: Vec<Choice>, exits: Vec<Exit>) {
        self.needs[literal.index()] = Needs {
            implied: append(&mut self.implied, implied),
            choices: append(&mut self.choices, choices),
            exits: append(&mut self.exits, exits),
        };
    }

    pub(super) fn needed(&self) -> &[Lit] {
        &self.needed
    }

    fn mark(&mut self, literal: Lit) {
        if !std::mem::replace(&mut self.is_needed[literal.index()], true) {
            self.needed.push(literal);
        }
    }

    fn require(&mut self, literal: Lit) {
        let mut next = self.needed.len();
        self.mark(literal);
        while let Some(&literal) = self.needed.get(next) {
            let Needs { implied, choices, .. } = self.needs[literal.index()].clone();
            implied.for_each(|index| self.mark(self.implied[index as usize]));
            self.agenda.extend(choices);
            next += 1;
        }
    }

    fn rewind(&mut self, assumptions: &[Lit], kept: Option<u32>) {
        while self.checkpoints.pop_if(|last| kept.is_none_or(|kept| last.level > kept)).is_some() {
            self.ahead.clear();
        }
        let restored: Option<Checkpoint> = self.checkpoints.last().copied();
        let Checkpoint { needed, agenda, settled, postponed, resumed, .. } = restored.unwrap_or_default();
        self.needed.drain(needed..).for_each(|literal| self.is_needed[literal.index()] = false);
        self.agenda.truncate(agenda);
        self.settled = settled;
        self.postponed.truncate(postponed);
        self.resumed = resumed;
        if restored.is_none() {
            assumptions.iter().for_each(|&assumption| self.require(assumption));
            (0..self.facts.len()).for_each(|index| self.require(self.facts[index]));
        }
    }

    /// Returns the option to need, which may still have to be decided.
    fn pick(&self, options: &Range<u32>, trail: &Trail) -> Lit {
        let options: &[Lit] = part(&self.options, options);
        let first = |test: &dyn Fn(Lit) -> bool| options.iter().copied().find(|&option| test(option));
        first(&|option| self.is_needed[option.index()])
            .or_else(|| first(&|option| trail.is_true(option)))
            .or_else(|| first(&|option| trail.is_open(option) && trail.was_true(option)))
            .or_else(|| first(&|option| trail.is_open(option)))
            .expect("propagation leaves no obligation false")
    }

    /// Returns the exits from `start` to a literal that has none, with nothing false on the way.
    fn find_path(&mut self, start: Lit, trail: &Trail) -> Result<Vec<Exit>, Trap> {
        let mut trap = Trap { boxes: vec![start], barriers: Vec::new() };
        let mut path: Vec<Exit> = Vec::new();
        let mut untried: Vec<Range<u32>> = vec![self.needs[start.index()].exits.clone()];
        self.is_visited[start.index()] = true;
        while let Some(exits) = untried.last_mut() {
            let Some(Exit { guard, target }) = exits.next().map(|index| self.exits[index as usize]) else {
                untried.pop();
                path.pop();
                continue;
            };
            if let Some(barred) = guard.into_iter().chain([target]).find(|&literal| trail.is_false(literal)) {
                trap.barriers.push(!barred);
            } else if !self.is_visited[target.index()] {
                path.push(Exit { guard, target });
                let onward: Range<u32> = self.needs[target.index()].exits.clone();
                if onward.is_empty() {
                    break;
                }
                self.is_visited[target.index()] = true;
                trap.boxes.push(target);
                untried.push(onward);
            }
        }
        trap.boxes.iter().for_each(|visited| self.is_visited[visited.index()] = false);
        if path.is_empty() { Err(trap) } else { Ok(path) }
    }

    /// Returns what the paths from a false starred box lead to, in a world that `holds` those and their guards.
    pub(super) fn ends(&self, start: Lit, holds: impl Fn(Lit) -> bool) -> Vec<Lit> {
        let mut reached: IndexSet<Lit, FxBuildHasher> = IndexSet::from_iter([start]);
        let mut ends: Vec<Lit> = Vec::new();
        let mut next: usize = 0;
        while let Some(&literal) = reached.get_index(next) {
            let exits: &[Exit] = part(&self.exits, &self.needs[literal.index()].exits);
            ends.extend((exits.is_empty() && holds(literal)).then_some(literal));
            reached.extend(exits.iter().filter(|exit| exit.guard.is_none_or(&holds)).map(|exit| exit.target));
            next += 1;
        }
        ends
    }

    /// Makes choices until one waits for a decision.
    fn advance(&mut self, trail: &Trail) -> Result<Option<Lit>, Trap> {
        loop {
            if let Some(decision) = self.advance_agenda(trail)? {
                return Ok(Some(decision));
            }
            let next: Option<&Choice> =
                self.postponed.get(self.resumed).map(|&choice| &self.choices[choice as usize]);
            let Some(&Choice::Last { preferred, other }) = next else { return Ok(None) };
            if self.is_needed[other.index()] || trail.is_false(preferred) {
                self.require(other);
            } else if trail.is_open(preferred) {
                return Ok(Some(preferred));
            } else {
                self.require(preferred);
            }
            self.resumed += 1;
        }
    }

    fn advance_agenda(&mut self, trail: &Trail) -> Result<Option<Lit>, Trap> {
        while let Some(&choice) = self.agenda.get(self.settled) {
            match self.choices[choice as usize] {
                Choice::OneOf(ref options) => match self.pick(options, trail) {
                    option if trail.is_open(option) => return Ok(Some(option)),
                    option => self.require(option),
                },
                Choice::Last { .. } => self.postponed.push(choice),
                Choice::Path(start) => {
                    while let Some(next) = self.ahead.pop() {
                        if trail.is_open(next) {
                            return Ok(Some(next));
                        } else if trail.is_false(next) {
                            self.ahead.clear();
                        }
                    }
                    let path: Vec<Exit> = self.find_path(start, trail)?;
                    let mut on_the_way =
                        path.iter().flat_map(|exit| exit.guard.into_iter().chain([exit.target]));
                    if let Some(open) = on_the_way.find(|&literal| trail.is_open(literal)) {
                        if path.len() > LONG_PATH {
                            self.ahead.extend(on_the_way.rev());
                        }
                        return Ok(Some(open));
                    }
                    let end: Option<Lit> = path.last().map(|exit| exit.target);
                    path.iter()
                        .filter_map(|exit| exit.guard)
                        .chain(end)
                        .for_each(|literal| self.require(literal));
                }
            }
            self.settled += 1;
        }
        Ok(None)
    }
}

impl Heuristic for Walk {
    /// Deciding in the order of the formula often gives far shorter proofs than activity does.
    fn leads(&self, conflicts: u64, tuning: &Tuning) -> bool {
        tuning.follows_heuristic(conflicts)
    }

    fn choices(&self, trail: &Trail) -> Vec<Vec<Lit>> {
        let all = trail
            .literals()
            .iter()
            .flat_map(|literal| part(&self.choices, &self.needs[literal.index()].choices));
        let unmet = |choice: &Choice| {
            let Choice::OneOf(options) = choice else { return None };
            let options = part(&self.options, options).iter().copied();
            let is_met: bool = options.clone().any(|option| trail.is_true(option));
            (!is_met).then(|| options.filter(|&option| trail.is_open(option)).collect())
        };
        all.filter_map(unmet).collect()
    }

    fn decide(&mut self, trail: &Trail, assumptions: &[Lit], kept: Option<u32>) -> Option<Lit> {
        self.rewind(assumptions, kept);
        let decision: Option<Lit> = self.advance(trail).unwrap_or_else(|trap| {
            self.trap = Some(trap);
            None
        });
        self.checkpoints.push(Checkpoint {
            level: trail.level(),
            needed: self.needed.len(),
            agenda: self.agenda.len(),
            settled: self.settled,
            postponed: self.postponed.len(),
            resumed: self.resumed,
        });
        decision
    }
}
