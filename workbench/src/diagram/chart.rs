//! A protocol as a statechart.

use anml_kernel::{Formula, Node};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::arrows::{Source, Step, Tail, steps};
use super::folded::{Class, Forest};
use super::{Graph, Shape, Subject, TooLarge};
use crate::truth::truth;

/// Where an arrow leads, with its label and whether it is silent.
struct Head {
    to: usize,
    lines: Vec<String>,
    is_silent: bool,
}

struct Chart<'a> {
    subject: &'a Subject<'a>,
    forest: &'a Forest,
    graph: Graph,
    /// The node of each source. Unless the source is a class, the key has the root of its tree too.
    nodes: FxHashMap<(Option<usize>, Source), usize>,
}

impl Subject<'_> {
    pub fn statechart(&self) -> Result<Graph, TooLarge> {
        let forest = Forest::new(self)?;
        let steps: Vec<Step> = steps(self, &forest, false)?;
        let mut chart =
            Chart { subject: self, forest: &forest, graph: Graph::default(), nodes: FxHashMap::default() };
        let mut fans: IndexMap<Vec<usize>, Vec<Head>> = IndexMap::new();
        for step in &steps {
            for arrow in &step.arrows {
                let mut by_guard: IndexMap<&str, Vec<usize>> = IndexMap::new();
                for Tail { source, guard } in &arrow.sources {
                    by_guard.entry(guard).or_default().push(chart.node(arrow.root, *source));
                }
                for (guard, tails) in by_guard {
                    let head = |to: usize| Head { to, lines: step.lines(guard), is_silent: step.is_silent };
                    for &target in &arrow.targets {
                        let to: usize = chart.node(None, Source::Class(target));
                        let (own, others): (Vec<usize>, Vec<usize>) =
                            tails.iter().partition(|&&from| from == to);
                        [others, own]
                            .into_iter()
                            .for_each(|tails| fans.entry(tails).or_default().push(head(to)));
                    }
                    for &tail in tails.iter().filter(|_| arrow.targets.is_empty()) {
                        fans.entry(vec![tail]).or_default().push(head(tail));
                    }
                }
            }
        }
        for class in (0..forest.classes.len()).filter(|&class| !forest.is_loose(class)) {
            chart.node(None, Source::Class(class));
        }
        for class in self.first_classes(&forest) {
            let root: Option<usize> = (!forest.is_loose(class)).then(|| forest.root(class));
            let (from, to) = (chart.node(root, Source::Initial), chart.node(None, Source::Class(class)));
            chart.graph.link(from, to, Vec::new(), false);
        }
        fans.into_iter().for_each(|(tails, heads)| chart.fan(tails, heads));
        let is_undrawn = |class: usize| !chart.nodes.contains_key(&(None, Source::Class(class)));
        chart.graph.notes = self.notes(&forest, is_undrawn);
        chart.graph.finished()
    }

    /// Returns the innermost classes that `initially` enters.
    pub(super) fn first_classes(&self, forest: &Forest) -> IndexSet<usize> {
        let first: Box<[u64]> = self.system.start(|_| false);
        let holds = |state: Formula| self.system.get(&first, state) == Some(true);
        let is_innermost =
            |&state: &Formula| holds(state) && !forest.below(state)[1..].iter().copied().any(holds);
        let states = self.statechart.states.iter().map(|state| state.atom).filter(is_innermost);
        states.map(|state| forest.class_of[&state]).collect()
    }

    /// Returns the rules that derive the states which have no shape, and the basic states among those.
    pub(super) fn notes(&self, forest: &Forest, is_undrawn: impl Fn(usize) -> bool) -> Vec<String> {
        let classes = forest.classes.iter().enumerate();
        let is_formula = |class: &Class| !class.is_basic && class.children.is_empty();
        let mut derived: FxHashSet<Formula> = forest
            .classes
            .iter()
            .filter(|class| is_formula(class))
            .map(|class| self.statechart.states[class.first].atom)
            .collect();
        // `p <-> A` is kept as `!(p & !A) & …`.
        let first = |formula: Formula| match self.terms.node(formula) {
            Node::And(operands) => operands.first().copied(),
            _ => None,
        };
        let definitions = (self.statechart.conditions.iter()).filter(|condition| {
            first(condition.written).and_then(first).is_some_and(|state| derived.remove(&state))
        });
        let mut notes: Vec<String> =
            definitions.map(|condition| self.statechart.rules[condition.rule].text.clone()).collect();
        notes.dedup();
        let flags: Vec<&str> = classes
            .filter(|(index, class)| class.is_basic && forest.is_loose(*index) && is_undrawn(*index))
            .map(|(_, class)| &*class.label)
            .collect();
        notes
            .extend((!flags.is_empty()).then(|| format!("Only in guards and effects: {}", flags.join(", "))));
        notes
    }

    /// Tells whether a run may stop wherever this class holds.
    pub(super) fn closes(&self, forest: &Forest, class: usize) -> bool {
        let held: Formula = self.statechart.states[forest.classes[class].first].atom;
        let is_closed = |closed: Formula| truth(self.terms, closed, &|atom| forest.implied(held, atom));
        forest.classes[class].is_basic && self.statechart.closed.and_then(is_closed) == Some(true)
    }
}

impl Chart<'_> {
    fn node(&mut self, root: Option<usize>, source: Source) -> usize {
        let key: (Option<usize>, Source) = (root.filter(|_| !matches!(source, Source::Class(_))), source);
        if let Some(&known) = self.nodes.get(&key) {
            return known;
        }
        let (lines, shape, parent): (Vec<String>, Shape, Option<usize>) = match source {
            Source::Initial => (Vec::new(), Shape::Initial, root),
            Source::Anywhere => (vec!["any".to_owned()], Shape::Anywhere, root),
            Source::Class(class) => {
                let shape: Shape =
                    if self.subject.closes(self.forest, class) { Shape::Closed } else { Shape::State };
                (self.title(&self.forest.classes[class]), shape, self.forest.classes[class].parent)
            }
        };
        let parent: Option<usize> = parent.map(|parent| self.node(None, Source::Class(parent)));
        let node: usize = self.graph.add(lines, shape, parent);
        self.nodes.insert(key, node);
        node
    }

    fn title(&self, class: &Class) -> Vec<String> {
        let mut lines: Vec<String> = vec![class.label.clone()];
        let is_outermost = class.parent.is_none_or(|parent| self.forest.classes[parent].role.is_none());
        lines.extend(class.role.filter(|_| is_outermost).map(|role| {
            format!("for each {} in {}", self.forest.variables[role], self.subject.parties.roles[role].name)
        }));
        lines.extend(class.is_parallel.then(|| "(may hold together)".to_owned()));
        lines
    }

    /// Links every tail to every head, through a junction if that saves arrows.
    fn fan(&mut self, mut tails: Vec<usize>, heads: Vec<Head>) {
        if tails.len() * heads.len() > tails.len() + heads.len() + 2 {
            let frames = |node: usize| {
                std::iter::successors(self.graph.nodes[node].parent, |&frame| self.graph.nodes[frame].parent)
            };
            let around: Option<usize> = frames(tails[0])
                .find(|&frame| tails.iter().all(|&tail| frames(tail).any(|outer| outer == frame)));
            let junction: usize = self.graph.add(Vec::new(), Shape::Junction, around);
            tails.drain(..).for_each(|tail| self.graph.link(tail, junction, Vec::new(), false));
            tails.push(junction);
        }
        for Head { to, lines, is_silent } in heads {
            tails.iter().for_each(|&from| self.graph.link(from, to, lines.clone(), is_silent));
        }
    }
}
