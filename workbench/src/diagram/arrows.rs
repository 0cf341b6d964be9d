//! Reads each move as arrows: in each tree of states that it touches, from where and to where.

use anml_elaborate::notation::{Abbreviation, Notation, Row};
use anml_elaborate::print::{print_as_written, print_program};
use anml_elaborate::statechart::{Form, Instance};
use anml_kernel::{Formula, Node, Term, deep};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::folded::Forest;
use super::written::{Literal, effect_besides, guard_besides};
use super::{MAX_NODES, Subject, TooLarge};
use crate::truth::truth;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Source {
    /// No state of the tree holds.
    Initial,
    /// The guard does not say.
    Anywhere,
    Class(usize),
}

/// A source of an arrow, with what else the guard asks for there.
pub(super) struct Tail {
    pub(super) source: Source,
    pub(super) guard: String,
}

/// Whether a guard may hold in the states of a class, and whether it must.
#[derive(Clone, Copy)]
struct GuardValue {
    may: bool,
    must: bool,
}

/// A class where a guard may hold.
struct Enabled {
    class: usize,
    must: bool,
}

/// What a move does in one tree, or among the loose states.
pub(super) struct Arrow {
    /// The root of the tree, or `None` for the loose states.
    pub(super) root: Option<usize>,
    /// Where the arrow may start.
    pub(super) sources: Vec<Tail>,
    /// The classes that it leads to. If there is none, the move stays where it is.
    pub(super) targets: Vec<usize>,
}

/// The instances of a form that look alike.
pub(super) struct Step {
    pub(super) action: String,
    pub(super) is_silent: bool,
    /// What the effect does that no arrow shows.
    pub(super) side_effect: String,
    pub(super) arrows: Vec<Arrow>,
}

/// Numbers formulas so that those which differ only in the members of roles get one number.
#[derive(Default)]
struct Patterns {
    known: FxHashMap<Formula, usize>,
    patterns: IndexSet<(bool, Option<usize>, Vec<usize>)>,
}

impl Patterns {
    fn of(&mut self, reader: &Reader<'_>, formula: Formula) -> usize {
        if let Some(&known) = self.known.get(&formula) {
            return known;
        }
        let mut operands: Vec<usize> = match reader.subject.terms.node(formula) {
            Node::And(operands) => {
                operands.iter().map(|&operand| deep(|| self.of(reader, operand))).collect()
            }
            _ => Vec::new(),
        };
        operands.sort_unstable();
        operands.dedup();
        let class: Option<usize> = reader.forest.class_of.get(&formula.unsigned()).copied();
        let pattern: usize = self.patterns.insert_full((formula.is_negated(), class, operands)).0;
        self.known.insert(formula, pattern);
        pattern
    }
}

struct Reader<'a> {
    subject: &'a Subject<'a>,
    forest: &'a Forest,
    /// If this is false, a frame is the source in place of all that it holds.
    spells_out_frames: bool,
}

pub(super) fn steps(
    subject: &Subject<'_>,
    forest: &Forest,
    spells_out_frames: bool,
) -> Result<Vec<Step>, TooLarge> {
    let reader = Reader { subject, forest, spells_out_frames };
    let silent: FxHashSet<_> = subject.statechart.silent.iter().collect();
    let mut patterns = Patterns::default();
    let mut alike: IndexMap<_, (usize, Vec<usize>)> = IndexMap::new();
    for (move_id, &origin) in subject.statechart.origins.iter().enumerate() {
        let Instance { form, guard, effect, .. } = &subject.statechart.instances[origin];
        let effect: IndexSet<usize> = effect.iter().map(|&literal| patterns.of(&reader, literal)).collect();
        let key: (usize, usize, Vec<usize>) =
            (*form, patterns.of(&reader, *guard), effect.into_iter().collect());
        let (first, moves) = alike.entry(key).or_insert((origin, Vec::new()));
        moves.extend((*first == origin).then_some(move_id));
    }
    if alike.len() > 3 * MAX_NODES {
        return Err(TooLarge::Graph);
    }
    let step = |(origin, moves): (usize, Vec<usize>)| {
        let actions: Vec<_> = moves.iter().map(|&move_id| subject.system.moves()[move_id].action).collect();
        let mut step = reader.step(&subject.statechart.instances[origin]);
        step.is_silent = actions.iter().all(|action| silent.contains(action));
        if let (&[action], true) = (&*actions, subject.parties.roles.is_empty()) {
            step.action = print_program(subject.terms, action);
        }
        step
    };
    Ok(alike.into_values().map(step).collect())
}

impl Reader<'_> {
    /// Returns the text of a guard or an effect. It is as written, unless the picture names the members
    /// that it is about.
    fn spelt(&self, written: &str, parts: &[Formula]) -> String {
        // The parts of an effect are only its states.
        if !self.subject.is_unfolded || parts.is_empty() || written.contains(":=") {
            return written.to_owned();
        }
        let terms = self.subject.terms;
        let mut notation = Notation::default();
        for part in terms.subterms(parts.iter().copied()).into_iter().filter_map(Term::formula) {
            if terms.is_atom(part) && self.subject.is_start(part) {
                notation.abbreviate(
                    part.into(),
                    Abbreviation { head: "start".into(), text: "start".into(), row: Row::Postfix },
                );
            }
        }
        let parts: Vec<String> =
            parts.iter().map(|&part| print_as_written(terms, &notation, part, &|_, _| true)).collect();
        parts.join(" & ")
    }

    fn step(&self, instance: &Instance) -> Step {
        let forest = self.forest;
        let form: &Form = &self.subject.statechart.forms[instance.form];
        let guard = Guard { formula: instance.guard, text: self.spelt(&form.guard, &[instance.guard]) };
        // For each root, this has the first state entered in its tree, and the classes of all that are
        // entered there.
        let mut entered: IndexMap<usize, (Formula, IndexSet<usize>)> = IndexMap::new();
        let mut loose: IndexSet<usize> = IndexSet::new();
        for &state in instance.effect.iter().filter(|literal| !literal.is_negated()) {
            let class = forest.class_of[&state];
            if forest.is_loose(class) {
                loose.insert(class);
            } else {
                let (_, targets) = entered.entry(forest.root(class)).or_insert((state, IndexSet::new()));
                targets.insert(class);
            }
        }
        let mut arrows: Vec<Arrow> = (entered.into_values())
            .map(|(state, targets)| self.in_tree(&guard, forest.top(state), targets.into_iter().collect()))
            .collect();
        let mut shown: Vec<Literal<'_>> = Vec::new();
        if arrows.is_empty() {
            let left = instance
                .effect
                .iter()
                .filter(|literal| literal.is_negated())
                .map(|literal| literal.unsigned());
            let left: Option<Formula> = left.into_iter().find(|&state| self.requires(&guard, state));
            let read: Vec<Formula> = self.states_in(instance.guard);
            let trees: IndexSet<Formula> = read
                .iter()
                .filter(|state| !forest.is_loose(forest.class_of[state]))
                .map(|&state| forest.top(state))
                .collect();
            let stays: Option<Arrow> = (trees.into_iter().map(|top| self.in_tree(&guard, top, Vec::new())))
                .find(|arrow| arrow.sources.iter().all(|tail| matches!(tail.source, Source::Class(_))));
            let left: Option<Formula> =
                left.filter(|state| forest.is_loose(forest.class_of[state]) && !loose.is_empty());
            shown.extend(left.map(|state| forest.literal(forest.class_of[&state]).negated()));
            arrows.push(stays.filter(|_| left.is_none()).unwrap_or_else(|| {
                let required =
                    read.into_iter().find(|&state| forest.is_basic(state) && self.requires(&guard, state));
                self.among_loose(&guard, left.or(required), loose.into_iter().collect())
            }));
        }
        // A move that opens the talk finds the other trees empty too.
        let opens = |arrow: &Arrow| matches!(arrow.sources[..], [Tail { source: Source::Initial, .. }]);
        if arrows.first().is_some_and(opens) || arrows.last().is_some_and(opens) {
            for tail in arrows.iter_mut().flat_map(|arrow| &mut arrow.sources) {
                if tail.source == Source::Anywhere {
                    tail.source = Source::Initial;
                }
            }
        }
        shown.extend(arrows.iter().flat_map(|arrow| &arrow.targets).map(|&class| forest.literal(class)));
        Step {
            action: form.program.clone(),
            is_silent: false,
            side_effect: effect_besides(&self.spelt(&form.effect, &instance.effect), &shown),
            arrows,
        }
    }

    /// Returns the states that `formula` mentions, in the order of their declaration.
    fn states_in(&self, formula: Formula) -> Vec<Formula> {
        let parts = self.subject.terms.subterms([formula]).into_iter().filter_map(Term::formula);
        let mut states: Vec<Formula> = parts.filter(|part| self.forest.class_of.contains_key(part)).collect();
        states.sort_by_key(|state| self.forest.class_of[state]);
        states
    }

    fn requires(&self, guard: &Guard, state: Formula) -> bool {
        truth(self.subject.terms, guard.formula, &|atom| (atom == state).then_some(false)) == Some(false)
    }

    fn is_state(&self, atom: Formula) -> bool {
        self.forest.class_of.contains_key(&atom)
    }

    fn among_loose(&self, guard: &Guard, source: Option<Formula>, targets: Vec<usize>) -> Arrow {
        let at_start = truth(self.subject.terms, guard.formula, &|atom| {
            (self.subject.is_start(atom) || self.is_state(atom)).then(|| self.subject.is_start(atom))
        });
        let source = match source.map(|state| self.forest.class_of[&state]) {
            Some(class) => Tail {
                source: Source::Class(class),
                guard: guard_besides(&guard.text, self.forest.literal(class)),
            },
            None if at_start == Some(true) && guard.formula != Formula::TRUE => {
                Tail { source: Source::Initial, guard: guard_besides(&guard.text, Literal::START) }
            }
            None => Tail { source: Source::Anywhere, guard: guard.text.clone() },
        };
        Arrow { root: None, sources: vec![source], targets }
    }

    fn in_tree(&self, guard: &Guard, top: Formula, targets: Vec<usize>) -> Arrow {
        let forest = self.forest;
        let root: usize = self.forest.class_of[&top];

        let mut verdicts: FxHashMap<usize, GuardValue> = FxHashMap::default();
        for held in forest.below(top).into_iter().filter(|&state| forest.is_basic(state)) {
            let value = |atom: Formula| {
                if self.subject.is_start(atom) { Some(false) } else { forest.implied(held, atom) }
            };
            let verdict: Option<bool> = truth(self.subject.terms, guard.formula, &value);
            let so_far =
                verdicts.entry(forest.class_of[&held]).or_insert(GuardValue { may: false, must: true });
            so_far.may |= verdict != Some(false);
            so_far.must &= verdict == Some(true);
        }
        let when_empty: Option<bool> =
            truth(self.subject.terms, guard.formula, &|atom| (forest.top(atom) == top).then_some(false));
        let mut found: Vec<Enabled> = Vec::new();
        let is_everywhere = self.gather(root, &verdicts, &mut found);
        let mut sources: Vec<Tail> = Vec::new();
        let rest = |must: bool, source: Literal<'_>| {
            if must { String::new() } else { guard_besides(&guard.text, source) }
        };
        if is_everywhere && when_empty != Some(false) || found.is_empty() && when_empty == Some(false) {
            let text = if guard.formula == Formula::TRUE { String::new() } else { guard.text.clone() };
            sources.push(Tail { source: Source::Anywhere, guard: text });
        } else {
            if when_empty != Some(false) {
                let text = rest(when_empty.is_some(), forest.literal(root).negated());
                sources.push(Tail { source: Source::Initial, guard: guard_besides(&text, Literal::START) });
            }
            for Enabled { class, must } in found {
                let mut rests = forest.ancestry(class).map(|above| rest(must, forest.literal(above)));
                let text = rests.find(|rest| *rest != guard.text).unwrap_or(guard.text.clone());
                sources.push(Tail { source: Source::Class(class), guard: text });
            }
        }
        Arrow { root: Some(root), sources, targets }
    }

    /// Adds the classes at or below `class` where the guard may hold, each with whether it must.
    /// Returns whether that is all of them.
    fn gather(
        &self,
        class: usize,
        verdicts: &FxHashMap<usize, GuardValue>,
        found: &mut Vec<Enabled>,
    ) -> bool {
        let first = found.len();
        let own: Option<GuardValue> = verdicts.get(&class).copied();
        found.extend(own.filter(|own| own.may).map(|own| Enabled { class, must: own.must }));
        let mut is_all = own.is_none_or(|own| own.may);
        for &child in &self.forest.classes[class].children {
            is_all &= self.gather(child, verdicts, found);
        }
        if is_all && !self.spells_out_frames && found.len() > first {
            let must = found.drain(first..).all(|below| below.must);
            found.push(Enabled { class, must });
        }
        is_all
    }
}

struct Guard {
    formula: Formula,
    text: String,
}

impl Step {
    /// Returns the lines of the label: `action`, `[guard]` and `/ effect`, as in UML.
    pub(super) fn lines(&self, guard: &str) -> Vec<String> {
        let mut lines: Vec<String> = vec![self.action.clone()];
        lines.extend((!guard.is_empty()).then(|| format!("[{guard}]")));
        lines.extend((!self.side_effect.is_empty()).then(|| format!("/ {}", self.side_effect)));
        lines
    }
}
