//! Grounds a claim about all pairs in a large group, such as `forall i in G, j in G - {i}: !(in(i) & in(j))`, in linear size.
//!
//! Its body must be a disjunction of parts that each speak of `i` or of `j`. It then says that each `i` has one of its parts,
//! or else all the `j`s, or all but `i` itself, have one of theirs. Those before `i` and those after it are two shared chains.

use anml_kernel::{Formula, Terms};
use anml_syntax::tree::Comparison;
use rustc_hash::FxHashMap;

use crate::fault::{Elaborated, optional};
use crate::ground::grounder::{Binding, Grounder};
use crate::ground::mentions::Mentions;
use crate::typed::declarations::TypedTheory;
use crate::typed::expressions::{self as typed, Binder, DataForm, DataId, FormulaId, Junction, Level};
use crate::typed::parts::Part;
use crate::typed::value::{Member, Members, Value};

/// Fewer pairs are listed, since the symbolic methods and the reports work best with the claim as it is written.
const MANY_PAIRS: usize = 10_000;

const FIRST: Level = Level(0);
const SECOND: Level = Level(1);

/// A part of the body, negated or not.
#[derive(Clone, Copy)]
struct Disjunct {
    id: FormulaId,
    is_negated: bool,
}

/// A disjunction, sorted by whom its parts speak of.
#[derive(Clone, Default)]
struct Clause {
    of_first: Vec<Disjunct>,
    of_second: Vec<Disjunct>,
    /// It holds if the two are one.
    spares_same: bool,
}

pub(super) struct Pairs {
    pub(super) formula: Formula,
    pub(super) mentions: Mentions,
    pub(super) premise: Option<Premise>,
}

/// The body is an implication.
pub(super) struct Premise {
    pub(super) implication: FormulaId,
    pub(super) written: FormulaId,
    /// Some pair meets it.
    pub(super) witness: Formula,
}

/// Returns `None` for a claim of any other form, and for one with an error, which a guard may excuse.
pub(super) fn all_pairs(grounder: &mut Grounder<'_>, claim: FormulaId) -> Elaborated<Option<Pairs>> {
    let theory: &TypedTheory = grounder.theory;
    let (mut domains, mut body): (Vec<DataId>, FormulaId) = (Vec::new(), claim);
    while let typed::Formula::Quantified(Junction::All, ref binders, inner) = theory.expressions[body].node
        && binders.iter().all(|binder| !binder.over_subsets)
    {
        domains.extend(binders.iter().flat_map(|Binder { names, domain, .. }| names.iter().map(|_| *domain)));
        body = inner;
    }
    let (&[first, second], []) = (&domains[..], grounder.bindings()) else { return Ok(None) };
    let is_first = |data: DataId| theory.expressions[data].node.form == DataForm::Bound(FIRST);
    let (second, spares_same): (DataId, bool) = match theory.expressions[second].node.form {
        DataForm::Difference(whole, one) => match theory.expressions[one].node.form {
            DataForm::Union(ref members) if matches!(**members, [only] if is_first(only)) => (whole, true),
            _ if is_first(one) => (whole, true),
            _ => (second, false),
        },
        _ => (second, false),
    };
    let mut denial = Clause { spares_same, ..Clause::default() };
    let (premise, conclusion): (Option<FormulaId>, FormulaId) = match theory.expressions[body].node {
        typed::Formula::Implies(premise, conclusion) => (Some(premise), conclusion),
        _ => (None, body),
    };
    let is_fixed =
        |data: DataId| theory.expressions[data].node.is_constant && !theory.expressions[data].node.varies;
    if !is_fixed(first)
        || !is_fixed(second)
        || premise.is_some_and(|id| !denial.add(theory, Disjunct { id, is_negated: true }))
    {
        return Ok(None);
    }
    let mut whole: Clause = denial.clone();
    if !whole.add(theory, Disjunct { id: conclusion, is_negated: false }) {
        return Ok(None);
    }
    let ground = |grounder: &mut Grounder<'_>| -> Elaborated<Option<[Formula; 2]>> {
        let groups: [Members; 2] = [grounder.value(first)?.members(), grounder.value(second)?.members()];
        if groups[0].len() * groups[1].len() < MANY_PAIRS || groups.iter().any(|group| group.len() < 2) {
            return Ok(None);
        }
        Ok(Some([whole.of_all(grounder, &groups)?, !denial.of_all(grounder, &groups)?]))
    };
    let Ok((Some([formula, witness]), mentions)) = optional(grounder.with_mentions(ground))? else {
        return Ok(None);
    };
    let premise: Option<Premise> = premise.map(|written| Premise { implication: body, written, witness });
    Ok(Some(Pairs { formula, mentions, premise }))
}

/// Returns whether an expression speaks of the first and of the second, if it has a value in every state and needs no meanings.
fn speaks_of(theory: &TypedTheory, id: FormulaId) -> Option<[bool; 2]> {
    let expressions = &theory.expressions;
    let are_fixed = |arguments: &[DataId]| arguments.iter().all(|&it| !expressions[it].node.varies);
    let is_fixed = |variable: &typed::Variable| {
        are_fixed(&variable.arguments)
            && !matches!(variable.owner, typed::Owner::Block(agent, _) if !are_fixed(&[agent]))
    };
    let mut speaks: [bool; 2] = [false; 2];
    for part in expressions.all_parts(vec![Part::Formula(id)], |_| true) {
        let is_plain: bool = match part {
            Part::Formula(id) => match expressions[id].node {
                typed::Formula::Atom(family, ref arguments) => {
                    are_fixed(arguments) && (theory.symbols[family].is_state || !theory.has_runs())
                }
                typed::Formula::Variable(ref variable) => is_fixed(variable),
                typed::Formula::Truth(_)
                | typed::Formula::Not(_)
                | typed::Formula::Junction(..)
                | typed::Formula::Compare(..) => true,
                _ => false,
            },
            Part::Data(id) => match expressions[id].node.form {
                DataForm::Bound(Level(level)) => speaks.get_mut(level).map(|it| *it = true).is_some(),
                DataForm::Variable(ref variable) => is_fixed(variable),
                DataForm::Agent(_) | DataForm::Number(_) | DataForm::Constant(_) | DataForm::Word(_) => true,
                _ => false,
            },
            Part::Program(_) | Part::Event(_) => false,
        };
        is_plain.then_some(())?;
    }
    Some(speaks)
}

impl Clause {
    /// Returns `false` if some part does not speak of just one of the two.
    fn add(&mut self, theory: &TypedTheory, whole: Disjunct) -> bool {
        let mut pending: Vec<Disjunct> = vec![whole];
        while let Some(part @ Disjunct { id, is_negated }) = pending.pop() {
            let is_pair = |sides: [DataId; 2]| {
                [FIRST, SECOND].iter().all(|&level| {
                    sides.iter().any(|&it| theory.expressions[it].node.form == DataForm::Bound(level))
                })
            };
            match (&theory.expressions[id].node, is_negated) {
                (&typed::Formula::Not(id), _) => pending.push(Disjunct { id, is_negated: !is_negated }),
                (typed::Formula::Junction(Junction::Any, operands), false)
                | (typed::Formula::Junction(Junction::All, operands), true) => {
                    pending.extend(operands.iter().rev().map(|&id| Disjunct { id, is_negated }))
                }
                (&typed::Formula::Compare(Comparison::Equal, left, right), false)
                | (&typed::Formula::Compare(Comparison::Unequal, left, right), true)
                    if is_pair([left, right]) =>
                {
                    self.spares_same = true
                }
                _ => match speaks_of(theory, id) {
                    Some([_, false]) => self.of_first.push(part),
                    Some([false, true]) => self.of_second.push(part),
                    _ => return false,
                },
            }
        }
        true
    }

    /// Returns that it holds of each member of the first group with each of the second.
    fn of_all(&self, grounder: &mut Grounder<'_>, [firsts, seconds]: &[Members; 2]) -> Elaborated<Formula> {
        let own: Vec<Formula> = of_each(grounder, &self.of_first, firsts)?;
        let others: Vec<Formula> = of_each(grounder, &self.of_second, seconds)?;
        let terms: &mut Terms = grounder.terms();
        let before: Vec<Formula> = chain(terms, others.iter());
        let after: Vec<Formula> = chain(terms, others.iter().rev());
        let positions: FxHashMap<Member, usize> = seconds.iter().copied().zip(0..).collect();
        let of_one = |(member, own): (&Member, Formula)| {
            let rest: Formula = match positions.get(member).filter(|_| self.spares_same) {
                Some(&at) => terms.all([before[at], after[others.len() - 1 - at]]),
                None => before[others.len()],
            };
            terms.any([own, rest])
        };
        let all: Vec<Formula> = firsts.iter().zip(own).map(of_one).collect();
        Ok(terms.all(all))
    }
}

/// Returns for each member that one of the `disjuncts` holds of it.
fn of_each(
    grounder: &mut Grounder<'_>,
    disjuncts: &[Disjunct],
    members: &[Member],
) -> Elaborated<Vec<Formula>> {
    let of_one = |&member: &Member| {
        grounder.with_bindings([FIRST, SECOND].map(|_| Binding::Data(Value::One(member))), |grounder| {
            let ground = |it: &Disjunct| Ok(grounder.formula(it.id)?.negated_if(it.is_negated));
            let options: Vec<Formula> = disjuncts.iter().map(ground).collect::<Elaborated<_>>()?;
            Ok(grounder.terms().any(options))
        })
    };
    members.iter().map(of_one).collect()
}

/// Returns the conjunction of the first k `formulas`, for each k.
fn chain<'f>(terms: &mut Terms, formulas: impl Iterator<Item = &'f Formula>) -> Vec<Formula> {
    let mut links: Vec<Formula> = vec![Formula::TRUE];
    formulas.for_each(|&formula| links.push(terms.all([formula, links[links.len() - 1]])));
    links
}
