//! Finds the names that a reader knows predicates and moves by. No verdict depends on them.

use anml_kernel::parametric::{Form, Member, Predicate, Property};

use super::lifted::{MoveName, Phrase, Word};
use super::lifter::{Lifter, Lifting, Store};
use super::values::{Cell, HOLE, Label, Set, Slot};
use crate::names::builtin::Builtin;
use crate::typed::expressions::Standard;
use crate::typed::symbols::FamilyId;

impl Lifter<'_> {
    pub(super) fn move_names(&self) -> Vec<MoveName> {
        let name = |label: &Label| {
            let mut parameters: Vec<u32> = Vec::new();
            MoveName { text: Phrase::of(&self.text_of_label(label, &mut parameters)), parameters }
        };
        self.labels.iter().map(name).collect()
    }

    /// Adds the parameter for each gap.
    fn text_of_label(&self, label: &Label, parameters: &mut Vec<u32>) -> String {
        match label {
            Label::Action { performer, action, arguments, .. } => {
                let mut text = |set: &Option<Set>| {
                    set.as_ref().map_or("…".to_owned(), |it| self.text_of_set(it, parameters))
                };
                let performer: String =
                    if performer.is_some() { text(performer) + "." } else { String::new() };
                let arguments = format!("({})", Vec::from_iter(arguments.iter().map(text)).join(", "));
                format!(
                    "{performer}{}{}",
                    self.theory.symbols[*action].name,
                    arguments.strip_suffix("()").unwrap_or(&arguments)
                )
            }
            Label::Delivery { delivery, receiver, message } => {
                format!(
                    "{}.{}({})",
                    self.text_of_set(receiver, parameters),
                    delivery.name(),
                    self.text_of_label(message, parameters)
                )
            }
        }
    }

    fn text_of_set(&self, set: &Set, parameters: &mut Vec<u32>) -> String {
        let mut members: Vec<String> = set.fixed.keys().map(|&it| self.theory.symbols.spell(it)).collect();
        let group: &str = self.group.as_ref().map_or("", |group| &group.name);
        match *self.predicates.form(set.growing) {
            Form::True => members.extend((set.growing == Predicate::TRUE).then(|| group.to_owned())),
            Form::Same(Member::Parameter(parameter), HOLE) => {
                parameters.push(parameter);
                members.push(if set.growing.is_negated() {
                    format!("{group} - {{{}}}", Phrase::GAP)
                } else {
                    Phrase::GAP.to_owned()
                });
            }
            _ => members.push("…".to_owned()),
        }
        if members.len() == 1 { members.concat() } else { format!("{{{}}}", members.join(", ")) }
    }

    pub(super) fn words(&mut self) -> Vec<Word> {
        let (theory, mut words): (_, Vec<Word>) = (self.theory, self.bit_words.clone());
        let span = theory.protocol.as_ref().expect("there is a protocol").span;
        let mut add = |predicate: Lifting<Predicate>, text: &str, denial: Option<&str>, is_feature: bool| {
            let word = |predicate| Word {
                predicate,
                text: Phrase::of(text),
                denial: denial.map(Phrase::of),
                is_feature,
            };
            words.extend(predicate.ok().filter(|it| it.unsigned() != Predicate::TRUE).map(word));
        };
        let stores: Vec<(Slot, Store)> = self.stores.clone().into_iter().collect();
        for (slot, store) in stores {
            let (name, members) = (self.text_of(&slot), Vec::from_iter((0..slot.arity()).map(Member::Place)));
            match store {
                Store::Derived(_) => add(self.holds(&Cell { slot, members }, span), &name, None, true),
                Store::Ladder { bits, .. } => {
                    for pair in bits.windows(2) {
                        let [reached, passed] =
                            [pair[0].1, pair[1].1].map(|bit| self.predicates.bit_at_places(bit));
                        let [text, denial] = ["=", "!="].map(|sign| format!("{name} {sign} {}", pair[0].0));
                        add(Ok(self.predicates.all([reached, !passed])), &text, Some(&denial), false);
                    }
                }
                Store::Bit(_) | Store::OneHot { .. } => {}
            }
        }
        for (position, family) in
            theory.symbols.families.iter().enumerate().filter(|it| !it.1.domains.is_empty())
        {
            add(self.atom(FamilyId(position), &[], span), &family.name, None, false);
        }
        add(self.start(), "start", None, false);
        add(self.in_flight(None), "in-flight", None, false);
        add(self.stuck(), "stuck", None, false);
        if let Ok(Property::Holds(well_defined)) = self.standard_property(Standard::WellDefined) {
            add(Ok(well_defined), Builtin::Standard(Standard::WellDefined).name(), None, false);
        }
        words
    }
}
