//! The differences between what was declared and what is live.

use std::{collections::BTreeSet, fmt::Display};

use serde_json::Value;

#[derive(Default)]
pub struct Findings(Vec<String>);

impl Findings {
    /// What is not declared is `None`, and must be absent.
    pub fn same(&mut self, what: impl Display, live: impl Into<Value>, declared: impl Into<Value>) {
        let (live, declared) = (live.into(), declared.into());
        if live != declared {
            self.0.push(format!("{what} is {live}, and should be {declared}"));
        }
    }

    pub fn same_set(
        &mut self,
        what: impl Display,
        live: impl IntoIterator<Item: Display>,
        declared: impl IntoIterator<Item: Display>,
    ) {
        let live: BTreeSet<_> = live.into_iter().map(|item| item.to_string()).collect();
        let declared: BTreeSet<_> = declared.into_iter().map(|item| item.to_string()).collect();
        self.0.extend((&declared - &live).iter().map(|item| format!("{what}: {item} is missing")));
        self.0.extend((&live - &declared).iter().map(|item| format!("{what}: {item} stays")));
    }

    pub fn require(&mut self, holds: bool, otherwise: impl Display) {
        self.0.extend((!holds).then(|| otherwise.to_string()));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn into_lines(self) -> Vec<String> {
        self.0
    }
}
