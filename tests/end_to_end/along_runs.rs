//! Beliefs along the runs of a protocol.

use crate::harness::{assert_as_stated, assert_refused, check};

const TALK: &str = "agents A, B
atoms p, q
actions ask, yes, no
states talk, asked, closed, affirmed, denied
rule talk <-> one-of(asked, closed)
rule closed <-> one-of(affirmed, denied)
rule start <-> [A.ask(B)] asked
rule asked <-> [B.yes(A)] affirmed | [B.no(A)] denied
means asked: B_B q
means affirmed: B_A p
means denied: B_A !p
";

#[test]
fn a_belief_holds_where_the_meanings_in_force_imply_it() {
    assert_as_stated(&format!(
        "{TALK}
         define whether(i, F) = B_i F | B_i !F
         theorem start -> [A.ask(B)](B_B q & <B.yes(A)>B_A p & eventually(whether(A, p)))
         theorem asked -> [step](closed & whether(A, p))
         theorem affirmed -> always(B_A B_A p)
         theorem start -> eventually(always(whether(A, p)))
         theorem asked -> <step*>B_A !p
         nontheorem asked -> always(B_B q)
         nontheorem asked -> eventually(!B_A p)
         nontheorem start -> <A.ask(B)>B_A p
         nontheorem asked -> [step]B_A p
         theorem learns(F: formula): asked -> eventually(B_A (p | F) | B_A (!p | F))
         nontheorem learns-all(F: formula): asked -> eventually(whether(A, F))"
    ));
}

#[test]
fn anywhere_else_a_belief_is_an_error() {
    for claim in [
        "B_A p -> affirmed",
        "asked -> !eventually(B_A p)",
        "asked -> eventually(B_A p | denied)",
        "asked -> (eventually(B_A p) <-> true)",
        "asked -> [(B_A p)?; step]closed",
    ] {
        let output = check(&format!("{TALK}theorem {claim}"), &[]);
        assert_refused(&output, &["t.anml:12"]);
    }
}

#[test]
fn meanings_that_clash_along_a_run_prove_nothing() {
    let output =
        check(&format!("{TALK}means denied: B_A p\ntheorem t: asked -> eventually(B_A p)"), &["--only", "t"]);
    assert_eq!(output.status, 1, "{output:?}");
}

#[test]
fn a_group_learns_along_its_runs() {
    assert_as_stated(
        "agents M, G = c[1..4]
         atoms p
         actions open, reply
         states asking, asked(G), answered(G), closed
         rule start <-> [M.open](asking & forall i in G: asked(i))
         rule forall i in G: asked(i) <-> [i.reply(M)]answered(i)
         rule asking & (forall i in G: answered(i)) <-> [M.open]closed
         means answered(i): B_M p
         theorem asked(c1) -> [c1.reply(M)]B_M p
         theorem asked(c1) -> eventually(B_M p)
         nontheorem asked(c1) -> always(B_M p)",
    );
}
