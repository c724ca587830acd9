//! A change to a set whose members come and go by separate calls.

use moorage_core::Value;
use moorage_engine::Update;

/// Both are empty if the set does not change.
#[derive(Default)]
pub(crate) struct Membership<'a> {
    pub joining: Vec<&'a str>,
    pub leaving: Vec<&'a str>,
}

impl<'a> Membership<'a> {
    /// Of the field at `path`, whose members are texts, or blocks of one text.
    pub fn at(update: &Update<'a>, path: &str) -> Self {
        let Some(difference) = update.updates.iter().find(|other| other.path == path) else {
            return Self::default();
        };
        let before = difference.from.as_ref().map(Value::texts).unwrap_or_default();
        let after = difference.to.texts();
        let only_in = |these: &[&'a str], others: &[&str]| {
            these.iter().copied().filter(|member| !others.contains(member)).collect()
        };
        Self { joining: only_in(&after, &before), leaving: only_in(&before, &after) }
    }
}
