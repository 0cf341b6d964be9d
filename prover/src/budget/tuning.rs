//! The settings in which the searches of a portfolio differ.

/// The choices of a search that no one setting gets right for every formula.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tuning {
    /// A solver follows its heuristic for this many conflicts under one set of assumptions. After that
    /// its heuristic and its activities take turns, each twice as long as the last.
    pub(crate) first_turn: u64,
    /// The activities' turn is this many times as long as the heuristic's.
    pub(crate) activity_share: u64,
    /// A world's diamonds are at first tried from the last to the first.
    pub(crate) is_reversed: bool,
    /// The tableau's rivals do not wait until it has worked for as long as its formulas are large.
    pub(crate) is_impatient: bool,
}

impl Tuning {
    pub(crate) const ALL: [Self; 4] = [
        Self { first_turn: 10_000, activity_share: 1, is_reversed: false, is_impatient: false },
        Self { first_turn: 30, activity_share: 1000, is_reversed: true, is_impatient: true },
        Self { first_turn: 1 << 40, activity_share: 0, is_reversed: true, is_impatient: false },
        Self { first_turn: 300, activity_share: 4, is_reversed: false, is_impatient: false },
    ];

    pub(crate) fn follows_heuristic(&self, conflicts: u64) -> bool {
        let mut turn: u64 = self.first_turn;
        let mut rest: u64 = conflicts;
        while let Some(later) = rest.checked_sub(turn * (1 + self.activity_share)) {
            turn *= 2;
            rest = later;
        }
        rest < turn
    }
}
