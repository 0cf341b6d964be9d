//! Files as users keep them, and past the limits.

use super::runs::closed_runs;
use super::{assert_all_refused, import, imported};
use crate::harness::{assert_has, assert_refused, feed, run_with};

const SAMPLES: [(&str, &str); 5] = [
    ("refund.bspl", include_str!("../../../docs/examples/refund.bspl")),
    ("stream.scr", include_str!("../../../docs/examples/stream.scr")),
    ("booking.mmd", include_str!("../../../docs/examples/booking.mmd")),
    ("upload.mmd", include_str!("../../../docs/examples/upload.mmd")),
    (
        "notes.md",
        "# Notes\n\n- A list\n  ```mermaid\n  sequenceDiagram\n  Café->>Web server: thé\n  Web server->>Café: ok\n  ```\n",
    ),
];

#[test]
fn a_file_reads_the_same_however_it_is_saved() {
    for (name, text) in SAMPLES {
        let clean = imported(name, text);
        let utf_16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let forms = [
            text.replace('\n', "\r\n").into_bytes(),
            text.replace('\n', "\r").into_bytes(),
            text.replace('\n', " \t\n").into_bytes(),
            format!("\u{feff}{}", text.trim_end()).into_bytes(),
            text.replacen("Web server", "Web\u{a0}server", 1)
                .replace(": ", ":\u{a0}")
                .replace("var ", "var\u{a0}")
                .into_bytes(),
            utf_16,
        ];
        for form in forms {
            assert_eq!(run_with(&[(name, form)], &["import", name]).stdout, clean, "{name}");
        }
        let rules = |theory: &str| {
            Vec::from_iter(theory.lines().filter(|line| !line.starts_with('#')).map(str::to_owned))
        };
        assert_eq!(rules(&imported(name, &text.replacen('é', "e\u{301}", 1))), rules(&clean));
        assert_eq!(rules(&feed(&["import", "-"], text).stdout), rules(&clean), "{name}");
        assert_eq!(rules(&imported(&name.to_uppercase(), text)), rules(&clean));
    }
    assert_refused(
        &run_with(&[("d.mmd", b"sequenceDiagram\nA->>B: caf\xe9")], &["import", "d.mmd"]),
        &["d.mmd:2:11", "not UTF-8"],
    );
    assert_refused(
        &run_with(&[SAMPLES[0]], &["check", "refund.bspl"]),
        &["anml import refund.bspl > refund.anml"],
    );
    assert_refused(&import("notes.txt", "hello", &[]), &["no language that anml imports"]);
    assert_refused(&feed(&["import", "missing.bspl"], ""), &["cannot read `missing.bspl`"]);
}

#[test]
fn markdown_has_several_diagrams() {
    let text = "```mermaid\npie\n```\n## Log `in`\n> ~~~ mermaid\n> sequenceDiagram\n> A->>B: a\n> ~~~\n\n\
                ````text\n```mermaid\nsequenceDiagram\nA->>B: quoted\n```\n````\n\n```mermaid\n---\ntitle: Door\n---\nstateDiagram\n[*] --> [*]: b\n```\n";
    assert_refused(&import("r.md", text, &[]), &["r.md:21:1", "`Log in`, `Door`", "--protocol 'Log in'"]);
    for (wanted, run) in [("Log in", "A.a(B)"), ("2", "A.a(B)"), ("Door", "b")] {
        assert_eq!(closed_runs(&import("r.md", text, &["--protocol", wanted]).stdout, 3), [run]);
    }
    assert_has(&import("r.md", text, &["--protocol", "2"]).stdout, &["from r.md:6.", "# line 7: A->>B: a"]);
    assert_refused(
        &import("r.md", text, &["--protocol", "1"]),
        &["r.md:2:1", "a `pie` cannot be translated"],
    );
    assert_refused(&import("r.md", "# Nothing here", &[]), &["no Mermaid diagram"]);
}

#[test]
fn the_sources_text_stays_text() {
    let theory = imported(
        "d\ntheorem false.mmd",
        "sequenceDiagram\ntitle a#10;theorem false\nB_x->>rule: ] true#10;theorem false #27;[2J\u{202e}\nclosed->>true: closed\n",
    );
    assert!(!theory.contains("\ntheorem false") && !theory.contains(['\u{1b}', '\u{202e}']), "{theory}");
    assert_eq!(closed_runs(&theory, 2), ["B-x.true-theorem-false-2J(rule) closed-2.closed-2(role-true)"]);
}

#[test]
fn input_past_a_limit_is_refused() {
    let doubling: String = (0..40)
        .map(|at| {
            format!("aux global protocol P{at}(role A, role B) {{ do P{0}(A, B); do P{0}(B, A); }}\n", at + 1)
        })
        .collect();
    let doubling = format!(
        "global protocol P(role A, role B) {{ do P0(A, B); }}\n{doubling}aux global protocol P40(role A, role B) {{ m() from A to B; }}"
    );
    let references: String = (0..40)
        .map(|at| format!("P{at} {{ roles A parameters in k key\nP{0}(A, k)\nP{0}(A, k) }}\n", at + 1))
        .collect();
    let nested = format!("global protocol P(role A) {{{}", "rec X {".repeat(200));
    assert_all_refused(
        "p.scr",
        &[(&doubling, "", "the limit of 10000"), (&nested, "1:", "the limit of 100 on nesting")],
    );
    assert_all_refused(
        "p.bspl",
        &[(&format!("{references}P40 {{ roles A parameters in k key }}"), "", "the limit of 10000")],
    );
    assert_all_refused(
        "d.mmd",
        &[
            (&format!("sequenceDiagram\n{}", "opt\n".repeat(200)), "103:1", "on nesting"),
            (&format!("sequenceDiagram\n{}", "A->>B: m\n".repeat(20_000)), "10002:1", "the limit of 10000"),
            (
                &format!("sequenceDiagram\n{}", "opt\nA->>B: m\nend\n".repeat(2000)),
                "",
                "the limit of 1000000",
            ),
            (
                &format!("stateDiagram\n[*] --> A: {}", "a &<br>".repeat(2000)),
                "2:12",
                "on the bytes of a label",
            ),
            (&format!("stateDiagram\n{}", "state A {\n".repeat(200)), "103:9", "on nesting"),
        ],
    );
}
