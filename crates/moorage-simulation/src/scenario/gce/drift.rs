//! What people and autoscalers do to the cluster's own resources.

use http::Method;
use serde_json::{Value, json};

use super::{Gce, POLICY};
use crate::{
    backstage::Backstage,
    dice::Dice,
    inventory::Inventory,
    scenario::{Scenario, Step, kops::Change},
};

const CHANGES: [Change; 9] = [
    ("firewall ssh", "opens", |rule| rule["sourceRanges"] = json!(["203.0.113.0/24"])),
    ("firewall", "disables", |rule| rule["disabled"] = json!(true)),
    ("firewall", "retargets", |rule| rule["targetTags"] = json!(["elsewhere"])),
    ("subnetwork", "switches Google access of", |subnetwork| {
        subnetwork["privateIpGoogleAccess"] = json!(subnetwork["privateIpGoogleAccess"] != true);
    }),
    ("disk", "unlabels", |disk| disk["labels"] = json!({})),
    ("address", "unlabels", |address| address["labels"] = json!({"by": "hand"})),
    ("backend_service", "empties", |service| service["backends"] = json!([])),
    ("health_check", "changes the port of", |check| check["tcpHealthCheck"]["port"] = json!(80)),
    ("router", "takes the NAT off", |router| router["nats"] = json!([])),
];

/// The starts of the roles of what nothing else holds.
const DELETABLE: [&str; 5] =
    ["firewall", "forwarding_rule", "router", "record_set", "instance_group_manager nodes"];

impl Gce {
    pub(super) async fn drift(
        &mut self,
        cloud: &Backstage,
        inventory: &Inventory,
        dice: &mut Dice,
    ) -> Option<Step> {
        let cast = self.cast(inventory);
        let what = match dice.below(10) {
            0..=3 => cast.tamper(cloud, &CHANGES, dice)?,
            4..=6 => {
                let (role, resource) = cast.pick(dice.pick(&DELETABLE), dice)?;
                let api = if role.starts_with("record_set") { "dns" } else { "compute" };
                let path = format!("{api}/v1/{}", resource.id);
                cloud.google(Method::DELETE, &path, Value::Null).await;
                if let Some(group) = resource.body["baseInstanceName"].as_str() {
                    self.cluster.fleet.resize(group);
                }
                format!("someone deletes {role}")
            }
            7..=8 => {
                let (role, manager) = cast.pick("instance_group_manager nodes", dice)?;
                let size = dice.within(0..=4);
                let path = format!("compute/v1/{}/resize?size={size}", manager.id);
                cloud.google(Method::POST, &path, json!({})).await;
                self.cluster.fleet.resize(manager.body["baseInstanceName"].as_str()?);
                format!("an autoscaler resizes {role} to {size}")
            }
            _ => {
                cloud.put(POLICY, self.others_share(inventory.get(POLICY)?)?);
                "someone revokes the control plane's roles".to_owned()
            }
        };
        Some(Step::new(what))
    }
}
