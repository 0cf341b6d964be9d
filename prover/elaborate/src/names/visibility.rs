//! Which declarations a file sees.
//!
//! A file sees its own declarations, and those of its imports that are not `local`. A `local`
//! import is not passed on. The main file also sees what is `local` in a file that counts whole.

use anml_syntax::{FileId, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::load::{Import, Item, Loaded};

/// Where something is declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub(crate) span: Span,
    pub(crate) is_local: bool,
}

type Files = FxHashSet<FileId>;

#[derive(Debug, Default)]
struct Imports {
    /// For each file, those that it imports, directly or not.
    seen: FxHashMap<FileId, Files>,
    /// For each file, those of its imports that it passes on.
    passed_on: FxHashMap<FileId, Files>,
}

#[derive(Debug)]
pub(crate) struct Visibility {
    main: FileId,
    whole: Files,
    /// The imports that stand before the declaration that is being read.
    so_far: Imports,
    in_the_end: Imports,
}

impl Visibility {
    pub(crate) fn new(loaded: &Loaded) -> Self {
        let mut visibility = Self {
            main: loaded.main,
            whole: loaded.whole.clone(),
            so_far: Imports::default(),
            in_the_end: Imports::default(),
        };
        for item in &loaded.items {
            if let Item::Import(import) = item {
                visibility.import(import);
            }
        }
        visibility.in_the_end = std::mem::take(&mut visibility.so_far);
        visibility
    }

    pub(crate) fn import(&mut self, import: &Import) {
        let is_whole = self.is_whole_to(import.importer, import.file);
        let Imports { seen, passed_on } = &mut self.so_far;
        let further = if is_whole { seen.get(&import.file) } else { passed_on.get(&import.file) };
        let files: Files = further.into_iter().flatten().copied().chain([import.file]).collect();
        if !import.is_local {
            passed_on.entry(import.importer).or_default().extend(&files);
        }
        seen.entry(import.importer).or_default().extend(files);
    }

    fn is_whole_to(&self, reader: FileId, file: FileId) -> bool {
        reader == self.main && self.whole.contains(&file)
    }

    fn sees_by(&self, imports: &Imports, reader: FileId, place: Place) -> bool {
        let file: FileId = place.span.file;
        file == reader
            || imports.seen.get(&reader).is_some_and(|seen| seen.contains(&file))
                && (!place.is_local || self.is_whole_to(reader, file))
    }

    pub(crate) fn sees(&self, reader: FileId, place: Place) -> bool {
        self.sees_by(&self.so_far, reader, place)
    }

    /// Whether the declaration at `place` is a part of the main file's theory.
    pub(crate) fn applies(&self, place: Place) -> bool {
        self.sees_by(&self.in_the_end, self.main, place)
    }

    /// Whether some file comes to see both places. Only then must a name mean the same at both.
    pub(crate) fn meet(&self, one: Place, other: Place) -> bool {
        let mut readers = [one.span.file, self.main].into_iter().chain(self.in_the_end.seen.keys().copied());
        readers.any(|reader| [one, other].iter().all(|&place| self.sees_by(&self.in_the_end, reader, place)))
    }
}
