//! How names are compared.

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
