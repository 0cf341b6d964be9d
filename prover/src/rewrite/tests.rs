use anml_elaborate::print::print_formula;
use anml_elaborate::{Goal, Options, read_formula};
use anml_kernel::{Formula, Lemma, Step, Term, Terms};
use anml_syntax::Sources;
use egg::{ENodeOrVar, Language, PatternAst};

use super::congruence::Equal;
use super::language::{Enode, put_together};
use super::{Equivalence, laws, replay, rewrite, simplify};
use crate::budget::{Budget, Limits};
use crate::verdict::derivation::{Derivation, Fact};

/// Reads `formula`, and takes `axiom` for a proved equivalence.
struct Problem {
    kernel: anml_kernel::Theory,
    derivation: Derivation,
    formula: Formula,
    known: Vec<Equivalence>,
}

impl Problem {
    fn new(formula: &str, axiom: &str) -> Self {
        // Under boxes, the two stay apart whatever they are.
        let text = format!("[z]({formula}) & [y]({axiom})");
        let theory = read_formula(&mut Sources::default(), &text, &[], &Options::default()).unwrap();
        let Goal::Valid(both) = theory.claims[0].goal else { panic!("there is no protocol") };
        let mut terms = theory.kernel.terms().clone();
        let boxes: Vec<Formula> = terms.conjuncts(both).unwrap();
        let [formula, axiom] = [0, 1].map(|index| crate::tableau::as_box(&terms, boxes[index]).unwrap().1);
        let kernel = anml_kernel::Theory::new(terms, vec![axiom], Vec::new()).unwrap();
        let mut derivation = Derivation::new(kernel.terms().clone());
        let fact = Fact { formula: axiom, lemma: derivation.add(Step::Axiom(0)) };
        let known = Equivalence::of_fact(&mut derivation, fact)
            .unwrap_or_else(|| Equivalence::truth(&mut derivation, fact));
        Self { kernel, derivation, formula, known: vec![known] }
    }

    fn assert_gives(&mut self, lemma: Lemma, clause: &[Formula]) {
        let proof = self.derivation.proof_of(lemma);
        let lemmas = self.kernel.lemmas(&mut self.derivation.terms, &proof, None, &|| false).unwrap();
        assert!(lemmas.last().unwrap().iter().all(|literal| clause.contains(literal)));
    }

    /// The other side, once the kernel has accepted both lemmas.
    fn checked(&mut self, Equivalence { from, to, forward, backward }: Equivalence) -> String {
        assert_eq!(from, self.formula);
        self.assert_gives(forward, &[!from, to]);
        self.assert_gives(backward, &[!to, from]);
        print_formula(&self.derivation.terms, to)
    }
}

fn simplified(formula: &str, axiom: &str) -> String {
    let mut problem = Problem::new(formula, axiom);
    let budget = Budget::start(Limits::default());
    let found = simplify(&mut problem.derivation, problem.formula, &problem.known, &budget);
    problem.checked(found.unwrap_or_else(|unknown| panic!("{formula}: {unknown}")))
}

fn rewritten(formula: &str, axiom: &str) -> Option<String> {
    let mut problem = Problem::new(formula, axiom);
    let budget = Budget::start(Limits::default());
    let found = rewrite(&mut problem.derivation, problem.formula, problem.known[0], &budget).unwrap();
    found.map(|equivalence| problem.checked(equivalence))
}

fn instance(terms: &mut Terms, pattern: &PatternAst<Enode>) -> Term {
    let mut parts: Vec<Term> = Vec::new();
    for node in pattern {
        let operands: Vec<Term> = node.children().iter().map(|&id| parts[usize::from(id)]).collect();
        parts.push(match node {
            ENodeOrVar::Var(name) if *name.to_string() >= *"?P" => terms.action(&name.to_string()).into(),
            ENodeOrVar::Var(name) => terms.atom(&name.to_string()).into(),
            ENodeOrVar::ENode(node) => put_together(terms, node.operator, &operands),
        });
    }
    *parts.last().unwrap()
}

#[test]
fn the_kernel_accepts_every_law() {
    let mut problem = Problem::new("p", "true");
    let agent = problem.derivation.terms.symbol("i");
    for law in [laws::CONNECTIVES, laws::BOXES, laws::PROGRAMS, laws::BELIEF, laws::REORDERING].concat() {
        let sides = laws::ways(law, Some(agent)).remove(0);
        let [from, to] = sides.map(|side| instance(&mut problem.derivation.terms, &side));
        let budget = Budget::start(Limits::default());
        let mut equal = replay::prove_law(&mut problem.derivation, from, to, &budget).expect(law);
        if from.program().is_some() {
            equal = Equal::congruent(&mut problem.derivation, super::Operator::Halts, &[equal]);
        }
        problem.formula = Equivalence::from(equal).from;
        problem.checked(equal.into());
    }
}

#[test]
fn formulas_get_smaller() {
    for (formula, expected) in [
        ("[(a + b)*]p <-> [a*; (b; a*)*]p", "true"),
        ("[(a + b)*]p <-> [(a*; b)*; a*]p", "true"),
        ("[(b + a)*]p <-> [a*; (b; a*)*]p", "true"),
        ("(a + b)* :: a*; (b; a*)*", "true"),
        ("<a; (b; a)*>p <-> <(a; b)*; a>p", "true"),
        ("p & [a*](p -> [a]p) -> [a*]p", "true"),
        ("p & q & r -> q", "true"),
        ("B_i p -> !B_i !p", "true"),
        ("I_i (p & q) <-> I_i (q & p)", "true"),
        ("[a**; null]p", "[a*]p"),
        ("[(p?; a) + ((!p)?; a)]q", "[a]q"),
        ("<a>p | <a>q", "<a>(p | q)"),
        ("p & q & p & r & q", "p & q & r"),
        ("p & q & p -> r", "p & q -> r"),
        ("B_i B_i !B_i p", "!B_i p"),
        ("B_i B_j B_j p", "B_i B_j p"),
        ("I_i [a + a]B_j B_j p", "I_i [a]B_j p"),
        ("halts(a + a; null)", "halts(a)"),
        ("(a + a :: b; null) & q", "(a :: b) & q"),
        ("[p?]q", "p -> q"),
    ] {
        assert_eq!(simplified(formula, "true"), expected, "{formula}");
    }
}

#[test]
fn what_gains_nothing_stays_as_it_was_written() {
    for formula in ["q & p -> r | s | t", "[a][b]p <-> [b; a]q", "I_i I_i p", "done(a + a) & done((p & p)?)"]
    {
        assert_eq!(simplified(formula, "true"), formula);
    }
}

#[test]
fn known_equivalences_are_used_under_intentions_but_not_in_names() {
    assert_eq!(simplified("I_i (p & q) -> I_i r", "p & q <-> r"), "true");
    assert_eq!(simplified("[a]B_i (q & p)", "r <-> p & q"), "[a]B_i r");
    assert_eq!(simplified("done((p & q)?) & s", "p & q <-> r"), "done((p & q)?) & s");
    assert_eq!(simplified("[a](p -> q) & r", "p -> q"), "r");
}

#[test]
fn rewriting_goes_one_way_and_everywhere() {
    let everywhere = "I_i !p & [(p?; a)*]B_i p & halts(p? + a) & p? :: a & done(p?)";
    let expected = "I_i <b>!q & [(([b]q)?; a)*]B_i [b]q & halts(([b]q)? + a) & (([b]q)? :: a) & done(p?)";
    assert_eq!(rewritten(everywhere, "p <-> [b]q").unwrap(), expected);
    assert_eq!(rewritten("B_i (q & p)", "p & q <-> r").unwrap(), "B_i r");
    assert_eq!(rewritten("I_i [a][b]p", "<a; b>!p <-> r").unwrap(), "I_i !r");
    assert_eq!(rewritten("B_i r & done(p?)", "p <-> r"), None);
}

#[test]
fn rewriting_stops_at_the_limit() {
    let mut problem = Problem::new("B_i p", "p <-> q");
    let budget = Budget::start(Limits { time: std::time::Duration::ZERO, ..Limits::default() });
    assert!(rewrite(&mut problem.derivation, problem.formula, problem.known[0], &budget).is_err());
}

#[test]
fn deep_and_wide_formulas_are_no_trouble() {
    let deep = format!("B_i B_i {}p", "[a]<b>".repeat(2000));
    assert_eq!(simplified(&deep, "true").len(), deep.len() - 4);
    let wide: Vec<String> = (0..600).map(|index| format!("p{}", index % 300)).collect();
    assert_eq!(simplified(&wide.join(" & "), "true"), wide[..300].join(" & "));
}

fn random_formula(random: &mut fastrand::Rng, depth: usize) -> String {
    let operand = |random: &mut fastrand::Rng| random_formula(random, depth - 1);
    match if depth == 0 { 0 } else { random.usize(0..10) } {
        0 => ["p", "q", "!p", "true"][random.usize(0..4)].to_owned(),
        kind @ 1..=4 => {
            format!("({} {} {})", operand(random), ["&", "|", "->", "<->"][kind - 1], operand(random))
        }
        kind @ 5..=7 => format!("{} {}", ["B_i", "!B_i", "I_i"][kind - 5], operand(random)),
        8 => format!("[{}]{}", random_program(random, depth - 1), operand(random)),
        _ => format!("<{}>{}", random_program(random, depth - 1), operand(random)),
    }
}

fn random_program(random: &mut fastrand::Rng, depth: usize) -> String {
    let operand = |random: &mut fastrand::Rng| random_program(random, depth - 1);
    match if depth == 0 { 0 } else { random.usize(0..5) } {
        0 => ["a", "b", "null", "abort"][random.usize(0..4)].to_owned(),
        kind @ 1..=2 => format!("({} {} {})", operand(random), [";", "+"][kind - 1], operand(random)),
        3 => format!("{}*", operand(random)),
        _ => format!("({})?", random_formula(random, depth - 1)),
    }
}

#[test]
fn the_kernel_accepts_what_random_formulas_simplify_to() {
    let mut random = fastrand::Rng::with_seed(4);
    let cases = std::env::var("ANML_RANDOM_CASES").map_or(60, |count| count.parse().unwrap());
    for _ in 0..cases {
        simplified(&random_formula(&mut random, 4), "B_i p <-> [a]q");
    }
}
