//! The language server. One thread answers the editor, and another checks claims.

mod checker;
mod client;
mod diagnostics;
mod navigation;
mod places;
mod transport;
mod workspace;

use std::io;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anml_prover::Limits;
use anml_workbench::status::Status;
use gen_lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams, DocumentSymbolParams,
    TextDocumentPositionParams, Uri,
};
use serde_json::{Value, from_value, json};

use crate::errors::refuse;
use checker::Checker;
use client::Client;
use navigation::Navigator;
use transport::{ErrorCode, Failure, Message, respond};
use workspace::{OpenText, Workspace};

/// Each change brings the whole text.
const FULL_SYNC: u8 = 1;
/// So often the server looks whether the editor still runs, and whether files that are not open have changed.
const POLL: Duration = Duration::from_millis(500);

enum Phase {
    Unbegun,
    Serving(Box<Server>),
    ShutDown(Client),
}

struct Server {
    client: Client,
    workspace: Workspace,
    checker: Arc<Checker>,
    navigator: Navigator,
}

pub fn serve(limits: Limits) -> io::Result<Status> {
    let (sender, messages) = mpsc::channel::<io::Result<Message>>();
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        std::iter::from_fn(|| transport::receive(&mut input).transpose()).all(|it| sender.send(it).is_ok())
    });
    let (mut phase, mut next_poll): (Phase, Instant) = (Phase::Unbegun, Instant::now());
    loop {
        match messages.recv_timeout(POLL) {
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) if matches!(phase, Phase::Unbegun) => {
                return Ok(refuse(
                    "no editor has begun a session",
                    "set an editor to run `anml lsp` as its language server",
                ));
            }
            Err(RecvTimeoutError::Disconnected) => break,
            Ok(message) => match (message?, &mut phase) {
                (Message::Notification { method, .. }, _) if method == "exit" => break,
                // The protocol has no way to refuse a notification.
                (Message::Notification { method, params }, Phase::Serving(server)) => {
                    drop(server.take_note(&method, params))
                }
                (Message::Notification { .. } | Message::Response, _) => {}
                (Message::Damaged { id, failure }, _) => respond(id, Err(failure))?,
                (Message::Request { id, method, params }, _) => {
                    phase = phase.answer(id, &method, params, limits)?
                }
            },
        }
        if Instant::now() >= next_poll {
            next_poll = Instant::now() + POLL;
            match &phase {
                Phase::Serving(server) if !server.client.is_gone() => {
                    server.checker.look_at_files(&server.workspace)
                }
                Phase::ShutDown(client) if !client.is_gone() => {}
                Phase::Unbegun => {}
                _ => break,
            }
        }
    }
    Ok(if matches!(phase, Phase::ShutDown(_)) { Status::AsStated } else { Status::Failed })
}

impl Phase {
    /// Answers a request, and returns the phase after it.
    fn answer(self, id: Value, method: &str, params: Value, limits: Limits) -> io::Result<Self> {
        let (answer, next): (Result<Value, Failure>, Self) = match (self, method) {
            (Self::Unbegun, "initialize") => {
                let (checker, navigator) = (Checker::start(limits), Navigator::new(limits)?);
                let server = Server {
                    client: Client::new(&params),
                    workspace: Workspace::default(),
                    checker,
                    navigator,
                };
                (Ok(introduction()), Self::Serving(Box::new(server)))
            }
            (Self::Unbegun, _) => {
                (Err(ErrorCode::ServerNotInitialized.with("`initialize` must come first")), Self::Unbegun)
            }
            (Self::Serving(server), "shutdown") => {
                server.checker.stop();
                (Ok(Value::Null), Self::ShutDown(server.client))
            }
            (Self::Serving(server), _) => (server.answer(method, params), Self::Serving(server)),
            (phase @ Self::ShutDown(_), _) => {
                (Err(ErrorCode::InvalidRequest.with("only `exit` may follow `shutdown`")), phase)
            }
        };
        respond(id, answer).map(|()| next)
    }
}

fn introduction() -> Value {
    json!({
        "capabilities": {
            "textDocumentSync": {"openClose": true, "change": FULL_SYNC, "save": true},
            "hoverProvider": true,
            "definitionProvider": true,
            "completionProvider": {},
            "documentSymbolProvider": true,
        },
        "serverInfo": {"name": "anml", "version": env!("CARGO_PKG_VERSION")},
    })
}

impl Server {
    fn answer(&self, method: &str, params: Value) -> Result<Value, Failure> {
        let Self { client, workspace, checker, navigator } = self;
        let place = || from_value::<TextDocumentPositionParams>(params.clone());
        let answer: serde_json::Result<Value> = match method {
            "textDocument/hover" => {
                place().map(|place| json!(navigator.hover(workspace, checker, client, &place)))
            }
            "textDocument/definition" => place().map(|place| json!(navigator.definition(workspace, &place))),
            "textDocument/completion" => {
                place().map(|place| json!(navigation::completions(workspace, &place)))
            }
            "textDocument/documentSymbol" => from_value(params).map(|params: DocumentSymbolParams| {
                json!(navigation::outline(workspace, client, &params.text_document.uri))
            }),
            "initialize" => return Err(ErrorCode::InvalidRequest.with("the session has begun already")),
            _ => return Err(ErrorCode::MethodNotFound.with(format!("anml has no `{method}`"))),
        };
        answer.map_err(|error| ErrorCode::InvalidParams.with(error))
    }

    fn take_note(&mut self, method: &str, params: Value) -> serde_json::Result<()> {
        let changed: Uri = match method {
            "textDocument/didOpen" => {
                let opened = from_value::<DidOpenTextDocumentParams>(params)?.text_document;
                let open = OpenText { text: opened.text.into(), version: opened.version };
                self.workspace.documents.insert(opened.uri.clone(), open);
                opened.uri
            }
            "textDocument/didChange" => {
                let DidChangeTextDocumentParams { text_document, content_changes } = from_value(params)?;
                let uri: Uri = text_document.text_document_identifier.uri;
                let Some(open) = self.workspace.documents.get_mut(&uri) else { return Ok(()) };
                open.text = content_changes.into_iter().fold(open.text.to_string(), places::changed).into();
                open.version = text_document.version;
                uri
            }
            "textDocument/didClose" => {
                let uri: Uri = from_value::<DidCloseTextDocumentParams>(params)?.text_document.uri;
                self.workspace.documents.shift_remove(&uri);
                uri
            }
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" => {
                self.checker.look_at_files(&self.workspace);
                return Ok(());
            }
            _ => return Ok(()),
        };
        self.checker.restart(&self.workspace, changed);
        Ok(())
    }
}
