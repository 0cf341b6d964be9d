//! Hover, definitions, completion and the outline. They work on a text with errors too.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use anml_elaborate::{Options, Origin, built_in_names};
use anml_prover::Limits;
use anml_syntax::lines::split_lines;
use anml_syntax::script::Verb;
use anml_syntax::tree::{Declaration, DeclarationKind, Name, Statement};
use anml_syntax::typing::{keywords, name_at};
use anml_syntax::{Source, Span};
use anml_workbench::document::Document;
use anml_workbench::files::{imported_by, origin_of};
use anml_workbench::library::THEORIES;
use gen_lsp_types::{
    CompletionItem, Contents, DocumentSymbol, Hover, Location, MarkupContent, MarkupKind, SymbolKind,
    TextDocumentPositionParams as Place, Uri,
};
use indexmap::IndexMap;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::checker::Checker;
use super::client::Client;
use super::places::{offset, range};
use super::workspace::Workspace;
use crate::files::Disk;
use crate::writing::{IfPresent, write_whole};

/// The editor waits for the goal at a tactic.
const HOVER_TIME: Duration = Duration::from_secs(2);

pub struct Navigator {
    limits: Limits,
    /// Has copies of the standard theories, for the editor to open.
    standard: TempDir,
}

/// With the offset of the place.
fn read(workspace: &Workspace, place: &Place) -> Option<(Document, usize)> {
    let document = workspace.read(&place.text_document.uri, Options::default().without_claims())?;
    let at: usize = offset(document.sources.get(document.main), place.position);
    Some((document, at))
}

/// The document's own come first.
fn all_declarations(document: &Document) -> impl Iterator<Item = Declaration> {
    let is_seen = |declaration: &Declaration| declaration.span.file == document.main || !declaration.is_local;
    document.sources.files().flat_map(|file| document.declarations(file)).filter(is_seen)
}

/// The span of the name at `at` where it is declared, and that of its declaration.
fn declared(document: &Document, at: usize) -> Option<(Span, Span)> {
    let name: String = name_at(&document.sources.get(document.main).text, at)?;
    let in_declaration = |declaration: Declaration| {
        Some((declaration.names().into_iter().find(|known| *known.text == name)?.span, declaration.span))
    };
    let is_claim = |declaration: &Declaration| matches!(declaration.kind, DeclarationKind::Statement(..));
    let (labelled, others): (Vec<Declaration>, Vec<Declaration>) =
        all_declarations(document).partition(is_claim);
    others.into_iter().chain(labelled).find_map(in_declaration)
}

impl Navigator {
    pub fn new(limits: Limits) -> io::Result<Self> {
        Ok(Self {
            limits: Limits { time: limits.time.min(HOVER_TIME), ..limits },
            standard: tempfile::Builder::new().prefix("anml-").tempdir()?,
        })
    }

    /// The goal at a tactic, or else a claim's verdict, or else a name's declaration.
    pub fn hover(
        &self,
        workspace: &Workspace,
        checker: &Checker,
        client: &Client,
        place: &Place,
    ) -> Option<Hover> {
        let (document, at): (Document, usize) = read(workspace, place)?;
        let lines: Vec<String> = self
            .goals(workspace, place, &document, at)
            .or_else(|| checker.verdict_at(&place.text_document.uri, place.position))
            .or_else(|| {
                Some(document.sources.text(declared(&document, at)?.1).lines().map(str::to_owned).collect())
            })?;
        // Nothing in an indented block is markup.
        let (kind, indent): (MarkupKind, &str) =
            if client.shows_markdown { (MarkupKind::Markdown, "    ") } else { (MarkupKind::PlainText, "") };
        let value: String =
            lines.iter().flat_map(|line| split_lines(line)).map(|line| format!("{indent}{line}\n")).collect();
        Some(Hover { contents: Contents::MarkupContent(MarkupContent { kind, value }), range: None })
    }

    fn goals(
        &self,
        workspace: &Workspace,
        place: &Place,
        document: &Document,
        at: usize,
    ) -> Option<Vec<String>> {
        let holds_it = |declaration: &Declaration| {
            declaration.script.as_ref().is_some_and(|script| script.span.range().contains(&at))
        };
        let theorem: Declaration = document.declarations(document.main).into_iter().find(holds_it)?;
        let name: String = theorem
            .names()
            .first()
            .map_or_else(|| document.sources.line(theorem.span).to_string(), |label| label.text.to_string());
        let theory = workspace
            .read(&place.text_document.uri, Options { only: vec![name], ..Options::default() })?
            .theory
            .ok()?;
        theory.claims.iter().find_map(|claim| anml_prover::tactic::goals_at(&theory, claim, at, self.limits))
    }

    pub fn definition(&self, workspace: &Workspace, place: &Place) -> Option<Location> {
        let (document, at): (Document, usize) = read(workspace, place)?;
        let span = document
            .declarations(document.main)
            .iter()
            .filter(|declaration| declaration.span.range().contains(&at))
            .find_map(|declaration| {
                Some(Span::new(imported_by(&document.sources, declaration, &Disk)?, 0..0))
            })
            .or_else(|| Some(declared(&document, at)?.0))?;
        let uri: Uri = if span.file == document.main {
            place.text_document.uri.clone()
        } else {
            self.uri_of(document.sources.get(span.file))?
        };
        Some(Location { uri, range: range(&document.sources, span) })
    }

    fn uri_of(&self, source: &Source) -> Option<Uri> {
        let mut path = PathBuf::from(&source.name);
        if matches!(origin_of(source), Origin::Standard(_)) {
            path = self.standard.path().join(path.with_extension("anml"));
            write_whole(&path, source.text.as_bytes(), IfPresent::Replace).ok()?;
        }
        Uri::from_file_path(path.canonicalize().unwrap_or(path)).ok()
    }
}

pub fn completions(workspace: &Workspace, place: &Place) -> Option<Vec<CompletionItem>> {
    let (document, at): (Document, usize) = read(workspace, place)?;
    let source = document.sources.get(document.main);
    let mut words: IndexMap<String, &str> = IndexMap::new();
    if source.text[source.line_range(source.line(at)).start..at].trim_start().starts_with("import ") {
        words.extend(THEORIES.iter().map(|theory| (theory.0.to_owned(), "standard theory")));
    } else {
        words.extend(keywords().map(|word| (word.to_owned(), "keyword")));
        words.extend(built_in_names().map(|word| (word.to_owned(), "built in")));
        words.extend(Verb::names().map(|word| (word.to_owned(), "tactic")));
        for declaration in all_declarations(&document) {
            let keyword: &str = keyword_of(&document, &declaration);
            words.extend(declaration.names().into_iter().map(|name| (name.text.to_string(), keyword)));
        }
    }
    Some(
        words
            .into_iter()
            .map(|(label, detail)| CompletionItem {
                label,
                detail: Some(detail.to_owned()),
                ..CompletionItem::default()
            })
            .collect(),
    )
}

fn keyword_of<'a>(document: &'a Document, declaration: &Declaration) -> &'a str {
    document
        .sources
        .text(declaration.span)
        .split_whitespace()
        .nth(usize::from(declaration.is_local))
        .unwrap_or_default()
}

pub fn outline(workspace: &Workspace, client: &Client, uri: &Uri) -> Option<Vec<Value>> {
    let document = workspace.read(uri, Options::default().without_claims())?;
    let mut symbols: Vec<Value> = Vec::new();
    for declaration in document.declarations(document.main) {
        let kind: SymbolKind = match declaration.kind {
            DeclarationKind::Statement(Statement::Theorem | Statement::Nontheorem, ..) => {
                SymbolKind::Function
            }
            DeclarationKind::Statement(..) | DeclarationKind::Schema { .. } | DeclarationKind::Frame(_) => {
                SymbolKind::Property
            }
            DeclarationKind::Agents(_) | DeclarationKind::Agent(_) => SymbolKind::Object,
            DeclarationKind::Actions(_) | DeclarationKind::Act(_) => SymbolKind::Event,
            DeclarationKind::Param(..) | DeclarationKind::Define { .. } => SymbolKind::Constant,
            DeclarationKind::Atoms(_) | DeclarationKind::States(_) => SymbolKind::Variable,
            _ => continue,
        };
        let whole: Span = declaration.with_script();
        let mut names: Vec<Name> = declaration.names().into_iter().cloned().collect();
        let first_line: &str = split_lines(document.sources.text(whole)).next().unwrap_or_default();
        if names.is_empty() || matches!(declaration.kind, DeclarationKind::Agent(_)) {
            names = vec![Name {
                text: first_line.chars().take(60).collect::<String>().into(),
                span: declaration.span,
            }];
        }
        symbols.extend(names.into_iter().map(|name| {
            let keyword: Option<String> = Some(keyword_of(&document, &declaration).to_owned());
            let [whole, selected] = [whole, name.span].map(|span| range(&document.sources, span));
            let kind: SymbolKind = client.symbol_kind(kind);
            if client.takes_nested_symbols {
                json!(DocumentSymbol::new(name.text.into(), keyword, kind, None, None, whole, selected, None))
            } else {
                let location = Location { uri: uri.clone(), range: whole };
                json!({"name": &*name.text, "kind": kind, "location": location})
            }
        }));
    }
    Some(symbols)
}
