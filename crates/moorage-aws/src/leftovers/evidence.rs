//! Which controller made a resource, and for which cluster, as the resource itself tells.

use std::collections::BTreeSet;

use moorage_core::Identity;

use super::{
    identity::{self, UID_KEY},
    listing::Item,
    sort::Sort,
};
use crate::tags::INTENT_KEY;

/// The cloud controller's tag on a load balancer and its target groups.
const SERVICE_NAME: &str = "kubernetes.io/service-name";

/// The tags by which the two controllers say what a part of a load balancer is for.
const BALANCER_TAGS: [(&str, &str); 6] = [
    (SERVICE_NAME, "Service"),
    ("service.k8s.aws/stack", "Service"),
    ("ingress.k8s.aws/stack", "Ingress"),
    ("gateway.k8s.aws.alb/stack", "Gateway"),
    ("gateway.k8s.aws.nlb/stack", "Gateway"),
    ("elbv2.k8s.aws/resource", "its load balancers, as"),
];
const VOLUME_TAGS: [(&str, &str); 2] = [
    ("kubernetes.io/created-for/pv/name", "PersistentVolume"),
    ("CSIVolumeName", "PersistentVolume"),
];
const SNAPSHOT_TAGS: [(&str, &str); 1] = [("CSIVolumeSnapshotName", "the volume snapshot")];
const KARPENTER_TAGS: [(&str, &str); 3] = [
    ("karpenter.sh/nodepool", "Karpenter's NodePool"),
    ("karpenter.sh/provisioner-name", "Karpenter's Provisioner"),
    ("karpenter.k8s.aws/ec2nodeclass", "Karpenter's EC2NodeClass"),
];

/// The tags whose value is a cluster's name.
pub(super) const NAME_TAGS: [&str; 4] = [
    "KubernetesCluster",
    "elbv2.k8s.aws/cluster",
    "cluster.k8s.amazonaws.com/name",
    "karpenter.k8s.aws/cluster",
];

/// The part of a sighting that speaks of who made it.
#[derive(Clone, Default)]
pub(super) struct Evidence {
    pub signature: Option<String>,
    pub ties: BTreeSet<Identity>,
    pub vouches_for: BTreeSet<Identity>,
}

impl Evidence {
    /// `vpc` is the one that `item` is in, or for an address the one that it is used in.
    pub fn of(item: &Item, vpc: Option<&str>) -> Self {
        // What moorage made is proved by a ledger, or not at all.
        if !super::removal::can_remove(item.sort) || item.tags.contains_key(INTENT_KEY) {
            return Self::default();
        }
        let names = cluster_names(item);
        // Whichever cluster made it, another has a claim on it.
        let signature = signature(item).filter(|_| names.len() <= 1);
        let mut evidence = Self { signature, ..Self::default() };
        if let Some(uid) = item.tag(UID_KEY) {
            // A name adds nothing to our own uid, and must not outweigh another cluster's.
            evidence.ties.insert(identity::uid(uid));
        } else {
            for name in names {
                evidence.ties.insert(identity::name(name));
                evidence.ties.extend(vpc.map(|vpc| identity::name_in_vpc(name, vpc)));
            }
            evidence.ties.extend(balancer_of_group(item).map(identity::load_balancer));
        }
        if evidence.signature.is_some() {
            evidence.vouch(item);
        }
        evidence
    }

    /// For what will have lost its tie, or never had one, by the time that it is deleted.
    fn vouch(&mut self, item: &Item) {
        match item.sort {
            Sort::ClassicBalancer | Sort::LoadBalancer if item.tags.contains_key(SERVICE_NAME) => {
                let name = item.text("LoadBalancerName");
                let own = is_made_from_uid(name).then(|| identity::load_balancer(name));
                // Its Service's uid may be on record, where no tag could be asked for.
                self.ties.extend(own.clone().filter(|_| item.tag(UID_KEY).is_none()));
                self.vouches_for.extend(own);
            }
            Sort::Address => {
                self.vouches_for.insert(identity::address(&item.native_id));
                self.ties.insert(identity::address(&item.native_id));
            }
            _ => {}
        }
    }
}

fn signature(item: &Item) -> Option<String> {
    let by_tag = |tags: &[(&str, &str)]| {
        tags.iter().find_map(|(key, sort)| Some(format!("for {sort} {}", item.tag(key)?)))
    };
    match item.sort {
        Sort::Address | Sort::ClassicBalancer | Sort::LoadBalancer | Sort::TargetGroup => {
            by_tag(&BALANCER_TAGS)
        }
        Sort::SecurityGroup => by_tag(&BALANCER_TAGS)
            .or_else(|| balancer_of_group(item).map(|name| format!("for load balancer {name}"))),
        Sort::Volume => claim(item).or_else(|| by_tag(&VOLUME_TAGS)),
        Sort::Snapshot => by_tag(&SNAPSHOT_TAGS),
        Sort::Instance | Sort::LaunchTemplate => by_tag(&KARPENTER_TAGS),
        Sort::Interface => is_for_pods(item).then(|| "for the addresses of Pods".to_owned()),
        _ => None,
    }
}

/// `kubernetes.io/cluster/NAME=shared` says the opposite: that the cluster did not make it.
fn cluster_names(item: &Item) -> BTreeSet<&str> {
    let owners = item.tags.iter().filter(|(_, value)| *value == "owned");
    let owners = owners.filter_map(|(key, _)| key.strip_prefix("kubernetes.io/cluster/"));
    let mut names: BTreeSet<_> =
        owners.chain(NAME_TAGS.iter().filter_map(|k| item.tag(k))).collect();
    // Cilium has a name of its own for the cluster, which need not be the cluster's.
    if names.is_empty() {
        names.extend(item.tag("io.cilium/cluster-name"));
    }
    names
}

/// The cloud controller signs a classic load balancer's security group only by its name.
fn balancer_of_group(item: &Item) -> Option<&str> {
    item.text("groupName").strip_prefix("k8s-elb-")
}

/// `a`, and the first 31 digits of a Service's uid.
fn is_made_from_uid(name: &str) -> bool {
    name.len() == 32 && name.starts_with('a') && name.chars().all(|c| c.is_ascii_hexdigit())
}

fn claim(item: &Item) -> Option<String> {
    let part = |name| item.tag(&format!("kubernetes.io/created-for/pvc/{name}"));
    Some(format!("for PersistentVolumeClaim {}/{}", part("namespace")?, part("name")?))
}

/// The VPC CNI plugin's, or Cilium's.
fn is_for_pods(item: &Item) -> bool {
    let tags = ["node.k8s.amazonaws.com/instance_id", "io.cilium/cilium-managed"];
    tags.iter().any(|key| item.tags.contains_key(*key))
        || ["aws-K8S-", "Cilium-CNI"]
            .iter()
            .any(|start| item.text("description").starts_with(start))
}
