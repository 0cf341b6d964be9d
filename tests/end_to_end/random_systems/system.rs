//! A system as the parser leaves it, with its quantifiers and definitions expanded.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// A formula, program or term. Values, actions and the names of variables are expressions too, whose
/// arguments are all values.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Expr {
    Number(i64),
    Truth(bool),
    /// An operator or a name, with its operands. A name includes its performer or owner, as in `M.ask`.
    Apply(String, Vec<Expr>),
}

impl Expr {
    pub fn apply(head: &str, operands: impl Into<Vec<Expr>>) -> Expr {
        Expr::Apply(head.to_owned(), operands.into())
    }

    pub fn name(name: &str) -> Expr {
        Expr::apply(name, [])
    }

    pub fn parts(&self) -> (&str, &[Expr]) {
        match self {
            Expr::Apply(head, operands) => (head, operands),
            _ => ("", &[]),
        }
    }

    /// Returns the operands of a chain of `operator`, however it is bracketed.
    pub fn split(&self, operator: &str) -> Vec<&Expr> {
        match self.parts() {
            (head, operands) if head == operator => {
                operands.iter().flat_map(|operand| operand.split(operator)).collect()
            }
            _ => vec![self],
        }
    }

    /// Returns the performer of an action, or the agent whose block declares a variable.
    pub fn owner(&self) -> Option<&str> {
        self.parts().0.split_once('.').map(|(owner, _)| owner)
    }

    /// Takes `r.receive(m)` and its like apart.
    pub fn as_delivery(&self) -> Option<(&str, &str, &Expr)> {
        let (receiver, kind) = self.parts().0.split_once('.')?;
        ["receive", "lose", "duplicate"].contains(&kind).then(|| (kind, receiver, &self.parts().1[0]))
    }

    /// Whether an action is a loss or a duplication.
    pub fn is_mishap(&self) -> bool {
        self.as_delivery().is_some_and(|(kind, ..)| kind != "receive")
    }

    pub fn receivers(&self) -> Vec<&str> {
        let first = self.parts().1.first().filter(|_| self.as_delivery().is_none());
        first.iter().flat_map(|group| group.split("{}")).map(|agent| agent.parts().0).collect()
    }
}

/// Spells values and actions as anml does.
impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let list = |items: &[Expr]| Vec::from_iter(items.iter().map(Expr::to_string)).join(", ");
        match self {
            Expr::Number(number) => write!(f, "{number}"),
            Expr::Truth(truth) => write!(f, "{truth}"),
            Expr::Apply(head, members) if head == "{}" => write!(f, "{{{}}}", list(members)),
            Expr::Apply(head, operands) if operands.is_empty() => write!(f, "{head}"),
            Expr::Apply(head, operands) => write!(f, "{head}({})", list(operands)),
        }
    }
}

#[derive(Clone)]
pub struct Move {
    pub guard: Expr,
    pub action: Expr,
    pub effect: Expr,
}

/// A choice in `do` is one command for each action.
#[derive(Clone)]
pub struct Command {
    /// A `when` command has none.
    pub trigger: Option<Expr>,
    pub guard: Expr,
    pub action: Option<Expr>,
    pub effect: Expr,
}

#[derive(Clone)]
pub struct Block {
    pub enforced: bool,
    pub commands: Vec<Command>,
}

#[derive(Clone, Copy)]
pub struct Link {
    pub is_fifo: bool,
    pub loses: bool,
    pub duplicates: bool,
    pub capacity: Option<usize>,
}

#[derive(Clone)]
pub struct Drops {
    pub agent: String,
    pub message: Option<Expr>,
    pub guard: Expr,
}

#[derive(Clone, Default)]
pub struct System {
    /// The basic states and the variables, with their values before any `on start`.
    pub first: BTreeMap<Expr, Expr>,
    pub ranges: BTreeMap<Expr, Vec<Expr>>,
    pub atoms: Vec<Expr>,
    pub axioms: Vec<Expr>,
    pub derived: BTreeMap<Expr, Expr>,
    pub moves: Vec<Move>,
    pub blocks: BTreeMap<String, Block>,
    /// Who sees an atom, a state or a variable. What is not listed is public.
    pub seers: BTreeMap<Expr, Vec<String>>,
    /// The actions that stand under a `done`.
    pub remembered: BTreeSet<Expr>,
    /// Each constraint, after whether it is strong.
    pub fair: Vec<(bool, Expr)>,
    pub optional: Vec<Expr>,
    /// Each line of the network, by the receiver and the sender that it is about.
    pub links: BTreeMap<Option<[String; 2]>, Link>,
    pub drops: Vec<Drops>,
    pub has_fair_network: bool,
    pub claims: BTreeMap<String, Expr>,
}
