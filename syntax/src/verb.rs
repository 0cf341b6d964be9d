//! The names of the tactics.

use crate::names::nearest;

/// No tactic has a longer name.
const MAX_COMPARED: usize = 16;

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
    Rank,
    Simp,
    Rewrite,
    Auto,
    Counter,
    Hint,
}

/// The tactics' own names come first, in the order of [`Verb`]. The rest are other assistants' names for them.
const VERBS: [(&str, Verb); 25] = [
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
    ("rank", Verb::Rank),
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

/// Other assistants' tactics that have no twin here, each with the tactic that comes closest.
const COUSINS: [(&str, Verb); 8] = [
    ("trivial tauto decide easy done blast omega lia smt sorry admit oops contradiction", Verb::Auto),
    ("assumption refine specialize eapply", Verb::Apply),
    ("constructor", Verb::Split),
    ("destruct case rcases obtain left right", Verb::Cases),
    ("assert cut suffices", Verb::Have),
    ("assume fix", Verb::Intro),
    ("rfl refl reflexivity simpl", Verb::Simp),
    ("ranking measure variant decreases decreasing", Verb::Rank),
];

impl Verb {
    /// Returns the tactic that was likely meant by a word that is none.
    pub fn meant_by(word: &str) -> Option<Self> {
        let cousin = COUSINS.iter().find(|(words, _)| words.split(' ').any(|known| known == word));
        cousin.map(|cousin| cousin.1).or_else(|| Self::named(nearest(word, VERBS.map(|verb| verb.0))?))
    }

    /// Returns the tactic whose name is most like `word`, however little.
    pub fn nearest(word: &str) -> Self {
        let start: String = word.chars().take(MAX_COMPARED).collect();
        let distance = |verb: &&(&str, Self)| strsim::osa_distance(&start, verb.0);
        VERBS[..=Self::Hint as usize].iter().min_by_key(distance).map_or(Self::Auto, |verb| verb.1)
    }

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
            Self::Rank => "rank (A, …) [then (A, …)]… [helpful C]",
            Self::Simp => "simp [FACT…] [at H]",
            Self::Rewrite => "rewrite [<-] FACT… [at H]",
            Self::Auto | Self::Counter | Self::Hint => self.name(),
        }
    }
}
