//! `anml list` and `anml show`.

use std::io::{self, Write};

use anml_workbench::library::THEORIES;
use anml_workbench::report::columns::aligned;
use anml_workbench::status::Status;

use crate::errors::require_known;
use crate::terminal;

pub fn list() -> io::Result<Status> {
    let rows: Vec<Vec<String>> =
        THEORIES.iter().map(|&(name, text)| vec![name.to_owned(), summary(text)]).collect();
    writeln!(terminal::stdout(), "{}", aligned(&rows).join("\n")).map(|()| Status::AsStated)
}

/// The first sentence of the comment that a theory opens with.
fn summary(text: &str) -> String {
    let comment: Vec<&str> = text.lines().map_while(|line| line.strip_prefix("# ")).collect();
    comment.join(" ").split(". ").next().unwrap_or_default().trim_end_matches('.').to_owned()
}

pub fn show(name: &str) -> io::Result<Status> {
    let names: Vec<&str> = THEORIES.iter().map(|theory| theory.0).collect();
    if let Err(refusal) = require_known([name].into_iter(), &names, "standard theory") {
        return Ok(refusal);
    }
    THEORIES
        .iter()
        .filter(|theory| theory.0 == name)
        .try_for_each(|theory| terminal::stdout().write_all(theory.1.as_bytes()))?;
    Ok(Status::AsStated)
}
