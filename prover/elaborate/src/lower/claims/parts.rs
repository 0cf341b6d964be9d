//! Splits a claim into conjuncts of the form `premise -> conclusion`.

use anml_kernel::{Formula, Program, deep};
use anml_syntax::Span;

use super::along_runs::require_about_runs;
use super::pairs::{Pairs, all_pairs};
use super::vacuity::{Suspicion, Vacuity};

use crate::fault::Elaborated;
use crate::ground::grounder::{Binding, Grounder};
use crate::ground::mentions::Mentions;
use crate::names::builtin::Builtin;
use crate::typed::expressions::{self as typed, AboutRuns, Expressions, FormulaId, Junction};

/// A side of a part, with what it speaks of.
pub(super) struct Side {
    pub(super) formula: Formula,
    pub(super) mentions: Mentions,
}

pub(super) struct Part {
    pub(super) premise: Side,
    pub(super) conclusion: Side,
    /// The conclusion as it is written, unless a built-in has made it.
    pub(super) written_conclusion: Option<FormulaId>,
    /// The values of the variables there.
    pub(super) bindings: Vec<Binding>,
    /// The reasons for which the conclusion may hold vacuously.
    pub(super) suspicions: Vec<Suspicion>,
}

#[derive(Default)]
pub(super) struct Parts {
    pub(super) parts: Vec<Part>,
    /// The reasons for which the parts may hold vacuously, apart from those in their conclusions.
    pub(super) suspicions: Vec<Suspicion>,
}

impl Side {
    fn of(grounder: &mut Grounder<'_>, id: FormulaId) -> Elaborated<Self> {
        grounder.formula_with_mentions(id).map(|(formula, mentions)| Self { formula, mentions })
    }

    fn truth() -> Self {
        Self { formula: Formula::TRUE, mentions: Mentions::default() }
    }
}

impl Parts {
    pub(super) fn of(grounder: &mut Grounder<'_>, claim: FormulaId) -> Elaborated<Self> {
        let mut parts = Self::default();
        parts.collect(grounder, claim).map(|()| parts)
    }

    pub(super) fn mentions(&self) -> impl Iterator<Item = &Mentions> + Clone {
        self.parts.iter().flat_map(|part| [&part.premise.mentions, &part.conclusion.mentions])
    }

    fn collect(&mut self, grounder: &mut Grounder<'_>, id: FormulaId) -> Elaborated<()> {
        let expressions = &grounder.theory.expressions;
        let located = &expressions[id];
        grounder.meter.spend(1, located.site)?;
        if grounder.may_compact
            && let Some(Pairs { formula, mentions, premise }) = all_pairs(grounder, id)?
        {
            self.suspicions.extend(
                premise.map(|it| Suspicion::of_premise(grounder, it.implication, it.written, it.witness)),
            );
            self.parts.push(Part {
                premise: Side::truth(),
                conclusion: Side { formula, mentions },
                written_conclusion: None,
                bindings: Vec::new(),
                suspicions: Vec::new(),
            });
            return Ok(());
        }
        let part: Part = match located.node {
            typed::Formula::Junction(Junction::All, ref operands) => {
                return operands.iter().try_for_each(|&operand| deep(|| self.collect(grounder, operand)));
            }
            typed::Formula::Quantified(Junction::All, ref binders, body) if grounder.are_fixed(binders) => {
                let instances: Vec<()> =
                    grounder.instances(binders, |grounder| self.collect(grounder, body))?;
                self.suspicions.push(Suspicion::of_range(grounder, id, !instances.is_empty()));
                return Ok(());
            }
            typed::Formula::Implies(left, right) => {
                let premise: Side = Side::of(grounder, left)?;
                let suspicion = Suspicion::of_premise(grounder, id, left, premise.formula);
                self.suspicions.push(suspicion);
                let (conclusion, suspicions): (Side, Vec<Suspicion>) = match premise.formula {
                    // `reachable` is no formula, so it cannot be left in one.
                    Formula::FALSE if has_reachable(expressions, right) => {
                        grounder.require_protocol(Builtin::Reachable, located.span)?;
                        (
                            Side { formula: Formula::TRUE, mentions: Mentions::of_protocol(located.span) },
                            Vec::new(),
                        )
                    }
                    // The conclusion may be out of range here, but what it mentions still counts.
                    Formula::FALSE => (Side::of(grounder, id)?, Vec::new()),
                    Formula::TRUE => {
                        deep(|| self.collect(grounder, right)).map(|()| (Side::truth(), Vec::new()))?
                    }
                    _ => (Side::of(grounder, right)?, Vacuity::under_premise(grounder, &suspicion, right)?),
                };
                Part {
                    premise,
                    conclusion,
                    written_conclusion: Some(right),
                    bindings: grounder.bindings().to_vec(),
                    suspicions,
                }
            }
            typed::Formula::Runs(AboutRuns::Reachable(target)) => reachable(grounder, target, located.span)?,
            _ => Part {
                premise: Side::truth(),
                conclusion: Side::of(grounder, id)?,
                written_conclusion: Some(id),
                bindings: grounder.bindings().to_vec(),
                suspicions: Vacuity::of(grounder, id)?,
            },
        };
        self.parts.push(part);
        Ok(())
    }
}

/// Tells whether a `reachable` stands where it would be a part of its own.
fn has_reachable(expressions: &Expressions, id: FormulaId) -> bool {
    deep(|| match expressions[id].node {
        typed::Formula::Junction(Junction::All, ref operands) => {
            operands.iter().any(|&it| has_reachable(expressions, it))
        }
        typed::Formula::Quantified(Junction::All, _, body) | typed::Formula::Implies(_, body) => {
            has_reachable(expressions, body)
        }
        typed::Formula::Runs(about) => matches!(about, AboutRuns::Reachable(_)),
        _ => false,
    })
}

/// `reachable(target)`: some run from some first state leads there.
fn reachable(grounder: &mut Grounder<'_>, target: FormulaId, span: Span) -> Elaborated<Part> {
    grounder.require_protocol(Builtin::Reachable, span)?;
    let text: String = grounder.sources.one_line(grounder.theory.expressions[target].span);
    let Side { formula: target, mut mentions } = Side::of(grounder, target)?;
    mentions.protocol = Some(span);
    let mut premise = Side { formula: Formula::TRUE, mentions: Mentions::of_protocol(span) };
    // A protocol has one first state, which a formula can tell from all others unless the history counts too.
    let formula: Formula = if grounder.theory.is_staged() || mentions.history.is_some() {
        require_about_runs(grounder, &mentions)?;
        let target: Formula = grounder.lower_claim(target, span)?;
        grounder.reachability(target, text)
    } else {
        premise.formula = grounder.vocabulary.initial();
        let steps: Program = grounder.steps();
        grounder.diamond(steps, target)
    };
    Ok(Part {
        premise,
        conclusion: Side { formula, mentions },
        written_conclusion: None,
        bindings: Vec::new(),
        suspicions: Vec::new(),
    })
}
