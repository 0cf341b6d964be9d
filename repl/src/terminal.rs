//! Standard output and standard error, with whatever could drive a terminal escaped.
//!
//! Text from users turns up in nearly all that anml prints, so the escaping is done here, at the edge.

use std::io::{self, Stderr, Stdout, Write};

use anml_workbench::report::printable::printable_lines;

/// Passes on text with its unprintable characters escaped. Each write must be of whole characters.
pub struct Escaping<W>(W);

impl<W: Write> Write for Escaping<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write_all(printable_lines(&String::from_utf8_lossy(bytes)).as_bytes())?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

pub fn stdout() -> Escaping<Stdout> {
    Escaping(io::stdout())
}

pub fn stderr() -> Escaping<Stderr> {
    Escaping(io::stderr())
}
