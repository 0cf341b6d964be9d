//! Passes the bytes of one direction on, as they come.

use std::io::{self, ErrorKind, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use anml_syntax::MAX_FILE_BYTES;

use super::copies::Copies;

const BUFFER_BYTES: usize = 1 << 16;
const RETRY: Duration = Duration::from_millis(1);

/// Shows another thread whether a relay is at work.
#[derive(Clone, Default)]
pub(super) struct Activity {
    is_writing: Arc<AtomicBool>,
    has_written: Arc<AtomicBool>,
}

impl Activity {
    /// Tells whether it has written since the last call, or waits to.
    pub(super) fn has_gone_on(&self) -> bool {
        self.has_written.swap(false, Ordering::SeqCst) || self.is_writing.load(Ordering::SeqCst)
    }
}

/// A client may hand over a stream that does not block.
fn patiently<T>(mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    loop {
        match attempt() {
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
                thread::sleep(RETRY)
            }
            outcome => return outcome,
        }
    }
}

fn write_all(to: &mut impl Write, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        bytes = &bytes[patiently(|| to.write(bytes))?..];
    }
    patiently(|| to.flush())
}

/// Each line is copied before its end is passed on, so no copy of an answer comes before that of its request.
pub(super) fn pass(
    mut from: impl Read,
    mut to: impl Write,
    ends: [&'static str; 2],
    copies: &Copies,
    activity: &Activity,
) {
    let (mut buffer, mut line): (Vec<u8>, Vec<u8>) = (vec![0; BUFFER_BYTES], Vec::new());
    while let Ok(length @ 1..) = patiently(|| from.read(&mut buffer)) {
        activity.is_writing.store(true, Ordering::SeqCst);
        for piece in split_after_line_feeds(&buffer[..length]) {
            // No longer line could be judged, and the monitor says so of one that is cut here.
            line.extend_from_slice(if line.len() as u64 > MAX_FILE_BYTES { &[] } else { piece });
            if piece.ends_with(b"\n") {
                copies.add(ends, std::mem::take(&mut line));
            }
        }
        let written: io::Result<()> = write_all(&mut to, &buffer[..length]);
        activity.has_written.store(true, Ordering::SeqCst);
        activity.is_writing.store(false, Ordering::SeqCst);
        if written.is_err() {
            return;
        }
    }
    copies.add(ends, line);
}

/// This crate is not optimised, so the search is left to a library that is.
fn split_after_line_feeds(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let length: usize = anml_syntax::log::line_length(bytes);
        bytes.split_off(..length).filter(|piece| !piece.is_empty())
    })
}
