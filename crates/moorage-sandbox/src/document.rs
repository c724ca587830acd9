//! JSON documents, addressed by dotted paths.
//!
//! A planted resource may have any shape, so nothing here fails on a missing or mistyped field.

use serde_json::{Map, Value};

pub trait Document {
    /// The value at `path`, or null.
    fn at(&self, path: &str) -> &Value;
    fn at_mut(&mut self, path: &str) -> Option<&mut Value>;
    /// Sets the value at `path`, making the objects that lead to it. Null removes it.
    fn set(&mut self, path: &str, value: impl Into<Value>);
    fn unset(&mut self, path: &str) -> Option<Value>;

    fn has(&self, path: &str) -> bool {
        !self.at(path).is_null()
    }

    fn text(&self, path: &str) -> &str {
        self.at(path).as_str().unwrap_or_default()
    }

    /// The text at `path`, unless it is absent or empty.
    fn given(&self, path: &str) -> Option<&str> {
        Some(self.text(path)).filter(|text| !text.is_empty())
    }

    fn flag(&self, path: &str) -> bool {
        self.at(path) == true
    }

    /// The integer at `path`, which JSON spells as a string when it has 64 bits; or zero.
    fn integer(&self, path: &str) -> i64 {
        self.at(path).as_i64().or_else(|| self.text(path).parse().ok()).unwrap_or_default()
    }

    fn items(&self, path: &str) -> &[Value] {
        self.at(path).as_array().map_or(&[], Vec::as_slice)
    }

    fn items_mut(&mut self, path: &str) -> &mut [Value] {
        self.at_mut(path).and_then(Value::as_array_mut).map_or(&mut [], Vec::as_mut_slice)
    }

    fn texts(&self, path: &str) -> Vec<&str> {
        self.items(path).iter().filter_map(Value::as_str).collect()
    }

    /// Sets the list at `path`. An empty list is left out, as Google's APIs do.
    fn set_items(&mut self, path: &str, items: Vec<Value>) {
        self.set(path, if items.is_empty() { Value::Null } else { items.into() });
    }

    fn push(&mut self, path: &str, item: Value) {
        self.set(path, [self.items(path), &[item]].concat());
    }

    /// Removes the items of the list at `path` that `is_removed` picks.
    fn remove_items(&mut self, path: &str, is_removed: impl Fn(&Value) -> bool) {
        if let Some(items) = self.at_mut(path).and_then(Value::as_array_mut) {
            items.retain(|item| !is_removed(item));
        }
    }

    /// Sets the value at `path` unless there is one.
    fn fill(&mut self, path: &str, value: impl Into<Value>) {
        if !self.has(path) {
            self.set(path, value);
        }
    }

    /// Fills from an object whose keys are paths.
    fn fill_all(&mut self, defaults: &Value) {
        for (path, value) in entries(defaults) {
            self.fill(path, value.clone());
        }
    }
}

impl Document for Value {
    fn at(&self, path: &str) -> &Value {
        path.split('.').fold(self, |value, key| &value[key])
    }

    fn at_mut(&mut self, path: &str) -> Option<&mut Value> {
        path.split('.').try_fold(self, |value, key| value.get_mut(key))
    }

    fn set(&mut self, path: &str, value: impl Into<Value>) {
        let value = value.into();
        if value.is_null() {
            self.unset(path);
            return;
        }
        *path.split('.').fold(self, member) = value;
    }

    fn unset(&mut self, path: &str) -> Option<Value> {
        let (parent, key) = match path.rsplit_once('.') {
            Some((parent, key)) => (self.at_mut(parent)?, key),
            None => (self, path),
        };
        parent.as_object_mut()?.remove(key)
    }
}

fn member<'a>(parent: &'a mut Value, key: &str) -> &'a mut Value {
    if !parent.is_object() {
        *parent = Map::new().into();
    }
    &mut parent[key]
}

pub fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// JSON merge patch (RFC 7396): objects merge, null removes, anything else replaces.
pub fn merge_patch(target: &mut Value, patch: &Value) {
    let Some(changes) = patch.as_object() else {
        return target.clone_from(patch);
    };
    if !target.is_object() {
        *target = Map::new().into();
    }
    for (key, change) in changes {
        match target {
            Value::Object(members) if change.is_null() => drop(members.remove(key)),
            _ => merge_patch(&mut target[key], change),
        }
    }
}

/// The values at `path`, where a list on the way stands for each of its items.
pub fn each<'a>(value: &'a Value, path: &str) -> Vec<&'a Value> {
    match value {
        Value::Array(items) => items.iter().flat_map(|item| each(item, path)).collect(),
        _ if path.is_empty() => vec![value],
        _ => {
            let (key, rest) = path.split_once('.').unwrap_or((path, ""));
            value.get(key).map(|inner| each(inner, rest)).unwrap_or_default()
        }
    }
}

/// As [`each`], to change them.
pub fn each_mut<'a>(value: &'a mut Value, path: &str) -> Vec<&'a mut Value> {
    match value {
        Value::Array(items) => items.iter_mut().flat_map(|item| each_mut(item, path)).collect(),
        _ if path.is_empty() => vec![value],
        _ => {
            let (key, rest) = path.split_once('.').unwrap_or((path, ""));
            value.get_mut(key).map(|inner| each_mut(inner, rest)).unwrap_or_default()
        }
    }
}

/// Removes the field at `path`, from each item of any list on the way.
pub fn remove_everywhere(value: &mut Value, path: &str) {
    let (parents, key) = path.rsplit_once('.').unwrap_or(("", path));
    for parent in each_mut(value, parents) {
        parent.unset(key);
    }
}
