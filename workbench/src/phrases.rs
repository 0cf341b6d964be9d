//! Counts and lists of names, for messages.

use anml_syntax::nearest;

const MAX_LISTED: usize = 12;

pub fn counted(count: usize, noun: &str) -> String {
    let plural: &str = if noun.ends_with('s') { "es" } else { "s" };
    format!("{count} {noun}{}", if count == 1 { "" } else { plural })
}

pub fn listed(names: &[String]) -> String {
    match names.len().checked_sub(MAX_LISTED) {
        Some(more @ 2..) => format!("{} and {more} more", names[..MAX_LISTED].join(", ")),
        _ => names.join(", "),
    }
}

/// The help for a name that is not among the `known` ones of its kind.
pub fn choose_among(missing: &str, known: &[&str], kind: &str) -> String {
    match (nearest(missing, known.iter().copied()), known) {
        (Some(other), _) => format!("did you mean `{other}`?"),
        (None, []) => format!("there is no {kind} at all"),
        (None, _) => format!(
            "choose among {}{}",
            known[..known.len().min(MAX_LISTED)].join(", "),
            if known.len() > MAX_LISTED { ", …" } else { "" }
        ),
    }
}
