//! What other people and the cloud itself do.

use http::Method;
use serde_json::{Value, json};

use super::{
    Gke,
    design::{Design, OPERATORS, PROJECT, Part, REGION, ROLES, SHARED_NETWORK},
    knob::{IDENTITY_SERVICE, Reading},
};
use crate::{
    backstage::Backstage,
    dice::Dice,
    inventory::{Inventory, Resource},
    scenario::{Files, Step},
};

pub const POLICY: &str = "projects/acme-lab/iamPolicy";
pub const GUEST_LABEL: &str = "cost-centre";

/// The role that the operators had before any deployment declared it.
pub const STANDING_ROLE: &str = ROLES[0];

async fn make(cloud: &Backstage, collection: &str, body: Value) -> String {
    let id = format!("{PROJECT}/{collection}/{}", body["name"].as_str().unwrap_or_default());
    cloud.google(Method::POST, &format!("compute/v1/{PROJECT}/{collection}"), body).await;
    id
}

async fn make_firewall(cloud: &Backstage, name: &str, description: &Value) -> String {
    let rule = json!({
        "name": name,
        "description": description,
        "network": format!("{PROJECT}/global/networks/{SHARED_NETWORK}"),
        "allowed": [{"IPProtocol": "icmp"}],
        "sourceRanges": ["10.0.0.0/8"],
    });
    make(cloud, "global/firewalls", rule).await
}

pub async fn surround(cloud: &Backstage, dice: &mut Dice) -> Vec<Files> {
    let network = json!({"name": SHARED_NETWORK, "autoCreateSubnetworks": false});
    make(cloud, "global/networks", network).await;
    make_firewall(cloud, "gke-lab-0a1b2c3d-all", &json!("")).await;
    make_firewall(cloud, "lab-firewall-0", &json!("")).await;
    let check = json!({"name": "k8s-lab", "type": "TCP", "tcpHealthCheck": {"port": 80}});
    let check = make(cloud, "global/healthChecks", check).await;
    let service = json!({
        "name": "a0123456789abcdef0123456789abcde",
        "description": r#"{"kubernetes.io/service-name":"anthos-identity-service/gke-oidc-envoy"}"#,
        "loadBalancingScheme": "INTERNAL",
        "protocol": "TCP",
        "healthChecks": [check],
    });
    make(cloud, &format!("regions/{REGION}/backendServices"), service).await;
    let bindings = json!([{"role": STANDING_ROLE, "members": [OPERATORS, "user:ada@example.com"]}]);
    let path = format!("cloudresourcemanager/v1/{PROJECT}:setIamPolicy");
    cloud.google(Method::POST, &path, json!({"policy": {"bindings": bindings}})).await;

    // Its name extends ours, and so do the names of all that it makes.
    let mut neighbour = Design::generate("lab-two", 40, dice);
    neighbour.grants.retain(|(_, is_for_nodes)| *is_for_nodes);
    neighbour.blocks.retain(|(part, _)| ![Part::Router, Part::Nat].contains(part));
    Vec::from_iter(dice.chance(60).then(|| Files::Terraform(neighbour.text())))
}

impl Gke {
    pub async fn interfere(&mut self, cloud: &Backstage, dice: &mut Dice) -> Option<Step> {
        let now = cloud.inventory();
        match dice.below(12) {
            0..4 => self.drift(cloud, &now, dice),
            4 => {
                let mut pool = self.some(&now, dice, Part::Pool)?.clone();
                pool.body["config"]["metadata"]["serial-port-logging-enable"] = "true".into();
                cloud.put(&pool.id, pool.body);
                Some(Step::new("GKE adds a key to a pool's metadata"))
            }
            5 => {
                let (pool, size) = (self.some(&now, dice, Part::Pool)?, dice.within(1..=3));
                for mut group in groups_of(pool, &now).cloned() {
                    group.body["targetSize"] = size.into();
                    cloud.put(&group.id, group.body);
                }
                Some(Step::new(format!("a pool is scaled to {size}")))
            }
            6 => {
                let mut cluster = self.some(&now, dice, Part::Cluster)?.clone();
                cluster.body["resourceLabels"][GUEST_LABEL] = "finance".into();
                self.labelled = Some(cluster.body["id"].clone());
                cloud.put(&cluster.id, cluster.body);
                Some(Step::new("someone labels the cluster"))
            }
            7..10 => self.delete_by_hand(cloud, &now, dice).await,
            10 => self.take_name(cloud, &now, dice).await,
            _ => {
                let mut policy = now.get(POLICY)?.body.clone();
                let role = format!("roles/custom.r{}", dice.within(0..=u32::MAX));
                let binding = json!({"role": role, "members": ["user:grace@example.com"]});
                policy["bindings"].as_array_mut()?.push(binding);
                let path = format!("cloudresourcemanager/v1/{PROJECT}:setIamPolicy");
                cloud.google(Method::POST, &path, json!({"policy": policy})).await;
                Some(Step::new("someone is given a role in the project"))
            }
        }
    }

    fn some<'a>(&self, now: &'a Inventory, dice: &mut Dice, part: Part) -> Option<&'a Resource> {
        let (_, block) = &self.design.blocks[self.design.choose(dice, |it| it == part)?];
        self.find(now, part, block)
    }

    fn drift(&self, cloud: &Backstage, now: &Inventory, dice: &mut Dice) -> Option<Step> {
        let (part, block) = &self.design.blocks[dice.below(self.design.blocks.len())];
        let (knob, value) = dice.pick(&block.settings);
        let other = dice.other(&value, &knob.choices);
        // The identity service comes with a load balancer, which writing a body would not make.
        let is_fit = !knob.is_immutable && knob.path != IDENTITY_SERVICE && !other.is_null();
        if !is_fit || [Reading::Size, Reading::Entries].contains(&knob.reading) {
            return None;
        }
        let mut resource = self.find(now, *part, block)?.clone();
        *resource.body.pointer_mut(knob.pointer)? = knob.shown(&other);
        cloud.put(&resource.id, resource.body);
        Some(Step::new(format!("{} of {} drifts to {other}", knob.path, block.name)))
    }

    async fn delete_by_hand(
        &self,
        cloud: &Backstage,
        now: &Inventory,
        dice: &mut Dice,
    ) -> Option<Step> {
        let part = dice.pick(&[Part::Cluster, Part::Pool, Part::Firewall, Part::Router]);
        let resource = self.some(now, dice, part)?;
        // Nothing can tell whose leftovers are those of a cluster that no run lived to see.
        if part == Part::Cluster && self.seen_cluster.as_ref() != Some(&resource.body["id"]) {
            return None;
        }
        let api = if [Part::Cluster, Part::Pool].contains(&part) { "container" } else { "compute" };
        cloud.google(Method::DELETE, &format!("{api}/v1/{}", resource.id), Value::Null).await;
        let step = Step::new(format!("someone deletes a {part:?}").to_lowercase());
        Some(if part == Part::Cluster { step.ending(self.design.made_by_cluster()) } else { step })
    }

    /// Ours is deleted, and a copy of it is made under its name. The user gives ours another.
    async fn take_name(
        &mut self,
        cloud: &Backstage,
        now: &Inventory,
        dice: &mut Dice,
    ) -> Option<Step> {
        let index = self.design.choose(dice, |part| part == Part::Firewall)?;
        let rule = self.find(now, Part::Firewall, &self.design.blocks[index].1)?;
        // A stamp is proof for an intent, so only a rule that is known by its id may be copied whole.
        let stamp = match self.seen_rules.contains(&rule.body["id"]) {
            true => rule.body["description"].clone(),
            false => json!(""),
        };
        cloud.google(Method::DELETE, &format!("compute/v1/{}", rule.id), Value::Null).await;
        let fresh = self.design.fresh_name(Part::Firewall);
        let name = std::mem::replace(&mut self.design.blocks[index].1.name, fresh);
        self.design.undo = None;
        let id = make_firewall(cloud, &name, &stamp).await;
        self.taken.push(id.clone());
        Some(
            Step::new(format!("someone makes {name} anew, and ours is renamed")).with_foreign([id]),
        )
    }
}

pub fn groups_of<'a>(pool: &Resource, now: &'a Inventory) -> impl Iterator<Item = &'a Resource> {
    let urls = pool.body["instanceGroupUrls"].as_array().into_iter().flatten();
    urls.filter_map(|url| {
        let url = url.as_str()?;
        now.get(&url[url.find("projects/")?..])
    })
}
