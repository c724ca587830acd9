//! How one template differs from another, in words.

use std::collections::{BTreeMap, BTreeSet};

use moorage_core::Json;
use moorage_engine::{Machine, MachineState, Template};

/// A longer value is named and not shown.
const LONGEST_SHOWN: usize = 60;

/// Empty if a new machine would be like `machine`. Contents are compared, not versions, so an edit
/// that was undone replaces nothing.
pub(crate) fn of(machine: &Machine, wanted: Option<&Template>) -> Vec<String> {
    let mut changes = match (machine.template.as_deref(), wanted) {
        (Some(own), Some(wanted)) if own != wanted => between(own, wanted),
        (None, Some(_)) if machine.state == MachineState::Running => {
            vec!["its template is gone".to_owned()]
        }
        _ => Vec::new(),
    };
    changes.extend(machine.overdue.map(String::from));
    changes
}

fn between(old: &Template, new: &Template) -> Vec<String> {
    let [before, after] = [old, new].map(|template| {
        let mut leaves = BTreeMap::new();
        flatten(String::new(), &template.settings, &mut leaves);
        leaves
    });
    let setting = |path: &String| {
        let [from, to] = [&before, &after].map(|it| it.get(path).map_or("(unset)", String::as_str));
        match from.len().max(to.len()) {
            0..=LONGEST_SHOWN => format!("{path}: {from} → {to}"),
            _ => path.clone(),
        }
    };
    let scripts = differing(&old.scripts, &new.scripts).cloned();
    differing(&before, &after).map(setting).chain(scripts).collect()
}

fn differing<'a>(
    one: &'a BTreeMap<String, String>,
    other: &'a BTreeMap<String, String>,
) -> impl Iterator<Item = &'a String> {
    let keys: BTreeSet<_> = one.keys().chain(other.keys()).collect();
    keys.into_iter().filter(|key| one.get(*key) != other.get(*key))
}

/// The clouds do not keep the order of a list, so an item goes by its name where it has one.
fn flatten(path: String, json: &Json, leaves: &mut BTreeMap<String, String>) {
    match json {
        Json::Object(fields) => {
            for (key, value) in fields {
                let dot = if path.is_empty() { "" } else { "." };
                flatten(format!("{path}{dot}{key}"), value, leaves);
            }
        }
        Json::Array(items) if items.iter().all(Json::is_string) => {
            let texts: BTreeSet<_> = items.iter().filter_map(Json::as_str).collect();
            leaves.extend((!texts.is_empty()).then(|| (path, Vec::from_iter(texts).join(","))));
        }
        Json::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                let names = ["key", "deviceName", "resourceType"].map(|key| item[key].as_str());
                let name = names.into_iter().flatten().next().map_or(index.to_string(), Into::into);
                let value = if item["key"].is_string() { &item["value"] } else { item };
                flatten(format!("{path}[{name}]"), value, leaves);
            }
        }
        Json::String(text) => _ = leaves.insert(path, text.clone()),
        other => _ = leaves.insert(path, other.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn template(settings: Json, script: &str) -> Template {
        Template { settings, scripts: [("userData".to_owned(), script.to_owned())].into() }
    }

    #[test]
    fn a_setting_is_shown_and_a_script_is_only_named() {
        let old = template(json!({"type": "small", "tags": []}), "token=1");
        let new = template(json!({"type": "big", "tags": [{"key": "a", "value": "b"}]}), "token=2");
        assert_eq!(between(&old, &new), ["tags[a]: (unset) → b", "type: small → big", "userData"]);
    }

    #[test]
    fn the_order_of_a_list_is_no_change() {
        let (a, b) = (json!({"key": "a", "value": "1"}), json!({"key": "b", "value": "2"}));
        let old = template(json!({"tags": [a, b], "groups": ["x", "y"]}), "");
        let new = template(json!({"tags": [b, a], "groups": ["y", "x"]}), "");
        assert_eq!(between(&old, &new), [""; 0]);
    }
}
