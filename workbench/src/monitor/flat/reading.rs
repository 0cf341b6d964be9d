//! One way to read the messages of a conversation as moves, and what one more message makes of it.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::cast::{AsideKind, Cast, Pending, serve};
use super::chunks::Chunks;
use super::delivery::{Courtesy, Delivery, Given};
use super::people::{Party, People};
use super::protocol::{Act, Protocol, State};
use super::roles::Parts;
use super::sizes::Stage;
use super::table::{Agent, Operand};

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Reading {
    pub(super) state: State,
    pub(super) cast: Rc<Cast>,
}

/// What a message is in one cast.
pub(super) struct Casting {
    /// There is none if it makes no move.
    pub(super) act: Option<Act>,
    pub(super) cast: Rc<Cast>,
}

impl Casting {
    fn aside(cast: Cast) -> Self {
        Self { act: None, cast: Rc::new(cast) }
    }
}

pub(super) type Castings = SmallVec<[Casting; 2]>;

/// Reads messages on one stage, among some people.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub(super) stage: &'a Stage,
    pub(super) people: &'a People,
}

impl Reader<'_> {
    /// Lists what a message may be in a cast, whatever the state.
    pub(super) fn castings(self, cast: &Rc<Cast>, delivery: &Delivery) -> Castings {
        let &Delivery { from, to, courtesy, .. } = delivery;
        let mut found: Castings = Castings::new();
        match (cast.aside(to, from), courtesy) {
            (Some(AsideKind::Cancelled), _) => return found,
            (Some(AsideKind::Cancelling), Some(Courtesy::Inform)) => {
                found.push(Casting::aside(cast.with_aside(to, from, Some(AsideKind::Cancelled))));
            }
            (Some(AsideKind::Cancelling), Some(Courtesy::Failure(_))) => {
                found.push(Casting::aside(cast.with_aside(to, from, None)))
            }
            _ => {}
        }
        let has_open_end: [bool; 2] = self.stage.protocol.table.has_open_end;
        let or_nobody =
            |parts: Parts, end: usize| parts.into_iter().map(Some).chain(has_open_end[end].then_some(None));
        for sender in or_nobody(self.parts(cast, from, None), 0) {
            let first: usize = found.len();
            let receivers: Parts = match sender {
                Some(sender) if from == to => Parts::from_slice(&[sender]),
                _ => self.parts(cast, to, sender),
            };
            or_nobody(receivers, 1)
                .for_each(|receiver| self.add_moves(cast, delivery, [sender, receiver], &mut found));
            // A stranger cannot answer a call that it has not been sent, but may do what needs no call.
            let protocol: &Protocol = &self.stage.protocol;
            let is_awaited =
                |agent: Agent| cast.pending.iter().any(|it| it.is_owed && it.awaits(protocol, agent));
            if cast.bindings.agent(from).is_none() && sender.is_some_and(is_awaited) {
                let own: Castings = found.drain(first..).collect();
                found.extend(
                    own.into_iter()
                        .filter(|it| it.act.is_some_and(|act| protocol.is_possible(&protocol.start(), act))),
                );
            }
        }
        found
    }

    /// The same for a message that no rule allows, and that FIPA or JADE may.
    pub(super) fn courtesies(self, cast: &Rc<Cast>, delivery: &Delivery) -> Castings {
        let &Delivery { from, to, courtesy, .. } = delivery;
        let kind: AsideKind = match (courtesy, cast.aside(from, to)) {
            (None | Some(Courtesy::Inform), _) => return Castings::new(),
            (Some(Courtesy::Failure(word)), _) => {
                return self.castings(cast, &Delivery { word, from, to, arguments: None, courtesy: None });
            }
            (Some(_), Some(AsideKind::Cancelled)) => AsideKind::Cancelled,
            (Some(Courtesy::Cancel), _) => AsideKind::Cancelling,
            (Some(Courtesy::NotUnderstood), _) => AsideKind::Misunderstood,
        };
        Castings::from_iter([Casting::aside(cast.with_aside(from, to, Some(kind)))])
    }

    fn parts(self, cast: &Cast, party: Party, taken: Option<Agent>) -> Parts {
        let Stage { protocol, roles, .. } = self.stage;
        match cast.bindings.agent(party) {
            Some(agent) => Parts::from_slice(&[agent]),
            None => roles.parts(protocol, &cast.bindings, self.people.person(party), taken),
        }
    }

    fn bind(self, cast: &mut Rc<Cast>, party: Party, agent: Option<Agent>) {
        if let Some(agent) = agent.filter(|_| cast.bindings.agent(party).is_none()) {
            self.stage.roles.bind(&self.stage.protocol, &mut Rc::make_mut(cast).bindings, party, agent);
        }
    }

    fn add_moves(
        self,
        old: &Rc<Cast>,
        delivery: &Delivery,
        [sender, receiver]: [Option<Agent>; 2],
        found: &mut Castings,
    ) {
        let (Some(word), protocol) = (delivery.word, &self.stage.protocol) else { return };
        let cast_for = |act: Act| {
            let mut cast: Rc<Cast> = Rc::clone(old);
            self.bind(&mut cast, delivery.from, sender);
            self.bind(&mut cast, delivery.to, receiver);
            let given = delivery.arguments.iter().flat_map(|all| all.iter());
            let mut pairs = protocol.label(act).operands.iter().zip(given);
            pairs.all(|(operand, given)| self.matches(&mut cast, operand, given)).then_some(cast)
        };
        let owed: Option<usize> = old.owed_by(sender);
        for (position, pending) in old.pending.iter().enumerate() {
            let is_next: bool = pending.sender == sender
                && owed.is_none_or(|owed| owed == position)
                && protocol.label(pending.act).word == word
                && receiver
                    .map_or(protocol.receiver_count(pending.act) == 0, |it| pending.awaits(protocol, it));
            if let Some(mut cast) = is_next.then(|| cast_for(pending.act)).flatten() {
                serve(Rc::make_mut(&mut cast), position, receiver);
                found.push(Casting { act: None, cast: self.stage.shared(cast) });
            }
        }
        for act in protocol.look_up(word, sender, receiver).filter(|_| owed.is_none()) {
            let Some(mut cast) = cast_for(act) else { continue };
            let left: usize = protocol.receiver_count(act).max(1);
            if left > 1 || protocol.label(act).senders.len() > 1 || !cast.pending.is_empty() {
                let cast: &mut Cast = Rc::make_mut(&mut cast);
                let others: Vec<Agent> =
                    protocol.senders(act).into_iter().filter(|&it| Some(it) != sender).collect();
                let pending = |sender: Option<Agent>, is_owed: bool| Pending {
                    act,
                    sender,
                    is_owed,
                    left,
                    is_served: Chunks::default(),
                };
                // Whoever has moved on no longer repeats a joint move.
                cast.pending.retain(|it| it.is_owed || it.sender != sender && it.act != act);
                cast.pending.extend(others.into_iter().map(|other| pending(Some(other), false)));
                cast.pending.push(pending(sender, true));
                serve(cast, cast.pending.len() - 1, receiver);
            }
            let cast: Rc<Cast> = if Rc::ptr_eq(&cast, old) { cast } else { self.stage.shared(cast) };
            found.push(Casting { act: Some(act), cast });
        }
    }

    /// Tells whether an argument of a message may be that of an action, and casts the parties that it names.
    fn matches(self, cast: &mut Rc<Cast>, operand: &Operand, given: &Given) -> bool {
        match (operand, given) {
            (_, Given::Nothing) => true,
            (Operand::Agents(agents), Given::Parties(parties)) => {
                agents.len() == parties.len()
                    && parties.iter().all(|&party| {
                        let parts: Parts = self.parts(cast, party, None);
                        let namesake: Option<Agent> =
                            self.stage.roles.namesake(&self.stage.protocol, self.people.person(party));
                        let namesake: Option<Agent> = namesake.filter(|it| parts.contains(it));
                        let fits =
                            |agent: &Agent| agents.contains(agent) && namesake.is_none_or(|it| it == *agent);
                        let agent: Option<Agent> = parts.into_iter().find(fits);
                        self.bind(cast, party, agent);
                        agent.is_some()
                    })
            }
            (Operand::Values(values), Given::Values(given)) => {
                values.len() == given.len() && values.iter().all(|value| given.contains(value))
            }
            (Operand::Content(content), Given::Values(given)) => given[..] == *std::slice::from_ref(content),
            (Operand::Values(values), Given::Parties(parties)) => {
                values.iter().map(String::as_str).eq(parties.iter().map(|&it| self.people.person(it).name))
            }
            (Operand::Content(content), Given::Parties(parties)) => {
                matches!(parties[..], [party] if self.people.person(party).name == content)
            }
            (Operand::Agents(_), Given::Values(_)) => false,
        }
    }
}
