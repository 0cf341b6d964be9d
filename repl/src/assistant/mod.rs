//! The proof assistant: reads entries, and hands each to the part that answers it.

mod ahead;
mod browse;
mod declare;
mod help;
mod pinning;
mod proof;
mod prove;
mod save;
mod session;
mod typed;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anml_elaborate::Options;
use anml_prover::Limits;
use anml_syntax::lines::split_lines;
use anml_syntax::script::Verb;
use anml_syntax::tree::{Expr, Operator, Tree};
use anml_syntax::typing::{code, is_continuation, is_unfinished, keywords, leading_word};
use anml_syntax::{FileId, Sources, nearest, normalise, parse_formula};
use anml_workbench::status::Status;

use crate::errors::{refuse, require_parameters};
use crate::prompt::{Answer, Prompt};
use crate::terminal;
use ahead::Ahead;
use help::Command;
use proof::Proof;
use save::Saved;
use session::{Entry, Session};
use typed::Typed;

pub enum Outcome {
    Done(Status),
    Quit,
}

/// Why an entry is not carried through. Either way the session stays as it was.
enum Halt {
    /// The user has been told why.
    Reported(Status),
    Output(io::Error),
}

impl From<Status> for Halt {
    fn from(status: Status) -> Self {
        Self::Reported(status)
    }
}

impl From<io::Error> for Halt {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

type Answered = Result<(), Halt>;

fn misuse<T>(message: &str, help: &str) -> Result<T, Halt> {
    Err(refuse(message, help).into())
}

fn say(lines: impl IntoIterator<Item = String>) -> Answered {
    for text in lines {
        split_lines(&text).try_for_each(|line| writeln!(terminal::stdout(), "{line}"))?;
    }
    Ok(())
}

fn require(status: Status) -> Answered {
    if status == Status::AsStated { Ok(()) } else { Err(status.into()) }
}

pub struct Assistant {
    prompt: Prompt,
    limits: Limits,
    session: Session,
    /// The last is being worked on. The others wait for it, as for a lemma.
    proofs: Vec<Proof>,
    /// The proof that the last entry closed, for `undo` to open again.
    closed: Option<Proof>,
    /// The declarations that `undo` took back, the next for `redo` last.
    undone: Vec<Entry>,
    saved: Option<Saved>,
    ahead: Ahead,
}

impl Assistant {
    pub fn start(
        prompt: Prompt,
        theory: Option<&Path>,
        options: Options<'static>,
        limits: Limits,
    ) -> Result<Self, Status> {
        let mut session = Session::new(options);
        if let Some(path) = theory {
            session.has_default = false;
            let entry = declare::import_of(&mut session, path)?;
            session.entries.push(entry);
        }
        let read = session.read_kept()?;
        require_parameters(&session.options, [&read.theory].into_iter())?;
        Ok(Self {
            prompt,
            limits,
            session,
            proofs: Vec::new(),
            closed: None,
            undone: Vec::new(),
            saved: None,
            ahead: Ahead::default(),
        })
    }

    /// A line, and those that go on from it. `None` at the end of the input.
    pub fn next_entry(&mut self) -> io::Result<Option<Typed>> {
        let session: &Session = &self.session;
        let proof: Option<&Proof> = self.proofs.last();
        self.prompt.offer(|| completions(session, proof));
        let opening: &str = if proof.is_some() { "proof> " } else { "anml> " };
        let mut typed = Typed { text: String::new(), line: self.prompt.line_number + 1 };
        match self.prompt.ask(opening)? {
            Answer::Line(line) => typed.text = line,
            Answer::Cancelled => return Ok(Some(typed)),
            Answer::End => return Ok(None),
        }
        let is_one_line = command_of(&typed.text).is_some_and(|found| found.0 != Command::Prove);
        while !is_one_line
            && (is_unfinished(&typed.text)
                || self.is_in_block(&typed.text)
                || self.prompt.peek()?.is_some_and(is_continuation))
        {
            match self.prompt.ask("  ... ")? {
                // An empty line gets a user out of a bracket that was opened by mistake.
                Answer::Line(line) if line.trim().is_empty() && !typed.text.contains("by {") => break,
                Answer::Line(line) => typed.text += &format!("\n{line}"),
                Answer::Cancelled => typed.text.clear(),
                Answer::End => break,
            }
        }
        Ok(Some(typed))
    }

    /// A block has no last line, so at a terminal an empty one ends it.
    fn is_in_block(&self, text: &str) -> bool {
        self.prompt.is_terminal()
            && leading_word(text).is_some_and(|(word, rest)| word == "agent" && !rest.is_empty())
    }

    pub fn answer(&mut self, typed: &Typed) -> io::Result<Outcome> {
        let answered: Answered = match command_of(&typed.text) {
            Some((Command::Quit, _)) => return Ok(Outcome::Quit),
            Some((command, operand)) => self.command(command, operand, typed),
            None => self.statement(typed),
        };
        match answered {
            Ok(()) => Ok(Outcome::Done(Status::AsStated)),
            Err(Halt::Reported(status)) => Ok(Outcome::Done(status)),
            Err(Halt::Output(error)) => Err(error),
        }
    }

    /// An open proof is a failure.
    pub fn finish(&self) -> Status {
        for proof in &self.proofs {
            refuse(&format!("the proof of `{}` is unfinished", proof.name), "close its goals, or `abort` it");
        }
        if self.proofs.is_empty() { Status::AsStated } else { Status::Failed }
    }

    fn command(&mut self, command: Command, operand: &str, typed: &Typed) -> Answered {
        let name: String = normalise(code(operand).unwrap_or_default());
        match command {
            Command::Help => help::help(&name),
            Command::Load => self.load(&path_of(command, operand)?),
            Command::Reload => self.reload(),
            Command::Save => self.save(&path_of(command, operand)?, false),
            Command::SaveOver => self.save(&path_of(command, operand)?, true),
            Command::Set => self.set(&name),
            Command::Show => self.show(&name),
            Command::Check => self.check(&name),
            Command::Why | Command::Latex => self.why(&name, command == Command::Latex),
            Command::Simulate => self.simulate(&name),
            Command::Prove => self.open(typed, typed.text.len() - operand.len()),
            Command::Goals => say(self.proof()?.goals(true)),
            Command::Script => say([self.proof()?.theorem()]),
            Command::Undo | Command::Redo => self.retrace(&name, command == Command::Undo),
            Command::Mark => self.mark(name),
            Command::Back => self.back(&name),
            Command::Abort => self.abort(),
            Command::Qed => self.qed(),
            Command::Quit => Ok(()),
        }
    }

    /// A tactic, a declaration or a formula.
    fn statement(&mut self, typed: &Typed) -> Answered {
        let (word, rest): (&str, &str) = leading_word(&typed.text).unwrap_or_default();
        let is_name = self.session.names.contains(word);
        let is_followed = rest.starts_with(char::is_whitespace) && code(rest).is_some();
        let is_tactic = Verb::named(word).is_some();
        match code(&typed.text) {
            None => Ok(()),
            _ if is_tactic && !self.proofs.is_empty() => self.tactics(typed),
            _ if keywords().any(|keyword| keyword == word) && (is_followed || !is_name) => {
                self.declare(typed)
            }
            _ if is_tactic && !is_name => self.proof().map(drop),
            _ if !self.proofs.is_empty() && !word.is_empty() && reads_as_tactic(typed, is_name) => {
                no_tactic(word, is_name)
            }
            _ => match nearest(word, words()).filter(|_| !is_name && is_followed) {
                Some(other) => {
                    misuse(&format!("`{word}` is no command or tactic"), &format!("did you mean `{other}`?"))
                }
                None => self.decide(typed),
            },
        }
    }

    fn proof(&mut self) -> Result<&mut Proof, Halt> {
        self.proofs.last_mut().map_or_else(|| misuse("no proof is open", "open one with `prove NAME: A`"), Ok)
    }
}

/// Tells whether an entry that starts with a word looks more like a tactic than like a formula.
fn reads_as_tactic(typed: &Typed, is_name: bool) -> bool {
    let mut sources = Sources::default();
    let file: FileId = sources.add_text("input", typed.text.clone());
    let mut tree = Tree::default();
    match parse_formula(&sources, file, &mut tree).map(|id| tree.expr(id)) {
        Ok(Expr::Name(_, arguments)) => arguments.is_empty() || !is_name,
        Ok(Expr::Test(_) | Expr::Numbered(..) | Expr::Binary(Operator::Sequence, ..)) | Err(_) => !is_name,
        Ok(_) => false,
    }
}

fn no_tactic(word: &str, is_name: bool) -> Answered {
    let mut help: String = match Verb::meant_by(word).map(Verb::name).or_else(|| nearest(word, words())) {
        Some(other) => format!("did you mean `{other}`?"),
        None => {
            format!("the nearest is `{}`, and `help tactics` lists them all.", Verb::nearest(word).name())
        }
    };
    if is_name {
        help += &format!(" To decide the formula, write `({word})`.");
    }
    misuse(&format!("`{word}` is no command or tactic"), help.trim_end_matches('.'))
}

/// The command that an entry starts with, and the rest of it.
fn command_of(text: &str) -> Option<(Command, &str)> {
    let text: &str = text.trim_start();
    let (word, rest): (&str, &str) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
    let is_formula = is_continuation(rest.trim_start());
    Command::named(word.strip_prefix(':').unwrap_or(word))
        .filter(|_| !is_formula)
        .map(|command| (command, rest))
}

fn path_of(command: Command, operand: &str) -> Result<PathBuf, Halt> {
    let written: &str = operand.split(" #").next().unwrap_or_default().trim();
    // Completion escapes spaces, as a shell's does.
    let path = written.trim_matches(['"', '\'']).replace("\\ ", " ");
    match (path.strip_prefix("~/"), std::env::home_dir()) {
        _ if path.is_empty() => {
            misuse("this needs the name of a file", &format!("write `{}`", command.example()))
        }
        (Some(rest), Some(home)) => Ok(home.join(rest)),
        _ => Ok(path.into()),
    }
}

/// Those that can start an entry.
fn words() -> impl Iterator<Item = &'static str> {
    Command::names().chain(Verb::names()).chain(keywords())
}

fn completions(session: &Session, proof: Option<&Proof>) -> Vec<String> {
    let local = proof
        .into_iter()
        .flat_map(|proof| proof.present.state.hypotheses().chain(proof.marks.keys().map(String::as_str)));
    let mut all: Vec<String> = words()
        .chain(["then", "for"].into_iter().filter(|_| proof.is_some()))
        .map(str::to_owned)
        .chain(session.names.iter().cloned())
        .chain(local.map(str::to_owned))
        .collect();
    all.sort_unstable();
    all.dedup();
    all
}
