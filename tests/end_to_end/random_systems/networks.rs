//! Writes random agents that talk over a network, by rules or by blocks.

use fastrand::Rng;

use super::phrases::pick;
use super::timed::{fairness, temporal};

/// What has been written so far, for later lines and the claims to speak of.
#[derive(Default)]
struct Draft {
    lines: Vec<String>,
    /// Each has its receivers.
    messages: Vec<(String, Vec<&'static str>)>,
    actions: Vec<String>,
    facts: Vec<String>,
}

fn link(random: &mut Rng) -> String {
    let words = [
        pick(random, &["fifo", "fifo", "unordered"]),
        pick(random, &["", "", ", lossy"]),
        pick(random, &["", "", "", ", duplicating"]),
        pick(random, &["", "", ", capacity 1", ", capacity 2", ", capacity 2", ", capacity 3"]),
    ];
    words.concat()
}

/// An agent goes through the phases 0 to 2. In rules those are states, and in a block the values of a variable.
struct Party {
    name: &'static str,
    has_block: bool,
    commands: Vec<String>,
}

impl Party {
    fn is_in(&self, phase: usize) -> String {
        if self.has_block { format!("{}.at = {phase}", self.name) } else { format!("{}-{phase}", self.name) }
    }

    fn send(&mut self, random: &mut Rng, draft: &mut Draft, others: &[&'static str], from: usize) {
        let receivers = if others.len() > 1 && random.u32(..4) == 0 {
            others.to_vec()
        } else {
            vec![pick(random, others)]
        };
        let group =
            if receivers.len() > 1 { format!("{{{}}}", receivers.join(", ")) } else { receivers.concat() };
        let (name, to) = (self.name, pick(random, &[from + 1, from + 1, from + 1, from, 0]).min(2));
        // So many messages share a channel that its slots hold numbers.
        let contents = if random.u32(..12) == 0 { 0..9 } else { 0..1 };
        let action = pick(random, &["m", "n"]);
        for content in contents.clone().map(|it| if contents.len() == 1 { random.u32(..2) } else { it }) {
            let message = format!("{name}.{action}({group}, {content})");
            let is_idle = content > 2 && content < 8;
            let guard = format!("{}{}", self.is_in(from), if is_idle { " & alarm & !alarm" } else { "" });
            self.commands.push(match self.has_block {
                true => format!("when {guard} do {message} set at = {to}"),
                false => format!("rule {guard} <-> [{message}] {}", self.is_in(to)),
            });
            draft.actions.push(message.clone());
            draft.messages.push((message, receivers.clone()));
        }
    }

    fn receive(&mut self, random: &mut Rng, draft: &mut Draft, message: &str) {
        let (name, from, to) = (self.name, random.usize(..3), random.usize(..3));
        let guard = pick(random, &["true", "true", &self.is_in(from), &format!("!({})", self.is_in(from))])
            .to_owned();
        let receipt = format!("{name}.receive({message})");
        let reply = format!("{name}.r({})", &message[..1]);
        let replies = self.has_block && random.u32(..3) == 0;
        self.commands.push(match self.has_block {
            true if replies => format!("on {message} if {guard} do {reply} set at = {to}"),
            true => format!("on {message} if {guard} set at = {to}"),
            false if random.u32(..6) == 0 => {
                format!("rule {guard} <-> [{receipt}] ({name}-n := {name}-n + 1)")
            }
            false => format!("rule {guard} <-> [{receipt}] {}", self.is_in(to)),
        });
        draft.actions.push(receipt);
        draft.actions.extend(replies.then_some(reply));
    }

    fn text(&self) -> String {
        let (name, commands) = (self.name, self.commands.join("\n"));
        match self.has_block {
            true => format!("agent {name}\nvar at in 0..2\n{commands}"),
            false => commands,
        }
    }
}

pub fn network(seed: u64) -> String {
    let random = &mut Rng::with_seed(seed);
    let names = &["A", "B", "C"][..pick(random, &[2, 2, 3])];
    let blocks = pick(random, &[0, 0, 1, 3]);
    let party = |(at, &name)| Party { name, has_block: at < blocks, commands: Vec::new() };
    let mut parties = Vec::from_iter(names.iter().enumerate().map(party));
    let mut draft = Draft::default();
    draft.lines.push(format!("agents {}\nactions m, n, r, timeout\nvar alarm", names.join(", ")));
    for Party { name, .. } in parties.iter().filter(|party| !party.has_block) {
        draft.lines.push(format!("states {name}-is, {name}-0, {name}-1, {name}-2\nvar {name}-n in 0..2"));
        draft
            .lines
            .push(format!("rule {name}-is <-> one-of({name}-0, {name}-1, {name}-2)\ninitially {name}-0"));
    }
    draft.lines.push(format!("network {}", link(random)));
    draft.lines.extend((random.u32(..4) == 0).then(|| format!("network {} from A to B", link(random))));
    for party in &mut parties {
        let others = Vec::from_iter(names.iter().copied().filter(|&name| name != party.name));
        (0..random.usize(1..3)).for_each(|from| party.send(random, &mut draft, &others, from));
        draft.facts.extend((0..3).map(|phase| format!("({})", party.is_in(phase))));
    }
    for party in &mut parties {
        let incoming = Vec::from_iter(
            draft.messages.iter().filter(|it| it.1.contains(&party.name)).map(|it| it.0.clone()),
        );
        for message in incoming.iter().filter(|_| random.u32(..5) > 0).collect::<Vec<_>>() {
            party.receive(random, &mut draft, message);
        }
        let guard = pick(random, &[String::new(), format!(" if {}", party.is_in(2))]);
        let named = if random.bool() || incoming.is_empty() {
            String::new()
        } else {
            format!(": {}", pick(random, &incoming))
        };
        draft.lines.extend(
            (!incoming.is_empty() && random.u32(..3) == 0)
                .then(|| format!("drops {}{named}{guard}", party.name)),
        );
    }
    let sent = Vec::from_iter(draft.messages.iter().map(|it| format!("in-flight({})", it.0)));
    if blocks < names.len() && random.u32(..3) == 0 {
        let one = pick(random, &sent);
        let guard = pick(random, &["!in-flight", "start", &one]).to_owned();
        draft.lines.push(format!("rule !alarm & {guard} <-> [timeout] (alarm := true)"));
    }
    let last = &parties[parties.len() - 1];
    let closed = format!("define closed = !({})", last.is_in(1));
    // A `drops` line may read a block's variable, and so comes after it.
    let (drops, head): (Vec<String>, Vec<String>) =
        std::mem::take(&mut draft.lines).into_iter().partition(|it| it.starts_with("drops"));
    let mut lines = [head, parties.iter().map(Party::text).collect(), vec![closed], drops].concat();
    let choices = [&draft.actions[..], &Vec::from_iter(names.iter().map(|&name| name.to_owned()))].concat();
    lines.extend(fairness(random, &choices));
    lines.extend(random.bool().then(|| "fair network".to_owned()));
    draft.facts.extend(["in-flight", "stuck", "closed"].map(str::to_owned));
    let claims =
        claims(random, &[draft.facts, sent].concat(), &choices, &draft.actions, blocks < names.len());
    [lines, claims].concat().join("\n") + "\n"
}

fn claims(
    random: &mut Rng,
    facts: &[String],
    choices: &[String],
    actions: &[String],
    has_rules: bool,
) -> Vec<String> {
    let mut atom = |random: &mut Rng| {
        let fact = match random.u32(..12) {
            0 | 1 => format!("does({})", pick(random, choices)),
            2 => format!("<{}>true", pick(random, actions)),
            3 if has_rules => "start".to_owned(),
            _ => pick(random, facts),
        };
        format!("{}{fact}", pick(random, &["", "", "!"]))
    };
    let mut claims = ["terminates", "deadlock-free", "can-close", "all-received"].map(str::to_owned).to_vec();
    claims.push(format!("reachable({} & {})", pick(random, facts), pick(random, facts)));
    claims.push(format!(
        "{} -> K_{} {}",
        pick(random, facts),
        pick(random, &["A", "B"]),
        pick(random, facts)
    ));
    claims.push(format!(
        "{} -> <({} + step)*>{}",
        pick(random, facts),
        pick(random, actions),
        pick(random, facts)
    ));
    claims.extend(
        (0..6)
            .map(|number| format!("{} -> {}", pick(random, facts), temporal(random, number % 3, &mut atom))),
    );
    claims.into_iter().enumerate().map(|(number, claim)| format!("theorem claim-{number}: {claim}")).collect()
}
