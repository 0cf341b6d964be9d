//! The pictures of a whole protocol.

use anml_elaborate::{Options, Origin, Theory};
use anml_prover::{Budget, Limits, with_safe_runs};
use anml_syntax::Sources;

use super::picture::{Format, Kind, Picture};
use crate::diagram::{Flow, Graph, Sequence, Subject, TooLarge, system_graph};
use crate::import::complete_picture;
use crate::picture::mermaid;
use crate::projection::unlisted;
use crate::refusal::Refusal;
use crate::resize::Resizer;

/// If a protocol has too many states to list, its groups get this many members.
const FEW_MEMBERS: usize = 3;

/// A theory that has been read, and how to draw it.
pub struct ProtocolDrawing<'a> {
    pub name: &'a str,
    pub theory: &'a Theory,
    pub sources: &'a Sources,
    /// With the options, this serves to read it again at other sizes.
    pub origin: &'a Origin,
    pub options: &'a Options<'static>,
    pub limits: Limits,
    pub kind: Option<Kind>,
    /// Whether each member of a group is drawn.
    pub is_unfolded: bool,
}

impl ProtocolDrawing<'_> {
    /// `picture` must be [this drawing's](Self::picture).
    pub fn written(&self, picture: &Picture, format: Format) -> Result<String, Refusal> {
        match picture {
            Picture::Graph(graph) if format == Format::Mermaid && self.kind != Some(Kind::Petri) => Ok(
                complete_picture(mermaid::graph(graph), self.theory, self.sources, self.options, self.limits),
            ),
            _ => picture.written(self.name, format),
        }
    }

    fn subject<'t>(&self, theory: &'t Theory) -> Result<Subject<'t>, Refusal> {
        let help: &str = "a protocol has `states` and `rule`s; for a countermodel, use --claim NAME";
        Subject::new(theory, self.is_unfolded)
            .ok_or_else(|| Refusal::new(format!("`{}` has no protocol", self.name), help))
    }

    fn resizer(&self) -> Resizer {
        Resizer::new(
            self.origin.clone(),
            self.options.clone(),
            self.theory.parameters.iter().map(|it| &it.name),
        )
    }

    /// It is the same for every format but PNML.
    pub fn picture(&self, format: Format) -> Result<Picture, Refusal> {
        let &Self { theory, kind, limits, .. } = self;
        let is_of_agents: bool = theory.is_staged()
            && (kind == Some(Kind::States) || kind.is_none() && Subject::new(theory, false).is_none());
        if theory.has_network() && (kind == Some(Kind::Petri) || format == Format::Pnml) {
            let message: &str = "a Petri net would lack the channels of this theory";
            return Err(Refusal::new(message, "use --as statechart, or --as states"));
        }
        let mut listed: &Theory = if is_of_agents { theory.whole() } else { theory };

        // A move that would err would be missing from the picture.
        if is_of_agents || kind == Some(Kind::States) || format == Format::Pnml {
            listed = with_safe_runs(listed, &Budget::start(limits)).map_err(unlisted)?;
        }
        if is_of_agents {
            return Ok(Picture::Graph(system_graph(listed, limits).map_err(unlisted)??));
        }
        let whole: Subject<'_> = self.subject(theory)?;
        Ok(match (kind, format) {
            (None | Some(Kind::Petri), Format::Pnml) => Picture::Net(whole.net()?),
            (None | Some(Kind::Statechart), _) => Picture::Graph(whole.statechart()?),
            (Some(Kind::Sequence), _) => Picture::Sequence(self.sequence()?),
            (Some(Kind::Petri), _) => Picture::Graph(whole.petri()?),
            (Some(Kind::States), _) => Picture::Graph(self.states(&whole)?),
        })
    }

    fn states(&self, whole: &Subject<'_>) -> Result<Graph, Refusal> {
        match whole.states() {
            Err(too_large @ TooLarge::States(limit)) if !self.is_unfolded => {
                let smaller: Theory = self.resizer().read(|_| FEW_MEMBERS).or(Err(too_large))?;
                let mut graph: Graph = self.subject(&smaller)?.states()?;
                graph.notes.push(format!("At the size that was asked for there are over {limit} states."));
                Ok(graph)
            }
            other => Ok(other?),
        }
    }

    /// Members only repeat each other's moves, so a group is made as small as it can be without losing a move.
    fn sequence(&self) -> Result<Sequence, Refusal> {
        let resizer: Option<Resizer> =
            (!self.is_unfolded).then(|| self.resizer()).filter(|it| !it.groups().is_empty());
        let smaller =
            resizer.iter().flat_map(|it| (1..=FEW_MEMBERS).filter_map(|members| it.read(|_| members).ok()));
        let mut best: Option<(usize, Sequence)> = None;
        for theory in smaller {
            let Ok(flow) = Flow::new(&theory, false, self.limits) else { continue };
            let missing: usize = flow.missing_moves();
            if best.as_ref().is_none_or(|best| missing < best.0) {
                best = flow.sequence().ok().map(|sequence| (missing, sequence)).or(best);
            }
            if best.as_ref().is_some_and(|best| best.0 == 0) {
                break;
            }
        }
        match best {
            Some((_, sequence)) => Ok(sequence),
            None => {
                Ok(Flow::new(self.theory, self.is_unfolded, self.limits).map_err(unlisted)?.sequence()?)
            }
        }
    }
}
