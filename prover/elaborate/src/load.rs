//! Parses a theory and its imports into one list of declarations.

use std::path::{Path, PathBuf};

use anml_syntax::tree::{Declaration, DeclarationKind, ExprId, Name, Tree};
use anml_syntax::{Diagnostic, FileId, Parsed, Sources, nearest, parse_formula, parse_theory};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::input::{BadInput, Options, Origin};

const MAX_IMPORT_DEPTH: usize = 64;

/// The text of a theory, parsed.
pub(crate) struct Loaded {
    pub(crate) tree: Tree,
    /// The declarations of an imported file stand before its import.
    pub(crate) items: Vec<Item>,
    pub(crate) main: FileId,
    /// The imports whose `local` declarations the main file sees.
    pub(crate) whole: FxHashSet<FileId>,
    pub(crate) errors: Vec<Diagnostic>,
    /// Some declaration of names could not be read, so every use of a name may be an error.
    pub(crate) lost_names: bool,
}

pub(crate) enum Item {
    Declaration(Declaration),
    Import(Import),
}

/// From here on, `importer` sees the names of `file`.
pub(crate) struct Import {
    pub(crate) importer: FileId,
    pub(crate) file: FileId,
    pub(crate) is_local: bool,
}

/// Why a file could not be read at all.
pub(crate) struct Unreadable {
    message: String,
    help: String,
}

impl From<Unreadable> for BadInput {
    fn from(Unreadable { message, help }: Unreadable) -> Self {
        Self::Unreadable { message, help }
    }
}

pub(crate) struct Loader<'a> {
    options: &'a Options<'a>,
    sources: &'a mut Sources,
    tree: Tree,
    items: Vec<Item>,
    whole: FxHashSet<FileId>,
    errors: Vec<Diagnostic>,
    lost_names: bool,
    files: FxHashMap<Origin, FileId>,
    /// The files whose imports are being read, outermost first.
    open: Vec<FileId>,
}

impl<'a> Loader<'a> {
    pub(crate) fn new(sources: &'a mut Sources, options: &'a Options<'a>) -> Self {
        Self {
            options,
            sources,
            tree: Tree::default(),
            items: Vec::new(),
            whole: FxHashSet::default(),
            errors: Vec::new(),
            lost_names: false,
            files: FxHashMap::default(),
            open: Vec::new(),
        }
    }

    pub(crate) fn finish(mut self, main: FileId) -> Loaded {
        for path in &self.options.whole_files {
            self.whole.extend(self.files.get(&Origin::File(self.options.files.identity(path))));
        }
        let Self { tree, items, whole, errors, lost_names, .. } = self;
        Loaded { tree, items, main, whole, errors, lost_names }
    }

    /// Adds a text that is one formula, and sees the names of `imports`.
    pub(crate) fn add_formula(
        &mut self,
        name: &str,
        text: &str,
        imports: &[FileId],
    ) -> Result<(FileId, ExprId), BadInput> {
        let refuse = |error: Diagnostic| BadInput::Errors(vec![error]);
        let importer: FileId = self.sources.add(name, text.as_bytes()).map_err(refuse)?;
        self.items
            .extend(imports.iter().map(|&file| Item::Import(Import { importer, file, is_local: false })));
        let formula: ExprId = parse_formula(self.sources, importer, &mut self.tree).map_err(refuse)?;
        Ok((importer, formula))
    }

    pub(crate) fn count_whole(&mut self, file: FileId) {
        self.whole.insert(file);
    }

    /// Adds a file, unless it has been added already. Errors in its text do not make this fail.
    pub(crate) fn load(&mut self, origin: &Origin) -> Result<FileId, Unreadable> {
        let identity: Origin = match origin {
            Origin::File(path) => Origin::File(self.options.files.identity(path)),
            other => other.clone(),
        };
        if let Some(&file) = self.files.get(&identity) {
            return self.refuse_cycle(file).map(|()| file);
        }
        let added: Result<FileId, Diagnostic> = match origin {
            Origin::File(path) => self.sources.add(&path.to_string_lossy(), &self.read(path)?),
            Origin::Standard(name) => self.sources.add(name, self.standard(name)?.as_bytes()),
            Origin::Text { name, text } => self.sources.add(name, text.as_bytes()),
        };
        let file: FileId = added.as_ref().map_or_else(|error| error.span.file, |&file| file);
        self.files.insert(identity, file);
        let parsed: Parsed = match added {
            Ok(_) => parse_theory(self.sources, file, &mut self.tree),
            Err(error) => Parsed { declarations: Vec::new(), errors: vec![error], lost_names: true },
        };
        self.errors.extend(parsed.errors);
        self.lost_names |= parsed.lost_names;
        self.open.push(file);
        for declaration in parsed.declarations {
            match &declaration.kind {
                DeclarationKind::ImportStandard(name) => {
                    self.import(name, &Origin::Standard(name.text.to_string()), declaration.is_local);
                }
                DeclarationKind::ImportFile(path) => {
                    let folder: PathBuf = match origin {
                        Origin::File(importer) => importer.with_file_name(""),
                        _ => PathBuf::new(),
                    };
                    self.import(path, &Origin::File(folder.join(&*path.text)), declaration.is_local);
                }
                _ => self.items.push(Item::Declaration(declaration)),
            }
        }
        self.open.pop();
        Ok(file)
    }

    fn read(&self, path: &Path) -> Result<Vec<u8>, Unreadable> {
        self.options.files.read(path).map_err(|error| Unreadable {
            message: format!("cannot read `{}`: {error}", path.display()),
            help: "check the path".to_owned(),
        })
    }

    fn standard(&self, wanted: &str) -> Result<&'a str, Unreadable> {
        let library = self.options.library;
        if let Some(&(_, text)) = library.iter().find(|&&(name, _)| name == wanted) {
            return Ok(text);
        }
        let names: Vec<&str> = library.iter().map(|&(name, _)| name).collect();
        let help: String = match nearest(wanted, names.iter().copied()) {
            Some(other) => format!("did you mean `{other}`?"),
            None => format!(
                "the standard theories are {}; a file is imported as `import \"{wanted}.anml\"`",
                names.join(", ")
            ),
        };
        Err(Unreadable { message: format!("there is no standard theory `{wanted}`"), help })
    }

    fn refuse_cycle(&self, file: FileId) -> Result<(), Unreadable> {
        let Some(first) = self.open.iter().position(|&open| open == file) else { return Ok(()) };
        let names: Vec<&str> =
            self.open[first..].iter().chain([&file]).map(|&open| &*self.sources.get(open).name).collect();
        Err(Unreadable {
            message: format!("the imports form a cycle: {}", names.join(" → ")),
            help: "move what they share into a file of its own".to_owned(),
        })
    }

    fn import(&mut self, written: &Name, origin: &Origin, is_local: bool) {
        let loaded: Result<FileId, Unreadable> = if self.open.len() > MAX_IMPORT_DEPTH {
            Err(Unreadable {
                message: format!("this passes the limit of {MAX_IMPORT_DEPTH} on the depth of imports"),
                help: "import the files side by side".to_owned(),
            })
        } else {
            self.load(origin)
        };
        match loaded {
            Ok(file) => self.items.push(Item::Import(Import { importer: written.span.file, file, is_local })),
            Err(Unreadable { message, help }) => {
                self.errors.push(Diagnostic::new(written.span, message, help));
                self.lost_names = true;
            }
        }
    }
}
