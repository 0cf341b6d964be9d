//! Lists a protocol's states, and keeps what its rules looked like for explanations and pictures.

use anml_kernel::{Action, Argument, Formula, Terms};
use anml_syntax::Span;
use indexmap::IndexSet;

use super::sorted::{LastMessage, SortedRules, WrittenMove};
use crate::fault::Elaborated;
use crate::ground::grounder::Grounder;
use crate::ground::vocabulary::Generated;
use crate::print::{print_argument, print_formula, print_program};
use crate::statechart::{
    Condition, Form, Instance, Nesting, NestingKind, Rule, State, StateArgument, Statechart,
};
use crate::typed::declarations as typed;
use crate::typed::value::{Member, tuple};

/// Every state but those inside sequences. Derived states are not lowered yet.
pub(super) fn declared_states(
    grounder: &mut Grounder<'_>,
    sorted: &SortedRules<'_>,
    place: Span,
) -> Elaborated<Vec<State>> {
    let mut states: Vec<State> = Vec::new();
    for family in grounder.theory.symbols.families.iter().filter(|family| family.is_state && family.is_in_use)
    {
        for (index, atom) in grounder.all_instances(family, place)?.into_iter().enumerate() {
            let arguments =
                tuple(&family.domains, index).into_iter().map(|member| state_argument(grounder, member));
            let (family, arguments) = (family.name.to_string(), arguments.collect());
            states.push(State {
                name: print_formula(grounder.terms(), atom),
                family,
                arguments,
                atom,
                formula: atom,
                is_last_message: false,
            });
        }
    }
    states.extend(sorted.last_messages.iter().map(|last| state_after(grounder, last)));
    Ok(states)
}

fn state_argument(grounder: &Grounder<'_>, member: Member) -> StateArgument {
    match member {
        Member::Agent(_) => StateArgument::Agent(grounder.theory.symbols.spell(member)),
        Member::Number(number) => StateArgument::Number(number),
        Member::Word(_) => StateArgument::Other(grounder.theory.symbols.spell(member)),
    }
}

fn state_after(grounder: &Grounder<'_>, &LastMessage { message, state: atom }: &LastMessage) -> State {
    let terms: &Terms = &grounder.vocabulary.terms;
    let action: &Action = terms.as_action(message).expect("a reply is an action");
    let performer: String =
        action.performer.map_or(String::new(), |performer| format!("{}.", terms.name(performer)));
    let argument = |&argument: &Argument| match argument {
        Argument::Name(name) if let [member] = **grounder.vocabulary.members(name) => {
            state_argument(grounder, member)
        }
        other => StateArgument::Other(print_argument(terms, other)),
    };
    State {
        name: print_formula(terms, atom),
        family: format!("after {performer}{}", terms.name(action.name)),
        arguments: action.arguments.iter().map(argument).collect(),
        atom,
        formula: atom,
        is_last_message: true,
    }
}

pub(super) fn chart(
    grounder: &mut Grounder<'_>,
    written: &typed::Protocol,
    sorted: &SortedRules<'_>,
    states: Vec<State>,
    lower: &mut dyn FnMut(&mut Grounder<'_>, Formula) -> Formula,
) -> Statechart {
    let mut chart = Statechart {
        states,
        nestings: nestings(sorted),
        rules: sorted.rules.iter().map(|rule| described_rule(grounder, written, rule)).collect(),
        definitions: sorted.definitions.values().map(|definition| definition.rule).collect(),
        ..Statechart::default()
    };
    for state in &mut chart.states {
        state.formula = lower(grounder, state.atom);
    }
    for condition in &sorted.conditions {
        let formula: Formula = lower(grounder, condition.formula);
        chart.conditions.push(Condition { rule: condition.rule, written: condition.formula, formula });
    }
    let guards = sorted.moves.iter().map(|written| written.guard);
    for atom in
        grounder.terms().atoms(guards.chain(sorted.conditions.iter().map(|condition| condition.formula)))
    {
        chart.lowered.insert(atom, lower(grounder, atom));
    }
    let terms: &Terms = &grounder.vocabulary.terms;
    chart.meant_states = sorted.meanings.iter().map(|meaning| print_formula(terms, meaning.state)).collect();

    let mut forms = IndexSet::new();
    for (position, written) in sorted.moves.iter().enumerate() {
        // The moves of `reply` rules share their places, but each needs a text of its own.
        let own: Option<usize> = (!sorted.last_messages.is_empty()).then_some(position);
        let (form, is_new) = forms.insert_full((written.rule, written.places, own));
        if is_new {
            chart.forms.push(if own.is_some() {
                form_of_reply(grounder, written)
            } else {
                form_of_box(grounder, written)
            });
        }
        chart.instances.push(Instance {
            form,
            action: written.program,
            guard: written.guard,
            effect: written.effect.literals.clone(),
        });
    }
    chart
}

fn described_rule(grounder: &Grounder<'_>, protocol: &typed::Protocol, rule: &typed::Rule) -> Rule {
    let sources = grounder.sources;
    Rule {
        label: rule.label.map(|label| protocol.labels[label.0].to_string()),
        file: sources.get(rule.span.file).name.clone(),
        line: sources.line(rule.span),
        text: sources.one_line(rule.span),
        agents: rule.agents.iter().map(|&agent| grounder.theory.symbols[agent].name.to_string()).collect(),
        binders: rule.written_binders.clone(),
    }
}

fn form_of_box(grounder: &Grounder<'_>, written: &WrittenMove) -> Form {
    let text = |span: Span| grounder.sources.one_line(span);
    let places = written.places;
    Form {
        rule: written.rule,
        guard: text(places.guard),
        program: text(places.program),
        effect: text(places.effect),
    }
}

/// No box of a `reply` rule was written, so its move gets the text that one would have.
fn form_of_reply(grounder: &Grounder<'_>, written: &WrittenMove) -> Form {
    let terms: &Terms = &grounder.vocabulary.terms;
    let guard: String = match grounder.vocabulary.origin(written.guard) {
        Some(Generated::After(_)) => print_formula(terms, written.guard),
        _ => "start".to_owned(),
    };
    let (program, effect) =
        (print_program(terms, written.program), print_formula(terms, written.effect.literals[0]));
    Form { rule: written.rule, guard, program, effect }
}

fn nestings(sorted: &SortedRules<'_>) -> Vec<Nesting> {
    let mut nestings: Vec<Nesting> = Vec::new();
    for (&parent, definition) in
        sorted.definitions.iter().filter(|(_, definition)| !definition.members.is_empty())
    {
        let kind = if definition.members_exclude { NestingKind::Exclusive } else { NestingKind::Parallel };
        nestings.push(Nesting { rule: definition.rule, parent, members: definition.members.clone(), kind });
    }
    for implication in sorted.nesting_implications() {
        let members = vec![implication.below.clone()];
        nestings.push(Nesting {
            rule: implication.rule,
            parent: implication.parent,
            members,
            kind: NestingKind::Implied,
        });
    }
    nestings
}
