//! What the manifests name and do not make. All of it is asked for at once, and its absence is
//! told before anything is created.

use std::collections::BTreeMap;

use moorage_core::{Fields, Problem};
use moorage_manifest::{BucketScheme, Egress, InstanceGroup, SshKey, Subnet, Written};

use super::{
    dns::{self, Zone},
    image::{self, Image},
    site::Site,
};
use crate::graph::{Block, Graph};

pub(super) struct Facts {
    /// If it is shared.
    pub vpc: Option<Fields>,
    /// Those that are shared, by their name in the manifest.
    pub subnets: BTreeMap<String, Fields>,
    /// The allocation of each subnet's `publicIP`.
    pub addresses: BTreeMap<String, Fields>,
    /// By group.
    pub images: BTreeMap<String, Image>,
    pub zone: Option<Zone>,
    /// That of the discovery store.
    pub bucket: Option<Fields>,
}

/// Asks, and remembers whether any answer is still out.
struct Inquiry<'g, 'w> {
    graph: &'g mut Graph<'w>,
    is_complete: bool,
}

impl Inquiry<'_, '_> {
    fn ask(&mut self, kind: &str, what: &str, by: &str, name: &Written<String>) -> Option<Fields> {
        let block = Block::new(kind, format!("the {what} {name}"), &name.place).set(by, name);
        let answer = self.graph.look_up(block);
        self.is_complete &= answer.is_some();
        answer
    }
}

impl Facts {
    pub fn gather(graph: &mut Graph, site: &Site, groups: &[&InstanceGroup]) -> Option<Self> {
        let cluster = site.cluster;
        let images: Vec<_> = (groups.iter())
            .map(|group| Some((group.name.to_string(), image::find(graph, site, group)?)))
            .collect();
        let zone = dns::find_zone(graph, site);

        let mut inquiry = Inquiry { graph, is_complete: true };
        let vpc = cluster.network.id.as_ref();
        let vpc = vpc.and_then(|id| inquiry.ask("aws.ec2.vpc", "VPC", "id", id));
        let (mut subnets, mut addresses) = (BTreeMap::new(), BTreeMap::new());
        for subnet in &cluster.subnets {
            let name = || subnet.name.to_string();
            if let Some(id) = &subnet.id {
                subnets
                    .extend(inquiry.ask("aws.ec2.subnet", "subnet", "id", id).map(|s| (name(), s)));
            }
            if let Some(address) = subnet.public_ip.as_ref().map(|ip| ip.map(ToString::to_string)) {
                let found = inquiry.ask("aws.ec2.eip", "elastic address", "public_ip", &address);
                addresses.extend(found.map(|found| (name(), found)));
            }
        }
        let store = cluster.iam.issuer_discovery.as_ref().map(|discovery| &discovery.store);
        let bucket = store.filter(|store| store.scheme == BucketScheme::S3).and_then(|store| {
            inquiry.ask("aws.s3.bucket", "bucket", "bucket", &store.map(|s| s.bucket.clone()))
        });
        check_the_rest_exists(&mut inquiry, site);
        if !inquiry.is_complete {
            return None;
        }

        let images = images.into_iter().collect::<Option<_>>()?;
        let facts = Self { vpc, subnets, addresses, images, zone: zone?, bucket };
        for subnet in &cluster.subnets {
            facts.misfit(site, subnet).into_iter().for_each(|problem| graph.cannot_apply(problem));
        }
        Some(facts)
    }

    /// How a shared subnet differs from what the manifest says of it.
    fn misfit(&self, site: &Site, subnet: &Subnet) -> Option<Problem> {
        let (found, id) = (self.subnets.get(subnet.name.as_str())?, subnet.id.as_ref()?);
        let claims = [("vpc_id", &site.cluster.network.id), ("availability_zone", &subnet.zone)];
        claims.into_iter().find_map(|(path, claim)| {
            let (claim, truth) = (claim.as_ref()?, found.text(path)?);
            let message = format!("the subnet {id} is in {truth}, not in {claim}");
            (truth != claim.as_str())
                .then(|| Problem::new(message).hint("correct the manifest").at(&id.place))
        })
    }
}

/// Nothing is needed of these but that they are there.
fn check_the_rest_exists(inquiry: &mut Inquiry, site: &Site) {
    let cluster = site.cluster;
    if let SshKey::Named(name) = &*cluster.ssh_key {
        inquiry.ask(
            "aws.ec2.key_pair",
            "key pair",
            "key_name",
            &cluster.ssh_key.with(name.clone()),
        );
    }
    for subnet in cluster.subnets.iter().filter(|subnet| subnet.id.is_none()) {
        let Some(egress) = &subnet.egress else { continue };
        let (kind, what, id) = match &**egress {
            Egress::NatGateway(id) => ("aws.ec2.nat_gateway", "NAT gateway", id),
            Egress::ElasticIp(id) => ("aws.ec2.eip", "elastic address", id),
            _ => continue,
        };
        inquiry.ask(kind, what, "id", &egress.with(id.clone()));
    }
    let of_groups = site.cloud_groups().flat_map(|group| {
        group.aws.security_group_override.iter().chain(&group.aws.additional_security_groups)
    });
    let of_api = cluster.api.load_balancer.iter().flat_map(|balancer| {
        balancer.security_group_override.iter().chain(&balancer.additional_security_groups)
    });
    for id in of_groups.chain(of_api) {
        inquiry.ask("aws.ec2.security_group", "security group", "id", id);
    }
    for arn in site.cloud_groups().filter_map(|group| group.aws.instance_profile.as_ref()) {
        inquiry.ask("aws.iam.instance_profile", "instance profile", "name", arn);
    }
}
