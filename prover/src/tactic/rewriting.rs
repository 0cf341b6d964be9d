//! `simp` and `rewrite`.

use anml_elaborate::notation::as_iff;
use anml_elaborate::script::{Citation, Cited, Tactic};
use anml_kernel::{Formula, Lemma, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::{Source, no_fit};
use super::goal::{Goal, Hypothesis, Scope};
use super::matching::Matcher;
use super::runner::{Stop, TacticResult, TacticRunner, misfit, refuse};
use crate::rewrite::{self, Equivalence};
use crate::verdict::derivation::Fact;

impl<'a> TacticRunner<'_, 'a> {
    /// Returns the goal after a chain of `changes` to a hypothesis, or else to what it is to prove.
    pub(super) fn changed(
        &mut self,
        goal: &Goal,
        place: Option<&Hypothesis>,
        changes: &[Equivalence],
    ) -> Goal {
        let Some(last) = changes.last() else { return goal.clone() };
        let lemmas: Vec<Lemma> =
            changes.iter().flat_map(|change| [change.forward, change.backward]).collect();
        let everywhere = |lemma: Lemma| self.resolve(vec![last.to], [&[lemma], &lemmas[..]].concat());
        let subgoal: Goal = match place {
            Some(place) => goal.replacing(&place.name, last.to, place.lemma.map(everywhere)),
            None => goal.with_target(last.to),
        };
        self.reduce_to(goal, subgoal, lemmas)
    }

    /// Returns the equivalences among the conjuncts of a fact.
    fn equivalences_in(&mut self, fact: Fact) -> Vec<Equivalence> {
        let mut equivalences: Vec<Equivalence> = Vec::new();
        let mut pending: Vec<Fact> = vec![fact];
        let mut seen: FxHashSet<Formula> = FxHashSet::default();
        while let Some(whole) = pending.pop() {
            if !seen.insert(whole.formula) {
                continue;
            }
            equivalences.extend(Equivalence::of_fact(self.derivation(), whole));
            for (index, formula) in
                self.operands(whole.formula).unwrap_or_default().into_iter().enumerate().rev()
            {
                let premises: Vec<Lemma> = vec![whole.lemma, self.derivation().split(whole.formula, index)];
                pending.push(Fact { formula, lemma: self.resolve(vec![formula], premises) });
            }
        }
        equivalences
    }

    /// Returns the instances of a source that have a part of `within` as the left side of an
    /// equivalence, or as the right side. Without parameters, that is just the source.
    fn instances_within(
        &mut self,
        source: &Source<'a>,
        within: &[Formula],
        is_reversed: bool,
    ) -> Vec<Box<[Term]>> {
        if source.parameters.is_empty() {
            return vec![Box::default()];
        }
        let parts = self.terms().subterms(within.iter().copied()).into_iter().filter_map(Term::formula);
        let parts: Vec<Formula> = parts.collect();
        let mut instances: Vec<Box<[Term]>> = Vec::new();
        for conjunct in self.parts(source.formula) {
            let Some((left, right)) = as_iff(self.terms(), conjunct) else { continue };
            for &part in &parts {
                let pattern: Formula = if is_reversed { right } else { left };
                let found: Option<Matcher<'_>> =
                    Matcher::new(&source.parameters).matching(self.terms(), pattern.unsigned(), part);
                instances.extend(found.and_then(|found| found.values()));
            }
        }
        instances
    }

    /// Returns what a citation says is equal everywhere. Any other fact is equal to `true`.
    fn equivalences(
        &mut self,
        goal: &Goal,
        citation: &Citation,
        within: &[Formula],
        is_reversed: bool,
    ) -> TacticResult<Vec<Equivalence>> {
        let mut equivalences: Vec<Equivalence> = Vec::new();
        for source in self.sources(goal, citation)? {
            for values in self.instances_within(&source, within, is_reversed) {
                let formula: Formula = self.instance(&source, &values);
                let Some(lemma) = self.justify(&source, &values)? else { continue };
                let found: Vec<Equivalence> = self.equivalences_in(Fact { formula, lemma });
                equivalences.extend(
                    found.is_empty().then(|| Equivalence::truth(self.derivation(), Fact { formula, lemma })),
                );
                equivalences.extend(found);
            }
        }
        Ok(equivalences)
    }

    pub(super) fn simp(&mut self, goal: &Goal, tactic: &Tactic) -> TacticResult<Goal> {
        let place: Option<Hypothesis> = self.place(goal, tactic)?;
        let within: Vec<Formula> = place.as_ref().map_or_else(|| goal.denial(), |place| vec![place.formula]);
        let mut known: Vec<Equivalence> = Vec::new();
        for citation in &tactic.citations {
            known.extend(self.equivalences(goal, citation, &within, false)?);
        }
        if place.is_none()
            && let Some(closed) = self.simp_to_truth(goal, &known)?
        {
            return Ok(closed);
        }
        let cited = known.len();
        known.extend(self.equivalences_at_hand(goal, tactic, place.as_ref())?);
        if place.is_none()
            && known.len() > cited
            && let Some(closed) = self.simp_to_truth(goal, &known)?
        {
            return Ok(closed);
        }
        let places: Vec<Option<&Hypothesis>> = match &place {
            Some(place) => vec![Some(place)],
            None => goal.local().map(Some).chain([None]).collect(),
        };
        let mut simpler: Option<Goal> = None;
        for place in places {
            let formula = place.map_or(goal.target, |place| place.formula);
            let change: Equivalence =
                rewrite::simplify(&mut self.search.derivation, formula, &known, self.budget)?;
            if change.to != formula {
                simpler = Some(self.changed(simpler.as_ref().unwrap_or(goal), place, &[change]));
            }
        }
        simpler.map_or_else(
            || {
                misfit(
                    "the laws make nothing simpler here",
                    "name equivalences to use, as in `simp NAME`, or try `auto`",
                )
            },
            Ok,
        )
    }

    /// Reduces the goal to `true`, if the laws make the whole sequent that.
    fn simp_to_truth(&mut self, goal: &Goal, known: &[Equivalence]) -> TacticResult<Option<Goal>> {
        let denial = self.terms().all(goal.denial());
        let change: Equivalence =
            rewrite::simplify(&mut self.search.derivation, !denial, known, self.budget)?;
        Ok((change.to == Formula::TRUE).then(|| {
            let lemmas: Vec<Lemma> = [self.definition(denial), vec![change.backward]].concat();
            self.reduce_to(goal, goal.with_target(Formula::TRUE), lemmas)
        }))
    }

    /// Collects the equivalences among the axioms, the hypotheses that hold everywhere, and the file's
    /// earlier theorems.
    fn equivalences_at_hand(
        &mut self,
        goal: &Goal,
        tactic: &Tactic,
        place: Option<&Hypothesis>,
    ) -> TacticResult<Vec<Equivalence>> {
        let others =
            goal.hypotheses.iter().filter(|known| place.is_none_or(|place| place.name != known.name));
        let mut facts: Vec<Fact> =
            others.filter_map(|known| Some(Fact { formula: known.formula, lemma: known.lemma? })).collect();
        for (index, &formula) in
            self.theory.kernel.axioms().iter().enumerate().filter(|_| goal.scope == Scope::Theory)
        {
            facts.push(Fact { formula, lemma: self.derivation().add(anml_kernel::Step::Axiom(index)) });
        }
        let mut equivalences: Vec<Equivalence> =
            facts.into_iter().flat_map(|fact| self.equivalences_in(fact)).collect();
        for citation in &tactic.at_hand {
            match self.equivalences(goal, citation, &[], false) {
                Ok(found) => equivalences.extend(found),
                Err(limit @ Stop::Unknown(_)) => return Err(limit),
                Err(_) => {}
            }
        }
        Ok(equivalences)
    }

    pub(super) fn rewrite(&mut self, goal: &Goal, tactic: &Tactic) -> TacticResult<Goal> {
        let mut goal = goal.clone();
        for citation in &tactic.citations {
            let place: Option<Hypothesis> = self.place(&goal, tactic)?;
            if let Some(known) = goal.hypothesis(&citation.name).filter(|known| known.lemma.is_none()) {
                goal = self.rewrite_here(&goal, known, place.as_ref(), tactic.is_reversed)?;
                continue;
            }
            let whole: Formula = place.as_ref().map_or(goal.target, |place| place.formula);
            let mut changes: Vec<Equivalence> = Vec::new();
            for rule in self.equivalences(&goal, citation, &[whole], tactic.is_reversed)? {
                let rule: Equivalence = if tactic.is_reversed { rule.reversed() } else { rule };
                let so_far: Formula = changes.last().map_or(whole, |last| last.to);
                changes.extend(rewrite::rewrite(&mut self.search.derivation, so_far, rule, self.budget)?);
            }
            if changes.is_empty() {
                let side: &str = if tactic.is_reversed { "right" } else { "left" };
                let name: &str = &citation.name;
                return match citation.cited {
                    Cited::Schema(_) | Cited::General(..) => {
                        no_fit(citation, &format!("has no instance whose {side} side stands here"))
                    }
                    _ => misfit(
                        format!("the {side} side of `{name}` does not stand here"),
                        format!(
                            "`rewrite <- {name}` goes from right to left, and `at H` rewrites a hypothesis"
                        ),
                    ),
                };
            }
            goal = self.changed(&goal, place.as_ref(), &changes);
        }
        Ok(goal)
    }

    /// Rewrites with a hypothesis. That holds in this world alone, so nothing under a modal operator
    /// changes.
    fn rewrite_here(
        &mut self,
        goal: &Goal,
        rule: &Hypothesis,
        place: Option<&Hypothesis>,
        is_reversed: bool,
    ) -> TacticResult<Goal> {
        let (left, right): (Formula, Formula) =
            as_iff(self.terms(), rule.formula).unwrap_or((rule.formula, Formula::TRUE));
        let (from, to): (Formula, Formula) = if is_reversed { (right, left) } else { (left, right) };
        let whole: Formula = place.map_or(goal.target, |place| place.formula);
        let mut replaced: FxHashMap<Formula, Formula> =
            self.leaves(whole).into_iter().map(|leaf| (leaf, leaf)).collect();
        replaced.insert(from.unsigned(), to.negated_if(from.is_negated()));
        let result: Formula = self.terms().substitute(whole, &mut replaced);
        let denial: [Formula; 3] =
            [rule.formula, whole.negated_if(place.is_none()), result.negated_if(place.is_some())];
        match self.satisfy_freely(&denial)? {
            Err(lemma) if result != whole => {
                let subgoal: Goal = place.map_or_else(
                    || goal.with_target(result),
                    |place| goal.replacing(&place.name, result, None),
                );
                Ok(self.reduce_to(goal, subgoal, vec![lemma]))
            }
            _ => refuse(
                format!("`{}` rewrites nothing here", rule.name),
                "a hypothesis holds in this world alone; under a box or an attitude, cite a theorem or an axiom",
            ),
        }
    }
}
