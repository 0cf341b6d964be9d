//! anml agrees with a naive interpreter on random systems of rules and agent blocks, with and without a network.
//!
//! The interpreter reads the same text as anml, and shares no code with it. The systems are seeded.
//! `ANML_RANDOM_CASES` says how many; a failure prints its seed, its text and what differs.

mod channels;
mod claims;
mod delay;
mod every_size;
mod families;
mod generator;
mod interpreter;
mod linear;
mod meanings;
mod networks;
mod parser;
mod phrases;
mod replay;
mod state;
mod system;
mod timed;

use std::borrow::Cow;

use anml_elaborate::network::shown_in_part;
use anml_elaborate::{Options, Origin, read_theory};
use anml_syntax::Sources;
use claims::{Judge, conforms};
use interpreter::{Graph, Stop};
use system::{Expr, Link};

use crate::harness::{check, run_with};

const DEFAULT_CASES: u64 = 180;
/// The test stops after so many failures.
const SHOWN: usize = 8;

/// Counts systems, and the verdicts on the claims of those that have no error.
#[derive(Debug, Default)]
struct Tally {
    skipped: u64,
    erring: u64,
    proved: u64,
    refuted: u64,
}

fn cases() -> u64 {
    std::env::var("ANML_RANDOM_CASES").map_or(DEFAULT_CASES, |count| count.parse().unwrap())
}

/// Returns how many systems it has compared, and how they came out.
fn compare_all(write: fn(u64) -> String) -> (u64, Tally) {
    let cases = cases();
    let mut tally = Tally::default();
    let difference = |seed| {
        let text = write(seed);
        compare(&text, &mut tally).err().map(|difference| format!("seed {seed}\n{text}\n{difference}"))
    };
    let differences = Vec::from_iter((0..cases).filter_map(difference).take(SHOWN));
    assert!(differences.is_empty(), "{}", differences.join("\n\n"));
    (cases, tally)
}

#[test]
fn claims_about_fair_runs_agree_with_a_naive_product() {
    let (cases, tally) = compare_all(timed::protocol);
    assert!(tally.skipped + tally.erring == 0 && tally.proved.min(tally.refuted) > 2 * cases, "{tally:?}");
}

#[test]
fn verdicts_runs_and_errors_agree_with_a_naive_interpreter() {
    let (cases, tally) = compare_all(generator::system);
    let healthy = tally.skipped < cases / 4
        && (cases / 20..cases / 3).contains(&tally.erring)
        && tally.proved.min(tally.refuted) > cases;
    assert!(healthy || cases < DEFAULT_CASES, "a poor mix of {cases} systems: {tally:?}");
}

#[test]
fn networks_agree_with_a_naive_interpreter() {
    let (cases, tally) = compare_all(networks::network);
    let healthy =
        tally.skipped < cases * 2 / 3 && tally.erring > 0 && tally.proved.min(tally.refuted) > cases;
    assert!(healthy || cases < DEFAULT_CASES, "a poor mix of {cases} networks: {tally:?}");
}

/// Where channels grow for ever, a refutation rests on this. The channels here have an end, so the truth is known.
#[test]
fn what_fails_with_too_few_slots_fails_with_enough() {
    let mut failures = 0;
    for text in (0..cases()).map(networks::network) {
        let system = parser::parse(&text);
        let Ok(graph) = Graph::explore(&system) else { continue };
        let origin = Origin::Text { name: "t".to_owned(), text: text.clone() };
        let theory = read_theory(&mut Sources::default(), &origin, &Options::default()).unwrap();
        for claim in theory
            .claims
            .iter()
            .filter(|it| !it.is_default && theory.properties_in(it.goal.formula()).is_empty())
        {
            let (part, mut terms) = (theory.of(claim), theory.of(claim).kernel.terms().clone());
            let (kernel, wiring) = (&part.kernel, part.wiring.as_ref().unwrap());
            let goal = shown_in_part(&mut terms, kernel.system().unwrap(), wiring, claim.goal.formula());
            let mut space =
                kernel.state_space(&mut terms, Cow::Owned(kernel.empty_answers()), &|| false).unwrap();
            if (0..space.complete().unwrap()).any(|world| !space.holds(goal, world).unwrap()) {
                let truths = Judge { system: &system, graph: &graph }.truths(&system.claims[&claim.name]);
                assert!(truths.contains(&false), "{}\n{text}", claim.name);
                failures += 1;
            }
        }
    }
    assert!(failures > cases(), "{failures}");
}

#[test]
fn delay_and_the_projected_roles_agree_with_the_definition() {
    let mut survivors = 0;
    for seed in 0..cases() {
        let (text, is_fifo, capacity) =
            (delay::protocol(seed), seed % 4 > 0, [None, Some(1), Some(2)][seed as usize % 3]);
        let system = parser::parse(&text);
        let Ok(graph) = Graph::explore(&system) else { panic!("{text}") };
        let link = Link { is_fifo, loses: false, duplicates: false, capacity };
        let Some(verdicts) = delay::judge(&system, &graph, link) else { continue };
        let arguments = [(!is_fifo).then(|| "unordered".to_owned()), capacity.map(|it| it.to_string())];
        let arguments =
            format!("({})", Vec::from_iter(arguments.into_iter().flatten()).join(", ")).replace("()", "");
        let survives = verdicts.roles_agree && verdicts.keeps_order;
        let claims = [
            ("roles-agree", verdicts.roles_agree),
            ("keeps-order", verdicts.keeps_order),
            ("survives-delay", survives),
        ];
        let claims = claims
            .map(|(name, holds)| format!("{}theorem {name}{arguments}\n", if holds { "" } else { "non" }));
        let text = text + &claims.concat();
        let reports = check(&text, &["--format", "json"]).objects();
        assert!(reports[..3].iter().all(|report| report["ok"] == true), "seed {seed}\n{text}\n{reports:#?}");
        let roles = run_with(&[("t.anml", &text)], &["project", "t.anml"]).stdout;
        let reports = check(&roles, &["--format", "json"]).objects();
        assert_eq!(
            reports[..2].iter().all(|it| it["verdict"] == "proved"),
            verdicts.end_well,
            "seed {seed}\n{text}\n{roles}"
        );
        survivors += u64::from(survives);
    }
    assert!(survivors > cases() / 10, "{survivors}");
}

/// The contract does not say whether an index is out of range in a move that no block tries. For anml it is.
fn may_be_untried(errors: &str, text: &str) -> bool {
    text.contains("\nrule ")
        && text.contains("\nagent ")
        && errors.lines().next().is_some_and(|error| error.contains("is out of range for"))
}

/// A case whose effect is out of range is no move, so a claim about it is refused. No run may have that action.
fn names_only_idle_actions(errors: &str, graph: &Graph) -> bool {
    let is_idle = |error: &str| {
        let action = error.strip_prefix("Error: no move is labelled `").and_then(|it| it.strip_suffix('`'));
        action.is_some_and(|it| graph.steps.iter().flatten().all(|step| step.action.to_string() != it))
    };
    let errors = Vec::from_iter(errors.lines().filter(|line| line.starts_with("Error")));
    !errors.is_empty() && errors.into_iter().all(is_idle)
}

fn compare(text: &str, tally: &mut Tally) -> Result<(), String> {
    let system = parser::parse(text);
    let run_anml = || check(text, &["--format", "json"]);
    // The contract does not say what becomes of an error that a block meets only when it runs alone.
    let undecided =
        |claim: &Expr| matches!(claim.parts(), ("conforms", [i]) if conforms(&system, i).is_err());
    let graph = match Graph::explore(&system) {
        Ok(graph) if !system.claims.values().any(undecided) => graph,
        Ok(_) | Err(Stop::TooLarge) => {
            tally.skipped += 1;
            return Ok(());
        }
        Err(Stop::Error(error)) => {
            tally.erring += 1;
            let status = run_anml().status;
            return if status == 2 { Ok(()) } else { Err(format!("{error}, but the status is {status}")) };
        }
    };
    let output = run_anml();
    if may_be_untried(&output.stderr, text) || names_only_idle_actions(&output.stderr, &graph) {
        tally.skipped += 1;
        return Ok(());
    }
    if output.status == 2 {
        return Err(format!("no error is reachable, but anml says\n{}", output.stderr));
    }
    let reports = output.objects();
    if let Some(label) = system.claims.keys().find(|label| reports.iter().all(|it| it["name"] != **label)) {
        return Err(format!("{label} has no report"));
    }
    let judge = Judge { system: &system, graph: &graph };
    for report in reports {
        let name = report["name"].as_str().unwrap();
        // A default claim is named by its text.
        let claim = system.claims.get(name).cloned().unwrap_or_else(|| Expr::name(name));
        let holds = match claim.parts() {
            ("conforms", [agent]) => matches!(conforms(&system, agent), Ok(true)),
            _ => !judge.truths(&claim).contains(&false),
        };
        let (verdict, count) =
            if holds { ("proved", &mut tally.proved) } else { ("refuted", &mut tally.refuted) };
        *count += 1;
        if report["verdict"] != verdict {
            return Err(format!("{name} should be {verdict}: {report}"));
        }
        if !holds && !["conforms", "reachable"].contains(&claim.parts().0) {
            replay::replay(&judge, &claim, &report).map_err(|fault| format!("{name}: {fault}: {report}"))?;
        }
    }
    Ok(())
}
