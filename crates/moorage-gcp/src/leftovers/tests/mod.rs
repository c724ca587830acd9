//! Two clusters in one network, `lab` and `lab-2`, each with a Service and an Ingress `web`.

mod doubts;
mod evidence;
mod holds;

use moorage_core::{
    Address, ConnectionName, Estate, Json, KindName, ResourceId, ServerId, Sighting,
};
use serde_json::json;

use super::{identity, listing::Item, sighting, sort::Sort};

struct Cluster {
    name: &'static str,
    id: &'static str,
    label: &'static str,
    service_uid: &'static str,
    balancer: &'static str,
    ingress_uid: &'static str,
    kube_system_uid: &'static str,
    kube_system_hash: &'static str,
    node_uid: &'static str,
}

const LAB: Cluster = Cluster {
    name: "lab",
    id: "d0f631ca1ddba8db3bcfcb9e057cdc98d0379f1bee00e75a545147a27dadd982",
    label: "2d3ddsq53ounwo6pzopak7g4tdidphy35yaoowsukfd2e7nn3gba",
    service_uid: "3f9d2c10-77aa-4b1e-8c55-0123456789ab",
    balancer: "a3f9d2c1077aa4b1e8c550123456789a",
    ingress_uid: "5be1c0de12345678",
    kube_system_uid: "0c1f6e52-9a41-4d0b-b7a3-5e8f2d6c7a10",
    kube_system_hash: "bbcuqj12",
    node_uid: "11111111-2222-4333-8444-555555555555",
};

const NEIGHBOUR: Cluster = Cluster {
    name: "lab-2",
    id: "9c0abe51c6e6655d81de2d044d4fb194931f058c0426c67c7285d8f5657ed64a",
    label: "tqfl4uog4zsv3ao6fuce2t5rssjr6bmmaqtmm7dsqxmpkzl62zfa",
    service_uid: "3f9d2c10-77aa-4b1e-8c55-ba9876543210",
    balancer: "a3f9d2c1077aa4b1e8c55ba987654321",
    ingress_uid: "5be1c0df12345678",
    kube_system_uid: "7d2a9b34-1c58-4e6f-a0b9-3c4d5e6f7a81",
    kube_system_hash: "h4w4hba8",
    node_uid: "66666666-7777-4888-9999-000000000000",
};

impl Cluster {
    fn prefix(&self) -> String {
        format!("gke-{}-{}", self.name, &self.id[..8])
    }

    fn tag(&self) -> String {
        format!("{}-node", self.prefix())
    }

    /// What is known of it if its API never answered.
    fn by_id_alone(&self) -> Estate {
        Estate {
            address: Address::new(self.name),
            kind: KindName::new("gcp.container.cluster"),
            id: ResourceId::new(format!("projects/p/locations/r-a/clusters/{}", self.name)),
            connection: ConnectionName::new("google"),
            traits: identity::of_cluster("r-a", self.name, &ServerId::new(self.id)),
        }
    }

    fn as_visited(&self) -> Estate {
        let mut estate = self.by_id_alone();
        let identities = &mut estate.traits.identities;
        identities.extend([identity::service(self.service_uid), identity::node(self.node_uid)]);
        identities.extend(identity::ingress_uid(self.ingress_uid));
        identities.extend(identity::kube_system(self.kube_system_uid));
        estate
    }
}

fn item(sort: Sort, name: &str, mut body: Json) -> Item {
    let place = match sort {
        Sort::Cluster => "projects/p/locations/r-a",
        Sort::Disk | Sort::Instance | Sort::InstanceGroup => "projects/p/zones/r-a",
        _ if sort.is_global() => "projects/p/global",
        _ => "projects/p/regions/r",
    };
    body["name"] = name.into();
    if body.get("id").is_none() {
        body["id"] = json!("1");
    }
    Item::new(sort, place, body).unwrap()
}

fn sighting_of_last(items: &[Item]) -> Sighting {
    sighting::of_all(items).pop().unwrap()
}
