//! The instances at which a claim with parameters is judged: each parameter is a stranger, or for an agent or
//! a group anyone. No other instance can fail unless one of these does, where the claim has a `cutoff`.

use anml_kernel::{Argument, Formula, Node, Opaque, Symbol};
use anml_syntax::Span;

use super::super::laws::cases::{Case, Expansion, Openness};
use crate::fault::{Elaborated, fail};
use crate::ground::grounder::Grounder;
use crate::ground::parties::Parties;
use crate::typed::declarations::Stranger;
use crate::typed::expressions::Role;
use crate::typed::value::{AgentId, Member, Members, Value, subset};

const MAX_INSTANCES: usize = 250_000;

/// The strangers, as the schemas must know them.
pub(crate) fn parties_of(grounder: &mut Grounder<'_>, strangers: &[Stranger]) -> Parties {
    let mut parties = Parties::default();
    parties.agents.extend(&grounder.theory.guests);
    for stranger in strangers {
        match *stranger {
            Stranger::Agent(agent) => parties.agents.extend([agent]),
            Stranger::Group(members) => parties.agents.extend(members),
            Stranger::Formula(_) | Stranger::Fact(_) => {}
            Stranger::Program(ref name) => parties.programs.extend([grounder.terms().symbol(name)]),
            Stranger::Action(act) => parties.acts.extend([act]),
            Stranger::Message { act, senders, receivers } => {
                parties.acts.insert(act);
                parties.agents.extend(senders.into_iter().chain(receivers));
                parties.add(Role::Sender, &group(&senders));
                parties.add(Role::Receiver, &group(&receivers));
            }
        }
    }
    parties
}

/// The values of the parameters in each instance. In the first, each has its own stranger.
pub(crate) fn instances(
    grounder: &mut Grounder<'_>,
    strangers: &[Stranger],
    span: Span,
) -> Elaborated<Vec<Vec<Argument>>> {
    let parties: Parties = parties_of(grounder, strangers);
    grounder.vocabulary.open_programs.extend(&parties.programs);
    let everyone: Vec<AgentId> =
        grounder.theory.symbols.agents_in_use().chain(parties.agents.iter().copied()).collect();
    let mut options: Vec<Vec<Case<Argument>>> = Vec::new();
    for (at, stranger) in strangers.iter().enumerate() {
        // That two parameters are one agent is a case of the later one alone.
        let is_later = |agent: &AgentId| {
            matches!(stranger, Stranger::Agent(_))
                && strangers[at + 1..]
                    .iter()
                    .any(|other| matches!(other, Stranger::Agent(own) if own == agent))
        };
        let anyone: Vec<AgentId> = everyone.iter().copied().filter(|agent| !is_later(agent)).collect();
        options.push(values(grounder, stranger, &anyone, span)?.into_iter().map(Case::closed).collect());
    }
    require_few(options.iter().map(Vec::len).fold(1, usize::saturating_mul), span)?;
    let cases = Expansion::new(grounder, &parties, span, Openness::Lemma).combinations(&options)?;
    Ok(cases.into_iter().map(|case| case.value).collect())
}

fn require_few(count: usize, span: Span) -> Elaborated<usize> {
    if count > MAX_INSTANCES {
        let message =
            format!("the parameters here pass the limit of {MAX_INSTANCES} choices of agents and groups");
        return fail(
            span,
            message,
            "state this where fewer agents are declared: an importer can cite it at its own",
        );
    }
    Ok(count)
}

fn values(
    grounder: &mut Grounder<'_>,
    stranger: &Stranger,
    anyone: &[AgentId],
    span: Span,
) -> Elaborated<Vec<Argument>> {
    let symbols = &grounder.theory.symbols;
    let each = || anyone.iter().map(|&agent| group(&[agent]));
    let sets: Vec<Members> = match *stranger {
        Stranger::Agent(own) => [group(&[own])].into_iter().chain(each()).collect(),
        Stranger::Group(own) => {
            let all: Members = group(anyone);
            let count: usize = require_few(2_usize.saturating_pow(all.len() as u32), span)?;
            grounder.meter.spend(count, span)?;
            [group(&own)].into_iter().chain((0..count).map(|index| subset(&all, index))).collect()
        }
        Stranger::Formula(ref name) => {
            let node = Node::Opaque(Opaque::Parameter(grounder.terms().symbol(name)));
            let formula: Formula = grounder.terms().formula(node);
            return Ok(vec![Argument::Formula(formula)]);
        }
        Stranger::Fact(ref name) => return Ok(vec![Argument::Formula(grounder.terms().atom(name))]),
        Stranger::Program(ref name) => return Ok(vec![Argument::Program(grounder.terms().action(name))]),
        Stranger::Action(act) => {
            return Ok(vec![Argument::Program(grounder.vocabulary.action(
                None,
                symbols[act].action,
                Vec::new(),
            ))]);
        }
        Stranger::Message { act, senders, receivers } => {
            let declared = symbols.constants.iter().filter(|constant| constant.is_in_use);
            let groups = declared
                .map(|constant| constant.value.members())
                .filter(|set| matches!(**set, [Member::Agent(_), _, ..]));
            let [senders, receivers]: [Vec<Symbol>; 2] = [senders, receivers].map(|pair| {
                let sets = [group(&pair[..1]), group(&pair)].into_iter().chain(each()).chain(groups.clone());
                names(grounder, sets)
            });
            grounder.meter.spend(senders.len() * receivers.len(), span)?;
            let mut messages: Vec<Argument> = Vec::new();
            for &sender in &senders {
                for &receiver in &receivers {
                    if !grounder.overlap(sender, receiver) {
                        let arguments: Vec<Argument> = vec![Argument::Name(receiver)];
                        messages.push(Argument::Program(grounder.vocabulary.action(
                            Some(sender),
                            symbols[act].action,
                            arguments,
                        )));
                    }
                }
            }
            return Ok(messages);
        }
    };
    Ok(names(grounder, sets.into_iter()).into_iter().map(Argument::Name).collect())
}

/// The name of each set, once.
fn names(grounder: &mut Grounder<'_>, sets: impl Iterator<Item = Members>) -> Vec<Symbol> {
    let names: indexmap::IndexSet<Symbol> = sets.map(|set| grounder.vocabulary.name(&set)).collect();
    names.into_iter().collect()
}

fn group(agents: &[AgentId]) -> Members {
    Value::set(agents.iter().copied().map(Member::Agent).collect()).members()
}
