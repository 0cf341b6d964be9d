//! Reads MCP's messages as moves of the theory `mcp`.

mod methods;
mod notifications;
mod progress;
mod reader;
mod requests;
mod responses;

use anml_syntax::log::{Name, Rpc};

use crate::monitor::archive::NewScratch;
use crate::monitor::findings::Halt;
use crate::monitor::store::Store;
use crate::monitor::wire::ledger::{Ledger, side_by_name};
use crate::monitor::wire::rules::Side::{self, Client, Server};
use reader::{Holders, Reader};

pub(super) struct Mcp {
    /// The latest come first.
    holders: Store<Holders>,
}

impl Mcp {
    pub(super) fn new(new_scratch: NewScratch) -> Self {
        Self { holders: Store::new(new_scratch) }
    }

    pub(super) fn read(&mut self, ledger: &mut Ledger, rpc: &Rpc<'_>) -> Result<(), Halt> {
        self.holders.sweep(|_| true);
        ledger.begin(rpc, rpc.ends.map(|[from, to]| [from.min(to), from.max(to)]))?;
        let sender: Option<Side> = sender(ledger, rpc);
        let senders: &[Side] = if sender.is_some() { sender.as_slice() } else { &Side::BOTH };
        let mut reader = Reader { ledger, holders: &mut self.holders, rpc, senders };
        match rpc.method {
            _ if rpc.is_noise => {
                reader.ledger.decide_alone(senders, &|trial, it| {
                    _ = trial.require(it.sender.does_with("write", "other"))
                });
                Ok(())
            }
            Some(method) if rpc.id.is_present() => reader.request(method),
            Some(method) => reader.notification(method),
            None => reader.response(),
        }
    }
}

/// The first message that only one side sends shows who the client is.
fn sender(ledger: &mut Ledger, rpc: &Rpc<'_>) -> Option<Side> {
    let Some(ends @ [from, to]) = rpc.ends else { return methods::usual_sender(rpc) };
    side_by_name(ends).or_else(|| {
        let client: &mut Option<Name> = &mut ledger.sessions[ledger.session].client;
        if client.is_none() {
            *client = methods::usual_sender(rpc).map(|side| if side == Client { from } else { to }.into());
        }
        client.as_deref().map(|client| if client == from { Client } else { Server })
    })
}
