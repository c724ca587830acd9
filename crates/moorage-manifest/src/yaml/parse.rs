//! Builds trees from the parser's events, within limits.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use moorage_core::Place;
use serde_saphyr::granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, Span, Tag};

use super::{Content, Node};
use crate::{
    File,
    report::{Report, quoted},
};

const MOST_BYTES: usize = 8 << 20;
const DEEPEST: usize = 64;
/// What aliases may add to one file, in bytes of text plus [`NODE_WEIGHT`] for each value.
const ALIAS_BUDGET: usize = 8 << 20;
const NODE_WEIGHT: usize = 64;

/// One document of a file.
pub(crate) struct Parsed<'a> {
    pub root: Node,
    /// From its `---`, or the start of the file, to the next document's.
    pub source: &'a str,
}

/// The documents that are not empty, or `None` if the file could not be read to its end.
pub(crate) fn parse<'a>(file: &'a File, report: &Report) -> Option<Vec<Parsed<'a>>> {
    let source = decode(file, report)?;
    let text = &without_inner_marks(source);
    let mut builder = Builder {
        file: file.name.as_str().into(),
        report,
        open: Vec::new(),
        anchors: HashMap::new(),
        aliased: 0,
        root: None,
    };
    let mut documents: Vec<(usize, Node)> = Vec::new();
    let mut start = 0;
    for step in Parser::new_from_str(text) {
        let (event, span) = step.map_err(|error| builder.syntax_error(&error, text)).ok()?;
        if matches!(event, Event::DocumentStart(..)) && !documents.is_empty() {
            let marker = builder.place(span).bytes.start;
            start = text[..marker].rfind(['\n', '\r']).map_or(0, |end| end + 1);
        }
        builder.take(event, span)?;
        documents.extend(builder.root.take().map(|root| (start, root)));
    }
    let ends = documents.iter().skip(1).map(|(start, _)| *start).chain([text.len()]);
    let parsed = documents.iter().zip(ends).filter_map(|((start, root), end)| {
        let is_empty = matches!(root.content, Content::Null);
        (!is_empty).then(|| Parsed { root: root.clone(), source: &source[*start..end] })
    });
    Some(parsed.collect())
}

fn decode<'a>(file: &'a File, report: &Report) -> Option<&'a str> {
    let at = |offset: usize| Place {
        file: file.name.as_str().into(),
        line: 1 + file.bytes[..offset].iter().filter(|byte| **byte == b'\n').count(),
        bytes: offset..offset,
    };
    if file.bytes.len() > MOST_BYTES {
        let message = format!("the file is larger than {} MiB", MOST_BYTES >> 20);
        report.error(&at(0), message, "check that it is a manifest, or split it");
        return None;
    }
    // Without a byte order mark, UTF-16 passes for UTF-8 that is full of NULs.
    if let Some(offset) = file.bytes.iter().position(|byte| *byte == 0) {
        report.error(&at(offset), "the file is UTF-16, or is not text", "save it as UTF-8");
        return None;
    }
    str::from_utf8(&file.bytes)
        .map_err(|error| {
            report.error(&at(error.valid_up_to()), "this line is not UTF-8", "save it as UTF-8");
        })
        .ok()
}

/// Joining files leaves their byte order marks beside `---`. Each becomes as many bytes of trailing
/// space, so that no value moves.
fn without_inner_marks(source: &str) -> String {
    source
        .replace("\n\u{feff}---", "\n---   ")
        .replace("\n---\n\u{feff}", "\n---   \n")
        .replace("\n---\r\n\u{feff}", "\n---   \r\n")
}

/// A node, with the size it would have if its aliases were written out.
#[derive(Clone)]
struct Measured {
    node: Node,
    weight: usize,
    height: usize,
}

/// A list or map whose end has not come. A map's children are keys and values in turn.
struct Open {
    place: Place,
    anchor: usize,
    children: Vec<Measured>,
}

struct Builder<'a> {
    file: Arc<str>,
    report: &'a Report,
    open: Vec<Open>,
    anchors: HashMap<usize, Measured>,
    aliased: usize,
    root: Option<Node>,
}

impl Builder<'_> {
    fn take(&mut self, event: Event<'_>, span: Span) -> Option<()> {
        let place = self.place(span);
        match event {
            Event::Scalar(text, style, anchor, tag) => {
                self.check_tag(tag.as_deref(), &place);
                let is_quoted = style != ScalarStyle::Plain
                    || tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                let content = match &*text {
                    "" | "~" | "null" | "Null" | "NULL" if !is_quoted => Content::Null,
                    text => Content::Scalar { text: text.into(), is_quoted },
                };
                let (node, weight) = (Node { place, content }, NODE_WEIGHT + text.len());
                self.add(Measured { node, weight, height: 0 }, anchor);
            }
            Event::SequenceStart(_, anchor, tag) | Event::MappingStart(_, anchor, tag) => {
                self.check_tag(tag.as_deref(), &place);
                self.check_depth(1, &place)?;
                self.open.push(Open { place, anchor, children: Vec::new() });
            }
            Event::SequenceEnd => self.close(|_, items| Content::List(items.into())),
            Event::MappingEnd => self.close(Self::map),
            Event::Alias(anchor) => self.alias(anchor, place)?,
            // Each document must stand alone, since the store keeps them apart.
            Event::DocumentEnd => self.anchors.clear(),
            _ => {}
        }
        Some(())
    }

    fn add(&mut self, value: Measured, anchor: usize) {
        if anchor != 0 {
            self.anchors.insert(anchor, value.clone());
        }
        match self.open.last_mut() {
            Some(parent) => parent.children.push(value),
            None => self.root = Some(value.node),
        }
    }

    fn close(&mut self, build: impl FnOnce(&Self, Vec<Node>) -> Content) {
        let Some(Open { mut place, anchor, children }) = self.open.pop() else { return };
        let weight = NODE_WEIGHT + children.iter().map(|child| child.weight).sum::<usize>();
        let height = 1 + children.iter().map(|child| child.height).max().unwrap_or(0);
        if let Some(first) = children.first().filter(|_| place.bytes.is_empty()) {
            place = first.node.place.clone();
        }
        let content = build(self, children.into_iter().map(|child| child.node).collect());
        self.add(Measured { node: Node { place, content }, weight, height }, anchor);
    }

    fn alias(&mut self, anchor: usize, place: Place) -> Option<()> {
        let Some(mut value) = self.anchors.get(&anchor).cloned() else {
            let hint = "an anchor's value must end before its alias, in the same document";
            self.report.error(&place, "this alias names no finished value", hint);
            return None;
        };
        self.check_depth(value.height, &place)?;
        self.aliased += value.weight;
        if self.aliased > ALIAS_BUDGET {
            let message = format!("aliases expand to more than {} MiB", ALIAS_BUDGET >> 20);
            self.report.error(&place, message, "use fewer aliases of aliases");
            return None;
        }
        value.node.place = place;
        self.add(value, 0);
        Some(())
    }

    fn map(&self, children: Vec<Node>) -> Content {
        let mut entries = Vec::new();
        let mut lines = HashMap::new();
        let mut merged = None;
        for [key, value] in children.as_chunks().0 {
            let Content::Scalar { text, is_quoted } = &key.content else {
                let hint = "quote it; if it is a template's {{ … }}, render the template first";
                self.report.error(&key.place, "this key is not text", hint);
                continue;
            };
            if let Some(first) = lines.get(text) {
                let message = format!("{} is written twice: first on line {first}", quoted(text));
                self.report.error(&key.place, message, "keep one of the two");
                continue;
            }
            lines.insert(text.clone(), key.place.line);
            let mut place = key.place.clone();
            if value.text().is_some() && value.place.line == place.line {
                place.bytes.end = place.bytes.end.max(value.place.bytes.end);
            }
            let value = Node { place, content: value.content.clone() };
            if &**text == "<<" && !is_quoted {
                merged = Some(value);
            } else {
                entries.push((text.clone(), value));
            }
        }
        if let Some(merged) = merged {
            self.merge(&merged, &mut entries);
        }
        Content::Map(entries.into())
    }

    /// A map's own keys win over merged ones, and earlier merged maps over later ones.
    fn merge(&self, merged: &Node, entries: &mut Vec<(Arc<str>, Node)>) {
        let sources = match &merged.content {
            Content::List(sources) => sources,
            _ => std::slice::from_ref(merged),
        };
        let mut taken: HashSet<_> = entries.iter().map(|(key, _)| key.clone()).collect();
        for source in sources {
            if !matches!(source.content, Content::Map(_)) {
                let hint = "give it an alias of a block, or a list of such aliases";
                self.report.error(&source.place, "`<<` can merge only blocks", hint);
            }
            let fresh = source.entries().iter().filter(|(key, _)| taken.insert(key.clone()));
            entries.extend(fresh.cloned());
        }
    }

    fn check_depth(&self, height: usize, place: &Place) -> Option<()> {
        if self.open.len() + height > DEEPEST {
            self.too_deep(place);
            return None;
        }
        Some(())
    }

    fn too_deep(&self, place: &Place) {
        let message = format!("values are nested more than {DEEPEST} deep");
        self.report.error(
            place,
            message,
            "no field goes that deep: check brackets and indentation",
        );
    }

    fn check_tag(&self, tag: Option<&Tag>, place: &Place) {
        if let Some(tag) = tag.filter(|tag| !tag.is_yaml_core_schema()) {
            let message = format!("the tag {} is not understood", quoted(&tag.original()));
            self.report.error(
                place,
                message,
                "write the value itself, in quotes if it starts with !",
            );
        }
    }

    fn syntax_error(&self, error: &ScanError, text: &str) {
        let mut place = self.place(Span::empty(*error.marker()));
        // The parser may blame the value that a line with a tab seems to continue.
        let is_tabbed = |line: &str| line.trim_start_matches(' ').starts_with('\t');
        let tabbed =
            lines(text).skip(place.line.saturating_sub(1)).find(|(.., line)| is_tabbed(line));
        let tabbed =
            tabbed.filter(|(number, ..)| *number == place.line || error.info().contains("tab"));
        if let Some((line, start, _)) = tabbed {
            place = Place { line, bytes: start..start, ..place };
        }
        let hint = match error.kind() {
            ErrorKind::RecursionLimitExceeded => return self.too_deep(&place),
            ErrorKind::UnknownAnchor => "an alias needs an anchor further up in the same document",
            _ if tabbed.is_some() => "indent with spaces, not tabs",
            _ => "check the indentation, quotes and brackets here and just above",
        };
        self.report.error(&place, format!("this is not valid YAML: {}", error.info()), hint);
    }

    fn place(&self, span: Span) -> Place {
        let bytes = span.byte_range().unwrap_or_default();
        Place { file: self.file.clone(), line: span.start.line(), bytes }
    }
}

/// Each line, after its number and the offset of its start.
fn lines(text: &str) -> impl Iterator<Item = (usize, usize, &str)> {
    (1..).zip(text.split_inclusive('\n')).scan(0, |next, (number, line)| {
        Some((number, std::mem::replace(next, *next + line.len()), line))
    })
}
