//! A kOps cluster on AWS.

mod api;
mod controllers;
mod drift;
mod neighbours;
mod oracle;

use std::collections::BTreeSet;

use async_trait::async_trait;
use serde_json::Value;

use super::{
    Files, Scenario, Step,
    kops::{Addon, Cast, Cloud, Cluster, Loss, Network, items, making, text},
};
use crate::{
    backstage::Backstage,
    dice::Dice,
    inventory::{Inventory, Request, Resource},
};

pub(super) const SHARED_VPC: &str = "vpc-0000cafe";
pub(super) const VPC_RANGE: &str = "10.30.0.0/16";
pub(super) const DISCOVERY_BUCKET: &str = "acme-discovery";

const ACCOUNT: &str = "123456789012";
const REGION: &str = "eu-west-1";
const HOSTED_ZONE: &str = "arn:aws:route53:::hostedzone/Z0EXAMPLE";

pub fn generate(dice: &mut Dice) -> Box<dyn Scenario> {
    let cluster = Cluster::generate(Cloud::Aws, dice);
    Box::new(Aws { cluster, others: BTreeSet::new(), serial: 0 })
}

struct Aws {
    cluster: Cluster,
    /// The ARNs of all that moorage did not make for the cluster.
    others: BTreeSet<String>,
    /// Sets apart the names of what meddling makes.
    serial: u32,
}

#[async_trait(?Send)]
impl Scenario for Aws {
    fn files(&self) -> Files {
        self.cluster.files()
    }

    async fn surround(&mut self, cloud: &Backstage, dice: &mut Dice) -> Vec<Files> {
        neighbours::lay_ground(cloud, &self.cluster);
        neighbours::plant_look_alikes(cloud, &self.cluster, dice).await;
        Vec::from_iter(dice.chance(25).then(|| self.cluster.neighbour(dice).files()))
    }

    fn note_start(&mut self, start: &Inventory) {
        self.others = start.iter().map(|resource| resource.id.clone()).collect();
    }

    fn note_applied(&mut self, now: &Inventory) {
        let musters = oracle::musters(self, now);
        self.cluster.fleet.start_from(musters);
    }

    fn edit(&mut self, dice: &mut Dice) -> Step {
        let (what, losses) = self.cluster.edit(dice);
        let name = self.cluster.name;
        Step::new(what).ending(move |resource| {
            let role = role(resource, name).unwrap_or_default();
            losses.iter().any(|loss| gives_up(loss, &role))
        })
    }

    async fn meddle(&mut self, cloud: &Backstage, dice: &mut Dice) -> Option<Step> {
        let before = cloud.inventory();
        self.serial += 1;
        let (what, is_foreign) = match dice.below(10) {
            0..=2 => (self.leave(cloud, &before, self.cluster.name, dice).await?, false),
            3 => (self.leave(cloud, &before, self.cluster.neighbour_name, dice).await?, true),
            4 => (self.imitate(cloud, &before, dice).await?, true),
            _ => return self.drift(cloud, &before, dice).await,
        };
        Some(making(what, is_foreign, (&before, &cloud.inventory()), &mut self.others))
    }

    fn role(&self, resource: &Resource) -> Option<String> {
        role(resource, self.cluster.name).filter(|_| !self.others.contains(&resource.id))
    }

    /// The oracle holds each group to its machines.
    fn is_transient(&self, resource: &Resource) -> bool {
        let group = tag(&resource.body, "kops.k8s.io/instancegroup");
        let is_a_workers = group.is_some_and(|group| !group.starts_with("control-"));
        let is_a_services = resource.body["RequesterManaged"] == true;
        is_a_services || (is_a_workers && role(resource, self.cluster.name).is_none())
    }

    fn unmet(&self, inventory: &Inventory) -> Vec<String> {
        oracle::unmet(self, inventory)
    }

    fn misordered(&self, before: &Inventory, after: &Inventory) -> Option<String> {
        let has = |inventory: &Inventory, group: &str| {
            let group = self.cast(inventory).get(&format!("group {group}"));
            group.is_some_and(|group| group.body["Status"] != "Delete in progress")
        };
        self.cluster.left_too_soon(|group| has(before, group), |group| has(after, group))
    }

    fn others_share(&self, resource: &Resource) -> Option<Value> {
        let (name, mut body) = (self.cluster.name, resource.body.clone());
        let mut strip = |list: &str, is_own: &dyn Fn(&Value) -> bool| {
            body[list] = items(&body[list]).iter().filter(|it| !is_own(it)).cloned().collect();
        };
        let is_shared_subnet = self.cluster.network == Network::SharedWithSubnets
            && neighbours::subnets_on_offer(&self.cluster).iter().any(|it| it.1 == resource.id);
        if resource.id == HOSTED_ZONE {
            strip("ResourceRecordSets", &|record| is_record_of(record, name));
        } else if is_shared_subnet {
            strip("Tags", &|tag| !neighbours::SUBNET_TAGS.iter().any(|it| tag["Key"] == it.0));
        } else {
            return None;
        }
        Some(body)
    }

    fn is_aimed_at(&self, write: &Request, resource: &Resource) -> bool {
        let Some((service, action)) = write.action.as_deref().and_then(|it| it.split_once(':'))
        else {
            return false;
        };
        let is_ground = ["vpc", "subnet", "internet_gateway"].contains(&sort(resource));
        let builds = action.starts_with("Create") && action != "CreateTags";
        if resource.id.split(':').nth(2) != Some(service)
            || (is_ground && (builds || action == "ReplaceRoute"))
        {
            return false;
        }
        let mut parameters = write.body.as_object().into_iter().flatten();
        parameters.any(|(key, value)| match text(value) {
            _ if key.ends_with(".Value") => false,
            url if key == "QueueUrl" => url.rsplit('/').next() == Some(resource.name()),
            value => value == resource.id || value == resource.name(),
        })
    }
}

impl Aws {
    fn cast<'a>(&self, inventory: &'a Inventory) -> Cast<'a> {
        Cast::of(inventory, &self.others, |resource| role(resource, self.cluster.name))
    }
}

/// The end of its kind, such as `subnet`.
fn sort(resource: &Resource) -> &str {
    resource.kind.rsplit('.').next().unwrap_or_default()
}

/// A queue has its tags in a map, and an interface has its list under a name of its own.
fn tag<'a>(body: &'a Value, key: &str) -> Option<&'a str> {
    let listed =
        items(body.get("TagSet").unwrap_or(&body["Tags"])).iter().find(|tag| tag["Key"] == key);
    listed.map_or(&body["Tags"][key], |tag| &tag["Value"]).as_str()
}

/// Its sort, and its name without the cluster's: `security_group nodes`.
fn role(resource: &Resource, cluster: &str) -> Option<String> {
    let (sort, body) = (sort(resource), &resource.body);
    if sort == "object" {
        return Some(format!("{sort} {}", resource.name()));
    }
    let name = tag(body, "Name")?.replacen(cluster, "", 1);
    let thing = match sort {
        "instance" => return None,
        "volume" if !name.contains(".etcd-") => return None,
        "network_interface" if !name.contains(".address.") => return None,
        "queue" => "",
        "target_group" => name.split('-').next()?,
        "role" if let Some(account) = tag(body, "service-account.kops.k8s.io/name") => {
            return Some(format!("addon_role {account}"));
        }
        _ => name.trim_matches(['.', '-']),
    };
    Some(format!("{sort} {thing}").trim_end().to_owned())
}

fn is_record_of(record: &Value, cluster: &str) -> bool {
    let is_at = |host| record["Name"] == format!("{host}.{cluster}.");
    record["Type"] == "A" && ["api", "api.internal"].into_iter().any(is_at)
}

/// The addon's own name, and that of its service account.
fn names_of(addon: Addon) -> (&'static str, &'static str) {
    match addon {
        Addon::LoadBalancerController => {
            ("aws-load-balancer-controller", "aws-load-balancer-controller")
        }
        Addon::TerminationHandler => ("node-termination-handler", "aws-node-termination-handler"),
        Addon::Autoscaler => ("cluster-autoscaler", "cluster-autoscaler"),
    }
}

fn gives_up(loss: &Loss, role: &str) -> bool {
    let (sort, thing) = role.split_once(' ').unwrap_or((role, ""));
    match loss {
        Loss::Group(name) => ["group", "launch_template"].contains(&sort) && thing == name,
        Loss::Bastion => thing.starts_with("bastion"),
        Loss::Balancer => ["api", "api-elb"].contains(&thing) || role == "target_group tcp",
        Loss::Topology => {
            ["nat_gateway", "address"].contains(&sort)
                || role.starts_with("subnet utility-")
                || role.starts_with("route_table private-")
        }
        Loss::Addon(addon) => {
            (sort == "addon_role" && thing == names_of(*addon).1)
                || (*addon == Addon::TerminationHandler && ["queue", "rule"].contains(&sort))
        }
        Loss::AddonRoles => ["addon_role", "openid_connect_provider", "object"].contains(&sort),
        Loss::Zone { .. } | Loss::Access | Loss::Dns => false,
    }
}
