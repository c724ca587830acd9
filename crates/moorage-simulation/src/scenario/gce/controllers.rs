//! What the cloud controller and the disk driver make, and nobody deletes.

use serde_json::{Value, json};

use super::{Gce, PROJECT, REGION, make, metadata};
use crate::{
    backstage::Backstage,
    dice::Dice,
    inventory::{Inventory, Resource},
    scenario::kops::text,
};

const SERVICE: &str = r#"{"kubernetes.io/service-name":"default/web"}"#;
const COMPUTE: &str = "https://www.googleapis.com/compute/v1/";

/// The first machine of a cluster's control plane. No controller runs without it.
pub fn member<'a>(inventory: &'a Inventory, cluster: &str) -> Option<&'a Resource> {
    inventory.of_kind("gcp.compute.instance").find(|machine| {
        machine.name().starts_with("control-a")
            && metadata(&machine.body, "cluster-name") == cluster
    })
}

impl Gce {
    /// Has a controller of the cluster called `cluster` make something.
    pub(super) async fn leave(
        &self,
        cloud: &Backstage,
        inventory: &Inventory,
        cluster: &str,
        dice: &mut Dice,
    ) -> Option<String> {
        let (member, serial) = (member(inventory, cluster)?, self.serial);
        let interface = &member.body["networkInterfaces"][0];
        let network = text(&interface["network"]).trim_start_matches(COMPUTE);
        let tags = json!([text(&member.body["tags"]["items"][0]).replace("control-plane", "node")]);
        let made = match dice.below(4) {
            0 => {
                target_pool(cloud, serial, network, &tags).await;
                "an external load balancer"
            }
            1 => {
                internal_balancer(cloud, serial, interface, &tags).await;
                "an internal load balancer"
            }
            2 => {
                route(cloud, &cluster.replace('.', "-"), serial, network, &member.id);
                "a pod route"
            }
            _ => {
                let labels = json!({"moorage-cluster": member.body["labels"]["moorage-cluster"]});
                disk(cloud, &format!("pvc-{serial}"), labels).await;
                "a volume's disk"
            }
        };
        Some(format!("a controller of {cluster} makes {made}"))
    }
}

/// After a Service's uid.
fn balancer_name(serial: u32) -> String {
    format!("a{serial:031x}")
}

async fn admit(cloud: &Backstage, name: &str, network: &str, tags: &Value) {
    let rule = json!({
        "name": format!("k8s-fw-{name}"),
        "description": SERVICE,
        "network": network,
        "allowed": [{"IPProtocol": "tcp"}],
        "targetTags": tags,
    });
    make(cloud, "global/firewalls", rule).await;
}

/// An external load balancer, for the nodes that have `tags`.
pub async fn target_pool(cloud: &Backstage, serial: u32, network: &str, tags: &Value) {
    let name = balancer_name(serial);
    admit(cloud, &name, network, tags).await;
    let pool = json!({"name": name, "description": SERVICE});
    let pool = make(cloud, &format!("{REGION}/targetPools"), pool).await;
    let rule = json!({"name": name, "description": SERVICE, "target": pool, "portRange": "80"});
    make(cloud, &format!("{REGION}/forwardingRules"), rule).await;
}

/// It holds the subnetwork of `interface`.
async fn internal_balancer(cloud: &Backstage, serial: u32, interface: &Value, tags: &Value) {
    let name = balancer_name(serial);
    admit(cloud, &name, text(&interface["network"]), tags).await;
    let check = json!({
        "name": name,
        "description": SERVICE,
        "type": "HTTP",
        "httpHealthCheck": {"port": 30000},
    });
    let service = json!({
        "name": name,
        "description": SERVICE,
        "loadBalancingScheme": "INTERNAL",
        "protocol": "TCP",
        "healthChecks": [make(cloud, "global/healthChecks", check).await],
    });
    let rule = json!({
        "name": name,
        "description": SERVICE,
        "loadBalancingScheme": "INTERNAL",
        "IPProtocol": "TCP",
        "ports": ["80"],
        "network": interface["network"],
        "subnetwork": interface["subnetwork"],
        "backendService": make(cloud, &format!("{REGION}/backendServices"), service).await,
    });
    make(cloud, &format!("{REGION}/forwardingRules"), rule).await;
}

/// It is planted, since its machine may be gone.
pub fn route(cloud: &Backstage, dashed_cluster: &str, serial: u32, network: &str, machine: &str) {
    let name = format!("{dashed_cluster}-{serial:08x}-2222-4333-8444-555555555555");
    let route = json!({
        "name": name,
        "id": serial.to_string(),
        "description": "k8s-node-route",
        "network": format!("{COMPUTE}{network}"),
        "destRange": format!("100.96.{serial}.0/24"),
        "nextHopInstance": format!("{COMPUTE}{machine}"),
    });
    cloud.put(&format!("projects/{PROJECT}/global/routes/{name}"), route);
}

pub async fn disk(cloud: &Backstage, name: &str, labels: Value) {
    let description = json!({
        "kubernetes.io/created-for/pv/name": name,
        "kubernetes.io/created-for/pvc/name": "data",
        "kubernetes.io/created-for/pvc/namespace": "db",
    });
    let description = description.to_string();
    let disk = json!({"name": name, "sizeGb": "10", "description": description, "labels": labels});
    make(cloud, "zones/europe-west4-a/disks", disk).await;
}
