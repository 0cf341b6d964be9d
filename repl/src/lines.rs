//! The lines of a stream, as they arrive.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};

use anml_syntax::MAX_FILE_BYTES;
use anml_syntax::lines::split_lines;
use encoding_rs::{Decoder, UTF_8};

const BUFFER_BYTES: usize = 1 << 20;

pub struct Lines {
    stream: BufReader<Box<dyn Read>>,
    /// It never waits for more bytes, since the sender of a short line may wait for its answer.
    decoder: Decoder,
    whole: VecDeque<String>,
    partial: String,
    has_ended: bool,
}

impl Lines {
    pub fn new(stream: impl Read + 'static) -> Self {
        Self {
            stream: BufReader::with_capacity(BUFFER_BYTES, Box::new(stream)),
            decoder: UTF_8.new_decoder(),
            whole: VecDeque::new(),
            partial: String::new(),
            has_ended: false,
        }
    }

    /// Whether more has arrived than has been read.
    pub fn has_more_at_hand(&self) -> bool {
        !self.whole.is_empty() || !self.partial.is_empty()
    }

    /// Without its line end. `None` at the end of the stream. Any error is `InvalidData`, which tells
    /// it from one in writing.
    pub fn next_line(&mut self) -> io::Result<Option<String>> {
        while self.whole.is_empty() && !self.has_ended {
            self.read_more().map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))?;
        }
        Ok(self.whole.pop_front())
    }

    fn read_more(&mut self) -> io::Result<()> {
        if self.partial.len() as u64 > MAX_FILE_BYTES {
            return Err(io::Error::other(format!("a line passes the limit of {} MB", MAX_FILE_BYTES >> 20)));
        }
        let bytes: &[u8] = match self.stream.fill_buf() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => return Ok(()),
            other => other?,
        };
        let known = self.partial.len();
        self.has_ended = bytes.is_empty();
        self.partial.reserve(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        let read: usize = self.decoder.decode_to_string(bytes, &mut self.partial, self.has_ended).1;
        self.stream.consume(read);
        let last_end: Option<usize> = self.partial[known..].rfind('\n').map(|at| known + at + 1);
        let end: usize = if self.has_ended { self.partial.len() } else { last_end.unwrap_or(0) };
        let lines = self.partial[..end].lines().flat_map(|line| split_lines(line.trim_end_matches('\r')));
        self.whole.extend(lines.map(str::to_owned));
        self.partial.drain(..end);
        Ok(())
    }
}
