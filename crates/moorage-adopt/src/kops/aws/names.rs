//! The names that kOps gives what a listing shows, and the address of each in the ledger.

use std::collections::BTreeSet;

use moorage_kops::adopted::with_hash;
use moorage_manifest::{Manager, Role};

use super::{
    BALANCER, GATEWAY, GROUP, Listed, NAT, ROUTE_TABLE, SECURITY_GROUP, SUBNET, Site, TEMPLATE,
    VOLUME, VPC,
};
use crate::kops::search::keyed;

const KEY_PAIR: &str = "aws.ec2.key_pair";
const TARGET_GROUP: &str = "aws.elb.target_group";

/// What the keys of the tags start with, by which controllers sign what they make.
const BY_CONTROLLERS: [&str; 5] = [
    "elbv2.k8s.aws/",
    "karpenter.",
    "kubernetes.io/created-for/",
    "kubernetes.io/service-name",
    "CSI",
];

pub(super) struct Expected {
    pub kind: &'static str,
    pub name: String,
    pub address: String,
    /// Whether every version of kOps makes it for these manifests.
    pub is_required: bool,
}

impl Expected {
    pub fn is(&self, listed: &Listed) -> bool {
        // A key pair's name ends with its key's fingerprint, and kOps leaves those of older keys.
        let is_fingerprint = |end: &str| end.chars().all(|c| c.is_ascii_hexdigit() || c == ':');
        self.kind == listed.kind
            && match self.kind {
                KEY_PAIR => listed.name.strip_prefix(&self.name).is_some_and(is_fingerprint),
                _ => self.name == listed.name,
            }
    }
}

/// What a controller made is the destroy's to find, and a machine's own volume goes with it.
pub(super) fn may_be_by_kops(Listed { kind, name, tags, .. }: &Listed) -> bool {
    let has_tag = |start: &str| tags.keys().any(|key| key.starts_with(start));
    !BY_CONTROLLERS.into_iter().any(has_tag)
        && !name.starts_with("k8s-")
        && (kind != VOLUME || has_tag("k8s.io/etcd/"))
}

pub(super) fn expected(site: &Site) -> Vec<Expected> {
    let (cluster, mut all) = (site.cluster, Vec::new());
    let mut add = |kind, name: String, address: String, is_required| {
        all.push(Expected { kind, name, address, is_required });
    };
    let itself = || cluster.name.to_string();

    if cluster.network.id.is_none() {
        add(VPC, itself(), "network".into(), true);
        add("aws.ec2.vpc_dhcp_options", itself(), "dhcp_options".into(), false);
        add(GATEWAY, itself(), "internet_gateway".into(), false);
    }
    add("aws.ec2.egress_only_internet_gateway", itself(), "egress_only_gateway".into(), false);
    add(ROUTE_TABLE, itself(), keyed("route_table", "public"), false);
    for subnet in cluster.subnets.iter().filter(|subnet| subnet.id.is_none()) {
        add(SUBNET, site.named(&subnet.name), keyed("subnet", &subnet.name), true);
    }
    let zones: BTreeSet<_> = cluster.subnets.iter().filter_map(|it| it.zone.as_deref()).collect();
    for zone in zones {
        for table in [format!("private-{zone}"), format!("public-{zone}")] {
            add(ROUTE_TABLE, site.named(&table), keyed("route_table", &table), false);
        }
        add(NAT, site.named(zone), keyed("nat_gateway", zone), false);
        add(
            "aws.ec2.eip",
            site.named(zone),
            format!("{}.address", keyed("nat_gateway", zone)),
            false,
        );
    }
    for group in ["api-elb", "bastion", "bastion-elb", "masters", "nodes"] {
        add(SECURITY_GROUP, site.named(group), keyed("security_group", group), false);
    }

    for balancer in ["api", "bastion"] {
        add(BALANCER, site.named(balancer), keyed("load_balancer", balancer), false);
    }
    for targets in ["bastion", "etcd-cilium", "kops-controller", "tcp", "tls"] {
        let spelling = format!("{targets}-{}", cluster.name.replace('.', "-"));
        add(
            TARGET_GROUP,
            with_hash(&spelling, &spelling, 32),
            keyed("target_group", targets),
            false,
        );
    }

    for etcd in &cluster.etcd_clusters {
        for member in &etcd.members {
            let address =
                format!("{}.{}", keyed("etcd", &etcd.name), keyed("member", &member.name));
            add(
                VOLUME,
                site.named(format_args!("{}.etcd-{}", member.name, etcd.name)),
                address,
                true,
            );
        }
    }
    for group in &site.manifests.groups {
        let name = site.named(match *group.role {
            Role::ControlPlane => format!("{}.masters", group.name),
            Role::ApiServer => format!("{}.apiservers", group.name),
            Role::Node | Role::Bastion => group.name.to_string(),
        });
        let address = keyed("group", &group.name);
        add(TEMPLATE, name.clone(), format!("{address}.template"), false);
        add(GROUP, name, address, *group.manager == Manager::CloudGroup);
    }
    add(KEY_PAIR, format!("kubernetes.{}-", cluster.name), "key_pair".into(), false);
    add("aws.iam.openid_connect_provider", itself(), "oidc_provider".into(), false);
    all
}
