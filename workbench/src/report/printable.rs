//! Keeps users' text from driving a terminal.

use serde_json::Value;

/// Tells whether a terminal would obey a character, or let it break or reorder the text around it.
pub fn is_unprintable(c: char) -> bool {
    let is_separator = matches!(c, '\u{2028}' | '\u{2029}');
    let is_bidi_control =
        matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    c.is_control() || is_separator || is_bidi_control
}

/// Escapes each unprintable character, so that the text stays on one line.
pub fn printable(text: &str) -> String {
    escape(text, is_unprintable, |c| c.escape_default().to_string())
}

/// Escapes each unprintable character but line feeds and tabs.
pub fn printable_lines(text: &str) -> String {
    escape(text, |c| is_unprintable(c) && !matches!(c, '\n' | '\t'), |c| c.escape_default().to_string())
}

/// Writes JSON on one line. Unprintable characters get JSON's own escapes, so a parser gets them back.
pub fn printable_json(value: &Value) -> String {
    escape(&value.to_string(), is_unprintable, |c| format!("\\u{:04x}", u32::from(c)))
}

fn escape(text: &str, needs_escape: impl Fn(char) -> bool, spell: impl Fn(char) -> String) -> String {
    if text.bytes().all(|byte| (b' '..=b'~').contains(&byte) || byte == b'\n' && !needs_escape('\n')) {
        return text.to_owned();
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if needs_escape(c) {
            escaped.push_str(&spell(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}
