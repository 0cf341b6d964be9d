//! Lifts a network. The channels that differ only in members of the group are one *lane*, whose bits have a place for
//! each end that is a member.

use anml_kernel::parametric::{Form, Member, Predicate};
use anml_kernel::{Formula, Node, Write, deep};
use anml_syntax::Span;
use indexmap::IndexMap;

use super::labels::Occurrence;
use super::lifted::Phrase;
use super::lifter::{ENDS, Halt, Lane, Lifter, Lifting, Move, obstacle};
use super::rules::Reader;
use super::values::{Case, Datum, Fixed, HOLE, Label, Scalar, Scope, Set, are_at_places};
use crate::network::{Blueprint, Change, Delivery, Link};
use crate::typed::declarations::DropsLine;
use crate::typed::expressions::{DataId, ProgramId};

type Ends = [Option<Fixed>; 2];

/// One copy of a message, or one for each choice of a scope.
struct Posting {
    scope: Scope,
    ends: [Scalar; 2],
    /// It calls the members at the ends `ENDS`.
    kind: Label,
}

/// A message in one channel of a lane.
#[derive(Clone)]
struct Address {
    lane: usize,
    message: usize,
    ends: [Scalar; 2],
}

fn lane_ends(ends: &[Scalar; 2]) -> Ends {
    ends.each_ref().map(|end| if let Scalar::Fixed(fixed) = *end { Some(fixed) } else { None })
}

fn members(ends: &[Scalar; 2]) -> Vec<Member> {
    ends.iter()
        .filter_map(|end| if let Scalar::Member(member) = *end { Some(member) } else { None })
        .collect()
}

impl Lifter<'_> {
    fn lanes(&self) -> Lifting<&[Lane]> {
        self.lanes.as_deref().map_or_else(|| obstacle("its first state asks about its channels"), Ok)
    }

    fn network_span(&self) -> Span {
        self.theory.network[0].span
    }

    /// Finds the messages that each lane may carry, and gives it bits.
    pub(super) fn lay_channels(&mut self, slots: usize) -> Lifting<()> {
        let mut kinds: IndexMap<Ends, Vec<Label>> = IndexMap::new();
        // A guard that reads the channels cannot be lifted yet. A message too many does no harm.
        let reader = Reader {
            guard: &|this: &mut Self, guard| Ok(this.formula(guard).unwrap_or(Predicate::TRUE)),
            of_box: &|this: &mut Self, program, _| this.labels_of(program),
        };
        let labels: Vec<Case<Label>> =
            if self.theory.has_network { self.boxes(&reader)? } else { Vec::new() };
        for Case { value: label, .. } in labels {
            for Posting { ends, kind, .. } in self.copies(&label)? {
                let known: &mut Vec<Label> = kinds.entry(lane_ends(&ends)).or_default();
                if !known.contains(&kind) {
                    for other in known.iter() {
                        if self.are_same(other, &kind, self.network_span())? != Predicate::FALSE {
                            return obstacle(format!(
                                "two of its `{}` messages are the same in a small group",
                                self.name_of(&kind)
                            ));
                        }
                    }
                    known.push(kind);
                }
            }
        }
        let lanes = kinds.into_iter().map(|(ends, messages)| self.lane(ends, messages, slots));
        self.lanes = Some(lanes.collect::<Lifting<_>>()?);
        Ok(())
    }

    fn lane(&mut self, ends: Ends, messages: Vec<Label>, slots: usize) -> Lifting<Lane> {
        let names: [String; 2] =
            ends.map(|end| end.map_or(Phrase::GAP.to_owned(), |it| self.theory.symbols.spell(it)));
        let labels: Vec<String> = messages.iter().map(|message| self.name_of(message)).collect();
        let blueprint = Blueprint::new(&names, self.link(ends)?, &labels, slots);
        self.spend(blueprint.bits.len() * messages.len(), self.network_span())?;
        let bits =
            blueprint.bits.iter().map(|(atom, name)| (*atom, self.declare_bit(name, None, false))).collect();
        Ok(Lane { ends, messages, blueprint, bits })
    }

    /// Names a message by its action, and by what is fixed in its content.
    fn name_of(&self, message: &Label) -> String {
        let Label::Action { action, arguments, .. } = message else {
            unreachable!("a receipt is no message")
        };
        let fixed = arguments.iter().skip(1).flatten().flat_map(|set| set.fixed.keys());
        fixed.fold(self.theory.symbols[*action].name.to_string(), |name, &it| {
            name + " " + &self.theory.symbols.spell(it)
        })
    }

    /// A line with `from` or `to` goes before one with neither.
    fn link(&mut self, ends: Ends) -> Lifting<Link> {
        let (theory, mut links): (_, [Vec<Link>; 2]) = (self.theory, Default::default());
        for line in &theory.network {
            let mut covers = |agents: Option<DataId>, end: Option<Fixed>| match agents
                .map(|it| self.set(it))
                .transpose()?
            {
                None => Ok(true),
                Some(set) if set.is_plain() => {
                    Ok(end.map_or(set.growing, |it| set.has(it)) == Predicate::TRUE)
                }
                Some(_) => self.refuse(line.span, "is about other channels at other sizes"),
            };
            if covers(line.from, ends[0])? && covers(line.to, ends[1])? {
                let capacity: Option<i64> = line.capacity.map(|it| self.fixed_number(it)).transpose()?;
                let Ok(capacity) = capacity.map(|it| usize::try_from(it.max(1))).transpose() else {
                    return self.refuse(line.span, "has too large a capacity");
                };
                let link = Link { capacity, ..line.link };
                links[usize::from(line.from.or(line.to).is_none())].push(link);
            }
        }
        self.agreed(links.into_iter().find(|it| !it.is_empty()).unwrap_or_default(), self.network_span())
    }

    /// Returns the one agent in a set, if it is the same in every state.
    fn sole_agent(&self, set: &Set) -> Option<Scalar> {
        match (Vec::from_iter(&set.fixed).as_slice(), self.predicates.form(set.growing)) {
            (&[(&agent @ Fixed::Agent(_), &Predicate::TRUE)], _) if set.growing == Predicate::FALSE => {
                Some(Scalar::Fixed(agent))
            }
            ([], &Form::Same(member, HOLE)) if !set.growing.is_negated() => Some(Scalar::Member(member)),
            _ => None,
        }
    }

    fn sender(&self, message: &Label) -> Lifting<Option<Scalar>> {
        match message {
            Label::Action { performer: Some(set), .. } => match self.sole_agent(set) {
                None => obstacle(format!("a group performs `{}`", self.name_of(message))),
                sender => Ok(sender),
            },
            _ => Ok(None),
        }
    }

    /// Lists the copies that an action puts into channels.
    fn copies(&mut self, label: &Label) -> Lifting<Vec<Posting>> {
        let Label::Action { arguments, .. } = label else { return Ok(Vec::new()) };
        let Some((sender, receivers)) = self.sender(label)?.zip(arguments.first().cloned().flatten()) else {
            return Ok(Vec::new());
        };
        let named: [Option<Scalar>; 2] = [Some(sender.clone()), self.sole_agent(&receivers)];
        let end = |member: Member| {
            named.iter().position(|it| *it == Some(Scalar::Member(member))).map_or(member, |at| ENDS[at])
        };
        let mut is_alike: bool = arguments.iter().all(Option::is_some);
        let kind: Label = label.map(&mut |part| {
            let part: Predicate = self.predicates.substitute(part, &end);
            is_alike &= self.predicates.members(part).iter().all(|it| *it == HOLE || ENDS.contains(it))
                && self
                    .predicates
                    .parts(part)
                    .iter()
                    .all(|&it| !matches!(self.predicates.form(it), Form::Bit(..)));
            part
        });
        let mut copies: Vec<Posting> = Vec::new();
        let each: Vec<Case<Scalar>> = named[1].clone().map_or_else(|| self.elements(&receivers), Case::sole);
        for Case { scope, value: receiver } in each {
            let is_other = Scope::of(!self.equal(&sender, &receiver, self.network_span())?);
            let scope: Scope = scope.and(&mut self.predicates, &is_other);
            if matches!(receiver, Scalar::Member(_) | Scalar::Fixed(Fixed::Agent(_)))
                && scope.condition != Predicate::FALSE
            {
                copies.push(Posting { scope, ends: [sender.clone(), receiver], kind: kind.clone() });
            }
        }
        if !is_alike && !copies.is_empty() {
            return obstacle(format!(
                "its message `{}` names a third member, or holds a formula",
                self.name_of(label)
            ));
        }
        Ok(copies)
    }

    /// Lists every message in every channel.
    fn addresses(&mut self) -> Vec<Case<Address>> {
        let mut addresses: Vec<Case<Address>> = Vec::new();
        let lanes: Vec<(Ends, usize)> =
            self.lanes.iter().flatten().map(|it| (it.ends, it.messages.len())).collect();
        for (lane, (ends, count)) in lanes.into_iter().enumerate() {
            let ends: [Scalar; 2] =
                ends.map(|end| end.map_or_else(|| Scalar::Member(self.fresh_variable()), Scalar::Fixed));
            let scope = Scope { variables: members(&ends), condition: Predicate::TRUE };
            addresses.extend((0..count).map(|message| Case {
                scope: scope.clone(),
                value: Address { lane, message, ends: ends.clone() },
            }));
        }
        addresses
    }

    fn message_at(&mut self, Address { lane, message, ends }: &Address) -> Label {
        let kind: Label = self.lanes.as_ref().expect("it has an address")[*lane].messages[*message].clone();
        let end = |member: Member| match ENDS.iter().position(|&it| it == member).map(|at| &ends[at]) {
            Some(&Scalar::Member(end)) => end,
            _ => member,
        };
        kind.map(&mut |part| self.predicates.substitute(part, &end))
    }

    fn delivery_at(&mut self, delivery: Delivery, address: &Address) -> Label {
        let receiver: Set = Set::of(&mut self.predicates, &address.ends[1]).expect("an end is an agent");
        Label::Delivery { delivery, receiver, message: Box::new(self.message_at(address)) }
    }

    /// Lists a receipt, say, of every message in every channel.
    pub(super) fn deliveries(&mut self, delivery: Delivery) -> Vec<Case<Label>> {
        self.addresses()
            .into_iter()
            .map(|it| Case { value: self.delivery_at(delivery, &it.value), scope: it.scope })
            .collect()
    }

    /// Says of the channel at an address what a formula of its blueprint says.
    fn of_channel(&mut self, address: &Address, formula: Formula) -> Predicate {
        let lane: &Lane = &self.lanes.as_ref().expect("it has an address")[address.lane];
        let unsigned: Predicate = match lane.blueprint.terms.node(formula).clone() {
            Node::True => Predicate::TRUE,
            Node::And(operands) => {
                let each: Vec<Predicate> =
                    operands.iter().map(|&it| deep(|| self.of_channel(address, it))).collect();
                self.predicates.all(each)
            }
            _ => self.predicates.bit(lane.bits[&formula.unsigned()], &members(&address.ends)),
        };
        unsigned.negated_if(formula.is_negated())
    }

    pub(super) fn in_flight(&mut self, messages: Option<ProgramId>) -> Lifting<Predicate> {
        if !self.theory.has_network {
            return Ok(Predicate::FALSE);
        }
        self.lanes()?;
        let wanted: Vec<Case<Occurrence>> = match messages {
            Some(id) => Occurrence::of_labels(self.labels_of(id)?),
            None => Case::sole(Occurrence::AnyMove),
        };
        let mut each: Vec<Case<Predicate>> = Vec::new();
        for Case { scope, value: address } in self.addresses() {
            let message: Label = self.message_at(&address);
            let has: Formula = self.lanes()?[address.lane].blueprint.has[address.message];
            let both: [Predicate; 2] =
                [self.is_among(&message, &wanted, self.network_span())?, self.of_channel(&address, has)];
            each.push(Case { scope, value: self.predicates.all(both) });
        }
        Ok(self.some(each))
    }

    /// Has the moves of the rules send and receive, and adds the drops, the losses and the duplications.
    pub(super) fn with_channels(&mut self, moves: Vec<Move>) -> Lifting<Vec<Move>> {
        if !self.theory.has_network {
            return Ok(moves);
        }
        let mut wired: Vec<Move> = Vec::new();
        for own in &moves {
            match &own.label {
                Label::Action { .. } => wired.push(self.sending(own.clone())?),
                Label::Delivery { receiver, message, .. } => {
                    wired.extend(self.receipts(own, receiver, message)?)
                }
            }
        }
        let theory = self.theory;
        for Case { scope, value: address } in self.addresses() {
            let link: Link = self.lanes()?[address.lane].blueprint.link;
            let mut idle: Vec<(Delivery, Predicate)> = Vec::new();
            for line in &theory.drops {
                idle.push((Delivery::Receive, self.is_dropped(line, &address, &moves)?));
            }
            idle.extend(link.is_lossy.then_some((Delivery::Lose, Predicate::TRUE)));
            idle.extend(link.is_duplicating.then_some((Delivery::Duplicate, Predicate::TRUE)));
            for (delivery, condition) in idle {
                let (scope, label) =
                    (Scope { condition, ..scope.clone() }, self.delivery_at(delivery, &address));
                let bare = Move {
                    scope,
                    label,
                    writes: Default::default(),
                    errs: Predicate::FALSE,
                    overflows: Predicate::FALSE,
                };
                wired.extend(self.delivering(bare, delivery, &address)?);
            }
        }
        Ok(wired)
    }

    fn sending(&mut self, mut sent: Move) -> Lifting<Move> {
        for Posting { scope, ends, kind } in self.copies(&sent.label)? {
            let lanes: &[Lane] = self.lanes()?;
            let lane: usize = lanes.iter().position(|it| it.ends == lane_ends(&ends)).ok_or_else(unlaid)?;
            let message: usize = lanes[lane].messages.iter().position(|it| *it == kind).ok_or_else(unlaid)?;
            let change: Change = lanes[lane].blueprint.sendings[message].clone();
            self.apply(&mut sent, &scope, &Address { lane, message, ends }, &change, &change.writes);
        }
        Ok(sent)
    }

    fn receipts(&mut self, own: &Move, receiver: &Set, message: &Label) -> Lifting<Vec<Move>> {
        let (Some(sender), Some(receiver)) = (self.sender(message)?, self.sole_agent(receiver)) else {
            return obstacle("a receipt has no one sender and receiver");
        };
        let (ends, mut receipts): ([Scalar; 2], Vec<Move>) = ([sender, receiver], Vec::new());
        let Some(lane) = self.lanes()?.iter().position(|it| it.ends == lane_ends(&ends)) else {
            return Ok(receipts);
        };
        for position in 0..self.lanes()?[lane].messages.len() {
            let address = Address { lane, message: position, ends: ends.clone() };
            let there: Label = self.message_at(&address);
            let is_that = Scope::of(self.are_same(message, &there, self.network_span())?);
            let receipt = Move { scope: own.scope.and(&mut self.predicates, &is_that), ..own.clone() };
            receipts.extend(self.delivering(receipt, Delivery::Receive, &address)?);
        }
        Ok(receipts)
    }

    /// Says that a line names the message at an address, and that no rule receives it.
    fn is_dropped(&mut self, line: &DropsLine, address: &Address, moves: &[Move]) -> Lifting<Predicate> {
        let (agents, receiver): (Set, &Scalar) = (self.set(line.agents)?, &address.ends[1]);
        let is_named: Predicate = Set::of(&mut self.predicates, receiver)
            .map_or(Predicate::FALSE, |it| it.is_subset(&mut self.predicates, &agents));
        if is_named == Predicate::FALSE {
            return Ok(is_named);
        }
        let (message, receipt): (Label, Label) =
            (self.message_at(address), self.delivery_at(Delivery::Receive, address));
        let rules = moves
            .iter()
            .map(|it| Case { scope: it.scope.clone(), value: Occurrence::Labelled(it.label.clone()) });
        let mut each: Vec<Predicate> =
            vec![is_named, !self.is_among(&receipt, &Vec::from_iter(rules), line.span)?];
        self.with_bindings(vec![Datum::of(receiver.clone())], |this| {
            let listed: Vec<Vec<Case<Occurrence>>> =
                line.messages.iter().map(|&it| this.occurrences(it)).collect::<Lifting<_>>()?;
            if !listed.is_empty() {
                each.push(this.is_among(&message, &listed.concat(), line.span)?);
            }
            each.extend(line.guard.map(|guard| this.formula(guard)).transpose()?);
            Ok(this.predicates.all(each))
        })
    }

    /// Returns the move with what it does to its channel. A loss from one of several places is a move for each.
    fn delivering(&mut self, bare: Move, delivery: Delivery, address: &Address) -> Lifting<Vec<Move>> {
        if bare.scope.condition == Predicate::FALSE {
            return Ok(Vec::new());
        }
        let change: Change =
            self.lanes()?[address.lane].blueprint.delivery(delivery, address.message).clone();
        let mut ways: Vec<(Formula, &[Write])> =
            change.branches.iter().map(|it| (it.guard, &it.writes[..])).collect();
        ways.extend(ways.is_empty().then_some((Formula::TRUE, &change.writes[..])));
        let way = |(guard, writes): (Formula, &[Write])| {
            let guard = Scope::of(self.of_channel(address, guard));
            let mut made = Move { scope: bare.scope.and(&mut self.predicates, &guard), ..bare.clone() };
            self.apply(&mut made, &Scope::WHOLE, address, &change, writes);
            made
        };
        Ok(ways.into_iter().map(way).collect())
    }

    /// Has a move change the channel at an address, for each choice of a scope.
    fn apply(
        &mut self,
        made: &mut Move,
        scope: &Scope,
        address: &Address,
        change: &Change,
        writes: &[Write],
    ) {
        let [is_possible, overflows] =
            [change.is_possible, change.overflows].map(|it| self.of_channel(address, it));
        let (is_blocked, overflows) =
            (scope.some(&mut self.predicates, !is_possible), scope.some(&mut self.predicates, overflows));
        made.scope.condition = self.predicates.all([made.scope.condition, !is_blocked]);
        made.overflows = self.predicates.any([made.overflows, overflows]);
        let is_here: Predicate = are_at_places(&mut self.predicates, &members(&address.ends));
        let is_written: Predicate = scope.some(&mut self.predicates, is_here);
        for &Write { bit, value } in writes {
            let bit: usize = self.lanes.as_ref().expect("it has an address")[address.lane].bits[&bit];
            let value: Predicate = self.of_channel(address, value);
            let (is_set, old) = (self.predicates.all([is_here, value]), self.predicates.bit_at_places(bit));
            let both: [Predicate; 2] =
                [scope.some(&mut self.predicates, is_set), self.predicates.all([old, !is_written])];
            made.writes.insert(bit, self.predicates.any(both));
        }
    }
}

fn unlaid() -> Halt {
    Halt::Obstacle("one of its messages has no channel".to_owned())
}
