//! Channels: what they mean, what is refused beside them, and what the answers say.

use crate::harness::{
    assert_as_stated, assert_has, assert_refused, check, claims, feed_in, folder_with, run, run_in, run_with,
};

/// A sends `one` and then `two`, and B notes which came first.
const PAIR: &str = "
agents A, B
actions one, two
states sent-one, sent-two, got-one, got-two, swapped
define closed = got-one & got-two
rule !sent-one <-> [A.one(B)] sent-one
rule sent-one & !sent-two <-> [A.two(B)] sent-two
rule !got-one <-> [B.receive(A.one(B))] got-one
rule got-one & !got-two <-> [B.receive(A.two(B))] got-two
rule !got-one & !got-two <-> [B.receive(A.two(B))] (got-two & swapped)
";

const FLOOD: &str = "
agents A, B
actions ping
var heard in 0..5
define closed = false
network fifo
rule true <-> [A.ping(B)] true
rule heard < 5 <-> [B.receive(A.ping(B))] (heard := heard + 1)
";

const ASKER: &str = "
agents A, B
actions ask, yes, give-up
network fifo
agent A
var phase in {idle, waiting, over}
when phase = idle do A.ask(B) set phase = waiting
when phase = waiting do A.give-up set phase = over
on B.yes(A) if phase = waiting set phase = over
agent B
on A.ask(B) do B.yes(A)
define closed = A.phase = over
";

const ORDER: &str = include_str!("../../docs/examples/order.anml");

fn said(theory: &str, more: &str) -> String {
    check(&format!("{theory}{more}"), &[]).stdout
}

fn assert_error(theory: &str, more: &str, parts: &[&str]) {
    assert_refused(&check(&format!("{theory}{more}"), &[]), parts);
}

#[test]
fn each_kind_of_channel_has_its_own_faults() {
    for (link, claims) in [
        ("fifo", "theorem !swapped theorem terminates theorem all-received"),
        ("unordered", "nontheorem !swapped theorem terminates"),
        ("unordered, capacity 1", "theorem !swapped theorem !(in-flight(A.one(B)) & in-flight(A.two(B)))"),
        ("fifo, lossy", "nontheorem !swapped nontheorem deadlock-free theorem all-received"),
        (
            "fifo, duplicating",
            "theorem !swapped nontheorem got-one -> !in-flight(A.one(B)) nontheorem deadlock-free",
        ),
    ] {
        assert_as_stated(&format!("{PAIR} network {link}\n{claims}"));
    }
}

#[test]
fn a_line_for_some_channels_sets_them_apart() {
    assert_as_stated(&format!("{PAIR} network unordered\nnetwork fifo from A to B\ntheorem !swapped"));
    assert_as_stated(&format!("{PAIR} network unordered\nnetwork fifo from B to A\nnontheorem !swapped"));
    assert_error(PAIR, "network fifo from B to A\n", &["A", "B", "network"]);
    assert_error(PAIR, "network fifo\nnetwork unordered\n", &["network"]);
}

#[test]
fn a_bad_network_line_is_refused() {
    assert_error(PAIR, "network lossy\n", &["write `fifo` or `unordered`"]);
    assert_error(PAIR, "network fifo, unordered\n", &["unordered"]);
    assert_error(PAIR, "network fifo, loosy\n", &["loosy"]);
    assert_error(PAIR, "network fifo, capacity 0\n", &["capacity"]);
    assert_error(PAIR, "", &["receive"]);
}

#[test]
fn a_file_with_a_network_and_no_claim_gets_a_fifth() {
    let names =
        Vec::from_iter(claims(&format!("{PAIR} network fifo")).into_iter().map(|it| it["name"].clone()));
    assert_eq!(names, ["well-defined", "deadlock-free", "can-close", "terminates", "all-received"]);
}

#[test]
fn an_agent_reads_and_writes_only_what_it_sees() {
    let theory = format!("{PAIR} network fifo\nactions peek\nstates peeked\ndefine known = got-one\n");
    for rule in ["got-one & !peeked <-> [A.peek] peeked", "known & !peeked <-> [A.peek] peeked"] {
        assert_error(&theory, &format!("rule {rule}\n"), &["`A` cannot see `got-one`", "`sees A: got-one`"]);
        assert_as_stated(&format!("{theory} rule {rule}\nsees A: got-one\ntheorem peeked -> got-one"));
    }
    assert_error(&theory, "rule sent-two <-> [A.peek] !got-one\n", &["cannot see `got-one`"]);
    assert_error(&theory, "rule !in-flight & !peeked <-> [A.peek] peeked\n", &["channel"]);
    assert_as_stated(&format!(
        "{theory} rule in-flight & got-one <-> [peek] peeked\ntheorem peeked -> sent-two"
    ));
}

#[test]
fn a_member_of_a_group_does_not_see_the_others() {
    let rule = "rule forall i in G: called(i) & !proposed <-> [i.peek] true";
    assert_error("import networked-cnp actions peek\n", rule, &["`c1` cannot see", "sees"]);
}

#[test]
fn a_block_does_not_read_another() {
    assert_error(&ASKER.replace("on A.ask(B)", "on A.ask(B) if A.phase = waiting"), "", &["phase"]);
}

#[test]
fn only_the_network_loses_and_duplicates() {
    assert_error(PAIR, "network fifo, lossy\nrule true <-> [B.lose(A.one(B))] swapped\n", &["lose"]);
    assert_error(PAIR, "network fifo\nnontheorem [B.lose(A.one(B))]false\n", &["only a `lossy` channel"]);
    assert_error(PAIR, "network fifo, duplicating\nfair B.duplicate(A.one(B))\n", &["duplicat"]);
    assert_error(PAIR, "network fifo\nrule true <-> [A.receive(A.one(B))] true\n", &["A.one(B)"]);
}

#[test]
fn a_channel_that_grows_for_ever_allows_no_proof() {
    let reports =
        claims(&format!("{FLOOD} theorem heard <= 5 theorem heard < 5 theorem reachable(heard = 4)"));
    assert_eq!(
        Vec::from_iter(reports[..3].iter().map(|it| &it["verdict"])),
        ["unknown", "refuted", "proved"]
    );
    let reason = reports[0]["reason"].as_str().unwrap();
    assert_has(reason, &["the channel from A to B", "`A.ping(B)`", "`network fifo, capacity 2`"]);
}

#[test]
fn a_full_channel_is_a_deadlock_only_if_its_capacity_is_stated() {
    assert_eq!(claims(&format!("{FLOOD} theorem deadlock-free"))[0]["verdict"], "unknown");
    let bounded = said(&FLOOD.replace("fifo", "fifo, capacity 2"), "theorem deadlock-free");
    assert_has(&bounded, &["refuted", "There is no room to send `A.ping(B)`."]);
}

#[test]
fn a_channel_is_as_long_as_its_runs_need() {
    assert_as_stated(
        "agents A, B actions ping var sent in 0..40 var heard in 0..40 define closed = heard = 40 network fifo
        rule sent < 40 <-> [A.ping(B)] (sent := sent + 1)
        rule true <-> [B.receive(A.ping(B))] (heard := heard + 1)
        theorem heard <= sent
        theorem stuck -> heard = 40
        nontheorem sent - heard < 40",
    );
}

#[test]
fn a_block_leaves_waiting_what_it_does_not_drop() {
    let waiting = said(ASKER, "theorem all-received");
    assert_has(&waiting, &["`B.yes(A)` waits unreceived: A is in a state with `A.phase = over`"]);
    assert!(!waiting.contains("B waits"), "{waiting}");
    for drops in ["drops A", "drops A: yes", "drops A: B.yes(A) if A.phase = over"] {
        assert_as_stated(&format!("{ASKER}{drops}\ntheorem all-received theorem terminates"));
    }
    assert_as_stated(&format!("{ASKER}drops A if A.phase = idle\nnontheorem all-received"));
    assert_as_stated(&format!(
        "{}theorem all-received",
        ASKER.replace("agent B", "on B.yes(A) if phase = over\nagent B")
    ));
}

#[test]
fn a_drop_never_takes_what_a_rule_receives() {
    assert_as_stated(&format!("{PAIR} network fifo\ndrops B\ntheorem terminates"));
    assert_as_stated(&format!("{PAIR} network fifo, duplicating, capacity 2\ndrops B\ntheorem all-received"));
}

#[test]
fn a_race_is_named() {
    let told = |link: &str, claim: &str| said(PAIR, &format!("network {link}\ntheorem {claim}"));
    assert_has(
        &told("unordered", "!swapped"),
        &["`A.two(B)` (step 2) overtook `A.one(B)` (step 1): B received it in step 3"],
    );
    assert_has(&told("fifo, lossy", "!swapped"), &["`A.one(B)` was lost on its way to B"]);
    assert_has(&told("fifo, duplicating", "got-one -> !in-flight(A.one(B))"), &["`A.one(B)` comes twice"]);
}

#[test]
fn a_race_is_found_among_more_states_than_can_be_listed() {
    for (theory, size) in [("networked-cnp-race", "n=12"), ("networked-iterated-cnp-race", "n=6")] {
        let output = run(&["check", theory, "--quiet", "--set", size]);
        assert_eq!(output.status, 0, "{output:?}");
    }
}

#[test]
fn a_picture_marks_what_was_lost_or_came_twice() {
    let drawn = |link: &str, claim: &str, format: &str| {
        let text = format!("{PAIR} network {link}\ntheorem it: {claim}");
        run_with(&[("t.anml", text)], &["draw", "t.anml", "--claim", "it", "--format", format]).stdout
    };
    assert_has(&drawn("fifo, lossy", "!swapped", "svg"), &["lost</text>", "l10 10m0 -10l-10 10"]);
    assert_has(&drawn("fifo, lossy", "!swapped", "mermaid"), &["a0-xa1"]);
    assert_has(
        &drawn("fifo, duplicating", "got-one -> !in-flight(A.one(B))", "svg"),
        &["twice", "stroke-dasharray"],
    );
}

#[test]
fn the_simulator_shows_the_channels() {
    let folder = folder_with(&[("t.anml", format!("{PAIR} network fifo"))]);
    let output = feed_in(folder.path(), &["simulate", "t.anml"], "one\ntwo\nquit\n");
    assert_has(&output.stdout, &["Channel A to B: A.one(B), A.two(B)"]);
}

#[test]
fn a_network_comes_with_an_import() {
    let inner = format!("{PAIR} network unordered");
    for outer in [
        "import \"inner.anml\" nontheorem !swapped theorem in-flight(A.two(B)) -> sent-two",
        "import \"inner.anml\" as p nontheorem !p/swapped theorem in-flight -> p/sent-one",
    ] {
        let output = run_with(&[("inner.anml", inner.as_str()), ("t.anml", outer)], &["check", "t.anml"]);
        assert_eq!(output.status, 0, "{output:?}");
    }
}

#[test]
fn a_theory_may_still_declare_the_words_of_networks() {
    assert_as_stated(
        "agents A, B actions receive, lose states in-flight, capacity, closed
        rule start <-> [A.lose(B)] in-flight
        rule in-flight <-> [B.receive] (!in-flight & closed)
        theorem terminates",
    );
}

#[test]
fn what_knows_no_channels_refuses_them() {
    assert_refused(&run(&["draw", "networked-cnp", "--as", "petri"]), &["channels"]);
    assert_refused(&run(&["project", "networked-cnp"]), &["network"]);
    assert_error(PAIR, "network fifo\ntheorem survives-delay", &["has a network"]);
}

#[test]
fn the_roles_of_a_protocol_check_as_it_survives() {
    for (theory, status) in
        [("fipa-request", 0), ("two-phase-commit", 0), ("negotiation", 0), ("fipa-subscribe", 1)]
    {
        let roles = run(&["project", theory, "--capacity", "2"]);
        assert_eq!(check(&roles.stdout, &[]).status, status, "{roles:?}");
    }
}

#[test]
fn delay_is_asked_of_the_whole_protocol_however_it_is_named() {
    assert_as_stated(&format!(
        "{ORDER} define fine = survives-delay\nnontheorem fine\ntheorem !keeps-order(unordered, 2)"
    ));
    let outer = "import \"inner.anml\" as order nontheorem survives-delay";
    assert_eq!(run_with(&[("inner.anml", ORDER), ("t.anml", outer)], &["check", "t.anml"]).status, 0);
}

/// The table in the manual is what the prover says.
#[test]
fn the_library_survives_delay_as_its_page_says() {
    let page = include_str!("../../docs/library.md");
    let section =
        page.split("## Which protocols survive delay").nth(1).unwrap().split("\n## ").next().unwrap();
    let rows = Vec::from_iter(section.lines().filter(|line| line.starts_with("| `")));
    assert!(rows.len() > 10);
    for row in rows {
        let cells = Vec::from_iter(row.split('|').map(str::trim));
        let claim = if cells[2].starts_with("Yes") {
            format!("theorem {}", cells[2].split('`').nth(1).unwrap_or("survives-delay"))
        } else {
            format!("nontheorem {}", cells[2].split('`').nth(1).unwrap())
        };
        let mut words = cells[1].split('`').skip(1).step_by(2);
        let (theory, setting) = (words.next().unwrap(), words.next().map(|it| format!("--set={it}")));
        let output = check(&format!("import {theory} {claim}"), &Vec::from_iter(setting.as_deref()));
        assert_eq!(output.status, 0, "{row}\n{output:?}");
    }
}

#[test]
fn a_certificate_does_not_outlive_its_channels() {
    let folder = folder_with(&[("t.anml", format!("{PAIR} network fifo\ntheorem in-order: !swapped"))]);
    assert_eq!(run_in(folder.path(), &["check", "t.anml", "--certificates", "out"]).status, 0);
    assert_eq!(run_in(folder.path(), &["verify", "t.anml", "out"]).status, 0);
    std::fs::write(
        folder.path().join("t.anml"),
        format!("{PAIR} network unordered\ntheorem in-order: !swapped"),
    )
    .unwrap();
    assert_ne!(run_in(folder.path(), &["verify", "t.anml", "out"]).status, 0);
}
