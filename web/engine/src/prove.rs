//! The proof assistant. The page keeps the entries, so a session outlasts Stop, and follows the edits of its theory.

use std::cell::RefCell;
use std::io;
use std::path::Path;

use anml_elaborate::Origin;
use anml_syntax::lines::split_lines;
use anml_syntax::tree::{Declaration, DeclarationKind, Statement, Tree};
use anml_syntax::typing::{is_continuation, is_unfinished};
use anml_syntax::{FileId, Sources, parse_theory};
use anml_workbench::assistant::{Assistant, Entry, Host, Outcome, Typed, is_one_line};
use anml_workbench::library::standard_text;
use anml_workbench::refusal::Refusal;
use anml_workbench::report::printable::printable_lines;
use anml_workbench::status::Status;
use serde_json::{Value, json};

use crate::workspace::{Texts, Workspace, status_word};

/// Gathers what is said in answer to one entry.
#[derive(Default)]
struct Page(RefCell<String>);

impl Host for Page {
    fn print_line(&self, line: &str) -> io::Result<()> {
        *self.0.borrow_mut() += &format!("{}\n", printable_lines(line));
        Ok(())
    }

    fn complain(&self, refusal: &Refusal) {
        *self.0.borrow_mut() += &refusal.text(false);
    }

    fn locate(&self, name: &Path) -> Result<Origin, Refusal> {
        let standard: Option<&str> = name.to_str().filter(|name| standard_text(name).is_some());
        Ok(standard.map_or_else(|| Origin::File(name.to_owned()), |name| Origin::Standard(name.to_owned())))
    }
}

/// A session, with all that it was started from and has been told.
pub struct Transcript {
    texts: Texts,
    inputs: Vec<String>,
    assistant: Assistant<Page>,
    exchanges: Vec<Value>,
}

pub fn prove(
    kept: &mut Option<Transcript>,
    workspace: &Workspace,
    inputs: &[String],
) -> Result<Value, Refusal> {
    let mut transcript: Transcript =
        match kept.take().filter(|it| it.texts == workspace.texts && inputs.starts_with(&it.inputs)) {
            Some(transcript) => transcript,
            None => Transcript::start(workspace)?,
        };
    for input in &inputs[transcript.inputs.len()..] {
        entries(input).into_iter().for_each(|entry| transcript.answer(entry));
        transcript.inputs.push(input.clone());
    }
    let Transcript { assistant, exchanges, .. } = kept.insert(transcript);
    let is_own_import = |entry: &Entry| entry.is_whole && entry.file() == Some(workspace.path());
    let has_more: bool = assistant.session.entries.iter().any(|entry| !is_own_import(entry));
    let added = has_more.then(|| {
        assistant.session.standalone_lines(|entry| Some(entry.text.clone()).filter(|_| !is_own_import(entry)))
    });
    Ok(json!({
        "exchanges": exchanges,
        "prompt": assistant.prompt().trim_end(),
        "isProving": assistant.open_proofs().next().is_some(),
        "extendedText": added.transpose()?.map(|lines| extended(own_text(workspace), &lines)),
    }))
}

fn own_text(workspace: &Workspace) -> &str {
    workspace.texts.files.iter().find(|file| file.name == workspace.texts.main).map_or("", |file| &file.text)
}

impl Transcript {
    /// Beside an empty file, the session starts as bare `anml` does.
    fn start(workspace: &Workspace) -> Result<Self, Refusal> {
        let theory: Option<&Path> = Some(workspace.path()).filter(|_| !own_text(workspace).trim().is_empty());
        let assistant = Assistant::start(Page::default(), theory, workspace.options(), workspace.limits)?;
        Ok(Self { texts: workspace.texts.clone(), inputs: Vec::new(), assistant, exchanges: Vec::new() })
    }

    fn answer(&mut self, text: String) {
        let (prompt, typed) = (self.assistant.prompt().trim_end(), Typed { text, line: 1 });
        let instead: Result<Status, &str> =
            match self.assistant.answer(&typed).expect("a page takes all output") {
                Outcome::Done(status) => Ok(status),
                Outcome::Quit => Err("The button Restart ends this session."),
                Outcome::Save { .. } => Err("The button Add to the file keeps what has been proved."),
                Outcome::Simulate { .. } => Err("The tab Simulate walks the protocol."),
            };
        let output: String = self.assistant.host.0.take() + instead.err().unwrap_or_default();
        let status: &str = status_word(instead.unwrap_or(Status::AsStated));
        self.exchanges.push(
            json!({"prompt": prompt, "entry": typed.text, "output": output.trim_end(), "status": status}),
        );
    }
}

/// Splits what was pasted into entries, as a pipe to the REPL is split.
fn entries(input: &str) -> Vec<String> {
    let mut entries: Vec<String> = Vec::new();
    for line in split_lines(input).filter(|line| !line.trim().is_empty()) {
        match entries
            .last_mut()
            .filter(|last| !is_one_line(last) && (is_unfinished(last) || is_continuation(line)))
        {
            Some(last) => *last += &format!("\n{line}"),
            None => entries.push(line.to_owned()),
        }
    }
    entries
}

/// Adds declarations to a text. A claim of the text that has been proved again by hand goes, since its label is taken.
fn extended(text: &str, added: &[String]) -> String {
    let mut sources = Sources::default();
    let [old, new]: [FileId; 2] = [text.to_owned(), added.join("\n")].map(|text| sources.add_text("", text));
    let [old_claims, new_claims] =
        [old, new].map(|file| parse_theory(&sources, file, &mut Tree::default()).declarations);
    let label = |declaration: &Declaration| match &declaration.kind {
        DeclarationKind::Statement(Statement::Theorem | Statement::Nontheorem, Some(label), _) => {
            Some(label.text.clone())
        }
        _ => None,
    };
    let mut kept: String = text.to_owned();
    for claim in old_claims
        .iter()
        .rev()
        .filter(|old| label(old).is_some() && new_claims.iter().any(|new| label(new) == label(old)))
    {
        kept.replace_range(claim.with_script().range(), "");
    }
    format!("{}\n\n{}\n", kept.trim_end(), sources.get(new).text).trim_start().to_owned()
}
