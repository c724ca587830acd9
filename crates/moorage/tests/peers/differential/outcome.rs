//! Compares the clusters of two sandboxes, value by value.

use std::collections::{BTreeMap, BTreeSet};

use moorage_core::{Json, STAMP_KEY};
use regex::{Captures, Regex};

use crate::provider::{CLUSTER, POOL, entries, is_within, table};

/// What no two clusters share, and a cluster's copy of its first pool's settings.
const INCIDENTAL: [&str; 11] = [
    "id",
    "etag",
    "createTime",
    "selfLink",
    "labelFingerprint",
    "resourceVersion",
    "instanceGroupUrls",
    "clusterCaCertificate",
    "nodePools",
    "nodeConfig",
    STAMP_KEY,
];

type Leaves = BTreeMap<String, String>;

/// How each field that differs does so, in the first cluster or pool where it does.
pub fn differences(theirs: &Json, ours: &Json, files: &str) -> BTreeMap<String, String> {
    let [theirs, ours] = [theirs, ours].map(|list| resources(list, files));
    assert!(
        !ours.is_empty() && theirs.keys().eq(ours.keys()),
        "{:?}",
        [theirs.keys(), ours.keys()]
    );
    let mut found = BTreeMap::new();
    for ((name, theirs), ours) in theirs.iter().zip(ours.values()) {
        let schema = table(if name.contains('/') { POOL } else { CLUSTER });
        let mut note = |path: &str, theirs: String, ours: String| {
            let how = format!("in {name}: the provider leaves {theirs}, and moorage {ours}");
            let within = if name.starts_with("inline/") { "node_pool." } else { "" };
            found.entry(format!("{within}{path}")).or_insert(how);
        };
        let [their_leaves, our_leaves] = [theirs, ours].map(|body| leaves(body, ""));
        let paths: BTreeSet<_> = their_leaves.keys().chain(our_leaves.keys()).collect();
        for api in paths.into_iter().filter(|api| their_leaves.get(*api) != our_leaves.get(*api)) {
            let rows = schema.rows().iter().filter(|row| is_within(api, &row.api));
            let path = rows.max_by_key(|row| row.api.len()).map_or(api, |row| &row.path);
            let show = |all: &Leaves| all.get(api).cloned().unwrap_or_else(|| "nothing".into());
            note(path, show(&their_leaves), show(&our_leaves));
        }
        // Leaves leave zeros out. For some fields a false is not the same as none.
        let [theirs, ours] = [theirs, ours].map(|body| schema.decode(body));
        for path in schema.rows().iter().map(|row| &row.path) {
            if theirs.bool(path) != ours.bool(path) {
                note(path, format!("{:?}", theirs.bool(path)), format!("{:?}", ours.bool(path)));
            }
        }
    }
    found
}

/// Clusters by name, and pools by `cluster/name`.
fn resources(list: &Json, files: &str) -> BTreeMap<String, Json> {
    let mut all = BTreeMap::new();
    for cluster in list["clusters"].as_array().unwrap() {
        let cluster = without_chance(cluster, files);
        let name = cluster["name"].as_str().unwrap().to_owned();
        for pool in cluster["nodePools"].as_array().into_iter().flatten() {
            all.insert(format!("{name}/{}", pool["name"].as_str().unwrap()), pool.clone());
        }
        all.insert(name, cluster);
    }
    all
}

/// Masks what the server or a tool picked: ids, addresses and the ends of prefixed names.
fn without_chance(cluster: &Json, files: &str) -> Json {
    let picked = r"\b\d+\.\d+\.\d+\.\d+\b|[0-9a-f]{8,}";
    let mask =
        |found: &Captures| if files.contains(&found[0]) { &found[0] } else { "*" }.to_owned();
    let texts = Regex::new(r#""[^"]*""#).unwrap();
    let picked = Regex::new(picked).unwrap();
    let in_text = |text: &Captures| picked.replace_all(&text[0], mask).into_owned();
    serde_json::from_str(&texts.replace_all(&cluster.to_string(), in_text)).unwrap()
}

/// Every value that is not zero, by its dotted path. A list is one value, in no order.
fn leaves(json: &Json, path: &str) -> Leaves {
    let text = match json {
        Json::Object(_) => {
            let kept = entries(json).filter(|(key, _)| !INCIDENTAL.contains(&key.as_str()));
            let dot = if path.is_empty() { "" } else { "." };
            return kept.flat_map(|(key, at)| leaves(at, &format!("{path}{dot}{key}"))).collect();
        }
        Json::Array(items) => {
            let items: BTreeSet<_> = items.iter().map(|item| leaves(item, "")).collect();
            format!("{items:?}")
        }
        Json::String(text) => text.clone(),
        other => other.to_string(),
    };
    let is_zero =
        ["", "0", "false", "{}"].contains(&text.as_str()) || text.ends_with("UNSPECIFIED");
    (!is_zero).then(|| (path.to_owned(), text)).into_iter().collect()
}
