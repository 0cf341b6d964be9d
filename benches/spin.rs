//! Two Contract Nets in Promela, and Spin's search of them.

use std::io;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use crate::process::{Measured, measure};

pub struct Model {
    text: fn(usize) -> String,
    compiler_flags: &'static [&'static str],
    search_flags: &'static [&'static str],
}

/// It is one process, so partial-order reduction has nothing to reduce.
pub const CNP: Model =
    Model { text: cnp, compiler_flags: &["-DNOREDUCE", "-DNOSTUTTER"], search_flags: &["-a"] };
/// Spin looks only for deadlocks and messages left over, with partial-order reduction.
pub const NETWORKED_CNP: Model =
    Model { text: networked_cnp, compiler_flags: &["-DSAFETY"], search_flags: &["-q"] };

pub fn is_installed() -> bool {
    Command::new("spin").arg("-V").output().is_ok()
}

impl Model {
    /// Returns the table's cells for the states, the time and the memory. The time to compile the verifier is left out.
    pub fn search(&self, folder: &Path, size: usize, limit: Duration) -> io::Result<String> {
        std::fs::write(folder.join("model.pml"), (self.text)(size))?;
        let compile: Vec<&str> = [&["cc", "-O2", "-o", "pan", "pan.c"], self.compiler_flags].concat();
        for step in [&["spin", "-a", "model.pml"][..], &compile] {
            let built: Measured = measure(Command::new(step[0]).args(&step[1..]).current_dir(folder), limit)?;
            if built.status != Some(0) {
                return Err(io::Error::other(built.output));
            }
        }
        let search: Measured =
            measure(Command::new(folder.join("pan")).args(self.search_flags).current_dir(folder), limit)?;
        let stored =
            search.output.lines().find_map(|line| Some(line.trim().split_once(" states, stored")?.0));
        let states: &str = stored
            .filter(|_| search.output.contains("errors: 0"))
            .ok_or_else(|| io::Error::other(search.output.clone()))?;
        Ok(format!("{states} | {}", search.cells()))
    }
}

fn joined(size: usize, text: &dyn Fn(usize) -> String, joint: &str) -> String {
    Vec::from_iter((0..size).map(text)).join(joint)
}

/// A deadlock is an invalid end state, and a run that never ends is an acceptance cycle.
fn cnp(size: usize) -> String {
    let each = |text: &dyn Fn(usize) -> String, joint: &str| joined(size, text, joint);
    let some = |state: &str| format!("({})", each(&|at| format!("c[{at}] == {state}"), " || "));
    let proposed: String = some("proposed");
    let accepted: String = some("accepted");
    let mut moves: Vec<String> = vec![
        format!("phase == 0 -> phase = cfped; {}", each(&|at| format!("c[{at}] = called"), "; ")),
        format!("phase == cfped && {proposed} -> phase = deliberating"),
        format!("phase == cfped && !{proposed} -> phase = unanswered"),
        format!("phase == deliberating && !{proposed} -> phase = executing"),
        format!("phase == executing && !{accepted} -> phase = completed"),
        "phase == cfped || phase == deliberating || phase == executing -> phase = cancelled".to_owned(),
    ];
    let answers: [(&str, &str, [&str; 2]); 3] = [
        ("cfped", "called", ["proposed", "refused"]),
        ("deliberating", "proposed", ["accepted", "rejected"]),
        ("executing", "accepted", ["informed", "failed"]),
    ];
    for (at, (phase, from, outcomes)) in (0..size).flat_map(|at| answers.map(|answer| (at, answer))) {
        moves.extend(outcomes.map(|to| format!("phase == {phase} && c[{at}] == {from} -> c[{at}] = {to}")));
    }
    let moves: String = moves.iter().map(|made| format!("  :: d_step {{ {made} }}\n")).collect();
    format!(
        "mtype = {{ cfped, deliberating, executing, completed, unanswered, cancelled,\n\
         called, proposed, refused, accepted, rejected, informed, failed }}\n\
         mtype phase, c[{size}]\n\
         active proctype net() {{\naccept: end: do\n{moves}  \
         :: d_step {{ timeout && phase != completed && phase != unanswered && phase != cancelled -> assert(false) }}\n  od\n}}\n"
    )
}

/// `xr` and `xs` say that a channel has one reader and one writer, which the reduction needs to know.
fn networked_cnp(size: usize) -> String {
    let each = |text: &dyn Fn(usize) -> String, joint: &str| joined(size, text, joint);
    let channels: String =
        each(&|at| format!("chan down{at} = [2] of {{ mtype }}\nchan up{at} = [2] of {{ mtype }}\n"), "");
    let owned: String = each(&|at| format!("xs down{at}; xr up{at}"), "; ");
    let calls: String = each(&|at| format!("down{at}!cfp; c[{at}] = awaited"), "; ");
    let none_hired: String = each(&|at| format!("c[{at}] != hired"), " && ");
    let all_settled: String = each(&|at| format!("c[{at}] == settled"), " && ");
    let moves_for = |at: usize| {
        format!(
            "  :: d_step {{ up{at}?refuse -> c[{at}] = settled }}\n\
             :: d_step {{ up{at}?propose -> c[{at}] = (deciding -> late : bid) }}\n\
             :: d_step {{ deciding && c[{at}] == bid && {none_hired} -> down{at}!accept; c[{at}] = hired }}\n\
             :: d_step {{ deciding && c[{at}] == bid || c[{at}] == late -> down{at}!reject; c[{at}] = settled }}\n\
             :: d_step {{ up{at}?inform -> c[{at}] = settled }}\n\
             :: d_step {{ up{at}?failure -> c[{at}] = settled }}\n"
        )
    };
    let moves: String = each(&moves_for, "");
    let contractor = |at: usize| {
        format!(
            "active proctype contractor{at}() {{\n  xr down{at}; xs up{at};\n  down{at}?cfp;\n\
             if\n  :: up{at}!refuse\n  :: up{at}!propose;\n\
             if :: down{at}?reject :: down{at}?accept; if :: up{at}!inform :: up{at}!failure fi fi\n  fi;\n\
             end: false\n}}\n"
        )
    };
    let contractors: String = each(&contractor, "");
    format!(
        "mtype = {{ cfp, propose, refuse, accept, reject, inform, failure, awaited, bid, late, hired, settled }}\n\
         {channels}\
         active proctype manager() {{\n  bool deciding; mtype c[{size}]; {owned};\n  d_step {{ {calls} }};\n\
         do\n  :: d_step {{ !deciding -> deciding = true }}\n{moves}  :: deciding && {all_settled} -> break\n  od\n}}\n{contractors}"
    )
}
