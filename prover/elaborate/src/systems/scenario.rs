//! The systems that a theory's claims may be about.

use anml_kernel::{Formula, Program, Symbol};

use crate::network::Link;
use crate::roles::TooLarge;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Scenario {
    /// All the blocks take part. A state also keeps these atoms and `done`s, which only a claim reads.
    Whole(Vec<Formula>),
    /// The protocol alone, whose last action is to decide what is legal.
    Shallow,
    /// One block, by its position, against all legal partners.
    Trial(Trial, usize),
    /// The protocol's roles, each by itself, with channels between them.
    Delay(Delay),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Delay {
    pub half: Half,
    pub link: Link,
    /// The name of a receipt.
    pub(crate) receive: Symbol,
}

/// A half of `survives-delay`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Half {
    RolesAgree,
    KeepsOrder,
}

/// What is asked of one block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Trial {
    /// It does nothing illegal.
    Legal(Company),
    /// Running alone, it moves whenever the start or another's step opens a move to it.
    Answers(Company),
    /// Each illegal message to it makes a `not-understood` due.
    Protests,
    /// No input enables two replies.
    Deterministic,
    /// Each input after which it may move enables a reply, whatever it reads.
    Covers,
    /// Every closed state stays reachable.
    Competent,
}

/// How the blocks that take part are run. The other agents make any legal move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Company {
    /// As they are written, with no input but from each other and the protocol.
    Together,
    /// Likewise, but without a protocol the others may send any message at any time.
    Alone,
    /// The others also send the protocol's messages when those are illegal.
    Hostile,
    /// A block picks any of its replies or none, whatever the guards, and makes any legal move while nothing is
    /// due. It assigns nothing and is not enforced.
    Unguarded,
}

/// What a move of a lowered system is to a user.
#[derive(Clone, Copy, Debug)]
pub struct Event {
    pub action: Program,
    pub is_illegal: bool,
    /// It is a receipt by a `drops` line.
    pub is_drop: bool,
    /// The `when` command that it runs.
    pub command: Option<usize>,
}

/// What a lowered system has beside its moves.
#[derive(Clone, Debug)]
pub struct Staging {
    pub scenario: Scenario,
    /// One for each move.
    pub events: Vec<Event>,
    /// The bits that are the theory's atoms.
    pub atoms: Vec<Formula>,
    /// What a trial asks of every reachable state.
    pub goal: Formula,
    /// The system could not be made, so nothing may be concluded from it.
    pub refusal: Option<TooLarge>,
}
