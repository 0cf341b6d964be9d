//! A proof that is open: its tactics so far, and the state after each.

use std::collections::BTreeMap;

use anml_elaborate::Claim;
use anml_prover::tactic::{Notebook, ProofState};

use crate::refusal::Refusal;
use crate::status::Status;

/// Scripts up to this long are written on the theorem's line.
const ONE_LINE: usize = 100;

/// Both are persistent lists, so keeping one costs nothing.
#[derive(Clone)]
pub struct Point {
    pub tactics: anml_prover::tactic::List<String>,
    pub state: ProofState,
}

pub struct Proof {
    pub name: String,
    /// The theorem, up to its script.
    pub head: String,
    pub notebook: Notebook,
    pub present: Point,
    past: Vec<Point>,
    undone: Vec<Point>,
    pub marks: BTreeMap<String, Point>,
}

impl Proof {
    pub fn new(claim: &Claim, notebook: Notebook, state: ProofState) -> Self {
        let present = Point { tactics: Default::default(), state };
        Self {
            name: claim.name.clone(),
            head: format!("theorem {}: {}", claim.title(), claim.statement),
            notebook,
            present,
            past: Vec::new(),
            undone: Vec::new(),
            marks: BTreeMap::new(),
        }
    }

    pub fn goals(&self, are_all_full: bool) -> Vec<String> {
        self.notebook.show(&self.present.state, are_all_full)
    }

    /// A theorem whose script has room for one more tactic and then `}`.
    pub fn unclosed(&self) -> String {
        let tactics: String = self.present.tactics.iter().map(|tactic| format!("  {tactic},\n")).collect();
        format!("{} by {{\n{tactics}", self.head)
    }

    pub fn theorem(&self) -> String {
        let tactics: Vec<&str> = self.present.tactics.iter().map(String::as_str).collect();
        let head: &str = &self.head;
        match format!("{head} by {{ {} }}", tactics.join(", ")) {
            short if short.len() <= ONE_LINE => short,
            _ => format!("{head} by {{\n  {}\n}}", tactics.join(",\n  ")),
        }
    }

    pub fn unfinished(&self, help: &str) -> Refusal {
        Refusal::new(format!("the proof of `{}` is unfinished", self.name), help).with_status(Status::Failed)
    }

    pub fn advance(&mut self, tactic: String, state: ProofState) {
        let mut next = Point { state, ..self.present.clone() };
        next.tactics.push_back(tactic);
        self.go_to(next);
    }

    /// This is one more step for `undo` to take back.
    pub fn go_to(&mut self, point: Point) {
        self.past.push(std::mem::replace(&mut self.present, point));
        self.undone.clear();
    }

    /// `false` if there is nothing to take back.
    pub fn undo(&mut self) -> bool {
        self.past.pop().map(|point| self.undone.push(std::mem::replace(&mut self.present, point))).is_some()
    }

    pub fn redo(&mut self) -> bool {
        self.undone.pop().map(|point| self.past.push(std::mem::replace(&mut self.present, point))).is_some()
    }
}
