//! A protocol as a high-level Petri net: a place has a token for each member of a role that is in
//! its state, and a transition may have a guard.

use rustc_hash::FxHashMap;

use super::arrows::{Arrow, Source, Tail, steps};
use super::folded::Forest;
use super::written::guard_besides;
use super::{Graph, MAX_NODES, Shape, Subject, TooLarge};

/// One source for each arrow of a move, with what else the guard asks for there.
type Choice<'a> = Vec<&'a Tail>;

impl Subject<'_> {
    pub fn petri(&self) -> Result<Graph, TooLarge> {
        let forest = Forest::new(self)?;
        let mut graph = Graph::default();
        let mut places: FxHashMap<Source, usize> = FxHashMap::default();
        let mut place = |graph: &mut Graph, source: Source| {
            *places.entry(source).or_insert_with(|| {
                let label: &str =
                    if let Source::Class(class) = source { &forest.classes[class].label } else { "●" };
                graph.add(vec![label.to_owned()], Shape::Place, None)
            })
        };
        let mut is_swept = false;
        for step in steps(self, &forest, true)? {
            for choice in choices(&step.arrows)? {
                let mut guard: String = choice
                    .iter()
                    .map(|tail| &tail.guard)
                    .min_by_key(|guard| guard.len())
                    .cloned()
                    .unwrap_or_default();
                let mut inputs: Vec<usize> = Vec::new();
                for source in choice.iter().map(|tail| tail.source) {
                    if let (Source::Class(class), true) = (source, choice.len() > 1) {
                        guard = guard_besides(&guard, forest.literal(class));
                    }
                    is_swept |= source == Source::Anywhere;
                    inputs.extend((source != Source::Anywhere).then(|| place(&mut graph, source)));
                }
                let transition: usize = graph.add(step.lines(&guard), Shape::Transition, None);
                inputs.iter().for_each(|&input| graph.link(input, transition, Vec::new(), false));
                let targets = step.arrows.iter().flat_map(|arrow| &arrow.targets);
                let outputs: Vec<usize> =
                    targets.map(|&class| place(&mut graph, Source::Class(class))).collect();
                for &output in if outputs.is_empty() { &inputs } else { &outputs } {
                    graph.link(transition, output, Vec::new(), false);
                }
            }
        }
        for class in self.first_classes(&forest) {
            let marked: usize = place(&mut graph, Source::Class(class));
            graph.nodes[marked].lines.push("●".to_owned());
        }
        graph.notes = self.notes(&forest, |class| !places.contains_key(&Source::Class(class)));
        for (role, variable) in self.parties.roles.iter().zip(&forest.variables) {
            graph.notes.push(format!(
                "A place with ({variable}) holds a token for each such {variable} in {}.",
                role.name
            ));
        }
        graph
            .notes
            .extend(is_swept.then(|| "A token that enters a place also leaves its rivals.".to_owned()));
        graph.finished()
    }
}

fn choices(arrows: &[Arrow]) -> Result<Vec<Choice<'_>>, TooLarge> {
    let mut choices: Vec<Choice<'_>> = vec![Vec::new()];
    for arrow in arrows {
        if choices.len() * arrow.sources.len() > MAX_NODES {
            return Err(TooLarge::Graph);
        }
        choices = (choices.iter())
            .flat_map(|choice| arrow.sources.iter().map(move |source| [&choice[..], &[source]].concat()))
            .collect();
    }
    Ok(choices)
}
