//! Changes to an XML document that leave it XML.

use std::ops::Range;

use super::edges;
use crate::Case;

pub struct Element<'a> {
    pub name: &'a str,
    /// How many elements are around it.
    pub depth: usize,
    pub whole: Range<usize>,
    pub content: Range<usize>,
}

/// Those that have a closing tag, in the order in which they close. So the root is last.
pub fn elements(document: &str) -> Vec<Element<'_>> {
    let (mut open, mut closed) = (Vec::new(), Vec::new());
    for (start, _) in document.match_indices('<') {
        let Some(length) = document[start..].find('>') else { break };
        let (tag, end) = (&document[start + 1..start + length], start + length + 1);
        if let Some(name) = tag.strip_prefix('/') {
            closed.extend(open.pop().map(|(outer, inner)| Element {
                name,
                depth: open.len(),
                whole: outer..end,
                content: inner..start,
            }));
        } else if !tag.starts_with('?') && !tag.ends_with('/') {
            open.push((start, end));
        }
    }
    closed
}

pub fn mutate(case: &mut Case, document: &str) -> String {
    let elements = elements(document);
    if elements.is_empty() {
        return document.to_owned();
    }
    let Element { whole, content, .. } = case.pick(&elements);
    let (range, new) = match case.below(6) {
        0 => (whole, String::new()),
        1 => (whole, document[whole.clone()].repeat(2)),
        2 => (content, document[case.pick(&elements).whole.clone()].to_owned()),
        _ => {
            let text = edges::near(case, &document[content.clone()]);
            (content, text.replace('&', "&amp;").replace('<', "&lt;"))
        }
    };
    replaced(document, range.clone(), &new)
}

pub fn replaced(document: &str, range: Range<usize>, new: &str) -> String {
    [&document[..range.start], new, &document[range.end..]].concat()
}
