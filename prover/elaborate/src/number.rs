//! Whole numbers that depend on the state, as formulas for their bits.

use anml_kernel::{Formula, Terms};

use crate::fold::{differ, either};

/// Its value is `offset` plus the binary number that its bits spell, from the lowest. Wherever the variables are
/// in range, that lies in `least..=most`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Number {
    offset: i128,
    pub bits: Vec<Formula>,
    pub(crate) least: i128,
    pub(crate) most: i128,
}

/// The results of a division that rounds down.
pub(crate) struct Division {
    pub(crate) quotient: Number,
    pub(crate) remainder: Number,
}

/// How many bits it takes to spell the numbers up to `most`.
pub(crate) fn width(most: i128) -> usize {
    (i128::BITS - most.leading_zeros()) as usize
}

/// The lowest bits of `value`, in two's complement.
pub(crate) fn constant_bits(value: i128, width: usize) -> Vec<Formula> {
    (0..width).map(|at| Formula::FALSE.negated_if(value >> at & 1 == 1)).collect()
}

fn bit(bits: &[Formula], at: usize) -> Formula {
    bits.get(at).copied().unwrap_or(Formula::FALSE)
}

/// The lowest bits of a sum.
fn added(terms: &mut Terms, left: &[Formula], right: &[Formula], width: usize) -> Vec<Formula> {
    let mut carry = Formula::FALSE;
    let digit = |at: usize| {
        let (one, other) = (bit(left, at), bit(right, at));
        let odd: Formula = differ(terms, one, other);
        let digit: Formula = differ(terms, odd, carry);
        carry = either(terms, odd, carry, one);
        digit
    };
    (0..width).map(digit).collect()
}

/// Says that the bits spell at least `bound`, which is not negative.
pub(crate) fn spell_at_least(terms: &mut Terms, bits: &[Formula], bound: i128) -> Formula {
    let digit = |below: Formula, at: usize| match bound >> at & 1 {
        1 => terms.all([bit(bits, at), below]),
        _ => terms.any([bit(bits, at), below]),
    };
    (0..bits.len().max(width(bound))).fold(Formula::TRUE, digit)
}

/// Says that two lists of bits spell the same number.
pub(crate) fn spell_alike(terms: &mut Terms, left: &[Formula], right: &[Formula]) -> Formula {
    let each: Vec<Formula> =
        (0..left.len().max(right.len())).map(|at| !differ(terms, bit(left, at), bit(right, at))).collect();
    terms.all(each)
}

impl Number {
    /// The number in `least..=most` that is `least` more than what `bits` spell.
    pub(crate) fn new(least: i128, most: i128, bits: Vec<Formula>) -> Self {
        Self { offset: least, bits, least, most }
    }

    pub(crate) fn constant(value: i128) -> Self {
        Self::new(value, value, Vec::new())
    }

    /// It is 1 where `formula` holds, and 0 elsewhere.
    pub(crate) fn truth(formula: Formula) -> Self {
        match formula.unsigned() {
            Formula::TRUE => Self::constant((formula == Formula::TRUE).into()),
            _ => Self::new(0, 1, vec![formula]),
        }
    }

    pub(crate) fn as_constant(&self) -> Option<i128> {
        (self.least == self.most).then_some(self.least)
    }

    pub fn value(&self, mut holds: impl FnMut(Formula) -> bool) -> i128 {
        self.offset + self.bits.iter().rfold(0, |higher, &bit| 2 * higher + i128::from(holds(bit)))
    }

    pub(crate) fn map(&self, change: impl FnMut(Formula) -> Formula) -> Self {
        Self { bits: self.bits.iter().copied().map(change).collect(), ..*self }
    }

    /// The lowest bits of its distance from `base`.
    pub(crate) fn bits_above(&self, terms: &mut Terms, base: i128, width: usize) -> Vec<Formula> {
        added(terms, &self.bits, &constant_bits(self.offset - base, width), width)
    }

    pub(crate) fn plus(&self, terms: &mut Terms, other: &Self) -> Self {
        let (offset, most) = (self.offset + other.offset, self.most + other.most);
        let bits: Vec<Formula> = added(terms, &self.bits, &other.bits, width(most - offset));
        Self { offset, bits, least: self.least + other.least, most }
    }

    pub(crate) fn negated(&self) -> Self {
        Self {
            offset: -self.offset - ((1 << self.bits.len()) - 1),
            bits: self.bits.iter().map(|&bit| !bit).collect(),
            least: -self.most,
            most: -self.least,
        }
    }

    /// The same number with no more bits than its bounds need.
    pub(crate) fn narrowed(&self, terms: &mut Terms) -> Self {
        Self::new(self.least, self.most, self.bits_above(terms, self.least, width(self.most - self.least)))
    }

    pub(crate) fn times(&self, terms: &mut Terms, factor: i128) -> Self {
        if factor < 0 {
            return self.times(terms, -factor).negated();
        }
        let narrow: Self = self.narrowed(terms);
        let shifted = |by: usize| {
            let bits: Vec<Formula> = [vec![Formula::FALSE; by], narrow.bits.clone()].concat();
            Self::new(narrow.least << by, narrow.most << by, bits)
        };
        let parts = (0..width(factor)).filter(|by| factor >> by & 1 == 1).map(shifted);
        parts.fold(Self::constant(0), |sum, part| sum.plus(terms, &part))
    }

    /// Long division by a constant other than 0.
    pub(crate) fn divided(&self, terms: &mut Terms, divisor: i128) -> Division {
        if divisor < 0 {
            let Division { quotient, remainder } = self.negated().divided(terms, -divisor);
            return Division { quotient, remainder: remainder.negated() };
        }
        let least: i128 = self.least.div_euclid(divisor);
        let above: i128 = self.most - least * divisor;
        let (mut quotient, mut rest): (Vec<Formula>, Vec<Formula>) = (Vec::new(), Vec::new());
        for digit in self.bits_above(terms, least * divisor, width(above)).into_iter().rev() {
            rest.insert(0, digit);
            let fits: Formula = spell_at_least(terms, &rest, divisor);
            let kept: usize = rest.len().min(width(divisor - 1));
            let less: Vec<Formula> = added(terms, &rest, &constant_bits(-divisor, kept), kept);
            rest = less.into_iter().zip(&rest).map(|(less, &same)| either(terms, fits, less, same)).collect();
            quotient.insert(0, fits);
        }
        quotient.truncate(width(above / divisor));
        Division {
            quotient: Self::new(least, least + above / divisor, quotient),
            remainder: Self::new(0, above.min(divisor - 1), rest),
        }
    }

    /// The number of the case that holds. The conditions exclude each other.
    pub(crate) fn select(terms: &mut Terms, cases: &[(Formula, Self)]) -> Self {
        let least: i128 = cases.iter().map(|(_, number)| number.least).min().unwrap_or(0);
        let most: i128 = cases.iter().map(|(_, number)| number.most).max().unwrap_or(0);
        let mut ways: Vec<Vec<Formula>> = vec![Vec::new(); width(most - least)];
        for (condition, number) in cases {
            for (bit, ways) in number.bits_above(terms, least, ways.len()).into_iter().zip(&mut ways) {
                ways.push(terms.all([*condition, bit]));
            }
        }
        Self::new(least, most, ways.into_iter().map(|ways| terms.any(ways)).collect())
    }

    /// How many of the formulas hold.
    pub(crate) fn count(terms: &mut Terms, formulas: &[Formula]) -> Self {
        match *formulas {
            [] => Self::constant(0),
            [only] => Self::truth(only),
            _ => {
                let (left, right) = formulas.split_at(formulas.len() / 2);
                let (left, right) = (Self::count(terms, left), Self::count(terms, right));
                left.plus(terms, &right)
            }
        }
    }

    /// Says that it is at least `other`.
    pub(crate) fn at_least(&self, terms: &mut Terms, other: &Self) -> Formula {
        match (self.as_constant(), other.as_constant()) {
            _ if self.least >= other.most => Formula::TRUE,
            _ if self.most < other.least => Formula::FALSE,
            (_, Some(bound)) => spell_at_least(terms, &self.bits, bound - self.offset),
            (Some(bound), _) => !other.at_least(terms, &Self::constant(bound + 1)),
            _ => self.plus(terms, &other.negated()).at_least(terms, &Self::constant(0)),
        }
    }

    pub(crate) fn equals(&self, terms: &mut Terms, other: &Self) -> Formula {
        if self.most < other.least || other.most < self.least {
            return Formula::FALSE;
        }
        let base: i128 = self.offset.min(other.offset);
        let width: usize = width(self.most.max(other.most) - base);
        let [left, right]: [Vec<Formula>; 2] = [self, other].map(|side| side.bits_above(terms, base, width));
        spell_alike(terms, &left, &right)
    }

    /// Says that it is one of the sorted `values`.
    pub(crate) fn is_among(&self, terms: &mut Terms, values: &[i64]) -> Formula {
        let within = |run: &[i64]| {
            let [first, last] = [run[0], run[run.len() - 1]].map(|end| Self::constant(end.into()));
            if first == last {
                return self.equals(terms, &first);
            }
            let bounds: [Formula; 2] = [self.at_least(terms, &first), last.at_least(terms, self)];
            terms.all(bounds)
        };
        let runs: Vec<Formula> = values.chunk_by(|one, next| one + 1 == *next).map(within).collect();
        terms.any(runs)
    }
}

/// Past this many pairs of a formula and a threshold, a count is added up in binary.
const MAX_UNARY: usize = 1 << 20;

/// Says that at least so many of the formulas hold. Where it can, it counts in unary, since a case of that
/// names only the formulas that it needs.
pub(crate) fn at_least_of(terms: &mut Terms, formulas: &[Formula], wanted: i128) -> Formula {
    let Some(wanted) = usize::try_from(wanted).ok().filter(|wanted| (1..=formulas.len()).contains(wanted))
    else {
        return Formula::FALSE.negated_if(wanted <= 0);
    };
    let failing: usize = formulas.len() + 1 - wanted;
    if failing < wanted {
        let denials: Vec<Formula> = formulas.iter().map(|&formula| !formula).collect();
        !at_least_of(terms, &denials, failing as i128)
    } else if wanted == 1 {
        terms.any(formulas.iter().copied())
    } else if wanted.saturating_mul(formulas.len()) <= MAX_UNARY {
        thresholds(terms, formulas, wanted)[wanted]
    } else {
        Number::count(terms, formulas).at_least(terms, &Number::constant(wanted as i128))
    }
}

/// Says for each number up to `most` that at least so many of the formulas hold.
fn thresholds(terms: &mut Terms, formulas: &[Formula], most: usize) -> Vec<Formula> {
    if let [only] = *formulas {
        return vec![Formula::TRUE, only];
    }
    let (left, right) = formulas.split_at(formulas.len() / 2);
    let (left, right) = (thresholds(terms, left, most), thresholds(terms, right, most));
    let reached = |sum: usize| {
        let shares = (0..=sum).filter_map(|share| Some([*left.get(share)?, *right.get(sum - share)?]));
        let ways: Vec<Formula> = shares.map(|both| terms.all(both)).collect();
        terms.any(ways)
    };
    (0..=most.min(formulas.len())).map(reached).collect()
}

#[cfg(test)]
mod tests {
    use anml_kernel::Truths;
    use fastrand::Rng;

    use super::*;

    /// A random expression over fresh bits, with its value where just the `holding` ones are set.
    fn expression(
        rng: &mut Rng,
        terms: &mut Terms,
        holding: &mut Vec<Formula>,
        depth: u32,
    ) -> (Number, i128) {
        if depth == 0 {
            let least = rng.i128(-9..10);
            let most = least + rng.i128(0..12);
            let value = rng.i128(least..=most);
            let bits = Vec::from_iter((0..width(most - least)).map(|_| terms.atom(&rng.u64(..).to_string())));
            holding.extend((0..bits.len()).filter(|at| (value - least) >> at & 1 == 1).map(|at| bits[at]));
            return (Number::new(least, most, bits), value);
        }
        let (left, one) = expression(rng, terms, holding, depth - 1);
        let (right, other) = expression(rng, terms, holding, rng.clone().u32(..depth));
        let constant = rng.choice([-5, -2, -1, 1, 2, 3, 4, 7]).unwrap();
        let floor = (one as f64 / constant as f64).floor() as i128;
        match rng.u32(..9) {
            0 => (left.plus(terms, &right), one + other),
            1 => (left.plus(terms, &right.negated()), one - other),
            2 => (left.times(terms, constant), one * constant),
            3 => (left.divided(terms, constant).quotient, floor),
            4 => (left.divided(terms, constant).remainder, one - floor * constant),
            5 => (Number::truth(left.equals(terms, &right)), (one == other).into()),
            6 => (Number::truth(left.at_least(terms, &right)), (one >= other).into()),
            7 => (
                Number::truth(left.is_among(terms, &[-3, 0, 1, 2, 5])),
                [-3, 0, 1, 2, 5].contains(&one).into(),
            ),
            _ => {
                let is_larger = left.at_least(terms, &right);
                (Number::select(terms, &[(is_larger, left), (!is_larger, right)]), one.max(other))
            }
        }
    }

    #[test]
    fn the_bits_spell_what_arithmetic_gives() {
        let mut rng = Rng::with_seed(3);
        for round in 0..20_000 {
            let (mut terms, mut holding) = (Terms::default(), Vec::new());
            let (number, value) = expression(&mut rng, &mut terms, &mut holding, 1 + round % 3);
            let atom = |part| terms.is_atom(part).then(|| holding.contains(&part));
            assert_eq!(
                number.value(|bit| Truths::default().of(&terms, bit, &atom).unwrap()),
                value,
                "{round}"
            );
            assert!((number.least..=number.most).contains(&value), "{round}");
        }
    }

    #[test]
    fn counts_agree_with_counting() {
        for size in 0..8 {
            let mut terms = Terms::default();
            let atoms = Vec::from_iter((0..size).map(|at| terms.atom(&at.to_string())));
            let count = Number::count(&mut terms, &atoms);
            let bounds =
                Vec::from_iter((-1..10).map(|bound| (bound, at_least_of(&mut terms, &atoms, bound))));
            for set in 0_u32..1 << size {
                let atom = |part| atoms.iter().position(|&atom| atom == part).map(|at| set >> at & 1 == 1);
                let holds = |formula| Truths::default().of(&terms, formula, &atom).unwrap();
                let holding = i128::from(set.count_ones());
                assert_eq!(count.value(holds), holding);
                assert!(bounds.iter().all(|&(bound, formula)| holds(formula) == (holding >= bound)));
            }
        }
    }
}
