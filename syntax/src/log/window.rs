//! The bytes of a stream from the start of the present record. It reads no further than it is asked.

use std::io::{self, BufRead};
use std::ops::Range;

use crate::MAX_FILE_BYTES;

pub(super) struct Window<'s> {
    stream: Box<dyn BufRead + 's>,
    bytes: Vec<u8>,
    start: usize,
    line: usize,
    follows_cr: bool,
    has_ended: bool,
    failure: Option<io::Error>,
}

impl<'s> Window<'s> {
    pub(super) fn new(stream: Box<dyn BufRead + 's>) -> Self {
        Self {
            stream,
            bytes: Vec::new(),
            start: 0,
            line: 1,
            follows_cr: false,
            has_ended: false,
            failure: None,
        }
    }

    pub(super) fn line(&self) -> usize {
        self.line
    }

    pub(super) fn take_failure(&mut self) -> Option<io::Error> {
        self.failure.take()
    }

    #[inline]
    pub(super) fn get(&mut self, at: usize) -> Option<u8> {
        self.bytes.get(self.start + at).copied().or_else(|| self.fetch(at))
    }

    #[cold]
    fn fetch(&mut self, at: usize) -> Option<u8> {
        self.bytes.drain(..std::mem::take(&mut self.start));
        while at >= self.bytes.len() && !self.has_ended {
            let fetched = match self.bytes.len() as u64 {
                0..=MAX_FILE_BYTES => self.stream.fill_buf(),
                _ => Err(io::Error::other(format!(
                    "the record on line {} passes the limit of {} MB",
                    self.line,
                    MAX_FILE_BYTES >> 20
                ))),
            };
            match fetched {
                Ok(more) => {
                    let length = more.len();
                    self.bytes.extend_from_slice(more);
                    self.stream.consume(length);
                    self.has_ended = length == 0;
                }
                Err(error) => {
                    self.failure = Some(error);
                    self.has_ended = true;
                    self.bytes = Vec::new();
                }
            }
        }
        self.bytes.get(at).copied()
    }

    /// The range must lie within the bytes that have been fetched.
    pub(super) fn slice(&self, range: Range<usize>) -> &[u8] {
        self.bytes.get(self.start + range.start..self.start + range.end).unwrap_or_default()
    }

    /// Finds the first place from `at` on whose byte `is_end`, or else the end of the stream.
    pub(super) fn find(&mut self, mut at: usize, is_end: impl Fn(u8) -> bool) -> usize {
        while self.get(at).is_some() {
            let seen = &self.bytes[self.start + at..];
            match seen.iter().position(|&byte| is_end(byte)) {
                Some(found) => return at + found,
                None => at += seen.len(),
            }
        }
        at
    }

    pub(super) fn line_length(&mut self) -> usize {
        self.find(0, |byte| matches!(byte, b'\n' | b'\r'))
    }

    /// Measures the white space character at `at`, or gives 0. Logs that were joined have a
    /// byte-order mark between them.
    pub(super) fn blank(&mut self, at: usize) -> usize {
        match self.get(at) {
            Some(0..=b' ') => 1,
            Some(0xC2) if self.get(at + 1) == Some(0xA0) => 2,
            Some(0xEF) if self.get(at + 1) == Some(0xBB) && self.get(at + 2) == Some(0xBF) => 3,
            _ => 0,
        }
    }

    pub(super) fn advance_over_blanks(&mut self) {
        while let length @ 1.. = self.blank(0) {
            self.advance(length);
        }
    }

    pub(super) fn advance(&mut self, length: usize) {
        for &byte in self.bytes[self.start..].iter().take(length) {
            self.line += usize::from(byte == b'\r' || byte == b'\n' && !self.follows_cr);
            self.follows_cr = byte == b'\r';
        }
        self.start = (self.start + length).min(self.bytes.len());
    }
}
