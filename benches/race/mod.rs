//! Runs anml and its peers on the same formulas, one at a time.

mod families;
mod plot;
mod provers;
mod syntaxes;
mod tables;

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anml_syntax::Sources;
use anml_syntax::benchmark::parse_benchmark;

use provers::{Attempt, Prover};
use syntaxes::Formula;

#[derive(clap::Parser)]
pub struct Args {
    /// A CSV file with the columns suite, file, entry, logic and expected [default: generated families]
    #[arg(long, value_name = "CSV", requires = "suites")]
    list: Option<PathBuf>,
    /// The folder that the list's files are under
    #[arg(long, value_name = "DIR")]
    suites: Option<PathBuf>,
    /// Only this suite; repeatable
    #[arg(long = "suite", value_name = "NAME")]
    only: Vec<String>,
    #[arg(long, value_name = "SECONDS", default_value_t = 5.0)]
    timeout: f64,
    /// CEGARBox++
    #[arg(long, value_name = "PROGRAM")]
    cegarbox_pp: Option<PathBuf>,
    #[arg(long, value_name = "PROGRAM")]
    cegarbox: Option<PathBuf>,
    #[arg(long, value_name = "PROGRAM")]
    konclude: Option<PathBuf>,
    /// Also run anml with this many cores
    #[arg(long, value_name = "N")]
    jobs: Option<usize>,
    /// Rename the atoms and shuffle the operands, for every prover
    #[arg(long, value_name = "SEED")]
    shuffle: Option<u64>,
    /// Draw a cactus plot
    #[arg(long, value_name = "SVG")]
    plot: Option<PathBuf>,
}

pub struct Case {
    suite: String,
    file: PathBuf,
    entry: Option<u64>,
    logic: String,
    is_satisfiable: Option<bool>,
}

/// A case, with what each prover made of it.
pub struct Row {
    case: Case,
    attempts: Vec<Attempt>,
}

fn listed(list: &Path, suites: &Path) -> io::Result<Vec<Case>> {
    let case = |record: std::collections::HashMap<String, String>| {
        let field = |name: &str| record.get(name).map_or("", String::as_str);
        Case {
            suite: field("suite").to_owned(),
            file: suites.join(field("file")),
            entry: field("entry").parse().ok(),
            logic: field("logic").to_owned(),
            is_satisfiable: Some(field("expected"))
                .filter(|label| !label.is_empty())
                .map(|label| label == "satisfiable"),
        }
    };
    csv::Reader::from_path(list)?.deserialize().map(|record| Ok(case(record?))).collect()
}

fn read(case: &Case) -> io::Result<Formula> {
    let mut sources = Sources::default();
    let parsed =
        sources.add("", &std::fs::read(&case.file)?).and_then(|file| parse_benchmark(&sources, file, None));
    let unreadable = |reason: &str| io::Error::other(format!("{}: {reason}", case.file.display()));
    let benchmark = parsed.map_err(|error| unreadable(&error.message))?;
    let entry = benchmark.entries.iter().find(|entry| case.entry.is_none() || entry.number == case.entry);
    Ok(Formula { root: entry.ok_or_else(|| unreadable("no such entry"))?.root, benchmark, shuffle: None })
}

pub fn run(args: &Args, folder: &Path) -> io::Result<()> {
    let mut cases: Vec<Case> = match args.list.as_ref().zip(args.suites.as_ref()) {
        Some((list, suites)) => listed(list, suites)?,
        None => families::write(folder)?,
    };
    cases.retain(|case| args.only.is_empty() || args.only.contains(&case.suite));
    let mut provers: Vec<Prover> = vec![Prover::Anml(1)];
    provers.extend(args.jobs.map(Prover::Anml));
    provers.extend(args.cegarbox_pp.clone().map(Prover::CegarBoxPlusPlus));
    provers.extend(args.cegarbox.clone().map(Prover::CegarBox));
    provers.extend(args.konclude.clone().map(Prover::Konclude));
    let limit = Duration::from_secs_f64(args.timeout);
    let mut rows: Vec<Row> = Vec::new();
    for case in cases {
        let formula = Formula { shuffle: args.shuffle, ..read(&case)? };
        let attempts: Vec<Attempt> = provers
            .iter()
            .map(|prover| prover.attempt(&case, &formula, folder, limit))
            .collect::<io::Result<_>>()?;
        let times: Vec<String> = attempts.iter().map(Attempt::to_string).collect();
        eprintln!("{} {}: {}", case.file.display(), case.entry.unwrap_or(1), times.join("  "));
        rows.push(Row { case, attempts });
    }
    let names: Vec<String> = provers.iter().map(Prover::name).collect();
    tables::print(&names, &rows);
    args.plot.as_ref().map_or(Ok(()), |path| std::fs::write(path, plot::cactus(&names, &rows, args.timeout)))
}
