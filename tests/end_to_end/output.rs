//! Care for the files that anml writes, and for the terminal.

use std::path::Path;

use crate::harness::{anml, assert_has, assert_refused, feed_in, folder_with, run_in};

const BASE: &str = "agents i actions go states closed\nrule start <-> [i.go] closed\n";
const MAIN: &str = "import \"base.inc\"\ntheorem ends: terminates\n";
const LOG: &str = r#"{"sender": "i", "receiver": "j", "performative": "go", "conversation": "c"}"#;

fn text_of(folder: &Path, name: &str) -> String {
    std::fs::read_to_string(folder.join(name)).unwrap()
}

#[cfg(unix)]
#[test]
fn a_picture_never_replaces_an_input() {
    let inputs = [("main.inc", MAIN), ("base.inc", BASE), ("log", LOG)];
    for (input, text) in inputs {
        let folder = folder_with(&inputs);
        let folder = folder.path();
        std::os::unix::fs::symlink(input, folder.join("soft.svg")).unwrap();
        std::fs::hard_link(folder.join(input), folder.join("hard.svg")).unwrap();
        for output in [input, "soft.svg", "hard.svg"] {
            let args = ["draw", "main.inc", "--log", "log", "--format", "svg", "-o", output];
            assert_refused(&run_in(folder, &args), &[&format!("would overwrite `{input}`")]);
            assert_eq!([text_of(folder, input), text_of(folder, output)], [text, text]);
        }
    }
}

#[test]
fn a_picture_never_replaces_the_file_on_standard_input() {
    let folder = folder_with(&[("base.anml", BASE), ("log", LOG)]);
    let mut command = anml(folder.path(), &["draw", "base.anml", "--log", "-", "-o", "log"]);
    let output = command.stdin(std::fs::File::open(folder.path().join("log")).unwrap()).output().unwrap();
    assert_eq!((output.status.code(), &*text_of(folder.path(), "log")), (Some(2), LOG));
}

#[cfg(unix)]
#[test]
fn a_picture_takes_the_place_of_the_old_one_in_one_step() {
    let folder = folder_with(&[("old.svg", "old")]);
    let folder = folder.path();
    std::os::unix::fs::symlink("old.svg", folder.join("link.svg")).unwrap();
    std::os::unix::fs::symlink("new.svg", folder.join("ahead.svg")).unwrap();
    let opened_before = std::fs::File::open(folder.join("old.svg")).unwrap();
    let picture = run_in(folder, &["draw", "cnp"]).stdout;
    for (link, file) in [("link.svg", "old.svg"), ("ahead.svg", "new.svg")] {
        assert_eq!(run_in(folder, &["draw", "cnp", "-o", link]).status, 0);
        assert!(folder.join(link).is_symlink() && text_of(folder, file) == picture, "{link}");
    }
    assert_eq!(std::io::read_to_string(opened_before).unwrap(), "old");
    assert_eq!(folder.read_dir().unwrap().count(), 4, "no draft is left");
    assert_eq!(run_in(folder, &["draw", "cnp", "-o", "/dev/stdout"]).stdout, picture);
}

#[test]
fn a_read_only_file_is_left_as_it_is() {
    let folder = folder_with(&[("t.anml", "atoms p\n"), ("t.svg", "mine")]);
    let folder = folder.path();
    for name in ["t.anml", "t.svg"] {
        let mut permissions = folder.join(name).metadata().unwrap().permissions();
        permissions.set_readonly(true);
        std::fs::set_permissions(folder.join(name), permissions).unwrap();
    }
    assert_refused(&run_in(folder, &["draw", "cnp", "-o", "t.svg"]), &["read-only"]);
    for args in [&["repl", "t.anml"][..], &["repl"]] {
        assert_refused(&feed_in(folder, args, "theorem x: p -> p\nsave! t.anml\n"), &["read-only"]);
    }
    assert_eq!([text_of(folder, "t.anml"), text_of(folder, "t.svg")], ["atoms p\n", "mine"]);
}

#[cfg(unix)]
#[test]
fn a_certificate_never_replaces_an_input() {
    let folder = folder_with(&[("t.anml", MAIN), ("base.inc", BASE)]);
    let folder = folder.path();
    let check = || run_in(folder, &["check", "t.anml", "--certificates", "saved"]);
    assert_eq!(check().status, 0);
    let certificate =
        folder.join("saved").read_dir().unwrap().next().unwrap().unwrap().path().join("ends.json");
    std::fs::remove_file(&certificate).unwrap();
    std::os::unix::fs::symlink(folder.join("base.inc"), certificate).unwrap();
    assert_refused(&check(), &["would overwrite `base.inc`"]);
    assert_eq!(text_of(folder, "base.inc"), BASE);
}

/// An escape sequence, a bell, a one-byte escape, a delete, a right-to-left override and an isolate.
const UNPRINTABLE: &str = "\u{1b}[31m\u{7}\u{9b}\u{7f}\u{202e}\u{2066}";

#[track_caller]
fn assert_printable(text: &str) {
    let is_raw = |c: char| c.is_control() && c != '\n' || matches!(c, '\u{202e}' | '\u{2066}');
    assert!(!text.contains(is_raw) && !text.contains("\nforged"), "{text:?}");
}

#[cfg(unix)]
#[test]
fn file_names_comments_and_logs_never_drive_the_terminal() {
    let [good, bad, log, missing] =
        ["good.anml", "bad.anml", "log", "missing.anml"].map(|end| format!("{UNPRINTABLE}\nforged-{end}"));
    let theory =
        format!("{BASE}atoms p axiom p axiom !p\ntheorem x: p # {UNPRINTABLE}\r\n  -> p by {{ step }}");
    let record = serde_json::json!({"sender": UNPRINTABLE, "receiver": "j", "performative": UNPRINTABLE, "conversation": UNPRINTABLE});
    let folder = folder_with(&[
        (&*good, theory.clone()),
        (&*bad, format!("import \"{UNPRINTABLE}\" # {UNPRINTABLE}\n{UNPRINTABLE}")),
        (&*log, format!("{record}\n{UNPRINTABLE}\n")),
        (&*format!("{UNPRINTABLE}.anml"), theory),
    ]);
    let flag = format!("--{UNPRINTABLE}");
    for args in [
        &["check", "."][..],
        &["check", ".", "--format", "json"],
        &["check", ".", "--format", "junit"],
        &["check", &missing],
        &["check", &good, "--only", UNPRINTABLE],
        &["check", &flag],
        &["verify", &good, "."],
        &["verify", &good, &missing],
        &["prove", UNPRINTABLE],
        &["table", &good],
        &["why", &good, "x"],
        &["run", &good, "--to", &format!("false # {UNPRINTABLE}")],
        &["draw", &good],
        &["draw", &good, "--format", "dot"],
        &["draw", &good, "--log", &log, "--format", "mermaid"],
        &["monitor", &good, &log],
        &["monitor", &good, &log, "--format", "json"],
        &["simulate", &bad],
        &["solve", &bad],
        &["show", UNPRINTABLE],
    ] {
        let output = run_in(folder.path(), args);
        assert!(output.stdout.len() + output.stderr.len() > 0, "{args:?}");
        assert_printable(&output.stdout);
        assert_printable(&output.stderr);
    }
    let input =
        format!("load {UNPRINTABLE}.anml\nshow x\nshow\ncheck\nsave {UNPRINTABLE}-new\n{UNPRINTABLE}\n");
    let output = feed_in(folder.path(), &["repl", "--echo"], input);
    assert_has(&output.stdout, &["theorem x: p # \\u{1b}[31m", "Saved \\u{1b}[31m"]);
    assert_printable(&(output.stdout + &output.stderr));
    let claims = run_in(folder.path(), &["check", &good, "--format", "json"]).objects();
    assert_eq!(claims[0]["file"], good, "JSON loses nothing");
}
