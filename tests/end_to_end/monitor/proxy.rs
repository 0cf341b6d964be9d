//! The monitor between a client and its server.

use std::fs;
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Child, Command};

use crate::harness::{assert_has, assert_refused, feed, feed_in, folder_with, read_until, run_in, spawn};

const PING: &str = "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\"}\n";
/// It answers each line as if that were `PING`.
const SERVER: &str = r#"while read line; do echo '{"jsonrpc":"2.0","id":1,"result":{}}'; done"#;

fn start(folder: &Path, flags: &[&str], script: &str) -> Child {
    spawn(folder, &[&["monitor"], flags, &["--", "sh", "-c", script]].concat())
}

/// Returns what comes back through `cat`.
fn echoed(folder: &Path, flags: &[&str], bytes: &[u8]) -> std::process::Output {
    let mut proxy = start(folder, flags, "cat");
    let (mut stdin, bytes) = (proxy.stdin.take().unwrap(), bytes.to_vec());
    std::thread::spawn(move || stdin.write_all(&bytes));
    proxy.wait_with_output().unwrap()
}

#[test]
fn every_byte_passes_whatever_goes_wrong() {
    let mut bytes: Vec<u8> = (0..=255).cycle().take(20_000).collect();
    bytes.extend([PING.as_bytes(), b"\r\n\n", &[b'x'; 300_000], b"\n{\"half\": "].concat());
    let folder = folder_with(&[("broken.anml", "rule"), ("kept.anml", "import mcp")]);
    for flags in [
        &["mcp"][..],
        &["broken.anml"],
        &["mcp", "--memory", "1"],
        &["mcp", "--record", "no/such/folder", "--report", "no/such/folder/either"],
        &["mcp", "--record", "/dev/full", "--report", "/dev/full"],
        &["mcp", "--record", "/dev/stdout", "--report", "/dev/stdout"],
        &["kept.anml", "--record", "kept.anml"],
    ] {
        let output = echoed(folder.path(), flags, &bytes);
        assert!(
            output.stdout == bytes && !output.status.success(),
            "{flags:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
    assert_eq!(fs::read_to_string(folder.path().join("kept.anml")).unwrap(), "import mcp");
}

#[test]
fn bytes_pass_before_their_line_ends_and_a_violation_is_told_at_once() {
    let mut proxy = start(Path::new("."), &["mcp"], "cat");
    let mut stdin = proxy.stdin.take().unwrap();
    stdin.write_all(b"Starting").unwrap();
    read_until(proxy.stdout.as_mut().unwrap(), "Starting");
    stdin.write_all(b"\n").unwrap();
    read_until(proxy.stderr.as_mut().unwrap(), "traffic:2: violation in session");
    drop(stdin);
    assert_eq!(proxy.wait().unwrap().code(), Some(1));
}

#[test]
fn a_report_that_nobody_reads_stalls_nothing() {
    let mut proxy = start(Path::new("."), &["mcp"], "cat");
    let (mut stdin, noise) = (proxy.stdin.take().unwrap(), "noise\n".repeat(50_000));
    let sent = noise.clone();
    std::thread::spawn(move || stdin.write_all(sent.as_bytes()));
    let mut received = String::new();
    proxy.stdout.take().unwrap().read_to_string(&mut received).unwrap();
    assert!(received == noise);
    drop(proxy.stderr.take());
    assert!(!proxy.wait().unwrap().success());
}

#[test]
fn sessions_are_added_to_the_recording_and_judged_by_its_lines() {
    let folder = folder_with(&[("empty", "")]);
    let flags = ["monitor", "mcp", "--record", "log", "--report", "report", "--", "sh", "-c", SERVER];
    let first = feed_in(folder.path(), &flags, PING);
    assert_eq!((first.status, first.stdout.lines().count(), &*first.stderr), (0, 1, ""));
    assert_eq!(feed_in(folder.path(), &flags, PING).status, 0);
    assert_has(&run_in(folder.path(), &["monitor", "mcp", "log"]).stdout, &["2 conversations: 2 closed"]);
    assert_eq!(feed_in(folder.path(), &flags, PING.replace('1', "2")).status, 1);
    assert_has(&fs::read_to_string(folder.path().join("report")).unwrap(), &["1 closed", "log:6: violation"]);
    assert_has(&run_in(folder.path(), &["monitor", "mcp", "log"]).stdout, &["log:6: violation"]);
}

#[test]
fn the_status_of_a_server_that_fails_goes_first() {
    let output =
        start(Path::new("."), &["mcp"], "echo oops >&2; echo noise; exit 7").wait_with_output().unwrap();
    assert_eq!((output.status.code(), &*output.stdout), (Some(7), &b"noise\n"[..]));
    assert_has(&String::from_utf8(output.stderr).unwrap(), &["oops", "`only-messages`"]);
    assert_refused(
        &feed(&["monitor", "mcp", "--", "no-such-server"], ""),
        &["cannot start `no-such-server`"],
    );
    assert_eq!(feed(&["monitor", "mcp", "--", "sh", "-c", "read line"], PING).status, 3);
}

#[test]
fn a_server_that_leaves_ends_the_session_though_the_client_stays() {
    let mut proxy = start(Path::new("."), &["mcp"], "exit 5");
    let _open = proxy.stdin.take();
    assert_eq!(proxy.wait().unwrap().code(), Some(5));
}

#[test]
fn signals_reach_the_server() {
    for signal in ["TERM", "INT", "HUP"] {
        let script = format!("trap 'echo caught; exit 9' {signal}; echo ready; while :; do sleep 0.05; done");
        let mut proxy = start(Path::new("."), &["mcp"], &script);
        read_until(proxy.stdout.as_mut().unwrap(), "ready\n");
        Command::new("sh").args(["-c", &format!("kill -{signal} {}", proxy.id())]).status().unwrap();
        let output = proxy.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &*output.stdout), (Some(9), &b"caught\n"[..]));
        assert_has(&String::from_utf8(output.stderr).unwrap(), &["1 conversation"]);
    }
}
