//! Claims about one large group, which are decided by the symmetry of its members.

use serde_json::Value;

use crate::harness::{assert_has, check, folder_with, run, run_in};

/// Asserts that each claim is as stated with 36 members, and that its certificate verifies.
#[track_caller]
fn assert_certified(theory: &str) {
    let folder = folder_with(&[("t.anml", format!("param n = 36\n{theory}"))]);
    let checked = run_in(folder.path(), &["check", "t.anml", "--quiet", "--certificates", "saved"]);
    assert_eq!(checked.status, 0, "{checked:?}");
    let verified = run_in(folder.path(), &["verify", "t.anml", "saved"]);
    assert_eq!(verified.status, 0, "{verified:?}");
}

fn check_in_library(theory: &str, claim: &str) -> Value {
    let output = run(&["check", theory, "--only", claim, "--set", "n=50", "--format", "json"]);
    output.objects().swap_remove(0)
}

#[test]
fn the_nontheorems_of_the_library_fail_in_large_groups() {
    for (theory, claim) in [
        ("election", "the-leader-has-every-vote"),
        ("fipa-english-auction", "acceptance-wins"),
        ("fipa-iterated-contract-net", "a-refuser-can-be-called-again"),
        ("networked-iterated-cnp-race", "the-winner-works"),
        ("paxos", "a-quorum-of-promises-is-enough"),
        ("paxos", "fewer-votes-would-do"),
    ] {
        assert_eq!(check_in_library(theory, claim)["verdict"], "refuted", "{theory}: {claim}");
    }
}

#[test]
fn a_stretched_run_is_told_like_any_other() {
    let output = run(&["why", "fipa-english-auction", "acceptance-wins", "--set", "n=50"]);
    assert_has(&output.stdout, &["It fails after this run", "I.accept-proposal(p1)", "I.request(p2)"]);
}

#[test]
fn what_fails_only_in_larger_groups_is_proved_by_listing_states_up_to_order() {
    assert_certified(
        "agents G = g[1..n]
         actions sit
         states closed, seated(G)
         var taken in 0..40
         rule closed <-> seated(G)
         rule forall i in G: !seated(i) & taken < 40 <-> [i.sit] (seated(i) & taken := taken + 1)
         theorem deadlock-free",
    );
}

#[test]
fn a_trap_refutes_a_diamond_with_too_many_states_ahead() {
    assert_certified(
        "agents M, G = w[1..n]
         actions wake, doze, quit, lock, reward
         states closed, locked, awake(G), gone(G), paid(G)
         rule forall i in G: !awake(i) <-> [wake] awake(i)
         rule forall i in G: awake(i) <-> [i.doze(G - {i})] !awake(i)
         rule forall i in G: awake(i) & !gone(i) <-> [i.quit] gone(i)
         rule !locked & awake(G) <-> [M.lock(G)] locked
         rule forall i in G: !(locked & gone(i)) & !paid(i) <-> [M.reward(i)] paid(i)
         nontheorem each: forall i in G: <step*>paid(i)
         nontheorem under-a-box: forall i in G: locked & !paid(i) -> [i.quit]<step*; M.reward(i)>true
         nontheorem either: forall i in G: <step*>paid(i) | <(any j in G: j.quit)*>!locked",
    );
}

#[test]
fn further_members_copy_first_values_and_choices() {
    assert_certified(
        "agents M, G = v[1..n]
         atoms keen(G)
         actions call, yes, no, tie
         states closed, open, pro(G), con(G)
         rule !open <-> [M.call(G)] open
         rule forall i in G: open & !pro(i) & !con(i) <-> [i.yes(M)] pro(i) | [i.no(M)] con(i)
         rule !closed & count(pro) = n / 2 & count(con) = n / 2 <-> [M.tie] closed
         agent i in G
           knows keen(i)
           on call if keen(i) do i.yes(M)
           on call if keen(i) do i.no(M)
         nontheorem deadlock-free
         nontheorem no-tie:
           n >= 2 & open -> eventually(count(pro) < n / 2 | count(con) < n / 2) & always(!closed)",
    );
}

#[test]
fn a_claim_that_fails_only_in_small_groups_is_still_proved() {
    let theory: &str = "import two-phase-commit
         theorem atomic-in-large-groups: !(committed & (vetoed | aborted)) & (n < 4 -> !committed)";
    let output = check(theory, &["--set", "n=50"]);
    assert_eq!(output.status, 0, "{output:?}");
}
