//! Pieces of a theory as trees, which share nothing with anml's own.

use std::collections::HashMap;

/// The sorts of generated terms. Each can be built from earlier ones alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sort {
    Number,
    /// A member of the group `G`.
    Agent,
    /// A part of `G` that is not empty.
    Group,
    /// An agent or a group.
    Party,
    /// An action without its performer.
    Action,
    /// The label of a rule.
    Label,
    Fact,
    Message,
    Program,
    Formula,
    /// A formula over the states of a protocol.
    Guard,
    Effect,
    Move,
    /// A formula that the commands of an agent may read.
    Known,
    /// A formula about one state of a system of agents.
    Situation,
    /// A whole claim about a protocol or a system.
    Property,
}

impl Sort {
    fn named(name: &str) -> Self {
        use Sort::*;
        let data = [Number, Agent, Group, Party, Action, Label];
        let others = [Fact, Message, Program, Formula, Guard, Effect, Move, Known, Situation, Property];
        data.into_iter().chain(others).find(|sort| format!("{sort:?}") == name).expect(name)
    }
}

#[derive(Clone, Debug)]
pub enum Term {
    Punctuation(char),
    /// A name or a keyword. No two declared names or variables of a theory are the same word.
    Word(String),
    /// The place where a name is declared.
    Declared(String),
    /// A use of a macro.
    Call(String, Vec<Term>),
    /// A subscript or a performer, which needs braces unless it is one name.
    Subscript(Box<Term>),
    /// A place in a template for any term of this sort.
    Hole(Sort),
    Sequence(Vec<Term>),
}

/// Says how words are printed. Any other word is printed as it is.
pub type Spelling = HashMap<String, String>;

pub fn spell<'a>(spelling: &'a Spelling, word: &'a str) -> &'a str {
    spelling.get(word).map_or(word, String::as_str)
}

/// A variable is a letter that tells its sort, and a number once it has left its template.
pub fn sort_of_variable(word: &str) -> Option<Sort> {
    match word.trim_end_matches(|c: char| c.is_ascii_digit()) {
        "k" => Some(Sort::Number),
        "i" | "j" => Some(Sort::Agent),
        "Y" => Some(Sort::Group),
        "x" => Some(Sort::Action),
        "F" => Some(Sort::Fact),
        "m" => Some(Sort::Message),
        "P" => Some(Sort::Program),
        "A" => Some(Sort::Formula),
        _ => None,
    }
}

/// The parameters of a macro may have any sort, so they are all `v` and a number.
pub fn is_variable(word: &str) -> bool {
    sort_of_variable(word).is_some() || word.trim_end_matches(|c: char| c.is_ascii_digit()) == "v"
}

impl Term {
    /// Reads a template: `$Sort` is a hole, `^name` declares a name, and `@` marks a subscript.
    pub fn template(mut text: &str) -> Self {
        let mut parts = Vec::new();
        while !text.is_empty() {
            parts.push(Self::next_part(&mut text));
        }
        if parts.len() == 1 { parts.remove(0) } else { Self::Sequence(parts) }
    }

    fn next_part(text: &mut &str) -> Self {
        if text.starts_with(char::is_alphabetic) {
            return Self::Word(next_word(text));
        }
        let mark = text.chars().next().unwrap();
        *text = &text[1..];
        match mark {
            '$' => Self::Hole(Sort::named(&next_word(text))),
            '^' => Self::Declared(next_word(text)),
            '@' => Self::Subscript(Box::new(Self::next_part(text))),
            _ => Self::Punctuation(mark),
        }
    }

    /// Returns the terms that have no parts, and the calls, from left to right.
    pub fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::Call(_, arguments) => {
                [self].into_iter().chain(arguments.iter().flat_map(Self::leaves)).collect()
            }
            Self::Subscript(party) => party.leaves(),
            Self::Sequence(parts) => parts.iter().flat_map(Self::leaves).collect(),
            _ => vec![self],
        }
    }

    /// Returns every word, declared here or not.
    pub fn words(&self) -> Vec<&str> {
        let words = self.leaves().into_iter().filter_map(|leaf| match leaf {
            Self::Word(word) | Self::Declared(word) | Self::Call(word, _) => Some(word.as_str()),
            _ => None,
        });
        words.collect()
    }

    pub fn holes(&self) -> Vec<Sort> {
        let sort = |leaf: &Self| if let Self::Hole(sort) = leaf { Some(*sort) } else { None };
        self.leaves().into_iter().filter_map(sort).collect()
    }

    /// Applies `change` to each term, parts first and from left to right.
    pub fn map(&self, change: &mut dyn FnMut(Self) -> Self) -> Self {
        let mut all = |terms: &[Self]| terms.iter().map(|term| term.map(change)).collect();
        let rebuilt = match self {
            Self::Call(name, arguments) => Self::Call(name.clone(), all(arguments)),
            Self::Sequence(parts) => Self::Sequence(all(parts)),
            Self::Subscript(party) => Self::Subscript(Box::new(party.map(change))),
            leaf => leaf.clone(),
        };
        change(rebuilt)
    }

    /// Puts `values` in place of their words, and gives all other variables new numbers, so that none captures.
    pub fn instantiate(&self, mut values: HashMap<String, Self>, counter: &mut usize) -> Self {
        self.map(&mut |term| match term {
            Self::Word(word) if is_variable(&word) => {
                *counter += 1;
                let fresh = Self::Word(format!("{}{counter}", &word[..1]));
                values.entry(word).or_insert(fresh).clone()
            }
            other => other,
        })
    }

    pub fn print(&self, spelling: &Spelling) -> String {
        let all = |terms: &[Self]| Vec::from_iter(terms.iter().map(|term| term.print(spelling)));
        match self {
            Self::Punctuation(mark) => mark.to_string(),
            Self::Word(word) | Self::Declared(word) => spell(spelling, word).to_owned(),
            Self::Call(name, arguments) if arguments.is_empty() => spell(spelling, name).to_owned(),
            Self::Call(name, arguments) => {
                format!("{}({})", spell(spelling, name), all(arguments).join(", "))
            }
            Self::Subscript(party) if party.leaves().len() == 1 => party.print(spelling),
            Self::Subscript(party) => format!("{{{}}}", party.print(spelling)),
            Self::Sequence(parts) => all(parts).concat(),
            Self::Hole(_) => unreachable!("only templates have holes"),
        }
    }
}

fn next_word(text: &mut &str) -> String {
    let end = text.find(|c: char| !c.is_alphanumeric() && c != '-').unwrap_or(text.len());
    let (word, rest) = text.split_at(end);
    *text = rest;
    word.to_owned()
}
