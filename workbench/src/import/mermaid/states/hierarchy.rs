//! Which states a move of a simplified chart leaves and enters.

use anml_syntax::{Diagnostic, Span};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::chart::{Arrow, Chart, End, Region, Vertex, VertexId, VertexKind};

pub(super) struct Hierarchy<'a> {
    pub(super) chart: &'a Chart<'a>,
    /// The states of each region that has any.
    pub(super) members: IndexMap<Region, Vec<VertexId>>,
    regions: FxHashMap<VertexId, Vec<Region>>,
    /// The regions in which a fork lets several states hold together.
    pub(super) forked: IndexSet<Region>,
    starts: FxHashMap<Region, End>,
    /// The states that each fork leads to, and that each join waits for.
    branches: FxHashMap<VertexId, Vec<VertexId>>,
}

/// What an arrow comes to, with the fork or the join at either end.
pub(super) struct Change {
    pub(super) sources: Vec<VertexId>,
    /// None of them is a frame.
    pub(super) entered: IndexSet<VertexId>,
    /// Those that no `one-of` leaves.
    pub(super) left: IndexSet<VertexId>,
}

impl<'a> Hierarchy<'a> {
    pub(super) fn new(chart: &'a Chart<'a>) -> Result<Self, Diagnostic> {
        let (members, regions, forked, starts, branches) = Default::default();
        let mut hierarchy = Self { chart, members, regions, forked, starts, branches };
        for (vertex, Vertex { kind, region, span, .. }) in chart.vertices.values().enumerate() {
            if region.frame.is_some_and(|frame| chart.vertices[frame].kind != VertexKind::State) {
                return Err(Diagnostic::new(
                    *span,
                    "this stands inside a fork, a join or a choice",
                    "make that a plain state",
                ));
            } else if *kind == VertexKind::State {
                hierarchy.members.entry(*region).or_default().push(vertex);
            }
        }
        hierarchy.members.sort_keys();
        hierarchy.members.values_mut().for_each(|all| all.sort_by_key(|&it| chart.vertices[it].span));
        for &region in hierarchy.members.keys() {
            region
                .frame
                .into_iter()
                .for_each(|frame| hierarchy.regions.entry(frame).or_default().push(region));
        }
        for &Arrow { from, to, .. } in &chart.arrows {
            match (from, to) {
                (End::Terminal(region), _) => _ = hierarchy.starts.insert(region, to),
                (End::Vertex(from), End::Vertex(to)) => {
                    let fork = (chart.vertices[from].kind == VertexKind::Fork).then_some((from, to));
                    let join = (chart.vertices[to].kind == VertexKind::Join).then_some((to, from));
                    fork.or(join)
                        .into_iter()
                        .for_each(|(bar, state)| hierarchy.branches.entry(bar).or_default().push(state));
                }
                _ => {}
            }
        }
        (0..chart.vertices.len()).try_for_each(|vertex| hierarchy.add_bar(vertex))?;
        Ok(hierarchy)
    }

    /// A bar with several arrows on both sides may or may not wait for all, so it is refused.
    fn add_bar(&mut self, bar: VertexId) -> Result<(), Diagnostic> {
        let Vertex { kind, span, shown, .. } = &self.chart.vertices[bar];
        let count = |end: fn(&Arrow<'_>) -> End| {
            self.chart.arrows.iter().filter(|it| end(it) == End::Vertex(bar)).count()
        };
        let (word, single, side): (&str, usize, &str) = match kind {
            VertexKind::Fork => ("fork", count(|it| it.to), "into"),
            VertexKind::Join => ("join", count(|it| it.from), "out of"),
            _ => return Ok(()),
        };
        let Some(branches) = self.branches.get(&bar).filter(|_| single == 1) else {
            let help: String = format!(
                "give it one arrow {side} it and some on its other side; a state beside it can have more"
            );
            return Err(Diagnostic::new(*span, format!("the {word} `{shown}` cannot be translated"), help));
        };
        for (at, &one) in branches.iter().enumerate().filter(|_| *kind == VertexKind::Fork) {
            for &other in branches[..at].iter().filter(|&&other| other != one) {
                let region: Region = self.scope(&[one, other]);
                if self.member_of(region, one) != self.member_of(region, other) {
                    self.forked.insert(region);
                }
            }
        }
        Ok(())
    }

    pub(super) fn regions(&self, frame: VertexId) -> &[Region] {
        self.regions.get(&frame).map_or(&[], Vec::as_slice)
    }

    /// Returns the state of `region` that is `vertex` or holds it.
    fn member_of(&self, region: Region, vertex: VertexId) -> Option<VertexId> {
        self.chart.ancestry(vertex).find(|&it| self.chart.vertices[it].region == region)
    }

    /// Returns the innermost region that holds all of some states.
    fn scope(&self, states: &[VertexId]) -> Region {
        let mut around = self.chart.ancestry(states[0]).map(|it| self.chart.vertices[it].region);
        around
            .find(|&region| states.iter().all(|&it| self.member_of(region, it).is_some()))
            .unwrap_or(Region::TOP)
    }

    /// Returns the states behind one end of an arrow, where a bar of this kind stands for its branches.
    fn states_at(&self, end: End, bar: VertexKind) -> Option<Vec<VertexId>> {
        let End::Vertex(vertex) = end else { return None };
        match self.chart.vertices[vertex].kind {
            VertexKind::State => Some(vec![vertex]),
            kind => self.branches.get(&vertex).filter(|_| kind == bar).cloned(),
        }
    }

    /// An arrow from a frame to itself starts the frame again, unless it has no start. From `anml draw` it never does.
    fn stays_in_frame(&self, &Arrow { from, to, .. }: &Arrow<'_>) -> bool {
        let regions: &[Region] = if let End::Vertex(frame) = from { self.regions(frame) } else { &[] };
        from == to && regions.iter().any(|it| self.chart.is_numbered(from) || !self.starts.contains_key(it))
    }

    /// Returns `None` for an arrow that is no move by itself.
    pub(super) fn change(&self, arrow: &Arrow<'_>) -> Option<Result<Change, Diagnostic>> {
        let sources: Vec<VertexId> = self.states_at(arrow.from, VertexKind::Join)?;
        let targets: Vec<VertexId> = self.states_at(arrow.to, VertexKind::Fork)?;
        if self.stays_in_frame(arrow) {
            return Some(Ok(Change { sources, entered: IndexSet::new(), left: IndexSet::new() }));
        }
        let scope: Region = self.scope(&[&sources[..], &targets].concat());
        let mut entered: IndexSet<VertexId> = IndexSet::new();
        Some(self.enter(scope, &targets, arrow.span, &mut entered).map(|()| {
            // A frame that is entered again starts afresh. Where a fork has been, no `one-of` sees to that.
            let is_forked_inside = |state: VertexId| {
                self.forked
                    .iter()
                    .filter_map(|it| it.frame)
                    .any(|frame| self.chart.ancestry(frame).any(|it| it == state))
            };
            let is_entered_again =
                |state: VertexId| targets.iter().any(|&it| self.member_of(scope, it) == Some(state));
            let must_be_named = |&state: &VertexId| {
                if is_entered_again(state) { is_forked_inside(state) } else { self.forked.contains(&scope) }
            };
            let left = sources
                .iter()
                .filter_map(|&source| self.member_of(scope, source))
                .filter(must_be_named)
                .collect();
            Change { sources, entered, left }
        }))
    }

    /// Returns the states that the chart starts in.
    pub(super) fn first_states(&self, heading: Span) -> Result<IndexSet<VertexId>, Diagnostic> {
        let mut entered: IndexSet<VertexId> = IndexSet::new();
        self.enter(Region::TOP, &[], heading, &mut entered).map(|()| entered)
    }

    /// Enters a region at some `targets` that are in it, or else at its start.
    fn enter(
        &self,
        region: Region,
        targets: &[VertexId],
        cause: Span,
        entered: &mut IndexSet<VertexId>,
    ) -> Result<(), Diagnostic> {
        let mut inside: Vec<VertexId> =
            targets.iter().copied().filter(|&it| self.member_of(region, it).is_some()).collect();
        if inside.is_empty() {
            let start = self.starts.get(&region).and_then(|&start| self.states_at(start, VertexKind::Fork));
            inside = start.ok_or_else(|| self.refuse_missing_start(region, cause))?;
        }
        let members: IndexSet<VertexId> =
            inside.iter().filter_map(|&it| self.member_of(region, it)).collect();
        if members.is_empty() {
            return Err(self.refuse_missing_start(region, cause));
        }
        for member in members {
            entered.extend(self.regions(member).is_empty().then_some(member));
            self.regions(member).iter().try_for_each(|&inner| self.enter(inner, &inside, cause, entered))?;
        }
        Ok(())
    }

    fn refuse_missing_start(&self, region: Region, cause: Span) -> Diagnostic {
        let first: &str = self
            .members
            .get(&region)
            .and_then(|it| self.chart.vertices.get_index(it[0]))
            .map_or("A", |it| it.0);
        match region.frame.map(|frame| &self.chart.vertices[frame].shown) {
            None => Diagnostic::new(
                cause,
                "nothing says where this diagram starts",
                format!("add an arrow such as `[*] --> {first}`"),
            ),
            Some(frame) => Diagnostic::new(
                cause,
                format!("this enters `{frame}`, but nothing says where that starts"),
                format!("add an arrow such as `[*] --> {first}` inside it"),
            ),
        }
    }
}
