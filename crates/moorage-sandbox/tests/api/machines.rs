use serde_json::{Value, json};

use crate::client::{Answer, Client};
use crate::{NETWORKS, SUBNETWORKS, network, path_of};

const IN_USE: &str = "resourceInUseByAnotherResource";
const TEMPLATES: &str = "compute/v1/projects/p/global/instanceTemplates";
const REGION: &str = "compute/v1/projects/p/regions/europe-west4";
const ZONE: &str = "compute/v1/projects/p/zones/europe-west4-a";
const IMAGE: &str = "projects/debian-cloud/global/images/family/debian-13";

/// Makes a subnetwork with the secondary range `pods`, and the templates `old` and `new`.
fn prepared(client: Client) -> Client {
    client.post(NETWORKS, network("n")).ok();
    let subnetwork = json!({
        "name": "s",
        "network": "global/networks/n",
        "ipCidrRange": "10.0.0.0/24",
        "secondaryIpRanges": [{ "rangeName": "pods", "ipCidrRange": "10.8.0.0/22" }],
    });
    client.post(SUBNETWORKS, subnetwork).ok();
    for name in ["old", "new"] {
        client.post(TEMPLATES, template(name)).ok();
    }
    client
}

fn template(name: &str) -> Value {
    let alias = json!({ "subnetworkRangeName": "pods", "ipCidrRange": "/24" });
    json!({ "name": name, "properties": {
        "machineType": "e2-medium",
        "labels": { "from": name },
        "disks": [{ "boot": true, "autoDelete": true, "initializeParams": { "sourceImage": IMAGE } }],
        "networkInterfaces": [{ "subnetwork": "regions/europe-west4/subnetworks/s", "aliasIpRanges": [alias] }],
    } })
}

fn version(template: &str) -> Value {
    json!({ "instanceTemplate": format!("global/instanceTemplates/{template}") })
}

struct Group<'a> {
    client: &'a Client,
    path: String,
}

impl<'a> Group<'a> {
    fn make(client: &'a Client, name: &str, mut body: Value) -> Self {
        body["name"] = name.into();
        body["versions"] = json!([version("old")]);
        client.post(&format!("{ZONE}/instanceGroupManagers"), body).ok();
        Self { client, path: format!("{ZONE}/instanceGroupManagers/{name}") }
    }

    fn call(&self, verb: &str, body: Value) -> Answer {
        self.client.post(&format!("{}/{verb}", self.path), body)
    }

    fn read(&self) -> Value {
        self.client.get(&self.path).ok()
    }

    fn members(&self) -> Vec<Value> {
        let listed = self.call("listManagedInstances", Value::Null).ok();
        listed["managedInstances"].as_array().cloned().unwrap_or_default()
    }

    fn instances(&self) -> Vec<Value> {
        self.members()
            .iter()
            .map(|member| self.client.get(&path_of(&member["instance"])).ok())
            .collect()
    }

    /// The template that each instance is made from, in order.
    fn origins(&self) -> Vec<String> {
        let origin = |instance: &Value| instance["labels"]["from"].as_str().unwrap().to_owned();
        let mut origins: Vec<_> = self.instances().iter().map(origin).collect();
        origins.sort();
        origins
    }
}

#[test]
fn a_group_makes_instances_with_disks_and_ranges_and_takes_them_along() {
    let client = prepared(Client::start());
    let before = client.resources();
    let group = Group::make(&client, "g", json!({ "targetSize": 2 }));

    let [first, second] = &group.instances()[..] else { panic!() };
    for field in
        ["/networkInterfaces/0/networkIP", "/networkInterfaces/0/aliasIpRanges/0/ipCidrRange"]
    {
        assert_ne!(first.pointer(field), second.pointer(field));
    }
    let disk = client.get(&path_of(&first["disks"][0]["source"])).ok();
    assert_eq!((&disk["users"], &disk["sizeGb"]), (&json!([first["selfLink"]]), &json!("10")));
    assert_eq!(client.get(&format!("{ZONE}/instanceGroups/g")).ok()["size"], 2);
    client.delete(&format!("{TEMPLATES}/old")).refused(400, IN_USE, "instanceGroupManagers/g");
    client.delete(&format!("{ZONE}/instanceGroups/g")).refused(
        400,
        IN_USE,
        "instanceGroupManagers/g",
    );

    group.call("resize?size=1", Value::Null).ok();
    assert_eq!(group.members().len(), 1);
    client.delete(&group.path).ok();
    assert_eq!(client.resources(), before);
}

#[test]
fn a_new_template_reaches_running_instances_only_when_asked_to() {
    let client = prepared(Client::start());
    let group = Group::make(&client, "g", json!({ "targetSize": 2 }));

    group.call("setInstanceTemplate", version("new")).ok();
    assert_eq!(group.origins(), ["old", "old"]);
    assert_eq!(group.read()["status"]["versionTarget"]["isReached"], false);

    group.call("recreateInstances", json!({ "instances": [group.members()[0]["instance"]] })).ok();
    assert_eq!(group.origins(), ["new", "old"]);

    client.send("PATCH", &group.path, json!({ "updatePolicy": { "type": "PROACTIVE" } })).ok();
    assert_eq!(group.origins(), ["new", "new"]);
    client.delete(&format!("{TEMPLATES}/old")).ok();
}

#[test]
fn a_canary_version_gets_its_share() {
    let client = prepared(Client::start());
    let group = Group::make(&client, "g", json!({ "targetSize": 3 }));
    let mut canary = version("new");
    canary["targetSize"] = json!({ "fixed": 1 });

    let patch =
        json!({ "versions": [version("old"), canary], "updatePolicy": { "type": "PROACTIVE" } });
    client.send("PATCH", &group.path, patch).ok();
    assert_eq!(group.origins(), ["new", "old", "old"]);
}

#[test]
fn a_deleted_instance_comes_back_unless_its_group_deleted_or_abandoned_it() {
    let client = prepared(Client::start());
    let group = Group::make(&client, "g", json!({ "targetSize": 3 }));
    let members = group.members();
    let only = |index: usize| json!({ "instances": [members[index]["instance"]] });

    client.delete(&path_of(&members[0]["instance"])).ok();
    group.call("deleteInstances", only(1)).ok();
    group.call("abandonInstances", only(2)).ok();
    group.call("abandonInstances", only(2)).refused(400, "invalid", "not a member");

    let [repaired] = &group.members()[..] else { panic!() };
    assert_eq!(repaired["name"], members[0]["name"]);
    assert_ne!(repaired["id"], members[0]["id"]);
    client.delete(&group.path).ok();
    assert_eq!(client.get(&path_of(&members[1]["instance"])).status, 404);
    client.get(&path_of(&members[2]["instance"])).ok();
}

#[test]
fn a_configured_disk_and_address_serve_one_instance_at_a_time_and_outlive_it() {
    let client = prepared(Client::start());
    let (disk, address) = (format!("{ZONE}/disks/data"), format!("{REGION}/addresses/a"));
    client.post(&format!("{ZONE}/disks"), json!({ "name": "data" })).ok();
    let reservation = json!({ "name": "a", "addressType": "INTERNAL", "address": "10.0.0.77", "subnetwork": "regions/europe-west4/subnetworks/s" });
    client.post(&format!("{REGION}/addresses"), reservation).ok();
    let state = json!({
        "disks": { "data": { "source": "zones/europe-west4-a/disks/data" } },
        "internalIPs": { "nic0": { "ipAddress": { "address": "regions/europe-west4/addresses/a" } } },
    });
    let [first, second] = ["first", "second"].map(|name| {
        let group = Group::make(&client, name, json!({ "targetSize": 0 }));
        group
            .call(
                "createInstances",
                json!({ "instances": [{ "name": name, "preservedState": state }] }),
            )
            .ok();
        group
    });

    assert_eq!(first.instances()[0]["networkInterfaces"][0]["networkIP"], "10.0.0.77");
    assert_eq!(client.get(&address).ok()["status"], "IN_USE");
    client.delete(&disk).refused(400, IN_USE, "instances/first");
    assert_eq!(second.read()["status"]["isStable"], false);
    assert!(second.members()[0]["lastAttempt"].to_string().contains("already being used"));

    client.delete(&first.path).ok();
    assert_eq!(second.instances()[0]["disks"][1]["deviceName"], "data");
    client.delete(&second.path).ok();
    client.delete(&disk).ok();
    client.delete(&address).ok();
}

#[test]
fn a_per_instance_config_waits_until_it_is_applied() {
    let client = prepared(Client::start());
    let group = Group::make(&client, "g", json!({ "targetSize": 1 }));
    let member = group.members().remove(0);
    let status =
        || group.call("listPerInstanceConfigs", Value::Null).ok()["items"][0]["status"].clone();

    let config =
        json!({ "name": member["name"], "preservedState": { "metadata": { "seat": "a" } } });
    group.call("updatePerInstanceConfigs", json!({ "perInstanceConfigs": [config] })).ok();
    assert_eq!(status(), "UNAPPLIED");
    group.call("applyUpdatesToInstances", json!({ "allInstances": true })).ok();

    let instance = group.instances().remove(0);
    assert_eq!((status(), &instance["id"]), (json!("EFFECTIVE"), &member["id"]));
    assert!(instance["metadata"].to_string().contains("seat"));
}

#[test]
fn a_stateful_policy_keeps_a_disk_and_an_address_through_recreation() {
    let client = prepared(Client::start());
    let before = client.resources();
    let rule = json!({ "autoDelete": "ON_PERMANENT_INSTANCE_DELETION" });
    let state = json!({ "disks": { "persistent-disk-0": rule }, "internalIPs": { "nic0": rule } });
    let group = Group::make(
        &client,
        "g",
        json!({ "targetSize": 1, "statefulPolicy": { "preservedState": state } }),
    );
    let member = group.members().remove(0);
    let kept = || {
        ["/disks/persistent-disk-0/source", "/internalIPs/nic0/ipAddress/address"].map(|field| {
            client.get(&path_of(member["preservedStateFromPolicy"].pointer(field).unwrap())).ok()
        })
    };
    let first = kept();

    group.call("recreateInstances", json!({ "instances": [member["instance"]] })).ok();
    assert_ne!(group.members()[0]["id"], member["id"]);
    assert_eq!(kept(), first);
    client.delete(&group.path).ok();
    assert_eq!(client.resources(), before);
}

#[test]
fn a_backend_service_holds_a_group_and_a_target_pool_lists_its_instances() {
    let client = prepared(Client::start());
    client.post(&format!("{REGION}/targetPools"), json!({ "name": "t" })).ok();
    let pools = ["regions/europe-west4/targetPools/t"];
    let group = Group::make(&client, "g", json!({ "targetSize": 1, "targetPools": pools }));
    client.post(&format!("{REGION}/healthChecks"), json!({ "name": "h", "type": "TCP" })).ok();
    let service = json!({
        "name": "b",
        "loadBalancingScheme": "INTERNAL",
        "healthChecks": ["regions/europe-west4/healthChecks/h"],
        "backends": [{ "group": group.read()["instanceGroup"] }],
    });
    client.post(&format!("{REGION}/backendServices"), service).ok();

    let pool = client.get(&format!("{REGION}/targetPools/t")).ok();
    assert_eq!(pool["instances"], json!([group.members()[0]["instance"]]));
    client.delete(&group.path).refused(400, IN_USE, "backendServices/b");
    client.delete(&format!("{REGION}/backendServices/b")).ok();
    client.delete(&group.path).ok();
}

#[test]
fn a_group_knows_its_instances_after_a_restart() {
    let folder = tempfile::tempdir().unwrap();
    let start = || Client::with(moorage_sandbox::Options::default().with_dir(folder.path()));
    let members = Group::make(&prepared(start()), "g", json!({ "targetSize": 2 })).members();

    let path = format!("{ZONE}/instanceGroupManagers/g");
    assert_eq!(Group { client: &start(), path }.members(), members);
}

#[test]
fn a_template_is_refused_for_what_no_instance_could_have() {
    let client = prepared(Client::start());
    let new_disk = |params: Value| json!([{ "boot": true, "initializeParams": params }]);
    for (field, value, message) in [
        ("machineType", json!("t3.medium"), "known type"),
        ("labels", json!({ "Upper": "a" }), "Label keys"),
        ("tags", json!({ "items": ["a.b"] }), "regex"),
        ("metadata", json!({ "items": [{ "key": "a" }, { "key": "a" }] }), "duplicate"),
        (
            "scheduling",
            json!({ "provisioningModel": "SPOT", "automaticRestart": true }),
            "preemptible",
        ),
        ("guestAccelerators", json!([{ "acceleratorType": "nvidia-l4" }]), "live migration"),
        ("disks", new_disk(json!({ "provisionedIops": 3000 })), "pd-standard"),
        ("networkInterfaces", json!([{ "network": "global/networks/n" }]), "Subnetwork should"),
    ] {
        let mut body = template("bad");
        body["properties"][field] = value;
        client.post(TEMPLATES, body).refused(400, "invalid", message);
    }
}

#[test]
fn public_images_exist_and_a_projects_own_must_be_made() {
    let client = Client::start();
    let (disks, images) = (format!("{ZONE}/disks"), "compute/v1/projects/p/global/images");
    let disk = json!({ "name": "d", "sourceImage": "global/images/family/own" });
    client.post(&disks, disk.clone()).refused(404, "notFound", "family/own");

    client.post(images, json!({ "name": "i", "family": "own", "sourceImage": IMAGE })).ok();
    client.post(&disks, disk).ok();
    assert_eq!(
        path_of(&client.get(&format!("{disks}/d")).ok()["sourceImage"]),
        format!("{images}/i")
    );
    let public = client.get(&format!("compute/v1/{IMAGE}")).ok();
    client.delete(&path_of(&public["selfLink"])).refused(403, "forbidden", "permission");
}

#[test]
fn a_disk_takes_only_the_performance_of_its_type_and_only_grows() {
    let client = Client::start();
    let disk = |kind: &str| {
        let kind = format!("zones/europe-west4-a/diskTypes/{kind}");
        client.post(
            &format!("{ZONE}/disks"),
            json!({ "name": "d", "type": kind, "sizeGb": 20, "provisionedIops": 4000 }),
        )
    };
    disk("pd-balanced").refused(400, "invalid", "provisionedIops");
    disk("gp3").refused(400, "invalid", "does not exist");
    disk("hyperdisk-balanced").ok();

    let path = format!("{ZONE}/disks/d");
    client
        .post(&format!("{path}/resize"), json!({ "sizeGb": 20 }))
        .refused(400, "invalid", "larger");
    client.post(&format!("{path}/resize"), json!({ "sizeGb": 30 })).ok();
    client
        .send("PATCH", &format!("{path}?paths=provisionedIops"), json!({ "provisionedIops": 5000 }))
        .ok();
    let disk = client.get(&path).ok();
    assert_eq!(
        [&disk["sizeGb"], &disk["provisionedIops"], &disk["provisionedThroughput"]],
        ["30", "5000", "170"]
    );
}

#[test]
fn any_well_formed_zone_offers_any_well_formed_machine_type() {
    let client = Client::start();
    let types = "compute/v1/projects/p/zones/us-test1-a/machineTypes";
    let found = client.get(&format!("{types}/n2-highmem-8")).ok();
    assert_eq!((&found["guestCpus"], &found["memoryMb"]), (&json!(8), &json!(65536)));
    client.get(&format!("{types}/m5.large")).refused(404, "notFound", "m5.large");
}
