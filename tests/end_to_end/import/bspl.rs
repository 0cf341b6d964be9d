use std::collections::BTreeSet;

use fastrand::Rng;

use super::runs::{Automaton, automaton};
use super::{assert_all_refused, import, imported, seeds, verdicts};
use crate::harness::{assert_has, assert_refused};

fn safe_and_live(text: &str, flags: &[&str]) -> [bool; 2] {
    let output = import("p.bspl", text, flags);
    assert_eq!(output.status, 0, "{text}\n{output:?}");
    let verdicts = verdicts(&output.stdout);
    assert!(verdicts.values().all(|it| it != "unknown"), "{text}");
    ["safe", "live"].map(|claim| verdicts[claim] == "proved")
}

fn protocol(parameters: &str, items: &str) -> String {
    format!("P {{\nroles A, B, C\nparameters {parameters}\nprivate p, q\n{items}\n}}\n")
}

#[test]
fn verdicts_follow_the_adornments() {
    for (parameters, items, expected) in [
        ("out k key, out x", "A -> B: m[out k] B -> A: n[in k, out x]", [true, true]),
        ("out k key, out x", "A -> B: m[out k] B -> A: n[in k, out x] A -> B: o[in k, out x]", [false, true]),
        // One role's alternatives exclude each other.
        ("out k key, out x", "A -> B: m[out k] B -> A: n[in k, out x] B -> C: o[in k, out x]", [true, true]),
        // A second binding of a key starts another enactment.
        ("out k key, out x", "A -> B: m[out k, out x] B -> A: n[out k, out x]", [true, true]),
        ("out k key, out x", "A -> B: m[out k] C -> A: n[in k, out x]", [true, false]),
        ("out k key, out x", "A -> B, C: m[out k] C -> A: n[in k, out x]", [true, true]),
        (
            "out k key, out x",
            "A -> B: m[out k] A -> B: stop[in k, out p] B -> A: n[in k, nil p, out x]",
            [true, false],
        ),
        ("out k key, opt x", "A -> B: m[out k] C -> A: n[in k, out x]", [true, true]),
        ("in k key, out x", "C -> A: n[in k, out x]", [true, true]),
        // Under other keys the same parameter is another thing.
        (
            "out k key, out x",
            "A -> B: m[out k] A -> B: n[in k, out x] B -> A: o[in k, out p key, out x]",
            [true, true],
        ),
        ("out k key, out x", "A → A m[out k] A ↦ B n[in k, out x]", [true, true]),
    ] {
        assert_eq!(safe_and_live(&protocol(parameters, items), &[]), expected, "{parameters}: {items}");
    }
}

const PAY: &str = "Pay it {\nroles X, Y\nparameters in id key, out sum\nX -> Y: pay[in id, out sum]\n}\n";

#[test]
fn a_reference_is_renamed_by_position() {
    let with = |items: &str| protocol("out k key, out x", &format!("A -> B: m[out k]\n{items}")) + PAY;
    assert_eq!(safe_and_live(&with("Pay it(B, A, k, x)"), &[]), [true, true]);
    assert_eq!(safe_and_live(&with("Pay it(B, A | in k, out x)\nPay it(A, B, k, x)"), &[]), [false, true]);
    assert_eq!(safe_and_live(&with("Pay it(C, A, k, x)"), &[]), [true, false]);
    assert_eq!(safe_and_live(&with("Pay it(C, A, k, x)"), &["--protocol", "Pay it"]), [true, true]);
    let theory = imported("p.bspl", &with("Pay it(B, A, k, x)"));
    assert_has(
        &theory,
        &["# line 6: Pay it(B, A, k, x)\n# line 11: X -> Y: pay[in id, out sum]\n", "[B.pay(A)] sent-pay"],
    );
}

#[test]
fn no_protocol_is_left_out_unasked() {
    let text = protocol("out k key", "A -> B: m[out k]") + PAY;
    assert_refused(&import("p.bspl", &text, &[]), &["p.bspl:7:1", "`P`, `Pay it`", "--protocol P"]);
    assert_refused(&import("p.bspl", &text, &["--protocol", "Pay in"]), &["did you mean `Pay it`?"]);
}

#[test]
fn faults_are_refused_at_their_place() {
    let with = |items: &str| protocol("out k key, in x", &format!("A -> B: m[out k]\n{items}")) + PAY;
    assert_all_refused(
        "p.bspl",
        &[
            (&with("A -> D: n[in k] Pay it(A, B, k, p)"), "6:6", "no role is named `D`"),
            (&with("A -> B: n[in y] Pay it(A, B, k, p)"), "6:14", "no parameter is named `y`"),
            (&with("Pay it(A, B, k)"), "6:1", "takes 4 arguments, and gets 3"),
            (&with("Pay it(A, B, k, p) Ship(A, k)"), "6:20", "no protocol is named `Ship`"),
            (&with("Pay it(A, B, k, p) P(A, B, C, k, x)"), "6:20", "is a recursion"),
            (&with("Pay it(A, B, k, x)"), "11:24", "has `x` as `in`, but this message binds it"),
            (&with("A -> B: n[k]"), "6:11", "expected `in`, `out` or `nil`"),
            (&with("A => B: n[in k]"), "6:3", "expected `->`"),
            (
                &protocol("out k key, out x", "A -> B: m[out k]"),
                "3:27",
                "has `x` as `out`, but no message does",
            ),
            ("P { roles A", "1:12", "the file ends"),
        ],
    );
}

const ROLES: [&str; 3] = ["A", "B", "C"];
const PARAMETERS: [&str; 5] = ["k", "j", "x", "y", "z"];
/// The first so many parameters are keys.
const KEYS: usize = 2;

struct Message {
    sender: usize,
    receivers: Vec<usize>,
    adornments: [&'static str; 5],
}

impl Message {
    fn random(rng: &mut Rng) -> Self {
        let mut adornments = [(); 5].map(|()| rng.choice(["", "", "", "in", "out", "out", "nil"]).unwrap());
        adornments[0] = rng.choice(["in", "in", "out"]).unwrap();
        adornments[1] = rng.choice(["", "", "", "", "in", "out"]).unwrap();
        adornments.swap(0, usize::from(rng.usize(..8) == 0));
        let sender = rng.usize(..3);
        let receivers = BTreeSet::from([(sender + rng.usize(1..3)) % 3, (sender + rng.usize(1..3)) % 3]);
        Self { sender, receivers: receivers.into_iter().collect(), adornments }
    }

    fn with(&self, adornments: &[&str]) -> BTreeSet<usize> {
        (0..5).filter(|&it| adornments.contains(&self.adornments[it])).collect()
    }

    fn keys(&self) -> BTreeSet<usize> {
        (0..KEYS).filter(|&it| !self.adornments[it].is_empty()).collect()
    }
}

/// The pairs of a message and a role that has sent or received it.
type Observed = BTreeSet<(usize, usize)>;

fn sent<'a>(messages: &'a [Message], state: &Observed) -> Vec<&'a Message> {
    messages.iter().enumerate().filter(|(at, it)| state.contains(&(*at, it.sender))).map(|it| it.1).collect()
}

fn steps(messages: &[Message], state: &Observed) -> Vec<(Option<String>, Observed)> {
    let mut steps = Vec::new();
    for (at, message) in messages.iter().enumerate() {
        let with = |role: usize| state.iter().copied().chain([(at, role)]).collect();
        if state.contains(&(at, message.sender)) {
            steps.extend(
                message
                    .receivers
                    .iter()
                    .filter(|&&it| !state.contains(&(at, it)))
                    .map(|&it| (None, with(it))),
            );
            continue;
        }
        let seen = state.iter().filter(|it| it.1 == message.sender).map(|it| &messages[it.0]);
        let known: BTreeSet<usize> = seen
            .filter(|it| !it.keys().is_disjoint(&message.keys()))
            .flat_map(|it| it.with(&["in", "out"]))
            .collect();
        let bound: BTreeSet<usize> = sent(messages, state).iter().flat_map(|it| it.with(&["out"])).collect();
        let new_keys = &message.keys() & &message.with(&["out"]);
        if message.with(&["in"]).is_subset(&known)
            && message.with(&["out", "nil"]).is_disjoint(&known)
            && (new_keys.is_empty() || !new_keys.is_subset(&bound))
        {
            let receivers = Vec::from_iter(message.receivers.iter().map(|&it| ROLES[it])).join(", ");
            let receivers = if message.receivers.len() > 1 { format!("{{{receivers}}}") } else { receivers };
            steps.push((Some(format!("{}.m{at}({receivers})", ROLES[message.sender])), with(message.sender)));
        }
    }
    steps
}

#[test]
fn random_protocols_agree_with_a_plain_search() {
    let mut outcomes = BTreeSet::new();
    for seed in seeds() {
        let rng = &mut Rng::with_seed(seed);
        let messages = Vec::from_iter((0..rng.usize(2..7)).map(|_| Message::random(rng)));
        let outputs: BTreeSet<usize> =
            messages.iter().flat_map(|it| it.with(&["out"])).filter(|_| rng.bool()).collect();
        let declared = (0..5).map(|it| {
            format!(
                "{} {}{}",
                if outputs.contains(&it) { "out" } else { "opt" },
                PARAMETERS[it],
                if it < KEYS { " key" } else { "" }
            )
        });
        let written = messages.iter().enumerate().map(|(at, it)| {
            let parameters = it
                .with(&["in", "out", "nil"])
                .into_iter()
                .map(|own| format!("{} {}", it.adornments[own], PARAMETERS[own]));
            let receivers = Vec::from_iter(it.receivers.iter().map(|&role| ROLES[role])).join(", ");
            format!("{} -> {receivers}: m{at}[{}]\n", ROLES[it.sender], Vec::from_iter(parameters).join(", "))
        });
        let text = protocol(&Vec::from_iter(declared).join(", "), &written.collect::<String>());
        let is_complete = |state: &Observed| {
            outputs.is_subset(&sent(&messages, state).iter().flat_map(|it| it.with(&["in", "out"])).collect())
        };
        let has_conflict = |state: &Observed| {
            let sent = sent(&messages, state);
            let clash = |one: &Message, other: &Message| {
                one.sender != other.sender
                    && one.keys() == other.keys()
                    && !one.with(&["out"]).is_disjoint(&other.with(&["out"]))
            };
            sent.iter().any(|one| sent.iter().any(|other| clash(one, other)))
        };
        let plain = Automaton::explored(Observed::new(), |state| steps(&messages, state), is_complete);
        plain.assert_same_runs(&automaton(&imported("p.bspl", &text)), &text);
        let is_live = plain
            .moves
            .iter()
            .zip(&plain.is_closed)
            .all(|(moves, &is_closed)| is_closed || !moves.is_empty());
        let is_safe = !Automaton::explored(Observed::new(), |state| steps(&messages, state), has_conflict)
            .is_closed
            .contains(&true);
        assert_eq!(safe_and_live(&text, &[]), [is_safe, is_live], "{text}");
        outcomes.insert([is_safe, is_live]);
    }
    assert!(outcomes.len() >= 3, "{outcomes:?}");
}
