//! Reads `reply` rules as a protocol whose state is the last message.

use anml_kernel::{Formula, Program, ReplyRule, Signal};
use anml_syntax::Span;
use anml_syntax::tree::{Expr, Name, Operator, Quantifier};
use indexmap::IndexMap;

use super::expand::{Closure, Head};
use super::names::{Builtin, Family, Thing};
use super::rules::{Definition, WrittenMove};
use super::temporal::Coming;
use super::words::Word;
use super::{Elaborated, Elaborator, fail};
use crate::print::{print_formula, print_program};
use crate::statechart::Form;

const REPLY_FORM: &str =
    "write `reply A.ask(B) -> B.yes(A) + B.no(A)`, with `start` on the left or `stop` on the right";

impl<'t> Elaborator<'t> {
    /// `stop` says where the protocol is closed, so the rules declare that state.
    pub(super) fn declare_closed(&mut self, span: Span) -> Elaborated<()> {
        let family: usize = match self.system.closed_family {
            Some(family) => family,
            None => self.state_family_named("closed"),
        };
        self.system.closed_family = Some(family);
        self.names.declare(&Name { text: "closed".into(), span }, Thing::Family(family)).or_else(|rival| {
            fail(
                rival,
                "`reply` rules say where their protocol is closed",
                "remove this, and write `reply m -> stop`",
            )
        })
    }

    fn state_family_named(&mut self, name: &str) -> usize {
        self.families.push(Family {
            name: name.into(),
            is_state: true,
            domains: Vec::new(),
            is_single: true,
        });
        self.families.len() - 1
    }

    pub(super) fn reply(&mut self, body: Closure, place: Span) -> Elaborated<()> {
        self.with_head(body, |this, head| match head {
            Head::Form(Expr::Quantified(Quantifier::Forall, binders, inner), site) => {
                this.for_instances(binders, site.env, &mut |this, env| {
                    this.reply(Closure { id: *inner, env }, place)
                })
            }
            Head::Form(&Expr::Binary(Operator::Implies, left, right), site) => {
                let (triggers, replies): (Vec<Signal>, Vec<Signal>) =
                    (this.signals(site.at(left))?, this.signals(site.at(right))?);
                if triggers.contains(&Signal::Stop) {
                    return fail(this.tree.span(left), "nothing follows `stop`", REPLY_FORM);
                }
                this.spend(triggers.len().saturating_mul(replies.len()), place)?;
                for trigger in triggers {
                    this.system.society.replies.push(ReplyRule { trigger, replies: replies.clone() });
                    this.system.cast.replies.push(this.rules.written.len() - 1);
                    this.system.reply_places.push(place);
                }
                Ok(())
            }
            _ => fail(
                this.span(body),
                "a `reply` rule has a trigger, `->` and a choice of replies",
                REPLY_FORM,
            ),
        })
    }

    fn signals(&mut self, closure: Closure) -> Elaborated<Vec<Signal>> {
        let mut signals: Vec<Signal> = Vec::new();
        self.for_options(closure, &mut |this, head, option| {
            match (head.builtin_event(), &head) {
                (Some(Builtin::Start), Head::Call(call)) => {
                    this.require_arity(call, 0).map(|()| signals.push(Signal::Start))?
                }
                (Some(Builtin::Agent(Word::Stop)), Head::Call(call)) => {
                    this.require_arity(call, 0).map(|()| signals.push(Signal::Stop))?
                }
                (_, Head::Form(Expr::Truth(false), _)) => {}
                _ => {
                    let span: Span = this.span(option);
                    signals.extend(
                        this.actions_at(option)?
                            .into_iter()
                            .map(|action| Signal::Action(this.deed(action, span))),
                    );
                }
            }
            Ok(())
        })?;
        Ok(signals)
    }

    /// Writes the rules as states and moves. Those that share a trigger intersect.
    pub(super) fn translate_replies(&mut self) -> Elaborated<()> {
        let Some((closed, &first)) = self.system.closed_family.zip(self.system.reply_places.first()) else {
            return Ok(());
        };
        if self.families.iter().enumerate().any(|(at, family)| family.is_state && at != closed)
            || !self.rules.moves.is_empty()
        {
            return fail(
                first,
                "a theory holds one protocol, and this has both `reply` rules and `states`",
                "keep one kind of rule",
            );
        }
        let mut common: IndexMap<Signal, (usize, indexmap::IndexSet<Signal>)> = IndexMap::new();
        for (at, rule) in self.system.society.replies.iter().enumerate() {
            let replies: indexmap::IndexSet<Signal> = rule.replies.iter().copied().collect();
            common
                .entry(rule.trigger)
                .and_modify(|so_far| so_far.1.retain(|reply| replies.contains(reply)))
                .or_insert((at, replies));
        }
        let mut after: Vec<(Program, Formula)> = Vec::new();
        for action in self.system.deeds.keys().copied().collect::<Vec<Program>>() {
            let name: String = format!("after {}", self.distinct_text(Coming::Is(action)));
            self.state_family_named(&name);
            after.push((action, self.terms.atom(&name)));
        }
        let mut stops: Vec<Formula> = Vec::new();
        for (trigger, (at, replies)) in common {
            let (rule, span): (usize, Span) = (self.system.cast.replies[at], self.system.reply_places[at]);
            let left: Option<Formula> =
                if let Signal::Action(deed) = trigger { Some(after[deed].1) } else { None };
            let guard: Formula = left.unwrap_or_else(|| self.start());
            stops.extend(replies.contains(&Signal::Stop).then_some(guard));
            for reply in replies {
                let Signal::Action(deed) = reply else { continue };
                let (program, entered): (Program, Formula) = after[deed];
                let effect: Vec<Formula> = [entered]
                    .into_iter()
                    .chain(left.filter(|&left| left != entered).map(|left| !left))
                    .collect();
                self.rules.moves.push(WrittenMove {
                    rule,
                    guard,
                    guard_span: span,
                    program,
                    program_span: span,
                    effect,
                    effect_span: span,
                });
            }
        }
        let start: Formula = self.start();
        let members: Vec<Formula> = stops.iter().copied().filter(|&state| state != start).collect();
        let members: Vec<Vec<Formula>> = (!members.is_empty()).then_some(members).into_iter().collect();
        let definition: Definition = Definition {
            formula: self.terms.any(stops),
            members,
            members_exclude: false,
            rule: self.system.cast.replies[0],
            span: first,
        };
        self.rules.definitions.insert(self.terms.atom("closed"), definition);
        Ok(())
    }

    /// No box of a `reply` rule was written, so each move gets the text that one would have.
    pub(super) fn caption_replies(&mut self) {
        let start: Formula = self.start();
        let Some(compiled) = self.compiled.as_mut().filter(|_| self.system.closed_family.is_some()) else {
            return;
        };
        let written: Vec<Form> = std::mem::take(&mut compiled.statechart.forms);
        for (instance, made) in compiled.statechart.instances.iter_mut().zip(compiled.protocol.moves()) {
            let rule: usize =
                written[std::mem::replace(&mut instance.form, compiled.statechart.forms.len())].rule;
            compiled.statechart.forms.push(Form {
                rule,
                guard: if instance.guard == start {
                    "start".to_owned()
                } else {
                    print_formula(&self.terms, instance.guard)
                },
                program: print_program(&self.terms, made.action),
                effect: print_formula(&self.terms, instance.effect[0]),
            });
        }
    }
}
