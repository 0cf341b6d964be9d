//! Tests whether a theory's axioms and schemas have a model.

use std::time::Duration;

use anml_elaborate::Theory;
use anml_kernel::Formula;

use super::claim::minimised;
use crate::budget::{Budget, Limits, SearchResult};
use crate::search::{Decision, Search};
use crate::verdict::Unknown;

/// Most tests of consistency end within this time. The others go on to a simpler kind of model.
const FIRST_TRY: Duration = Duration::from_millis(250);

/// Returns the labels of a few axioms and schemas that contradict each other, if the kernel proves so.
pub fn clashing_axioms(theory: &Theory, limits: Limits) -> Result<Option<Vec<String>>, Unknown> {
    let budget = Budget::start(limits);
    let mut search = Search::new(&theory.kernel, &budget);
    let decision = match budget.within(FIRST_TRY, || search.decide(Formula::FALSE)) {
        Ok(Some(decision)) => decision,
        _ if budget.within(limits.time / 2, || has_idle_model(&theory.kernel, &budget)) == Ok(Some(true)) => {
            return Ok(None);
        }
        _ => {
            search = Search::new(&theory.kernel, &budget);
            search.decide(Formula::FALSE)?
        }
    };
    Ok(match decision {
        Decision::Proved(proved) => Some(theory.labels.names_cited(&minimised(theory, &mut search, proved))),
        Decision::Refuted(..) => None,
    })
}

/// Tells whether the kernel accepts a model of the laws in which all actions idle.
fn has_idle_model(theory: &anml_kernel::Theory, budget: &Budget) -> SearchResult<bool> {
    let idle = budget.explained(theory.with_idle_actions())?;
    if idle.axioms() == theory.axioms() && idle.schemas() == theory.schemas() {
        // Nothing is simpler than it was, so the ordinary search may as well have the time.
        return Ok(false);
    }
    Ok(matches!(Search::new(&idle, budget).decide(Formula::FALSE)?, Decision::Refuted(..)))
}

#[cfg(test)]
mod tests {
    use anml_elaborate::{Options, Origin, read_theory};
    use anml_syntax::Sources;

    use super::has_idle_model;
    use crate::budget::{Budget, Limits};

    #[test]
    fn only_consistent_laws_have_an_idle_model() {
        for (laws, expected) in [
            ("schema s(m: message): <m>true", true),
            ("schema s(P: program): [P](p & !done(P)) axiom p", true),
            ("schema s(m: message): <m>true axiom [i.tell(j, p)]false", false),
            ("schema s(P: program): <P>true & !done(P)", false),
            ("schema s(x: action): [i.x]done(i.x) axiom <i.a>!done(i.a)", false),
            ("axiom halts(a) & <a>true", false),
            ("axiom <a*>p & !p", false),
        ] {
            let text = format!("agents i, j atoms p actions a message x.tell(y, A: formula) {laws}");
            let origin = Origin::Text { name: "t".to_owned(), text };
            let theory = read_theory(&mut Sources::default(), &origin, &Options::default()).unwrap();
            let found = has_idle_model(&theory.kernel, &Budget::start(Limits::default()));
            assert_eq!(found, Ok(expected), "{laws}");
        }
    }
}
