//! Who can reach the control plane, and at which addresses.
//!
//! No row here resets: deleting a block must never open a cluster's API.

use moorage_core::{Order, Value, Wire};

use super::desired;
use crate::{
    container::{
        rows::{
            block, block_at, flag, optional_text, output, presence, repeated, text, tracked_flag,
        },
        spelling,
        table::Rows,
    },
    names::check_range,
};

const IP_ENDPOINTS: &str = "controlPlaneEndpointsConfig.ipEndpointsConfig";
const AUTHORIZED: &str = "controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig";

pub(super) fn add(rows: &mut Rows) {
    let dns = block(
        "control_plane_endpoints_config.dns_endpoint_config",
        [
            flag("allow_external_traffic"),
            flag("enable_k8s_tokens_via_dns"),
            flag("enable_k8s_certs_via_dns"),
            output("endpoint"),
        ],
    );
    // The provider keeps the older names, for settings that the API has since moved.
    let private = block_at(
        "private_cluster_config",
        IP_ENDPOINTS,
        [
            tracked_flag("enable_private_endpoint")
                .api("enablePublicEndpoint")
                .wire(Wire::Inverted)
                .zero_dropped(),
            flag("master_global_access_config.enabled").api("globalAccess").required(),
            output("private_endpoint"),
            output("public_endpoint"),
        ],
    );
    let ranges =
        [text("cidr_block").required().check(check_range), optional_text("display_name").resets()];
    let authorized = block_at(
        "master_authorized_networks_config",
        AUTHORIZED,
        [
            // With the default, deleting the last range withdraws it, and deleting the whole block
            // leaves all as it is.
            repeated("cidr_blocks", Order::Unordered, ranges).default(Value::List(Vec::new())),
            tracked_flag("gcp_public_cidrs_access_enabled"),
            flag("private_endpoint_enforcement_enabled"),
        ],
    );
    let switches = vec![
        tracked_flag("control_plane_endpoints_config.ip_endpoints_config.enabled"),
        presence("master_authorized_networks_config", AUTHORIZED),
    ];
    rows.changed_by(
        desired("desiredControlPlaneEndpointsConfig", "controlPlaneEndpointsConfig"),
        [dns, private, authorized, switches].concat(),
    );
    rows.desired_value(
        "desiredDefaultEnablePrivateNodes",
        flag("private_cluster_config.enable_private_nodes")
            .api("networkConfig.defaultEnablePrivateNodes"),
    );
    rows.fixed([
        output("endpoint"),
        output("private_cluster_config.peering_name"),
        text("private_cluster_config.master_ipv4_cidr_block").check(check_control_plane_range),
        text("private_endpoint_subnetwork")
            .canonical(spelling::bare_name)
            .under("private_cluster_config", IP_ENDPOINTS),
    ]);
}

fn check_control_plane_range(value: &Value) -> Option<String> {
    let text = value.as_text().filter(|text| !text.is_empty())?;
    let is_valid = text.parse::<ipnet::Ipv4Net>().is_ok_and(|range| range.prefix_len() == 28);
    (!is_valid).then(|| r#"must be a /28 range, like "172.16.0.0/28""#.to_owned())
}
