//! Writes TOML that holds only tables and single values.
//!
//! A library's layout may change with its version, and each change would roll every machine.

use serde_json::Value;

/// Nulls are left out, and so are tables that hold nothing else.
pub(super) fn document(root: &Value) -> String {
    table(root, &[])
}

fn table(value: &Value, path: &[String]) -> String {
    let mut entries: Vec<_> = value.as_object().into_iter().flatten().collect();
    entries.sort_by_key(|(name, _)| *name);
    let (mut own, mut inner) = (String::new(), String::new());
    for (name, value) in entries {
        match value {
            Value::Null => {}
            Value::Object(_) => inner += &table(value, &[path, &[key(name)]].concat()),
            // JSON's strings, numbers and booleans are TOML's, but for one more control character.
            _ => own += &format!("{} = {value}\n", key(name)).replace('\u{7f}', "\\u007f"),
        }
    }
    if own.is_empty() || path.is_empty() {
        return own + &inner;
    }
    format!("\n[{}]\n{own}{inner}", path.join("."))
}

fn key(name: &str) -> String {
    let is_bare =
        name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
    if is_bare { name.to_owned() } else { Value::from(name).to_string() }
}
