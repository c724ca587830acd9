//! An audit of a project with kOps clusters.

use std::collections::BTreeSet;

use serde_json::json;

use super::{
    lab::{Lab, PROJECT, REGION},
    leftovers::load_balancer,
    neighbours::backend_service,
};
use crate::harness::Site;

const HERE: &str = "--project acme-prod";
const CLAIMED: &str = "kops-would-delete";

fn link(id: &str) -> String {
    format!("https://www.googleapis.com/compute/v1/{id}")
}

/// A cluster as kOps itself names and labels it, with its one group scaled to nothing. Returns the
/// group, and all the rest.
fn plant_cluster(site: &Site, name: &str) -> (String, BTreeSet<String>) {
    let safe = name.replace('.', "-");
    let (labels, tags) =
        (json!({"k8s-io-cluster-name": safe}), [format!("{safe}-k8s-io-role-node")]);
    let global = |thing: &str| format!("{PROJECT}/global/{thing}{safe}");
    let regional = |thing: &str| format!("{REGION}/{thing}{safe}");
    let (network, template) = (global("networks/"), global("instanceTemplates/nodes-"));
    let (address, service) = (regional("addresses/api-main-"), regional("backendServices/api-"));
    let metadata = json!({"items": [{"key": "cluster-name", "value": name}]});
    let properties = json!({"labels": labels, "tags": {"items": tags}, "metadata": metadata});
    let in_network = json!({"network": link(&network)});
    let group = format!("{PROJECT}/zones/europe-west4-a/instanceGroups/a-nodes-{safe}");
    let rule = json!({"backendService": link(&service), "IPAddress": link(&address)});
    let parts = [
        (regional("subnetworks/main-"), in_network.clone()),
        (regional("routers/nat-"), in_network),
        (regional("forwardingRules/api-main-"), rule),
        (service, json!({"backends": [{"group": link(&group)}]})),
        (address, json!({})),
        (global("firewalls/node-to-node-"), json!({"network": link(&network), "targetTags": tags})),
        (
            format!("{PROJECT}/zones/europe-west4-a/disks/a-etcd-main-{safe}"),
            json!({"labels": labels}),
        ),
        (template.clone(), json!({"properties": properties})),
        (network, json!({})),
    ];
    parts.iter().for_each(|(id, body)| site.cloud.put(id, body.clone()));
    let manager = group.replace("instanceGroups", "instanceGroupManagers");
    site.cloud.put(&manager, json!({"instanceTemplate": link(&template), "targetSize": 0}));
    (manager, parts.into_iter().map(|(id, _)| id).collect())
}

#[test]
fn a_healthy_cluster_has_no_leftover_and_kops_would_delete_its_neighbours() {
    let lab = Lab::shop();
    lab.update();
    load_balancer(&lab, '1', "company-net", lab.machine("workers").body["tags"]["items"].clone());
    lab.audit(HERE).succeeds();

    let mut claimed = BTreeSet::from(backend_service(&lab, "billing", &[]));
    claimed.extend(backend_service(&lab, "api-old-shop-k8s-local", &[]));
    let group = &lab.all("instanceGroupManagers")[0].id.replace("GroupManagers", "Groups");
    claimed.extend(backend_service(&lab, "reports", &[group]));
    claimed
        .insert(lab.make("regions/europe-west4/addresses", json!({"name": "web-shop-k8s-local"})));
    lab.make("regions/us-east1/addresses", json!({"name": "web-shop-k8s-local"}));
    lab.make("regions/europe-west4/addresses", json!({"name": "workshop-k8s-local"}));
    let run = lab.audit(HERE);
    assert_eq!((run.found(CLAIMED), run.found("leftover")), (claimed, [].into()));
}

#[test]
fn what_a_cluster_of_ours_left_in_its_network_is_found_once_its_groups_are_gone() {
    let lab = Lab::small();
    lab.update();
    let tags = lab.machine("nodes").body["tags"]["items"].clone();
    let balancer = load_balancer(&lab, '1', "lab-k8s-local", tags);
    for group in lab.all("instanceGroupManagers") {
        lab.cloud.call(reqwest::Method::DELETE, &format!("compute/v1/{}", group.id), None);
    }
    let mut left = lab.cloud.resources();
    left.retain(|it| it.kind.starts_with("gcp.compute."));
    let run = lab.audit(HERE);
    assert_eq!(run.found("leftover"), left.into_iter().map(|it| it.id).collect());
    assert!(balancer.iter().all(|id| run.finding(id)["verdict"] == "derived"), "{run}");
}

#[test]
fn a_cluster_that_kops_made_lives_while_it_has_a_group_and_claims_its_siblings_names() {
    let site = Site::empty();
    let (group, parts) = plant_cluster(&site, "example.com");
    site.audit(HERE).succeeds();

    let (_, siblings) = plant_cluster(&site, "staging.example.com");
    let by_name = ["/addresses/", "/forwardingRules/", "/routers/"];
    let claimed = siblings.into_iter().filter(|id| by_name.iter().any(|sort| id.contains(sort)));
    let run = site.audit(HERE);
    assert_eq!((run.found(CLAIMED), run.found("leftover")), (claimed.collect(), [].into()));
    assert_eq!(run.findings(CLAIMED)[0]["command"], "moorage adopt --name example.com");

    site.cloud
        .inject(json!({"path": "/instanceGroupManagers$", "times": 1, "effect": {"status": 403}}));
    assert_eq!(site.audit(HERE).found("leftover"), [].into());

    site.cloud.remove(&group);
    let run = site.audit(HERE);
    assert_eq!(run.found("leftover"), parts);
    let network = format!("{PROJECT}/global/networks/example-com");
    let deletion = format!("gcloud compute networks delete {}", link(&network));
    assert_eq!(run.finding(&network)["command"], deletion);
    site.run(&format!("sweep --yes --include {network}")).refuses().says(&deletion);

    // A name is no proof, so what holds the address goes only if it is named too.
    let address = format!("{REGION}/addresses/api-main-example-com");
    site.run(&format!("sweep --yes --include {address}")).refuses().says("another --include");
    assert_eq!(
        site.follow(&run.finding(&address)["command"]).writes(),
        ["DELETE forwardingRules/api-main-example-com", "DELETE addresses/api-main-example-com"]
    );
}
