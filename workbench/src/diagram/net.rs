//! A protocol as a place/transition net with the same reachable states and moves.
//!
//! A guard can ask that a state does not hold, and an effect can clear a state whether or not it
//! holds; a net can do neither. So a move becomes a transition for each change that it really makes,
//! which tests just enough places, or their complements, to fire nowhere else.

use std::collections::BTreeSet;

use anml_elaborate::print::{print_formula, print_program};
use anml_kernel::{Formula, Stepper, Terms};
use indexmap::{IndexMap, IndexSet};

use super::{Subject, TooLarge};

/// A safe net, in which no place ever holds more than one token.
#[derive(Clone, Debug, Default)]
pub struct Net {
    pub places: Vec<Place>,
    pub transitions: Vec<Transition>,
}

#[derive(Clone, Debug)]
pub struct Place {
    pub name: String,
    pub is_marked: bool,
}

#[derive(Clone, Debug)]
pub struct Transition {
    pub name: String,
    pub inputs: Vec<usize>,
    pub outputs: Vec<usize>,
}

/// A basic state or a value of a variable, or after those `start`, and whether it holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Literal {
    column: usize,
    value: bool,
}

impl Literal {
    fn with_value(self, value: bool) -> Self {
        Self { value, ..self }
    }
}

fn literals(row: &[bool]) -> impl Iterator<Item = Literal> {
    row.iter().enumerate().map(|(column, &value)| Literal { column, value })
}

/// A bit for each reachable state.
type States = Vec<u64>;

struct Table {
    /// For each reachable state, the value of each column.
    rows: Vec<Vec<bool>>,
    columns: Vec<States>,
}

impl Table {
    fn set_of(&self, members: impl Iterator<Item = usize>) -> States {
        let mut set: States = vec![0; self.rows.len().div_ceil(64)];
        members.for_each(|member| set[member / 64] |= 1 << (member % 64));
        set
    }

    /// Returns those of `states` that pass a test.
    fn passing(&self, states: &[u64], Literal { column, value }: Literal) -> States {
        let pairs = states.iter().zip(&self.columns[column]);
        pairs.map(|(&word, &holds)| word & if value { holds } else { !holds }).collect()
    }

    /// Returns tests that `row` passes and none of the `others` does. They ask for all that `change`
    /// clears, and none of the rest can be left out.
    fn separate(&self, row: &[bool], others: &States, change: &[Literal]) -> Vec<Literal> {
        let (mut tests, mut optional): (Vec<Literal>, Vec<Literal>) =
            literals(row).partition(|test| change.contains(&test.with_value(false)));
        // A negative test needs a place of its own, so those are the first to go.
        optional.sort_by_key(|test| test.value);
        // Entry `k` has the others that pass the last `k` optional tests.
        let mut unstopped: Vec<States> = vec![others.clone()];
        for (count, &test) in optional.iter().rev().enumerate() {
            unstopped.push(self.passing(&unstopped[count], test));
        }
        let mut left: States = tests.iter().fold(others.clone(), |left, &test| self.passing(&left, test));
        for (test, by_later) in optional.into_iter().zip(unstopped.iter().rev().skip(1)) {
            if left.iter().zip(by_later).any(|(one, other)| one & other != 0) {
                left = self.passing(&left, test);
                tests.push(test);
            }
        }
        tests
    }

    /// Returns sets of tests that together pass in just the states `wanted`, which all make `change`.
    fn cover(&self, wanted: &[usize], change: &[Literal]) -> Vec<Vec<Literal>> {
        let others: States =
            self.set_of((0..self.rows.len()).filter(|row| wanted.binary_search(row).is_err()));
        let mut cover: Vec<Vec<Literal>> = Vec::new();
        for row in wanted.iter().map(|&row| &self.rows[row]) {
            if !cover.iter().any(|tests| tests.iter().all(|test| row[test.column] == test.value)) {
                cover.push(self.separate(row, &others, change));
            }
        }
        cover
    }
}

impl Subject<'_> {
    pub fn net(&self) -> Result<Net, TooLarge> {
        let explored = self.explore()?;
        let mut terms: Terms = self.terms.clone();
        let is_state = |bit: &&Formula| self.theory.variables.holding(**bit).is_none();
        let states =
            self.system.bits().iter().filter(is_state).map(|&atom| (print_formula(self.terms, atom), atom));
        let mut basic: Vec<(String, Formula)> = states.collect();
        let mut stepper = Stepper::new(self.theory.kernel.system().expect("a subject has a protocol"));
        // A variable has a place for each value that it takes.
        for variable in &self.theory.variables.all {
            let code = |state: &[u64]| variable.number.value(|bit| self.system.get(state, bit) == Some(true));
            for code in explored.states.iter().map(|state| code(state)).collect::<BTreeSet<i128>>() {
                let name =
                    format!("{} = {}", variable.name, self.theory.variables.spell(variable.kind, code));
                basic.extend(
                    variable.block.is_none().then(|| (name, terms.all(variable.literals(code as i64)))),
                );
            }
        }
        let start: Formula = self.statechart.start.unwrap_or(self.system.initial());
        let mut row = |state: &[u64]| {
            stepper.enter(state);
            let columns = basic.iter().map(|&(_, formula)| formula).chain([start]);
            columns.map(|formula| stepper.is_true(&terms, formula)).collect()
        };
        let mut table =
            Table { rows: explored.states.iter().map(|state| row(state)).collect(), columns: Vec::new() };
        table.columns = (0..=basic.len())
            .map(|column| table.set_of((0..table.rows.len()).filter(|&row| table.rows[row][column])))
            .collect();
        let mut uses: IndexMap<(usize, Vec<Literal>), Vec<usize>> = IndexMap::new();
        for (from, moves) in explored.transitions.iter().enumerate() {
            for transition in moves {
                let (move_id, after) =
                    (transition.move_id as usize, literals(&table.rows[transition.to as usize]));
                let change: Vec<Literal> =
                    after.filter(|literal| table.rows[from][literal.column] != literal.value).collect();
                uses.entry((move_id, change)).or_default().push(from);
            }
        }
        uses.sort_keys();
        let covers: Vec<Vec<Vec<Literal>>> =
            uses.iter().map(|((_, change), wanted)| table.cover(wanted, change)).collect();
        let mut places: IndexSet<Literal> =
            (0..=basic.len()).map(|column| Literal { column, value: true }).collect();
        places.extend(covers.iter().flatten().flatten());
        let mut net = Net::default();
        for &Literal { column, value } in &places {
            let name: String = basic.get(column).map_or("start".to_owned(), |(name, _)| name.clone());
            let name: String = if value { name } else { format!("!{name}") };
            net.places.push(Place { name, is_marked: table.rows[0][column] == value });
        }
        for ((move_id, change), cover) in uses.keys().zip(covers) {
            for mut read in cover {
                read.retain(|test| !change.contains(&test.with_value(!test.value)));
                let arcs = |is_after: bool| {
                    let changed = change.iter().map(|literal| literal.with_value(literal.value == is_after));
                    changed
                        .chain(read.iter().copied())
                        .filter_map(|literal| places.get_index_of(&literal))
                        .collect()
                };
                let name = print_program(self.terms, self.system.moves()[*move_id].action);
                net.transitions.push(Transition { name, inputs: arcs(false), outputs: arcs(true) });
            }
        }
        Ok(net)
    }
}

#[cfg(test)]
mod tests {
    use anml_elaborate::{Options, Origin, read_theory};
    use anml_syntax::Sources;

    use super::Subject;

    #[test]
    fn a_long_counter_needs_no_test_but_of_the_place_that_it_leaves() {
        let text = "actions go, begin states at(1..1500) define closed = at(1500)
            rule start -> [begin]at(1)
            rule forall k in 1..1499: at(k) -> [go](at(k + 1) & !at(k))";
        let origin = Origin::Text { name: "t".to_owned(), text: text.to_owned() };
        let theory = read_theory(&mut Sources::default(), &origin, &Options::default()).unwrap();
        let net = Subject::new(&theory, false).unwrap().net().unwrap();
        assert_eq!((net.places.len(), net.transitions.len()), (1501, 1500));
        assert!(
            net.transitions
                .iter()
                .all(|transition| transition.inputs.len() == 1 && transition.outputs.len() == 1)
        );
    }
}
