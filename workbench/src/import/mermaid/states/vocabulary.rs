//! The names of a chart's states, and the moves that its labels stand for.
//!
//! Mermaid gives a label no meaning, so one in plain words is just the name of a move. What is in anml's words keeps
//! its meaning. A label that is between the two is refused.

use anml_elaborate::built_in_names;
use anml_syntax::{Diagnostic, Lexeme, lex};
use indexmap::IndexSet;

use super::chart::{Arrow, Chart, End, Vertex, VertexId, VertexKind};
use super::labels::{Label, Program, read_labels};
use crate::import::limits::require_short_label;
use crate::import::names::Names;

pub(super) struct Vocabulary {
    pub(super) names: Names,
    /// Of each vertex. One that is no state has none.
    pub(super) states: Vec<String>,
    /// Of each arrow.
    pub(super) moves: Vec<Vec<Move>>,
}

#[derive(Clone, Default)]
pub(super) struct Move {
    /// With none, the move is silent and has yet to be named.
    pub(super) program: Option<String>,
    pub(super) guard: Option<String>,
    pub(super) effect: Option<String>,
}

/// What the names in a label may stand for.
struct Scope<'a> {
    /// By the diagram's comments.
    declared: &'a IndexSet<String>,
    agents: IndexSet<String>,
    /// Without their arguments.
    states: IndexSet<String>,
}

fn family(state: &str) -> &str {
    state.split('(').next().unwrap_or(state)
}

/// `declared` are the names that the diagram's comments declare, and `closed` is the vertex that may have that name.
pub(super) fn vocabulary(
    chart: &Chart<'_>,
    declared: &IndexSet<String>,
    closed: Option<VertexId>,
) -> Result<Vocabulary, Diagnostic> {
    chart.arrows.iter().flat_map(|it| it.label).try_for_each(|label| require_short_label(label.span()))?;
    let is_drawn = |arrow: &Arrow<'_>| chart.is_numbered(arrow.from) || chart.is_numbered(arrow.to);
    let read = |arrow: &Arrow<'_>| {
        arrow.label.map_or(Vec::new(), |it| read_labels(&it.shown_lines(), is_drawn(arrow)))
    };
    let labels: Vec<Vec<Label>> = chart.arrows.iter().map(read).collect();
    let parties = labels.iter().flatten().filter_map(Label::sure_program).flat_map(Program::parties);
    let agents: IndexSet<String> = parties.filter(|&name| !declared.contains(name)).cloned().collect();
    let mut names = Names::new();
    declared.iter().for_each(|name| names.reserve(name));
    agents.iter().for_each(|agent| _ = names.agent(agent));
    let states: Vec<String> = name_states(chart, &agents, closed, &mut names);
    let scope = Scope { declared, agents, states: states.iter().map(|it| family(it).to_owned()).collect() };
    // A name that is written as one goes before any that is made from words.
    let programs =
        labels.iter().flatten().filter(|it| scope.has_meaning(it)).filter_map(|it| scope.program(it));
    for action in programs.flat_map(|it| &it.actions).filter(|&it| !declared.contains(it)) {
        names.action(action);
    }
    let mut moves: Vec<Vec<Move>> = Vec::new();
    for (at, arrow) in chart.arrows.iter().enumerate() {
        let meant = |label: &Label| match otherwise(chart, &labels, at, &scope) {
            Some(guard) => Ok(Move { guard: Some(guard), ..Move::default() }),
            None => scope.move_of(label, &mut names).map_err(|Refusal { message, help }| {
                Diagnostic::new(arrow.label.map_or(arrow.span, |it| it.span()), message, help)
            }),
        };
        let mut own: Vec<Move> = labels[at].iter().map(meant).collect::<Result<_, _>>()?;
        own.extend(own.is_empty().then(Move::default));
        moves.push(own);
    }
    Ok(Vocabulary { names, states, moves })
}

/// Returns the guard of an `[else]`, if the other branches from its state have real guards.
fn otherwise(chart: &Chart<'_>, labels: &[Vec<Label>], arrow: usize, scope: &Scope<'_>) -> Option<String> {
    let is_else = |label: &Label| label.text.eq_ignore_ascii_case("[else]");
    labels[arrow].first().filter(|it| is_else(it))?;
    let beside = chart
        .arrows
        .iter()
        .zip(labels)
        .filter(|(other, _)| other.branches_from == chart.arrows[arrow].branches_from);
    let branches = beside.flat_map(|(_, labels)| labels).filter(|it| it.event.is_empty() && !is_else(it));
    let guard = |label: &Label| label.guard.clone().filter(|_| scope.has_meaning(label));
    let guards: IndexSet<String> =
        branches.map(|it| guard(it).map(|it| format!("!({it})"))).collect::<Option<_>>()?;
    (!guards.is_empty()).then(|| Vec::from_iter(guards).join(" & "))
}

struct Refusal {
    message: String,
    help: String,
}

impl Scope<'_> {
    fn knows(&self, name: &str) -> bool {
        self.declared.contains(name) || self.agents.contains(name) || self.states.contains(name)
    }

    /// Tells whether the guard and the effect, if there are any, are in anml's words.
    fn has_meaning(&self, label: &Label) -> bool {
        let Some(names) = &label.mentions else { return false };
        let has_known: bool = names.iter().any(|name| self.knows(name));
        let is_meant = |name: &String| self.knows(name) || built_in_names().any(|it| it == name);
        match (&label.guard, &label.effect) {
            (None, None) => true,
            // An unknown name beside a variable may be one of its values.
            _ if names.iter().any(|name| self.declared.contains(name)) => true,
            _ if label.sure_program().is_some() => names.iter().all(is_meant),
            // `GET /orders` has no effect, even beside a state `orders`.
            (_, effect) => effect.is_none() && has_known && names.iter().all(is_meant),
        }
    }

    /// Returns the event as a program, unless it only looks like one, as `deposit(amount)` and `read + write` do.
    fn program<'l>(&self, label: &'l Label) -> Option<&'l Program> {
        label.program.as_ref().filter(|it| {
            let has_agents: bool =
                it.parties().all(|name| self.agents.contains(name) || self.declared.contains(name));
            has_agents && (label.is_drawn || it.actions.len() == 1 || !it.performers.is_empty())
        })
    }

    /// Spells a program in the theory's names, which differ where the theory needs a word for itself.
    fn renamed(&self, event: &str, program: &Program, names: &mut Names) -> String {
        let (mut text, mut end): (String, usize) = (String::new(), 0);
        for Lexeme { range, .. } in lex(event) {
            let word: &str = &event[range.clone()];
            let is_party: bool =
                self.agents.contains(word) && !text.ends_with('.') && program.parties().any(|it| it == word);
            text += &event[end..range.start];
            text += &match word {
                _ if is_party => names.agent(word),
                _ if program.actions.iter().any(|it| it == word) && !self.declared.contains(word) => {
                    names.action(word)
                }
                _ => word.to_owned(),
            };
            end = range.end;
        }
        text
    }

    fn move_of(&self, label: &Label, names: &mut Names) -> Result<Move, Refusal> {
        let program: Option<&Program> = self.program(label);
        let Label { text, event, guard, effect, is_drawn, .. } = label;
        if *is_drawn && program.is_none() && event.contains(['(', '.']) {
            let help: String =
                "write it as `A.action(B)`, with agents and numbers as its arguments".to_owned();
            return Err(Refusal { message: format!("`{event}` cannot be read as a move"), help });
        } else if self.has_meaning(label) {
            let program: Option<String> = match program {
                Some(program) => Some(self.renamed(event, program, names)),
                None => (!event.is_empty()).then(|| names.action(event)),
            };
            return Ok(Move { program, guard: guard.clone(), effect: effect.clone() });
        }
        let compares: bool =
            !event.is_empty() && guard.as_ref().is_some_and(|it| it.contains(['<', '>', '=', '≤', '≥', '≠']));
        let words = text[event.len()..].split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '-'));
        let names_variable: bool = words.into_iter().any(|word| self.declared.contains(word));
        let has_performer: bool = program.is_some_and(|it| *is_drawn || !it.performers.is_empty());
        if !(compares || names_variable || has_performer || text.contains(":=")) {
            return Ok(Move { program: Some(names.action(text)), ..Move::default() });
        }
        let free: &str = "or say it all in plain words, with no brackets, to make the move a free choice";
        Err(match label.mentions.iter().flatten().find(|name| !self.knows(name)) {
            Some(name) => Refusal {
                message: format!(
                    "this guard or effect cannot be translated, since `{name}` is no state and no variable"
                ),
                help: format!("declare it in a comment, as with `%% anml: var {name} in 0..3`; {free}"),
            },
            None => Refusal {
                message: "this guard or effect cannot be translated".to_owned(),
                help: format!("write it as in `retry [tries < 3] / tries := tries + 1`; {free}"),
            },
        })
    }
}

fn name_states(
    chart: &Chart<'_>,
    agents: &IndexSet<String>,
    closed: Option<VertexId>,
    names: &mut Names,
) -> Vec<String> {
    let mut seen: IndexSet<&str> = IndexSet::new();
    let repeated: IndexSet<&str> =
        chart.vertices.values().map(|it| family(&it.shown)).filter(|it| !seen.insert(it)).collect();
    let name = |(vertex, Vertex { shown, .. }): (VertexId, &Vertex)| {
        // A state such as `agreed(P)` keeps its argument.
        let arguments: Option<&str> = shown.strip_suffix(')').and_then(|call| Some(call.split_once('(')?.1));
        let arguments = arguments.filter(|all| {
            !repeated.contains(family(shown)) && all.split(',').all(|it| agents.contains(it.trim()))
        });
        match (chart.kind(End::Vertex(vertex)), arguments) {
            (Some(VertexKind::State), _) if closed == Some(vertex) => "closed".to_owned(),
            (Some(VertexKind::State), Some(arguments)) => {
                format!("{}({arguments})", names.state(family(shown)))
            }
            (Some(VertexKind::State), None) => names.state(shown),
            _ => String::new(),
        }
    };
    chart.vertices.values().enumerate().map(name).collect()
}
