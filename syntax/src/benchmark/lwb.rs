//! The format of the Logics Workbench's benchmarks: a title, `begin`, numbered formulas, and `end`.

use super::reader::{Format, Infix, Reader, Token};
use super::scanner::Scanner;
use super::tree::{Benchmark, Entry, Logic, Node};
use crate::source::{Diagnostic, Span};

struct Lwb;

impl Format for Lwb {
    const ARROWS_GROUP_RIGHT: bool = true;

    fn word(scanner: &mut Scanner<'_>) -> Token {
        match scanner.text() {
            "true" => Token::Truth(true),
            "false" => Token::Truth(false),
            "v" => Token::Infix(Infix::Or),
            "box" => Token::BoxWord,
            "dia" => Token::DiamondWord,
            "end" => Token::Other,
            _ => Token::Atom,
        }
    }

    fn mark(scanner: &mut Scanner<'_>) -> Option<Token> {
        Some(match scanner.text() {
            "->" => Token::Infix(Infix::Implies),
            "<->" => Token::Infix(Infix::Iff),
            _ => Token::Other,
        })
    }
}

/// Reads what follows `begin`. The file claims that its formulas are valid, so each is negated.
pub(super) fn read(
    scanner: Scanner<'_>,
    title: Option<Span>,
    logic: Option<Logic>,
) -> Result<Benchmark, Diagnostic> {
    let logic = match (logic, title) {
        (Some(logic), _) => logic,
        (None, Some(title)) => logic_of_title(&scanner.source.text[title.range()], title)?,
        (None, None) => Logic::K,
    };
    let mut reader = Reader::<Lwb>::new(scanner);
    let mut entries = Vec::new();
    while reader.token == Token::Number {
        let number =
            reader.scanner.text().parse().map_err(|_| reader.unexpected("number the formulas from 1"))?;
        reader.advance();
        reader.expect(":")?;
        let formula = reader.formula()?;
        entries.push(Entry { number: Some(number), root: reader.add(Node::Not(formula)), global: None });
    }
    reader.expect("end")?;
    reader.finish(entries, |_| logic)
}

/// A title such as `benchmark formulas s4_grz_p.txt` has a file name that starts with the logic.
fn logic_of_title(title: &str, place: Span) -> Result<Logic, Diagnostic> {
    let words = title.split(|c: char| !c.is_alphanumeric() && c != '_');
    let mut prefixes = words.filter_map(|word| Some(word.split_once('_')?.0));
    let Some(name) = prefixes.find(|prefix| looks_like_a_logic(prefix)) else { return Ok(Logic::K) };
    Logic::named(name).ok_or_else(|| {
        Diagnostic::new(
            place,
            format!("this title names the logic {}, which anml does not decide", name.to_uppercase()),
            format!("to read the file in another logic, give `--logic` with {}", Logic::CHOICES),
        )
    })
}

/// The normal modal logics are named S4, S5, or K with the letters of their axioms.
fn looks_like_a_logic(name: &str) -> bool {
    match name.to_ascii_uppercase().as_bytes() {
        b"S4" | b"S5" => true,
        [b'K', axioms @ ..] => axioms.iter().all(|axiom| b"DTB45".contains(axiom)),
        _ => false,
    }
}
