//! Names for a theory, as near as can be to those in its source.

use anml_elaborate::roles::Namer;
use anml_syntax::{ALIAS_SEPARATOR, Token, lex, normalise};
use indexmap::IndexMap;

/// A name that is made from a sentence stops at the word that passes this many bytes.
const MAX_LENGTH: usize = 48;

/// The generated text uses these as built-in names, so nothing of the source's may hide one.
const RESERVED: [&str; 7] =
    ["closed", "well-defined", "deadlock-free", "can-close", "terminates", "survives-delay", "roles-agree"];

/// Hands out legal names. No two are alike, but that an action may be called as a state or an agent is.
pub(super) struct Names {
    things: Namer,
    action_names: Namer,
    /// By what the source calls them.
    agents: IndexMap<String, String>,
    actions: IndexMap<ActionKey, String>,
}

/// A silent action is never named as a message is, since `silent` would then cover both.
#[derive(PartialEq, Eq, Hash)]
struct ActionKey {
    text: String,
    is_silent: bool,
}

impl Names {
    pub(super) fn new() -> Self {
        let (things, action_names, agents, actions) = Default::default();
        let mut names = Self { things, action_names, agents, actions };
        RESERVED.into_iter().for_each(|name| names.reserve(name));
        names
    }

    pub(super) fn reserve(&mut self, name: &str) {
        self.things.fresh(name);
        self.action_names.fresh(name);
    }

    /// Returns a new name for a state or a definition.
    pub(super) fn state(&mut self, wanted: &str) -> String {
        self.things.fresh(&legal(wanted, "state"))
    }

    /// `id` tells the agent from the others, and `shown` is what people call it.
    pub(super) fn agent_shown_as(&mut self, id: &str, shown: &str) -> String {
        let new = || self.things.fresh(&legal(shown, "role"));
        self.agents.entry(id.to_owned()).or_insert_with(new).clone()
    }

    pub(super) fn agent(&mut self, id: &str) -> String {
        self.agent_shown_as(id, id)
    }

    pub(super) fn action(&mut self, text: &str) -> String {
        self.action_for(ActionKey { text: text.to_owned(), is_silent: false })
    }

    pub(super) fn silent_action(&mut self, text: &str) -> String {
        self.action_for(ActionKey { text: text.to_owned(), is_silent: true })
    }

    fn action_for(&mut self, key: ActionKey) -> String {
        let new = |key: &ActionKey| self.action_names.fresh(&legal(&key.text, "message"));
        self.actions.entry(key).or_insert_with_key(new).clone()
    }

    pub(super) fn agents(&self) -> impl Iterator<Item = &String> {
        self.agents.values()
    }

    pub(super) fn actions(&self) -> impl Iterator<Item = &String> {
        self.actions.values()
    }
}

pub(super) fn is_name(text: &str) -> bool {
    let is_word =
        |token: Token| matches!(token, Token::Name | Token::Keyword(_) | Token::Requires | Token::Ensures);
    !text.contains(ALIAS_SEPARATOR)
        && matches!(&lex(text)[..], [only] if is_word(only.token) && only.range.len() == text.len())
}

/// Keeps a name that anml can read, and makes one of any other text. `kind` stands in front if nothing else helps.
fn legal(text: &str, kind: &str) -> String {
    let text: String = normalise(text);
    if is_name(&text) {
        return text;
    }
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || c != '-' && is_name(&format!("a{c}"));
    let mut words: Vec<&str> = Vec::new();
    for word in text.split(|c: char| !is_in_word(c)).filter(|word| word.contains(char::is_alphanumeric)) {
        if words.iter().map(|word| word.len() + 1).sum::<usize>() > MAX_LENGTH {
            break;
        }
        words.push(word);
    }
    let joined: String = words.join("-");
    let prefix: String =
        if joined.starts_with(char::is_numeric) { kind[..1].to_owned() } else { format!("{kind}-") };
    // `B_1` would be a belief.
    [joined.clone(), joined.replacen('_', "-", 1), prefix + &joined]
        .into_iter()
        .find(|name| is_name(name))
        .unwrap_or_else(|| kind.to_owned())
}

/// Spells who does an action, and to whom.
pub(super) fn addressed(sender: &str, action: &str, receivers: &[String]) -> String {
    match receivers {
        [] => format!("{sender}.{action}"),
        [only] => format!("{sender}.{action}({only})"),
        _ => format!("{sender}.{action}({{{}}})", receivers.join(", ")),
    }
}
