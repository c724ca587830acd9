//! Each row's API path, type and enum values are in the API's discovery document.

use moorage_core::{Field, Json, Mutability, Schema, Type, Wire};
use moorage_testbed::discovery_document;

/// The document and the message that a table describes. `None` if it is read from no one message.
fn message(type_name: &str) -> Option<(&'static str, &'static str)> {
    Some(match type_name.trim_start_matches("data.") {
        "google_compute_address" | "google_compute_global_address" => ("compute.v1", "Address"),
        "google_compute_firewall" => ("compute.v1", "Firewall"),
        "google_compute_network" => ("compute.v1", "Network"),
        "google_compute_router" => ("compute.v1", "Router"),
        "google_compute_router_nat" => ("compute.v1", "RouterNat"),
        "google_compute_subnetwork" => ("compute.v1", "Subnetwork"),
        "google_compute_subnetwork_iam_member" => ("compute.v1", "Binding"),
        "google_compute_zones" => ("compute.v1", "Zone"),
        "google_container_cluster" => ("container.v1beta1", "Cluster"),
        "google_container_engine_versions" => ("container.v1", "ServerConfig"),
        "google_container_node_pool" => ("container.v1beta1", "NodePool"),
        "google_project" => ("cloudresourcemanager.v1", "Project"),
        "google_project_iam_member" => ("cloudresourcemanager.v1", "Binding"),
        "google_project_service" => ("serviceusage.v1", "GoogleApiServiceusageV1Service"),
        "google_service_account" => ("iam.v1", "ServiceAccount"),
        "google_compute_default_service_account" => ("iam.v1", "ServiceAccount"),
        "google_compute_route" => ("compute.v1", "Route"),
        "google_kms_crypto_key" => ("cloudkms.v1", "CryptoKey"),
        "google_kms_crypto_key_iam_member" => ("cloudkms.v1", "Binding"),
        "google_kms_key_ring" => ("cloudkms.v1", "KeyRing"),
        "google_project_service_identity" => ("serviceusage.v1beta1", "ServiceIdentity"),
        "google_pubsub_topic" => ("pubsub.v1", "Topic"),
        "google_service_account_iam_member" => ("iam.v1", "Binding"),
        "google_client_config"
        | "google_compute_shared_vpc_host_project"
        | "google_kms_crypto_key_iam_binding"
        | "google_service_networking_connection" => return None,
        other => panic!("say here which message {other} describes"),
    })
}

#[test]
fn every_row_is_in_the_discovery_documents() {
    let mut faults = Vec::new();
    for (name, schema) in crate::tables() {
        let Some((document, message)) = message(&name) else { continue };
        let messages = &discovery_document(document).unwrap()["schemas"];
        Check { messages, faults: &mut faults }.table(&name, schema, &messages[message]);
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_row_of_the_kinds_for_kops_is_in_the_discovery_documents() {
    let mut faults = Vec::new();
    for (kind, document, message) in [
        ("gcp.compute.backend_service", "compute.v1", "BackendService"),
        ("gcp.compute.disk", "compute.v1", "Disk"),
        ("gcp.compute.forwarding_rule", "compute.v1", "ForwardingRule"),
        ("gcp.compute.health_check", "compute.v1", "HealthCheck"),
        ("gcp.compute.instance_group_manager", "compute.v1", "InstanceGroupManager"),
        ("gcp.compute.instance_template", "compute.v1", "InstanceTemplate"),
        ("gcp.compute.per_instance_config", "compute.v1", "PerInstanceConfig"),
        ("gcp.dns.record_set", "dns.v1", "ResourceRecordSet"),
    ] {
        let mut models = moorage_gcp::kops::resources().iter();
        let schema = models.find(|model| model.kind().as_str() == kind).unwrap().schema();
        let messages = &discovery_document(document).unwrap()["schemas"];
        Check { messages, faults: &mut faults }.table(kind, schema, &messages[message]);
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_rows_that_need_beta_are_those_that_the_stable_api_lacks() {
    let messages = &discovery_document("container.v1").unwrap()["schemas"];
    let check = Check { messages, faults: &mut Vec::new() };
    for (name, schema) in crate::tables() {
        let Some(("container.v1beta1", message)) = message(&name) else { continue };
        for row in schema.rows().iter().filter(|row| is_in_body(row)) {
            let keys = row.api.split('.');
            let found = keys.fold(&messages[message], |at, k| check.resolve(&at["properties"][k]));
            assert_eq!(found.is_null(), moorage_gcp::needs_beta(&row.path), "{}", row.path);
        }
    }
}

fn is_in_body(row: &Field) -> bool {
    !matches!(row.mutability, Mutability::Local | Mutability::Retired { .. })
        && !matches!(row.wire, Wire::ByKind)
}

struct Check<'a> {
    messages: &'a Json,
    faults: &'a mut Vec<String>,
}

impl<'a> Check<'a> {
    fn resolve(&self, property: &'a Json) -> &'a Json {
        property["$ref"].as_str().map_or(property, |name| &self.messages[name])
    }

    fn table(&mut self, name: &str, schema: &Schema, message: &'a Json) {
        for row in schema.rows().iter().filter(|row| is_in_body(row)) {
            let name = format!("{name}.{}", row.path);
            let keys = row.api.split('.');
            let property = keys.fold(message, |at, key| self.resolve(&at["properties"][key]));
            if property.is_null() {
                self.faults.push(format!("{name}: the API has no {}", row.api));
            } else if !matches!(row.wire, Wire::Custom { .. }) {
                self.value(&name, row, &row.ty, property);
            }
        }
    }

    fn value(&mut self, name: &str, row: &Field, ty: &Type, property: &'a Json) {
        let is_text_number =
            matches!(row.wire, Wire::Quoted) || row.mutability == Mutability::Computed;
        let fits = match (ty, property["type"].as_str().unwrap_or_default()) {
            (Type::Bool | Type::Switch | Type::Block, "boolean") => true,
            (Type::Block, "object") => row.mutability == Mutability::Computed,
            (Type::Int, "integer") | (Type::Float, "number") | (Type::Text, "string") => true,
            (Type::Int | Type::Float, "string") => is_text_number,
            (Type::Map, "object") => property["additionalProperties"]["type"] == "string",
            (Type::Enum(values), "string") => {
                let known = property["enum"].as_array();
                for value in
                    values.iter().filter(|v| known.is_some_and(|k| !k.contains(&(**v).into())))
                {
                    self.faults.push(format!("{name}: the API has no value {value}"));
                }
                true
            }
            (Type::List(item) | Type::Set(item), "array") => {
                self.value(name, row, item, self.resolve(&property["items"]));
                true
            }
            (Type::Blocks(schema, _), "array") => {
                self.table(name, schema, self.resolve(&property["items"]));
                true
            }
            _ => false,
        };
        if !fits {
            self.faults
                .push(format!("{name}: {} is of the API's type {}", row.api, property["type"]));
        }
    }
}
