//! A generated theory, and the changes to it that must keep every verdict.

use std::collections::HashMap;

use anml_elaborate::built_in_names;
use fastrand::Rng;

use super::term::{Spelling, Term, is_variable, spell};

/// A term with parameters.
#[derive(Clone, Debug)]
pub struct Pattern {
    pub parameters: Vec<String>,
    pub body: Term,
}

impl Pattern {
    pub fn apply(&self, arguments: Vec<Term>, counter: &mut usize) -> Term {
        self.body.instantiate(self.parameters.iter().cloned().zip(arguments).collect(), counter)
    }
}

#[derive(Clone, Debug)]
pub struct Declaration {
    pub text: Term,
    pub is_local: bool,
}

impl Declaration {
    fn keyword(&self) -> &str {
        self.text.words()[0]
    }

    pub fn is_claim(&self) -> bool {
        self.keyword() == "theorem"
    }

    /// Whether it asserts nothing, so that hiding it hides only its names.
    pub fn only_declares(&self) -> bool {
        ["param", "agents", "atoms", "actions", "define", "message", "act"].contains(&self.keyword())
    }

    pub fn names(&self) -> Vec<&str> {
        let leaves = self.text.leaves().into_iter();
        leaves.filter_map(|leaf| if let Term::Declared(name) = leaf { Some(&**name) } else { None }).collect()
    }

    pub fn mentions(&self, other: &Self) -> bool {
        let names = other.names();
        self.text.words().iter().any(|word| names.contains(word))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Theory {
    /// Each file imports the one before it, and the last is the main file.
    pub files: Vec<Vec<Declaration>>,
    /// The formulas of the claims, which are labelled `claim-0`, `claim-1` and so on.
    pub claims: Vec<Term>,
    /// The positions of the claims that are true by their construction.
    pub evident: Vec<usize>,
    pub macros: HashMap<String, Pattern>,
    pub spelling: Spelling,
    /// The last number that a variable was given.
    pub counter: usize,
}

pub struct File {
    pub name: String,
    pub text: String,
}

impl Theory {
    pub const MAIN: &str = "main.anml";

    pub fn print(&self) -> Vec<File> {
        let mut printed: Vec<File> = Vec::new();
        for (at, declarations) in self.files.iter().enumerate() {
            let mut text = printed.last().map_or(String::new(), |last| format!("import \"{}\"\n", last.name));
            for declaration in declarations {
                let prefix = if declaration.is_local { "local " } else { "" };
                text += &format!("{prefix}{}\n", declaration.text.print(&self.spelling));
            }
            let name =
                if at + 1 == self.files.len() { Self::MAIN.to_owned() } else { format!("part-{at}.anml") };
            printed.push(File { name, text });
        }
        printed
    }

    fn main(&mut self) -> &mut Vec<Declaration> {
        self.files.last_mut().unwrap()
    }

    /// Shuffles the claims, and puts some axioms and schemas among them.
    pub fn reordered(mut self, random: &mut Rng) -> Self {
        let moves = |declaration: &mut Declaration| {
            declaration.is_claim() || ["axiom", "schema"].contains(&declaration.keyword()) && random.bool()
        };
        let mut moved: Vec<Declaration> = self.main().extract_if(.., moves).collect();
        random.shuffle(&mut moved);
        self.main().extend(moved);
        self
    }

    /// Removes every claim but one.
    pub fn with_only(mut self, label: &str) -> Self {
        self.main().retain(|declaration| !declaration.is_claim() || declaration.text.words()[1] == label);
        self
    }

    /// Writes out each use of a macro, and removes its definition.
    pub fn inlined(mut self, name: &str) -> Self {
        let pattern = self.macros.remove(name).unwrap();
        let mut expand = |term| match term {
            Term::Call(called, arguments) if called == name => pattern.apply(arguments, &mut self.counter),
            other => other,
        };
        self.files.iter_mut().for_each(|file| file.retain(|declaration| declaration.names() != [name]));
        let declarations = self.files.iter_mut().flatten().map(|declaration| &mut declaration.text);
        let mut bodies = Vec::from_iter(&mut self.macros);
        bodies.sort_by_key(|(name, _)| *name);
        for term in
            declarations.chain(&mut self.claims).chain(bodies.into_iter().map(|(_, other)| &mut other.body))
        {
            *term = term.map(&mut expand);
        }
        self
    }

    /// Moves the first declarations of the main file into an import, where those that it alone needs are `local`.
    pub fn split(mut self, random: &mut Rng) -> Self {
        let mut imported = self.files.pop().unwrap();
        let first_claim = imported.iter().position(Declaration::is_claim).unwrap();
        let main = imported.split_off(random.usize(..=first_claim).max(random.usize(..=first_claim)));
        for declaration in &mut imported {
            declaration.is_local =
                declaration.only_declares() && !main.iter().any(|later| later.mentions(declaration));
        }
        // The importer must not get this axiom.
        imported.push(Declaration { text: Term::template("axiom false"), is_local: true });
        self.files.extend([imported, main]);
        self
    }

    /// Marks about half of the main file `local`.
    pub fn partly_local(mut self, random: &mut Rng) -> Self {
        for declaration in self.main().iter_mut().filter(|declaration| !declaration.is_claim()) {
            declaration.is_local = random.bool();
        }
        self
    }

    /// Gives names and variables the spelling of built-ins and of each other, wherever no use changes its meaning.
    pub fn renamed(mut self, random: &mut Rng) -> Self {
        let uses: Vec<Uses> = self.uses();
        let mut words: Vec<&str> = uses
            .iter()
            .flat_map(|uses| uses.declared.iter().chain(&uses.variables))
            .map(String::as_str)
            .collect();
        random.shuffle(&mut words);
        let built_ins: Vec<&str> = built_in_names().collect();
        for &word in &words {
            // The spellings that are likeliest to be confused with this word are tried first.
            let alike = uses.iter().filter(|other| {
                other.is_local
                    && uses.iter().any(|own| own.keyword == other.keyword && own.declared == [word])
            });
            let private = random.choice(Vec::from_iter(alike.flat_map(|other| &other.declared)));
            let used =
                uses.iter().flat_map(|uses| &uses.free).filter(|used| built_ins.contains(&used.as_str()));
            let mut used = Vec::from_iter(used.map(String::as_str));
            random.shuffle(&mut used);
            let mut candidates = [
                spell(&self.spelling, words[random.usize(..words.len())]),
                built_ins[random.usize(..built_ins.len())],
            ];
            random.shuffle(&mut candidates);
            let candidates = private
                .map(|name| spell(&self.spelling, name))
                .into_iter()
                .chain(used.into_iter().take(4))
                .chain(candidates);
            for candidate in Vec::from_iter(candidates.map(str::to_owned)) {
                let mut spelling = self.spelling.clone();
                spelling.insert(word.to_owned(), candidate);
                if uses.iter().all(|uses| uses.keep_their_meaning(&spelling)) {
                    self.spelling = spelling;
                    break;
                }
            }
        }
        self
    }

    fn uses(&self) -> Vec<Uses> {
        let mut all = Vec::new();
        let mut visible: Vec<Visible> = Vec::new();
        for file in &self.files {
            visible.retain(|name| !name.is_local);
            for declaration in file {
                let (keyword, is_local) = (declaration.keyword().to_owned(), declaration.is_local);
                let declared = Vec::from_iter(declaration.names().into_iter().map(str::to_owned));
                let named =
                    |name: &String| Visible { name: name.clone(), keyword: keyword.clone(), is_local };
                visible.extend(declared.iter().map(named));
                let mut words = declaration.text.words();
                words.sort_unstable();
                words.dedup();
                let (variables, free) =
                    words.into_iter().map(str::to_owned).partition(|word| is_variable(word));
                all.push(Uses { keyword, is_local, declared, variables, free, visible: visible.clone() });
            }
        }
        all
    }
}

#[derive(Clone)]
struct Visible {
    name: String,
    /// The first word of its declaration.
    keyword: String,
    is_local: bool,
}

/// The words of one declaration, and the names that it sees.
struct Uses {
    keyword: String,
    is_local: bool,
    declared: Vec<String>,
    variables: Vec<String>,
    free: Vec<String>,
    visible: Vec<Visible>,
}

impl Uses {
    fn keep_their_meaning(&self, spelling: &Spelling) -> bool {
        let clash = |one: &str, other: &str| one != other && spell(spelling, one) == spell(spelling, other);
        let is_hidden = |word: &String| self.visible.iter().any(|seen| clash(word, &seen.name));
        // The position of a name tells an action from an atom, a state or a rule.
        let are_apart =
            |one: &str, other: &str| one == "actions" && ["atoms", "states", "rule"].contains(&other);
        let is_declared_twice = |name: &String| {
            self.visible.iter().any(|seen| {
                clash(name, &seen.name)
                    && !are_apart(&self.keyword, &seen.keyword)
                    && !are_apart(&seen.keyword, &self.keyword)
            })
        };
        let captures = |variable: &String| {
            // In `means s(i)`, the name of an agent is no variable.
            self.keyword == "means" && is_hidden(variable)
                || self.free.iter().chain(&self.variables).any(|word| clash(variable, word))
        };
        let mut built_ins =
            self.free.iter().filter(|word| self.visible.iter().all(|seen| seen.name != **word));
        !(self.declared.iter().any(is_declared_twice)
            || self.variables.iter().any(captures)
            || built_ins.any(is_hidden))
    }
}
