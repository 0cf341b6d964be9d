//! Each of Unicode's line ends closes a comment and starts a line, in every kind of text.

use anml_syntax::lines::on_one_line;

use crate::harness::{assert_has, assert_refused, check, claims, feed, run_with};

const LINE_ENDS: [&str; 8] = ["\n", "\r\n", "\r", "\u{b}", "\u{c}", "\u{85}", "\u{2028}", "\u{2029}"];

#[test]
fn in_a_theory() {
    for end in LINE_ENDS {
        let claims = claims(&format!("atoms p # a{end}theorem p | !p # b{end}-> p"));
        assert_eq!(claims[0]["verdict"], "refuted", "{end:?}");
        assert_eq!(on_one_line(&format!("p # a{end}& q")), "p & q", "{end:?}");
        assert_refused(&check(&format!("atoms p{end}# a{end}theorem  q{end}"), &[]), &[":3:10"]);
        assert_refused(&check(&format!("import \"a{end}b\""), &[]), &["quote is never closed"]);
    }
}

#[test]
fn in_a_script() {
    for end in LINE_ENDS {
        let theory = format!("atoms p, q theorem p & q -> q by {{ intro h # a{end}split h }}");
        assert_eq!(claims(&theory)[0]["verdict"], "proved", "{end:?}");
    }
}

#[test]
fn in_a_session() {
    for end in LINE_ENDS {
        assert_has(&feed(&["repl"], format!("# a{end}p -> q\n")).stdout, &["refuted"]);
    }
}

#[test]
fn in_a_benchmark_file() {
    let solve = |text: String| run_with(&[("f", text)], &["solve", "f"]);
    for end in LINE_ENDS {
        for text in [
            format!("begin p % a{end}& ~p\nend"),
            format!("sos(formulas). p // a{end}& q % b{end}& ~p & ~q\n. end_of_list."),
            format!("kt_title{end}begin 1: box p % a{end}-> p\nend"),
        ] {
            assert!(solve(text.clone()).stdout.starts_with("unsatisfiable"), "{text:?}");
        }
        assert_refused(&solve(["begin", "p &", "(q", "end"].join(end)), &["f:4:1", "on line 3"]);
    }
}
