//! `anml project --role`.

use std::path::Path;

use anml_workbench::picture::{dot, graph_svg, mermaid};
use anml_workbench::projection::{RoleMachine, machine_graph, machine_json, machine_table};
use anml_workbench::report::grid::Markup;
use anml_workbench::report::printable::printable_json;
use anml_workbench::status::Status;
use clap::ValueEnum;

use crate::errors::refuse;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// A table, as text
    #[value(alias = "text")]
    Table,
    /// The same in Markdown
    Markdown,
    Json,
    Svg,
    /// For Graphviz
    Dot,
    Mermaid,
}

impl Format {
    /// Returns the format that the ending of a file's name says.
    pub fn of(output: Option<&Path>) -> Result<Self, Status> {
        match output.and_then(Path::extension).map(|it| it.to_string_lossy().to_lowercase()).as_deref() {
            None | Some("txt") => Ok(Self::Table),
            Some("md") => Ok(Self::Markdown),
            Some("json") => Ok(Self::Json),
            Some("svg") => Ok(Self::Svg),
            Some("dot" | "gv") => Ok(Self::Dot),
            Some("mmd" | "mermaid") => Ok(Self::Mermaid),
            Some(other) => Err(refuse(
                &format!("anml writes no role as a `.{other}` file"),
                "end the name in .txt, .md, .json, .svg, .dot or .mmd, or say which with --format",
            )),
        }
    }
}

pub fn written(machine: &RoleMachine, title: &str, format: Format) -> Result<String, Status> {
    let table = |markup: Markup| machine_table(machine, markup).join("\n") + "\n";
    let help: &str = "make it smaller, as with --set n=2, or use --format json";
    let graph = || machine_graph(machine).map_err(|too_large| refuse(&too_large.to_string(), help));
    Ok(match format {
        Format::Table => table(Markup::Text),
        Format::Markdown => table(Markup::Markdown),
        Format::Json => printable_json(&machine_json(machine)) + "\n",
        Format::Svg => graph_svg::write(title, &graph()?),
        Format::Dot => dot::write(title, &graph()?),
        Format::Mermaid => mermaid::graph(&graph()?),
    })
}
