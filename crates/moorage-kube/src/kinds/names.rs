//! What Kubernetes takes as a name, a key or a label. Each `check_` is for a row's `check`.

use base64::{Engine, prelude::BASE64_STANDARD};
use moorage_core::{Fields, Invalid, Value};

const LONGEST_LABEL: usize = 63;
const LONGEST_SUBDOMAIN: usize = 253;

/// Whether `text` starts and ends with a letter or a digit, and has only those and `inner`.
fn is_word(text: &str, inner: &[char]) -> bool {
    !text.is_empty()
        && text.trim_matches(inner) == text
        && text.chars().all(|c| c.is_ascii_alphanumeric() || inner.contains(&c))
}

fn is_subdomain(text: &str) -> bool {
    text.len() <= LONGEST_SUBDOMAIN
        && !text.contains(|c: char| c.is_ascii_uppercase())
        && text.split('.').all(|label| is_word(label, &['-']))
}

fn is_key_name(text: &str) -> bool {
    text.len() <= LONGEST_LABEL && is_word(text, &['-', '_', '.'])
}

fn is_key(text: &str) -> bool {
    match text.split_once('/') {
        Some((prefix, name)) => is_subdomain(prefix) && is_key_name(name),
        None => is_key_name(text),
    }
}

fn unless(value: &Value, is_valid: impl Fn(&str) -> bool, rule: &str) -> Option<String> {
    (!is_valid(value.as_text()?)).then(|| format!("must be {rule}"))
}

pub(super) fn check_name(value: &Value) -> Option<String> {
    let rule = "at most 253 lowercase letters, digits, hyphens and dots, with a letter or a digit \
                at each end";
    unless(value, is_subdomain, rule)
}

pub(super) fn check_namespace_name(value: &Value) -> Option<String> {
    let rule = "at most 63 lowercase letters, digits and hyphens, with no hyphen at either end";
    unless(value, |t| t.len() <= LONGEST_LABEL && !t.contains('.') && is_subdomain(t), rule)
}

/// An empty one stands for the default.
pub(super) fn check_namespace(value: &Value) -> Option<String> {
    check_namespace_name(value).filter(|_| value.as_text() != Some(""))
}

/// The least that every kind asks of a name. Some, like roles, ask no more.
pub(super) fn check_any_name(value: &Value) -> Option<String> {
    let is_valid = |text: &str| !matches!(text, "" | "." | "..") && !text.contains(['/', '%']);
    unless(value, is_valid, "the name of an object, with no `/` or `%`")
}

pub(super) fn check_api_version(value: &Value) -> Option<String> {
    let is_valid = |text: &str| text.splitn(2, '/').all(is_subdomain);
    unless(value, is_valid, r#"like "v1" or "apps/v1""#)
}

pub(super) fn check_kind(value: &Value) -> Option<String> {
    unless(value, |text| is_word(text, &['-']), r#"a kind, like "Service""#)
}

pub(super) fn check_manager(value: &Value) -> Option<String> {
    let is_valid = |text: &str| {
        !text.trim().is_empty() && text.len() <= 128 && !text.contains(char::is_control)
    };
    unless(value, is_valid, "one line of at most 128 bytes, and not blank")
}

/// The faults of the keys and values of whichever maps `fields` hold. Values are not repeated,
/// since they may be sensitive.
pub(super) fn check_maps(fields: &Fields) -> Vec<Invalid> {
    let maps = fields.iter().filter_map(|(path, value)| Some((path, value.as_map()?)));
    let entries = maps.flat_map(|(path, map)| map.iter().map(move |entry| (path, entry)));
    entries
        .filter_map(|(path, (key, value))| {
            let fault = fault(path.rsplit(['.', '_']).next()?, path, key, value.as_text())?;
            Some(Invalid::new(path, format!("has the key {key:?}, {fault}")))
        })
        .collect()
}

fn fault(sort: &str, path: &str, key: &str, value: Option<&str>) -> Option<&'static str> {
    const KEY: &str = "which must be a name of at most 63 letters, digits, `-`, `_` and `.`, \
                       perhaps after a domain and a `/`";
    let is_file_name = (1..=LONGEST_SUBDOMAIN).contains(&key.len())
        && (key != "." && !key.starts_with(".."))
        && key.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    match (sort, value) {
        ("annotations", _) if !is_key(&key.to_ascii_lowercase()) => Some(KEY),
        ("labels", _) if !is_key(key) => Some(KEY),
        ("labels", Some(value)) if !value.is_empty() && !is_key_name(value) => {
            Some("whose value must be at most 63 letters, digits, `-`, `_` and `.`")
        }
        ("data", _) if !is_file_name => {
            Some("which must be a file name of letters, digits, `-`, `_` and `.`")
        }
        ("data", Some(value))
            if path == "binary_data" && BASE64_STANDARD.decode(value).is_err() =>
        {
            Some("whose value is not base64")
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_and_values_are_checked_by_the_rules_of_their_map() {
        for (path, key, value, is_valid) in [
            ("metadata.labels", "app.kubernetes.io/name", "web_1", true),
            ("metadata.labels", "team", "", true),
            ("metadata.labels", "team", "two words", false),
            ("labels", "Example.com/a", "b", false),
            ("annotations", "Example.com/a", "any text at all", true),
            ("template_annotations", "a/b/c", "", false),
            ("data", ".env", "x", true),
            ("data", "a/b", "x", false),
            ("binary_data", "logo", "aGk=", true),
            ("binary_data", "logo", "hi!", false),
        ] {
            let fields = Fields::new().with(path, Fields::new().with(key, value));
            assert_eq!(check_maps(&fields).is_empty(), is_valid, "{path} {key}={value}");
        }
    }

    #[test]
    fn a_namespace_is_one_label_and_a_name_may_be_several() {
        let dotted = Value::from("kube-root-ca.crt");
        assert!(check_name(&dotted).is_none() && check_namespace(&dotted).is_some());
        for bad in ["", "-a", "a..b", "Web", "a b", "a/b"] {
            assert!(check_name(&bad.into()).is_some(), "{bad}");
        }
    }
}
