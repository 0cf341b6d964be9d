//! Lowers a protocol: its rules are sorted by their form, read as a statechart, and compiled into
//! the kernel's moves.

mod chart;
mod compile;
mod exclusive;
mod hierarchy;
mod replies;
mod rules;
mod silent;
mod sorted;

use anml_kernel::Meaning as KernelMeaning;
use anml_syntax::Span;

use super::settings::FirstStates;
use crate::fault::{Elaborated, Errors, fail};
use crate::ground::grounder::{Binding, Context, Grounder};
use crate::ground::protocol::CompiledProtocol;
use crate::typed::declarations::{Meaning, ProtocolPart, RuleKind};
use crate::typed::value::{Members, Value, tuple};
use rules::RuleReader;
use sorted::SortedRules;

/// Returns `None` if the theory has no protocol, or has errors.
pub(super) fn lower_protocol(
    grounder: &mut Grounder<'_>,
    first: &[FirstStates],
    errors: &mut Errors,
) -> Option<CompiledProtocol> {
    let written = grounder.theory.protocol.as_ref()?;
    let mut sorted = SortedRules::default();
    grounder.in_context(Context { is_in_rule: true, ..Context::default() }, |grounder| {
        for part in &written.parts {
            errors.keep(match part {
                ProtocolPart::Rule(rule) => {
                    sorted.rules.push(rule);
                    let mut reader = RuleReader { grounder, sorted: &mut sorted };
                    match rule.kind {
                        RuleKind::Rule(body) => reader.rule(body),
                        RuleKind::Invariant(body) => reader.invariant(body),
                        RuleKind::Reply(ref reply) => replies::read(grounder, &mut sorted, reply),
                    }
                }
                ProtocolPart::Meaning(meaning) => read_meaning(grounder, meaning, &mut sorted),
                &ProtocolPart::Silent(silent) => {
                    let span: Span = grounder.theory.expressions[silent].span;
                    let cases = grounder.cases(&mut |it| it.program(silent));
                    cases.map(|cases| sorted.silent.extend(cases.each.iter().map(|it| (span, it.1))))
                }
            });
        }
        // With a rule missing, complaints about the statechart would mislead.
        if !errors.is_empty() {
            return None;
        }
        let translated: Elaborated<()> = replies::translate(grounder, written, &mut sorted);
        errors.keep(translated.and_then(|()| compile::compile(grounder, written, &sorted, first)))
    })
}

fn read_meaning(
    grounder: &mut Grounder<'_>,
    meaning: &Meaning,
    sorted: &mut SortedRules<'_>,
) -> Elaborated<()> {
    let family = &grounder.theory.symbols[meaning.family];
    let domains: Vec<Members> = meaning.variables.iter().map(|&at| family.domains[at].clone()).collect();
    let count: usize = domains.iter().fold(1, |count, domain| count.saturating_mul(domain.len()));
    grounder.meter.spend(count, grounder.theory.expressions[meaning.state].span)?;
    for index in 0..count {
        let bindings = tuple(&domains, index).into_iter().map(|member| Binding::Data(Value::One(member)));
        sorted.meanings.push(grounder.with_bindings(bindings, |grounder| {
            let state = grounder.formula(meaning.state)?;
            let (formula, mentions) = grounder.formula_with_mentions(meaning.body)?;
            match mentions.protocol {
                Some(span) => fail(
                    span,
                    "a meaning cannot mention states or steps",
                    "use atoms, `done`, beliefs and intentions",
                ),
                None => Ok(KernelMeaning { state, formula }),
            }
        })?);
    }
    Ok(())
}
