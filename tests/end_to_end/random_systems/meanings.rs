//! What a few stand-ins make of a claim about meanings agrees with the text that lists the members, which has no sample.

use std::time::Duration;

use anml_elaborate::{Options, Origin, Sizes, read_theory};
use anml_prover::{Limits, Report, SearchCache, Verdict, check_with_cache};
use anml_syntax::Sources;
use fastrand::Rng;

use super::cases;
use crate::harness::default_limits;

const LAWS: [&str; 10] = [
    "schema unmet(i: agent, A: formula): I_i A -> !B_i A",
    "schema known(i: agent, A: formula): I_i A -> B_i I_i A",
    "schema sincere(s: agent, r: agent, A: fact): s != r & I_s B_r A -> B_s A",
    "schema trust(s: agent, r: agent, A: fact): B_r B_s A -> B_r A",
    "schema right(i: agent, A: fact): B_i A -> A",
    "schema sending(m: message): I_{sender(m)} done(m) -> FP(m)",
    "schema heard(m: message): [m]E_{receiver(m)} done(m)",
    "axiom forall i in G: q(i) -> B_i q(i)",
    "axiom forall i in G, j in G - {i}: q(i) -> !q(j) | B_M p",
    "axiom forall i in G, j in G - {i}, k in G - {i, j}: !(B_i p & B_j p & B_k q(i))",
];

fn pick<'a>(rng: &mut Rng, options: &[&'a str]) -> &'a str {
    options[rng.usize(..options.len())]
}

/// It names no member but those in `members`.
fn modal(rng: &mut Rng, members: &[&str], depth: u32) -> String {
    let agent = pick(rng, &[members, &["M"]].concat());
    let part = |rng: &mut Rng| modal(rng, members, depth - 1);
    match if depth == 0 { rng.usize(..2) } else { rng.usize(..10) } {
        0 if !members.is_empty() => format!("q({})", pick(rng, members)),
        0 | 1 => "p".to_owned(),
        2 | 3 => format!("!{}", part(rng)),
        4 => format!("({} {} {})", part(rng), pick(rng, &["&", "|", "->"]), part(rng)),
        5 => format!("I_{agent} {}", part(rng)),
        6 => format!("E_{{M, {agent}}} {}", part(rng)),
        _ => format!("B_{agent} {}", part(rng)),
    }
}

/// The group is `c[1..SIZE]`.
fn theory(seed: u64) -> String {
    let rng = &mut Rng::with_seed(seed);
    let laws = Vec::from_iter(LAWS.into_iter().filter(|_| rng.usize(..5) == 0)).join("\n");
    let [asked, agreed, refused, told] = [(); 4].map(|()| modal(rng, &["i"], 2));
    let shared = format!("{}{}", pick(rng, &["", "E_G ", "B_M "]), modal(rng, &[], 1));
    let effect = modal(rng, &["r"], 2).replace("q(r)", "p");
    let (quorum, state) = (rng.usize(1..5), pick(rng, &["asked", "agreed", "refused"]));
    let known = pick(rng, &[&asked, &agreed, &refused, &told]).to_owned();
    let claims = [
        "coherent".to_owned(),
        format!("{}({})", pick(rng, &["justified", "feasible"]), pick(rng, &["ask", "answer"])),
        format!("forall i in G: {state}(i) -> {known}"),
        format!("forall i in G: {state}(i) & count(agreed) >= {quorum} -> {}", modal(rng, &["i"], 2)),
        format!("forall i, j in G: agreed(i) & {state}(j) -> {} | {agreed}", modal(rng, &["i", "j"], 2)),
        format!("forall i, j in G: agreed(i) & {state}(j) -> {}", modal(rng, &["i", "j"], 2)),
        format!(
            "forall i in G: asked(i) -> {} {known}",
            pick(rng, &["[i.agree(M)]", "<i.refuse>", "[step]"])
        ),
        format!("closed -> {}{}", pick(rng, &["", "E_G "]), modal(rng, &[], 1)),
    ];
    let claims =
        Vec::from_iter(claims.iter().enumerate().map(|(at, claim)| format!("theorem t{at}: {claim}")))
            .join("\n");
    format!(
        "agents M, G = c[1..SIZE]
atoms p, q(G)
actions close
message s.ask(r) requires B_s p ensures {effect}
message i.agree(r) requires {told} ensures {agreed}
act i.refuse requires {asked} ensures {refused}
{laws}
states open, closed, asked(G), agreed(G), refused(G)
rule ask: start <-> [M.ask(G)] (open & asked(G))
rule answer: forall i in G: asked(i) <-> [i.agree(M)] (agreed(i) & !asked(i)) | [i.refuse] (refused(i) & !asked(i))
rule open & !asked & count(agreed) >= {quorum} <-> [close] (closed & !open)
means asked(i): {asked}
means agreed(i): {agreed}
means refused(i): {refused}
means closed: {shared}
{claims}"
    )
}

fn reports(text: String, sizes: Option<Sizes>) -> Vec<Report> {
    let (origin, options) =
        (Origin::Text { name: "t".to_owned(), text }, Options { sizes, ..Options::default() });
    let theory = read_theory(&mut Sources::default(), &origin, &options)
        .unwrap_or_else(|bad| panic!("{origin:?}\n{bad:?}"));
    let (limits, cache) =
        (Limits { time: Duration::from_secs(2), ..default_limits() }, SearchCache::default());
    let stated = theory.claims.iter().filter(|claim| !claim.is_default);
    stated.map(|claim| check_with_cache(&theory, claim, limits, &cache)).collect()
}

#[test]
fn stand_ins_agree_with_the_whole_group() {
    let [mut proved, mut refuted, mut coherent] = [0; 3];
    for seed in 0..cases() / 10 {
        let text = theory(seed);
        let listed = reports(text.replace("SIZE", "4"), None);
        let sizes = Sizes { parameter: "n".to_owned(), least: 4, most: Some(4) };
        let sampled = reports(format!("param n = 2\n{}", text.replace("SIZE", "n")), Some(sizes));
        for (at, (whole, report)) in listed.iter().zip(&sampled).enumerate() {
            let Some(reduced) = report.across.as_ref().and_then(|across| across.reduced.as_ref()) else {
                continue;
            };
            if !matches!(whole.verdict, Verdict::Unknown(_)) {
                assert_eq!(report.verdict.word(), whole.verdict.word(), "seed {seed}, t{at}\n{text}");
                *if matches!(whole.verdict, Verdict::Proved(..)) { &mut proved } else { &mut refuted } += 1;
            }
            if matches!(report.verdict, Verdict::Proved(..)) && !reduced.crowds.is_empty() {
                assert!(!matches!(listed[0].verdict, Verdict::Refuted(..)), "seed {seed}, t{at}\n{text}");
                coherent += 1;
            }
        }
    }
    println!("{proved} proved, {refuted} refuted, {coherent} with `coherent`, of {}", cases() / 10 * 8);
    assert!(
        [proved, refuted, coherent].iter().all(|&count| count >= cases() / 20),
        "{proved}, {refuted}, {coherent}"
    );
}
