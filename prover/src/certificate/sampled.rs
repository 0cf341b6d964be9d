//! Writes and reads what was found about a sample.

use anml_elaborate::print::print_formula;
use anml_elaborate::sample::{Sample, SampleMeaning};
use anml_kernel::{Crowd, Formula, Outlook, Role, Split};

use super::format::{self, Certificate};
use super::read::{self, Fault, shown};
use crate::verdict::{Evidence, Implied, NamedCrowd, ProvedCrowd};

fn text(sample: &Sample, formula: Formula) -> String {
    print_formula(sample.theory.kernel.terms(), formula)
}

fn named(sample: &Sample, meaning: &SampleMeaning) -> (String, String) {
    (meaning.state.clone(), text(sample, meaning.formula))
}

fn evidence(sample: &Sample, proof: &Certificate) -> Result<Evidence, Fault> {
    read::evidence(&sample.theory, sample.theory.kernel.terms().clone(), Formula::TRUE, proof)
}

pub(super) fn write_implication(
    sample: &Sample,
    implied: &Implied,
    proof: Certificate,
) -> format::Implication {
    format::Implication {
        meanings: implied.meanings.iter().map(|&at| named(sample, &sample.meanings[at])).collect(),
        conclusion: text(sample, sample.questions[implied.question].conclusion),
        proof,
    }
}

/// Returns one for each question that it answers.
pub(super) fn read_implication(
    sample: &Sample,
    written: &format::Implication,
) -> Result<Vec<Implied>, Fault> {
    let position = |wanted: &(String, String)| {
        let found: Option<usize> =
            sample.meanings.iter().position(|meaning| named(sample, meaning) == *wanted);
        found.ok_or_else(|| Fault::Outdated(format!("it needs another meaning of `{}`", shown(&wanted.0))))
    };
    let meanings: Vec<usize> = written.meanings.iter().map(position).collect::<Result<_, _>>()?;
    let (evidence, laws) =
        (evidence(sample, &written.proof)?, Vec::from_iter(written.proof.laws.keys().cloned()));
    let answers = |&at: &usize| {
        sample.may_draw_on(at, &meanings)
            && text(sample, sample.questions[at].conclusion) == written.conclusion
    };
    let implied = |question: usize| Implied {
        question,
        meanings: meanings.clone(),
        laws: laws.clone(),
        evidence: evidence.clone(),
    };
    Ok((0..sample.questions.len()).filter(answers).map(implied).collect())
}

pub(super) fn write_crowd(
    NamedCrowd { crowd, others, atoms, own_atoms }: &NamedCrowd,
    proof: Certificate,
) -> format::Crowd {
    let outlooks =
        |all: &[Outlook]| all.iter().map(|it| (it.believed.clone(), it.intended.clone())).collect();
    format::Crowd {
        others: others.iter().cloned().zip(crowd.others.iter().map(|it| outlooks(it))).collect(),
        atoms: atoms.iter().cloned().zip(crowd.atoms.iter().cloned()).collect(),
        own_atoms: own_atoms.clone(),
        roles: crowd
            .roles
            .iter()
            .map(|it| format::Role { outlooks: outlooks(&it.outlooks), atoms: it.atoms.clone() })
            .collect(),
        splits: crowd.splits.iter().map(|it| (it.copies, it.thinks_as)).collect(),
        proof,
    }
}

pub(super) fn read_crowd(sample: &Sample, written: &format::Crowd) -> Result<ProvedCrowd, Fault> {
    let outlooks = |all: &[format::Outlook]| {
        all.iter().cloned().map(|(believed, intended)| Outlook { believed, intended }).collect()
    };
    let (others, of_others) = written.others.iter().map(|(name, all)| (name.clone(), outlooks(all))).unzip();
    let (atoms, of_atoms) = written.atoms.iter().cloned().unzip();
    let crowd = Crowd {
        others: of_others,
        atoms: of_atoms,
        roles: written
            .roles
            .iter()
            .map(|it| Role { outlooks: outlooks(&it.outlooks), atoms: it.atoms.clone() })
            .collect(),
        splits: written.splits.iter().map(|&(copies, thinks_as)| Split { copies, thinks_as }).collect(),
    };
    let named = NamedCrowd { crowd, others, atoms, own_atoms: written.own_atoms.clone() };
    Ok(ProvedCrowd { named, evidence: evidence(sample, &written.proof)? })
}
