//! Writes the text of a random system: rules, agent blocks or both, and claims about them.
//!
//! The agents are `M` and the members of `G`, for whom `$` stands until a line is finished.

use fastrand::Rng;

use super::phrases::{Scope, Sort, Variable, WORDS, constant, pick};
use super::timed::{fairness, temporal};

const CLAIM_COUNT: usize = 8;

/// `#` stands for a number.
const ACTIONS_OF_M: [&str; 5] = ["M.tell(G)", "M.put(G, #)", "M.ask($)", "M.lend($, #)", "M.work"];
const ACTIONS_OF_MEMBERS: [&str; 4] = ["$.ack(M)", "$.give(M, #)", "$.pass(G - {$})", "$.rest"];

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Rules,
    /// The variables that are declared at the top for the blocks to set.
    Shared,
    /// The block of `M` or of `$`.
    Block(&'static str),
    Claims,
}

struct Declared {
    variable: Variable,
    place: Place,
    /// Who sees it, if not everyone.
    seer: Option<&'static str>,
}

/// An action that some move or command has.
#[derive(Clone)]
struct Sent {
    form: &'static str,
    /// A value that `#` can have.
    content: u32,
}

impl Sent {
    fn text(&self) -> String {
        self.form.replace('#', &self.content.to_string())
    }
}

struct Generator {
    random: Rng,
    has_rules: bool,
    /// `M`, `$`, both or neither.
    blocks: Vec<&'static str>,
    /// Whether only its own member sees `waiting` and `served`.
    is_discreet: bool,
    carelessness: u32,
    declared: Vec<Declared>,
    initially: Vec<String>,
    sent: Vec<Sent>,
    lines: Vec<String>,
}

pub fn system(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let blocks = match seed % 3 {
        0 => vec![],
        1 => vec!["M", "$"],
        _ => pick(&mut random, &[vec!["M"], vec!["$"], vec!["M", "$"]]),
    };
    let generator = Generator {
        has_rules: seed % 3 != 1,
        blocks,
        is_discreet: random.bool(),
        carelessness: pick(&mut random, &[0, 0, 40]),
        declared: Vec::new(),
        initially: Vec::new(),
        sent: Vec::new(),
        lines: Vec::new(),
        random,
    };
    generator.write()
}

/// Puts `binder` before `text` if that speaks of a member.
fn bind(binder: &str, text: &str) -> String {
    if text.contains('$') { format!("{binder} i in G: {}", text.replace('$', "i")) } else { text.to_owned() }
}

impl Generator {
    fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    fn line(&mut self, text: impl Into<String>) {
        self.lines.push(text.into());
    }

    fn write(mut self) -> String {
        let third = if self.blocks.is_empty() && self.chance(20) { ", c3" } else { "" };
        self.line(format!("agents M, G = {{c1, c2{third}}}"));
        self.line("actions tell, put, ask, lend, work, ack, give, pass, rest, tick, not-understood");
        self.choose_variables();
        if !self.blocks.is_empty() {
            self.declare(Place::Shared);
        }
        if self.has_rules {
            self.protocol();
        } else {
            self.line("atoms p, q");
            let axiom = pick(&mut self.random, &["p -> q", "p | q", "!(p & q)", "p <-> !q", "p | !p"]);
            self.line(format!("axiom {axiom}"));
        }
        self.write_blocks();
        let choices = self.choices();
        self.lines.extend(fairness(&mut self.random, &choices));
        self.claims();
        self.lines.join("\n") + "\n"
    }

    /// Gives each place a number, and shares out a few more variables.
    fn choose_variables(&mut self) {
        let mut places = Vec::from_iter(self.blocks.iter().map(|agent| Place::Block(agent)));
        places.extend(self.has_rules.then_some(Place::Rules));
        let number =
            |random: &mut Rng| Sort::Number { low: pick(random, &[0, 0, 0, 1]), high: random.u32(2..4) };
        let mut chosen = Vec::new();
        for (name, &place) in ["x", "y", "z"].into_iter().zip(&places) {
            chosen.push((name, number(&mut self.random), false, place));
        }
        if !self.blocks.is_empty() && self.chance(60) {
            places.push(Place::Shared);
        }
        let others = [
            ("key", number(&mut self.random), false),
            ("score", Sort::Number { low: 0, high: 1 }, true),
            ("last", Sort::Member, false),
            ("boss", Sort::Agent, false),
            ("light", Sort::Word, self.chance(25)),
            ("flag", Sort::Boolean, self.chance(40)),
        ];
        for (name, sort, is_family) in others {
            if self.chance(50) {
                chosen.push((name, sort, is_family, pick(&mut self.random, &places)));
            }
        }
        for (name, sort, is_family, place) in chosen {
            let seer = match place {
                Place::Block(agent) => Some(agent),
                _ => pick(&mut self.random, &[None, None, None, Some("M"), Some("$")]),
            };
            let variable = Variable { name: name.to_owned(), sort, is_family, is_writable: false };
            self.declared.push(Declared { variable, place, seer });
        }
    }

    /// Writes the variables of `place`, and who sees them.
    fn declare(&mut self, place: Place) {
        let indent = if matches!(place, Place::Block(_)) { "  " } else { "" };
        for Declared { variable, seer, .. } in self.declared.iter().filter(|it| it.place == place) {
            let name = &variable.name;
            let range = match variable.sort {
                Sort::Number { low, high } => format!(" in {low}..{high}"),
                Sort::Member => " in G".to_owned(),
                Sort::Agent => " in G + {M}".to_owned(),
                Sort::Word => format!(" in {{{}}}", WORDS.join(", ")),
                Sort::Boolean => String::new(),
            };
            let family = if variable.is_family { "(G)" } else { "" };
            let mut text = format!("{indent}var {name}{family}{range}");
            let first = constant(&mut self.random, variable.sort);
            match self.random.u32(..5) {
                0 | 1 => text += &format!(" = {first}"),
                2 if place == Place::Rules && !variable.is_family => {
                    self.initially.push(format!("{name} := {first}"))
                }
                _ => {}
            }
            self.lines.push(text);
            match (place, seer, variable.is_family) {
                (Place::Block(_), ..) | (_, None, _) => {}
                (_, Some("M"), false) => self.lines.push(format!("sees M: {name}")),
                (_, Some(_), false) => self.lines.push(format!("sees {{c1, c2}}: {name}")),
                (_, Some(_), true) => self.lines.push(format!("sees i in G: {name}(i)")),
            }
        }
    }

    fn scope(&mut self, place: Place) -> Scope {
        let mut variables = Vec::new();
        for Declared { variable, place: home, seer } in &self.declared {
            let is_writable = *home == place || (*home == Place::Shared && place != Place::Rules);
            let is_readable = match place {
                Place::Block(agent) => {
                    *home == place || seer.is_none() || (*seer == Some(agent) && !variable.is_family)
                }
                _ => *home == place || place == Place::Claims,
            };
            let name = match home {
                Place::Block(agent) if place == Place::Claims => format!("{agent}.{}", variable.name),
                _ => variable.name.clone(),
            };
            variables.extend(is_readable.then_some(Variable { name, is_writable, ..*variable }));
        }
        let (facts, families): (&[&str], &[&str]) = match place {
            Place::Block("M") if !self.has_rules => (&["p"], &[]),
            Place::Block(_) if !self.has_rules => (&["q"], &[]),
            _ if !self.has_rules => (&["p", "q"], &[]),
            Place::Block("M") if self.is_discreet => (&["open", "busy", "seen($)"], &["seen"]),
            // `i` and not `$`, which a `count` would bind to the other members too.
            Place::Block(_) if self.is_discreet => (&["open", "busy", "waiting(i)", "served(i)"], &["seen"]),
            Place::Block(_) => (&["open", "busy", "waiting($)", "served($)"], &["seen"]),
            _ => (
                &["start", "open", "busy", "closed", "waiting($)", "served", "seen($)", "seen(G)", "mark(1)"],
                &["seen", "waiting"],
            ),
        };
        Scope {
            random: self.random.fork(),
            variables,
            facts: facts.iter().map(|fact| fact.to_string()).collect(),
            families: families.to_vec(),
            content: None,
            carelessness: self.carelessness,
        }
    }

    /// Fills in an action. It is recorded unless the command may stand for no case at all.
    fn action(&mut self, form: &'static str, scope: &mut Scope) -> String {
        let (argument, content) = match scope.variable(|it| !it.is_family) {
            Some(Variable { name, sort: Sort::Number { low, high }, .. }) => {
                (name, self.random.u32(low..=high))
            }
            _ => ("1".to_owned(), 1),
        };
        if scope.content.is_none() {
            self.sent.push(Sent { form, content });
        }
        let action = form.replace('#', scope.content.unwrap_or(&argument));
        if form.starts_with('M') { action.replace('$', &scope.member()) } else { action }
    }

    fn protocol(&mut self) {
        self.line("states talk, open, busy, closed, task(G), waiting(G), served(G), seen(G), mark(0..2)");
        self.declare(Place::Rules);
        if self.is_discreet {
            self.line("sees i in G: waiting(i)");
            self.line("sees i in G: served(i)");
        }
        if self.chance(40) {
            let first = pick(&mut self.random, &["open", "busy & seen(c1)", "open & waiting(G)"]);
            self.initially.push(first.to_owned());
        }
        if !self.initially.is_empty() {
            self.line(format!("initially {}", self.initially.join(" & ")));
        }
        self.line("rule talk <-> one-of(open, busy, closed)");
        self.line("rule forall i in G: task(i) <-> one-of(waiting(i), served(i))");
        // A random first move often has a false guard, or a performer whose block never makes it.
        self.line("rule start <-> [tick] (open & mark(0))");
        for _ in 0..self.random.usize(3..7) {
            let mut scope = self.scope(Place::Rules);
            let phase = pick(&mut self.random, &["start", "open", "open", "busy", "!closed", "!closed"]);
            let mut guards = vec![phase.to_owned()];
            if self.chance(40) {
                guards.push(scope.condition(1));
            }
            if self.chance(15) {
                scope.partial_condition(&mut guards);
            }
            let count = pick(&mut self.random, &[1, 1, 2]);
            let moves = Vec::from_iter((0..count).map(|_| self.one_move(&mut scope, &mut guards)));
            self.random.shuffle(&mut guards);
            let rule = bind("forall", &format!("{} <-> {}", guards.join(" & "), moves.join(" | ")));
            self.line(format!("rule {rule}"));
        }
    }

    fn one_move(&mut self, scope: &mut Scope, guards: &mut Vec<String>) -> String {
        let form = pick(&mut self.random, &[&ACTIONS_OF_M[..], &ACTIONS_OF_MEMBERS, &["tick"]].concat());
        let action = self.action(form, scope);
        let mut effect = vec![pick(&mut self.random, &["open", "open", "busy", "busy", "closed"]).to_owned()];
        match (
            self.random.u32(..10),
            scope.variable(|it| matches!(it.sort, Sort::Number { .. }) && !it.is_family),
        ) {
            (0..3, _) => {
                effect.push(pick(&mut self.random, &["waiting($)", "served($)", "!task($)"]).to_owned())
            }
            (3 | 4, _) => effect.push(format!("seen({})", scope.index(guards))),
            (5, _) => effect = vec![format!("!seen({})", scope.index(guards))],
            (6, Some(Variable { name, .. })) => {
                scope.precaution(format!("{name} < 3"), guards);
                effect.push(format!("mark({name})"));
            }
            _ => {}
        }
        effect.extend(scope.assignments(":=", guards));
        format!("[{action}] ({})", effect.join(" & "))
    }

    /// The blocks take turns, so that each can answer what the other has been given to send.
    fn write_blocks(&mut self) {
        let mut commands = vec![Vec::new(); self.blocks.len()];
        for _ in 0..self.random.usize(3..6) {
            for (agent, commands) in self.blocks.clone().into_iter().zip(&mut commands) {
                let command = self.command(agent);
                commands.push(if agent == "M" { bind("for", &command) } else { command.replace('$', "i") });
            }
        }
        for (agent, commands) in self.blocks.clone().into_iter().zip(commands) {
            let (heading, atom) = if agent == "M" { ("M", "p") } else { ("i in G", "q") };
            // Through `start`, a shared variable would let one receiver decide what another may reply.
            let enforced = if self.has_rules && !self.shares() && self.chance(50) { " enforced" } else { "" };
            self.line(format!("agent {heading}{enforced}"));
            if !self.has_rules {
                self.line(format!("  knows {atom}"));
            }
            self.declare(Place::Block(agent));
            self.lines.extend(commands.iter().map(|command| format!("  {command}")));
        }
    }

    fn command(&mut self, agent: &'static str) -> String {
        let mut scope = self.scope(Place::Block(agent));
        let trigger = self.trigger(agent, &mut scope);
        let mut guards = Vec::new();
        if self.chance(if trigger.is_some() { 35 } else { 50 }) {
            guards.push(scope.condition(1));
        }
        if trigger.is_none() && self.chance(15) {
            scope.partial_condition(&mut guards);
        }
        // Shared variables get their first values from `initially` alone.
        if trigger.as_deref() == Some("start") {
            scope.variables.retain(|it| !self.is_shared(it));
        }
        let mut precautions = Vec::new();
        let assignments = scope.assignments(pick(&mut self.random, &["=", ":="]), &mut precautions);
        guards.extend(precautions);
        self.random.shuffle(&mut guards);
        let guard = guards.join(" & ");
        let mut text = match &trigger {
            Some(trigger) if guards.is_empty() => format!("on {trigger}"),
            Some(trigger) => format!("on {trigger} if {guard}"),
            None if guards.is_empty() => format!("when {}", scope.condition(0)),
            None => format!("when {guard}"),
        };
        if trigger.is_some_and(|trigger| trigger.starts_with("illegal")) && self.chance(60) {
            text += if agent == "M" { " do M.not-understood($)" } else { " do $.not-understood(M)" };
        } else if assignments.is_empty() || self.chance(75) {
            let count = pick(&mut self.random, &[1, 1, 1, 2]);
            let choice = Vec::from_iter((0..count).map(|_| self.reply(agent, &mut scope)));
            text += &format!(" do {}", choice.join(" + "));
        }
        if !assignments.is_empty() {
            text += &format!(" set {}", assignments.join(", "));
        }
        text
    }

    fn shares(&self) -> bool {
        self.declared.iter().any(|it| it.place == Place::Shared)
    }

    fn is_shared(&self, variable: &Variable) -> bool {
        self.declared.iter().any(|it| it.variable.name == variable.name && it.place == Place::Shared)
    }

    /// Returns `None` for a `when` command.
    fn trigger(&mut self, agent: &str, scope: &mut Scope) -> Option<String> {
        let is_heard = |sent: &&Sent| sent.form.contains('(') && sent.form.contains("(M") == (agent == "M");
        let heard = Vec::from_iter(self.sent.iter().filter(is_heard).cloned());
        let bare = |sent: &Sent| sent.form.split(['.', '(']).nth(1).unwrap().to_owned();
        Some(match self.random.u32(..10) {
            0 => "start".to_owned(),
            1 | 2 if self.has_rules => format!("illegal({})", if agent == "M" { "$" } else { "M" }),
            kind @ 2..8 if !heard.is_empty() => match pick(&mut self.random, &heard) {
                sent if sent.form.contains('#') && self.chance(60) => {
                    scope.content = Some("k");
                    sent.form.replace('#', "k")
                }
                sent if kind == 3 => format!("{} + {}", bare(&sent), bare(&pick(&mut self.random, &heard))),
                sent if kind == 4 || bare(&sent) == "pass" => bare(&sent),
                sent => sent.text(),
            },
            _ => return None,
        })
    }

    /// Under rules, it prefers an action that may be legal.
    fn reply(&mut self, agent: &str, scope: &mut Scope) -> String {
        let mut forms =
            Vec::from_iter(self.sent.iter().map(|sent| sent.form).filter(|it| it.starts_with(agent)));
        if forms.is_empty() || !self.has_rules || self.chance(20) {
            forms = if agent == "M" { ACTIONS_OF_M.to_vec() } else { ACTIONS_OF_MEMBERS.to_vec() };
        }
        let form = pick(&mut self.random, &forms);
        self.action(form, scope)
    }

    fn claims(&mut self) {
        let mut scope = self.scope(Place::Claims);
        let plain_facts = scope.facts.clone();
        if !self.has_rules {
            let closed = format!("{} | {}", self.anchor(), scope.condition(0));
            self.line(format!("define closed = {}", bind("forall", &closed)));
        }
        if let Some(sent) = self.random.choice(self.sent.clone()) {
            scope.facts.push(format!("done({})", sent.text().replace('$', "c1")));
        }
        for sent in self.sent.clone() {
            if self.blocks.iter().any(|agent| sent.form.starts_with(agent)) && self.chance(40) {
                let form = if self.has_rules && self.chance(50) { "legal" } else { "due" };
                scope.facts.push(format!("{form}({})", sent.text()));
            }
        }
        let may_conform = self.has_rules && !self.blocks.is_empty() && !self.shares();
        for at in 0..CLAIM_COUNT {
            let claim = match at {
                0 => pick(&mut self.random, &["terminates", "deadlock-free", "can-close"]).to_owned(),
                1 if may_conform => {
                    format!("conforms({})", pick(&mut self.random, &self.blocks).replace('$', "c1"))
                }
                // No `done`, on which a later state where `start` holds may differ from the first.
                2 => {
                    let facts = std::mem::replace(&mut scope.facts, plain_facts.clone());
                    let goal = format!("{} & {}", self.anchor(), scope.condition(1));
                    scope.facts = facts;
                    format!("reachable({})", bind("exists", &goal))
                }
                _ => {
                    let mut premise = self.anchor();
                    if self.chance(30) {
                        premise += &format!(" & {}", scope.condition(1));
                    }
                    bind("forall", &format!("{premise} -> {}", self.conclusion(&mut scope)))
                }
            };
            self.line(format!("theorem claim-{at}: {claim}"));
        }
    }

    /// Returns a condition on a state or a variable, which makes a claim one about the system.
    fn anchor(&mut self) -> String {
        let mut scope = self.scope(Place::Claims);
        scope.facts.retain(|_| self.has_rules);
        scope.condition(0)
    }

    /// Returns the actions that have been written, and their performers.
    fn choices(&self) -> Vec<String> {
        let performers = self.sent.iter().filter_map(|sent| Some(sent.form.split_once('.')?.0.to_owned()));
        self.sent
            .iter()
            .filter(|sent| !sent.form.contains("G - "))
            .map(Sent::text)
            .chain(performers)
            .collect()
    }

    fn conclusion(&mut self, scope: &mut Scope) -> String {
        if self.chance(40) {
            return self.modal(scope, 2);
        }
        let (mut random, choices) = (self.random.fork(), self.choices());
        let size = random.u32(1..4);
        temporal(&mut random, size, &mut |random| match random.choice(&choices) {
            Some(choice) if random.u32(..5) == 0 => format!("does({choice})"),
            _ => format!("({})", self.modal(scope, random.u32(..2))),
        })
    }

    fn modal(&mut self, scope: &mut Scope, depth: u32) -> String {
        if depth == 0 {
            return scope.condition(1);
        }
        let operand = self.modal(scope, depth - 1);
        match self.random.u32(..8) {
            0 | 1 => format!("[{}]({operand})", self.program(1)),
            2 => format!("<{}>({operand})", self.program(1)),
            3 | 4 => format!("K_{} ({operand})", pick(&mut self.random, &["M", "$"])),
            5 => format!("(!({operand}) | {})", scope.condition(0)),
            _ => operand,
        }
    }

    fn program(&mut self, depth: u32) -> String {
        match self.random.u32(..8) {
            0 if depth > 0 => format!("{} + {}", self.program(0), self.program(0)),
            1 if depth > 0 => format!("{}; {}", self.program(0), self.program(0)),
            2 if depth > 0 => format!("({})*", self.program(0)),
            3.. if !self.sent.is_empty() && self.chance(70) => pick(&mut self.random, &self.sent).text(),
            _ => "step".to_owned(),
        }
    }
}
