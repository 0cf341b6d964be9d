//! Checks the open documents in the background, and starts again at each edit.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anml_elaborate::{Options, Theory};
use anml_prover::Limits;
use anml_syntax::tree::{Declaration, DeclarationKind, Statement};
use anml_workbench::report::text::warning_line;
use anml_workbench::status::{Assessor, Status};
use gen_lsp_types::{
    Diagnostic, DiagnosticSeverity as Severity, Position, PublishDiagnosticsParams, Range, Uri,
};
use indexmap::IndexSet;
use lsp_server::{Message, Notification};

use super::diagnostics::{diagnostic, errors, severity, verdict_diagnostics, verdict_lines};
use super::places::range;
use super::workspace::{Reading, Workspace};

/// Each publication repeats the earlier ones, so past this many, verdicts are published in batches.
const UNBATCHED: usize = 100;
const BATCH: Duration = Duration::from_millis(50);

static STOP: AtomicBool = AtomicBool::new(false);

#[derive(Default)]
struct Shared {
    workspace: Workspace,
    /// The first is being checked.
    stale: IndexSet<Uri>,
    /// By document: each checked claim, with its verdict in full.
    verdicts: HashMap<Uri, Vec<(Range, Vec<String>)>>,
    /// By document: the names of the files that it was read from.
    reads: HashMap<Uri, Vec<String>>,
    /// `None` once the server has stopped.
    send: Option<Box<dyn Fn(Message) + Send>>,
}

pub struct Checker {
    limits: Limits,
    shared: Mutex<Shared>,
    has_work: Condvar,
}

impl Shared {
    fn publish(&self, uri: &Uri, diagnostics: Vec<Diagnostic>) {
        let version: Option<i32> = self.workspace.documents.get(uri).map(|document| document.version);
        let params = PublishDiagnosticsParams { uri: uri.clone(), version, diagnostics };
        if let Some(send) = &self.send {
            send(Notification::new("textDocument/publishDiagnostics".to_owned(), params).into());
        }
    }
}

impl Checker {
    pub fn start(limits: Limits, send: impl Fn(Message) + Send + 'static) -> Arc<Self> {
        let shared: Mutex<Shared> = Mutex::new(Shared { send: Some(Box::new(send)), ..Shared::default() });
        let checker: Arc<Self> = Arc::new(Self {
            limits: Limits { stop: Some(&STOP), ..limits },
            shared,
            has_work: Condvar::new(),
        });
        let worker: Arc<Self> = Arc::clone(&checker);
        std::thread::spawn(move || {
            loop {
                worker.work();
            }
        });
        checker
    }

    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Checks the document that has changed, and then those that import it.
    pub fn restart(&self, workspace: &Workspace, changed: Uri) {
        let shared: &mut Shared = &mut self.lock();
        let file_name: Option<std::ffi::OsString> =
            changed.to_file_path().ok().and_then(|path| Some(path.file_name()?.to_owned()));
        let is_changed = |name: &String| std::path::Path::new(name).file_name() == file_name.as_deref();
        let importers =
            shared.reads.iter().filter(|read| read.1.iter().any(is_changed)).map(|read| read.0.clone());
        shared.stale.extend(importers);
        shared.stale.shift_insert(0, changed.clone());
        shared.stale.retain(|uri| workspace.documents.contains_key(uri));
        shared.verdicts.retain(|uri, _| *uri != changed && !shared.stale.contains(uri));
        shared.workspace = workspace.clone();
        if !workspace.documents.contains_key(&changed) {
            shared.publish(&changed, Vec::new());
        }
        STOP.store(true, Ordering::Relaxed);
        self.has_work.notify_one();
    }

    pub fn stop(&self) {
        *self.lock() = Shared::default();
        STOP.store(true, Ordering::Relaxed);
    }

    /// The verdict on the claim at a position, if it has one yet.
    pub fn verdict_at(&self, uri: &Uri, Position { line, character }: Position) -> Option<Vec<String>> {
        let holds = |Range { start, end }: &Range| {
            ((start.line, start.character)..=(end.line, end.character)).contains(&(line, character))
        };
        self.lock()
            .verdicts
            .get(uri)?
            .iter()
            .find(|verdict| holds(&verdict.0))
            .map(|verdict| verdict.1.clone())
    }

    fn work(&self) {
        let shared: MutexGuard<'_, Shared> = self
            .has_work
            .wait_while(self.lock(), |shared| shared.stale.is_empty())
            .unwrap_or_else(PoisonError::into_inner);
        let workspace = shared.workspace.clone();
        let uri = shared.stale[0].clone();
        STOP.store(false, Ordering::Relaxed);
        drop(shared);
        let mut found: Vec<Diagnostic> = Vec::new();
        if let Some(reading) = workspace.read(
            &uri,
            Options { stop: Some(&STOP), allowance: Some(self.limits.allowance()), ..Options::default() },
        ) {
            let names = reading.sources.files().map(|file| reading.sources.get(file).name.clone());
            self.lock().reads.insert(uri.clone(), names.collect());
            match &reading.theory {
                Ok(theory) => self.check(&uri, &reading, theory, &mut found),
                Err(bad) => found = errors(&reading, bad),
            }
        }
        self.if_current(|shared| {
            shared.publish(&uri, found);
            shared.stale.shift_remove(&uri);
        });
    }

    /// What was found before the last edit is dropped.
    fn if_current(&self, record: impl FnOnce(&mut Shared)) -> bool {
        let shared: &mut Shared = &mut self.lock();
        (!STOP.load(Ordering::Relaxed)).then(|| record(shared)).is_some()
    }

    fn check(&self, uri: &Uri, reading: &Reading, theory: &Theory, found: &mut Vec<Diagnostic>) {
        let declarations: Vec<Declaration> = reading.declarations(reading.main);
        let is_claim = |declaration: &&Declaration| {
            matches!(
                declaration.kind,
                DeclarationKind::Statement(Statement::Theorem | Statement::Nontheorem, ..)
            )
        };
        let mut places =
            declarations.iter().filter(is_claim).map(|claim| range(&reading.sources, claim.span));
        let whole_file: Range =
            declarations.first().map_or_else(Range::default, |first| range(&reading.sources, first.span));
        // A long search must not leave the errors of an older text on show.
        self.if_current(|shared| shared.publish(uri, Vec::new()));
        let mut published = Instant::now();
        let assessor = Assessor::new(theory, self.limits);
        for claim in &theory.claims {
            let place: Option<Range> = places.next();
            let assessment = assessor.check(claim);
            let lines: Vec<String> = verdict_lines(&assessment, place.is_none());
            found.extend(verdict_diagnostics(reading, &assessment, place.unwrap_or(whole_file), &lines[0]));
            if !self.if_current(|shared| {
                shared.verdicts.entry(uri.clone()).or_default().push((place.unwrap_or(whole_file), lines))
            }) {
                return;
            }
            if found.len() <= UNBATCHED || published.elapsed() > BATCH {
                self.if_current(|shared| shared.publish(uri, found.clone()));
                published = Instant::now();
            }
        }
        let of_theory = assessor.assess_theory();
        let status = of_theory.consistency.status();
        if let Some(warning) = of_theory.consistency.warning().filter(|_| status != Status::AsStated) {
            found.push(diagnostic(whole_file, severity(status), warning.message));
        }
        let warn = |warning| diagnostic(whole_file, Severity::Warning, warning_line(warning));
        found.extend(of_theory.warnings.iter().map(warn));
    }
}
