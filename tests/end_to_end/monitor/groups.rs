//! Large groups and long logs.

use fastrand::Rng;
use serde_json::{Value, json};

use super::own::log;
use crate::harness::{assert_has, feed, run_with};

fn each(count: usize, form: &str) -> String {
    (0..count).map(|at| form.replace('#', &format!("x{at}")) + " ").collect()
}

#[test]
fn thousands_of_bidders() {
    let bids = each(3000, "m:cfp:#") + &each(3000, "#:propose:m");
    let judged = |rest: &str| {
        feed(&["monitor", "fipa-contract-net", "--format", "json"], log(&(bids.clone() + rest)))
            .objects()
            .remove(0)
    };
    assert_eq!(judged(&each(3000, "m:reject-proposal:#"))["status"], "closed");
    assert_eq!(
        judged(&each(2999, "m:reject-proposal:#"))["expected"],
        json!(["I.accept-proposal(p3000)", "I.reject-proposal(p3000)"])
    );
    assert_eq!(judged("m:accept-proposal:x7 x8:inform:m")["line"], 6002);
}

#[test]
fn a_large_network_is_followed_by_one_likely_reading() {
    let messages = [
        each(20, "m:cfp:#"),
        each(20, "#:propose:m"),
        each(19, "m:reject:#"),
        "m:accept:x19 x19:inform:m".to_owned(),
    ]
    .concat();
    assert_eq!(feed(&["monitor", "networked-cnp"], log(&messages)).status, 0);
}

#[test]
fn members_may_join_at_any_time_and_in_any_number() {
    let theory = "param n = 3 agents S, G = c[1..n] actions join, ping, finish states member(G), closed
        rule forall i in G: !member(i) & !closed <-> [i.join(S)] member(i) rule forall i in G: member(i) <-> [i.ping(S)] true
        rule member(G) & !closed <-> [finish] closed";
    let joined = each(500, "#:join:s #:ping:s x0:ping:s");
    for (rest, status) in [("", 3), ("s:finish:s", 0), ("s:finish:s late:join:s", 1), ("stranger:ping:s", 1)]
    {
        let files = [("t.anml", theory.to_owned()), ("log", log(&format!("{joined}{rest}")))];
        assert_eq!(run_with(&files, &["monitor", "t.anml", "log"]).status, status, "{rest}");
    }
}

#[test]
fn a_conversation_that_has_left_the_memory_comes_back() {
    let numbered = |id: usize, messages: &str| log(messages).replace(":1}", &format!(":{id}}}"));
    let closed = format!("{}x0:refuse:m", each(6, "m:cfp:#"));
    let mut text: String = (0..5000).map(|id| numbered(id, &closed)).collect();
    text += &[numbered(1, "x5:propose:m"), numbered(2, "x0:propose:m"), numbered(3, "m:cfp:late")].concat();
    let objects =
        run_with(&[("log", &text)], &["monitor", "fipa-contract-net", "log", "--format", "json"]).objects();
    let statuses: Vec<&Value> = objects.iter().map(|object| &object["status"]).collect();
    assert_eq!(statuses[..5], ["closed", "open", "violation", "closed", "closed"]);
    assert!((0..5000).all(|id| objects[id]["conversation"] == id.to_string().as_str()));
    assert_eq!(objects[3]["roles"]["p7"], "late");
    assert_has(
        &feed(&["monitor", "fipa-contract-net", "--quiet"], text).stdout,
        &["5000 conversations: 4998 closed, 1 open"],
    );
}

#[test]
fn the_limit_on_memory_ends_the_reading() {
    let output = feed(&["monitor", "fipa-request", "--memory", "1", "--allow-open"], log("a:request:b"));
    assert_eq!(output.status, 3);
    assert_has(&output.stderr, &["limit of 1 MB", "--memory"]);
}

/// With `--set`, the theory is read at the size of the group, and none of the shortcuts for a uniform one is taken.
#[test]
fn a_uniform_group_is_judged_as_the_listed_one_is() {
    const SIZE: usize = 6;
    let rival = "param n = 3 agents I, G = p[1..n] actions cfp, propose, refuse, accept, pause, deadline silent deadline
        states begun, over, holder, bid(G), late(G), holds(G) var tries(G) in 0..2 define closed = over & one-of i in G: holds(i)
        rule holder <-> one-of i in G: holds(i) rule !begun <-> [I.cfp(G)] begun rule begun <-> [deadline] over
        rule forall i in G: begun & !over & tries(i) < 2 <-> [i.propose(I)] (bid(i) & tries(i) := tries(i) + 1)
        rule forall i in G: over & !bid(i) <-> [i.propose(I)] late(i) rule forall i in G: late(i) <-> [i.refuse(I)] !late(i)
        rule forall i in G: bid(i) & (exists j in G - {i}: bid(j)) <-> [I.accept(i)] holds(i) rule bid(G) <-> [I.pause(G)] bid({})
        invariant forall i in G: late(i) -> !(exists j in G - {i}: late(j) & tries(j) = 0 & holder)";
    let mut rng = Rng::with_seed(18);
    let (mut statuses, cases) = (std::collections::BTreeMap::<String, usize>::new(), 40);
    for (theory, opening) in [
        ("import fipa-contract-net", "cfp"),
        ("import fipa-iterated-contract-net", "cfp"),
        ("import cnp", "cfp"),
        ("import two-phase-commit", "prepare"),
        ("import fipa-english-auction", "inform"),
        (rival, "cfp"),
    ] {
        let judge = |logs: &[Vec<String>], flags: &[&str]| {
            let text: String = logs
                .iter()
                .enumerate()
                .map(|(id, it)| log(&it.join(" ")).replace(":1}", &format!(":{id}}}")))
                .collect();
            run_with(
                &[("t.anml", theory), ("log", &text)],
                &[&["monitor", "t.anml", "log", "--format", "json"], flags].concat(),
            )
            .objects()
        };
        let call = |word: &str| Vec::from_iter((1..=SIZE).map(|member| format!("m:{word}:x{member}")));
        let (mut logs, mut met) = (vec![call(opening); cases], Vec::new());
        for _ in 0..14 {
            let (listed, counted) = (judge(&logs, &["--set", &format!("n={SIZE}")]), judge(&logs, &[]));
            for ((messages, listed), counted) in logs.iter_mut().zip(&listed).zip(&counted) {
                let sorted = |object: &Value| {
                    std::collections::BTreeSet::from_iter(
                        object["expected"]
                            .as_array()
                            .unwrap()
                            .iter()
                            .map(|it| it.as_str().unwrap().to_owned()),
                    )
                };
                assert_eq!(
                    (&counted["status"], &counted["line"], sorted(counted)),
                    (&listed["status"], &listed["line"], sorted(listed)),
                    "{theory}: {messages:?}"
                );
                *statuses.entry(listed["status"].to_string()).or_default() += 1;
                let expected = Vec::from_iter(sorted(listed));
                met.extend(expected.clone());
                let pool = if rng.u8(..12) == 0 { &met } else { &expected };
                let Some(action) = rng.choice(pool) else { continue };
                let parts: Vec<&str> = action.split(['.', '(', ')']).collect();
                let name =
                    |agent: &str| if agent.len() == 1 { "m".to_owned() } else { format!("x{}", &agent[1..]) };
                match parts[2].starts_with('{') {
                    true => messages.extend(call(parts[1])),
                    false => messages.push(format!("{}:{}:{}", name(parts[0]), parts[1], name(parts[2]))),
                }
            }
        }
    }
    assert!(statuses.len() == 3 && statuses.values().all(|&count| count > 200), "{statuses:?}");
}

#[test]
fn one_message_may_bring_newcomers_to_two_groups() {
    let call =
        json!({"conversation": 1, "sender": "p2", "receiver": ["a1", "a2", "a3"], "performative": "prepare"});
    let judged = feed(&["monitor", "paxos", "--format", "json"], format!("{call}\n")).objects().remove(0);
    assert_eq!(
        json!([judged["status"], judged["roles"]["p2"], judged["roles"]["a3"]]),
        json!(["open", "p2", "a3"])
    );
}
