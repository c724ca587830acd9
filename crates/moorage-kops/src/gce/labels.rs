//! Labels: the manifest's, and those that kOps sets.

use moorage_core::Fields;
use moorage_gcp::kops::{CLUSTER_LABEL, NAME_LABEL};
use moorage_manifest::{Cluster, EtcdCluster, EtcdMember, InstanceGroup, Labels, Role};

use super::{Site, names::word};
use crate::{
    names::{dashed, fit},
    term::Term,
};

const LIMIT: usize = 63;

pub(crate) fn of_cluster(cluster: &Cluster) -> Fields {
    written(&cluster.cloud_labels).with(NAME_LABEL, fit(&dashed(&cluster.name), LIMIT))
}

pub(super) fn of_machines(site: &Site, group: &InstanceGroup) -> Fields {
    let mut labels = site.labels.clone();
    labels.extend(written(&group.cloud_labels));
    let older_name = (*group.role == Role::ControlPlane).then_some("master");
    for role in [word(*group.role)].into_iter().chain(older_name) {
        labels.set(format!("k8s-io-role-{role}"), role);
    }
    labels
        .with("k8s-io-instance-group", fit(&dashed(&group.name), LIMIT))
        .with(CLUSTER_LABEL, site.uid.as_str())
}

pub(super) fn of_etcd_disk(site: &Site, etcd: &EtcdCluster, member: &EtcdMember) -> Fields {
    // kOps's own encoding of `NAME/NAME`, which its etcd tools read.
    let escape = |byte: u8| match byte {
        b'a'..=b'z' | b'0'..=b'9' => char::from(byte).to_string(),
        _ => format!("-{byte:02x}"),
    };
    let value: String = format!("{0}/{0}", member.name).bytes().map(escape).collect();
    let labels = site.labels.clone().with("k8s-io-role-master", "master");
    labels.with(format!("k8s-io-etcd-{}", etcd.name), fit(&value, LIMIT))
}

/// `labels`, cited where the cluster's `cloudLabels` are written, if it has any.
pub(super) fn cited(site: &Site, labels: Fields) -> Term {
    let places = site.cluster.cloud_labels.values().map(|value| &value.place);
    Term { place: places.min_by_key(|place| place.line).cloned(), ..labels.into() }
}

fn written(labels: &Labels) -> Fields {
    labels.iter().map(|(key, value)| (key, value.as_str().into())).collect()
}
