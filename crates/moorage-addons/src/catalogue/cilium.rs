//! The Cilium pod network. With `ipam: eni`, its operator acts as the control plane's role.

use moorage_manifest::Networking;
use serde_json::json;

use super::{
    Entry, Layer, Probe,
    identity::{CONTROL_PLANE, Identity, old_pod_goes_first},
    probe::{self, has_ingress_class},
    site::{Site, chart},
    values::Values,
};
use crate::Addon;

const NAME: &str = "cilium";
const VERSIONS: [(u32, &str); 2] = [(35, "1.19.6"), (36, "1.20.0")];
/// Nothing renews them. cert-manager could, but it cannot start before the pod network.
const CERTIFICATE_DAYS: u32 = 3650;
/// On the interface that has a member's fixed address, which outlives the machine and its pods.
const FIXED_INTERFACE_TAG: &str = "node.k8s.amazonaws.com/no_manage=true";

const VALUES: [(&str, &str); 39] = [
    ("agentPodAnnotations", "podAnnotations"),
    ("agentPrometheusPort", "prometheus.port"),
    ("autoDirectNodeRoutes", "autoDirectNodeRoutes"),
    ("bpfCTGlobalAnyMax", "bpf.ctAnyMax"),
    ("bpfCTGlobalTCPMax", "bpf.ctTcpMax"),
    ("bpfLBAlgorithm", "loadBalancer.algorithm"),
    ("bpfLBMapMax", "bpf.lbMapMax"),
    ("bpfLBSock", "socketLB.enabled"),
    ("bpfLBSockHostNSOnly", "socketLB.hostNamespaceOnly"),
    ("bpfNATGlobalMax", "bpf.natMax"),
    ("bpfNeighGlobalMax", "bpf.neighMax"),
    ("bpfPolicyMapMax", "bpf.policyMapMax"),
    ("chainingMode", "cni.chainingMode"),
    ("clusterID", "cluster.id"),
    ("cniExclusive", "cni.exclusive"),
    ("debug", "debug.enabled"),
    ("disableEndpointCRD", "disableEndpointCRD"),
    ("enableBPFMasquerade", "bpf.masquerade"),
    ("enableEncryption", "encryption.enabled"),
    ("enableEndpointHealthChecking", "endpointHealthChecking.enabled"),
    ("enableHostFirewall", "hostFirewall.enabled"),
    ("enableL7Proxy", "l7Proxy"),
    ("enableLocalRedirectPolicy", "localRedirectPolicies.enabled"),
    ("enablePolicy", "policyEnforcementMode"),
    ("enablePrometheusMetrics", "prometheus.enabled"),
    ("enableServiceTopology", "loadBalancer.serviceTopology"),
    ("encryptionType", "encryption.type"),
    ("extraConfig", "extraConfig"),
    ("gatewayAPI.enabled", "gatewayAPI.enabled"),
    ("gatewayAPI.enableSecretsSync", "gatewayAPI.secretsNamespace.sync"),
    ("hubble.enabled", "hubble.enabled"),
    ("hubble.enabled", "hubble.relay.enabled"),
    ("hubble.metrics", "hubble.metrics.enabled"),
    ("identityAllocationMode", "identityAllocationMode"),
    ("identityChangeGracePeriod", "identityChangeGracePeriod"),
    ("monitorAggregation", "bpf.monitorAggregation"),
    ("nodeEncryption", "encryption.nodeEncryption"),
    ("operatorPodAnnotations", "operator.podAnnotations"),
    ("preallocateBPFMaps", "bpf.preallocateMaps"),
];

pub(super) const ENTRY: Entry = Entry {
    name: NAME,
    layer: Layer::PodNetwork,
    addon,
    dependents: &[
        probe::PODS,
        Probe {
            group: "networking.k8s.io",
            kind: "Ingress",
            depends: |it| has_ingress_class(it, NAME),
        },
    ],
};

fn addon(site: &Site) -> Option<Addon> {
    let networking = &site.cluster.networking;
    let Networking::Cilium { eni, .. } = **networking else { return None };
    let values = json!({
        // The agent runs the proxy itself, as under kOps.
        "envoy": {"enabled": false},
        "hubble": {"enabled": false, "tls": {"auto": {"certValidityDuration": CERTIFICATE_DAYS}}},
        "k8sServiceHost": site.internal_api_name(),
        "k8sServicePort": 443,
        "operator": {
            "nodeSelector": {CONTROL_PLANE: ""},
            "replicas": Identity::of(site, NAME).replicas,
            "rollOutPods": true,
            "tolerations": [{"operator": "Exists"}],
            "updateStrategy": old_pod_goes_first(),
        },
        "resources": {"requests": {"cpu": "25m", "memory": "128Mi"}},
        "rollOutCiliumPods": true,
        "tls": {"ca": {"certValidityDuration": CERTIFICATE_DAYS}},
    });
    let values = ingress(routing(site, site.values("networking.cilium", values), eni));
    let replaces_proxy = values.flag("enableNodePort") == Some(true);
    // Cilium takes no dot in it.
    let cluster_name = values.text("clusterName").map(|name| name.replace('.', "-"));
    let version = values.text("version").unwrap_or(site.pinned(&VERSIONS)).trim_start_matches('v');
    let values = values
        .set("kubeProxyReplacement", replaces_proxy)
        .set("cluster.name", cluster_name)
        .pass(&VALUES)
        .resources("resources");
    let origin = chart("https://helm.cilium.io", NAME);
    Some(site.addon(NAME, &networking.place, version, origin).values(values))
}

fn routing<'a>(site: &Site, values: Values<'a>, eni: bool) -> Values<'a> {
    let (network, is_ipv6) = (&site.cluster.network, site.cluster.is_ipv6_only());
    let tunnel = values.text("tunnel").unwrap_or(if eni || is_ipv6 { "disabled" } else { "vxlan" });
    let is_native = tunnel == "disabled";
    let masquerades = !values.flag("disableMasquerade").unwrap_or(is_ipv6);
    let ipam = values.text("ipam").filter(|ipam| *ipam != "hostscope").unwrap_or("kubernetes");
    let native_range = network.pod_cidr.as_ref().filter(|_| is_native && !eni && !is_ipv6);
    let interfaces = eni.then(|| {
        let node = json!({"excludeInterfaceTags": [FIXED_INTERFACE_TAG]});
        json!({"enabled": true, "eniTags": site.context.tags, "nodeSpec": node})
    });
    values
        .set("ipam.mode", ipam)
        .set("eni", interfaces)
        .set("ipv4.enabled", !is_ipv6)
        .set("ipv6.enabled", is_ipv6)
        .set("routingMode", if is_native { "native" } else { "tunnel" })
        .set("tunnelProtocol", (!is_native).then_some(tunnel))
        .set("ipv4NativeRoutingCIDR", native_range.map(ToString::to_string))
        .set("enableIPv4Masquerade", masquerades && !is_ipv6)
        .set("enableIPv6Masquerade", masquerades && is_ipv6)
        .set("bpf.masquerade", (eni && masquerades).then_some(true))
}

fn ingress(values: Values<'_>) -> Values<'_> {
    let prefixes = values.text("ingress.loadBalancerAnnotationPrefixes");
    let prefixes = prefixes.map(|text| text.split_whitespace().collect::<Vec<_>>());
    values.set("ingressController.ingressLBAnnotationPrefixes", prefixes).pass(&[
        ("ingress.defaultLoadBalancerMode", "ingressController.loadbalancerMode"),
        ("ingress.enableSecretsSync", "ingressController.secretsNamespace.sync"),
        ("ingress.enabled", "ingressController.enabled"),
        ("ingress.enforceHttps", "ingressController.enforceHttps"),
        ("ingress.sharedLoadBalancerServiceName", "ingressController.service.name"),
    ])
}
