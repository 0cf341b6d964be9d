//! Columns of text.

use unicode_width::UnicodeWidthStr;

/// One line for each row, with the columns lined up.
pub fn aligned(rows: &[Vec<String>]) -> Vec<String> {
    let columns: usize = rows.iter().map(Vec::len).max().unwrap_or(0);
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.width()).max().unwrap_or(0)
    };
    let widths: Vec<usize> = (0..columns).map(width).collect();
    let line = |row: &Vec<String>| {
        let padded: String = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| format!("{cell}{}", " ".repeat(width - cell.width() + 2)))
            .collect();
        padded.trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}
