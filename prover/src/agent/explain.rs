//! Follows a claim that fails in a state of a system to the steps, or the other state, that make it fail.

use std::collections::VecDeque;
use std::sync::Arc;

use anml_elaborate::print::print_formula;
use anml_kernel::{
    Formula, Graph, Inquiry, Node, Program, ProgramNode, Rejection, Stage, Terms, World, deep,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::narrator::{Narrator, Told};
use super::tale::Tale;
use crate::tableau::as_box;
use crate::verdict::{Counterexample, Stride};

/// A formula, and a world in which it fails.
type Failure = (Formula, World);

/// An action or `step`, and the worlds that it joins.
type Hop = (Program, World, World);

struct Explainer<'e, 'i, 'n, 'a> {
    narrator: &'n Narrator<'a>,
    inquiry: &'e mut Inquiry<'i>,
    tale: Tale<'n, 'a>,
    /// The hops and the remarks that have not been told yet.
    hops: Vec<Hop>,
    remarks: Vec<String>,
    /// Which conjunctions and atoms have a part with a fault or a remark.
    telling: FxHashMap<Formula, bool>,
}

pub(super) fn explain(
    narrator: &Narrator<'_>,
    inquiry: &mut Inquiry<'_>,
    goal: Formula,
    world: World,
) -> Told<Counterexample> {
    let graph: Arc<Graph> = Arc::clone(inquiry.graph());
    let mut explainer: Explainer<'_, '_, '_, '_> = Explainer {
        narrator,
        inquiry,
        tale: Tale::new(narrator, &graph),
        hops: Vec::new(),
        remarks: Vec::new(),
        telling: FxHashMap::default(),
    };
    explainer.tale.open(
        narrator.run_to(&graph, Some(world))?,
        "It fails after this run",
        "It fails at the start",
    );
    let mut here: Failure = (goal, world);
    loop {
        if let Some(fault) = explainer.inquiry.fault(here.0).filter(|_| !here.0.is_negated()) {
            return narrator.fault(explainer.inquiry.terms_ref(), here.0, fault, &graph);
        }
        match explainer.reason(here)? {
            Some(reason) => here = reason,
            None => return Ok(explainer.tale.finish()),
        }
    }
}

impl Explainer<'_, '_, '_, '_> {
    /// A smaller reason for a failure. If there is none, ends the tale.
    fn reason(&mut self, (formula, world): Failure) -> Told<Option<Failure>> {
        let remark: Option<&String> = self.narrator.theory.cast.remarks.get(&formula);
        let part: Option<Formula> = match self.inquiry.terms().node(formula).clone() {
            Node::And(conjuncts) if !formula.is_negated() => self.first_false(&conjuncts, world)?,
            // Every disjunct fails, and an implication's conclusion is the last.
            Node::And(denied) => {
                denied.iter().rev().map(|&denied| !denied).find(|&disjunct| self.has_reason(disjunct))
            }
            Node::Box(program, body) if !formula.is_negated() => {
                self.remarks.extend(remark.cloned());
                if let Some(agent) = self.observer(program) {
                    return self.lookalike(agent, program, (body, world)).map(Some);
                }
                let is_end = |this: &Self, (formula, _): Failure| !this.is_path(formula);
                let (hops, end): (Vec<Hop>, Failure) = self.path((formula, world), &is_end)?;
                self.hops.extend(hops);
                return Ok(Some(end));
            }
            Node::Halts(_) if !formula.is_negated() => {
                // An obligation has said already what never happens.
                let is_said: bool =
                    self.remarks.last().is_some_and(|last| last.starts_with("The obligation"));
                self.remarks.extend(remark.cloned().filter(|_| !is_said));
                return self.lasso((formula, world)).map(|()| None);
            }
            Node::Follows { conclusion, .. } if !formula.is_negated() => {
                let conclusion: String = print_formula(self.inquiry.terms(), conclusion);
                self.remarks
                    .push(format!("The axioms and the meanings in force there do not imply `{conclusion}`."));
                None
            }
            _ => None,
        };
        self.remarks.extend(remark.cloned());
        if part.is_none() {
            self.flush(world, Vec::new())?;
        }
        Ok(part.map(|part| (part, world)))
    }

    fn first_false(&mut self, conjuncts: &[Formula], world: World) -> Told<Option<Formula>> {
        for &conjunct in conjuncts {
            if !self.inquiry.holds(conjunct, world)? {
                return Ok(Some(conjunct));
            }
        }
        Ok(None)
    }

    /// Whether more can be said of a failure of `formula`. A diamond fails on every path, so no
    /// one path shows why.
    fn has_reason(&mut self, formula: Formula) -> bool {
        let terms: &Terms = self.inquiry.terms_ref();
        match terms.node(formula) {
            Node::And(_) => terms.is_modal(formula) || self.has_telling_part(formula.unsigned()),
            _ => !formula.is_negated() && (terms.is_modal(formula) || self.is_telling(formula)),
        }
    }

    fn is_telling(&self, formula: Formula) -> bool {
        self.inquiry.fault(formula).is_some() || self.narrator.theory.cast.remarks.contains_key(&formula)
    }

    /// Of either sign, the whole included.
    fn has_telling_part(&mut self, formula: Formula) -> bool {
        if let Some(&known) = self.telling.get(&formula) {
            return known;
        }
        let found: bool = match self.inquiry.terms_ref().node(formula).clone() {
            _ if self.is_telling(formula) || self.is_telling(!formula) => true,
            Node::And(parts) => parts.iter().any(|part| deep(|| self.has_telling_part(part.unsigned()))),
            _ => false,
        };
        self.telling.insert(formula, found);
        found
    }

    /// The agent whose knowledge a box over `program` is.
    fn observer(&self, program: Program) -> Option<anml_kernel::Symbol> {
        let ProgramNode::Star(view) = self.inquiry.terms_ref().program_node(program) else { return None };
        self.narrator.system.society().views.get(view).copied()
    }

    fn is_path(&self, formula: Formula) -> bool {
        as_box(self.inquiry.terms_ref(), formula).is_some_and(|(program, _)| self.observer(program).is_none())
    }

    /// Tells the hops so far, which end in `world`, the loop that follows them, and the remarks.
    fn flush(&mut self, world: World, repeats: Vec<Hop>) -> Told<()> {
        let hops: Vec<Hop> = std::mem::take(&mut self.hops);
        let looping: &str = if hops.is_empty() {
            "From there, this loop can repeat for ever:"
        } else {
            "and then this loop, for ever:"
        };
        let has_moved: bool = !hops.is_empty() || !repeats.is_empty();
        // Remarks on the state where the claim fails would otherwise seem to be about the last.
        let (early, late): (Vec<String>, Vec<String>) =
            self.remarks.drain(..).partition(|remark| has_moved && remark.contains("can happen there"));
        early.into_iter().for_each(|remark| self.tale.say(remark));
        let (then, repeats): (Vec<Stride>, Vec<Stride>) = (self.strides(&hops)?, self.strides(&repeats)?);
        let has_loop: bool = !repeats.is_empty();
        self.tale.extend(then, "From there, these steps can follow:", false);
        self.tale.extend(repeats, looping, true);
        if !has_loop {
            self.tale.show_state();
        }
        let step: Program = self.inquiry.terms().program(ProgramNode::Step);
        if self.inquiry.successors(step, world)?.is_empty() {
            self.tale.is_stuck = true;
            self.tale.say("No step is possible there.");
        }
        late.into_iter().for_each(|remark| self.tale.say(remark));
        Ok(())
    }

    fn strides(&self, hops: &[Hop]) -> Told<Vec<Stride>> {
        let graph: &Graph = &self.tale.graph;
        let mut stage: Stage<'_> = self.narrator.stage(graph.scene())?;
        let stride = |&(primitive, from, to): &Hop| {
            let is_step: bool = self.inquiry.terms_ref().as_action(primitive).is_none();
            self.narrator.stride(&mut stage, graph, (Some(from), to), |happening| {
                is_step
                    || happening
                        .deed
                        .is_some_and(|deed| self.narrator.system.society().deeds[deed].action == primitive)
            })
        };
        hops.iter().map(stride).collect()
    }

    /// Tells the run to the nearest state that looks the same to `agent` and in which `body` fails.
    fn lookalike(
        &mut self,
        agent: anml_kernel::Symbol,
        alike: Program,
        (body, world): Failure,
    ) -> Told<Failure> {
        if !self.inquiry.holds(body, world)? {
            if !self.has_reason(body) {
                self.remarks.push("It is false there.".to_owned());
            }
            return Ok((body, world));
        }
        self.flush(world, Vec::new())?;
        for other in self.inquiry.successors(alike, world)? {
            if !self.inquiry.holds(body, other)? {
                let agent: &str = self.narrator.terms().name(agent);
                let heading = |place: &str| format!("{agent} cannot tell that state from {place}");
                let run: Vec<Stride> = self.narrator.run_to(&self.tale.graph, Some(other))?;
                self.tale.open(
                    run,
                    &heading("the end of this run, where it is false"),
                    &heading("the start, where it is false"),
                );
                return Ok((body, other));
            }
        }
        Err(Rejection::Malformed("what an agent does not know holds in all that it cannot tell apart"))
    }

    /// The failures that `failure` unfolds to, each with the hop that it takes, if any.
    fn unfolded(&mut self, (formula, world): Failure) -> Told<Vec<(Failure, Option<Hop>)>> {
        let terms: &mut Terms = self.inquiry.terms();
        let candidates: Vec<(Failure, Option<Hop>)> = match (terms.conjuncts(formula), as_box(terms, formula))
        {
            (Some(conjuncts), _) => conjuncts.into_iter().map(|conjunct| ((conjunct, world), None)).collect(),
            (None, Some((action, body))) if terms.is_primitive(action) => {
                let successors = self.inquiry.successors(action, world)?.into_iter();
                successors.map(|to| ((body, to), Some((action, world, to)))).collect()
            }
            (None, test) => test.into_iter().map(|(_, body)| ((body, world), None)).collect(),
        };
        let mut failing: Vec<(Failure, Option<Hop>)> = Vec::new();
        for candidate @ ((formula, world), _) in candidates {
            failing.extend((!self.inquiry.holds(formula, world)?).then_some(candidate));
        }
        Ok(failing)
    }

    /// The fewest hops from `start`, which is unfolded at least once, to a failure that `is_end`.
    fn path(&mut self, start: Failure, is_end: &dyn Fn(&Self, Failure) -> bool) -> Told<(Vec<Hop>, Failure)> {
        let mut reached_by: FxHashMap<Failure, (Failure, Option<Hop>)> = FxHashMap::default();
        let mut queue: VecDeque<(Failure, Failure, Option<Hop>)> = VecDeque::new();
        let mut current: Failure = start;
        loop {
            for (next, hop) in self.unfolded(current)? {
                if hop.is_none() {
                    queue.push_front((next, current, hop))
                } else {
                    queue.push_back((next, current, hop))
                }
            }
            let unreached =
                std::iter::from_fn(|| queue.pop_front()).find(|entry| !reached_by.contains_key(&entry.0));
            let (next, from, hop) = unreached.ok_or(Rejection::Malformed("a box fails on no path"))?;
            reached_by.insert(next, (from, hop));
            current = next;
            if is_end(self, current) {
                let way_back = std::iter::successors(Some(reached_by[&current]), |step| {
                    (step.0 != start).then(|| reached_by[&step.0])
                });
                let mut hops: Vec<Hop> = way_back.filter_map(|step| step.1).collect();
                hops.reverse();
                return Ok((hops, current));
            }
        }
    }

    /// For `halts(P)`: tells a short way to a state on a loop of `P`, and a shortest loop through it.
    fn lasso(&mut self, start: Failure) -> Told<()> {
        let (mut seen, mut on_loop): (FxHashSet<Failure>, Failure) = (FxHashSet::default(), start);
        while seen.insert(on_loop) {
            on_loop = self.path(on_loop, &|_, failure| failure.0 == start.0)?.1;
        }
        if on_loop != start {
            let approach: Vec<Hop> = self.path(start, &|_, failure| failure == on_loop)?.0;
            self.hops.extend(approach);
        }
        let repeats: Vec<Hop> = self.path(on_loop, &|_, failure| failure == on_loop)?.0;
        self.flush(on_loop.1, repeats)
    }
}
