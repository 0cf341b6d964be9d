//! What the kernel accepted about the stand-ins of a sample.

use anml_elaborate::print::print_formula;
use anml_elaborate::sample::Sample;
use anml_kernel::{Crowd, Formula, Role, World};

use super::evidence::Evidence;

/// Some meanings imply the conclusion of a question. Both are positions in the sample.
#[derive(Clone, Debug)]
pub struct Implied {
    pub question: usize,
    pub meanings: Vec<usize>,
    /// The labels that its proof cites.
    pub laws: Vec<String>,
    pub evidence: Evidence,
}

/// A crowd with the texts of what it speaks of, so that it can serve another sample of the same theory.
#[derive(Clone, Debug)]
pub struct NamedCrowd {
    pub crowd: Crowd,
    pub others: Vec<String>,
    pub atoms: Vec<String>,
    /// Those of the first stand-in.
    pub own_atoms: Vec<String>,
}

/// The evidence is the proof of its obligation.
#[derive(Clone, Debug)]
pub struct ProvedCrowd {
    pub named: NamedCrowd,
    pub evidence: Evidence,
}

impl NamedCrowd {
    pub fn of(sample: &Sample, crowd: Crowd) -> Self {
        let (terms, roster) = (sample.theory.kernel.terms(), &sample.roster);
        let texts = |atoms: &[Formula]| atoms.iter().map(|&atom| print_formula(terms, atom)).collect();
        let others: Vec<String> = roster.others.iter().map(|&agent| terms.name(agent).to_owned()).collect();
        Self { crowd, others, atoms: texts(&roster.atoms), own_atoms: texts(&roster.stand_ins[0].atoms) }
    }

    /// An atom that it does not know is false, and an agent has no outlooks, which the kernel refuses.
    pub fn for_sample(&self, sample: &Sample) -> Crowd {
        let wanted: Self = Self::of(sample, Crowd::default());
        let role = |role: &Role| Role {
            outlooks: role.outlooks.clone(),
            atoms: reordered::<Vec<World>>(&role.atoms, &self.own_atoms, &wanted.own_atoms),
        };
        Crowd {
            others: reordered(&self.crowd.others, &self.others, &wanted.others),
            atoms: reordered(&self.crowd.atoms, &self.atoms, &wanted.atoms),
            roles: self.crowd.roles.iter().map(role).collect(),
            splits: self.crowd.splits.clone(),
        }
    }
}

fn reordered<T: Clone + Default>(values: &[T], names: &[String], wanted: &[String]) -> Vec<T> {
    let value = |name: &String| names.iter().zip(values).find(|it| it.0 == name).map(|it| it.1.clone());
    wanted.iter().map(|name| value(name).unwrap_or_default()).collect()
}
