//! Rewrites a chart so that each arrow with a label joins real states, and each region has one plain start.

use anml_syntax::{Diagnostic, Span};
use indexmap::IndexMap;

use super::chart::{Arrow, Chart, End, Region, Vertex, VertexId, VertexKind};
use crate::import::limits::require_parts;

pub(super) fn simplify(chart: &mut Chart<'_>) -> Result<(), Diagnostic> {
    dissolve_choices(chart)?;
    link_sole_frame(chart);
    add_start_states(chart);
    add_states_between(chart);
    Ok(())
}

/// An arrow that reaches a choice with no label goes on along each arrow out of it. A choice that is reached by
/// a move is a state like any other.
fn dissolve_choices(chart: &mut Chart<'_>) -> Result<(), Diagnostic> {
    for vertex in (0..chart.vertices.len())
        .filter(|&it| chart.vertices[it].kind == VertexKind::Choice)
        .collect::<Vec<VertexId>>()
    {
        let choice = End::Vertex(vertex);
        let onward: Vec<Arrow<'_>> = chart.arrows.iter().filter(|it| it.from == choice).copied().collect();
        let is_passing = |arrow: &Arrow<'_>| {
            arrow.to == choice
                && arrow.from != choice
                && arrow.label.is_none()
                && !onward.is_empty()
                && chart.kind(arrow.from) != Some(VertexKind::Fork)
        };
        let (passing, mut kept): (Vec<Arrow<'_>>, Vec<Arrow<'_>>) =
            chart.arrows.iter().copied().partition(is_passing);
        if passing.is_empty() || kept.iter().any(|it| it.to == choice) {
            chart.vertices[vertex].kind = VertexKind::State;
        } else {
            kept.retain(|it| it.from != choice);
        }
        require_parts(kept.len() + passing.len() * onward.len(), chart.vertices[vertex].span)?;
        for Arrow { from, awaits_end, .. } in passing {
            kept.extend(onward.iter().map(|&it| Arrow { from, awaits_end, ..it }));
        }
        chart.arrows = kept;
    }
    chart.arrows.sort_by_key(|arrow| arrow.span);
    Ok(())
}

/// No id of the source has a space, so one that has is new.
fn add_state(chart: &mut Chart<'_>, id: String, shown: String, region: Region, span: Span) -> End {
    let entry = chart.vertices.entry(id);
    let vertex: VertexId = entry.index();
    entry.or_insert(Vertex { shown, kind: VertexKind::State, region, is_marked_closed: false, span });
    End::Vertex(vertex)
}

/// Adds the one state of a region that is called `word`, as in `Active-ready`.
fn region_state(chart: &mut Chart<'_>, region: Region, word: &str, span: Span) -> End {
    let shown: String =
        region.frame.map_or(word.to_owned(), |frame| format!("{} {word}", chart.vertices[frame].shown));
    add_state(chart, format!("{word} {:?} {}", region.frame, region.position), shown, region, span)
}

fn plain<'a>(from: End, to: End, span: Span) -> Arrow<'a> {
    Arrow { from, to, label: None, awaits_end: true, branches_from: from, span }
}

/// Tells whether the arrows from a region's `[*]` are more than a plain pointer to where it starts.
fn are_moves(chart: &Chart<'_>, region: Region, openings: &[usize]) -> bool {
    let is_inside = |end: End| match end {
        End::Vertex(vertex) => chart.ancestry(vertex).any(|it| chart.vertices[it].region == region),
        End::Terminal(_) => false,
    };
    let first: End = chart.arrows[openings[0]].to;
    !is_inside(first)
        || openings.iter().map(|&at| &chart.arrows[at]).any(|it| it.label.is_some() || it.to != first)
}

/// Lists the arrows from the `[*]` of each region, by position.
fn openings(chart: &Chart<'_>) -> IndexMap<Region, Vec<usize>> {
    let mut openings: IndexMap<Region, Vec<usize>> = IndexMap::new();
    for (at, arrow) in chart.arrows.iter().enumerate() {
        if let End::Terminal(region) = arrow.from {
            openings.entry(region).or_default().push(at);
        }
    }
    openings
}

/// A frame that holds the whole diagram needs no arrows outside it: the diagram starts and ends as it does.
fn link_sole_frame(chart: &mut Chart<'_>) {
    let Some(frame) = chart.sole_frame() else { return };
    let (top, span, openings) = (End::Terminal(Region::TOP), chart.vertices[frame].span, openings(chart));
    let ends_in = |frame: Option<VertexId>| {
        chart.arrows.iter().any(|it| matches!(it.to, End::Terminal(region) if region.frame == frame))
    };
    if ends_in(Some(frame)) && !ends_in(None) {
        chart.arrows.push(plain(End::Vertex(frame), top, span));
    }
    match Vec::from_iter(openings.iter().filter(|it| it.0.frame.is_none_or(|it| it == frame)))[..] {
        _ if openings.contains_key(&Region::TOP) => {}
        // It is not entered before its first move.
        [(&only, arrows)] if are_moves(chart, only, arrows) => {
            arrows.iter().for_each(|&at| chart.arrows[at].from = top)
        }
        _ => chart.arrows.push(plain(top, End::Vertex(frame), span)),
    }
}

/// Where a region starts with a move, or in one of several ways, it needs a state to be in before that.
fn add_start_states(chart: &mut Chart<'_>) {
    for (region, arrows) in openings(chart) {
        if are_moves(chart, region, &arrows) {
            let Arrow { span, .. } = chart.arrows[arrows[0]];
            let ready: End = region_state(chart, region, "ready", span);
            arrows.into_iter().for_each(|at| chart.arrows[at].from = ready);
            chart.arrows.push(plain(End::Terminal(region), ready, span));
        }
    }
}

/// A bar takes no time, and `[*]` is no state. So a move that ends at one, or starts at one, needs a state beside it.
fn add_states_between(chart: &mut Chart<'_>) {
    // An arrow that is added may need a state too.
    for at in 0.. {
        let Some(&arrow @ Arrow { from, to, label, span, .. }) = chart.arrows.get(at) else { break };
        let is_bar = |end: End| matches!(chart.kind(end), Some(VertexKind::Fork | VertexKind::Join));
        let is_to_state: bool = chart.kind(to) == Some(VertexKind::State);
        let (is_from_bar, is_from_state): (bool, bool) =
            (is_bar(from), chart.kind(from) == Some(VertexKind::State));
        match (from, to) {
            (End::Vertex(fork), _)
                if chart.kind(from) == Some(VertexKind::Fork) && (label.is_some() || !is_to_state) =>
            {
                let between: End = beside(chart, fork, "after", span);
                chart.arrows[at].to = between;
                chart.arrows[at].label = None;
                chart.arrows.push(Arrow { from: between, ..arrow });
            }
            (_, End::Vertex(join))
                if chart.kind(to) == Some(VertexKind::Join) && (label.is_some() || !is_from_state) =>
            {
                let between: End = beside(chart, join, "before", span);
                chart.arrows[at].to = between;
                chart.arrows.push(plain(between, to, span));
            }
            (_, End::Terminal(region)) if label.is_some() || is_from_bar => {
                let finished: End = region_state(chart, region, "finished", span);
                chart.arrows[at].to = finished;
                chart.arrows.push(plain(finished, to, span));
            }
            _ => {}
        }
    }
}

fn beside(chart: &mut Chart<'_>, bar: VertexId, word: &str, span: Span) -> End {
    let Vertex { ref shown, region, .. } = chart.vertices[bar];
    add_state(chart, format!("{word} {}", chart.vertices.len()), format!("{word} {shown}"), region, span)
}
