//! Pictures, in the two forms that the page offers.

use anml_workbench::drawing::{Format, Kind, Picture, ProtocolDrawing};
use anml_workbench::refusal::Refusal;
use clap::ValueEnum;
use serde_json::{Value, json};

use crate::workspace::{Read, Workspace};

fn both_forms(write: impl Fn(Format) -> Result<String, Refusal>) -> Result<Value, Refusal> {
    Ok(json!({"svg": write(Format::Svg)?, "mermaid": write(Format::Mermaid)?}))
}

/// A picture that cannot be drawn leaves the rest of an answer as it is.
pub fn picture_or_reason(title: &str, picture: Result<Picture, Refusal>) -> Value {
    let written = picture.and_then(|picture| both_forms(|format| picture.written(title, format)));
    written.unwrap_or_else(|refusal| json!({"reason": refusal.text(false)}))
}

pub fn draw(workspace: &Workspace, kind: &str) -> Result<Value, Refusal> {
    let options = &workspace.options().without_claims();
    let Read { theory, sources } = &workspace.read(options)?;
    let kind: Kind =
        Kind::from_str(kind, false).map_err(|message| Refusal::new(message, "choose another picture"))?;
    let drawing = ProtocolDrawing {
        name: &workspace.title(),
        theory,
        sources,
        origin: &workspace.origin(),
        options,
        limits: workspace.limits,
        // Agents without rules have no statechart, and get what suits them.
        kind: Some(kind).filter(|&kind| kind != Kind::Statechart),
        is_unfolded: workspace.flags.unfold,
    };
    let can_split: bool = theory.statechart.is_some() && !theory.has_network();
    let picture: Picture = drawing.picture(Format::Svg)?;
    Ok(json!({"drawing": both_forms(|format| drawing.written(&picture, format))?, "canSplit": can_split}))
}
