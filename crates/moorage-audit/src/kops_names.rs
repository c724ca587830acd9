//! How kOps names what it makes on GCE, where most of it can bear no label.

use data_encoding::BASE32HEX_NOPAD;

pub(crate) const HASH_LENGTH: usize = 6;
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

pub(crate) fn dashed(cluster: &str) -> String {
    cluster.replace('.', "-")
}

/// The start of the 32-bit FNV-1a hash, in lower-case base32hex.
pub(crate) fn hash(text: &str) -> String {
    let mut hash = 0x811c_9dc5_u32;
    for byte in text.bytes() {
        hash = (hash ^ u32::from(byte)).wrapping_mul(16_777_619);
    }
    BASE32HEX_NOPAD.encode(&hash.to_be_bytes()).to_ascii_lowercase()[..HASH_LENGTH].to_owned()
}

/// `text`, or if it is over `limit`, its start and its hash.
pub(crate) fn cut(text: &str, limit: usize) -> String {
    match text.get(..limit - HASH_LENGTH - 1) {
        Some(start) if text.len() > limit => format!("{start}-{}", hash(text)),
        _ => text.to_owned(),
    }
}

/// Whether kOps gives exactly this name to something of the cluster.
pub(crate) fn is_given(kind: &str, name: &str, dashed: &str) -> bool {
    let named = |thing: &str| format!("{thing}-{}", cut(dashed, LONGEST - thing.len() - 1));
    match kind {
        "gcp.compute.network" => name == cut(dashed, LONGEST),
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
    use super::*;

    #[test]
    fn a_long_name_is_known_by_its_hash() {
        assert_eq!(hash("api-minimal-example-com"), "gecgf7");
        let cluster = format!("{}-example-com", "x".repeat(50));
        let name = format!("nat-{}-{}", &cluster[..52], hash(&cluster));
        assert!(is_given("gcp.compute.router", &name, &cluster));
        assert!(!is_given("gcp.compute.address", &name, &cluster));
    }
}
