//! The names of the tactics.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Intro,
    Intros,
    Split,
    Cases,
    Apply,
    Have,
    Use,
    Unfold,
    Step,
    Congruence,
    Induct,
    Invariant,
    Simp,
    Rewrite,
    Auto,
    Counter,
    Hint,
}

/// The tactics' own names come first, in the order of [`Verb`]. The rest are other assistants' names for them.
const VERBS: [(&str, Verb); 24] = [
    ("intro", Verb::Intro),
    ("intros", Verb::Intros),
    ("split", Verb::Split),
    ("cases", Verb::Cases),
    ("apply", Verb::Apply),
    ("have", Verb::Have),
    ("use", Verb::Use),
    ("unfold", Verb::Unfold),
    ("step", Verb::Step),
    ("congruence", Verb::Congruence),
    ("induct", Verb::Induct),
    ("invariant", Verb::Invariant),
    ("simp", Verb::Simp),
    ("rewrite", Verb::Rewrite),
    ("auto", Verb::Auto),
    ("counter", Verb::Counter),
    ("hint", Verb::Hint),
    ("exact", Verb::Apply),
    ("box", Verb::Step),
    ("belief", Verb::Step),
    ("cong", Verb::Congruence),
    ("induction", Verb::Induct),
    ("simplify", Verb::Simp),
    ("rw", Verb::Rewrite),
];

impl Verb {
    pub fn named(word: &str) -> Option<Self> {
        VERBS.iter().find(|verb| verb.0 == word).map(|verb| verb.1)
    }

    /// Lists each tactic's own name, without its aliases.
    pub fn names() -> impl Iterator<Item = &'static str> + Clone {
        VERBS[..=Self::Hint as usize].iter().map(|verb| verb.0)
    }

    pub fn name(self) -> &'static str {
        VERBS[self as usize].0
    }

    /// Tells whether the tactic may be pointed at a hypothesis.
    pub(crate) fn takes_hypothesis(self) -> bool {
        matches!(
            self,
            Self::Split
                | Self::Apply
                | Self::Unfold
                | Self::Step
                | Self::Congruence
                | Self::Induct
                | Self::Simp
                | Self::Rewrite
        )
    }

    /// Tells whether the tactic makes hypotheses that `as` may name.
    pub(crate) fn makes_hypotheses(self) -> bool {
        matches!(self, Self::Split | Self::Cases | Self::Apply | Self::Have | Self::Use | Self::Invariant)
    }

    /// Shows how the tactic is written.
    pub fn form(self) -> &'static str {
        match self {
            Self::Intro => "intro [NAME…]",
            Self::Intros => "intros [NAME…]",
            Self::Split => "split [H] [as NAME…]",
            Self::Cases => "cases H|A [as NAME…]",
            Self::Apply => "apply FACT [to H] [as NAME]",
            Self::Have => "have [NAME:] A",
            Self::Use => "use FACT… [as NAME…]",
            Self::Unfold => "unfold [DEFINITION…] [at H]",
            Self::Step => "step [H]",
            Self::Congruence => "congruence [H]",
            Self::Induct => "induct [J] [at H]",
            Self::Invariant => "invariant [[NAME:] J]",
            Self::Simp => "simp [FACT…] [at H]",
            Self::Rewrite => "rewrite [<-] FACT… [at H]",
            Self::Auto | Self::Counter | Self::Hint => self.name(),
        }
    }
}
