//! Partial responses: `fields=items(name,id),nextPageToken`.

use std::collections::BTreeMap;

use serde_json::Value;

use super::error::{ApiError, Result};

const MAX_LENGTH: usize = 1024;

/// The fields to keep. A mask with none keeps everything.
#[derive(Default)]
pub struct FieldMask(BTreeMap<String, FieldMask>);

impl FieldMask {
    pub fn parse(text: &str) -> Result<Self> {
        let mut mask = Self::default();
        // The limit on length is what bounds the recursion.
        match (text.len() <= MAX_LENGTH).then(|| mask.read_list(text)).flatten() {
            Some("") => Ok(mask),
            _ => Err(invalid_selection(text)),
        }
    }

    /// Reads selections that are separated by commas, and returns the text after them.
    fn read_list<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        let rest = self.read_selection(text)?;
        rest.strip_prefix(',').map_or(Some(rest), |more| self.read_list(more))
    }

    fn read_selection<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        let (name, rest) =
            text.split_at(text.find([',', '/', '.', '(', ')']).unwrap_or(text.len()));
        let name = Some(name.trim()).filter(|name| !name.is_empty())?;
        let inner = self.0.entry(name.to_owned()).or_default();
        match rest.chars().next() {
            Some('/' | '.') => inner.read_selection(&rest[1..]),
            Some('(') => inner.read_list(&rest[1..])?.strip_prefix(')'),
            _ => Some(rest),
        }
    }

    /// Refuses a mask that selects anything but `known` at the top of the reply.
    pub fn check_top(&self, known: &[&str]) -> Result<()> {
        let unknown = self.0.keys().find(|name| *name != "*" && !known.contains(&name.as_str()));
        unknown.map_or(Ok(()), |name| Err(invalid_selection(name)))
    }

    pub fn apply(&self, value: &mut Value) {
        match value {
            _ if self.0.is_empty() => {}
            Value::Array(items) => items.iter_mut().for_each(|item| self.apply(item)),
            Value::Object(members) => members.retain(|name, member| {
                self.0.get(name).or(self.0.get("*")).inspect(|inner| inner.apply(member)).is_some()
            }),
            _ => {}
        }
    }
}

fn invalid_selection(text: &str) -> ApiError {
    ApiError::malformed(format!("Invalid field selection {text}"))
}
