//! The network of the nodes and pods.

use moorage_core::{Field, Json, Order, Value, Wire};
use serde_json::json;

use crate::{
    container::{
        change::{Change, Edit, only_in},
        pool::bandwidth_tier,
        rows::{
            block, choice, flag, int64, open_choice, optional_text, output, range_or_size,
            repeated, text, text_set, toggle,
        },
        spelling,
        table::Rows,
    },
    names::canonical_reference,
};

pub(super) fn add(rows: &mut Rows) {
    addresses(rows);
    datapath(rows);
    services(rows);
}

/// A row that files write at the top, and that the API keeps in `networkConfig`.
fn in_network_config(row: Field) -> Field {
    row.under("", "networkConfig")
}

/// A feature that a cluster can gain, and never lose.
fn for_good(path: &str) -> Field {
    Field { in_place_if: Some(|_, declared| declared.as_bool() == Some(true)), ..flag(path) }
}

fn addresses(rows: &mut Rows) {
    let by_aliases = Wire::Custom {
        encode: |mode| (mode.as_text() != Some("ROUTES")).into(),
        decode: |aliases| Some(Value::from(if *aliases == true { "VPC_NATIVE" } else { "ROUTES" })),
    };
    rows.fixed([
        text("network").default("default").canonical(canonical_reference),
        text("subnetwork").canonical(canonical_reference),
        choice("networking_mode", &["VPC_NATIVE", "ROUTES"])
            .api("ipAllocationPolicy.useIpAliases")
            .wire(by_aliases),
        range_or_size("cluster_ipv4_cidr"),
        int64("default_max_pods_per_node").api("defaultMaxPodsConstraint.maxPodsPerNode"),
        output("services_ipv4_cidr"),
        output("tpu_ipv4_cidr_block"),
    ]);
    rows.fixed(block(
        "ip_allocation_policy",
        [
            range_or_size("cluster_ipv4_cidr_block"),
            range_or_size("services_ipv4_cidr_block"),
            text("cluster_secondary_range_name"),
            text("services_secondary_range_name"),
            flag("pod_cidr_overprovision_config.disabled")
                .api("podCidrOverprovisionConfig.disable")
                .required(),
        ],
    ));
    rows.desired_value(
        "desiredStackType",
        choice("ip_allocation_policy.stack_type", &["IPV4", "IPV4_IPV6"])
            .absent_means("IPV4")
            .default("IPV4"),
    );
    rows.changed_by(
        Change::update("additionalPodRangesConfig").split(change_pod_ranges),
        [text_set("ip_allocation_policy.additional_pod_ranges_config.pod_range_names")
            .required()
            .resets()
            .after_create()],
    );
    let ranges = [
        text("subnetwork").required().canonical(spelling::bare_name),
        text_set("pod_ipv4_range_names").resets(),
        open_choice("status", &["STATUS_UNSPECIFIED", "ACTIVE", "DRAINING"]),
    ];
    let api = "ipAllocationPolicy.additionalIpRangesConfigs";
    rows.changed_by(
        Change::update("desiredAdditionalIpRangesConfig")
            .sends(api, "update.desiredAdditionalIpRangesConfig.additionalIpRangesConfigs"),
        [repeated("ip_allocation_policy.additional_ip_ranges_config", Order::Unordered, ranges)
            .api(api)
            .resets()
            .after_create()],
    );
    rows.desired_block(
        "desiredAutoIpamConfig",
        "ip_allocation_policy.auto_ipam_config",
        [flag("enabled").required()],
    );
    let tiers = &[
        "NETWORK_TIER_UNSPECIFIED",
        "NETWORK_TIER_DEFAULT",
        "NETWORK_TIER_PREMIUM",
        "NETWORK_TIER_STANDARD",
    ];
    rows.desired_block(
        "desiredNetworkTierConfig",
        "ip_allocation_policy.network_tier_config",
        [open_choice("network_tier", tiers).required()],
    );
}

/// Pod ranges are added and removed by name, not replaced as a list.
fn change_pod_ranges(draft: &Json, edit: &Edit) -> Vec<Json> {
    let (live, path) =
        (&edit.live.body, "ipAllocationPolicy.additionalPodRangesConfig.podRangeNames");
    let changes = [
        ("additionalPodRangesConfig", only_in(draft, live, path)),
        ("removedAdditionalPodRangesConfig", only_in(live, draft, path)),
    ];
    let needed = changes.into_iter().filter(|(_, names)| !names.is_empty());
    needed.map(|(slot, names)| json!({"update": {slot: {"podRangeNames": names}}})).collect()
}

fn datapath(rows: &mut Rows) {
    let providers = &["DATAPATH_PROVIDER_UNSPECIFIED", "LEGACY_DATAPATH", "ADVANCED_DATAPATH"];
    rows.fixed([in_network_config(open_choice("datapath_provider", providers))]);

    let ipv6_access = &[
        "PRIVATE_IPV6_GOOGLE_ACCESS_UNSPECIFIED",
        "PRIVATE_IPV6_GOOGLE_ACCESS_DISABLED",
        "PRIVATE_IPV6_GOOGLE_ACCESS_TO_GOOGLE",
        "PRIVATE_IPV6_GOOGLE_ACCESS_BIDIRECTIONAL",
    ];
    let encryption = &[
        "IN_TRANSIT_ENCRYPTION_CONFIG_UNSPECIFIED",
        "IN_TRANSIT_ENCRYPTION_DISABLED",
        "IN_TRANSIT_ENCRYPTION_INTER_NODE_TRANSPARENT",
    ];
    for (slot, row) in [
        ("desiredPrivateIpv6GoogleAccess", open_choice("private_ipv6_google_access", ipv6_access)),
        (
            "desiredInTransitEncryptionConfig",
            open_choice("in_transit_encryption_config", encryption),
        ),
        ("desiredEnableMultiNetworking", flag("enable_multi_networking").resets()),
        ("desiredEnableFqdnNetworkPolicy", for_good("enable_fqdn_network_policy")),
        (
            "desiredEnableCiliumClusterwideNetworkPolicy",
            flag("enable_cilium_clusterwide_network_policy"),
        ),
        (
            "desiredDisableL4LbFirewallReconciliation",
            flag("disable_l4_lb_firewall_reconciliation").resets(),
        ),
    ] {
        rows.desired_value(slot, in_network_config(row));
    }
    for (slot, row) in [
        (
            "desiredIntraNodeVisibilityConfig",
            flag("enable_intranode_visibility").api("enableIntraNodeVisibility"),
        ),
        (
            "desiredL4ilbSubsettingConfig",
            for_good("enable_l4_ilb_subsetting").api("enableL4ilbSubsetting"),
        ),
    ] {
        let row = in_network_config(row);
        rows.changed_by(
            Change::update(slot).sends(&row.api, &format!("update.{slot}.enabled")),
            [row],
        );
    }
    rows.desired_block_at(
        "desiredDefaultSnatStatus",
        "default_snat_status",
        "networkConfig.defaultSnatStatus",
        [flag("disabled").required()],
    );
    rows.desired_block_at(
        "desiredNetworkPerformanceConfig",
        "network_performance_config",
        "networkConfig.networkPerformanceConfig",
        [bandwidth_tier()],
    );
    // Enforcement needs the addon on. It does not reset: deleting a block must not open the pods.
    rows.changed_by(
        Change::method("setNetworkPolicy").sends("networkPolicy", "networkPolicy").dependent(),
        [
            toggle("network_policy"),
            open_choice("network_policy.provider", &["PROVIDER_UNSPECIFIED", "CALICO"]),
        ],
    );
}

fn services(rows: &mut Rows) {
    let providers = &["PROVIDER_UNSPECIFIED", "PLATFORM_DEFAULT", "CLOUD_DNS", "KUBE_DNS"];
    let scopes = &["DNS_SCOPE_UNSPECIFIED", "CLUSTER_SCOPE", "VPC_SCOPE"];
    let dns = [
        open_choice("cluster_dns", providers),
        open_choice("cluster_dns_scope", scopes),
        text("cluster_dns_domain"),
        optional_text("additive_vpc_scope_dns_domain"),
    ];
    rows.desired_block_at("desiredDnsConfig", "dns_config", "networkConfig.dnsConfig", dns);
    rows.desired_block_at(
        "desiredGatewayApiConfig",
        "gateway_api_config",
        "networkConfig.gatewayApiConfig",
        [choice("channel", &["CHANNEL_DISABLED", "CHANNEL_EXPERIMENTAL", "CHANNEL_STANDARD"])
            .absent_means("CHANNEL_DISABLED")
            .required()],
    );
    rows.desired_block_at(
        "desiredServiceExternalIpsConfig",
        "service_external_ips_config",
        "networkConfig.serviceExternalIpsConfig",
        [flag("enabled").required()],
    );
}
