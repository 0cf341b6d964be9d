//! The examples in the README and the manual.

use std::io::Read;
use std::path::{Path, PathBuf};

use crate::harness::{anml, assert_as_stated, assert_has, check, run};

fn pages() -> Vec<PathBuf> {
    let root = root();
    let manual = std::fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    manual
        .filter(|path| path.extension().is_some_and(|ending| ending == "md"))
        .chain([root.join("README.md")])
        .collect()
}

/// `TRYCMD=overwrite cargo test` brings the transcripts up to date.
#[test]
fn transcripts_match() {
    let cases = trycmd::TestCases::new();
    for page in pages() {
        cases.case(page);
    }
}

#[test]
fn theories_come_out_as_stated() {
    let texts: Vec<String> = pages().iter().map(|page| std::fs::read_to_string(page).unwrap()).collect();
    let theories: Vec<&str> = texts
        .iter()
        .flat_map(|text| text.split("```anml\n").skip(1))
        .map(|rest| rest.split("```").next().unwrap())
        .collect();
    assert!(theories.len() >= 2);
    // The transcripts check the example files, some of which are meant to fail.
    let examples: Vec<String> = std::fs::read_dir(root().join("docs/examples"))
        .unwrap()
        .map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap())
        .collect();
    for example in &examples {
        assert!(texts.iter().any(|text| text.contains(example)), "no page shows\n{example}");
    }
    theories.into_iter().filter(|&theory| !examples.iter().any(|it| it == theory)).for_each(assert_as_stated);
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// It stands for a reader's clone, in which commands may write.
fn folder_with_examples() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let examples = folder.path().join("docs/examples");
    std::fs::create_dir_all(&examples).unwrap();
    for entry in std::fs::read_dir(root().join("docs/examples")).unwrap().map(Result::unwrap) {
        std::fs::copy(entry.path(), examples.join(entry.file_name())).unwrap();
    }
    folder
}

/// These are the commands of `sh` and `yaml` blocks, which show no output. Only those that run anml are tried.
#[cfg(unix)]
#[test]
fn commands_without_a_transcript_run() {
    let folder = folder_with_examples();
    let program = Path::new(env!("CARGO_BIN_EXE_anml")).parent().unwrap();
    let status = |line: &str| {
        let mut shell = std::process::Command::new("bash");
        shell.args(["-c", line]).current_dir(folder.path());
        shell.env("PATH", format!("{}:{}", program.display(), std::env::var("PATH").unwrap()));
        shell.output().unwrap().status.code().unwrap()
    };
    let own_files = "mkdir specs && cd docs/examples && cp order.anml ../../specs && cp rumour.anml ../../mine.anml \
        && cp acts-accepted.anml ../../acts.anml && cp acts-accepted.anml traffic.jsonl ../..";
    assert_eq!(status(own_files), 0);
    let (mut count, mut failing) = (0, Vec::new());
    for text in pages().iter().map(|page| std::fs::read_to_string(page).unwrap()) {
        let blocks = ["```sh\n", "```yaml\n"].into_iter().flat_map(|fence| text.split(fence).skip(1));
        for line in blocks.flat_map(|rest| rest.split("```").next().unwrap().lines()) {
            let line = line.trim_start_matches("- run: ").replace("cargo run --release --", "anml");
            if line.starts_with("anml ") || line.contains("| anml ") || line.contains("(anml ") {
                count += 1;
                failing.extend(Some(status(&line)).filter(|&it| it != 0).map(|it| format!("{it}: {line}")));
            }
        }
    }
    failing.sort();
    assert!(count > 15, "{count}");
    assert_eq!(
        failing,
        [
            "1: anml check booking.anml",
            "1: anml check docs/examples/race.anml",
            "1: anml monitor mcp traffic.jsonl --format junit > protocol.xml",
            "3: head -n 1 docs/examples/traffic.jsonl | anml monitor mcp -- sh -c 'head -n 1 > /dev/null'",
        ]
    );
}

fn typed(line: &str) -> Option<&str> {
    ["anml> ", "proof> ", "move> ", "  ... "].iter().find_map(|prompt| line.strip_prefix(prompt))
}

/// Each `session` block is a run of the REPL, whose first line is its command.
#[test]
fn sessions_match() {
    let folder = folder_with_examples();
    for page in pages() {
        let text = std::fs::read_to_string(&page).unwrap();
        let mut updated = text.clone();
        for block in text.split("```session\n").skip(1).map(|rest| rest.split("```").next().unwrap()) {
            let command = block.lines().next().unwrap();
            let input: String = block.lines().filter_map(typed).map(|line| format!("{line}\n")).collect();
            std::fs::write(folder.path().join("input"), input).unwrap();
            let args: Vec<&str> = command.split(' ').skip(2).chain(["--echo"]).collect();
            let (mut reader, writer) = std::io::pipe().unwrap();
            let input = std::fs::File::open(folder.path().join("input")).unwrap();
            let mut child = anml(folder.path(), &args)
                .stdin(input)
                .stdout(writer.try_clone().unwrap())
                .stderr(writer)
                .spawn()
                .unwrap();
            let mut transcript = format!("{command}\n");
            reader.read_to_string(&mut transcript).unwrap();
            child.wait().unwrap();
            assert!(!transcript.contains("is unfinished") && transcript.contains("anml> "), "{transcript}");
            updated = updated.replace(block, &transcript);
        }
        if std::env::var("TRYCMD").is_ok_and(|mode| mode == "overwrite") && updated != text {
            std::fs::write(&page, &updated).unwrap();
        } else {
            assert!(updated == text, "{} should read:\n{updated}", page.display());
        }
    }
    let saved = |name: &str| std::fs::read_to_string(folder.path().join(name)).unwrap();
    assert_as_stated(&saved("first-proofs.anml"));
    let by_hand = saved("cnp-by-hand.anml");
    assert_eq!(by_hand, std::fs::read_to_string(root().join("docs/examples/cnp-by-hand.anml")).unwrap());
    assert!(!by_hand.contains("auto"));
    for size in ["n=1", "n=3", "n=50"] {
        let output = check(&by_hand, &["--set", size]);
        assert_eq!(output.status, 0, "{output:?}");
        assert_has(&output.stdout, &["exclusive: proved", "ends: proved"]);
    }
}

#[test]
fn the_pictures_are_what_anml_draws() {
    for (file, args) in [
        ("cnp.svg", &["draw", "cnp"][..]),
        ("one-winner.svg", &["draw", "cnp", "--claim", "one-winner"]),
        ("order-flow.svg", &["draw", "docs/examples/order.anml", "--as", "sequence"]),
        ("rumour.svg", &["draw", "docs/examples/rumour.anml", "--claim", "truthful"]),
        ("saga.svg", &["draw", "saga", "--as", "sequence"]),
        ("traffic.svg", &["draw", "mcp", "--log", "docs/examples/traffic.jsonl"]),
        ("order-race.svg", &["draw", "docs/examples/order-delayed.anml", "--claim", "delay"]),
    ] {
        let kept = std::fs::read_to_string(root().join("docs/pictures").join(file)).unwrap();
        assert!(kept == run(args).stdout, "redraw it: anml {} -o docs/pictures/{file}", args.join(" "));
    }
}

#[test]
fn every_command_and_standard_theory_is_in_the_manual() {
    let manual: String = pages().iter().map(|page| std::fs::read_to_string(page).unwrap()).collect();
    let help = run(&["--help"]).stdout;
    let commands =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    for command in commands.filter_map(|line| line.split_whitespace().next()).filter(|&word| word != "help") {
        assert!(manual.contains(&format!("anml {command}")), "{command}");
    }
    for name in run(&["list"]).stdout.lines().filter_map(|line| line.split_whitespace().next()) {
        assert!(manual.contains(&format!("`{name}`")), "{name}");
    }
}
