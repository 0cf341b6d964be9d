//! What a session is told of its names: those that it sees, and the declarations that its text lacks.

use anml_syntax::tree::Declaration;
use anml_syntax::{FileId, Span};

use crate::names::infer::Guess;
use crate::names::scope::Scope;
use crate::names::visibility::Place;
use crate::theory::{Inferred, SessionNames};
use crate::typed::symbols::Symbols;
use crate::typed::value::AgentId;

pub(super) fn names<'t>(
    scope: &Scope<'t>,
    main: FileId,
    guesses: &[(Guess, Span)],
    labels: impl Iterator<Item = &'t str>,
    declarations: impl Iterator<Item = &'t Declaration>,
) -> SessionNames {
    let places =
        declarations.map(|declaration| Place { span: declaration.span, is_local: declaration.is_local });
    SessionNames {
        hidden: places.filter(|&place| !scope.visibility.applies(place)).map(|place| place.span).collect(),
        prefixes: scope.prefixes.clone(),
        inferred: missing_declarations(&scope.symbols, guesses),
        visible: scope.visible_names(main).map(str::to_owned).chain(labels.map(str::to_owned)).collect(),
    }
}

/// What the session's text must declare to be read as it was. A family ranges over agents that may
/// be named only later, so all of them are declared before the first family with arguments.
fn missing_declarations(symbols: &Symbols, guesses: &[(Guess, Span)]) -> Vec<Inferred> {
    let mut guesses: Vec<(Guess, Span)> = guesses.to_vec();
    let has_arguments =
        |guess: Guess| matches!(guess, Guess::Family(family) if !symbols[family].domains.is_empty());
    if let Some(&(_, first)) = guesses.iter().find(|&&(guess, _)| has_arguments(guess)) {
        guesses.retain(|&(guess, span)| !matches!(guess, Guess::Agent(_)) || span < first);
        let is_new = |agent: &AgentId| guesses.iter().all(|&(guess, _)| guess != Guess::Agent(*agent));
        let agents: Vec<AgentId> = symbols.agents_in_use().filter(is_new).collect();
        guesses.extend(agents.into_iter().map(|agent| (Guess::Agent(agent), first)));
    }
    let order = |guess: Guess| match guess {
        Guess::Agent(_) => 0,
        Guess::Action(_) => 1,
        Guess::Family(_) => 2,
    };
    guesses.sort_by_key(|&(guess, span)| (span, order(guess)));
    guesses.into_iter().map(|(guess, span)| declaration(symbols, guess, span)).collect()
}

fn declaration(symbols: &Symbols, guess: Guess, span: Span) -> Inferred {
    let inferred = |keyword: &'static str, name: &str, domains: String| Inferred {
        offset: span.range().start,
        keyword,
        name: name.to_owned(),
        domains,
    };
    match guess {
        Guess::Agent(agent) => inferred("agents", &symbols[agent].name, String::new()),
        Guess::Action(action) => inferred("actions", &symbols[action].name, String::new()),
        Guess::Family(family) => {
            let family = &symbols[family];
            let sets: Vec<String> =
                family.domains.iter().map(|domain| format!("{{{}}}", symbols.spell_all(domain))).collect();
            let domains = if sets.is_empty() { String::new() } else { format!("({})", sets.join(", ")) };
            inferred(if family.is_state { "states" } else { "atoms" }, &family.name, domains)
        }
    }
}
