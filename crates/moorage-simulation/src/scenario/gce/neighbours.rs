//! What other teams have in the project, much of it named or labelled as the cluster's things are.

use http::Method;
use serde_json::json;

use super::{
    Gce, POLICY, PROJECT, REGION, SHARED_NETWORK, SHARED_SUBNETWORK, controllers, make, metadata,
};
use crate::{
    backstage::Backstage,
    dice::Dice,
    inventory::Inventory,
    scenario::kops::{Cluster, DOMAIN, Network, text},
};

fn shared_network() -> String {
    format!("projects/{PROJECT}/global/networks/{SHARED_NETWORK}")
}

/// What the manifests may name.
pub async fn lay_ground(cloud: &Backstage, cluster: &Cluster) {
    let network = json!({"name": SHARED_NETWORK, "autoCreateSubnetworks": false});
    let network = make(cloud, "global/networks", network).await;
    if cluster.network == Network::SharedWithSubnets {
        let subnetwork =
            json!({"name": SHARED_SUBNETWORK, "network": network, "ipCidrRange": cluster.range()});
        make(cloud, &format!("{REGION}/subnetworks"), subnetwork).await;
    }

    let zones = format!("dns/v1/projects/{PROJECT}/managedZones");
    let zone = json!({"name": "main", "dnsName": format!("{DOMAIN}."), "description": ""});
    cloud.google(Method::POST, &zones, zone).await;
    let record = json!({
        "name": format!("api.old.shop.{DOMAIN}."),
        "type": "A",
        "ttl": 60,
        "rrdatas": ["192.0.2.1"],
    });
    cloud.google(Method::POST, &format!("{zones}/main/rrsets"), record).await;

    // The control plane is given this role too.
    let grant =
        json!({"role": "roles/compute.securityAdmin", "members": ["group:net@example.com"]});
    cloud.put(POLICY, json!({"bindings": [grant]}));
}

pub async fn plant_look_alikes(cloud: &Backstage, cluster: &Cluster, dice: &mut Dice) {
    let name = cluster.dashed_name();
    if dice.chance(80) {
        backend_service(cloud, &format!("api-old-{name}")).await;
    }
    if dice.chance(50) {
        let service = backend_service(cloud, "billing").await;
        let rule = json!({
            "name": "billing",
            "backendService": service,
            "ports": ["80"],
            "IPProtocol": "TCP",
        });
        make(cloud, &format!("{REGION}/forwardingRules"), rule).await;
    }
    if dice.chance(50) {
        let labels = json!({"k8s-io-cluster-name": name});
        let address = json!({"name": format!("web-{name}"), "labels": labels});
        make(cloud, &format!("{REGION}/addresses"), address).await;
        controllers::disk(cloud, "pvc-of-an-earlier-cluster", labels).await;
    }
    if dice.chance(50) {
        let rule = json!({
            "name": format!("web-{name}"),
            "network": shared_network(),
            "allowed": [{"IPProtocol": "tcp"}],
            "targetTags": [format!("{name}-k8s-io-role-node")],
        });
        make(cloud, "global/firewalls", rule).await;
    }
}

/// One with no backends, and its health check.
async fn backend_service(cloud: &Backstage, name: &str) -> String {
    let check = json!({"name": name, "type": "TCP", "tcpHealthCheck": {"port": 443}});
    let check = make(cloud, &format!("{REGION}/healthChecks"), check).await;
    let service = json!({
        "name": name,
        "loadBalancingScheme": "EXTERNAL",
        "protocol": "TCP",
        "healthChecks": [check],
    });
    make(cloud, &format!("{REGION}/backendServices"), service).await
}

impl Gce {
    /// Makes something that borrows from the living cluster, and is not its.
    pub(super) async fn imitate(
        &self,
        cloud: &Backstage,
        inventory: &Inventory,
        dice: &mut Dice,
    ) -> Option<String> {
        let member = controllers::member(inventory, self.cluster.name)?;
        let (serial, tag) = (self.serial, text(&member.body["tags"]["items"][0]));
        Some(match dice.below(4) {
            0 => {
                let tags = [json!([format!("staging-{tag}")]), json!([tag, "billing"]), json!([])];
                let tags = dice.pick(&tags);
                controllers::target_pool(cloud, serial, &shared_network(), &tags).await;
                format!("another's Service gets a load balancer for the tags {tags}")
            }
            1 => {
                let labels = &member.body["labels"];
                let disk = json!({"name": format!("copy-{serial}"), "labels": labels});
                make(cloud, "zones/europe-west4-a/disks", disk).await;
                "someone makes a disk with the labels of a machine".to_owned()
            }
            2 => {
                let stamp = &self.cast(inventory).get("firewall node-to-node")?.body["description"];
                let rule = json!({
                    "name": format!("node-to-node-{}-{serial}", self.cluster.dashed_name()),
                    "description": stamp,
                    "network": shared_network(),
                    "allowed": [{"IPProtocol": "tcp"}],
                    "targetTags": [tag],
                });
                make(cloud, "global/firewalls", rule).await;
                "someone copies a firewall rule, with its stamp".to_owned()
            }
            _ => {
                let cluster = metadata(&member.body, "cluster-name").replace('.', "-");
                let machine = format!("{}-of-another", member.id);
                controllers::route(cloud, &cluster, serial, &shared_network(), &machine);
                "a cluster of the same name leaves a route".to_owned()
            }
        })
    }
}
