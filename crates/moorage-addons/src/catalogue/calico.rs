//! The Calico pod network, from its plain manifest: its chart installs an operator, whose objects
//! would be in no inventory.

use moorage_core::Json;
use moorage_manifest::{Cloud, Networking};
use serde_json::json;

use super::{
    Entry, Layer, probe,
    site::{Site, released},
    values::{environment, pod_patch, spelt},
};
use crate::Addon;

const NAME: &str = "calico";
const BLOCK: &str = "networking.calico";
const VERSION: &str = "v3.31.7";
const FILES: [(&str, &str); 1] =
    [("manifests/calico.yaml", "d6d8a489a4ed8e5b8efd8b339047b496ca657b55ee2e3618e791507b0a853e8d")];

const VARIABLES: [(&str, &str); 18] = [
    ("awsSrcDstCheck", "FELIX_AWSSRCDSTCHECK"),
    ("bpfEnabled", "FELIX_BPFENABLED"),
    ("bpfExternalServiceMode", "FELIX_BPFEXTERNALSERVICEMODE"),
    ("bpfKubeProxyIptablesCleanupEnabled", "FELIX_BPFKUBEPROXYIPTABLESCLEANUPENABLED"),
    ("bpfLogLevel", "FELIX_BPFLOGLEVEL"),
    ("chainInsertMode", "FELIX_CHAININSERTMODE"),
    ("ipipMode", "CALICO_IPV4POOL_IPIP"),
    ("iptablesBackend", "FELIX_IPTABLESBACKEND"),
    ("ipv4AutoDetectionMethod", "IP_AUTODETECTION_METHOD"),
    ("ipv6AutoDetectionMethod", "IP6_AUTODETECTION_METHOD"),
    ("logSeverityScreen", "FELIX_LOGSEVERITYSCREEN"),
    ("nftablesMode", "FELIX_NFTABLESMODE"),
    ("prometheusGoMetricsEnabled", "FELIX_PROMETHEUSGOMETRICSENABLED"),
    ("prometheusMetricsEnabled", "FELIX_PROMETHEUSMETRICSENABLED"),
    ("prometheusMetricsPort", "FELIX_PROMETHEUSMETRICSPORT"),
    ("prometheusProcessMetricsEnabled", "FELIX_PROMETHEUSPROCESSMETRICSENABLED"),
    ("vxlanMode", "CALICO_IPV4POOL_VXLAN"),
    ("wireguardEnabled", "FELIX_WIREGUARDENABLED"),
];

pub(super) const ENTRY: Entry =
    Entry { name: NAME, layer: Layer::PodNetwork, addon, dependents: &[probe::PODS] };

fn addon(site: &Site) -> Option<Addon> {
    let networking = &site.cluster.networking;
    let Networking::Calico { changes_source_check } = **networking else { return None };
    let variables = variables(site, changes_source_check && site.is_on(Cloud::Aws));
    let node = json!({"name": "calico-node", "env": environment(&variables)});
    let node = site.values(BLOCK, node).resources("resources");
    let config = json!({"kind": "ConfigMap", "metadata": {"name": "calico-config"}});
    let config = site
        .values(BLOCK, config)
        .set("data.veth_mtu", node.get("mtu").map(spelt))
        .set("data.cni_network_config", site.cluster.is_ipv6_only().then(ipv6_plugins));
    let node = pod_patch("DaemonSet", "calico-node", json!({"containers": [Json::from(node)]}));
    let origin = released("projectcalico/calico", VERSION, &FILES);
    Some(site.addon(NAME, &networking.place, VERSION, origin).patches([node, config.into()]))
}

fn variables(site: &Site, routes_within_subnets: bool) -> Json {
    let cluster = site.cluster;
    let mut variables = site.values(BLOCK, json!({}));
    if cluster.is_ipv6_only() {
        variables = (variables.set("IP", "none").set("IP6", "autodetect"))
            .set("CALICO_ROUTER_ID", "hash")
            .set("FELIX_IPV6SUPPORT", true)
            .set("NO_DEFAULT_POOLS", true);
    }
    let is_partial = variables.flag("crossSubnet").unwrap_or(routes_within_subnets);
    let usual = if cluster.is_ipv6_only() { "none" } else { "ipip" };
    let encapsulation = variables.text("encapsulationMode").unwrap_or(usual);
    let mode = |of| match (encapsulation == of, is_partial) {
        (false, _) => "Never",
        (true, true) => "CrossSubnet",
        (true, false) => "Always",
    };
    // Without kube-proxy, nothing routes the API's Service until Calico does.
    let has_no_proxy = variables.flag("bpfEnabled") == Some(true);
    variables
        .set("CALICO_IPV4POOL_CIDR", cluster.network.pod_cidr.as_ref().map(ToString::to_string))
        .set("CALICO_IPV4POOL_IPIP", mode("ipip"))
        .set("CALICO_IPV4POOL_VXLAN", mode("vxlan"))
        .set("FELIX_AWSSRCDSTCHECK", routes_within_subnets.then_some("Disable"))
        .set("KUBERNETES_SERVICE_HOST", has_no_proxy.then(|| site.internal_api_name()))
        .pass(&VARIABLES)
        .into()
}

/// Each node has a range of the VPC, which needs no pool.
fn ipv6_plugins() -> String {
    let calico = json!({
        "type": "calico",
        "datastore_type": "kubernetes",
        "nodename": "__KUBERNETES_NODE_NAME__",
        "ipam": {"type": "host-local", "ranges": [[{"subnet": "usePodCidrIPv6"}]]},
        "policy": {"type": "k8s"},
        "kubernetes": {"kubeconfig": "__KUBECONFIG_FILEPATH__"},
    });
    let ports = json!({"type": "portmap", "snat": true, "capabilities": {"portMappings": true}});
    json!({"name": "k8s-pod-network", "cniVersion": "1.0.0", "plugins": [calico, ports]})
        .to_string()
}
