//! Warns of the messages that can never be sent.

use std::time::Duration;

use anml_elaborate::{Claim, Instance, Theory, Warning};
use anml_kernel::Proved;
use indexmap::IndexSet;

use crate::budget::{Budget, Limits, SearchResult};
use crate::search::Search;

/// A message that has no answer within these times gets no warning.
const TIME: Duration = Duration::from_secs(2);
const TIME_EACH: Duration = Duration::from_millis(250);

/// Returns a warning for each message whose FP the kernel proves false, whoever sends whatever to whomever.
pub fn message_warnings(theory: &Theory, limits: Limits) -> Vec<Warning> {
    let budget = Budget::start(Limits { time: limits.time.min(TIME), ..limits });
    let warning = |probe: &Claim| {
        let labels: IndexSet<String> =
            budget.within(TIME_EACH, || laws_against(theory.of(probe), probe, &budget)).ok()???;
        let because = if labels.is_empty() {
            String::new()
        } else {
            format!(", by {}", Vec::from_iter(labels).join(", "))
        };
        let message = format!("the FP of `{}` can never hold{because}", probe.name);
        Some(Warning { code: "impossible-message", message })
    };
    theory.probes.iter().filter_map(warning).collect()
}

fn laws_against(theory: &Theory, probe: &Claim, budget: &Budget) -> SearchResult<Option<IndexSet<String>>> {
    let mut search = Search::new(&theory.kernel, budget);
    let mut labels: IndexSet<String> = IndexSet::new();
    for &Instance { formula, .. } in &probe.instances {
        let Some(clash) = search.quick_clash(&[!formula])? else { return Ok(None) };
        let proved: Proved = search.prove(formula, clash.lemma)?;
        labels.extend(theory.labels.names_cited(&proved));
    }
    Ok(Some(labels))
}
