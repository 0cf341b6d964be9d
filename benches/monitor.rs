//! Long logs in each form, and large groups.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::process::succeed;

const LIMIT: Duration = Duration::from_secs(120);
const MILLION: usize = 1_000_000;

/// A sender, a performative and a receiver.
type Message = (String, &'static str, String);

#[derive(Clone, Copy)]
enum Flat {
    Acl,
    Json,
}

/// How JSON-RPC is recorded.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wire {
    Lines,
    Directed,
    Batches,
    Events,
}

/// It returns the number of messages that it has written.
type Writer = dyn Fn(&mut dyn Write) -> io::Result<usize>;

struct Row {
    theory: &'static str,
    log: String,
    /// The number of conversations that the monitor must find closed.
    conversations: usize,
    write: Box<Writer>,
}

/// Four messages for each contractor.
fn contract_net(contractors: usize) -> Vec<Message> {
    let round = |performative: &'static str, is_from_manager: bool| {
        (0..contractors).map(move |at| match (format!("contractor-{at}"), "manager".to_owned()) {
            (contractor, manager) if is_from_manager => (manager, performative, contractor),
            (contractor, manager) => (contractor, performative, manager),
        })
    };
    [round("cfp", true), round("propose", false), round("accept-proposal", true), round("inform", false)]
        .into_iter()
        .flatten()
        .collect()
}

fn task(length: usize) -> Vec<Message> {
    let status =
        |at: usize| if at + 1 == length { "completed" } else { ["working", "input-required"][at % 2] };
    (0..length).map(|at| ("server".to_owned(), status(at), "client".to_owned())).collect()
}

fn write_flat(
    out: &mut dyn Write,
    form: Flat,
    (sender, performative, receiver): &Message,
    id: usize,
) -> io::Result<()> {
    match form {
        Flat::Json => writeln!(
            out,
            r#"{{"sender": "{sender}", "receiver": "{receiver}", "performative": "{performative}", "conversation": "talk-{id}"}}"#
        ),
        Flat::Acl => {
            writeln!(out, "({performative}\n :sender  ( agent-identifier :name {sender} )")?;
            writeln!(
                out,
                " :receiver  (set ( agent-identifier :name {receiver} ) )\n :content  \"paint\"\n :conversation-id  talk-{id} )"
            )
        }
    }
}

/// A million messages, with so many conversations open at once.
fn flat(theory: &'static str, form: Flat, script: Vec<Message>, open: usize) -> Row {
    let conversations: usize = MILLION / script.len();
    let write = move |out: &mut dyn Write| {
        for first in (0..conversations).step_by(open) {
            for message in &script {
                (first..first + open).try_for_each(|id| write_flat(out, form, message, id))?;
            }
        }
        Ok(MILLION)
    };
    let form: &str = ["ACL", "JSON"][form as usize];
    Row { theory, log: format!("{form}, {open} open at once"), conversations, write: Box::new(write) }
}

/// A Contract Net for each number of contractors.
fn groups(log: &str, sizes: Vec<usize>) -> Row {
    let conversations: usize = sizes.len();
    let write = move |out: &mut dyn Write| {
        for (id, &size) in sizes.iter().enumerate() {
            contract_net(size).iter().try_for_each(|message| write_flat(out, Flat::Json, message, id))?;
        }
        Ok(4 * sizes.iter().sum::<usize>())
    };
    Row { theory: "fipa-contract-net", log: log.to_owned(), conversations, write: Box::new(write) }
}

/// A call with two notifications of progress. Only its first message is the client's.
fn mcp_call(id: usize) -> Vec<String> {
    let progress = |step: usize| {
        format!(
            r#"{{"jsonrpc":"2.0","method":"notifications/progress","params":{{"progressToken":{id},"progress":{step},"total":2}}}}"#
        )
    };
    vec![
        format!(
            r#"{{"jsonrpc":"2.0","id":{id},"method":"tools/call","params":{{"name":"count","arguments":{{"to":2}},"_meta":{{"progressToken":{id}}}}}}}"#
        ),
        progress(1),
        progress(2),
        format!(
            r#"{{"jsonrpc":"2.0","id":{id},"result":{{"content":[{{"text":"done","type":"text"}}],"isError":false}}}}"#
        ),
    ]
}

/// A streamed task, with ids as long as real ones.
fn a2a_stream(number: usize) -> Vec<String> {
    let [id, message, task, context] =
        [1, 2, 3, 4].map(|kind| format!("{number:08x}-000{kind}-4b4a-9ba1-850b46cfb0bd"));
    let result = |body: String| format!(r#"{{"result": {{{body}}}, "id": "{id}", "jsonrpc": "2.0"}}"#);
    let about: String = format!(r#""taskId": "{task}", "contextId": "{context}""#);
    let update = |state: &str| {
        result(format!(
            r#""statusUpdate": {{{about}, "status": {{"state": "TASK_STATE_{state}", "timestamp": "2026-12-27T11:10:15.525205Z"}}}}"#
        ))
    };
    vec![
        format!(
            r#"{{"method":"SendStreamingMessage","params":{{"message":{{"messageId":"{message}","role":"ROLE_USER","parts":[{{"text":"go"}}]}}}},"id":"{id}","jsonrpc":"2.0"}}"#
        ),
        result(format!(
            r#""task": {{"id": "{task}", "contextId": "{context}", "status": {{"state": "TASK_STATE_SUBMITTED"}}}}"#
        )),
        update("WORKING"),
        result(format!(
            r#""artifactUpdate": {{{about}, "artifact": {{"artifactId": "{message}", "parts": [{{"text": "42"}}]}}}}"#
        )),
        update("COMPLETED"),
    ]
}

fn write_wire(out: &mut dyn Write, form: Wire, messages: &[String]) -> io::Result<()> {
    if form == Wire::Batches {
        return writeln!(out, "[{}]\n[{}]", messages[0], messages[1..].join(","));
    }
    messages.iter().enumerate().try_for_each(|(at, message)| match (form, at) {
        (Wire::Directed, 0) => writeln!(out, r#"{{"from":"client","to":"server","message":{message}}}"#),
        (Wire::Directed, _) => writeln!(out, r#"{{"from":"server","to":"client","message":{message}}}"#),
        (Wire::Events, 1..) => write!(out, "data: {message}\r\n\r\n"),
        _ => writeln!(out, "{message}"),
    })
}

fn wire(theory: &'static str, form: Wire) -> Row {
    let is_mcp: bool = theory == "mcp";
    let script: fn(usize) -> Vec<String> = if is_mcp { mcp_call } else { a2a_stream };
    let count: usize = MILLION / script(0).len();
    let write = move |out: &mut dyn Write| {
        if is_mcp {
            writeln!(
                out,
                r#"{{"jsonrpc":"2.0","id":0,"method":"initialize","params":{{"capabilities":{{}}}}}}"#
            )?;
            writeln!(out, r#"{{"jsonrpc":"2.0","id":0,"result":{{"capabilities":{{"tools":{{}}}}}}}}"#)?;
            writeln!(out, r#"{{"jsonrpc":"2.0","method":"notifications/initialized"}}"#)?;
        }
        (1..=count).try_for_each(|id| write_wire(out, form, &script(id))).map(|()| MILLION)
    };
    let log: &str =
        ["JSON-RPC lines", "Lines with their direction", "Batches", "Server-sent events"][form as usize];
    Row {
        theory,
        log: log.to_owned(),
        conversations: if is_mcp { count + 1 } else { 2 * count },
        write: Box::new(write),
    }
}

pub fn run(folder: &Path) -> io::Result<()> {
    println!("| Protocol | Log | Conversations | Messages | Time | Memory |\n|---|---|---|---|---|---|");
    let rows: [Row; 14] = [
        wire("mcp", Wire::Lines),
        wire("mcp", Wire::Directed),
        wire("mcp", Wire::Batches),
        wire("a2a", Wire::Lines),
        wire("a2a", Wire::Events),
        flat("fipa-contract-net", Flat::Acl, contract_net(25), 10_000),
        flat("fipa-contract-net", Flat::Json, contract_net(25), 10_000),
        flat("a2a-task", Flat::Json, task(100), 10_000),
        flat("a2a-task", Flat::Json, task(10), 100_000),
        flat("a2a-task", Flat::Json, task(10), 100),
        groups("Each size from 1 to 300", (1..=300).collect()),
        groups("1,000 contractors", vec![1000]),
        groups("10,000 contractors", vec![10_000]),
        groups("100,000 contractors", vec![100_000]),
    ];
    let path: PathBuf = folder.join("log");
    for Row { theory, log, conversations, write } in rows {
        let mut out: BufWriter<File> = BufWriter::new(File::create(&path)?);
        let messages: usize = write(&mut out)?;
        out.into_inner()?.sync_all()?;
        let measured = succeed(&["monitor", theory, &path.to_string_lossy(), "--quiet"], LIMIT)?;
        assert!(
            measured.output.trim().ends_with(&format!(": {conversations} closed")),
            "{}",
            measured.output
        );
        println!("| `{theory}` | {log} | {conversations} | {messages} | {} |", measured.cells());
    }
    println!();
    Ok(())
}
