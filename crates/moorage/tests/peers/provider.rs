//! The schema of Terraform's Google provider, beside moorage's tables.

use std::{collections::BTreeMap, fs, sync::LazyLock};

use moorage_core::{Field, Json, Schema, Type};
use moorage_testbed::Tofu;

pub const CLUSTER: &str = "google_container_cluster";
pub const POOL: &str = "google_container_node_pool";

/// The provider's block for a resource type.
pub fn block(type_name: &str) -> &'static Json {
    static SCHEMAS: LazyLock<Json> = LazyLock::new(|| {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("main.tf"), "provider \"google\" {}\n").unwrap();
        let tofu = Tofu::new(folder.path()).unwrap();
        tofu.init().unwrap();
        let printed = tofu.run(&["providers", "schema", "-json"]).unwrap();
        let mut all: Json = serde_json::from_str(&printed).unwrap();
        all["provider_schemas"]["registry.opentofu.org/hashicorp/google"]["resource_schemas"].take()
    });
    &SCHEMAS[type_name]["block"]
}

pub fn entries(object: &Json) -> impl Iterator<Item = (&String, &Json)> {
    object.as_object().into_iter().flatten()
}

/// Every attribute of `block`, at any depth, by its dotted path.
pub fn attributes(block: &Json) -> BTreeMap<String, &Json> {
    let own = entries(&block["attributes"]).map(|(name, attribute)| (name.clone(), attribute));
    let nested = entries(&block["block_types"]).flat_map(|(name, nested)| {
        let inside = attributes(&nested["block"]).into_iter();
        inside.map(move |(path, attribute)| (format!("{name}.{path}"), attribute))
    });
    own.chain(nested).collect()
}

pub fn is_writable(attribute: &Json) -> bool {
    attribute["optional"] == true || attribute["required"] == true
}

pub fn table(type_name: &str) -> &'static Schema {
    let found = moorage_gcp::resources().iter().find(|(name, _)| *name == type_name);
    found.unwrap().1.schema()
}

/// The rows that lead to the attribute at `path`: those of its repeated blocks, and then its own.
/// Empty if moorage does not map it.
pub fn rows(type_name: &str, path: &str) -> Vec<&'static Field> {
    match path.strip_prefix("node_pool.") {
        Some(rest) => rows_in(table(POOL), rest),
        None if path.starts_with("node_config.") => rows_in(table(POOL), path),
        None => rows_in(table(type_name), path),
    }
}

fn rows_in(schema: &'static Schema, path: &str) -> Vec<&'static Field> {
    if let Some(row) = schema.row(path) {
        return vec![row];
    }
    let through = |row: &'static Field| {
        let Type::Blocks(inner, _) = &row.ty else { return None };
        let rest = rows_in(inner, path.strip_prefix(&row.path)?.strip_prefix('.')?);
        (!rest.is_empty()).then(|| [vec![row], rest].concat())
    };
    // The provider gives some read-only blocks as attributes.
    let inside = || schema.rows().iter().filter(|row| is_within(&row.path, path)).take(1).collect();
    schema.rows().iter().find_map(through).unwrap_or_else(inside)
}

pub fn is_within(path: &str, block: &str) -> bool {
    path.strip_prefix(block).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// Whether the front end handles `path` itself, for every type.
pub fn is_common(path: &str) -> bool {
    path == "id" || path.starts_with("timeouts.")
}
