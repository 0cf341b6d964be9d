//! How each prover is run, and how its answer is read.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::Case;
use super::syntaxes::{self, Formula};
use crate::process::{Measured, anml, measure};

pub enum Prover {
    /// With this many cores.
    Anml(usize),
    CegarBoxPlusPlus(PathBuf),
    CegarBox(PathBuf),
    Konclude(PathBuf),
}

#[derive(Clone, Copy, Default)]
pub struct Attempt {
    /// The seconds that a right answer took.
    pub solved: Option<f64>,
    pub is_wrong: bool,
    pub peak_mb: u64,
    pub checking_seconds: f64,
}

impl fmt::Display for Attempt {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.solved {
            Some(seconds) => write!(out, "{seconds:.3}"),
            None => out.write_str(if self.is_wrong { "wrong" } else { "-" }),
        }
    }
}

impl Prover {
    pub fn name(&self) -> String {
        match self {
            Self::Anml(1) => "anml".to_owned(),
            Self::Anml(jobs) => format!("anml, {jobs} cores"),
            Self::CegarBoxPlusPlus(_) => "CEGARBox++".to_owned(),
            Self::CegarBox(_) => "CEGARBox".to_owned(),
            Self::Konclude(_) => "Konclude".to_owned(),
        }
    }

    /// Writes the prover's input, which is not timed. `None` if it lacks the logic.
    fn command(&self, case: &Case, formula: &Formula, input: &Path) -> io::Result<Option<Command>> {
        let (program, flags, text): (&Path, &[&str], String) = match (self, &*case.logic) {
            (Self::Anml(jobs), logic) => {
                let mut command = anml();
                command.args(["solve", "--stats", "--logic", logic, "--jobs", &jobs.to_string()]);
                if formula.shuffle.is_some() {
                    std::fs::write(input, formula.infix(&syntaxes::INTOHYLO))?;
                    command.arg(input);
                } else {
                    command.arg(&case.file).args(case.entry.map(|entry| format!("--entry={entry}")));
                }
                return Ok(Some(command));
            }
            (Self::CegarBoxPlusPlus(program), logic) => {
                let flags: &[&str] = match logic {
                    "KD" => &["-d", "-f"],
                    "KT" => &["-t", "-f"],
                    "K4" => &["-4", "-f"],
                    "S4" => &["-t", "-4", "-f"],
                    "KD45" => &["-d", "-4", "-5", "-f"],
                    _ => &["-f"],
                };
                (program, flags, formula.infix(&syntaxes::CEGARBOX_PP))
            }
            (Self::CegarBox(_), "KD" | "K4" | "KD45") | (Self::Konclude(_), "KD45") => return Ok(None),
            (Self::CegarBox(program), logic) => {
                let flags: &[&str] = match logic {
                    "KT" => &["--reflexive"],
                    "S4" => &["--reflexive-transitive"],
                    _ => &[],
                };
                (program, flags, formula.infix(&syntaxes::CEGARBOX))
            }
            (Self::Konclude(program), logic) => {
                (program, &["satisfiability", "-w", "2", "-x", syntaxes::OWL_GOAL, "-i"], formula.owl(logic))
            }
        };
        std::fs::write(input, text)?;
        let mut command = Command::new(program);
        command.args(flags).arg(input);
        Ok(Some(command))
    }

    pub fn attempt(
        &self,
        case: &Case,
        formula: &Formula,
        folder: &Path,
        limit: Duration,
    ) -> io::Result<Attempt> {
        let Some(mut command) = self.command(case, formula, &folder.join("formula"))? else {
            return Ok(Attempt::default());
        };
        let Measured { output, seconds, peak_mb, .. } = measure(&mut command, limit)?;
        let says = |line: &str| match line.to_lowercase() {
            line if line.starts_with("unsatisfiable") || line.contains("is not satisfiable") => Some(false),
            line if line.starts_with("satisfiable") || line.contains("is satisfiable") => Some(true),
            _ => None,
        };
        let answer: Option<bool> = output.lines().find_map(says).filter(|_| seconds <= limit.as_secs_f64());
        let is_wrong = answer.zip(case.is_satisfiable).is_some_and(|(answer, label)| answer != label);
        let checking: Option<f64> =
            output.split("checking ").nth(1).and_then(|rest| rest.split(' ').next()?.parse().ok());
        Ok(Attempt {
            solved: answer.filter(|_| !is_wrong).map(|_| seconds),
            is_wrong,
            peak_mb,
            checking_seconds: checking.unwrap_or(0.0),
        })
    }
}
