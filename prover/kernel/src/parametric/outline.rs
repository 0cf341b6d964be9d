//! What is claimed of a template, and the same as a graph: its locations are sets of states, which edges lead into.

use std::collections::BTreeSet;

use super::predicates::{Member, Predicate, Predicates};
use super::template::Template;
use crate::deep;
use crate::rejection::{Evaluated, Rejection};

/// It is true or false of a state, and of the named members. Those may be any.
#[derive(Clone, Debug)]
pub enum Property {
    Holds(Predicate),
    All(Vec<Self>),
    If(Predicate, Box<Self>),
    /// It holds after any one of the steps.
    After(Steps, Box<Self>),
    /// It holds after any number of the steps, and they end as asked.
    Always(Cycle, Box<Self>),
    /// Some number of the steps lead to where the predicate holds.
    Reaches(Steps, Predicate),
}

/// These are some of the moves from the states that are `within`.
#[derive(Clone, Debug)]
pub struct Steps {
    pub within: Predicate,
    /// For each command, this is what the state and its parameters must satisfy beside its guard.
    pub takes: Vec<Predicate>,
}

#[derive(Clone, Debug)]
pub struct Cycle {
    pub steps: Steps,
    pub ending: Ending,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Unasked,
    /// No run takes the steps for ever.
    Always,
    /// No fair run does.
    Fairly,
}

/// This is a way to reach a state, in stages.
pub type Plan = Vec<Stage>;

/// It takes any one of some moves, or goes on taking them until a predicate holds. It must never lack a move.
#[derive(Clone, Debug)]
pub struct Stage {
    pub takes: Vec<Predicate>,
    pub until: Option<Predicate>,
}

#[derive(Clone, Debug, Default)]
pub struct Location {
    /// These members are mentioned on the way here, so its states are told apart by them.
    pub named: Vec<Member>,
    /// None of these may hold here.
    pub failures: Vec<Predicate>,
    /// Its edges to itself are these steps.
    pub cycle: Option<Cycle>,
    /// A `Reaches` that has no plan leaves this open: from each state that enters, the cycle must lead there.
    pub target: Option<Predicate>,
}

/// It leads from each state of one location that satisfies the condition, by a move if it has a command.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub from: usize,
    /// It includes the command's guard.
    pub condition: Predicate,
    pub command: Option<usize>,
    pub to: usize,
}

/// The first location has the reachable states. The property holds in them all if no location has a failure, and
/// the cycles end as asked.
#[derive(Clone, Debug)]
pub struct Outline {
    pub locations: Vec<Location>,
    pub edges: Vec<Edge>,
}

/// These are the states of a location where a condition holds.
#[derive(Clone, Copy)]
struct Region {
    location: usize,
    condition: Predicate,
}

struct Builder<'a> {
    predicates: &'a mut Predicates,
    template: &'a Template,
    plans: std::slice::Iter<'a, Plan>,
    outline: Outline,
}

impl Steps {
    pub fn all(template: &Template) -> Self {
        Self { within: Predicate::TRUE, takes: vec![Predicate::TRUE; template.commands.len()] }
    }
}

impl Outline {
    /// The `plans` are for the first so many `Reaches` of the goal, in order.
    pub(super) fn new(
        predicates: &mut Predicates,
        template: &Template,
        goal: &Property,
        plans: &[Plan],
    ) -> Evaluated<Self> {
        let outline = Self { locations: vec![Location::default()], edges: Vec::new() };
        let mut builder = Builder { predicates, template, plans: plans.iter(), outline };
        let reachable = Region { location: 0, condition: Predicate::TRUE };
        builder.add_steps(reachable, &Steps::all(template), 0);
        builder.require(reachable, goal).map(|()| builder.outline)
    }
}

impl Builder<'_> {
    fn require(&mut self, region: Region, property: &Property) -> Evaluated<()> {
        if region.condition == Predicate::FALSE {
            return Ok(());
        }
        deep(|| match property {
            &Property::Holds(predicate) => {
                self.require_now(region, predicate);
                Ok(())
            }
            Property::All(parts) => parts.iter().try_for_each(|part| self.require(region, part)),
            Property::If(condition, then) => {
                let region: Region = self.narrowed(region, *condition);
                self.require(region, then)
            }
            Property::After(steps, then) => {
                let region: Region = self.after(region, steps);
                self.require(region, then)
            }
            Property::Always(cycle, then) => {
                let region: Region = self.always(region, cycle.clone());
                self.require(region, then)
            }
            &Property::Reaches(ref steps, target) => match self.plans.next() {
                Some(plan) => {
                    let end =
                        plan.iter().try_fold(region, |region, stage| self.follow(region, steps, stage))?;
                    self.require_now(end, target);
                    Ok(())
                }
                None => {
                    let location: usize = self.enter(region, steps, target);
                    self.add_cycle(region, Cycle { steps: steps.clone(), ending: Ending::Unasked }, location);
                    self.outline.locations[location].target = Some(target);
                    Ok(())
                }
            },
        })
    }

    fn require_now(&mut self, region: Region, predicate: Predicate) {
        let failure: Predicate = self.predicates.all([region.condition, !predicate]);
        self.outline.locations[region.location]
            .failures
            .extend((failure != Predicate::FALSE).then_some(failure));
    }

    fn narrowed(&mut self, region: Region, condition: Predicate) -> Region {
        Region { condition: self.predicates.all([region.condition, condition]), ..region }
    }

    /// Returns where a stage of a plan ends. It may take only the steps that are `allowed`.
    fn follow(
        &mut self,
        region: Region,
        allowed: &Steps,
        Stage { takes, until }: &Stage,
    ) -> Evaluated<Region> {
        let fits = |predicate: Predicate, parameters: u32| {
            let extent = self.predicates.extent(predicate);
            extent.parameters <= parameters && extent.places == 0 && extent.bound == 0
        };
        let commands = self.template.commands.iter();
        if takes.len() != commands.len()
            || !commands.zip(takes).all(|(command, &taken)| fits(taken, command.parameters))
            || until.is_some_and(|until| !fits(until, 0))
        {
            return Err(Rejection::Malformed("a stage of a plan does not fit the commands"));
        }
        let takes: Vec<Predicate> = takes
            .iter()
            .zip(&allowed.takes)
            .map(|(&own, &allowed)| self.predicates.all([own, allowed]))
            .collect();
        let has_move: Predicate = self.template.offers(self.predicates, &takes);
        let has_move: Predicate = self.predicates.all([allowed.within, has_move]);
        let Some(until) = *until else {
            self.require_now(region, has_move);
            return Ok(self.after(region, &Steps { within: Predicate::TRUE, takes }));
        };
        let cycle = Cycle { steps: Steps { within: !until, takes }, ending: Ending::Always };
        let during: Region = self.always(region, cycle);
        self.require_now(Region { condition: !until, ..during }, has_move);
        Ok(self.narrowed(during, until))
    }

    fn after(&mut self, region: Region, steps: &Steps) -> Region {
        let location: usize = self.enter(region, steps, Predicate::TRUE);
        self.add_steps(region, steps, location);
        Region { location, condition: Predicate::TRUE }
    }

    fn always(&mut self, region: Region, cycle: Cycle) -> Region {
        let location: usize = self.enter(region, &cycle.steps, Predicate::TRUE);
        self.add_cycle(region, cycle, location);
        Region { location, condition: Predicate::TRUE }
    }

    /// Makes a location after `region`, which also knows the members that `steps` and `target` name.
    fn enter(&mut self, region: Region, steps: &Steps, target: Predicate) -> usize {
        let mut named = BTreeSet::from_iter(self.outline.locations[region.location].named.iter().copied());
        for &predicate in [region.condition, steps.within, target].iter().chain(&steps.takes) {
            named.extend(
                self.predicates.members(predicate).iter().filter(|it| matches!(it, Member::Named(_))),
            );
        }
        self.outline.locations.push(Location { named: named.into_iter().collect(), ..Location::default() });
        self.outline.locations.len() - 1
    }

    fn add_cycle(&mut self, Region { location: from, condition }: Region, cycle: Cycle, to: usize) {
        self.outline.edges.push(Edge { from, condition, command: None, to });
        self.add_steps(Region { location: to, condition: Predicate::TRUE }, &cycle.steps, to);
        self.outline.locations[to].cycle = Some(cycle);
    }

    fn add_steps(&mut self, region: Region, steps: &Steps, to: usize) {
        for (position, command) in self.template.commands.iter().enumerate() {
            let condition: Predicate =
                self.predicates.all([region.condition, steps.within, steps.takes[position], command.guard]);
            let edge = Edge { from: region.location, condition, command: Some(position), to };
            self.outline.edges.extend((condition != Predicate::FALSE).then_some(edge));
        }
    }
}
