//! The flags that several commands share, and the playground with them.

use std::time::Duration;

use anml_elaborate::{FileSource, Options, Sizes};
use anml_prover::{Gauges, Limits};

use crate::library::THEORIES;
use crate::refusal::Refusal;

#[derive(clap::Args)]
pub struct Reading {
    /// Give a `param` another value; repeatable
    #[arg(long = "set", value_name = "NAME=NUMBER", value_parser = setting)]
    pub settings: Vec<(String, i64)>,
    #[command(flatten)]
    expansion: Expansion,
}

/// The same for the commands that can judge a claim at many sizes.
#[derive(clap::Args)]
pub struct RangedReading {
    /// Give a `param` another value (n=50), or ask about many (n=2..8, or n=1.. for every n); repeatable
    #[arg(long = "set", value_name = "NAME=NUMBERS", value_parser = ranged_setting)]
    settings: Vec<Setting>,
    #[command(flatten)]
    expansion: Expansion,
}

#[derive(Clone)]
enum Setting {
    One(String, i64),
    Range(Sizes),
}

#[derive(clap::Args)]
struct Expansion {
    /// The most nodes that quantifiers and definitions may expand to
    #[arg(long, value_name = "NODES", default_value_t = Options::default().max_expansion)]
    max_expansion: u64,
}

impl Expansion {
    fn options(&self, limits: Limits, files: &'static dyn FileSource) -> Options<'static> {
        let allowance = Some(limits.allowance());
        Options {
            library: THEORIES,
            files,
            max_expansion: self.max_expansion,
            allowance,
            ..Options::default()
        }
    }
}

impl Reading {
    pub fn options(&self, limits: Limits, files: &'static dyn FileSource) -> Options<'static> {
        Options { settings: self.settings.clone(), ..self.expansion.options(limits, files) }
    }

    /// Spells itself as arguments, for another `anml`.
    pub fn words(&self) -> impl Iterator<Item = String> {
        let settings = self.settings.iter().map(|(name, value)| format!("--set={name}={value}"));
        settings.chain([format!("--max-expansion={}", self.expansion.max_expansion)])
    }
}

impl RangedReading {
    /// Of two settings of one `param`, the later counts.
    pub fn options(
        &self,
        limits: Limits,
        files: &'static dyn FileSource,
    ) -> Result<Options<'static>, Refusal> {
        let mut options = Options { may_sample: true, ..self.expansion.options(limits, files) };
        for setting in self.settings.iter().cloned() {
            match (setting, &options.sizes) {
                (Setting::One(name, value), _) => {
                    options.sizes.take_if(|sizes| sizes.parameter == name);
                    options.settings.push((name, value));
                }
                (Setting::Range(sizes), Some(other)) if other.parameter != sizes.parameter => {
                    let message =
                        format!("both `{}` and `{}` have a range", other.parameter, sizes.parameter);
                    return Err(Refusal::new(message, "give one of them a single value"));
                }
                (Setting::Range(sizes), _) => options.sizes = Some(sizes),
            }
        }
        Ok(options)
    }
}

#[derive(clap::Args)]
pub struct LimitArgs {
    /// The time for each claim or formula
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    timeout: Duration,
    #[command(flatten)]
    memory: MemoryArg,
}

#[derive(clap::Args)]
pub struct MemoryArg {
    /// The memory for the whole run
    #[arg(long = "memory", value_name = "MB", default_value_t = Limits::DEFAULT_MEMORY_MB, value_parser = megabytes)]
    pub megabytes: usize,
}

impl LimitArgs {
    pub fn get(&self, gauges: Gauges) -> Limits {
        Limits { time: self.timeout, memory_mb: self.memory.megabytes, ..Limits::new(gauges) }
    }
}

pub fn setting(text: &str) -> Result<(String, i64), &'static str> {
    let parsed = text
        .split_once('=')
        .and_then(|(name, value)| Some((anml_syntax::normalise(name.trim()), value.trim().parse().ok()?)));
    parsed.ok_or(match text.contains("..") {
        true => "expected one number, as in n=50; only `check`, `verify` and `why` take a range",
        false => "expected a name and a whole number, as in n=50",
    })
}

fn ranged_setting(text: &str) -> Result<Setting, &'static str> {
    const FORM: &str = "expected a name and whole numbers, as in n=50, n=2..8 or n=1..";
    let (first, last): (&str, Option<&str>) =
        text.split_once("..").map_or((text, None), |(first, last)| (first, Some(last.trim())));
    let (parameter, least): (String, i64) = setting(first).or(Err(FORM))?;
    let Some(last) = last else { return Ok(Setting::One(parameter, least)) };
    let most: Option<i64> = (!last.is_empty()).then(|| last.parse()).transpose().or(Err(FORM))?;
    if most.is_some_and(|most| most < least) {
        return Err("this range is empty; put the smaller number first, as in n=2..8");
    }
    Ok(Setting::Range(Sizes { parameter, least, most }))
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
