//! What the REPL saves must check as it did in the session.

use std::path::Path;

use crate::harness::{assert_has, assert_refused, feed_in, folder_with, run_in};

const GROUP: &str = "param n = 3 # members\nagents G = c[1..n]\natoms up(G)\n";
/// It holds only in a group of one.
const ALONE: &str = "theorem alone: up -> up(c1)\n";

#[track_caller]
fn save_and_check(folder: &Path, args: &[&str], input: &str, saved: &str, claim: &str) -> String {
    let session = feed_in(folder, args, input);
    assert_eq!(session.status, 0, "{session:?}");
    let text = std::fs::read_to_string(folder.join(saved)).unwrap();
    let checked = run_in(folder, &["check", saved]);
    assert_eq!(checked.status, 0, "{text}\n{checked:?}");
    assert_has(&checked.stdout, &[&format!("ok    {claim}: proved")]);
    text
}

#[test]
fn a_file_keeps_its_encoding_and_line_ends() {
    let encodings: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.into(),
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encodings {
        for end in ["\n", "\r\n", "\r"] {
            let bytes = |text: &str| encode(&text.replace('\n', end));
            let folder =
                folder_with(&[("t.anml", bytes("# é\natoms p\n")), ("other.anml", bytes("# old\n"))]);
            let input = "theorem x: p -> p\nsave! other.anml\nsave! t.anml\n";
            assert_eq!(feed_in(folder.path(), &["repl", "t.anml"], input).status, 0);
            let saved = |name: &str| std::fs::read(folder.path().join(name)).unwrap();
            assert_eq!(saved("t.anml"), bytes("# é\natoms p\n\ntheorem x: p -> p\n"));
            assert_eq!(saved("other.anml"), bytes("import \"t.anml\"\ntheorem x: p -> p\n"));
        }
    }
}

#[test]
fn a_theorem_proved_after_set_checks_once_saved() {
    let files = [
        ("lib/group.anml", &*format!("import \"q.anml\"\n{GROUP}nontheorem many: up -> up(c1)\n")),
        ("lib/q.anml", "atoms q axiom given: q"),
        ("lib/top.anml", "import \"group.anml\"\ntheorem cited: q\n"),
    ];
    let folder = folder_with(&files);
    let folder = folder.path();
    let text =
        save_and_check(folder, &["repl"], &format!("{GROUP}set n=1\n{ALONE}save own\n"), "own.anml", "alone");
    assert_has(&text, &["param n = 1\n"]);

    let input =
        format!("load lib/group.anml\nset n=1\n{ALONE}theorem again: q by {{ apply cited }}\nsave deep\n");
    let text = save_and_check(folder, &["repl", "lib/top.anml"], &input, "deep.anml", "alone");
    assert_has(&text, &["param n = 1\n", "import \"lib/q.anml\"", "theorem cited: q"]);

    let input = "theorem one: forall i, j in G: accepted(i) & accepted(j) -> i = j\nsave standard\n";
    save_and_check(folder, &["repl", "cnp", "--set", "n=1"], input, "standard.anml", "one");
}

#[test]
fn an_import_stays_where_the_claims_need_no_setting() {
    let folder = folder_with(&[("t.anml", GROUP)]);
    let input = "set n=1\ntheorem any-size: up(c1) -> up\nsave new\n";
    let text = save_and_check(folder.path(), &["repl", "t.anml"], input, "new.anml", "any-size");
    assert_has(&text, &["import \"t.anml\""]);
}

#[test]
fn a_loaded_file_takes_a_setting_only_if_its_own_claims_still_hold() {
    let strict = format!("{GROUP}nontheorem many: up -> up(c1)\n");
    let folder = folder_with(&[("t.anml", GROUP), ("strict.anml", &strict)]);
    let folder = folder.path();
    let input = |file: &str| format!("set n=1\n{ALONE}save! {file}\n");
    let text = save_and_check(folder, &["repl", "t.anml"], &input("t.anml"), "t.anml", "alone");
    assert_has(&text, &["param n = 1 # members\n"]);

    let output = feed_in(folder, &["repl", "strict.anml"], input("strict.anml"));
    assert_refused(&output, &["nothing is saved", "`many` would be proved", "a new name"]);
    assert_eq!(std::fs::read_to_string(folder.join("strict.anml")).unwrap(), strict);
}

const WITH_LOCALS: &str = "agents i actions a, b states bad, closed atoms p
rule start <-> [i.a] closed
local rule start <-> [i.b] (bad & closed)
local axiom given: p
";

#[test]
fn a_file_that_is_loaded_counts_whole_and_an_import_does_not() {
    let folder = folder_with(&[("t.anml", WITH_LOCALS)]);
    let verdict = |args: &[&str], input: &str| {
        let output = feed_in(folder.path(), args, format!("{input}!bad\n"));
        assert_eq!(output.status, 0, "{output:?}");
        output.stdout.lines().find(|line| ["proved", "refuted"].contains(line)).unwrap().to_owned()
    };
    assert_eq!(verdict(&["repl", "t.anml"], ""), "refuted");
    assert_eq!(verdict(&["repl"], "load t.anml\n"), "refuted");
    assert_eq!(verdict(&["repl"], "import \"t.anml\"\n"), "proved");
    assert_eq!(verdict(&["repl"], "import \"t.anml\"\nload t.anml\n"), "refuted");
    assert_eq!(verdict(&["repl"], "import \"t.anml\"\nload t.anml\nundo\n"), "proved");
    // This standard theory has a local atom `p` without arguments, which stays hidden.
    assert_eq!(feed_in(folder.path(), &["repl", "intention"], "p(i) -> p\n").stdout, "proved\n");
}

#[test]
fn a_claim_that_needs_a_local_declaration_is_saved_only_beside_it() {
    for claim in ["theorem x: p", "theorem x: reachable(bad)", "theorem x: p by { apply given }"] {
        let folder = folder_with(&[("t.anml", WITH_LOCALS)]);
        let output = feed_in(folder.path(), &["repl", "t.anml"], format!("{claim}\nsave new\n"));
        assert_refused(&output, &["nothing is saved", "`local` declarations", "`save! t.anml`"]);
        assert!(!folder.path().join("new.anml").exists());
        save_and_check(
            folder.path(),
            &["repl", "t.anml"],
            &format!("{claim}\nsave! t.anml\n"),
            "t.anml",
            "x",
        );
    }
    let folder = folder_with(&[("t.anml", WITH_LOCALS)]);
    let input = "local axiom mine: B_i p\ntheorem x: terminates\nsave new\n";
    let text = save_and_check(folder.path(), &["repl", "t.anml"], input, "new.anml", "x");
    assert_has(&text, &["import \"t.anml\"", "local axiom mine"]);
}

#[test]
fn a_claim_that_a_local_declaration_breaks_is_not_saved_beside_it() {
    let folder = folder_with(&[("t.anml", WITH_LOCALS)]);
    let output = feed_in(folder.path(), &["repl"], "import \"t.anml\"\ntheorem x: !bad\nsave! t.anml\n");
    assert_refused(&output, &["`x` would be refuted", "`load t.anml`"]);
    assert_eq!(std::fs::read_to_string(folder.path().join("t.anml")).unwrap(), WITH_LOCALS);
}
