//! Seeded random protocols, with the symbolic methods alone against a naive explorer.

use std::collections::BTreeSet;
use std::time::Duration;

use anml_elaborate::{Goal, Options, Origin, Theory, read_theory};
use anml_kernel::{Formula, Node, Program, ProgramNode, System, Terms};
use anml_syntax::Sources;
use fastrand::Rng;
use indexmap::IndexSet;

use super::engine::Engine;
use crate::Limits;
use crate::budget::Budget;
use crate::verdict::derivation::Derivation;

const ACTIONS: [&str; 3] = ["a", "b", "c"];

struct Writer {
    random: Rng,
    /// With many, some formulas are wide, though only the first few members ever act.
    members: usize,
}

impl Writer {
    fn pick(&mut self, options: &[&str]) -> String {
        options[self.random.usize(..options.len())].to_owned()
    }

    fn state(&mut self, member: &str) -> String {
        self.pick(&["p", "q", "r", "s", "closed", "x(#)", "y(#)", "z(#)"]).replace('#', member)
    }

    fn literal(&mut self, member: &str) -> String {
        let state = match self.random.u32(..8) {
            0 => self.pick(&["x", "y", "z", "phase", "(forall j in A: x(j) | y(j))"]),
            _ => self.state(member),
        };
        format!("{}{state}", self.pick(&["", "", "!"]))
    }

    fn condition(&mut self, member: &str) -> String {
        let first = self.literal(member);
        let second = self.literal(member);
        let third = self.literal(member);
        match self.random.u32(..6) {
            0 => first,
            1 => format!("({first} | {second})"),
            2 => format!("({first} & ({second} | {third}))"),
            3 => format!("({first} & {second} & {third})"),
            _ => format!("({first} & {second})"),
        }
    }

    fn program(&mut self, depth: u32) -> String {
        match self.random.u32(..if depth == 0 { 3 } else { 8 }) {
            0 | 1 => self.pick(&ACTIONS),
            2 => "step".to_owned(),
            3 => "step*".to_owned(),
            4 => format!("({}; {})", self.program(depth - 1), self.program(depth - 1)),
            5 => format!("({} + {})", self.program(depth - 1), self.program(depth - 1)),
            6 => format!("(({})?; {})*", self.formula(0), self.program(depth - 1)),
            _ => format!("({})*", self.program(depth - 1)),
        }
    }

    fn formula(&mut self, depth: u32) -> String {
        match self.random.u32(..if depth == 0 { 2 } else { 10 }) {
            0 => self.literal("c1"),
            1 => format!("!{}", self.condition("c2")),
            2..=4 => format!("[{}]{}", self.program(2), self.formula(depth - 1)),
            5 => format!("<{}>{}", self.program(1), self.formula(depth - 1)),
            6 => format!("({} & {})", self.formula(depth - 1), self.formula(depth - 1)),
            7 => format!("eventually({})", self.formula(0)),
            _ => format!("({} -> {})", self.condition("c1"), self.formula(depth - 1)),
        }
    }

    fn theory(&mut self) -> String {
        let mut text = format!(
            "agents G = c[1..{}], A = {{c1, c2}} actions a, b, c states phase, p, q, r, s, closed, own(G), x(G), y(G), z(G)
            rule phase <-> one-of(p, q, closed) rule start <-> [a] p | [b] (q & x(A)) | [c] (r & y(c1))\n",
            self.members
        );
        if self.random.bool() {
            text += "rule forall i in G: own(i) <-> one-of(x(i), y(i), z(i))\n";
        }
        for _ in 0..self.random.u32(2..8) {
            let from = self.state("i");
            let to = self.state("i");
            let action = self.pick(&ACTIONS);
            let guard = if self.random.bool() { self.literal("i") } else { self.condition("i") };
            let undone =
                if from == to || self.random.u32(..6) == 0 { String::new() } else { format!(" & !{from}") };
            text += &format!("rule forall i in A: {from} & {guard} <-> [{action}] ({to}{undone})\n");
        }
        text += "theorem well-defined theorem halts(step) theorem deadlock-free theorem can-close\n";
        text += &format!("theorem reachable({}) theorem !{}\n", self.condition("c1"), self.condition("c2"));
        (0..6).fold(text, |text, _| text + &format!("theorem {}\n", self.formula(3)))
    }
}

type Set = BTreeSet<usize>;

/// All the reachable states, with the sets that formulas hold in by plain fixed points.
struct Naive<'a> {
    terms: &'a Terms,
    states: IndexSet<BTreeSet<Formula>>,
    edges: Vec<(usize, Program, usize)>,
}

impl<'a> Naive<'a> {
    fn new(terms: &'a Terms, system: &System) -> Self {
        let mut naive = Self { terms, states: IndexSet::from([BTreeSet::new()]), edges: Vec::new() };
        let mut from = 0;
        while let Some(state) = naive.states.get_index(from).cloned() {
            for rule_move in system.moves().iter().filter(|rule_move| holds(terms, rule_move.guard, &state)) {
                let mut next = state.clone();
                for write in &rule_move.writes {
                    if holds(terms, write.value, &state) {
                        next.insert(write.bit)
                    } else {
                        next.remove(&write.bit)
                    };
                }
                let to = naive.states.insert_full(next).0;
                naive.edges.push((from, rule_move.action, to));
            }
            from += 1;
        }
        naive
    }

    fn not(&self, set: &Set) -> Set {
        (0..self.states.len()).filter(|state| !set.contains(state)).collect()
    }

    fn extension(&self, formula: Formula) -> Set {
        let set = match *self.terms.node(formula) {
            _ if !self.terms.is_modal(formula) => (0..self.states.len())
                .filter(|&index| holds(self.terms, formula.unsigned(), &self.states[index]))
                .collect(),
            Node::And(ref parts) => self.not(&parts.iter().flat_map(|&part| self.extension(!part)).collect()),
            Node::Box(program, body) => self.not(&self.before(program, &self.extension(!body))),
            Node::Halts(program) => {
                self.not(&fixed_point(self.not(&Set::new()), |set| self.before(program, set)))
            }
            _ => unreachable!(),
        };
        if formula.is_negated() { self.not(&set) } else { set }
    }

    fn before(&self, program: Program, set: &Set) -> Set {
        match *self.terms.program_node(program) {
            ProgramNode::Test(test) => &self.extension(test) & set,
            ProgramNode::Sequence(first, second) => self.before(first, &self.before(second, set)),
            ProgramNode::Choice(ref options) => {
                options.iter().flat_map(|&option| self.before(option, set)).collect()
            }
            ProgramNode::Star(repeated) => fixed_point(set.clone(), |set| set | &self.before(repeated, set)),
            ref node => {
                let fits = |edge: &&(usize, Program, usize)| *node == ProgramNode::Step || edge.1 == program;
                self.edges
                    .iter()
                    .filter(fits)
                    .filter(|edge| set.contains(&edge.2))
                    .map(|edge| edge.0)
                    .collect()
            }
        }
    }
}

fn holds(terms: &Terms, formula: Formula, state: &BTreeSet<Formula>) -> bool {
    formula.is_negated()
        != match terms.node(formula) {
            Node::And(parts) => parts.iter().all(|&part| holds(terms, part, state)),
            node => *node == Node::True || state.contains(&formula.unsigned()),
        }
}

fn fixed_point(set: Set, next: impl Fn(&Set) -> Set) -> Set {
    let further = next(&set);
    if further == set { set } else { fixed_point(further, next) }
}

/// The kernel's verdict on what the symbolic methods find, if they find anything.
fn by_reasoning(theory: &Theory, goal: Formula, text: &str) -> Option<bool> {
    let budget = Budget::start(Limits { time: Duration::MAX, ..Limits::default() });
    let mut engine = Engine::new(theory, &budget).unwrap();
    let mut derivation = Derivation::new(theory.kernel.terms().clone());
    let outcome = engine.parts(&mut derivation).decide(goal).expect(text)?;
    let lemma = engine.conclude(&mut derivation, goal, &outcome);
    Some(engine.judge(&mut derivation, goal, lemma).expect(text).is_ok())
}

#[test]
fn the_symbolic_methods_agree_with_a_naive_explorer() {
    let cases: u64 = std::env::var("ANML_RANDOM_CASES").map_or(120, |cases| cases.parse().unwrap());
    let mut verdicts = [0, 0];
    let mut undecided = 0;
    for seed in 0..cases {
        let text =
            Writer { random: Rng::with_seed(seed), members: if seed % 2 == 0 { 2 } else { 12 } }.theory();
        let origin = Origin::Text { name: "random".to_owned(), text: text.clone() };
        let theory = read_theory(&mut Sources::default(), &origin, &Options::default()).expect(&text);
        let naive = Naive::new(theory.kernel.terms(), theory.kernel.system().unwrap());
        for claim in &theory.claims {
            let Goal::Reachable(goal) = claim.goal else { continue };
            let text = format!("seed {seed}, {}, in\n{text}", claim.statement);
            let expected = naive.extension(!goal).is_empty();
            let word = crate::check(&theory, claim, Limits::default()).verdict.word();
            assert_eq!(word, if expected { "proved" } else { "refuted" }, "{text}");
            match by_reasoning(&theory, goal, &text) {
                Some(verdict) => {
                    assert_eq!(verdict, expected, "{text}");
                    verdicts[usize::from(verdict)] += 1;
                }
                None => {
                    assert!(theory.kernel.terms().is_modal(goal), "they are complete for invariants: {text}");
                    undecided += 1;
                }
            }
        }
    }
    assert!(verdicts.iter().all(|&count| count > 2 * undecided), "{verdicts:?} decided, {undecided} not");
}

/// Rules with variables beside blocks that hear a broadcast, start in several ways, and count.
fn theory_with_agents(random: &mut Rng) -> String {
    let mut pick = |options: &[&str]| options[random.usize(..options.len())].to_owned();
    let facts = ["keen(i)", "!keen(i)", "x < 2", "x = n", "n > 0", "open", "!flag", "flag", "true", "true"];
    let settings = ["flag = !flag", "x = (x + 1) % 4", "x = n", "flag = keen(i)", "x = 3 - x", "flag = true"];
    let mut text = format!(
        "agents M, G = c[1..2] atoms keen(G), p actions call, yes, no states open, closed var n in 0..3
         rule !open & !closed <-> [M.call(G)](open & n := {})
         rule forall i in G: open & n < 3 <-> [i.yes(M)](n := n + 1) | [i.no(M)]({})
         {}
         agent i in G {} knows keen(i) var x in 0..3, flag\n",
        pick(&["0", "1", "n"]),
        pick(&["closed & !open", "!open", "true"]),
        pick(&["", "", "axiom keen(c1) -> p", "axiom one-of(keen(c1), keen(c2))"]),
        pick(&["", "enforced"]),
    );
    for _ in 0..3 {
        let head = pick(&["on call if", "on call if", "on start if", "when"]);
        let action = pick(&["do i.yes(M)", "do i.no(M)", ""]);
        text += &format!("{head} {} & {} {action} set {}\n", pick(&facts), pick(&facts), pick(&settings));
    }
    text += "when x < 3 & flag set x = x + 1\ntheorem halts(step) theorem can-close\n";
    let facts = [
        "keen(c1)",
        "keen(c2)",
        "c1.x = 2",
        "c2.x > n",
        "c1.flag",
        "!c2.flag",
        "closed",
        "n = 3",
        "done(c1.no(M))",
    ];
    for _ in 0..6 {
        let form = pick(&["!", "!", "[M.call(G)]", "[step*]", "[step; step]!", "<step>"]);
        text += &format!("theorem {} & {} -> {form}({})\n", pick(&facts), pick(&facts), pick(&facts));
    }
    text
}

#[test]
fn the_symbolic_methods_agree_with_the_list_of_states_on_agents() {
    let cases: u64 = std::env::var("ANML_RANDOM_CASES").map_or(60, |cases| cases.parse().unwrap());
    let (mut verdicts, mut undecided) = ([0, 0], 0);
    for seed in 0..cases {
        let text = theory_with_agents(&mut Rng::with_seed(seed));
        let origin = Origin::Text { name: "random".to_owned(), text: text.clone() };
        let theory = read_theory(&mut Sources::default(), &origin, &Options::default()).expect(&text);
        for claim in &theory.claims {
            let text = format!("seed {seed}, {}, in\n{text}", claim.statement);
            let word = crate::check(&theory, claim, Limits::default()).verdict.word();
            match by_reasoning(theory.of(claim), claim.goal.formula(), &text) {
                Some(verdict) => {
                    assert_eq!(word, if verdict { "proved" } else { "refuted" }, "{text}");
                    verdicts[usize::from(verdict)] += 1;
                }
                None => undecided += 1,
            }
        }
    }
    assert!(verdicts.iter().all(|&count| count > 2 * undecided), "{verdicts:?} decided, {undecided} not");
}

/// A manager and some members, with loops, fairness, and claims about time.
fn theory_with_fairness(random: &mut Rng, members: usize) -> String {
    let mut pick = |options: &[&str]| options[random.usize(..options.len())].to_owned();
    let mut text = format!(
        "agents M, G = c[1..{members}] actions go, a0, a1, a2, a3, b0, b1, b2, b3
        states talk, s0, s1, s2, closed, busy(G), t0(G), t1(G), t2(G)
        rule talk <-> one-of(s0, s1, s2, closed)
        rule forall i in G: busy(i) <-> one-of(t0(i), t1(i), t2(i))
        rule start <-> [M.go] (s0 & t0(G))\n"
    );
    for number in 0..4 {
        let (from, guard) = (number % 3, pick(&["true", "true", "true", "!t0", "t1", "!t2"]));
        text += &format!(
            "rule s{from} & {guard} <-> [M.a{number}] {}\n",
            pick(&["s0", "s1", "s2", "s2", "closed"])
        );
        let (guard, to) = (pick(&["!closed", "!closed", "s0", "s1", "!t2"]), pick(&["t0", "t1", "t2"]));
        text += &format!("rule forall i in G: {guard} & t{from}(i) <-> [i.b{number}] {to}(i)\n");
        let keyword = pick(&["fair", "fair", "fair", "strongly-fair", "strongly-fair", "optional"]);
        let named =
            pick(&["M", "M.a#", "M.a#", "forall i in G: i", "forall i in G: i.b#", "any i in G: i.b#"]);
        text += &format!("{keyword} {}\n", named.replace('#', &number.to_string()));
    }
    text += "theorem terminates\n";
    let facts =
        ["s0", "!s0", "s1", "!s1", "closed", "!t0(c1)", "t1(c1)", "!t2(c2)", "t2", "does(M)", "does(c1.b1)"];
    let forms = [
        "eventually(A)",
        "eventually(A | B)",
        "until(A, B)",
        "eventually(always(A))",
        "always(eventually(A)) -> always(eventually(B))",
        "always(A) -> eventually(B)",
        "eventually(A) -> always(B -> next(A))",
        "always(A -> eventually(B)) -> eventually(closed)",
        "next(unless(A, always(B)))",
    ];
    for _ in 0..8 {
        let claim = pick(&forms).replace('A', &pick(&facts)).replace('B', &pick(&facts));
        text += &format!("theorem {} -> ({claim})\n", pick(&["start", "s0", "s1", "t1(c1)"]));
    }
    text + &format!("theorem start -> some-run(always(eventually({})))\n", pick(&facts))
}

#[test]
fn the_symbolic_methods_agree_with_the_list_of_states_on_fair_runs() {
    let cases: u64 = std::env::var("ANML_RANDOM_CASES").map_or(40, |cases| cases.parse().unwrap());
    let (mut verdicts, mut undecided) = ([0, 0], 0);
    for seed in 0..cases {
        let text = theory_with_fairness(&mut Rng::with_seed(seed), 2 + seed as usize % 2);
        let origin = Origin::Text { name: "random".to_owned(), text: text.clone() };
        let theory = read_theory(&mut Sources::default(), &origin, &Options::default()).expect(&text);
        for claim in &theory.claims {
            let text = format!("seed {seed}, {}, in\n{text}", claim.statement);
            let word = crate::check(&theory, claim, Limits::default()).verdict.word();
            match by_reasoning(&theory, claim.goal.formula(), &text) {
                Some(verdict) => {
                    assert_eq!(word, if verdict { "proved" } else { "refuted" }, "{text}");
                    verdicts[usize::from(verdict)] += 1;
                }
                None => undecided += 1,
            }
        }
    }
    assert!(verdicts.iter().all(|&count| count > 5 * undecided), "{verdicts:?} decided, {undecided} not");
}
