//! Writes a simplified chart as a statechart.

use std::collections::BTreeSet;

use anml_syntax::{Diagnostic, Span};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::chart::{Arrow, Chart, End, Region, VertexId};
use super::hierarchy::{Change, Hierarchy};
use super::vocabulary::{Move, Vocabulary, vocabulary};
use crate::import::draft::{Draft, either, move_rule};
use crate::import::limits::require_mentions;
use crate::import::mermaid::declarations::{self, declared_names};
use crate::import::mermaid::diagram::Diagram;
use crate::wrapping::list;

struct Writer<'a> {
    hierarchy: &'a Hierarchy<'a>,
    vocabulary: Vocabulary,
    /// The states where each region may end.
    finals: &'a Finals,
    declared: Vec<String>,
    structure: Vec<String>,
    /// For each frame that can end, the condition that it has.
    endings: FxHashMap<VertexId, String>,
}

type Finals = IndexMap<Region, IndexSet<VertexId>>;

/// A rule, with the arrow that it comes from.
struct Rule {
    span: Span,
    text: String,
}

pub(super) fn write(
    chart: &Chart<'_>,
    diagram: &Diagram<'_>,
    draft: &mut Draft<'_>,
) -> Result<(), Diagnostic> {
    let hierarchy = Hierarchy::new(chart)?;
    let first: IndexSet<VertexId> = hierarchy.first_states(diagram.heading.span())?;
    let declared: IndexSet<String> = declared_names(&diagram.declarations)?;
    let finals: Finals = finals(chart);
    let closed: Option<VertexId> = closed_state(&hierarchy, &finals).filter(|_| !declared.contains("closed"));
    let vocabulary: Vocabulary = vocabulary(chart, &declared, closed)?;
    let (declared_states, structure, endings) = Default::default();
    let mut writer = Writer {
        hierarchy: &hierarchy,
        vocabulary,
        finals: &finals,
        declared: declared_states,
        structure,
        endings,
    };
    let closings: Vec<String> = writer.nest_all();
    let mut silent: IndexSet<String> = IndexSet::new();
    let rules: Vec<Rule> = writer.rules(&mut silent)?;
    let is_free = |(arrow, moves): (&Arrow<'_>, &Vec<Move>)| {
        arrow.label.is_some_and(|it| it.text.contains('[')) && moves.iter().all(|it| it.guard.is_none())
    };
    if chart.arrows.iter().zip(&writer.vocabulary.moves).any(is_free) {
        draft.comment(
            "A condition in plain words is a part of its move's name, and that move may always be made.",
        );
    }
    draft.declare_cast(&writer.vocabulary.names);
    draft.declare("states", &writer.declared);
    draft.part();
    writer.structure.iter().for_each(|line| draft.add(line));
    draft.add(&list("initially ", first.iter().map(|&it| &writer.vocabulary.states[it]), " &", ""));
    if closed.is_none() && !declared.contains("closed") {
        if closings.is_empty() {
            draft.comment("No arrow leads to the last `[*]`, so there is no state in which a run may stop.");
        }
        draft.define_closed(&closings);
    }
    draft.declare("silent", silent);
    declarations::copy(&diagram.declarations, draft);
    draft.part();
    // An arrow that is no move, such as one from `[*]`, is quoted as a note is.
    let mut remarks: BTreeSet<Span> =
        chart.arrows.iter().map(|it| it.span).chain(chart.remarks.iter().copied()).collect();
    rules.iter().for_each(|rule| _ = remarks.remove(&rule.span));
    let (mut remarks, mut cited) = (remarks.into_iter().peekable(), None);
    for Rule { span, text } in rules {
        std::iter::from_fn(|| remarks.next_if(|&it| it < span)).for_each(|remark| draft.cite(remark));
        if cited.replace(span) != Some(span) {
            draft.cite(span);
        }
        draft.add_from(span, &text);
    }
    remarks.for_each(|remark| draft.cite(remark));
    Ok(())
}

fn finals(chart: &Chart<'_>) -> Finals {
    let mut finals: Finals = IndexMap::new();
    for arrow in &chart.arrows {
        if let (End::Vertex(state), End::Terminal(region)) = (arrow.from, arrow.to) {
            finals.entry(region).or_default().insert(state);
        }
    }
    finals
}

/// Returns the state that is called `closed`, if it holds just where the diagram lets a run stop, or the diagram
/// does not say where that is.
fn closed_state(hierarchy: &Hierarchy<'_>, finals: &Finals) -> Option<VertexId> {
    let chart: &Chart<'_> = hierarchy.chart;
    let named: VertexId =
        hierarchy.members.values().flatten().copied().find(|&it| chart.vertices[it].shown == "closed")?;
    let is_alone: bool =
        chart.vertices[named].region.frame.is_none() && hierarchy.members[&Region::TOP].len() == 1;
    let mut stops: IndexSet<VertexId> =
        (0..chart.vertices.len()).filter(|&it| chart.vertices[it].is_marked_closed).collect();
    stops.extend(finals.get(&Region::TOP).into_iter().flatten());
    let is_leaf = |&state: &VertexId| {
        hierarchy.regions(state).is_empty() && chart.ancestry(state).any(|it| it == named)
    };
    let leaves: IndexSet<VertexId> = hierarchy.members.values().flatten().copied().filter(is_leaf).collect();
    let says_nothing: bool = stops.is_empty() && finals.is_empty();
    (!is_alone && hierarchy.forked.is_empty() && (says_nothing || stops == leaves)).then_some(named)
}

impl Writer<'_> {
    /// Declares all the states, and returns the conditions under which a run may stop.
    fn nest_all(&mut self) -> Vec<String> {
        let hierarchy: &Hierarchy<'_> = self.hierarchy;
        let mut closings: Vec<String> = match hierarchy.chart.sole_frame() {
            Some(only) => {
                self.nest_state(only);
                self.finals.get(&Region::TOP).into_iter().flatten().map(|&state| self.ended(state)).collect()
            }
            None => {
                let whole: String = self.vocabulary.names.state("diagram");
                self.declared.push(whole.clone());
                self.nest_region(&whole, Region::TOP)
            }
        };
        let marked =
            hierarchy.chart.vertices.values().zip(&self.vocabulary.states).filter(|it| it.0.is_marked_closed);
        closings.extend(marked.map(|(_, name)| name.clone()));
        closings
    }

    /// Returns the conditions under which the region has ended.
    fn nest_region(&mut self, name: &str, region: Region) -> Vec<String> {
        let members: &[VertexId] = &self.hierarchy.members[&region];
        let names: Vec<&String> = members.iter().map(|&it| &self.vocabulary.states[it]).collect();
        let is_forked: bool = self.hierarchy.forked.contains(&region);
        self.structure.push(match is_forked {
            true => list(&format!("rule {name} <-> "), names, " |", ""),
            false => list(&format!("rule {name} <-> one-of("), names, ",", ")"),
        });
        members.iter().for_each(|&member| self.nest_state(member));
        let Some(finals) = self.finals.get(&region) else { return Vec::new() };
        let endings: Vec<String> = finals.iter().map(|&state| self.ended(state)).collect();
        if !is_forked {
            return endings;
        }
        // After a fork, every branch must have ended.
        let is_over = |&state: &VertexId| match (&self.vocabulary.states[state], finals.contains(&state)) {
            (name, false) => Some(format!("!{name}")),
            (name, true) => self.endings.get(&state).map(|ended| format!("({name} -> {ended})")),
        };
        let conjuncts: Vec<String> =
            [either(&endings)].into_iter().chain(members.iter().filter_map(is_over)).collect();
        vec![conjuncts.join(" & ")]
    }

    fn nest_state(&mut self, state: VertexId) {
        let (name, regions): (String, &[Region]) =
            (self.vocabulary.states[state].clone(), self.hierarchy.regions(state));
        self.declared.push(name.clone());
        let endings: Vec<Vec<String>> = match *regions {
            [] => return,
            [only] => vec![self.nest_region(&name, only)],
            _ => {
                let numbered = (1..=regions.len())
                    .map(|number| self.vocabulary.names.state(&format!("{name} region {number}")));
                let names: Vec<String> = numbered.collect();
                self.declared.extend(names.iter().cloned());
                self.structure.push(list(&format!("rule {name} <-> "), &names, " |", ""));
                names.iter().zip(regions).map(|(name, &region)| self.nest_region(name, region)).collect()
            }
        };
        if endings.iter().any(|it| !it.is_empty()) {
            let ended: String = self.vocabulary.names.state(&format!("{name} ended"));
            self.structure.push(list(
                &format!("define {ended} = "),
                endings.iter().map(|it| either(it)),
                " &",
                "",
            ));
            self.endings.insert(state, ended);
        }
    }

    /// A frame that has no last state may be left at any time.
    fn ended(&self, state: VertexId) -> String {
        self.endings.get(&state).unwrap_or(&self.vocabulary.states[state]).clone()
    }

    /// An arrow with no event gets a move of its own, which is added to the `silent` ones.
    fn rules(&mut self, silent: &mut IndexSet<String>) -> Result<Vec<Rule>, Diagnostic> {
        let (mut rules, mut mentions): (Vec<Rule>, usize) = (Vec::new(), 0);
        for (at, arrow) in self.hierarchy.chart.arrows.iter().enumerate() {
            let Some(change) = self.hierarchy.change(arrow).transpose()? else { continue };
            let Vocabulary { names, moves, .. } = &mut self.vocabulary;
            for unnamed in moves[at].iter_mut().filter(|it| it.program.is_none()) {
                let shown = |end: End| {
                    if let End::Vertex(it) = end { &*self.hierarchy.chart.vertices[it].shown } else { "" }
                };
                let program: String =
                    names.silent_action(&format!("{} to {}", shown(arrow.from), shown(arrow.to)));
                silent.insert(program.clone());
                unnamed.program = Some(program);
            }
            mentions += self.vocabulary.moves[at].len() * (change.sources.len() + change.entered.len());
            require_mentions(mentions, arrow.span)?;
            rules.extend(
                self.vocabulary.moves[at]
                    .iter()
                    .map(|it| Rule { span: arrow.span, text: self.rule(arrow, &change, it) }),
            );
        }
        rules.sort_by_key(|rule| rule.span);
        Ok(rules)
    }

    fn rule(&self, arrow: &Arrow<'_>, change: &Change, Move { program, guard, effect }: &Move) -> String {
        let states: &[String] = &self.vocabulary.states;
        let is_join: bool = arrow.from != End::Vertex(change.sources[0]);
        let source = |&state: &VertexId| {
            if arrow.awaits_end || is_join { self.ended(state) } else { states[state].clone() }
        };
        let conditions: Vec<String> =
            change.sources.iter().map(source).chain(guard.as_deref().map(as_conjunct)).collect();
        let entered = change.entered.iter().map(|&state| states[state].clone());
        let left = change.left.iter().map(|&state| format!("!{}", states[state]));
        let effects: Vec<String> = entered.chain(left).chain(effect.as_deref().map(as_conjunct)).collect();
        move_rule(&conditions, " &", program.as_deref().unwrap_or_default(), &effects)
    }
}

/// Puts a formula in parentheses, unless it has no need of them.
fn as_conjunct(formula: &str) -> String {
    let mut depth: usize = 0;
    let is_loose = |c: char| {
        depth = (depth + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
        depth == 0 && !c.is_alphanumeric() && !"!()_- ".contains(c)
    };
    if formula.contains(is_loose) { format!("({formula})") } else { formula.to_owned() }
}
