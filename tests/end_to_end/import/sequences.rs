use std::collections::BTreeSet;

use fastrand::Rng;

use super::runs::{Automaton, automaton, closed_runs};
use super::{assert_all_refused, imported, seeds, verdicts};
use crate::harness::assert_has;

fn theory(lines: &str) -> String {
    imported("d.mmd", &format!("sequenceDiagram\n{lines}\n"))
}

#[test]
fn only_messages_and_blocks_have_a_meaning() {
    let theory = theory(
        "title: Log in\nautonumber\nbox Aqua Front\nactor U as End user\nend\nparticipant my-xdb@{ \"type\": \"database\" }\n\
         U->>+Note: login(name, password)\nNote right of U: waits\nrect rgb(0, 0, 0)\nNote->>Note: check\n\
         create participant L\nNote--)L: 401#59; again # a comment; L->>U: hidden\nend\n%% U->>L: hidden\n\
         deactivate Note\nL -x my-xdb : x > 0; my-xdb-->>-U: x < 0\nlink U: Home @ https://example.org",
    );
    assert_eq!(
        closed_runs(&theory, 5),
        ["End-user.login(Note) Note.m401-again(L) L.x-0(my-xdb) my-xdb.x-0-2(End-user)"]
    );
    assert_has(&theory, &["\"Log in\"", "# line 9: Note right of U: waits", "silent Note.check"]);
}

#[test]
fn the_claims_find_a_race() {
    let verdicts_of = |lines: &str| {
        Vec::from_iter(verdicts(&theory(lines)).into_iter().filter(|it| it.1 != "proved").map(|it| it.0))
    };
    assert_eq!(verdicts(&theory("A->>B: a")).len(), 5);
    assert_eq!(verdicts_of("A->>B: a\nalt\nB->>A: b\nelse\nB->>A: c\nend"), [""; 0]);
    assert_eq!(verdicts_of("A->>B: a\nalt\nB->>A: b\nelse\nA->>B: c\nend"), ["survives-delay"]);
    assert_eq!(verdicts_of("A->>B: a\nC->>B: b"), ["survives-delay"]);
    assert_eq!(verdicts_of("par\nA->>B: a\nand\nC->>B: b\nend"), [""; 0]);
    assert_eq!(verdicts_of("loop\nA->>B: a\nend\nA->>B: b"), ["terminates"]);
    assert_eq!(verdicts_of("%% anml: fair A.b(B)\nloop\nA->>B: a\nend\nA->>B: b"), [""; 0]);
}

#[test]
fn faults_are_refused_at_their_place() {
    let with = |lines: &str| format!("sequenceDiagram\n{lines}\n");
    assert_all_refused(
        "d.mmd",
        &[
            (&with("A<<->>B: both"), "2:1", "two heads"),
            (&with("critical\nA->>B: a\noption down\nA->>A: log\nend"), "4:1", "`option` of `critical`"),
            (&with("par\nbreak\nA->>B: a\nend\nand\nA->>C: b\nend"), "3:1", "`break` out of a `par`"),
            (&with("par\ncritical\nA->>B: a\nend\nand\nA->>C: b\nend"), "3:1", "`critical` inside `par`"),
            (&with("loop\nA->>B: a"), "2:1", "this `loop` has no `end`"),
            (&with("A->>B: a\nend"), "3:1", "belongs to no block"),
            (&with("opt\nA->>B: a\nelse\nend"), "4:1", "`else` cannot stand in `opt`"),
            (&with("A->>B"), "2:1", "no `:`"),
            (&with("A->>B, C: a"), "2:1", "from one participant to one"),
            (&with("A->>B: a; and so on"), "2:11", "belongs to no block"),
            (&with("A->>B: a; so on"), "2:11", "`#59;`"),
            (&with("ref over A: other"), "2:1", "no statement of a sequence diagram"),
            (&with("\u{1b}[1mA->>B: a"), "2:1", "control character"),
            (&with("A->>B: a\n%% anml: theorem nothing"), "3:10", "`nothing` is not declared"),
            (&with("participant A"), "1:1", "has no message"),
            ("flowchart TD\nA --> B", "1:1", "a `flowchart` cannot be translated"),
        ],
    );
}

/// What is left to do of a diagram. It is run by rewriting, with no states of its own.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Message([char; 3]),
    Alt(Vec<Vec<Part>>),
    Opt(Vec<Part>),
    Loop(Vec<Part>),
    Par(Vec<Vec<Part>>),
    Break(Vec<Part>),
    /// It ends the body of a `break`.
    Leave,
    /// It follows each round of this loop.
    Again(Vec<Part>),
}

fn random(rng: &mut Rng, depth: usize, may_break: bool) -> Vec<Part> {
    let part = |rng: &mut Rng| match rng.usize(..if depth == 0 { 1 } else { 9 }) {
        4 => Part::Alt(Vec::from_iter((0..rng.usize(2..4)).map(|_| random(rng, depth - 1, may_break)))),
        5 => Part::Opt(random(rng, depth - 1, may_break)),
        6 => Part::Loop(random(rng, depth - 1, true)),
        7 => Part::Par(vec![random(rng, depth - 1, false), random(rng, depth - 1, false)]),
        8 if may_break => Part::Break(random(rng, depth - 1, may_break)),
        _ => {
            let [from, to] = rng.choice([['A', 'B'], ['B', 'A'], ['B', 'C'], ['C', 'A']]).unwrap();
            Part::Message([from, to, rng.char('a'..='c')])
        }
    };
    (0..rng.usize(..3)).map(|_| part(rng)).collect()
}

fn written(parts: &[Part]) -> String {
    let block = |opening: &str, joint: &str, sections: &[Vec<Part>]| {
        format!("{opening}\n{}end\n", Vec::from_iter(sections.iter().map(|it| written(it))).join(joint))
    };
    let part = |part: &Part| match part {
        Part::Message([from, to, name]) => format!("{from}->>{to}: {name}\n"),
        Part::Alt(sections) => block("alt", "else\n", sections),
        Part::Par(sections) => block("par", "and\n", sections),
        Part::Opt(body) => block("opt", "", std::slice::from_ref(body)),
        Part::Loop(body) => block("loop", "", std::slice::from_ref(body)),
        Part::Break(body) => block("break", "", std::slice::from_ref(body)),
        Part::Leave | Part::Again(_) => unreachable!(),
    };
    parts.iter().map(part).collect()
}

fn steps(parts: &[Part]) -> Vec<(Option<String>, Vec<Part>)> {
    let Some((first, rest)) = parts.split_first() else { return Vec::new() };
    let then = |front: &[Part], last: &[Part]| (None, [front, last, rest].concat());
    match first {
        Part::Message([from, to, name]) => vec![(Some(format!("{from}.{name}({to})")), rest.to_vec())],
        Part::Alt(sections) => sections.iter().map(|it| then(it, &[])).collect(),
        Part::Opt(body) => vec![then(body, &[]), then(&[], &[])],
        Part::Loop(body) | Part::Again(body) => {
            vec![then(body, &[Part::Again(body.clone())]), then(&[], &[])]
        }
        Part::Break(body) => vec![then(body, &[Part::Leave]), then(&[], &[])],
        Part::Leave => vec![(
            None,
            rest.iter().skip_while(|it| !matches!(it, Part::Again(_))).skip(1).cloned().collect(),
        )],
        Part::Par(sections) if sections.iter().all(Vec::is_empty) => vec![then(&[], &[])],
        Part::Par(sections) => (0..sections.len())
            .flat_map(|at| steps(&sections[at]).into_iter().map(move |step| (at, step)))
            .map(|(at, (action, left))| {
                let mut sections = sections.clone();
                sections[at] = left;
                (action, then(&[Part::Par(sections)], &[]).1)
            })
            .collect(),
    }
}

#[test]
fn random_diagrams_have_the_runs_of_their_blocks() {
    let mut claims_about_delay = BTreeSet::new();
    for seed in seeds() {
        let rng = &mut Rng::with_seed(seed);
        let parts =
            [random(rng, 3, true), vec![Part::Message(['A', 'B', 'z'])], random(rng, 2, true)].concat();
        let theory = theory(&written(&parts));
        let context = format!("{}\n{theory}", written(&parts));
        Automaton::explored(parts, |it| steps(it), Vec::is_empty)
            .assert_same_runs(&automaton(&theory), &context);
        let verdicts = verdicts(&theory);
        assert!(
            ["well-defined", "deadlock-free", "can-close"].iter().all(|&it| verdicts[it] == "proved"),
            "{context}"
        );
        // A capacity is stated wherever one is needed.
        assert_ne!(verdicts["survives-delay"], "unknown", "{context}");
        claims_about_delay.insert(theory.lines().last().unwrap().to_owned());
    }
    assert_eq!(claims_about_delay.len(), 2);
}
