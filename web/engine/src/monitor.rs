//! Judges a pasted log by the protocol of the file in front, and draws one of its conversations.

use std::cell::RefCell;
use std::io::{self, Cursor};

use anml_syntax::log::{BadRecord, Batch, read_batches};
use anml_syntax::normalise;
use anml_workbench::drawing::{LogDrawing, Picture};
use anml_workbench::monitor::{Halt, Monitor, Observer, Report, Totals, Violation};
use anml_workbench::recording::{Protocol, refusal_of_halt, refusal_of_record};
use anml_workbench::refusal::Refusal;
use anml_workbench::report::conversations::{summary_text, totals_line, violation_text};
use anml_workbench::report::printable::printable;
use anml_workbench::status::Status;
use serde_json::{Value, json};

use crate::pictures::picture_or_reason;
use crate::workspace::{Read, Workspace, status_word};

const LOG: &str = "log";
/// The page lists no more findings of each status. The totals count them all.
const MAX_FINDINGS: usize = 100;

#[derive(Default)]
struct Findings {
    listed: Vec<(Status, Value)>,
    unread: usize,
}

impl Findings {
    fn add(&mut self, status: Status, line: Option<usize>, text: String) {
        if self.listed.iter().filter(|finding| finding.0 == status).count() < MAX_FINDINGS {
            self.listed.push((
                status,
                json!({"status": status_word(status), "line": line, "text": text.trim_end()}),
            ));
        }
    }
}

impl Observer for Findings {
    fn violation(&mut self, title: &str, violation: &Violation, _: usize) -> io::Result<()> {
        self.add(Status::Failed, Some(violation.line), violation_text(LOG, title, violation));
        Ok(())
    }

    fn conversation(&mut self, report: &Report) -> io::Result<()> {
        self.add(report.ending().status(false), report.last_line, summary_text(report));
        Ok(())
    }

    fn unreadable(&mut self, record: &BadRecord) -> io::Result<()> {
        if let Some(refusal) = refusal_of_record(LOG, record, self.unread) {
            self.add(refusal.status, Some(record.line), refusal.text(false));
        }
        self.unread += 1;
        Ok(())
    }

    fn note(&mut self, text: &str) -> io::Result<()> {
        self.add(Status::Unknown, None, printable(text));
        Ok(())
    }
}

pub fn judge(workspace: &Workspace, log: &str) -> Result<Value, Refusal> {
    let mut findings = Findings::default();
    let totals: Totals = watch(monitor(workspace)?, log, &mut findings)?;
    if let Some(line) = totals.stopped_at {
        findings.add(
            Status::Unknown,
            Some(line),
            format!("The memory ran out at line {line}, and the rest was not read."),
        );
    } else if totals.endings.is_empty() && totals.unread == 0 {
        let help: &str = "paste JSON Lines or FIPA ACL messages; `--protocol` among the options names the protocol to judge";
        return Err(Refusal::new(format!("the log has no message to check: {}", totals_line(&totals)), help));
    }
    Ok(json!({
        "status": status_word(totals.status(false)),
        "totals": totals_line(&totals),
        "findings": Vec::from_iter(findings.listed.into_iter().map(|finding| finding.1)),
        "picture": picture_or_reason(&workspace.title(), picture(workspace, log)),
    }))
}

fn picture(workspace: &Workspace, log: &str) -> Result<Picture, Refusal> {
    let monitor: Monitor = monitor(workspace)?;
    let mut drawing =
        LogDrawing::new(&monitor, workspace.flags.conversation.as_deref().map(normalise), &|_, _| {})?;
    let totals: Totals = watch(monitor, log, &mut drawing)?;
    Ok(drawing.finish(LOG, &totals)?.picture)
}

fn monitor(workspace: &Workspace) -> Result<Monitor, Refusal> {
    let options = workspace.options().without_claims();
    let Read { theory, sources } = workspace.read(&options)?;
    let protocol = Protocol {
        name: &workspace.texts.main,
        theory,
        sources: &sources,
        origin: workspace.origin(),
        options,
    };
    workspace.flags.log.monitor(protocol, workspace.limits, || Ok(Box::new(Cursor::new(Vec::new()))))
}

fn watch(monitor: Monitor, log: &str, observer: &mut dyn Observer) -> Result<Totals, Refusal> {
    let form = monitor.form();
    let (watcher, halt) = (RefCell::new((monitor, observer)), RefCell::<Option<Halt>>::default());
    let hear = |mut batch: Batch| {
        let (monitor, observer) = &mut *watcher.borrow_mut();
        let goes_on: bool =
            monitor.hear(&mut batch, *observer).map_err(|it| halt.replace(Some(it))).unwrap_or(false);
        goes_on.then_some(batch)
    };
    read_batches(&mut log.trim_start_matches('\u{feff}').as_bytes(), form, &hear)
        .expect("a text can be read");
    let (monitor, observer) = watcher.into_inner();
    halt.into_inner().map_or_else(|| monitor.finish(observer), Err).map_err(|halt| refusal_of_halt(LOG, halt))
}
