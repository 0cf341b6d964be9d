//! What the label of an arrow means.
//!
//! Mermaid gives a label no meaning, so most are just the name of a move. One in anml's own words, as `anml draw`
//! writes them, is `action [guard] / effect`, and several of those may stand on the lines of one label.

use anml_syntax::tree::{Expr, ExprId, Name, Operator, Tree};
use anml_syntax::{FileId, Sources, parse_formula};
use indexmap::IndexSet;

/// A label in anml's words.
#[derive(Default)]
pub(super) struct Formal {
    pub(super) program: String,
    pub(super) guard: Option<String>,
    pub(super) effect: Option<String>,
    pub(super) actions: Vec<String>,
    pub(super) performers: Vec<String>,
    pub(super) arguments: Vec<String>,
    /// The names in the guard and the effect.
    pub(super) mentions: Vec<String>,
}

/// Reads the lines of a label as one move or more, if they are written as moves.
pub(super) fn formal_moves(lines: &[String]) -> Option<Vec<Formal>> {
    let (mut moves, mut text): (Vec<Formal>, String) = (Vec::new(), String::new());
    for line in lines {
        if line.starts_with(|c: char| c.is_alphabetic() || matches!(c, '_' | '{'))
            && let Some(whole) = formal(&text)
        {
            moves.push(whole);
            text.clear();
        }
        text += &format!(" {line}");
    }
    moves.push(formal(&text)?);
    Some(moves)
}

/// Finds the first of some signs that stands outside all brackets.
fn find_outermost(text: &str, signs: &[char]) -> Option<usize> {
    let mut depth: usize = 0;
    text.char_indices().find_map(|(at, c)| {
        let is_found: bool = depth == 0 && signs.contains(&c);
        depth = (depth + usize::from("([{".contains(c))).saturating_sub(usize::from(")]}".contains(c)));
        is_found.then_some(at)
    })
}

fn formal(text: &str) -> Option<Formal> {
    let (program, mut rest): (&str, &str) =
        text.split_at(find_outermost(text, &['[', '/']).unwrap_or(text.len()));
    let mut formal = Formal { program: program.trim().to_owned(), ..Formal::default() };
    if let Some(inside) = rest.strip_prefix('[') {
        let end: usize = find_outermost(inside, &[']'])?;
        (formal.guard, rest) = (Some(inside[..end].trim().to_owned()), inside[end + 1..].trim());
    }
    if !rest.is_empty() {
        formal.effect = Some(rest.strip_prefix('/')?.trim().to_owned());
    }
    let mut tree = Tree::default();
    let program: ExprId = parsed(program, &mut tree)?;
    formal.add_program(&tree, program)?;
    for part in formal.guard.iter().chain(&formal.effect) {
        let root: ExprId = parsed(part, &mut tree)?;
        formal.mentions.extend(free_names(&tree, root));
    }
    Some(formal)
}

/// A `#` would hide the rest of its line in the theory.
fn parsed(text: &str, tree: &mut Tree) -> Option<ExprId> {
    let mut sources = Sources::default();
    let file: FileId = sources.add_text("", text.to_owned());
    parse_formula(&sources, file, tree).ok().filter(|_| !text.contains(|c: char| c == '#' || c.is_control()))
}

fn free_names(tree: &Tree, root: ExprId) -> Vec<String> {
    let (mut names, mut bound): (IndexSet<&str>, IndexSet<&str>) = Default::default();
    let mut pending: Vec<ExprId> = vec![root];
    while let Some(expr) = pending.pop().map(|id| tree.expr(id)) {
        match expr {
            Expr::Name(name, _) => _ = names.insert(&name.text),
            Expr::Quantified(_, binders, _) => {
                bound.extend(binders.iter().flat_map(|it| &it.names).map(|it| &*it.text))
            }
            _ => {}
        }
        pending.extend(expr.children());
    }
    names.difference(&bound).map(|&name| name.to_owned()).collect()
}

impl Formal {
    /// Accepts an action, or a choice or a sequence of them.
    fn add_program(&mut self, tree: &Tree, root: ExprId) -> Option<()> {
        let mut pending: Vec<ExprId> = vec![root];
        while let Some(expr) = pending.pop().map(|id| tree.expr(id)) {
            let (action, arguments): (&Name, &[ExprId]) = match expr {
                Expr::Binary(Operator::Plus | Operator::Sequence, first, second) => {
                    pending.extend([second, first]);
                    continue;
                }
                Expr::Name(action, arguments) => (action, arguments),
                Expr::Performed { performer, action, arguments } => {
                    self.performers.extend(agents(tree, *performer)?);
                    (action, arguments)
                }
                _ => return None,
            };
            self.actions.push(action.text.to_string());
            for &argument in arguments.iter().filter(|&&it| !matches!(tree.expr(it), Expr::Number(_))) {
                self.arguments.extend(agents(tree, argument)?);
            }
        }
        Some(())
    }

    /// `order.created` is more likely the name of an event, so a performer must have a capital or a receiver.
    pub(super) fn shows_performer(&self) -> bool {
        self.performers.iter().any(|it| !it.starts_with(char::is_lowercase) || !self.arguments.is_empty())
    }
}

/// Reads a name, or a set of names.
fn agents(tree: &Tree, id: ExprId) -> Option<Vec<String>> {
    let name = |id: &ExprId| match tree.expr(*id) {
        Expr::Name(name, arguments) if arguments.is_empty() => Some(name.text.to_string()),
        _ => None,
    };
    if let Expr::Set(members) = tree.expr(id) {
        members.iter().map(name).collect()
    } else {
        name(&id).map(|only| vec![only])
    }
}
