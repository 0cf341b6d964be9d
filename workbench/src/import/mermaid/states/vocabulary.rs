//! The names of a chart's states, and the moves that its labels stand for.

use anml_elaborate::built_in_names;
use anml_syntax::Diagnostic;
use indexmap::IndexSet;

use super::chart::{Arrow, Chart, End, Vertex, VertexKind};
use super::labels::{Formal, formal_moves};
use crate::import::names::{Names, is_name};

pub(super) struct Vocabulary {
    pub(super) names: Names,
    /// Of each vertex. One that is no state has none.
    pub(super) states: Vec<String>,
    /// Of each arrow. One that has no label has none.
    pub(super) moves: Vec<Vec<Formal>>,
}

/// `declared` are the names that the diagram's comments declare, and `closed` is the vertex that may have that name.
pub(super) fn vocabulary(
    chart: &Chart<'_>,
    declared: &IndexSet<String>,
    closed: Option<usize>,
) -> Result<Vocabulary, Diagnostic> {
    let read = |arrow: &Arrow<'_>| arrow.label.and_then(|label| formal_moves(&label.shown_lines()));
    let mut formals: Vec<Option<Vec<Formal>>> = chart.arrows.iter().map(read).collect();
    let is_drawn = |arrow: &Arrow<'_>| chart.is_numbered(arrow.from) || chart.is_numbered(arrow.to);
    let mut agents: IndexSet<String> = IndexSet::new();
    for (arrow, moves) in chart.arrows.iter().zip(&formals) {
        let sure = moves.iter().flatten().filter(|it| is_drawn(arrow) || it.shows_performer());
        agents.extend(sure.flat_map(|it| it.performers.iter().chain(&it.arguments)).cloned());
    }
    agents.retain(|name| !declared.contains(name));
    let mut names = Names::new();
    declared.iter().for_each(|name| names.reserve(name));
    agents.iter().for_each(|agent| _ = names.agent(agent));
    let states: Vec<String> = name_states(chart, &agents, closed, &mut names);
    let families = states.iter().filter_map(|state| state.split('(').next());
    let known: IndexSet<&str> = families.chain(declared.iter().chain(&agents).map(String::as_str)).collect();
    for (arrow, moves) in chart.arrows.iter().zip(&mut formals) {
        let is_agent = |name: &String| agents.contains(name) || declared.contains(name);
        let is_meant = |it: &Formal| {
            let assigns: bool = it.effect.as_ref().is_some_and(|effect| effect.contains(":="));
            let is_known: bool = it.mentions.iter().all(|name| known.contains(&**name));
            it.performers.iter().chain(&it.arguments).all(is_agent)
                && (!it.performers.is_empty() || assigns || is_known)
        };
        // Words on several lines are one sentence, unless something shows that they are moves.
        let is_plain = |all: &[Formal]| {
            !is_drawn(arrow)
                && all.iter().all(|it| it.performers.is_empty())
                && all.iter().map(|it| it.actions.len()).sum::<usize>() > 1
        };
        moves.take_if(|all| !is_drawn(arrow) && !all.iter().all(is_meant) || is_plain(all));
        require_known(arrow, moves.as_deref(), is_drawn(arrow), &known)?;
        for action in moves.iter().flatten().flat_map(|it| &it.actions).filter(|&it| !declared.contains(it)) {
            names.action(action);
        }
    }
    let mut moves: Vec<Vec<Formal>> = Vec::new();
    for (Arrow { label, .. }, formal) in chart.arrows.iter().zip(formals) {
        let mut named = |text: &str| vec![Formal { program: names.action(text), ..Formal::default() }];
        moves.push(match (formal, label) {
            // A word that the theory needs for itself gets another name.
            (Some(all), _)
                if all.len() == 1 && is_name(&all[0].program) && !declared.contains(&all[0].program) =>
            {
                all.into_iter().map(|it| Formal { program: names.action(&it.program), ..it }).collect()
            }
            (Some(all), _) => all,
            (None, Some(label)) => named(&label.shown()),
            (None, None) => Vec::new(),
        });
    }
    Ok(Vocabulary { names, states, moves })
}

/// What `anml draw` wrote is never read as mere words, nor is a guard beside a performer.
fn require_known(
    arrow: &Arrow<'_>,
    moves: Option<&[Formal]>,
    is_drawn: bool,
    known: &IndexSet<&str>,
) -> Result<(), Diagnostic> {
    let Some(label) = arrow.label else { return Ok(()) };
    let Some(moves) = moves else {
        let text: String = label.shown();
        let head: Option<Vec<Formal>> =
            text.split(['[', '/']).next().and_then(|head| formal_moves(&[head.to_owned()]));
        let is_move: bool = is_drawn && text.contains(['(', '['])
            || head.is_some_and(|all| all.iter().any(Formal::shows_performer));
        let help: &str =
            "write `A.action(B) [guard] / effect` in anml's words, or use plain words with no performer";
        return if is_move { Err(label.error("this label cannot be read as a move", help)) } else { Ok(()) };
    };
    let is_unknown =
        |name: &&String| !known.contains(name.as_str()) && !built_in_names().any(|it| it == *name);
    let may_be_value = |it: &Formal| it.mentions.iter().any(|name| !is_unknown(&name));
    moves.iter().filter(|it| !may_be_value(it)).flat_map(|it| &it.mentions).find(is_unknown).map_or(
        Ok(()),
        |name| {
            let help: String = format!("declare it in a comment, as with `%% anml: var {name} in 0..3`");
            Err(label.error(format!("`{name}` is no state of this diagram, and no variable"), help))
        },
    )
}

fn name_states(
    chart: &Chart<'_>,
    agents: &IndexSet<String>,
    closed: Option<usize>,
    names: &mut Names,
) -> Vec<String> {
    let family = |shown: &str| shown.split('(').next().unwrap_or_default().to_owned();
    let mut seen: IndexSet<String> = IndexSet::new();
    let repeated: IndexSet<String> =
        chart.vertices.values().map(|it| family(&it.shown)).filter(|it| !seen.insert(it.clone())).collect();
    let name = |(vertex, own): (usize, &Vertex)| {
        let arguments = own.shown.strip_suffix(')').and_then(|call| call.split_once('(')).map(|call| call.1);
        // A state such as `agreed(P)` keeps its argument.
        let is_family: bool = !repeated.contains(&family(&own.shown))
            && arguments.is_some_and(|all| all.split(',').all(|it| agents.contains(it.trim())));
        match chart.kind(End::Vertex(vertex)) {
            Some(VertexKind::State) if closed == Some(vertex) => "closed".to_owned(),
            Some(VertexKind::State) if is_family => {
                format!("{}({})", names.state(&family(&own.shown)), arguments.unwrap_or_default())
            }
            Some(VertexKind::State) => names.state(&own.shown),
            _ => String::new(),
        }
    };
    chart.vertices.values().enumerate().map(name).collect()
}
