//! Seeded random claims with parameters, against the same texts at particular values.

use fastrand::Rng;

use crate::harness::claims;

const LARGEST_GROUP: usize = 5;

/// A formula about the group `G`, in which `members` are bound.
fn formula(rng: &mut Rng, depth: u32, members: &[String]) -> String {
    let member = |rng: &mut Rng| rng.choice(members).map_or("s", String::as_str).to_owned();
    if depth == 0 {
        return match rng.u32(..6) {
            0 | 1 => format!("{} = {}", member(rng), member(rng)),
            2 => format!("done({}.a)", member(rng)),
            3 => format!("G = {{{}}}", member(rng)),
            _ => "p".to_owned(),
        };
    }
    let part = |rng: &mut Rng| format!("({})", formula(rng, depth - 1, members));
    match rng.u32(..12) {
        0 => format!("!{}", part(rng)),
        1..=3 => format!("{} {} {}", part(rng), rng.choice(["&", "|", "->", "<->"]).unwrap(), part(rng)),
        4 => format!("{} {}", rng.choice(["[a]", "<a>", "E_G", "B_G"]).unwrap(), part(rng)),
        5 => format!("B_{} {}", member(rng), part(rng)),
        _ => {
            let new = format!("x{}", members.len());
            let others = if rng.bool() { format!(" - {{{}}}", members.join(", ")) } else { String::new() };
            let body = formula(rng, depth - 1, &[members, std::slice::from_ref(&new)].concat());
            format!("{} {new} in G{others}: {body}", rng.choice(["forall", "exists"]).unwrap())
        }
    }
}

#[test]
fn what_is_proved_of_every_group_holds_at_each_size() {
    let mut rng = Rng::with_seed(13);
    let count = std::env::var("ANML_RANDOM_CASES").map_or(1500, |count| count.parse().unwrap());
    let texts: Vec<String> = (0..count)
        .map(|_| format!("({}) -> {}", formula(&mut rng, 4, &[]), formula(&mut rng, 3, &[])))
        .collect();
    let verdicts = |declarations: &str, heading: &str| {
        let lines = texts.iter().enumerate().map(|(at, text)| format!("theorem t{at}{heading}: {text}\n"));
        let all =
            claims(&format!("agents s{declarations}\natoms p\nactions a\n{}", String::from_iter(lines)));
        Vec::from_iter(all.iter().map(|claim| claim["verdict"].as_str().unwrap().to_owned()))
    };
    let general = verdicts("", "(G: group)");
    let mut particular: Vec<Vec<String>> = Vec::new();
    for size in 0..=LARGEST_GROUP {
        for group in ["H", "H + {s}"] {
            let members = Vec::from_iter((0..size).map(|at| format!("c{at}"))).join(", ");
            particular.push(verdicts(&format!(", H = {{{members}}}\ndefine G = {group}"), ""));
        }
    }
    let mut fail_only_when_large = 0;
    for (at, text) in texts.iter().enumerate() {
        let always_holds = particular.iter().all(|verdicts| verdicts[at] == "proved");
        match &*general[at] {
            "unknown" => fail_only_when_large += usize::from(!always_holds),
            verdict => assert_eq!(verdict == "proved", always_holds, "{text}"),
        }
    }
    let proved = general.iter().filter(|verdict| *verdict == "proved").count();
    assert!(
        proved * 100 > count && fail_only_when_large > 0,
        "{proved} proved, {fail_only_when_large} large"
    );
}
