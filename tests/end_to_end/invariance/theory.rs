//! A generated theory, and the changes to it that must keep every verdict.

use std::collections::HashMap;

use fastrand::Rng;

use super::term::{Spelling, Term};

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
    pub fn keyword(&self) -> &str {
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

    /// Moves the first declarations of the main file into an import, where those that it alone needs
    /// are `local`.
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
}
