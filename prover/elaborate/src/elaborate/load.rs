//! Reads a theory and its imports into one list of declarations.

use std::io;
use std::path::{Path, PathBuf};

use anml_syntax::tree::{Declaration, DeclarationKind, Name, Statement, Tree};
use anml_syntax::{Diagnostic, FileId, Parsed, Sources, nearest, parse_theory};
use rustc_hash::FxHashMap;

use crate::input::{FileSource, Library, Options, Origin};

const MAX_IMPORT_DEPTH: usize = 64;

pub(super) enum Item {
    Declaration(Declaration),
    /// From here on, the first file sees the names of the second.
    Import(FileId, FileId),
}

pub(super) struct Loader<'a> {
    library: Library<'a>,
    pub(super) sources: &'a mut Sources,
    pub(super) tree: Tree,
    /// An import's declarations stand before it.
    pub(super) items: Vec<Item>,
    pub(super) imported_claims: Vec<Declaration>,
    pub(super) is_session: bool,
    files: &'a dyn FileSource,
    pub(super) errors: Vec<Diagnostic>,
    /// Some declaration of names could not be read.
    pub(super) lost_names: bool,
    loaded: FxHashMap<Origin, FileId>,
    /// The files whose imports are being read, outermost first.
    open: Vec<FileId>,
}

impl<'a> Loader<'a> {
    pub(super) fn new(sources: &'a mut Sources, options: &Options<'a>) -> Self {
        let (items, errors, open) = Default::default();
        Self {
            library: options.library,
            sources,
            tree: Tree::default(),
            items,
            imported_claims: Vec::new(),
            is_session: false,
            files: options.files,
            errors,
            lost_names: false,
            loaded: FxHashMap::default(),
            open,
        }
    }

    /// Only the main file keeps its claims and its `local` declarations. Fails, with a message and
    /// a fix, only if `origin` itself cannot be read.
    pub(super) fn load(&mut self, origin: &Origin, is_main: bool) -> Result<FileId, (String, String)> {
        let unreadable = |path: &Path, error: io::Error| {
            (format!("cannot read `{}`: {error}", path.display()), "check the path".to_owned())
        };
        let identity: Origin = match origin {
            Origin::File(path) => Origin::File(self.files.identity(path)),
            other => other.clone(),
        };
        if let Some(&file) = self.loaded.get(&identity) {
            return self.refuse_cycle(file);
        }
        let added: Result<FileId, Diagnostic> = match origin {
            Origin::File(path) => {
                let bytes = self.files.read(path).map_err(|error| unreadable(path, error))?;
                self.sources.add(&path.to_string_lossy(), &bytes)
            }
            Origin::Standard(name) => self.sources.add(name, self.standard(name)?.as_bytes()),
            Origin::Text { name, text } => self.sources.add(name, text.as_bytes()),
        };
        let file: FileId = added.as_ref().map_or_else(|error| error.span.file, |&file| file);
        self.loaded.insert(identity, file);
        let parsed: Parsed = match added {
            Ok(_) => parse_theory(self.sources, file, &mut self.tree),
            Err(error) => Parsed { declarations: Vec::new(), errors: vec![error], lost_names: true },
        };
        self.errors.extend(parsed.errors);
        self.lost_names |= parsed.lost_names;
        self.open.push(file);
        for declaration in parsed.declarations {
            match (&declaration.kind, origin) {
                (DeclarationKind::Statement(Statement::Theorem | Statement::Nontheorem, ..), _)
                    if !is_main =>
                {
                    self.imported_claims.push(declaration)
                }
                _ if declaration.is_local && !is_main => {}
                (DeclarationKind::ImportStandard(name), _) => {
                    self.import(name, &Origin::Standard(name.text.to_string()))
                }
                (DeclarationKind::ImportFile(path), Origin::File(importer)) => {
                    self.import(path, &Origin::File(importer.with_file_name("").join(&*path.text)));
                }
                (DeclarationKind::ImportFile(path), _) => {
                    self.import(path, &Origin::File(PathBuf::from(&*path.text)))
                }
                _ => self.items.push(Item::Declaration(declaration)),
            }
        }
        self.open.pop();
        Ok(file)
    }

    fn standard(&self, name: &str) -> Result<&'a str, (String, String)> {
        let names = self.library.iter().map(|theory| theory.0);
        self.library.iter().find(|theory| theory.0 == name).map(|theory| theory.1).ok_or_else(|| {
            let help: String = match nearest(name, names.clone()) {
                Some(other) => format!("did you mean `{other}`?"),
                None => format!(
                    "the standard theories are {}; a file is imported as `import \"{name}.anml\"`",
                    names.collect::<Vec<&str>>().join(", ")
                ),
            };
            (format!("there is no standard theory `{name}`"), help)
        })
    }

    fn refuse_cycle(&self, file: FileId) -> Result<FileId, (String, String)> {
        let Some(first) = self.open.iter().position(|&open| open == file) else { return Ok(file) };
        let names: Vec<&str> =
            self.open[first..].iter().chain([&file]).map(|&open| &*self.sources.get(open).name).collect();
        Err((
            format!("the imports form a cycle: {}", names.join(" → ")),
            "move what they share into a file of its own".to_owned(),
        ))
    }

    fn import(&mut self, written: &Name, origin: &Origin) {
        let loaded: Result<FileId, (String, String)> = if self.open.len() > MAX_IMPORT_DEPTH {
            Err((
                format!("this passes the limit of {MAX_IMPORT_DEPTH} on the depth of imports"),
                "import the files side by side".to_owned(),
            ))
        } else {
            self.load(origin, false)
        };
        match loaded {
            Ok(file) => self.items.push(Item::Import(written.span.file, file)),
            Err((message, help)) => {
                self.errors.push(Diagnostic::new(written.span, message, help));
                self.lost_names = true;
            }
        }
    }
}
