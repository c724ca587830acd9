//! The pod network, and what it asks of the rest of the cluster.

use crate::{Cloud, Cluster, Networking, Written, field::Field, report::listed};

pub(super) fn read(spec: &Field<'_>, cloud: Cloud) -> Written<Networking> {
    let block = spec.get("networking");
    let mut chosen = block.entries();
    chosen.retain(|(_, settings)| settings.is_set());
    if let [_, (_, second), ..] = &chosen[..] {
        let names = listed(chosen.iter().map(|(name, _)| name), "and");
        second.error(format!("has {names}"), "keep one");
    }
    let Some((name, _)) = chosen.first() else { return block.default(Networking::Kubenet) };
    let settings = block.key(name);
    settings.written(match *name {
        "amazonvpc" => Networking::AmazonVpc,
        "calico" => calico(&settings, spec),
        "cilium" => cilium(&settings, cloud),
        "cni" => Networking::Cni,
        "flannel" => {
            settings.get("backend").one_of(&["udp", "vxlan"]);
            Networking::Flannel
        }
        "gce" => Networking::Gce,
        "kindnet" => Networking::Kindnet,
        "kopeio" => Networking::Kopeio,
        "kuberouter" => Networking::KubeRouter,
        _ => Networking::Kubenet,
    })
}

fn calico(settings: &Field<'_>, spec: &Field<'_>) -> Networking {
    let check = settings.get("awsSrcDstCheck").one_of(&["Enable", "Disable", "DoNothing"]);
    let is_ipv6 = spec.get("nonMasqueradeCIDR").raw().is_some_and(|range| range.contains(':'));
    Networking::Calico {
        changes_source_check: !is_ipv6 && check.is_none_or(|it| *it != "DoNothing"),
    }
}

fn cilium(settings: &Field<'_>, cloud: Cloud) -> Networking {
    let ipam = settings.get("ipam").one_of(match cloud {
        Cloud::Aws => &["hostscope", "kubernetes", "crd", "eni"],
        Cloud::Gce => &["hostscope", "kubernetes", "crd"],
    });
    Networking::Cilium {
        eni: ipam.is_some_and(|ipam| *ipam == "eni"),
        etcd_managed: *settings.get("etcdManaged").flag(false),
    }
}

pub(super) fn check(spec: &Field<'_>, cluster: &Cluster) {
    let networking = *cluster.networking;
    let refuse = |message: &str, hint| spec.report.error(&cluster.networking.place, message, hint);
    if cluster.is_ipv6_only() {
        check_ipv6(spec, cluster);
    }
    if *cluster.cloud == Cloud::Gce && networking.uses_alias_ranges() && cluster.subnets.len() > 1 {
        refuse("this pod network takes its alias ranges from a single subnet", "keep one subnet");
    }
    let has_own_etcd = cluster.etcd_clusters.iter().any(|etcd| *etcd.name == "cilium");
    if matches!(networking, Networking::Cilium { etcd_managed: true, .. }) && !has_own_etcd {
        refuse("`etcdManaged` needs an etcd cluster named `cilium`", "add one to `etcdClusters`");
    }
    let proxy = spec.get("kubeProxy.enabled");
    if replaces_proxy(spec, networking) && *proxy.flag(false) {
        proxy.error("cannot be true beside a pod network that replaces it", "set it to false");
    }
}

pub(super) fn replaces_proxy(spec: &Field<'_>, networking: Networking) -> bool {
    networking == Networking::KubeRouter
        || *spec.get("networking.cilium.enableNodePort").flag(false)
        || *spec.get("networking.calico.bpfEnabled").flag(false)
}

fn check_ipv6(spec: &Field<'_>, cluster: &Cluster) {
    if *cluster.cloud == Cloud::Gce {
        let hint = "write an IPv4 range: IPv6 clusters are made on AWS alone";
        return spec.get("nonMasqueradeCIDR").error("is not supported as IPv6 on GCE", hint);
    }
    let carries_ipv6 = matches!(
        *cluster.networking,
        Networking::Cni
            | Networking::Kindnet
            | Networking::Calico { .. }
            | Networking::Cilium { eni: false, .. }
    );
    if !carries_ipv6 {
        let hint = "choose `calico`, `kindnet`, `cni`, or `cilium` without `ipam: eni`";
        spec.report.error(&cluster.networking.place, "this pod network cannot carry IPv6", hint);
    }
    if *cluster.cloud_config.use_ip_based_node_names {
        let field = spec.get("cloudConfig.useIPBasedNodeNames");
        field.error("cannot be true in an IPv6 cluster", "remove it");
    }
}
