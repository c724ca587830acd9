//! The operating system and the container runtime.

use moorage_core::{Field, Json, Order};

use super::{config_part, node_config};
use crate::container::{
    change::{Edit, remove_json},
    rows::{
        block, choice, choices, duration, flag, int32, int64, map, open_choice, repeated, text,
        text_list, text_set, toggle,
    },
    table::Rows,
};

pub(super) fn add(rows: &mut Rows) {
    let windows = &["OS_VERSION_UNSPECIFIED", "OS_VERSION_LTSC2019", "OS_VERSION_LTSC2022"];
    let windows =
        open_choice("windows_node_config.osversion", windows).api("windowsNodeConfig.osVersion");
    let swap_profiles: &[&[&str]] = &[
        &["config.linuxNodeConfig.swapConfig.bootDiskProfile"],
        &["config.linuxNodeConfig.swapConfig.ephemeralLocalSsdProfile"],
        &["config.linuxNodeConfig.swapConfig.dedicatedLocalSsdProfile"],
    ];
    for (change, inside) in [
        (config_part("linuxNodeConfig").rivals(swap_profiles).adjust(keep_one_swap_size), linux()),
        (config_part("windowsNodeConfig"), vec![windows]),
        (config_part("containerdConfig"), containerd()),
        (config_part("gcfsConfig"), vec![toggle("gcfs_config")]),
        (config_part("loggingConfig"), vec![logging_variant()]),
    ] {
        rows.changed_by(change, node_config(inside));
    }
}

/// A profile has a size or a percentage. The one that an update sets displaces the other.
fn keep_one_swap_size(draft: &mut Json, edit: &Edit) {
    let profiles = [
        ("boot_disk_profile", "bootDiskProfile"),
        ("ephemeral_local_ssd_profile", "ephemeralLocalSsdProfile"),
    ];
    for (profile, api) in profiles {
        let sets = |unit| {
            let end = format!(".{profile}.swap_size_{unit}");
            edit.updates.iter().any(|update| update.path.ends_with(&end))
        };
        let displaced = match (sets("gib"), sets("percent")) {
            (true, false) => "swapSizePercent",
            (false, true) => "swapSizeGib",
            _ => continue,
        };
        remove_json(draft, &format!("config.linuxNodeConfig.swapConfig.{api}.{displaced}"));
    }
}

fn linux() -> Vec<Field> {
    let huge_pages = &[
        "TRANSPARENT_HUGEPAGE_ENABLED_UNSPECIFIED",
        "TRANSPARENT_HUGEPAGE_ENABLED_ALWAYS",
        "TRANSPARENT_HUGEPAGE_ENABLED_MADVISE",
        "TRANSPARENT_HUGEPAGE_ENABLED_NEVER",
    ];
    let defragmenting = &[
        "TRANSPARENT_HUGEPAGE_DEFRAG_UNSPECIFIED",
        "TRANSPARENT_HUGEPAGE_DEFRAG_ALWAYS",
        "TRANSPARENT_HUGEPAGE_DEFRAG_DEFER",
        "TRANSPARENT_HUGEPAGE_DEFRAG_DEFER_WITH_MADVISE",
        "TRANSPARENT_HUGEPAGE_DEFRAG_MADVISE",
        "TRANSPARENT_HUGEPAGE_DEFRAG_NEVER",
    ];
    let kernel = vec![
        map("sysctls").stays_if_omitted(),
        cgroup_mode(),
        kernel_module_policy(),
        open_choice("transparent_hugepage_enabled", huge_pages),
        open_choice("transparent_hugepage_defrag", defragmenting),
        int32("hugepages_config.hugepage_size_2m").api("hugepages.hugepageSize2m"),
        int32("hugepages_config.hugepage_size_1g").api("hugepages.hugepageSize1g"),
        flag("accurate_time_config.enable_ptp_kvm_time_sync"),
    ];
    let swap = [
        flag("enabled"),
        flag("encryption_config.disabled"),
        int64("boot_disk_profile.swap_size_gib"),
        int32("boot_disk_profile.swap_size_percent"),
        int64("ephemeral_local_ssd_profile.swap_size_gib"),
        int32("ephemeral_local_ssd_profile.swap_size_percent"),
        int64("dedicated_local_ssd_profile.disk_count"),
    ];
    block("linux_node_config", [kernel, block("swap_config", swap)].concat())
}

pub(in crate::container) fn cgroup_mode() -> Field {
    open_choice("cgroup_mode", &["CGROUP_MODE_UNSPECIFIED", "CGROUP_MODE_V1", "CGROUP_MODE_V2"])
}

pub(in crate::container) fn kernel_module_policy() -> Field {
    let policies =
        &["POLICY_UNSPECIFIED", "ENFORCE_SIGNED_MODULES", "DO_NOT_ENFORCE_SIGNED_MODULES"];
    open_choice("node_kernel_module_loading.policy", policies)
}

pub(in crate::container) fn logging_variant() -> Field {
    choice("logging_variant", &["DEFAULT", "MAX_THROUGHPUT"])
        .api("loggingConfig.variantConfig.variant")
        .absent_means("DEFAULT")
}

pub(in crate::container) fn containerd() -> Vec<Field> {
    let authority = [
        text_set("fqdns").required(),
        text("gcp_secret_manager_certificate_config.secret_uri").required(),
    ];
    let client =
        [text("cert.gcp_secret_manager_secret_uri"), text("key.gcp_secret_manager_secret_uri")];
    let capabilities = &["HOST_CAPABILITY_PULL", "HOST_CAPABILITY_RESOLVE", "HOST_CAPABILITY_PUSH"];
    let host = [
        text("host").required(),
        choices("capabilities", capabilities),
        flag("override_path").resets(),
        duration("dial_timeout"),
        repeated(
            "header",
            Order::Unordered,
            [text("key").required(), text_list("value").required()],
        )
        .resets(),
        repeated("ca", Order::Unordered, [text("gcp_secret_manager_secret_uri")]).resets(),
        repeated("client", Order::Unordered, client).resets(),
    ];
    let registry = [text("server").required(), repeated("hosts", Order::Ordered, host).resets()];
    block(
        "containerd_config",
        [
            toggle("private_registry_access_config"),
            repeated(
                "private_registry_access_config.certificate_authority_domain_config",
                Order::Unordered,
                authority,
            ),
            toggle("writable_cgroups"),
            // A host's headers are where its credentials go.
            repeated("registry_hosts", Order::Unordered, registry).secret(),
        ],
    )
}
