//! Turns a claim into a goal: about every model, or about the protocol's reachable states.

use anml_kernel::{Formula, Program};
use anml_syntax::Span;
use anml_syntax::tree::{Expr, ExprId, Operator, Quantifier};
use indexmap::IndexMap;

use super::expand::{Closure, Head};
use super::formula::Mentions;
use super::names::Builtin;
use super::{Elaborated, Elaborator, fail};
use crate::notation::Connective;
use crate::theory::{Caution, Goal};
use crate::warning::Warning;

/// One conjunct of a claim, as `premise -> conclusion`.
struct Part {
    written: ExprId,
    conclusion_span: Span,
    premise: (Formula, Mentions),
    conclusion: (Formula, Mentions),
    /// Where this never holds, the part is true for no good reason. With the text to blame.
    trigger: Option<(Formula, Span, bool)>,
}

impl Part {
    fn sides(&self) -> [&Mentions; 2] {
        [&self.premise.1, &self.conclusion.1]
    }
}

impl<'t> Elaborator<'t> {
    pub(super) fn goal(&mut self, claim: ExprId) -> Elaborated<Goal> {
        let mut parts: Vec<Part> = Vec::new();
        self.collect_parts(Closure::closed(claim), &mut parts)?;
        let sides = || parts.iter().flat_map(Part::sides);
        let is_move = |action: &(Program, Span)| {
            self.compiled.as_ref().is_some_and(|compiled| compiled.labels.contains(&action.0))
        };
        let has_blocks: bool = self.has_blocks();
        let is_settled_by_agents =
            |side: &Mentions| has_blocks && (side.atom.is_some() || !side.actions.is_empty());
        let is_about_protocol: bool = sides().any(|side| side.protocol.is_some())
            || sides().all(|side| side.attitude.is_none())
                && sides().any(|side| side.actions.iter().any(is_move) || is_settled_by_agents(side));
        let mut conjuncts: Vec<Formula> = Vec::new();
        for part in parts.iter().filter(|part| part.premise.0 != Formula::FALSE) {
            let conclusion: Formula =
                if is_about_protocol { self.conclusion_in_protocol(part)? } else { part.conclusion.0 };
            let conjunct: Formula = self.terms.any([!part.premise.0, conclusion]);
            if conjunct != conclusion {
                self.note_connective(conjunct, Connective::Implies);
            }
            conjuncts.push(conjunct);
        }
        let is_compound: bool = conjuncts.len() > 1;
        let formula: Formula = self.terms.all(conjuncts);
        if is_compound {
            self.note(Closure::closed(claim), formula);
        }
        let goal: Goal = match is_about_protocol {
            true => self.reachable_goal(
                formula,
                sides().any(|side| side.system.is_some()),
                self.tree.span(claim),
            )?,
            false => Goal::Valid(formula),
        };
        self.caution_against_vacuity(&goal, &parts)?;
        Ok(goal)
    }

    /// In `S -> A`, with `A` free of the protocol, `A` must follow from the meanings in force.
    fn conclusion_in_protocol(&mut self, part: &Part) -> Elaborated<Formula> {
        let [premise, conclusion]: [&Mentions; 2] = part.sides();
        let has_state_premise: bool = premise.protocol.is_some() || !premise.actions.is_empty();
        let unsettled: Option<Span> =
            if self.has_blocks() { conclusion.attitude } else { conclusion.outside_protocol() };
        if !has_state_premise || conclusion.protocol.is_some() || unsettled.is_none() {
            return self.require_about_protocol(&[premise, conclusion]).map(|()| part.conclusion.0);
        }
        self.require_about_protocol(&[premise])?;
        Ok(self.follows(part.conclusion.0, true, |this| {
            format!("`{}`", this.sources.one_line(part.conclusion_span))
        }))
    }

    pub(super) fn require_about_protocol(&self, sides: &[&Mentions]) -> Elaborated<()> {
        if self.has_blocks() {
            return Ok(());
        }
        if let Some(span) = sides.iter().find_map(|side| side.outside_protocol()) {
            return fail(
                span,
                "this claim mixes the protocol with atoms or attitudes",
                "they mix only as `S -> A`, with `S` about the protocol and `A` free of it, or a conjunction of those",
            );
        }
        let Some(compiled) = &self.compiled else { return Err(super::Fault::Reported) };
        sides.iter().try_for_each(|side| self.require_moves(&side.actions, &compiled.labels))
    }

    /// A written premise is idle only if it is so in all of its instances.
    fn caution_against_vacuity(&mut self, goal: &Goal, parts: &[Part]) -> Elaborated<()> {
        let mut triggers: IndexMap<(ExprId, Span, bool), Vec<Formula>> = IndexMap::new();
        for part in parts {
            if let Some((trigger, span, is_program)) = part.trigger {
                triggers.entry((part.written, span, is_program)).or_default().push(trigger);
            }
        }
        for ((_, span, is_program), instances) in triggers {
            let possible: Formula = self.terms.any(instances);
            let message: String = format!(
                "this is true only because `{}` can never {}",
                self.sources.one_line(span),
                if is_program { "run" } else { "hold" }
            );
            let formula: Formula = self.lower_like(goal, possible, span)?;
            self.cautions.push(Caution {
                formula,
                warns_if_possible: false,
                warning: Warning { code: "vacuous", message },
            });
        }
        Ok(())
    }

    fn collect_parts(&mut self, closure: Closure, parts: &mut Vec<Part>) -> Elaborated<()> {
        self.with_head(closure, |this, head| {
            let mut premise: (Formula, Mentions) = (Formula::TRUE, Mentions::default());
            let mut trigger: Option<(Formula, Span, bool)> = None;
            let mut conclusion_span: Span = this.span(closure);
            let conclusion: (Formula, Mentions) = match head {
                Head::Form(Expr::And(operands), site) => {
                    return operands
                        .iter()
                        .try_for_each(|&operand| this.collect_parts(site.at(operand), parts));
                }
                Head::Form(Expr::Quantified(Quantifier::Forall, binders, body), site) => {
                    return this.for_instances(binders, site.env, &mut |this, env| {
                        this.collect_parts(Closure { id: *body, env }, parts)
                    });
                }
                Head::Form(&Expr::Binary(Operator::Implies, left, right), site) => {
                    premise = this.formula_with_mentions(site.at(left))?;
                    trigger = Some((premise.0, this.tree.span(left), false));
                    conclusion_span = this.tree.span(right);
                    match premise.0 {
                        Formula::FALSE => this.formula_with_mentions(site)?,
                        Formula::TRUE => {
                            this.collect_parts(site.at(right), parts)?;
                            (Formula::TRUE, Mentions::default())
                        }
                        _ => this.formula_with_mentions(site.at(right))?,
                    }
                }
                Head::Call(ref call) if call.builtin() == Some(Builtin::Reachable) => {
                    this.require_protocol(call)?;
                    premise = (
                        this.initial(),
                        Mentions { protocol: Some(this.span(closure)), ..Mentions::default() },
                    );
                    let (target, mut mentions): (Formula, Mentions) =
                        this.formula_with_mentions(this.only_argument(call)?)?;
                    mentions.protocol = premise.1.protocol;
                    let steps: Program = this.steps();
                    (this.terms.diamond(steps, target), mentions)
                }
                Head::Form(&Expr::Box(program, _), site) => {
                    let boxed: (Formula, Mentions) = this.formula_with_mentions(site)?;
                    if let anml_kernel::Node::Box(run, body) = *this.terms.node(boxed.0)
                        && body != Formula::FALSE
                    {
                        trigger =
                            Some((this.terms.diamond(run, Formula::TRUE), this.tree.span(program), true));
                    }
                    boxed
                }
                _ => this.formula_with_mentions(closure)?,
            };
            parts.push(Part { written: closure.id, conclusion_span, premise, conclusion, trigger });
            Ok(())
        })
    }
}
