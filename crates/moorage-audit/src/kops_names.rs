//! How kOps names what it makes on GCE, where most of it can bear no label.

use moorage_core::names::fit;

const LONGEST: usize = 63;

/// The `THING` of each `THING-CLUSTER`, by kind.
const THINGS: [(&str, &[&str]); 7] = [
    ("gcp.compute.address", &["api"]),
    ("gcp.compute.backend_service", &["api", "etcd", "kops-controller"]),
    ("gcp.compute.forwarding_rule", &["api", "kops-controller"]),
    ("gcp.compute.health_check", &["api", "etcd-event", "etcd-main", "kops-controller"]),
    ("gcp.compute.http_health_check", &["api"]),
    ("gcp.compute.router", &["nat"]),
    ("gcp.compute.target_pool", &["api"]),
];

/// What comes before a subnet's name, which only the manifest knows.
const BEFORE_SUBNET: [(&str, &[&str]); 3] = [
    ("gcp.compute.address", &["api-", "etcd-"]),
    ("gcp.compute.forwarding_rule", &["api-", "cilium-etcd-", "etcd-", "kops-controller-"]),
    ("gcp.compute.subnetwork", &[""]),
];

/// Whether kOps gives exactly this name to something of the cluster.
pub(crate) fn is_given(kind: &str, name: &str, dashed: &str) -> bool {
    let named = |thing: &str| format!("{thing}-{}", fit(dashed, LONGEST - thing.len() - 1));
    match kind {
        "gcp.compute.network" => name == fit(dashed, LONGEST),
        _ => of_kind(&THINGS, kind).iter().any(|thing| name == named(thing)),
    }
}

/// Whether kOps would, if a subnet had the right name.
pub(crate) fn could_be_given(kind: &str, name: &str) -> bool {
    of_kind(&BEFORE_SUBNET, kind).iter().any(|start| name.starts_with(start))
}

fn of_kind(table: &[(&str, &'static [&'static str])], kind: &str) -> &'static [&'static str] {
    table.iter().find(|(known, _)| *known == kind).map_or(&[], |(_, things)| things)
}

/// `name`, and what follows each of its dashes, the longest first.
pub(crate) fn endings(name: &str) -> impl Iterator<Item = &str> {
    [name].into_iter().chain(name.match_indices('-').map(|(at, _)| &name[at + 1..]))
}

#[cfg(test)]
mod tests {
    use moorage_core::names::hash;

    use super::*;

    #[test]
    fn a_long_name_is_known_by_its_hash() {
        let cluster = format!("{}-example-com", "x".repeat(50));
        let name = format!("nat-{}-{}", &cluster[..52], hash(&cluster));
        assert!(is_given("gcp.compute.router", &name, &cluster));
        assert!(!is_given("gcp.compute.address", &name, &cluster));
    }
}
