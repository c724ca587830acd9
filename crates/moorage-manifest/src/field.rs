//! A cursor over an object, which reads values and reports what is wrong with them.

use std::{collections::HashSet, fmt::Display, ops::RangeInclusive};

use moorage_core::Place;

use crate::{
    Written,
    keyword::Keyword,
    report::{Report, did_you_mean, listed, quoted},
    yaml::{Content, Node},
};

/// A field, written or not. As in kOps, null and empty text count as not written.
///
/// A reader that returns `None` for a written value has reported why.
#[derive(Clone)]
pub(crate) struct Field<'a> {
    node: Option<&'a Node>,
    /// Its own, or that of the nearest thing around it that is written.
    pub place: &'a Place,
    path: String,
    pub report: &'a Report,
}

impl<'a> Field<'a> {
    pub fn top(root: &'a Node, report: &'a Report) -> Self {
        Self { node: Some(root), place: &root.place, path: String::new(), report }
    }

    /// The `spec` of an object, from which paths in messages start.
    pub fn spec(root: &'a Node, report: &'a Report) -> Self {
        Self { path: String::new(), ..Self::top(root, report).key("spec") }
    }

    /// The field at a dotted path.
    pub fn get(&self, path: &str) -> Self {
        path.split('.').fold(self.clone(), |field, key| field.key(key))
    }

    pub fn key(&self, key: &str) -> Self {
        let node =
            if self.is_rejected() { self.node } else { self.node.and_then(|it| it.get(key)) };
        let dot = if self.path.is_empty() { "" } else { "." };
        self.at(node, format!("{}{dot}{key}", self.path))
    }

    pub fn items(&self) -> Vec<Self> {
        let items = self.node.map_or(&[][..], Node::items);
        items.iter().map(|item| self.at(Some(item), self.path.clone())).collect()
    }

    pub fn entries(&self) -> Vec<(&'a str, Self)> {
        let entries = self.node.map_or(&[][..], Node::entries);
        entries.iter().map(|(key, it)| (&**key, self.at(Some(it), self.path.clone()))).collect()
    }

    fn at(&self, node: Option<&'a Node>, path: String) -> Self {
        let node = node.filter(|node| !matches!(node.content, Content::Null));
        Self { node, place: node.map_or(self.place, |node| &node.place), path, report: self.report }
    }

    pub fn node(&self) -> Option<&'a Node> {
        self.node
    }

    pub fn is_rejected(&self) -> bool {
        self.node.is_some_and(|node| matches!(node.content, Content::Rejected))
    }

    /// Whether it is written and has the right type.
    pub fn is_set(&self) -> bool {
        self.node.is_some_and(|node| node.text() != Some("")) && !self.is_rejected()
    }

    /// The text, even if it is empty.
    pub fn raw(&self) -> Option<&'a str> {
        self.node?.text()
    }

    pub fn text(&self) -> Option<Written<String>> {
        if self.is_set() && self.raw().is_none() {
            self.error("takes a single value", "write it after the colon");
        }
        self.raw().filter(|text| !text.is_empty()).map(|text| self.written(text.to_owned()))
    }

    /// The text as `read` understands it. Its error says what to write instead.
    pub fn parse<T>(&self, read: impl FnOnce(&str) -> Result<T, String>) -> Option<Written<T>> {
        let text = self.text()?;
        let invalid = |hint| self.error(format!("cannot be {}", quoted(&text)), hint);
        read(&text).map(|value| text.with(value)).map_err(invalid).ok()
    }

    /// Each entry of a list, once.
    pub fn parse_each<T>(&self, read: impl Fn(&str) -> Result<T, String>) -> Vec<Written<T>> {
        let mut seen = HashSet::new();
        let items = self.items().into_iter().filter(|item| {
            let Some(text) = item.raw() else { return false };
            let is_new = seen.insert(text);
            if text.is_empty() {
                item.error("has an empty entry", "fill it in, or remove it");
            } else if !is_new {
                item.warn(format!("lists {} twice, and it counts once", quoted(text)));
            }
            is_new
        });
        items.filter_map(|item| item.parse(&read)).collect()
    }

    pub fn keyword<K: Keyword>(&self) -> Option<Written<K>> {
        self.parse(|text| choose(text, K::WORDS))
    }

    pub fn keyword_or<K: Keyword>(&self, default: K) -> Written<K> {
        self.or(self.keyword(), default)
    }

    pub fn one_of(&self, words: &[&str]) -> Option<Written<String>> {
        self.parse(|text| one_of(text, words))
    }

    pub fn boolean(&self) -> Option<Written<bool>> {
        self.node?.boolean().map(|value| self.written(value))
    }

    pub fn flag(&self, default: bool) -> Written<bool> {
        self.or(self.boolean(), default)
    }

    pub fn number(&self, range: RangeInclusive<u32>) -> Option<Written<u32>> {
        let number = self.node?.integer()?;
        let fitting = u32::try_from(number).ok().filter(|number| range.contains(number));
        if fitting.is_none() {
            let hint = format!("write a number from {} to {}", range.start(), range.end());
            self.error(format!("cannot be {number}"), hint);
        }
        fitting.map(|number| self.written(number))
    }

    /// Reports the field if it is missing.
    pub fn required(&self, hint: &str) -> &Self {
        if !self.is_set() && !self.is_rejected() {
            self.error("is missing", hint);
        }
        self
    }

    pub fn written<T>(&self, value: T) -> Written<T> {
        Written::new(value, self.place)
    }

    pub fn default<T>(&self, value: T) -> Written<T> {
        Written::default_at(value, self.place)
    }

    pub fn or<T>(&self, read: Option<Written<T>>, default: T) -> Written<T> {
        read.unwrap_or_else(|| self.default(default))
    }

    /// `predicate` goes on from the field's name.
    pub fn error(&self, predicate: impl Display, hint: impl Into<String>) {
        self.report.error(self.place, format!("`{}` {predicate}", self.path), hint);
    }

    pub fn warn(&self, predicate: impl Display) {
        self.report.warn(self.place, format!("`{}` {predicate}", self.path), None);
    }
}

/// What `text` stands for among some words.
pub(crate) fn choose<T: Copy>(text: &str, choices: &[(&str, T)]) -> Result<T, String> {
    let words = || choices.iter().map(|(word, _)| *word);
    let chosen = choices.iter().find(|(word, _)| *word == text).map(|(_, value)| *value);
    chosen.ok_or_else(|| {
        did_you_mean(text, words()).unwrap_or_else(|| format!("write {}", listed(words(), "or")))
    })
}

pub(crate) fn one_of(text: &str, words: &[&str]) -> Result<String, String> {
    let choices: Vec<_> = words.iter().map(|word| (*word, ())).collect();
    choose(text, &choices).map(|()| text.to_owned())
}
