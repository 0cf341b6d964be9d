//! The kinds and the formats of pictures.

use anml_elaborate::Theory;
use anml_prover::Counterexample;
use clap::ValueEnum;

use crate::diagram::{Graph, Net, Sequence, Subject, TooLarge, model_graph, system_run, traffic_run};
use crate::picture::{dot, graph_svg, mermaid, pnml, sequence_svg};
use crate::refusal::Refusal;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Kind {
    /// Nested states, and the moves between them
    Statechart,
    /// Who sends what to whom
    Sequence,
    /// Places and transitions
    Petri,
    /// The reachable states; with --claim, the worlds of the countermodel
    States,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Svg,
    /// For Graphviz; not for sequences
    Dot,
    Mermaid,
    /// For Petri net tools
    Pnml,
}

pub enum Picture {
    Graph(Graph),
    Sequence(Sequence),
    Net(Net),
}

impl Picture {
    pub fn written(&self, title: &str, format: Format) -> Result<String, Refusal> {
        match (self, format) {
            (Self::Graph(graph), Format::Svg) => Ok(graph_svg::write(title, graph)),
            (Self::Graph(graph), Format::Dot) => Ok(dot::write(title, graph)),
            (Self::Graph(graph), Format::Mermaid) => Ok(mermaid::graph(graph)),
            (Self::Sequence(sequence), Format::Svg) => Ok(sequence_svg::write(title, sequence)),
            (Self::Sequence(sequence), Format::Mermaid) => Ok(mermaid::sequence(sequence)),
            (Self::Sequence(_), Format::Dot) => {
                Err(Refusal::new("DOT has no sequence diagrams", "use --format svg or --format mermaid"))
            }
            (Self::Net(net), _) => Ok(pnml::write(title, net)),
            (_, Format::Pnml) => Err(Refusal::new(
                "PNML is only for a protocol as a Petri net",
                "use --as petri, or another format",
            )),
        }
    }
}

impl From<TooLarge> for Refusal {
    fn from(too_large: TooLarge) -> Self {
        Self::new(
            too_large.to_string(),
            "make it smaller, as with --set n=2, or draw it another way with --as",
        )
    }
}

/// Draws a run as a sequence, or else a model as a graph, unless `kind` says which.
pub fn counterexample_picture(
    theory: &Theory,
    found: &Counterexample,
    kind: Option<Kind>,
    is_unfolded: bool,
) -> Result<Picture, Refusal> {
    let misfit = || Refusal::new("this counterexample cannot be drawn that way", "leave out --as");
    match (kind, &found.run, &found.model) {
        (None | Some(Kind::Sequence), Some(run), _) => Ok(Picture::Sequence(match &found.account {
            _ if !run.letters.is_empty() => traffic_run(theory, run, Some(found)),
            Some(account) => system_run(theory, run, account),
            None => Subject::new(theory, is_unfolded).ok_or_else(misfit)?.run(run, found.remark.as_deref()),
        })),
        (None | Some(Kind::States), _, Some(model)) => Ok(Picture::Graph(model_graph(model)?)),
        _ => Err(misfit()),
    }
}
