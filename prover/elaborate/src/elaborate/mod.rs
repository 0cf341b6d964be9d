//! From trees to a theory: names, sorts, expansion, and the reading of rules as a statechart.
//!
//! This module is trusted for what a claim says, though not for whether it is true.

mod acts;
mod blocks;
mod chart;
mod claims;
mod data;
mod declare;
mod expand;
mod formula;
mod hierarchy;
mod infer;
mod load;
mod meanings;
mod names;
mod notation;
mod program;
mod properties;
mod replies;
mod rules;
mod schemas;
mod scope;
mod scripts;
mod session;
mod sorts;
mod statechart;
mod statements;
mod system;
mod temporal;
mod variables;
mod words;

use std::collections::BTreeSet;

use anml_kernel::{Formula, Symbol, Terms};
use anml_syntax::tree::{ExprId, Tree};
use anml_syntax::{Diagnostic, FileId, Sources, Span, parse_formula};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::input::{BadInput, Options, Origin};
use crate::theory::{Caution, Theory};
use acts::Signature;
use data::{Data, Member};
use expand::Frame;
use formula::Mentions;
use load::{Item, Loader};
use names::{Family, Names};
use notation::Notes;
use rules::Rules;
use schemas::Placeholders;
use scope::Reference;
use scripts::Citable;
use session::Session;
use statechart::Compiled;
use system::System;

pub use names::built_in_names;
pub use session::read_session;

/// Reads a theory with its imports. Its own claims are kept, and theirs are not.
pub fn read_theory(
    sources: &mut Sources,
    origin: &Origin,
    options: &Options<'_>,
) -> Result<Theory, BadInput> {
    read_main(Loader::new(sources, options), origin, options)
}

fn read_main(mut loader: Loader<'_>, origin: &Origin, options: &Options<'_>) -> Result<Theory, BadInput> {
    let main: FileId =
        loader.load(origin, true).map_err(|(message, help)| BadInput::Unreadable { message, help })?;
    elaborate(loader, main, None, options)
}

/// Reads one formula as a theorem of the `imports`. Other names are inferred from their positions.
pub fn read_formula(
    sources: &mut Sources,
    text: &str,
    imports: &[Origin],
    options: &Options<'_>,
) -> Result<Theory, BadInput> {
    let refuse = |error: Diagnostic| BadInput::Errors(vec![error]);
    let mut loader: Loader<'_> = Loader::new(sources, options);
    let main: FileId = loader.sources.add("formula", text.as_bytes()).map_err(refuse)?;
    for import in imports {
        let file: FileId =
            loader.load(import, false).map_err(|(message, help)| BadInput::Unreadable { message, help })?;
        loader.items.push(Item::Import(main, file));
    }
    let formula: ExprId = parse_formula(loader.sources, main, &mut loader.tree).map_err(refuse)?;
    elaborate(loader, main, Some(Lone::Theorem(formula)), options)
}

/// Reads a theory with one claim in place of its own: that no run reaches a state where `target` holds.
pub fn read_target(
    sources: &mut Sources,
    origin: &Origin,
    target: &str,
    options: &Options<'_>,
) -> Result<Theory, BadInput> {
    let mut loader: Loader<'_> = Loader::new(sources, options);
    let file: FileId =
        loader.load(origin, true).map_err(|(message, help)| BadInput::Unreadable { message, help })?;
    let main: FileId = loader.sources.add_text("--to", target.to_owned());
    loader.items.push(Item::Import(main, file));
    let target: ExprId = parse_formula(loader.sources, main, &mut loader.tree)
        .map_err(|error| BadInput::Errors(vec![error]))?;
    elaborate(loader, main, Some(Lone::Target(target)), options)
}

/// A formula that takes the place of a theory's claims.
#[derive(Clone, Copy)]
enum Lone {
    Theorem(ExprId),
    Target(ExprId),
}

fn elaborate(
    loader: Loader<'_>,
    main: FileId,
    formula: Option<Lone>,
    options: &Options<'_>,
) -> Result<Theory, BadInput> {
    let mut errors: Vec<Diagnostic> = loader.errors;
    if !loader.lost_names {
        let mut elaborator: Elaborator<'_> = Elaborator::new(&loader.tree, loader.sources, options);
        elaborator.citable.imported = &loader.imported_claims;
        elaborator.session.main = loader.is_session.then_some(main);
        let has_script =
            |item: &Item| matches!(item, Item::Declaration(declaration) if declaration.script.is_some());
        elaborator.notes =
            (options.keeps_notation || loader.items.iter().any(has_script)).then(Notes::default);
        let theory: Option<Theory> = elaborator.theory(&loader.items, main, formula, errors.is_empty());
        errors.append(&mut elaborator.errors);
        if let (Some(theory), true) = (theory, errors.is_empty()) {
            return Ok(theory);
        }
    }
    errors.sort_by_key(|error| error.span);
    errors.dedup_by_key(|error| error.span);
    Err(BadInput::Errors(errors))
}

enum Fault {
    Error(Diagnostic),
    /// An error that a guard which is false can excuse.
    OutOfRange(Diagnostic),
    /// It follows from an error that has been reported.
    Reported,
}

type Elaborated<T> = Result<T, Fault>;

fn fail<T>(span: Span, message: impl Into<String>, help: impl Into<String>) -> Elaborated<T> {
    Err(Fault::Error(Diagnostic::new(span, message, help)))
}

struct Elaborator<'t> {
    tree: &'t Tree,
    sources: &'t Sources,
    options: &'t Options<'t>,
    terms: Terms,
    errors: Vec<Diagnostic>,

    names: Names,
    /// Where each name is declared, even if that has not been reached yet.
    declared_at: FxHashMap<&'t str, Span>,
    references: FxHashMap<ExprId, Reference>,
    agents: Vec<Box<str>>,
    families: Vec<Family>,
    parameters: Vec<String>,

    /// Messages and acts.
    signatures: IndexMap<&'t str, Signature<'t>>,
    /// Those whose FP or RE has an error, which has been reported.
    broken_acts: Vec<&'t str>,
    /// Actions that take any arguments.
    plain_actions: FxHashSet<Box<str>>,
    /// The agents, groups and numbers that actions name.
    named_data: FxHashMap<Symbol, Data>,
    /// Each formula that is an argument, without the nodes that only make it a name.
    plain_forms: FxHashMap<Formula, Formula>,
    /// Who performs a declared act, and who receives a message.
    performers: IndexSet<Symbol>,
    receivers: IndexSet<Symbol>,
    /// How many FPs and REs are being read, one inside another.
    citations: usize,
    placeholders: Placeholders,

    infers_names: bool,
    inferred_families: Vec<usize>,
    inferred_numbers: BTreeSet<Member>,

    frames: Vec<Frame>,
    spent: u64,
    /// How many expressions are being read, one inside another.
    depth: u32,
    is_verbatim: bool,
    mentions: Mentions,

    /// The first declaration of the protocol, if there is one.
    protocol_place: Option<Span>,
    rules: Rules,
    rules_are_read: bool,
    compiled: Option<Compiled>,

    /// Of the claim that is being read.
    cautions: Vec<Caution>,
    /// Some claim has mentioned `coherent`.
    names_coherence: bool,
    skipped: Vec<String>,

    notes: Option<Notes>,
    citable: Citable<'t>,
    session: Session,
    system: System<'t>,
}

impl<'t> Elaborator<'t> {
    fn new(tree: &'t Tree, sources: &'t Sources, options: &'t Options<'t>) -> Self {
        Self {
            tree,
            sources,
            options,
            terms: Terms::default(),
            errors: Vec::new(),
            names: Names::default(),
            declared_at: FxHashMap::default(),
            references: FxHashMap::default(),
            agents: Vec::new(),
            families: Vec::new(),
            parameters: Vec::new(),
            signatures: IndexMap::default(),
            broken_acts: Vec::default(),
            plain_actions: FxHashSet::default(),
            named_data: FxHashMap::default(),
            plain_forms: FxHashMap::default(),
            performers: IndexSet::default(),
            receivers: IndexSet::default(),
            citations: 0,
            placeholders: Placeholders::default(),
            infers_names: false,
            inferred_families: Vec::new(),
            inferred_numbers: BTreeSet::new(),
            frames: Vec::new(),
            spent: 0,
            depth: 0,
            is_verbatim: false,
            mentions: Mentions::default(),
            protocol_place: None,
            rules: Rules::default(),
            rules_are_read: false,
            compiled: None,
            cautions: Vec::default(),
            names_coherence: false,
            skipped: Vec::new(),
            notes: None,
            citable: Citable::default(),
            session: Session::default(),
            system: System::default(),
        }
    }

    fn is_exhausted(&self) -> bool {
        self.spent > self.options.max_expansion
    }

    /// Runs `work`, and reports its error. Past the expansion limit, nothing more is tried.
    fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Elaborated<T>) -> Option<T> {
        if self.is_exhausted() {
            return None;
        }
        self.mentions = Mentions::default();
        let result: Elaborated<T> = work(self);
        self.frames.clear();
        if let Err(Fault::Error(error) | Fault::OutOfRange(error)) = &result {
            self.errors.push(error.clone());
        }
        result.ok()
    }
}
