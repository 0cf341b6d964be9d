//! Verdicts for every size agree with those at each size. For small groups those come from the naive interpreter, and
//! for larger ones from the text with the members listed, which no template is made of.

use std::time::Duration;

use anml_elaborate::parametric::Lifted;
use anml_elaborate::{Claim, Options, Origin, Theory, read_for_every_size, read_theory};
use anml_prover::parametric::{Attempt, prove};
use anml_prover::{Budget, Limits, SearchCache, Verdict, check, check_with_cache};
use anml_syntax::Sources;

use super::claims::Judge;
use super::families::{self, Family};
use super::interpreter::Graph;
use super::{cases, parser};
use crate::harness::default_limits;

const SLOTS: usize = 2;

#[derive(Debug, Default)]
struct Tally {
    proved: u64,
    refuted: u64,
    /// These first fail in a group of more than two.
    late: u64,
    unknown: Vec<String>,
    /// The naive interpreter judged so many claims at a size, and a template was listed for so many.
    naive: u64,
    listed: u64,
}

fn limits() -> Limits {
    Limits { time: Duration::from_millis(500), ..default_limits() }
}

fn read(text: &str) -> Theory {
    let origin = Origin::Text { name: "t".to_owned(), text: text.to_owned() };
    read_theory(&mut Sources::default(), &origin, &Options::default()).expect(text)
}

fn stated(theory: &Theory) -> impl Iterator<Item = &Claim> {
    theory.claims.iter().filter(|claim| !claim.is_default)
}

/// Tells for each claim whether it holds, where that is known.
fn truths_at(family: &Family, size: u32, is_wanted: &[bool], tally: &mut Tally) -> Vec<Option<bool>> {
    let text = family.with_members(size);
    let (system, theory, cache) = (parser::parse(&text), read(&text), SearchCache::default());
    let graph = (size <= 3).then(|| Graph::explore(&system).ok()).flatten();
    let truth = |(claim, &is_wanted): (&Claim, &bool)| match &graph {
        Some(graph) => {
            tally.naive += 1;
            Some(!Judge { system: &system, graph }.truths(&system.claims[&claim.name]).contains(&false))
        }
        None if !is_wanted => None,
        None => match check_with_cache(&theory, claim, limits(), &cache).verdict {
            Verdict::Proved(..) => Some(true),
            Verdict::Refuted(..) => Some(false),
            Verdict::Unknown(_) => None,
        },
    };
    stated(&theory).zip(is_wanted).map(truth).collect()
}

/// `check` looks at the first sizes before it tries a template, which would hide a template that is wrong there.
fn compare_template(lifted: &Lifted, size: u32, tally: &mut Tally) -> bool {
    let is_listed = size <= 3 && {
        let verdict = lifted.problem.prove_at(&mut lifted.predicates.clone(), size, &|| false);
        verdict.unwrap().is_some()
    };
    tally.listed += u64::from(is_listed);
    is_listed
}

fn compare(family: &Family, largest: u32, tally: &mut Tally) -> Result<(), String> {
    let text = family.with_parameter();
    let text = text.lines().map(|line| match line.starts_with("theorem") {
        true => line.replacen(':', " for every n:", 1) + "\n",
        false => format!("{line}\n"),
    });
    let text = String::from_iter(text);
    let theory = read(&text);
    // The size at which each claim first fails, if it has a verdict.
    let mut firsts = Vec::new();
    for claim in stated(&theory) {
        firsts.push(match check(&theory, claim, limits()).verdict {
            Verdict::Proved(..) => Some(i64::MAX),
            Verdict::Refuted(_, counterexample) => Some(counterexample.size.unwrap().value),
            Verdict::Unknown(reason) => {
                tally.unknown.push(format!("{}: {reason}\n{text}", claim.name));
                None
            }
        });
    }
    tally.proved += firsts.iter().flatten().filter(|&&first| first == i64::MAX).count() as u64;
    tally.refuted += firsts.iter().flatten().filter(|&&first| first < i64::MAX).count() as u64;
    tally.late += firsts.iter().flatten().filter(|&first| (3..i64::MAX).contains(first)).count() as u64;
    let templates =
        Vec::from_iter(stated(&theory).map(|it| read_for_every_size(&theory, it, "n", SLOTS).ok()));
    for size in 1..=largest {
        let is_wanted = Vec::from_iter(firsts.iter().map(|first| first.is_some_and(|it| it >= size.into())));
        let truths = truths_at(family, size, &is_wanted, tally);
        for (at, claim) in stated(&theory).enumerate() {
            let (Some(holds), name) = (truths[at], &claim.name) else { continue };
            if is_wanted[at] && holds != (firsts[at] != Some(size.into())) {
                return Err(format!(
                    "{name} is {holds} at {size}, but is said to fail first at {:?}",
                    firsts[at]
                ));
            }
            let Some(lifted) = &templates[at] else { continue };
            let budget = Budget::start(limits());
            let is_argued = || matches!(prove(lifted, size, false, &budget), Ok(Attempt::Proved(..)));
            if compare_template(lifted, size, tally) && !holds || !holds && is_wanted[at] && is_argued() {
                return Err(format!("{name} fails at {size}, but holds of the template"));
            }
        }
    }
    Ok(())
}

fn compare_all(write: fn(u64) -> Family, count: u64, largest: u32) -> Tally {
    let mut tally = Tally::default();
    for seed in 0..count {
        let family = write(seed);
        if let Err(difference) = compare(&family, largest, &mut tally) {
            panic!("seed {seed}\n{}\n{difference}", family.with_parameter());
        }
    }
    let Tally { proved, refuted, late, naive, listed, ref unknown } = tally;
    println!(
        "{proved} proved, {refuted} refuted ({late} late), {} unknown; {naive}, {listed}",
        unknown.len()
    );
    unknown.iter().for_each(|it| println!("{it}"));
    assert!(proved.min(refuted) > count && naive > 8 * count && listed > 2 * count, "a poor mix");
    assert!(19 * unknown.len() as u64 <= proved + refuted, "fewer than 95 in 100 are decided");
    tally
}

#[test]
fn families_with_data_and_quorums_agree_with_each_size() {
    assert!(compare_all(families::with_data, cases() / 6, 8).late > 0);
}

#[test]
fn families_with_channels_agree_with_each_size() {
    compare_all(families::with_network, cases() / 18, 4);
}
