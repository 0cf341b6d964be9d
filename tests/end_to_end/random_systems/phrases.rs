//! Writes random terms, conditions and assignments over what may be read in one place of a system.
//!
//! `$` stands for a member of `G`, which the rule, command or claim around the phrase binds.

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
pub enum Sort {
    Number {
        low: u32,
        high: u32,
    },
    Member,
    /// A member or `M`, so that it may be out of range as an index.
    Agent,
    Word,
    Boolean,
}

pub const WORDS: [&str; 3] = ["red", "amber", "green"];

#[derive(Clone)]
pub struct Variable {
    /// As it is written in this place, without an index.
    pub name: String,
    pub sort: Sort,
    pub is_family: bool,
    pub is_writable: bool,
}

/// What one place may read and write. It always has a number to read.
pub struct Scope {
    pub random: Rng,
    pub variables: Vec<Variable>,
    /// States, atoms and the like.
    pub facts: Vec<String>,
    /// The families of states that may be read whole.
    pub families: Vec<&'static str>,
    /// The number that a trigger binds.
    pub content: Option<&'static str>,
    /// How often, in percent, a precaution against an error is left out.
    pub carelessness: u32,
}

pub fn pick<T: Clone>(random: &mut Rng, options: &[T]) -> T {
    options[random.usize(..options.len())].clone()
}

pub fn constant(random: &mut Rng, sort: Sort) -> String {
    match sort {
        Sort::Number { low, high } => random.u32(low..=high).to_string(),
        Sort::Member => pick(random, &["c1", "c2"]).to_owned(),
        Sort::Agent => pick(random, &["M", "c1", "c2"]).to_owned(),
        Sort::Word => pick(random, &WORDS).to_owned(),
        Sort::Boolean => random.bool().to_string(),
    }
}

impl Scope {
    pub fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    pub fn variable(&mut self, fits: impl Fn(&Variable) -> bool) -> Option<Variable> {
        self.random.choice(Vec::from_iter(self.variables.iter().filter(|variable| fits(variable)))).cloned()
    }

    /// Returns `$`, or a variable that is always in `G`.
    pub fn member(&mut self) -> String {
        match self.variable(|it| it.sort == Sort::Member && !it.is_family) {
            Some(variable) if self.chance(50) => variable.name,
            _ => "$".to_owned(),
        }
    }

    /// Returns a member, or a variable that may be `M`. What keeps that one in `G` is added to `guards`.
    pub fn index(&mut self, guards: &mut Vec<String>) -> String {
        match self.variable(|it| it.sort == Sort::Agent && !it.is_family) {
            Some(variable) if self.chance(50) => {
                self.precaution(format!("{} != M", variable.name), guards);
                variable.name
            }
            _ => self.member(),
        }
    }

    pub fn precaution(&mut self, guard: String, guards: &mut Vec<String>) {
        if !self.chance(self.carelessness) {
            guards.push(guard);
        }
    }

    fn read(&mut self, variable: &Variable) -> String {
        if variable.is_family {
            format!("{}({})", variable.name, self.member())
        } else {
            variable.name.clone()
        }
    }

    fn number_variable(&mut self) -> String {
        let variable = self.variable(|it| matches!(it.sort, Sort::Number { .. })).unwrap();
        self.read(&variable)
    }

    /// Returns a number that depends on the state, so that no comparison is settled when the file is read.
    fn term(&mut self, depth: u32) -> String {
        if depth == 0 {
            return self.number_variable();
        }
        let term = self.term(depth - 1);
        let bracketed = if depth > 1 { format!("({term})") } else { term.clone() };
        match self.random.u32(..12) {
            0 | 1 => format!("{term} + {}", self.operand()),
            2 | 3 => format!("{term} - {}", self.operand()),
            4 => format!("{bracketed} / {}", self.random.u32(2..4)),
            5 => format!("{bracketed} % {}", self.random.u32(2..4)),
            6 => format!("{} + {bracketed} × {}", self.operand(), self.operand()),
            7 => format!("times({term}, {})", self.operand()),
            8 => format!("count(j in G: {})", self.condition(0).replace('$', "j")),
            9 if !self.families.is_empty() => format!("count({})", pick(&mut self.random, &self.families)),
            _ => term,
        }
    }

    fn operand(&mut self) -> String {
        match (self.random.u32(..8), self.content) {
            (0..4, Some(content)) => content.to_owned(),
            (0 | 4, _) => self.number_variable(),
            (5, _) => "size(G)".to_owned(),
            _ => self.random.u32(..3).to_string(),
        }
    }

    fn compare(&mut self, term: &str) -> String {
        format!("{term} {} {}", pick(&mut self.random, &["=", "!=", "<", "<=", ">", ">="]), self.operand())
    }

    fn value(&mut self, sort: Sort) -> String {
        match sort {
            Sort::Member | Sort::Agent if self.chance(60) => self.member(),
            _ => constant(&mut self.random, sort),
        }
    }

    /// Returns a condition that is never undefined.
    pub fn condition(&mut self, depth: u32) -> String {
        if depth > 0 && self.chance(50) {
            let connective = pick(&mut self.random, &["&", "|", "|", "->", "<->"]);
            return format!("({} {connective} {})", self.condition(depth - 1), self.condition(depth - 1));
        }
        let negation = pick(&mut self.random, &["", "!"]);
        if !self.facts.is_empty() && self.chance(35) {
            return format!("{negation}{}", pick(&mut self.random, &self.facts));
        }
        let variable = self.variable(|_| true).unwrap();
        match variable.sort {
            Sort::Boolean => format!("{negation}{}", self.read(&variable)),
            Sort::Number { .. } => {
                let depth = self.random.u32(..=depth + 1);
                let term = self.term(depth);
                self.compare(&term)
            }
            sort => format!("{} {negation}= {}", self.read(&variable), self.value(sort)),
        }
    }

    /// Returns a quotient or a remainder, and adds to `guards` what keeps its divisor from zero.
    fn division(&mut self, guards: &mut Vec<String>) -> String {
        let variable = self.number_variable();
        let (divisor, root) =
            pick(&mut self.random, &[(variable.clone(), 0), (format!("({variable} - 2)"), 2)]);
        self.precaution(format!("{variable} != {root}"), guards);
        format!("({}) {} {divisor}", self.term(1), pick(&mut self.random, &["/", "%"]))
    }

    /// Adds to `guards` a condition that may be undefined, with its precautions.
    pub fn partial_condition(&mut self, guards: &mut Vec<String>) {
        let condition = match self.variable(|it| it.is_family && it.sort != Sort::Boolean) {
            Some(family) if self.chance(50) => {
                format!("{}({}) != {}", family.name, self.index(guards), self.value(family.sort))
            }
            _ if !self.families.is_empty() && self.chance(50) => {
                format!("!{}({})", pick(&mut self.random, &self.families), self.index(guards))
            }
            _ => {
                let division = self.division(guards);
                self.compare(&division)
            }
        };
        guards.push(condition);
    }

    /// Returns up to two assignments, and adds their precautions to `guards`. Only an index or another
    /// agent can bring two of them to one variable.
    pub fn assignments(&mut self, sign: &str, guards: &mut Vec<String>) -> Vec<String> {
        let mut assignments = Vec::new();
        let mut taken = String::new();
        for _ in 0..pick(&mut self.random, &[0, 1, 1, 1, 2, 2]) {
            let Some(variable) = self.variable(|it| it.is_writable && it.name != taken) else { break };
            let mut target = variable.name.clone();
            if variable.is_family {
                let index = self.index(guards);
                target = format!("{target}({index})");
                if index != "$" && self.chance(40) {
                    self.precaution(format!("{index} != $"), guards);
                    let value = self.value(variable.sort);
                    assignments.push(format!("{}($) {sign} {value}", variable.name));
                }
            }
            assignments.push(format!("{target} {sign} {}", self.new_value(&target, variable.sort, guards)));
            taken = variable.name;
        }
        assignments
    }

    fn new_value(&mut self, target: &str, sort: Sort, guards: &mut Vec<String>) -> String {
        match (sort, self.random.u32(..8)) {
            (Sort::Number { high, .. }, 0 | 1) => {
                self.precaution(format!("{target} < {high}"), guards);
                format!("{target} + 1")
            }
            (Sort::Number { low, .. }, 2) => {
                self.precaution(format!("{target} > {low}"), guards);
                format!("{target} - 1")
            }
            (Sort::Number { low, high }, 3) => {
                let term = self.term(1);
                self.precaution(format!("{term} >= {low} & {term} <= {high}"), guards);
                term
            }
            (Sort::Number { low, high }, kind @ 4..7) => {
                let term = if kind == 4 { self.division(guards) } else { self.term(2) };
                format!("{low} + ({term}) % {}", high - low + 1)
            }
            (Sort::Boolean, 0..3) => format!("(!{target})"),
            (Sort::Boolean, 3..5) => format!("({})", self.condition(0)),
            _ => self.value(sort),
        }
    }
}
