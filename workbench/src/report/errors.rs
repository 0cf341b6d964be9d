//! Bad input as text, with an excerpt of its place.

use std::ops::Range;

use anml_elaborate::BadInput;
use anml_syntax::lines::is_line_end;
use anml_syntax::{Diagnostic, Sources};
use ariadne::{Color, Config, IndexType, Label, Report, ReportKind};

use super::printable::{is_unprintable, printable};

const MAX_SHOWN: usize = 50;

/// Lines run to megabytes, so only this many bytes are shown on either side of a place.
const MARGIN: usize = 70;

/// Writes an error that has no place in a text.
pub fn render_unplaced(message: &str, details: &[String], help: &str) -> String {
    let details: String = details.iter().map(|line| format!("  {}\n", printable(line))).collect();
    format!("Error: {}\n{details} Help: {}\n", printable(message), printable(help))
}

pub fn render_input(sources: &Sources, bad: &BadInput, coloured: bool) -> String {
    match bad {
        BadInput::Unreadable { message, help } => render_unplaced(message, &[], help),
        BadInput::Exhausted(limit) => render(sources, limit, coloured),
        BadInput::Errors(errors) => {
            let mut text: String =
                errors.iter().take(MAX_SHOWN).map(|error| render(sources, error, coloured)).collect();
            if errors.len() > MAX_SHOWN {
                text += &format!("… and {} more errors\n", errors.len() - MAX_SHOWN);
            }
            text
        }
    }
}

/// The part of a line around a place, and the place within that part.
fn excerpt(line: &str, place: Range<usize>) -> (String, Range<usize>) {
    let start: usize = place.start.min(line.len());
    let end: usize = line.floor_char_boundary(place.end.min(start + MARGIN));
    let shown: Range<usize> =
        line.floor_char_boundary(start.saturating_sub(MARGIN))..line.ceil_char_boundary(end + MARGIN);
    let blanked = |text: &str| text.replace(|c: char| is_unprintable(c) && c != '\t', " ");
    let before = format!("{}{}", if shown.start > 0 { "…" } else { "" }, blanked(&line[shown.start..start]));
    let marked: String = if start < end { blanked(&line[start..end]) } else { " ".to_owned() };
    let after =
        format!("{}{}", blanked(&line[end..shown.end]), if shown.end < line.len() { "…" } else { "" });
    (format!("{before}{marked}{after}"), before.len()..before.len() + marked.len())
}

pub fn render(sources: &Sources, error: &Diagnostic, coloured: bool) -> String {
    let source = sources.get(error.span.file);
    let number: usize = sources.line(error.span);
    let bytes: Range<usize> = source.line_range(number);
    let span: Range<usize> = error.span.range();
    let (shown, place): (String, Range<usize>) = excerpt(
        source.text[bytes.clone()].trim_end_matches(is_line_end),
        span.start - bytes.start..span.end - bytes.start,
    );
    let column = |before: &str| before.chars().count() + 1;
    let name = printable(&source.name);
    let mut rendered: Vec<u8> = Vec::new();
    Report::build(ReportKind::Error, (&name, place.clone()))
        .with_config(Config::default().with_index_type(IndexType::Byte).with_color(coloured))
        .with_message(printable(&error.message))
        .with_label(
            Label::new((&name, place.clone())).with_message(printable(&error.help)).with_color(Color::Red),
        )
        .finish()
        .write((&name, ariadne::Source::from(&shown)), &mut rendered)
        .expect("writing to memory succeeds");
    let drawn = format!("{name}:1:{}", column(&shown[..place.start]));
    let real = format!("{name}:{number}:{}", column(&source.text[bytes.start..span.start]));
    renumbered(&String::from_utf8_lossy(&rendered).replacen(&drawn, &real, 1), number)
}

/// ariadne takes the excerpt for line 1 of a file, so its margin gets the real number here.
fn renumbered(report: &str, number: usize) -> String {
    let wider = number.to_string().len() - 1;
    let line = |(at, line): (usize, &str)| match at {
        0 => line.to_owned(),
        _ if line.contains("1 │") && at == 3 => line.replacen("1 │", &format!("{number} │"), 1),
        _ if line.contains("─╯") => line.replacen('─', &"─".repeat(wider + 1), 1),
        _ => format!("{}{line}", " ".repeat(wider)),
    };
    report.lines().enumerate().map(line).map(|line| format!("{}\n", line.trim_end())).collect()
}
