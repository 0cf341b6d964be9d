//! Checks the choices of things that happen: triggers, the sides of `reply` rules, `does(…)` and constraints.

use anml_syntax::Span;
use anml_syntax::tree::{Expr, Operator, Quantifier};

use super::checker::{Call, Checker, Closure, Head};
use crate::fault::{Elaborated, fail};
use crate::names::builtin::Builtin;
use crate::typed::declarations::{Constraints, REPLY_FORM, Reply};
use crate::typed::expressions::{Binder, Captions, Event, EventId};

/// Where an event stands, which decides the forms that it may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EventPlace {
    Trigger,
    Reply,
    Does,
    /// A message of a `drops` line.
    Dropped,
}

fn is_network(call: &Call<'_>) -> bool {
    call.meaning().action.is_none() && call.builtin() == Some(Builtin::Network)
}

impl<'t> Checker<'_, 't> {
    pub(crate) fn event(&mut self, closure: Closure, place: EventPlace) -> Elaborated<EventId> {
        self.with_head(closure, |this, head| {
            let event: Event = match head {
                Head::Form(expr @ (Expr::Binary(Operator::Plus, ..) | Expr::Or(_)), site) => {
                    let options = expr.children().map(|option| this.event(site.at(option), place));
                    Event::Choice(options.collect::<Elaborated<_>>()?)
                }
                Head::Form(&Expr::Quantified(Quantifier::Any, ref binders, id), site) => {
                    let mut env = site.env;
                    let binders = this.binders(binders, &mut env)?;
                    Event::Any(binders, this.event(Closure { id, env }, place)?)
                }
                _ => this.single_event(closure, &head, place)?,
            };
            Ok(this.store(event, closure, &head, Captions::default()))
        })
    }

    fn single_event(&mut self, closure: Closure, head: &Head<'t>, place: EventPlace) -> Elaborated<Event> {
        let is_action = matches!(head, Head::Call(call) if call.meaning().action.is_some());
        if place == EventPlace::Does && !is_action && self.is_data(head) {
            return self.agents(closure).map(Event::By);
        }
        let call = match head {
            Head::Call(call) => call,
            Head::Form(Expr::Truth(false), _) if place == EventPlace::Reply => {
                return Ok(Event::Choice([].into()));
            }
            Head::Form(..) => return self.program(closure).map(Event::Actions),
        };
        match (place, call.meaning().action, call.meaning().builtin) {
            (EventPlace::Trigger | EventPlace::Reply, None, Some(Builtin::Start)) => {
                self.require_arity(call, 0).map(|()| Event::Start)
            }
            (EventPlace::Reply, None, Some(Builtin::Stop)) => {
                self.require_arity(call, 0).map(|()| Event::Stop)
            }
            (EventPlace::Trigger, None, Some(Builtin::Illegal)) if call.arguments.is_empty() => {
                Ok(Event::Illegal(None))
            }
            (EventPlace::Trigger, None, Some(Builtin::Illegal)) => {
                Ok(Event::Illegal(Some(self.agents(self.only_argument(call)?)?)))
            }
            (EventPlace::Trigger | EventPlace::Dropped, Some(action), _) if call.arguments.is_empty() => {
                Ok(Event::Named(action))
            }
            _ => self.program(closure).map(Event::Actions),
        }
    }

    /// Checks what a line about fairness names, which stands under the binders of `outer`.
    pub(crate) fn constraints(
        &mut self,
        closure: Closure,
        mut outer: Vec<Binder>,
    ) -> Elaborated<Constraints> {
        let span: Span = self.span(closure);
        self.with_head(closure, |this, head| match head {
            Head::Form(&Expr::Quantified(Quantifier::Forall, ref binders, id), site) => {
                let mut env = site.env;
                outer.extend(this.binders(binders, &mut env)?);
                this.constraints(Closure { id, env }, outer).map(|inner| Constraints { span, ..inner })
            }
            Head::Call(call) if is_network(&call) && outer.is_empty() => {
                this.require_arity(&call, 0).map(|()| Constraints { binders: outer, choice: None, span })
            }
            _ => {
                Ok(Constraints { binders: outer, choice: Some(this.event(closure, EventPlace::Does)?), span })
            }
        })
    }

    /// Checks the body of a `reply` rule, which stands under the binders of `outer`.
    pub(crate) fn reply(&mut self, closure: Closure, mut outer: Vec<Binder>) -> Elaborated<Reply> {
        self.with_head(closure, |this, head| match head {
            Head::Form(&Expr::Quantified(Quantifier::Forall, ref binders, id), site) => {
                let mut env = site.env;
                outer.extend(this.binders(binders, &mut env)?);
                this.reply(Closure { id, env }, outer)
            }
            Head::Form(&Expr::Binary(Operator::Implies, left, right), site) => Ok(Reply {
                binders: outer,
                triggers: this.event(site.at(left), EventPlace::Reply)?,
                replies: this.event(site.at(right), EventPlace::Reply)?,
            }),
            _ => {
                let message = "a `reply` rule has a trigger, `->` and a choice of replies";
                fail(this.span(closure), message, REPLY_FORM)
            }
        })
    }
}
