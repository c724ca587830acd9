//! The limits on tags that the services beyond EC2 share, and each words in its own way.

use std::collections::BTreeSet;

use serde_json::Value;

use super::error::{Result, require};
use super::tags;
use crate::document::Document;

const MAX_TAGS: usize = 50;

/// A service's error codes.
pub struct TagRules {
    pub invalid: &'static str,
    pub duplicate: &'static str,
    pub too_many: &'static str,
}

impl TagRules {
    /// Adds to the `Tags` of a body.
    pub fn add(&self, body: &mut Value, added: &[Value]) -> Result<()> {
        let mut keys = BTreeSet::new();
        for tag in added {
            let (key, value) = (tag.text("Key"), tag.text("Value"));
            let message =
                format!("The tag '{key}' = '{value}' is too long or has a bad character.");
            require(!key.is_empty() && fits(key, 128) && fits(value, 256), self.invalid, message)?;
            let message = "Tag keys that begin with 'aws:' are reserved.";
            require(!key.to_lowercase().starts_with("aws:"), self.invalid, message)?;
            require(keys.insert(key), self.duplicate, format!("Duplicate tag key '{key}'."))?;
        }
        tags::merge(body, added);
        let message = format!("A resource can have at most {MAX_TAGS} tags.");
        require(body.items("Tags").len() <= MAX_TAGS, self.too_many, message)
    }
}

fn fits(text: &str, longest: usize) -> bool {
    text.chars().count() <= longest
        && text.chars().all(|c| c.is_alphanumeric() || " _.:/=+-@".contains(c))
}

pub fn remove_keys(body: &mut Value, keys: &[&str]) {
    tags::remove(body, |tag| keys.contains(&tag.text("Key")));
}
