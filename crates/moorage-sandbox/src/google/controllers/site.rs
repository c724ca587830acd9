//! What a cluster's controllers know about the place where they run.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Part;
use crate::document::Document;
use crate::google::cloud::Cloud;
use crate::google::compute::{firewall, link};
use crate::google::container::machines::{self, Machine};
use crate::google::container::{self, marks};
use crate::google::{geography, id, token};

pub struct Site {
    /// The cluster's id, as a resource.
    pub id: String,
    pub cluster: Value,
    /// The `id` in the cluster's body when it was created.
    pub unique: String,
    /// The uid of the namespace `kube-system`.
    pub system_uid: String,
    pub machines: Vec<Machine>,
    pub(super) network: String,
    pub(super) subnetwork: String,
}

impl Site {
    pub fn of(cloud: &Cloud, id: &str, system_uid: &str) -> Option<Self> {
        let unique = cloud.control_planes.get(id)?.unique.clone();
        let cluster = container::identified(id, &*cloud.get(id)?);
        let [network, subnetwork] = container::networks_of(id, &cluster);
        let machines = machines::of_cluster(cloud, id, &cluster);
        let (id, system_uid) = (id.to_owned(), system_uid.to_owned());
        Some(Self { id, cluster, unique, system_uid, machines, network, subnetwork })
    }

    /// What the ConfigMap `kube-system/ingress-uid` holds.
    pub fn ingress_uid(&self) -> String {
        token::hex(&format!("{} ingress", self.unique))[..16].to_owned()
    }

    pub fn project(&self) -> &str {
        id::project(&self.id)
    }

    pub fn region(&self) -> &str {
        geography::region_of(id::place(&self.id))
    }

    pub fn zones(&self) -> BTreeSet<&str> {
        let holders = self.cluster.items("nodePools").iter().chain([&self.cluster]);
        holders.flat_map(|holder| holder.texts("locations")).collect()
    }

    pub(super) fn global(&self, collection: &str, name: &str) -> String {
        format!("projects/{}/global/{collection}/{name}", self.project())
    }

    pub(super) fn regional(&self, collection: &str, name: &str) -> String {
        format!("projects/{}/regions/{}/{collection}/{name}", self.project(), self.region())
    }

    pub(super) fn zonal(&self, zone: &str, collection: &str, name: &str) -> String {
        format!("projects/{}/zones/{zone}/{collection}/{name}", self.project())
    }

    /// A rule that lets traffic reach the nodes. It lives in the network's project.
    pub(super) fn firewall(&self, name: &str, mut rule: Value) -> Part {
        rule.set("network", link(&self.network));
        rule.set("targetTags", [marks::node_tag(&self.cluster)]);
        firewall::fill_defaults(&mut rule);
        Part::new(format!("{}/firewalls/{name}", id::scope(&self.network)), rule)
    }

    /// The unmanaged group of all nodes in each zone, which load balancers share.
    pub(super) fn instance_groups(&self) -> Vec<Part> {
        let name = format!("k8s-ig--{}", self.ingress_uid());
        self.in_each_zone("instanceGroups", &name, |zone| json!({ "size": self.size_of(zone) }))
    }

    pub(super) fn size_of(&self, zone: &str) -> usize {
        self.machines.iter().filter(|machine| machine.zone() == zone).count()
    }

    pub(super) fn in_each_zone(
        &self,
        collection: &str,
        name: &str,
        body: impl Fn(&str) -> Value,
    ) -> Vec<Part> {
        let group = |zone| {
            let mut body = body(zone);
            body.set("network", link(&self.network));
            body.set("subnetwork", link(&self.subnetwork));
            Part::new(self.zonal(zone, collection, name), body)
        };
        self.zones().into_iter().map(group).collect()
    }
}
