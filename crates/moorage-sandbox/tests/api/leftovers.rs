use serde_json::{Value, json};

use crate::client::Client;
use crate::{CLUSTERS, NETWORKS, SUBNETWORKS, network};

/// A cluster of two nodes in a network of its own.
fn cluster(client: &Client, mut cluster: Value) -> Value {
    client.post(NETWORKS, network("n")).ok();
    let subnetwork =
        json!({ "name": "s", "network": "global/networks/n", "ipCidrRange": "10.0.0.0/24" });
    client.post(SUBNETWORKS, subnetwork).ok();
    for (field, value) in [("name", "c"), ("network", "n"), ("subnetwork", "s")] {
        cluster[field] = value.into();
    }
    cluster["initialNodeCount"] = 2.into();
    client.post(CLUSTERS, json!({ "cluster": cluster })).ok();
    client.get(&format!("{CLUSTERS}/c")).ok()
}

fn listed(client: &Client, collection: &str) -> Vec<Value> {
    let list = client.get(&format!("compute/v1/projects/p/{collection}")).ok();
    list["items"].as_array().cloned().unwrap_or_default()
}

#[test]
fn gkes_own_rules_machines_and_groups_go_with_the_cluster() {
    let client = Client::start();
    let prefix = format!("gke-c-{:.8}", cluster(&client, json!({}))["id"].as_str().unwrap());
    let tags = json!([format!("{prefix}-node")]);
    let collections = [
        "global/firewalls",
        "zones/europe-west4-a/instances",
        "zones/europe-west4-a/instanceGroups",
    ];
    let [rules, machines, groups] = collections.map(|it| listed(&client, it));

    let names: Vec<_> = rules.iter().map(|rule| rule["name"].as_str().unwrap()).collect();
    assert_eq!(names, ["all", "exkubelet", "inkubelet", "vms"].map(|it| format!("{prefix}-{it}")));
    assert!(rules.iter().all(|rule| rule["targetTags"] == tags));
    assert_eq!(machines.iter().map(|it| &it["tags"]["items"]).collect::<Vec<_>>(), [&tags; 2]);
    assert_eq!(client.get(&crate::path_of(&machines[0]["selfLink"])).ok(), machines[0]);
    assert_eq!(groups[0]["size"], 2);
    assert_eq!(client.delete(&crate::path_of(&groups[0]["selfLink"])).status, 400);

    client.delete(&format!("{CLUSTERS}/c")).ok();
    assert_eq!(collections.map(|it| listed(&client, it).len()), [0; 3]);
}

#[test]
fn the_identity_services_load_balancer_outlives_the_cluster_and_holds_its_network() {
    let client = Client::start();
    let created = cluster(&client, json!({ "identityServiceConfig": { "enabled": true } }));
    client.delete(&format!("{CLUSTERS}/c")).ok();

    let rule = listed(&client, "regions/europe-west4/forwardingRules").remove(0);
    let name = rule["name"].as_str().unwrap();
    assert_eq!((name.len(), &rule["loadBalancingScheme"]), (32, &json!("INTERNAL")));
    assert_eq!(
        rule["description"],
        r#"{"kubernetes.io/service-name":"anthos-identity-service/gke-oidc-envoy","kubernetes.io/api-version":"ga"}"#
    );
    let firewall =
        client.get(&format!("compute/v1/projects/p/global/firewalls/k8s-fw-{name}")).ok();
    assert_eq!(
        firewall["targetTags"][0],
        format!("gke-c-{:.8}-node", created["id"].as_str().unwrap())
    );
    let resources = client.resources();
    let kinds: Vec<_> = resources.iter().map(|it| &it["kind"].as_str().unwrap()[12..]).collect();
    assert_eq!(
        kinds.join(" "),
        "firewall firewall health_check network backend_service forwarding_rule subnetwork instance_group"
    );
    client.delete(&format!("{SUBNETWORKS}/s")).refused(400, "resourceInUseByAnotherResource", name);
    let operation = client.delete(&format!("{NETWORKS}/n")).ok();
    let done = client.get(&crate::path_of(&operation["selfLink"])).ok();
    assert_eq!(done["error"]["errors"][0]["code"], "RESOURCE_IN_USE_BY_ANOTHER_RESOURCE");
}

#[test]
fn turning_the_identity_service_off_removes_its_load_balancer() {
    let client = Client::start();
    let subsetting = json!({ "enableL4ilbSubsetting": true });
    cluster(
        &client,
        json!({ "identityServiceConfig": { "enabled": true }, "networkConfig": subsetting }),
    );
    let rules = listed(&client, "regions/europe-west4/forwardingRules");
    let name = rules[0]["name"].as_str().unwrap();
    assert!(name.starts_with("k8s2-tcp-") && name.len() == 63, "{name}");

    let update = json!({ "update": { "desiredIdentityServiceConfig": { "enabled": false } } });
    client.send("PUT", &format!("{CLUSTERS}/c"), update).ok();
    client.delete(&format!("{CLUSTERS}/c")).ok();
    assert_eq!(client.resources().len(), 2);
}
