//! A manifest's settings for a program, laid over moorage's defaults for it.

use std::collections::BTreeMap;

use moorage_manifest::{Component, Setting, Target};
use serde_json::Value;

/// By name, without dashes.
pub(crate) type Flags = BTreeMap<String, String>;

pub(crate) fn flags<const N: usize>(pairs: [(&str, &str); N]) -> Flags {
    pairs.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}

/// The flags that are given once.
pub(crate) fn written_flags(component: &Component, minor: u32) -> Flags {
    let flag = |setting: &Setting| match setting.target {
        Target::Flag(name) if !setting.usage.is_repeated => {
            Some((name.to_owned(), flag_value(&setting.value)))
        }
        _ => None,
    };
    component.known_to(minor).filter_map(flag).collect()
}

/// As Go's flags take it: `a,b` for a list, and `a=1,b=2` for a map.
pub(crate) fn flag_value(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(flag_value).collect::<Vec<_>>().join(","),
        Value::Object(entries) => {
            let entries = entries.iter().map(|(key, value)| format!("{key}={}", flag_value(value)));
            entries.collect::<Vec<_>>().join(",")
        }
        other => other.to_string(),
    }
}

/// The entries of a list, or the one value.
pub(crate) fn each(value: &Value) -> impl Iterator<Item = String> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().map(flag_value)
}

/// `defaults`, with what is written for the program's configuration file.
pub(crate) fn configured(mut defaults: Value, component: &Component, minor: u32) -> Value {
    for setting in component.known_to(minor) {
        if let Target::Configuration(path) = setting.target {
            put(&mut defaults, path.split('.'), setting.value.value.clone());
        }
    }
    defaults
}

/// Sets the value at a path, and replaces whatever on the way is not a map.
pub(crate) fn put<'a>(root: &mut Value, path: impl IntoIterator<Item = &'a str>, value: Value) {
    let slot = path.into_iter().fold(root, |slot, key| {
        if !slot.is_object() {
            *slot = Value::Null;
        }
        &mut slot[key]
    });
    *slot = value;
}
