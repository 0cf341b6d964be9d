//! Proofs as text.

use anml_elaborate::Theory;
use anml_prover::{Limits, Unknown, Verdict};
use unicode_width::UnicodeWidthStr;

use super::text::{details, judgement};
use crate::readable::{self, Line, Proof};
use crate::status::Assessment;

/// Reasons line up after formulas of up to this width, and go under longer ones.
const COLUMN: usize = 72;

/// `None` unless the claim is proved. If a limit is met, the report becomes unknown and says so.
pub fn explain(theory: &Theory, assessment: &mut Assessment<'_>, limits: Limits) -> Option<Proof> {
    let Assessment { claim, report, .. } = assessment;
    let proof: Result<Proof, Unknown> = match (&report.verdict, &report.evidence, &report.across) {
        (Verdict::Proved(..), Some(evidence), _) => readable::explain(theory, claim, evidence, limits),
        (Verdict::Proved(..), _, Some(across)) => readable::explain_across(claim, across, limits),
        _ => return None,
    };
    proof.map_err(|limit| report.verdict = Verdict::Unknown(limit)).ok()
}

/// The claim and its verdict, and then its proof or its counterexample.
pub fn lines(assessment: &Assessment<'_>, proof: Option<&Proof>) -> Vec<String> {
    let claim = assessment.claim;
    let heading: [String; 2] = [format!("{}: {}", claim.title(), claim.statement), judgement(assessment)];
    heading.into_iter().chain(details(assessment)).chain(proof.into_iter().flat_map(steps)).collect()
}

/// Why a line holds, with its words and its terms each written by their own function.
pub fn reason(line: &Line, words: impl Fn(&str) -> String, term: impl Fn(&str) -> String) -> String {
    let numbers: Vec<String> = line.from.iter().map(usize::to_string).collect();
    let terms: Vec<String> = line.reason.terms.iter().map(|text| term(text)).collect();
    let cited: String = match (numbers.is_empty(), line.reason.words.is_empty()) {
        (true, true) => "a tautology".to_owned(),
        (true, false) => String::new(),
        (false, _) => format!("from {}", numbers.join(", ")),
    };
    let parts: [String; 3] = [cited, words(&line.reason.words), terms.join(", ")];
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(" ")
}

fn steps(proof: &Proof) -> Vec<String> {
    let mut text: Vec<String> = Vec::new();
    for shorthand in &proof.shorthands {
        let opening = format!("  Let {} be ", shorthand.name);
        let indent = " ".repeat(opening.width() - 2);
        let margins = [&opening].into_iter().chain(std::iter::repeat(&indent));
        text.extend(margins.zip(&shorthand.pieces).map(|(margin, piece)| format!("{margin}{piece}")));
    }
    let digits = proof.lines.len().to_string().len() + 2;
    let widths = proof.lines.iter().map(|line| line.formula.width());
    let column: usize = widths.filter(|&width| width <= COLUMN).max().unwrap_or(0);
    for (number, line) in (1..).zip(&proof.lines) {
        let gap: String = match column.checked_sub(line.formula.width()) {
            Some(padding) => " ".repeat(padding),
            None => format!("\n{}", " ".repeat(digits + 2 + column)),
        };
        let reason: String = reason(line, str::to_owned, str::to_owned);
        text.extend(format!("{number:>digits$}. {}{gap}  {reason}", line.formula).lines().map(str::to_owned));
    }
    text
}
