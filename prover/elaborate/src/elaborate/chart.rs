//! Keeps what a protocol's rules looked like, for explanations and pictures. No verdict depends on it.

use anml_kernel::{Formula, Symbol, Term};
use anml_syntax::Span;
use anml_syntax::tree::{Declaration, DeclarationKind, Name};
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Elaborator;
use super::data::Member;
use super::names::Thing;
use super::rules::{Rules, WrittenMove};
use crate::print::print_formula;
use crate::statechart::{
    Binder, Condition, Form, Instance, Nesting, NestingKind, Rule, State, StateArgument, Statechart,
};
use crate::theory::Group;

/// The names and numbers in some theory text.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_mark = |c: char| c.is_whitespace() || c.is_ascii_punctuation() && !matches!(c, '-' | '_');
    text.split(is_mark).filter(|word| !word.is_empty())
}

impl Elaborator<'_> {
    pub(super) fn members_of_names(&self) -> FxHashMap<Symbol, Vec<usize>> {
        let agent = |member: &Member| if let Member::Agent(agent) = *member { Some(agent) } else { None };
        self.named_data
            .iter()
            .map(|(&name, data)| (name, data.members().iter().filter_map(agent).collect()))
            .collect()
    }

    pub(super) fn written_rule(&self, label: Option<&Name>, span: Span) -> Rule {
        let text: String = self.sources.one_line(span);
        let words: Vec<&str> = words(&text).collect();
        let binders = words.windows(3).filter(|three| matches!(three[1], "in" | "∈"));
        Rule {
            agents: self
                .agents
                .iter()
                .filter(|agent| words.contains(&agent.as_ref()))
                .map(|agent| agent.to_string())
                .collect(),
            binders: binders
                .map(|three| Binder { variable: three[0].to_owned(), group: three[2].to_owned() })
                .collect(),
            label: label.map(|label| label.text.to_string()),
            file: self.sources.get(span.file).name.clone(),
            line: self.sources.line(span),
            text,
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
        let agents: FxHashSet<&str> = self.agents.iter().map(Box::as_ref).collect();
        let argument = |text: &str| match text.parse() {
            Ok(number) => StateArgument::Number(number),
            Err(_) if agents.contains(text) => StateArgument::Agent(text.to_owned()),
            Err(_) => StateArgument::Other(text.to_owned()),
        };
        for &atom in states {
            let name: String = print_formula(&self.terms, atom);
            let (family, arguments) = match name.split_once('(') {
                Some((family, rest)) => {
                    (family.to_owned(), rest.trim_end_matches(')').split(", ").map(argument).collect())
                }
                None => (name.clone(), Vec::new()),
            };
            chart.states.push(State {
                name,
                family,
                arguments,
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
