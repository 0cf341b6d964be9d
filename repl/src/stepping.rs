//! Runs the dialogue of `simulate` at a prompt, for the command and the REPL alike.

use std::io::{self, Write};

use anml_elaborate::Theory;
use anml_prover::{Counterexample, Limits};
use anml_workbench::simulation::{Reply, Walk, start_simulation};
use anml_workbench::status::Status;

use crate::errors::reported;
use crate::prompt::{Answer, Prompt};
use crate::terminal;

/// Answers lines until `quit` or their end, and returns the worst that any piped one came to.
pub fn walk(
    theory: &Theory,
    run: Option<&Counterexample>,
    limits: Limits,
    prompt: &mut Prompt,
) -> io::Result<Status> {
    let mut walk: Walk<'_> =
        match start_simulation(theory, limits).and_then(|simulation| Walk::new(simulation, run)) {
            Ok(walk) => walk,
            Err(refusal) => return Ok(reported(refusal)),
        };
    let print = |lines: Vec<String>| lines.iter().try_for_each(|line| writeln!(terminal::stdout(), "{line}"));
    let mut worst = Status::AsStated;
    print(walk.view())?;
    loop {
        prompt.offer(|| walk.completions());
        let line: String = match prompt.ask("move> ")? {
            Answer::Line(line) => line,
            Answer::Cancelled => continue,
            Answer::End => break,
        };
        match walk.answer(&line) {
            Reply::Lines(lines) => print(lines)?,
            Reply::Error(refusal) => worst = worst.max(reported(refusal)),
            Reply::Quit => break,
        }
    }
    // A slip at the prompt is put right at the prompt.
    Ok(if prompt.is_terminal() { Status::AsStated } else { worst })
}
