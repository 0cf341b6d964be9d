//! Grounds what speaks of channels: `r.receive(m)` and its like, and `in-flight`.

use anml_kernel::{Formula, Program, Symbol};
use anml_syntax::Span;

use super::grounder::Grounder;
use super::vocabulary::Generated;
use crate::fairness::choice;
use crate::fault::{Elaborated, fail};
use crate::names::builtin::Builtin;
use crate::network::{Delivered, Delivery};
use crate::print::print_program;
use crate::typed::evaluate;
use crate::typed::expressions::{DataId, ProgramId};

impl Grounder<'_> {
    pub(crate) fn require_network(&mut self, builtin: Builtin, span: Span) -> Elaborated<()> {
        self.require_protocol(builtin, span)?;
        if self.theory.has_network {
            return Ok(());
        }
        let message = format!("`{}` is about a network, and this theory has none", builtin.name());
        fail(span, message, "add a line such as `network fifo`, or declare this name yourself")
    }

    /// Grounds a choice of messages.
    fn messages(&mut self, id: ProgramId) -> Elaborated<Vec<Program>> {
        let messages: Vec<Program> = self.actions(id)?;
        match messages.iter().find(|&&action| !self.vocabulary.has_parties(action)) {
            Some(&stray) => fail(
                self.theory.expressions[id].span,
                format!("`{}` is no message", print_program(self.terms(), stray)),
                "a message has a sender, and its receivers as its first argument: `S.ship(C)`",
            ),
            None => Ok(messages),
        }
    }

    pub(super) fn delivery(
        &mut self,
        delivery: Delivery,
        receiver: DataId,
        id: ProgramId,
        site: Span,
    ) -> Elaborated<Program> {
        let [receiver]: [Symbol; 1] = self.names(receiver)?.try_into().or_else(|_| {
            let help = format!(
                "each member has channels of its own: write `forall i in …: [i.{}(…)] …`",
                delivery.name()
            );
            fail(self.theory.expressions[receiver].span, "expected one agent, but this is a group", help)
        })?;
        let (messages, _) = self.with_mentions(|this| this.messages(id))?;
        let deliver = |message: Program| {
            let action: Program = self.vocabulary.delivery(Delivered { delivery, receiver, message });
            self.mention_action(action, site)
        };
        let each: Vec<Program> = messages.into_iter().map(deliver).collect();
        Ok(choice(self.terms(), each))
    }

    pub(super) fn in_flight(&mut self, messages: Option<ProgramId>) -> Elaborated<Formula> {
        let Some(id) = messages else { return Ok(self.in_flight_atom(None)) };
        let messages: Vec<Program> = self.messages(id)?;
        // One case of a variable may be a message that is never sent.
        let network = self.agents.cast.network.as_ref().filter(|_| self.assumptions.is_empty());
        if let Some(&stray) =
            network.and_then(|it| messages.iter().find(|&&message| it.addresses(message).is_empty()))
        {
            let message = format!("`{}` is never sent", print_program(self.terms(), stray));
            return fail(
                self.theory.expressions[id].span,
                message,
                "write the message just as its sender does",
            );
        }
        let each: Vec<Formula> =
            messages.into_iter().map(|message| self.in_flight_atom(Some(message))).collect();
        Ok(self.terms().any(each))
    }

    /// The atom that stands for `in-flight` until a formula is lowered.
    pub(crate) fn in_flight_atom(&mut self, message: Option<Program>) -> Formula {
        let atom: Formula = self.vocabulary.generated(Generated::InFlight(message), |terms| match message {
            Some(message) => format!("in-flight({})", print_program(terms, message)),
            None => "in-flight".to_owned(),
        });
        match &self.agents.cast.network {
            Some(_) if self.deferred.of_agents.contains_key(&atom) => {}
            Some(network) => {
                let reading: Formula = network.in_flight(&mut self.vocabulary.terms, message);
                self.deferred.of_agents.insert(atom, reading);
                self.agents.cast.lowered.insert(atom, reading);
            }
            None => _ = self.deferred.in_flight.insert(atom, message),
        }
        atom
    }

    pub(crate) fn capacity(&mut self, id: DataId) -> Elaborated<usize> {
        let span: Span = self.theory.expressions[id].span;
        if self.theory.expressions[id].node.varies {
            return fail(
                span,
                "a capacity cannot change from state to state",
                "give it a number, or a `param`",
            );
        }
        match usize::try_from(evaluate::number(self, id)?) {
            Ok(capacity @ 1..) => Ok(capacity),
            _ => fail(span, "a channel holds at least one message", "for delivery at once, have no network"),
        }
    }
}
