//! Data in which the members of the group are variables, and which may depend on the state.

use std::collections::BTreeMap;
use std::rc::Rc;

use anml_kernel::parametric::{Member, Predicate, Predicates, Threshold};

use crate::network::Delivery;
use crate::typed::symbols::{ActionId, FamilyId};
pub(super) use crate::typed::value::Member as Fixed;

/// A set calls the member at hand by this name.
pub(super) const HOLE: Member = Member::Place(0);

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Scalar {
    /// It is the same at every size, and so no member of the group.
    Fixed(Fixed),
    Member(Member),
    /// A number that depends on the size of the group.
    Size(Threshold),
    /// `factor × count + plus`, with a positive factor. The body is that of a count.
    Count {
        body: Predicate,
        factor: i64,
        plus: i64,
    },
    /// A number that depends on the state, by its values from the least.
    Ladder(Rc<[Rung]>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Rung {
    pub(super) value: i64,
    /// The number is at least that.
    pub(super) is_reached: Predicate,
}

/// It stands for each choice of members for the variables that satisfies the condition.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Scope {
    pub(super) variables: Vec<Member>,
    pub(super) condition: Predicate,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Case<T> {
    pub(super) scope: Scope,
    pub(super) value: T,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Set {
    /// Each is in the set where its predicate holds, which is not plainly false.
    pub(super) fixed: BTreeMap<Fixed, Predicate>,
    /// It says of `HOLE` that it is in the set.
    pub(super) growing: Predicate,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Datum {
    /// In each reachable state just one case applies, with one choice of its variables.
    One(Vec<Case<Scalar>>),
    Set(Set),
}

/// The instances of a family that differ only in members of the group. Those arguments are `None`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Slot {
    pub(super) family: FamilyId,
    pub(super) pattern: Vec<Option<Fixed>>,
}

/// One state or one variable.
#[derive(Clone, Debug)]
pub(super) struct Cell {
    pub(super) slot: Slot,
    pub(super) members: Vec<Member>,
}

/// The name of a move. An agent or a number is the set of itself there, as a group of one is its member.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Label {
    /// An argument that is a formula or a program is `None`.
    Action {
        performer: Option<Set>,
        action: ActionId,
        arguments: Vec<Option<Set>>,
        /// Those arguments again, if each is just the name of an action.
        tasks: Option<Vec<ActionId>>,
    },
    Delivery {
        delivery: Delivery,
        receiver: Set,
        message: Box<Self>,
    },
}

impl Scope {
    pub(super) const WHOLE: Self = Self { variables: Vec::new(), condition: Predicate::TRUE };

    pub(super) fn of(condition: Predicate) -> Self {
        Self { variables: Vec::new(), condition }
    }

    pub(super) fn and(&self, predicates: &mut Predicates, other: &Self) -> Self {
        let condition: Predicate = predicates.all([self.condition, other.condition]);
        Self { variables: [&self.variables[..], &other.variables].concat(), condition }
    }

    /// Says that `predicate` holds of some choice.
    pub(super) fn some(&self, predicates: &mut Predicates, predicate: Predicate) -> Predicate {
        let both: Predicate = predicates.all([self.condition, predicate]);
        predicates.exists(self.variables.iter().rev().copied(), both)
    }
}

impl<T> Case<T> {
    pub(super) fn sole(value: T) -> Vec<Self> {
        vec![Self { scope: Scope::WHOLE, value }]
    }
}

impl Scalar {
    pub(super) fn number(number: i64) -> Self {
        Self::Fixed(Fixed::Number(number))
    }

    /// The number that is 1 where `is_true` holds, and otherwise 0.
    pub(super) fn boolean(is_true: Predicate) -> Self {
        Self::Ladder(
            [Rung { value: 0, is_reached: Predicate::TRUE }, Rung { value: 1, is_reached: is_true }].into(),
        )
    }

    pub(super) fn as_ladder(&self) -> Option<Rc<[Rung]>> {
        match *self {
            Self::Fixed(Fixed::Number(value)) => Some([Rung { value, is_reached: Predicate::TRUE }].into()),
            Self::Ladder(ref rungs) => Some(Rc::clone(rungs)),
            _ => None,
        }
    }
}

/// Says that the number with these rungs is at least `bound`.
pub(super) fn reaches(rungs: &[Rung], bound: i64) -> Predicate {
    rungs
        .get(rungs.partition_point(|rung| rung.value < bound))
        .map_or(Predicate::FALSE, |rung| rung.is_reached)
}

impl Datum {
    pub(super) fn of(scalar: Scalar) -> Self {
        Self::One(Case::sole(scalar))
    }

    /// Returns its value, if that has no cases.
    pub(super) fn as_scalar(&self) -> Option<&Scalar> {
        match self {
            Self::One(cases)
                if let [Case { scope, value }] = &cases[..]
                    && *scope == Scope::WHOLE =>
            {
                Some(value)
            }
            _ => None,
        }
    }
}

impl Set {
    pub(super) const EMPTY: Self = Self { fixed: BTreeMap::new(), growing: Predicate::FALSE };

    /// Returns nothing for a number that is not fixed.
    pub(super) fn of(predicates: &mut Predicates, scalar: &Scalar) -> Option<Self> {
        match *scalar {
            Scalar::Fixed(fixed) => Some(Self { fixed: [(fixed, Predicate::TRUE)].into(), ..Self::EMPTY }),
            Scalar::Member(member) => Some(Self { growing: predicates.same(HOLE, member), ..Self::EMPTY }),
            _ => None,
        }
    }

    pub(super) fn has(&self, fixed: Fixed) -> Predicate {
        self.fixed.get(&fixed).copied().unwrap_or(Predicate::FALSE)
    }

    /// Makes the set that has whatever `rule` says, given whether each of the two has it. It has nothing that both lack.
    pub(super) fn combined(&self, other: &Self, mut rule: impl FnMut([Predicate; 2]) -> Predicate) -> Self {
        let keys = self.fixed.keys().chain(other.fixed.keys());
        let fixed = keys.map(|&key| (key, rule([self.has(key), other.has(key)])));
        let fixed: BTreeMap<Fixed, Predicate> = fixed.filter(|entry| entry.1 != Predicate::FALSE).collect();
        Self { fixed, growing: rule([self.growing, other.growing]) }
    }

    pub(super) fn map(&self, mut change: impl FnMut(Predicate) -> Predicate) -> Self {
        self.combined(&Self::EMPTY, |[own, _]| change(own))
    }

    pub(super) fn is_subset(&self, predicates: &mut Predicates, other: &Self) -> Predicate {
        let surplus: Self = self.combined(other, |[here, there]| predicates.all([here, !there]));
        let has_member: Predicate = predicates.exists([HOLE], surplus.growing);
        !predicates.any(surplus.fixed.into_values().chain([has_member]))
    }

    pub(super) fn equals(&self, predicates: &mut Predicates, other: &Self) -> Predicate {
        let both: [Predicate; 2] = [self.is_subset(predicates, other), other.is_subset(predicates, self)];
        predicates.all(both)
    }

    /// Tells whether it is the same in every state, and has all of the group or none.
    pub(super) fn is_plain(&self) -> bool {
        self.growing.unsigned() == Predicate::TRUE && self.fixed.values().all(|&it| it == Predicate::TRUE)
    }
}

impl Slot {
    pub(super) fn arity(&self) -> u32 {
        self.pattern.iter().filter(|argument| argument.is_none()).count() as u32
    }
}

impl Cell {
    /// Says that `Place(0)`, `Place(1)` and so on are its members.
    pub(super) fn is_at_places(&self, predicates: &mut Predicates) -> Predicate {
        are_at_places(predicates, &self.members)
    }
}

pub(super) fn are_at_places(predicates: &mut Predicates, members: &[Member]) -> Predicate {
    let each: Vec<Predicate> =
        (0..).zip(members).map(|(at, &it)| predicates.same(Member::Place(at), it)).collect();
    predicates.all(each)
}

/// Gives the `variables` of a predicate new names, by their positions.
pub(super) fn renamed(
    predicates: &mut Predicates,
    predicate: Predicate,
    variables: &[Member],
    name: fn(u32) -> Member,
) -> Predicate {
    predicates.substitute(predicate, &|member| {
        variables.iter().position(|&it| it == member).map_or(member, |at| name(at as u32))
    })
}

impl Label {
    pub(super) fn map(&self, change: &mut impl FnMut(Predicate) -> Predicate) -> Self {
        match self {
            Self::Action { performer, action, arguments, tasks } => {
                let mut part = |set: &Option<Set>| set.as_ref().map(|set| set.map(&mut *change));
                Self::Action {
                    performer: part(performer),
                    action: *action,
                    arguments: arguments.iter().map(part).collect(),
                    tasks: tasks.clone(),
                }
            }
            Self::Delivery { delivery, receiver, message } => Self::Delivery {
                delivery: *delivery,
                receiver: receiver.map(&mut *change),
                message: Box::new(message.map(change)),
            },
        }
    }

    /// Returns who answers for the move. Nobody does for a loss or a duplication.
    pub(super) fn performer(&self) -> Option<&Set> {
        match self {
            Self::Action { performer, .. } => performer.as_ref(),
            Self::Delivery { delivery, receiver, .. } => (*delivery == Delivery::Receive).then_some(receiver),
        }
    }
}
