//! What the language's forms mean, as theories whose claims must come out as stated.

use crate::harness::{Output, assert_as_stated, assert_refused, check, feed_in, folder_with, run_with};

#[test]
fn precedence() {
    assert_as_stated(
        "agents G = {i, j} atoms p, q, r, s(G) actions a, b, c
        theorem (p -> q -> r) <-> (p -> (q -> r))
        nontheorem (p -> q -> r) <-> ((p -> q) -> r)
        theorem (p | q & !r -> p <-> q) <-> (((p | (q & (!r))) -> p) <-> q)
        theorem ([a]p & q) <-> (([a]p) & q)
        theorem (B_i p -> q) <-> ((B_i p) -> q)
        theorem [a; b* + c^+; p?]q <-> [(a; (b*)) + ((c; c*); (p?))]q
        theorem (p & forall k in G: s(k) | q) <-> (p & (s(i) | q) & (s(j) | q))
        theorem (!exists k in G: s(k) & p) <-> !(s & p)
        theorem [a; any k in G: k.b + c]p <-> [a; (i.b + j.b + c)]p
        theorem (!a :: b) <-> !(a :: b)",
    );
}

#[test]
fn unicode_forms() {
    assert_as_stated(
        "agents G = {i, j} atoms p, q, café, 状態 actions a
        theorem (¬p ∨ ~q → ⊥) ↔ p ∧ q ∧ ⊤
        theorem ⟨a⟩p ↔ <a>p
        theorem ∀ k ∈ G: ∃ m ∈ G − {k}: m ≠ k ∧ m ∉ {k} ∧ {m} ∪ {k} = G ∧ {m} ∩ {k} = ∅ ∧ {m} ⊆ G
        theorem 1 ≤ 2 ∧ 2 ≥ 2
        theorem cafe\u{301} & 状態 -> caf\u{e9}",
    );
}

#[test]
fn groups_numbers_and_families() {
    assert_as_stated(
        "param n = 3 agents M, G = c[1..n], T = {ann, bob} atoms friend(G), price(1..5), deal(M, G), p actions a
        theorem friend <-> friend(c1) | friend(c[2]) | friend(c[n])
        theorem friend({c1}) <-> friend(c1) & !friend(c2) & !friend(c3)
        theorem (friend({}) <-> !friend) & (friend(G) <-> forall i in G: friend(i))
        theorem one-of Y subset G: friend(Y)
        theorem (one-of k in 1..n - 1: price(k + 1)) <-> one-of(price(2), price(3))
        nontheorem friend(G) -> one-of i in G: friend(i)
        theorem none-of(p, deal) -> !deal(M, c2)
        theorem forall k in 1..5: k < 5 -> price(k + 1) -> price
        theorem (G & {c1, ann}) = {c1} & T - {ann} = bob & !(T subset G)
        theorem E_{M, T} p <-> B_M p & B_ann p & B_bob p
        theorem (B_{ann} p <-> B_ann p) & (B_{bob, ann} p <-> B_T p)
        nontheorem B_T p -> B_ann p
        theorem [{M}.a({c1})]p <-> [M.a(c1)]p
        nontheorem [a]p & [M.a]p & [c1.a(c1)]p -> [M.a(c1)]p",
    );
}

#[test]
fn definitions_are_macros_of_any_sort_without_capture() {
    assert_as_stated(
        "agents i, j, G = {i, j} atoms p(G), go actions go, stop
        define others(k) = G - {k}
        define twice(P) = P; P
        define both(x) = x & <x>true
        define mine = p(i)
        define some(A) = exists k in G: A & p(k)
        define by(who, what) = who.what
        define of(family) = family(j)
        theorem others(i) = j
        theorem [twice(go + stop)]go <-> [go + stop][go + stop]go
        theorem both(go) <-> go & <go>true
        theorem forall i in {j}: mine <-> exists k in others(i): p(k)
        theorem forall k in G: some(!p(k)) <-> !p(k) & p
        theorem [by(i, stop)]of(p) <-> [i.stop]p(j)",
    );
}

#[test]
fn keywords_are_names_and_declared_names_hide_built_in_ones() {
    assert_as_stated(
        "define never = abort
        atoms rule, theorem, start actions abort, import
        axiom theorem: rule theorem rule theorem rule: [import]rule
        nontheorem [abort]false theorem [never]false nontheorem start",
    );
    assert_as_stated("agents i actions feasible define d = feasible(i) theorem d :: feasible(i)");
}

#[test]
fn done_is_named_by_its_unsimplified_tree() {
    assert_as_stated(
        "atoms p, q actions a, b, c define both = a; b
        theorem (done(both) <-> done((a; b))) & (done(a^+) <-> done(a; a*)) & (done(null) <-> done(true?))
        theorem done(a; b; c) <-> done((a; b); c)
        nontheorem done(a + b) -> done(b + a)
        nontheorem done(p?) -> done((!!p)?)
        nontheorem done(p?) -> done((p & true)?)
        nontheorem [a]done(a)",
    );
}

#[test]
fn halting_and_inclusion() {
    assert_as_stated(
        "agents i atoms p actions a, b
        theorem [a*]<a>true -> !halts(a)
        theorem halts(p?) <-> !p
        theorem [a*]([a]false | [a][a]false) -> halts(a)
        nontheorem halts(a) & halts(b) -> halts(a + b)
        theorem B_i [b](a; (b; a)* :: (a; b)*; a)
        theorem [a*](a :: b) & [b*]p -> [a*]p
        nontheorem a; a :: a -> [a; a]false",
    );
}

#[test]
fn imports_are_relative_and_read_once() {
    let files = [
        ("lib/base.anml", "atoms p axiom p theorem not-checked-again: false"),
        ("lib/left.anml", "import \"base.anml\" atoms q axiom p -> q"),
        ("main.anml", "import \"lib/left.anml\" import \"./lib/../lib/base.anml\" theorem p & q"),
    ];
    let output = run_with(&files, &["check", "main.anml"]);
    assert!(output.status == 0 && output.stdout.ends_with("1 claim: 1 as stated\n"), "{output:?}");
}

#[test]
fn files_read_the_same_however_they_were_saved() {
    let clean = "# café\natoms p\naxiom p # sure\n\ntheorem p\nnontheorem !p";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{clean}").encode_utf16().flat_map(bytes).collect::<Vec<u8>>()
    };
    let read = |bytes: &[u8]| run_with(&[("t.anml", bytes)], &["check", "t.anml"]).stdout;
    assert!(read(clean.as_bytes()).contains("line 5: proved from line 3"));
    let texts = [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace(' ', "\u{a0}\t"),
    ];
    for bytes in
        texts.map(String::into_bytes).into_iter().chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)])
    {
        assert_eq!(read(&bytes), read(clean.as_bytes()));
    }
}

#[test]
fn deep_nesting_and_long_chains_need_no_deep_stack() {
    let depth = 20_000;
    let nested = |open: &str, close: &str| format!("{}p{}", open.repeat(depth), close.repeat(depth));
    let claims = [
        format!("nontheorem {}", nested("[a]", "")),
        format!("theorem p -> {}", nested("(q | (p & ", "))")),
        format!("theorem {} -> p", nested("!!", "")),
        format!("theorem {}", nested("p -> ", "")),
        format!("theorem p -> {}", nested("<(", ")?>p")),
        format!("theorem p -> {}", nested("forall k in 1..1: ", "")),
        format!("nontheorem done({}a)", "a; ".repeat(depth)),
        format!("theorem {}p -> q", "q & ".repeat(150_000)),
    ];
    assert_as_stated(&format!("atoms p, q actions a\n{}", claims.join("\n")));
}

#[test]
fn a_comparison_excuses_an_argument_in_the_rule_of_a_derived_state() {
    assert_as_stated(
        "actions a states at(1..3), ok(1..3), closed
        rule forall k in 1..3: ok(k) <-> k = 3 | at(k + 1)
        rule forall k in 1..3: k < 3 & at(k) -> at(k + 1)
        rule start <-> [a] at(2)
        theorem ok(3) & (ok(1) <-> at(2)) & reachable(ok(1))
        nontheorem well-defined & deadlock-free",
    );
}

#[test]
fn a_definition_in_the_state_of_a_meaning_is_no_variable() {
    assert_as_stated(
        "agents G = c[1..2] atoms p actions a, b states at(G), closed define boss = c1
        rule start <-> [a] at(c1) | [b] at(c2)
        means at(boss): p
        theorem at(c1) -> p
        nontheorem at(c2) -> p
        nontheorem deadlock-free",
    );
}

#[test]
fn messages_that_print_alike_stay_apart() {
    let names = "agents A, B atoms p, q, r message s.tell(x, F: formula)
        define one = A.tell(B, (p -> q) | r) define other = A.tell(B, p & !q -> r)\n";
    for text in [
        "agent A on start do one nontheorem due(one) -> due(other)",
        "agent A on start do one nontheorem always(does(one) -> does(other))",
        "reply start -> one + other reply one -> stop reply other -> one nontheorem [other]closed",
    ] {
        assert_as_stated(&format!("{names}{text}"));
    }
}

/// Checks `theory`, which imports `library`.
fn check_over(library: &str, theory: &str) -> Output {
    let main = format!("import \"lib.anml\"\n{theory}");
    run_with(&[("lib.anml", library), ("t.anml", &main)], &["check", "t.anml"])
}

#[test]
fn a_state_of_a_private_protocol_is_refused_by_name() {
    for theory in ["theorem waiting", "agents B agent B theorem waiting"] {
        let output = check_over("local states asked define waiting = asked", theory);
        assert_refused(&output, &["`asked` is a state, and this theory has no protocol"]);
    }
}

#[test]
fn an_import_may_define_things_by_the_variables_of_its_private_block() {
    let library = "agents B local agent B var busy define resting = !B.busy local act i.go requires B.busy";
    assert_eq!(check_over(library, "theorem true").status, 0);
    assert_refused(&check_over(library, "theorem resting"), &["`B` has no variable `busy`"]);
}

#[test]
fn a_private_skip_is_still_that_of_its_files_blocks() {
    let block = "agent B var busy when !busy set busy = true";
    let never = check_over(&format!("agents B local act i.skip requires false {block}"), "theorem !B.busy");
    assert_eq!(never.status, 0, "{never:?}");
    let library = format!("agents B local actions skip {block} define skipped = done(B.skip)");
    let always = check_over(&library, "theorem eventually(skipped & done(B.skip))");
    assert_eq!(always.status, 0, "{always:?}");
}

#[test]
fn a_schema_drops_no_conjunct_for_a_slip() {
    let names = "agents M, G = c[1..2] atoms p, friend(G), at(1..3)";
    for (body, message) in [
        ("B_i p & at(9)", "`9` is out of range"),
        ("B_i p & friend(M)", "`M` is out of range"),
        ("B_i p & friend(i) & at(9)", "is out of range"),
        ("forall k in 1..3: at(k + 1)", "`4` is out of range"),
        ("forall k in 1..2: friend(c[k + 1])", "there is no agent `c3`"),
    ] {
        assert_refused(&check(&format!("{names} schema s(i): {body} theorem true"), &[]), &[message]);
    }
    assert_as_stated(&format!("{names} schema s(i): B_i p & friend(i) theorem B_M p & friend(G)"));
}

#[test]
fn the_repl_infers_no_atom_from_a_definition_of_a_program() {
    let theory = "actions a define idle = null define work = a + abort atoms p, a(1..2)";
    let input = "[idle]p -> p\ndefine rest = null\n[rest; work]p -> [a]p\n";
    let output = feed_in(folder_with(&[("t.anml", theory)]).path(), &["repl", "t.anml"], input);
    assert_eq!((output.status, &*output.stdout), (0, "proved\nproved\n"), "{output:?}");
}
