//! Work that would outlast a limit, each in another phase, and how soon it ends.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::everyday::counter;
use crate::growth::one_of;
use crate::process::{Measured, anml, measure};

const LIMIT: Duration = Duration::from_secs(120);
const TIMEOUT: [&str; 2] = ["--timeout", "1"];
const MEMORY: [&str; 2] = ["--memory", "100"];

const PIGEONS: &str = "atoms at(1..17, 1..8) theorem !((forall p in 1..17: exists h in 1..8: at(p, h))
    & forall h in 1..8, p in 1..17, q in 1..p - 1, r in 1..q - 1: !(at(p, h) & at(q, h) & at(r, h)))";
const PROTOCOL: &str = "agents G = p[1..15], H = h[1..14] actions take states at(G, H) define closed = true
    rule forall i in G, h in H: !(exists j in G: at(j, h)) <-> [i.take(h)] at(i, h)
    theorem !(forall i in G: exists h in H: at(i, h))";
const SYSTEM: &str = "agents G = c[1..9] agent i in G var x in 0..9 when x < 9 set x = x + 1
    theorem c1.x = 9 -> K_c1 c1.x = 9";
const QUANTIFIERS: &str = "atoms p(1..2000) theorem forall i, j in 1..2000: p(i) -> (p(j) <-> p(i))";

struct Work {
    name: &'static str,
    command: &'static str,
    text: String,
    /// The file has the text so many times. A long string here would count as the memory of every later run.
    repeats: usize,
}

fn endless() -> Vec<Work> {
    let work = |name, command, text| Work { name, command, text, repeats: 1 };
    vec![
        Work { repeats: 5000, ..work("Parsing", "check", "theorem true -> true\n".repeat(1000)) },
        work("Expanding", "check", QUANTIFIERS.to_owned()),
        work("Warnings", "check", one_of(2000, "true") + "theorem true"),
        work("The solver", "check", PIGEONS.to_owned()),
        work("A tactic", "check", format!("{PIGEONS} by {{ auto }}")),
        work("A long path", "check", counter(30, false)),
        work(
            "Nested stars",
            "check",
            format!("atoms p, q actions a theorem {0}(p & q) -> {0}[a*]p", "[a*]".repeat(50_000)),
        ),
        work("A protocol", "check", PROTOCOL.to_owned()),
        work("A system of agents", "check", SYSTEM.to_owned()),
        work("Drawing", "draw --as states", one_of(2000, "true")),
    ]
}

pub fn run(folder: &Path) -> io::Result<()> {
    let path: PathBuf = folder.join("endless.anml");
    let (timeout, memory): (String, String) = (TIMEOUT.join(" "), MEMORY.join(" "));
    println!("| Phase | With `{timeout}` | Memory | With `{memory}` too | Memory |\n|---|---|---|---|---|");
    for Work { name, command, text, repeats } in endless() {
        let mut file = File::create(&path)?;
        (0..repeats).try_for_each(|_| file.write_all(text.as_bytes()))?;
        let limited = |flags: &[&str]| -> io::Result<Measured> {
            measure(anml().args(command.split(' ')).arg(&path).args(TIMEOUT).args(flags), LIMIT)
        };
        println!("| {name} | {} | {} |", limited(&[])?.cells(), limited(&MEMORY)?.cells());
    }
    println!();
    Ok(())
}
