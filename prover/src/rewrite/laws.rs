//! The laws, as patterns. `=>` rewrites one way and `=` both. Most left sides also match with the
//! operands of `&`, `<->` and `+` swapped, which makes up for most of commutativity.

use anml_kernel::Symbol;
use egg::{ENodeOrVar, Language, Pattern, PatternAst, Rewrite, SymbolLang};

use super::language::{Enode, Operator};

/// Constants, repeats and complements in a conjunction of any width are left to the graph.
pub(super) const CONNECTIVES: &[&str] = &[
    "(& ?A (! (& (! ?A) ?C))) => ?A",
    "(& ?A (! (& ?A ?C))) => (& ?A (! ?C))",
    "(& (! (& ?A ?C)) (! (& ?A (! ?C)))) => (! ?A)",
    "(& (! (& ?A ?C)) (! (& ?A ?D))) => (! (& ?A (! (& (! ?C) (! ?D)))))",
    "(& (! (& ?A (! ?C))) (! (& ?C (! ?A)))) => (<-> ?A ?C)",
    "(<-> ?A ?C) => (& (! (& ?A (! ?C))) (! (& ?C (! ?A))))",
    "(<-> ?A ?A) => true",
    "(<-> ?A (! ?A)) => (! true)",
    "(<-> ?A true) => ?A",
    "(<-> ?A (! true)) => (! ?A)",
];

pub(super) const BOXES: &[&str] = &[
    "(box ?P true) => true",
    "(box ?P (& ?A ?C)) = (& (box ?P ?A) (box ?P ?C))",
    "(box (then ?P ?Q) ?A) = (box ?P (box ?Q ?A))",
    "(box (+ ?P ?Q) ?A) = (& (box ?P ?A) (box ?Q ?A))",
    "(box (test ?A) ?C) => (! (& ?A (! ?C)))",
    "(box (* ?P) (! true)) => (! true)",
    "(& ?A (box ?P (box (* ?P) ?A))) => (box (* ?P) ?A)",
    "(& ?A (box (* ?P) (! (& ?A (! (box ?P ?A)))))) => (box (* ?P) ?A)",
    "(& (! ?A) (box (* ?P) ?A)) => (! true)",
    "(& (! (box ?P ?A)) (box (* ?P) ?A)) => (! true)",
    "(box ?P (halts ?P)) => (halts ?P)",
    "(halts (test (! true))) => true",
    "(:: ?P ?P) => true",
    "(:: ?P (+ ?P ?Q)) => true",
    "(:: ?P (* ?P)) => true",
    "(:: (test (! true)) ?P) => true",
];

/// These are the laws of Kleene algebra with tests.
pub(super) const PROGRAMS: &[&str] = &[
    "(then ?P (test true)) => ?P",
    "(then (test true) ?P) => ?P",
    "(then ?P (test (! true))) => (test (! true))",
    "(then (test (! true)) ?P) => (test (! true))",
    "(+ ?P (test (! true))) => ?P",
    "(+ ?P ?P) => ?P",
    "(then ?P (+ ?Q ?R)) = (+ (then ?P ?Q) (then ?P ?R))",
    "(then (+ ?Q ?R) ?P) = (+ (then ?Q ?P) (then ?R ?P))",
    "(then (test ?A) (test ?C)) => (test (& ?A ?C))",
    "(+ (test ?A) (test ?C)) => (test (! (& (! ?A) (! ?C))))",
    "(* (test ?A)) => (test true)",
    "(* (* ?P)) => (* ?P)",
    "(* (+ (test ?A) ?P)) => (* ?P)",
    "(* (then ?P (* ?P))) => (* ?P)",
    "(then (* ?P) (* ?P)) => (* ?P)",
    "(+ (test ?A) (* ?P)) => (* ?P)",
    "(+ ?P (* ?P)) => (* ?P)",
    "(+ (test true) (then ?P (* ?P))) => (* ?P)",
    "(then ?P (* ?P)) = (then (* ?P) ?P)",
    "(then ?P (* (then ?Q ?P))) = (then (* (then ?P ?Q)) ?P)",
    "(then (* ?P) (* (then ?Q (* ?P)))) => (* (+ ?P ?Q))",
    "(* (then (* ?P) (* ?Q))) => (* (+ ?P ?Q))",
    "(* (+ (* ?P) ?Q)) => (* (+ ?P ?Q))",
];

/// These laws hold for each agent.
pub(super) const BELIEF: &[&str] = &[
    "(B true) => true",
    "(B (! true)) => (! true)",
    "(B (& ?A ?C)) = (& (B ?A) (B ?C))",
    "(B (B ?A)) => (B ?A)",
    "(B (! (B ?A))) => (! (B ?A))",
    "(& (B ?A) (! (B (! ?A)))) => (B ?A)",
    "(B (! (& (B ?A) (! ?C)))) => (! (& (B ?A) (! (B ?C))))",
    "(B (! (& (! (B ?A)) (! ?C)))) => (! (& (! (B ?A)) (! (B ?C))))",
];

/// These fill any graph, so they wait for the second run.
pub(super) const REORDERING: &[&str] = &[
    "(& ?A ?C) => (& ?C ?A)",
    "(& (& ?A ?C) ?D) => (& ?A (& ?C ?D))",
    "(<-> ?A ?C) => (<-> ?C ?A)",
    "(+ ?P ?Q) => (+ ?Q ?P)",
    "(+ (+ ?P ?Q) ?R) => (+ ?P (+ ?Q ?R))",
    "(then (then ?P ?Q) ?R) = (then ?P (then ?Q ?R))",
];

/// Returns the left and the right side of each way in which `law` rewrites. `B` is the belief of
/// `agent`.
pub(super) fn ways(law: &str, agent: Option<Symbol>) -> Vec<[PatternAst<Enode>; 2]> {
    let (left, right): (&str, &str) = law.split_once(" =").expect("a law has two sides");
    let [left, right]: [PatternAst<Enode>; 2] =
        [left, right.trim_start_matches('>')].map(|side| pattern(side, agent));
    let back: Option<[PatternAst<Enode>; 2]> = law.contains(" = ").then(|| [right.clone(), left.clone()]);
    [[left, right]].into_iter().chain(back).collect()
}

fn pattern(text: &str, agent: Option<Symbol>) -> PatternAst<Enode> {
    let operator = |name: &str| match name {
        "true" => Some(Operator::TRUE),
        "!" => Some(Operator::Not),
        "&" => Some(Operator::And),
        "<->" => Some(Operator::Iff),
        "box" => Some(Operator::Box),
        "B" => agent.map(Operator::Believes),
        "halts" => Some(Operator::Halts),
        "::" => Some(Operator::Included),
        "test" => Some(Operator::Test),
        "then" => Some(Operator::Sequence),
        "+" => Some(Operator::Choice),
        "*" => Some(Operator::Star),
        _ => None,
    };
    let parsed: PatternAst<SymbolLang> = text.trim().parse().expect("a law is well formed");
    let convert = |node: &ENodeOrVar<SymbolLang>| match node {
        ENodeOrVar::Var(variable) => ENodeOrVar::Var(*variable),
        ENodeOrVar::ENode(node) => ENodeOrVar::ENode(Enode::new(
            operator(node.op.as_str()).expect("a law has only known operators"),
            node.children(),
        )),
    };
    parsed.iter().map(convert).collect::<Vec<ENodeOrVar<Enode>>>().into()
}

/// Returns `pattern` with the operands of its commutative operators in every order.
fn mirrored(pattern: PatternAst<Enode>) -> Vec<PatternAst<Enode>> {
    let mut all: Vec<PatternAst<Enode>> = vec![pattern.clone()];
    for (index, node) in pattern.iter().enumerate() {
        if let ENodeOrVar::ENode(Enode {
            operator: Operator::And | Operator::Iff | Operator::Choice, ..
        }) = node
        {
            for mut swapped in all.clone() {
                swapped[index.into()].children_mut().reverse();
                all.push(swapped);
            }
        }
    }
    all
}

/// Builds egg's rules. Only a law that shrinks is mirrored, since for the others that is commutativity
/// itself.
pub(super) fn rules(agents: &[Symbol], reorders: bool) -> Vec<Rewrite<Enode, ()>> {
    let general = [CONNECTIVES, BOXES, PROGRAMS].into_iter().flatten().map(|law| (law, None));
    let personal = agents.iter().flat_map(|&agent| BELIEF.iter().map(move |law| (law, Some(agent))));
    let reordering = REORDERING.iter().filter(|_| reorders).map(|law| (law, None));
    let mut rules: Vec<Rewrite<Enode, ()>> = Vec::new();
    for (law, agent) in general.chain(personal).chain(reordering) {
        for [left, right] in ways(law, agent) {
            let shrinks = !reorders && right.len() < left.len() && !law.contains(" = ");
            for left in if shrinks { mirrored(left) } else { vec![left] } {
                let rule: Result<Rewrite<Enode, ()>, String> =
                    Rewrite::new(rules.len().to_string(), Pattern::new(left), Pattern::new(right.clone()));
                rules.push(rule.expect("the right side of a law has no variables of its own"));
            }
        }
    }
    rules
}
