//! The syntax of an arrow's label: `event [guard] / effect`, where each part may be missing.

use anml_syntax::tree::{Expr, ExprId, Name, Operator, Tree};
use anml_syntax::{FileId, Sources, parse_formula};
use indexmap::IndexSet;

use crate::import::mermaid::piece::plain_spaces;

pub(super) struct Label {
    pub(super) text: String,
    /// `anml draw` wrote it, so it is never mere words.
    pub(super) is_drawn: bool,
    pub(super) event: String,
    /// The names in the event, if it has the form of an action, or of a choice or a sequence of them.
    pub(super) program: Option<Program>,
    pub(super) guard: Option<String>,
    pub(super) effect: Option<String>,
    /// The names in the guard and the effect, if those have the form of formulas.
    pub(super) mentions: Option<Vec<String>>,
}

#[derive(Default)]
pub(super) struct Program {
    pub(super) actions: Vec<String>,
    pub(super) performers: Vec<String>,
    pub(super) arguments: Vec<String>,
}

/// Reads the lines of a label. They are several moves if each has the form of one, and either has a performer or
/// `is_drawn` by anml. Otherwise they are one sentence.
pub(super) fn read_labels(lines: &[String], is_drawn: bool) -> Vec<Label> {
    let is_move = |label: &Label| label.mentions.is_some() && label.sure_program().is_some();
    let (mut moves, mut text): (Vec<Label>, String) = (Vec::new(), String::new());
    for line in lines {
        if line.starts_with(|c: char| c.is_alphabetic() || matches!(c, '_' | '{'))
            && let Some(whole) = Some(Label::read(&text, is_drawn)).filter(is_move)
        {
            moves.push(whole);
            text.clear();
        }
        text += &format!(" {line}");
    }
    moves.push(Label::read(&text, is_drawn));
    if moves.iter().all(is_move) { moves } else { vec![Label::read(&lines.join(" "), is_drawn)] }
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

/// A `#` would hide the rest of its line in the theory.
fn parsed(text: &str, tree: &mut Tree) -> Option<ExprId> {
    let mut sources = Sources::default();
    let file: FileId = sources.add_text("", text.to_owned());
    parse_formula(&sources, file, tree).ok().filter(|_| !text.contains(|c: char| c == '#' || c.is_control()))
}

fn free_names(formula: &str) -> Option<Vec<String>> {
    let mut tree = Tree::default();
    let mut pending: Vec<ExprId> = vec![parsed(formula, &mut tree)?];
    let (mut names, mut bound): (IndexSet<&str>, IndexSet<&str>) = Default::default();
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
    Some(names.difference(&bound).map(|&name| name.to_owned()).collect())
}

impl Label {
    /// Returns the program, if the event cannot be meant as plain words.
    pub(super) fn sure_program(&self) -> Option<&Program> {
        self.program.as_ref().filter(|it| self.is_drawn || it.shows_performer())
    }

    fn read(text: &str, is_drawn: bool) -> Self {
        let text: String = plain_spaces(text);
        let (event, mut rest): (&str, &str) =
            text.split_at(find_outermost(&text, &['[', '/']).unwrap_or(text.len()));
        let mut guard: Option<String> = None;
        if let Some(inside) = rest.strip_prefix('[')
            && let Some(end) = find_outermost(inside, &[']'])
        {
            (guard, rest) = (Some(inside[..end].trim().to_owned()), inside[end + 1..].trim());
        }
        let effect: Option<String> = rest.strip_prefix('/').map(|it| it.trim().to_owned());
        let mentions: Option<Vec<Vec<String>>> =
            guard.iter().chain(&effect).map(|it| free_names(it)).collect();
        let mentions = mentions.filter(|_| rest.is_empty() || effect.is_some()).map(|each| each.concat());
        Self {
            event: event.trim().to_owned(),
            program: Program::read(event),
            guard,
            effect,
            mentions,
            is_drawn,
            text,
        }
    }
}

impl Program {
    fn read(text: &str) -> Option<Self> {
        let (mut program, mut tree): (Self, Tree) = Default::default();
        let mut pending: Vec<ExprId> = vec![parsed(text, &mut tree)?];
        while let Some(expr) = pending.pop().map(|id| tree.expr(id)) {
            let (action, arguments): (&Name, &[ExprId]) = match expr {
                Expr::Binary(Operator::Plus | Operator::Sequence, first, second) => {
                    pending.extend([second, first]);
                    continue;
                }
                Expr::Name(action, arguments) => (action, arguments),
                Expr::Performed { performer, action, arguments } => {
                    program.performers.extend(agents(&tree, *performer)?);
                    (action, arguments)
                }
                _ => return None,
            };
            program.actions.push(action.text.to_string());
            for &argument in arguments.iter().filter(|&&it| !matches!(tree.expr(it), Expr::Number(_))) {
                program.arguments.extend(agents(&tree, argument)?);
            }
        }
        Some(program)
    }

    /// `order.created` is more likely the name of an event, so a performer must have a capital or a receiver.
    fn shows_performer(&self) -> bool {
        self.performers.iter().any(|it| !it.starts_with(char::is_lowercase) || !self.arguments.is_empty())
    }

    pub(super) fn parties(&self) -> impl Iterator<Item = &String> {
        self.performers.iter().chain(&self.arguments)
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
