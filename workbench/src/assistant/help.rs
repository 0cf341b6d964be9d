//! The commands and tactics, each with what it does and an example.

use anml_elaborate::script::Principle;
use anml_syntax::script::Verb;
use anml_syntax::typing::keywords;

use crate::refusal::{Refusal, unknown_name};
use crate::report::columns::aligned;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Command {
    Load,
    Reload,
    Set,
    Show,
    Check,
    Why,
    Latex,
    Simulate,
    Prove,
    Goals,
    Script,
    Undo,
    Redo,
    Mark,
    Back,
    Abort,
    Qed,
    Save,
    SaveOver,
    Help,
    Quit,
}

/// Each with its form, its job and an example, in the order of the enum.
const COMMANDS: [(Command, &str, &str, &str); 21] = [
    (Command::Load, "load FILE", "Import a file or a standard theory", "load cnp"),
    (Command::Reload, "reload", "Read the files again, and check what was proved", "reload"),
    (Command::Set, "set NAME=NUMBER", "Give a `param` another value", "set n=2"),
    (Command::Show, "show [NAME]", "Print a declaration, or the whole session", "show a3"),
    (Command::Check, "check [NAME]", "Check a claim, or all of them", "check termination"),
    (Command::Why, "why NAME", "Print a proof as numbered steps", "why a6"),
    (Command::Latex, "latex NAME", "The same, as LaTeX", "latex a6"),
    (
        Command::Simulate,
        "simulate [NAME]",
        "Walk the protocol, or go on from a counterexample",
        "simulate one-winner",
    ),
    (
        Command::Prove,
        "prove NAME: A",
        "Open a goal; `prove NAME` opens a loaded claim",
        "prove k: [a](p -> q) & [a]p -> [a]q",
    ),
    (Command::Goals, "goals", "Show every goal in full", "goals"),
    (Command::Script, "script", "Show the tactics so far", "script"),
    (Command::Undo, "undo [N]", "Take back tactics, or else declarations", "undo 2"),
    (Command::Redo, "redo [N]", "Put them back", "redo"),
    (Command::Mark, "mark NAME", "Name this point of the proof", "mark before-induction"),
    (Command::Back, "back NAME", "Return to a named point", "back before-induction"),
    (Command::Abort, "abort", "Give up the open proof", "abort"),
    (Command::Qed, "qed", "Fail unless the proof has closed", "qed"),
    (Command::Save, "save FILE", "Write the session as a theory", "save mine.anml"),
    (Command::SaveOver, "save! FILE", "The same, over a file; a loaded file is added to", "save! mine.anml"),
    (Command::Help, "help [WORD]", "Explain a command or a tactic", "help induct"),
    (Command::Quit, "quit", "Leave, as Ctrl-D does", "quit"),
];

const OTHER_NAMES: [(&str, Command); 5] = [
    ("?", Command::Help),
    ("exit", Command::Quit),
    ("goal", Command::Goals),
    ("goto", Command::Back),
    ("sim", Command::Simulate),
];

impl Command {
    pub fn names() -> impl Iterator<Item = &'static str> {
        COMMANDS.iter().filter_map(|row| row.1.split(' ').next())
    }

    pub fn named(word: &str) -> Option<Self> {
        let all = Self::names().zip(COMMANDS.map(|row| row.0));
        all.chain(OTHER_NAMES).find(|known| known.0 == word).map(|known| known.1)
    }

    pub fn example(self) -> &'static str {
        COMMANDS[self as usize].3
    }
}

/// Its job, and an example.
fn describe(verb: Verb) -> (&'static str, &'static str) {
    match verb {
        Verb::Intro => ("Assume the premise of `A -> B`, or the `A` of `!A`", "intro h"),
        Verb::Intros => ("Assume every premise", "intros"),
        Verb::Split => ("Take a conjunction or an equivalence apart", "split h as left right"),
        Verb::Cases => ("A goal for each case of a hypothesis, or for A and `!A`", "cases B_i p"),
        Verb::Apply => ("Prove the goal from a fact, or draw a conclusion from H", "apply a3 to h"),
        Verb::Have => ("Prove A, and then assume it", "have known: B_i p"),
        Verb::Use => ("Assume an axiom, a theorem or an instance of a schema", "use a3(i, p)"),
        Verb::Unfold => ("Open the outermost program, or a definition", "unfold at h"),
        Verb::Step => ("Go into a box, a belief, knowledge or the meanings of states", "step"),
        Verb::Congruence => ("Prove `I_i A` from `I_i C`, by `A <-> C`", "congruence h"),
        Verb::Induct => (
            "Induction on a star, on `^+` or on `halts`, with J as the invariant",
            "induct p & [a*](p -> [a]p)",
        ),
        Verb::Invariant => (
            "Show that J holds at the start, and that each move keeps it",
            "invariant executing -> !proposed",
        ),
        Verb::Rank => (
            "Show that runs end, or that something comes about, by ranks that moves lower",
            "rank(!contract-net, cfped, deliberating, executing) then for i in G: (called(i), proposed(i), accepted(i))",
        ),
        Verb::Simp => {
            ("Simplify by the laws of programs, frames, belief, knowledge and the connectives", "simp")
        }
        Verb::Rewrite => ("Replace one side of an equivalence with the other", "rewrite <- int-a"),
        Verb::Auto => ("Close every goal that the prover can", "auto"),
        Verb::Counter => ("Show a countermodel of the goal", "counter"),
        Verb::Hint => ("Suggest tactics that make progress", "hint"),
    }
}

fn tactics() -> Vec<String> {
    let verbs = Verb::names().filter_map(Verb::named);
    let mut lines: Vec<String> = aligned(&Vec::from_iter(
        verbs.map(|verb| vec![format!("  {}", verb.form()), describe(verb).0.to_owned()]),
    ));
    lines.push(
        "These facts need no declaration. All but the last are for a program with that property:".to_owned(),
    );
    lines.extend(aligned(&Vec::from_iter(
        Principle::all()
            .map(|principle| vec![format!("  {}", principle.form()), principle.statement().to_owned()]),
    )));
    lines
}

const DECLARATIONS: &str =
    "Any declaration of a theory file can be typed, such as `axiom wet: rain -> [wait]damp`.";

pub(super) fn help(word: &str) -> Result<Vec<String>, Refusal> {
    let page = |form: &str, job: &str, example: &str| {
        vec![form.to_owned(), format!("  {job}."), format!("  Example: {example}")]
    };
    Ok(match (word, Command::named(word), Verb::named(word)) {
        ("", ..) => {
            let opening: [&str; 3] = [
                "A formula is decided, such as `B_i p -> p`. Names need no declarations.",
                DECLARATIONS,
                "Commands, with examples:",
            ];
            let rows = COMMANDS
                .map(|(_, form, job, example)| vec![format!("  {form}"), job.to_owned(), example.to_owned()]);
            let closing: &str =
                "`help tactics` lists the tactics. At a terminal Tab completes, and Ctrl-C stops a search.";
            opening.map(str::to_owned).into_iter().chain(aligned(&rows)).chain([closing.to_owned()]).collect()
        }
        ("tactics", ..) => tactics(),
        (_, Some(command), _) => {
            page(COMMANDS[command as usize].1, COMMANDS[command as usize].2, command.example())
        }
        (_, _, Some(verb)) => page(verb.form(), describe(verb).0, describe(verb).1),
        _ if let Some(principle) = Principle::named(word) => page(
            &principle.form(),
            &format!("The fact `{}`, for `apply` and `use`", principle.statement()),
            &format!("apply {word}"),
        ),
        _ if keywords().any(|keyword| keyword == word) => vec![DECLARATIONS.to_owned()],
        _ => {
            return Err(unknown_name(
                word,
                &Vec::from_iter(Command::names().chain(Verb::names())),
                "command or tactic",
            ));
        }
    })
}
