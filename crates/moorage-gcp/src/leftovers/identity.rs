//! The wording of each mark that ties something to a cluster. Ledgers keep these texts, so none
//! may change.

use std::collections::BTreeSet;

use moorage_core::{Identity, STAMP_KEY, ServerId, Traits, Uid};
use sha2::{Digest, Sha256};

use crate::{
    kops::{CLUSTER_LABEL, NAME_LABEL, ROLE_INFIX},
    names::{last_segment, relative},
};

/// GKE puts this much of a cluster's id in names, and the controllers this much of a uid. Less
/// would not tell two clusters apart.
pub(super) const SHORT_ID: usize = 8;

/// A long cluster name is cut to fit a tag, to a length that GKE does not document.
const SHORTEST_CUT_NAME: usize = 15;

const LOAD_BALANCER_NAME: usize = 32;
pub(super) const ROUTE_PREFIX: usize = 26;

/// What follows from a cluster's name and id alone. It has no scopes.
pub(crate) fn of_cluster(location: &str, name: &str, id: &ServerId) -> Traits {
    let mut traits = Traits::default();
    traits.identities.insert(cluster_id(id.as_str()));
    traits.likenesses.insert(cluster_labels(location, name));
    let Some(short_id) = id.as_str().get(..SHORT_ID) else { return traits };
    traits.identities.insert(short_cluster_id(short_id));
    let names = cuts(name, SHORTEST_CUT_NAME).map(|name| name.trim_end_matches('-'));
    traits.identities.extend(names.map(|name| node_tag(&format!("gke-{name}-{short_id}-node"))));

    let prefix = format!("gke-{name}-{short_id}");
    match prefix.get(..ROUTE_PREFIX).filter(|cut| *cut != prefix) {
        Some(cut) => traits.likenesses.insert(route_prefix(cut)),
        None => traits.identities.insert(route_prefix(&prefix)),
    };
    traits
}

/// What follows from the record of a kOps cluster. It has no scopes. `network` is the server's id
/// of its network, if that is its own.
pub(crate) fn of_kops_cluster(name: &str, uid: &str, tags: &str, network: Option<&str>) -> Traits {
    let dashed = name.replace('.', "-");
    let prefix = dashed.get(..ROUTE_PREFIX).unwrap_or(&dashed);
    let routes = network.map(|network| routes_in_network(prefix, network));
    let identities = [cluster_uid(uid), role_tags(tags), routes_to_machines(prefix, uid)];
    let likenesses = [
        inherited_uid(uid),
        serves_machines_of(uid),
        cluster_name_label(&dashed),
        route_prefix(prefix),
    ];
    Traits {
        identities: identities.into_iter().chain(routes).collect(),
        likenesses: likenesses.into(),
        ..Traits::default()
    }
}

/// On a volume's disk, where the driver was told to put it.
pub(super) fn cluster_uid(uid: &str) -> Identity {
    Identity::new(format!("the label {CLUSTER_LABEL}={uid}"))
}

/// A likeness: the same label on anything else, where no controller of ours puts it.
pub(super) fn inherited_uid(uid: &str) -> Identity {
    Identity::new(format!("a copy of the label {CLUSTER_LABEL}={uid}"))
}

/// A likeness: a later cluster of that name has it too.
pub(super) fn cluster_name_label(dashed_name: &str) -> Identity {
    Identity::new(format!("the label {NAME_LABEL}={dashed_name}"))
}

/// A likeness: anyone's load balancer can point at a cluster's machines.
pub(super) fn serves_machines_of(uid: &str) -> Identity {
    Identity::new(format!("the name of a load balancer for the machines of cluster {uid}"))
}

/// The node tags of all of a kOps cluster's roles, by what they start with.
pub(super) fn role_tags(prefix: &str) -> Identity {
    Identity::new(format!("node tag {prefix}{ROLE_INFIX}*"))
}

pub(super) fn routes_to_machines(prefix: &str, uid: &str) -> Identity {
    Identity::new(format!("route prefix {prefix} towards a machine of cluster {uid}"))
}

pub(super) fn routes_in_network(prefix: &str, network_id: &str) -> Identity {
    Identity::new(format!("route prefix {prefix} in network {network_id}"))
}

pub(crate) fn cluster_id(id: &str) -> Identity {
    Identity::new(format!("cluster id {id}"))
}

pub(super) fn short_cluster_id(short_id: &str) -> Identity {
    Identity::new(format!("short cluster id {short_id}"))
}

pub(crate) fn node_tag(tag: &str) -> Identity {
    Identity::new(format!("node tag {tag}"))
}

/// The name that a Service's load balancer has, if it ever has one.
pub(crate) fn service(uid: &str) -> Identity {
    let letters = "a".chars().chain(uid.chars().filter(|c| *c != '-'));
    load_balancer(&letters.take(LOAD_BALANCER_NAME).collect::<String>())
}

pub(super) fn load_balancer(name: &str) -> Identity {
    Identity::new(format!("load balancer name {name}"))
}

/// A load balancer of the newer controller. The address alone could pass to another cluster's
/// Service of the same name, but not along with `stem`, which holds the cluster's hash.
pub(super) fn frontend(service: &str, address: &str, stem: &str) -> Identity {
    Identity::new(format!("frontend {address} of Service {service} ({stem})"))
}

/// For `uid` and for `provider-uid` in the ConfigMap `kube-system/ingress-uid`: the whole of it,
/// and each cut of it that still tells clusters apart.
pub(crate) fn ingress_uid(uid: &str) -> BTreeSet<Identity> {
    cuts(uid, SHORT_ID).filter(|cut| cut.len() >= SHORT_ID).map(ingress_uid_as_written).collect()
}

/// What every name with this ingress uid has of it.
pub(super) fn shortest_cut(uid: &str) -> &str {
    uid.get(..SHORT_ID).unwrap_or(uid)
}

pub(super) fn ingress_uid_as_written(uid: &str) -> Identity {
    Identity::new(format!("ingress uid {uid}"))
}

/// The uid of the namespace `kube-system`, and the hash of it that is in `k8s2` names.
pub(crate) fn kube_system(uid: &str) -> BTreeSet<Identity> {
    let digest = Sha256::digest(uid);
    let digits =
        digest[..SHORT_ID].iter().filter_map(|byte| char::from_digit(u32::from(byte % 36), 36));
    [kube_system_uid(uid), kube_system_hash(&digits.collect::<String>())].into()
}

pub(super) fn kube_system_uid(uid: &str) -> Identity {
    Identity::new(format!("kube-system uid {uid}"))
}

pub(super) fn kube_system_hash(hash: &str) -> Identity {
    Identity::new(format!("kube-system hash {hash}"))
}

pub(crate) fn node(uid: &str) -> Identity {
    Identity::new(format!("Node uid {uid}"))
}

pub(super) fn route_prefix(prefix: &str) -> Identity {
    Identity::new(format!("route prefix {prefix}"))
}

/// From a CSI volume handle or a disk's name. Only for a volume that this cluster provisioned: a
/// disk that it merely mounts may be another cluster's.
pub(crate) fn volume_disk(handle: &str) -> Identity {
    Identity::new(format!("volume disk {}", last_segment(handle)))
}

const NODE_GROUP: &str = "node group ";

/// From the link to a node pool's group, or to the group's manager.
pub(crate) fn node_group(link: &str) -> Identity {
    Identity::new(format!("{NODE_GROUP}{}", group_id(link)))
}

/// The group's manager, if `identity` is a [`node_group`].
pub(crate) fn manager_in(identity: &Identity) -> Option<moorage_core::ResourceId> {
    identity.as_str().strip_prefix(NODE_GROUP).map(crate::compute::manager_of_group)
}

/// A likeness, from the same link: anyone's load balancer can point at a group's nodes.
pub(super) fn members_from(link: &str) -> Identity {
    Identity::new(format!("the name of a load balancer for the nodes of {}", group_id(link)))
}

fn group_id(link: &str) -> String {
    relative(link).replace("/instanceGroupManagers/", "/instanceGroups/")
}

/// A likeness: a later cluster of that name has it too.
pub(crate) fn cluster_labels(location: &str, name: &str) -> Identity {
    Identity::new(format!("the labels of a cluster {name} in {location}"))
}

/// A likeness: whatever a cluster makes inherits it, and anyone can copy it.
pub(crate) fn inherited_stamp(owner: &Uid) -> Identity {
    Identity::new(format!("the label {STAMP_KEY}={owner}"))
}

/// `text`, and each beginning of it that has at least `shortest` bytes.
fn cuts(text: &str, shortest: usize) -> impl Iterator<Item = &str> {
    (shortest..text.len()).filter_map(|length| text.get(..length)).chain([text])
}
