//! A body's `Tags`: a list of `{Key, Value}`.

use serde_json::Value;

use crate::document::Document;

pub fn get<'a>(body: &'a Value, key: &str) -> Option<&'a str> {
    body.items("Tags").iter().find(|tag| tag.text("Key") == key).map(|tag| tag.text("Value"))
}

/// Adds tags. One whose key is taken replaces the tag that has it.
pub fn merge(body: &mut Value, added: &[Value]) {
    let mut tags = body.items("Tags").to_vec();
    for tag in added {
        let mut tag = tag.clone();
        tag.fill("Value", "");
        match tags.iter_mut().find(|old| old["Key"] == tag["Key"]) {
            Some(old) => *old = tag,
            None => tags.push(tag),
        }
    }
    body.set_items("Tags", tags);
}

pub fn remove(body: &mut Value, is_removed: impl Fn(&Value) -> bool) {
    let kept = body.items("Tags").iter().filter(|tag| !is_removed(tag)).cloned().collect();
    body.set_items("Tags", kept);
}
