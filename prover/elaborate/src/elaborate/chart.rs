//! Keeps what a protocol's rules looked like, for explanations and pictures. No verdict depends on it.

use anml_kernel::{Formula, Term};
use anml_syntax::Span;
use anml_syntax::tree::{Declaration, DeclarationKind, Name};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::Elaborator;
use super::names::Thing;
use super::rules::{Rules, WrittenMove};
use crate::print::print_formula;
use crate::statechart::{Condition, Form, Instance, Nesting, NestingKind, Rule, State, Statechart};
use crate::theory::Group;

impl Elaborator<'_> {
    pub(super) fn written_rule(&self, label: Option<&Name>, span: Span) -> Rule {
        Rule {
            label: label.map(|label| label.text.to_string()),
            file: self.sources.get(span.file).name.clone(),
            line: self.sources.line(span),
            text: self.sources.one_line(span),
        }
    }

    pub(super) fn chart(
        &mut self,
        states: &[Formula],
        rules: Rules,
        lowering: &mut FxHashMap<Formula, Formula>,
    ) -> Statechart {
        let mut chart: Statechart =
            Statechart { nestings: nestings(&rules), rules: rules.written, ..Statechart::default() };
        for &atom in states {
            chart.states.push(State {
                name: print_formula(&self.terms, atom),
                atom,
                formula: self.terms.substitute(atom, lowering),
            });
        }
        for (rule, written) in rules.conditions {
            chart.conditions.push(Condition {
                rule,
                written,
                formula: self.terms.substitute(written, lowering),
            });
        }
        let mut forms: IndexSet<(usize, [Span; 3])> = IndexSet::new();
        for WrittenMove { rule, guard, guard_span, program_span, effect, effect_span, .. } in rules.moves {
            let form: usize = forms.insert_full((rule, [guard_span, program_span, effect_span])).0;
            chart.instances.push(Instance { form, guard, effect });
        }
        for (rule, spans) in forms {
            let [guard, program, effect]: [String; 3] = spans.map(|span| self.sources.one_line(span));
            chart.forms.push(Form { rule, guard, program, effect });
        }
        let silent = self.terms.subterms(rules.silent).into_iter().filter_map(Term::program);
        chart.silent = silent.filter(|&program| self.terms.is_primitive(program)).collect();
        chart
    }

    pub(super) fn groups(&self, declarations: &[&Declaration]) -> Vec<Group> {
        let mut names: IndexSet<&str> = IndexSet::new();
        for declaration in declarations {
            if let DeclarationKind::Agents(agents) = &declaration.kind {
                names.extend(agents.iter().filter(|agent| agent.1.is_some()).map(|group| &*group.0.text));
            }
        }
        let group = |name: &str| {
            let (Thing::Data(data), _) = self.names.thing(name)? else { return None };
            Some(Group {
                name: name.to_owned(),
                members: data.members().iter().map(|&member| self.spell(member)).collect(),
            })
        };
        names.into_iter().filter_map(group).collect()
    }
}

fn nestings(rules: &Rules) -> Vec<Nesting> {
    let mut nestings: Vec<Nesting> = Vec::new();
    for (&parent, definition) in rules.definitions.iter().filter(|entry| !entry.1.members.is_empty()) {
        let kind: NestingKind =
            if definition.members_exclude { NestingKind::Exclusive } else { NestingKind::Parallel };
        nestings.push(Nesting { rule: definition.rule, parent, members: definition.members.clone(), kind });
    }
    for &(ref below, parent, rule) in
        rules.implications.iter().filter(|entry| !rules.definitions.contains_key(&entry.1))
    {
        nestings.push(Nesting { rule, parent, members: vec![below.clone()], kind: NestingKind::Implied });
    }
    nestings
}
