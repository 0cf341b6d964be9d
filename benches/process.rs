//! Runs a program, and measures it from outside.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use wait4::{ResUse, Wait4};

const POLL: Duration = Duration::from_micros(200);

/// A figure is the median of so many runs.
const RUNS: usize = 3;
/// Quick runs vary more, so they are repeated until they have taken this long, up to the most.
const ENOUGH_SECONDS: f64 = 0.1;
const MOST_RUNS: usize = 21;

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

pub fn measure(command: &mut Command, limit: Duration) -> io::Result<Measured> {
    measure_with_input(command, None, limit)
}

/// Returns the run with the median time. The program is stopped after `limit`, and if that ends its first run, not run again.
pub fn measure_with_input(
    command: &mut Command,
    input: Option<&Path>,
    limit: Duration,
) -> io::Result<Measured> {
    let mut runs: Vec<Measured> = vec![measure_once(command, input, limit)?];
    let is_quick = |runs: &[Measured]| {
        runs.len() < MOST_RUNS && runs.iter().map(|it| it.seconds).sum::<f64>() < ENOUGH_SECONDS
    };
    while runs[0].status.is_some() && (runs.len() < RUNS || runs.len().is_multiple_of(2) || is_quick(&runs)) {
        runs.push(measure_once(command, input, limit)?);
    }
    runs.sort_by(|one, other| one.seconds.total_cmp(&other.seconds));
    Ok(runs.swap_remove(runs.len() / 2))
}

fn measure_once(command: &mut Command, input: Option<&Path>, limit: Duration) -> io::Result<Measured> {
    let mut log: File = tempfile::tempfile()?;
    command
        .stdin(input.map(File::open).transpose()?.map_or_else(Stdio::null, Stdio::from))
        .stdout(log.try_clone()?)
        .stderr(log.try_clone()?);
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
    measure(anml().args(arguments), limit)?.succeeded(&format!("anml {}", arguments.join(" ")))
}

impl Measured {
    /// Requires the status 0 of the run with this `name`.
    pub fn succeeded(self, name: &str) -> io::Result<Self> {
        let last: &str = self.output.lines().last().unwrap_or_default();
        match self.status {
            Some(0) => Ok(self),
            _ => Err(io::Error::other(format!("`{name}` failed after {:.1} s: {last}", self.seconds))),
        }
    }

    /// Two cells of a Markdown table.
    pub fn cells(&self) -> String {
        let decimals: usize = if self.seconds < 0.1 { 3 } else { 2 };
        format!("{:.decimals$} s | {} MB", self.seconds, self.peak_mb)
    }
}
