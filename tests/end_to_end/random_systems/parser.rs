//! Reads the part of the language that the generator writes, and panics on the rest.
//!
//! A binder is expanded by reading its body again for each member.

use std::collections::BTreeMap;

use super::system::{Block, Command, Drops, Expr, Link, Move, System};

/// Loosest first. All are read to the left, so the generator brackets a chain of arrows.
const OPERATORS: [&[&str]; 8] = [
    &["<->"],
    &["->"],
    &["|"],
    &["&"],
    &["=", "!=", "<", "<=", ">", ">=", ":="],
    &[".."],
    &["+", "-"],
    &[";", "/", "%", "×"],
];
const COMPARISON: usize = 4;
const RANGE: usize = 5;
const SUM: usize = 6;

pub fn parse(text: &str) -> System {
    let mut parser = Parser { tokens: tokens(text), ..Parser::default() };
    while !parser.peek().is_empty() {
        parser.declaration();
    }
    // Beside a network, the generator begins the name of all that an agent writes with that agent's.
    for name in parser.system.first.keys().filter(|_| !parser.system.links.is_empty()) {
        let writer = name.parts().0.split_once('-').map(|(agent, _)| (name.clone(), vec![agent.to_owned()]));
        parser.system.seers.extend(writer);
    }
    parser.system
}

fn tokens(text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let symbol = ["<->", "->", "<=", ">=", "!=", ":=", ".."].into_iter().find(|s| rest.starts_with(s));
        let length = if first.is_ascii_alphanumeric() {
            rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_').unwrap_or(rest.len())
        } else {
            symbol.map_or(first.len_utf8(), str::len)
        };
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    tokens
}

#[derive(Default)]
struct Parser<'a> {
    tokens: Vec<&'a str>,
    at: usize,
    /// What groups, definitions, bound names and the variables of the current block stand for.
    names: BTreeMap<&'a str, Expr>,
    agents: Vec<Expr>,
    families: BTreeMap<&'a str, Vec<Expr>>,
    system: System,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &'a str {
        self.tokens.get(self.at).unwrap_or(&"")
    }

    fn next(&mut self) -> &'a str {
        self.at += 1;
        self.tokens[self.at - 1]
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.peek() == token;
        self.at += usize::from(found);
        found
    }

    fn expect(&mut self, token: &str) {
        assert!(self.eat(token), "expected {token} before {:?}", &self.tokens[self.at..]);
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> T) -> Vec<T> {
        let mut items = vec![item(self)];
        while self.eat(",") {
            items.push(item(self));
        }
        items
    }

    fn at_binder(&self) -> bool {
        self.tokens.get(self.at + 1) == Some(&"in")
    }

    /// Reads `i in G`, and then `body` once for each member, which it is given.
    fn each<T>(&mut self, body: impl Fn(&mut Self, &Expr) -> T) -> Vec<T> {
        let name = self.next();
        self.expect("in");
        let members = self.members();
        self.eat(":");
        let start = self.at;
        let outer = self.names.clone();
        let instance = |member: &Expr| {
            self.at = start;
            self.names.insert(name, member.clone());
            let instance = body(self, member);
            self.names = outer.clone();
            instance
        };
        members.iter().map(instance).collect()
    }

    fn declaration(&mut self) {
        match self.next() {
            "agents" => self.agents = self.list(Self::agents).concat(),
            "actions" => drop(self.list(Self::next)),
            "atoms" => {
                self.system.atoms = self.list(Self::primary);
                self.system.seers.extend(self.system.atoms.iter().map(|atom| (atom.clone(), Vec::new())));
            }
            "axiom" => {
                let axiom = self.formula();
                self.system.axioms.push(axiom);
            }
            "states" => {
                let states = self.list(|parser| parser.instances(None)).concat();
                self.system.first.extend(states.into_iter().map(|state| (state, Expr::Truth(false))));
            }
            "var" => drop(self.list(|parser| parser.variable(None))),
            "define" => {
                let name = self.next();
                self.expect("=");
                let meaning = self.formula();
                self.system.derived.insert(Expr::name(name), meaning);
            }
            "initially" => {
                for part in self.formula().split("&") {
                    match part.parts() {
                        (":=", [variable, value]) => {
                            self.system.first.insert(variable.clone(), value.clone())
                        }
                        _ => self.system.first.insert(part.clone(), Expr::Truth(true)),
                    };
                }
            }
            "sees" if self.at_binder() => drop(self.each(Self::seen_by)),
            "sees" => {
                let group = self.primary();
                self.expect(":");
                self.seen_by(&group);
            }
            "rule" => self.formula().split("&").into_iter().for_each(|instance| self.rule(instance)),
            "agent" if self.at_binder() => drop(self.each(Self::block)),
            "agent" => {
                let outer = self.names.clone();
                let agent = Expr::name(self.next());
                self.block(&agent);
                self.names = outer;
            }
            "network" => self.network(),
            "drops" => {
                let (agent, message) = (self.next().to_owned(), self.eat(":").then(|| self.primary()));
                let guard = if self.eat("if") { self.formula() } else { Expr::Truth(true) };
                self.system.drops.push(Drops { agent, message, guard });
            }
            "fair" if self.eat("network") => self.system.has_fair_network = true,
            keyword @ ("fair" | "strongly-fair" | "optional") => {
                let constraints = self.formula();
                for choice in constraints.split("&").into_iter().cloned() {
                    match keyword {
                        "optional" => self.system.optional.push(choice),
                        _ => self.system.fair.push((keyword == "strongly-fair", choice)),
                    }
                }
            }
            "theorem" => {
                let label = self.next();
                self.expect(":");
                let claim = self.formula();
                self.system.claims.insert(label.to_owned(), claim);
            }
            other => panic!("no declaration starts with {other}"),
        }
    }

    fn network(&mut self) {
        let words = self.list(|parser| (parser.eat("capacity"), parser.next()).1);
        let link = Link {
            is_fifo: words.contains(&"fifo"),
            loses: words.contains(&"lossy"),
            duplicates: words.contains(&"duplicating"),
            capacity: words.iter().find_map(|word| word.parse().ok()),
        };
        let ends = self.eat("from").then(|| [(); 3].map(|()| self.next().to_owned()));
        self.system.links.insert(ends.map(|[from, _, to]| [to, from]), link);
    }

    fn agents(&mut self) -> Vec<Expr> {
        let name = self.next();
        if !self.eat("=") {
            return vec![Expr::name(name)];
        }
        let members = self.members();
        self.names.insert(name, Expr::apply("{}", members.clone()));
        members
    }

    /// Reads the declaration of a name or a family.
    fn instances(&mut self, owner: Option<&str>) -> Vec<Expr> {
        let name = self.next();
        let head = owner.map_or(name.to_owned(), |owner| format!("{owner}.{name}"));
        self.names.insert(name, Expr::name(&head));
        if !self.eat("(") {
            return vec![Expr::name(&head)];
        }
        let instances = Vec::from_iter(self.members().into_iter().map(|index| Expr::apply(&head, [index])));
        self.expect(")");
        self.families.insert(name, instances.clone());
        instances
    }

    fn variable(&mut self, owner: Option<&str>) {
        let instances = self.instances(owner);
        let range = if self.eat("in") { self.members() } else { vec![Expr::Truth(false), Expr::Truth(true)] };
        let first = if self.eat("=") { self.primary() } else { range[0].clone() };
        for variable in instances {
            self.system.first.insert(variable.clone(), first.clone());
            self.system.ranges.insert(variable.clone(), range.clone());
            self.system.seers.extend(owner.map(|owner| (variable, vec![owner.to_owned()])));
        }
    }

    fn seen_by(&mut self, group: &Expr) {
        for seen in self.list(Self::primary) {
            self.system
                .seers
                .entry(seen)
                .or_default()
                .extend(group.split("{}").into_iter().map(Expr::to_string));
        }
    }

    fn rule(&mut self, rule: &Expr) {
        let ("<->", [left, right]) = rule.parts() else { panic!("{rule} is not an equivalence") };
        for option in right.split("|") {
            let ("[]", [action, effect]) = option.parts() else {
                self.system.first.remove(left);
                self.system.derived.insert(left.clone(), right.clone());
                return;
            };
            self.system.moves.push(Move {
                guard: left.clone(),
                action: action.clone(),
                effect: effect.clone(),
            });
        }
    }

    fn block(&mut self, agent: &Expr) {
        let name = agent.to_string();
        let enforced = self.eat("enforced");
        if self.eat("knows") {
            self.seen_by(agent);
        }
        while self.eat("var") {
            self.list(|parser| parser.variable(Some(&name)));
        }
        let mut commands = Vec::new();
        while ["for", "on", "when"].contains(&self.peek()) {
            commands.extend(self.commands());
        }
        self.system.blocks.insert(name, Block { enforced, commands });
    }

    fn commands(&mut self) -> Vec<Command> {
        if self.eat("for") {
            return self.each(|parser, _| parser.commands()).concat();
        }
        let trigger = self.eat("on").then(|| self.binary(SUM));
        let guard = if self.eat("if") || self.eat("when") { self.formula() } else { Expr::Truth(true) };
        let choice = self.eat("do").then(|| self.binary(SUM));
        let effect = Expr::apply("&", if self.eat("set") { self.list(Self::assignment) } else { Vec::new() });
        let command = Command { trigger, guard, action: None, effect };
        let Some(choice) = choice else { return vec![command] };
        let doing = |action: &Expr| Command { action: Some(action.clone()), ..command.clone() };
        choice.split("+").into_iter().map(doing).collect()
    }

    fn assignment(&mut self) -> Expr {
        let variable = self.primary();
        assert!(self.eat("=") || self.eat(":="));
        Expr::apply(":=", [variable, self.binary(SUM)])
    }

    /// Reads a set, and lists agents in the order of their declaration.
    fn members(&mut self) -> Vec<Expr> {
        let mut members = self.binary(RANGE).parts().1.to_vec();
        members.sort_by_key(|member| self.agents.iter().position(|agent| agent == member));
        members
    }

    fn formula(&mut self) -> Expr {
        self.binary(0)
    }

    fn binary(&mut self, level: usize) -> Expr {
        if level == OPERATORS.len() {
            let operand = self.primary();
            return if self.eat("*") { Expr::apply("*", [operand]) } else { operand };
        }
        if level == COMPARISON
            && let Some(formula) = self.prefixed()
        {
            return formula;
        }
        let mut left = self.binary(level + 1);
        while OPERATORS[level].contains(&self.peek()) {
            left = combine(left, self.next(), self.binary(level + 1));
        }
        left
    }

    fn prefixed(&mut self) -> Option<Expr> {
        let (head, mut operands) = match self.next() {
            "forall" => return Some(Expr::apply("&", self.each(|parser, _| parser.formula()))),
            "exists" => return Some(Expr::apply("|", self.each(|parser, _| parser.formula()))),
            "any" => return Some(Expr::apply("+", self.each(|parser, _| parser.formula()))),
            "!" => ("!", vec![]),
            open @ ("[" | "<") => {
                let head = if open == "[" { "[]" } else { "<>" };
                let program = self.binary(SUM);
                self.expect(&head[1..]);
                (head, vec![program])
            }
            word if word.starts_with("K_") => ("K", vec![self.meaning(&word[2..])]),
            _ => {
                self.at -= 1;
                return None;
            }
        };
        operands.push(self.binary(COMPARISON));
        Some(Expr::apply(head, operands))
    }

    fn meaning(&self, name: &str) -> Expr {
        self.names.get(name).cloned().unwrap_or_else(|| Expr::name(name))
    }

    fn primary(&mut self) -> Expr {
        match self.next() {
            "(" => {
                let inner = self.formula();
                self.expect(")");
                inner
            }
            "{" => {
                let members = self.list(Self::primary);
                self.expect("}");
                Expr::apply("{}", members)
            }
            "true" => Expr::Truth(true),
            "false" => Expr::Truth(false),
            word => word.parse().map_or_else(|_| self.application(word), Expr::Number),
        }
    }

    fn application(&mut self, name: &str) -> Expr {
        let mut meaning = self.meaning(name);
        if self.eat(".") {
            meaning = Expr::name(&format!("{meaning}.{}", self.next()));
        }
        let family = self.families.get(name).cloned();
        if !self.eat("(") {
            return family.map_or(meaning, |instances| Expr::apply("|", instances));
        }
        let operands = match name {
            "count" if self.at_binder() => self.each(|parser, _| parser.formula()),
            "count" => self.primary().parts().1.to_vec(),
            _ => self.list(Self::formula),
        };
        self.expect(")");
        if name == "done" {
            self.system.remembered.insert(operands[0].clone());
        }
        match family {
            Some(instances) if operands[0] == self.meaning("G") => Expr::apply("&", instances),
            _ => Expr::apply(meaning.parts().0, Vec::from_iter(operands.iter().map(unwrapped))),
        }
    }
}

/// A message to a group of one is the message to its member.
fn unwrapped(operand: &Expr) -> Expr {
    match operand.parts() {
        ("{}", [only]) => only.clone(),
        _ => operand.clone(),
    }
}

/// Joins two operands, and works out the result if it is a set.
fn combine(left: Expr, operator: &str, right: Expr) -> Expr {
    let members = match (&left, operator, &right) {
        (Expr::Number(low), "..", Expr::Number(high)) => (*low..=*high).map(Expr::Number).collect(),
        _ => match (left.parts(), operator, right.parts()) {
            (("{}", left), "+", ("{}", right)) => [left, right].concat(),
            (("{}", left), "-", ("{}", right)) => {
                left.iter().filter(|member| !right.contains(member)).cloned().collect()
            }
            _ => return Expr::apply(operator, [left, right]),
        },
    };
    Expr::apply("{}", members)
}
