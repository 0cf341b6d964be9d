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
    /// The fork that leads to some nodes, for silent moves or for the others.
    forks: FxHashMap<(Vec<usize>, bool), usize>,
}

impl Subject<'_> {
    pub fn statechart(&self) -> Result<Graph, TooLarge> {
        let forest = Forest::new(self)?;
        let steps: Vec<Step> = steps(self, &forest, false)?;
        let mut chart = Chart {
            subject: self,
            forest: &forest,
            graph: Graph::default(),
            nodes: FxHashMap::default(),
            forks: FxHashMap::default(),
        };
        let mut fans: IndexMap<Vec<usize>, Vec<Head>> = IndexMap::new();
        for step in &steps {
            for arrow in &step.arrows {
                let mut by_guard: IndexMap<&str, Vec<usize>> = IndexMap::new();
                for Tail { source, guard } in &arrow.sources {
                    by_guard.entry(guard).or_default().push(chart.node(arrow.root, *source));
                }
                for (guard, tails) in by_guard {
                    let head = |to: usize| Head { to, lines: step.lines(guard), is_silent: step.is_silent };
                    if let Some(to) = chart.entry_to(&arrow.targets, arrow.root, step.is_silent) {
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
        let mut first: IndexMap<Option<usize>, Vec<usize>> = IndexMap::new();
        for class in self.first_classes(&forest) {
            first.entry((!forest.is_loose(class)).then(|| forest.root(class))).or_default().push(class);
        }
        for (root, classes) in first {
            let from: usize = chart.node(root, Source::Initial);
            chart
                .entry_to(&classes, root, false)
                .into_iter()
                .for_each(|to| chart.graph.link(from, to, Vec::new(), false));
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

    /// Returns the node that an arrow must lead to, to enter all of `classes` in the tree of `root`. Arrows of their
    /// own would look like a choice, so several classes get a fork.
    fn entry_to(&mut self, classes: &[usize], root: Option<usize>, is_silent: bool) -> Option<usize> {
        let targets: Vec<usize> =
            classes.iter().map(|&class| self.node(None, Source::Class(class))).collect();
        if targets.len() < 2 {
            return targets.first().copied();
        }
        if let Some(&known) = self.forks.get(&(targets.clone(), is_silent)) {
            return Some(known);
        }
        let frame: Option<usize> =
            self.frame_around(&targets).or(root.map(|root| self.node(None, Source::Class(root))));
        let fork: usize = self.graph.add(Vec::new(), Shape::Fork, frame);
        targets.iter().for_each(|&target| self.graph.link(fork, target, Vec::new(), is_silent));
        self.forks.insert((targets, is_silent), fork);
        Some(fork)
    }

    /// Returns the innermost frame that holds all of `nodes`.
    fn frame_around(&self, nodes: &[usize]) -> Option<usize> {
        let frames = |node: usize| {
            std::iter::successors(self.graph.nodes[node].parent, |&frame| self.graph.nodes[frame].parent)
        };
        frames(nodes[0]).find(|&frame| nodes.iter().all(|&node| frames(node).any(|outer| outer == frame)))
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
            let junction: usize = self.graph.add(Vec::new(), Shape::Junction, self.frame_around(&tails));
            tails.drain(..).for_each(|tail| self.graph.link(tail, junction, Vec::new(), false));
            tails.push(junction);
        }
        for Head { to, lines, is_silent } in heads {
            tails.iter().for_each(|&from| self.graph.link(from, to, lines.clone(), is_silent));
        }
    }
}
