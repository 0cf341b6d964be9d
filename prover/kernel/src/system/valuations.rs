//! The values that a system's atoms take: those that they have in some world of some model of the theory.
//!
//! An atom is *constrained* if a law that is not propositional mentions it, or if a propositional law
//! mentions it beside a constrained atom. Which values those atoms take is a question for search, and the
//! theory's verdicts must answer it both ways.
//!
//! The other atoms need no search. The laws about the constrained atoms do not mention them, so in any
//! model they can be renamed to fresh atoms, and then be given the same value in every world. Any values
//! that satisfy the remaining laws, which are propositional, will do.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::circuit::{Circuit, FALSE, OPEN, TRUE, Truth, Wire};
use super::field::Field;
use crate::deep;
use crate::rejection::{Evaluated, Interrupt, Rejection};
use crate::schema::Schema;
use crate::structure::Term;
use crate::terms::{Formula, Terms};
use crate::verdict::{Law, Refuted};

/// Some world of some model of the theory gives atoms these values.
#[derive(Clone, Debug)]
pub struct AllowedValuation {
    pub literals: Vec<Formula>,
    /// This refutes the negated conjunction of the literals.
    pub possible: Refuted,
}

/// A theory's laws are split into those that the kernel evaluates and those that need search.
pub(super) struct Laws {
    /// These are propositional, and mention no constrained atom.
    evaluated: Vec<(Law, Formula)>,
    /// There is no such set if every law is propositional.
    constrained_atoms: Option<FxHashSet<Formula>>,
}

impl Laws {
    pub(super) fn new(terms: &Terms, axioms: &[Formula], schemas: &[Schema]) -> Self {
        let is_atom = |&formula: &Formula| terms.is_atom(formula);
        let is_propositional = |&(law, formula): &(Law, Formula)| {
            let has_parameters = matches!(law, Law::Schema(at) if !schemas[at].parameters.is_empty());
            !has_parameters && !terms.is_modal(formula) && terms.atoms([formula]).iter().all(is_atom)
        };
        let axioms = axioms.iter().enumerate().map(|(at, &axiom)| (Law::Axiom(at), axiom));
        let bodies = schemas.iter().enumerate().map(|(at, schema)| (Law::Schema(at), schema.body));
        let (mut evaluated, others): (Vec<_>, Vec<_>) = axioms.chain(bodies).partition(is_propositional);
        if others.is_empty() {
            return Self { evaluated, constrained_atoms: None };
        }

        // An atom inside a name counts too, since a schema can take it out of the name.
        let mentioned = terms.subterms(others.iter().map(|&(_, formula)| formula));
        let mut pending: Vec<Formula> =
            mentioned.into_iter().filter_map(Term::formula).filter(is_atom).collect();
        let mut laws_by_atom: FxHashMap<Formula, Vec<Formula>> = FxHashMap::default();
        for &(_, formula) in &evaluated {
            for atom in terms.atoms([formula]) {
                laws_by_atom.entry(atom).or_default().push(formula);
            }
        }
        let mut constrained_atoms = FxHashSet::default();
        let mut linked_laws = FxHashSet::default();
        while let Some(atom) = pending.pop() {
            constrained_atoms.insert(atom);
            for formula in laws_by_atom.remove(&atom).unwrap_or_default() {
                if linked_laws.insert(formula) {
                    pending.extend(terms.atoms([formula]));
                }
            }
        }
        evaluated.retain(|(_, formula)| !linked_laws.contains(formula));
        Self { evaluated, constrained_atoms: Some(constrained_atoms) }
    }

    fn formulas(&self) -> Vec<Formula> {
        self.evaluated.iter().map(|&(_, formula)| formula).collect()
    }

    /// Returns the atoms of the laws that the kernel evaluates. Each needs a bit in a state.
    pub(super) fn evaluated_atoms(&self, terms: &Terms) -> Vec<Formula> {
        terms.atoms(self.formulas())
    }
}

/// These are a system's laws, laid out over the bits of its states.
#[derive(Debug)]
pub(super) struct Valuations {
    evaluated_laws: BTreeSet<Law>,
    circuit: Circuit<Field>,
    outputs: Vec<Wire>,
    /// The circuit reads these.
    inputs: Vec<Field>,
    /// These are the constrained atoms that the system reads, in order.
    constrained: IndexMap<Formula, Field>,
    /// Every set that earns the theory's verdicts is the same set, so the first one stays.
    allowed: OnceLock<Allowed>,
    pub(super) needs_verdicts: bool,
    words: usize,
}

#[derive(Debug)]
struct Allowed {
    /// Each is a state in which only the constrained atoms are set.
    states: Vec<Box<[u64]>>,
    /// These laws exclude all other values.
    laws: BTreeSet<Law>,
}

impl Valuations {
    pub(super) fn new(
        terms: &Terms,
        laws: &Laws,
        bits: &IndexMap<Formula, Field>,
        words: usize,
    ) -> Evaluated<Self> {
        let formulas = laws.formulas();
        let circuit = Circuit::new(terms, &formulas, |atom| bits.get(&atom).copied())?;
        let is_constrained =
            |atom: &Formula| laws.constrained_atoms.as_ref().is_some_and(|all| all.contains(atom));
        let mut constrained = bits.clone();
        constrained.retain(|atom, _| is_constrained(atom));
        let needs_verdicts = laws.constrained_atoms.is_some();
        let allowed = match needs_verdicts {
            true => OnceLock::new(),
            false => OnceLock::from(Allowed { states: vec![vec![0; words].into()], laws: BTreeSet::new() }),
        };
        Ok(Self {
            evaluated_laws: laws.evaluated.iter().map(|&(law, _)| law).collect(),
            outputs: formulas.iter().map(|&formula| circuit.wire(formula)).collect(),
            inputs: laws.evaluated_atoms(terms).iter().map(|atom| bits[atom]).collect(),
            circuit,
            constrained,
            allowed,
            needs_verdicts,
            words,
        })
    }

    pub(super) fn constrained_atoms(&self) -> Vec<Formula> {
        self.constrained.keys().copied().collect()
    }

    /// The caller must have the theory's verdicts that just these valuations are possible. Each may also
    /// give values to atoms that the system does not read.
    pub(super) fn allow<'a>(
        &self,
        valuations: impl Iterator<Item = &'a [Formula]>,
        laws: &BTreeSet<Law>,
    ) -> Evaluated<()> {
        let mut states: IndexSet<Box<[u64]>> = IndexSet::new();
        for literals in valuations {
            let mut state = vec![0; self.words];
            for (&atom, field) in &self.constrained {
                let literal = literals.iter().find(|literal| literal.unsigned() == atom);
                field.set(&mut state, usize::from(*literal.ok_or(Rejection::UnsettledAtoms)? == atom));
            }
            states.insert(state.into());
        }
        self.allowed.get_or_init(|| Allowed { states: states.into_iter().collect(), laws: laws.clone() });
        Ok(())
    }

    /// Returns the laws that limit the atoms.
    pub(super) fn laws(&self) -> Evaluated<BTreeSet<Law>> {
        Ok(&self.evaluated_laws | &self.allowed.get().ok_or(Rejection::UnsettledAtoms)?.laws)
    }

    /// Visits `state` with every value of the distinct `varied` fields that the laws allow, until `visit`
    /// says to stop. Returns whether it did. The laws' other atoms take the first values that will do.
    pub(super) fn for_each(
        &self,
        varied: &[Field],
        state: Vec<u64>,
        interrupt: &dyn Interrupt,
        visit: &mut dyn FnMut(&[u64]) -> Evaluated<bool>,
    ) -> Evaluated<bool> {
        let allowed = self.allowed.get().ok_or(Rejection::UnsettledAtoms)?;
        let mut enumeration = Enumeration {
            valuations: self,
            fields: varied.iter().chain(self.constrained.values()).chain(&self.inputs).copied().collect(),
            varied_count: varied.len(),
            constrained: self.constrained.values().copied().collect(),
            state,
            assigned: vec![0; self.words],
            values: Vec::new(),
            interrupt,
            visit,
        };
        let candidates: Vec<&[u64]> = allowed.states.iter().map(|state| &state[..]).collect();
        Ok(enumeration.extend(0, &candidates)? == Found::Enough)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Found {
    Nothing,
    Some,
    Enough,
}

/// This is a depth-first search, which gives one field its value at each level.
struct Enumeration<'a> {
    valuations: &'a Valuations,
    /// The varied fields come first.
    fields: IndexSet<Field, FxBuildHasher>,
    varied_count: usize,
    constrained: FxHashSet<Field>,
    state: Vec<u64>,
    /// Each field that has its value in `state` has a 1 here.
    assigned: Vec<u64>,
    values: Vec<Truth>,
    interrupt: &'a dyn Interrupt,
    visit: &'a mut dyn FnMut(&[u64]) -> Evaluated<bool>,
}

impl Enumeration<'_> {
    /// `candidates` are the allowed values of the constrained atoms that agree with the fields so far.
    fn extend(&mut self, depth: usize, candidates: &[&[u64]]) -> Evaluated<Found> {
        let Valuations { circuit, outputs, .. } = self.valuations;
        circuit.evaluate(&mut self.values, |atom| match atom.get(&self.assigned) {
            0 => OPEN,
            _ => atom.get(&self.state) as Truth * TRUE,
        });
        if candidates.is_empty() || outputs.iter().any(|law| law.read(&self.values) == FALSE) {
            return Ok(Found::Nothing);
        }
        let Some(&field) = self.fields.get_index(depth) else {
            return Ok(if (self.visit)(&self.state)? { Found::Enough } else { Found::Some });
        };
        if self.interrupt.is_due() {
            return Err(Rejection::Interrupted);
        }
        let mut found = Found::Nothing;
        let is_constrained = self.constrained.contains(&field);
        field.set(&mut self.assigned, 1);
        for value in 0..field.value_count {
            field.set(&mut self.state, value);
            let agreeing: Option<Vec<&[u64]>> = is_constrained
                .then(|| candidates.iter().copied().filter(|state| field.get(state) == value).collect());
            found = found.max(deep(|| self.extend(depth + 1, agreeing.as_deref().unwrap_or(candidates)))?);
            if found == Found::Enough || found == Found::Some && depth >= self.varied_count {
                break;
            }
        }
        field.set(&mut self.assigned, 0);
        Ok(found)
    }
}
