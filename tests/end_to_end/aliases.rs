//! `import … as`.

use crate::harness::{
    assert_as_stated, assert_has, assert_refused, check, feed_in, folder_with, run_in, run_with,
};

const OLD: &str = "import intention
agents boss
atoms p
define sure(i) = B_i p
axiom fact: sure(boss)
message i.tell(j, A: formula) requires B_i A ensures B_j A
theorem known: sure(boss)
local atoms hidden
";

fn with_old(text: &str) -> crate::harness::Output {
    run_with(&[("old.anml", OLD), ("t.anml", text)], &["check", "t.anml"])
}

#[test]
fn an_alias_keeps_every_name_apart() {
    let output = with_old(
        "import \"old.anml\" as old
         agents boss, r
         atoms p
         define sure(i) = B_i !p
         axiom fact: sure(boss)
         message i.tell(j, A: formula) requires I_i A ensures B_j A
         theorem theirs: B_{old/boss} old/p & old/sure(old/boss) by { use old/known, auto }
         nontheorem ours: B_boss p | B_{old/boss} p | B_boss old/p
         nontheorem needed without old/fact: B_old/boss old/p
         theorem tables: FP(boss.old/tell(r, p)) <-> B_boss p
         nontheorem differ: FP(r.old/tell(boss, p)) <-> FP(r.tell(boss, p))
         nontheorem two-acts: done(boss.old/tell(r, p)) -> done(boss.tell(r, p))
         theorem schemas-hold-of-all: I_r p -> !B_r p",
    );
    assert_eq!(output.status, 0, "{output:?}");
    assert_has(&output.stdout, &["theirs: proved from old/fact", "schemas-hold-of-all: proved from old/a3"]);
}

#[test]
fn a_theory_may_be_imported_plainly_and_under_two_aliases() {
    assert_as_stated(
        "import acl\nimport acl as bis\nimport acl as ter\nimport communication\nagents s, r\natoms p
         theorem FP(s.bis/inform(r, p)) <-> FP(s.ter/inform(r, p))
         theorem [s.bis/inform(r, p)]B_r p
         nontheorem <s.inform(r, p)>true -> <s.bis/inform(r, p)>true",
    );
}

#[test]
fn a_name_needs_its_alias_and_only_an_import_makes_one() {
    assert_refused(&with_old("import \"old.anml\" as old\ntheorem p"), &["`p`", "old/p"]);
    assert_refused(&with_old("import \"old.anml\" as old\ntheorem old/hidden"), &["old/hidden"]);
    assert_refused(&check("atoms old/p\ntheorem old/p", &[]), &["only `import … as`"]);
    assert_refused(&check("import \"t.anml\" as again\ntheorem true", &[]), &["cycle"]);
    assert_as_stated("atoms as, without\ntheorem as: as -> as\ntheorem without: without | !without");
}

#[test]
fn two_protocols_under_aliases_must_be_told_where_they_end() {
    assert_as_stated("import cnp as one\ntheorem terminates");
    let both = "import request as one\nimport request as two\ntheorem halts(step)\n";
    assert_refused(&check(both, &[]), &["no state or definition named `closed`"]);
    assert_as_stated(&format!("{both}define closed = one/closed | two/closed"));
}

#[test]
fn a_session_shows_and_saves_an_alias() {
    let folder = folder_with(&[("old.anml", OLD), ("sub/unused", "")]);
    let input = "import \"old.anml\" as old\nshow old/fact\nwhy old/known\ntheorem t: old/sure(old/boss)\nsave sub/t.anml\n";
    let output = feed_in(folder.path(), &["repl"], input);
    assert_eq!(output.status, 0, "{output:?}");
    assert_has(&output.stdout, &["axiom fact: sure(boss)", "t: proved from old/fact"]);
    assert_eq!(run_in(folder.path(), &["check", "sub/t.anml"]).status, 0);
}
