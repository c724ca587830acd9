//! The cluster's DNS, behind the Service `kube-dns`. It is always on.

use moorage_core::Json;
use serde_json::json;

use super::{
    Entry, Layer,
    identity::control_plane_tolerations,
    site::{Site, chart},
    values::{entries, spelt},
};
use crate::Addon;

const NAME: &str = "coredns";
const VERSION: &str = "1.46.2";
/// Where kubelets look for it: this far into the range of Services.
const ADDRESS_INDEX: usize = 10;

pub(super) const ENTRY: Entry = Entry { name: NAME, layer: Layer::Dns, addon, dependents: &[] };

fn addon(site: &Site) -> Option<Addon> {
    let range = site.cluster.network.service_cidr.trunc();
    let address = range.hosts().filter(|address| *address != range.addr()).nth(ADDRESS_INDEX - 1);
    let values = json!({
        "autoscaler": {"tolerations": control_plane_tolerations()},
        "fullnameOverride": NAME,
        "image": {"repository": "registry.k8s.io/coredns/coredns", "tag": "v1.13.1"},
        "k8sAppLabelOverride": "kube-dns",
        "podDisruptionBudget": {"maxUnavailable": "50%"},
        "priorityClassName": "system-cluster-critical",
        "resources": {
            "limits": {"cpu": null, "memory": "170Mi"},
            "requests": {"cpu": "100m", "memory": "70Mi"},
        },
        "servers": servers(site),
        "service": {"name": "kube-dns", "clusterIP": address.map(|address| address.to_string())},
        "serviceAccount": {"create": true},
        "tolerations": control_plane_tolerations(),
    });
    let values = site.values("kubeDNS", values);
    let (corefile, is_scaled) = (values.text("externalCoreFile"), values.get("replicas").is_none());
    let values = values
        .set("autoscaler.enabled", is_scaled)
        .set("deployment.skipConfig", corefile.is_some())
        .pass(&[
            ("affinity", "affinity"),
            ("podAnnotations", "podAnnotations"),
            ("replicas", "replicaCount"),
            ("serverIP", "service.clusterIP"),
            ("tolerations", "tolerations"),
        ])
        .image("coreDNSImage", "image")
        .image("cpaImage", "autoscaler.image")
        .resources("resources");
    let config = corefile.map(|text| {
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": NAME}, "data": {"Corefile": text}})
    });
    let origin = chart("https://coredns.github.io/helm", NAME);
    Some(site.addon(NAME, &site.cluster.place, VERSION, origin).values(values).objects(config))
}

fn servers(site: &Site) -> Vec<Json> {
    let plugin = |name: &str, parameters: &str| json!({"name": name, "parameters": parameters});
    let server = |zone: &str, plugins: Json| json!({"zones": [{"zone": zone, "use_tcp": true}], "port": 53, "plugins": plugins});
    let forward = |servers: Option<&Json>| {
        let servers = servers.map(spelt).filter(|servers| !servers.is_empty());
        let servers = servers.map_or("/etc/resolv.conf".into(), |it| it.replace(',', " "));
        plugin("forward", &format!(". {servers}"))
    };
    let domain = site.settings.text("kubeDNS.domain").unwrap_or(site.dns_domain());
    let main = json!([
        {"name": "errors"},
        {"name": "health", "configBlock": "lameduck 10s"},
        {"name": "ready"},
        {
            "name": "kubernetes",
            "parameters": format!("{domain} in-addr.arpa ip6.arpa"),
            "configBlock": "pods insecure\nfallthrough in-addr.arpa ip6.arpa\nttl 30",
        },
        plugin("prometheus", ":9153"),
        forward(site.settings.get("kubeDNS.upstreamNameservers")),
        plugin("cache", "30"),
        {"name": "loop"},
        {"name": "reload"},
        {"name": "loadbalance"},
    ]);
    let stubs = site.settings.get("kubeDNS.stubDomains").into_iter().flat_map(entries);
    let stubs = stubs.map(|(zone, servers)| {
        server(zone, json!([{"name": "errors"}, plugin("cache", "30"), forward(Some(servers))]))
    });
    [server(".", main)].into_iter().chain(stubs).collect()
}
