//! Writes out a proof about what states mean that rests on a few stand-ins.

use anml_elaborate::print::print_formula;
use anml_prover::{Implied, Reduced};

use super::steps::{Line, Proof, Reason};

/// Puts what holds of the stand-ins before the proof about the states, whose last line then cites it.
pub(super) fn explain_reduced(reduced: &Reduced, mut of_states: Proof) -> Proof {
    let mut lines: Vec<Line> = Vec::new();
    for line in reduced.implied.iter().filter_map(|implied| implication(reduced, implied)) {
        lines.extend((!lines.contains(&line)).then_some(line));
    }
    let count: usize = lines.len();
    of_states.lines.iter_mut().flat_map(|line| &mut line.from).for_each(|number| *number += count);
    if let Some(last) = of_states.lines.last_mut() {
        last.from.splice(..0, 1..=count);
        match reduced.crowds.iter().map(|it| it.named.crowd.roles.len()).sum() {
            0 => {}
            1 => last.reason.words += "; the meanings are coherent in a model with one role",
            roles => {
                last.reason.words += &format!("; the meanings are coherent in a model with {roles} roles")
            }
        }
    }
    lines.append(&mut of_states.lines);
    Proof { lines, ..of_states }
}

/// There is none for a conclusion that is `true`.
fn implication(reduced: &Reduced, Implied { question, meanings, laws, .. }: &Implied) -> Option<Line> {
    let (sample, asked) = (&reduced.sample, &reduced.sample.questions[*question]);
    let terms = sample.theory.kernel.terms();
    let mut states: Vec<&str> = meanings.iter().map(|&at| &*sample.meanings[at].state).collect();
    states.dedup();
    let meant: Option<String> =
        (!states.is_empty()).then(|| format!("the meanings of {}", states.join(", ")));
    let grounds: Vec<String> = meant.into_iter().chain((!laws.is_empty()).then(|| laws.join(", "))).collect();
    let names: Vec<&str> =
        sample.roster.stand_ins[..asked.members].iter().map(|it| terms.name(it.agent)).collect();
    let grounds: String = if grounds.is_empty() { "logic".to_owned() } else { grounds.join(" and by ") };
    let words: String = match names[..] {
        [] => format!("by {grounds}"),
        [only] => format!("for any member {only}, by {grounds}"),
        _ => format!("for any members {}, by {grounds}", names.join(", ")),
    };
    let (formula, reason) = (print_formula(terms, asked.conclusion), Reason { words, terms: Vec::new() });
    (asked.conclusion != anml_kernel::Formula::TRUE).then_some(Line { formula, from: Vec::new(), reason })
}
