//! Benchmark files.

use crate::harness::{Output, assert_refused, run_with};

fn solve(text: &str, flags: &[&str]) -> Output {
    run_with(&[("f.txt", text)], &[&["solve", "f.txt"], flags].concat())
}

/// The first letter of each answer.
fn answers(text: &str, flags: &[&str]) -> String {
    let output = solve(text, flags);
    assert_eq!(output.status, 0, "{output:?}");
    output.stdout.lines().map(|line| &line[..1]).collect()
}

const AXIOMS: &str = "some axioms
begin
1: box(p0 -> p1) -> box p0 -> box p1
2: box p0 -> dia p0
3: ~box p0 v p0
4: box p0 -> box box p0
5: dia p0 -> box dia p0
6: p0 -> box dia p0
end
";

/// The names of each logic, and which of the axioms K, D, T, 4, 5 and B it has.
const CUBE: [(&str, &str); 15] = [
    ("K k", "usssss"),
    ("KD D", "uussss"),
    ("KT t KDT", "uuusss"),
    ("KB", "ussssu"),
    ("K4", "ussuss"),
    ("K5", "usssus"),
    ("KD4 D4", "uususs"),
    ("KD5 D5", "uussus"),
    ("KDB DB KBD", "uusssu"),
    ("K45", "ussuus"),
    ("KD45 kd45 D45", "uusuus"),
    ("KB4 KB5 KB45", "ussuuu"),
    ("KTB B TB", "uuussu"),
    ("S4 KT4 s4", "uuuuss"),
    ("S5 KT5 KTB4 KDB4 KDB5 KT45", "uuuuuu"),
];

#[test]
fn each_logic_has_just_its_axioms() {
    for (names, expected) in CUBE {
        for logic in names.split(' ') {
            assert_eq!(answers(AXIOMS, &["--logic", logic]), expected, "{logic}");
        }
    }
    assert_eq!(solve(AXIOMS, &["--entry", "2"]).stdout, "satisfiable (the negation of formula 2)\n");
    assert_eq!(answers(&format!("\u{feff}{}", AXIOMS.replace('\n', "\r\n")), &[]), "usssss");
}

#[test]
fn an_lwb_title_gives_the_logic_unless_the_flag_does() {
    let titled = |title: &str| AXIOMS.replace("some axioms", title);
    for (title, expected) in [
        ("benchmark formulas k_d4_p.txt", "usssss"),
        ("benchmark formulas kt_45_n.txt", "uuusss"),
        ("benchmark formulas s4_s5_p.txt", "uuuuss"),
        ("my_suite/KD45_all", "uusuus"),
        ("formulas s5_a.txt", "uuuuuu"),
        ("t_shapes", "usssss"),
        ("set of key_formulas", "usssss"),
    ] {
        assert_eq!(answers(&titled(title), &[]), expected, "{title}");
    }
    for title in ["s4_a.txt", "s5_a.txt"] {
        assert_eq!(answers(&titled(title), &["--logic", "kd"]), "uussss");
    }
}

fn intohylo(formula: &str) -> String {
    format!("begin {formula} end")
}

fn ksp(formula: &str) -> String {
    format!("sos(formulas).\n{formula}.\nend_of_list.")
}

/// Each pair is a formula, and its meaning in spellings that every format reads alike.
fn assert_equivalent(frame: fn(&str) -> String, pairs: &[(&str, &str)]) {
    for (formula, meaning) in pairs {
        assert_eq!(answers(&frame(&format!("~(({formula}) <-> ({meaning}))")), &[]), "u", "{formula}");
    }
}

#[test]
fn intohylo_spellings() {
    assert_equivalent(
        intohylo,
        &[
            ("-p1 ^ !p2 v --p3", "(~p1 & ~p2) | p3"),
            ("p1 --> p2 -> p3", "p1 -> (p2 -> p3)"),
            ("p1 -> p2 <--> p3", "(p1 -> p2) <-> p3"),
            ("box p1 & dia p2", "[]p1 & <>p2"),
            ("p1vp2vboxdiatrue", "p1 | p2 | []<>true"),
            ("p1 { & false\n} & [ r1 ] p2 % & false\n", "p1 & [r1]p2"),
        ],
    );
    for (formula, expected) in [
        ("<r1>v1 & [r1]~v1", "u"),
        ("<r1>v1 & [r2]~v1", "s"),
        ("dia p1 & [r1]~p1", "s"),
        ("p1 & ~P1", "s"),
        ("p1é & ~p1 & 雨\u{a0}& ~雨1", "s"),
        ("p1; p2; ~p1;", "u"),
        ("A & up & ~down & n & n1x & ~A", "u"),
    ] {
        assert_eq!(answers(&intohylo(formula), &[]), expected, "{formula}");
    }
    assert_eq!(answers("{ a\ncomment } begin false end { another }", &[]), "u");
}

#[test]
fn hybrid_logic_is_refused_by_name() {
    for (formula, place, name) in [
        ("<r1>(n1 & p1) & <r1>(n1 & ~p1)", "1:12", "`n1` is a nominal"),
        ("p1vN2", "1:10", "`N2` is a nominal"),
        ("n1:p1", "1:7", "a nominal"),
        ("A p1 & <r1>~p1", "1:7", "`A` is the universal box"),
        ("Ap1 & <r1>~p1", "1:7", "`A` is the universal box"),
        ("p1 & A -p1", "1:12", "the universal box"),
        ("E(p1)", "1:7", "the universal diamond"),
        ("D true", "1:7", "the difference diamond"),
        ("B[r1]p1", "1:7", "the difference box"),
        ("@n1 p1", "1:7", "the satisfaction operator"),
        ("down x1 . <r1>x1", "1:7", "the down-arrow binder"),
        ("[-r1]p1", "1:7", "a converse modality"),
        ("<-r1>p1", "1:7", "a converse modality"),
    ] {
        assert_refused(
            &solve(&intohylo(formula), &[]),
            &[&format!("f.txt:{place}"), name, "does not decide"],
        );
    }
    assert_refused(&solve("signature { automatic }\ntheory { p1 }", &[]), &["f.txt:1:1", "`signature`"]);
}

#[test]
fn ksp_spellings() {
    assert_equivalent(
        ksp,
        &[
            ("P & Café & [A]TRUE & <A>q", "p & CAFÉ & <a>q"),
            ("p -> q -> r", "(p -> q) -> r"),
            ("p->q=>r imp s imply t implies u", "((((p -> q) -> r) -> s) -> t) -> u"),
            ("p <- q <= r onlyif s", "s -> (r -> (q -> p))"),
            ("p -> q <- r | s", "p -> ((r | s) -> q)"),
            ("p <=> q -> r iff s", "(p <-> (q -> r)) <-> s"),
            ("-p ^ !q AND not r and neg s", "~p & ~q & ~r & ~s"),
            ("p + q v r or s V t & u", "p | q | r | s | (t & u)"),
            ("{p | q} & $true", "p | q"),
            ("box p & dia q | diamond 1 r", "([1]p & <1>q) | <>r"),
            ("box a p & dia 2 q & BOX b -r & box c (s)", "[a]p & <2>q & [b]~r & [c]s"),
            ("L p & nec q & necessary 2 r", "~M ~p & ~pos ~q & ~possible 2 ~r"),
            ("p /* & false\n */ & q // & false\n & r % & false\n", "p & q & r"),
        ],
    );
    for formula in ["<2>p & []~p", "L p & dia ~p", "l & m", "p+ & ~p", "n1 & end"] {
        assert_eq!(answers(&ksp(formula), &[]), "s", "{formula}");
    }
    assert_eq!(answers(&ksp("false -> p -> false"), &[]), "u");
    assert_eq!(
        answers("/* a */ SOS(Formulas). p. END_OF_LIST. . usable(clauses). ~p. end_of_list.", &[]),
        "u"
    );
    assert_eq!(answers("sos(formulas). . end_of_list.", &[]), "s");
}

#[test]
fn ksp_settings_choose_the_logic_and_where_a_list_holds() {
    let clauses = "sos(clauses). start => t. t => dia p. true => ~p | ~q. q. end_of_list.";
    for (settings, list, expected) in [
        ("set(snf++). set(maxproof, 1). set(order, p, q).", &*ksp("[]p & ~p"), "s"),
        ("set(box, ref).", &ksp("[]p & ~p"), "u"),
        ("set(box, ref).", &ksp("[2]p & ~p"), "s"),
        ("set(box a, ref). set([2], SER).", &ksp("([a]p & ~p) | [2]false"), "u"),
        ("set(box, trans).", &ksp("[]p & <><>~p"), "u"),
        ("set(box, trans).", &ksp("[]p & ~p"), "s"),
        ("set(box, trans). set(box, ref).", &ksp("[]p & (~p | <><>~p)"), "u"),
        ("set(box, four1, euc1, euc2, ser).", &ksp("<>p & <>[]~p"), "u"),
        ("set(box, sym).", &ksp("p & <>[]~p"), "u"),
        ("set(box, sym).", &ksp("[]p & ~p"), "s"),
        ("set(box, five).", &ksp("<>p & <>[]~p"), "u"),
        ("set(box, five).", &ksp("[]p & <><>~p"), "s"),
        ("set(box, ser, sym, trans).", &ksp("[]p & ~p"), "u"),
        ("set(box, sym). set(box 2, euc1).", &ksp("(p & <>[]~p) | (<2>p & <2>[2]~p)"), "u"),
        ("set(box, sym). set(box 2, euc1).", &ksp("p & <2>[2]~p & <>q & <>[]~q"), "s"),
        ("set(global). set(box, ser, trans).", &ksp("[]p & []~p"), "u"),
        ("set(global). set(box, ser, trans).", &ksp("(p -> []~p) & <>p"), "u"),
        ("set(global). set(box, ser, sym).", &ksp("(p -> []~p) & (~p -> []p)"), "s"),
        ("set(global).", &ksp("p & <>~p"), "u"),
        ("set(global).", &ksp("(p -> <>~p) & (~p -> <>p)"), "s"),
        ("set(global). set(local).", &ksp("p & <>~p"), "s"),
        ("set(global). set(ires).", &ksp("p & <>~p"), "s"),
        ("", clauses, "s"),
        ("set(global). set(ires).", clauses, "u"),
        ("set(global).", "sos(clauses). start => t. t => dia ~t. end_of_list.", "s"),
    ] {
        assert_eq!(answers(&format!("{settings} {list}"), &[]), expected, "{settings} {list}");
    }
    assert_eq!(answers(&format!("set(box, ref, sym). {}", ksp("[]p & ~p")), &["--logic", "K"]), "s");
    for (settings, parts) in [
        ("set(box, mck).", ["f.txt:1:10", "`mck` is a frame condition"]),
        ("set(globl).", ["f.txt:1:5", "settings of KSP"]),
    ] {
        assert_refused(&solve(&format!("{settings} {}", ksp("p")), &[]), &parts);
    }
    assert_refused(&solve(&ksp("<>start"), &[]), &["f.txt:2:3", "`start` is a nominal"]);
    assert_refused(&solve("set(global).", &[]), &["expected a list"]);
}

const LTL: [&str; 2] = ["--logic", "ltl"];

#[test]
fn ltl_spellings() {
    for (formula, meaning) in [
        ("!p && q || r -> s <-> t", "((((~p) & q) | r) => s) <=> t"),
        ("p => q -> r", "p => (q => r)"),
        ("p & q U r | s", "(p & (q U r)) | s"),
        ("~p U X q & G r W s", "((~p) U (X q)) & ((G r) W s)"),
        ("GF p & XX(q) & FGX!r", "G(F(p)) & X(X(q)) & F(G(X(~r)))"),
        ("[]<>p % & False\n", "G F p"),
        ("true & TRUE & ~false & ~FALSE", "True & ~False"),
        ("p W q", "G p | p U q"),
        ("p R q", "q W (p & q)"),
        ("p U q", "q | p & X(p U q)"),
        ("G G p & F F q & G F G r & F G F s", "G p & F q & F G r & G F s"),
        ("X ~p & X True & (False U q) & (True U r) & (~s U s)", "~X p & q & F r & F s"),
    ] {
        assert_eq!(answers(&format!("~(({formula}) <=> ({meaning}))"), &LTL), "u", "{formula}");
    }
    for (formula, expected) in [
        ("X False", "u"),
        ("G F p & G F ~p", "s"),
        ("F G p & G F ~p", "u"),
        ("p & G(p -> X p) & F ~p", "u"),
        ("p W q & G ~q", "s"),
        ("p U q & G ~q", "u"),
        ("FULL & X1 & O & S & ~tick & begin", "s"),
        ("(Xu) & (X (~(u)))", "s"),
    ] {
        assert_eq!(answers(formula, &LTL), expected, "{formula}");
    }
}

#[test]
fn the_name_of_a_file_says_that_it_is_ltl_unless_the_flag_denies_it() {
    for name in ["f.ltl", "f.pltl", "F.LTL"] {
        assert_eq!(run_with(&[(name, "G p & F ~p")], &["solve", name]).stdout, "unsatisfiable\n");
    }
    let modal = run_with(&[("f.ltl", intohylo("[]false"))], &["solve", "f.ltl", "--logic", "K"]);
    assert_eq!(modal.stdout, "satisfiable\n");
    assert_refused(&solve("G p & F ~p", &[]), &["--logic LTL"]);
}

#[test]
fn ltl_that_is_ambiguous_or_unknown_is_refused() {
    for (formula, parts) in [
        ("G(p -> Y q)", ["f.txt:1:8", "`Y` is a past operator"]),
        ("(p) S (q)", ["f.txt:1:5", "`S` is a past operator"]),
        ("H !p", ["f.txt:1:1", "`H` is a past operator"]),
        ("p V q", ["f.txt:1:3", "as `R`"]),
        ("p M q", ["f.txt:1:3", "`b U (a & b)`"]),
        ("p U q U r", ["f.txt:1:7", "add brackets"]),
        ("p R !q U r", ["f.txt:1:8", "add brackets"]),
        ("p U q W r", ["f.txt:1:7", "add brackets"]),
        ("GFp & G !p", ["f.txt:1:1", "write `GF p`"]),
        ("G(Fp) & G(Fq)", ["f.txt:1:3", "write `F p`"]),
        ("GA & !A", ["f.txt:1:1", "write `G A`"]),
        ("[r1]p", ["f.txt:1:1", "LTL has none"]),
        ("p xor q", ["f.txt:1:3", "one formula"]),
        ("p; q", ["f.txt:1:2", "one formula"]),
        ("G (p U", ["f.txt:1:6", "ends too early"]),
        ("p & G", ["f.txt:1:5", "ends too early"]),
        ("", ["f.txt:1:1", "expected a formula"]),
    ] {
        assert_refused(&solve(formula, &LTL), &parts);
    }
    assert_refused(&solve(&format!("{} p", "X".repeat(100_001)), &LTL), &["nesting limit"]);
}

#[test]
fn deep_formulas() {
    let depth = 20_000;
    let diamonds = format!("{}p{}", "(<r1>".repeat(depth), ")".repeat(depth));
    let boxes = "[r1]".repeat(depth);
    assert_eq!(answers(&format!("begin {diamonds} & {boxes}~p end"), &[]), "u");
    assert_eq!(answers(&format!("begin {diamonds} & {boxes}~q end"), &[]), "s");
}

#[test]
fn bad_files_are_refused() {
    assert_refused(&solve("begin\n(p & q\nend", &[]), &["f.txt:3:1", "`(` on line 2"]);
    assert_refused(&solve("begin p & end", &[]), &["f.txt:1:11", "expected a formula"]);
    assert_refused(&solve("begin p ∧ q end", &[]), &["f.txt:1:9", "unexpected `∧`"]);
    assert_refused(&solve("begin p", &[]), &["ends too early"]);
    assert_refused(&solve("", &[]), &["a benchmark file has"]);
    assert_refused(&solve(&format!("begin {}p end", "~".repeat(100_001)), &[]), &["nesting limit"]);
    assert_refused(&solve(&ksp(&"p -> ".repeat(100_002)), &[]), &["nesting limit"]);
    assert_refused(&solve("begin p { end", &[]), &["f.txt:1:9", "never closed"]);
    assert_refused(&solve(&ksp("p /* q"), &[]), &["f.txt:2:3", "never closed"]);
    assert_refused(&solve(AXIOMS, &["--entry", "7"]), &["from 1 to 6"]);
    for logic in ["S3", "GL", "K4.3", "45", ""] {
        assert_refused(&solve(AXIOMS, &["--logic", logic]), &["KD45", "LTL"]);
    }
}

#[test]
fn what_holds_in_the_end_is_merged_and_nothing_else() {
    for (formula, expected) in [
        ("F G p & F G ~p", "u"),
        ("F G p & q & F G (p => r) & G F ~r", "u"),
        ("F G p & F G q & ~p & X ~q", "s"),
        ("G F p & G F ~p", "s"),
        ("F p & F G ~p", "s"),
        ("(F G p | F G ~p) & G F p", "s"),
        ("(G F p | G F q) & F G ~p", "s"),
        ("(G F p | G F q) & F G ~p & F G ~q", "u"),
    ] {
        assert_eq!(answers(formula, &LTL), expected, "{formula}");
    }
    assert_eq!(answers("begin <r1>[r1]p1 & <r1>[r1]~p1 & [r1]<r1>true end", &["--logic", "S4"]), "s");
}

#[test]
fn a_model_too_large_to_list_is_found_and_checked() {
    let level = |at: usize| {
        let kept = (0..at).map(|bit| format!("(p{bit} -> [r1]p{bit}) & (~p{bit} -> [r1]~p{bit}) & "));
        format!("{}({}<r1>p{at} & <r1>~p{at})", "[r1]".repeat(at), String::from_iter(kept))
    };
    let tree = Vec::from_iter((0..40).map(level)).join(" & ");
    let leaves = "[r1]".repeat(40);
    assert_eq!(answers(&format!("begin {tree} & {leaves}(p3 | ~p7 | p50) end"), &[]), "s");
    assert_eq!(answers(&format!("begin {tree} & {leaves}(p3 | ~p7 | p39) end"), &[]), "u");
}
