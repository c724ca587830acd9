//! A `Cluster`'s `spec`.

use super::{addons, api, etcd, iam, labels, networking, node, ranges, required_text, subnets};
use crate::{
    Bastion, Cloud, CloudConfig, Cluster, Dns, DnsKind, LoadBalancerKind, SshKey, Written,
    field::Field, syntax,
};

pub(super) fn cloud(spec: &Field<'_>) -> Option<Written<Cloud>> {
    spec.get("cloudProvider").required("write `aws` or `gce`").parse(|text| match text {
        "aws" => Ok(Cloud::Aws),
        "gce" => Ok(Cloud::Gce),
        _ => Err("moorage makes clusters on `aws` and `gce` alone".into()),
    })
}

pub(super) fn read(name: &Written<String>, cloud: &Written<Cloud>, spec: &Field<'_>) -> Cluster {
    let networking = networking::read(spec, **cloud);
    let mut subnets = subnets::read(spec, **cloud);
    let network = ranges::read(spec, **cloud, *networking, &mut subnets);
    let dns = dns(spec, name);
    let iam = iam::read(spec, **cloud);
    let ports = spec.get("kubeAPIServer.serviceNodePortRange");
    let cluster = Cluster {
        place: name.place.clone(),
        name: name.clone(),
        cloud: cloud.clone(),
        region: subnets::region(spec, **cloud, &subnets),
        project: (**cloud == Cloud::Gce).then(|| {
            required_text(&spec.get("project"), "write the project's id", syntax::gce_project)
        }),
        kubernetes_version: spec.get("kubernetesVersion").parse(syntax::kubernetes_version),
        config_base: spec.get("configBase").parse(syntax::bucket_path),
        api: api::read(spec, name, **cloud, &subnets),
        bastion: bastion(&spec.get("topology.bastion"), **cloud),
        ssh_access: api::access(&spec.get("sshAccess"), **cloud),
        ssh_key: ssh_key(&spec.get("sshKeyName")),
        node_port_access: api::access(&spec.get("nodePortAccess"), **cloud),
        node_port_range: ports.or(ports.parse(syntax::port_range), 30000..=32767),
        etcd_clusters: etcd::read(&spec.get("etcdClusters"), **cloud),
        cloud_labels: labels::cloud_labels(&spec.get("cloudLabels"), **cloud, None),
        cloud_config: cloud_config(&spec.get("cloudConfig")),
        addons: addons::read(spec, **cloud, *dns.kind, &iam),
        components: spec.report.of_machines(|| node::components(spec, &network, *networking)),
        network,
        subnets,
        networking,
        dns,
        iam,
    };
    networking::check(spec, &cluster);
    spec.report.of_machines(|| node::check_cluster(spec));
    warn_of_unpublished_names(spec, &cluster);
    cluster
}

fn dns(spec: &Field<'_>, cluster: &str) -> Dns {
    let field = spec.get("topology.dns.type");
    let mut kind = field.keyword_or(DnsKind::Public);
    if cluster.ends_with(".k8s.local") && *kind != DnsKind::None {
        field.warn("is taken as `None`: no zone holds `k8s.local`, and there is no gossip DNS");
        kind.value = DnsKind::None;
    }
    let zone = spec.get("dnsZone").parse(|text| {
        let text = text.strip_prefix("/hostedzone/").unwrap_or(text);
        if text.contains('.') { syntax::host_name(text) } else { syntax::name(text) }
    });
    Dns { kind, zone }
}

fn warn_of_unpublished_names(spec: &Field<'_>, cluster: &Cluster) {
    let names = ["dnsZone", "masterPublicName", "topology.bastion.bastionPublicName"];
    for field in names.map(|path| spec.get(path)) {
        if field.is_set() && *cluster.dns.kind == DnsKind::None {
            field.warn("has no effect: with the DNS type `None`, no record is made");
        }
    }
}

fn bastion(block: &Field<'_>, cloud: Cloud) -> Bastion {
    let field = block.get("loadBalancer.type");
    let load_balancer = field.keyword_or(LoadBalancerKind::Public);
    if cloud == Cloud::Gce && *load_balancer == LoadBalancerKind::Internal {
        let hint = "remove it, and set the bastion group's `associatePublicIp` to false";
        field.error("cannot be `Internal` on GCE, where a bastion has no load balancer", hint);
    }
    let groups = block.get("loadBalancer.additionalSecurityGroups");
    Bastion {
        place: block.place.clone(),
        public_name: block.get("bastionPublicName").parse(syntax::host_name),
        load_balancer,
        additional_security_groups: groups.parse_each(syntax::aws_id("sg")),
    }
}

fn ssh_key(field: &Field<'_>) -> Written<SshKey> {
    if field.raw() == Some("") {
        return field.written(SshKey::None);
    }
    let named = field.parse(|text| {
        let is_valid = text.len() <= 255 && text.is_ascii() && !text.contains(['*', '?', '\\']);
        syntax::accept(text, is_valid, "write a key pair's name, in ASCII and without wildcards")?;
        syntax::line(text).map(SshKey::Named)
    });
    field.or(named, SshKey::Credential)
}

fn cloud_config(block: &Field<'_>) -> CloudConfig {
    let mode = block.get("nlbSecurityGroupMode");
    CloudConfig {
        gce_service_account: block.get("gceServiceAccount").parse(|text| {
            let is_valid = text == "default" || text.contains('@') && syntax::is_word(text, "@.-_");
            syntax::accept(text, is_valid, "write the account's email address, or `default`")
        }),
        use_ip_based_node_names: block.get("useIPBasedNodeNames").flag(false),
        manages_nlb_security_groups: mode
            .or(mode.one_of(&["Managed"]).map(|it| it.with(true)), false),
    }
}
