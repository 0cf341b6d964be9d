//! Equal terms with their lemmas, and the steps that carry equality through each operator.

use anml_kernel::{Formula, Lemma, Node, Program, Step, Term};

use super::Equivalence;
use super::language::{Operator, formula, program, put_together};
use crate::verdict::derivation::Derivation;

/// Two equal terms. For formulas, `forward` is `from ⊢ to`. For programs it is `⊢ to :: from`, which
/// gives `[from]A ⊢ [to]A` for every `A`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Equal {
    pub(super) from: Term,
    pub(super) to: Term,
    pub(super) forward: Lemma,
    pub(super) backward: Lemma,
}

impl From<Equivalence> for Equal {
    fn from(Equivalence { from, to, forward, backward }: Equivalence) -> Self {
        Self { from: from.into(), to: to.into(), forward, backward }
    }
}

impl From<Equal> for Equivalence {
    fn from(Equal { from, to, forward, backward }: Equal) -> Self {
        Self { from: formula(from), to: formula(to), forward, backward }
    }
}

/// What it takes to lead from one term to another: that one formula entails another.
pub(super) struct Entailment {
    pub(super) from: Formula,
    pub(super) to: Formula,
    /// For programs, this has the two of them and the number of the set variable under their boxes.
    programs: Option<(Program, Program, u32)>,
    body: Formula,
}

impl Entailment {
    pub(super) fn between(derivation: &mut Derivation, from: Term, to: Term) -> Self {
        let (Term::Program(whole), Term::Program(part)) = (from, to) else {
            return Self { from: formula(from), to: formula(to), programs: None, body: Formula::TRUE };
        };
        let (variable, body): (u32, Formula) = fresh_variable(derivation, [from, to]);
        let [from, to]: [Formula; 2] = [whole, part].map(|program| derivation.terms.boxed(program, body));
        Self { from, to, programs: Some((whole, part, variable)), body }
    }

    /// Proves the `forward` lemma from `premises`, which give the entailment by unit propagation.
    pub(super) fn conclude(self, derivation: &mut Derivation, premises: Vec<Lemma>) -> Lemma {
        let premise: Lemma = derivation.resolve([!self.from, self.to], premises);
        self.programs.map_or(premise, |(whole, part, variable)| {
            derivation.add(Step::ProveInclusion { part, whole, variable, premise })
        })
    }
}

fn fresh_variable(derivation: &mut Derivation, beside: [Term; 2]) -> (u32, Formula) {
    let used: Vec<Formula> = derivation.terms.set_variables(beside);
    (0..)
        .map(|number| (number, derivation.terms.formula(Node::Variable(number))))
        .find(|variable| !used.contains(&variable.1))
        .expect("a term has finitely many variables")
}

impl Equal {
    pub(super) fn same(derivation: &mut Derivation, term: Term) -> Self {
        let lemma = Entailment::between(derivation, term, term).conclude(derivation, Vec::new());
        Self { from: term, to: term, forward: lemma, backward: lemma }
    }

    pub(super) fn reversed(self) -> Self {
        Self { from: self.to, to: self.from, forward: self.backward, backward: self.forward }
    }

    /// Chains two equalities. `next` must start where this one ends.
    pub(super) fn then(self, derivation: &mut Derivation, next: Self) -> Self {
        if self.from == self.to || next.from == next.to {
            return if self.from == self.to { next } else { self };
        }
        let [forward, backward]: [Lemma; 2] =
            [[self, next], [next.reversed(), self.reversed()]].map(|legs| {
                let entailment = Entailment::between(derivation, legs[0].from, legs[1].to);
                let premises: [Lemma; 2] = legs.map(|leg| leg.under(derivation, entailment.body));
                entailment.conclude(derivation, premises.into())
            });
        Self { from: self.from, to: next.to, forward, backward }
    }

    /// Proves `[from]body ⊢ [to]body` for programs, and `from ⊢ to` for formulas.
    fn under(self, derivation: &mut Derivation, body: Formula) -> Lemma {
        let (Term::Program(whole), Term::Program(part)) = (self.from, self.to) else { return self.forward };
        let [from, to]: [Formula; 2] = [whole, part].map(|program| derivation.terms.boxed(program, body));
        let premises: Vec<Lemma> = match whole == part {
            true => Vec::new(),
            false => vec![self.forward, derivation.add(Step::UseInclusion { part, whole, body })],
        };
        derivation.resolve([!from, to], premises)
    }

    /// Proves two terms equal whose operands are equal.
    pub(super) fn congruent(derivation: &mut Derivation, operator: Operator, operands: &[Self]) -> Self {
        let reversed: Vec<Self> = operands.iter().map(|operand| operand.reversed()).collect();
        let [from, to]: [Term; 2] = [operands, &reversed].map(|operands| {
            let starts: Vec<Term> = operands.iter().map(|operand| operand.from).collect();
            put_together(&mut derivation.terms, operator, &starts)
        });
        match (operator, operands) {
            _ if from == to => Self::same(derivation, from),
            (Operator::Not, [operand]) => {
                Self { from, to, forward: operand.backward, backward: operand.forward }
            }
            (Operator::Iff, &[left, right]) => {
                let ways: [Self; 2] = [(left, right), (right, left)].map(|(premise, conclusion)| {
                    let denied = Self::congruent(derivation, Operator::Not, &[conclusion]);
                    let denial = Self::congruent(derivation, Operator::And, &[premise, denied]);
                    Self::congruent(derivation, Operator::Not, &[denial])
                });
                Self::congruent(derivation, Operator::And, &ways)
            }
            _ => {
                let [forward, backward]: [Lemma; 2] =
                    [(from, to, operands), (to, from, &reversed)].map(|(from, to, operands)| {
                        let entailment = Entailment::between(derivation, from, to);
                        let premises: Vec<Lemma> = carry(derivation, operator, operands, &entailment);
                        entailment.conclude(derivation, premises)
                    });
                Self { from, to, forward, backward }
            }
        }
    }
}

/// Returns lemmas that give the entailment between two terms with this operator and these operands.
fn carry(
    derivation: &mut Derivation,
    operator: Operator,
    operands: &[Equal],
    &Entailment { from, to, body, .. }: &Entailment,
) -> Vec<Lemma> {
    match (operator, operands) {
        (Operator::Box, &[run, afterwards]) => {
            let conclusion: Formula = formula(afterwards.to);
            let inside: Lemma = derivation.boxed(program(run.from), conclusion, afterwards.forward);
            vec![inside, run.under(derivation, conclusion)]
        }
        (Operator::Believes(agent), &[believed]) => vec![derivation.add(Step::Belief {
            agent,
            believed: [formula(believed.from)].into(),
            conclusion: Some(formula(believed.to)),
            premise: believed.forward,
        })],
        (Operator::Intends(agent), &[intended]) => {
            let Equivalence { from, to, forward, backward } = intended.into();
            vec![derivation.add(Step::Congruence { agent, from, to, premises: [forward, backward] })]
        }
        (Operator::Halts, &[run]) => {
            let afterwards = derivation.terms.boxed(program(run.from), to);
            let premises: [Lemma; 2] = [run.under(derivation, to), derivation.join(to)];
            let premise: Lemma = derivation.resolve([!afterwards, to], premises);
            vec![derivation.add(Step::Halting { program: program(run.from), conclusion: to, premise })]
        }
        (Operator::Included, &[part, whole]) => vec![carry_inclusion(derivation, part, whole, [from, to])],
        (Operator::Test, &[test]) => {
            [derivation.splits(!to), vec![test.backward, derivation.join(!from)]].concat()
        }
        (Operator::Sequence, &[first, second]) => {
            let rest = derivation.terms.boxed(program(second.to), body);
            let premise: Lemma = second.under(derivation, body);
            vec![
                derivation.split(from, 0),
                derivation.boxed(program(first.from), rest, premise),
                first.under(derivation, rest),
                derivation.join(to),
            ]
        }
        (Operator::Star, &[repeated]) => {
            let kept = derivation.terms.boxed(program(repeated.to), from);
            let once: [Lemma; 2] = [derivation.split(from, 1), repeated.under(derivation, from)];
            let premises: [Lemma; 2] = [derivation.split(from, 0), derivation.resolve([!from, kept], once)];
            let program = program(repeated.to);
            vec![derivation.add(Step::Induction { invariant: from, program, conclusion: body, premises })]
        }
        // The operator is a conjunction or a choice.
        _ => {
            let each: Vec<Lemma> = operands.iter().map(|operand| operand.under(derivation, body)).collect();
            [derivation.splits(from), each, vec![derivation.join(to)]].concat()
        }
    }
}

fn carry_inclusion(
    derivation: &mut Derivation,
    part: Equal,
    whole: Equal,
    [from, to]: [Formula; 2],
) -> Lemma {
    let (variable, body): (u32, Formula) = fresh_variable(derivation, [from.into(), to.into()]);
    let premises: [Lemma; 3] = [
        whole.reversed().under(derivation, body),
        derivation.add(Step::UseInclusion { part: program(part.from), whole: program(whole.from), body }),
        part.under(derivation, body),
    ];
    let part: Program = program(part.to);
    let whole: Program = program(whole.to);
    let clause: [Formula; 3] =
        [!from, !derivation.terms.boxed(whole, body), derivation.terms.boxed(part, body)];
    let premise: Lemma = derivation.resolve(clause, premises);
    derivation.add(Step::ProveInclusion { part, whole, variable, premise })
}
