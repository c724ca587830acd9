//! The machines: their size, disks, devices and identity.

use moorage_core::{Field, Json, Order, Type};

use super::{config_part, node_config};
use crate::container::{
    change::{Change, Edit, json_at_mut},
    rows::{
        block, check_disk_size, choice, duration, flag, int32, int64, open_choice, optional_text,
        repeated, text, text_set, toggle,
    },
    scopes, spelling,
    table::Rows,
};

pub(super) fn add(rows: &mut Rows) {
    // One request, so that the nodes are replaced once.
    let parts = ["machineType", "diskSizeGb", "diskType", "bootDisk", "storagePools"];
    let resize = parts.iter().fold(Change::update("machineType"), |change, part| {
        change.sends(&format!("config.{part}"), part)
    });
    rows.changed_by(
        resize.declared_only().adjust(quote_disk_size),
        node_config([
            text("machine_type"),
            int32("disk_size_gb").check(check_disk_size),
            text("disk_type"),
            int64("boot_disk.size_gb").check(check_disk_size),
            text("boot_disk.disk_type"),
            int64("boot_disk.provisioned_iops"),
            int64("boot_disk.provisioned_throughput"),
            text_set("storage_pools"),
        ]),
    );
    for (part, row) in [
        ("imageType", text("image_type").canonical(spelling::upper_case)),
        ("gvnic", toggle("gvnic").resets()),
        ("fastSocket", toggle("fast_socket").resets()),
        ("confidentialNodes", toggle("confidential_nodes")),
    ] {
        rows.changed_by(config_part(part), node_config([row]));
    }
    let modes = &["MODE_UNSPECIFIED", "GCE_METADATA", "GKE_METADATA"];
    rows.changed_by(
        config_part("workloadMetadataConfig"),
        node_config([open_choice("workload_metadata_config.mode", modes).required()]),
    );
    for fixed in [identity(), shielded_instance(), capacity(), processors(), disks()] {
        rows.fixed(node_config(fixed));
    }
}

/// The pool holds this size as a 32-bit number, and its update takes a 64-bit one.
fn quote_disk_size(draft: &mut Json, _: &Edit) {
    if let Some(size) = json_at_mut(draft, "config.diskSizeGb") {
        *size = size.to_string().into();
    }
}

fn identity() -> Vec<Field> {
    vec![
        text("service_account").absent_means("default"),
        scopes::row(),
        Field::new("metadata", Type::Map),
        choice("sandbox_config.type", &["GVISOR"]),
        // The older spelling of `type`.
        choice("sandbox_config.sandbox_type", &["GVISOR"]).api("sandboxConfig.type"),
    ]
}

pub(in crate::container) fn shielded_instance() -> Vec<Field> {
    let rows = [flag("enable_secure_boot"), flag("enable_integrity_monitoring").default(true)];
    block("shielded_instance_config", rows)
}

/// Where the machines come from, and for how long.
fn capacity() -> Vec<Field> {
    let reservations =
        &["UNSPECIFIED", "NO_RESERVATION", "ANY_RESERVATION", "SPECIFIC_RESERVATION"];
    let affinity = [
        text("key").required(),
        choice("operator", &["IN", "NOT_IN"]).required(),
        text_set("values").required(),
    ];
    let intervals = &["MAINTENANCE_INTERVAL_UNSPECIFIED", "AS_NEEDED", "PERIODIC"];
    vec![
        open_choice("host_maintenance_policy.maintenance_interval", intervals).required(),
        flag("spot"),
        flag("preemptible"),
        flag("flex_start"),
        duration("max_run_duration"),
        optional_text("node_group"),
        open_choice("reservation_affinity.consume_reservation_type", reservations).required(),
        optional_text("reservation_affinity.key"),
        text_set("reservation_affinity.values"),
        repeated("sole_tenant_config.node_affinity", Order::Unordered, affinity)
            .api("soleTenantConfig.nodeAffinities")
            .required(),
        int32("sole_tenant_config.min_node_cpus"),
    ]
}

fn processors() -> Vec<Field> {
    let drivers = &["GPU_DRIVER_VERSION_UNSPECIFIED", "INSTALLATION_DISABLED", "DEFAULT", "LATEST"];
    let accelerator = [
        text("type").api("acceleratorType").canonical(spelling::bare_name).required(),
        int64("count").api("acceleratorCount").required(),
        optional_text("gpu_partition_size"),
        open_choice("gpu_driver_installation_config.gpu_driver_version", drivers).required(),
        choice("gpu_sharing_config.gpu_sharing_strategy", &["TIME_SHARING", "MPS"]).required(),
        int64("gpu_sharing_config.max_shared_clients_per_gpu").required(),
    ];
    let counters = &["ARCHITECTURAL", "STANDARD", "ENHANCED"];
    vec![
        text("min_cpu_platform"),
        repeated("guest_accelerator", Order::Unordered, accelerator).api("accelerators"),
        int64("advanced_machine_features.threads_per_core").required(),
        flag("advanced_machine_features.enable_nested_virtualization"),
        choice("advanced_machine_features.performance_monitoring_unit", counters),
        confidential_instance_type().under("confidential_nodes", "confidentialNodes"),
    ]
}

pub(in crate::container) fn confidential_instance_type() -> Field {
    choice("confidential_instance_type", &["SEV", "SEV_SNP", "TDX"])
}

fn disks() -> Vec<Field> {
    let secondary = [
        text("disk_image").required(),
        open_choice("mode", &["MODE_UNSPECIFIED", "CONTAINER_IMAGE_CACHE"]),
    ];
    vec![
        optional_text("boot_disk_kms_key"),
        flag("enable_confidential_storage"),
        int32("local_ssd_count"),
        choice("local_ssd_encryption_mode", &["STANDARD_ENCRYPTION", "EPHEMERAL_KEY_ENCRYPTION"]),
        int32("ephemeral_storage_config.local_ssd_count").required(),
        int32("ephemeral_storage_local_ssd_config.local_ssd_count").required(),
        int32("ephemeral_storage_local_ssd_config.data_cache_count"),
        int32("local_nvme_ssd_block_config.local_ssd_count").required(),
        repeated("secondary_boot_disks", Order::Ordered, secondary),
    ]
}
