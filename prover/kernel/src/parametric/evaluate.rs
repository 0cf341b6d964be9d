//! The states of a template at one size, and what holds in them. The members are numbered from 0.

use super::predicates::{Count, Form, Member, Predicate, Predicates};
use super::template::{Command, Template};
use crate::deep;

/// No state has more values than this.
const MAX_VALUES: usize = 1 << 24;
/// The stack has room for a predicate of this weight.
const LIGHT: u32 = 64;

/// It has the value of each bit at each tuple of members.
pub type State = Box<[bool]>;

/// This says where the bits are in a state of one size.
#[derive(Clone, Debug)]
pub struct Instance {
    size: u32,
    /// One for each bit, and then the length of a state.
    offsets: Vec<usize>,
    arities: Vec<u32>,
}

/// This gives the free members of predicates their values. One that was never set is member 0.
#[derive(Clone, Debug, Default)]
pub struct Valuation {
    named: Vec<u32>,
    parameters: Vec<u32>,
    places: Vec<u32>,
    /// The innermost is last.
    bound: Vec<u32>,
}

impl Valuation {
    #[inline]
    pub fn get(&self, member: Member) -> u32 {
        let value: Option<&u32> = match member {
            Member::Named(at) => self.named.get(at as usize),
            Member::Parameter(at) => self.parameters.get(at as usize),
            Member::Place(at) => self.places.get(at as usize),
            Member::Bound(depth) => self.bound.iter().rev().nth(depth as usize),
        };
        value.copied().unwrap_or(0)
    }

    #[inline]
    pub fn set(&mut self, member: Member, value: u32) {
        let (values, at): (&mut Vec<u32>, u32) = match member {
            Member::Named(at) => (&mut self.named, at),
            Member::Parameter(at) => (&mut self.parameters, at),
            Member::Place(at) => (&mut self.places, at),
            Member::Bound(_) => unreachable!("only its count gives a bound member a value"),
        };
        values.resize(values.len().max(at as usize + 1), 0);
        values[at as usize] = value;
    }
}

impl Instance {
    /// Returns nothing for an empty group, or if a state would be too large.
    pub fn new(predicates: &Predicates, size: u32) -> Option<Self> {
        let mut offsets: Vec<usize> = vec![0];
        for &arity in predicates.arities() {
            let end: usize = offsets[offsets.len() - 1].checked_add((size as usize).checked_pow(arity)?)?;
            offsets.push(Some(end).filter(|&end| end <= MAX_VALUES)?);
        }
        (size > 0).then(|| Self { size, offsets, arities: predicates.arities().to_vec() })
    }

    pub fn size(&self) -> u32 {
        self.size
    }

    /// Returns the number of values in a state.
    pub fn length(&self) -> usize {
        self.offsets[self.offsets.len() - 1]
    }

    /// Returns the positions of a bit at all its tuples, of which the last member counts fastest.
    pub fn positions(&self, bit: usize) -> std::ops::Range<usize> {
        self.offsets[bit]..self.offsets[bit + 1]
    }

    #[inline]
    pub fn position(&self, bit: usize, members: impl IntoIterator<Item = u32>) -> usize {
        self.offsets[bit] + members.into_iter().fold(0, |tuple, it| tuple * self.size as usize + it as usize)
    }

    /// Lists the members of the tuple that a position of a bit is about.
    pub fn tuple(&self, bit: usize, position: usize) -> impl Iterator<Item = u32> + use<> {
        let (size, tuple): (usize, usize) = (self.size as usize, position - self.offsets[bit]);
        (0..self.arities[bit]).rev().map(move |later| (tuple / size.pow(later) % size) as u32)
    }

    pub fn first(&self, template: &Template) -> State {
        template
            .first
            .iter()
            .enumerate()
            .flat_map(|(bit, &value)| self.positions(bit).map(move |_| value))
            .collect()
    }

    pub fn holds(
        &self,
        predicates: &Predicates,
        state: &[bool],
        valuation: &mut Valuation,
        predicate: Predicate,
    ) -> bool {
        let inner = |valuation: &mut Valuation, part: Predicate| match predicates.extent(part).weight {
            ..LIGHT => self.holds(predicates, state, valuation, part),
            _ => deep(|| self.holds(predicates, state, valuation, part)),
        };
        predicate.is_negated()
            != match *predicates.form(predicate) {
                Form::True => true,
                Form::Bit(bit, ref members) => {
                    state[self.position(bit, members.iter().map(|&it| valuation.get(it)))]
                }
                Form::Same(one, other) => valuation.get(one) == valuation.get(other),
                Form::And(ref operands) => operands.iter().all(|&operand| inner(valuation, operand)),
                Form::AtLeast(Count { threshold, body }) => {
                    let (mut wanted, mut left): (i64, u32) = (threshold.at(self.size), self.size);
                    while (1..=left.into()).contains(&wanted) {
                        left -= 1;
                        valuation.bound.push(left);
                        wanted -= i64::from(inner(valuation, body));
                        valuation.bound.pop();
                    }
                    wanted <= 0
                }
            }
    }

    /// Returns the state after the move whose parameters are in `valuation`. It changes the places there.
    pub fn after(
        &self,
        predicates: &Predicates,
        state: &[bool],
        valuation: &mut Valuation,
        command: &Command,
    ) -> State {
        let mut next: State = state.into();
        for (&bit, &value) in &command.writes {
            for position in self.positions(bit) {
                (0..)
                    .zip(self.tuple(bit, position))
                    .for_each(|(at, member)| valuation.set(Member::Place(at), member));
                next[position] = self.holds(predicates, state, valuation, value);
            }
        }
        next
    }
}
