//! Tests whether a theory's axioms and schemas have a model.

use anml_elaborate::{Claim, Param, Resized, Theory, read_at_size};
use anml_kernel::Formula;

use super::claim::minimised;
use super::meanings::Sampler;
use crate::budget::{Budget, Limits};
use crate::protocol::SearchCache;
use crate::search::{Decision, Search};
use crate::verdict::Unknown;

/// Returns the labels of a few axioms and schemas that contradict each other, if the kernel proves so.
pub fn clashing_axioms(theory: &Theory, limits: Limits) -> Result<Option<Vec<String>>, Unknown> {
    let budget = Budget::start(limits);
    if theory.kernel.is_partial() { clash_in_large_group(theory, &budget) } else { clash(theory, &budget) }
}

fn clash(theory: &Theory, budget: &Budget) -> Result<Option<Vec<String>>, Unknown> {
    let mut search = Search::new(&theory.kernel, budget);
    Ok(match search.decide(Formula::FALSE)? {
        Decision::Proved(proved) => Some(theory.labels.names_cited(&minimised(theory, &mut search, proved))),
        Decision::Refuted(..) => None,
    })
}

/// The laws of a sample are among those of a larger group, and a crowd is a model of them all.
fn clash_in_large_group(theory: &Theory, budget: &Budget) -> Result<Option<Vec<String>>, Unknown> {
    let (coherent, cache) = (Claim::coherent(), SearchCache::default());
    for param in &theory.parameters {
        let sampler = Sampler::new(theory, &coherent, &param.name, budget, &cache);
        let Some(sampler) = sampler.ok().filter(|it| it.sample.size <= param.value) else { continue };
        if sampler.has_model()? {
            return Ok(None);
        }
        if let Some(labels) = clash(&sampler.sample.theory, budget)? {
            return Ok(Some(labels));
        }
    }
    let Param { name, value } = theory.parameters.first().expect("only a theory with a sample is partial");
    let whole: Resized =
        read_at_size(theory, &coherent, name, *value).map_err(|it| Unknown::TooLarge(it.message))?;
    clash(&whole.theory, budget)
}

#[cfg(test)]
mod tests {
    use anml_elaborate::{Options, Origin, read_theory};
    use anml_syntax::Sources;

    use super::clashing_axioms;
    use crate::budget::Limits;

    #[test]
    fn laws_that_need_infinitely_many_actions_are_told_from_laws_that_clash() {
        for (laws, is_consistent) in [
            ("schema s(m: message): <m>true", true),
            ("schema s(m: message): <m>true <-> FP(m)", true),
            ("schema s(P: program): [P](p & !done(P)) axiom p", true),
            ("schema s(x: action): <i.x>done(i.x)", true),
            ("schema s(m: message): <m>true axiom [i.tell(j, p)]false", false),
            ("schema s(m: message): <m>true & FP(m)", false),
            ("schema s(P: program): <P>true & !done(P)", false),
            ("schema s(x: action): [i.x]done(i.x) axiom <i.a>!done(i.a)", false),
            ("axiom halts(a) & <a>true", false),
            ("axiom <a*>p & !p", false),
        ] {
            let text =
                format!("agents i, j atoms p actions a message x.tell(y, A: formula) requires B_x A {laws}");
            let origin = Origin::Text { name: "t".to_owned(), text };
            let theory = read_theory(&mut Sources::default(), &origin, &Options::default()).unwrap();
            let clash = clashing_axioms(&theory, Limits::default());
            assert_eq!(clash.map(|labels| labels.is_none()), Ok(is_consistent), "{laws}");
        }
    }
}
