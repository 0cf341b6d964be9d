//! The built-in names of protocols, as formulas.

use anml_kernel::{Formula, Node, Program, ProgramNode};
use anml_syntax::Span;

use super::expand::Call;
use super::names::Builtin;
use super::statechart::Compiled;
use super::temporal::Operator;
use super::{Elaborated, Elaborator, Fault, fail};

impl<'t> Elaborator<'t> {
    pub(super) fn require_protocol(&mut self, call: &Call<'t>) -> Elaborated<()> {
        let span: Span = self.span(call.site);
        self.mentions.protocol.get_or_insert(span);
        match self.protocol_place {
            Some(_) => Ok(()),
            None if self.has_blocks() => Ok(()),
            None => fail(
                span,
                format!("`{}` is about a protocol, and this theory has none", call.name.text),
                "declare `states` and `rule`s, or declare this name yourself",
            ),
        }
    }

    pub(super) fn protocol_formula(&mut self, builtin: Builtin, call: &Call<'t>) -> Elaborated<Formula> {
        self.require_protocol(call)?;
        let span: Span = self.span(call.site);
        match builtin {
            Builtin::Reachable => fail(
                span,
                "`reachable` is only a whole claim or a conjunct of one",
                "for \"from here\", write `<step*>A`",
            ),
            Builtin::Always => {
                let (steps, body): (Program, Formula) =
                    (self.steps(), self.formula(self.only_argument(call)?)?);
                Ok(self
                    .deferred_if_need_be(Operator::Always(body))
                    .unwrap_or_else(|| self.terms.boxed(steps, body)))
            }
            Builtin::Eventually => {
                let body: Formula = self.formula(self.only_argument(call)?)?;
                Ok(self
                    .deferred_if_need_be(Operator::Eventually(body))
                    .unwrap_or_else(|| self.eventually(body)))
            }
            Builtin::Start => self.require_arity(call, 0).map(|()| self.start()),
            _ if !self.rules_are_read => {
                fail(span, format!("`{}` cannot stand in a rule", call.name.text), "state it as a `theorem`")
            }
            _ if self.protocol_place.is_none() => self.property_of_blocks(builtin, call),
            Builtin::Feasible | Builtin::Justified => self.about_rule(builtin, call),
            _ => {
                self.require_arity(call, 0)?;
                self.names_coherence |= builtin == Builtin::Coherent;
                self.property(builtin).ok_or(Fault::Reported)
            }
        }
    }

    pub(super) fn steps(&mut self) -> Program {
        let step: Program = self.terms.program(ProgramNode::Step);
        self.terms.program(ProgramNode::Star(step))
    }

    /// One of the standard properties, once the protocol is compiled.
    pub(super) fn property(&mut self, builtin: Builtin) -> Option<Formula> {
        let &Compiled { closed, well_defined, .. } = self.compiled.as_ref()?;
        Some(match builtin {
            Builtin::Coherent => self.coherent(),
            Builtin::WellDefined => well_defined,
            _ => self.property_of(builtin, closed),
        })
    }

    /// `deadlock-free`, `can-close` or `terminates`.
    pub(super) fn property_of(&mut self, builtin: Builtin, closed: Formula) -> Formula {
        let (step, steps): (Program, Program) = (self.terms.program(ProgramNode::Step), self.steps());
        let can_move: Formula = self.terms.diamond(step, Formula::TRUE);
        let deadlock_free: Formula = self.terms.any([can_move, closed]);
        match builtin {
            Builtin::DeadlockFree => deadlock_free,
            Builtin::CanClose => self.terms.diamond(steps, closed),
            _ => {
                let halts: Formula = self.terms.formula(Node::Halts(step));
                self.terms.all([halts, deadlock_free])
            }
        }
    }
}
