//! Stands between a client and a stdio server.
//!
//! This process only passes bytes on. A second `anml` judges a copy of them, so whatever goes wrong there, be it a bad theory,
//! a full disk or a crash, the session goes on. A copy that falls too far behind is given up, and never waited for.

mod copies;
mod relay;
mod signals;

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::{Child, Command, ExitCode, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use anml_workbench::status::Status;

use crate::errors::refuse;
use copies::Copies;
use relay::Activity;
use signals::Forwarder;

/// A server that has gone may have left its output to a process of its own. That is passed on until it pauses so long.
const PAUSE: Duration = Duration::from_millis(500);

pub struct Plan {
    pub command: Vec<OsString>,
    /// The arguments of the `anml` that judges.
    pub monitor: Vec<OsString>,
    pub theory: PathBuf,
    pub record: Option<PathBuf>,
    pub report: Option<PathBuf>,
    /// Otherwise the report is added to its file, since a client may start its server many times.
    pub replaces_report: bool,
    /// So the monitor's errors may stand in it.
    pub is_report_text: bool,
}

/// Returns the server's status if that is a failure, and else the monitor's.
pub fn run(plan: Plan) -> ExitCode {
    let forwarder: Forwarder = Forwarder::catch();
    let started: io::Result<Child> = Command::new(&plan.command[0])
        .args(&plan.command[1..])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn();
    let mut server: Child = match started {
        Ok(server) => server,
        Err(error) => {
            let message: String = format!("cannot start `{}`: {error}", plan.command[0].to_string_lossy());
            return refuse(&message, "give the server's command after `--`, one word for each argument")
                .into();
        }
    };
    let forwarding = forwarder.forward_to(&server);
    let (copies, verdict) = Copies::start(plan);
    let (input, output) = server.stdin.take().zip(server.stdout.take()).expect("both are piped");
    let (ended, end): (_, Receiver<()>) = channel();
    let activity: Activity = Activity::default();
    let (of_client, of_server, watched) = (copies.clone(), copies.clone(), activity.clone());
    thread::spawn(move || {
        relay::pass(io::stdin(), input, ["client", "server"], &of_client, &Activity::default());
        signals::close_input();
    });
    thread::spawn(move || {
        relay::pass(output, io::stdout(), ["server", "client"], &of_server, &watched);
        signals::close_output();
        drop(ended);
    });
    let status: io::Result<ExitStatus> = server.wait();
    drop(forwarding);
    while end.recv_timeout(PAUSE) == Err(RecvTimeoutError::Timeout) && activity.has_gone_on() {}
    copies.close();
    let judged: u8 = verdict.wait();
    match status {
        Ok(status) if status.success() => judged.into(),
        Ok(status) => signals::end_like(status),
        Err(_) => Status::Unknown.into(),
    }
}
