//! The encoding and line ends of a file, which it keeps when anml writes over it.

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

pub struct TextStyle {
    /// The encoding that the file's byte-order mark names, if it has one.
    marked: Option<&'static Encoding>,
    line_end: &'static str,
}

impl TextStyle {
    /// Takes the style of a file's bytes, whose first line end stands for all.
    pub fn of(bytes: &[u8]) -> Self {
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        let from_line_end = text.find(['\r', '\n']).map_or("", |at| &text[at..]);
        let line_end = ["\r\n", "\r"].into_iter().find(|end| from_line_end.starts_with(end));
        Self {
            marked: Encoding::for_bom(bytes).map(|(encoding, _)| encoding),
            line_end: line_end.unwrap_or("\n"),
        }
    }

    /// Gives a text this style's line ends.
    pub fn with_line_ends(&self, text: &str) -> String {
        text.replace("\r\n", "\n").replace('\n', self.line_end)
    }

    pub fn encode(&self, text: &str) -> Vec<u8> {
        let marked = format!("\u{feff}{text}");
        match self.marked {
            None => text.as_bytes().to_vec(),
            Some(encoding) if encoding == UTF_16LE => {
                marked.encode_utf16().flat_map(u16::to_le_bytes).collect()
            }
            Some(encoding) if encoding == UTF_16BE => {
                marked.encode_utf16().flat_map(u16::to_be_bytes).collect()
            }
            Some(_) => marked.into_bytes(),
        }
    }
}
