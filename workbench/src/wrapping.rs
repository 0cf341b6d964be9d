//! Breaks the lists in a generated theory into lines.

pub(crate) const COLUMNS: usize = 110;

/// Joins items after a head, in as many lines as they need.
pub(crate) fn list(
    head: &str,
    items: impl IntoIterator<Item = impl AsRef<str>>,
    joint: &str,
    tail: &str,
) -> String {
    let mut lines: Vec<String> = vec![head.to_owned()];
    for (at, item) in items.into_iter().enumerate() {
        let (line, item): (&mut String, &str) = (lines.last_mut().expect("the head is there"), item.as_ref());
        *line += if at == 0 { "" } else { joint };
        match at {
            0 => *line += item,
            _ if line.len() + item.len() < COLUMNS => *line += &format!(" {item}"),
            _ => lines.push(format!("    {item}")),
        }
    }
    lines.join("\n") + tail
}
