//! Writes a session as a theory that `anml check` replays.

use std::io;
use std::path::{Path, PathBuf};

use anml_elaborate::{Inferred, Options, Origin, read_session};
use anml_syntax::Sources;
use anml_syntax::lines::split_lines;

use super::session::{DEFAULT_THEORY, Entry, Read, declarations};
use super::{Answered, Assistant, Halt, misuse, say};
use crate::errors::refuse_input;
use crate::files::{Snapshot, is_same_file, read_file, write_whole};

impl Assistant {
    /// The session as the text of the file `target`: with every name declared, and without an import
    /// of that file itself.
    pub(super) fn standalone_text(&mut self, target: &Path) -> Result<String, Halt> {
        let Read { theory, .. } = self.session.read_kept()?;
        let mut lines: Vec<String> = Vec::new();
        lines.extend(self.session.has_default.then(|| format!("import {DEFAULT_THEORY}")));
        let mut offset: usize = lines.first().map_or(0, |line| line.len() + 1);
        for Entry { text, file, .. } in &self.session.entries {
            let is_needed_here =
                |inferred: &&Inferred| (offset..=offset + text.len()).contains(&inferred.offset);
            lines
                .extend(declarations(&Vec::from_iter(theory.session.inferred.iter().filter(is_needed_here))));
            offset += text.len() + 1;
            match file {
                Some(file) if is_same_file(file, target) => {}
                Some(file) if file.is_relative() => {
                    lines.push(format!("import \"{}\"", way_to(file, target).display()))
                }
                _ => lines.push(text.clone()),
            }
        }
        for (name, value) in &self.session.options.settings {
            lines.push(format!("# This was proved with --set {name}={value}"));
        }
        for proof in &self.proofs {
            lines.extend(
                split_lines(&format!("Unfinished:\n{}", proof.theorem())).map(|line| format!("# {line}")),
            );
        }
        Ok(lines.into_iter().map(|line| line + "\n").collect())
    }

    pub(super) fn save(&mut self, path: &Path, may_replace: bool) -> Answered {
        let path: PathBuf = if path.extension().is_none() && !path.is_dir() {
            path.with_extension("anml")
        } else {
            path.to_owned()
        };
        let name: std::path::Display<'_> = path.display();
        let is_loaded = |entry: &Entry| entry.file.as_ref().is_some_and(|file| is_same_file(file, &path));
        let extends: bool = self.session.entries.iter().any(is_loaded);
        let is_own = |(saved, text): &(PathBuf, String)| {
            *saved == path && read_file(&path).is_ok_and(|now| now == text.as_bytes())
        };
        let may_replace: bool = may_replace || !extends && self.saved.as_ref().is_some_and(is_own);
        if path.symlink_metadata().is_ok() && !may_replace {
            let verb: &str = if extends { "adds to it" } else { "replaces it" };
            return misuse(
                &format!("`{name}` exists"),
                &format!("choose another name, or `save! {name}` {verb}"),
            );
        }
        let sources: Sources = self.session.read_kept()?.sources;
        if !extends
            && sources.files().skip(1).any(|file| is_same_file(Path::new(&sources.get(file).name), &path))
        {
            return misuse(&format!("the session imports `{name}`"), "choose another name");
        }
        let unwritable =
            |error: io::Error| misuse(&format!("cannot write `{name}`: {error}"), "check the path");
        let mut text: String = self.standalone_text(&path)?;
        if extends {
            let mut old: Sources = Sources::default();
            let Ok(Ok(file)) = read_file(&path).map(|bytes| old.add("", &bytes)) else {
                return misuse(&format!("`{name}` can no longer be read"), "choose another name");
            };
            text = format!("{}\n\n{text}", old.get(file).text.trim_end());
            self.require_readable(&path, &text)?;
        }
        write_whole(&path, text.as_bytes(), may_replace).or_else(unwritable)?;
        if extends {
            // What the session declared is now the file's.
            self.session.entries.retain(is_loaded);
            (self.session.has_default, self.session.files, self.closed) = Default::default();
        }
        let unfinished = self
            .proofs
            .iter()
            .map(|proof| format!("The proof of {} is unfinished, and is there as a comment.", proof.name));
        say([format!("Saved {name}.")].into_iter().chain(unfinished))?;
        self.saved = Some((path.clone(), text));
        Ok(())
    }

    /// What reads after an import of a file may not read inside it: a label may come twice, or the
    /// imports form a cycle.
    fn require_readable(&self, path: &Path, text: &str) -> Answered {
        let (mut sources, mut files): (Sources, Snapshot) = Default::default();
        files.insert(path, text.as_bytes());
        let origin: Origin = Origin::File(path.to_owned());
        let options = Options { files: &files, ..self.session.options.clone().without_claims() };
        let Err(bad) = read_session(&mut sources, &origin, &options) else {
            return Ok(());
        };
        refuse_input(&sources, &bad);
        misuse(
            &format!("the session cannot be added to `{}`, which is left as it was", path.display()),
            "choose another name",
        )
    }
}

/// From the folder of `target`, since an import is relative to its file.
fn way_to(file: &Path, target: &Path) -> PathBuf {
    let folder: &Path = target.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    match (file.canonicalize(), folder.canonicalize()) {
        (Ok(file), Ok(folder)) => pathdiff::diff_paths(&file, folder).unwrap_or(file),
        _ => file.to_owned(),
    }
}
