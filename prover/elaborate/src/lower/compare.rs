//! Puts two versions of a theory into one, in which what they say of each act can be compared.

use std::collections::BTreeSet;

use anml_kernel::{Argument, Formula, Frames, Parameter, Program, Property, Schema, Terms};
use anml_syntax::{Sources, Span};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::assemble;
use super::claims::Claims;
use super::claims::instances::{instances, parties_of};
use super::laws::{self, Laws, Setting, Variant};
use super::runs::lower_runs;
use crate::fault::{Elaborated, Errors, Fault, optional};
use crate::ground::grounder::Grounder;
use crate::input::Options;
use crate::meter::Meter;
use crate::print::print_program;
use crate::theory::{ActPair, Claim, Comparison, Goal, Implications, Instance};
use crate::typed::cutoff::has_cutoff;
use crate::typed::declarations::{Act, Stranger, TypedTheory};
use crate::typed::expressions::Clause;
use crate::typed::general::{Strangers, names_in_use};
use crate::typed::symbols::{ActId, Agent, Sort, Symbols};
use crate::typed::value::AgentId;

/// An act that both versions have, as one of them has it.
struct Shared {
    act: ActId,
    strangers: Vec<Stranger>,
}

/// The instances of an act. There are none if the theory cannot express them, as with `does` and no agent.
#[derive(Default)]
struct Rows {
    /// The FP and the RE of each.
    clauses: IndexMap<Program, [Formula; 2]>,
    /// Some clause is about a system of agents.
    needs_system: bool,
}

#[derive(Clone, Copy)]
struct Version<'a> {
    theory: &'a TypedTheory,
    act: ActId,
    rows: &'a Rows,
}

impl Version<'_> {
    fn written(&self) -> &Act {
        self.theory.acts[self.act.0].as_ref().expect("an act that is shared has been read")
    }
}

pub(crate) fn compare(
    mut new: TypedTheory,
    mut old: TypedTheory,
    sources: &Sources,
    options: &Options<'_>,
    errors: &mut Errors,
) -> Option<Comparison> {
    prepare_for_comparison(&mut new, &old.symbols);
    prepare_for_comparison(&mut old, &new.symbols);
    let has_same_constants: bool = constants(&new.symbols) == constants(&old.symbols);
    let [new_acts, old_acts] = shared_acts(&mut new, &mut old);
    // Both are lowered into one table, where equal terms are the same term.
    let lower = |theory, acts: &[Shared], terms: Terms, errors: &mut Errors| {
        let mut grounder = Grounder::new(theory, sources, Meter::new(options), false);
        *grounder.terms() = terms;
        lower_runs(&mut grounder, errors);
        let read = acts.iter().filter_map(|act| errors.keep(rows(&mut grounder, act)));
        let (rows, settings): (Vec<Rows>, Vec<Setting>) = read.unzip();
        let laws: Laws =
            laws::lower_laws(&mut grounder, &Vec::from_iter(&settings), laws::Reach::Whole, errors);
        errors.note_exhaustion(grounder.meter.exhaustion());
        (grounder, rows, laws)
    };
    let (old_grounder, old_rows, old_laws) = lower(&old, &old_acts, Terms::default(), errors);
    let (mut grounder, new_rows, mut laws) = lower(&new, &new_acts, old_grounder.vocabulary.terms, errors);
    if !errors.is_empty() {
        return None;
    }
    let mut pairs: IndexMap<(usize, usize), Variant> = IndexMap::new();
    let mut acts: Vec<ActPair> = Vec::new();
    for (at, Shared { act, .. }) in new_acts.iter().enumerate() {
        let key: (usize, usize) = (laws.of_claims[at], old_laws.of_claims[at]);
        let entry = pairs.entry(key);
        let variant: usize = entry.index();
        entry.or_insert_with(|| {
            shared_laws(grounder.terms(), &laws.variants[key.0], &old_laws.variants[key.1])
        });
        let name: String = new.symbols[new.symbols[*act].action].name.to_string();
        let of_new = Version { theory: &new, act: *act, rows: &new_rows[at] };
        let of_old = Version { theory: &old, act: old_acts[at].act, rows: &old_rows[at] };
        let is_comparable: bool = has_same_constants && of_new.written().reads_as(of_old.written())
            || of_new.rows.clauses.keys().any(|action| of_old.rows.clauses.contains_key(action));
        let mut implication = |from: Version<'_>, to: Version<'_>, clause: usize| Claim {
            variant,
            lacks_cutoff: !is_settled_by_rows(from, to, Clause::BOTH[clause]),
            ..implication(grounder.terms(), &name, from.rows, to.rows, clause)
        };
        let clauses = is_comparable.then(|| {
            [0, 1].map(|clause| Implications {
                new_implies_old: implication(of_new, of_old, clause),
                old_implies_new: implication(of_old, of_new, clause),
            })
        });
        acts.push(ActPair {
            name,
            clauses,
            needs_system: of_new.rows.needs_system || of_old.rows.needs_system,
        });
    }
    laws.variants = if pairs.is_empty() { vec![Variant::default()] } else { pairs.into_values().collect() };
    let theory = errors.keep(assemble::theory(grounder, Claims::default(), laws))?;
    Some(Comparison { theory, acts })
}

/// Lets the parameters of `theory` range over the agents of `other` too, and both spell each group alike.
fn prepare_for_comparison(theory: &mut TypedTheory, other: &Symbols) {
    let agents: &mut Vec<Agent> = &mut theory.symbols.agents;
    let own: FxHashMap<Box<str>, usize> = agents.iter().map(|agent| agent.name.clone()).zip(0..).collect();
    for Agent { name, .. } in other.agents.iter().filter(|agent| agent.is_in_use) {
        let id: usize = own.get(name).copied().unwrap_or_else(|| {
            agents.push(Agent {
                name: name.clone(),
                is_inferred: false,
                is_in_use: false,
                rank: agents.len(),
            });
            agents.len() - 1
        });
        theory.guests.extend((!agents[id].is_in_use).then_some(AgentId(id)));
    }
    theory.symbols.spells_groups_in_order = true;
}

/// Each `param` and each named group, with its value.
fn constants(symbols: &Symbols) -> BTreeSet<(&str, String)> {
    let in_use = symbols.constants.iter().filter(|constant| constant.is_in_use);
    in_use.map(|constant| (&*constant.name, symbols.spell_all(&constant.value.members()))).collect()
}

/// Finds the acts that have one name and the same sorts, and gives each the same strangers in both versions.
fn shared_acts(new: &mut TypedTheory, old: &mut TypedTheory) -> [Vec<Shared>; 2] {
    let avoiding = || Strangers::avoiding(names_in_use(&new.symbols).chain(names_in_use(&old.symbols)));
    let (mut of_new, mut of_old) = (avoiding(), avoiding());
    let (mut new_acts, mut old_acts): (Vec<Shared>, Vec<Shared>) = (Vec::new(), Vec::new());
    for act in new.symbols.acts_in_use().collect::<Vec<ActId>>() {
        let signature = &new.symbols[act];
        let is_alike = |&other: &ActId| {
            let other = &old.symbols[other];
            old.symbols[other.action].name == new.symbols[signature.action].name
                && (other.is_message, other.has_performer, &other.sorts)
                    == (signature.is_message, signature.has_performer, &signature.sorts)
        };
        let (Some(other), Some(Act { parameters, .. })) =
            (old.symbols.acts_in_use().find(is_alike), &new.acts[act.0])
        else {
            continue;
        };
        let parameters = parameters.clone();
        new_acts.push(Shared { act, strangers: of_new.of(new, &parameters) });
        old_acts.push(Shared { act: other, strangers: of_old.of(old, &parameters) });
    }
    [new_acts, old_acts]
}

fn rows(grounder: &mut Grounder<'_>, Shared { act, strangers }: &Shared) -> Elaborated<(Rows, Setting)> {
    let signature = &grounder.theory.symbols[*act];
    let span: Span = grounder.theory.acts[act.0].as_ref().and_then(|act| act.span).ok_or(Fault::Reported)?;
    let (rows, mut found) = grounder.with_findings(|grounder| {
        let mut rows = Rows::default();
        for mut arguments in instances(grounder, strangers, span)? {
            let performer = match arguments[..] {
                [Argument::Name(sender), Argument::Name(receiver), ..]
                    if signature.is_message && sender == receiver =>
                {
                    continue;
                }
                [Argument::Name(performer), ..] if signature.has_performer => Some(performer),
                _ => None,
            };
            arguments.drain(..usize::from(performer.is_some()));
            let action: Program = grounder.vocabulary.action(performer, signature.action, arguments);
            let read = |grounder: &mut Grounder<'_>| {
                let [precondition, effect] = Clause::BOTH.map(|clause| grounder.clause(action, clause, span));
                Ok([precondition?, effect?].map(|clause| grounder.lower(clause)))
            };
            match optional(grounder.with_mentions(read))? {
                Ok((clauses, mentions)) => {
                    rows.clauses.insert(action, clauses);
                    rows.needs_system |= mentions.system.is_some();
                }
                Err(Fault::OutOfRange(..)) => {}
                Err(_) => return Ok(Rows::default()),
            }
        }
        Ok(rows)
    })?;
    found.parties.extend(&parties_of(grounder, strangers));
    Ok((rows, Setting::of(found.parties)))
}

/// Tells whether what holds of the rows holds for groups of every size.
fn is_settled_by_rows(from: Version<'_>, to: Version<'_>, clause: Clause) -> bool {
    let (premise, conclusion): (&Act, &Act) = (from.written(), to.written());
    let sorts: Vec<Sort> = premise.parameters.iter().map(|parameter| parameter.sort).collect();
    let [assumed, claimed] = [(from, premise), (to, conclusion)]
        .map(|(version, act)| act.clause(clause).map(|body| (version.theory, body)));
    premise.reads_as(conclusion) || has_cutoff(&sorts, assumed, claimed)
}

/// The claim that a clause, as `from` has it, implies the same as `to` has it.
fn implication(terms: &mut Terms, name: &str, from: &Rows, to: &Rows, clause: usize) -> Claim {
    let mut instances: Vec<Instance> = Vec::new();
    for (&action, premises) in &from.clauses {
        if let Some(conclusions) =
            to.clauses.get(&action).filter(|conclusions| conclusions[clause] != premises[clause])
        {
            let formula: Formula = terms.any([!premises[clause], conclusions[clause]]);
            instances.push(Instance { formula, script: None, name: print_program(terms, action) });
        }
    }
    let goal = Goal::Valid(terms.all(instances.iter().map(|instance| instance.formula)));
    Claim { instances, ..Claim::built_in(name.to_owned(), goal) }
}

/// What a schema says, whatever its placeholders are called.
fn content(terms: &mut Terms, schema: &Schema) -> (Formula, Vec<Parameter>) {
    let anything: Program = terms.action("(any)");
    let sort = |parameter: &Parameter| match parameter {
        Parameter::Formula(_) => Parameter::Formula(Formula::TRUE),
        Parameter::Fact(_) => Parameter::Fact(Formula::TRUE),
        Parameter::Action { except, .. } => {
            Parameter::Action { placeholder: anything, except: except.clone() }
        }
        Parameter::Program(_) => Parameter::Program(anything),
    };
    (schema.pattern(terms), schema.parameters.iter().map(sort).collect())
}

/// The laws of `new` that `old` has too. What a schema says of a message that has changed is not among them.
fn shared_laws(terms: &mut Terms, new: &Variant, old: &Variant) -> Variant {
    let axioms: FxHashSet<Formula> = old.axioms.iter().map(|axiom| axiom.law).collect();
    let schemas: FxHashSet<(Formula, Vec<Parameter>)> =
        old.schemas.iter().map(|schema| content(terms, &schema.law)).collect();
    let mut shared: Variant = new.clone();
    shared.axioms.retain(|axiom| axioms.contains(&axiom.law));
    shared.schemas.retain(|schema| schemas.contains(&content(terms, &schema.law)));
    shared.frames = Frames::default();
    for (action, _) in new.frames.declared() {
        let is_shared =
            |property: &Property| [new, old].iter().all(|it| it.frames.of(terms, action).has(*property));
        Property::ALL
            .into_iter()
            .filter(is_shared)
            .for_each(|property| shared.frames.declare(action, property));
    }
    shared.clauses.plain.retain(|name| old.clauses.plain.contains(name));
    shared.clauses.rows.retain(|key, row| old.clauses.rows.get(key) == Some(row));
    shared
}
