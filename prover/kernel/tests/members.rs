//! The rules about the members of a group, each with near misses that it must reject.

use anml_kernel::Rejection;
use anml_kernel::parametric::Inference::{Congruence, Join, Resolve, Split, Transitivity, Witness};
use anml_kernel::parametric::Member::{Bound, Named, Parameter};
use anml_kernel::parametric::{
    Argument, Count, Inference, Instance, Member, Predicate, Predicates, Problem, Property, Reason, Template,
    Threshold, Valuation,
};

const A: Member = Named(0);
const B: Member = Named(1);
const C: Member = Named(2);

/// Has the bits `p(_)`, `q(_)` and `r(_, _)`.
struct Table(Predicates);

fn number(k: i64) -> Threshold {
    Threshold::new(0, k, 1).unwrap()
}

fn majority() -> Threshold {
    Threshold::new(1, 2, 2).unwrap()
}

fn half() -> Threshold {
    Threshold::new(1, 1, 2).unwrap()
}

fn instance(count: Predicate, members: &[Member]) -> Inference {
    Inference::Instance { count, members: members.into() }
}

fn witness(count: Predicate, apart: &[Member], witness: u32) -> Inference {
    Witness { counts: [count, Predicate::TRUE], apart: apart.into(), witness }
}

impl Table {
    fn new() -> Self {
        let mut predicates = Predicates::default();
        for arity in [1, 1, 2] {
            predicates.declare_bit(arity);
        }
        Self(predicates)
    }

    fn p(&mut self, member: Member) -> Predicate {
        self.0.bit(0, &[member])
    }

    fn q(&mut self, member: Member) -> Predicate {
        self.0.bit(1, &[member])
    }

    fn count(&mut self, threshold: Threshold, bit: usize, holds: bool) -> Predicate {
        let body = self.0.bit(bit, &[Bound(0)]).negated_if(!holds);
        self.0.at_least(Count { threshold, body })
    }

    fn check(&mut self, least: u32, duty: Predicate, proof: Vec<Inference>) -> Result<(), String> {
        let template = Template { first: vec![false; 3], ..Template::default() };
        let problem = Problem { template, goal: Property::Holds(!duty) };
        let argument = Argument { plans: Vec::new(), reasons: vec![Reason::default()] };
        match problem.prove(&mut self.0, least, &argument, &[proof], &|| false) {
            Ok(_) => Ok(()),
            Err(Rejection::BadStep { reason, .. }) => Err(reason.to_owned()),
            Err(other) => Err(format!("{other:?}")),
        }
    }

    /// Refutes the conjunction of `facts` by `steps`, with the splits and the last resolution filled in.
    fn refute(&mut self, least: u32, facts: &[Predicate], steps: &[Inference]) -> Result<(), String> {
        let duty = self.0.all(facts.iter().copied());
        let mut proof = Vec::from_iter(facts.iter().map(|&fact| Split(duty, fact)));
        for step in steps {
            proof.push(step.clone());
            if let (Witness { .. }, Ok(clause)) = (step, step.clause(&mut self.0, least)) {
                let whole = *clause.last().unwrap();
                let parts = self.0.conjuncts(whole).into_iter().filter(|&part| part != whole);
                proof.extend(parts.map(|part| Split(whole, part)));
            }
        }
        proof.push(Resolve { clause: [!duty].into(), premises: (0..proof.len() as u32).collect() });
        self.check(least, duty, proof)
    }
}

#[track_caller]
fn assert_rejected(result: Result<(), String>, words: &str) {
    let reason = result.expect_err("it was accepted");
    assert!(reason.contains(words), "{reason}");
}

#[test]
fn what_holds_of_all_holds_of_a_member() {
    let mut t = Table::new();
    let (all, some, pa) = (t.count(Threshold::ALL, 0, true), t.count(Threshold::ONE, 0, true), t.p(A));
    assert_eq!(t.refute(1, &[all, !pa], &[instance(all, &[A])]), Ok(()));
    assert_eq!(t.refute(1, &[!some, pa], &[instance(!some, &[A])]), Ok(()));
    assert_rejected(t.refute(1, &[all, !pa], &[instance(all, &[B])]), "does not follow");
    assert_rejected(t.refute(1, &[some, !pa], &[instance(some, &[A])]), "may leave out");
    assert_rejected(t.refute(1, &[!all, pa], &[instance(!all, &[A])]), "may leave out");
    assert_rejected(t.refute(1, &[all, !pa], &[instance(all, &[])]), "may leave out");
    assert_rejected(t.refute(1, &[all, !pa], &[instance(pa, &[A])]), "no count");
    assert_rejected(t.refute(1, &[all, !pa], &[instance(Predicate::FALSE, &[A])]), "no count");
    assert_rejected(t.refute(1, &[all, !pa], &[instance(all, &[Bound(0)])]), "outside its count");
}

#[test]
fn a_bound_on_a_count_needs_members_that_differ() {
    let mut t = Table::new();
    let (two, three) = (t.count(number(2), 0, true), t.count(number(3), 0, true));
    let (pa, pb, same) = (t.p(A), t.p(B), t.0.same(A, B));
    assert_eq!(t.refute(1, &[!two, pa, pb, !same], &[instance(!two, &[A, B])]), Ok(()));
    assert_rejected(t.refute(1, &[!two, pa, pb], &[instance(!two, &[A, B])]), "does not follow");
    assert_rejected(t.refute(1, &[!two, pa], &[instance(!two, &[A, A])]), "does not follow");
    assert_rejected(t.refute(1, &[!three, pa, pb, !same], &[instance(!three, &[A, B])]), "may leave out");
}

#[test]
fn a_witness_is_fresh() {
    let mut t = Table::new();
    let (some, none) = (t.count(Threshold::ONE, 0, true), t.count(Threshold::ALL, 0, false));
    let (some_not, pa, pb) = (t.count(Threshold::ONE, 0, false), t.p(A), t.p(B));
    let two = t.count(number(2), 0, true);
    assert_eq!(t.refute(1, &[two, none], &[witness(two, &[], 0), instance(none, &[A])]), Ok(()));
    // It is a member that the duty names.
    assert_rejected(t.refute(1, &[some, !pa], &[witness(some, &[], 0)]), "not fresh");
    assert_rejected(t.refute(1, &[some, !pb], &[witness(some, &[], 1)]), "not fresh");
    assert_rejected(t.refute(1, &[some, !pa], &[witness(some, &[], 1)]), "does not follow");
    // It is the witness of something else.
    let twice = [witness(some, &[], 0), witness(some_not, &[], 0)];
    assert_rejected(t.refute(1, &[some, some_not], &twice), "not fresh");
    let twice = [witness(some, &[], u32::MAX), witness(some_not, &[], u32::MAX)];
    assert_rejected(t.refute(1, &[some, some_not], &twice), "not fresh");
    // It is to differ from itself, or an earlier step has used it.
    assert_rejected(t.refute(1, &[two, some_not], &[witness(two, &[A], 0)]), "not fresh");
    assert_rejected(t.refute(1, &[two, none], &[instance(none, &[A]), witness(two, &[], 0)]), "not fresh");
    // A parameter of the same number is another member.
    let of_move = t.p(Parameter(0));
    assert_rejected(t.refute(1, &[some, !of_move], &[witness(some, &[], 0)]), "does not follow");
}

/// That each has a partner does not give one partner for all.
#[test]
fn a_witness_does_not_occur_in_what_it_is_a_witness_of() {
    let mut t = Table::new();
    let (r, raa) = (t.0.bit(2, &[A, B]), t.0.bit(2, &[A, A]));
    let has_partner = t.0.exists([B], r);
    let (each, never_itself) = (t.0.forall([A], has_partner), t.0.forall([A], !raa));
    let steps = [witness(has_partner, &[], 0), instance(each, &[A]), instance(never_itself, &[A])];
    assert_rejected(t.refute(1, &[each, never_itself], &steps), "not fresh");
    let loose = t.0.bit(2, &[Bound(1), Bound(0)]);
    let loose = t.0.at_least(Count { threshold: Threshold::ONE, body: loose });
    assert_rejected(t.refute(1, &[each, never_itself], &[witness(loose, &[], 0)]), "outside its count");
}

#[test]
fn a_further_witness_needs_a_count_or_a_group_that_is_large_enough() {
    let mut t = Table::new();
    let (some, two) = (t.count(Threshold::ONE, 0, true), t.count(number(2), 0, true));
    let (pb, qb, same) = (t.p(B), t.q(B), t.0.same(A, B));
    let other = t.0.all([pb, !same]);
    let only_a = t.0.forall([B], !other);
    let steps = |count| [witness(count, &[A], 1), instance(only_a, &[B])];
    assert_eq!(t.refute(1, &[two, only_a], &steps(two)), Ok(()));
    assert_rejected(t.refute(1, &[some, only_a], &steps(some)), "need not share");
    let (alone, qa) = (t.0.forall([B], same), t.0.substitute(qb, &|_| A));
    let steps = [witness(Predicate::TRUE, &[A], 1), instance(alone, &[B])];
    assert_eq!(t.refute(2, &[alone, qa], &steps), Ok(()));
    assert_rejected(t.refute(1, &[alone, qa], &steps), "need not share");
    assert_rejected(t.refute(0, &[alone, qa], &steps), "needs a member");
}

#[test]
fn two_majorities_share_a_member_but_two_halves_need_not() {
    let mut t = Table::new();
    let (pa, qa) = (t.p(A), t.q(A));
    let both = t.0.all([pa, qa]);
    let never_both = t.0.forall([A], !both);
    let mut meet = |first, second, least| {
        let counts = [t.count(first, 0, true), t.count(second, 1, true)];
        let steps = [Witness { counts, apart: [].into(), witness: 0 }, instance(never_both, &[A])];
        t.refute(least, &[counts[0], counts[1], never_both], &steps)
    };
    assert_eq!(meet(majority(), majority(), 1), Ok(()));
    assert_eq!(meet(majority(), half(), 1), Ok(()));
    assert_rejected(meet(half(), half(), 1), "need not share");
    // These meet in every group of up to 99, and only there.
    assert_rejected(meet(number(50), number(50), 1), "need not share");
    // These meet from 5 on, and in groups of 2, but not in those of 3.
    let two_thirds = Threshold::new(2, 0, 3).unwrap();
    assert_eq!(meet(two_thirds, two_thirds, 5), Ok(()));
    assert_rejected(meet(two_thirds, two_thirds, 4), "need not share");
}

#[test]
fn equal_members_are_alike() {
    let mut t = Table::new();
    let (pa, pb, qb) = (t.p(A), t.p(B), t.q(B));
    let (ab, bc, ac) = (t.0.same(A, B), t.0.same(B, C), t.0.same(A, C));
    assert_eq!(t.refute(1, &[pa, !pb, ab], &[Congruence(pa, pb)]), Ok(()));
    assert_rejected(t.refute(1, &[pa, !pb, ac], &[Congruence(pa, pb)]), "does not follow");
    assert_rejected(t.refute(1, &[pa, !qb, ab], &[Congruence(pa, qb)]), "not the same bit");
    assert_rejected(t.refute(1, &[pa, pb, ab], &[Congruence(pa, !pb)]), "not the same bit");
    let (rab, rba) = (t.0.bit(2, &[A, B]), t.0.bit(2, &[B, A]));
    assert_rejected(t.refute(1, &[rab, !rba], &[Congruence(rab, rba)]), "does not follow");
    assert_eq!(t.refute(1, &[ab, bc, !ac], &[Transitivity([A, B, C])]), Ok(()));
    assert_rejected(t.refute(1, &[ab, !bc, !ac], &[Transitivity([A, B, C])]), "does not follow");
    assert_rejected(t.refute(1, &[!ab, !bc, ac], &[Transitivity([A, B, C])]), "does not follow");
}

#[test]
fn only_a_conjunction_is_split_or_joined() {
    let mut t = Table::new();
    let (pa, pb, qa) = (t.p(A), t.p(B), t.q(A));
    let both = t.0.all([pa, pb]);
    assert_eq!(t.refute(1, &[!both, pa, pb], &[Join(both)]), Ok(()));
    assert_rejected(t.refute(1, &[!both, pa], &[Join(both)]), "does not follow");
    assert_rejected(t.refute(1, &[both, qa], &[Join(!both)]), "no conjunction");
    assert_rejected(t.refute(1, &[!both, !pa], &[Split(!both, pa)]), "no conjunction");
    assert_rejected(t.refute(1, &[both, !qa], &[Split(both, qa)]), "no operand");
    assert_rejected(t.refute(1, &[both, pa], &[Split(both, !pa)]), "no operand");
}

#[test]
fn a_refutation_ends_in_the_denial_of_its_duty() {
    let mut t = Table::new();
    let (pa, pb) = (t.p(A), t.p(B));
    let duty = t.0.all([pa, pb]);
    assert_rejected(t.check(1, duty, Vec::new()), "WrongConclusion");
    assert_rejected(t.check(1, duty, vec![Split(duty, pa)]), "WrongConclusion");
    let itself = Resolve { clause: [!duty].into(), premises: [0].into() };
    assert_rejected(t.check(1, duty, vec![itself]), "does not follow");
}

#[test]
fn thresholds_compare_as_their_values_do() {
    let mut random = fastrand::Rng::with_seed(17);
    for _ in 0..4000 {
        let mut any = || (random.i64(-2..5), random.i64(-9..10), random.i64(1..5));
        let (parts, others) = (any(), any());
        let value =
            |(slope, offset, divisor): (i64, i64, i64), n: i64| (slope * n + offset).div_euclid(divisor);
        let [one, other] = [parts, others].map(|it| Threshold::new(it.0, it.1, it.2).unwrap());
        let (margin, least) = (random.usize(0..3), random.u32(1..6));
        let overlaps =
            (i64::from(least)..600).all(|n| value(parts, n) + value(others, n) > n + margin as i64);
        assert_eq!(one.overlaps(other, margin, least), overlaps, "{parts:?} {others:?} {margin} {least}");
        for n in 0..12 {
            assert_eq!(one.complement().at(n), i64::from(n) - value(parts, n.into()) + 1);
        }
    }
    assert_eq!(
        [(1, 0, 0), (1, 0, -1), (257, 0, 1), (0, i64::MAX, 1)].map(|it| Threshold::new(it.0, it.1, it.2)),
        [None; 4]
    );
}

/// A formula as it is written, with a meaning that does not rest on the table.
#[derive(Debug)]
enum Written {
    Bit(usize, Vec<u32>),
    Same(u32, u32),
    Not(Box<Self>),
    And(Box<Self>, Box<Self>),
    Exists(u32, Box<Self>),
    AtLeast(Threshold, u32, Box<Self>),
}

impl Written {
    fn random(random: &mut fastrand::Rng, depth: u32) -> Self {
        let (one, other) = (random.u32(0..3), random.u32(0..3));
        let kind = random.u32(if depth == 0 { 0..3 } else { 2..9 });
        let threshold = Threshold::new(random.i64(0..3), random.i64(-2..4), random.i64(1..3)).unwrap();
        let mut inner = || Box::new(Self::random(random, depth - 1));
        match kind {
            0 => Self::Bit(other as usize % 2, vec![one]),
            1 => Self::Bit(2, vec![one, other]),
            2 => Self::Same(one, other),
            3 | 4 => Self::Not(inner()),
            5 | 6 => Self::And(inner(), inner()),
            7 => Self::Exists(one, inner()),
            _ => Self::AtLeast(threshold, one, inner()),
        }
    }

    fn build(&self, table: &mut Predicates) -> Predicate {
        match self {
            Self::Bit(bit, members) => table.bit(*bit, &Vec::from_iter(members.iter().map(|&it| Named(it)))),
            &Self::Same(one, other) => table.same(Named(one), Named(other)),
            Self::Not(inner) => !inner.build(table),
            Self::And(left, right) => {
                let both = [left.build(table), right.build(table)];
                table.all(both)
            }
            Self::Exists(member, inner) => {
                let inner = inner.build(table);
                table.exists([Named(*member)], inner)
            }
            &Self::AtLeast(threshold, member, ref inner) => {
                let inner = inner.build(table);
                let body = table.bind(Named(member), inner);
                table.at_least(Count { threshold, body })
            }
        }
    }

    fn holds(&self, at: &Instance, state: &[bool], named: [u32; 3]) -> bool {
        let count = |member: u32, inner: &Self| {
            let with =
                |value| std::array::from_fn(|it| if it == member as usize { value } else { named[it] });
            (0..at.size()).filter(|&value| inner.holds(at, state, with(value))).count() as i64
        };
        match self {
            Self::Bit(bit, members) => state[at.position(*bit, members.iter().map(|&it| named[it as usize]))],
            &Self::Same(one, other) => named[one as usize] == named[other as usize],
            Self::Not(inner) => !inner.holds(at, state, named),
            Self::And(left, right) => left.holds(at, state, named) && right.holds(at, state, named),
            Self::Exists(member, inner) => count(*member, inner) > 0,
            Self::AtLeast(threshold, member, inner) => count(*member, inner) >= threshold.at(at.size()),
        }
    }
}

#[test]
fn building_a_predicate_keeps_its_meaning() {
    let mut random = fastrand::Rng::with_seed(17);
    for _ in 0..20_000 {
        let (Table(mut table), written) = (Table::new(), Written::random(&mut random, 5));
        let predicate = written.build(&mut table);
        let at = Instance::new(&table, random.u32(1..5)).unwrap();
        let state = Vec::from_iter((0..at.length()).map(|_| random.bool()));
        let (named, mut valuation) = ([0; 3].map(|_| random.u32(0..at.size())), Valuation::default());
        (0..).zip(named).for_each(|(member, value)| valuation.set(Named(member), value));
        let expected = written.holds(&at, &state, named);
        assert_eq!(at.holds(&table, &state, &mut valuation, predicate), expected, "{written:?}");
    }
}
