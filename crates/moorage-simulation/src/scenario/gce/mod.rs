//! A kOps cluster on GCE.

mod controllers;
mod drift;
mod neighbours;
mod oracle;

use std::collections::{BTreeMap, BTreeSet};

use async_trait::async_trait;
use http::Method;
use serde_json::{Value, json};

use super::{
    Files, Scenario, Step,
    kops::{Cast, Cloud, Cluster, Loss, ZONES, items, making, text},
};
use crate::{
    backstage::Backstage,
    dice::Dice,
    inventory::{Inventory, Resource},
};

pub(super) const PROJECT: &str = "acme-prod";
pub(super) const SHARED_NETWORK: &str = "company-net";
pub(super) const SHARED_SUBNETWORK: &str = "company-west";

const POLICY: &str = "projects/acme-prod/iamPolicy";
const REGION: &str = "regions/europe-west4";

pub fn generate(dice: &mut Dice) -> Box<dyn Scenario> {
    let cluster = Cluster::generate(Cloud::Gce, dice);
    let (others, grantees, with_spent_templates) = Default::default();
    Box::new(Gce { cluster, others, grantees, with_spent_templates, serial: 0 })
}

struct Gce {
    cluster: Cluster,
    /// The ids of all that moorage did not make for the cluster.
    others: BTreeSet<String>,
    /// Those who had a role in the project at the start.
    grantees: BTreeSet<String>,
    /// The groups that the last finished apply left with a template that nothing uses.
    with_spent_templates: BTreeSet<String>,
    /// Sets apart the names of what meddling makes.
    serial: u32,
}

#[async_trait(?Send)]
impl Scenario for Gce {
    fn files(&self) -> Files {
        self.cluster.files()
    }

    async fn surround(&mut self, cloud: &Backstage, dice: &mut Dice) -> Vec<Files> {
        neighbours::lay_ground(cloud, &self.cluster).await;
        neighbours::plant_look_alikes(cloud, &self.cluster, dice).await;
        Vec::from_iter(dice.chance(35).then(|| self.cluster.neighbour(dice).files()))
    }

    fn note_start(&mut self, start: &Inventory) {
        self.others = start.iter().map(|resource| resource.id.clone()).collect();
        let bindings = start.get(POLICY).map_or(&[][..], |it| items(&it.body["bindings"]));
        let members = bindings.iter().flat_map(|binding| items(&binding["members"]));
        self.grantees = members.map(|member| text(member).to_owned()).collect();
    }

    fn note_applied(&mut self, now: &Inventory) {
        let musters = oracle::musters(self, now);
        self.cluster.fleet.start_from(musters);
        self.with_spent_templates = oracle::with_spent_templates(self, now);
    }

    /// Compute Engine chooses the machines that a shrinking group loses, so no plan can know that
    /// it takes the last one of a template.
    fn is_due_later(&self, change: &str) -> bool {
        let mut groups = self.with_spent_templates.iter();
        groups.any(|group| change.starts_with(&format!("delete group[{group:?}].template[")))
    }

    fn edit(&mut self, dice: &mut Dice) -> Step {
        let (what, losses) = self.cluster.edit(dice);
        let name = self.cluster.dashed_name();
        Step::new(what).ending(move |resource| {
            let role = role(resource, &name).unwrap_or_default();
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
        let is_own = !self.others.contains(&resource.id);
        role(resource, &self.cluster.dashed_name()).filter(|_| is_own)
    }

    /// The oracle holds each group to its machines and templates. A policy is listed only while it
    /// has an entry.
    fn is_transient(&self, resource: &Resource) -> bool {
        let group = group_of(&resource.body);
        let is_a_workers = !group.is_empty() && !group.starts_with("control-");
        is_a_workers || ["instance_template", "policy"].contains(&sort(resource))
    }

    fn unmet(&self, inventory: &Inventory) -> Vec<String> {
        oracle::unmet(self, inventory)
    }

    fn misordered(&self, before: &Inventory, after: &Inventory) -> Option<String> {
        let has = |inventory: &Inventory, group: &str| {
            let cast = self.cast(inventory);
            ZONES.iter().any(|zone| cast.get(&manager(group, *zone)).is_some())
        };
        self.cluster.left_too_soon(|group| has(before, group), |group| has(after, group))
    }

    fn others_share(&self, resource: &Resource) -> Option<Value> {
        if resource.id != POLICY {
            return (sort(resource) == "managed_zone").then(|| resource.body.clone());
        }
        let mut members = BTreeMap::<_, BTreeSet<_>>::new();
        for (role, member) in grants(&resource.body).filter(|it| self.grantees.contains(it.1)) {
            members.entry(role).or_default().insert(member);
        }
        let binding = |(role, members)| json!({"role": role, "members": members});
        Some(json!({"bindings": Vec::from_iter(members.into_iter().map(binding))}))
    }
}

impl Gce {
    fn own<'a>(&self, all: &'a Inventory, kind: &str) -> impl Iterator<Item = &'a Resource> {
        all.of_kind(kind).filter(|resource| !self.others.contains(&resource.id))
    }

    fn cast<'a>(&self, inventory: &'a Inventory) -> Cast<'a> {
        let name = self.cluster.dashed_name();
        Cast::of(inventory, &self.others, |resource| role(resource, &name))
    }
}

/// The end of its kind, such as `firewall`.
fn sort(resource: &Resource) -> &str {
    resource.kind.rsplit('.').next().unwrap_or_default()
}

/// Its sort, and its name as far as the cluster's: `firewall node-to-node`.
fn role(resource: &Resource, dashed_name: &str) -> Option<String> {
    let (sort, name) = (sort(resource), resource.name());
    let thing = match sort {
        "instance" | "instance_template" | "policy" => return None,
        "disk" if !name.contains("-etcd-") => return None,
        "network" => return Some(sort.to_owned()),
        "service_account" => text(&resource.body["displayName"]),
        "record_set" => text(&resource.body["name"]),
        _ => name.split_once(&format!("-{dashed_name}")).map_or(name, |(thing, _)| thing),
    };
    Some(match thing.split_once('-') {
        Some((zone, group)) if sort.starts_with("instance_group") => {
            format!("{sort} {group} in {zone}")
        }
        _ => format!("{sort} {thing}"),
    })
}

fn manager(group: &str, zone: char) -> String {
    format!("instance_group_manager {group} in {zone}")
}

fn gives_up(loss: &Loss, role: &str) -> bool {
    let (sort, thing) = role.split_once(' ').unwrap_or_default();
    let is_group = sort.starts_with("instance_group");
    let is_rule_of = |words: &[&str]| sort == "firewall" && words.iter().any(|w| thing.contains(w));
    match loss {
        Loss::Group(name) => is_group && thing.starts_with(&format!("{name} in ")),
        Loss::Zone { group, zone } => is_group && thing == format!("{group} in {zone}"),
        Loss::Bastion => thing.contains("bastion"),
        Loss::Access => is_rule_of(&["external-to", "https-api", "master-https"]),
        Loss::Balancer => {
            ["forwarding_rule", "backend_service", "health_check"].contains(&sort)
                || role.starts_with("address api")
                || is_rule_of(&["https-api", "master-https", "lb-health-checks"])
        }
        Loss::Dns => sort == "record_set" || role.starts_with("forwarding_rule kops-controller"),
        Loss::Topology => sort == "router" || (sort == "address" && thing.ends_with("-external")),
        Loss::Addon(_) | Loss::AddonRoles => false,
    }
}

/// Each role of a policy, with each of its members.
fn grants(policy: &Value) -> impl Iterator<Item = (&str, &str)> {
    items(&policy["bindings"]).iter().flat_map(|binding| {
        items(&binding["members"]).iter().map(|member| (text(&binding["role"]), text(member)))
    })
}

/// An entry of the metadata of a machine, or of a template's properties.
fn metadata<'a>(body: &'a Value, key: &str) -> &'a str {
    let entry = items(&body["metadata"]["items"]).iter().find(|entry| entry["key"] == key);
    entry.map_or("", |entry| text(&entry["value"]))
}

/// The group that a machine, its disk or a template's properties are labelled with.
fn group_of(body: &Value) -> &str {
    text(&body["labels"]["k8s-io-instance-group"])
}

fn last_segment(link: &str) -> &str {
    link.rsplit('/').next().unwrap_or_default()
}

/// Creates something in a collection of Compute Engine as somebody else would. Returns its id.
async fn make(cloud: &Backstage, collection: &str, body: Value) -> String {
    let collection = format!("projects/{PROJECT}/{collection}");
    let id = format!("{collection}/{}", text(&body["name"]));
    cloud.google(Method::POST, &format!("compute/v1/{collection}"), body).await;
    id
}
