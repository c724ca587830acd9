//! What kOps makes on AWS.
//!
//! Its tags spell the cluster's name in full, so a sibling's are never ours. But an earlier cluster
//! of the same name had them too, so what is in a VPC must be in the one that the machines are in.

mod entries;
mod iam;
mod names;
mod services;

use std::collections::BTreeMap;

use futures::future::try_join_all;
use moorage_core::{Fields, Problem, Value};
use moorage_manifest::{Cluster, Manifests, Role};
use serde::{Deserialize, de::DeserializeOwned};

use super::{
    search::{Reader, Search, Sighted, keyed, named_and, unaccounted},
    takeover::{Outline, unapplied_machine_type},
};
use crate::Evidence;

const GROUP: &str = "aws.autoscaling.group";
const BALANCER: &str = "aws.elb.load_balancer";
const GATEWAY: &str = "aws.ec2.internet_gateway";
const NAT: &str = "aws.ec2.nat_gateway";
const ROUTE_TABLE: &str = "aws.ec2.route_table";
const SECURITY_GROUP: &str = "aws.ec2.security_group";
const SUBNET: &str = "aws.ec2.subnet";
const TEMPLATE: &str = "aws.ec2.launch_template";
const VOLUME: &str = "aws.ec2.volume";
const VPC: &str = "aws.ec2.vpc";

type Tags = BTreeMap<String, String>;

struct Site<'a> {
    reader: &'a Reader,
    manifests: &'a Manifests,
    cluster: &'a Cluster,
    /// The partition, account and region.
    place: Fields,
}

/// Something that has the cluster's name in a tag or in its own name.
#[derive(Deserialize)]
struct Listed {
    kind: String,
    id: String,
    name: String,
    tags: Tags,
}

pub(super) async fn search(
    search: &mut Search,
    reader: &Reader,
    manifests: &Manifests,
) -> Result<Outline, Problem> {
    let cluster = &manifests.cluster;
    let caller = reader.ask("aws.sts.caller_identity", "the AWS account", Fields::new()).await?;
    let place = Fields::new()
        .with("partition", moorage_aws::partition_of(&cluster.region))
        .with("account", caller.text("account").unwrap_or_default())
        .with("region", cluster.region.as_str());
    let site = Site { reader, manifests, cluster, place };
    let name = Fields::new().with("cluster", cluster.name.as_str());
    let tagged = reader.ask("aws.kops.tagged", "what has the cluster's tags", name).await?;
    let listed: Vec<Listed> = parse(&tagged, "resources")?;
    let (roles, others): (Vec<_>, Vec<_>) = listed.iter().partition(|it| it.kind == iam::ROLE);

    by_name(search, &site, &others).await?;
    entries::search(search, &site, &parse::<entries::Rule>(&tagged, "rules")?, &others).await?;
    iam::search(search, &site, &roles).await?;
    services::search(search, &site, &parse::<String>(&tagged, "addresses")?).await?;

    // A gateway stays attached while anything in its VPC has a public address.
    search.order(&[BALANCER, NAT], &[GATEWAY]);
    let under_machines = [GATEWAY, NAT, ROUTE_TABLE, SECURITY_GROUP, VOLUME, iam::PROFILE];
    search.order(&[GROUP], &under_machines);

    let at = |address: String| search.taken.get(&moorage_core::Address::new(address));
    let machine_groups = ["masters", "nodes"].map(|name| at(keyed("security_group", name)));
    let machine_groups: Vec<_> = machine_groups.iter().flatten().map(|it| it.text("id")).collect();
    let mut record = site.place.clone().with("security_group_ids", machine_groups);
    record.extend(at("network".into()).map(|vpc| ("vpc_id".to_owned(), vpc.text("id").into())));
    let api_address = at(keyed("load_balancer", "api")).map(|it| it.text("dns_name").to_owned());
    Ok(Outline { kind: "aws.kops.cluster", record, group_kind: GROUP, api_address })
}

fn parse<T: DeserializeOwned>(answer: &Fields, path: &str) -> Result<Vec<T>, Problem> {
    serde_json::from_str(answer.text(path).unwrap_or_default())
        .map_err(|error| Problem::new(format!("cannot read the list of {path}: {error}")))
}

/// Weighs each resource that a listing shows against the names that the manifests yield.
async fn by_name(search: &mut Search, site: &Site<'_>, listed: &[&Listed]) -> Result<(), Problem> {
    let expected = names::expected(site);
    let address_of = |it: &Listed| expected.iter().find(|expected| expected.is(it));
    let matters = |it: &&&Listed| {
        address_of(it).is_some() || (site.is_tagged(&it.tags) && names::may_be_by_kops(it))
    };
    let listed: Vec<_> = listed.iter().filter(matters).collect();
    let found = try_join_all(listed.iter().map(|it| site.reader.read(&it.kind, &it.id))).await?;
    let found: Vec<_> =
        listed.iter().zip(found).filter_map(|(it, live)| Some((**it, live?))).collect();

    let vpc = machines_vpc(site, &found).await?;
    let is_named_and_tagged = |it: &Listed| address_of(it).is_some() && site.is_tagged(&it.tags);
    for (it, sighted) in &found {
        let Some(expected) = address_of(it) else {
            search.consider(site.reader, keyed("other", &it.name), sighted, unaccounted());
            continue;
        };
        let is_twin = |(other, _): &&(&Listed, Sighted)| {
            other.id != it.id && is_named_and_tagged(other) && expected.is(other)
        };
        let evidence = match (site.by_tags(&it.tags), vpc_of(sighted, &found)) {
            (Evidence::Proof(_), Some(its)) if vpc.as_deref().is_some_and(|vpc| vpc != its) => {
                let because = "it has kOps's name and tag, but is in another VPC than the machines";
                Evidence::Likely(because.to_owned())
            }
            (Evidence::Proof(_), its)
                if (its.is_none() || vpc.is_none()) && found.iter().any(|it| is_twin(&it)) =>
            {
                Evidence::Likely("it has kOps's name and tag, but so has another".to_owned())
            }
            (evidence, _) => evidence,
        };
        search.consider(site.reader, &expected.address, sighted, evidence);
    }
    for expected in expected.iter().filter(|expected| expected.is_required) {
        if !found.iter().any(|(it, _)| expected.is(it)) {
            search.miss(&expected.address, &expected.name);
        }
    }
    note_groups(search, site);
    Ok(())
}

/// The VPC of the manifests, or else that of the subnets of the cluster's groups.
async fn machines_vpc(
    site: &Site<'_>,
    found: &[(&Listed, Sighted)],
) -> Result<Option<String>, Problem> {
    if let Some(shared) = &site.cluster.network.id {
        return Ok(Some(shared.to_string()));
    }
    let mut groups = found.iter().filter(|(it, _)| it.kind == GROUP && site.is_tagged(&it.tags));
    let subnet = groups.find_map(|(_, it)| it.live.fields.list("vpc_zone_identifier").first());
    let Some(subnet) = subnet.and_then(Value::as_text) else { return Ok(None) };
    let subnet = site.reader.read(SUBNET, site.arn("ec2", &format!("subnet/{subnet}"))).await?;
    Ok(subnet.map(|subnet| subnet.text("vpc_id").to_owned()))
}

/// The VPC that it is, is in, or is used in.
fn vpc_of<'f>(it: &'f Sighted, all: &'f [(&Listed, Sighted)]) -> Option<&'f str> {
    let through = |is_it: &dyn Fn(&Sighted) -> bool| {
        all.iter().find(|(_, other)| is_it(other)).and_then(|(_, other)| vpc_of(other, all))
    };
    let id = it.text("id");
    match it.kind.as_str() {
        VPC => Some(id),
        NAT => it.live.body["vpcId"].as_str(),
        "aws.ec2.eip" => {
            through(&|nat| nat.kind.as_str() == NAT && nat.text("allocation_id") == id)
        }
        "aws.ec2.vpc_dhcp_options" => {
            through(&|vpc| vpc.kind.as_str() == VPC && vpc.live.body["dhcpOptionsId"] == id)
        }
        _ => it.live.fields.text("vpc_id"),
    }
}

fn note_groups(search: &mut Search, site: &Site) {
    for group in &site.manifests.groups {
        let address = moorage_core::Address::new(keyed("group", &group.name));
        search.note(&address, "_stateful", *group.role == Role::ControlPlane);
        let template = search.taken.get(&moorage_core::Address::new(format!("{address}.template")));
        let machine_type = template.map_or("", |template| template.text("instance_type"));
        search.warnings.extend(unapplied_machine_type(group, machine_type));
    }
}

impl Site<'_> {
    /// `PART.CLUSTER`.
    fn named(&self, part: impl std::fmt::Display) -> String {
        format!("{part}.{}", self.cluster.name)
    }

    fn arn(&self, service: &str, resource: &str) -> String {
        let [partition, region, account] =
            ["partition", "region", "account"].map(|it| self.place.text(it).unwrap_or_default());
        let region = if service == "iam" { "" } else { region };
        format!("arn:{partition}:{service}:{region}:{account}:{resource}")
    }

    fn cluster_tag(&self) -> String {
        format!("kubernetes.io/cluster/{}", self.cluster.name)
    }

    fn is_tagged(&self, tags: &Tags) -> bool {
        matches!(self.by_tags(tags), Evidence::Proof(_))
    }

    /// For something that has kOps's name for it.
    fn by_tags(&self, tags: &Tags) -> Evidence {
        let owners = tags.iter().filter(|(_, value)| *value == "owned");
        let owners = owners.filter_map(|(key, _)| key.strip_prefix("kubernetes.io/cluster/"));
        // Before the newer tag there was only this one.
        let owners: Vec<_> =
            owners.chain(tags.get("KubernetesCluster").map(String::as_str)).collect();
        let is_ours = |owner: &&str| *owner == *self.cluster.name;
        match owners.iter().find(|owner| !is_ours(owner)) {
            _ if tags.get(&self.cluster_tag()).is_some_and(|value| value == "shared") => {
                Evidence::Against("kOps tagged it as shared".to_owned())
            }
            Some(other) if owners.iter().any(is_ours) => {
                Evidence::Likely(format!("it is tagged as this cluster's, and as {other}'s too"))
            }
            Some(other) => Evidence::Against(format!("it is tagged as the cluster {other}'s")),
            None => named_and(!owners.is_empty(), "it is tagged as this cluster's"),
        }
    }

    /// As [`by_tags`](Self::by_tags), for something that has been read.
    fn evidence(&self, found: &Sighted) -> Evidence {
        let tags = found.live.fields.get("tags").and_then(Value::as_map);
        let tags = tags.into_iter().flat_map(|tags| tags.iter());
        self.by_tags(
            &tags.filter_map(|(key, it)| Some((key.clone(), it.as_text()?.into()))).collect(),
        )
    }
}
