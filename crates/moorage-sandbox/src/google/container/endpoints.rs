//! How a control plane is reached.
//!
//! GKE tells this twice: in `controlPlaneEndpointsConfig`, and in the older fields that it
//! replaced. A write to either shows in both.

use std::net::Ipv4Addr;

use serde_json::{Value, json};

use crate::document::Document;
use crate::google::cloud::Cloud;
use crate::google::error::{ApiError, Result};
use crate::google::{id, projects, ranges, token};

pub const AUTHORIZED_NETWORKS: &str =
    "controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig";
pub const PRIVATE_NODES: &str = "networkConfig.defaultEnablePrivateNodes";
pub const PUBLIC: &str = "controlPlaneEndpointsConfig.ipEndpointsConfig.enablePublicEndpoint";
const IP: &str = "controlPlaneEndpointsConfig.ipEndpointsConfig";
const DNS: &str = "controlPlaneEndpointsConfig.dnsEndpointConfig";

/// Gives a new cluster its endpoints.
pub fn open(cloud: &Cloud, id: &str, cluster: &mut Value) -> Result<()> {
    if let Some(networks) = cluster.unset("masterAuthorizedNetworksConfig") {
        if cluster.has(AUTHORIZED_NETWORKS) {
            return Err(ApiError::invalid(
                "Only one of master_authorized_networks_config and \
                 control_plane_endpoints_config.ip_endpoints_config.authorized_networks_config can be set.",
            ));
        }
        cluster.set(AUTHORIZED_NETWORKS, networks);
    }
    let private = cluster.at("privateClusterConfig").clone();
    if private
        .given("masterIpv4CidrBlock")
        .is_some_and(|block| ranges::parse(block).is_none_or(|range| range.prefix_len() != 28))
    {
        return Err(ApiError::invalid("The master IPv4 CIDR block must be a /28 range."));
    }
    adopt_private_config(cluster, &private);

    let (unique, number) =
        (token::hex(cluster.text("id")), projects::number(cloud, id::project(id)));
    cluster.set(
        &format!("{DNS}.endpoint"),
        format!("gke-{}-{number}.{}.gke.localhost", &unique[..36], id::place(id)),
    );
    cluster.set("privateCluster", true);
    synchronise(cluster)
}

/// Takes over what an older `privateClusterConfig` says.
pub fn adopt_private_config(cluster: &mut Value, private: &Value) {
    if private.flag("enablePrivateNodes") {
        cluster.set(PRIVATE_NODES, true);
    }
    if private.flag("enablePrivateEndpoint") {
        cluster.set(PUBLIC, false);
    }
    if private.has("masterGlobalAccessConfig") {
        cluster
            .set(&format!("{IP}.globalAccess"), private.flag("masterGlobalAccessConfig.enabled"));
    }
    if let Some(subnetwork) = private.given("privateEndpointSubnetwork") {
        cluster.set(&format!("{IP}.privateEndpointSubnetwork"), subnetwork);
    }
}

/// Completes the newer form, and derives the older from it.
pub fn synchronise(cluster: &mut Value) -> Result<()> {
    for field in ["allowExternalTraffic", "enableK8sCertsViaDns", "enableK8sTokensViaDns"] {
        cluster.fill(&format!("{DNS}.{field}"), false);
    }
    let mut ip = cluster.unset(IP).unwrap_or_default();
    ip.fill("enabled", true);
    let enabled = ip.flag("enabled");
    ip.fill("enablePublicEndpoint", enabled);
    let public = enabled && ip.flag("enablePublicEndpoint");
    let restricted = ip.flag("authorizedNetworksConfig.enabled");
    ip.fill("authorizedNetworksConfig.gcpPublicCidrsAccessEnabled", public && !restricted);
    let [inside, outside] = addresses(cluster.text("id")).map(|address| address.to_string());
    ip.set("privateEndpoint", enabled.then_some(inside));
    ip.set("publicEndpoint", public.then_some(outside));
    for block in
        ip.items("authorizedNetworksConfig.cidrBlocks").iter().map(|block| block.text("cidrBlock"))
    {
        if block.parse::<ipnet::IpNet>().is_err() {
            return Err(ApiError::invalid(format!(
                "Invalid master authorized network \"{block}\": it is not a CIDR range."
            )));
        }
    }

    let endpoint = ip
        .given("publicEndpoint")
        .or(ip.given("privateEndpoint"))
        .unwrap_or(cluster.at(DNS).text("endpoint"));
    cluster.set("endpoint", endpoint.to_owned());
    cluster.set("masterAuthorizedNetworksConfig", ip["authorizedNetworksConfig"].clone());
    let mut private = cluster.unset("privateClusterConfig").unwrap_or_default();
    for field in ["privateEndpoint", "publicEndpoint", "privateEndpointSubnetwork"] {
        private.set(field, ip[field].clone());
    }
    private.set("enablePrivateEndpoint", !public);
    private.set("enablePrivateNodes", cluster.flag(PRIVATE_NODES));
    private.set(
        "masterGlobalAccessConfig",
        ip.flag("globalAccess").then(|| json!({ "enabled": true })),
    );
    cluster.set("privateClusterConfig", private);
    cluster.set(IP, ip);
    Ok(())
}

/// The private and the public address of the cluster with this `id`. They are on loopback, as a
/// client that dials a simulated cluster must not leave this machine.
pub fn addresses(unique: &str) -> [Ipv4Addr; 2] {
    ["private", "public"].map(|purpose| {
        let [a, b, c, ..] = token::number(&format!("{unique} {purpose}")).to_be_bytes();
        Ipv4Addr::new(127, a.max(1), b, c.clamp(1, 254))
    })
}
