//! The state of lifting, and the instances of binders.

use std::collections::BTreeMap;

use anml_kernel::deep;
use anml_kernel::parametric::{Member, Predicate, Predicates, Template};
use anml_syntax::{Sources, Span};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::lifted::{Obstacle, Word};
use super::values::{Case, Cell, Datum, Fixed, Label, Scalar, Scope, Set, Slot};
use crate::meter::Meter;
use crate::network::Blueprint;
use crate::typed::declarations::TypedTheory;
use crate::typed::expressions::FormulaId;
use crate::typed::symbols::ConstantId;
use crate::typed::value::AgentId;

#[derive(Clone, Debug)]
pub(super) enum Halt {
    Obstacle(String),
    /// An argument may be out of range, or a divisor zero. A false guard beside it is an excuse.
    OutOfRange(String),
    /// This is no predicate, but may be a property.
    Temporal(String),
}

pub(super) type Lifting<T> = Result<T, Halt>;

impl From<Halt> for Obstacle {
    fn from((Halt::Obstacle(reason) | Halt::OutOfRange(reason) | Halt::Temporal(reason)): Halt) -> Self {
        Self(reason)
    }
}

pub(super) fn obstacle<T>(reason: impl Into<String>) -> Lifting<T> {
    Err(Halt::Obstacle(reason.into()))
}

/// The group that grows with the parameter, as `c[1..n]` does.
pub(super) struct Group {
    pub(super) name: String,
    pub(super) stem: Box<str>,
    /// The number of its first member.
    pub(super) first: i64,
    pub(super) surplus: i64,
    /// Those that it has in the typed theory.
    pub(super) agents: Vec<AgentId>,
}

/// How the states or the variables of a slot are kept.
#[derive(Clone)]
pub(super) enum Store {
    /// A basic state, or a Boolean.
    Bit(usize),
    /// Its value at the places is worked out when it is first needed.
    Derived(Option<Predicate>),
    /// A number has a bit for each value but the least, which says that it is at least that.
    Ladder { least: i64, bits: Vec<(i64, usize)> },
    /// An agent or a word has a bit for each value. That for the members of the group has one more place.
    OneHot { bits: Vec<(Fixed, usize)>, growing: Option<usize> },
}

/// The rule that derives the states of a slot.
#[derive(Clone)]
pub(super) struct Derivation {
    /// They stand for its places.
    pub(super) variables: Vec<Member>,
    pub(super) bindings: Vec<Datum>,
    pub(super) body: FormulaId,
    /// It is a `one-of` of these, which makes it hold wherever one does.
    pub(super) alternatives: Option<Vec<Case<Cell>>>,
}

/// It relates two states, for each choice of its scope.
#[derive(Clone)]
pub(super) struct Link {
    pub(super) scope: Scope,
    pub(super) from: Cell,
    pub(super) to: Cell,
}

/// The channels from one agent, or from each member of the group, to another or to each. A member is `None`.
pub(super) struct Lane {
    pub(super) ends: [Option<Fixed>; 2],
    /// Each names the members at the ends `ENDS`.
    pub(super) messages: Vec<Label>,
    pub(super) blueprint: Blueprint,
    /// The bit for each atom of the blueprint.
    pub(super) bits: FxHashMap<anml_kernel::Formula, usize>,
}

pub(super) const ENDS: [Member; 2] = [Member::Named(0), Member::Named(1)];

/// A command while it still has variables for its parameters, and knows nothing of the channels.
#[derive(Clone)]
pub(super) struct Move {
    /// Its condition is the guard.
    pub(super) scope: Scope,
    pub(super) label: Label,
    pub(super) writes: BTreeMap<usize, Predicate>,
    /// It gives a variable two values, or one out of range, or both enters and negates a state.
    pub(super) errs: Predicate,
    pub(super) overflows: Predicate,
}

pub(super) struct Lifter<'a> {
    pub(super) theory: &'a TypedTheory,
    pub(super) sources: &'a Sources,
    pub(super) parameter: &'a str,
    meter: Meter,
    pub(super) predicates: Predicates,
    pub(super) group: Option<Group>,
    pub(super) constants: FxHashMap<ConstantId, Datum>,
    pub(super) bindings: Vec<Datum>,
    variable_count: u32,

    pub(super) derivations: IndexMap<Slot, Derivation>,
    /// From a state to one above it, and from one that is entered to one that it excludes.
    pub(super) parents: Vec<Link>,
    pub(super) rivals: Vec<Link>,
    pub(super) stores: IndexMap<Slot, Store>,
    /// There is one for each bit.
    pub(super) bit_words: Vec<Word>,
    /// There are none until the channels are laid.
    pub(super) lanes: Option<Vec<Lane>>,

    pub(super) template: Template,
    /// There is one for each command, which names its parameters.
    pub(super) labels: Vec<Label>,
    /// For each command, the moves that are not optional. There are none until the fairness is read.
    pub(super) required: Option<Vec<Predicate>>,
    pub(super) lines: Vec<String>,
    pub(super) errors: Vec<Predicate>,
    pub(super) overflows: Vec<Predicate>,
}

impl<'a> Lifter<'a> {
    pub(super) fn new(
        theory: &'a TypedTheory,
        sources: &'a Sources,
        parameter: &'a str,
        meter: Meter,
    ) -> Self {
        Self {
            theory,
            sources,
            parameter,
            meter,
            predicates: Predicates::default(),
            group: None,
            constants: FxHashMap::default(),
            bindings: Vec::new(),
            variable_count: ENDS.len() as u32,
            derivations: IndexMap::new(),
            parents: Vec::new(),
            rivals: Vec::new(),
            stores: IndexMap::new(),
            bit_words: Vec::new(),
            lanes: None,
            template: Template::default(),
            labels: Vec::new(),
            required: None,
            lines: Vec::new(),
            errors: Vec::new(),
            overflows: Vec::new(),
        }
    }

    pub(super) fn spend(&mut self, nodes: usize, span: Span) -> Lifting<()> {
        self.meter.spend(nodes, span).or_else(|_| obstacle("it is too large"))
    }

    /// Says what is wrong with a piece of the text.
    pub(super) fn blame(&self, span: Span, fault: &str) -> String {
        format!("`{}` at {} {fault}", self.sources.one_line(span), self.sources.place(span))
    }

    pub(super) fn refuse<T>(&self, span: Span, fault: &str) -> Lifting<T> {
        obstacle(self.blame(span, fault))
    }

    pub(super) fn out_of_range<T>(&self, span: Span) -> Lifting<T> {
        Err(Halt::OutOfRange(self.blame(span, "may have no value")))
    }

    pub(super) fn fresh_variable(&mut self) -> Member {
        self.variable_count += 1;
        Member::Named(self.variable_count - 1)
    }

    /// Lists what is in a set. The members of the group are one case.
    pub(super) fn elements(&mut self, set: &Set) -> Vec<Case<Scalar>> {
        let fixed =
            set.fixed.iter().map(|(&it, &has)| Case { scope: Scope::of(has), value: Scalar::Fixed(it) });
        let mut cases: Vec<Case<Scalar>> = fixed.collect();
        if set.growing != Predicate::FALSE {
            let variable: Member = self.fresh_variable();
            let scope =
                Scope { variables: vec![variable], condition: self.predicates.at(set.growing, &[variable]) };
            cases.push(Case { scope, value: Scalar::Member(variable) });
        }
        cases
    }

    /// Lists the ways to take one case of each, but for those that plainly never apply.
    pub(super) fn product<T: Clone>(
        &mut self,
        factors: Vec<Vec<Case<T>>>,
        span: Span,
    ) -> Lifting<Vec<Case<Vec<T>>>> {
        let mut ways: Vec<Case<Vec<T>>> = Case::sole(Vec::new());
        for cases in factors {
            self.spend(ways.len().saturating_mul(cases.len()), span)?;
            let pairs = ways.iter().flat_map(|way| cases.iter().map(move |case| (way, case)));
            let extended = pairs.map(|(way, case)| Case {
                scope: way.scope.and(&mut self.predicates, &case.scope),
                value: [&way.value[..], std::slice::from_ref(&case.value)].concat(),
            });
            ways = extended.filter(|way| way.scope.condition != Predicate::FALSE).collect();
        }
        Ok(ways)
    }

    /// Puts each case inside a further scope.
    pub(super) fn within<T>(&mut self, scope: &Scope, cases: Vec<Case<T>>) -> Vec<Case<T>> {
        cases
            .into_iter()
            .map(|case| Case { scope: scope.and(&mut self.predicates, &case.scope), ..case })
            .collect()
    }

    /// Says that the value of some case holds.
    pub(super) fn some(&mut self, cases: Vec<Case<Predicate>>) -> Predicate {
        let each: Vec<Predicate> =
            cases.iter().map(|case| case.scope.some(&mut self.predicates, case.value)).collect();
        self.predicates.any(each)
    }

    /// Runs `work` with further variables bound.
    pub(super) fn binding<T>(
        &mut self,
        values: impl IntoIterator<Item = Datum>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let height: usize = self.bindings.len();
        self.bindings.extend(values);
        let result: T = deep(|| work(self));
        self.bindings.truncate(height);
        result
    }

    /// Runs `work` with these as the only variables.
    pub(super) fn with_bindings<T>(&mut self, bindings: Vec<Datum>, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer: Vec<Datum> = std::mem::replace(&mut self.bindings, bindings);
        let result: T = deep(|| work(self));
        self.bindings = outer;
        result
    }
}
