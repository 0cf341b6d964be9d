//! A state diagram as it is drawn.

use anml_syntax::Span;
use indexmap::IndexMap;

use crate::import::mermaid::piece::Piece;

pub(super) type VertexId = usize;

#[derive(Default)]
pub(super) struct Chart<'a> {
    /// By their ids.
    pub(super) vertices: IndexMap<String, Vertex>,
    pub(super) arrows: Vec<Arrow<'a>>,
    /// The notes and the descriptions.
    pub(super) remarks: Vec<Span>,
}

pub(super) struct Vertex {
    /// The text after `state`, or else its id.
    pub(super) shown: String,
    pub(super) kind: VertexKind,
    pub(super) region: Region,
    /// It has the colour that `anml draw` gives a state where a run may stop.
    pub(super) is_marked_closed: bool,
    pub(super) span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum VertexKind {
    State,
    Choice,
    Fork,
    Join,
    /// A box with text, which `anml draw` puts beside the states.
    Note,
}

/// The top level, which has no frame, or one of the parts of a frame between `--` lines.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Region {
    pub(super) frame: Option<VertexId>,
    pub(super) position: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum End {
    Vertex(VertexId),
    /// `[*]`, which is the start or the end of the region that it stands in.
    Terminal(Region),
}

#[derive(Clone, Copy)]
pub(super) struct Arrow<'a> {
    pub(super) from: End,
    pub(super) to: End,
    pub(super) label: Option<Piece<'a>>,
    /// An arrow that leaves a frame with no label waits until each region of the frame has ended.
    pub(super) awaits_end: bool,
    /// Where it starts as it is drawn, which may be a choice that has been dissolved since.
    pub(super) branches_from: End,
    pub(super) span: Span,
}

impl Region {
    pub(super) const TOP: Self = Self { frame: None, position: 0 };
}

impl Chart<'_> {
    pub(super) fn kind(&self, end: End) -> Option<VertexKind> {
        if let End::Vertex(vertex) = end { Some(self.vertices[vertex].kind) } else { None }
    }

    /// Returns the state that holds all the others, if one does.
    pub(super) fn sole_frame(&self) -> Option<VertexId> {
        let is_outermost = |&it: &VertexId| {
            self.vertices[it].region == Region::TOP && self.vertices[it].kind == VertexKind::State
        };
        let outermost: Vec<VertexId> = (0..self.vertices.len()).filter(is_outermost).collect();
        let is_frame = |&only: &VertexId| self.vertices.values().any(|it| it.region.frame == Some(only));
        outermost.first().copied().filter(|only| outermost.len() == 1 && is_frame(only))
    }

    /// Lists a vertex, and then the frames around it.
    pub(super) fn ancestry(&self, vertex: VertexId) -> impl Iterator<Item = VertexId> {
        std::iter::successors(Some(vertex), |&inner| self.vertices[inner].region.frame)
    }

    /// Tells whether the ids are those that `anml draw` makes up.
    pub(super) fn is_numbered(&self, end: End) -> bool {
        let End::Vertex(vertex) = end else { return false };
        let id: &str = self.vertices.get_index(vertex).map_or("", |(id, _)| id);
        id != self.vertices[vertex].shown
            && id.strip_prefix('n').is_some_and(|number| number.parse::<usize>().is_ok())
    }
}
