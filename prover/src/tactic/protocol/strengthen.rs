//! Turns the many narrow invariants that a search finds into a few that a person would write.

use anml_kernel::Formula;

use super::cubes::{Cube, Cubes};
use super::spelling::well_defined;
use super::task::{Advice, Block, Task};
use crate::budget::SearchResult;
use crate::tactic::runner::TacticRunner;
use crate::verdict::derivation::Fact;

impl TacticRunner<'_, '_> {
    /// Returns advice with this ranking, and with invariants that imply those that were `found`, unless
    /// fewer make it work. What is found of states without a name is left to the facts of the task.
    pub(super) fn strengthened(
        &mut self,
        task: &Task,
        found: &[Formula],
        blocks: Vec<Block>,
    ) -> SearchResult<Advice> {
        let (cubes, sequences) = (Cubes::new(self.statechart()?, &self.theory.groups), self.sequences()?);
        let mut narrow: Vec<Cube> = Vec::new();
        let mut others: Vec<Formula> = Vec::new();
        for clause in found.iter().flat_map(|&invariant| self.clauses(invariant)).collect::<Vec<Formula>>() {
            // What holds between moves holds inside a sequence too.
            let literals =
                self.clauses(!clause).into_iter().filter(|&it| !it.is_negated() || !sequences.is_hidden(it));
            match cubes.of(literals) {
                Some(cube) => narrow.push(cube),
                None if self.can_be_written(clause)? => others.push(clause),
                None => {}
            }
        }
        narrow.sort_by_key(Vec::len);
        let clauses = narrow.iter().map(|cube| cubes.denial(self.search.terms(), cube));
        let clauses: Vec<Formula> = clauses.chain(others).collect();
        let as_found = self.terms().all(clauses.iter().copied());
        let facts: Vec<Fact> = self.assuming(&task.facts, &[as_found]);
        // One word says that states exclude each other, which would otherwise take many clauses.
        let well_defined: Formula = well_defined(self.theory, self.search.terms());
        let invariants =
            Vec::from_iter(self.is_inductive(&facts, &[], well_defined)?.then_some(well_defined));
        let mut advice = self.advice_of(task, invariants, blocks);
        while !self.works(task, &advice)? {
            let known: Vec<Fact> = self.assuming(&task.facts, &advice.invariants);
            let Err(model) = self.refute(&known, &[!as_found])? else { break };
            let unmet: Vec<usize> =
                self.search.true_at_root(clauses.iter().map(|&clause| !clause), &model)?;
            let Some(&first) = unmet.first() else { break };
            advice.invariants.push(match narrow.get(first) {
                Some(cube) => self.strongest(&cubes, &facts, &advice.invariants, cube.clone())?,
                None => clauses[first],
            });
        }
        Ok(advice)
    }

    /// Returns an invariant that denies `cube`, and as much more as it can.
    fn strongest(
        &mut self,
        cubes: &Cubes<'_>,
        facts: &[Fact],
        others: &[Formula],
        cube: Cube,
    ) -> SearchResult<Formula> {
        let particular: Formula = cubes.denial(self.search.terms(), &cube);
        let known: Vec<Fact> = self.assuming(&[], others);
        for wider in cubes.wider(&cube) {
            let denial: Formula = cubes.denial(self.search.terms(), &wider);
            if self.is_inductive(facts, others, denial)?
                && self.refute(&known, &[denial, !particular])?.is_ok()
            {
                return self.strongest(cubes, facts, others, wider);
            }
        }
        let general: Formula = cubes.general_denial(self.search.terms(), cube);
        Ok(if self.is_inductive(facts, others, general)? { general } else { particular })
    }
}
