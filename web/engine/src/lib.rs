//! The playground's prover: a request in JSON comes in, and replies in JSON go out. `web/src/protocol.ts` has their types.
//!
//! The tests in `web/tests/` drive it through the page.

#[cfg(target_family = "wasm")]
mod browser;
mod check;
mod evidence;
mod files;
mod monitor;
mod pictures;
mod prove;
mod simulate;
mod tables;
mod translate;
mod workspace;

use anml_prover::Gauges;
use anml_workbench::refusal::Refusal;
use serde::Deserialize;
use serde_json::{Value, json};

use prove::Transcript;
use simulate::Pick;
use workspace::{Texts, Workspace, status_word};

#[derive(Deserialize)]
struct Request {
    #[serde(flatten)]
    texts: Texts,
    job: Job,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Job {
    Library,
    Check,
    Explain { claim: String },
    Why { claim: String },
    Draw { picture: String },
    Simulate { picks: Vec<Pick>, claim: Option<String> },
    Prove { entries: Vec<String> },
    Compare { accepted: String },
    Monitor { log: String },
    Import { source: String },
    Project,
}

/// Keeps what a later request may go on from.
pub struct Engine {
    gauges: Gauges,
    transcript: Option<Transcript>,
}

impl Engine {
    pub fn new(gauges: Gauges) -> Self {
        Self { gauges, transcript: None }
    }

    /// Returns `{"answer": …}` or `{"refusal": …}`. A long job gives `progress` what it has found so far.
    pub fn answer(&mut self, request: &str, progress: &dyn Fn(Value)) -> Value {
        let unreadable = |error: serde_json::Error| {
            Refusal::new(format!("the request cannot be read: {error}"), "load the page again")
        };
        match serde_json::from_str(request)
            .map_err(unreadable)
            .and_then(|request| self.run(request, progress))
        {
            Ok(answer) => json!({"answer": answer}),
            Err(refusal) => {
                json!({"refusal": {"text": refusal.text(false), "status": status_word(refusal.status)}})
            }
        }
    }

    fn run(&mut self, Request { texts, job }: Request, progress: &dyn Fn(Value)) -> Result<Value, Refusal> {
        let workspace = Workspace::open(texts, self.gauges)?;
        match job {
            Job::Library => Ok(files::library()),
            Job::Check => check::check(&workspace, progress),
            Job::Explain { claim } => evidence::explain(&workspace, &claim),
            Job::Why { claim } => evidence::why(&workspace, &claim),
            Job::Draw { picture } => pictures::draw(&workspace, &picture),
            Job::Simulate { picks, claim } => simulate::simulate(&workspace, &picks, claim.as_deref()),
            Job::Prove { entries } => prove::prove(&mut self.transcript, &workspace, &entries),
            Job::Compare { accepted } => tables::compare(&workspace, accepted),
            Job::Monitor { log } => monitor::judge(&workspace, &log),
            Job::Import { source } => translate::import(&workspace, source),
            Job::Project => translate::project(&workspace),
        }
    }
}
