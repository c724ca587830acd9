//! The settings that are handed on to addons. Some end up in a flag or a configuration file, where
//! a space or a line end would change more than the one value.

use std::net::{IpAddr, SocketAddr};

use serde_json::Value;

use crate::{
    Kind, Settings, Shape,
    field::Field,
    syntax::{self, Parsed},
};

const BLOCKS: &str = "awsLoadBalancerController certManager cloudConfig cloudControllerManager \
    clusterAutoscaler externalDns karpenter kubeDNS metricsServer networking \
    nodeTerminationHandler podIdentityWebhook snapshotController";

pub(super) fn read(spec: &Field<'_>) -> Settings {
    BLOCKS.split_whitespace().for_each(|name| check_within(&spec.key(name)));
    check_dns(spec);
    check_choices(spec);
    let block = |name| {
        let shape = Shape::of(Kind::Cluster).field("spec")?.field(name)?;
        Some((name, shape.to_json(spec.key(name).node()?)))
    };
    Settings(
        BLOCKS.split_whitespace().chain(["clusterDNSDomain"]).filter_map(block).collect::<Value>(),
    )
}

/// A field's name says what it holds, whichever addon it is of.
fn check_within(block: &Field<'_>) {
    for (name, _) in block.entries() {
        let field = block.key(name);
        match name {
            "cpuRequest" | "cpuLimit" | "memoryRequest" | "memoryLimit" => {
                field.parse(syntax::quantity);
            }
            "image"
            | "imageName"
            | "initImageName"
            | "networkPolicyAgentImage"
            | "coreDNSImage"
            | "cpaImage" => _ = field.parse(syntax::image),
            "version"
            | "nodeInstancePrefix"
            | "elbSecurityGroup"
            | "clusterName"
            | "defaultIssuer"
            | "defaultStorageClassName" => _ = field.parse(syntax::name),
            "identityChangeGracePeriod"
            | "maxNodeProvisionTime"
            | "newPodScaleUpDelay"
            | "nodeStatusUpdateFrequency"
            | "scaleDownDelayAfterAdd"
            | "scaleDownUnneededTime"
            | "scaleDownUnreadyTime" => _ = field.parse(syntax::duration),
            "replicas" => _ = field.number(0..=1000),
            // Their keys are the user's.
            "affinity" | "extraConfig" | "stubDomains" => {}
            _ if name.ends_with("nnotations") => {}
            _ => check_within(&field),
        }
    }
}

fn check_dns(spec: &Field<'_>) {
    let dns = spec.get("kubeDNS");
    dns.get("provider").one_of(&["CoreDNS"]);
    dns.get("domain").parse(syntax::host_name);
    spec.get("clusterDNSDomain").parse(syntax::host_name);
    dns.get("serverIP").parse(|text| text.parse::<IpAddr>().map_err(|_| "write an address".into()));
    dns.get("upstreamNameservers").parse_each(name_server);
    for (domain, servers) in dns.get("stubDomains").entries() {
        if let Err(hint) = syntax::host_name(domain) {
            servers.error("has a key that is no domain", hint);
        }
        servers.parse_each(name_server);
    }
    for name in ["domain", "stubDomains", "upstreamNameservers"] {
        if dns.get(name).is_set() && dns.get("externalCoreFile").is_set() {
            dns.get(name).warn("has no effect: `externalCoreFile` is the whole configuration");
        }
    }
}

fn name_server(text: &str) -> Parsed<String> {
    let is_valid = text.parse::<IpAddr>().is_ok() || text.parse::<SocketAddr>().is_ok();
    syntax::accept(text, is_valid, "write an address, with or without a port")
}

fn check_choices(spec: &Field<'_>) {
    const MODES: &[&str] = &["Always", "CrossSubnet", "Never"];
    let choices: [(&str, &[&str]); 6] = [
        ("networking.calico.encapsulationMode", &["ipip", "vxlan", "none"]),
        ("networking.calico.ipipMode", MODES),
        ("networking.calico.vxlanMode", MODES),
        ("networking.cilium.encryptionType", &["ipsec", "wireguard"]),
        ("networking.cilium.tunnel", &["vxlan", "geneve", "disabled"]),
        ("cloudControllerManager.cloudProvider", &[spec.get("cloudProvider").raw().unwrap_or("")]),
    ];
    for (path, words) in choices {
        spec.get(path).one_of(words);
    }
    spec.get("cloudConfig.nodeIPFamilies")
        .parse_each(|it| crate::field::one_of(it, &["ipv4", "ipv6"]));
    spec.get("karpenter.featureGates").parse(|text| {
        let is_gate = |gate: &str| {
            let (name, value) = gate.trim().split_once('=').unwrap_or_default();
            syntax::is_word(name, "") && value.parse::<bool>().is_ok()
        };
        syntax::accept(text, text.split(',').all(is_gate), "write `Gate=true,Other=false`")
    });
    let priorities = spec.get("clusterAutoscaler.customPriorityExpanderConfig");
    if priorities.entries().iter().any(|(priority, _)| priority.parse::<u32>().is_err()) {
        priorities.error("has a key that is no priority", "write whole numbers as its keys");
    }
}
