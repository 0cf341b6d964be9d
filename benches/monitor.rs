//! Long logs of interleaved conversations.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::process::succeed;

const LIMIT: Duration = Duration::from_secs(120);

/// A sender, a performative and a receiver.
type Message = (String, &'static str, String);

/// Four messages for each contractor.
fn contract_net(length: usize) -> Vec<Message> {
    let round = |performative: &'static str, is_from_manager: bool| {
        (0..length / 4).map(move |at| match (format!("contractor-{at}"), "manager".to_owned()) {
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

fn write_log(path: &Path, script: &[Message], conversations: usize, is_json: bool) -> io::Result<()> {
    let mut out: BufWriter<File> = BufWriter::new(File::create(path)?);
    for ((sender, performative, receiver), id) in
        script.iter().flat_map(|message| (0..conversations).map(move |id| (message, id)))
    {
        if is_json {
            writeln!(
                out,
                r#"{{"sender": "{sender}", "receiver": "{receiver}", "performative": "{performative}", "conversation": "talk-{id}"}}"#
            )?;
        } else {
            writeln!(out, "({performative}\n :sender  ( agent-identifier :name {sender} )")?;
            writeln!(
                out,
                " :receiver  (set ( agent-identifier :name {receiver} ) )\n :content  \"paint\"\n :conversation-id  talk-{id} )"
            )?;
        }
    }
    out.flush()
}

pub fn run(folder: &Path) -> io::Result<()> {
    println!("| Protocol | Form | Conversations | Messages | Time | Memory |\n|---|---|---|---|---|---|");
    let rows: [(&str, Vec<Message>, usize, bool); 5] = [
        ("fipa-contract-net", contract_net(100), 10_000, false),
        ("fipa-contract-net", contract_net(100), 10_000, true),
        ("a2a-task", task(10), 10_000, true),
        ("a2a-task", task(100), 10_000, true),
        ("a2a-task", task(10), 100_000, true),
    ];
    let path: PathBuf = folder.join("log");
    for (theory, script, conversations, is_json) in rows {
        write_log(&path, &script, conversations, is_json)?;
        let measured = succeed(&["monitor", theory, &path.to_string_lossy(), "--quiet"], LIMIT)?;
        assert_eq!(measured.output.trim(), format!("{conversations} conversations: {conversations} closed"));
        let form: &str = if is_json { "JSON" } else { "ACL" };
        println!(
            "| `{theory}` | {form} | {conversations} | {} | {} |",
            conversations * script.len(),
            measured.cells()
        );
    }
    println!();
    Ok(())
}
