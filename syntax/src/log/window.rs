//! The bytes of a stream from the start of the present record. It reads no further than it is asked.

use std::io::{self, ErrorKind, Read};
use std::ops::Range;

use memchr::{memchr2, memchr2_iter};

use crate::MAX_FILE_BYTES;

const READ_BYTES: usize = 1 << 16;

pub(super) struct Window<'s> {
    stream: &'s mut dyn Read,
    buffer: Box<[u8]>,
    bytes: Vec<u8>,
    start: usize,
    line: usize,
    follows_cr: bool,
    has_ended: bool,
    failure: Option<io::Error>,
}

impl<'s> Window<'s> {
    pub(super) fn new(stream: &'s mut dyn Read) -> Self {
        Self {
            stream,
            buffer: vec![0; READ_BYTES].into(),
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
            let fetched: io::Result<usize> = match self.bytes.len() as u64 {
                0..=MAX_FILE_BYTES => self.stream.read(&mut self.buffer),
                _ => Err(io::Error::other(format!(
                    "the record on line {} passes the limit of {} MB",
                    self.line,
                    MAX_FILE_BYTES >> 20
                ))),
            };
            match fetched {
                Ok(length) => {
                    self.bytes.extend_from_slice(&self.buffer[..length]);
                    self.has_ended = length == 0;
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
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
    #[inline]
    pub(super) fn slice(&self, range: Range<usize>) -> &[u8] {
        self.bytes.get(self.start + range.start..self.start + range.end).unwrap_or_default()
    }

    /// Finds the first place from `at` on whose byte `is_end`, or else the end of the stream.
    #[inline]
    pub(super) fn find(&mut self, at: usize, is_end: impl Fn(u8) -> bool) -> usize {
        self.search(at, |bytes| bytes.iter().position(|&byte| is_end(byte)))
    }

    /// The same, with a search that is given as many bytes as there are.
    #[inline]
    pub(super) fn search(&mut self, mut at: usize, position: impl Fn(&[u8]) -> Option<usize>) -> usize {
        while self.get(at).is_some() {
            let seen = &self.bytes[self.start + at..];
            match position(seen) {
                Some(found) => return at + found,
                None => at += seen.len(),
            }
        }
        at
    }

    pub(super) fn line_length(&mut self) -> usize {
        self.search(0, |bytes| memchr2(b'\n', b'\r', bytes))
    }

    /// Goes to the first character of a line that is no blank, or to its end. Returns `false` if there is no line.
    pub(super) fn start_line(&mut self) -> bool {
        if self.follows_cr && self.get(0) == Some(b'\n') {
            self.advance(1);
        }
        while !matches!(self.get(0), Some(b'\n' | b'\r'))
            && let length @ 1.. = self.blank(0)
        {
            self.advance(length);
        }
        self.get(0).is_some()
    }

    /// Goes past the end of a line, which comes after `length` bytes.
    pub(super) fn finish_line(&mut self, length: usize) {
        self.follows_cr &= length == 0;
        self.start = (self.start + length).min(self.bytes.len());
        self.advance(1);
    }

    /// Measures the white space character at `at`, or gives 0. Logs that were joined have a
    /// byte-order mark between them.
    #[inline]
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
        let passed: &[u8] = &self.bytes[self.start..(self.start + length).min(self.bytes.len())];
        let follows_cr =
            |at: usize| at.checked_sub(1).map_or(self.follows_cr, |before| passed[before] == b'\r');
        let ends = memchr2_iter(b'\n', b'\r', passed).filter(|&at| passed[at] == b'\r' || !follows_cr(at));
        self.line += ends.count();
        self.follows_cr = follows_cr(passed.len());
        self.start += passed.len();
    }
}
