//! The rules for labels, which are the same in all of Google's APIs.

use moorage_core::Value;

const MOST: usize = 64;
const LONGEST: usize = 63;

/// For [`Field::check`](moorage_core::Field::check).
pub(crate) fn check(labels: &Value) -> Option<String> {
    let labels = labels.as_map()?;
    if labels.len() > MOST {
        return Some(format!("must be at most {MOST} labels"));
    }
    let is_allowed = |text: &str| {
        let fits = |c: char| (c.is_alphanumeric() && !c.is_uppercase()) || matches!(c, '-' | '_');
        text.chars().count() <= LONGEST && text.chars().all(fits)
    };
    let (key, _) = labels.iter().find(|(key, value)| {
        let is_key = key.starts_with(char::is_alphabetic) && is_allowed(key);
        !is_key || !value.as_text().is_none_or(is_allowed)
    })?;
    Some(format!(
        "has the label {key:?}, which Google would refuse: keys and values are at most {LONGEST} \
         lower-case letters, digits, `-` and `_`, and a key starts with a letter"
    ))
}

/// As [`check`], for labels that the stamp joins.
pub(crate) fn check_with_stamp(labels: &Value) -> Option<String> {
    let is_full = labels.as_map()?.len() >= MOST;
    let why = || format!("must be at most {} labels, since moorage adds one", MOST - 1);
    is_full.then(why).or_else(|| check(labels))
}
