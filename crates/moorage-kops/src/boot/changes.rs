//! What differs between two blueprints: the names of settings, and never a value.

use std::collections::BTreeSet;

use moorage_core::Json;
use moorage_store::Store;

use super::Boot;

/// The settings that differ between the blueprints that two machines' user data name. `store` is
/// the cluster's root. Empty if either names none, or its blueprint cannot be read.
pub async fn what_changed(store: &Store, old_user_data: &str, new_user_data: &str) -> Vec<String> {
    let read = async |user_data| {
        let Boot { blueprint, .. } = Boot::named_in(user_data)?;
        let (folder, name) = store.holder_of(&blueprint);
        folder.object(name).await.ok()?
    };
    match (read(old_user_data).await, read(new_user_data).await) {
        (Some(old), Some(new)) => between(&old, &new),
        _ => Vec::new(),
    }
}

/// It takes them as JSON, so either may be of a format that this build does not know.
pub(super) fn between(old: &[u8], new: &[u8]) -> Vec<String> {
    let mut paths = Vec::new();
    if let (Ok(old), Ok(new)) = (serde_json::from_slice(old), serde_json::from_slice(new)) {
        compare(&old, &new, "", &mut paths);
    }
    paths
}

fn compare(old: &Json, new: &Json, path: &str, paths: &mut Vec<String>) {
    match (old.as_object(), new.as_object()) {
        _ if old == new => {}
        (Some(before), Some(after)) => {
            for key in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
                let dot = if path.is_empty() { "" } else { "." };
                compare(&old[key], &new[key], &format!("{path}{dot}{key}"), paths);
            }
        }
        _ => paths.push(path.to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_that_are_edited_added_or_dropped_are_named_without_their_values() {
        let old = br#"{"host": {"files": ["hunter2"], "same": 1, "gone": 1}, "build": "a"}"#;
        let new = br#"{"host": {"files": ["hunter3"], "same": 1, "new": {"x": 1}}, "build": "b"}"#;
        assert_eq!(between(old, new), ["build", "host.files", "host.gone", "host.new"]);
        assert_eq!(between(old, b"damaged"), [""; 0]);
    }
}
