//! What a cluster's fields mean together.

use moorage_core::{Fields, Invalid, STAMP_KEY, Value};

use super::TABLE;
use crate::{
    container::{
        beta,
        declared::{blocks_mut, conflicts, drop_zeros, first_set, is_within, normalise},
        ids::{complete_location, place},
        pool::check_strategy,
    },
    names::{NETWORKS, SUBNETWORKS, complete_project},
    settings::add_default_labels,
};

const PROVISIONING: &str = "cluster_autoscaling.auto_provisioning_defaults";

const CONFLICTS: &[(&str, &str)] = &[
    ("cluster_ipv4_cidr", "ip_allocation_policy"),
    (
        "ip_allocation_policy.cluster_ipv4_cidr_block",
        "ip_allocation_policy.cluster_secondary_range_name",
    ),
    (
        "ip_allocation_policy.services_ipv4_cidr_block",
        "ip_allocation_policy.services_secondary_range_name",
    ),
    ("binary_authorization.enabled", "binary_authorization.evaluation_mode"),
    ("maintenance_policy.daily_maintenance_window", "maintenance_policy.recurring_window"),
    ("enable_tpu", "tpu_config"),
    ("node_version", "remove_default_node_pool"),
    ("remove_default_node_pool", "enable_autopilot"),
    ("default_max_pods_per_node", "enable_autopilot"),
    ("network_policy.enabled", "enable_autopilot"),
    ("cluster_autoscaling.enabled", "enable_autopilot"),
    ("cluster_autoscaling.resource_limits", "enable_autopilot"),
];

pub(super) fn complete(fields: &mut Fields, settings: &Fields) -> Vec<Invalid> {
    normalise(&TABLE.schema, fields);
    drop_zeros(
        fields,
        &[
            "node_locations",
            "default_max_pods_per_node",
            "cluster_autoscaling.auto_provisioning_locations",
            "cluster_autoscaling.auto_provisioning_defaults.oauth_scopes",
        ],
    );
    // As the provider has it, an empty list asks for GKE's own allowlists.
    if let Some(Value::List(paths)) = fields.get_mut("autopilot_privileged_admission")
        && paths.is_empty()
    {
        paths.push("gke://*".into());
    }
    let mut problems = Vec::new();
    problems.extend(complete_project(fields, settings));
    problems.extend(complete_location(fields, settings));
    problems.extend(beta::check(fields, settings));
    problems.extend(expand_networks(fields));
    problems.extend(merge_labels(fields, settings));
    problems.extend(drop_what_has_no_effect(fields));
    problems.extend(conflicts(fields, CONFLICTS));
    problems.extend(check_zones(fields));
    problems.extend(check_encryption(fields));
    problems.extend(check_exclusions(fields));
    problems.extend(check_strategy(fields, &format!("{PROVISIONING}.upgrade_settings")));
    if fields.bool("enable_autopilot") == Some(true) {
        drop_defaults_that_autopilot_overrules(fields);
    }
    problems
}

fn expand_networks(fields: &mut Fields) -> Vec<Invalid> {
    let at = place(fields);
    let mut problems = Vec::new();
    problems.extend(NETWORKS.expand(fields, "network", &at));
    problems.extend(SUBNETWORKS.expand(fields, "subnetwork", &at));
    let path = "ip_allocation_policy.additional_ip_ranges_config";
    for block in blocks_mut(fields, path) {
        let problem = SUBNETWORKS.expand(block, "subnetwork", &at);
        problems.extend(problem.map(|p| Invalid { path: format!("{path}.{}", p.path), ..p }));
    }
    problems
}

/// Lays the cluster's labels over the provider's `default_labels`.
fn merge_labels(fields: &mut Fields, settings: &Fields) -> Option<Invalid> {
    let path = "resource_labels";
    add_default_labels(fields, path, settings);
    let is_reserved = fields.get(path)?.as_map()?.contains_key(STAMP_KEY);
    is_reserved.then(|| {
        Invalid::new(path, format!("has the key {STAMP_KEY}, by which moorage knows its own"))
            .hint("remove that label, here or from the provider's `default_labels`")
    })
}

/// GKE does not keep the settings of a feature that is off, so they could never be read back.
fn drop_what_has_no_effect(fields: &mut Fields) -> Vec<Invalid> {
    if fields.bool("network_policy.enabled") == Some(false) {
        fields.remove("network_policy.provider");
    }
    let switch = "control_plane_endpoints_config.ip_endpoints_config.enabled";
    if fields.bool(switch) != Some(false) {
        return Vec::new();
    }
    let moot = [
        "private_cluster_config.enable_private_endpoint",
        "private_cluster_config.master_global_access_config",
        "master_authorized_networks_config",
    ];
    let set = moot.iter().filter_map(|path| first_set(fields, path));
    let message = format!("has no effect while `{switch}` is false, and is not sent");
    let warnings = set.map(|path| Invalid::new(path, &message).warning()).collect();
    fields.retain(|path, _| !moot.iter().any(|block| is_within(path, block)));
    warnings
}

/// Autopilot picks its own disks and profile. The provider sends its defaults, and then overlooks
/// that they did not take.
fn drop_defaults_that_autopilot_overrules(fields: &mut Fields) {
    let disks =
        ["disk_size", "disk_type", "image_type"].map(|name| format!("{PROVISIONING}.{name}"));
    for path in disks.iter().map(String::as_str).chain(["cluster_autoscaling.autoscaling_profile"])
    {
        if fields.get(path) == TABLE.schema.row(path).and_then(|row| row.default.as_ref()) {
            fields.remove(path);
        }
    }
}

fn check_zones(fields: &Fields) -> Option<Invalid> {
    let location = fields.get("location").filter(|location| location.is_known())?;
    fields.list("node_locations").contains(location).then(|| {
        Invalid::new("node_locations", format!("names {location}, the cluster's own location"))
            .hint("list only the further zones; a zonal cluster always has nodes in its own")
    })
}

fn check_encryption(fields: &Fields) -> Option<Invalid> {
    let state = fields.text("database_encryption.state").filter(|state| *state != "DECRYPTED")?;
    let has_key =
        fields.get("database_encryption.key_name").is_some_and(|key| key.as_text() != Some(""));
    let message = format!("is {state}, which needs a `key_name`");
    (!has_key).then(|| Invalid::new("database_encryption.state", message))
}

fn check_exclusions(fields: &mut Fields) -> Vec<Invalid> {
    let path = "maintenance_policy.maintenance_exclusion";
    let (mut names, mut problems) = (Vec::new(), Vec::new());
    for block in blocks_mut(fields, path) {
        let name = block.get("exclusion_name").cloned().unwrap_or(Value::Unknown);
        if name.is_known() && names.contains(&name) {
            problems.push(Invalid::new(path, format!("names {name} twice")));
        }
        let behaviour = block.get("exclusion_options.end_time_behavior");
        match (behaviour.map(Value::is_known), block.contains_key("end_time")) {
            (None, false) => {
                let message = format!("{name} needs an `end_time` or an `end_time_behavior`");
                problems.push(Invalid::new(path, message));
            }
            (Some(true), true) => {
                block.remove("end_time");
                let message =
                    format!("{name} has an `end_time_behavior`, so its `end_time` is not sent");
                problems.push(Invalid::new(path, message).warning());
            }
            _ => {}
        }
        names.push(name);
    }
    problems
}
