//! Writes once, under a quantifier, what is said alike of the members of a group.
//!
//! It works on text, so what it writes means just what the texts did.

use anml_elaborate::Group;
use anml_syntax::{Lexeme, Token, lex};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

const VARIABLES: [&str; 8] = ["i", "j", "k", "l", "x", "y", "z", "w"];

/// A text that names more members than this is left as it is.
const MAX_MEMBERS: usize = 3;

/// A quantifier may leave out this many members of its group.
const MAX_EXCEPTIONS: usize = 2;

/// Some texts as one.
#[derive(Clone, Debug)]
pub struct Alike {
    /// The positions of the texts, in the order in which the binders give them.
    pub positions: Vec<usize>,
    /// Such as `i in G`, outermost first. A text that is like no other has none.
    pub binders: Vec<String>,
    pub body: String,
}

impl Alike {
    /// Writes it with a word such as `forall`.
    pub fn under(&self, quantifier: &str) -> String {
        match self.binders.join(", ") {
            binders if binders.is_empty() => self.body.clone(),
            binders => format!("{quantifier} {binders}: {}", self.body),
        }
    }

    fn texts(&self) -> impl Iterator<Item = &String> {
        self.binders.iter().chain([&self.body])
    }
}

/// Returns the texts in their order, with those that are alike as one, in the place of the first.
pub fn fold(texts: impl IntoIterator<Item = String>, groups: &[Group]) -> Vec<Alike> {
    let alone =
        |(position, body): (usize, String)| Alike { positions: vec![position], binders: Vec::new(), body };
    let mut items: Vec<Alike> = texts.into_iter().enumerate().map(alone).collect();
    let mut groups: Vec<&Group> = groups.iter().collect();
    groups.sort_by_key(|group| std::cmp::Reverse(group.members.len()));
    loop {
        let count: usize = items.len();
        items = groups.iter().fold(items, |items, group| fold_over(items, group));
        if items.len() == count {
            return items;
        }
    }
}

/// A text with a variable in the place of one member.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Template {
    variable: &'static str,
    /// The binders, and last the body.
    texts: Vec<String>,
}

fn fold_over(items: Vec<Alike>, group: &Group) -> Vec<Alike> {
    let places: FxHashMap<&str, usize> = group.members.iter().map(String::as_str).zip(0..).collect();
    let templates: Vec<Vec<(Template, usize)>> = items.iter().map(|item| templates(item, &places)).collect();
    // For each template, the item that fills it with each member.
    let mut fillers: FxHashMap<&Template, FxHashMap<usize, usize>> = FxHashMap::default();
    for (index, of_item) in templates.iter().enumerate() {
        for (template, member) in of_item {
            fillers.entry(template).or_default().entry(*member).or_insert(index);
        }
    }
    let mut is_taken: Vec<bool> = vec![false; items.len()];
    let mut folded: Vec<Alike> = Vec::new();
    for (index, item) in items.iter().enumerate() {
        if is_taken[index] {
            continue;
        }
        let filled = |(template, member): &(Template, usize)| {
            let mut found: Vec<(usize, usize)> =
                fillers[template].iter().map(|(&at, &item)| (at, item)).collect();
            found.retain(|&(_, item)| !is_taken[item]);
            found.sort_unstable();
            let missing: usize = group.members.len() - found.len();
            let is_enough = found.len() > missing.max(1) && missing <= MAX_EXCEPTIONS;
            (is_enough && found.contains(&(*member, index))).then(|| (template.clone(), found))
        };
        let Some((Template { variable, mut texts }, found)) = templates[index].iter().find_map(filled) else {
            is_taken[index] = true;
            folded.push(item.clone());
            continue;
        };
        found.iter().for_each(|&(_, item)| is_taken[item] = true);
        let is_missing = |&(at, _): &(usize, &String)| found.binary_search_by_key(&at, |it| it.0).is_err();
        let missing: Vec<&str> =
            group.members.iter().enumerate().filter(is_missing).map(|it| &**it.1).collect();
        let exceptions =
            if missing.is_empty() { String::new() } else { format!(" - {{{}}}", missing.join(", ")) };
        let body: String = texts.pop().unwrap_or_default();
        texts.insert(0, format!("{variable} in {}{exceptions}", group.name));
        let positions = found.iter().flat_map(|&(_, item)| &items[item].positions).copied().collect();
        folded.push(Alike { positions, binders: texts, body });
    }
    folded
}

/// Returns a template for each member that an item names, the last first, with the member's place.
fn templates(item: &Alike, places: &FxHashMap<&str, usize>) -> Vec<(Template, usize)> {
    let words: IndexSet<&str> = item.texts().flat_map(|text| words(text, Token::Name)).collect();
    let members: Vec<&str> = words.iter().copied().filter(|word| places.contains_key(word)).collect();
    if members.len() > MAX_MEMBERS {
        return Vec::new();
    }
    // The first variables are left for the members that an outer quantifier may take.
    let is_free = |variable: &&str| item.texts().all(|text| !mentions(text, variable));
    let Some(variable) = VARIABLES.into_iter().filter(is_free).nth(members.len().saturating_sub(1)) else {
        return Vec::new();
    };
    let template = |member: &str| {
        let texts: Vec<String> = item.texts().map(|text| replaced(text, member, variable)).collect();
        (Template { variable, texts }, places[member])
    };
    members.into_iter().rev().map(template).collect()
}

/// Returns the member of a group that a text names, if it names just one, and a variable that it lacks.
pub fn only_member<'t>(text: &'t str, groups: &[Group]) -> Option<(&'t str, &'static str)> {
    let is_member =
        |word: &&str| groups.iter().any(|group| group.members.iter().any(|member| member == word));
    let members: IndexSet<&str> = words(text, Token::Name).filter(is_member).collect();
    let variable: &str = VARIABLES.into_iter().find(|variable| !mentions(text, variable))?;
    members.first().filter(|_| members.len() == 1).map(|&member| (member, variable))
}

/// Tells whether a text has this name, be it as a subscript.
pub fn mentions(text: &str, name: &str) -> bool {
    let is_name = |lexeme: Lexeme| text[lexeme.range].rsplit('_').next() == Some(name);
    lex(text).into_iter().any(is_name)
}

pub(crate) fn words(text: &str, token: Token) -> impl Iterator<Item = &str> {
    lex(text).into_iter().filter(move |lexeme| lexeme.token == token).map(|lexeme| &text[lexeme.range])
}

/// Puts `new` for each whole word `old`.
pub fn replaced(text: &str, old: &str, new: &str) -> String {
    let mut result = String::new();
    let mut copied: usize = 0;
    for Lexeme { range, .. } in lex(text).into_iter().filter(|lexeme| text[lexeme.range.clone()] == *old) {
        result += &text[std::mem::replace(&mut copied, range.end)..range.start];
        result += new;
    }
    result + &text[copied..]
}

/// Puts the name of a group for the list of all its members.
pub fn with_group_names(text: &str, groups: &[Group]) -> String {
    let named =
        |text: String, group: &Group| text.replace(&format!("{{{}}}", group.members.join(", ")), &group.name);
    groups.iter().filter(|group| group.members.len() > 1).fold(text.to_owned(), named)
}
