//! Chooses the predicates that invariants and rankings are made of.

use anml_elaborate::parametric::Lifted;
use anml_kernel::parametric::{Count, Form, Member, Outline, Predicate, Predicates, Threshold};
use indexmap::{IndexMap, IndexSet};

pub(super) const FIRST: Member = Member::Place(0);
pub(super) const SECOND: Member = Member::Place(1);

/// A count that is heavier than this is no feature.
const MAX_WEIGHT: u32 = 80;
/// With more literals about one member than this, their pairs are too many.
const MAX_PAIRED: usize = 40;

const PLAIN: u32 = 10;
const WRITTEN: u32 = 11;
const COUNTED: u32 = 12;
const COMPOUND: u32 = 18;

/// How much an invariant may say. Each tier has the features of those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tier {
    /// That some member is in a state, or all, or a quorum.
    Some,
    /// That two are.
    Several,
    /// That three are, or that some member is in two states.
    Compound,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Feature {
    pub(super) predicate: Predicate,
    /// Of two invariants, the one with the cheaper features is more likely to be true.
    pub(super) cost: u32,
}

impl Feature {
    /// Tells whether the theory itself speaks of it.
    pub(super) fn is_written(self) -> bool {
        self.cost < COUNTED
    }
}

/// The features of one location, by how many members they are about beside the named ones: none, `FIRST`, or both.
pub(super) type Features = [Vec<Feature>; 3];

/// The predicates of the theory that are worth a place in an invariant. Their members are places.
pub(super) struct Vocabulary(IndexMap<Predicate, u32>);

impl Vocabulary {
    pub(super) fn new(predicates: &mut Predicates, lifted: &Lifted, outline: &Outline) -> Self {
        let words = lifted.words.iter().filter(|word| word.is_feature);
        let mut known: IndexMap<Predicate, u32> =
            words.map(|word| (word.predicate.unsigned(), PLAIN)).collect();
        let commands = lifted.problem.template.commands.iter();
        let read = (commands.flat_map(|command| command.writes.values().copied()))
            .chain(outline.edges.iter().map(|edge| edge.condition))
            .chain(outline.locations.iter().flat_map(|it| it.failures.iter().copied().chain(it.target)))
            .chain(lifted.hints.invariants.iter().copied());
        let parts: IndexSet<Predicate> = read.flat_map(|predicate| predicates.parts(predicate)).collect();
        for part in parts {
            let extent = predicates.extent(part);
            let free = predicates.members(part).into_iter().chain((0..extent.bound).map(Member::Bound));
            let free: Vec<Member> = free.collect();
            if matches!(predicates.form(part), Form::AtLeast(_))
                && extent.weight <= MAX_WEIGHT
                && free.len() <= 2
            {
                let place = |member: Member| {
                    Member::Place(free.iter().position(|&it| it == member).unwrap_or(0) as u32)
                };
                known.entry(predicates.substitute(part, &place).unsigned()).or_insert(WRITTEN);
            }
        }
        Self(known)
    }

    pub(super) fn features(&self, predicates: &mut Predicates, named: &[Member], tier: Tier) -> Features {
        let members: Vec<Member> = [named, &[FIRST, SECOND]].concat();
        let mut found = Found::default();
        for (&predicate, &cost) in &self.0 {
            let mut tuples: Vec<Vec<Member>> = vec![Vec::new()];
            for _ in 0..predicates.extent(predicate).places {
                tuples = tuples
                    .iter()
                    .flat_map(|it| members.iter().map(move |&next| [&it[..], &[next]].concat()))
                    .collect();
            }
            for tuple in tuples {
                let instance: Predicate = predicates.at(predicate, &tuple);
                found.add(predicates, instance, cost);
            }
        }
        let [local, pairs] = [1, 2]
            .map(|level| Vec::from_iter(found.0[level].iter().filter(|it| *it.1 == PLAIN).map(|it| *it.0)));
        for (at, &one) in members[..members.len() - 1].iter().enumerate() {
            for &other in &members[..at] {
                let same: Predicate = predicates.same(one, other);
                found.add(predicates, same, PLAIN);
            }
        }
        let few = |number: i64| Threshold::new(0, number, 1).expect("it is small");
        for &pair in &pairs {
            [Threshold::ONE, Threshold::ALL, few(2)]
                .into_iter()
                .for_each(|it| found.count(predicates, it, SECOND, pair, COUNTED));
        }
        let mut thresholds: Vec<Threshold> = vec![Threshold::ONE, Threshold::ALL];
        let mut quorums: Vec<Count> = self.quorums(predicates);
        quorums.retain(|it| tier >= Tier::Several || it.threshold.parts()[2] > 1);
        thresholds.extend(quorums.iter().map(|it| it.threshold));
        thresholds.extend((tier >= Tier::Several).then(|| few(2)));
        for Count { threshold, body } in quorums {
            for literal in local.iter().flat_map(|&it| [it, !it]) {
                let counted: Predicate = predicates.open(body, FIRST);
                let both: Predicate = predicates.all([counted, literal]);
                found.count(predicates, threshold, FIRST, both, COMPOUND);
            }
        }
        if tier >= Tier::Compound {
            thresholds.extend([few(3), few(2).complement()]);
            let literals: Vec<Predicate> = local.iter().flat_map(|&it| [it, !it]).take(MAX_PAIRED).collect();
            for (at, &one) in literals.iter().enumerate() {
                for &other in &literals[..at] {
                    let both: Predicate = predicates.all([one, other]);
                    found.count(predicates, Threshold::ONE, FIRST, both, COMPOUND);
                }
            }
        }
        for (at, threshold) in (0..).zip(thresholds) {
            local.iter().for_each(|&it| found.count(predicates, threshold, FIRST, it, COUNTED + at.min(3)));
        }
        found.0.map(|level| level.into_iter().map(|(predicate, cost)| Feature { predicate, cost }).collect())
    }

    /// Lists the counts that are about no one member, and are neither `exists` nor `forall`.
    fn quorums(&self, predicates: &Predicates) -> Vec<Count> {
        let closed = self.0.keys().filter(|&&it| predicates.extent(it).places == 0);
        let counts = closed.filter_map(|&it| predicates.as_count(it));
        counts.filter(|it| ![Threshold::ONE, Threshold::ALL].contains(&it.threshold)).collect()
    }
}

#[derive(Default)]
struct Found([IndexMap<Predicate, u32>; 3]);

impl Found {
    /// One about `SECOND` alone is left out, since it mirrors one about `FIRST`.
    fn add(&mut self, predicates: &Predicates, predicate: Predicate, cost: u32) {
        let members = predicates.members(predicate);
        let level: usize = match [FIRST, SECOND].map(|place| members.contains(&place)) {
            _ if predicate.unsigned() == Predicate::TRUE => return,
            [false, false] => 0,
            [true, false] => 1,
            [true, true] => 2,
            [false, true] => return,
        };
        self.0[level].entry(predicate.unsigned()).or_insert(cost);
    }

    fn count(
        &mut self,
        predicates: &mut Predicates,
        threshold: Threshold,
        member: Member,
        counted: Predicate,
        cost: u32,
    ) {
        let body: Predicate = predicates.bind(member, counted);
        let count: Predicate = predicates.at_least(Count { threshold, body });
        self.add(predicates, count, cost);
    }
}
