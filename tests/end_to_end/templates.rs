//! A template is a second reading of a theory, and as trusted as the first. At each size the two must have the same
//! states, with the same facts true there and as many successors.

use std::borrow::Cow;

use anml_elaborate::parametric::Lifted;
use anml_elaborate::{Options, Origin, Theory, read_for_every_size, read_theory};
use anml_kernel::parametric::{Instance, Member, Predicate, Property, State, Valuation};
use anml_syntax::Sources;
use indexmap::IndexSet;

/// Beside its number of successors, each state has whether a claim holds there.
type Census = Vec<(usize, bool)>;

fn read(text: &str, parameter: &str, size: i64) -> Theory {
    let origin = Origin::Text { name: "t".to_owned(), text: text.to_owned() };
    let options = Options {
        library: anml_workbench::library::THEORIES,
        settings: vec![(parameter.to_owned(), size)],
        ..Options::default()
    };
    read_theory(&mut Sources::default(), &origin, &options).expect(text)
}

fn of_theory(theory: &Theory, name: &str) -> Census {
    let claim = theory.claims.iter().find(|claim| claim.name == name).unwrap();
    let kernel = &theory.of(claim).kernel;
    let mut terms = kernel.terms().clone();
    let mut space = kernel.state_space(&mut terms, Cow::Owned(kernel.empty_answers()), &|| false).unwrap();
    let mut census = Vec::from_iter((0..space.complete().unwrap()).map(|world| {
        let next = IndexSet::<_>::from_iter(space.transitions(world).unwrap().iter().map(|it| it.to));
        (next.len(), space.holds(claim.goal.formula(), world).unwrap())
    }));
    census.sort_unstable();
    census
}

fn of_template(lifted: &Lifted, fact: Predicate, size: i64) -> Census {
    let (table, template) = (&lifted.predicates, &lifted.problem.template);
    let at = Instance::new(table, lifted.group_size(size).unwrap()).unwrap();
    let (mut states, mut census) = (IndexSet::<State>::from_iter([at.first(template)]), Census::new());
    while let Some(state) = states.get_index(census.len()).cloned() {
        let (mut next, mut valuation) = (IndexSet::<usize>::new(), Valuation::default());
        for command in &template.commands {
            for choice in 0..at.size().pow(command.parameters) {
                for digit in 0..command.parameters {
                    valuation.set(Member::Parameter(digit), choice / at.size().pow(digit) % at.size());
                }
                if at.holds(table, &state, &mut valuation, command.guard) {
                    next.insert(states.insert_full(at.after(table, &state, &mut valuation, command)).0);
                }
            }
        }
        census.push((next.len(), at.holds(table, &state, &mut valuation, fact)));
    }
    census.sort_unstable();
    census
}

/// Returns how many claims it has compared, which are those about a single state.
fn compare(text: &str, parameter: &str, sizes: &[i64]) -> usize {
    let (first, mut compared) = (read(text, parameter, 2), 0);
    let theories = Vec::from_iter(sizes.iter().map(|&size| read(text, parameter, size)));
    for claim in first.claims.iter().filter(|claim| !claim.is_default) {
        let lifted = read_for_every_size(&first, claim, parameter, 4).expect(&claim.statement);
        let Property::All(parts) = &lifted.problem.goal else { panic!("the claim comes last in its goal") };
        let Some(&Property::Holds(fact)) = parts.last() else { continue };
        for (theory, &size) in theories.iter().zip(sizes) {
            let (one, other) = (of_theory(theory, &claim.name), of_template(&lifted, fact, size));
            assert!(one == other, "{} at {size}: {} and {} states", claim.statement, one.len(), other.len());
        }
        compared += 1;
    }
    compared
}

fn text_of(path: &str) -> String {
    std::fs::read_to_string(format!("{}/{path}.anml", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn the_corners_of_the_language_are_read_alike() {
    for name in ["holders", "numbers", "hierarchy", "channels", "peers"] {
        let text = text_of(&format!("tests/cases/templates/{name}"));
        assert_eq!(compare(&text, "n", &[1, 2, 3]), text.matches("\ntheorem").count(), "{name}");
    }
}

#[test]
fn the_standard_protocols_are_read_alike() {
    for name in [
        "cnp",
        "iterated-cnp",
        "two-phase-commit",
        "fipa-english-auction",
        "fipa-brokering",
        "election",
        "paxos",
    ] {
        assert!(compare(&text_of(&format!("theories/{name}")), "n", &[1, 2]) > 1, "{name}");
    }
}

#[test]
fn an_import_under_an_alias_is_read_alike() {
    let text = "import cnp as one\ntheorem a: forall i in one/G: one/proposed(i) -> one/cfped";
    assert_eq!(compare(text, "one/n", &[1, 2, 3]), 1);
}
