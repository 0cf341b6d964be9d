//! The options that several commands share.

use std::time::Duration;

use anml_elaborate::Options;
use anml_prover::Limits;
use anml_workbench::library::THEORIES;
use clap::ValueEnum;

use crate::files::Disk;
use crate::gauges::GAUGES;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    /// One object a line, for each claim
    Json,
    /// The XML that CI servers read
    Junit,
}

#[derive(clap::Args)]
pub struct Reading {
    /// Give a `param` another value; repeatable
    #[arg(long = "set", value_name = "NAME=NUMBER", value_parser = setting)]
    pub settings: Vec<(String, i64)>,
    /// The most nodes that quantifiers and definitions may expand to
    #[arg(long, value_name = "NODES", default_value_t = Options::default().max_expansion)]
    max_expansion: u64,
}

impl Reading {
    pub fn options(&self) -> Options<'static> {
        Options {
            library: THEORIES,
            files: &Disk,
            settings: self.settings.clone(),
            max_expansion: self.max_expansion,
            ..Options::default()
        }
    }
}

#[derive(clap::Args)]
pub struct LimitArgs {
    /// The time for each claim or formula
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    timeout: Duration,
    /// The memory for the whole run
    #[arg(long, value_name = "MB", default_value_t = Limits::DEFAULT_MEMORY_MB, value_parser = megabytes)]
    memory: usize,
}

impl LimitArgs {
    pub fn get(&self) -> Limits {
        Limits { time: self.timeout, memory_mb: self.memory, ..Limits::new(GAUGES) }
    }
}

pub fn setting(text: &str) -> Result<(String, i64), &'static str> {
    let parsed = text
        .split_once('=')
        .and_then(|(name, value)| Some((anml_syntax::normalise(name.trim()), value.trim().parse().ok()?)));
    parsed.ok_or("expected a name and a whole number, as in n=50")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let positive: Option<f64> = text.parse().ok().filter(|&seconds| seconds > 0.0);
    positive
        .map(|seconds| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
        .ok_or("expected a number of seconds above 0, as in 2.5")
}

fn megabytes(text: &str) -> Result<usize, &'static str> {
    text.parse()
        .ok()
        .filter(|&megabytes| megabytes > 0)
        .ok_or("expected a whole number of megabytes above 0, as in 8000")
}
