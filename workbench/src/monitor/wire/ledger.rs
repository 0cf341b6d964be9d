//! Keeps the conversations of a JSON-RPC log, and settles which of several ways a message is read in.

use std::hash::{BuildHasher, Hash};

use anml_syntax::log::{Json, Name, Rpc};
use rustc_hash::FxBuildHasher;

use super::records::{Call, Calls, Exchange, Round, Session, Task};
use super::rules::{Move, Rules, Scope, Side};
use super::trial::{Breach, Part, Trial};
use crate::monitor::archive::NewScratch;
use crate::monitor::findings::{Ending, Halt, Heard, Observer, Report, Totals, Violation, Violations};
use crate::monitor::store::{Handle, Store};

/// So many ways to read the requests of one id are kept.
const MAX_READINGS: usize = 16;

/// One way to read a message.
#[derive(Clone, Default)]
pub(super) struct Candidate {
    pub(super) sender: Side,
    /// The reading of the exchange that it builds on, and the request there that `call` replaces.
    pub(super) reading: usize,
    pub(super) position: Option<usize>,
    pub(super) call: Call,
    pub(super) task: Option<Handle>,
    pub(super) round: Option<Handle>,
}

/// The likeliest comes first.
pub(super) type Candidates = Vec<Candidate>;

/// What a candidate comes to.
struct Tried {
    candidate: Candidate,
    /// By scope, those that have changed.
    parts: [Option<Part>; 4],
    breach: Option<Box<Breach>>,
}

/// The conversation that a violation is counted in.
#[derive(Clone, Copy)]
enum Culprit {
    Session,
    Request(Handle, Side),
    Task(Handle),
}

pub(super) struct Ledger {
    pub(super) rules: Rules,
    pub(super) sessions: Store<Session>,
    pub(super) exchanges: Store<Exchange>,
    pub(super) tasks: Store<Task>,
    pub(super) rounds: Store<Round>,
    /// A line that does not say its direction belongs to the session of the line before.
    session_key: [Name; 3],
    session_count: usize,
    /// These are about the message at hand.
    pub(super) session: Handle,
    pub(super) line: usize,
    sender: Option<Side>,
    breach: Option<(Breach, Culprit)>,
}

pub(super) fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// Spells an id or a token, so that 7 is not "7".
pub(super) fn spell_id(id: Json<'_>) -> Name {
    match id.text() {
        Some(text) => Name::from_iter(["\"", text, "\""]),
        None => id.scalar().map_or_else(|| "null".into(), |it| Name::from(&*it)),
    }
}

/// Returns the sender, if the names of a line are just `client` and `server`.
pub(super) fn side_by_name([from, to]: [&str; 2]) -> Option<Side> {
    let is_named = |name: &str, side: Side| name.eq_ignore_ascii_case(side.word());
    Side::BOTH.into_iter().find(|&side| is_named(from, side) || is_named(to, side.other()))
}

/// Returns the argument of the move `answer`.
pub(super) fn outcome(rpc: &Rpc<'_>) -> &'static str {
    match (rpc.result.is_given() || rpc.result.is_present() && !rpc.error.is_given(), rpc.error.is_given()) {
        (true, false) => "result",
        (false, true) => "error",
        _ => "other",
    }
}

impl Ledger {
    pub(super) fn new(rules: Rules, new_scratch: NewScratch) -> Result<Self, Halt> {
        let mut sessions: Store<Session> = Store::new(new_scratch);
        Ok(Self {
            session: sessions.find_or_add(&[""; 3], Session::default)?,
            exchanges: Store::new(new_scratch),
            tasks: Store::new(new_scratch),
            rounds: Store::new(new_scratch),
            session_key: Default::default(),
            session_count: 0,
            line: 0,
            sender: None,
            breach: None,
            sessions,
            rules,
        })
    }

    /// Starts on a message. `parties` tell its session from others, in an order that is the same for all its messages.
    pub(super) fn begin(&mut self, rpc: &Rpc<'_>, parties: Option<[&str; 2]>) -> Result<(), Halt> {
        let rules: &Rules = &self.rules;
        self.tasks.sweep(|it| it.violations.count == 0 && it.part.is_closed(rules));
        self.rounds.sweep(|_| true);
        self.exchanges.sweep(|it| {
            it.violations.iter().all(|it| it.count == 0)
                && it.best(rules).iter().all(|call| call.part.is_closed(rules))
        });
        if let Some(parties) = parties {
            let is_plain: bool = parties
                .iter()
                .all(|name| Side::BOTH.iter().any(|side| name.eq_ignore_ascii_case(side.word())));
            let [one, other]: [&str; 2] = if is_plain { [""; 2] } else { parties };
            self.enter_session([rpc.session, one, other])?;
        }
        self.line = rpc.line;
        self.sender = None;
        Ok(())
    }

    fn enter_session(&mut self, key: [&str; 3]) -> Result<(), Halt> {
        if self
            .session_key
            .iter()
            .zip(key)
            .all(|(old, new)| old.len() == new.len() && (new.is_empty() || old == new))
        {
            return Ok(());
        }
        self.session_key = key.map(Name::from);
        self.sessions.sweep(|it| it.violations.count == 0 && it.part.is_closed(&self.rules));
        self.session = self.sessions.find_or_add(&key, || {
            self.session_count += 1;
            let named: Vec<&str> = key.into_iter().filter(|part| !part.is_empty()).collect();
            Session {
                key: self.session_count.to_string().into(),
                title: named.join(", ").into(),
                ..Session::default()
            }
        })?;
        Ok(())
    }

    pub(super) fn find_exchange(&mut self, id: &str) -> Result<Option<Handle>, Halt> {
        self.exchanges.find(&[&self.sessions[self.session].key, id])
    }

    pub(super) fn exchange(&mut self, id: &str) -> Result<Handle, Halt> {
        let Session { key, title, .. } = &self.sessions[self.session];
        let readings = || vec![Calls::with_capacity(1)];
        self.exchanges.find_or_add(&[key, id], || Exchange {
            id: id.into(),
            session: title.clone(),
            readings: readings(),
            ..Exchange::default()
        })
    }

    /// `owner_key` tells apart those who number their tasks.
    pub(super) fn task(&mut self, owner_key: &str, owner: Side, id: &str) -> Result<Handle, Halt> {
        let session: &str = &self.sessions[self.session].title;
        self.tasks.find_or_add(&[owner_key, owner.word(), id], || Task {
            id: id.into(),
            session: session.into(),
            owner,
            ..Task::default()
        })
    }

    /// Lists the requests of an exchange in each reading, as those of a message from `sender`. Where a reading has none of
    /// `asker`'s, it lists one that was never sent.
    pub(super) fn candidates(&self, exchange: Handle, sender: Side, asker: Side) -> Candidates {
        let mut found: Candidates = Candidates::with_capacity(1);
        for (reading, calls) in self.exchanges[exchange].readings.iter().enumerate() {
            let (blank, count) = (Candidate { sender, reading, ..Candidate::default() }, found.len());
            let own = calls.iter().enumerate().filter(|it| it.1.asker == asker);
            found.extend(own.map(|(at, call)| Candidate {
                position: Some(at),
                call: call.clone(),
                ..blank.clone()
            }));
            if found.len() == count {
                found.push(Candidate { call: Call { asker, ..Call::default() }, ..blank });
            }
        }
        found
    }

    fn try_one(&self, mut candidate: Candidate, play: &dyn Fn(&mut Trial<'_>, &mut Candidate)) -> Tried {
        let (blank, request): (Part, Part) = (Part::default(), std::mem::take(&mut candidate.call.part));
        let task: &Part = candidate.task.map_or(&blank, |task| &self.tasks[task].part);
        let round: &Part = candidate.round.map_or(&blank, |round| &self.rounds[round].part);
        let mut trial =
            Trial::new(&self.rules, self.line, [&self.sessions[self.session].part, &request, task, round]);
        play(&mut trial, &mut candidate);
        let (mut parts, breach) = trial.finish();
        candidate.call.part = parts[Scope::Request as usize].take().unwrap_or(request);
        Tried { candidate, parts, breach }
    }

    /// Tells whether a candidate is legal, and changes nothing.
    pub(super) fn allows(
        &self,
        candidate: &Candidate,
        play: &dyn Fn(&mut Trial<'_>, &mut Candidate),
    ) -> bool {
        self.try_one(candidate.clone(), play).breach.is_none()
    }

    /// Keeps each candidate that is legal as a reading of the exchange, or else blames the first. What lies outside the
    /// exchange follows the likeliest, which is returned.
    pub(super) fn decide(
        &mut self,
        exchange: Option<Handle>,
        candidates: Candidates,
        play: &dyn Fn(&mut Trial<'_>, &mut Candidate),
    ) -> Choice {
        let mut tried: Vec<Tried> = candidates.into_iter().map(|it| self.try_one(it, play)).collect();
        let is_legal: bool = tried.iter().any(|it| it.breach.is_none());
        tried.retain(|it| it.breach.is_none() == is_legal);
        tried.truncate(if is_legal { MAX_READINGS } else { 1 });
        let Tried { candidate: best, parts, breach } = &mut tried[0];
        let choice = Choice { is_legal, sender: best.sender, task: best.task, round: best.round };
        let [session, _, task, round] = std::mem::take(parts);
        session.into_iter().for_each(|part| self.sessions[self.session].part = part);
        task.zip(best.task).into_iter().for_each(|(part, task)| self.tasks[task].part = part);
        round.zip(best.round).into_iter().for_each(|(part, round)| self.rounds[round].part = part);
        self.sender.get_or_insert(best.sender);
        if let Some(mut breach) = breach.take().filter(|_| self.breach.is_none()) {
            let asked: Option<usize> = Some(best.call.line).filter(|line| (1..self.line).contains(line));
            breach.rule.earlier_line = breach.rule.earlier_line.or(asked);
            let culprit: Culprit = match (best.task, exchange) {
                (Some(task), _) if breach.is_about_task || exchange.is_none() => Culprit::Task(task),
                (_, Some(exchange)) => Culprit::Request(exchange, best.call.asker),
                _ => Culprit::Session,
            };
            self.breach = Some((*breach, culprit));
        }
        if let Some(exchange) = exchange {
            revise(&mut self.exchanges[exchange], tried);
        }
        choice
    }

    /// Requires one move that is about no request, and returns whether it was possible.
    pub(super) fn require(&mut self, sender: Side, attempt: Move) -> bool {
        let effect = self.rules.effect(self.sessions[self.session].part.state(&self.rules), attempt);
        self.sender.get_or_insert(sender);
        effect.objection.is_none() && effect.changes.is_empty()
            || self.decide_alone(&[sender], &|trial, _| _ = trial.require(attempt)).is_legal
    }

    /// Decides a message that is about no request.
    pub(super) fn decide_alone(
        &mut self,
        senders: &[Side],
        play: &dyn Fn(&mut Trial<'_>, &mut Candidate),
    ) -> Choice {
        self.decide(
            None,
            senders.iter().map(|&sender| Candidate { sender, ..Candidate::default() }).collect(),
            play,
        )
    }

    /// Tells the observer of the message at hand, and of the first rule that it has broken.
    pub(super) fn end(&mut self, rpc: &Rpc<'_>, observer: &mut dyn Observer) -> Result<(), Halt> {
        if let Some(action) = self.rules.ambiguous.take() {
            let (message, help) = (
                format!("two rules give `{action}` different effects"),
                "make their guards exclude each other",
            );
            return Err(Halt::Refused { line: Some(rpc.line), message, help: help.to_owned() });
        }
        let side: Side = self.sender.unwrap_or_default();
        let [sender, receiver]: [&str; 2] = rpc.ends.unwrap_or([side.word(), side.other().word()]);
        if observer.interests().messages {
            observer.message(&Heard {
                conversation: "",
                sender,
                receivers: &[receiver],
                performative: &describe(rpc),
            });
        }
        let Some((Breach { rule, .. }, culprit)) = self.breach.take() else { return Ok(()) };
        let message: String = format!("{sender} sends {} to {receiver}", describe(rpc));
        let violation = Violation { line: rpc.line, message, allowed: Vec::new(), rule: Some(rule) };
        let title: String = self.report(culprit).title;
        let violations: &mut Violations = match culprit {
            Culprit::Session => &mut self.sessions[self.session].violations,
            Culprit::Request(exchange, asker) => &mut self.exchanges[exchange].violations[asker as usize],
            Culprit::Task(task) => &mut self.tasks[task].violations,
        };
        if violations.add(&title, violation, observer)? {
            observer.conversation(&self.report(culprit))?;
        }
        Ok(())
    }

    fn report(&self, culprit: Culprit) -> Report {
        match culprit {
            Culprit::Session => self.sessions[self.session].report(&self.rules),
            Culprit::Request(exchange, asker) => self.exchanges[exchange].report(&self.rules, asker),
            Culprit::Task(task) => self.tasks[task].report(&self.rules),
        }
    }

    /// A session counts as a conversation only if something is wrong with it, and a task only if it was ever seen.
    pub(super) fn finish(mut self, totals: &mut Totals, observer: &mut dyn Observer) -> Result<(), Halt> {
        let (rules, lists_closed): (&Rules, bool) = (&self.rules, observer.interests().closed_conversations);
        self.sessions.drain(false, |session| match session.report(rules) {
            report if report.ending() == Ending::Closed => Ok(()),
            report => totals.add(report, observer),
        })?;
        self.exchanges.drain(true, |exchange| {
            let is_closed: bool = exchange.best(rules).iter().all(|call| call.part.is_closed(rules));
            exchange.askers(rules).try_for_each(|asker| match exchange.violations[asker as usize].count {
                0 if is_closed && !lists_closed => {
                    totals.count(Ending::Closed, 1);
                    Ok(())
                }
                _ => totals.add(exchange.report(rules, asker), observer),
            })
        })?;
        self.tasks.drain(true, |task| match task.violations.count {
            0 if task.part.is_untouched() => Ok(()),
            0 if !lists_closed && task.part.is_closed(rules) => {
                totals.count(Ending::Closed, 1);
                Ok(())
            }
            _ => totals.add(task.report(rules), observer),
        })?;
        Ok(())
    }
}

/// The likeliest way to read a message.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub(super) is_legal: bool,
    pub(super) sender: Side,
    pub(super) task: Option<Handle>,
    pub(super) round: Option<Handle>,
}

/// Makes each candidate a reading.
fn revise(exchange: &mut Exchange, tried: Vec<Tried>) {
    let put = |calls: &mut Calls, Candidate { position, call, .. }: Candidate| match position {
        Some(position) => calls[position] = call,
        None if call.part.is_untouched() => {}
        None => calls.insert(calls.partition_point(|other| other.asker as u8 <= call.asker as u8), call),
    };
    if let ([calls], 1) = (&mut exchange.readings[..], tried.len()) {
        return tried.into_iter().for_each(|only| put(calls, only.candidate));
    }
    let old: Vec<Calls> = std::mem::take(&mut exchange.readings);
    for Tried { candidate, .. } in tried {
        let mut calls: Calls = old[candidate.reading].clone();
        put(&mut calls, candidate);
        let is_same = |other: &Calls| {
            other.len() == calls.len()
                && other.iter().zip(&calls).all(|(one, other)| {
                    (one.asker, one.line) == (other.asker, other.line) && one.part.is_like(&other.part)
                })
        };
        if !exchange.readings.iter().any(is_same) {
            exchange.readings.push(calls);
        }
    }
}

/// Says what a message is, with the status that it shows.
fn describe(rpc: &Rpc<'_>) -> String {
    let body: Json<'_> = if rpc.method.is_some() { rpc.params } else { rpc.result };
    let places: [&str; 5] =
        ["status", "task.status", "status.state", "task.status.state", "statusUpdate.status.state"];
    let status: Option<&str> = places.iter().find_map(|place| body.follow(place).text());
    let what: String = match (rpc.method, outcome(rpc)) {
        _ if rpc.is_noise => "something that is no JSON-RPC".to_owned(),
        (Some(method), _) => method.to_owned(),
        (None, "error") => {
            rpc.error.get("code").scalar().map_or("an error".to_owned(), |code| format!("error {code}"))
        }
        (None, "result") => "a result".to_owned(),
        (None, _) => "a response".to_owned(),
    };
    status.map_or_else(|| what.clone(), |status| format!("{what} ({status})"))
}
