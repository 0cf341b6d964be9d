//! One message of a sequence diagram, such as `A->>+B: text`.

use anml_syntax::{Diagnostic, normalise};

use super::piece::{Piece, plain_spaces};
use crate::import::flow::Step;

/// What may stand after `-` or `--`, in the order in which it is looked for. `x` is last, since a name may have `-x`.
const HEADS: [&str; 8] = [">>", ">", ")", "|\\", "|/", "\\\\", "//", "x"];
/// What stands before the line of an arrow that points backwards.
const BACKWARD_HEADS: [&str; 4] = ["/|", "\\|", "//", "\\\\"];
const FORM: &str = "write a message as `A->>B: text`, and a `;` in a text as `#59;`";

/// The shape of an arrow is only a matter of looks: each is a message, and none blocks its sender.
pub(super) fn read(statement: Piece<'_>) -> Result<Step, Diagnostic> {
    let (parties, text) =
        statement.split_once(":").map_or((statement, None), |(parties, text)| (parties, Some(text)));
    if parties.text.contains("<<-") {
        let help: &str = "draw an arrow each way, inside `par` if either may come first";
        return Err(
            parties.error("an arrow with two heads cannot be translated, since it has no sender", help)
        );
    }
    let forward = HEADS.iter().find_map(|head| parties.split_once(&format!("-{head}")));
    let backward = BACKWARD_HEADS.iter().find_map(|head| parties.split_once(&format!("{head}-")));
    let (sender, receiver): (Piece<'_>, Piece<'_>) = match (forward, backward) {
        (_, Some((receiver, sender))) => (sender, receiver),
        (Some(ends), _) => ends,
        _ => return Err(statement.error("this is no statement of a sequence diagram", FORM)),
    };
    let Some(text) = text else { return Err(statement.error("this message has no `:` and no text", FORM)) };
    let (sender, receiver): (String, String) =
        (participant(sender, parties)?, participant(receiver, parties)?);
    let text: Piece<'_> =
        ["wrap:", "nowrap:"].iter().find_map(|word| text.strip_prefix(word)).unwrap_or(text);
    let receivers: Vec<String> = Vec::from_iter((receiver != sender).then_some(receiver));
    Ok(Step { sender, receivers, label: text.shown(), span: statement.span() })
}

/// Leaves out the rest of the arrow's line, and the marks for activations and central connections.
fn participant(end: Piece<'_>, parties: Piece<'_>) -> Result<String, Diagnostic> {
    let is_mark = |c: char| c.is_whitespace() || matches!(c, '-' | '+' | '–' | '—' | '−');
    let id: &str = end.text.trim_matches(is_mark);
    let id: &str = id.trim_start_matches("()").trim_end_matches("()").trim_matches(is_mark);
    if id.is_empty() || id.contains(['<', '>', ',']) {
        return Err(parties.error("a message goes from one participant to one", FORM));
    }
    Ok(plain_spaces(&normalise(id)))
}
