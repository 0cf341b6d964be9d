//! Which action a performative is, and which of its arguments a log must give.

use std::collections::BTreeSet;

use anml_kernel::{Formula, Move, Write};
use rustc_hash::{FxHashMap, FxHashSet};

use super::table::{Agent, Label, Operand, Table, Word, Words};

/// So many spellings are remembered.
const MAX_SPELLINGS: usize = 1000;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Parameter {
    pub(super) names_agents: bool,
    /// It holds a formula or a program. A log need not spell that as the theory does, unless it is needed.
    pub(super) is_content: bool,
    /// What the protocol allows depends on it.
    pub(super) is_needed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    Action(Word),
    None,
    Ignored,
    /// These actions differ only in letter case, or in `_` and `-`.
    Several(Vec<String>),
}

pub(super) struct Vocabulary {
    /// The names of the actions that a message may be.
    pub(super) names: FxHashMap<Word, String>,
    parameters: FxHashMap<Word, Vec<Parameter>>,
    /// The word with which one who is called declines.
    pub(super) declining: Option<Word>,
    /// As the user wrote them.
    renamed: Vec<(String, Word)>,
    pub(super) ignored: Vec<String>,
    spellings: FxHashMap<String, Meaning>,
}

/// Returns the form in which performatives are compared, unless they are the same as they stand.
pub(super) fn plain(performative: &str) -> String {
    performative.to_lowercase().replace('_', "-")
}

impl Vocabulary {
    pub(super) fn new(words: &Words, typical: &Table, others: &[&Table]) -> Self {
        let audible = others.iter().copied().chain([typical]).flat_map(Table::audible_words);
        let (renamed, ignored, spellings) = Default::default();
        let names: FxHashMap<Word, String> =
            audible.map(|word| (word, words[word as usize].clone())).collect();
        let declining = ["refuse", "not-understood"].into_iter().find_map(|name| words.get_index_of(name));
        Self {
            names,
            parameters: parameters(typical),
            declining: declining.map(|it| it as Word),
            renamed,
            ignored,
            spellings,
        }
    }

    pub(super) fn parameters_of(&self, word: Option<Word>) -> &[Parameter] {
        word.and_then(|word| self.parameters.get(&word)).map_or(&[], Vec::as_slice)
    }

    pub(super) fn rename(&mut self, logged: &str, word: Word) {
        self.renamed.insert(0, (logged.to_owned(), word));
        self.spellings.clear();
    }

    /// Logs often have capitals. They are shown only where the theory has them too.
    pub(super) fn shown(&self, performative: &str) -> String {
        let is_exact: bool = self.names.values().any(|name| name == performative);
        if is_exact { performative.to_owned() } else { performative.to_lowercase() }
    }

    pub(super) fn action(&self, name: &str) -> Meaning {
        closest(name, self.names.iter().map(|(&word, name)| (&**name, word)))
    }

    pub(super) fn meaning(&mut self, performative: &str) -> Meaning {
        if let Some(known) = self.spellings.get(performative) {
            return known.clone();
        }
        // Where letter case tells actions apart, the user's flags are only about the spellings that they have.
        let is_strict: bool =
            self.names.values().filter(|name| plain(name) == plain(performative)).count() > 1;
        let renamed =
            self.renamed.iter().map(|it| (&*it.0, it.1)).filter(|it| !is_strict || it.0 == performative);
        let is_ignored = |it: &String| it == performative || !is_strict && plain(it) == plain(performative);
        let meaning: Meaning = match closest(performative, renamed) {
            _ if self.ignored.iter().any(is_ignored) => Meaning::Ignored,
            Meaning::None => self.action(performative),
            renamed => renamed,
        };
        if self.spellings.len() < MAX_SPELLINGS {
            self.spellings.insert(performative.to_owned(), meaning.clone());
        }
        meaning
    }
}

fn closest<'a>(wanted: &str, known: impl Iterator<Item = (&'a str, Word)>) -> Meaning {
    let folded: String = plain(wanted);
    let alike: Vec<(&str, Word)> = known.filter(|it| plain(it.0) == folded).collect();
    match (alike.iter().find(|it| it.0 == wanted), &alike[..]) {
        (Some(&(_, word)), _) | (None, &[(_, word)]) => Meaning::Action(word),
        (None, []) => Meaning::None,
        _ => Meaning::Several(
            BTreeSet::from_iter(alike.iter().map(|it| it.0.to_owned())).into_iter().collect(),
        ),
    }
}

/// The actions that one message may be, if it gives no argument.
#[derive(PartialEq, Eq, Hash)]
struct Family<'a> {
    word: Word,
    senders: &'a [Agent],
    receivers: &'a [Agent],
    arity: usize,
}

/// The guard and the writes of each move of an action.
type Behaviour<'a> = Vec<(Formula, &'a [Write])>;

fn parameters(table: &Table) -> FxHashMap<Word, Vec<Parameter>> {
    let mut families: FxHashMap<Family<'_>, Vec<&Label>> = FxHashMap::default();
    for label @ Label { word, senders, receivers, operands, .. } in &table.labels {
        families
            .entry(Family { word: *word, senders, receivers, arity: operands.len() })
            .or_default()
            .push(label);
    }
    let mut parameters: FxHashMap<Word, Vec<Parameter>> = FxHashMap::default();
    for (Family { word, arity, .. }, labels) in families.into_iter().filter(|family| family.0.arity > 0) {
        let known: &mut Vec<Parameter> = parameters.entry(word).or_default();
        known.resize(known.len().max(arity), Parameter::default());
        let is_uniform: bool =
            labels.iter().all(|label| behaviour(table, label) == behaviour(table, labels[0]));
        for (position, parameter) in known[..arity].iter_mut().enumerate() {
            parameter.names_agents |=
                labels.iter().any(|it| matches!(it.operands[position], Operand::Agents(_)));
            parameter.is_content |=
                labels.iter().any(|it| matches!(it.operands[position], Operand::Content(_)));
            parameter.is_needed |= !is_uniform && !is_idle(table, &labels, position);
        }
    }
    parameters
}

fn behaviour<'a>(table: &'a Table, label: &Label) -> Behaviour<'a> {
    let system = table.machine.system();
    let moves = system.labelled(label.program).iter().map(|&at| &system.moves()[at as usize]);
    moves.map(|Move { guard, writes, .. }| (*guard, &**writes)).collect()
}

/// Tells whether one argument may have any of its values, and changes nothing, whatever the others are.
fn is_idle(table: &Table, labels: &[&Label], position: usize) -> bool {
    let values: FxHashSet<&Operand> = labels.iter().map(|label| &label.operands[position]).collect();
    let mut by_others: FxHashMap<[&[Operand]; 2], Vec<Behaviour<'_>>> = FxHashMap::default();
    for label in labels {
        let others: [&[Operand]; 2] = [&label.operands[..position], &label.operands[position + 1..]];
        by_others.entry(others).or_default().push(behaviour(table, label));
    }
    by_others.values().all(|all| all.len() == values.len() && all.iter().all(|it| *it == all[0]))
}
