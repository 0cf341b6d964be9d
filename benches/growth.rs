//! Jobs at one size and at ten times that, which should cost at most twenty times as much.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use crate::process::{Measured, anml, measure_with_input};

const LIMIT: Duration = Duration::from_secs(120);

/// In a command, these stand for the job's text and its size. The text is on standard input too.
const FILE: &str = "FILE";
const SIZE: &str = "SIZE";

const CHECK: &str = "check FILE --jobs 1";

struct Job {
    name: &'static str,
    size: usize,
    command: &'static str,
    text: fn(usize) -> String,
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|at| line(at) + "\n").collect()
}

fn joined(count: usize, joint: &str, part: impl Fn(usize) -> String) -> String {
    Vec::from_iter((0..count).map(part)).join(joint)
}

fn names(count: usize, stem: &str) -> String {
    joined(count, ", ", |at| format!("{stem}{at}"))
}

fn claims(count: usize) -> String {
    let claim = |at: usize| format!("theorem t{at}: p({at}) & [a*](p({at}) -> [a]p({at})) -> [a*]p({at})");
    format!("atoms p(0..{count})\nactions a\n{}", lines(count, claim))
}

fn axioms(count: usize) -> String {
    lines(count, |at| format!("axiom p{at} -> [a]p{}", at + 1))
}

fn axioms_and_claims(count: usize, claim: fn(usize) -> String) -> String {
    format!("atoms {}\nactions a\n{}{}", names(count + 2, "p"), axioms(count + 1), lines(count, claim))
}

fn frames(count: usize) -> String {
    let framed =
        |at: usize| format!("frame a{at}: reflexive, transitive\ntheorem [a{at}]p -> [a{at}][a{at}]p");
    format!("atoms p\nactions {}\n{}", names(count, "a"), lines(count, framed))
}

fn agents(count: usize) -> String {
    format!("agents G = c[1..{count}]\natoms p, q\ntheorem E_G (p & q) -> E_G p\nnontheorem E_G p -> p\n")
}

fn row(part: &str, length: usize) -> String {
    format!(
        "agents i, j\natoms p, q\nactions a\ntheorem {0}(p & q) -> {0}p\nnontheorem {0}p\n",
        part.repeat(length)
    )
}

fn line_of_states(count: usize) -> String {
    let moves: String = lines(count - 1, |at| format!("rule s{at} <-> [a{0}] (s{0} & !s{at})", at + 1));
    let (states, actions, last) = (names(count, "s"), names(count, "a"), count - 1);
    format!(
        "states {states}\nactions {actions}\ndefine closed = s{last}\nrule start <-> [a0] s0\n{moves}theorem terminates\n"
    )
}

/// Each state has a move in from where `guard` holds, and one out.
pub fn one_of(count: usize, guard: &str) -> String {
    let moves: String =
        lines(count, |at| format!("rule {guard} <-> [in{at}] s{at}\nrule s{at} <-> [out{at}] closed"));
    let (states, ins, outs) = (names(count, "s"), names(count, "in"), names(count, "out"));
    format!(
        "states all, closed, {states}\nactions {ins}, {outs}\nrule all <-> one-of(closed, {states})\n{moves}"
    )
}

fn block(count: usize) -> String {
    let commands: String = lines(count, |at| format!("when x = {at} set x = {}", at + 1));
    format!("agents A\nagent A var x in 0..{count}\n{commands}theorem eventually(A.x = {count})")
}

fn acts(count: usize) -> String {
    format!("agents i, j\n{}", lines(count, |at| format!("message x.m{at}(y, A: formula) requires B_x A")))
}

fn applications(count: usize) -> String {
    let axioms: String = lines(count, |at| format!("axiom x{at}: p{at} -> p{}", at + 1));
    let steps: String = lines(count, |at| format!("apply x{at} to h{at} as h{}", at + 1));
    format!("atoms {}\n{axioms}theorem t: p0 -> p{count} by {{\nintro h0\n{steps}}}", names(count + 1, "p"))
}

fn premises(count: usize) -> String {
    joined(count, " -> ", |at| format!("p{at}")) + " -> p0"
}

fn introductions(count: usize) -> String {
    format!("atoms {}\ntheorem {} by {{\n{}}}", names(count, "p"), premises(count), "intro\n".repeat(count))
}

fn lwb(count: usize) -> String {
    let entry = |at: usize| format!("{}: box(p{at} -> q{at}) -> box p{at} -> box q{at}", at + 1);
    format!("entries\nbegin\n{}end\n", lines(count, entry))
}

fn outline(count: usize) -> String {
    let (uri, text): (&str, String) = ("untitled:outline", format!("atoms {}\n", names(count, "p")));
    let document: Value = json!({ "uri": uri, "languageId": "anml", "version": 1, "text": text });
    let messages: [Value; 6] = [
        json!({ "id": 1, "method": "initialize", "params": { "capabilities": {} } }),
        json!({ "method": "initialized", "params": {} }),
        json!({ "method": "textDocument/didOpen", "params": { "textDocument": document } }),
        json!({ "id": 2, "method": "textDocument/documentSymbol", "params": { "textDocument": { "uri": uri } } }),
        json!({ "id": 3, "method": "shutdown" }),
        json!({ "method": "exit" }),
    ];
    let framed = |mut message: Value| {
        message["jsonrpc"] = "2.0".into();
        format!("Content-Length: {}\r\n\r\n{message}", message.to_string().len())
    };
    messages.map(framed).concat()
}

fn jobs() -> Vec<Job> {
    let job = |name, size, command, text| Job { name, size, command, text };
    vec![
        job("Claims", 1000, CHECK, claims),
        job("The same, with certificates", 200, "check FILE --jobs 1 --certificates proofs", claims),
        job("Axioms, and as many theorems", 100, CHECK, |count| {
            axioms_and_claims(count, |at| format!("theorem p{at} -> [a][a]p{}", at + 2))
        }),
        job("Axioms, and as many countermodels", 100, CHECK, |count| {
            axioms_and_claims(count, |at| format!("nontheorem p{at} -> [a]p{at}"))
        }),
        job("Frames, and as many theorems", 200, CHECK, frames),
        job("Agents", 1000, CHECK, agents),
        job("Nested boxes", 2000, CHECK, |length| row("[a]", length)),
        job("Nested stars", 40, CHECK, |length| row("[a*]", length)),
        job("Nested beliefs", 200, CHECK, |length| row("B_i B_j ", length)),
        job("Nested knowledge", 100, CHECK, |length| row("K_i K_j ", length)),
        job("States in a line", 200, CHECK, line_of_states),
        job("States in a `one-of`", 200, CHECK, |count| one_of(count, "start")),
        job("Commands in a block", 200, CHECK, block),
        job("Contractors, for `one-winner`", 200, "check cnp --only one-winner --set n=SIZE", |_| {
            String::new()
        }),
        job("Contractors, for all of `cnp`", 200, "check cnp --jobs 1 --set n=SIZE", |_| String::new()),
        job("Steps of `apply … to …`", 500, CHECK, applications),
        job("The same, printed by `why`", 500, "why FILE t", applications),
        job("Steps of `intro`", 100, CHECK, introductions),
        job("The same, at the REPL", 100, "repl", |count| {
            format!("prove {}\n{}", premises(count), "intro\n".repeat(count))
        }),
        job("Atoms at the REPL", 100, "repl", |count| lines(count, |at| format!("atoms p{at}"))),
        job("Axioms at the REPL", 100, "repl", axioms),
        job("Theorems at the REPL", 100, "repl", |count| {
            lines(count, |at| format!("theorem p{at} -> p{at}"))
        }),
        job("Entries of an LWB file", 500, "solve FILE --jobs 1", lwb),
        job("Nested `X` in LTL", 1000, "solve FILE --logic LTL", |length| "X ".repeat(length) + "p & G q"),
        job("Steps of a `run`", 200, "run FILE --to closed", line_of_states),
        job("States in a picture", 50, "draw FILE", line_of_states),
        job("Acts in a `table`", 50, "table FILE", acts),
        job("Atoms on one line, in the editor's outline", 2000, "lsp", outline),
    ]
}

impl Job {
    fn run(&self, size: usize, folder: &Path) -> io::Result<Measured> {
        let path: PathBuf = folder.join("grown.anml");
        std::fs::write(&path, (self.text)(size))?;
        let words = self
            .command
            .split(' ')
            .map(|word| word.replace(FILE, "grown.anml").replace(SIZE, &size.to_string()));
        measure_with_input(anml().args(words).current_dir(folder), Some(&path), LIMIT)?.succeeded(self.name)
    }
}

pub fn run(folder: &Path) -> io::Result<()> {
    println!(
        "| Job | n | Time | Memory | Ten times n | Memory | Growth in time |\n|---|---|---|---|---|---|---|"
    );
    for job in jobs() {
        let (small, large): (Measured, Measured) =
            (job.run(job.size, folder)?, job.run(10 * job.size, folder)?);
        let growth: f64 = large.seconds / small.seconds;
        println!("| {} | {} | {} | {} | {growth:.0} |", job.name, job.size, small.cells(), large.cells());
    }
    println!();
    Ok(())
}
