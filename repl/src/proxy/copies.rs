//! Hands copies of the traffic to the monitor and to the recording, without ever waiting for either.

use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, SystemTime};

use anml_syntax::log::directed_line;
use anml_workbench::status::Status;

use super::{Plan, signals};
use crate::errors::refuse;
use crate::files::is_same_file;

/// A copy that is so far behind is given up.
const MAX_BACKLOG: usize = 256 << 20;
/// What a line costs beside its bytes.
const LINE_BYTES: usize = 100;
/// At the end, a copy is waited for until it makes no headway for so long.
const PATIENCE: Duration = Duration::from_secs(3);
const LAST_WORD: Duration = Duration::from_millis(100);

struct Line {
    ends: [&'static str; 2],
    bytes: Vec<u8>,
}

#[derive(Default)]
struct Backlog {
    bytes: AtomicUsize,
    has_overflowed: AtomicBool,
}

struct Queue {
    lines: Sender<Arc<Line>>,
    backlog: Arc<Backlog>,
}

/// The lock gives all copies one order.
#[derive(Clone)]
pub(super) struct Copies(Arc<Mutex<Vec<Queue>>>);

/// The other end of a queue.
struct Feed {
    lines: Receiver<Arc<Line>>,
    backlog: Arc<Backlog>,
    session: String,
}

/// What becomes of the copies.
pub(super) struct Verdict {
    statuses: Receiver<u8>,
    backlogs: Vec<Arc<Backlog>>,
}

/// Says what the session must do without.
fn give_up(what: &str, error: &io::Error) -> u8 {
    refuse(&format!("cannot {what}: {error}"), "the session goes on without that");
    Status::Unknown.code()
}

impl Copies {
    pub(super) fn start(plan: Plan) -> (Self, Verdict) {
        let since_epoch: Duration = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        // A recording may hold several sessions, also at once.
        let session: String = format!("{}-{}", since_epoch.as_secs(), std::process::id());
        let (finished, statuses): (Sender<u8>, Receiver<u8>) = channel();
        let mut queues: Vec<Queue> = Vec::new();
        let mut spawn = |work: Box<dyn FnOnce(Feed) -> u8 + Send>| {
            let ((sender, lines), backlog, finished) =
                (channel(), Arc::<Backlog>::default(), finished.clone());
            queues.push(Queue { lines: sender, backlog: Arc::clone(&backlog) });
            let feed = Feed { lines, backlog, session: session.clone() };
            thread::spawn(move || finished.send(work(feed)));
        };
        let recorded: u64 = plan
            .record
            .iter()
            .flat_map(|path| path.metadata())
            .filter(|it| it.is_file())
            .map(|it| it.len())
            .sum();
        let plan: Arc<Plan> = Arc::new(plan);
        if let Some(path) = plan.record.clone() {
            let plan: Arc<Plan> = Arc::clone(&plan);
            spawn(Box::new(move |feed| {
                let written: io::Result<()> = open(&path, &plan, false).and_then(|file| feed.write_to(file));
                written
                    .map_or_else(|error| give_up(&format!("record in `{}`", path.display()), &error), |()| 0)
            }));
        }
        spawn(Box::new(move |feed| {
            judge(&plan, recorded, feed).unwrap_or_else(|error| give_up("judge the traffic", &error))
        }));
        let backlogs: Vec<Arc<Backlog>> = queues.iter().map(|queue| Arc::clone(&queue.backlog)).collect();
        (Self(Arc::new(Mutex::new(queues))), Verdict { statuses, backlogs })
    }

    pub(super) fn add(&self, ends: [&'static str; 2], bytes: Vec<u8>) {
        if bytes.trim_ascii().is_empty() {
            return;
        }
        let (cost, line): (usize, Arc<Line>) = (bytes.len() + LINE_BYTES, Arc::new(Line { ends, bytes }));
        let keeps_up = |Queue { lines, backlog }: &Queue| {
            let is_behind: bool = backlog.bytes.fetch_add(cost, Ordering::SeqCst) > MAX_BACKLOG;
            backlog.has_overflowed.store(is_behind, Ordering::SeqCst);
            !is_behind && lines.send(Arc::clone(&line)).is_ok()
        };
        self.0.lock().iter_mut().for_each(|queues| queues.retain(keeps_up));
    }

    pub(super) fn close(&self) {
        self.0.lock().iter_mut().for_each(|queues| queues.clear());
    }
}

impl Feed {
    /// Each line is one write, so that two sessions can share a file.
    fn write_to(self, mut out: impl Write) -> io::Result<()> {
        for line in self.lines {
            out.write_all(directed_line(&self.session, line.ends, &line.bytes).as_bytes())?;
            self.backlog.bytes.fetch_sub(line.bytes.len() + LINE_BYTES, Ordering::SeqCst);
        }
        match self.backlog.has_overflowed.load(Ordering::SeqCst) {
            true => Err(io::Error::other(format!("it fell {} MB behind", MAX_BACKLOG >> 20))),
            false => Ok(()),
        }
    }
}

impl Verdict {
    /// Returns the worst status of the copies. One that is stuck is unknown.
    pub(super) fn wait(self) -> u8 {
        let backlog = || Vec::from_iter(self.backlogs.iter().map(|it| it.bytes.load(Ordering::SeqCst)));
        let mut statuses: Vec<u8> = Vec::new();
        loop {
            let before: Vec<usize> = backlog();
            match self.statuses.recv_timeout(PATIENCE) {
                Ok(status) => statuses.push(status),
                Err(RecvTimeoutError::Timeout) if backlog() != before => {}
                Err(RecvTimeoutError::Timeout) => {
                    // Standard error may be what is stuck.
                    thread::spawn(|| {
                        refuse("the report or the recording is not being read", "check where they go")
                    });
                    thread::sleep(LAST_WORD);
                    break statuses.push(Status::Unknown.code());
                }
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        let worst = [Status::BadInput, Status::Failed, Status::Unknown]
            .map(Status::code)
            .into_iter()
            .find(|it| statuses.contains(it));
        worst.unwrap_or(0)
    }
}

/// Traffic may hold secrets, so a new file is its owner's alone.
fn open(path: &Path, plan: &Plan, replaces: bool) -> io::Result<File> {
    if is_same_file(path, &plan.theory) {
        return Err(io::Error::other("that file is the theory"));
    }
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file: File = options.create(true).append(true).open(path)?;
    if signals::is_output(&file) {
        return Err(io::Error::other("that is where the client reads"));
    }
    if replaces && file.metadata()?.is_file() {
        file.set_len(0)?;
    }
    Ok(file)
}

/// A report that cannot go to its file goes to standard error.
fn report_file(plan: &Plan) -> Option<File> {
    let path: &Path = plan.report.as_deref()?;
    let file: io::Result<File> =
        match plan.record.as_deref().is_some_and(|it| it == path || is_same_file(it, path)) {
            true => Err(io::Error::other("that file is the recording")),
            false => open(path, plan, plan.replaces_report),
        };
    file.inspect_err(|error| _ = give_up(&format!("report in `{}`", path.display()), error)).ok()
}

/// The recording had so many bytes before this session.
fn judge(plan: &Plan, recorded: u64, feed: Feed) -> io::Result<u8> {
    let report: Option<File> = report_file(plan);
    let output = |is_wanted: bool| match report.as_ref().filter(|_| is_wanted) {
        Some(file) => file.try_clone().map(Stdio::from),
        None => Ok(Stdio::from(io::stderr())),
    };
    let mut command = Command::new(std::env::current_exe()?);
    command
        .args(&plan.monitor)
        .stdin(Stdio::piped())
        .stdout(output(true)?)
        .stderr(output(plan.is_report_text)?);
    signals::shelter(&mut command);
    let mut monitor: Child = command.spawn()?;
    let mut input = monitor.stdin.take().expect("it is piped");
    // Blank lines make the monitor's line numbers those of the recording.
    let earlier = plan.record.iter().filter(|_| recorded > 0).flat_map(File::open);
    let lines: usize = earlier
        .map(|file| BufReader::new(file.take(recorded)).split(b'\n').map_while(Result::ok).count())
        .sum();
    let fed: io::Result<()> = input.write_all(&vec![b'\n'; lines]).and_then(|()| feed.write_to(input));
    match (monitor.wait()?.code(), fed) {
        (Some(status @ 1..=2), _) | (Some(status @ 0..=3), Ok(())) => Ok(status as u8),
        (_, fed) => fed.and(Err(io::Error::other("the monitor has stopped"))),
    }
}
