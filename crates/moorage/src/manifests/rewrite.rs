//! Changes values in a manifest's text, and leaves its comments, order and layout alone.

use std::ops::Range;

use moorage_core::{Json, Problem};
use moorage_manifest::Document;
use serde_json::{Map, json};
use serde_saphyr::granit_parser::{Event, Parser, Span, StructureStyle};

use super::Key;
use crate::render::Console;

pub fn yaml(value: &Json) -> String {
    let options =
        serde_saphyr::ser_options! { compact_list_indent: true, folded_wrap_chars: usize::MAX };
    serde_saphyr::to_string_with_options(value, options).expect("every JSON value is YAML")
}

/// The text of `document`, changed as little as it takes to read as `wanted`.
pub fn rewrite(document: &Document, wanted: &Json, console: &Console) -> String {
    let key = Key::of(document);
    if document.text.trim_start().starts_with('{') {
        return yaml(wanted);
    }
    // An anchor can carry a change to places that it was not meant for, so read it back.
    let reads_as_wanted = |text: &String| {
        let read = moorage_manifest::documents(&key.file(text));
        read.is_ok_and(|read| read.documents.iter().map(Document::to_json).eq([wanted.clone()]))
    };
    splice(&document.text, &document.to_json(), wanted).filter(reads_as_wanted).unwrap_or_else(
        || {
            console.warn(&[Problem::new(format!(
            "{key} cannot be changed in place, so it is written anew without anchors or comments"
        ))]);
            yaml(wanted)
        },
    )
}

/// Where a value is in the text. Only collections in block style are looked into.
struct Node {
    bytes: Range<usize>,
    shape: Shape,
}

enum Shape {
    Leaf,
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

fn splice(text: &str, before: &Json, after: &Json) -> Option<String> {
    let mut text = format!("{}\n", text.strip_suffix('\n').unwrap_or(text));
    let events: Vec<_> = Parser::new_from_str(&text).collect::<Result<_, _>>().ok()?;
    let mut events = events.into_iter().filter(|(event, _)| {
        event.is_node() || matches!(event, Event::MappingEnd | Event::SequenceEnd)
    });
    let root = outline(events.next()?, &mut events)?;
    let mut splicer = Splicer { text: &text, edits: Vec::new() };
    splicer.within(&root, before, after)?;
    let mut edits = splicer.edits;
    edits.sort_by_key(|(bytes, _)| (bytes.start, bytes.end));
    if edits.windows(2).any(|pair| pair[0].0.end > pair[1].0.start) {
        return None;
    }
    drop(events);
    edits.into_iter().rev().for_each(|(bytes, new)| text.replace_range(bytes, &new));
    Some(text)
}

fn outline<'a>(
    (event, span): (Event<'a>, Span),
    rest: &mut impl Iterator<Item = (Event<'a>, Span)>,
) -> Option<Node> {
    let start = span.start.byte_offset()?;
    let (Event::MappingStart(style, ..) | Event::SequenceStart(style, ..)) = event else {
        return Some(Node { bytes: start..span.end.byte_offset()?, shape: Shape::Leaf });
    };
    let mut children = Vec::new();
    let closing = loop {
        match rest.next()? {
            (Event::MappingEnd | Event::SequenceEnd, span) => break span.end.byte_offset()?,
            next => children.push(outline(next, rest)?),
        }
    };
    if style == StructureStyle::Flow {
        return Some(Node { bytes: start..closing, shape: Shape::Leaf });
    }
    let bytes = start..children.iter().map(|child| child.bytes.end).max()?;
    if matches!(event, Event::SequenceStart(..)) {
        return Some(Node { bytes, shape: Shape::List(children) });
    }
    let mut children = children.into_iter();
    let entries = std::iter::from_fn(|| children.next().zip(children.next())).collect();
    Some(Node { bytes, shape: Shape::Map(entries) })
}

struct Splicer<'a> {
    text: &'a str,
    edits: Vec<(Range<usize>, String)>,
}

impl Splicer<'_> {
    /// Makes the change by edits inside `node`. `None`, and no edit, if it must be replaced whole.
    fn within(&mut self, node: &Node, before: &Json, after: &Json) -> Option<()> {
        match (&node.shape, before, after) {
            _ if before == after => {}
            (Shape::Map(entries), Json::Object(before), Json::Object(after))
                if before.keys().any(|key| after.contains_key(key)) =>
            {
                self.entries(entries, before, after);
                let is_written = |name: &str| entries.iter().any(|(key, _)| self.name(key) == name);
                let mut added = after.clone();
                added.retain(|name, value| !is_written(name) && before.get(name) != Some(value));
                if !added.is_empty() {
                    self.append(node, entries[0].0.bytes.start, &added.into());
                }
            }
            (Shape::List(items), Json::Array(before), Json::Array(after))
                if after.len() >= items.len() =>
            {
                let dash = self.text[..items[0].bytes.start].rfind('-')?;
                for ((item, before), after) in items.iter().zip(before).zip(after) {
                    if self.within(item, before, after).is_none() {
                        self.replace(item.bytes.start..self.end(item), after);
                    }
                }
                if after.len() > items.len() {
                    self.append(node, dash, &after[items.len()..].into());
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn entries(
        &mut self,
        entries: &[(Node, Node)],
        before: &Map<String, Json>,
        after: &Map<String, Json>,
    ) {
        for (index, (key, value)) in entries.iter().enumerate() {
            let name = self.name(key).to_owned();
            let (start, end) = (key.bytes.start, self.end(value).max(key.bytes.end + 1));
            match (before.get(&name), after.get(&name)) {
                (Some(before), Some(after)) if self.within(value, before, after).is_some() => {}
                (_, Some(after)) => self.replace(start..end, &json!({name: after})),
                (Some(_), None) => {
                    let line = self.line_start(start);
                    let bytes = match entries.get(index + 1) {
                        // It shares its line with a list's dash, which the next entry takes over.
                        Some((next, _)) if self.text[line..start].contains('-') => {
                            start..next.bytes.start
                        }
                        _ => line..self.line_end(end),
                    };
                    self.edits.push((bytes, String::new()));
                }
                (None, None) => {}
            }
        }
    }

    fn replace(&mut self, bytes: Range<usize>, value: &Json) {
        let new = self.indented(value, bytes.start).trim().to_owned();
        self.edits.push((bytes, new));
    }

    /// Adds lines after `node`, in the column of the byte at `aligned_with`.
    fn append(&mut self, node: &Node, aligned_with: usize, value: &Json) {
        let end = self.line_end(self.end(node));
        self.edits.push((end..end, self.indented(value, aligned_with)));
    }

    fn indented(&self, value: &Json, aligned_with: usize) -> String {
        let margin = " ".repeat(aligned_with - self.line_start(aligned_with));
        yaml(value).lines().map(|line| format!("{margin}{line}\n")).collect()
    }

    fn name(&self, key: &Node) -> &str {
        self.text[key.bytes.clone()].trim_matches(['"', '\''])
    }

    /// A block of text claims the blank lines after it.
    fn end(&self, node: &Node) -> usize {
        self.text[..node.bytes.end].trim_end().len()
    }

    fn line_start(&self, byte: usize) -> usize {
        self.text[..byte].rfind('\n').map_or(0, |newline| newline + 1)
    }

    fn line_end(&self, byte: usize) -> usize {
        self.text[byte..].find('\n').map_or(self.text.len(), |newline| byte + newline + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "\
# é, at the top
spec:
  size: 1 # for now
  script: |
    echo a

  zones: [a] # flow
  subnets:
  # the first
  - name: a
    cidr: x
  # the end
empty:
";

    fn changed(change: impl FnOnce(&mut Json)) -> String {
        let before: Json = serde_saphyr::from_str(TEXT).unwrap();
        let mut after = before.clone();
        change(&mut after);
        let text = splice(TEXT, &before, &after).unwrap();
        assert_eq!(serde_saphyr::from_str::<Json>(&text).unwrap(), after, "{text}");
        text
    }

    #[test]
    fn a_new_value_takes_the_place_of_the_old_and_no_more() {
        assert_eq!(changed(|it| it["spec"]["size"] = 2.into()), TEXT.replace(": 1", ": 2"));
        let text = changed(|it| it["spec"]["script"] = "b".into());
        assert_eq!(text, TEXT.replace("|\n    echo a", "b"));
        assert_eq!(changed(|it| it["empty"] = 1.into()), TEXT.replace("empty:", "empty: 1"));
    }

    #[test]
    fn additions_at_one_place_keep_their_depths() {
        let text = changed(|it| {
            it["spec"]["subnets"] = json!([{"name": "a", "cidr": "x", "id": "i"}, {"name": "b"}]);
            it["spec"]["version"] = "1.30".into();
        });
        let added = "cidr: x\n    id: i\n  - name: b\n  version: \"1.30\"\n";
        assert_eq!(text, TEXT.replace("cidr: x\n", added));
    }

    #[test]
    fn a_removed_entry_takes_its_own_lines_alone() {
        let remove = |parent: &str, name: &str| {
            changed(|it| _ = it.pointer_mut(parent).unwrap().as_object_mut().unwrap().remove(name))
        };
        assert_eq!(remove("/spec", "zones"), TEXT.replace("  zones: [a] # flow\n", ""));
        assert_eq!(remove("/spec/subnets/0", "name"), TEXT.replace("name: a\n    ", ""));
        assert_eq!(remove("", "empty"), TEXT.replace("empty:\n", ""));
    }

    #[test]
    fn a_list_in_flow_style_can_grow() {
        assert!(changed(|it| it["spec"]["zones"] = json!(["a", "b"])).contains("# flow"));
    }
}
