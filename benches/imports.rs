//! Imports protocols in BSPL and Scribble, and compares their verdicts with those of each language's own tool.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use crate::process::{Measured, anml, measure};

const LIMIT: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct Args {
    /// A folder with bspl.csv (file, protocol, safe, live), scribble.csv (file, verdict), and the files that they list
    #[arg(long, value_name = "DIR")]
    suites: PathBuf,
}

type Record = HashMap<String, String>;

#[derive(Default)]
struct Outcome {
    /// By the label of each claim. There is none if the import is refused.
    verdicts: HashMap<String, String>,
    seconds: f64,
}

#[derive(Default)]
struct Tally {
    count: usize,
    slowest: f64,
}

fn records(list: &Path) -> io::Result<Vec<Record>> {
    Ok(csv::Reader::from_path(list)?.deserialize().collect::<Result<_, _>>()?)
}

fn import_and_check(file: &Path, protocol: &str, folder: &Path) -> io::Result<Outcome> {
    let imported: Measured = measure(anml().args(["import", "--protocol", protocol]).arg(file), LIMIT)?;
    if imported.status != Some(0) {
        return Ok(Outcome::default());
    }
    let theory: PathBuf = folder.join("imported.anml");
    std::fs::write(&theory, &imported.output)?;
    let checked: Measured = measure(anml().args(["check", "--format", "json"]).arg(&theory), LIMIT)?;
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let claims = checked.output.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let verdicts = claims.map(|claim| (text(&claim["name"]), text(&claim["verdict"]))).collect();
    Ok(Outcome { verdicts, seconds: imported.seconds + checked.seconds })
}

/// Lists the protocols that Scribble checks by themselves, which are those that are not `aux`.
fn scribble_protocols(text: &str) -> Vec<&str> {
    let headings = text.lines().filter_map(|line| line.trim_start().strip_prefix("global protocol "));
    headings.filter_map(|rest| rest.split(['(', '<']).next()).map(str::trim).collect()
}

pub fn run(args: &Args, folder: &Path) -> io::Result<()> {
    let mut tallies: BTreeMap<String, Tally> = BTreeMap::new();
    let mut add = |row: String, seconds: f64| {
        let tally: &mut Tally = tallies.entry(row).or_default();
        *tally = Tally { count: tally.count + 1, slowest: tally.slowest.max(seconds) };
    };
    for record in records(&args.suites.join("bspl.csv"))? {
        let Outcome { verdicts, seconds } =
            import_and_check(&args.suites.join(&record["file"]), &record["protocol"], folder)?;
        let agrees = |claim: &str| {
            verdicts
                .get(claim)
                .is_some_and(|it| it == if record[claim] == "true" { "proved" } else { "refuted" })
        };
        add(
            format!("BSPL protocols | {}", if agrees("safe") && agrees("live") { "agree" } else { "differ" }),
            seconds,
        );
    }
    for record in records(&args.suites.join("scribble.csv"))? {
        let file: PathBuf = args.suites.join(&record["file"]);
        let (mut verdict, mut seconds): (String, f64) = ("proved".to_owned(), 0.0);
        for protocol in scribble_protocols(&std::fs::read_to_string(&file)?) {
            let mut outcome: Outcome = import_and_check(&file, protocol, folder)?;
            seconds += outcome.seconds;
            let own: String = outcome.verdicts.remove("roles-agree").unwrap_or("refused".to_owned());
            verdict = if own == "proved" { verdict } else { own };
        }
        add(format!("Files that Scribble has {} | {verdict}", record["verdict"]), seconds);
    }
    println!("| Of | Outcome | Count | Slowest import and check |\n|---|---|---|---|");
    tallies
        .iter()
        .for_each(|(row, Tally { count, slowest })| println!("| {row} | {count} | {slowest:.2} s |"));
    println!();
    Ok(())
}
