//! Lists the atoms and `done`s that a crowd may make true. Each names one stand-in or none, and no group.

use std::collections::BTreeSet;

use anml_kernel::{
    Action, Argument, Formula, Node, Parameter, Program, ProgramNode, Roster, Schema, StandIn, Symbol, Term,
    deep,
};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::super::laws::Variant;
use crate::fault::{Elaborated, fail};
use crate::ground::grounder::Grounder;
use crate::typed::symbols::Family;
use crate::typed::value::{AgentId, Member, tuple};

struct Namer<'n, 'a> {
    grounder: &'n mut Grounder<'a>,
    members: &'n [AgentId],
    /// The names of single agents, numbers and words.
    singles: FxHashMap<Symbol, Member>,
    atoms: FxHashMap<Formula, (&'a Family, Vec<Member>)>,
    /// The one member that is renamed, and its new name.
    renaming: [Member; 2],
}

/// `said` has the meanings and the conclusions. The roster has no further schemas yet.
pub(super) fn roster(
    grounder: &mut Grounder<'_>,
    members: &[AgentId],
    laws: &Variant,
    said: &[Formula],
) -> Elaborated<Roster> {
    let (theory, mut atoms) = (grounder.theory, FxHashMap::default());
    let span = theory.protocol.as_ref().expect("a theory without one is an obstacle").span;
    for family in theory.symbols.families.iter().filter(|it| it.is_in_use && !it.is_state) {
        let instances = grounder.all_instances(family, span)?.into_iter().enumerate();
        atoms.extend(instances.map(|(at, atom)| (atom, (family, tuple(&family.domains, at)))));
    }
    let mut agents: Vec<(AgentId, Symbol)> = Vec::new();
    for agent in theory.symbols.agents_in_use() {
        agents.push((agent, grounder.vocabulary.name_of_one(Member::Agent(agent))));
    }
    let is_declared =
        |member: &Member| !matches!(*member, Member::Agent(it) if !theory.symbols[it].is_in_use);
    let singles = grounder.vocabulary.names().filter(|(_, it)| it.len() == 1 && is_declared(&it[0]));
    let singles: FxHashMap<Symbol, Member> = singles.map(|(name, it)| (name, it[0])).collect();
    let mut namer = Namer { grounder, members, singles, atoms, renaming: [Member::Agent(members[0]); 2] };
    if laws.schemas.iter().any(|schema| namer.count_members(&schema.law) > members.len()) {
        return fail(
            span,
            "an instance of a schema is about too many members",
            "name fewer agents in the acts",
        );
    }

    let of_laws = laws.axioms.iter().map(|it| it.law).chain(laws.schemas.iter().map(|it| it.law.body));
    let (mut shared, mut own): (Vec<Formula>, IndexSet<Formula>) = Default::default();
    for part in namer
        .grounder
        .terms()
        .operands(said.iter().copied().chain(of_laws))
        .into_iter()
        .filter_map(Term::formula)
    {
        match namer.owner(part) {
            Some(None) => shared.push(part),
            Some(Some(owner)) => own.extend([namer.renamed(part, owner, members[0])]),
            None => {}
        }
    }
    let stand_in = |&member: &AgentId| StandIn {
        agent: namer.grounder.vocabulary.name_of_one(Member::Agent(member)),
        atoms: own.iter().map(|&atom| namer.renamed(atom, members[0], member)).collect(),
    };
    Ok(Roster {
        stand_ins: members.iter().map(stand_in).collect(),
        others: agents
            .into_iter()
            .filter(|(agent, _)| !members.contains(agent))
            .map(|(_, name)| name)
            .collect(),
        atoms: shared,
        further: Vec::new(),
    })
}

impl Namer<'_, '_> {
    fn names_at(&self, term: Term) -> Vec<Symbol> {
        let terms = &self.grounder.vocabulary.terms;
        match term {
            Term::Formula(formula) => match *terms.node(formula) {
                Node::Believes(agent, _) | Node::Intends(agent, _) => vec![agent],
                _ => Vec::new(),
            },
            Term::Program(program) => terms.as_action(program).map_or(Vec::new(), |action| {
                let name = |argument: &Argument| {
                    if let Argument::Name(name) = *argument { Some(name) } else { None }
                };
                action.performer.into_iter().chain(action.arguments.iter().filter_map(name)).collect()
            }),
        }
    }

    /// Returns the stand-ins that a term names at its top.
    fn members_at(&self, term: Term) -> BTreeSet<AgentId> {
        let of_atom = term.formula().and_then(|atom| self.atoms.get(&atom)).into_iter().flat_map(|it| &it.1);
        let names: Vec<Symbol> = self.names_at(term);
        let named: Vec<&Member> =
            names.iter().filter_map(|name| self.singles.get(name)).chain(of_atom).collect();
        self.members.iter().copied().filter(|&it| named.contains(&&Member::Agent(it))).collect()
    }

    /// An open action may be one with a further member, unless a stand-in performs it.
    fn count_members(&self, schema: &Schema) -> usize {
        let terms = &self.grounder.vocabulary.terms;
        let parts: Vec<Term> = terms.subterms([schema.body]);
        let named: BTreeSet<AgentId> = parts.iter().flat_map(|&part| self.members_at(part)).collect();
        let is_free = |parameter: &&Parameter| {
            let name = |program: Program| terms.as_action(program).map(|action| action.name);
            let Parameter::Action { placeholder, .. } = **parameter else { return false };
            parts.iter().filter_map(|part| part.formula()).any(|part| {
                matches!(*terms.node(part), Node::Done(it) if name(it) == name(placeholder) && self.members_at(it.into()).is_empty())
            })
        };
        named.len() + schema.parameters.iter().filter(is_free).count()
    }

    /// Returns whose atom or `done` this is, if it may be listed. A `done` must show its owner at the top of its action, or
    /// a schema could come upon that member without naming it.
    fn owner(&self, atom: Formula) -> Option<Option<AgentId>> {
        let (terms, symbols) = (&self.grounder.vocabulary.terms, &self.grounder.theory.symbols);
        let top: Term = match *terms.node(atom) {
            Node::Atom(_) => atom.into(),
            Node::Done(program) => program.into(),
            _ => return None,
        };
        let is_declared = |action: &Action| {
            symbols.actions.iter().any(|it| it.is_in_use && *it.name == *terms.name(action.name))
        };
        let is_plain = |&part: &Term| {
            self.names_at(part).iter().all(|name| self.singles.contains_key(name))
                && match part {
                    Term::Formula(it) if let Node::Atom(_) = terms.node(it) => self.atoms.contains_key(&it),
                    Term::Formula(it) => !matches!(terms.node(it), Node::Variable(_) | Node::Opaque(_)),
                    Term::Program(it) => terms.as_action(it).is_none_or(is_declared),
                }
        };
        let parts: Vec<Term> = terms.subterms([top]);
        let named: BTreeSet<AgentId> = parts.iter().flat_map(|&part| self.members_at(part)).collect();
        (parts.iter().all(is_plain) && named.len() <= 1 && named == self.members_at(top))
            .then(|| named.first().copied())
    }

    fn renamed(&mut self, atom: Formula, from: AgentId, to: AgentId) -> Formula {
        self.renaming = [from, to].map(Member::Agent);
        self.formula(atom)
    }

    fn member(&self, member: Member) -> Member {
        if member == self.renaming[0] { self.renaming[1] } else { member }
    }

    fn name(&mut self, name: Symbol) -> Symbol {
        self.grounder.vocabulary.name_of_one(self.member(self.singles[&name]))
    }

    fn formula(&mut self, formula: Formula) -> Formula {
        let node: Node = deep(|| match self.grounder.terms().node(formula).clone() {
            Node::Atom(_) => {
                let (family, arguments) = &self.atoms[&formula.unsigned()];
                let arguments: Vec<Member> = arguments.iter().map(|&it| self.member(it)).collect();
                let atom: Formula = self.grounder.vocabulary.instance(family, &arguments);
                self.grounder.terms().node(atom).clone()
            }
            Node::Done(program) => Node::Done(self.program(program)),
            Node::Believes(agent, body) => Node::Believes(self.name(agent), self.formula(body)),
            Node::Intends(agent, body) => Node::Intends(self.name(agent), self.formula(body)),
            other => other.map(self, Self::formula, Self::program),
        });
        self.grounder.terms().formula(node).negated_if(formula.is_negated())
    }

    fn program(&mut self, program: Program) -> Program {
        let node: ProgramNode = deep(|| match self.grounder.terms().program_node(program).clone() {
            ProgramNode::Action(Action { performer, name, arguments }) => {
                let performer: Option<Symbol> = performer.map(|it| self.name(it));
                let argument = |&argument: &Argument| match argument {
                    Argument::Name(name) => Argument::Name(self.name(name)),
                    Argument::Formula(formula) => Argument::Formula(self.formula(formula)),
                    Argument::Program(program) => Argument::Program(self.program(program)),
                };
                ProgramNode::Action(Action {
                    performer,
                    name,
                    arguments: arguments.iter().map(argument).collect(),
                })
            }
            other => other.map(self, Self::formula, Self::program),
        });
        self.grounder.terms().program(node)
    }
}
