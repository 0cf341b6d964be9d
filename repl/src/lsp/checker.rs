//! Checks the open documents in the background, and starts again at each edit.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anml_elaborate::{FileSource, Options, Theory};
use anml_prover::Limits;
use anml_workbench::document::Document;
use anml_workbench::report::text::warning_line;
use anml_workbench::status::{Assessor, Status};
use gen_lsp_types::{
    Diagnostic, DiagnosticSeverity as Severity, Position, PublishDiagnosticsParams, Range, Uri,
};
use indexmap::IndexSet;
use serde_json::json;

use super::diagnostics::{diagnostic, errors, severity, verdict_diagnostics, verdict_lines};
use super::places::range;
use super::transport::notify;
use super::workspace::{Dependencies, Workspace, file_of};
use crate::files::{Disk, stamp};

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
    /// By document, unless it has to be read again.
    dependencies: HashMap<Uri, Dependencies>,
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
        // If the editor has gone, the other thread soon learns of it.
        notify("textDocument/publishDiagnostics", json!(params)).ok();
    }
}

impl Checker {
    pub fn start(limits: Limits) -> Arc<Self> {
        let checker: Arc<Self> = Arc::new(Self {
            limits: Limits { stop: Some(&STOP), ..limits },
            shared: Mutex::default(),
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
        let file: Option<PathBuf> = file_of(&changed).map(|path| Disk.identity(&path));
        let is_changed = |path: &PathBuf| file.as_ref().is_some_and(|file| Disk.identity(path) == *file);
        let importers = shared.dependencies.iter().filter(|(_, files)| files.keys().any(is_changed));
        shared.stale.extend(importers.map(|(uri, _)| uri.clone()));
        shared.stale.shift_insert(0, changed.clone());
        self.begin_again(shared, workspace);
        if !workspace.documents.contains_key(&changed) {
            shared.publish(&changed, Vec::new());
        }
    }

    /// Checks the documents again that import a file which has changed on the disk, or come, or gone.
    pub fn look_at_files(&self, workspace: &Workspace) {
        let shared: &mut Shared = &mut self.lock();
        let has_changed =
            |files: &Dependencies| files.iter().any(|(path, old)| old.is_some_and(|old| stamp(path) != old));
        let importers: Vec<Uri> =
            shared.dependencies.iter().filter(|it| has_changed(it.1)).map(|it| it.0.clone()).collect();
        if !importers.is_empty() {
            shared.stale.extend(importers);
            self.begin_again(shared, workspace);
        }
    }

    fn begin_again(&self, shared: &mut Shared, workspace: &Workspace) {
        shared.verdicts.retain(|uri, _| !shared.stale.contains(uri));
        shared.dependencies.retain(|uri, _| !shared.stale.contains(uri));
        shared.stale.retain(|uri| workspace.documents.contains_key(uri));
        shared.workspace = workspace.clone();
        STOP.store(true, Ordering::Relaxed);
        self.has_work.notify_one();
    }

    /// Nothing is published after this.
    pub fn stop(&self) {
        let shared: &mut Shared = &mut self.lock();
        *shared = Shared::default();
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
        if let Some((document, dependencies)) = workspace.read_with_dependencies(
            &uri,
            Options { stop: Some(&STOP), allowance: Some(self.limits.allowance()), ..Options::default() },
        ) {
            self.if_current(|shared| drop(shared.dependencies.insert(uri.clone(), dependencies)));
            match &document.theory {
                Ok(theory) => self.check(&uri, &document, theory, &mut found),
                Err(_) => found = errors(&document),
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

    fn check(&self, uri: &Uri, document: &Document, theory: &Theory, found: &mut Vec<Diagnostic>) {
        let mut places = document.claim_places().into_iter().map(|span| range(&document.sources, span));
        let whole_file: Range = document
            .declarations(document.main)
            .first()
            .map_or_else(Range::default, |first| range(&document.sources, first.span));
        // A long search must not leave the errors of an older text on show.
        self.if_current(|shared| shared.publish(uri, Vec::new()));
        let mut published = Instant::now();
        let assessor = Assessor::new(theory, self.limits);
        for claim in &theory.claims {
            let place: Option<Range> = places.next();
            let assessment = assessor.check(claim);
            let lines: Vec<String> = verdict_lines(&assessment, place.is_none());
            found.extend(verdict_diagnostics(document, &assessment, place.unwrap_or(whole_file), &lines[0]));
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
