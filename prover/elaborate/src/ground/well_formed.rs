//! Endriss et al.'s conditions on `reply` rules, which their text alone decides.

use rustc_hash::{FxHashMap, FxHashSet};

use super::agents::{ReplyRule, Signal};
use super::grounder::Grounder;
use crate::fault::{Elaborated, Fault};
use crate::print::print_program;
use crate::typed::expressions::RuleProperty;

impl Grounder<'_> {
    /// Says why the rules lack a property, if they do.
    pub(super) fn flaw_in_replies(&self, property: RuleProperty) -> Elaborated<Option<String>> {
        let chart = &self.protocol.as_ref().filter(|_| !self.has_errors).ok_or(Fault::Reported)?.statechart;
        let (rules, actions): (&[ReplyRule], _) = (&self.agents.replies, &self.agents.cast.actions);
        let quote = |rule: &ReplyRule| chart.rules[rule.rule].quote();
        let spell = |signal: Signal| match signal {
            Signal::Start => "`start`".to_owned(),
            Signal::Stop => "`stop`".to_owned(),
            Signal::Action(action) => format!("`{}`", print_program(&self.vocabulary.terms, action)),
        };
        let mut replies = rules.iter().flat_map(|rule| rule.replies.iter().map(move |&reply| (rule, reply)));
        let first_with: FxHashMap<Signal, usize> =
            rules.iter().map(|rule| rule.trigger).zip(0..rules.len()).rev().collect();
        let is_action = |signal: Signal| matches!(signal, Signal::Action(_));
        Ok(match property {
            RuleProperty::Initiated if !first_with.contains_key(&Signal::Start) => {
                Some("no rule has the trigger `start`.".to_owned())
            }
            RuleProperty::Initiated => replies
                .find(|&(_, reply)| reply == Signal::Start)
                .map(|(rule, _)| format!("`start` is a reply in {}.", quote(rule))),
            RuleProperty::Matching => {
                let sent: FxHashSet<Signal> = replies.clone().map(|(_, reply)| reply).collect();
                let dead_end =
                    replies.find(|&(_, reply)| is_action(reply) && !first_with.contains_key(&reply));
                let unsent =
                    rules.iter().find(|rule| is_action(rule.trigger) && !sent.contains(&rule.trigger));
                dead_end
                    .map(|(rule, reply)| {
                        format!("no rule says what follows {}, a reply in {}.", spell(reply), quote(rule))
                    })
                    .or(unsent.map(|rule| format!("no rule has as a reply the trigger of {}.", quote(rule))))
            }
            RuleProperty::Alternating => {
                let reaches = |from: usize, to: usize| {
                    actions[to].performer.is_some_and(|it| actions[from].receivers.contains(&it))
                };
                let is_out_of_turn = |(rule, reply): &(&ReplyRule, Signal)| match (rule.trigger, *reply) {
                    (Signal::Action(trigger), Signal::Action(reply)) => {
                        let [trigger, reply] =
                            [trigger, reply].map(|it| actions.get_index_of(&it).unwrap_or_default());
                        !reaches(trigger, reply) || !reaches(reply, trigger)
                    }
                    _ => false,
                };
                replies.find(is_out_of_turn).map(|(rule, reply)| {
                    format!(
                        "{} does not go from the trigger's receiver back to its sender, in {}.",
                        spell(reply),
                        quote(rule)
                    )
                })
            }
            _ => rules.iter().enumerate().find(|(at, rule)| first_with[&rule.trigger] != *at).map(
                |(_, rule)| {
                    let first: &ReplyRule = &rules[first_with[&rule.trigger]];
                    format!("{} triggers both {} and {}.", spell(rule.trigger), quote(first), quote(rule))
                },
            ),
        })
    }
}
