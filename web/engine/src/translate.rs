//! The jobs that give a new theory's text.

use anml_syntax::{FileId, Sources};
use anml_workbench::import::{self, Request};
use anml_workbench::projection::{Channels, roles_theory};
use anml_workbench::refusal::Refusal;
use serde_json::{Value, json};

use crate::workspace::Workspace;

/// Translates BSPL, Scribble or Mermaid, whichever the text is.
pub fn import(workspace: &Workspace, source: String) -> Result<Value, Refusal> {
    let mut sources = Sources::default();
    let file: FileId = sources.add_text("input", source.trim_start_matches('\u{feff}').to_owned());
    let options = anml_elaborate::Options { settings: Vec::new(), ..workspace.options() };
    let request =
        Request { protocol: workspace.flags.log.protocol(), options: &options, limits: workspace.limits };
    let text: String =
        import::import(&mut sources, file, &request).map_err(|bad| Refusal::of_input(sources, bad))?;
    Ok(json!({"text": text}))
}

/// Writes the roles of the protocol out, with a network between them.
pub fn project(workspace: &Workspace) -> Result<Value, Refusal> {
    let theory = workspace.read(&workspace.options())?.theory;
    Ok(json!({"text": roles_theory(&theory, workspace.path(), Channels::default(), workspace.limits)?}))
}
