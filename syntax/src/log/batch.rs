//! Reads a log in batches, so that another thread can judge one while the next is read.

use std::cell::{Cell, RefCell, RefMut};
use std::io::{self, Read};

use super::fields::Fields;
use super::flat::FlatLog;
use super::record::{BadRecord, Message};
use super::rpc::{RpcLog, RpcRecords};
use super::window::Window;

/// What kind of records a log has.
#[derive(Clone, Debug)]
pub enum Form {
    Flat(Fields),
    Rpc,
}

/// The records of one part of a log. Only those of its form are there.
#[derive(Debug, Default)]
pub struct Batch {
    pub messages: Vec<Result<Message, BadRecord>>,
    pub rpc: RpcRecords,
}

/// Hands on what has been read before each read of the stream, since that may wait for ever.
struct Handover<'a> {
    stream: &'a mut dyn Read,
    flush: &'a dyn Fn() -> bool,
}

impl Read for Handover<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if (self.flush)() { self.stream.read(buffer) } else { Ok(0) }
    }
}

/// `deliver` gets each batch, and returns one to fill again, or `None` to end the reading.
///
/// It is not generic over its stream, so that the reading is compiled with this crate's optimisation.
pub fn read_batches(
    stream: &mut dyn Read,
    form: Form,
    deliver: &dyn Fn(Batch) -> Option<Batch>,
) -> io::Result<()> {
    let (batch, is_wanted): (RefCell<Batch>, Cell<bool>) = (RefCell::default(), Cell::new(true));
    let flush = || {
        let mut batch = batch.borrow_mut();
        if is_wanted.get() && !(batch.messages.is_empty() && batch.rpc.is_empty()) {
            let used: Option<Batch> = deliver(std::mem::take(&mut batch));
            is_wanted.set(used.is_some());
            *batch = used.unwrap_or_default();
            batch.messages.clear();
            batch.rpc.clear();
        }
        is_wanted.get()
    };
    let mut stream = Handover { stream, flush: &flush };
    let window: Window<'_> = Window::new(&mut stream);
    let read: io::Result<()> = match form {
        Form::Flat(fields) => FlatLog::new(window, fields)
            .try_for_each(|record| record.map(|it| batch.borrow_mut().messages.push(it))),
        Form::Rpc => {
            let mut log: RpcLog<'_> = RpcLog::new(window);
            loop {
                match log.read_line(|| RefMut::map(batch.borrow_mut(), |batch| &mut batch.rpc)) {
                    Ok(true) => {}
                    end => break end.map(drop),
                }
            }
        }
    };
    flush();
    read
}
