//! What the flags of `create cluster` come to together, and which of them cannot go together.

use std::collections::BTreeSet;

use moorage_core::Problem;
use moorage_manifest::Cloud;

use crate::{
    Result,
    arguments::new_cluster::{self, Dns, Manager, Networking, NewCluster, Topology},
};

pub struct Draft<'a> {
    pub name: &'a str,
    pub flags: &'a NewCluster,
    pub cloud: Cloud,
    /// Those of workers and of the control plane.
    pub zones: BTreeSet<&'a str>,
    pub is_private: bool,
    pub dns: Dns,
}

impl<'a> Draft<'a> {
    pub fn new(name: &'a str, flags: &'a NewCluster) -> Result<Self> {
        let zones = flags.zones.iter().chain(&flags.machines.control_plane_zones);
        let zones: BTreeSet<_> = zones.map(String::as_str).collect();
        let cloud = match flags.cloud {
            Some(new_cluster::Cloud::Aws) => Cloud::Aws,
            Some(new_cluster::Cloud::Gce) => Cloud::Gce,
            None if zones.iter().all(|zone| gce_region(zone).is_some()) => Cloud::Gce,
            None => Cloud::Aws,
        };
        let NewCluster { network, access, .. } = flags;
        let is_private = network.topology.map_or(network.ipv6, |it| it == Topology::Private);
        let dns =
            access.dns.unwrap_or(if access.dns_zone.is_some() { Dns::Public } else { Dns::None });
        let draft = Self { name, flags, cloud, zones, is_private, dns };
        let objections = [draft.misplaced_flags(), draft.conflicts()].concat();
        if objections.is_empty() { Ok(draft) } else { Err(objections) }
    }

    pub fn region(&self) -> &'a str {
        self.region_of(&self.flags.zones[0]).unwrap_or_default()
    }

    fn region_of(&self, zone: &'a str) -> Option<&'a str> {
        match self.cloud {
            Cloud::Gce => gce_region(zone),
            Cloud::Aws => aws_region(zone),
        }
    }

    fn misplaced_flags(&self) -> Vec<Problem> {
        let NewCluster { machines, network, access, .. } = self.flags;
        let (other, given): (_, &[_]) = match self.cloud {
            Cloud::Aws => (
                "GCE",
                &[
                    ("--project", self.flags.project.is_some()),
                    ("--gce-service-account", self.flags.gce_service_account.is_some()),
                ],
            ),
            Cloud::Gce => (
                "AWS",
                &[
                    ("--api-ssl-certificate", access.api_ssl_certificate.is_some()),
                    (
                        "--control-plane-security-groups",
                        !machines.control_plane_security_groups.is_empty(),
                    ),
                    ("--control-plane-tenancy", machines.control_plane_tenancy.is_some()),
                    ("--disable-subnet-tags", network.disable_subnet_tags),
                    (
                        "--instance-manager karpenter",
                        machines.instance_manager == Manager::Karpenter,
                    ),
                    ("--ipv6", network.ipv6),
                    ("--node-security-groups", !machines.node_security_groups.is_empty()),
                    ("--node-tenancy", machines.node_tenancy.is_some()),
                    ("--utility-subnets", !network.utility_subnets.is_empty()),
                    ("more than one --api-server-size", machines.api_server_size.len() > 1),
                    ("more than one --control-plane-size", machines.control_plane_size.len() > 1),
                    ("more than one --network-cidr", network.network_cidr.len() > 1),
                    ("more than one --node-size", machines.node_size.len() > 1),
                    ("more than one of --subnets", network.subnets.len() > 1),
                ],
            ),
        };
        let given = given.iter().filter(|(_, is_given)| *is_given);
        given.map(|(flag, _)| Problem::new(format!("{flag} is for {other} alone"))).collect()
    }

    fn conflicts(&self) -> Vec<Problem> {
        let NewCluster { machines, network, zones, .. } = self.flags;
        let spread = machines.control_plane_zones.len();
        let count = machines.control_plane_count.map_or(spread.max(1), usize::from);
        let repeats = |zones: &[String]| BTreeSet::from_iter(zones).len() < zones.len();
        let rules = [
            (machines.bastion && !self.is_private, "--bastion needs --topology private"),
            (
                !network.utility_subnets.is_empty()
                    && (!self.is_private || network.subnets.is_empty()),
                "--utility-subnets needs --topology private and --subnets",
            ),
            (
                !network.subnets.is_empty() && network.network_cidr.len() > 1,
                "--subnets leaves no room for the subnets of a second --network-cidr",
            ),
            (
                network.networking == Networking::Kubenet && self.is_private,
                "--networking kubenet needs --topology public",
            ),
            (
                machines.instance_manager == Manager::Karpenter
                    && self.flags.discovery_store.is_none(),
                "--instance-manager karpenter needs --discovery-store",
            ),
            (
                count < spread,
                "--control-plane-count is less than the number of --control-plane-zones",
            ),
            (
                count % 2 == 0,
                "the control plane needs an odd number of machines, for etcd's quorum",
            ),
            (repeats(zones), "--zones names a zone twice"),
            (
                repeats(&machines.control_plane_zones),
                "--control-plane-zones names a zone twice; --control-plane-count puts several in one",
            ),
        ];
        let broken = rules.into_iter().filter(|(is_broken, _)| *is_broken);
        let mut problems: Vec<_> = broken.map(|(_, rule)| Problem::new(rule)).collect();
        for zone in &self.zones {
            match self.region_of(zone) {
                None => problems.push(
                    Problem::new(format!("{zone:?} is not a zone of {}", self.cloud))
                        .hint("zones are named like europe-west4-a on GCE, and eu-west-1a on AWS"),
                ),
                Some(region) if region != self.region() && !self.region().is_empty() => problems
                    .push(Problem::new(format!(
                        "{zone} is not in {}, as the first zone is",
                        self.region()
                    ))),
                Some(_) => {}
            }
        }
        problems
    }
}

fn gce_region(zone: &str) -> Option<&str> {
    let (region, letter) = zone.rsplit_once('-')?;
    let is_letter = letter.len() == 1 && letter.starts_with(|c: char| c.is_ascii_lowercase());
    (is_letter && region.ends_with(|c: char| c.is_ascii_digit())).then_some(region)
}

/// The region ends with the first number, also in a local zone such as `us-west-2-lax-1a`.
fn aws_region(zone: &str) -> Option<&str> {
    let number = zone.find(|c: char| c.is_ascii_digit())?;
    let end = number + zone[number..].find(|c: char| !c.is_ascii_digit())?;
    zone[..number].ends_with('-').then(|| &zone[..end])
}
