//! A Scribble file with the modules that it imports, and which protocol a `do` names.

use std::path::{Path, PathBuf};

use anml_elaborate::FileSource;
use anml_syntax::tree::Name;
use anml_syntax::{Diagnostic, FileId, Sources};
use indexmap::IndexMap;

use super::parser::{Import, Module, Protocol, parse};
use crate::import::limits::require_parts;
use crate::import::name_errors::{require_distinct, undeclared};

/// By their names. The first is the one that was asked for. One that cannot be read is an error only if it is used.
pub(super) struct Modules(IndexMap<Box<str>, Result<Module, Diagnostic>>);

#[derive(Clone, Copy)]
pub(super) struct Found<'a> {
    pub(super) module: &'a Module,
    pub(super) protocol: &'a Protocol,
}

fn read(sources: &Sources, file: FileId) -> Result<Module, Diagnostic> {
    let module: Module = parse(sources, file)?;
    require_distinct(module.protocols.iter().map(|it| &it.name), "protocol").map(|()| module)
}

/// The module `a.b.C` is the file `a/b/C.scr` under the same root as its importer, or else `C.scr` beside that.
fn paths(importer: &Path, importer_name: &str, wanted: &str) -> [PathBuf; 2] {
    let folder: PathBuf = importer.with_file_name("");
    let root: PathBuf = folder.iter().chain(importer_name.matches('.').map(|_| "..".as_ref())).collect();
    let file: PathBuf = PathBuf::from_iter(wanted.split('.')).with_extension("scr");
    [root.join(&file), folder.join(file.file_name().unwrap_or_default())]
}

impl Modules {
    pub(super) fn load(
        sources: &mut Sources,
        file: FileId,
        files: &dyn FileSource,
    ) -> Result<Self, Diagnostic> {
        let main: Module = read(sources, file)?;
        let (mut modules, mut next): (Self, usize) =
            (Self(IndexMap::from([(main.name.clone(), Ok(main))])), 0);
        while let Some((name, module)) = modules.0.get_index(next) {
            let mut wanted: Vec<(Name, [PathBuf; 2])> = Vec::new();
            for Module { file, imports, .. } in module.iter() {
                let importer: &Path = Path::new(&sources.get(*file).name);
                wanted.extend(
                    imports.iter().map(|it| (it.module.clone(), paths(importer, name, &it.module.text))),
                );
            }
            for (name, paths) in wanted {
                require_parts(modules.0.len(), name.span)?;
                modules.0.entry(name.text.clone()).or_insert_with(|| load_one(&name, &paths, sources, files));
            }
            next += 1;
        }
        Ok(modules)
    }

    pub(super) fn main(&self) -> &Module {
        self.0[0].as_ref().expect("the main module has been read")
    }

    pub(super) fn find<'a>(&'a self, from: &'a Module, name: &Name) -> Result<Found<'a>, Diagnostic> {
        let (prefix, own): (&str, &str) = name.text.rsplit_once('.').unwrap_or(("", &name.text));
        let is_named = |module: &str| module == prefix || module.rsplit('.').next() == Some(prefix);
        let is_wanted = |Import { module, alias }: &&Import| {
            is_named(&module.text) || alias.as_ref().is_some_and(|alias| *alias.text == *prefix)
        };
        let module: &Module = match from.imports.iter().find(is_wanted) {
            Some(import) => self.0[&import.module.text].as_ref().map_err(Diagnostic::clone)?,
            None if prefix.is_empty() || is_named(&from.name) => from,
            None => {
                let message: String = format!("this file does not import a module `{prefix}`");
                return Err(Diagnostic::new(name.span, message, format!("add `import {prefix};`")));
            }
        };
        match module.protocols.iter().find(|it| *it.name.text == *own) {
            Some(protocol) => Ok(Found { module, protocol }),
            None => Err(undeclared(name, "protocol", module.protocols.iter().map(|it| &*it.name.text))),
        }
    }
}

fn load_one(
    name: &Name,
    paths: &[PathBuf; 2],
    sources: &mut Sources,
    files: &dyn FileSource,
) -> Result<Module, Diagnostic> {
    let Some((path, bytes)) = paths.iter().find_map(|path| Some((path, files.read(path).ok()?))) else {
        let help: String = format!("put it at `{}`, or at `{}`", paths[0].display(), paths[1].display());
        return Err(Diagnostic::new(name.span, format!("the module `{}` cannot be read", name.text), help));
    };
    let file: FileId = sources.add(&path.to_string_lossy(), &bytes)?;
    let module: Module = read(sources, file)?;
    if module.name != name.text {
        let message: String =
            format!("`{}` is the module `{}`, and not `{}`", path.display(), module.name, name.text);
        return Err(Diagnostic::new(name.span, message, "give both the same name"));
    }
    Ok(module)
}
