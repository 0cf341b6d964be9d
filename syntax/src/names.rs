//! What a name is, and how names are compared.

use unicode_ident::{is_xid_continue, is_xid_start};

/// After `import acl as bis`, the name `inform` is written `bis/inform`.
pub const ALIAS_SEPARATOR: char = '/';

/// Tells whether a text starts with a Unicode identifier. The lexers ask this, since an identifier
/// as a regular expression would make them very slow to compile.
pub(crate) fn starts_identifier(text: &str) -> bool {
    text.starts_with(|c| c == '_' || is_xid_start(c))
}

/// Measures the characters at the start of `text` that may continue an identifier.
pub(crate) fn identifier_characters(text: &str) -> usize {
    text.find(|c| !is_xid_continue(c)).unwrap_or(text.len())
}

/// Returns the candidate of which `word` is most likely a misspelling, if any is close.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let allowed = (word.chars().count() / 3).min(4);
    let lower = word.to_lowercase();
    let scored = candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= 4 * allowed && candidate.len() < 256)
        .map(|candidate| (strsim::osa_distance(&lower, &candidate.to_lowercase()), candidate));
    scored.min().filter(|best| best.0 <= allowed).map(|best| best.1)
}

/// Puts a name into NFC, the form in which names are compared.
pub fn normalise(name: &str) -> String {
    if name.is_ascii() {
        name.to_owned()
    } else {
        unicode_normalization::UnicodeNormalization::nfc(name).collect()
    }
}
