//! Writes a session as a theory that `anml check` replays.

mod pinning;

use std::path::{Path, PathBuf};

use anml_elaborate::{BadInput, Claim, Options, Origin, Theory, read_session};
use anml_syntax::tree::{Declaration, DeclarationKind, Statement, Tree};
use anml_syntax::{Sources, parse_theory};
use anml_workbench::assistant::{Assistant, Entry, Read};
use anml_workbench::files::{Snapshot, origin_of};
use anml_workbench::refusal::Refusal;
use anml_workbench::report::printable::printable;
use anml_workbench::report::text::judgement;
use anml_workbench::status::Assessor;

use crate::files::{Disk, is_same_file, read_file};
use crate::prompt::Prompt;
use crate::text_style::TextStyle;
use crate::writing::{IfPresent, write_whole};
use pinning::{Pinning, import_line};

/// The file that a session is being saved to.
struct Target {
    path: PathBuf,
    /// The session has loaded the file, and adds to it.
    is_extended: bool,
    style: TextStyle,
}

/// The text to save, and what the user should know about it.
struct Saving {
    text: String,
    remark: Option<String>,
}

pub struct Saver<'a> {
    pub assistant: &'a mut Assistant<Prompt>,
    /// What the last `save` of the session wrote.
    pub saved: &'a mut Option<Saved>,
}

fn misuse<T>(message: &str, help: &str) -> Result<T, Refusal> {
    Err(Refusal::new(message, help))
}

impl Saver<'_> {
    /// Gives the session as the text of the file `target`, without an import of that file itself.
    fn standalone_text(&mut self, target: &Path) -> Result<String, Refusal> {
        let spell = |entry: &Entry| match entry.file() {
            Some(file) if is_same_file(file, target) && entry.alias.is_none() => None,
            Some(file) if file.is_relative() => Some(import_line(file, entry.alias.as_deref(), target)),
            _ => Some(entry.text.clone()),
        };
        Ok(self.assistant.standalone_lines(spell)?.into_iter().map(|line| line + "\n").collect())
    }

    /// Returns what to tell the user.
    pub fn save(&mut self, path: &Path, is_forced: bool) -> Result<Vec<String>, Refusal> {
        let lacks_ending = path.extension().is_none() && !path.is_dir();
        let path = if lacks_ending { path.with_extension("anml") } else { path.to_owned() };
        let name = path.display();
        let is_loaded = |entry: &Entry| {
            entry.alias.is_none() && entry.file().is_some_and(|file| is_same_file(file, &path))
        };
        let is_extended = self.assistant.session.entries.iter().any(is_loaded);
        let old = path.is_file().then(|| read_file(&path).ok()).flatten();
        let is_own =
            self.saved.as_ref().is_some_and(|saved| saved.path == path && Some(&saved.bytes) == old.as_ref());
        let may_replace = is_forced || is_own && !is_extended;
        if path.symlink_metadata().is_ok() && !may_replace {
            let verb = if is_extended { "adds to it" } else { "replaces it" };
            return misuse(
                &format!("`{name}` exists"),
                &format!("choose another name, or `save! {name}` {verb}"),
            );
        }
        if !is_extended && self.imports(&path)? {
            return misuse(&format!("the session imports `{name}`"), "choose another name");
        }
        let style = TextStyle::of(old.as_deref().unwrap_or_default());
        let target = Target { path: path.clone(), is_extended, style };
        let Saving { text, remark } = self.text_to_save(&target, old.as_deref())?;
        let bytes = target.style.encode(&text);
        write_whole(&path, &bytes, if may_replace { IfPresent::Replace } else { IfPresent::Refuse })
            .or_else(|error| misuse(&format!("cannot write `{name}`: {error}"), "choose another name"))?;
        if is_extended {
            self.assistant.go_on_from_file(is_loaded);
        }
        let unfinished =
            |proof: &str| format!("The proof of {proof} is unfinished, and is there as a comment.");
        let told = [format!("Saved {}.", printable(&name.to_string()))].into_iter().chain(remark);
        *self.saved = Some(Saved { path, bytes });
        Ok(told.chain(self.assistant.open_proofs().map(unfinished)).collect())
    }

    fn imports(&mut self, path: &Path) -> Result<bool, Refusal> {
        let Read { sources, .. } = self.assistant.session.read_kept()?;
        let mut origins = sources.files().skip(1).map(|file| origin_of(sources.get(file)));
        Ok(origins.any(|origin| matches!(origin, Origin::File(file) if is_same_file(&file, path))))
    }

    /// Finds a text in which the session's claims come out as they did, or else refuses.
    ///
    /// A file knows nothing of `set`, and does not see the `local` declarations of what it imports. Where
    /// the session does, the claims are checked again as the file would have them.
    fn text_to_save(&mut self, target: &Target, old: Option<&[u8]>) -> Result<Saving, Refusal> {
        let added = target.style.with_line_ends(&self.standalone_text(&target.path)?);
        let text = if target.is_extended { self.extended_text(target, old, &added)? } else { added };
        let with_locals = self.files_with_locals(target)?;
        let has_settings = !self.assistant.session.options.settings.is_empty();
        if !has_settings && with_locals.is_empty() {
            return Ok(Saving { text, remark: None });
        }
        let own_claims = count_claims(&self.assistant.session.text());
        let Some(mut fault) = self.fault_in(target, &text, own_claims) else {
            return Ok(Saving { text, remark: None });
        };
        if let Some(pinned) = self.pinned_text(target, &text).filter(|_| has_settings) {
            // A new value bears on the claims that the file had already.
            match self.fault_in(target, &pinned, count_claims(&pinned)) {
                Some(other) => fault = other,
                None => {
                    let remark = format!(
                        "The claims need {}, so the file now says so.",
                        self.assistant.session.settings()
                    );
                    return Ok(Saving { text: pinned, remark: Some(remark) });
                }
            }
        }
        let help = match with_locals.first().map(|file| file.display()) {
            Some(file) if with_locals == [target.path.clone()] => {
                format!(
                    "the session does not see the `local` declarations of `{file}`: `load {file}` makes them count"
                )
            }
            Some(file) => format!(
                "an import hides the `local` declarations of `{file}`: remove that word there, or add the session to it with `save! {file}`"
            ),
            None if target.is_extended => {
                format!("the session has {}: save it under a new name", self.assistant.session.settings())
            }
            None => format!(
                "the session has {}: `check` shows the claims that need other values",
                self.assistant.session.settings()
            ),
        };
        misuse(&format!("nothing is saved, because in `{}` {fault}", target.path.display()), &help)
    }

    /// Adds to the text of a loaded file. What reads after an import of a file may not read inside it:
    /// a label may come twice, or the imports form a cycle.
    fn extended_text(&self, target: &Target, old: Option<&[u8]>, added: &str) -> Result<String, Refusal> {
        let name = target.path.display();
        let mut sources = Sources::default();
        let Some(Ok(file)) = old.map(|bytes| sources.add("", bytes)) else {
            return misuse(&format!("`{name}` can no longer be read"), "choose another name");
        };
        let text =
            format!("{}{}{added}", sources.get(file).text.trim_end(), target.style.with_line_ends("\n\n"));
        let (read, sources) = read_as(target, &text, self.assistant.session.options.clone().without_claims());
        let Err(bad) = read else { return Ok(text) };
        let message: String = format!("the session cannot be added to `{name}`, which is left as it was");
        Err(Refusal::of_input(sources, bad).and(Refusal::new(message, "choose another name")))
    }

    /// Lists the files whose `local` declarations count in the session or in the saved file, but not in both.
    fn files_with_locals(&mut self, target: &Target) -> Result<Vec<PathBuf>, Refusal> {
        let Read { sources, .. } = self.assistant.session.read_kept()?;
        let has_locals = |path: &Path| {
            let mut files = sources.files().skip(1);
            let file = files.find(|&file| is_same_file(Path::new(&sources.get(file).name), path));
            // A file that can no longer be found may have some.
            file.is_none_or(|file| {
                parse_theory(&sources, file, &mut Tree::default()).declarations.iter().any(|it| it.is_local)
            })
        };
        let mut files = self.assistant.session.whole_files();
        let is_target_whole = files.iter().any(|file| is_same_file(file, &target.path));
        files.retain(|file| !is_same_file(file, &target.path));
        files.extend((target.is_extended && !is_target_whole).then(|| target.path.clone()));
        files.retain(|file| has_locals(file));
        Ok(files)
    }

    /// Says what `anml check` would find wrong with the last `count` written claims of a text.
    fn fault_in(&self, target: &Target, text: &str, count: usize) -> Option<String> {
        let options = Options { settings: Vec::new(), ..self.assistant.session.options.clone() };
        let theory = match read_as(target, text, options) {
            (Ok(theory), _) => theory,
            (Err(BadInput::Unreadable { message, .. }), _) => return Some(message),
            (Err(BadInput::Exhausted(limit)), _) => return Some(limit.message),
            (Err(BadInput::Errors(errors)), _) => {
                return errors.into_iter().next().map(|error| error.message);
            }
        };
        if let Some(inferred) = theory.session.inferred.first() {
            return Some(format!("`{}` would not be declared", inferred.name));
        }
        let written: Vec<&Claim> = theory.claims.iter().filter(|claim| !claim.is_default).collect();
        let assessor = Assessor::new(&theory, self.assistant.limits);
        let mut assessments = written.iter().rev().take(count).rev().map(|claim| assessor.check(claim));
        let broken = assessments.find(|assessment| !assessment.has_stated_verdict())?;
        Some(format!("`{}` would be {}", broken.claim.name, judgement(&broken)))
    }

    /// Writes the session's settings into a text, unless that changes nothing.
    fn pinned_text(&self, target: &Target, text: &str) -> Option<String> {
        let whole_files = self.assistant.session.whole_files();
        let (theory, sources) = read_as(target, text, self.assistant.session.options.clone());
        let pinning = Pinning {
            sources: &sources,
            settings: &self.assistant.session.options.settings,
            lemmas: &theory.ok()?.lemmas,
            whole_files: &whole_files,
            target: &target.path,
        };
        // A user's own file keeps its imports, and its line ends as they are.
        let pinned = match target.is_extended {
            true => pinning.text(false),
            false => target.style.with_line_ends(&pinning.text(true)),
        };
        (pinned != text).then_some(pinned)
    }
}

/// A file as `save` last wrote it.
pub struct Saved {
    path: PathBuf,
    bytes: Vec<u8>,
}

/// Reads a text as if it had been saved. Like a session, it may still lack a part of its protocol.
fn read_as(target: &Target, text: &str, options: Options<'_>) -> (Result<Theory, BadInput>, Sources) {
    let mut files = Snapshot::new(&Disk);
    files.insert(&target.path, text.as_bytes());
    let mut sources = Sources::default();
    let origin = Origin::File(target.path.clone());
    (read_session(&mut sources, &origin, &Options { files: &files, ..options }), sources)
}

fn count_claims(text: &str) -> usize {
    let mut sources = Sources::default();
    let file = sources.add_text("", text.to_owned());
    let is_claim = |declaration: &&Declaration| {
        matches!(declaration.kind, DeclarationKind::Statement(Statement::Theorem | Statement::Nontheorem, ..))
    };
    parse_theory(&sources, file, &mut Tree::default()).declarations.iter().filter(is_claim).count()
}
