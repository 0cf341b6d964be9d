//! Parses a theory and its imports into one list of declarations.

use std::path::{Path, PathBuf};

use anml_syntax::tree::{self, Declaration, DeclarationKind, ExprId, Name, Tree};
use anml_syntax::{
    ALIAS_SEPARATOR, Diagnostic, FileId, Parsed, Sources, nearest, parse_formula, parse_theory,
};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::input::{BadInput, Options, Origin};

const MAX_IMPORT_DEPTH: usize = 64;

/// Each alias has its own copy of a file and of its imports, so a chain of them can double at every step.
const MAX_ALIASED_FILES: usize = 1000;

/// The text of a theory, parsed.
pub(crate) struct Loaded {
    pub(crate) tree: Tree,
    /// The declarations of an imported file stand before its import.
    pub(crate) items: Vec<Item>,
    pub(crate) main: FileId,
    /// The imports whose `local` declarations the main file sees.
    pub(crate) whole: FxHashSet<FileId>,
    /// What stands before the names of each file that is imported under an alias, as in `bis/`. The names that
    /// such a file declares have it already.
    pub(crate) prefixes: FxHashMap<FileId, Box<str>>,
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
    prefixes: FxHashMap<FileId, Box<str>>,
    /// Each file by its origin and its prefix.
    files: FxHashMap<(Origin, Box<str>), FileId>,
    /// The files whose imports are being read, outermost first.
    open: IndexMap<Origin, FileId>,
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
            prefixes: FxHashMap::default(),
            open: IndexMap::new(),
        }
    }

    pub(crate) fn finish(mut self, main: FileId) -> Loaded {
        for path in &self.options.whole_files {
            self.whole.extend(self.files.get(&(Origin::File(self.options.files.identity(path)), "".into())));
        }
        let Self { tree, items, whole, prefixes, errors, lost_names, .. } = self;
        Loaded { tree, items, main, whole, prefixes, errors, lost_names }
    }

    /// Adds a text that is one formula, and sees the names of `imports`.
    pub(crate) fn add_formula(
        &mut self,
        name: &str,
        text: &str,
        imports: &[FileId],
    ) -> Result<(FileId, ExprId), BadInput> {
        let importer: FileId = self.sources.add(name, text.as_bytes())?;
        self.items
            .extend(imports.iter().map(|&file| Item::Import(Import { importer, file, is_local: false })));
        let formula: ExprId = parse_formula(self.sources, importer, &mut self.tree)?;
        Ok((importer, formula))
    }

    pub(crate) fn count_whole(&mut self, file: FileId) {
        self.whole.insert(file);
    }

    /// Adds a file, unless it has been added already. Errors in its text do not make this fail.
    pub(crate) fn load(&mut self, origin: &Origin) -> Result<FileId, Unreadable> {
        self.load_under(origin, "")
    }

    fn load_under(&mut self, origin: &Origin, prefix: &str) -> Result<FileId, Unreadable> {
        let identity: Origin = match origin {
            Origin::File(path) => Origin::File(self.options.files.identity(path)),
            other => other.clone(),
        };
        self.refuse_cycle(&identity)?;
        if let Some(&file) = self.files.get(&(identity.clone(), prefix.into())) {
            return Ok(file);
        }
        let added: Result<FileId, Diagnostic> = match origin {
            Origin::File(path) => self.sources.add(&path.to_string_lossy(), &self.read(path)?),
            Origin::Standard(name) => self.sources.add(name, self.standard(name)?.as_bytes()),
            Origin::Text { name, text } => self.sources.add(name, text.as_bytes()),
        };
        let file: FileId = added.as_ref().map_or_else(|error| error.span.file, |&file| file);
        self.files.insert((identity.clone(), prefix.into()), file);
        self.prefixes.extend((!prefix.is_empty()).then(|| (file, prefix.into())));
        let parsed: Parsed = match added {
            Ok(_) => parse_theory(self.sources, file, &mut self.tree),
            Err(error) => Parsed { declarations: Vec::new(), errors: vec![error], lost_names: true },
        };
        self.errors.extend(parsed.errors);
        self.lost_names |= parsed.lost_names;
        self.open.insert(identity, file);
        for mut declaration in parsed.declarations {
            if let DeclarationKind::Import(import) = &declaration.kind {
                self.import(import, origin, prefix, declaration.is_local);
                continue;
            }
            self.errors.extend(declaration.names().into_iter().filter_map(refuse_separator));
            declaration.add_prefix(prefix);
            self.items.push(Item::Declaration(declaration));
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

    fn refuse_cycle(&self, identity: &Origin) -> Result<(), Unreadable> {
        let Some(first) = self.open.get_index_of(identity) else { return Ok(()) };
        let cycle = self.open[first..].values().chain([&self.open[first]]);
        let names: Vec<&str> = cycle.map(|&open| &*self.sources.get(open).name).collect();
        Err(Unreadable {
            message: format!("the imports form a cycle: {}", names.join(" → ")),
            help: "move what they share into a file of its own".to_owned(),
        })
    }

    /// `prefix` is that of the `importer`.
    fn import(&mut self, import: &tree::Import, importer: &Origin, prefix: &str, is_local: bool) {
        let written: &Name = &import.name;
        let origin: Origin = match (import.is_file, importer) {
            (false, _) => Origin::Standard(written.text.to_string()),
            (true, Origin::File(importer)) => Origin::File(importer.with_file_name("").join(&*written.text)),
            (true, _) => Origin::File(PathBuf::from(&*written.text)),
        };
        self.errors.extend(import.alias.iter().filter_map(refuse_separator));
        let prefix: String = match &import.alias {
            Some(alias) => format!("{prefix}{}{ALIAS_SEPARATOR}", alias.text),
            None => prefix.to_owned(),
        };
        let loaded: Result<FileId, Unreadable> = if self.open.len() > MAX_IMPORT_DEPTH {
            Err(Unreadable {
                message: format!("this passes the limit of {MAX_IMPORT_DEPTH} on the depth of imports"),
                help: "import the files side by side".to_owned(),
            })
        } else if !prefix.is_empty() && self.prefixes.len() >= MAX_ALIASED_FILES {
            Err(Unreadable {
                message: format!(
                    "this passes the limit of {MAX_ALIASED_FILES} files that are imported under an alias"
                ),
                help: "import what they share without `as`".to_owned(),
            })
        } else {
            self.load_under(&origin, &prefix)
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

pub(crate) fn refuse_separator(name: &Name) -> Option<Diagnostic> {
    let message = format!("only `import … as` makes a name with `{ALIAS_SEPARATOR}`");
    name.text.contains(ALIAS_SEPARATOR).then(|| Diagnostic::new(name.span, message, "use a hyphen here"))
}
