//! Writes predicates in the user's notation.

use anml_elaborate::parametric::{Lifted, Rank, Word};
use anml_kernel::deep;
use anml_kernel::parametric::{Command, Count, Form, Member, Predicate, Predicates, Threshold};
use indexmap::IndexMap;

const LETTERS: [&str; 6] = ["i", "j", "k", "l", "u", "v"];

/// How tightly a text holds together, from the loosest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Row {
    Quantifier,
    Implication,
    Disjunction,
    Conjunction,
    Comparison,
    Atom,
}

struct Text(String, Row);

impl Text {
    fn within(self, row: Row) -> String {
        if self.1 >= row { self.0 } else { format!("({})", self.0) }
    }
}

pub struct Speller<'a> {
    pub predicates: Predicates,
    lifted: &'a Lifted,
    /// The members in scope, from the outermost.
    names: IndexMap<Member, String>,
    /// No predicate has a named member from this one up.
    fresh: u32,
}

impl<'a> Speller<'a> {
    pub fn new(lifted: &'a Lifted) -> Self {
        Self { predicates: lifted.predicates.clone(), lifted, names: IndexMap::new(), fresh: u32::MAX / 2 }
    }

    /// From now on these are the members in scope. Returns their names.
    pub fn name(&mut self, members: &[Member]) -> Vec<String> {
        self.names.clear();
        members.iter().map(|&member| self.enter(member)).collect()
    }

    fn enter(&mut self, member: Member) -> String {
        let position: usize = self.names.len();
        let name: String =
            LETTERS.get(position).map_or_else(|| format!("i{position}"), |&letter| letter.to_owned());
        self.names.entry(member).or_insert(name).clone()
    }

    pub fn formula(&mut self, predicate: Predicate) -> String {
        self.text(predicate).0
    }

    /// Writes a formula that may stand before `->` or `|`.
    pub fn premise(&mut self, predicate: Predicate) -> String {
        self.text(predicate).within(Row::Disjunction)
    }

    /// Writes the moves of a command that satisfy a condition, as a program.
    pub fn moves(&mut self, command: usize, condition: Predicate) -> String {
        let (Command { parameters, guard, .. }, name) =
            (&self.lifted.problem.template.commands[command], &self.lifted.moves[command]);
        let (height, given): (usize, Vec<Predicate>) = (self.names.len(), self.predicates.conjuncts(*guard));
        let mut tests: Vec<Predicate> = self.predicates.conjuncts(condition);
        tests.retain(|test| !given.contains(test));
        let (mut members, mut bound): (Vec<Member>, Vec<String>) = Default::default();
        for parameter in (0..*parameters).map(Member::Parameter) {
            let named: Option<Member> = tests.iter().find_map(|&test| match *self.predicates.form(test) {
                Form::Same(named @ Member::Named(_), other) if other == parameter && !test.is_negated() => {
                    Some(named)
                }
                _ => None,
            });
            members.push(named.unwrap_or_else(|| self.fresh_member()));
            bound.extend(named.is_none().then(|| self.enter(members[members.len() - 1])));
        }
        let test: Predicate = self.predicates.all(tests);
        let value =
            |member: Member| if let Member::Parameter(at) = member { members[at as usize] } else { member };
        let test: Predicate = self.predicates.substitute(test, &value);
        let mut text: String = name.text.filled(|gap| self.enter(members[name.parameters[gap] as usize]));
        if test != Predicate::TRUE {
            text = format!("({})?; {text}", self.formula(test));
        }
        self.names.truncate(height);
        if bound.is_empty() {
            text
        } else {
            format!("(any {} in {}: {text})", bound.join(", "), self.lifted.group)
        }
    }

    /// Writes the operand of `rank`.
    pub fn ranking(&mut self, ranks: &[&Rank]) -> String {
        let each: Vec<String> = ranks.iter().map(|rank| self.rank(rank)).collect();
        match each.join(" then ") {
            text if text.is_empty() => "rank()".to_owned(),
            text if text.starts_with('(') => format!("rank{text}"),
            text => format!("rank {text}"),
        }
    }

    fn rank(&mut self, Rank { levels }: &Rank) -> String {
        let places: u32 = levels.iter().map(|&level| self.predicates.extent(level).places).max().unwrap_or(0);
        let (height, members): (usize, Vec<Member>) =
            (self.names.len(), (0..places).map(|_| self.fresh_member()).collect());
        let names: Vec<String> = members.iter().map(|&member| self.enter(member)).collect();
        let level = |&level: &Predicate| {
            let level: Predicate = self.predicates.at(level, &members);
            self.text(level).within(Row::Implication)
        };
        let levels: String = Vec::from_iter(levels.iter().map(level)).join(", ");
        self.names.truncate(height);
        if places == 0 {
            format!("({levels})")
        } else {
            format!("for {} in {}: ({levels})", names.join(", "), self.lifted.group)
        }
    }

    fn fresh_member(&mut self) -> Member {
        self.fresh += 1;
        Member::Named(self.fresh)
    }

    fn text(&mut self, predicate: Predicate) -> Text {
        deep(|| match (self.word(predicate), self.predicates.form(predicate).clone()) {
            (Some(word), _) => word,
            (None, Form::True) => Text((!predicate.is_negated()).to_string(), Row::Atom),
            (None, Form::Same(one, other)) => {
                let sign: &str = if predicate.is_negated() { "!=" } else { "=" };
                Text(format!("{} {sign} {}", self.enter(one), self.enter(other)), Row::Comparison)
            }
            (None, Form::And(_)) if predicate.is_negated() => self.denial(!predicate, Vec::new()),
            (None, Form::And(operands)) => self.joined(&operands, " & ", Row::Conjunction),
            (None, Form::AtLeast(_)) => self.count(predicate),
            (None, Form::Bit(..)) => unreachable!("every bit is a word"),
        })
    }

    fn word(&mut self, predicate: Predicate) -> Option<Text> {
        let members: Vec<Member> = self.predicates.members(predicate).into_iter().collect();
        let weight: u32 = self.predicates.extent(predicate).weight;
        for Word { predicate: named, text, denial, .. } in &self.lifted.words {
            let arity: u32 = text.arity() as u32;
            if self.predicates.extent(*named).weight != weight || (arity as usize) < members.len() {
                continue;
            }
            for choice in 0..members.len().pow(arity) {
                let tuple: Vec<Member> =
                    (0..arity).map(|at| members[choice / members.len().pow(at) % members.len()]).collect();
                let instance: Predicate = self.predicates.at(*named, &tuple);
                if instance.unsigned() == predicate.unsigned() {
                    let phrase = denial.as_ref().filter(|_| instance != predicate).unwrap_or(text);
                    let filled: String = phrase.filled(|place| self.enter(tuple[place]));
                    return Some(match denial {
                        Some(_) => Text(filled, Row::Comparison),
                        None => Text(
                            format!("{}{filled}", if instance == predicate { "" } else { "!" }),
                            Row::Atom,
                        ),
                    });
                }
            }
        }
        None
    }

    fn joined(&mut self, operands: &[Predicate], sign: &str, row: Row) -> Text {
        if let [only] = *operands {
            return self.text(only);
        }
        let each: Vec<String> = operands.iter().map(|&operand| self.text(operand).within(row)).collect();
        Text(each.join(sign), row)
    }

    /// Lists the conjuncts, but leaves whole those that have a name.
    fn conjuncts(&mut self, predicate: Predicate) -> Vec<Predicate> {
        match self.predicates.form(predicate).clone() {
            Form::And(operands) if !predicate.is_negated() && self.word(predicate).is_none() => {
                operands.iter().flat_map(|&operand| deep(|| self.conjuncts(operand))).collect()
            }
            _ => vec![predicate],
        }
    }

    /// Writes that a predicate never holds, as an implication. An `exists` in it becomes a `forall` around it all.
    fn denial(&mut self, denied: Predicate, mut bound: Vec<String>) -> Text {
        let mut parts: Vec<Predicate> = self.conjuncts(denied);
        let is_open = |&part: &Predicate| {
            self.predicates.as_count(part).is_some_and(|it| it.threshold == Threshold::ONE)
        };
        let open: Vec<usize> = (0..parts.len()).filter(|&at| is_open(&parts[at])).collect();
        if let Some(at) = open.into_iter().find(|&at| self.word(parts[at]).is_none()) {
            let (height, member) = (self.names.len(), self.fresh_member());
            let body: Predicate = self.predicates.as_count(parts[at]).expect("it is a count").body;
            parts[at] = self.predicates.open(body, member);
            bound.push(self.enter(member));
            let denied: Predicate = self.predicates.all(parts);
            let text: Text = self.denial(denied, bound);
            self.names.truncate(height);
            return text;
        }
        let is_apart = |this: &Self, part: Predicate| matches!(this.predicates.form(part), Form::Same(..));
        let (mut premises, mut conclusions): (Vec<Predicate>, Vec<Predicate>) = Default::default();
        for part in parts {
            let is_denial: bool =
                self.word(part).map_or(part.is_negated() || is_apart(self, part), |it| it.0.starts_with('!'));
            if is_denial { conclusions.push(!part) } else { premises.push(part) }
        }
        if conclusions.is_empty() {
            conclusions.extend(premises.pop().map(|last| !last));
        }
        let mut text: Text = self.joined(&conclusions, " | ", Row::Disjunction);
        if !premises.is_empty() {
            let premise: String = self.joined(&premises, " & ", Row::Conjunction).within(Row::Disjunction);
            text = Text(
                format!("{premise} -> {}", text.0),
                if text.1 == Row::Quantifier { text.1 } else { Row::Implication },
            );
        }
        if bound.is_empty() {
            text
        } else {
            Text(format!("forall {} in {}: {}", bound.join(", "), self.lifted.group, text.0), Row::Quantifier)
        }
    }

    fn count(&mut self, predicate: Predicate) -> Text {
        let Count { threshold, body } = self.predicates.as_count(predicate).expect("it is a count");
        if threshold == Threshold::ALL {
            return self.denial(!predicate, Vec::new());
        }
        // Of the two readings, the one that counts no negation is the plainer.
        let is_denied: bool = threshold != Threshold::ONE
            && (threshold.complement().parts()[0] == 0 || body.is_negated() && threshold.parts()[0] != 0);
        let (threshold, body) = if is_denied { (threshold.complement(), !body) } else { (threshold, body) };
        let (height, member) = (self.names.len(), self.fresh_member());
        let (name, instance) = (self.enter(member), self.predicates.open(body, member));
        let (group, inner): (&str, String) = (&self.lifted.group, self.text(instance).0);
        self.names.truncate(height);
        if threshold == Threshold::ONE {
            return Text(format!("exists {name} in {group}: {inner}"), Row::Quantifier);
        }
        let some: Predicate = self.predicates.at_least(Count { threshold: Threshold::ONE, body });
        let counted: String = match self.word(some) {
            _ if body == Predicate::TRUE => format!("size({group})"),
            Some(Text(family, _)) if !family.starts_with('!') => format!("count({family})"),
            _ => format!("count({name} in {group}: {inner})"),
        };
        Text(
            format!("{counted} {} {}", if is_denied { "<" } else { ">=" }, self.number(threshold)),
            Row::Comparison,
        )
    }

    fn number(&self, threshold: Threshold) -> String {
        let ([slope, offset, divisor], name) = (threshold.parts(), &self.lifted.parameter);
        let offset: i64 = offset + slope * self.lifted.surplus;
        let plus = |text: String, number: i64| match number {
            0 => text,
            _ => format!("{text} {} {}", if number > 0 { '+' } else { '-' }, number.abs()),
        };
        let multiple: String = if slope == 1 { name.clone() } else { format!("times({slope}, {name})") };
        match (slope, divisor, offset.rem_euclid(divisor)) {
            (0, ..) => offset.to_string(),
            (_, 1, _) => plus(multiple, offset),
            (_, _, 0) => plus(format!("{multiple} / {divisor}"), offset / divisor),
            _ => format!("({}) / {divisor}", plus(multiple, offset)),
        }
    }
}
