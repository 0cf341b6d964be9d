//! The theories that the arguments of a command name.

use crate::harness::{assert_has, assert_refused, feed_in, folder_with, run, run_in, run_with};

const TRUE: &str = "atoms p theorem fine: p -> p";
const FALSE: &str = "atoms p theorem wrong: p";
const NO_CLAIMS: &str = "atoms p";

#[test]
fn a_run_that_checks_nothing_is_refused() {
    let folder = folder_with(&[("only/base.anml", NO_CLAIMS), ("saved/.keep", ""), ("log", "")]);
    for args in [
        &["check", "only/base.anml"][..],
        &["check", "only", "--format", "json"],
        &["check", "only", "--format", "junit"],
        &["verify", "only", "saved"],
        &["table", "only/base.anml"],
    ] {
        assert_refused(&run_in(folder.path(), args), &["there is no claim to check"]);
    }
    assert_refused(&feed_in(folder.path(), &["repl", "only/base.anml"], "check\n"), &["no claim to check"]);
    assert_refused(&run_in(folder.path(), &["monitor", "request", "log"]), &["has no message to check"]);
}

#[test]
fn a_file_without_claims_may_stand_beside_others() {
    assert_eq!(run_with(&[("base.anml", NO_CLAIMS), ("t.anml", TRUE)], &["check", "."]).status, 0);
}

#[cfg(unix)]
#[test]
fn linked_folders_are_followed_and_no_file_is_checked_twice() {
    let folder = folder_with(&[("specs/a.anml", TRUE), ("elsewhere/b.anml", FALSE)]);
    for (link, target) in [
        ("specs/linked", "../elsewhere"),
        ("specs/linked-again", "../elsewhere"),
        ("specs/same.anml", "a.anml"),
        ("specs/loop", "."),
        ("elsewhere/back", "../specs"),
        ("specs/broken", "nowhere"),
        ("specs/.#a.anml", "someone@host"),
    ] {
        std::os::unix::fs::symlink(target, folder.path().join(link)).unwrap();
    }
    let output = run_in(folder.path(), &["check", "specs", "./specs/a.anml", "--format", "json"]);
    let files: Vec<_> = output.objects().iter().map(|claim| claim["file"].clone()).collect();
    assert_eq!(files, ["specs/a.anml", "specs/linked/b.anml"]);
    assert_eq!((output.status, &*output.stderr), (1, ""));

    std::os::unix::fs::symlink("nowhere", folder.path().join("specs/lost.anml")).unwrap();
    assert_refused(&run_in(folder.path(), &["check", "specs"]), &["lost.anml"]);
}

#[test]
fn a_name_of_both_a_standard_theory_and_a_file_is_refused_by_every_command() {
    for file in ["cnp.anml", "cnp"] {
        let folder = folder_with(&[(file, FALSE)]);
        let fixes = ["names both", &format!("`./{file}`"), "`std:cnp`"];
        for args in [
            &["check", "cnp"][..],
            &["verify", "cnp", "."],
            &["prove", "true", "--import", "cnp"],
            &["table", "cnp"],
            &["why", "cnp", "termination"],
            &["run", "cnp"],
            &["simulate", "cnp"],
            &["draw", "cnp"],
            &["monitor", "cnp"],
            &["responses", "cnp", "M"],
            &["repl", "cnp"],
        ] {
            assert_refused(&run_in(folder.path(), args), &fixes);
        }
        assert_refused(&feed_in(folder.path(), &["repl"], "load cnp\n"), &fixes);
        assert_has(&run_in(folder.path(), &["check", &format!("./{file}")]).stdout, &["FAIL  wrong"]);
        assert_has(&run_in(folder.path(), &["check", "std:cnp"]).stdout, &["ok    termination"]);
        let session = feed_in(folder.path(), &["repl", "std:cnp"], "check termination\ncheck\n");
        assert_eq!(session.status, 0, "{session:?}");
    }
    assert_refused(&run_with(&[("cnp/t.anml", TRUE)], &["check", "cnp"]), &["the folder `./cnp`"]);
}

#[test]
fn a_name_that_can_mean_only_one_thing_is_taken() {
    let copy = run(&["show", "request"]).stdout.replace('\n', "\r\n");
    let folder = folder_with(&[("request.anml", &*copy), ("cnp/notes.txt", ""), ("pdl-bi.anml", FALSE)]);
    for args in [&["check", "request"][..], &["check", "cnp"], &["prove", "I_i p -> !B_i p"]] {
        assert_eq!(run_in(folder.path(), args).status, 0, "{args:?}");
    }
}

#[test]
fn verify_takes_the_paths_that_check_takes() {
    let other = "atoms q nontheorem fine: q";
    let folder = folder_with(&[("specs/t.anml", TRUE), ("specs/deep/t.anml", other), ("u.anml", TRUE)]);
    let checked =
        run_in(folder.path(), &["check", "specs", "u.anml", "request", "--certificates", "saved", "-q"]);
    let verify = || run_in(folder.path(), &["verify", "specs", "u.anml", "request", "saved", "-q"]);
    let verified = verify();
    assert_eq!((verified.status, verified.stdout.lines().last()), (0, checked.stdout.lines().last()));
    std::fs::write(folder.path().join("specs/new.anml"), TRUE).unwrap();
    let verified = verify();
    assert_eq!(verified.status, 1);
    assert_has(&verified.stdout, &["specs/new.anml", "the certificate is missing"]);
}
