//! A table of cells, written as text, Markdown or LaTeX.

use super::columns::aligned;
use super::latex;
use super::markup::{markdown_code, markdown_text};
use super::printable::printable;

/// A `tabular` cannot break across pages, so a new one starts after about this many lines.
const LATEX_LINES: usize = 26;

/// About this many characters of a formula fit across a page.
const LATEX_WIDTH: usize = 85;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Markup {
    Text,
    Markdown,
    Latex,
}

#[derive(Clone)]
pub enum Cell {
    Words(String),
    Names(Vec<String>),
    Formula(String),
}

impl Cell {
    pub(crate) fn name(name: &str) -> Self {
        Self::Names(vec![name.to_owned()])
    }

    pub fn written(&self, markup: Markup) -> String {
        let list = |names: &[String], write: fn(&str) -> String| {
            Vec::from_iter(names.iter().map(|name| write(name))).join(", ")
        };
        match (self, markup) {
            (Self::Words(text) | Self::Formula(text), Markup::Text) => printable(text),
            (Self::Names(names), Markup::Text) => list(names, printable),
            (Self::Words(text), Markup::Markdown) => markdown_text(text),
            (Self::Formula(text), Markup::Markdown) => markdown_code(text),
            (Self::Names(names), Markup::Markdown) => list(names, markdown_code),
            (Self::Words(text), Markup::Latex) => latex::text(text),
            (Self::Formula(text), Markup::Latex) => latex::math(text).replace("\\,", "\\,\\allowbreak "),
            (Self::Names(names), Markup::Latex) => list(names, latex::text),
        }
    }
}

pub struct Column {
    pub heading: &'static str,
    /// Its part of the width of a page, in hundredths.
    pub(crate) share: usize,
}

/// A part of a report, in no markup yet.
pub enum Block {
    Grid {
        columns: Vec<Column>,
        rows: Vec<Vec<Cell>>,
    },
    /// The terms of the sentence are between backquotes. The lines below it keep their columns.
    Remark {
        sentence: String,
        lines: Vec<String>,
    },
}

impl Block {
    pub fn lines(&self, markup: Markup) -> Vec<String> {
        let (heading, lines): (String, Vec<String>) = match self {
            Self::Grid { columns, rows } => return grid(markup, columns, rows),
            Self::Remark { sentence: text, lines } if lines.is_empty() => {
                return vec![sentence(markup, text)];
            }
            Self::Remark { sentence: text, lines } => (sentence(markup, text), preformatted(markup, lines)),
        };
        match markup {
            Markup::Text => {
                [heading].into_iter().chain(lines.iter().map(|line| format!("  {line}"))).collect()
            }
            Markup::Markdown | Markup::Latex => [vec![heading, String::new()], lines].concat(),
        }
    }
}

pub(crate) fn grid(markup: Markup, columns: &[Column], rows: &[Vec<Cell>]) -> Vec<String> {
    let heading: Vec<String> = columns.iter().map(|column| column.heading.to_owned()).collect();
    let written = |row: &Vec<Cell>| Vec::from_iter(row.iter().map(|cell| cell.written(markup)));
    match markup {
        Markup::Text => aligned(&Vec::from_iter([heading].into_iter().chain(rows.iter().map(written)))),
        Markup::Markdown => {
            let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
            let opening: [String; 2] = [line(heading), format!("{}|", "|---".repeat(columns.len()))];
            opening.into_iter().chain(rows.iter().map(written).map(line)).collect()
        }
        Markup::Latex => {
            let tabulars =
                pages(columns, rows).into_iter().map(|page| tabular(columns, page.iter().map(written)));
            Vec::from_iter(tabulars).join(&String::new())
        }
    }
}

fn pages<'a>(columns: &[Column], mut rows: &'a [Vec<Cell>]) -> Vec<&'a [Vec<Cell>]> {
    let height = |row: &Vec<Cell>| {
        let lines = |(cell, column): (&Cell, &Column)| {
            (cell.written(Markup::Text).len() * 100).div_ceil(LATEX_WIDTH * column.share)
        };
        row.iter().zip(columns).map(lines).max().unwrap_or(1)
    };
    let mut pages: Vec<&[Vec<Cell>]> = Vec::new();
    while !rows.is_empty() {
        let mut lines: usize = 0;
        let fits = |row: &&Vec<Cell>| {
            lines += height(row);
            lines <= LATEX_LINES
        };
        let page;
        (page, rows) = rows.split_at(rows.iter().take_while(fits).count().max(1));
        pages.push(page);
    }
    pages
}

fn tabular(columns: &[Column], rows: impl Iterator<Item = Vec<String>>) -> Vec<String> {
    let width = |column: &Column| format!("p{{\\dimexpr.{:02}\\linewidth-2\\tabcolsep}}", column.share);
    let line = |cells: Vec<String>| {
        format!("\\raggedright {} \\tabularnewline \\hline", cells.join(" & \\raggedright "))
    };
    let heading = columns.iter().map(|column| format!("\\textbf{{{}}}", column.heading));
    let opening: [String; 3] = [
        "\\begin{flushleft}\\small\\renewcommand{\\arraystretch}{1.2}".to_owned(),
        format!("\\begin{{tabular}}{{{}}} \\hline", String::from_iter(columns.iter().map(width))),
        line(heading.collect()),
    ];
    let closing = ["\\end{tabular}", "\\end{flushleft}"].map(str::to_owned);
    opening.into_iter().chain(rows.map(line)).chain(closing).collect()
}

/// A sentence that stands alone. Its terms are between backquotes.
fn sentence(markup: Markup, text: &str) -> String {
    let piece = |(at, piece): (usize, &str)| match at % 2 {
        0 => Cell::Words(piece.to_owned()).written(markup),
        _ => Cell::Formula(piece.to_owned()).written(markup),
    };
    match markup {
        Markup::Text => printable(text),
        Markup::Markdown | Markup::Latex => text.split('`').enumerate().map(piece).collect(),
    }
}

/// Lines that keep their columns.
fn preformatted(markup: Markup, lines: &[String]) -> Vec<String> {
    match markup {
        Markup::Text => lines.iter().map(|line| printable(line)).collect(),
        Markup::Markdown => lines.iter().map(|line| format!("    {}", printable(line))).collect(),
        Markup::Latex => {
            let [begin, end] = ["\\begin{flushleft}", "\\end{flushleft}"].map(|line| [line.to_owned()]);
            begin.into_iter().chain(lines.iter().map(|line| latex::fixed_width(line))).chain(end).collect()
        }
    }
}
