use std::cell::Cell;
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anml_prover::{Gauges, Limits};
use serde_json::Value;

/// No eight holes take seventeen pigeons, two to a hole. The prover has no short proof of that, so it outlasts a limit
/// on any machine. It needs `atoms at(1..17, 1..8)`.
pub const CROWDED: &str = "((forall p in 1..17: exists h in 1..8: at(p, h))
    & forall h in 1..8, p in 1..17, q in 1..p - 1, r in 1..q - 1: !(at(p, h) & at(q, h) & at(r, h)))";

#[derive(Debug)]
pub struct Output {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn objects(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).expect(line)).collect()
    }
}

/// Returns the default limits, with a clock that ticks whenever it is read, so that a busy machine
/// changes no outcome.
pub fn default_limits() -> Limits {
    thread_local!(static READINGS: Cell<u64> = const { Cell::new(0) });
    let now = || Duration::from_micros(10 * READINGS.replace(READINGS.get() + 1));
    Limits::new(Gauges { now, memory_used: || 0 })
}

pub fn anml(folder: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_anml"));
    command.args(args).current_dir(folder).env("HOME", folder);
    command
}

/// With all three streams piped.
pub fn spawn(folder: &Path, args: &[&str]) -> Child {
    anml(folder, args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

pub fn feed_in(folder: &Path, args: &[&str], input: impl AsRef<[u8]>) -> Output {
    let mut child = spawn(folder, args);
    let mut stdin = child.stdin.take().unwrap();
    let input = input.as_ref().to_vec();
    // anml may leave before it has read everything.
    std::thread::spawn(move || stdin.write_all(&input).ok());
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    let status = output.status.code().expect("no signal ends anml");
    let output = Output { status, stdout: text(output.stdout), stderr: text(output.stderr) };
    assert!(status <= 3 && !output.stderr.contains("panicked"), "{args:?}: {output:?}");
    output
}

/// Runs in the root of the repository, with `input` on standard input.
pub fn feed(args: &[&str], input: impl AsRef<[u8]>) -> Output {
    feed_in(Path::new(env!("CARGO_MANIFEST_DIR")), args, input)
}

pub fn run_in(folder: &Path, args: &[&str]) -> Output {
    feed_in(folder, args, "")
}

/// Reads until `needle` has come, and returns all that came.
pub fn read_until(stream: &mut impl Read, needle: &str) -> String {
    let mut bytes = Vec::new();
    while !bytes.ends_with(needle.as_bytes()) {
        let mut byte = [0];
        stream
            .read_exact(&mut byte)
            .unwrap_or_else(|_| panic!("no {needle:?} in {}", String::from_utf8_lossy(&bytes)));
        bytes.extend(byte);
    }
    String::from_utf8(bytes).unwrap()
}

pub fn folder_with(files: &[(&str, impl AsRef<[u8]>)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    folder
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "expected {part:?} in\n{text}");
    }
}

/// Runs in the root of the repository.
pub fn run(args: &[&str]) -> Output {
    run_in(Path::new(env!("CARGO_MANIFEST_DIR")), args)
}

/// Runs in a fresh folder that holds `files`.
pub fn run_with(files: &[(&str, impl AsRef<[u8]>)], args: &[&str]) -> Output {
    run_in(folder_with(files).path(), args)
}

pub fn check(theory: &str, flags: &[&str]) -> Output {
    run_with(&[("t.anml", theory)], &[&["check", "t.anml"], flags].concat())
}

/// The JSON object of each claim.
pub fn claims(theory: &str) -> Vec<Value> {
    let output = check(theory, &["--format", "json"]);
    assert_ne!(output.status, 2, "{}", output.stderr);
    output.objects()
}

#[track_caller]
pub fn assert_as_stated(theory: &str) {
    let output = check(theory, &["--quiet"]);
    assert!(
        output.status == 0 && !output.stdout.starts_with("0 claims"),
        "{}{}",
        output.stdout,
        output.stderr
    );
}

/// Asserts exit status 2, with each of `parts` in the message.
#[track_caller]
pub fn assert_refused(output: &Output, parts: &[&str]) {
    assert_eq!(output.status, 2, "{parts:?}: {output:?}");
    assert_has(&output.stderr, parts);
}
