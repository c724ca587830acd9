//! Finds the items of an object literal that a later one with the same key replaces.

use std::collections::HashMap;
use std::ops::Range;

/// The items of one object, as the prescan meets their punctuation.
#[derive(Default)]
pub struct Keys<'a> {
    items: HashMap<&'a str, Range<usize>>,
    /// Where the current item starts, once it has.
    start: Option<usize>,
    key: Option<&'a str>,
    /// The current item's key has ended, or is too involved to compare.
    settled: bool,
}

impl<'a> Keys<'a> {
    /// Notes the token at `at`. Returns an earlier item, with its comma, that is now replaced.
    pub fn see(&mut self, text: &'a str, at: usize) -> Option<Range<usize>> {
        let start = *self.start.get_or_insert(at);
        let rest = &text.as_bytes()[at..];
        if self.settled || !b"=:?!<>".contains(&rest[0]) {
            return None;
        }
        self.settled = true;
        let ends_key = matches!(rest[0], b'=' | b':') && rest.get(1) != Some(&rest[0]);
        self.key = ends_key.then(|| text[start..at].trim_end());
        self.items.remove(self.key?)
    }

    /// Notes a comma, or a line break that stands for one.
    pub fn end_item(&mut self, at: usize) {
        if let (Some(start), Some(key)) = (self.start.take(), self.key.take()) {
            self.items.insert(key, start..at + 1);
        }
        self.settled = false;
    }
}
