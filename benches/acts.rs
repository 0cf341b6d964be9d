//! Claims about tables of speech acts.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use crate::process::succeed;

const LIMIT: Duration = Duration::from_secs(120);
const CASES: &str = "tests/cases/assistant";

/// The four messages that `acts.anml` sends with no social axiom.
const TALK: &str = "nontheorem whole-talk:
    [s.cfp(r, job); r.propose(s, job); s.accept-proposal(r, job); r.inform(s, done(r.job))]false";

/// A claim whose time is listed by name.
const SLOW_SECONDS: f64 = 0.5;

pub fn run(folder: &Path) -> io::Result<()> {
    let read = |name: &str| std::fs::read_to_string(Path::new(CASES).join(name));
    println!("| Theory | Claims | Median | Over {SLOW_SECONDS} s |\n|---|---|---|---|");
    for (name, text) in [
        ("`social-acts.anml`, with the talk of `acts.anml`", read("social-acts.anml")? + TALK),
        ("`enabled.anml`", read("enabled.anml")?),
        ("`fipa-social.anml`", read("fipa-social.anml")?),
    ] {
        let path: PathBuf = folder.join("acts.anml");
        std::fs::write(&path, text)?;
        let measured = succeed(&["check", &path.to_string_lossy(), "--jobs=1", "--format=json"], LIMIT)?;
        let mut claims: Vec<Value> =
            measured.output.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
        let seconds = |claim: &Value| claim["seconds"].as_f64().unwrap_or(f64::NAN);
        claims.sort_by(|one, other| seconds(other).total_cmp(&seconds(one)));
        let slow = claims.iter().filter(|claim| seconds(claim) > SLOW_SECONDS);
        let slow: Vec<String> = slow
            .map(|claim| format!("`{}` {:.2} s", claim["name"].as_str().unwrap_or_default(), seconds(claim)))
            .collect();
        println!(
            "| {name} | {} | {:.2} s | {} |",
            claims.len(),
            seconds(&claims[claims.len() / 2]),
            slow.join(", ")
        );
    }
    let compared = succeed(&["table", "fipa-acts", "--against", "fipa-acts"], LIMIT)?;
    println!("\n`anml table fipa-acts --against fipa-acts`: {:.2} s\n", compared.seconds);
    Ok(())
}
