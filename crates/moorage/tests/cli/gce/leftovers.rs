//! What a cluster's controllers make.

use serde_json::{Value, json};

use super::lab::{Lab, PROJECT, assert_untouched, ids_in};

const SERVICE: &str = r#"{"kubernetes.io/service-name":"default/web"}"#;
pub const NODE_UID: &str = "11111111-2222-4333-8444-555555555555";

/// As the cloud controller makes one, for the nodes that have `tags`.
pub fn load_balancer(lab: &Lab, digit: char, network: &str, tags: Value) -> Vec<String> {
    let name = format!("a{}", digit.to_string().repeat(31));
    let pool = json!({"name": name, "description": SERVICE});
    let pool = lab.make("regions/europe-west4/targetPools", pool);
    let rule = json!({"name": name, "description": SERVICE, "target": pool, "portRange": "80"});
    let firewall = json!({
        "name": format!("k8s-fw-{name}"),
        "description": SERVICE,
        "network": format!("{PROJECT}/global/networks/{network}"),
        "allowed": [{"IPProtocol": "tcp"}],
        "targetTags": tags,
    });
    vec![
        lab.make("regions/europe-west4/forwardingRules", rule),
        pool,
        lab.make("global/firewalls", firewall),
    ]
}

pub fn route(lab: &Lab, name: &str, network: &str, machine: &str) -> String {
    let id = format!("{PROJECT}/global/routes/{name}");
    let link = |id: &str| format!("https://www.googleapis.com/compute/v1/{id}");
    let body = json!({
        "name": name,
        "id": "55",
        "description": "k8s-node-route",
        "network": link(&format!("{PROJECT}/global/networks/{network}")),
        "destRange": "100.96.1.0/24",
        "nextHopInstance": link(machine),
    });
    lab.cloud.put(&id, body);
    id
}

/// As the disk driver makes one for the volume `pv`.
pub fn disk(lab: &Lab, name: &str, pv: &str, labels: Value) -> String {
    let description = json!({
        "kubernetes.io/created-for/pv/name": pv,
        "kubernetes.io/created-for/pvc/name": "data",
        "kubernetes.io/created-for/pvc/namespace": "db",
    });
    let body = json!({"name": name, "sizeGb": "10", "description": description.to_string(), "labels": labels});
    lab.make("zones/europe-west4-a/disks", body)
}

#[test]
pub fn load_balancers_and_routes_go_before_the_network_and_data_only_when_asked() {
    let lab = Lab::small();
    let before = lab.stock();
    lab.update();
    let node = lab.machine("nodes");
    load_balancer(&lab, '1', "lab-k8s-local", node.body["tags"]["items"].clone());
    route(&lab, &format!("lab-k8s-local-{NODE_UID}"), "lab-k8s-local", &node.id);
    let gone = format!("{}-gone", node.id);
    route(&lab, &format!("lab-k8s-local-{}", NODE_UID.replace('1', "9")), "lab-k8s-local", &gone);
    let uid = &node.body["labels"]["moorage-cluster"];
    let data = disk(&lab, "pvc-1", "pvc-1", json!({"moorage-cluster": uid}));

    assert_eq!(ids_in(&lab.delete(), "kept"), [data]);
    lab.command("destroy --yes --delete-data").succeeds();
    assert_eq!(lab.stock(), before);
}

#[test]
fn look_alikes_get_no_write_even_when_data_is_to_go() {
    let lab = Lab::shop();
    lab.update();
    let node = lab.machine("workers");
    let (tag, labels) = (node.body["tags"]["items"][0].as_str().unwrap(), &node.body["labels"]);
    let ours = route(&lab, &format!("shop-k8s-local-{NODE_UID}"), "company-net", &node.id);

    let for_tags = [
        ('1', json!([])),
        ('2', json!(["shop-k8s-local-k8s-io-role-node"])),
        ('3', json!(["shop-k8s-local-00000000-k8s-io-role-node"])),
        ('4', json!([format!("staging-{tag}")])),
        ('5', json!([tag, "billing"])),
    ];
    let balancers = for_tags.map(|(digit, tags)| load_balancer(&lab, digit, "company-net", tags));
    let mut theirs = balancers.concat();
    lab.cloud.drift(&theirs[0], |rule| rule["labels"] = labels.clone());
    let other_node = NODE_UID.replace('1', "9");
    let likely = [
        disk(&lab, "pvc-1", "pvc-1", json!({"k8s-io-cluster-name": "shop-k8s-local"})),
        disk(&lab, "copy", "pvc-2", labels.clone()),
        route(
            &lab,
            &format!("shop-k8s-local-{other_node}"),
            "company-net",
            &format!("{}-x", node.id),
        ),
    ];
    theirs.extend(likely.clone());
    theirs.push(route(&lab, &format!("billing-{other_node}"), "company-net", &node.id));

    let run = lab.command("destroy --yes --delete-data --json").succeeds();
    assert_untouched(&run, &theirs);
    let kept = ids_in(&run, "kept");
    assert!(likely.iter().all(|id| kept.contains(id)), "{kept:#?}");
    assert!(!lab.stock().contains(&ours));
}
