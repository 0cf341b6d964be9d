//! Lines from a user at a terminal, with history and completion, or else from a pipe.

use std::collections::VecDeque;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use anml_syntax::lines::split_lines;
use anml_workbench::report::printable::is_unprintable;
use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Context, Editor, Helper};

use crate::lines::Lines;
use crate::terminal;

const MAX_HISTORY: usize = 1000;

/// The commands that a file's name follows.
const FILE_COMMANDS: [&str; 3] = ["load ", "save ", "save! "];

pub enum Answer {
    Line(String),
    /// Ctrl-C.
    Cancelled,
    End,
}

enum Source {
    Terminal(Box<Editor<Completions, FileHistory>>),
    Pipe(Lines),
}

pub struct Prompt {
    source: Source,
    /// Lines that were pasted together, or looked at ahead of their turn.
    waiting: VecDeque<String>,
    /// Piped lines are printed after their prompts.
    echoes: bool,
    /// Of the last line, counted from 1.
    pub line_number: usize,
}

impl Prompt {
    pub fn open(echoes: bool) -> io::Result<Self> {
        let source: Source = if io::stdin().is_terminal() {
            Source::Terminal(Box::new(editor().map_err(io::Error::other)?))
        } else {
            Source::Pipe(Lines::new(io::stdin()))
        };
        Ok(Self { source, waiting: VecDeque::new(), echoes, line_number: 0 })
    }

    pub fn is_terminal(&self) -> bool {
        matches!(self.source, Source::Terminal(_))
    }

    /// Sets what Tab completes to.
    pub fn offer(&mut self, words: impl FnOnce() -> Vec<String>) {
        if let Source::Terminal(editor) = &mut self.source
            && let Some(completions) = editor.helper_mut()
        {
            completions.words = words();
        }
    }

    pub fn ask(&mut self, prompt: &str) -> io::Result<Answer> {
        if self.waiting.is_empty() {
            match &mut self.source {
                Source::Terminal(editor) => match editor.readline(prompt) {
                    Ok(text) => {
                        self.waiting.extend(split_lines(&text).map(str::to_owned));
                        // A history that cannot be written is no reason to stop.
                        history_path().map(|path| editor.append_history(&path));
                    }
                    Err(ReadlineError::Interrupted) => return Ok(Answer::Cancelled),
                    Err(ReadlineError::Eof) => {}
                    Err(error) => return Err(io::Error::other(error)),
                },
                Source::Pipe(lines) => self.waiting.extend(lines.next_line()?),
            }
        }
        let Some(line) = self.waiting.pop_front() else { return Ok(Answer::End) };
        self.line_number += 1;
        if self.echoes && !self.is_terminal() {
            writeln!(terminal::stdout(), "{}", format!("{prompt}{line}").trim_end())?;
        }
        Ok(Answer::Line(line))
    }

    /// The next line, if it can be had without waiting.
    pub fn peek(&mut self) -> io::Result<Option<&str>> {
        self.look_ahead(1).map(|()| self.waiting.front().map(String::as_str))
    }

    /// Up to so many of the next lines, as far as they can be had without waiting.
    pub fn next_lines(&mut self, count: usize) -> io::Result<Vec<String>> {
        self.look_ahead(count).map(|()| self.waiting.iter().take(count).cloned().collect())
    }

    fn look_ahead(&mut self, count: usize) -> io::Result<()> {
        while let Source::Pipe(lines) = &mut self.source
            && self.waiting.len() < count
            && lines.has_more_at_hand()
            && let Some(line) = lines.next_line()?
        {
            self.waiting.push_back(line);
        }
        Ok(())
    }
}

fn history_path() -> Option<PathBuf> {
    Some(std::env::home_dir()?.join(".anml_history"))
}

fn editor() -> rustyline::Result<Editor<Completions, FileHistory>> {
    let config = Config::builder()
        .auto_add_history(true)
        .max_history_size(MAX_HISTORY)?
        .completion_type(CompletionType::List)
        .build();
    let mut editor: Editor<Completions, FileHistory> = Editor::with_config(config)?;
    editor.set_helper(Some(Completions::default()));
    history_path().map(|path| editor.load_history(&path));
    Ok(editor)
}

#[derive(Default)]
struct Completions {
    words: Vec<String>,
    files: FilenameCompleter,
}

impl Completer for Completions {
    type Candidate = Pair;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<Pair>)> {
        let before: &str = &line[..cursor];
        let starting = |start: usize, words: &mut dyn Iterator<Item = &str>| -> Vec<Pair> {
            let fitting = words.filter(|word| word.starts_with(&before[start..]));
            fitting.map(|word| Pair { display: word.to_owned(), replacement: word.to_owned() }).collect()
        };
        let opening: &str = before.trim_start();
        if opening.starts_with("import ") || FILE_COMMANDS.iter().any(|command| opening.starts_with(command))
        {
            let (start, mut found): (usize, Vec<Pair>) = self.files.complete_path(line, cursor)?;
            // The editor prints names as they are.
            found.retain(|file| !file.display.contains(is_unprintable));
            if !opening.starts_with("save") {
                found.extend(starting(
                    start,
                    &mut anml_workbench::library::THEORIES.iter().map(|theory| theory.0),
                ));
            }
            return Ok((start, found));
        }
        // A move is completed whole, and anything else by its last name.
        let last_name = before.trim_end_matches(|c: char| c.is_alphanumeric() || "-_".contains(c)).len();
        let matches = [cursor - opening.len(), last_name]
            .map(|start| (start, starting(start, &mut self.words.iter().map(String::as_str))));
        Ok(matches.into_iter().find(|found| !found.1.is_empty()).unwrap_or((cursor, Vec::new())))
    }
}

impl rustyline::hint::Hinter for Completions {
    type Hint = String;
}
impl rustyline::highlight::Highlighter for Completions {}
impl rustyline::validate::Validator for Completions {}
impl Helper for Completions {}
