//! Each row's input path and type are in the schema of Terraform's Google provider.

use moorage_core::{Json, Mutability, Schema, Type};
use moorage_testbed::Tofu;

/// Rows that only the `google-beta` provider or an older one has, though the stable API takes them.
const OF_OTHER_PROVIDERS: &[&str] = &[
    "managed_machine_learning_diagnostics_config",
    "managed_opentelemetry_config",
    "relay_mode",
    "sandbox_type",
    "addons_config.istio_config",
    "google_project_service_identity",
];

fn provider_schema() -> Json {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("main.tf"), "provider \"google\" {}\n").unwrap();
    let tofu = Tofu::new(folder.path()).unwrap();
    tofu.init().unwrap();
    let mut all: Json =
        serde_json::from_str(&tofu.run(&["providers", "schema", "-json"]).unwrap()).unwrap();
    all["provider_schemas"]["registry.opentofu.org/hashicorp/google"].take()
}

#[test]
fn every_row_is_in_the_providers_schema() {
    let provider = provider_schema();
    let mut faults = Vec::new();
    check("provider", moorage_gcp::settings(), &provider["provider"]["block"], &mut faults);
    for (name, schema) in crate::tables() {
        let theirs = match name.strip_prefix("data.") {
            Some(name) => &provider["data_source_schemas"][name],
            None => &provider["resource_schemas"][&name],
        };
        check(&name, schema, &theirs["block"], &mut faults);
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// What a block, or the type of an attribute that holds objects, has under `name`.
fn member<'a>(holder: &'a Json, name: &str) -> &'a Json {
    let of_type = |ty: &'a Json| &ty[1][1][name];
    let places = [
        &holder["attributes"][name],
        &holder["block_types"][name]["block"],
        of_type(&holder["type"]),
        of_type(holder),
    ];
    places.into_iter().find(|found| !found.is_null()).unwrap_or(&Json::Null)
}

fn check(name: &str, schema: &Schema, block: &Json, faults: &mut Vec<String>) {
    for row in schema.rows() {
        let name = format!("{name}.{}", row.path);
        let theirs = row.path.split('.').fold(block, member);
        if theirs.is_null() {
            let is_retired = matches!(row.mutability, Mutability::Retired { .. });
            if !is_retired
                && !moorage_gcp::needs_beta(&row.path)
                && !OF_OTHER_PROVIDERS.iter().any(|other| name.contains(other))
            {
                faults.push(format!("{name}: the provider has no such field"));
            }
            continue;
        }
        let ty = theirs.get("type").unwrap_or(theirs);
        let fits = match (&row.ty, ty.as_str().or(ty[0].as_str())) {
            (Type::Blocks(inner, _), None | Some("list" | "set")) => {
                check(&name, inner, theirs, faults);
                true
            }
            (Type::Block, None | Some("list")) | (Type::Bool, Some("bool")) => true,
            (Type::Int | Type::Float, Some("number")) | (Type::Map, Some("map")) => true,
            (Type::Text | Type::Enum(_) | Type::Switch | Type::Int, Some("string")) => true,
            // The provider keeps as lists some things whose order means nothing to the API.
            (Type::List(_) | Type::Set(_), Some("list")) | (Type::Set(_), Some("set")) => true,
            _ => false,
        };
        if !fits {
            faults.push(format!("{name}: the provider's type is {ty}"));
        }
        let is_output = theirs["computed"] == true && theirs["optional"] != true;
        if is_output && row.mutability != Mutability::Computed {
            faults.push(format!("{name}: the provider does not let files write it"));
        }
    }
}
