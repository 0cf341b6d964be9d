//! Gives names and variables the spelling of built-ins and of each other, wherever every use keeps
//! its meaning by the rules of scope.

use anml_elaborate::built_in_names;
use fastrand::Rng;

use super::term::{Spelling, is_variable, spell};
use super::theory::Theory;

impl Theory {
    pub fn renamed(mut self, random: &mut Rng) -> Self {
        let uses: Vec<Uses> = self.uses();
        let own = uses.iter().flat_map(|uses| uses.declared.iter().chain(&uses.variables));
        let mut words = Vec::from_iter(own.map(String::as_str));
        random.shuffle(&mut words);
        let built_ins = Vec::from_iter(built_in_names());
        let free = uses.iter().flat_map(|uses| &uses.free).map(String::as_str);
        let mut used_built_ins = Vec::from_iter(free.filter(|word| built_ins.contains(word)));
        for &word in &words {
            // The spellings that are likeliest to be confused with this word are tried first.
            let private = random.choice(private_names_like(word, &uses));
            let mut candidates = Vec::from_iter(private.map(|name| spell(&self.spelling, name)));
            random.shuffle(&mut used_built_ins);
            candidates.extend(used_built_ins.iter().take(4));
            let mut others = [
                spell(&self.spelling, words[random.usize(..words.len())]),
                built_ins[random.usize(..built_ins.len())],
            ];
            random.shuffle(&mut others);
            candidates.extend(others);
            let respelt = |candidate: &str| {
                let mut spelling = self.spelling.clone();
                spelling.insert(word.to_owned(), candidate.to_owned());
                spelling
            };
            let is_sound = |spelling: &Spelling| uses.iter().all(|uses| uses.keep_their_meaning(spelling));
            if let Some(spelling) = candidates.into_iter().map(respelt).find(is_sound) {
                self.spelling = spelling;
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

/// Returns the `local` names that are declared with the same keyword as `word`.
fn private_names_like<'a>(word: &str, uses: &'a [Uses]) -> Vec<&'a String> {
    let keyword = uses.iter().find(|own| own.declared == [word]).map(|own| &own.keyword);
    let alike = uses.iter().filter(|other| other.is_local && Some(&other.keyword) == keyword);
    alike.flat_map(|other| &other.declared).collect()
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
