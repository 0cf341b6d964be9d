//! What the assistant needs of the terminal or the page that it runs in.

use std::io;
use std::path::{Path, PathBuf};

use anml_elaborate::Origin;

use crate::refusal::Refusal;

pub trait Host {
    fn print_line(&self, line: &str) -> io::Result<()>;

    fn complain(&self, refusal: &Refusal);

    /// Finds the file or the standard theory that a user names.
    fn locate(&self, name: &Path) -> Result<Origin, Refusal>;

    /// Returns the folder that `~` stands for.
    fn home(&self) -> Option<PathBuf> {
        None
    }

    /// Returns up to so many of the lines that follow the entry at hand, as far as they can be had without waiting.
    fn lines_at_hand(&mut self, _count: usize) -> io::Result<Vec<String>> {
        Ok(Vec::new())
    }
}
