//! Writes and reads a proof for every size. A bit is named by its text, with `_` for each member.

use anml_elaborate::parametric::Lifted;
use anml_kernel::deep;
use anml_kernel::parametric::{
    Argument, Count, Cut, Form, Inference, Member, Predicate, Predicates, Reason, Stage, Threshold,
};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::format::{self, Induction, Ref};
use super::read::Fault;
use crate::verdict::Induced;

fn name_of(lifted: &Lifted, bit: usize) -> String {
    lifted.words[bit].text.filled(|_| "_".to_owned())
}

struct Writer<'a> {
    lifted: &'a Lifted,
    known: IndexSet<Predicate>,
    entries: Vec<format::Predicate>,
}

pub(super) fn write(induced: &Induced) -> Induction {
    let mut writer = Writer { lifted: &induced.lifted, known: IndexSet::new(), entries: Vec::new() };
    let Argument { plans, reasons } = &induced.argument;
    let mut stage = |it: &Stage| format::Stage {
        takes: writer.each(&it.takes),
        until: it.until.map(|it| writer.cite(it)),
    };
    let plans = plans.iter().map(|plan| plan.iter().map(&mut stage).collect()).collect();
    let reasons = reasons.iter().map(|reason| format::Reason {
        invariants: writer.each(&reason.invariants),
        cuts: reason.cuts.iter().map(|cut| (writer.cite(cut.condition), cut.helpful)).collect(),
    });
    let reasons: Vec<format::Reason> = reasons.collect();
    let refutations = induced
        .refutations
        .iter()
        .map(|proof| proof.iter().map(|it| writer.inference(it)).collect())
        .collect();
    Induction {
        least: induced.least,
        slots: induced.lifted.slots,
        plans,
        reasons,
        refutations,
        predicates: writer.entries,
    }
}

fn written(members: &[Member]) -> Vec<format::Member> {
    let each = members.iter().map(|&member| match member {
        Member::Named(number) => format::Member::Named(number),
        Member::Parameter(number) => format::Member::Parameter(number),
        Member::Place(number) => format::Member::Place(number),
        Member::Bound(number) => format::Member::Bound(number),
    });
    each.collect()
}

impl Writer<'_> {
    fn cite(&mut self, predicate: Predicate) -> Ref {
        let position: usize = self.known.get_index_of(&predicate.unsigned()).unwrap_or_else(|| {
            let entry: format::Predicate = deep(|| match self.lifted.predicates.form(predicate) {
                Form::True => format::Predicate::True,
                Form::Bit(bit, members) => {
                    format::Predicate::Bit(name_of(self.lifted, *bit), written(members))
                }
                &Form::Same(one, other) => format::Predicate::Same(written(&[one, other])),
                Form::And(operands) => format::Predicate::And(self.each(operands)),
                Form::AtLeast(count) => {
                    format::Predicate::AtLeast(count.threshold.parts(), self.cite(count.body))
                }
            });
            self.entries.push(entry);
            self.known.insert_full(predicate.unsigned()).0
        });
        (position as Ref + 1) * if predicate.is_negated() { -1 } else { 1 }
    }

    fn each(&mut self, predicates: &[Predicate]) -> Vec<Ref> {
        predicates.iter().map(|&predicate| self.cite(predicate)).collect()
    }

    fn inference(&mut self, inference: &Inference) -> format::Inference {
        match *inference {
            Inference::Split(whole, part) => format::Inference::Split(self.cite(whole), self.cite(part)),
            Inference::Join(whole) => format::Inference::Join(self.cite(whole)),
            Inference::Resolve { ref clause, ref premises } => {
                format::Inference::Resolve(self.each(clause), premises.to_vec())
            }
            Inference::Instance { count, ref members } => {
                format::Inference::Instance(self.cite(count), written(members))
            }
            Inference::Witness { counts, ref apart, witness } => {
                format::Inference::Witness(counts.map(|it| self.cite(it)), written(apart), witness)
            }
            Inference::Congruence(from, to) => format::Inference::Congruence(self.cite(from), self.cite(to)),
            Inference::Transitivity(members) => format::Inference::Transitivity(written(&members)),
        }
    }
}

struct Reader(Vec<Predicate>);

/// No proof names more members of a kind than this, and the kernel keeps a table of them.
const MAX_MEMBER: u32 = 1 << 20;

fn damaged<T>(reason: &'static str) -> Result<T, Fault> {
    Err(Fault::Damaged(reason))
}

fn members(written: &[format::Member]) -> Result<Vec<Member>, Fault> {
    let each = written.iter().map(|member| match *member {
        format::Member::Named(number @ ..MAX_MEMBER) => Ok(Member::Named(number)),
        format::Member::Parameter(number @ ..MAX_MEMBER) => Ok(Member::Parameter(number)),
        format::Member::Place(number @ ..MAX_MEMBER) => Ok(Member::Place(number)),
        format::Member::Bound(number @ ..MAX_MEMBER) => Ok(Member::Bound(number)),
        _ => damaged("a member has too large a number"),
    });
    each.collect()
}

fn exactly<const N: usize>(written: &[format::Member]) -> Result<[Member; N], Fault> {
    members(written)?.try_into().or_else(|_| damaged("a list of members has the wrong length"))
}

/// Nothing in the result has been checked.
pub(super) fn read(mut lifted: Lifted, induction: &Induction) -> Result<Induced, Fault> {
    let bits: FxHashMap<String, usize> =
        (0..lifted.predicates.arities().len()).map(|bit| (name_of(&lifted, bit), bit)).collect();
    let mut reader = Reader(Vec::new());
    for entry in &induction.predicates {
        let predicate: Predicate = reader.entry(&mut lifted.predicates, &bits, entry)?;
        reader.0.push(predicate);
    }
    let stage = |it: &format::Stage| {
        Ok(Stage { takes: reader.each(&it.takes)?, until: it.until.map(|it| reader.get(it)).transpose()? })
    };
    let cut =
        |&(condition, helpful): &(Ref, Option<usize>)| Ok(Cut { condition: reader.get(condition)?, helpful });
    let reason = |it: &format::Reason| {
        Ok(Reason {
            invariants: reader.each(&it.invariants)?,
            cuts: it.cuts.iter().map(cut).collect::<Result<_, Fault>>()?,
        })
    };
    let argument = Argument {
        plans: induction
            .plans
            .iter()
            .map(|plan| plan.iter().map(stage).collect())
            .collect::<Result<_, Fault>>()?,
        reasons: induction.reasons.iter().map(reason).collect::<Result<_, Fault>>()?,
    };
    let refutations =
        induction.refutations.iter().map(|proof| proof.iter().map(|it| reader.inference(it)).collect());
    let refutations: Vec<Vec<Inference>> = refutations.collect::<Result<_, Fault>>()?;
    Ok(Induced { lifted, least: induction.least, argument, refutations, measures: Vec::new() })
}

impl Reader {
    fn get(&self, cited: Ref) -> Result<Predicate, Fault> {
        let found = (cited.unsigned_abs() as usize).checked_sub(1).and_then(|at| self.0.get(at));
        found.map_or_else(|| damaged("it cites a predicate that it lacks"), |it| Ok(it.negated_if(cited < 0)))
    }

    fn each(&self, cited: &[Ref]) -> Result<Vec<Predicate>, Fault> {
        cited.iter().map(|&it| self.get(it)).collect()
    }

    fn entry(
        &self,
        predicates: &mut Predicates,
        bits: &FxHashMap<String, usize>,
        entry: &format::Predicate,
    ) -> Result<Predicate, Fault> {
        Ok(match entry {
            format::Predicate::True => Predicate::TRUE,
            format::Predicate::Bit(name, written) => match bits.get(name) {
                Some(&bit) if predicates.arities()[bit] as usize == written.len() => {
                    predicates.bit(bit, &members(written)?)
                }
                _ => return Err(Fault::Outdated(format!("it needs the state {name:?}"))),
            },
            format::Predicate::Same(both) => exactly(both).map(|[one, other]| predicates.same(one, other))?,
            format::Predicate::And(operands) => predicates.all(self.each(operands)?),
            &format::Predicate::AtLeast([slope, offset, divisor], body) => {
                match Threshold::new(slope, offset, divisor) {
                    Some(threshold) => predicates.at_least(Count { threshold, body: self.get(body)? }),
                    None => return damaged("a threshold is out of range"),
                }
            }
        })
    }

    fn inference(&self, inference: &format::Inference) -> Result<Inference, Fault> {
        Ok(match *inference {
            format::Inference::Split(whole, part) => Inference::Split(self.get(whole)?, self.get(part)?),
            format::Inference::Join(whole) => Inference::Join(self.get(whole)?),
            format::Inference::Resolve(ref clause, ref premises) => {
                Inference::Resolve { clause: self.each(clause)?.into(), premises: premises.clone().into() }
            }
            format::Inference::Instance(count, ref written) => {
                Inference::Instance { count: self.get(count)?, members: members(written)?.into() }
            }
            format::Inference::Witness([one, other], ref apart, witness) => Inference::Witness {
                counts: [self.get(one)?, self.get(other)?],
                apart: members(apart)?.into(),
                witness,
            },
            format::Inference::Congruence(from, to) => Inference::Congruence(self.get(from)?, self.get(to)?),
            format::Inference::Transitivity(ref written) => Inference::Transitivity(exactly(written)?),
        })
    }
}
