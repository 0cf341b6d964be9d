//! Pictures.

use crate::harness::{assert_has, assert_refused, folder_with, run, run_in, run_with};

/// The font is monospaced.
const CHARACTER_WIDTH: f64 = 7.0;
const LINE_HEIGHT: f64 = 11.0;

fn texts(svg: &str) -> Vec<(String, [f64; 4])> {
    let document = roxmltree::Document::parse(svg).unwrap();
    let text = |node: roxmltree::Node| {
        let number = |name: &str| node.attribute(name).unwrap().parse::<f64>().unwrap();
        let words = node.text().unwrap_or_default().to_owned();
        let width = words.chars().count() as f64 * CHARACTER_WIDTH;
        let left = number("x");
        (words, [left, left + width, number("y") - LINE_HEIGHT, number("y")])
    };
    document.descendants().filter(|node| node.has_tag_name("text")).map(text).collect()
}

#[test]
fn no_labels_overlap_in_any_picture_of_the_library() {
    let listed = run(&["list"]).stdout;
    let names = listed.lines().filter_map(|line| line.split(' ').next());
    for name in names.filter(|name| {
        ["fipa-", "cnp", "-task", "two-phase", "negotiation"].iter().any(|part| name.contains(part))
            && *name != "fipa-acts"
    }) {
        let kinds: &[&str] = if name.starts_with("networked") {
            &["statechart", "sequence"]
        } else {
            &["statechart", "sequence", "petri", "states"]
        };
        for kind in kinds {
            let output = run(&["draw", name, "--as", kind]);
            assert_eq!(output.status, 0, "{name} {kind}: {}", output.stderr);
            let all = texts(&output.stdout);
            for (at, (one, [left, right, top, bottom])) in all.iter().enumerate() {
                let other = all[..at].iter().find(|(_, other)| {
                    other[0] < *right && *left < other[1] && other[2] < *bottom && *top < other[3]
                });
                assert!(other.is_none(), "{name} {kind}: {one} meets {other:?}");
            }
        }
    }
}

#[test]
fn a_role_is_drawn_once() {
    for kind in ["statechart", "sequence", "petri"] {
        assert_eq!(
            run(&["draw", "cnp", "--as", kind, "--set", "n=50"]).stdout,
            run(&["draw", "cnp", "--as", kind]).stdout
        );
    }
}

#[test]
fn each_format_is_written_where_it_fits() {
    assert_has(&run(&["draw", "cnp", "--format", "dot"]).stdout, &["digraph", "subgraph", "deliberating"]);
    assert_has(
        &run(&["draw", "cnp", "--claim", "one-winner", "--format", "mermaid"]).stdout,
        &["sequenceDiagram"],
    );
    let net = run(&["draw", "cnp", "--as", "petri", "--format", "pnml"]).stdout;
    let net = roxmltree::Document::parse(&net).unwrap();
    let ids: Vec<&str> = net.descendants().filter_map(|node| node.attribute("id")).collect();
    let ends: Vec<&str> = net
        .descendants()
        .flat_map(|node| [node.attribute("source"), node.attribute("target")])
        .flatten()
        .collect();
    assert!(ends.len() > 20 && ends.iter().all(|end| ids.contains(end)));
    assert_refused(&run(&["draw", "cnp", "--as", "sequence", "--format", "dot"]), &["no sequence diagrams"]);
    assert_refused(&run(&["draw", "cnp", "--claim", "termination"]), &["is proved"]);
    assert_refused(&run(&["draw", "intention"]), &["has no protocol"]);
    assert_has(&run(&["draw", "intention", "--claim", "parts-are-intended"]).stdout, &["world 0"]);
}

#[test]
fn names_from_a_log_stay_text_and_its_violation_is_marked() {
    let hostile = "</text><script>&\\\"; end\\u0001%%{init}#";
    let record = |performative: &str| {
        format!(
            r#"{{"sender": "{hostile}", "receiver": "b", "performative": "{performative}", "conversation": "<&>"}}"#
        )
    };
    let folder = folder_with(&[("log", [record("request"), record("<b>")].join("\n"))]);
    let svg = run_in(folder.path(), &["draw", "fipa-request", "--log", "log"]).stdout;
    let all: String = texts(&svg).into_iter().map(|text| text.0).collect();
    assert_has(&all, &["</text><script>&\"", "Violation at line 2"]);
    let mermaid =
        run_in(folder.path(), &["draw", "fipa-request", "--log", "log", "--format", "mermaid"]).stdout;
    assert!(!["<script", "<b>", "%%"].iter().any(|part| mermaid.contains(part)), "{mermaid}");
    // A semicolon that closes no entity would end a statement.
    let opens_entity = |part: &str| part.trim_end_matches(char::is_numeric).ends_with('#');
    assert!(mermaid.rsplit(';').skip(1).all(opens_entity), "{mermaid}");
}

const RECORD: &str =
    r#"{"sender": "a", "receiver": "b", "performative": "request", "conversation": "\u001b[31m"}"#;

#[test]
fn a_picture_never_replaces_its_log() {
    let folder = folder_with(&[("log", RECORD)]);
    let output = run_in(folder.path(), &["draw", "fipa-request", "--log", "log", "-o", "./log"]);
    assert_refused(&output, &["would overwrite `log`"]);
    assert_eq!(std::fs::read_to_string(folder.path().join("log")).unwrap(), RECORD);
}

#[test]
fn a_picture_without_a_verdict_exits_as_check_does() {
    let large = "agents G = c[1..8] agent i in G var x in 0..99 when x < 99 set x = x + 1
        theorem t: K_c1 (c2.x < 100)";
    assert_eq!(
        run_with(&[("t.anml", large)], &["draw", "t.anml", "--claim", "t", "--memory", "60"]).status,
        3
    );
    let faulty = "agents i agent i var x in 0..1 when true set x = x + 1 theorem t: i.x < 2";
    for command in ["draw", "simulate"] {
        let output = run_with(&[("t.anml", faulty)], &[command, "t.anml", "--claim", "t"]);
        assert_refused(&output, &["leaves its range"]);
    }
}

#[test]
fn the_ids_of_a_log_do_not_drive_the_terminal() {
    let output =
        run_with(&[("log", RECORD)], &["draw", "fipa-request", "--log", "log", "--conversation", "nope"]);
    assert_refused(&output, &["choose among \\u{1b}[31m"]);
}

#[test]
fn a_move_that_enters_two_states_is_one_arrow_to_a_fork() {
    let theory = "agents A actions both, one states idle, left, right, closed initially idle
        rule idle <-> [A.both] (left & right & !idle) | [A.one] (closed & !idle)";
    let text = run_with(&[("t.anml", theory)], &["draw", "t.anml", "--format", "mermaid"]).stdout;
    let fork =
        text.lines().find_map(|line| line.trim().strip_prefix("state ")?.strip_suffix(" <<fork>>")).unwrap();
    let count =
        |part: String| text.lines().filter(|line| !line.contains("%%") && line.contains(&part)).count();
    assert_eq!(
        [count(format!("--> {fork}: A.both")), count("A.both".to_owned()), count(format!("{fork} --> "))],
        [1, 1, 2]
    );
    for format in ["svg", "dot"] {
        let picture = run_with(&[("t.anml", theory)], &["draw", "t.anml", "--format", format]).stdout;
        assert_eq!(picture.matches("A.both").count(), 1);
    }
    let both_at_first = theory.replace("initially idle", "initially idle & right");
    let text = run_with(&[("t.anml", both_at_first)], &["draw", "t.anml", "--format", "mermaid"]).stdout;
    assert_eq!((text.matches("[*] -->").count(), text.matches("<<fork>>").count()), (1, 2));
}

#[test]
fn messages_of_which_one_is_owed_read_as_alternatives() {
    let log = r#"{"sender": "c", "receiver": "s", "performative": "order", "conversation": 1}"#;
    let files = [("log", log), ("t.anml", include_str!("../../docs/examples/order.anml"))];
    let lines = Vec::from_iter(
        texts(&run_with(&files, &["draw", "t.anml", "--log", "log"]).stdout).into_iter().map(|it| it.0),
    );
    assert_has(&lines.join("\n"), &["one of these is owed:\ns → c: ship\nor c → s: cancel"]);
}
