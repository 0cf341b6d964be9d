//! Follows a claim that fails in a state of a system to the steps, or the other state, that make it fail.

use std::collections::VecDeque;
use std::sync::Arc;

use anml_elaborate::cast::{Remark, RemarkKind};
use anml_elaborate::print::print_formula;
use anml_kernel::{Formula, ModelChecker, Node, Program, ProgramNode, Rejection, World, deep};
use rustc_hash::{FxHashMap, FxHashSet};

use super::narrator::{Explained, Narrator};
use super::trace::{Part, TraceBuilder};
use crate::tableau::as_box;
use crate::verdict::{Counterexample, TraceStep};

/// The formula fails in the world.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Failure {
    formula: Formula,
    world: World,
}

/// An action, or `step`, joins two worlds.
#[derive(Clone, Copy)]
struct Hop {
    primitive: Program,
    from: World,
    to: World,
}

/// One failure unfolds to another, perhaps across a hop.
#[derive(Clone, Copy)]
struct Unfolding {
    from: Failure,
    to: Failure,
    hop: Option<Hop>,
}

struct Explainer<'e, 'i, 'n, 'a> {
    narrator: &'n Narrator<'a>,
    checker: &'e mut ModelChecker<'i>,
    trace: TraceBuilder<'n, 'a>,
    /// These hops and remarks have not been told yet.
    hops: Vec<Hop>,
    remarks: Vec<Remark>,
    /// This remembers which conjunctions and atoms have a part with a fault or a remark.
    has_remarks: FxHashMap<Formula, bool>,
}

pub(super) fn explain(
    narrator: &Narrator<'_>,
    checker: &mut ModelChecker<'_>,
    goal: Formula,
    world: World,
) -> Explained<Counterexample> {
    let graph = Arc::clone(checker.graph());
    let mut explainer = Explainer {
        narrator,
        checker,
        trace: TraceBuilder::new(narrator, &graph),
        hops: Vec::new(),
        remarks: Vec::new(),
        has_remarks: FxHashMap::default(),
    };
    explainer.trace.open(
        narrator.run_to(&graph, Some(world))?,
        "It fails after this run",
        "It fails at the start",
    );
    let mut here = Failure { formula: goal, world };
    loop {
        if let Some(fault) = explainer.checker.fault(here.formula).filter(|_| !here.formula.is_negated()) {
            return narrator.fault(explainer.checker.terms_ref(), here.formula, fault, &graph);
        }
        match explainer.reason(here)? {
            Some(reason) => here = reason,
            None => return Ok(explainer.trace.finish()),
        }
    }
}

impl Explainer<'_, '_, '_, '_> {
    /// Finds a smaller reason for a failure. If there is none, it ends the trace.
    fn reason(&mut self, failure: Failure) -> Explained<Option<Failure>> {
        let Failure { formula, world } = failure;
        let remark = self.narrator.theory.cast.remarks.get(&formula);
        if let Some(Remark { kind: RemarkKind::Unreachable, text }) = remark {
            self.trace.say(text.clone());
            return Ok(None);
        }
        let part = match self.checker.terms().node(formula).clone() {
            Node::And(conjuncts) if !formula.is_negated() => self.first_false(&conjuncts, world)?,
            // Every disjunct fails, and an implication's conclusion is the last.
            Node::And(denied) => {
                denied.iter().rev().map(|&denied| !denied).find(|&disjunct| self.has_reason(disjunct))
            }
            Node::Box(program, body) if !formula.is_negated() => {
                self.remarks.extend(remark.cloned());
                if let Some(agent) = self.observer(program) {
                    return self.lookalike(agent, program, Failure { formula: body, world }).map(Some);
                }
                let is_end = |this: &Self, reached: Failure| !this.is_path(reached.formula);
                let (hops, end) = self.path(failure, &is_end)?;
                self.hops.extend(hops);
                return Ok(Some(end));
            }
            Node::Halts(_) if !formula.is_negated() => {
                // An obligation has said already what never happens.
                let is_said = self.remarks.last().is_some_and(|last| last.kind == RemarkKind::Obligation);
                self.remarks.extend(remark.cloned().filter(|_| !is_said));
                return self.lasso(failure).map(|()| None);
            }
            Node::Follows { conclusion, .. } if !formula.is_negated() => {
                let conclusion = print_formula(self.checker.terms(), conclusion);
                self.remark(format!(
                    "The axioms and the meanings in force there do not imply `{conclusion}`."
                ));
                None
            }
            _ => None,
        };
        self.remarks.extend(remark.cloned());
        if part.is_none() {
            self.flush(world, Vec::new())?;
        }
        Ok(part.map(|formula| Failure { formula, world }))
    }

    fn remark(&mut self, text: String) {
        self.remarks.push(Remark { kind: RemarkKind::Other, text });
    }

    fn first_false(&mut self, conjuncts: &[Formula], world: World) -> Explained<Option<Formula>> {
        for &conjunct in conjuncts {
            if !self.checker.holds(conjunct, world)? {
                return Ok(Some(conjunct));
            }
        }
        Ok(None)
    }

    /// Returns whether more can be said of a failure of `formula`. A diamond fails on every path, so no
    /// one path shows why.
    fn has_reason(&mut self, formula: Formula) -> bool {
        let terms = self.checker.terms_ref();
        match terms.node(formula) {
            Node::And(_) => terms.is_modal(formula) || self.has_remarked_part(formula.unsigned()),
            _ => !formula.is_negated() && (terms.is_modal(formula) || self.is_remarked(formula)),
        }
    }

    fn is_remarked(&self, formula: Formula) -> bool {
        self.checker.fault(formula).is_some() || self.narrator.theory.cast.remarks.contains_key(&formula)
    }

    /// The part may have either sign, and may be the whole.
    fn has_remarked_part(&mut self, formula: Formula) -> bool {
        if let Some(&known) = self.has_remarks.get(&formula) {
            return known;
        }
        let found = match self.checker.terms_ref().node(formula).clone() {
            _ if self.is_remarked(formula) || self.is_remarked(!formula) => true,
            Node::And(parts) => parts.iter().any(|part| deep(|| self.has_remarked_part(part.unsigned()))),
            _ => false,
        };
        self.has_remarks.insert(formula, found);
        found
    }

    /// Returns the agent whose knowledge a box over `program` is.
    fn observer(&self, program: Program) -> Option<anml_kernel::Symbol> {
        let ProgramNode::Star(view) = self.checker.terms_ref().program_node(program) else { return None };
        self.narrator.system.agents().views.get(view).copied()
    }

    fn is_path(&self, formula: Formula) -> bool {
        as_box(self.checker.terms_ref(), formula).is_some_and(|(program, _)| self.observer(program).is_none())
    }

    /// Tells the hops so far, which end in `world`, the loop that follows them, and the remarks.
    fn flush(&mut self, world: World, repeats: Vec<Hop>) -> Explained<()> {
        let hops = std::mem::take(&mut self.hops);
        let looping = if hops.is_empty() {
            "From there, this loop can repeat for ever:"
        } else {
            "and then this loop, for ever:"
        };
        let has_moved = !hops.is_empty() || !repeats.is_empty();
        // Remarks on the state where the claim fails would otherwise seem to be about the last.
        let (early, late): (Vec<Remark>, Vec<Remark>) =
            self.remarks.drain(..).partition(|remark| has_moved && remark.kind == RemarkKind::Insincere);
        early.into_iter().for_each(|remark| self.trace.say(remark.text));
        let (then, repeats) = (self.trace_steps(&hops)?, self.trace_steps(&repeats)?);
        let has_loop = !repeats.is_empty();
        self.trace.extend(then, "From there, these steps can follow:", Part::Continuation);
        self.trace.extend(repeats, looping, Part::Loop);
        if !has_loop {
            self.trace.show_state();
        }
        let step = self.checker.terms().program(ProgramNode::Step);
        if self.checker.successors(step, world)?.is_empty() {
            self.trace.say_stuck();
        }
        late.into_iter().for_each(|remark| self.trace.say(remark.text));
        Ok(())
    }

    fn trace_steps(&self, hops: &[Hop]) -> Explained<Vec<TraceStep>> {
        let graph = &self.trace.graph;
        let mut stepper = self.narrator.stepper(graph.scenario())?;
        let trace_step = |&Hop { primitive, from, to }: &Hop| {
            let is_step = self.checker.terms_ref().as_action(primitive).is_none();
            self.narrator.step_between(&mut stepper, graph, (Some(from), to), |event| {
                is_step
                    || event.action.is_some_and(|action| {
                        self.narrator.system.agents().actions[action].program == primitive
                    })
            })
        };
        hops.iter().map(trace_step).collect()
    }

    /// Tells the run to the nearest state that looks the same to `agent` and in which `body` fails.
    fn lookalike(
        &mut self,
        agent: anml_kernel::Symbol,
        alike: Program,
        Failure { formula: body, world }: Failure,
    ) -> Explained<Failure> {
        if !self.checker.holds(body, world)? {
            if !self.has_reason(body) {
                self.remark("It is false there.".to_owned());
            }
            return Ok(Failure { formula: body, world });
        }
        self.flush(world, Vec::new())?;
        for other in self.checker.successors(alike, world)? {
            if !self.checker.holds(body, other)? {
                let agent = self.narrator.terms().name(agent);
                let heading = |place: &str| format!("{agent} cannot tell that state from {place}");
                let run = self.narrator.run_to(&self.trace.graph, Some(other))?;
                self.trace.open(
                    run,
                    &heading("the end of this run, where it is false"),
                    &heading("the start, where it is false"),
                );
                return Ok(Failure { formula: body, world: other });
            }
        }
        Err(Rejection::Malformed("what an agent does not know holds in all that it cannot tell apart"))
    }

    /// Lists the failures that `from` unfolds to.
    fn unfolded(&mut self, from: Failure) -> Explained<Vec<Unfolding>> {
        let Failure { formula, world } = from;
        let in_place = |formula: Formula| Unfolding { from, to: Failure { formula, world }, hop: None };
        let terms = self.checker.terms();
        let candidates: Vec<Unfolding> = match (terms.conjuncts(formula), as_box(terms, formula)) {
            (Some(conjuncts), _) => conjuncts.into_iter().map(in_place).collect(),
            (None, Some((primitive, body))) if terms.is_primitive(primitive) => {
                let across = |to: World| Unfolding {
                    from,
                    to: Failure { formula: body, world: to },
                    hop: Some(Hop { primitive, from: world, to }),
                };
                self.checker.successors(primitive, world)?.into_iter().map(across).collect()
            }
            (None, test) => test.into_iter().map(|(_, body)| in_place(body)).collect(),
        };
        let mut failing = Vec::new();
        for candidate in candidates {
            if !self.checker.holds(candidate.to.formula, candidate.to.world)? {
                failing.push(candidate);
            }
        }
        Ok(failing)
    }

    /// Finds the fewest hops from `start`, which is unfolded at least once, to a failure that `is_end`.
    fn path(
        &mut self,
        start: Failure,
        is_end: &dyn Fn(&Self, Failure) -> bool,
    ) -> Explained<(Vec<Hop>, Failure)> {
        let mut reached_by: FxHashMap<Failure, Unfolding> = FxHashMap::default();
        let mut queue = VecDeque::new();
        let mut current = start;
        loop {
            for unfolding in self.unfolded(current)? {
                if unfolding.hop.is_none() { queue.push_front(unfolding) } else { queue.push_back(unfolding) }
            }
            let unreached =
                std::iter::from_fn(|| queue.pop_front()).find(|next| !reached_by.contains_key(&next.to));
            let last = unreached.ok_or(Rejection::Malformed("a box fails on no path"))?;
            current = last.to;
            reached_by.insert(current, last);
            if is_end(self, current) {
                let way_back = std::iter::successors(Some(last), |step| {
                    (step.from != start).then(|| reached_by[&step.from])
                });
                let mut hops: Vec<Hop> = way_back.filter_map(|step| step.hop).collect();
                hops.reverse();
                return Ok((hops, current));
            }
        }
    }

    /// Explains a failure of `halts(P)` by a short way to a state on a loop of `P`, and a shortest loop
    /// through that state.
    fn lasso(&mut self, start: Failure) -> Explained<()> {
        let mut seen = FxHashSet::default();
        let mut on_loop = start;
        while seen.insert(on_loop) {
            (_, on_loop) = self.path(on_loop, &|_, failure| failure.formula == start.formula)?;
        }
        if on_loop != start {
            let (approach, _) = self.path(start, &|_, failure| failure == on_loop)?;
            self.hops.extend(approach);
        }
        let (repeats, _) = self.path(on_loop, &|_, failure| failure == on_loop)?;
        self.flush(on_loop.world, repeats)
    }
}
