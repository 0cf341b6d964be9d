//! Where lines end. A comment must end wherever an editor may show a new line, or it would hide
//! text that looks like code.

use std::ops::Range;

/// Tells whether a character is one of Unicode's line ends: LF, VT, FF, CR, NEL, LS or PS.
pub fn is_line_end(c: char) -> bool {
    matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Splits a text at its line ends, of which CRLF is one. An empty text is one empty line.
pub fn split_lines(text: &str) -> impl Iterator<Item = &str> {
    text.split("\r\n").flat_map(|part| part.split(is_line_end))
}

/// Puts theory text on one line, without its comments.
pub fn on_one_line(text: &str) -> String {
    let code = split_lines(text).flat_map(|line| line.split('#').next());
    code.flat_map(str::split_whitespace).collect::<Vec<&str>>().join(" ")
}

/// The offsets at which the lines of a text start. Lines are counted from 1.
#[derive(Clone, Debug)]
pub struct LineIndex {
    starts: Vec<u32>,
    length: usize,
    /// After each character that is not ASCII, its end, and how many more bytes than UTF-16 units the text has so far.
    surpluses: Vec<(u32, u32)>,
}

impl LineIndex {
    pub(crate) fn new(text: &str, ends_line: fn(char) -> bool) -> Self {
        let ends = text.match_indices(ends_line).filter(|&(at, _)| !text[at..].starts_with("\r\n"));
        let starts = [0].into_iter().chain(ends.map(|(at, end)| (at + end.len()) as u32)).collect();
        let mut surplus: usize = 0;
        let wide = text.char_indices().filter(|(_, c)| !c.is_ascii()).map(|(at, c)| {
            surplus += c.len_utf8() - c.len_utf16();
            ((at + c.len_utf8()) as u32, surplus as u32)
        });
        Self { starts, length: text.len(), surpluses: wide.collect() }
    }

    /// Finds the line that holds a byte offset.
    pub fn line(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start as usize <= offset)
    }

    /// Counts the UTF-16 units of its line before a byte offset.
    pub fn utf16_column(&self, offset: usize) -> usize {
        let units = |offset: usize| {
            let wide: usize = self.surpluses.partition_point(|&(end, _)| end as usize <= offset);
            offset - self.surpluses[..wide].last().map_or(0, |&(_, surplus)| surplus as usize)
        };
        units(offset) - units(self.range(self.line(offset)).start)
    }

    /// Finds the bytes of a line, with its line end.
    pub fn range(&self, line: usize) -> Range<usize> {
        let end = self.starts.get(line).map_or(self.length, |&start| start as usize);
        self.starts[line - 1] as usize..end
    }
}
