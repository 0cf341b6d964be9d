//! The proof assistant: hands each entry to the part that answers it.

mod ahead;
mod browse;
mod declare;
mod help;
mod host;
mod proof;
mod prove;
mod session;
mod typed;

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use anml_elaborate::{Claim, Options, Theory};
use anml_prover::{Counterexample, Limits};
use anml_syntax::lines::split_lines;
use anml_syntax::script::Verb;
use anml_syntax::tree::{Expr, Operator, Tree};
use anml_syntax::typing::{code, is_continuation, keywords, leading_word};
use anml_syntax::{FileId, Sources, nearest, normalise, parse_formula};

use ahead::Ahead;
use help::Command;
pub use host::Host;
use proof::Proof;
pub use session::{Entry, Read, Session};
pub use typed::Typed;

use crate::refusal::{Refusal, require_parameters};
use crate::status::{Assessment, Assessor, Status};

/// What an entry comes to, or what it leaves for the host to do.
pub enum Outcome {
    Done(Status),
    Quit,
    Save { path: PathBuf, is_forced: bool },
    Simulate { theory: Box<Theory>, from: Option<Box<Counterexample>> },
}

/// Why an entry is not carried through. In any case the session stays as it was.
enum Halt {
    /// The user has been told why.
    Reported(Status),
    Refused(Refusal),
    Output(io::Error),
}

impl From<Refusal> for Halt {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<io::Error> for Halt {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

type Answered = Result<(), Halt>;

fn misuse<T>(message: &str, help: &str) -> Result<T, Halt> {
    Err(Refusal::new(message, help).into())
}

fn say(host: &impl Host, lines: impl IntoIterator<Item = String>) -> Answered {
    for text in lines {
        split_lines(&text).try_for_each(|line| host.print_line(line))?;
    }
    Ok(())
}

fn require(status: Status) -> Answered {
    if status == Status::AsStated { Ok(()) } else { Err(Halt::Reported(status)) }
}

pub struct Assistant<H> {
    pub host: H,
    pub limits: Limits,
    pub session: Session,
    /// The last is being worked on. The others wait for it, as for a lemma.
    proofs: Vec<Proof>,
    /// The proof that the last entry closed, for `undo` to open again.
    closed: Option<Proof>,
    /// The declarations that `undo` took back, the next for `redo` last.
    undone: Vec<Entry>,
    ahead: Ahead,
}

impl<H: Host> Assistant<H> {
    pub fn start(
        host: H,
        theory: Option<&Path>,
        options: Options<'static>,
        limits: Limits,
    ) -> Result<Self, Refusal> {
        let mut session = Session::new(options);
        if let Some(path) = theory {
            session.has_default = false;
            let entry: Entry = declare::import_of(&mut session, path, &host)?;
            session.entries.push(entry);
        }
        let read: Read = session.read_kept()?;
        require_parameters(&session.options, [&read.theory])?;
        Ok(Self {
            host,
            limits,
            session,
            proofs: Vec::new(),
            closed: None,
            undone: Vec::new(),
            ahead: Ahead::default(),
        })
    }

    pub fn prompt(&self) -> &'static str {
        if self.proofs.is_empty() { "anml> " } else { "proof> " }
    }

    /// Lists the words that an entry may have.
    pub fn completions(&self) -> BTreeSet<String> {
        let local = self.proofs.last().into_iter().flat_map(|proof| {
            proof
                .present
                .state
                .hypotheses()
                .chain(proof.marks.keys().map(String::as_str))
                .chain(["then", "for"])
        });
        words()
            .map(str::to_owned)
            .chain(local.map(str::to_owned))
            .chain(self.session.names.iter().cloned())
            .collect()
    }

    pub fn answer(&mut self, typed: &Typed) -> io::Result<Outcome> {
        let answered: Result<Outcome, Halt> = match command_of(&typed.text) {
            Some((command, operand)) => self.command(command, operand, typed),
            None => self.statement(typed).map(|()| Outcome::Done(Status::AsStated)),
        };
        answered.or_else(|halt| match self.reported(halt) {
            Halt::Reported(status) | Halt::Refused(Refusal { status, .. }) => Ok(Outcome::Done(status)),
            Halt::Output(error) => Err(error),
        })
    }

    /// An open proof is a failure.
    pub fn finish(&self) -> Status {
        self.proofs
            .iter()
            .for_each(|proof| self.host.complain(&proof.unfinished("close its goals, or `abort` it")));
        if self.proofs.is_empty() { Status::AsStated } else { Status::Failed }
    }

    /// Lists the names of the proofs that are open.
    pub fn open_proofs(&self) -> impl Iterator<Item = &str> {
        self.proofs.iter().map(|proof| &*proof.name)
    }

    /// Gives the [lines of the session](Session::standalone_lines), and then the open proofs as comments.
    pub fn standalone_lines(
        &mut self,
        spell: impl Fn(&Entry) -> Option<String>,
    ) -> Result<Vec<String>, Refusal> {
        let mut lines: Vec<String> = self.session.standalone_lines(spell)?;
        for proof in &self.proofs {
            lines.extend(
                split_lines(&format!("Unfinished:\n{}", proof.theorem())).map(|line| format!("# {line}")),
            );
        }
        Ok(lines)
    }

    /// Goes on from a loaded file to which the session has been added. `is_its_import` picks the entries to keep.
    pub fn go_on_from_file(&mut self, is_its_import: impl Fn(&Entry) -> bool) {
        self.session.entries.retain(is_its_import);
        self.session.entries.iter_mut().for_each(|entry| entry.is_whole = true);
        self.session.has_default = false;
        self.session.files.forget_all();
        self.closed = None;
    }

    /// Tells the user of a refusal now, so that more can be said after it.
    fn reported(&self, halt: Halt) -> Halt {
        let Halt::Refused(refusal) = halt else { return halt };
        self.host.complain(&refusal);
        Halt::Reported(refusal.status)
    }

    fn check_alone<'a>(&self, theory: &'a Theory, claim: &'a Claim) -> Assessment<'a> {
        let assessment = Assessor::new(theory, self.limits).check(claim);
        Refusal::of_report(&assessment.report).inspect(|refusal| self.host.complain(refusal));
        assessment
    }

    fn command(&mut self, command: Command, operand: &str, typed: &Typed) -> Result<Outcome, Halt> {
        let name: String = normalise(code(operand).unwrap_or_default());
        match command {
            Command::Quit => return Ok(Outcome::Quit),
            Command::Save | Command::SaveOver => {
                let path: PathBuf = path_of(command, operand, &self.host)?;
                return Ok(Outcome::Save { path, is_forced: command == Command::SaveOver });
            }
            Command::Simulate => return self.simulate(&name),
            Command::Help => say(&self.host, help::help(&name)?),
            Command::Load => self.load(&path_of(command, operand, &self.host)?),
            Command::Reload => self.reload(),
            Command::Set => self.set(&name),
            Command::Show => self.show(&name),
            Command::Check => self.check(&name),
            Command::Why | Command::Latex => self.why(&name, command == Command::Latex),
            Command::Prove => self.open(typed, typed.text.len() - operand.len()),
            Command::Goals => say(&self.host, self.proof()?.goals(true)),
            Command::Script => say(&self.host, [self.proof()?.theorem()]),
            Command::Undo | Command::Redo => self.retrace(&name, command == Command::Undo),
            Command::Mark => self.mark(name),
            Command::Back => self.back(&name),
            Command::Abort => self.abort(),
            Command::Qed => self.qed(),
        }
        .map(|()| Outcome::Done(Status::AsStated))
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
            _ if is_tactic && !is_name => Err(no_proof().into()),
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

    fn proof(&self) -> Result<&Proof, Refusal> {
        self.proofs.last().ok_or_else(no_proof)
    }

    fn proof_mut(&mut self) -> Result<&mut Proof, Refusal> {
        self.proofs.last_mut().ok_or_else(no_proof)
    }
}

fn no_proof() -> Refusal {
    Refusal::new("no proof is open", "open one with `prove NAME: A`")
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

/// Tells whether an entry is a command that cannot go on in a further line.
pub fn is_one_line(text: &str) -> bool {
    command_of(text).is_some_and(|found| found.0 != Command::Prove)
}

fn path_of(command: Command, operand: &str, host: &impl Host) -> Result<PathBuf, Halt> {
    let written: &str = operand.split(" #").next().unwrap_or_default().trim();
    // Completion escapes spaces, as a shell's does.
    let path = written.trim_matches(['"', '\'']).replace("\\ ", " ");
    match (path.strip_prefix("~/"), host.home()) {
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
