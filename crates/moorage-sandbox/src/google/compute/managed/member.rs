//! One member's instance: making it, taking it down, and what is preserved in between.

use serde_json::{Value, json};

use super::roster::Member;
use crate::clock;
use crate::document::{Document, entries};
use crate::google::cloud::{Change, Cloud};
use crate::google::compute::address::ADDRESSES;
use crate::google::compute::collection::Draft;
use crate::google::compute::instance::INSTANCES;
use crate::google::compute::write::admitted;
use crate::google::compute::{errors, link, made, template};
use crate::google::error::Result;
use crate::google::{geography, id, projects, token};

const ADDRESS_KINDS: [&str; 2] = ["internalIPs", "externalIPs"];

/// A member's place in its group.
pub struct Seat<'a> {
    /// The instance's id.
    pub id: &'a str,
    /// The `preservedState` of the group's stateful policy.
    pub policy: &'a Value,
}

impl Seat<'_> {
    pub fn make(
        &self,
        cloud: &mut Cloud,
        manager_id: &str,
        manager: &Value,
        member: &Member,
    ) -> Result<()> {
        let template_id = id::from_link(member.version.text("instanceTemplate"));
        let template = cloud.get(template_id).ok_or_else(|| errors::not_found(template_id))?;
        let mut body = template::instantiate(&template, id::scope(self.id));
        let shared = manager.at("allInstancesConfig.properties");
        for (key, value) in entries(&shared["labels"]) {
            body.set(&format!("labels.{key}"), value.clone());
        }
        let numbered = |id: &str| {
            let project = id::project(id);
            id.replacen(
                &format!("/{project}/"),
                &format!("/{}/", projects::number(cloud, project)),
                1,
            )
        };
        set_metadata(&mut body, &shared["metadata"]);
        set_metadata(
            &mut body,
            &json!({ "created-by": numbered(manager_id), "instance-template": numbered(template_id) }),
        );
        for disk in body.items_mut("disks") {
            if self.policy["disks"].get(disk.text("deviceName")).is_some() {
                disk.set("autoDelete", false);
            }
        }
        preserve(&mut body, &self.kept_by_policy(cloud));
        preserve(&mut body, member.config.as_ref().unwrap_or(&Value::Null));
        self.store(cloud, made(self.id, body, &token::time(clock::now())))
    }

    /// Brings a running instance from the config that it has to the one that it should have.
    pub fn refresh(&self, cloud: &mut Cloud, member: &Member) -> Result<()> {
        let Some(mut body) = cloud.get(self.id).map(|body| body.into_owned()) else {
            return Ok(());
        };
        let old = member.applied.clone().unwrap_or_default();
        retain(&mut body, "disks", |disk| {
            disk.flag("boot") || old["disks"].get(disk.text("deviceName")).is_none()
        });
        retain(&mut body, "metadata.items", |item| old["metadata"].get(item.text("key")).is_none());
        preserve(&mut body, member.config.as_ref().unwrap_or(&Value::Null));
        self.store(cloud, body)
    }

    fn store(&self, cloud: &mut Cloud, body: Value) -> Result<()> {
        let Draft { body, mut parts, .. } = admitted(cloud, &INSTANCES, Draft::new(self.id, body))?;
        parts.push(Change::put(self.id, body));
        cloud.apply(parts);
        Ok(())
    }

    /// Removes the instance, and keeps all that is preserved for the next one.
    pub fn take_down(&self, cloud: &mut Cloud, member: &Member) {
        let kept = self.preserved(cloud, member);
        let mut going = (INSTANCES.parts)(cloud, self.id);
        going.retain(|disk| !kept.iter().any(|(id, _)| id == disk));
        if cloud.get(self.id).is_some() {
            going.push(self.id.to_owned());
        }
        cloud.apply(going.iter().map(|id| Change::remove(id)).collect());
    }

    /// Removes the instance for good, with what was preserved only for as long as it lived.
    pub fn delete(&self, cloud: &mut Cloud, member: &Member) {
        let going = self.preserved(cloud, member).into_iter().filter(|&(_, goes)| goes);
        self.take_down(cloud, member);
        cloud.apply(going.map(|(id, _)| Change::remove(&id)).collect());
    }

    pub fn abandon(&self, cloud: &mut Cloud) {
        if let Some(mut body) = cloud.get(self.id).map(|body| body.into_owned()) {
            retain(&mut body, "metadata.items", |item| item["key"] != "created-by");
            cloud.apply(vec![Change::put(self.id, body)]);
        }
    }

    /// The ids of the disks and addresses that are preserved, and whether each goes with the member.
    fn preserved(&self, cloud: &Cloud, member: &Member) -> Vec<(String, bool)> {
        let (policy, config) =
            (self.kept_by_policy(cloud), member.applied.clone().unwrap_or_default());
        let mut found = Vec::new();
        for kind in ["disks"].into_iter().chain(ADDRESS_KINDS) {
            let by_policy =
                entries(&policy[kind]).filter(|(key, _)| config[kind].get(key).is_none());
            for (_, entry) in by_policy.chain(entries(&config[kind])) {
                let link = entry.given("source").or(entry.given("ipAddress.address"));
                let goes = entry["autoDelete"] == "ON_PERMANENT_INSTANCE_DELETION";
                found.extend(link.map(|link| (id::from_link(link).to_owned(), goes)));
            }
        }
        found
    }

    /// The `PreservedState` that the stateful policy comes to for this instance.
    pub fn kept_by_policy(&self, cloud: &Cloud) -> Value {
        let mut state = Value::Null;
        let auto_delete = |rule: &Value| rule.given("autoDelete").unwrap_or("NEVER").to_owned();
        let instance = cloud.get(self.id).unwrap_or_default();
        for disk in instance.items("disks") {
            let device = disk.text("deviceName");
            if let Some(rule) = self.policy["disks"].get(device) {
                state["disks"][device] = json!({ "autoDelete": auto_delete(rule), "mode": disk["mode"], "source": disk["source"] });
            }
        }
        for kind in ADDRESS_KINDS {
            for (nic, rule) in entries(&self.policy[kind]) {
                let id = self.reservation(kind, nic);
                if cloud.get(&id).is_some() {
                    state[kind][nic] = json!({ "autoDelete": auto_delete(rule), "ipAddress": { "address": link(&id) } });
                }
            }
        }
        state
    }

    /// Reserves the instance's addresses that the stateful policy preserves, unless they are already.
    pub fn reserve_addresses(&self, cloud: &mut Cloud) {
        let instance = cloud.get(self.id).unwrap_or_default().into_owned();
        for nic in instance.items("networkInterfaces") {
            let internal = json!({ "address": nic["networkIP"], "addressType": "INTERNAL", "subnetwork": nic["subnetwork"] });
            let external = json!({ "address": nic["accessConfigs"][0]["natIP"] });
            for (kind, body) in ADDRESS_KINDS.into_iter().zip([internal, external]) {
                let id = self.reservation(kind, nic.text("name"));
                if self.policy[kind].get(nic.text("name")).is_some()
                    && body.has("address")
                    && cloud.get(&id).is_none()
                    && let Ok(Draft { body, .. }) =
                        admitted(cloud, &ADDRESSES, Draft::new(&id, body))
                {
                    let body = made(&id, body, instance.text("creationTimestamp"));
                    cloud.apply(vec![Change::put(&id, body)]);
                }
            }
        }
    }

    fn reservation(&self, kind: &str, nic: &str) -> String {
        let (project, region) = (id::project(self.id), geography::region_of(id::place(self.id)));
        let name: String = id::name(self.id).chars().take(54).collect();
        let hash = token::hex(&format!("{} {kind} {nic}", self.id));
        format!("projects/{project}/regions/{region}/addresses/{name}-{}", &hash[..8])
    }
}

/// Gives a request for an instance the disks, addresses and metadata of a `PreservedState`.
fn preserve(body: &mut Value, state: &Value) {
    set_metadata(body, &state["metadata"]);
    let mut disks = body.items("disks").to_vec();
    for (device, kept) in entries(&state["disks"]) {
        let mut disk =
            json!({ "deviceName": device, "mode": kept["mode"], "source": kept["source"] });
        match disks.iter_mut().find(|other| other["deviceName"] == *device) {
            Some(other) => {
                disk.set("boot", other.flag("boot"));
                *other = disk;
            }
            None => disks.push(disk),
        }
    }
    body.set_items("disks", disks);
    for nic in body.items_mut("networkInterfaces") {
        let [internal, external] = ADDRESS_KINDS.map(|kind| {
            let kept = &state[kind][nic.text("name")];
            kept.given("ipAddress.address").or(kept.given("ipAddress.literal"))
        });
        if internal.is_some() {
            nic.set("networkIP", internal);
        }
        if external.is_some() {
            nic.fill("accessConfigs", json!([{}]));
            nic.items_mut("accessConfigs")
                .iter_mut()
                .for_each(|config| config.set("natIP", external));
        }
    }
}

fn set_metadata(body: &mut Value, metadata: &Value) {
    for (key, value) in entries(metadata) {
        retain(body, "metadata.items", |item| item["key"] != *key);
        body.push("metadata.items", json!({ "key": key, "value": value }));
    }
}

fn retain(body: &mut Value, path: &str, keep: impl Fn(&Value) -> bool) {
    body.set_items(path, body.items(path).iter().filter(|item| keep(item)).cloned().collect());
}
