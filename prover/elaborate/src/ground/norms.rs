//! Grounds the norms of agents: `sincere`, `effective`, `committed` and `obliged`.

use anml_kernel::{Formula, Program, Symbol};
use anml_syntax::Span;

use super::grounder::{Grounder, Stage};
use super::mentions::{Mentions, refuse_mixed_clause};
use super::vocabulary::Temporal;
use crate::cast::{Remark, RemarkKind};
use crate::fault::{Elaborated, fail};
use crate::names::builtin::Builtin;
use crate::print::{print_formula, print_program};
use crate::typed::expressions::{Clause, DataId, FormulaId, ProgramId};

/// The parts of `committed(F, a)` or `obliged(F, a)`.
struct Norm {
    premise: Formula,
    program: Program,
    done: Formula,
    /// The text of the program.
    text: String,
    span: Span,
}

impl Grounder<'_> {
    pub(crate) fn remark(&mut self, formula: Formula, kind: RemarkKind, text: String) -> Formula {
        self.agents.remarks.push((formula, Remark { kind, text }));
        formula
    }

    /// An FP or an RE that is asked for where `premise` holds. One that no state settles must follow
    /// from the meanings in force there.
    fn clause_in_state(
        &mut self,
        action: Program,
        clause: Clause,
        premise: Formula,
        span: Span,
    ) -> Elaborated<Formula> {
        let (condition, inner) = self.with_mentions(|this| this.clause(action, clause, span))?;
        if self.theory.has_blocks {
            refuse_mixed_clause(&inner, span)?;
        }
        let unsettled: Option<Span> =
            if self.theory.has_blocks { inner.attitude } else { inner.outside_protocol() };
        if unsettled.is_some() && inner.protocol.is_none() && self.mentions.protocol.is_some() {
            let subject = format!("`{}`", print_formula(self.terms(), condition));
            return Ok(self.follows_where(premise, condition, subject));
        }
        self.mentions.add(Mentions { actions: Vec::new(), ..inner });
        Ok(condition)
    }

    /// The actions of the system that some of `agents` perform.
    fn actions_of(&mut self, agents: DataId, asker: Builtin, site: Span) -> Elaborated<Vec<Program>> {
        if self.stage < Stage::Preconditions {
            let message = format!("`{}` cannot stand in a command or a message", asker.name());
            return fail(site, message, "state it as a `theorem`");
        }
        let agents: Vec<Symbol> = self.names(agents)?;
        let is_own = |action: &Program| {
            let performer = self.vocabulary.terms.as_action(*action).and_then(|action| action.performer);
            performer.is_some_and(|performer| agents.contains(&performer))
        };
        Ok(self.agents.actions.keys().copied().filter(is_own).collect())
    }

    pub(super) fn sincere(&mut self, agents: DataId, site: Span) -> Elaborated<Formula> {
        let mut each: Vec<Formula> = Vec::new();
        for action in self.actions_of(agents, Builtin::Sincere, site)? {
            let impossible: Formula = self.terms().boxed(action, Formula::FALSE);
            let precondition: Formula =
                self.clause_in_state(action, Clause::Precondition, !impossible, site)?;
            let precondition: Formula = self.every_run(precondition);
            let respected: Formula = self.terms().any([impossible, precondition]);
            let text =
                format!("`{}` can happen there, although its FP fails.", print_program(self.terms(), action));
            each.push(self.remark(respected, RemarkKind::Insincere, text));
        }
        Ok(self.terms().all(each))
    }

    pub(super) fn effective(&mut self, agents: DataId, site: Span) -> Elaborated<Formula> {
        let mut each: Vec<Formula> = Vec::new();
        for action in self.actions_of(agents, Builtin::Effective, site)? {
            // The effect may come in any later state.
            let effect: Formula = self.clause_in_state(action, Clause::Effect, Formula::TRUE, site)?;
            if effect != Formula::TRUE {
                let achieved: Formula = self.deferred(Temporal::Eventually(effect));
                let respected: Formula = self.terms().boxed(action, achieved);
                let text = format!("`{}` does not have its RE.", print_program(self.terms(), action));
                each.push(self.remark(respected, RemarkKind::Other, text));
            }
        }
        Ok(self.terms().all(each))
    }

    fn norm(&mut self, premise: FormulaId, action: ProgramId) -> Elaborated<Norm> {
        let span: Span = self.theory.expressions[action].span;
        let (premise, program) = (self.formula(premise)?, self.program(action)?);
        let done: Formula = self.done(action, span)?;
        if self.theory.has_blocks || self.is_history(program) {
            self.mentions.add_protocol(span);
        }
        Ok(Norm { premise, program, done, text: print_program(self.terms(), program), span })
    }

    pub(super) fn committed(&mut self, premise: FormulaId, action: ProgramId) -> Elaborated<Formula> {
        let Norm { premise, program, done, text, span } = self.norm(premise, action)?;
        let mut ways: Vec<Formula> = vec![done];
        for option in self.options_of(program, span)? {
            ways.push(self.clause_in_state(option, Clause::Precondition, premise, span)?);
        }
        let kept: Formula = self.terms().any(ways);
        let norm: Formula = self.terms().any([!premise, kept]);
        let text =
            format!("The commitment to `{text}` cannot be kept there: it is not done, and its FP fails.");
        Ok(self.remark(norm, RemarkKind::Other, text))
    }

    pub(super) fn obliged(&mut self, premise: FormulaId, action: ProgramId) -> Elaborated<Formula> {
        let Norm { premise, done, text, .. } = self.norm(premise, action)?;
        let kept: Formula = self.deferred(Temporal::Eventually(done));
        let norm: Formula = self.terms().any([!premise, kept]);
        Ok(self.remark(norm, RemarkKind::Obligation, format!("The obligation to do `{text}` is left open.")))
    }
}
