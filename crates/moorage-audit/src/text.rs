//! Text that came from a cloud, made fit to show.

use std::borrow::Cow;

/// `text` with an escape for each character that could steer a terminal or hide its neighbours.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    let shown = |c: char| if is_unprintable(c) { c.escape_default().to_string() } else { c.into() };
    text.chars().map(shown).collect()
}

/// Controls, line separators, and the characters that have no width or reverse the writing.
pub(crate) fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}')
        || matches!(c, '\u{2060}'..='\u{2069}' | '\u{feff}')
}

/// "1 finding", "2 findings".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    match count {
        1 => format!("1 {noun}"),
        _ if noun.ends_with('s') => format!("{count} {noun}es"),
        _ if let Some(stem) = noun.strip_suffix("xy") => format!("{count} {stem}xies"),
        _ => format!("{count} {noun}s"),
    }
}

/// "a", "a and b", or "a, b and 5 more".
pub(crate) fn some_of<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let shown: Vec<_> = items.by_ref().take(2).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(" and "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// One line for the heading and for each row, in columns. The last is not padded.
pub(crate) fn columns<const N: usize>(
    heading: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> Vec<String> {
    let rows = rows.into_iter().map(|row| row.map(|cell| printable(&cell).into_owned()));
    let rows: Vec<_> = [heading.map(String::from)].into_iter().chain(rows).collect();
    let mut widths = [0; N];
    for row in &rows {
        for (width, cell) in widths[..N - 1].iter_mut().zip(row) {
            *width = (*width).max(cell.chars().count() + 2);
        }
    }
    let line = |row: &[String; N]| -> String {
        row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect()
    };
    rows.iter().map(line).collect()
}
