//! `anml list` and `anml show`.

use std::io::{self, Write};

use anml_workbench::library::{THEORIES, standard_text, summary};
use anml_workbench::refusal::require_known;
use anml_workbench::report::columns::aligned;
use anml_workbench::status::Status;

use crate::errors::reported;
use crate::terminal;

pub fn list() -> io::Result<Status> {
    let rows: Vec<Vec<String>> =
        THEORIES.iter().map(|&(name, text)| vec![name.to_owned(), summary(text)]).collect();
    writeln!(terminal::stdout(), "{}", aligned(&rows).join("\n")).map(|()| Status::AsStated)
}

pub fn show(name: &str) -> io::Result<Status> {
    let names: Vec<&str> = THEORIES.iter().map(|theory| theory.0).collect();
    if let Err(refusal) = require_known([name], &names, "standard theory") {
        return Ok(reported(refusal));
    }
    terminal::stdout()
        .write_all(standard_text(name).unwrap_or_default().as_bytes())
        .map(|()| Status::AsStated)
}
