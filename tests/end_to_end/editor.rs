//! The language server over real pipes, `check --watch`, and the grammar for editors.

use std::io::{BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout};

use serde_json::{Value, json};

use crate::harness::{CROWDED, assert_has, folder_with, read_until, spawn};

struct Editor {
    child: Child,
    output: BufReader<ChildStdout>,
    uri: String,
    version: i64,
}

impl Editor {
    /// No time limit is set, so only an edit can end a hard search.
    fn start(folder: &Path) -> Self {
        let mut child = spawn(folder, &["lsp", "--timeout", "inf"]);
        let output = BufReader::new(child.stdout.take().unwrap());
        Self { child, output, uri: format!("file://{}/caf%C3%A9%20x.anml", folder.display()), version: 1 }
    }

    fn open(folder: &Path, text: &str) -> Self {
        let symbols = json!({"hierarchicalDocumentSymbolSupport": true, "symbolKind": {"valueSet": [1]}});
        let able =
            json!({"textDocument": {"hover": {"contentFormat": ["markdown"]}, "documentSymbol": symbols}});
        Self::open_as(json!({"capabilities": able}), folder, text)
    }

    fn open_as(client: Value, folder: &Path, text: &str) -> Self {
        let mut editor = Self::start(folder);
        assert_eq!(editor.ask("initialize", client)["capabilities"]["hoverProvider"], true);
        editor.send(json!({"method": "initialized", "params": {}}));
        editor.open_also(&editor.uri.clone(), text);
        editor
    }

    fn open_also(&mut self, uri: &str, text: &str) {
        let document = json!({"uri": uri, "languageId": "anml", "version": 1, "text": text});
        self.send(json!({"method": "textDocument/didOpen", "params": {"textDocument": document}}));
    }

    /// Waits until a document has some diagnostic, and returns the message of the first.
    fn first_message(&mut self, uri: &str) -> String {
        let found =
            self.wait_for(|it| it["params"]["uri"] == uri && it["params"]["diagnostics"][0].is_object());
        found["params"]["diagnostics"][0]["message"].as_str().unwrap().to_owned()
    }

    /// Waits until the first diagnostic of the document starts so.
    fn await_message(&mut self, start: &str) {
        while !self.first_message(&self.uri.clone()).starts_with(start) {}
    }

    fn error_of(&mut self, method: &str) -> Value {
        self.send(json!({"id": 7, "method": method, "params": {}}));
        self.wait_for(|message| message["id"] == 7)["error"]["code"].take()
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.send_text(&message.to_string());
    }

    fn send_text(&mut self, text: &str) {
        write!(self.child.stdin.as_mut().unwrap(), "Content-Length: {}\r\n\r\n{text}", text.len()).unwrap();
    }

    fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let header = read_until(&mut self.output, "\r\n\r\n");
            let mut body = vec![0; header.trim().rsplit(' ').next().unwrap().parse().unwrap()];
            self.output.read_exact(&mut body).unwrap();
            let message = serde_json::from_slice(&body).unwrap();
            if is_wanted(&message) {
                return message;
            }
        }
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"id": method, "method": method, "params": params}));
        self.wait_for(|message| message["id"] == method)["result"].take()
    }

    fn ask_at(&mut self, method: &str, line: u32, character: u32) -> Value {
        let params =
            json!({"textDocument": {"uri": self.uri}, "position": {"line": line, "character": character}});
        self.ask(&format!("textDocument/{method}"), params)
    }

    fn edit(&mut self, text: &str) {
        self.version += 1;
        let params = json!({"textDocument": {"uri": self.uri, "version": self.version}, "contentChanges": [{"text": text}]});
        self.send(json!({"method": "textDocument/didChange", "params": params}));
    }

    fn diagnostics(&mut self, count: usize) -> Value {
        let version = self.version;
        let is_wanted = |message: &Value| {
            message["params"]["version"] == version
                && message["params"]["diagnostics"].as_array().unwrap().len() == count
        };
        self.wait_for(is_wanted)["params"]["diagnostics"].take()
    }

    fn close(mut self) {
        self.ask("shutdown", json!(null));
        self.send(json!({"method": "exit"}));
        assert!(self.child.wait().unwrap().success());
    }
}

#[test]
fn positions_count_only_the_line_ends_of_the_protocol() {
    let folder = folder_with(&[("other.anml", "")]);
    let mut editor = Editor::open(folder.path(), "# a\u{2028}atoms p\u{c}\raxiom\u{85}p & typo");
    assert_eq!(editor.diagnostics(1)[0]["range"]["start"], json!({"line": 1, "character": 10}));
    assert_eq!(editor.ask_at("definition", 1, 6)["range"]["start"], json!({"line": 0, "character": 10}));
    editor.close();
}

#[test]
fn errors_verdicts_goals_and_names() {
    let folder = folder_with(&[("base.anml", "# Shared.\natoms 𝐩é, 雨\n")]);
    let text = "import \"base.anml\"\r\nimport intention\r\ntheorem ok: 𝐩é ∧ 雨 → 雨 by { intro h, split h }\r\ntheorem bad: 𝐩é → 雨\r\n";
    let mut editor = Editor::open(folder.path(), &format!("{text}axiom 𝐩é ∧ typo"));
    let error = &editor.diagnostics(1)[0];
    assert_eq!(
        error["range"],
        json!({"start": {"line": 4, "character": 12}, "end": {"line": 4, "character": 16}})
    );
    assert_has(&editor.ask_at("completion", 4, 14).to_string(), &["\"雨\"", "\"a3\"", "\"nontheorem\""]);

    editor.edit(text);
    let verdicts = editor.diagnostics(2);
    assert_eq!(
        json!([verdicts[0]["message"], verdicts[0]["severity"], verdicts[1]["severity"]]),
        json!(["proved", 3, 1])
    );
    assert_has(&editor.ask_at("hover", 3, 2).to_string(), &["refuted", "It fails in world 0"]);
    assert_has(&editor.ask_at("hover", 2, 40).to_string(), &["h: 𝐩é & 雨", "⊢ 雨"]);
    assert_eq!(editor.ask_at("hover", 99, 99), json!(null));

    let definition = editor.ask_at("definition", 3, 19);
    assert!(definition["uri"].as_str().unwrap().ends_with("/base.anml"), "{definition}");
    assert_eq!(definition["range"]["start"], json!({"line": 1, "character": 11}));
    assert!(editor.ask_at("definition", 1, 9)["uri"].as_str().unwrap().ends_with("/intention.anml"));
    let outline = editor.ask("textDocument/documentSymbol", json!({"textDocument": {"uri": editor.uri}}));
    assert_eq!(json!([outline[0]["name"], outline[1]["name"]]), json!(["ok", "bad"]));
    editor.close();
}

#[test]
fn the_outline_has_the_frames() {
    let folder = tempfile::tempdir().unwrap();
    let mut editor = Editor::open(folder.path(), "actions a\nframe a: serial\ntheorem t: <a>true");
    let outline = editor.ask("textDocument/documentSymbol", json!({"textDocument": {"uri": editor.uri}}));
    assert_eq!(json!([outline[1]["name"], outline[1]["detail"]]), json!(["frame a: serial", "frame"]));
    editor.close();
}

#[test]
fn a_proof_from_axioms_or_meanings_that_clash_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let mut editor = Editor::open(folder.path(), "atoms p, q axiom one: p axiom two: !p theorem q");
    let found = editor.diagnostics(2);
    assert_eq!(json!([found[0]["severity"], found[1]["severity"]]), json!([1, 1]));
    assert_has(&found.to_string(), &["but the axioms are inconsistent", "these clash: one, two"]);

    editor.edit(include_str!("../cases/statuses/incoherent.anml"));
    let claim = &editor.diagnostics(1)[0];
    assert_eq!(json!([claim["severity"], claim["message"]]), json!([1, "proved, but the meanings clash"]));
    editor.close();
}

#[test]
fn an_import_is_found_however_it_is_spelt() {
    let folder = folder_with(&[("x.anml", "atoms p"), ("sub/x.anml", "atoms q")]);
    for path in ["x.anml", "./x.anml"] {
        let mut editor = Editor::open(folder.path(), &format!("import \"sub/x.anml\"\nimport \"{path}\"\n"));
        let answer = editor.ask_at("definition", 1, 9).to_string();
        assert!(answer.contains("/x.anml") && !answer.contains("sub/x.anml"), "{answer}");
        editor.close();
    }
}

#[test]
fn an_edit_cancels_the_search_under_way() {
    let hard = &format!("atoms at(1..17, 1..8)\ntheorem true\ntheorem !{CROWDED}");
    let folder = tempfile::tempdir().unwrap();
    let mut editor = Editor::open(folder.path(), hard);
    editor.diagnostics(1);
    editor.edit("atoms p nontheorem p");
    assert_eq!(editor.diagnostics(1)[0]["message"], "refuted, as stated");
    editor.edit(hard);
    editor.close();
}

#[test]
fn an_old_version_of_a_file_does_not_stand_in_for_it() {
    let folder = folder_with(&[("base.anml", "atoms p")]);
    let mut editor = Editor::open(folder.path(), "import \"base.anml\" theorem p");
    editor.await_message("refuted");
    let own = editor.uri.replacen("file:", "git:", 1);
    editor.open_also(&own, "atoms p axiom p theorem p");
    assert!(editor.first_message(&own).starts_with("proved"));
    editor.open_also(&format!("git://{}/base.anml?HEAD", folder.path().display()), "atoms p axiom p");
    editor.edit("import \"base.anml\" theorem again: p");
    assert_eq!(editor.diagnostics(1)[0]["message"], "refuted, but stated as a theorem");
    // Nor does it import what happens to be in the folder where the server runs.
    editor.open_also("untitled:one", "import \"base.anml\" nontheorem p");
    assert_has(&editor.first_message("untitled:one"), &["saved as a file"]);
    editor.close();
}

#[test]
fn an_importer_is_checked_again_when_its_import_comes_changes_or_goes() {
    let folder = folder_with(&[("sub/middle.anml", "import \"../base.anml\"")]);
    let base = folder.path().join("base.anml");
    let mut editor = Editor::open(folder.path(), "import \"sub/middle.anml\" theorem p");
    editor.await_message(&format!("{}/sub/middle.anml:1: cannot read", folder.path().display()));
    std::fs::write(&base, "atoms p axiom given: p").unwrap();
    editor.await_message("proved from given");
    std::fs::write(&base, "atoms p").unwrap();
    editor.await_message("refuted");
    std::fs::remove_file(&base).unwrap();
    editor.await_message(&folder.path().display().to_string());
    let uri = format!("file://{}", base.display());
    editor.open_also(&uri, "atoms p axiom unsaved: p");
    editor.await_message("proved from unsaved");
    editor.send(json!({"method": "textDocument/didClose", "params": {"textDocument": {"uri": uri}}}));
    editor.await_message(&folder.path().display().to_string());
    editor.close();
}

#[test]
fn a_damaged_message_gets_an_error_and_the_session_goes_on() {
    let folder = tempfile::tempdir().unwrap();
    let mut editor = Editor::open(folder.path(), "atoms p nontheorem p");
    for (text, id, code) in [
        ("{bad", json!(null), -32700),
        ("", json!(null), -32700),
        ("[]", json!(null), -32600),
        (r#"{"id": 12345678901, "method": 5}"#, json!(12345678901_u64), -32600),
        (r#"{"id": {}, "method": "shutdown"}"#, json!(null), -32600),
    ] {
        editor.send_text(text);
        let answer = editor.wait_for(|message| message["error"].is_object());
        assert_eq!((answer.get("id"), &answer["error"]["code"]), (Some(&id), &json!(code)), "{text}");
    }
    assert_eq!(
        [editor.error_of("initialize"), editor.error_of("$/nothing"), editor.error_of("textDocument/hover")],
        [-32600, -32601, -32602]
    );
    editor.close();
}

#[test]
fn an_edit_of_a_range_is_applied() {
    let folder = tempfile::tempdir().unwrap();
    let mut editor = Editor::open(folder.path(), "atoms 𝐩\ntheorem 𝐩 | !𝐩");
    editor.await_message("proved");
    let range = json!({"start": {"line": 1, "character": 11}, "end": {"line": 1, "character": 12}});
    let params = json!({"textDocument": {"uri": editor.uri, "version": 2}, "contentChanges": [{"range": range, "text": "&"}]});
    editor.send(json!({"method": "textDocument/didChange", "params": params}));
    editor.await_message("refuted");
    editor.close();
}

#[test]
fn a_session_begins_and_ends_as_the_protocol_says() {
    let folder = tempfile::tempdir().unwrap();
    let exit = |mut editor: Editor| {
        editor.send(json!({"method": "exit"}));
        // The input stays open, so only `exit` can end it.
        let _input = editor.child.stdin.take();
        editor.child.wait().unwrap().code()
    };
    let mut editor = Editor::start(folder.path());
    assert_eq!(editor.error_of("textDocument/hover"), -32002);
    assert_eq!(exit(editor), Some(1));
    assert_eq!(exit(Editor::open(folder.path(), "")), Some(1));
    let mut editor = Editor::open(folder.path(), "");
    editor.ask("shutdown", json!(null));
    assert_eq!([editor.error_of("textDocument/hover"), editor.error_of("shutdown")], [-32600, -32600]);
    assert_eq!(exit(editor), Some(0));
}

#[cfg(unix)]
#[test]
fn the_server_ends_with_its_editor() {
    let folder = tempfile::tempdir().unwrap();
    let mut parent = spawn(folder.path(), &["repl"]);
    let mut editor =
        Editor::open_as(json!({"processId": parent.id(), "capabilities": {}}), folder.path(), "theorem true");
    editor.await_message("proved");
    parent.wait().unwrap();
    let _input = editor.child.stdin.take();
    assert_eq!(editor.child.wait().unwrap().code(), Some(1));
}

#[test]
fn an_editor_gets_only_what_it_says_it_takes() {
    let folder = tempfile::tempdir().unwrap();
    let text = "agents i\naxiom B_i true";
    let editors = [
        Editor::open_as(json!({"capabilities": {}}), folder.path(), text),
        Editor::open(folder.path(), text),
    ];
    let [plain, able] = editors.map(|mut editor| {
        let symbol =
            editor.ask("textDocument/documentSymbol", json!({"textDocument": {"uri": editor.uri}}))[0].take();
        let hover = editor.ask_at("hover", 0, 7)["contents"].take();
        editor.close();
        json!([hover, symbol["kind"], symbol["location"].is_object(), symbol["selectionRange"].is_object()])
    });
    assert_eq!(plain, json!([{"kind": "plaintext", "value": "agents i\n"}, 13, true, false]));
    assert_eq!(able, json!([{"kind": "markdown", "value": "    agents i\n"}, 19, false, true]));
}

#[test]
fn watch_checks_again_when_an_import_changes() {
    let folder = folder_with(&[("t.anml", "import \"base.anml\" theorem x: p"), ("base.anml", "atoms p")]);
    let mut child = spawn(folder.path(), &["check", "t.anml", "--watch"]);
    read_until(child.stdout.as_mut().unwrap(), "1 failed");
    std::fs::write(folder.path().join("base.anml"), "atoms p axiom given: p").unwrap();
    read_until(child.stdout.as_mut().unwrap(), "x: proved from given");
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn watch_outlives_a_file_that_cannot_be_parsed_within_the_limits() {
    let folder = folder_with(&[("t.anml", &"theorem true -> true\n".repeat(800_000))]);
    let mut child = spawn(folder.path(), &["check", "t.anml", "--watch", "--memory", "32"]);
    read_until(child.stderr.as_mut().unwrap(), "Watching for changes");
    std::fs::write(folder.path().join("t.anml"), "theorem small: true").unwrap();
    read_until(child.stdout.as_mut().unwrap(), "small: ");
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn the_grammar_for_editors_has_every_keyword_and_tactic() {
    let text = include_str!("../../editors/anml.tmLanguage.json");
    assert_eq!(serde_json::from_str::<Value>(text).unwrap()["scopeName"], "source.anml");
    let words: Vec<&str> = text.split(['(', '|', ')', '\\']).collect();
    for word in anml_syntax::typing::keywords().chain(anml_syntax::script::Verb::names()) {
        assert!(words.contains(&word), "{word}");
    }
}
