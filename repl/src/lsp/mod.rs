//! The language server. One thread answers the editor, and another checks claims.

mod checker;
mod diagnostics;
mod navigation;
mod places;
mod workspace;

use std::io;
use std::sync::Arc;

use anml_prover::Limits;
use anml_workbench::status::Status;
use gen_lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams, DocumentSymbolParams,
    TextDocumentContentChangeEvent as Change, TextDocumentPositionParams, Uri,
};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, from_value, json};

use crate::errors::refuse;
use checker::Checker;
use navigation::Navigator;
use workspace::{Document, Workspace};

/// Each change brings the whole text.
const FULL_SYNC: u8 = 1;

struct Server {
    workspace: Workspace,
    checker: Arc<Checker>,
    navigator: Navigator,
}

pub fn serve(limits: Limits) -> io::Result<Status> {
    let (connection, threads) = Connection::stdio();
    let capabilities: Value = json!({
        "textDocumentSync": {"openClose": true, "change": FULL_SYNC, "save": true},
        "hoverProvider": true,
        "definitionProvider": true,
        "completionProvider": {},
        "documentSymbolProvider": true,
    });
    if let Err(error) = connection.initialize(capabilities) {
        return Ok(refuse(
            &format!("no editor has begun a session: {error}"),
            "set an editor to run `anml lsp` as its language server",
        ));
    }
    let sender = connection.sender.clone();
    let checker: Arc<Checker> = Checker::start(limits, move |message| drop(sender.send(message)));
    let mut server = Server { workspace: Workspace::default(), checker, navigator: Navigator::new(limits)? };
    let mut status = Status::Failed;
    for message in &connection.receiver {
        match message {
            Message::Request(request)
                if connection.handle_shutdown(&request).map_err(io::Error::other)? =>
            {
                status = Status::AsStated;
                break;
            }
            Message::Request(request) => {
                connection.sender.send(server.respond(request).into()).map_err(io::Error::other)?
            }
            // The protocol has no way to refuse a notification.
            Message::Notification(notification) => drop(server.take_note(notification)),
            Message::Response(_) => {}
        }
    }
    server.checker.stop();
    drop(connection);
    threads.join().map(|()| status)
}

impl Server {
    fn respond(&self, Request { id, method, params }: Request) -> Response {
        let navigator: &Navigator = &self.navigator;
        let workspace: &Workspace = &self.workspace;
        let place = || from_value::<TextDocumentPositionParams>(params.clone());
        let answer: serde_json::Result<Value> = match &*method {
            "textDocument/hover" => {
                place().map(|place| json!(navigator.hover(workspace, &self.checker, &place)))
            }
            "textDocument/definition" => place().map(|place| json!(navigator.definition(workspace, &place))),
            "textDocument/completion" => {
                place().map(|place| json!(navigation::completions(workspace, &place)))
            }
            "textDocument/documentSymbol" => from_value(params).map(|params: DocumentSymbolParams| {
                json!(navigation::outline(workspace, &params.text_document.uri))
            }),
            _ => {
                return Response::new_err(
                    id,
                    ErrorCode::MethodNotFound as i32,
                    format!("anml has no `{method}`"),
                );
            }
        };
        match answer {
            Ok(answer) => Response::new_ok(id, answer),
            Err(error) => Response::new_err(id, ErrorCode::InvalidParams as i32, error.to_string()),
        }
    }

    fn take_note(&mut self, Notification { method, params }: Notification) -> serde_json::Result<()> {
        let changed: Uri = match &*method {
            "textDocument/didOpen" => {
                let opened = from_value::<DidOpenTextDocumentParams>(params)?.text_document;
                self.workspace.documents.insert(
                    opened.uri.clone(),
                    Document { text: opened.text.into(), version: opened.version },
                );
                opened.uri
            }
            "textDocument/didChange" => {
                let DidChangeTextDocumentParams { text_document, mut content_changes } = from_value(params)?;
                let Some(Change::TextDocumentContentChangeWholeDocument(whole)) = content_changes.pop()
                else {
                    return Ok(());
                };
                let uri = text_document.text_document_identifier.uri;
                self.workspace.documents.insert(
                    uri.clone(),
                    Document { text: whole.text.into(), version: text_document.version },
                );
                uri
            }
            "textDocument/didClose" => {
                let uri = from_value::<DidCloseTextDocumentParams>(params)?.text_document.uri;
                self.workspace.documents.shift_remove(&uri);
                uri
            }
            // An import that is not open may have changed too.
            "textDocument/didSave" => from_value::<DidCloseTextDocumentParams>(params)?.text_document.uri,
            _ => return Ok(()),
        };
        self.checker.restart(&self.workspace, changed);
        Ok(())
    }
}
