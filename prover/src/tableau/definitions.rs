//! What each formula obliges a world to satisfy, as clauses with their lemmas.
//!
//! Nested conjunctions and disjunctions are flattened, and boxes over one program that stand side
//! by side become one box. A thousand `[a][a]…` conjuncts thus cost a world one literal.

use std::rc::Rc;

use anml_kernel::{Formula, Lemma, Node, Program, ProgramNode, Step, Symbol, Terms, deep};
use rustc_hash::{FxHashMap, FxHashSet};

use super::scope::Scope;
use crate::verdict::derivation::Derivation;

/// Where the formula holds, one of `options` does.
pub(super) struct Obligation {
    pub(super) options: Box<[Formula]>,
    pub(super) lemma: Lemma,
}

/// One way for a compound box to fail: `guard` holds, and `target` fails.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) guard: Option<Formula>,
    pub(super) target: Formula,
}

/// Returns the edges of a box over a test, a sequence, a choice or a star.
pub(super) fn edges(terms: &mut Terms, compound: Formula) -> Vec<Edge> {
    match terms.conjuncts(compound) {
        Some(targets) => targets.into_iter().map(|target| Edge { guard: None, target }).collect(),
        None => {
            let denial: Vec<Formula> = terms.conjuncts(!compound).expect("a box over a test");
            vec![Edge { guard: Some(denial[0]), target: !denial[1] }]
        }
    }
}

/// Returns the program and body of a box that is not negated.
pub(crate) fn as_box(terms: &Terms, formula: Formula) -> Option<(Program, Formula)> {
    match *terms.node(formula) {
        Node::Box(program, body) if !formula.is_negated() => Some((program, body)),
        _ => None,
    }
}

/// Is like `as_box`, but takes a belief for a box too.
pub(super) fn as_true_box(terms: &mut Terms, formula: Formula) -> Option<(Program, Formula)> {
    if formula.is_negated() { None } else { terms.unboxed(formula) }
}

fn is_conjunction(terms: &Terms, formula: Formula) -> bool {
    !formula.is_negated() && matches!(terms.node(formula), Node::And(_) | Node::True)
}

/// What `halts(P)` asks of a world besides `[P]halts(P)`.
#[derive(Clone, Copy, Default)]
pub(super) enum Ending {
    /// Some run ends. That is often enough to make a model right.
    #[default]
    OfSomeRun,
    /// Every run ends within so many rounds. No proof can rest on that.
    Within(u32),
    Unasked,
}

#[derive(Default)]
pub(super) struct Definitions {
    pub(super) scope: Scope,
    /// Some context has a true `halts`.
    pub(super) has_halts: bool,
    pub(super) ending: Ending,
    /// A believed world may have more beliefs than its cluster. Clashes are still proofs, but worlds make no model.
    pub(super) is_lax: bool,
    /// These formulas are taken for atoms.
    pub(super) opaque: Vec<Formula>,
    obligations: FxHashMap<Formula, Rc<[Obligation]>>,
    starred: FxHashMap<Formula, bool>,
}

impl Definitions {
    /// Tells whether `formula` is a box whose failure could be put off for ever: its program has a star
    /// outside tests, or its body is such a box.
    pub(super) fn is_starred(&mut self, terms: &Terms, formula: Formula) -> bool {
        let (has_star, body): (bool, Formula) = match *terms.node(formula) {
            _ if formula.is_negated() => return false,
            Node::Box(program, body) => (terms.has_star(program), body),
            Node::Believes(_, body) if self.scope.is_two_way => (false, body),
            _ => return false,
        };
        if let Some(&known) = self.starred.get(&formula) {
            return known;
        }
        let starred = has_star || deep(|| self.is_starred(terms, body));
        self.starred.insert(formula, starred);
        starred
    }

    /// Tells whether `formula` is a false starred box over one step, which puts its failure off.
    pub(super) fn is_eventuality(&mut self, terms: &Terms, formula: Formula) -> bool {
        !matches!(*terms.node(formula), Node::Box(program, _) if !terms.is_relation(program))
            && self.is_starred(terms, !formula)
    }

    /// Forgets what depends on the scope.
    pub(super) fn change_scope(&mut self, scope: Scope) {
        self.scope = scope;
        self.starred.clear();
    }

    /// Returns what a compound formula obliges a world to hold, or `None` for an atom, a belief or a
    /// box over a relation.
    pub(super) fn obligations(
        &mut self,
        derivation: &mut Derivation,
        formula: Formula,
    ) -> Option<Rc<[Obligation]>> {
        match *derivation.terms.node(formula) {
            _ if self.opaque.contains(&formula) => return None,
            Node::True | Node::And(_) | Node::Halts(_) => {}
            Node::Box(program, _) if !derivation.terms.is_relation(program) => {}
            _ => return None,
        }
        let obligations = self.obligations.entry(formula);
        Some(Rc::clone(obligations.or_insert_with(|| define(derivation, formula, self.ending).into())))
    }

    /// Returns the agent's beliefs that unfolding `roots`, true or false, can reach in the same world.
    pub(super) fn beliefs_within(
        &mut self,
        derivation: &mut Derivation,
        agent: Symbol,
        roots: Vec<Formula>,
    ) -> Vec<Formula> {
        let mut pending: Vec<Formula> = roots;
        let mut seen: FxHashSet<Formula> = FxHashSet::default();
        let mut beliefs: Vec<Formula> = Vec::new();
        while let Some(formula) = pending.pop() {
            if !derivation.terms.is_modal(formula) || !seen.insert(formula.unsigned()) {
                continue;
            }
            if matches!(*derivation.terms.node(formula), Node::Believes(owner, _) if owner == agent) {
                beliefs.push(formula.unsigned());
            }
            for obligations in
                [formula, !formula].map(|signed| self.obligations(derivation, signed)).iter().flatten()
            {
                pending.extend(obligations.iter().flat_map(|obligation| &obligation.options));
            }
        }
        beliefs
    }
}

fn define(derivation: &mut Derivation, formula: Formula, ending: Ending) -> Vec<Obligation> {
    if is_conjunction(&derivation.terms, formula) {
        return define_conjunction(derivation, formula);
    }
    if is_conjunction(&derivation.terms, !formula) {
        return vec![disjunction(derivation, formula, formula, None)];
    }
    let Some(conjuncts) = derivation.terms.conjuncts(formula) else {
        let denied: Vec<Formula> = derivation.terms.conjuncts(!formula).expect("one sign is a conjunction");
        return vec![Obligation {
            options: denied.into_iter().map(|denial| !denial).collect(),
            lemma: derivation.join(!formula),
        }];
    };
    let unit = |(index, conjunct): (usize, Formula)| Obligation {
        options: [conjunct].into(),
        lemma: derivation.split(formula, index),
    };
    let mut obligations: Vec<Obligation> = conjuncts.into_iter().enumerate().map(unit).collect();
    if let Node::Halts(program) = *derivation.terms.node(formula) {
        obligations.extend(match ending {
            Ending::Unasked => None,
            Ending::OfSomeRun => Some(reaches_a_dead_end(derivation, program)),
            Ending::Within(rounds) => {
                let soon: Formula =
                    (0..rounds).fold(Formula::FALSE, |later, _| derivation.terms.boxed(program, later));
                Some(Obligation { options: [soon].into(), lemma: derivation.promise() })
            }
        });
    }
    obligations
}

/// Proves `halts(P) ⊢ <P*>[P]false`. Unfolding alone would let a world that halts lie on a loop.
fn reaches_a_dead_end(derivation: &mut Derivation, program: Program) -> Obligation {
    let stuck = derivation.terms.boxed(program, Formula::FALSE);
    let star = derivation.terms.program(ProgramNode::Star(program));
    let ends = derivation.terms.diamond(star, stuck);
    let ends_next = derivation.terms.boxed(program, ends);
    let excluded_middle: Lemma = derivation.resolve([ends, !ends], []);
    let mut premises: Vec<Lemma> = derivation.splits(!ends);
    premises.push(derivation.boxed(program, Formula::FALSE, excluded_middle));
    let premise: Lemma = derivation.resolve([!ends_next, ends], premises);
    Obligation {
        options: [ends].into(),
        lemma: derivation.add(Step::Halting { program, conclusion: ends, premise }),
    }
}

fn define_conjunction(derivation: &mut Derivation, formula: Formula) -> Vec<Obligation> {
    // This maps each part to its lemma `formula ⊢ part`.
    let mut lemmas: FxHashMap<Formula, Lemma> = FxHashMap::default();
    let mut parts: Vec<Formula> = Vec::new();
    let mut pending: Vec<Formula> = vec![formula];
    while let Some(conjunction) = pending.pop() {
        let reached: Option<Lemma> = lemmas.get(&conjunction).copied();
        for (index, part) in derivation.terms.conjuncts(conjunction).into_iter().flatten().enumerate() {
            lemmas.entry(part).or_insert_with(|| {
                if is_conjunction(&derivation.terms, part) {
                    pending.push(part)
                } else {
                    parts.push(part)
                }
                let split: Lemma = derivation.split(conjunction, index);
                reached.map_or(split, |reached| derivation.resolve([!formula, part], [reached, split]))
            });
        }
    }
    let mut obligations: Vec<Obligation> = Vec::new();
    for merger in merge_boxes(&mut derivation.terms, &mut parts) {
        let joined: Lemma = derivation.join(merger.body);
        let mut premises: Vec<Lemma> = merger.boxes.iter().map(|part| lemmas[part]).collect();
        premises.push(derivation.boxed(merger.program, merger.body, joined));
        let lemma = derivation.resolve([!formula, merger.merged], premises);
        obligations.push(Obligation { options: [merger.merged].into(), lemma });
    }
    for part in parts {
        obligations.push(match is_conjunction(&derivation.terms, !part) {
            true => disjunction(derivation, formula, part, Some(lemmas[&part])),
            false => Obligation { options: [part].into(), lemma: lemmas[&part] },
        });
    }
    obligations
}

/// Returns the disjuncts of `either` as an obligation of `owner`, given the lemma `owner ⊢ either`.
fn disjunction(
    derivation: &mut Derivation,
    owner: Formula,
    either: Formula,
    implied: Option<Lemma>,
) -> Obligation {
    let mut denied: Vec<Formula> = Vec::new();
    let mut joins: Vec<Lemma> = Vec::new();
    flatten(derivation, !either, &mut FxHashSet::default(), &mut denied, &mut joins);
    let mut premises: Vec<Lemma> = Vec::new();
    for merger in merge_boxes(&mut derivation.terms, &mut denied) {
        for (index, body) in derivation.terms.conjuncts(merger.body).into_iter().flatten().enumerate() {
            let split: Lemma = derivation.split(merger.body, index);
            premises.push(derivation.boxed(merger.program, body, split));
        }
        denied.push(merger.merged);
    }
    premises.extend(joins.into_iter().chain(implied));
    let mut options: Vec<Formula> = denied.into_iter().map(|denial| !denial).collect();
    options.sort_by_key(|&option| cost(&derivation.terms, option));
    let clause: Vec<Formula> = options.iter().copied().chain([!owner]).collect();
    Obligation { options: options.into(), lemma: derivation.resolve(clause, premises) }
}

/// Collects the parts of nested conjunctions, and the lemmas that join them, innermost first.
fn flatten(
    derivation: &mut Derivation,
    conjunction: Formula,
    seen: &mut FxHashSet<Formula>,
    parts: &mut Vec<Formula>,
    joins: &mut Vec<Lemma>,
) {
    for part in derivation.terms.conjuncts(conjunction).into_iter().flatten() {
        match seen.insert(part) {
            true if is_conjunction(&derivation.terms, part) => {
                deep(|| flatten(derivation, part, seen, parts, joins))
            }
            true => parts.push(part),
            false => {}
        }
    }
    joins.push(derivation.join(conjunction));
}

/// Ranks an option by how much it leaves to do in other worlds, so that the cheapest is tried first.
fn cost(terms: &Terms, option: Formula) -> u8 {
    match terms.node(option) {
        Node::And(_) if terms.is_modal(option) => 3,
        Node::And(_) => 1,
        _ if !terms.is_modal(option) => 0,
        _ if option.is_negated() => 4,
        _ => 2,
    }
}

/// `boxes` are together equivalent to `merged`, which is `[program]body`.
struct Merger {
    program: Program,
    boxes: Vec<Formula>,
    body: Formula,
    merged: Formula,
}

/// The box `formula`, which is `[program]body`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Boxed {
    program: Program,
    body: Formula,
    formula: Formula,
}

/// Takes out of `conjuncts` the boxes that share their program with another.
fn merge_boxes(terms: &mut Terms, conjuncts: &mut Vec<Formula>) -> Vec<Merger> {
    let mut boxes: Vec<Boxed> = conjuncts
        .iter()
        .filter_map(|&part| as_box(terms, part).map(|(program, body)| Boxed { program, body, formula: part }))
        .collect();
    boxes.sort_unstable();
    let mut mergers: Vec<Merger> = Vec::new();
    for group in boxes.chunk_by(|one, other| one.program == other.program).filter(|group| group.len() > 1) {
        let program = group[0].program;
        let body = terms.and(group.iter().map(|boxed| boxed.body).collect::<Vec<Formula>>());
        let boxes: Vec<Formula> = group.iter().map(|boxed| boxed.formula).collect();
        mergers.push(Merger { program, boxes, body, merged: terms.boxed(program, body) });
    }
    let is_merged =
        |program: Program| mergers.binary_search_by_key(&program, |merger| merger.program).is_ok();
    conjuncts.retain(|&part| !as_box(terms, part).is_some_and(|(program, _)| is_merged(program)));
    mergers
}
