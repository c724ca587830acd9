//! A cluster's machines. They follow from the size of its groups, and are never stored.

use std::net::Ipv4Addr;

use serde_json::{Value, json};

use super::{groups, marks, networks_of};
use crate::document::{Document, entries};
use crate::google::cloud::Cloud;
use crate::google::compute::{link, managed};
use crate::google::{id, ranges, token};

/// GKE's limit on a pool's nodes in one zone.
const MOST_IN_A_GROUP: i64 = 1000;

#[derive(Clone)]
pub struct Machine {
    /// The instance's id.
    pub id: String,
    /// The index of its pool in the cluster's `nodePools`.
    pub pool: usize,
    pub address: Ipv4Addr,
    manager: String,
}

impl Machine {
    pub fn name(&self) -> &str {
        id::name(&self.id)
    }

    pub fn zone(&self) -> &str {
        id::place(&self.id)
    }
}

pub fn of_cluster(cloud: &Cloud, id: &str, cluster: &Value) -> Vec<Machine> {
    let subnetwork = cloud.get(&networks_of(id, cluster)[1]);
    let range = subnetwork.and_then(|body| ranges::parse(body.text("ipCidrRange")));
    // Reserved addresses are given out from the bottom of the range, so machines keep to the top.
    let (top, room) = range.map_or((u32::from_be_bytes([10, 0, 255, 255]), 1 << 15), |range| {
        (range.broadcast().into(), (u32::from(range.hostmask()) / 2).max(1))
    });
    let mut machines = Vec::new();
    for (pool, body) in cluster.items("nodePools").iter().enumerate() {
        for (manager, group) in groups::ids(body).filter_map(|id| Some((id, cloud.get(id)?))) {
            let Some(base) = group.given("baseInstanceName") else { continue };
            let seed = token::number(manager) >> 32;
            for ordinal in 0..group.integer("targetSize").clamp(0, MOST_IN_A_GROUP).unsigned_abs() {
                let offset = u32::try_from((seed + ordinal) % u64::from(room)).unwrap_or_default();
                machines.push(Machine {
                    id: format!(
                        "{}/instances/{base}-{}",
                        id::scope(manager),
                        suffix(seed, ordinal)
                    ),
                    pool,
                    address: top.saturating_sub(offset + 2).into(),
                    manager: manager.to_owned(),
                });
            }
        }
    }
    machines
}

/// Four characters that look random. The stride is coprime to 36, so no two of a group are alike.
fn suffix(seed: u64, ordinal: u64) -> String {
    let number = seed + ordinal * 999_983;
    (0..4)
        .filter_map(|place| char::from_digit((number / 36_u64.pow(place) % 36) as u32, 36))
        .collect()
}

fn clusters<'a>(
    cloud: &'a Cloud,
    project: &str,
) -> impl Iterator<Item = (String, Value)> + use<'a> {
    let clusters = cloud.list_stored(&format!("projects/{project}/locations"), "clusters");
    clusters.into_iter().map(|(id, body)| (id.clone(), super::cluster::identified(&id, &body)))
}

/// The instances of all clusters in a project.
pub fn instances(cloud: &Cloud, project: &str) -> Vec<(String, Value)> {
    let of = |(id, cluster): (String, Value)| {
        let machines = of_cluster(cloud, &id, &cluster).into_iter();
        machines.map(move |machine| (machine.id.clone(), instance(&id, &cluster, &machine)))
    };
    clusters(cloud, project).flat_map(of).collect()
}

fn instance(id: &str, cluster: &Value, machine: &Machine) -> Value {
    let (pool, [network, subnetwork]) =
        (&cluster["nodePools"][machine.pool], networks_of(id, cluster));
    let mut labels = marks::labels(id, cluster);
    labels["goog-gke-node"] = "".into();
    labels["goog-k8s-node-pool-name"] = pool["name"].clone();
    for (key, value) in entries(pool.at("config.resourceLabels")) {
        labels[key] = value.clone();
    }
    let metadata = [
        ("cluster-location", id::place(id)),
        ("cluster-name", id::name(id)),
        ("cluster-uid", cluster.text("id")),
        ("created-by", &machine.manager),
    ];
    let machine_type = pool.text("config.machineType");
    let tag = marks::node_tag(cluster);
    json!({
        "creationTimestamp": cluster["createTime"],
        "labels": labels,
        "machineType": link(&format!("{}/machineTypes/{machine_type}", id::scope(&machine.id))),
        "metadata": {
            "kind": "compute#metadata",
            "items": metadata.map(|(key, value)| json!({ "key": key, "value": value })),
        },
        "networkInterfaces": [{
            "name": "nic0",
            "network": link(&network),
            "networkIP": machine.address.to_string(),
            "subnetwork": link(&subnetwork),
        }],
        "status": "RUNNING",
        "tags": { "items": ([pool.texts("config.tags"), vec![&tag]].concat()) },
    })
}

/// The instance group that each manager of a project's pools fills.
pub fn instance_groups(cloud: &Cloud, project: &str) -> Vec<(String, Value)> {
    let mut found = Vec::new();
    for (id, cluster) in clusters(cloud, project) {
        let [network, subnetwork] = networks_of(&id, &cluster);
        let managers = cluster.items("nodePools").iter().flat_map(groups::ids);
        for manager in managers.filter_map(|id| cloud.get(id)) {
            let Some(group) = manager.given("instanceGroup").map(id::from_link) else { continue };
            let body = json!({
                "creationTimestamp": manager["creationTimestamp"],
                "description": managed::group_description(id::name(group)),
                "network": link(&network),
                "size": manager.integer("targetSize"),
                "subnetwork": link(&subnetwork),
            });
            found.push((group.to_owned(), body));
        }
    }
    found
}
