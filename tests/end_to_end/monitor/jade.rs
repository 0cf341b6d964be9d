//! ACL messages as JADE writes and means them.

use crate::harness::{Output, assert_has, assert_refused, feed, run, run_with};

/// From lines such as `request a b :content x`.
fn acl(lines: &[&str]) -> String {
    let message = |line: &&str| {
        let parts: Vec<&str> = line.splitn(4, ' ').chain([""]).collect();
        format!(
            "({}\n :sender (agent-identifier :name {})\n :receiver (set (agent-identifier :name {}))\n {} )\n",
            parts[0], parts[1], parts[2], parts[3]
        )
    };
    lines.iter().map(message).collect()
}

fn monitor(theory: &str, lines: &[&str]) -> Output {
    feed(&["monitor", theory], acl(lines))
}

#[track_caller]
fn assert_ends(theory: &str, lines: &[&str], totals: &str) {
    let output = monitor(theory, lines);
    assert!(output.stdout.ends_with(&format!(": {totals}\n")), "{output:?}");
}

#[test]
fn every_log_that_jade_wrote_is_legal() {
    let logs = [
        "request",
        "request-backslash",
        "request-cancelled",
        "request-reply-to",
        "contract-net",
        "contract-net-failure-to-a-call",
    ];
    for log in logs {
        let theory = if log.starts_with("request") { "fipa-request" } else { "fipa-contract-net" };
        assert_eq!(run(&["monitor", theory, &format!("tests/cases/logs/{log}.acl")]).status, 0, "{log}");
    }
}

#[test]
fn a_string_may_end_in_a_backslash() {
    for content in [
        r#""C:\dir\""#,
        r#""C:\\dir\\""#,
        r#""\""#,
        r#""say \"a\" \""#,
        r#""a\" :language "b\""#,
        r#""(inform :content \"x\" :conversation-id other)""#,
        "\"(inform :content \\\"x\\\" )\n(inform :sender x)\"",
        r#""smile \") bye""#,
        ":colon",
    ] {
        for last in ["", r#":content "ok""#, r#":content "\""#] {
            let log = [
                &format!("request a b :content {content} \n :conversation-id :1"),
                &format!("inform b a {last} :conversation-id :1"),
            ];
            assert_ends("fipa-request", &log.map(String::as_str), "1 closed");
        }
    }
}

#[test]
fn names_and_ids_ignore_letter_case() {
    let output = monitor(
        "fipa-request",
        &["REQUEST Ann@P Ärzte :conversation-id C1", "INFORM äRZTE ann@p :conversation-id c1"],
    );
    assert_has(&output.stdout, &["C1 (Ann@P, Ärzte): closed\n1 conversation:"]);
    assert_ends("fipa-contract-net", &["cfp M a", "cfp m B", "refuse b M", "refuse A m"], "1 closed");
}

#[test]
fn replies_are_threaded_where_there_is_no_id() {
    let asked = ["request a b :reply-with q1", "request a b :reply-with q2"];
    let answers = [
        "agree b a :in-reply-to Q2 :reply-with r",
        "refuse b a :in-reply-to q1",
        "inform b a :in-reply-to q2",
    ];
    assert_ends("fipa-request", &[&asked[..], &answers].concat(), "2 closed");
    assert_ends(
        "fipa-request",
        &[&asked[..], &[answers[1], answers[1]]].concat(),
        "1 open, 1 with a violation",
    );
    assert_ends("fipa-request", &[asked[0], "inform b a"], "1 closed");
    assert_ends("fipa-request", &["request a b", "inform b a :reply-with x"], "1 closed");
    let bid = [
        "cfp m a :reply-with c",
        "propose a m :in-reply-to c :reply-with p",
        "reject-proposal m a :in-reply-to p",
    ];
    assert_ends("fipa-contract-net", &bid, "1 closed");
}

#[test]
fn an_answer_may_go_where_reply_to_says() {
    let to_c = ":reply-to (set (agent-identifier :name c))";
    assert_ends("fipa-request", &[&format!("request a b {to_c}"), "agree b a", "inform b C"], "1 closed");
    assert_ends(
        "fipa-request",
        &[&format!("request a b {to_c}"), "inform b d"],
        "1 open, 1 with a violation",
    );
    assert_ends(
        "fipa-contract-net",
        &[&format!("cfp m a {to_c}"), "propose a c", "reject-proposal c a"],
        "1 closed",
    );
}

#[test]
fn a_cancel_and_a_misunderstanding_may_come_anywhere() {
    for (rest, totals) in [
        (&["cancel a b"][..], "1 open"),
        (&["cancel a b", "inform b a"], "1 closed"),
        (&["cancel a b", "inform b a", "inform b a"], "1 closed"),
        (&["cancel a b", "inform b a", "inform b a", "inform b a"], "1 with a violation"),
        (&["cancel a b", "failure b a", "inform b a"], "1 closed"),
        (&["inform b a", "cancel a b"], "1 closed"),
        (&["cancel b a"], "1 with a violation"),
        (&["not-understood a b"], "1 closed"),
        (&["not-understood a b", "inform b a", "not-understood a b"], "1 closed"),
    ] {
        assert_ends("fipa-request", &[&["request a b", "agree b a"], rest].concat(), totals);
    }
    assert_ends("fipa-request", &["not-understood a b"], "1 with a violation");
    assert_ends("fipa-request", &["request a b", "not-understood a b"], "1 with a violation");
    let hired = [
        "cfp m a",
        "cfp m b",
        "propose a m",
        "propose b m",
        "accept-proposal m a",
        "accept-proposal m b",
        "not-understood a m",
    ];
    assert_ends("fipa-contract-net", &hired, "1 open");
    assert_ends("fipa-contract-net", &[&hired[..], &["cancel m b", "inform b m"]].concat(), "1 closed");
    assert_ends("fipa-contract-net", &[&hired[..], &["not-understood x m"]].concat(), "1 with a violation");
}

#[test]
fn a_failure_declines_a_call() {
    let platform = r#"failure ams@p m :content "((action x) (MTS-error ( agent-identifier :name a@p ) (internal-error \"gone\")))""#;
    assert_ends("fipa-contract-net", &["cfp m a@p", platform], "1 closed");
    assert_ends("fipa-contract-net", &["cfp m a", "failure a m", "propose a m"], "1 with a violation");
    assert_ends("fipa-contract-net", &["cfp m a", "propose a m", "failure a m"], "1 with a violation");
}

#[test]
fn other_protocols_are_passed_over_and_counted() {
    let register = [
        "request a df :protocol fipa-request :conversation-id 1",
        "inform df a :protocol fipa-request :conversation-id 1",
    ];
    let net = ["cfp m a :protocol FIPA-Contract-Net :conversation-id 2", "refuse a m :conversation-id 2"];
    let log = [register, net].concat();
    assert_ends("fipa-contract-net", &log, "1 closed; passed over 2 messages of fipa-request");
    assert_has(&monitor("cnp", &log).stdout, &["1 conversation:", "passed over 2 messages of fipa-request"]);
    let own = run_with(
        &[("mine.anml", "import fipa-contract-net".to_owned()), ("log", acl(&log))],
        &["monitor", "mine.anml", "log"],
    );
    assert_has(&own.stdout, &["1 closed; passed over 2"]);
    assert_refused(&monitor("fipa-query", &register), &["no message to check", "--protocol"]);
    assert_eq!(feed(&["monitor", "fipa-query", "--protocol", "fipa-request"], acl(&register)).status, 1);
}

#[test]
fn bytes_that_are_not_text_are_refused_unless_they_are_counted() {
    let latin = b"(request :sender a :receiver M\xfcller)\n(inform :sender M\xf6ller :receiver a)\n";
    assert_refused(
        &feed(&["monitor", "fipa-request"], latin),
        &["input:1:", "input:2:", "not UTF-8", "iconv"],
    );
    let counted = b"(request :sender a :receiver b :content #2\"\xfc\xff)\n(inform :sender b :receiver a)\n";
    assert_eq!(feed(&["monitor", "fipa-request"], counted).status, 0);
}
