//! The results of a race, by suite. The first prover is anml.

use indexmap::IndexMap;

use super::Row;

fn heading(cells: impl Iterator<Item = String>) {
    let cells: Vec<String> = cells.collect();
    println!("| {} |\n{}|", cells.join(" | "), "|---".repeat(cells.len()));
}

fn solved(rows: &[&Row], prover: usize) -> String {
    let count = rows.iter().filter(|row| row.attempts[prover].solved.is_some()).count();
    match rows.iter().filter(|row| row.attempts[prover].is_wrong).count() {
        0 => count.to_string(),
        wrong => format!("{count}, {wrong} wrong"),
    }
}

/// anml's total time over the prover's, on the formulas that both solve.
fn ratio(rows: &[&Row], prover: usize) -> String {
    let both = rows.iter().filter_map(|row| row.attempts[0].solved.zip(row.attempts[prover].solved));
    let (own, other): (f64, f64) = both.fold((0.0, 0.0), |sum, times| (sum.0 + times.0, sum.1 + times.1));
    if other > 0.0 { format!("{:.2}", own / other) } else { "-".to_owned() }
}

fn checking(rows: &[&Row]) -> String {
    let times =
        rows.iter().filter_map(|row| Some((row.attempts[0].checking_seconds, row.attempts[0].solved?)));
    let (part, whole): (f64, f64) = times.fold((0.0, 0.0), |sum, times| (sum.0 + times.0, sum.1 + times.1));
    if whole > 0.0 { format!("{:.0}%", 100.0 * part / whole) } else { "-".to_owned() }
}

fn peak(rows: &[&Row], prover: usize) -> String {
    format!("{} MB", rows.iter().map(|row| row.attempts[prover].peak_mb).max().unwrap_or(0))
}

pub fn print(names: &[String], rows: &[Row]) {
    let mut suites: IndexMap<&str, Vec<&Row>> = IndexMap::new();
    rows.iter().for_each(|row| suites.entry(&row.case.suite).or_default().push(row));
    suites.insert("All", rows.iter().collect());
    heading(["Solved", "Of"].map(str::to_owned).into_iter().chain(names.iter().cloned()));
    for (suite, rows) in &suites {
        let cells: Vec<String> = (0..names.len()).map(|prover| solved(rows, prover)).collect();
        println!("| {suite} | {} | {} |", rows.len(), cells.join(" | "));
    }
    println!();
    let against = names[1..].iter().map(|name| format!("Time against {name}"));
    heading(["Suite".to_owned()].into_iter().chain(against).chain(["Checking", "Memory"].map(str::to_owned)));
    for (suite, rows) in &suites {
        let cells = (1..names.len()).map(|prover| ratio(rows, prover)).chain([checking(rows), peak(rows, 0)]);
        println!("| {suite} | {} |", Vec::from_iter(cells).join(" | "));
    }
    let peaks =
        names.iter().enumerate().map(|(prover, name)| format!("{name} {}", peak(&suites["All"], prover)));
    println!("\nPeak memory: {}\n", Vec::from_iter(peaks).join("; "));
}
