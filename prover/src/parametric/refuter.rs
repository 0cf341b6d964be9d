//! Refutes a predicate at every size, with the inferences that the kernel asks for.
//!
//! A SAT solver takes the counts for atoms. Each of its models is looked over for what it ignores: the laws of
//! equality, an instance of a `forall`, or a witness. Only the parts that make the predicate true count for that.

use std::collections::BTreeMap;

use anml_kernel::parametric::{Form, Inference, Member, Predicate, Predicates, Threshold};
use anml_kernel::{Lemma, deep};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::budget::{Budget, SearchResult, Work};
use crate::sat::{Exhaustive, Lit, ProofLog, Solver};

/// A count up to this is spelt out by its members, and so is one that leaves out fewer than this.
const FEW: usize = 5;
/// The search gives up on a model that has more members than this, or needs a witness this far from the first ones.
const MAX_MEMBERS: usize = 40;
const MAX_GENERATION: u32 = 4;

#[derive(Default)]
struct Log {
    steps: Vec<Inference>,
    /// By variable.
    atoms: Vec<Predicate>,
}

impl ProofLog for Log {
    fn derive(&mut self, clause: &[Lit], premises: &[Lemma]) -> Lemma {
        let clause = clause.iter().map(|it| self.atoms[it.variable()].negated_if(it.is_negated())).collect();
        self.steps.push(Inference::Resolve { clause, premises: premises.into() });
        self.steps.len() as Lemma - 1
    }
}

/// Some members whom two counts share.
struct Witnesses {
    members: Vec<Member>,
    facts: Vec<Predicate>,
}

/// Two counts, and the members that their witnesses are apart from.
type Overlap = ([Predicate; 2], Vec<Member>);

/// What makes the predicate true in a model.
#[derive(Default)]
struct Justification {
    seen: FxHashSet<Predicate>,
    leaves: Vec<Predicate>,
    counts: Vec<Predicate>,
    members: IndexSet<Member, FxBuildHasher>,
    missing: Vec<Inference>,
}

struct Refuter<'a> {
    predicates: &'a mut Predicates,
    least: u32,
    duty: Predicate,
    free: Vec<Member>,
    solver: Solver,
    log: Log,
    variables: FxHashMap<Predicate, Lit>,
    /// The clause of each instance that the solver has.
    instances: FxHashMap<(Predicate, Box<[Member]>), Vec<Predicate>>,
    witnesses: IndexMap<Overlap, Witnesses, FxBuildHasher>,
    generations: FxHashMap<Member, u32>,
    fresh: u32,
}

/// Returns a proof that `duty` holds in no group of at least `least`, if it finds one. Each of the `cases` is some
/// conjuncts that are thought to clash. Where a model has those, they are refuted by themselves, which is much easier.
pub(super) fn refute(
    predicates: &mut Predicates,
    least: u32,
    duty: Predicate,
    cases: &[Vec<Predicate>],
    budget: &Budget,
) -> SearchResult<Option<Vec<Inference>>> {
    let fresh: u32 = predicates.extent(duty).named;
    let mut refuter = Refuter::new(predicates, least, duty, Vec::new(), fresh);
    Ok(refuter.run(cases.iter().collect(), budget)?.map(|last| trimmed(refuter.log.steps, last)))
}

impl<'a> Refuter<'a> {
    /// It goes on after some `steps`, which name no member from `fresh` up.
    fn new(
        predicates: &'a mut Predicates,
        least: u32,
        duty: Predicate,
        steps: Vec<Inference>,
        fresh: u32,
    ) -> Self {
        let (free, log) = (Vec::from_iter(predicates.members(duty)), Log { steps, atoms: Vec::new() });
        let (solver, variables, instances, witnesses, generations) = Default::default();
        Self {
            predicates,
            least,
            duty,
            free,
            solver,
            log,
            variables,
            instances,
            witnesses,
            generations,
            fresh,
        }
    }

    /// Returns the lemma that denies the duty.
    fn run(&mut self, mut cases: Vec<&Vec<Predicate>>, budget: &Budget) -> SearchResult<Option<Lemma>> {
        if self.duty.unsigned() == Predicate::TRUE {
            return Ok(None);
        }
        let (mut charged, assumption): (usize, Lit) = (self.log.steps.len(), self.literal(self.duty));
        cases.retain(|case| case.iter().all(|it| self.variables.contains_key(&it.unsigned())));
        loop {
            let steps: usize = self.log.steps.len();
            budget.spend((steps - std::mem::replace(&mut charged, steps)) as Work)?;
            if let Some(core) =
                self.solver.solve(&[assumption], &mut Exhaustive::default(), &mut self.log, budget)?
            {
                return Ok(Some(core.lemma));
            }
            if let Some(at) = cases.iter().position(|case| case.iter().all(|&it| self.is_true(it))) {
                self.refute_case(cases.swap_remove(at), budget)?;
                charged = self.log.steps.len();
                continue;
            }
            let found: Justification = self.justification();
            budget.charge(found.seen.len() as Work / 2);
            if found.members.len() > MAX_MEMBERS || !self.refine(found) {
                return Ok(None);
            }
        }
    }

    fn refute_case(&mut self, conjuncts: &[Predicate], budget: &Budget) -> SearchResult<()> {
        let case: Predicate = self.predicates.all(conjuncts.iter().copied());
        let mut inner =
            Refuter::new(self.predicates, self.least, case, std::mem::take(&mut self.log.steps), self.fresh);
        let lemma: Option<Lemma> = inner.run(Vec::new(), budget)?;
        (self.log.steps, self.fresh) = (inner.log.steps, inner.fresh);
        if let Some(lemma) = lemma {
            let mut clause: Vec<Lit> = vec![!self.literal(case)];
            self.solver.add_clause(&mut clause, lemma, &mut self.log);
        }
        Ok(())
    }

    /// Gives a predicate its literal. A conjunction comes with its definition.
    fn literal(&mut self, predicate: Predicate) -> Lit {
        let atom: Predicate = predicate.unsigned();
        if !self.variables.contains_key(&atom) {
            let variable: Lit = self.solver.new_variable();
            self.variables.insert(atom, variable);
            self.log.atoms.push(atom);
            if let Form::And(operands) = self.predicates.form(atom).clone() {
                operands.iter().for_each(|&operand| _ = deep(|| self.add(Inference::Split(atom, operand))));
                self.add(Inference::Join(atom));
            }
        }
        self.variables[&atom].negated_if(predicate.is_negated())
    }

    /// Returns the clause.
    fn add(&mut self, inference: Inference) -> Vec<Predicate> {
        let clause: Vec<Predicate> =
            inference.clause(self.predicates, self.least).expect("its side conditions are met");
        self.log.steps.push(inference);
        let lemma: Lemma = self.log.steps.len() as Lemma - 1;
        if !clause.contains(&Predicate::TRUE) {
            let mut literals: Vec<Lit> = clause.iter().map(|&it| self.literal(it)).collect();
            self.solver.add_clause(&mut literals, lemma, &mut self.log);
        }
        clause
    }

    fn is_true(&self, predicate: Predicate) -> bool {
        let literal =
            self.variables.get(&predicate.unsigned()).map(|it| it.negated_if(predicate.is_negated()));
        predicate == Predicate::TRUE || literal.is_some_and(|it| self.solver.trail().is_true(it))
    }

    fn threshold(&self, count: Predicate) -> Threshold {
        self.predicates.as_count(count).expect("it is a count").threshold
    }

    /// Returns how many members it takes for a count to have one of them, if that is few.
    fn span(&self, count: Predicate) -> Option<usize> {
        let [slope, offset, _] = self.threshold(count).complement().parts();
        usize::try_from(offset).ok().filter(|span| slope == 0 && (1..=FEW).contains(span))
    }

    fn justification(&self) -> Justification {
        let mut found =
            Justification { members: self.free.iter().copied().collect(), ..Justification::default() };
        self.justify(self.duty, &mut found);
        loop {
            let size: (usize, usize) = (found.seen.len(), found.members.len());
            found.missing.clear();
            for ((counts, _), witnesses) in &self.witnesses {
                if counts.iter().all(|it| *it == Predicate::TRUE || found.seen.contains(it)) {
                    found.members.extend(&witnesses.members);
                    witnesses.facts.iter().for_each(|&fact| self.justify(fact, &mut found));
                }
            }
            found.members.sort_unstable();
            let members: Vec<Member> = found.members.iter().copied().take(MAX_MEMBERS).collect();
            for count in found.counts.clone() {
                for members in self.span(count).map_or(Vec::new(), |span| subsets(&members, span)) {
                    let key: (Predicate, Box<[Member]>) = (count, members.into());
                    match self.instances.get(&key) {
                        Some(clause) => self.justify_one(clause.iter().copied(), &mut found),
                        None => found.missing.push(Inference::Instance { count, members: key.1 }),
                    }
                }
            }
            if size == (found.seen.len(), found.members.len()) {
                return found;
            }
        }
    }

    fn justify(&self, predicate: Predicate, found: &mut Justification) {
        if !found.seen.insert(predicate) {
            return;
        }
        deep(|| match self.predicates.form(predicate) {
            Form::True => {}
            Form::And(denied) if predicate.is_negated() => {
                self.justify_one(denied.iter().map(|&it| !it), found)
            }
            Form::And(operands) => operands.iter().for_each(|&operand| self.justify(operand, found)),
            Form::AtLeast(_) => found.counts.push(predicate),
            Form::Bit(..) | Form::Same(..) => found.leaves.push(predicate),
        });
    }

    fn justify_one(&self, options: impl Iterator<Item = Predicate>, found: &mut Justification) {
        let cost = |option: &Predicate| {
            if found.seen.contains(option) { 0 } else { self.predicates.extent(*option).weight }
        };
        if let Some(option) = options.filter(|&it| self.is_true(it)).min_by_key(cost) {
            self.justify(option, found);
        }
    }

    /// Adds what a model ignores, the cheapest kind first. Returns `false` if it knows of nothing.
    fn refine(&mut self, found: Justification) -> bool {
        let equalities: Vec<Inference> = self.broken_equalities(&found);
        if !equalities.is_empty() || !found.missing.is_empty() {
            for inference in equalities.into_iter().chain(found.missing) {
                let clause: Vec<Predicate> = self.add(inference.clone());
                if let Inference::Instance { count, members } = inference {
                    self.instances.insert((count, members), clause);
                }
            }
            return true;
        }
        let mut wanted: BTreeMap<u32, Vec<(Overlap, usize)>> = BTreeMap::new();
        for (overlap, number) in
            self.overlaps(&found).into_iter().filter(|it| !self.witnesses.contains_key(&it.0))
        {
            let members = overlap.0.iter().flat_map(|&count| self.predicates.members(count));
            let parents: u32 = members.filter_map(|it| self.generations.get(&it).copied()).max().unwrap_or(0);
            // The members that any group has are a last resort, and two counts come after one.
            let lateness: u32 = match overlap.0 {
                [Predicate::TRUE, _]
                    if !found.members.is_empty()
                        || found.counts.iter().any(|&it| self.span(it).is_none()) =>
                {
                    3
                }
                [_, Predicate::TRUE] => 0,
                _ => 1,
            };
            if parents < MAX_GENERATION {
                wanted.entry(2 * parents + lateness).or_default().push((overlap, number));
            }
        }
        let Some((rank, first)) = wanted.pop_first() else { return false };
        first.into_iter().for_each(|(overlap, number)| self.add_witnesses(overlap, number, rank / 2 + 1));
        true
    }

    /// Lists the counts that share members, each with how many are worth naming.
    fn overlaps(&self, found: &Justification) -> Vec<(Overlap, usize)> {
        let shared = |counts: [Predicate; 2]| {
            let [one, other] = counts.map(|count| self.threshold(count));
            (0..FEW).take_while(|&margin| one.overlaps(other, margin, self.least)).count()
        };
        let mut overlaps: Vec<(Overlap, usize)> =
            vec![(([Predicate::TRUE; 2], Vec::new()), shared([Predicate::TRUE; 2]))];
        let partial: Vec<Predicate> =
            found.counts.iter().copied().filter(|&it| self.span(it).is_none()).collect();
        overlaps.extend(
            partial.iter().map(|&it| (([it, Predicate::TRUE], Vec::new()), shared([it, Predicate::TRUE]))),
        );
        let is_large =
            |count: &&Predicate| !matches!(self.threshold(**count).parts(), [0, few, _] if few <= FEW as i64);
        let large: Vec<Predicate> = partial.iter().filter(is_large).copied().collect();
        for pair in subsets(&large, 2) {
            let counts: [Predicate; 2] = [pair[0].min(pair[1]), pair[0].max(pair[1])];
            overlaps.push(((counts, Vec::new()), shared(counts).min(2)));
        }
        overlaps.retain(|overlap| overlap.1 > 0);
        overlaps
    }

    fn add_witnesses(&mut self, overlap: Overlap, number: usize, generation: u32) {
        let mut witnesses = Witnesses { members: Vec::new(), facts: Vec::new() };
        for _ in 0..number {
            let (witness, apart) = (self.fresh, witnesses.members.clone().into());
            self.fresh += 1;
            let clause: Vec<Predicate> = self.add(Inference::Witness { counts: overlap.0, apart, witness });
            witnesses.facts.extend(clause.last().filter(|&&it| !overlap.0.contains(&!it)));
            witnesses.members.push(Member::Named(witness));
            self.generations.insert(Member::Named(witness), generation);
        }
        self.witnesses.insert(overlap, witnesses);
    }

    /// Lists some laws of equality that the leaves break.
    fn broken_equalities(&self, found: &Justification) -> Vec<Inference> {
        let mut classes: Vec<Vec<Member>> = found.members.iter().map(|&member| vec![member]).collect();
        let class_of =
            |classes: &[Vec<Member>], member: Member| classes.iter().position(|it| it.contains(&member));
        for &leaf in found.leaves.iter().filter(|leaf| !leaf.is_negated()) {
            if let Form::Same(one, other) = *self.predicates.form(leaf)
                && let Some((one, other)) =
                    class_of(&classes, one).zip(class_of(&classes, other)).filter(|it| it.0 != it.1)
            {
                let merged: Vec<Member> = std::mem::take(&mut classes[other]);
                classes[one].extend(merged);
            }
        }
        let (mut broken, mut involved): (Vec<Inference>, IndexSet<usize>) = Default::default();
        let mut bits: FxHashMap<(usize, Vec<Option<usize>>), Predicate> = FxHashMap::default();
        for &leaf in found.leaves.iter().filter(|_| classes.iter().any(|class| class.len() > 1)) {
            match *self.predicates.form(leaf) {
                Form::Same(one, other)
                    if leaf.is_negated() && class_of(&classes, one) == class_of(&classes, other) =>
                {
                    involved.extend(class_of(&classes, one));
                }
                Form::Bit(bit, ref members) => {
                    let places: Vec<Option<usize>> =
                        members.iter().map(|&it| class_of(&classes, it)).collect();
                    let other: Predicate = *bits.entry((bit, places.clone())).or_insert(leaf);
                    if other.is_negated() != leaf.is_negated() {
                        broken.extend([
                            Inference::Congruence(other, !leaf),
                            Inference::Congruence(!other, leaf),
                        ]);
                        involved.extend(places.into_iter().flatten());
                    }
                }
                _ => {}
            }
        }
        for triple in involved.into_iter().flat_map(|class| subsets(&classes[class], 3)) {
            broken.extend(
                (0..3).map(|at| Inference::Transitivity([0, 1, 2].map(|next| triple[(at + next) % 3]))),
            );
        }
        broken
    }
}

/// Lists the choices of so many items, each in their order.
fn subsets<T: Copy>(items: &[T], size: usize) -> Vec<Vec<T>> {
    let Some(smaller) = size.checked_sub(1) else { return vec![Vec::new()] };
    let ending_at = |last: usize| {
        subsets(&items[..last], smaller).into_iter().map(move |rest| [rest, vec![items[last]]].concat())
    };
    (0..items.len()).flat_map(ending_at).collect()
}

/// Keeps the steps that the `last` needs.
fn trimmed(mut steps: Vec<Inference>, last: Lemma) -> Vec<Inference> {
    steps.truncate(last as usize + 1);
    let mut is_needed: Vec<bool> = vec![false; steps.len()];
    is_needed[last as usize] = true;
    for (at, step) in steps.iter().enumerate().rev() {
        if let (true, Inference::Resolve { premises, .. }) = (is_needed[at], step) {
            premises.iter().for_each(|&premise| is_needed[premise as usize] = true);
        }
    }
    let (mut kept, mut positions): (Vec<Inference>, Vec<Lemma>) = Default::default();
    for (mut step, is_needed) in steps.into_iter().zip(is_needed) {
        positions.push(kept.len() as Lemma);
        if let Inference::Resolve { premises, .. } = &mut step {
            premises.iter_mut().for_each(|premise| *premise = positions[*premise as usize]);
        }
        kept.extend(is_needed.then_some(step));
    }
    kept
}
