//! anml is a theorem prover for protocols between software agents, and for PDL-BI: dynamic logic with
//! belief and intention. A small kernel checks every verdict.
//!
//! [`check`] does for a text what the command `anml check` does for a file:
//!
//! ```
//! use std::time::Duration;
//!
//! use anml::Verdict;
//!
//! let theory = "
//!     import cnp
//!     theorem every-run-closes: terminates
//!     theorem someone-reports: closed -> informed
//! ";
//! let claims = anml::check(theory, Duration::from_secs(60))?;
//!
//! assert_eq!(claims[0].verdict, Verdict::Proved);
//! assert_eq!((&*claims[1].name, claims[1].verdict), ("someone-reports", Verdict::Refuted));
//! assert!(!claims[1].is_as_stated && claims[1].explanation.contains("M.cfp"));
//! assert!(anml::check("theorem typo", Duration::from_secs(60)).is_err());
//! # Ok::<(), anml::BadTheory>(())
//! ```

mod api;
mod certificates;
mod cli;
mod commands;
mod dialogue;
mod errors;
mod files;
mod folders;
mod gauges;
mod lines;
mod lsp;
mod parallel;
mod progress;
mod prompt;
mod proxy;
mod reading;
mod recording;
mod reporting;
mod saving;
mod stepping;
mod terminal;
mod text_style;
mod watch;
mod watchdog;
mod writing;

pub use api::{BadTheory, Checked, Verdict, check};
/// For the `anml` binary alone.
#[doc(hidden)]
pub use cli::run_command_line;
