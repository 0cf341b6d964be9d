//! A verdict depends on what a theory says, and not on how it is written or asked.
//!
//! The theories are seeded. `ANML_RANDOM_CASES` says how many; a failure prints its seed and both texts.

mod generator;
mod renaming;
mod templates;
mod term;
mod theory;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use fastrand::Rng;

use crate::harness::{Output, feed_in, folder_with};
use templates::CLAIM_COUNT;
use theory::Theory;

/// For the label of each claim, `proved`, `refuted` or `unknown`.
type Verdicts = BTreeMap<String, String>;

/// A theory with the verdicts that `check` gives it.
struct Case {
    seed: u64,
    theory: Theory,
    verdicts: Verdicts,
}

static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let count = std::env::var("ANML_RANDOM_CASES").map_or(48, |count| count.parse().unwrap());
    let case = |seed| {
        let theory = templates::theory(seed);
        let output = run(&theory, &["check", Theory::MAIN, "--format", "json"], "");
        let verdicts = verdicts_of(&output);
        let decided = verdicts.values().filter(|verdict| *verdict != "unknown").count();
        assert_eq!(decided, CLAIM_COUNT, "seed {seed}\n{}\n{output:#?}", listing(&theory));
        Case { seed, theory, verdicts }
    };
    (0..count).map(case).collect()
});

fn label(claim: usize) -> String {
    format!("claim-{claim}")
}

fn listing(theory: &Theory) -> String {
    theory.print().iter().map(|file| format!("# {}\n{}", file.name, file.text)).collect()
}

fn run(theory: &Theory, args: &[&str], input: &str) -> Output {
    let files = theory.print();
    let folder = folder_with(&Vec::from_iter(files.iter().map(|file| (file.name.as_str(), &file.text))));
    feed_in(folder.path(), args, input)
}

/// Leaves out the claims that a protocol gets by default.
fn verdicts_of(output: &Output) -> Verdicts {
    let objects = output.objects().into_iter();
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    let all = objects.map(|object| (text(&object["name"]), text(&object["verdict"])));
    all.filter(|(name, _)| name.starts_with("claim-")).collect()
}

impl Case {
    fn random(&self) -> Rng {
        Rng::with_seed(self.seed).fork()
    }

    fn assert_agrees(
        &self,
        expected: &Verdicts,
        found: &Verdicts,
        changed: &Theory,
        asked: &str,
        output: &Output,
    ) {
        assert_eq!(
            found,
            expected,
            "seed {}\n\n{}\nbecame, for `{asked}`,\n\n{}\n{}{}",
            self.seed,
            listing(&self.theory),
            listing(changed),
            output.stdout,
            output.stderr
        );
    }

    fn assert_same_verdicts(&self, changed: &Theory) {
        let output = run(changed, &["check", Theory::MAIN, "--format", "json"], "");
        self.assert_agrees(&self.verdicts, &verdicts_of(&output), changed, "check", &output);
    }

    fn verdict_of(&self, claim: usize) -> Verdicts {
        Verdicts::from([(label(claim), self.verdicts[&label(claim)].clone())])
    }

    /// Returns the theory as a user may keep it: over an import, and with `local` declarations of its own.
    fn with_private_parts(&self) -> Theory {
        let random = &mut self.random();
        self.theory.clone().split(random).partly_local(random).renamed(random)
    }
}

#[test]
fn both_verdicts_are_common_in_each_kind_of_theory() {
    for kind in 0..4 {
        let cases = CASES.iter().filter(|case| case.seed % 4 == kind);
        let verdicts = Vec::from_iter(cases.flat_map(|case| case.verdicts.values()));
        let proved = verdicts.iter().filter(|verdict| **verdict == "proved").count();
        println!("kind {kind}: {proved} of {} proved", verdicts.len());
        assert!(proved > verdicts.len() / 4 && proved < verdicts.len() * 3 / 4);
    }
}

#[test]
fn instances_of_laws_and_expansions_of_macros_are_proved() {
    for case in CASES.iter() {
        for &claim in &case.theory.evident {
            let name = label(claim);
            assert_eq!(
                case.verdicts[&name],
                "proved",
                "seed {}, {name}\n{}",
                case.seed,
                listing(&case.theory)
            );
        }
    }
}

#[test]
fn a_claim_has_the_same_verdict_alone() {
    for case in CASES.iter() {
        for claim in 0..CLAIM_COUNT {
            // Every other claim is picked out by the flag, and the rest by removing their neighbours.
            let name = label(claim);
            let (changed, flags) = if (case.seed as usize / 4 + claim).is_multiple_of(2) {
                (case.theory.clone(), vec!["--only", &name])
            } else {
                (case.theory.clone().with_only(&name), vec![])
            };
            let args = [vec!["check", Theory::MAIN, "--format", "json"], flags].concat();
            let output = run(&changed, &args, "");
            case.assert_agrees(
                &case.verdict_of(claim),
                &verdicts_of(&output),
                &changed,
                &args.join(" "),
                &output,
            );
        }
    }
}

#[test]
fn the_order_of_claims_and_laws_changes_no_verdict() {
    for case in CASES.iter() {
        case.assert_same_verdicts(&case.theory.clone().reordered(&mut case.random()));
    }
}

#[test]
fn renaming_changes_no_verdict() {
    for case in CASES.iter() {
        case.assert_same_verdicts(&case.theory.clone().renamed(&mut case.random()));
    }
}

#[test]
fn inlining_definitions_changes_no_verdict() {
    for case in CASES.iter() {
        let mut names = Vec::from_iter(case.theory.macros.keys());
        names.sort();
        case.random().shuffle(&mut names);
        let mut changed = case.theory.clone();
        for half in names.chunks(names.len().div_ceil(2).max(1)) {
            changed = half.iter().fold(changed, |theory, name| theory.inlined(name));
            case.assert_same_verdicts(&changed);
        }
    }
}

#[test]
fn moving_declarations_into_imports_changes_no_verdict() {
    for case in CASES.iter() {
        let random = &mut case.random();
        let once = case.theory.clone().split(random);
        case.assert_same_verdicts(&once);
        case.assert_same_verdicts(&once.split(random).renamed(random));
    }
}

#[test]
fn local_changes_no_verdict_of_its_own_file() {
    for case in CASES.iter() {
        case.assert_same_verdicts(&case.with_private_parts());
    }
}

/// Reads what `prove` or the REPL says of formulas, the first of which is that of the claim `first`.
fn answers(output: &Output, first: usize) -> Verdicts {
    let verdict =
        |line: &str| ["proved", "refuted", "unknown"].into_iter().find(|word| line.starts_with(word));
    (first..).map(label).zip(output.stdout.lines().filter_map(verdict).map(str::to_owned)).collect()
}

#[test]
fn prove_agrees_with_check() {
    for case in CASES.iter() {
        let changed = case.with_private_parts();
        for claim in (case.seed as usize / 4 % 2..CLAIM_COUNT).step_by(2) {
            let args = ["prove", &changed.claims[claim].print(&changed.spelling), "--import", Theory::MAIN];
            let output = run(&changed, &args, "");
            case.assert_agrees(
                &case.verdict_of(claim),
                &answers(&output, claim),
                &changed,
                &args.join(" "),
                &output,
            );
        }
    }
}

#[test]
fn the_repl_agrees_with_check() {
    for case in CASES.iter() {
        let changed = case.with_private_parts();
        // The parentheses keep a name from being taken for a command.
        let input: String =
            changed.claims.iter().map(|claim| format!("({})\n", claim.print(&changed.spelling))).collect();
        let output = run(&changed, &["repl", Theory::MAIN], &input);
        case.assert_agrees(&case.verdicts, &answers(&output, 0), &changed, "repl", &output);
    }
}
