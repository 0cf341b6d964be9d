//! Runs a program, and measures it from outside.

use std::io::{self, Read, Seek};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use wait4::{ResUse, Wait4};

const POLL: Duration = Duration::from_micros(200);

pub struct Measured {
    /// `None` if it was stopped, or ended by a signal.
    pub status: Option<i32>,
    /// Standard output and standard error.
    pub output: String,
    /// On the clock, from start to exit.
    pub seconds: f64,
    pub peak_mb: u64,
}

pub fn anml() -> Command {
    Command::new(env!("CARGO_BIN_EXE_anml"))
}

/// Stops the program after `limit`.
pub fn measure(command: &mut Command, limit: Duration) -> io::Result<Measured> {
    let mut log: std::fs::File = tempfile::tempfile()?;
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
    let started = Instant::now();
    let mut child = command.spawn()?;
    let usage: ResUse = loop {
        if let Some(usage) = child.try_wait4()? {
            break usage;
        }
        if started.elapsed() > limit {
            child.kill()?;
        }
        std::thread::sleep(POLL + started.elapsed() / 500);
    };
    let seconds: f64 = started.elapsed().as_secs_f64();
    let mut bytes: Vec<u8> = Vec::new();
    log.rewind()?;
    log.read_to_end(&mut bytes)?;
    let output = String::from_utf8_lossy(&bytes).into_owned();
    Ok(Measured { status: usage.status.code(), output, seconds, peak_mb: usage.rusage.maxrss >> 20 })
}

/// Runs anml, which must exit with status 0.
pub fn succeed(arguments: &[&str], limit: Duration) -> io::Result<Measured> {
    let measured = measure(anml().args(arguments), limit)?;
    let last: &str = measured.output.lines().last().unwrap_or_default();
    match measured.status {
        Some(0) => Ok(measured),
        _ => Err(io::Error::other(format!(
            "`anml {}` failed after {:.1} s: {last}",
            arguments.join(" "),
            measured.seconds
        ))),
    }
}

impl Measured {
    /// Two cells of a Markdown table.
    pub fn cells(&self) -> String {
        format!("{:.2} s | {} MB", self.seconds, self.peak_mb)
    }
}
