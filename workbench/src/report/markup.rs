//! Keeps users' text as text, in the formats that we write.

use super::printable::is_unprintable;

/// For content and for attributes. XML has no way to write most control characters.
pub fn xml(text: &str) -> String {
    let is_illegal = |c: char| is_unprintable(c) && c != '\n' || matches!(c, '\u{FFFE}' | '\u{FFFF}');
    quick_xml::escape::escape(text.replace(is_illegal, "\u{FFFD}")).into_owned()
}

/// Plain words that can stand in a table's cell.
pub fn markdown_text(text: &str) -> String {
    let escaped = |c: char| match c {
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '$' => format!("\\{c}"),
        _ if is_unprintable(c) => " ".to_owned(),
        _ => c.to_string(),
    };
    text.chars().map(escaped).collect()
}

/// A code span that can stand in a table's cell.
pub fn markdown_code(text: &str) -> String {
    let longest: usize = text.split(|c: char| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest + 1);
    let padding: &str = if longest > 0 { " " } else { "" };
    format!("{fence}{padding}{}{padding}{fence}", text.replace('|', "\\|").replace(is_unprintable, " "))
}
