//! Beside a network, an agent sees what no other agent's moves write, and what `sees` gives it.

use anml_kernel::{Formula, Move, Node, Program, Symbol, Terms};
use anml_syntax::Span;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Commands;
use crate::cast::{Checked, Sight};
use crate::fault::{Elaborated, Errors, fail};
use crate::ground::grounder::Grounder;
use crate::ground::vocabulary::Generated;
use crate::print::print_formula;
use crate::typed::value::{Member, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Access {
    Read,
    Write,
}

/// An agent uses an atom that it does not see.
#[derive(Clone, Copy)]
struct Trespass {
    agent: Symbol,
    atom: Formula,
    /// Another agent who writes it. A channel has none.
    writer: Option<Symbol>,
}

fn performer(terms: &Terms, action: Program) -> Option<Symbol> {
    terms.as_action(action)?.performer
}

/// Notes who writes each bit of the protocol, and says so who sees it.
pub(super) fn settle(grounder: &mut Grounder<'_>, commands: &Commands) {
    let (agents, terms) = (&mut grounder.agents, &grounder.vocabulary.terms);
    let mut written: Vec<(Symbol, Formula)> = Vec::new();
    for offer in grounder.protocol.iter().flat_map(|protocol| protocol.kernel.moves()) {
        let agent: Option<Symbol> = performer(terms, offer.action);
        written.extend(offer.writes.iter().filter_map(|write| Some((agent?, write.bit))));
    }
    // Whoever writes one bit of a variable writes the variable.
    let set = written.iter().filter_map(|&(agent, bit)| Some((agent, agents.variables.holding(bit)?)));
    let set: IndexSet<(Symbol, usize)> = set.chain(commands.variables.iter().copied()).collect();
    let set = set
        .into_iter()
        .map(|(agent, at)| (agent, &agents.variables.all[at]))
        .filter(|it| it.1.block.is_none());
    written
        .extend(set.flat_map(|(agent, variable)| variable.number.bits.iter().map(move |&bit| (agent, bit))));

    let Sight { private, given, writers } = &mut agents.cast.sight;
    for (agent, bit) in written {
        let known: &mut Vec<Symbol> = writers.entry(bit).or_default();
        known.extend((known.len() < 2 && !known.contains(&agent)).then_some(agent));
    }
    *private = writers.keys().copied().collect();
    private
        .extend(agents.cast.network.iter().flat_map(|it| it.bits.iter().copied().chain(it.bits_on_demand())));
    for (&bit, writers) in &*writers {
        if let [only] = writers[..] {
            given.entry(only).or_default().insert(bit);
        }
    }
}

fn trespass(grounder: &Grounder<'_>, agent: Symbol, atom: Formula) -> Option<Trespass> {
    let (agents, terms) = (&grounder.agents, &grounder.vocabulary.terms);
    let sight: &Sight = &agents.cast.sight;
    if sight.given.get(&agent).is_some_and(|given| given.contains(&atom)) {
        return None;
    }
    let block: Option<usize> = agents.variables.holding(atom).and_then(|at| agents.variables.all[at].block);
    let writer: Symbol = match (terms.node(atom), grounder.vocabulary.origin(atom), sight.writers.get(&atom))
    {
        (.., Some(writers)) => writers.iter().copied().find(|&writer| writer != agent)?,
        _ if sight.private.contains(&atom) => return Some(Trespass { agent, atom, writer: None }),
        // An agent does not notice what is lost or duplicated.
        (&Node::Done(action), ..) if agents.cast.network.as_ref()?.is_mishap(action) => {
            return Some(Trespass { agent, atom, writer: None });
        }
        (&Node::Done(action), ..) | (_, Some(&(Generated::Due(action) | Generated::DueAs(action, _))), _) => {
            performer(terms, action)?
        }
        _ => agents.cast.blocks[block?].agent,
    };
    (writer != agent).then_some(Trespass { agent, atom, writer: Some(writer) })
}

/// Lists the atoms of `formulas` outside the parts that are `passed`, which all that it looks at joins.
fn atoms_outside(terms: &Terms, mut formulas: Vec<Formula>, passed: &mut FxHashSet<Formula>) -> Vec<Formula> {
    let mut atoms: Vec<Formula> = Vec::new();
    while let Some(part) = formulas.pop().map(Formula::unsigned) {
        match terms.node(part) {
            _ if !passed.insert(part) => {}
            Node::And(operands) => formulas.extend(operands.iter().rev()),
            Node::True => {}
            _ => atoms.push(part),
        }
    }
    atoms
}

/// Everybody may read `start`.
fn exempt(grounder: &Grounder<'_>) -> FxHashSet<Formula> {
    grounder.protocol.iter().flat_map(|protocol| protocol.statechart.start).map(Formula::unsigned).collect()
}

pub(super) fn check_rules(grounder: &Grounder<'_>, errors: &mut Errors) {
    let Some(protocol) = &grounder.protocol else { return };
    let (terms, midway) = (&grounder.vocabulary.terms, &protocol.statechart.midway);
    let mut passed: FxHashMap<(Symbol, Span), FxHashSet<Formula>> = FxHashMap::default();
    let mut found: IndexMap<(Span, Access), Vec<Trespass>> = IndexMap::new();
    for (Move { action, guard, writes, .. }, places) in protocol.kernel.moves().iter().zip(&protocol.places) {
        let Some(agent) = performer(terms, *action) else { continue };
        let mut read = |span: Span, formulas: Vec<Formula>| {
            atoms_outside(terms, formulas, passed.entry((agent, span)).or_insert_with(|| exempt(grounder)))
        };
        let uses: [(Span, Access, Vec<Formula>); 3] = [
            (places.effect, Access::Write, writes.iter().map(|write| write.bit).collect()),
            (
                places.effect,
                Access::Read,
                read(places.effect, writes.iter().map(|write| write.value).collect()),
            ),
            (places.guard, Access::Read, read(places.guard, vec![*guard])),
        ];
        for (span, access, atoms) in uses {
            for trespass in atoms.into_iter().filter_map(|atom| trespass(grounder, agent, atom)) {
                if midway.binary_search(&trespass.atom).is_err() {
                    found.entry((span, access)).or_default().push(trespass);
                } else if access == Access::Write {
                    let message = "beside a network, the parts of a sequence have one performer";
                    errors.keep(fail::<()>(places.program, message, "give each agent a move of its own"));
                }
            }
        }
    }
    for ((span, access), trespasses) in found {
        errors.keep(refuse(grounder, &trespasses, access, span));
    }
}

/// Requires that `agent` sees all that a lowered formula reads.
pub(crate) fn check_reading(
    grounder: &Grounder<'_>,
    agent: Symbol,
    read: &Checked,
    span: Span,
) -> Elaborated<()> {
    let formulas: Vec<Formula> = read.hazards.iter().map(|it| it.condition).chain([read.formula]).collect();
    check(grounder, agent, formulas, Access::Read, span)
}

/// Requires that `agent` sees the atoms of some lowered formulas, if there is a network.
pub(crate) fn check(
    grounder: &Grounder<'_>,
    agent: Symbol,
    formulas: Vec<Formula>,
    access: Access,
    span: Span,
) -> Elaborated<()> {
    if grounder.agents.cast.network.is_none() {
        return Ok(());
    }
    let atoms: Vec<Formula> = atoms_outside(&grounder.vocabulary.terms, formulas, &mut exempt(grounder));
    refuse(
        grounder,
        &Vec::from_iter(atoms.into_iter().filter_map(|it| trespass(grounder, agent, it))),
        access,
        span,
    )
}

fn refuse(grounder: &Grounder<'_>, trespasses: &[Trespass], access: Access, span: Span) -> Elaborated<()> {
    let Some(&Trespass { agent, atom, writer }) = trespasses.iter().min_by_key(|it| it.writer.is_some())
    else {
        return Ok(());
    };
    let terms: &Terms = &grounder.vocabulary.terms;
    let (agent, name): (&str, String) = (terms.name(agent), name_of(grounder, atom));
    let Some(writer) = writer.map(|writer| terms.name(writer)) else {
        let help = "only a move with no performer, such as a `timeout`, may read `in-flight`";
        return fail(span, format!("`{agent}` cannot see into a channel"), help);
    };
    let message: String = match access {
        Access::Read => format!("`{agent}` cannot see `{name}`, which `{writer}` writes"),
        Access::Write => format!("`{agent}` cannot write `{name}`, which `{writer}` writes too"),
    };
    let is_state = |it: &Trespass| {
        grounder.vocabulary.is_state(it.atom) || grounder.agents.variables.holding(it.atom).is_some()
    };
    let remedy: &str =
        if access == Access::Read { "let a message tell it" } else { "give each agent its own" };
    match trespasses.iter().all(is_state) {
        true => fail(span, message, format!("{remedy}, or add `{}`", sees_line(grounder, trespasses))),
        false => fail(span, message, "keep what it has received in a variable of its own"),
    }
}

fn name_of(grounder: &Grounder<'_>, atom: Formula) -> String {
    let variables = &grounder.agents.variables;
    let variable: Option<String> = variables.holding(atom).map(|at| variables.all[at].name.clone());
    variable.unwrap_or_else(|| print_formula(&grounder.vocabulary.terms, atom))
}

/// Writes one line that excuses all of `trespasses`.
fn sees_line(grounder: &Grounder<'_>, trespasses: &[Trespass]) -> String {
    let terms: &Terms = &grounder.vocabulary.terms;
    let mut seen: IndexMap<&str, IndexSet<String>> = IndexMap::new();
    for trespass in trespasses {
        seen.entry(terms.name(trespass.agent)).or_default().insert(name_of(grounder, trespass.atom));
    }
    let symbols = &grounder.theory.symbols;
    let is_them = |members: &[Member]| {
        members.len() == seen.len() && members.iter().all(|&it| seen.contains_key(&*symbols.spell(it)))
    };
    let group = symbols
        .constants
        .iter()
        .find(|it| it.is_in_use && matches!(&it.value, Value::Set(set) if is_them(set)));
    let agents: String = match (group, seen.first()) {
        (_, Some((only, _))) if seen.len() == 1 => (*only).to_owned(),
        (Some(group), _) => group.name.to_string(),
        _ => format!("{{{}}}", Vec::from_iter(seen.keys().copied()).join(", ")),
    };
    let own = |(agent, names): (&&str, &IndexSet<String>)| -> Vec<String> {
        names.iter().map(|name| name.replace(&format!("({agent})"), "(i)")).collect()
    };
    let patterns: IndexSet<Vec<String>> = seen.iter().map(own).collect();
    if seen.len() > 1 && patterns.len() == 1 && patterns[0].iter().any(|name| name.ends_with("(i)")) {
        return format!("sees i in {agents}: {}", patterns[0].join(", "));
    }
    let mut families: IndexMap<&str, IndexSet<&str>> = IndexMap::new();
    for name in seen.values().flatten() {
        families.entry(name.split('(').next().unwrap_or(name)).or_default().insert(name);
    }
    let names = families.iter().map(|(&family, names)| if names.len() == 1 { names[0] } else { family });
    format!("sees {agents}: {}", Vec::from_iter(names).join(", "))
}
