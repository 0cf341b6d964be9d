//! Lowers the axioms and the schemas.
//!
//! A schema about messages covers the groups that the declarations name, and those that the claim at
//! hand names. So a claim that names other groups gets a list of schemas of its own, and no claim
//! depends on another.

mod schemas;

use anml_kernel::{Formula, Law, Schema};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use crate::fault::{Elaborated, Errors, fail};
use crate::ground::grounder::Grounder;
use crate::ground::parties::Parties;
use crate::theory::Labels;
use crate::typed::declarations::Axiom;
use crate::typed::value::Value;

/// An axiom or a schema of the kernel, with the position of its label.
#[derive(Clone, PartialEq)]
pub(super) struct Labelled<T> {
    pub(super) law: T,
    label: usize,
}

/// The written schemas, expanded over the agents and some groups.
#[derive(Default, PartialEq)]
pub(super) struct Schemas {
    pub(super) instances: Vec<Labelled<Schema>>,
}

pub(super) struct Laws {
    /// The labels, without the laws that they belong to.
    labels: Labels,
    pub(super) axioms: Vec<Labelled<Formula>>,
    /// The theory's own come first.
    pub(super) schemas: Vec<Schemas>,
    /// For each claim, the position of its schemas.
    pub(super) variants: Vec<usize>,
}

impl Laws {
    pub(super) fn labels(&self, schemas: &Schemas) -> Labels {
        let axioms = self.axioms.iter().enumerate().map(|(at, axiom)| (Law::Axiom(at), axiom.label));
        let schemas =
            schemas.instances.iter().enumerate().map(|(at, schema)| (Law::Schema(at), schema.label));
        Labels { of_law: axioms.chain(schemas).collect(), ..self.labels.clone() }
    }
}

/// `claims` are the groups that each claim names. The grounder has found those of the declarations.
pub(super) fn lower_laws(grounder: &mut Grounder<'_>, claims: &[&Parties], errors: &mut Errors) -> Laws {
    let theory = grounder.theory;
    let names: IndexSet<&str> = labels_in_order(grounder);
    let position = |name: &str| names.get_index_of(name).expect("every label is listed");
    let labels = Labels {
        names: names.iter().map(|&name| name.to_owned()).collect(),
        generated: theory
            .axioms
            .iter()
            .filter(|axiom| !axiom.is_labelled)
            .map(|axiom| position(&axiom.name))
            .collect(),
        ..Labels::default()
    };
    let mut axioms: Vec<Labelled<Formula>> = Vec::new();
    for written in &theory.axioms {
        axioms.extend(
            errors.keep(axiom(grounder, written)).map(|law| Labelled { law, label: position(&written.name) }),
        );
    }
    for constant in theory.symbols.constants.iter().filter(|constant| constant.is_in_use) {
        if let Value::Set(members) = &constant.value {
            grounder.note_group(members);
        }
    }

    let mut declared: Parties = std::mem::take(&mut grounder.findings.parties);
    let mut schemas: Vec<Schemas> = vec![expand_all(grounder, &mut declared, &position, errors)];
    let mut known: FxHashMap<Parties, usize> = FxHashMap::from_iter([(declared.clone(), 0)]);
    let mut variants: Vec<usize> = Vec::new();
    for &named in claims {
        let mut parties: Parties = declared.clone();
        parties.extend(named);
        variants.push(*known.entry(parties).or_insert_with_key(|parties| {
            let expanded: Schemas = expand_all(grounder, &mut parties.clone(), &position, errors);
            schemas.iter().position(|other| *other == expanded).unwrap_or_else(|| {
                schemas.push(expanded);
                schemas.len() - 1
            })
        }));
    }
    Laws { labels, axioms, schemas, variants }
}

/// The labels of the axioms and the schemas, in the order of the text.
fn labels_in_order<'a>(grounder: &Grounder<'a>) -> IndexSet<&'a str> {
    let theory = grounder.theory;
    let axioms = theory.axioms.iter().map(|axiom| (axiom.position, &*axiom.name));
    let mut labels: Vec<(usize, &str)> =
        axioms.chain(theory.schemas.iter().map(|schema| (schema.position, &*schema.label))).collect();
    labels.sort_unstable();
    labels.into_iter().map(|(_, label)| label).collect()
}

fn axiom(grounder: &mut Grounder<'_>, written: &Axiom) -> Elaborated<Formula> {
    let (axiom, mentions) = grounder.formula_with_mentions(written.body)?;
    match mentions.protocol {
        Some(span) => fail(
            span,
            "an axiom cannot mention a protocol's states or steps",
            "state it as an `invariant` or a `theorem`",
        ),
        None => Ok(axiom),
    }
}

/// Expands every schema over `parties`. An instance may name further groups, so this adds those and
/// starts again until there are no more.
fn expand_all(
    grounder: &mut Grounder<'_>,
    parties: &mut Parties,
    position: &impl Fn(&str) -> usize,
    errors: &mut Errors,
) -> Schemas {
    loop {
        let (mut expanded, mut named) = (Schemas::default(), parties.clone());
        for written in &grounder.theory.schemas {
            let label: usize = position(&written.label);
            if let Some((instances, found)) = errors.keep(schemas::expand(grounder, written, parties)) {
                expanded.instances.extend(instances.into_iter().map(|law| Labelled { law, label }));
                named.extend(&found);
            }
        }
        if named == *parties || !errors.is_empty() {
            return expanded;
        }
        *parties = named;
    }
}
