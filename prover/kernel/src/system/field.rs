//! A state is a few words, and each of its parts takes a field of as few bits as it needs.

/// A field is some bits of one word of a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Field {
    word: usize,
    shift: u32,
    mask: u64,
    /// The field's values are the numbers below this one.
    pub(super) value_count: usize,
}

impl Field {
    /// Takes the next field with room for `value_count` values. `used` counts the bits that are taken.
    pub(super) fn take(used: &mut usize, value_count: usize) -> Self {
        let width = value_count.next_power_of_two().trailing_zeros().max(1) as usize;
        let first = if *used % 64 + width > 64 { used.next_multiple_of(64) } else { *used };
        *used = first + width;
        Self { word: first / 64, shift: (first % 64) as u32, mask: (1 << width) - 1, value_count }
    }

    pub(super) fn get(self, state: &[u64]) -> usize {
        (state[self.word] >> self.shift & self.mask) as usize
    }

    pub(super) fn set(self, state: &mut [u64], value: usize) {
        state[self.word] = state[self.word] & !(self.mask << self.shift) | (value as u64) << self.shift;
    }

    /// Sets every bit of the field, which makes a mask of `state`.
    pub(super) fn fill(self, state: &mut [u64]) {
        self.set(state, self.mask as usize);
    }
}
