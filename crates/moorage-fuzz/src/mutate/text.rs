//! Changes to text that know nothing of its format.

use super::edges;
use crate::Case;

const SIGNS: &str =
    r#"{ } [ ] ( ) " ' , : = . ? - * & ! | > # /* // \ \u ${ %{ ~} <<E <<-E ... --- <<: &a *a"#;

pub fn mutate(case: &mut Case, original: &[u8]) -> Vec<u8> {
    let mut lines = Vec::from_iter(original.split_inclusive(|byte| *byte == b'\n'));
    if lines.is_empty() {
        return edges::text(case).into();
    }
    let (line, other) = (case.below(lines.len()), case.below(lines.len()));
    match case.below(6) {
        0 => _ = lines.remove(line),
        1 => lines.insert(line, lines[other]),
        2 => lines.swap(line, other),
        _ => return within_a_line(case, original.to_vec()),
    }
    lines.concat()
}

fn within_a_line(case: &mut Case, mut bytes: Vec<u8>) -> Vec<u8> {
    let start = case.below(bytes.len());
    let end = bytes.len().min(start + case.below(4));
    let inserted = match case.below(8) {
        0 => return bytes[..start].to_vec(),
        1 => Vec::new(),
        2 => vec![case.below(256) as u8],
        3 => edges::word(case, SIGNS).repeat(case.below(300)).into(),
        4 | 5 => edges::word(case, SIGNS).into(),
        _ => edges::text(case).into(),
    };
    bytes.splice(start..end, inserted);
    bytes
}

/// Gives `change` what follows `separator` on one of the lines that have it.
pub fn change_a_value(
    case: &mut Case,
    original: &[u8],
    separator: &str,
    change: impl FnOnce(&mut Case, &str) -> String,
) -> Vec<u8> {
    let text = String::from_utf8_lossy(original);
    let starts = Vec::from_iter(text.match_indices(separator).map(|(at, _)| at + separator.len()));
    if starts.is_empty() {
        return original.to_vec();
    }
    let (before, rest) = text.split_at(*case.pick(&starts));
    let (value, after) = rest.split_at(rest.find('\n').unwrap_or(rest.len()));
    [before, &change(case, value), after].concat().into()
}

/// A start of the document that has its first character and lacks its last.
pub fn cut_short<'a>(case: &mut Case, document: &'a [u8]) -> &'a [u8] {
    let document = document.trim_ascii();
    match document.len() {
        0 | 1 => &[],
        length => &document[..1 + case.below(length - 1)],
    }
}
