//! The REPL, through a pipe and in a pseudo-terminal.

mod advice;
mod rank;
mod relations;

use fastrand::Rng;

use crate::harness::{CROWDED, anml, assert_has, assert_refused, check, feed, feed_in, folder_with, run_in};

const NO_FILES: &[(&str, &str)] = &[];

#[test]
fn piped_input_has_no_prompts_and_an_error_loses_nothing() {
    let output = feed(
        &["repl"],
        "\u{feff}axiom wet: rain ->\r\n  damp\r\nrain & & damp\r\nrain -> [a]damp | damp\r\n",
    );
    assert_eq!((output.status, &*output.stdout), (2, "Declared: atoms rain, damp\nproved from wet\n"));
    assert_has(&output.stderr, &["input:3:8"]);
}

#[test]
fn an_unfinished_or_failed_proof_is_never_proved() {
    for input in [
        "prove x: p -> q\nintro\n",
        "prove x: p -> q\nintro\nauto\nqed\n",
        "theorem x: p\n",
        "prove x: p | !q\nabort\nwhy x\n",
    ] {
        let output = feed(&["repl"], input);
        assert!(output.status != 0 && !output.stdout.contains("x: proved"), "{output:?}");
    }
}

#[test]
fn undo_redo_and_marks_move_through_a_proof() {
    let input = "prove x: p & q -> q & p\nmark top\nintro h\nsplit\nundo 2\nredo\nscript\nback top\nscript\nundo\nscript\nauto\nundo\nredo\n";
    let output = feed(&["repl"], input);
    let scripts: Vec<&str> = output.stdout.lines().filter_map(|line| line.split("by ").nth(1)).collect();
    assert_eq!(scripts, ["{ intro h }", "{  }", "{ intro h }"]);
    assert_eq!((output.status, output.stdout.matches("x: proved").count()), (0, 2), "{output:?}");
}

#[test]
fn a_saved_session_checks_and_serves_through_an_import() {
    let folder =
        folder_with(&[("base.anml", "atoms p, q\naxiom pq: p <-> q\n"), ("out/keep.anml", "# mine")]);
    let input = "load base.anml\nprove same: I_i p <-> I_i q\nrewrite pq\nsimp\nprove open: p\nsave out/keep.anml\nsave out/new\n";
    let output = feed_in(folder.path(), &["repl"], input);
    assert_has(&output.stderr, &["`out/keep.anml` exists"]);
    assert_eq!(std::fs::read_to_string(folder.path().join("out/keep.anml")).unwrap(), "# mine");
    let saved = std::fs::read_to_string(folder.path().join("out/new.anml")).unwrap();
    assert_has(&saved, &["import \"../base.anml\"", "agents i", "by { rewrite pq", "# theorem open: p"]);
    assert_has(
        &run_in(folder.path(), &["check", "out/new.anml"]).stdout,
        &["same: proved from pq", "1 claim: 1 as"],
    );

    let input = "prove later: I_i q -> I_i p\napply same\nsave! out/new.anml\nreload\ncheck\n";
    let output = feed_in(folder.path(), &["repl", "out/new.anml"], input);
    assert_has(&output.stdout, &["2 claims: 2 as stated"]);
    assert_eq!(run_in(folder.path(), &["check", "out/new.anml"]).status, 0);
}

#[test]
fn a_failing_script_points_at_its_tactic_and_shows_the_goal() {
    let output = check(
        "atoms p, q\ntheorem x: p & q -> p by {\n  intro h,\n  step\n}\ntheorem y: p -> p | q & q by { }",
        &[],
    );
    assert_eq!(output.status, 1);
    assert_has(&output.stdout, &["`step` fails at t.anml:4:3", "h: p & q", "⊢ p", "with a goal left"]);
}

#[test]
fn a_false_theorem_cannot_be_cited() {
    let output = check("atoms p\ntheorem wrong: p\ntheorem x: p by { apply wrong }", &["--only", "x"]);
    assert_has(&output.stdout, &["FAIL", "cannot be cited"]);
}

#[test]
fn every_example_in_the_help_is_understood() {
    let words = feed(&["repl"], "help\nhelp tactics\n").stdout;
    let words = words.lines().filter_map(|line| line.strip_prefix("  ")?.split([' ', '(']).next());
    let help: String = words.map(|word| format!("help {word}\n")).collect();
    let pages = feed(&["repl"], help).stdout;
    let examples: Vec<&str> = pages.lines().filter_map(|line| line.strip_prefix("  Example: ")).collect();
    assert!(examples.len() > 35);
    for example in examples {
        let output = feed_in(
            folder_with(NO_FILES).path(),
            &["repl", "cnp"],
            format!("prove x: B_i p -> [a]p\n{example}\n"),
        );
        assert!(
            !["unexpected", "no command", "not how"].iter().any(|fault| output.stderr.contains(fault)),
            "{example}: {output:?}"
        );
    }
}

fn random_tactic(rng: &mut Rng) -> String {
    let formulas = [
        "p",
        "q",
        "!p",
        "[a]p",
        "[a*]p",
        "<a>true",
        "B_i p",
        "I_i p",
        "p & [a*](p -> [a]p)",
        "false",
        "halts(a)",
    ];
    let facts = ["h1", "h2", "ih", "a3", "int-a", "d-int", "a3(i, q)", "true-lemma", "false-lemma"];
    let formula = rng.choice(formulas).unwrap();
    let fact = rng.choice(facts).unwrap();
    let place = rng.choice(["", "", " at h1"]).unwrap();
    match rng.u32(..14) {
        0..=5 => rng
            .choice([
                "intro",
                "intros",
                "split",
                "step",
                "unfold",
                "congruence",
                "simp",
                "auto",
                "induct",
                "split h1",
            ])
            .unwrap()
            .to_owned(),
        6..=8 => format!("{} {formula}", rng.choice(["have", "cases", "induct"]).unwrap()),
        9..=10 => format!("{} {fact}", rng.choice(["apply", "use"]).unwrap()),
        _ => format!("{} {fact}{place}", rng.choice(["rewrite", "rewrite <-", "simp", "apply"]).unwrap()),
    }
}

#[test]
fn random_tactics_prove_every_true_goal_and_no_false_one() {
    let folder = folder_with(&[(
        "t.anml",
        "import intention\nagents i\natoms p, q\nactions a\ntheorem true-lemma: B_i B_i p <-> B_i p\ntheorem false-lemma: p <-> q",
    )]);
    let false_goals = [
        "p & [a](p -> [a]p) -> [a*]p",
        "B_i p -> p",
        "(p <-> q) -> (I_i p -> I_i q)",
        "[a*]p -> !halts(a)",
        "<a>p & <a>q -> <a>(p & q)",
    ];
    let true_goals = ["p & [a*](p -> [a]p) -> [a*]p", "I_i p -> !B_i p", "[a](p & q) -> [a]p & [a]q"];
    let mut rng = Rng::with_seed(4);
    for round in 0..24 {
        let (is_true, goal) =
            if round < 15 { (false, false_goals[round % 5]) } else { (true, true_goals[round % 3]) };
        let tactics: String = (0..25).map(|_| random_tactic(&mut rng) + "\n").collect();
        // A tactic may leave a false goal. Then only going back to the top lets `auto` finish.
        let input = format!("prove x: {goal}\nmark top\n{tactics}auto\nback top\nauto\n");
        let output = feed_in(folder.path(), &["repl", "t.anml"], &input);
        assert_eq!(output.stdout.contains("x: proved"), is_true, "{input}\n{output:?}");
        assert!(!output.stdout.contains("time limit"), "{input}\n{}", output.stdout);
        assert!(!output.stdout.contains("the kernel rejected"), "{input}\n{}", output.stdout);
    }
}

#[cfg(unix)]
#[test]
fn a_terminal_has_completion_history_and_ctrl_c() {
    let hard = format!("atoms at(1..17, 1..8)\ndefine hard = !{CROWDED}");
    let folder = folder_with(&[("pigeons.anml", hard)]);
    let mut command = anml(folder.path(), &["repl", "--timeout", "inf"]);
    command.env("TERM", "xterm");
    let mut terminal = rexpect::session::spawn_command(command, Some(60_000)).unwrap();
    let mut type_in = |prompt: &str, keys: &str, answer: &str| {
        terminal.exp_string(prompt).unwrap();
        terminal.send(keys).unwrap();
        terminal.flush().unwrap();
        terminal.exp_string(answer).unwrap();
    };
    type_in("anml> ", "load pig\t\r", "Loaded pigeons.anml.");
    type_in("anml> ", "prove x: p ->\r", "");
    type_in("  ... ", "B_i (p -> p) & hard\r", "Goal:");
    type_in("proof> ", "intro kept\r", "kept: p");
    type_in("proof> ", "spli\t\r", "Goal");
    // At the prompt Ctrl-C would only clear the line, so the first tactic shows that work has begun.
    type_in("proof> ", "counter, auto\r", "this goal is true");
    type_in("", "\x03", "stopped");
    type_in("proof> ", "goals\r", "kept: p");
    type_in("proof> ", "\x1b[A\r", "kept: p");
    type_in("proof> ", "\x04", "unfinished");
    assert_has(&std::fs::read_to_string(folder.path().join(".anml_history")).unwrap(), &["intro kept"]);
}

#[test]
fn saving_never_leaves_a_loaded_file_unreadable() {
    let base = "atoms p\ntheorem x: p -> p\n";
    let folder = folder_with(&[("base.anml", base), ("top.anml", "import \"base.anml\"\n")]);
    for (input, fault) in [("prove x\nauto\n", "two claims"), ("load top.anml\n", "cycle")] {
        let output = feed_in(folder.path(), &["repl", "base.anml"], format!("{input}save! base.anml\n"));
        assert_refused(&output, &[fault, "left as it was"]);
        assert_eq!(std::fs::read_to_string(folder.path().join("base.anml")).unwrap(), base);
    }
}

#[test]
fn the_assistant_does_not_pass_axioms_that_clash() {
    let folder = folder_with(&[("t.anml", "atoms p, q axiom a: p axiom b: !p theorem x: q")]);
    let output = feed_in(folder.path(), &["repl", "t.anml"], "check x\ncheck\n");
    assert_eq!(output.status, 1);
    assert_has(&output.stdout, &["warning (inconsistent-axioms)", "FAIL  the axioms are inconsistent"]);
}

#[test]
fn odd_turns_leave_a_session_in_order() {
    let folder = folder_with(&[("t.anml", "param n = 3 atoms p, q actions a")]);
    let session = |input: &str| feed_in(folder.path(), &["repl", "t.anml"], input);
    let output = session("prove x: p -> p\nauto\nundo 0\nshow\n");
    assert!(output.stdout.contains("\ntheorem x:") && !output.stderr.contains("unfinished"), "{output:?}");
    assert_has(&session("prove p -> p\nshow\nprove q -> q\nauto\n").stdout, &["goal-2: proved"]);
    let output = session("prove x: forall k in 1..n: [a](p -> p)\nsplit\nauto\nset n=2\nundo\n");
    assert_has(&output.stdout, &["Took back: theorem x"]);
}

#[test]
fn inside_a_proof_a_word_that_is_no_tactic_is_an_error() {
    for (entry, offered) in [
        ("trivial", "`auto`"),
        ("sorry", "`auto`"),
        ("assumption", "`apply`"),
        ("destruct h", "`cases`"),
        ("trivial.", "`auto`"),
        ("itnro", "`intro`"),
        ("ranks(p, q)", "`rank`"),
        ("unod", "`undo`"),
        ("splinter", "the nearest is `split`"),
        ("p", "write `(p)`"),
    ] {
        let output = feed(&["repl"], format!("prove x: p -> p | q\n{entry}\nauto\n"));
        assert_refused(&output, &["is no command or tactic", offered]);
        assert!(output.stdout.ends_with("p -> p | q\nx: proved\n"), "{entry}: {output:?}");
    }
    let output = feed(&["repl"], "prove x: p -> p | q\n(p)\np | !p\nauto\n");
    assert_eq!(output.status, 0, "{output:?}");
    assert_has(&output.stdout, &["\nrefuted\n", "\nproved\n"]);
    assert_refused(&check("atoms p theorem p -> p by { trivial }", &[]), &["did you mean `auto`?"]);
}

#[test]
fn a_diamond_unfolds_into_diamonds() {
    for (goal, unfolded) in [
        ("<a + b>p", "<a>p | <b>p"),
        ("<a; b>p", "<a><b>p"),
        ("<a*>!p", "!p | <a><a*>!p"),
        ("<a*>[b]p", "[b]p | <a><a*>[b]p"),
        ("<a + b>p | q", "(<a>p | <b>p) | q"),
        ("q & (<a + b>p | q)", "q & ((<a>p | <b>p) | q)"),
        ("<a + b>p -> q", "<a>p | <b>p -> q"),
        ("[a + b]p -> q", "[a]p & [b]p -> q"),
    ] {
        let output = feed(&["repl"], format!("prove x: {goal}\nunfold\n"));
        assert!(output.stdout.ends_with(&format!("⊢ {unfolded}\n")), "{output:?}");
    }
}

#[test]
fn what_an_import_keeps_to_itself_is_not_shown() {
    let folder = folder_with(&[
        ("deep.anml", "atoms d define buried = d"),
        ("lib.anml", "local import \"deep.anml\" atoms p local define t = !p local theorem own: p | !p"),
        ("top.anml", "import \"lib.anml\" local define t = p & p"),
    ]);
    let session = |file: &str, input: &str| feed_in(folder.path(), &["repl", file], input);
    assert_eq!(session("top.anml", "show t\n").stdout, "define t = p & p\n");
    for input in ["show own\n", "why own\n", "show buried\n"] {
        let output = session("top.anml", input);
        assert_eq!((output.status, &*output.stdout), (2, ""), "{output:?}");
    }
    assert_eq!(session("lib.anml", "show t\nshow buried\n").stdout, "define t = !p\ndefine buried = d\n");
}
