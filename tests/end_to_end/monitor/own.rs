//! Users' own protocols, with flat JSON records.

use std::path::Path;

use serde_json::{Value, json};

use crate::harness::{Output, assert_as_stated, assert_has, assert_refused, check, feed, run_in, run_with};

/// From words such as `m:cfp:a`, or `m:put:a:5` with an argument.
pub(super) fn log(messages: &str) -> String {
    let record = |message: &str| {
        let parts: Vec<&str> = message.split(':').collect();
        json!({"sender": parts[0], "performative": parts[1], "receiver": parts[2], "arguments": parts[3..], "conversation": 1})
    };
    messages.split_whitespace().map(|message| format!("{}\n", record(message))).collect()
}

fn monitor(theory: &str, log: &str, flags: &[&str]) -> Output {
    run_with(&[("t.anml", theory), ("log", log)], &[&["monitor", "t.anml", "log"], flags].concat())
}

/// Each row has messages, and a status or the line of the violation.
#[track_caller]
fn assert_judged(theory: &str, flags: &[&str], rows: &[(&str, &str)]) {
    for (messages, wanted) in rows {
        let output = monitor(theory, &log(messages), &[flags, &["--format", "json"]].concat());
        let found = |object: &Value| {
            object.get("line").map_or(object["status"].as_str().unwrap().to_owned(), Value::to_string)
        };
        assert_eq!(
            Vec::from_iter(output.objects().iter().map(found)).join(" "),
            *wanted,
            "{messages}: {output:?}"
        );
    }
}

#[test]
fn the_listed_cases() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/logs/own");
    for row in csv::Reader::from_path(folder.join("expected.csv")).unwrap().records().map(Result::unwrap) {
        assert_eq!(
            run_in(&folder, &Vec::from_iter(row[0].split(' '))).status.to_string(),
            row[1],
            "{}",
            &row[0]
        );
    }
}

#[test]
fn an_open_conversation_is_status_3() {
    let open = log("a:request:b");
    assert_eq!(feed(&["monitor", "fipa-request"], &open).status, 3);
    assert_eq!(feed(&["monitor", "fipa-request", "--allow-open"], &open).status, 0);
    assert_eq!(feed(&["monitor", "fipa-request", "--allow-open"], "\n").status, 2);
}

#[test]
fn a_joint_move_is_made_by_any_of_its_performers() {
    let theory = "agents A, B, C actions ask, sign states asked, closed
        rule start <-> [C.ask({A, B})] asked rule asked <-> [{A, B}.sign(C)] (closed & !asked)";
    let rows = [
        ("c:ask:a c:ask:b b:sign:c", "closed"),
        ("c:ask:a c:ask:b b:sign:c a:sign:c", "closed"),
        ("c:ask:a c:ask:b b:sign:c b:sign:c", "4"),
        ("c:ask:a c:ask:b c:sign:c", "3"),
    ];
    assert_judged(theory, &[], &rows);
}

#[test]
fn closed_and_invariants_may_look_ahead() {
    let theory = "agents C, S actions ask, tell, quit states asked, told, gone define closed = asked & [step]false
        rule start <-> [C.ask(S)] asked rule asked & !told & !gone <-> [S.tell(C)] told | [S.quit(C)] gone invariant <step*>told";
    assert_judged(
        theory,
        &[],
        &[("c:ask:s", "open"), ("c:ask:s s:tell:c", "closed"), ("c:ask:s s:quit:c", "2")],
    );
    assert_refused(
        &monitor(&theory.replace("[step]false", "eventually(told)"), &log("c:ask:s"), &[]),
        &["endless runs"],
    );
}

#[test]
fn a_silent_move_excuses_no_broken_invariant() {
    let theory = "agents C, S actions ask, skip-check, tell silent skip-check states asked, unchecked, closed
        rule start <-> [C.ask(S)] asked rule asked <-> [S.skip-check] unchecked rule unchecked <-> [S.tell(C)] closed invariant !unchecked";
    assert_judged(theory, &[], &[("c:ask:s s:tell:c", "2")]);
}

#[test]
fn silent_names() {
    let theory = |silent: &str| {
        format!(
            "agents C, S actions ask, think, idle silent {silent} states asked, closed
        rule start <-> [C.ask(S)] asked rule asked <-> [S.think(C, 1)] closed"
        )
    };
    for silent in ["think", "S.think", "think(C)", "S.think(C, 1)"] {
        assert_judged(&theory(silent), &[], &[("c:ask:s", "closed")]);
    }
    for silent in ["idle", "C.think", "think(S)", "think + idle"] {
        assert_refused(&check(&theory(silent), &[]), &["matches no move"]);
    }
    assert_as_stated(
        "param n = 1 agents G = c[1..n] actions pass, stop silent pass states closed
        rule !closed <-> [stop] closed rule forall i in G, j in G - {i}: !closed <-> [i.pass(j)] closed",
    );
    for importer in [
        "import cnp as other theorem can-close",
        "import cnp define quiet = any i in G: i.refuse + i.award silent propose",
    ] {
        assert_as_stated(importer);
    }
    assert_refused(
        &check("import cnp define quiet = any i in G: i.award silent quiet", &[]),
        &["matches no move"],
    );
    assert_as_stated(
        "import negotiation actions ponder silent ponder agent A when false do A.ponder theorem true",
    );
    let typed = "agents C\nactions ask, think\nsilent think\nstates closed\nrule start <-> [C.ask] closed\nrule closed <-> [C.think] true\ncan-close\n";
    assert_eq!(feed(&["repl"], typed).status, 0);
}

#[test]
fn members_that_the_rules_tell_apart_are_not_alike() {
    let last_first = "param n = 3 agents S, G = c[1..n] actions call, speak states begun, spoke(G) define closed = spoke(G)
        rule !begun <-> [S.call(G)] begun
        rule forall k in 1..n: begun & !spoke(c[k]) & (k < n -> spoke(c[k + 1])) <-> [c[k].speak(S)] spoke(c[k])";
    let call = "s:call:x s:call:y s:call:z";
    assert_judged(
        last_first,
        &[],
        &[
            (&format!("{call} x:speak:s z:speak:s y:speak:s"), "closed"),
            (&format!("{call} x:speak:s x:speak:s"), "5"),
        ],
    );
    assert_judged(
        last_first,
        &[],
        &[("s:call:c1 s:call:c2 c2:speak:s c1:speak:s", "closed"), ("s:call:c1 s:call:c2 c1:speak:s", "3")],
    );
    assert_judged(last_first, &["--role", "c3=z"], &[(&format!("{call} x:speak:s"), "4")]);
    let ends = "param n = 3 agents S, G = c[1..n] actions go, stop states begun, closed
        rule start <-> [c[n].go(S)] begun rule begun & !closed <-> [c[1].stop(S)] closed";
    assert_judged(
        ends,
        &[],
        &[("x:go:s y:stop:s", "closed"), ("c7:go:s c1:stop:s", "closed"), ("c2:go:s c3:stop:s", "2")],
    );
    assert_judged(&ends.replace("c[n].go", "c[1].go"), &[], &[("c2:go:s", "1")]);
    assert_judged(
        last_first,
        &[],
        &[("s:call:c3 s:call:c1 s:call:c4 s:call:c2 c4:speak:s c3:speak:s c1:speak:s", "7")],
    );
    for chosen in [
        "define boss = c2 define may(i) = i = boss",
        "agents H = {c2} define may(i) = i in H",
        "var chair in G = c2 define may(i) = chair = i",
    ] {
        let theory = format!(
            "agents S, G = c[1..3] {chosen} actions speak states closed rule forall i in G: may(i) & !closed <-> [i.speak(S)] closed"
        );
        assert_judged(&theory, &[], &[("x:speak:s", "closed")]);
    }
}

#[test]
fn a_newcomer_may_join_while_a_call_goes_out() {
    let theory = "param n = 2 agents S, G = v[1..n] actions join, hello, reply states member(G), begun define closed = true
        rule !begun <-> [S.hello(G)] begun rule forall i in G: !member(i) <-> [i.join(S)] member(i)
        rule forall i in G: begun <-> [i.reply(S)] true";
    assert_judged(
        theory,
        &[],
        &[
            ("a:join:s s:hello:a b:join:s s:hello:b", "closed"),
            ("a:join:s s:hello:a b:join:s", "open"),
            ("a:join:s s:hello:a b:reply:s", "3"),
        ],
    );
}

#[test]
fn a_performative_is_first_taken_as_it_is_written() {
    let theory = "agents C, S actions ack, ACK states one, closed rule start <-> [C.ack(S)] one rule one <-> [C.ACK(S)] closed";
    assert_judged(theory, &[], &[("c:ack:s c:ACK:s", "closed"), ("c:ack:s c:ack:s", "2"), ("c:ACK:s", "1")]);
    assert_refused(&monitor(theory, &log("c:Ack:s"), &[]), &["log:1:", "`ACK` or `ack`", "--map"]);
    assert_judged(theory, &["--ignore", "ack"], &[("c:ack:s c:ACK:s", "2")]);
    assert_judged(theory, &["--map", "Ack=ack"], &[("c:Ack:s c:ACK:s", "closed")]);
}

const APPROVALS: &str =
    "param n = 2 agents Boss, Desk, W = w[1..n] actions approve, go states approved(W), gone(W)
    define closed = forall w in W: approved(w) -> gone(w)
    rule forall w in W: !approved(w) <-> [Boss.approve(Desk, w)] approved(w)
    rule forall w in W: approved(w) & !gone(w) <-> [w.go(Desk)] gone(w)";

#[test]
fn arguments_count() {
    for flags in [&[][..], &["--set", "n=3"]] {
        let rows = [
            ("b:approve:d:w1 w1:go:d", "closed"),
            ("b:approve:d:w1 w2:go:d", "2"),
            ("b:approve:d:x b:approve:d:y y:go:d", "open"),
            ("b:approve:d:x b:approve:d:x", "2"),
            ("b:approve:d w2:go:d", "unknown"),
        ];
        assert_judged(APPROVALS, flags, &rows);
    }
    let nested =
        log("b:approve:d:w1 w2:go:d").replace(r#""arguments":["w1"]"#, r#""content":{"worker":"w1"}"#);
    let unknown = monitor(APPROVALS, &nested, &["--allow-open"]);
    assert_eq!(unknown.status, 3);
    assert_has(&unknown.stdout, &["unknown", "line 1", "`--field argument=PATH`"]);
    assert_has(
        &monitor(APPROVALS, &nested, &["--field", "argument=content.worker"]).stdout,
        &["log:2: violation"],
    );
    let acl = "(approve :sender b :receiver d :content W1)(go :sender w1@p :receiver d)";
    assert_has(&monitor(APPROVALS, acl, &[]).stdout, &["`--field argument=SLOT`"]);
    assert_eq!(monitor(APPROVALS, acl, &["--field", "argument=content"]).status, 0);
}

#[test]
fn only_an_argument_that_matters_is_needed() {
    let theory = "agents C, S actions put, get var held in 0..3 states closed
        rule forall tag in 1..2, k in 1..3: !closed <-> [C.put(S, tag, k)] held := k
        rule !closed <-> [S.get(C, held)] closed";
    assert_judged(
        theory,
        &[],
        &[
            ("c:put:s:1:2 s:get:c:2", "closed"),
            ("c:put:s:1:2 s:get:c:3", "2"),
            ("c:put:s:1:9", "1"),
            ("c:put:s:1:2 s:get:c", "unknown"),
        ],
    );
    assert_has(&monitor(theory, &log("c:put:s"), &[]).stdout, &["--field argument2="]);
    let task = "import acl agents A, B actions job states closed rule start <-> [A.request(B, job)] closed";
    assert_judged(task, &[], &[("a:request:b", "closed"), ("a:request:b:paint", "closed")]);
}

#[test]
fn roles_can_be_pinned() {
    let theory = "import fipa-contract-net";
    let flags = ["--role", "I=m", "--role", "G=a", "--role", "G=b"];
    assert_judged(
        theory,
        &flags,
        &[
            ("m:cfp:a m:cfp:b", "closed"),
            ("a:cfp:m", "1"),
            ("x:cfp:a", "1"),
            ("m:cfp:a m:cfp:x", "2"),
            ("m:cfp:a m:cfp:b m:cfp:x", "3"),
        ],
    );
    assert_judged(
        "import fipa-request",
        &["--role", "P=b"],
        &[("a:request:b b:inform:a", "closed"), ("b:request:a", "1")],
    );
    assert_refused(&monitor(theory, "", &["--role", "J=m"]), &["no agent or group is named `J`"]);
}

#[test]
fn what_happens_in_a_channel_is_silent() {
    let contract = "m:cfp:a m:cfp:b a:propose:m m:accept:a b:propose:m m:reject:b";
    let rows = [
        (&*format!("{contract} a:inform:m"), "closed"),
        (contract, "open"),
        (&format!("{contract} b:inform:m"), "7"),
        ("m:cfp:a m:accept:a", "2"),
        ("m:cfp:a a:receive:m", "2"),
    ];
    assert_judged("import networked-cnp", &[], &rows);
    let lossy = |faults: &str| {
        format!("agents C, S actions ask, tell states asked, owing, closed network fifo{faults}
        rule !asked <-> [C.ask(S)] asked rule true <-> [S.receive(C.ask(S))] owing | [C.receive(S.tell(C))] closed
        rule owing <-> [S.tell(C)] !owing")
    };
    assert_judged(&lossy(""), &[], &[("c:ask:s s:tell:c", "closed"), ("c:ask:s s:tell:c s:tell:c", "3")]);
    assert_judged(
        &lossy(", lossy, duplicating"),
        &[],
        &[("c:ask:s s:tell:c s:tell:c s:tell:c", "closed"), ("s:tell:c", "1")],
    );
}

#[test]
fn a_channel_gets_the_slots_that_a_log_needs() {
    let theory = "agents C, S actions put, ready states begun define closed = begun network fifo
        rule true <-> [C.put(S)] true rule !begun <-> [S.ready(C)] begun rule begun <-> [S.receive(C.put(S))] true drops C";
    let puts = |count: usize| "c:put:s ".repeat(count) + "s:ready:c";
    assert_judged(
        theory,
        &[],
        &[(&puts(40), "closed"), (&(puts(40) + " s:ready:c"), "42"), (&puts(70), "unknown")],
    );
}

#[test]
fn junit_has_a_case_for_each_conversation() {
    let messages = log("a:request:<b> <b>:inform:a a:request:c a:agree:d");
    let output = feed(&["monitor", "fipa-request", "--format", "junit"], messages);
    let page = roxmltree::Document::parse(&output.stdout).unwrap();
    let counts = ["tests", "failures", "errors"].map(|name| page.root_element().attribute(name).unwrap());
    assert_eq!((output.status, counts), (1, ["3", "1", "1"]));
    assert_has(&output.stdout, &["1 (&lt;b&gt;, a)", "input:4: violation"]);
    assert_has(&feed(&["monitor", "fipa-request", "--format", "junit"], "").stdout, &["(reading)"]);
}

#[test]
fn names_are_decoded_strictly_and_content_as_python_writes_it() {
    let text = log("a:request:Müller Möller:inform:a");
    let latin: Vec<u8> = text.chars().map(|c| c as u8).collect();
    assert_refused(&feed(&["monitor", "fipa-request"], &latin), &["input:1:", "not UTF-8"]);
    assert_refused(&feed(&["monitor", "fipa-request"], &*String::from_utf8_lossy(&latin)), &["U+FFFD"]);
    let python = log("a:request:b b:inform:a").replace("[]", r#"{"score": NaN, "cut": "\ud83d"}"#);
    assert_eq!(feed(&["monitor", "fipa-request"], python).status, 0);
}
