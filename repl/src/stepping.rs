//! Runs the dialogue of `simulate` at a prompt, for the command and the REPL alike.

use std::io::{self, Write};

use anml_elaborate::{Claim, Theory};
use anml_prover::{Counterexample, Limits, Verdict};
use anml_workbench::report::text::judgement;
use anml_workbench::simulation::Simulation;
use anml_workbench::status::{Assessor, Status, status_without_verdict};

use crate::errors::refuse;
use crate::prompt::{Answer, Prompt};
use crate::terminal;
use crate::walk::{Reply, Walk};

/// Answers lines until `quit` or their end, and returns the worst that any piped one came to.
pub fn walk(
    theory: &Theory,
    run: Option<&Counterexample>,
    limits: Limits,
    prompt: &mut Prompt,
) -> io::Result<Status> {
    let simulation = match Simulation::start(theory, limits) {
        Ok(simulation) => simulation,
        Err(reason) => {
            refuse(
                &format!("cannot tell which values the atoms may start with: {reason}"),
                "simplify the axioms and schemas beside the agents",
            );
            return Ok(status_without_verdict(&reason));
        }
    };
    let Some(simulation) = simulation else {
        return Ok(refuse(
            "this theory has no protocol to walk",
            "declare `states` and `rule`s or `agent` blocks, or try `anml simulate cnp`",
        ));
    };
    let Some(mut walk) = Walk::new(simulation, run) else {
        return Ok(refuse("that counterexample is no run of the whole system", "`anml check` prints it"));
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
            Reply::Error(refusal) => {
                refuse(&refusal.message, &refusal.help);
                worst = worst.max(refusal.status);
            }
            Reply::Quit => break,
        }
    }
    // A slip at the prompt is put right at the prompt.
    Ok(if prompt.is_terminal() { Status::AsStated } else { worst })
}

/// The run that refutes a claim. Reports why, if there is none.
pub fn run_of(theory: &Theory, claim: &Claim, limits: Limits) -> Result<Counterexample, Status> {
    let report = anml_prover::check(theory, claim, limits);
    if let Verdict::Refuted(_, counterexample) = &report.verdict
        && counterexample.run.is_some()
    {
        return Ok(*counterexample.clone());
    }
    let assessment = Assessor::new(theory, limits).assess(claim, report);
    let refusal = refuse(
        &format!("`{}` has no run to start from; it is {}", claim.name, judgement(&assessment)),
        "name a refuted claim about the protocol, or none",
    );
    Err(if let Verdict::Unknown(reason) = &assessment.report.verdict {
        status_without_verdict(reason)
    } else {
        refusal
    })
}
