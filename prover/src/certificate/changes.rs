//! Says what has changed in a theory since a certificate was made for it. No verdict depends on this.

use std::collections::BTreeMap;

use anml_elaborate::{Act, Theory};

use super::format::Certificate;

/// More names than this are counted, not listed.
const MAX_LISTED: usize = 8;

/// The hash is FNV-1a, because it must never change.
pub fn fingerprint(text: &str) -> String {
    let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    format!("{:016x}", text.bytes().fold(0xcbf2_9ce4_8422_2325, mix))
}

pub(super) fn fingerprints(acts: &[Act]) -> BTreeMap<String, String> {
    let of = |act: &Act| fingerprint(&act.whole_text.replace(' ', ""));
    acts.iter().map(|act| (act.name.clone(), of(act))).collect()
}

/// Returns a phrase about the acts whose text is not what it was, if there are any.
pub(super) fn changed_acts(theory: &Theory, certificate: &Certificate) -> Option<String> {
    let now: BTreeMap<String, String> = fingerprints(&theory.acts);
    let changed = certificate.acts.iter().filter(|&(name, before)| now.get(name) != Some(before));
    let mut names: Vec<String> = changed.map(|(name, _)| format!("`{}`", super::read::shown(name))).collect();
    let count: usize = names.len();
    if count > MAX_LISTED {
        names.splice(MAX_LISTED - 1.., [format!("and {} more", count + 1 - MAX_LISTED)]);
    }
    match count {
        0 => None,
        1 => Some(format!("the act {} has changed", names[0])),
        _ => Some(format!("the acts {} have changed", names.join(", "))),
    }
}
