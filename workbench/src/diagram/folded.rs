//! The states of a protocol as a forest, in which the copies for the members of a role are one.

use anml_elaborate::statechart::{NestingKind, State, StateArgument};
use anml_kernel::Formula;
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::written::Literal;
use super::{Subject, TooLarge};

const MAX_DEPTH: usize = 50;

/// A family over more numbers than this is drawn once, like a role.
const MAX_NUMBERS: usize = 8;

/// The states that differ only in the member of a role.
pub(super) struct Class {
    /// The name of its states, such as `called(i)`.
    pub(super) label: String,
    family: String,
    arity: usize,
    pub(super) role: Option<usize>,
    /// The position of the first of its states.
    pub(super) first: usize,
    pub(super) is_basic: bool,
    pub(super) parent: Option<usize>,
    pub(super) children: Vec<usize>,
    /// Its children may hold together.
    pub(super) is_parallel: bool,
}

/// A state's place below another.
#[derive(Clone, Copy)]
struct Membership {
    parent: Formula,
    /// If a `one-of` puts it there, which of its members it is in.
    alternative: Option<usize>,
}

pub(super) struct Forest {
    pub(super) classes: Vec<Class>,
    pub(super) class_of: FxHashMap<Formula, usize>,
    /// For each role, the variable that the rules use for a member.
    pub(super) variables: Vec<String>,
    memberships: FxHashMap<Formula, Membership>,
    children: FxHashMap<Formula, Vec<Formula>>,
}

impl Forest {
    pub(super) fn new(subject: &Subject<'_>) -> Result<Self, TooLarge> {
        let variables: Vec<String> = variables(subject);
        let states: &[State] = &subject.statechart.states;
        let mut numbers: FxHashMap<&str, FxHashSet<&StateArgument>> = FxHashMap::default();
        for state in states {
            let own = state.arguments.iter().filter(|argument| matches!(argument, StateArgument::Number(_)));
            numbers.entry(&state.family).or_default().extend(own);
        }
        let role_of = |argument: &StateArgument| match argument {
            StateArgument::Agent(agent) => subject.parties.role_of(agent),
            _ => None,
        };
        let mut classes: IndexMap<String, Class> = IndexMap::new();
        let mut class_of: FxHashMap<Formula, usize> = FxHashMap::default();
        for (first, state) in states.iter().enumerate() {
            let family: &str = &state.family;
            let is_counter = numbers[family].len() > MAX_NUMBERS && !subject.is_unfolded;
            let generalise = |argument: &StateArgument| match (role_of(argument), argument) {
                (Some(role), _) => variables[role].clone(),
                (None, StateArgument::Number(_)) if is_counter => "k".to_owned(),
                (None, StateArgument::Number(number)) => number.to_string(),
                (None, StateArgument::Agent(text) | StateArgument::Other(text)) => text.clone(),
            };
            let general: Vec<String> = state.arguments.iter().map(generalise).collect();
            let label: String = if general.is_empty() {
                family.to_owned()
            } else {
                format!("{family}({})", general.join(", "))
            };
            let entry = classes.entry(label.clone());
            class_of.insert(state.atom, entry.index());
            entry.or_insert_with(|| Class {
                label,
                family: family.to_owned(),
                arity: state.arguments.len(),
                role: state.arguments.iter().find_map(role_of),
                first,
                is_basic: state.formula == state.atom,
                parent: None,
                children: Vec::new(),
                is_parallel: false,
            });
        }
        let mut forest = Self {
            classes: classes.into_values().collect(),
            class_of,
            variables,
            memberships: FxHashMap::default(),
            children: FxHashMap::default(),
        };
        for nesting in &subject.statechart.nestings {
            for (position, member) in nesting.members.iter().enumerate() {
                let alternative: Option<usize> = (nesting.kind == NestingKind::Exclusive).then_some(position);
                for &state in member {
                    forest.nest(state, Membership { parent: nesting.parent, alternative });
                }
            }
        }
        let is_deep = |class: usize| forest.ancestry(class).nth(MAX_DEPTH).is_some();
        if (0..forest.classes.len()).any(is_deep) { Err(TooLarge::Nesting(MAX_DEPTH)) } else { Ok(forest) }
    }

    /// Puts a state below its parent. A picture has one frame around a state, so a second parent is
    /// left out, as is a cycle.
    fn nest(&mut self, state: Formula, membership: Membership) {
        let class: usize = self.class_of[&state];
        let parent: usize = self.class_of[&membership.parent];
        if self.classes[class].parent.is_none() && self.ancestry(parent).all(|above| above != class) {
            self.classes[class].parent = Some(parent);
            self.classes[parent].children.push(class);
            self.classes[parent].is_parallel =
                membership.alternative.is_none() && self.classes[parent].children.len() > 1;
        }
        if self.classes[class].parent == Some(parent) && !self.memberships.contains_key(&state) {
            self.memberships.insert(state, membership);
            self.children.entry(membership.parent).or_default().push(state);
        }
    }

    /// Returns the literal that says that a state of `class` holds.
    pub(super) fn literal(&self, class: usize) -> Literal<'_> {
        let Class { family, arity, .. } = &self.classes[class];
        Literal { family, arity: *arity, is_negated: false }
    }

    /// Lists a class, and then those above it.
    pub(super) fn ancestry(&self, class: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(class), |&below| self.classes[below].parent)
    }

    pub(super) fn root(&self, class: usize) -> usize {
        self.ancestry(class).last().unwrap_or(class)
    }

    /// Tells whether a class is neither above nor below another.
    pub(super) fn is_loose(&self, class: usize) -> bool {
        self.classes[class].parent.is_none() && self.classes[class].children.is_empty()
    }

    pub(super) fn is_basic(&self, state: Formula) -> bool {
        self.classes[self.class_of[&state]].is_basic
    }

    fn above(&self, state: Formula) -> impl Iterator<Item = Formula> {
        std::iter::successors(Some(state), |below| {
            self.memberships.get(below).map(|membership| membership.parent)
        })
    }

    pub(super) fn top(&self, state: Formula) -> Formula {
        self.above(state).last().unwrap_or(state)
    }

    /// Returns a state and all below it, parents first.
    pub(super) fn below(&self, state: Formula) -> Vec<Formula> {
        let mut found: Vec<Formula> = vec![state];
        let mut next: usize = 0;
        while let Some(parent) = found.get(next) {
            found.extend(self.children.get(parent).into_iter().flatten());
            next += 1;
        }
        found
    }

    /// Returns what the nesting says of `other`, where `held` holds and nothing below it does.
    pub(super) fn implied(&self, held: Formula, other: Formula) -> Option<bool> {
        if self.above(held).any(|above| above == other) {
            return Some(true);
        }
        for theirs in self.above(other).filter_map(|state| self.memberships.get(&state)) {
            let mut ours = self.above(held).filter_map(|state| self.memberships.get(&state));
            if theirs.parent == held {
                return Some(false);
            } else if let Some(ours) = ours.find(|ours| ours.parent == theirs.parent) {
                return (ours.alternative != theirs.alternative).then_some(false);
            }
        }
        None
    }
}

/// Chooses a variable for each role: the first `i` in an `i in G`, or else a letter of its own.
fn variables(subject: &Subject<'_>) -> Vec<String> {
    let mut chosen: Vec<String> = Vec::new();
    for role in &subject.parties.roles {
        let binders = subject.statechart.rules.iter().flat_map(|rule| &rule.binders);
        let bound = binders.filter(|binder| binder.group == role.name).map(|binder| binder.variable.clone());
        let spare = ["i", "j"].map(str::to_owned).into_iter().chain((2..).map(|number| format!("i{number}")));
        chosen.extend(bound.chain(spare).find(|variable| !chosen.contains(variable)));
    }
    chosen
}
