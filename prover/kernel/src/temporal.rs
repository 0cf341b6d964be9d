//! Linear time: what a run must do to deny a formula, one step after another.
//!
//! A *run* is any sequence of moves from a state. One that ends stays in its last state for ever, and makes no
//! move there. The kernel knows no fairness: `EveryRun` has a formula that says which runs count.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::deep;
use crate::rejection::{Evaluated, Rejection};
use crate::terms::{Formula, Horizon, Node, Program, Temporal, Terms};

pub(crate) const NOT_A_RUN: Rejection =
    Rejection::Malformed("a formula about a run stands where no run is at hand");

impl Terms {
    pub fn temporal(&mut self, operator: Temporal) -> Formula {
        self.formula(Node::Temporal(operator))
    }

    pub fn does(&mut self, primitive: Program) -> Formula {
        self.temporal(Temporal::Does(primitive))
    }

    /// Says that `formula` holds at some point of the run.
    pub fn finally(&mut self, formula: Formula) -> Formula {
        self.temporal(Temporal::Until(Formula::TRUE, formula))
    }

    /// Says that `formula` holds at every point of the run.
    pub fn globally(&mut self, formula: Formula) -> Formula {
        !self.finally(!formula)
    }

    /// Says that `formula` holds again and again.
    pub fn recurrently(&mut self, formula: Formula) -> Formula {
        let finally: Formula = self.finally(formula);
        self.globally(finally)
    }

    /// Returns the operand of what `globally` builds.
    pub fn as_globally(&self, formula: Formula) -> Option<Formula> {
        match *self.node(formula) {
            Node::Temporal(Temporal::Until(Formula::TRUE, goal)) if formula.is_negated() => Some(!goal),
            _ => None,
        }
    }

    /// Returns the operand of what `recurrently` builds, if it looks no further than the coming step.
    fn as_recurrently(&self, formula: Formula) -> Option<Formula> {
        let operand: Formula = !self.as_globally(!self.as_globally(formula)?)?;
        (self.horizon(operand) <= Horizon::Step).then_some(operand)
    }

    /// Returns what holds in a state just if `formula` holds of the run that has ended there.
    fn at_rest(&mut self, formula: Formula, known: &mut FxHashMap<Formula, Formula>) -> Evaluated<Formula> {
        let unsigned: Formula = formula.unsigned();
        if self.horizon(formula) == Horizon::State {
            return Ok(formula);
        }
        if !known.contains_key(&unsigned) {
            let at_rest: Formula = match self.node(formula).clone() {
                Node::Temporal(Temporal::Does(_)) => Formula::FALSE,
                Node::Temporal(Temporal::Next(later) | Temporal::Until(_, later)) => {
                    deep(|| self.at_rest(later, known))?
                }
                Node::And(operands) => {
                    let each = operands.iter().map(|&operand| deep(|| self.at_rest(operand, known)));
                    let each: Vec<Formula> = each.collect::<Evaluated<_>>()?;
                    self.all(each)
                }
                _ => return Err(NOT_A_RUN),
            };
            known.insert(unsigned, at_rest);
        }
        Ok(known[&unsigned].negated_if(formula.is_negated()))
    }
}

/// A Streett pair: if the trigger holds again and again, so does the response. Both are about one step.
#[derive(Clone, Copy, Debug)]
pub struct Pair {
    /// The formula that says so.
    pub formula: Formula,
    pub trigger: Formula,
    pub response: Formula,
}

impl Pair {
    fn of(terms: &Terms, formula: Formula) -> Option<Self> {
        let implication = |premise: Formula, denied: Formula| {
            Some((terms.as_recurrently(premise)?, terms.as_recurrently(!denied)?))
        };
        let (trigger, response): (Formula, Formula) = match terms.node(formula) {
            Node::And(operands) if formula.is_negated() => {
                let [one, other]: [Formula; 2] = (**operands).try_into().ok()?;
                implication(one, other).or_else(|| implication(other, one))?
            }
            _ if formula.is_negated() => (Formula::TRUE, terms.as_recurrently(formula)?),
            _ => (terms.as_recurrently(!formula)?, Formula::FALSE),
        };
        Some(Self { formula, trigger, response })
    }
}

/// Formulas that must all hold of a run from here, each once. Their order follows the text, and not their ids, so
/// that a stored proof outlasts a change elsewhere in its theory.
pub type Obligations = Vec<Formula>;

/// Returns what is the same for all orders of some obligations.
pub(crate) fn sorted(mut obligations: Obligations) -> Obligations {
    obligations.sort_unstable();
    obligations
}

fn is_subset(part: &[Formula], whole: &[Formula]) -> bool {
    part.iter().all(|member| whole.contains(member))
}

fn union(one: &[Formula], other: &[Formula]) -> Vec<Formula> {
    one.iter().chain(other.iter().filter(|member| !one.contains(member))).copied().collect()
}

/// What holds of just the runs that make an `EveryRun` false.
#[derive(Clone, Debug)]
pub struct Denial {
    pub obligations: Obligations,
    /// No finite part of a run matters to these, so they are never unfolded.
    pub pairs: Vec<Pair>,
}

impl Denial {
    pub fn of(terms: &Terms, every_run: Formula) -> Result<Self, Rejection> {
        let (&Node::Temporal(Temporal::EveryRun { fair, body }), false) =
            (terms.node(every_run), every_run.is_negated())
        else {
            return Err(Rejection::Malformed("the formula is not about every run"));
        };
        let mut denial = Self { obligations: Obligations::new(), pairs: Vec::new() };
        let (mut pending, mut seen): (Vec<Formula>, FxHashSet<Formula>) =
            (vec![!body, fair], Default::default());
        while let Some(part) = pending.pop() {
            match (terms.node(part), Pair::of(terms, part)) {
                _ if part == Formula::TRUE || !seen.insert(part) => {}
                (_, Some(pair)) => denial.pairs.push(pair),
                (Node::And(operands), _) if !part.is_negated() && terms.horizon(part) == Horizon::Run => {
                    pending.extend(operands.iter().rev())
                }
                _ => denial.obligations.push(part),
            }
        }
        Ok(denial)
    }

    /// Says of a state that a run which ends there meets the pairs and these `obligations`.
    pub(crate) fn may_end(&self, terms: &mut Terms, obligations: &Obligations) -> Evaluated<Formula> {
        let all = obligations.iter().copied().chain(self.pairs.iter().map(|pair| pair.formula));
        let all: Formula = terms.all(all);
        terms.at_rest(all, &mut FxHashMap::default())
    }
}

/// One way to meet some obligations.
#[derive(Clone, Debug, Default)]
pub(crate) struct Way {
    /// What must hold of the coming step.
    pub(crate) now: Vec<Formula>,
    pub(crate) next: Obligations,
    /// The `Until`s whose goal is put off. No run may put one off for ever.
    pub(crate) postponed: Obligations,
}

impl Way {
    fn asks_no_more_than(&self, other: &Self) -> bool {
        is_subset(&self.now, &other.now)
            && is_subset(&self.next, &other.next)
            && is_subset(&self.postponed, &other.postponed)
    }
}

/// The step on which obligations are unfolded.
pub(crate) trait Present {
    fn terms(&mut self) -> &mut Terms;
    /// Returns the value of a formula about one step, if it is known. It also asks the interrupt.
    fn value(&mut self, formula: Formula) -> Evaluated<Option<bool>>;

    /// Returns ways of which a run takes one just if all of `formulas` hold of it.
    fn ways_of_all(&mut self, formulas: impl IntoIterator<Item = Formula>) -> Evaluated<Vec<Way>> {
        let mut ways: Vec<Way> = vec![Way::default()];
        for formula in formulas {
            let further: Vec<Way> = deep(|| self.ways(formula))?;
            ways = self.combined(&ways, &further)?;
            if ways.is_empty() {
                break;
            }
        }
        Ok(ways)
    }

    fn ways(&mut self, formula: Formula) -> Evaluated<Vec<Way>> {
        if self.terms().horizon(formula) <= Horizon::Step {
            return Ok(match self.value(formula)? {
                Some(value) => Vec::from_iter(value.then(Way::default)),
                None => vec![Way { now: [formula].into(), ..Way::default() }],
            });
        }
        let later = |next: Formula| Way { next: [next].into(), ..Way::default() };
        let mut ways: Vec<Way> = Vec::new();
        match (self.terms().node(formula).clone(), formula.is_negated()) {
            (Node::And(operands), false) => return self.ways_of_all(operands),
            (Node::And(operands), true) => {
                for denied in operands {
                    deep(|| self.ways(!denied))?.into_iter().try_for_each(|way| self.add(&mut ways, way))?;
                }
            }
            (Node::Temporal(Temporal::Next(next)), is_negated) => {
                ways.push(later(next.negated_if(is_negated)))
            }
            (Node::Temporal(Temporal::Until(kept, goal)), false) => {
                ways = deep(|| self.ways(goal))?;
                let (kept, waits) =
                    (deep(|| self.ways(kept))?, Way { postponed: [formula].into(), ..later(formula) });
                self.combined(&kept, &[waits])?.into_iter().try_for_each(|way| self.add(&mut ways, way))?;
            }
            (Node::Temporal(Temporal::Until(kept, goal)), true) => {
                let (missed, mut escapes) = (deep(|| self.ways(!goal))?, deep(|| self.ways(!kept))?);
                escapes.push(later(formula));
                ways = self.combined(&missed, &escapes)?;
            }
            _ => return Err(NOT_A_RUN),
        }
        Ok(ways)
    }

    /// Returns the ways to take one of each list.
    fn combined(&mut self, ones: &[Way], others: &[Way]) -> Evaluated<Vec<Way>> {
        let mut ways: Vec<Way> = Vec::new();
        for (one, other) in ones.iter().flat_map(|one| others.iter().map(move |other| (one, other))) {
            let (now, next) = (union(&one.now, &other.now), union(&one.next, &other.next));
            self.add(&mut ways, Way { now, next, postponed: union(&one.postponed, &other.postponed) })?;
        }
        Ok(ways)
    }

    /// Keeps only the ways that no easier one can replace.
    fn add(&mut self, ways: &mut Vec<Way>, way: Way) -> Evaluated<()> {
        self.value(Formula::TRUE)?;
        if !ways.iter().any(|known| known.asks_no_more_than(&way)) {
            ways.retain(|known| !way.asks_no_more_than(known));
            ways.push(way);
        }
        Ok(())
    }
}
