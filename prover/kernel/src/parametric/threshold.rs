//! The numbers that a count is compared with. They may depend on the size of the group.

/// These keep the sums small, and the check of an inequality short.
const MAX_FACTOR: i64 = 256;
const MAX_OFFSET: i64 = 1 << 40;

/// For a group of `n`, this is `(slope × n + offset) / divisor`, rounded down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Threshold {
    slope: i64,
    offset: i64,
    divisor: i64,
}

impl Threshold {
    pub const ONE: Self = Self { slope: 0, offset: 1, divisor: 1 };
    pub const ALL: Self = Self { slope: 1, offset: 0, divisor: 1 };

    /// Returns nothing if a number is too large, or the divisor is not positive.
    pub fn new(slope: i64, offset: i64, divisor: i64) -> Option<Self> {
        let fits: bool = (1..=MAX_FACTOR).contains(&divisor)
            && (-MAX_FACTOR..=MAX_FACTOR).contains(&slope)
            && (-MAX_OFFSET..=MAX_OFFSET).contains(&offset);
        let common: i64 =
            (1..=divisor).rev().take_while(|_| fits).find(|it| divisor % it == 0 && slope % it == 0)?;
        Some(Self { slope: slope / common, offset: offset.div_euclid(common), divisor: divisor / common })
    }

    /// Returns the slope, the offset and the divisor.
    pub fn parts(self) -> [i64; 3] {
        [self.slope, self.offset, self.divisor]
    }

    #[inline]
    pub fn at(self, size: u32) -> i64 {
        self.at_any(size.into())
    }

    #[inline]
    fn at_any(self, size: i64) -> i64 {
        (self.slope * size + self.offset).div_euclid(self.divisor)
    }

    /// Returns `n - self + 1`. Fewer than `self` members do something just if at least so many do not.
    pub fn complement(self) -> Self {
        Self { slope: self.divisor - self.slope, offset: 2 * self.divisor - 1 - self.offset, ..self }
    }

    /// Tells whether `self + other > n + margin` for every `n` from the least.
    pub fn overlaps(self, other: Self, margin: usize, least: u32) -> bool {
        let surplus = |size: i64| self.at_any(size) + other.at_any(size) - size - margin as i64;
        // The surplus changes by the same amount over each period.
        let (least, period): (i64, i64) = (least.into(), self.divisor * other.divisor);
        surplus(least + period) >= surplus(least) && (least..least + period).all(|size| surplus(size) > 0)
    }

    pub(super) fn constant(number: usize) -> Self {
        Self { offset: number as i64, ..Self::ONE }
    }
}
