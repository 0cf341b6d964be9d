//! The proof assistant at a prompt.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anml_elaborate::Origin;
use anml_syntax::typing::{is_continuation, is_unfinished, leading_word};
use anml_workbench::assistant::{Assistant, Host, Typed, is_one_line};
use anml_workbench::refusal::Refusal;

use crate::errors::print_refusal;
use crate::prompt::{Answer, Prompt};
use crate::reading::origin_named;
use crate::terminal;

impl Host for Prompt {
    fn print_line(&self, line: &str) -> io::Result<()> {
        writeln!(terminal::stdout(), "{line}")
    }

    fn complain(&self, refusal: &Refusal) {
        print_refusal(refusal);
    }

    fn locate(&self, name: &Path) -> Result<Origin, Refusal> {
        origin_named(name)
    }

    fn home(&self) -> Option<PathBuf> {
        std::env::home_dir()
    }

    fn lines_at_hand(&mut self, count: usize) -> io::Result<Vec<String>> {
        self.next_lines(count)
    }
}

/// Reads a line, and those that go on from it. Returns `None` at the end of the input.
pub fn next_entry(assistant: &mut Assistant<Prompt>) -> io::Result<Option<Typed>> {
    let opening: &str = assistant.prompt();
    let words = assistant.host.is_terminal().then(|| assistant.completions());
    let prompt: &mut Prompt = &mut assistant.host;
    prompt.offer(|| words.into_iter().flatten().collect());
    let mut typed = Typed { text: String::new(), line: prompt.line_number + 1 };
    match prompt.ask(opening)? {
        Answer::Line(line) => typed.text = line,
        Answer::Cancelled => return Ok(Some(typed)),
        Answer::End => return Ok(None),
    }
    let may_go_on: bool = !is_one_line(&typed.text);
    // A block has no last line, so at a terminal an empty one ends it.
    let is_block =
        |text: &str| leading_word(text).is_some_and(|(word, rest)| word == "agent" && !rest.is_empty());
    while may_go_on
        && (is_unfinished(&typed.text)
            || prompt.is_terminal() && is_block(&typed.text)
            || prompt.peek()?.is_some_and(is_continuation))
    {
        match prompt.ask("  ... ")? {
            // An empty line gets a user out of a bracket that was opened by mistake.
            Answer::Line(line) if line.trim().is_empty() && !typed.text.contains("by {") => break,
            Answer::Line(line) => typed.text += &format!("\n{line}"),
            Answer::Cancelled => typed.text.clear(),
            Answer::End => break,
        }
    }
    Ok(Some(typed))
}
