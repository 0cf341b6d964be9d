//! Formulas about one state, which quantify over the members of the group. They are hash-consed, and negation is a
//! bit of the id. A group has at least one member.

use std::collections::BTreeSet;
use std::ops::Not;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::threshold::Threshold;
use crate::deep;
use crate::resolve::Literal;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Predicate(u32);

/// Two different ones may stand for the same member.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Member {
    /// It is the same in all the states of a run.
    Named(u32),
    /// It belongs to the move at hand.
    Parameter(u32),
    /// It is an argument of what the predicate defines: a bit's new value, a rank or a constraint.
    Place(u32),
    /// It is bound by the count that has so many others between it and here.
    Bound(u32),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    True,
    Bit(usize, Box<[Member]>),
    Same(Member, Member),
    And(Box<[Predicate]>),
    /// Its body is never negated, so that a fact and its denial share a form.
    AtLeast(Count),
}

/// At least so many members satisfy the body, which calls the one at hand `Bound(0)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Count {
    pub threshold: Threshold,
    pub body: Predicate,
}

/// For each kind of free member, one more than the highest that a predicate has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extent {
    pub named: u32,
    pub parameters: u32,
    pub places: u32,
    pub bound: u32,
    /// The number of nodes in its tree.
    pub weight: u32,
}

/// A table of predicates only ever grows.
#[derive(Clone, Debug)]
pub struct Predicates {
    forms: IndexSet<Form, FxBuildHasher>,
    extents: Vec<Extent>,
    arities: Vec<u32>,
}

/// Gives what replaces a `Bit` or a `Same` that stands under so many counts.
type Leaf<'a> = &'a dyn Fn(&mut Predicates, Form, u32) -> Predicate;

impl Predicate {
    pub const TRUE: Self = Self(0);
    pub const FALSE: Self = Self(1);

    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn unsigned(self) -> Self {
        Self(self.0 & !1)
    }

    pub fn negated_if(self, negate: bool) -> Self {
        Self(self.0 ^ u32::from(negate))
    }
}

impl Not for Predicate {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

impl Literal for Predicate {
    fn position(self) -> usize {
        self.0 as usize
    }
}

impl Extent {
    pub(super) fn with(self, other: Self) -> Self {
        Self {
            named: self.named.max(other.named),
            parameters: self.parameters.max(other.parameters),
            places: self.places.max(other.places),
            bound: self.bound.max(other.bound),
            weight: self.weight.saturating_add(other.weight),
        }
    }

    pub(super) fn with_member(self, &member: &Member) -> Self {
        let mut own = Self::default();
        match member {
            Member::Named(number) => own.named = number.saturating_add(1),
            Member::Parameter(number) => own.parameters = number.saturating_add(1),
            Member::Place(number) => own.places = number.saturating_add(1),
            Member::Bound(number) => own.bound = number.saturating_add(1),
        }
        self.with(own)
    }
}

impl Default for Predicates {
    fn default() -> Self {
        let mut predicates = Self { forms: IndexSet::default(), extents: Vec::new(), arities: Vec::new() };
        predicates.intern(Form::True);
        predicates
    }
}

impl Predicates {
    fn intern(&mut self, form: Form) -> Predicate {
        let (position, is_new) = self.forms.insert_full(form);
        if is_new {
            let own = Extent { weight: 1, ..Extent::default() };
            self.extents.push(match &self.forms[position] {
                Form::True => own,
                Form::Bit(_, members) => members.iter().fold(own, Extent::with_member),
                Form::Same(one, other) => own.with_member(one).with_member(other),
                Form::And(operands) => operands.iter().map(|&it| self.extent(it)).fold(own, Extent::with),
                Form::AtLeast(Count { body, .. }) => Extent {
                    bound: self.extent(*body).bound.saturating_sub(1),
                    ..own.with(self.extent(*body))
                },
            });
        }
        Predicate(u32::try_from(2 * position).expect("fewer than 2^31 predicates fit in memory"))
    }

    /// Returns the form of a predicate, whatever its sign.
    #[inline]
    pub fn form(&self, predicate: Predicate) -> &Form {
        &self.forms[predicate.0 as usize / 2]
    }

    #[inline]
    pub fn extent(&self, predicate: Predicate) -> Extent {
        self.extents[predicate.0 as usize / 2]
    }

    pub(super) fn count(&self) -> usize {
        2 * self.forms.len()
    }

    /// Makes a bit that a state has once for each tuple of so many members.
    pub fn declare_bit(&mut self, arity: u32) -> usize {
        self.arities.push(arity);
        self.arities.len() - 1
    }

    pub fn arities(&self) -> &[u32] {
        &self.arities
    }

    pub fn bit(&mut self, bit: usize, members: &[Member]) -> Predicate {
        assert_eq!(
            self.arities[bit] as usize,
            members.len(),
            "a bit takes as many members as it was declared to"
        );
        self.intern(Form::Bit(bit, members.into()))
    }

    /// Returns a bit at `Place(0)`, `Place(1)` and so on.
    pub fn bit_at_places(&mut self, bit: usize) -> Predicate {
        self.bit(bit, &Vec::from_iter((0..self.arities[bit]).map(Member::Place)))
    }

    pub fn same(&mut self, one: Member, other: Member) -> Predicate {
        if one == other { Predicate::TRUE } else { self.intern(Form::Same(one.min(other), one.max(other))) }
    }

    pub fn all(&mut self, operands: impl IntoIterator<Item = Predicate>) -> Predicate {
        let mut kept: Vec<Predicate> = operands.into_iter().filter(|&it| it != Predicate::TRUE).collect();
        kept.sort_unstable();
        kept.dedup();
        match kept[..] {
            [] => Predicate::TRUE,
            [only] | [only @ Predicate::FALSE, ..] => only,
            _ if kept.windows(2).any(|pair| pair[0] == !pair[1]) => Predicate::FALSE,
            _ => self.intern(Form::And(kept.into())),
        }
    }

    pub fn any(&mut self, operands: impl IntoIterator<Item = Predicate>) -> Predicate {
        !self.all(operands.into_iter().map(Not::not))
    }

    /// Lists the conjuncts that are no conjunctions themselves.
    pub fn conjuncts(&self, predicate: Predicate) -> Vec<Predicate> {
        let (mut pending, mut seen): (Vec<Predicate>, FxHashSet<Predicate>) =
            (vec![predicate], FxHashSet::default());
        let mut conjuncts: Vec<Predicate> = Vec::new();
        while let Some(part) = pending.pop() {
            match self.form(part) {
                _ if part == Predicate::TRUE || !seen.insert(part) => {}
                Form::And(operands) if !part.is_negated() => pending.extend(operands.iter().rev()),
                _ => conjuncts.push(part),
            }
        }
        conjuncts
    }

    pub fn at_least(&mut self, Count { threshold, body }: Count) -> Predicate {
        let always_exceeds = |threshold: Threshold, other: Threshold| threshold.overlaps(other, 0, 1);
        let (complement, none): (Threshold, Threshold) = (threshold.complement(), Threshold::constant(0));
        if body.is_negated() {
            !self.at_least(Count { threshold: complement, body: !body })
        } else if always_exceeds(threshold, none) {
            Predicate::FALSE
        } else if always_exceeds(complement, if body == Predicate::TRUE { Threshold::ALL } else { none }) {
            Predicate::TRUE
        } else {
            self.intern(Form::AtLeast(Count { threshold, body }))
        }
    }

    /// Reads a count of either sign as "at least so many". So is `true`: it holds of all.
    pub fn as_count(&self, predicate: Predicate) -> Option<Count> {
        match *self.form(predicate) {
            Form::True if !predicate.is_negated() => {
                Some(Count { threshold: Threshold::ALL, body: predicate })
            }
            Form::AtLeast(count) if !predicate.is_negated() => Some(count),
            Form::AtLeast(count) => {
                Some(Count { threshold: count.threshold.complement(), body: !count.body })
            }
            _ => None,
        }
    }

    /// Makes the body of a count, which calls `member` the one at hand.
    pub fn bind(&mut self, member: Member, predicate: Predicate) -> Predicate {
        self.substitute(predicate, &|other| match other {
            _ if other == member => Member::Bound(0),
            Member::Bound(depth) => Member::Bound(depth + 1),
            _ => other,
        })
    }

    /// Says of `member` what the body of a count says of the one at hand.
    pub fn open(&mut self, body: Predicate, member: Member) -> Predicate {
        self.substitute(body, &|other| match other {
            Member::Bound(0) => member,
            Member::Bound(depth) => Member::Bound(depth - 1),
            _ => other,
        })
    }

    /// Says that `predicate` holds for some values of `members`. Each quantifier covers as little as it can.
    pub fn exists(&mut self, members: impl IntoIterator<Item = Member>, predicate: Predicate) -> Predicate {
        members.into_iter().fold(predicate, |inner, member| self.exists_one(member, inner))
    }

    pub fn forall(&mut self, members: impl IntoIterator<Item = Member>, predicate: Predicate) -> Predicate {
        !self.exists(members, !predicate)
    }

    fn exists_one(&mut self, member: Member, predicate: Predicate) -> Predicate {
        if !self.members(predicate).contains(&member) {
            return predicate;
        }
        let (about, apart): (Vec<Predicate>, Vec<Predicate>) =
            self.conjuncts(predicate).into_iter().partition(|&part| self.members(part).contains(&member));
        let equals = about.iter().filter_map(|&part| match *self.form(part) {
            Form::Same(one, other) if !part.is_negated() => Some(if one == member { other } else { one }),
            _ => None,
        });
        // The order of the conjuncts depends on the table, and a stored proof is read into another.
        let equal: Option<Member> = equals.min();
        let inner: Predicate = self.all(about);
        let some: Predicate = match (equal, self.form(inner).clone()) {
            (Some(equal), _) => self.substitute(inner, &|other| if other == member { equal } else { other }),
            (None, Form::And(denied)) if inner.is_negated() => {
                let each: Vec<Predicate> =
                    denied.iter().map(|&it| deep(|| self.exists_one(member, !it))).collect();
                self.any(each)
            }
            (None, _) => {
                let body: Predicate = self.bind(member, inner);
                self.at_least(Count { threshold: Threshold::ONE, body })
            }
        };
        self.all(apart.into_iter().chain([some]))
    }

    /// Lists the members that a predicate mentions, other than the bound ones.
    pub fn members(&self, predicate: Predicate) -> BTreeSet<Member> {
        let mut members: BTreeSet<Member> = BTreeSet::new();
        for part in self.parts(predicate) {
            match self.form(part) {
                Form::Bit(_, arguments) => members.extend(arguments),
                Form::Same(one, other) => members.extend([one, other]),
                _ => {}
            }
        }
        members.retain(|member| !matches!(member, Member::Bound(_)));
        members
    }

    /// Lists a predicate and all that is in it, without their signs.
    pub fn parts(&self, predicate: Predicate) -> IndexSet<Predicate, FxBuildHasher> {
        let mut parts: IndexSet<Predicate, FxBuildHasher> = IndexSet::from_iter([predicate.unsigned()]);
        let mut next: usize = 0;
        while let Some(&part) = parts.get_index(next) {
            match self.form(part) {
                Form::And(operands) => parts.extend(operands.iter().map(|it| it.unsigned())),
                Form::AtLeast(count) => _ = parts.insert(count.body),
                _ => {}
            }
            next += 1;
        }
        parts
    }

    /// Replaces all the free members at once. `value` sees them as they are outside the predicate, so none is captured.
    pub fn substitute(&mut self, predicate: Predicate, value: &dyn Fn(Member) -> Member) -> Predicate {
        let replaced = |member: Member, depth: u32| {
            let outside: Member = match member {
                Member::Bound(inner) if inner < depth => return member,
                Member::Bound(loose) => Member::Bound(loose - depth),
                free => free,
            };
            match value(outside) {
                Member::Bound(loose) => Member::Bound(loose + depth),
                free => free,
            }
        };
        self.with_leaves(predicate, 0, &mut FxHashMap::default(), &|this, leaf, depth| match leaf {
            Form::Bit(bit, members) => {
                this.bit(bit, &Vec::from_iter(members.iter().map(|&it| replaced(it, depth))))
            }
            Form::Same(one, other) => this.same(replaced(one, depth), replaced(other, depth)),
            _ => unreachable!("only these are leaves"),
        })
    }

    /// Puts `members` for `Place(0)`, `Place(1)` and so on.
    pub fn at(&mut self, predicate: Predicate, members: &[Member]) -> Predicate {
        self.substitute(predicate, &|member| match member {
            Member::Place(place) => members.get(place as usize).copied().unwrap_or(member),
            _ => member,
        })
    }

    /// Replaces each bit that has a `value`, which is a predicate about its places.
    pub fn with_bits(
        &mut self,
        predicate: Predicate,
        value: &dyn Fn(usize) -> Option<Predicate>,
    ) -> Predicate {
        self.with_leaves(predicate, 0, &mut FxHashMap::default(), &|this, leaf, _| match &leaf {
            Form::Bit(bit, members) if let Some(value) = value(*bit) => this.at(value, members),
            _ => this.intern(leaf),
        })
    }

    fn with_leaves(
        &mut self,
        predicate: Predicate,
        depth: u32,
        known: &mut FxHashMap<(Predicate, u32), Predicate>,
        leaf: Leaf<'_>,
    ) -> Predicate {
        let key: (Predicate, u32) = (predicate.unsigned(), depth);
        let rebuilt: Predicate = known.get(&key).copied().unwrap_or_else(|| {
            let rebuilt: Predicate = deep(|| match self.form(predicate).clone() {
                Form::True => Predicate::TRUE,
                Form::And(operands) => {
                    let each: Vec<Predicate> =
                        operands.iter().map(|&it| self.with_leaves(it, depth, known, leaf)).collect();
                    self.all(each)
                }
                Form::AtLeast(count) => {
                    let body: Predicate = self.with_leaves(count.body, depth + 1, known, leaf);
                    self.at_least(Count { body, ..count })
                }
                other => leaf(self, other, depth),
            });
            *known.entry(key).or_insert(rebuilt)
        });
        rebuilt.negated_if(predicate.is_negated())
    }
}
