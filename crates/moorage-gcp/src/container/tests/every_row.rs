//! What must hold for each row of the tables, whichever rows they come to have.

use std::collections::BTreeSet;

use moorage_core::{Field, Mutability, Type};

use moorage_engine::{CloudError, Part};

use super::{world::World, *};

/// Values for the rows whose type alone does not give one that GKE accepts, by the end of the path.
pub(super) fn examples() -> Fields {
    let key = "projects/acme/locations/europe-west4/keyRings/ring/cryptoKeys/key";
    let secret = "projects/acme/secrets/ca/versions/1";
    let exclusion = json!({
        "exclusion_name": "x",
        "start_time": "2026-12-01T00:00:00Z",
        "end_time": "2026-12-09T00:00:00Z",
    });
    let authority = json!({
        "fqdns": ["example.com"],
        "gcp_secret_manager_certificate_config.secret_uri": secret,
    });
    let host = json!({"host": "mirror.example.com", "header": [{"key": "a", "value": ["b"]}]});
    let text = json!({
        "daily_maintenance_window.start_time": "02:00",
        "recurring_window.start_time": "2026-01-03T00:00:00Z",
        "recurring_window.end_time": "2026-01-04T00:00:00Z",
        "recurrence": "FREQ=WEEKLY;BYDAY=SA",
        "_interval": "604800s",
        "_duration": "60s",
        "_period": "100ms",
        "_age": "2m",
        "workload_pool": "acme.svc.id.goog",
        "security_group": "gke-security-groups@example.com",
        "key_name": key,
        "_key": key,
        "topic": "projects/acme/topics/upgrades",
        "fleet.project": "acme",
        "service_account": "machines@acme.iam.gserviceaccount.com",
        "machine_type": "n2-standard-4",
        "disk_type": "pd-ssd",
        "boot_disk.disk_type": "pd-standard",
        "cluster_ipv4_cidr": "10.32.0.0/14",
        "master_ipv4_cidr_block": "172.16.0.0/28",
        "_ipv4_cidr_block": "/20",
        "subnetwork": "nodes",
        "max_run_duration": "3600s",
        "image_type": "UBUNTU_CONTAINERD",
        "cpu_manager_policy": "static",
    });
    let others = json!({
        "_locations": ["europe-west4-b"],
        "autopilot_privileged_admission": ["gke://partner/*"],
        "oauth_scopes": ["cloud-platform"],
        "enable_components": ["SYSTEM_COMPONENTS"],
        "cidr_blocks": [{"cidr_block": "10.0.0.0/8", "display_name": "office"}],
        "maintenance_exclusion": [exclusion],
        "resource_limits": [
            {"resource_type": "cpu", "maximum": 8},
            {"resource_type": "memory", "maximum": 64},
        ],
        "additional_ip_ranges_config": [{"subnetwork": "more", "pod_ipv4_range_names": ["pods"]}],
        "certificate_authority_domain_config": [authority],
        "registry_hosts": [{"server": "example.com", "hosts": [host]}],
        "taint": [{"key": "ours", "value": "yes", "effect": "NO_SCHEDULE"}],
        "min_node_count": 1,
        "boot_disk.size_gb": 30,
        "guest_accelerator": [{
            "type": "nvidia-tesla-t4",
            "count": 1,
            "gpu_driver_installation_config.gpu_driver_version": "LATEST",
        }],
        "node_affinity": [{"key": "group", "operator": "IN", "values": ["one"]}],
        "secondary_boot_disks": [{"disk_image": "global/images/cache"}],
        "additional_node_network_configs": [{"network": "default", "subnetwork": "nodes"}],
        "additional_pod_network_configs": [{
            "subnetwork": "nodes",
            "secondary_pod_range": "sample",
        }],
        "batch_percentage": 0.5,
    });
    fields(text).into_iter().chain(fields(others)).collect()
}

/// Values for `row`, of which at least one differs from whatever is live.
fn values(row: &Field, examples: &Fields) -> Vec<Value> {
    let fitting = examples.iter().filter(|(end, _)| row.path.ends_with(*end));
    if let Some((_, example)) = fitting.max_by_key(|(end, _)| end.len())
        && !matches!(row.ty, Type::Enum(_))
    {
        return vec![example.clone()];
    }
    match &row.ty {
        Type::Bool | Type::Switch => vec![false.into(), true.into()],
        Type::Block => vec![true.into()],
        Type::Int => vec![20.into()],
        Type::Enum(choices) => choices.iter().map(|choice| (*choice).into()).collect(),
        Type::Set(item) => match **item {
            Type::Enum(choices) => vec![choices.to_vec().into()],
            _ => vec![vec!["sample"].into()],
        },
        Type::Map => vec![Fields::new().with("sample", "1").into()],
        _ => vec!["sample".into()],
    }
}

/// What GKE wants to be set already, or in the same request, by the start of a row's path.
pub(super) fn needs(path: &str, examples: &Fields) -> Fields {
    let provisioning = json!({"cluster_autoscaling.resource_limits": examples["resource_limits"]});
    let blue_green = |block: &str| json!({format!("{block}.strategy"): "BLUE_GREEN"});
    let automatic = "cluster_autoscaling.auto_provisioning_defaults.upgrade_settings";
    let window =
        ["start_time", "end_time"].map(|end| examples[&format!("recurring_window.{end}")].clone());
    let by_start = json!({
        "master_authorized_networks_config": {"master_authorized_networks_config": true},
        "private_cluster_config": {"master_authorized_networks_config": true},
        "network_policy": {
            "addons_config.network_policy_config.disabled": false,
            "network_policy.enabled": true,
        },
        "database_encryption": {
            "database_encryption.state": "ENCRYPTED",
            "database_encryption.key_name": examples["key_name"],
        },
        "cluster_autoscaling": provisioning,
        format!("{automatic}.max"): {format!("{automatic}.strategy"): "SURGE"},
        "ip_allocation_policy": {"subnetwork": "nodes"},
        "network_config.pod_ipv4": {"network_config.create_pod_range": true},
        format!("{automatic}.blue_green_settings"): blue_green(automatic),
        "upgrade_settings.blue_green_settings": blue_green("upgrade_settings"),
        "autoscaling.min": {"autoscaling": true, "autoscaling.max_node_count": 3},
        "autoscaling.total_min": {"autoscaling": true, "autoscaling.total_max_node_count": 3},
        "maintenance_policy.recurring_window": {
            "maintenance_policy.recurring_window.start_time": window[0],
            "maintenance_policy.recurring_window.end_time": window[1],
            "maintenance_policy.recurring_window.recurrence": "FREQ=DAILY",
        },
    });
    let needed = fields(by_start).into_iter().filter(|(start, _)| path.starts_with(start));
    needed.flat_map(|(_, fields)| fields.as_map().unwrap().clone()).collect()
}

/// A world with the subnetwork, the secondary range and the service account of the examples.
pub(super) async fn world() -> World {
    let subnetwork = json!({
        "name": "nodes",
        "network": "projects/acme/global/networks/default",
        "ipCidrRange": "10.0.0.0/20",
        "secondaryIpRanges": [{"rangeName": "sample", "ipCidrRange": "10.16.0.0/16"}],
    });
    let world = World::beta().await;
    world.post("compute/v1/projects/acme/regions/europe-west4/subnetworks", subnetwork).await;
    world.post("iam/v1/projects/acme/serviceAccounts", json!({"accountId": "machines"})).await;
    world
}

fn declare_row(model: &dyn Model, row: &Field, value: &Value, examples: &Fields) -> Fields {
    let written = needs(&row.path, examples).with(&row.path, value.clone());
    declare(model, Value::from(written).to_json())
}

/// Why `declared` did not come about, after a write that ended with `outcome`.
async fn fault<T>(
    world: &World,
    model: &dyn Model,
    declared: &Fields,
    outcome: &Result<T, CloudError>,
) -> Option<String> {
    let why = match outcome {
        Ok(_) => format!("{:?}", world.unmet(model, declared).await.first()?),
        Err(error) => error.to_string(),
    };
    Some(format!("{}: {why}", Value::from(declared.clone())))
}

/// Changes each row of `model` that changes in place, and returns what went wrong.
async fn change_every_row(model: &dyn Model) -> Vec<String> {
    let world = world().await;
    let versions = world.versions().await;
    let [.., newer, oldest] = versions.list("valid_master_versions") else {
        panic!("{versions:?}")
    };
    let examples = examples().with("version", newer.clone());
    let is_cluster = model.kind() == Cluster.kind();
    let cluster = json!({
        "min_master_version": if is_cluster { oldest } else { newer },
        "release_channel.channel": "UNSPECIFIED",
        "subnetwork": "nodes",
        "workload_identity_config.workload_pool": if is_cluster { "" } else { "acme.svc.id.goog" },
    });
    let (world, ..) = world.holding(cluster, json!({"version": oldest})).await;

    let (mut faults, mut changed) = (Vec::new(), BTreeSet::new());
    let rows: Vec<_> = model.schema().rows().iter().filter(|row| row.call().is_some()).collect();
    for row in &rows {
        for value in values(row, &examples) {
            let declared = declare_row(model, row, &value, &examples);
            let outcome = world.update(model, &declared).await;
            faults.extend(fault(&world, model, &declared, &outcome).await);
            changed.extend(outcome.into_iter().flatten().map(|update| update.path));
        }
    }
    let unchanged = rows.iter().filter(|row| !changed.contains(&row.path));
    faults.into_iter().chain(unchanged.map(|row| format!("{} never changed", row.path))).collect()
}

#[tokio::test]
async fn every_row_of_a_cluster_that_changes_in_place_does_and_reads_back() {
    let faults = change_every_row(&Cluster).await;
    assert!(faults.is_empty(), "{faults:#?}");
}

#[tokio::test]
async fn every_row_of_a_pool_that_changes_in_place_does_and_reads_back() {
    let faults = change_every_row(&NodePool).await;
    assert!(faults.is_empty(), "{faults:#?}");
}

#[tokio::test]
async fn every_immutable_row_is_taken_by_a_create_and_reads_back() {
    let examples = examples().with("name", "other").with("network", "default");
    let examples = examples.with("_range_name", "sample");
    let mut faults = Vec::new();
    for model in MODELS {
        let rows =
            model.schema().rows().iter().filter(|row| row.mutability == Mutability::Immutable);
        for row in rows.filter(|row| !["project", "location", "cluster"].contains(&&*row.path)) {
            let value = values(row, &examples).pop().unwrap();
            let (mut world, mut declared) =
                (world().await, declare_row(model, row, &value, &examples));
            let pool = declare(&NodePool, json!({"initial_node_count": 1}));
            let mut parts = vec![Part { fields: &pool, implied: false }];
            if declared.bool("enable_autopilot") == Some(true) {
                declared.set("location", "europe-west4");
                parts.clear();
            } else if model.kind() == NodePool.kind() {
                (world, ..) =
                    world.holding(json!({"subnetwork": "nodes"}), json!({"name": "first"})).await;
                parts.clear();
            }
            let outcome = world.create(model, &declared, &parts).await;
            faults.extend(fault(&world, model, &declared, &outcome).await);
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
