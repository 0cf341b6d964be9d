//! Writes one enactment of a protocol, in which each message is sent at most once and has no values.

use anml_syntax::{Diagnostic, Sources, Span};
use indexmap::{IndexMap, IndexSet};

use super::flatten::FlatMessage;
use super::parser::{Adornment, Message, Parameter, Protocol};
use crate::import::draft::{Draft, either, move_rule};
use crate::import::limits::require_mentions;
use crate::import::names::{Names, addressed};
use crate::wrapping::list;

/// A message with its names in the theory.
struct Named<'a> {
    source: &'a Message,
    reference: Option<Span>,
    keys: IndexSet<&'a str>,
    sender: String,
    action: String,
    sent: String,
    receipts: Vec<Receipt>,
}

struct Receipt {
    role: String,
    action: String,
    state: String,
}

/// Something that a role has sent or received, and so knows.
struct Observation<'a> {
    state: &'a str,
    parameters: &'a [Parameter],
    /// The role sent it, and knew its `in` parameters from another observation in the same list.
    repeats_inputs: bool,
}

struct Enactment<'a> {
    protocol: &'a Protocol,
    /// The public `in` parameters, which come to each role from outside.
    inputs: Vec<Parameter>,
    input_receipts: Vec<Receipt>,
    messages: Vec<Named<'a>>,
}

fn has(parameters: &[Parameter], name: &str, adornments: &[Adornment]) -> bool {
    parameters.iter().any(|it| *it.name.text == *name && adornments.contains(&it.adornment))
}

fn binds(parameters: &[Parameter], name: &str) -> bool {
    has(parameters, name, &[Adornment::Out])
}

fn carries(parameters: &[Parameter], name: &str) -> bool {
    has(parameters, name, &[Adornment::In, Adornment::Out])
}

fn lists_any(parameters: &[Parameter], names: &IndexSet<&str>) -> bool {
    parameters.iter().any(|it| names.contains(&*it.name.text))
}

impl Observation<'_> {
    fn tells(&self, name: &str) -> bool {
        if self.repeats_inputs { binds(self.parameters, name) } else { carries(self.parameters, name) }
    }
}

pub(super) fn write<'s>(
    sources: &'s Sources,
    protocol: &Protocol,
    messages: &[FlatMessage],
) -> Result<Draft<'s>, Diagnostic> {
    let mut names = Names::new();
    names.reserve("receive");
    let enactment = Enactment::new(protocol, messages, &mut names);
    let mut draft =
        Draft::new(sources, protocol.name.span, &format!("The BSPL protocol {}", protocol.name.text));
    draft.comment("This is one enactment: each message is sent at most once, and they arrive in any order.");
    draft.declare_cast(&names);
    let sendings = enactment.messages.iter().map(|it| &it.sent);
    draft.declare("states", sendings);
    draft.declare("states", enactment.receipts().map(|it| &it.state));
    enactment.write_rules(&mut draft)?;
    enactment.write_claims(&mut draft)?;
    Ok(draft)
}

impl<'a> Enactment<'a> {
    fn new(protocol: &'a Protocol, messages: &'a [FlatMessage], names: &mut Names) -> Self {
        let roles: Vec<String> = protocol.roles.iter().map(|role| names.agent(&role.text)).collect();
        messages.iter().for_each(|it| _ = names.action(&it.message.name.text));
        let inputs: Vec<Parameter> =
            protocol.public.iter().filter(|it| it.adornment == Adornment::In).cloned().collect();
        let input_receipt = |role: String| Receipt {
            action: format!("{role}.{}", names.silent_action("get-inputs")),
            state: names.state(&format!("{role} got inputs")),
            role,
        };
        let input_receipts = roles.into_iter().filter(|_| !inputs.is_empty()).map(input_receipt).collect();
        let messages: Vec<Named<'_>> = messages.iter().map(|it| Named::new(it, names)).collect();
        Self { protocol, inputs, input_receipts, messages }
    }

    fn receipts(&self) -> impl Iterator<Item = &Receipt> {
        self.input_receipts.iter().chain(self.messages.iter().flat_map(|it| &it.receipts))
    }

    /// Lists what the sender of `message` may have observed of the same keys, other than that message.
    fn observations(&self, message: &Named<'_>) -> Vec<Observation<'_>> {
        let role: &str = &message.sender;
        let given = self.input_receipts.iter().filter(|it| it.role == role);
        let mut all: Vec<Observation<'_>> = given
            .map(|it| Observation { state: &it.state, parameters: &self.inputs, repeats_inputs: false })
            .collect();
        for other in self.messages.iter().filter(|other| other.sent != message.sent) {
            let received = other.receipts.iter().find(|it| it.role == role).map(|it| &it.state);
            let state: Option<&String> = if other.sender == role { Some(&other.sent) } else { received };
            let repeats_inputs: bool = other.sender == role && other.keys.is_subset(&message.keys);
            all.extend(state.map(|state| Observation {
                state,
                parameters: &other.source.parameters,
                repeats_inputs,
            }));
        }
        all.retain(|it| lists_any(it.parameters, &message.keys));
        all
    }

    /// Lists the other messages that bind a parameter, by their states.
    fn rival_binders(&self, message: &Named<'_>, parameter: &str) -> Vec<&str> {
        let others = self.messages.iter().filter(|other| other.sent != message.sent);
        others.filter(|other| binds(&other.source.parameters, parameter)).map(|other| &*other.sent).collect()
    }

    /// Returns the conjuncts of the guard, or else an `in` parameter that the sender can never know.
    fn guard(&self, message: &'a Named<'a>) -> Result<Vec<String>, &'a str> {
        let observations: Vec<Observation<'_>> = self.observations(message);
        let mut needed: IndexSet<Vec<&str>> = IndexSet::new();
        let mut barred: IndexSet<&str> = IndexSet::from([&*message.sent]);
        for Parameter { name, adornment, .. } in &message.source.parameters {
            let telling = observations.iter().filter(|it| it.tells(&name.text)).map(|it| it.state);
            match (adornment, telling.collect::<Vec<&str>>()) {
                (Adornment::In, none) if none.is_empty() => return Err(&name.text),
                (Adornment::In, states) => _ = needed.insert(states),
                (_, states) => barred.extend(states),
            }
        }
        // A key that is bound a second time starts another enactment, whoever binds it.
        let new_keys =
            message.source.parameters.iter().filter(|it| it.is_key && it.adornment == Adornment::Out);
        let rivals: IndexSet<Vec<&str>> =
            new_keys.map(|key| self.rival_binders(message, &key.name.text)).collect();
        barred.extend(rivals.iter().filter(|_| rivals.len() == 1).flatten());
        // What must not have happened is no way to know a parameter.
        let needed: IndexSet<Vec<&str>> = needed
            .into_iter()
            .map(|states| states.into_iter().filter(|it| !barred.contains(it)).collect())
            .collect();
        let owned = |states: &Vec<&str>| states.iter().map(|&it| it.to_owned()).collect::<Vec<String>>();
        let is_implied = |states: &&Vec<&str>| {
            needed
                .iter()
                .any(|other| other.len() < states.len() && other.iter().all(|it| states.contains(it)))
        };
        let mut conjuncts: Vec<String> =
            needed.iter().filter(|it| !is_implied(it)).map(|states| either(&owned(states))).collect();
        conjuncts.extend(barred.iter().map(|state| format!("!{state}")));
        if rivals.len() > 1 && !rivals.contains(&Vec::new()) {
            let each: Vec<String> = rivals.iter().map(|states| either(&owned(states))).collect();
            conjuncts.push(format!("!({})", each.join(" & ")));
        }
        Ok(conjuncts)
    }

    fn write_rules(&'a self, draft: &mut Draft<'_>) -> Result<(), Diagnostic> {
        if !self.inputs.is_empty() {
            let inputs: Vec<&str> = self.inputs.iter().map(|it| &*it.name.text).collect();
            draft.part();
            draft.comment(&format!(
                "Each role learns the protocol's inputs at some time: {}.",
                inputs.join(", ")
            ));
        }
        for Receipt { action, state, .. } in &self.input_receipts {
            draft.add(&format!("rule !{state} <-> [{action}] {state}"));
        }
        let mut mentions: usize = 0;
        for message @ Named { source, sent, .. } in &self.messages {
            draft.part();
            message.reference.into_iter().chain([source.span]).for_each(|span| draft.cite(span));
            let guard: Vec<String> = self.guard(message).unwrap_or_else(|parameter| {
                let role: &str = &message.sender;
                draft.comment(&format!(
                    "{role} can never send it: no message with one of its keys tells it {parameter}."
                ));
                vec!["false".to_owned()]
            });
            mentions += guard.iter().map(|conjunct| conjunct.split('|').count()).sum::<usize>();
            require_mentions(mentions, source.span)?;
            draft
                .add_from(source.span, &move_rule(&guard, " &", &message.action, std::slice::from_ref(sent)));
            for Receipt { action, state, .. } in &message.receipts {
                draft.add_from(source.span, &format!("rule {sent} & !{state} <-> [{action}] {state}"));
            }
        }
        draft.part();
        draft.declare("silent", self.receipts().map(|it| &it.action).collect::<IndexSet<&String>>());
        Ok(())
    }

    /// A message with no key of its own counts only beside one whose key it lists.
    fn has_bound(&self, parameter: &str) -> String {
        let carriers = self.messages.iter().filter(|it| carries(&it.source.parameters, parameter));
        let counts = |carrier: &Named<'_>| {
            if !carrier.keys.is_empty() {
                return carrier.sent.clone();
            }
            let keyed = self.messages.iter().filter(|it| lists_any(&carrier.source.parameters, &it.keys));
            format!(
                "{} & {}",
                carrier.sent,
                either(&keyed.map(|it| it.sent.clone()).collect::<Vec<String>>())
            )
        };
        // One that has it as `in` comes after one that binds it.
        let all_count: bool = self.messages.iter().all(|it| !it.keys.is_empty());
        let is_redundant = |carrier: &&Named<'_>| all_count && !binds(&carrier.source.parameters, parameter);
        either(&carriers.filter(|it| !is_redundant(it)).map(counts).collect::<Vec<String>>())
    }

    /// Lists the pairs of messages that must not both be sent, with the parameters that both would bind.
    fn conflicts(&self) -> Result<IndexMap<[&str; 2], Vec<&str>>, Diagnostic> {
        let mut binders: IndexMap<&str, Vec<&Named<'_>>> = IndexMap::new();
        let mut conflicts: IndexMap<[&str; 2], Vec<&str>> = IndexMap::new();
        for message in &self.messages {
            for bound in message.source.parameters.iter().filter(|it| it.adornment == Adornment::Out) {
                let earlier: &mut Vec<&Named<'_>> = binders.entry(&bound.name.text).or_default();
                let is_rival = |it: &&&Named<'_>| it.sender != message.sender && it.keys == message.keys;
                for rival in earlier.iter().filter(is_rival) {
                    conflicts.entry([&rival.sent, &message.sent]).or_default().push(&bound.name.text);
                }
                earlier.push(message);
            }
            require_mentions(2 * conflicts.len(), message.source.span)?;
        }
        Ok(conflicts)
    }

    fn write_claims(&self, draft: &mut Draft<'_>) -> Result<(), Diagnostic> {
        let outputs = self.protocol.public.iter().filter(|it| it.adornment == Adornment::Out);
        let outputs: Vec<&str> = outputs.map(|it| &*it.name.text).collect();
        let mut bound: IndexSet<String> = outputs.iter().map(|output| self.has_bound(output)).collect();
        bound.extend(bound.is_empty().then(|| "true".to_owned()));
        draft.part();
        draft.comment(&match outputs.is_empty() {
            true => "The protocol has no output to wait for.".to_owned(),
            false => format!("The enactment is complete when these are bound: {}.", outputs.join(", ")),
        });
        for output in outputs
            .iter()
            .filter(|it| !self.messages.iter().any(|message| binds(&message.source.parameters, it)))
        {
            draft.comment(&format!(
                "No message binds {output}. Are the arguments of each reference in the right order?"
            ));
        }
        draft.add(&list("define closed = ", &bound, " &", ""));
        draft.part();
        draft.comment("No two roles bind the same parameter under the same keys.");
        let conflicts: IndexMap<[&str; 2], Vec<&str>> = self.conflicts()?;
        draft.add(if conflicts.is_empty() {
            "theorem safe: true  # no two messages conflict"
        } else {
            "theorem safe:"
        });
        for (at, ([one, other], parameters)) in conflicts.iter().enumerate() {
            let joint: char = if at == 0 { ' ' } else { '&' };
            draft.add(&format!("  {joint} !({one} & {other})  # {}", parameters.join(", ")));
        }
        draft.comment("An enactment that can go no further is complete.");
        draft.add("theorem live: deadlock-free");
        Ok(())
    }
}

impl<'a> Named<'a> {
    fn new(FlatMessage { message, reference }: &'a FlatMessage, names: &mut Names) -> Self {
        let (sender, name): (String, String) =
            (names.agent(&message.sender.text), names.action(&message.name.text));
        let receivers: IndexSet<String> = message.receivers.iter().map(|it| names.agent(&it.text)).collect();
        let receivers: Vec<String> = receivers.into_iter().collect();
        let sent: String = names.state(&format!("sent-{name}"));
        // Two messages of one name are told apart as their states are.
        let own: &str = sent.strip_prefix("sent-").unwrap_or(&sent);
        let receipt = |role: &String| Receipt {
            role: role.clone(),
            action: format!("{role}.{}", names.silent_action(&format!("get-{own}"))),
            state: names.state(&format!("{role}-got-{own}")),
        };
        let receipts: Vec<Receipt> = receivers.iter().filter(|&role| *role != sender).map(receipt).collect();
        let action: String = addressed(&sender, &name, &receivers);
        let keys = message.parameters.iter().filter(|it| it.is_key).map(|it| &*it.name.text).collect();
        Self { source: message, reference: *reference, keys, sender, action, sent, receipts }
    }
}
