//! Families of formulas that need no outside files.

use std::io;
use std::path::{Path, PathBuf};

use fastrand::Rng;

use super::Case;

fn joined(joint: &str, parts: impl Iterator<Item = String>) -> String {
    format!("({})", Vec::from_iter(parts).join(joint))
}

/// One more pigeon than holes, in the worlds that a diamond reaches. It is unsatisfiable.
fn pigeons(holes: usize) -> String {
    let sits = |pigeon: usize, hole: usize| format!("[r1]p{}", pigeon * holes + hole);
    let housed = (0..=holes).map(|pigeon| joined(" | ", (0..holes).map(|hole| sits(pigeon, hole))));
    let pairs = (0..=holes)
        .flat_map(|one| (0..one).flat_map(move |other| (0..holes).map(move |hole| (one, other, hole))));
    let apart = pairs.map(|(one, other, hole)| format!("~({} & {})", sits(one, hole), sits(other, hole)));
    format!("<r1>{}", joined(" & ", housed.chain(apart)))
}

/// After Halpern and Moses: every model has a binary tree of this depth. It is satisfiable.
fn branching(depth: usize) -> String {
    let level = |at: usize| {
        let kept = (0..at).map(|bit| format!("(p{bit} -> [r1]p{bit}) & (~p{bit} -> [r1]~p{bit})"));
        format!("{}{}", "[r1]".repeat(at), joined(" & ", kept.chain([format!("<r1>p{at} & <r1>~p{at}")])))
    };
    joined(" & ", (0..depth).map(level))
}

/// A denied instance of a law, whose atom is replaced by a formula of this depth. It is unsatisfiable.
fn denied(law: &str, depth: usize) -> String {
    let grown: String = (0..depth).fold("p0".to_owned(), |inner, at| format!("<r1>(p{at} | [r1]{inner})"));
    format!("~({})", law.replace('A', &grown))
}

/// A random clause of three literals, each an atom or a box over such a clause.
fn clause(rng: &mut Rng, depth: usize) -> String {
    let literal = |_| {
        let sign: &str = if rng.bool() { "~" } else { "" };
        if depth > 0 && rng.bool() {
            format!("{sign}[r1]{}", clause(rng, depth - 1))
        } else {
            format!("{sign}p{}", rng.usize(..4))
        }
    };
    joined(" | ", (0..3).map(literal))
}

pub fn write(folder: &Path) -> io::Result<Vec<Case>> {
    let mut rng = Rng::with_seed(1);
    let mut formulas: Vec<(&str, &str, Option<bool>, String)> = Vec::new();
    formulas.extend([5, 7, 9, 14, 20].map(|holes| ("pigeons", "K", Some(false), pigeons(holes))));
    formulas.extend([8, 11, 14, 17, 30].map(|depth| ("branching", "K", Some(true), branching(depth))));
    formulas.extend(
        [40, 80, 120, 160]
            .map(|count| ("random", "K", None, joined(" & ", (0..count).map(|_| clause(&mut rng, 2))))),
    );
    for (logic, law) in [
        ("KT", "[r1][r1]A -> <r1>A"),
        ("S4", "[r1]<r1>[r1]<r1>A <-> [r1]<r1>A"),
        ("KD45", "<r1>[r1]A <-> [r1]A"),
    ] {
        formulas.extend([10, 100, 400].map(|depth| ("laws", logic, Some(false), denied(law, depth))));
    }
    let case = |(at, (suite, logic, is_satisfiable, text)): (usize, (&str, &str, Option<bool>, String))| {
        let file: PathBuf = folder.join(format!("{suite}-{at}.intohylo"));
        std::fs::write(&file, format!("begin\n{text}\nend\n"))?;
        Ok(Case { suite: suite.to_owned(), file, entry: None, logic: logic.to_owned(), is_satisfiable })
    };
    formulas.into_iter().enumerate().map(case).collect()
}
