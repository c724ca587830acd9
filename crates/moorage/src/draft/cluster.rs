//! The `spec` of a new Cluster.

use moorage_blueprint::Version;
use moorage_core::{Json, Problem};
use moorage_manifest::Cloud;
use serde_json::{Map, json};

use super::{Draft, Existing, subnets::Subnet, unless_empty};
use crate::{
    Result,
    arguments::new_cluster::{Authorization, Dns, Exposure, Manager, Networking, NewCluster},
};

pub fn spec(
    draft: &Draft,
    existing: &Existing,
    subnets: &[Subnet],
    control_plane: &[Json],
) -> Result<Json> {
    let flags @ NewCluster { network, access, machines, .. } = draft.flags;
    let on_aws = draft.cloud == Cloud::Aws;
    let discovery = flags.discovery_store.as_ref().map(|store| {
        json!({
            "discoveryStore": format!("{}/{}", store.trim_end_matches('/'), draft.name),
            "enableAWSOIDCProvider": on_aws.then_some(true),
        })
    });
    let has_bastion_name = machines.bastion && draft.dns != Dns::None;
    let mut spec = json!({
        "api": api(draft),
        "authorization": match flags.authorization {
            Authorization::Rbac => json!({"rbac": {}}),
            Authorization::AlwaysAllow => json!({"alwaysAllow": {}}),
        },
        "cloudLabels": flags.cloud_labels.as_deref().map(labels).transpose()?,
        "cloudProvider": draft.cloud.as_str(),
        "DisableSubnetTags": network.disable_subnet_tags.then_some(true),
        "dnsZone": access.dns_zone,
        "etcdClusters": etcd_clusters(draft, control_plane),
        "iam": {
            "allowContainerRegistry": on_aws.then_some(true),
            "legacy": false,
            "useServiceAccountExternalPermissions": (on_aws && discovery.is_some()).then_some(true),
        },
        "karpenter": (machines.instance_manager == Manager::Karpenter).then(|| json!({"enabled": true})),
        "kubelet": {"anonymousAuth": false},
        "kubernetesApiAccess": access.admin_access,
        "kubernetesVersion": flags.kubernetes_version.clone().unwrap_or_else(|| Version::recommended().into()),
        "masterPublicName": access.api_public_name,
        "networkID": existing.network_id,
        "networking": networking(network.networking),
        "nonMasqueradeCIDR": network.ipv6.then_some("::/0"),
        "serviceAccountIssuerDiscovery": discovery,
        "sshAccess": unless_empty(&access.ssh_access).unwrap_or(&access.admin_access),
        "subnets": subnets,
        "topology": {
            "bastion": has_bastion_name.then(|| json!({"bastionPublicName": format!("bastion.{}", draft.name)})),
            "dns": {"type": match draft.dns {
                Dns::Public => "Public",
                Dns::Private => "Private",
                Dns::None => "None",
            }},
        },
    });
    if on_aws {
        spec["networkCIDR"] =
            json!(network.network_cidr.first().or(existing.network_cidr.as_ref()));
        spec["additionalNetworkCIDRs"] =
            json!(network.network_cidr.get(1..).and_then(unless_empty));
    } else {
        spec["project"] = project(flags)?.into();
        spec["cloudConfig"] = json!({"gceServiceAccount": flags.gce_service_account});
    }
    use Networking::{Cilium, CiliumEni, CiliumEtcd, KubeRouter};
    if matches!(network.networking, Cilium | CiliumEni | CiliumEtcd | KubeRouter) {
        spec["kubeProxy"] = json!({"enabled": false});
    }
    if let Some(gates) = unless_empty(&flags.kubernetes_feature_gates) {
        let gates = feature_gates(gates)?;
        for part in
            ["kubeAPIServer", "kubeControllerManager", "kubeProxy", "kubeScheduler", "kubelet"]
        {
            spec[part]["featureGates"] = gates.clone().into();
        }
    }
    Ok(spec)
}

fn project(flags: &NewCluster) -> Result<String> {
    let project = flags.project.clone().or_else(|| std::env::var("CLOUDSDK_CORE_PROJECT").ok());
    project.filter(|project| !project.is_empty()).ok_or_else(|| {
        Problem::new("a cluster on GCE needs a project").hint("give --project").into()
    })
}

fn api(draft: &Draft) -> Json {
    let access = &draft.flags.access;
    let is_asked_for =
        access.api_loadbalancer_type.is_some() || access.api_ssl_certificate.is_some();
    // A name under k8s.local is in no zone, whatever --dns says.
    let has_records = draft.dns != Dns::None && !draft.name.ends_with(".k8s.local");
    if has_records && !is_asked_for && !draft.is_private {
        return json!({"dns": {}});
    }
    json!({"loadBalancer": {
        "class": (draft.cloud == Cloud::Aws).then_some("Network"),
        "sslCertificate": access.api_ssl_certificate,
        "type": match access.api_loadbalancer_type {
            Some(Exposure::Internal) => "Internal",
            Some(Exposure::Public) | None => "Public",
        },
    }})
}

fn networking(mode: Networking) -> Json {
    match mode {
        Networking::Amazonvpc => json!({"amazonvpc": {}}),
        Networking::Calico => json!({"calico": {}}),
        Networking::Cilium => json!({"cilium": {"enableNodePort": true}}),
        Networking::CiliumEni => json!({"cilium": {"enableNodePort": true, "ipam": "eni"}}),
        Networking::CiliumEtcd => json!({"cilium": {"enableNodePort": true, "etcdManaged": true}}),
        Networking::Cni => json!({"cni": {}}),
        Networking::External => json!({"external": {}}),
        Networking::Flannel => json!({"flannel": {"backend": "vxlan"}}),
        Networking::FlannelUdp => json!({"flannel": {"backend": "udp"}}),
        Networking::Gce => json!({"gce": {}}),
        Networking::Kindnet => json!({"kindnet": {}}),
        Networking::Kopeio => json!({"kopeio": {}}),
        Networking::KubeRouter => json!({"kuberouter": {}}),
        Networking::Kubenet => json!({"kubenet": {}}),
    }
}

fn etcd_clusters(draft: &Draft, control_plane: &[Json]) -> Json {
    let NewCluster { machines, network, .. } = draft.flags;
    let is_encrypted =
        machines.encrypt_etcd_storage.or((draft.cloud == Cloud::Aws).then_some(true));
    let groups: Vec<_> =
        control_plane.iter().filter_map(|group| group["metadata"]["name"].as_str()).collect();
    let members = member_names(&groups).into_iter().zip(&groups).map(|(name, group)| {
        json!({
            "encryptedVolume": is_encrypted,
            "instanceGroup": group,
            "name": name,
            "volumeType": machines.etcd_storage_type,
        })
    });
    let members: Json = members.collect();
    let for_cilium = (network.networking == Networking::CiliumEtcd).then_some("cilium");
    let names = machines.etcd_clusters.iter().map(String::as_str).chain(for_cilium);
    names.map(|name| json!({"etcdMembers": members, "name": name})).collect()
}

/// What tells the groups' names apart: `a`, `b` and `c` for three zones of one region.
fn member_names(groups: &[&str]) -> Vec<String> {
    let first = groups.first().copied().unwrap_or_default();
    let is_shared = |end: &usize| groups.iter().all(|group| group.starts_with(&first[..*end]));
    let shared = first.char_indices().map(|(end, _)| end).rfind(is_shared).unwrap_or(0);
    let name = |group: &&str| match &group[shared..] {
        rest if rest.starts_with(|c: char| c.is_ascii_digit()) => format!("etcd-{rest}"),
        rest => rest.to_owned(),
    };
    groups.iter().map(name).collect()
}

/// `a=b, c="d=e, f"`: quotes let a value hold commas.
fn labels(text: &str) -> Result<Map<String, Json>> {
    let mut is_quoted = false;
    let pairs = text.split(|letter| {
        is_quoted ^= letter == '"';
        letter == ',' && !is_quoted
    });
    let bare = |text: &str| text.trim().trim_matches('"').to_owned();
    let label = |pair: &str| match pair.split_once('=') {
        Some((key, value)) if pair.matches('"').count().is_multiple_of(2) => {
            Ok((bare(key), bare(value).into()))
        }
        _ => Err(Problem::new(format!("--cloud-labels: {pair:?} is not KEY=VALUE")).into()),
    };
    pairs.filter(|pair| !pair.trim().is_empty()).map(label).collect()
}

fn feature_gates(gates: &[String]) -> Result<Map<String, Json>> {
    let gate = |gate: &String| {
        let name = gate.trim().strip_prefix(['+', '-']).unwrap_or(gate).trim();
        if name.is_empty() || !name.chars().all(char::is_alphanumeric) {
            let message =
                format!("--kubernetes-feature-gates: {gate:?} is not NAME, +NAME or -NAME");
            return Err(Problem::new(message).into());
        }
        Ok((name.to_owned(), (!gate.trim().starts_with('-')).to_string().into()))
    };
    gates.iter().map(gate).collect()
}
