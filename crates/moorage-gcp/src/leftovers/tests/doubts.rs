//! What looks like ours, and how far the rest of the listing bears that out.

use moorage_core::{Estate, Json, KindName, Nature, ResourceId};
use serde_json::json;

use super::{
    super::can_be_left_over,
    Cluster, Item, LAB, NEIGHBOUR, Sort,
    Sort::*,
    evidence::{ENDPOINTS, INGRESS, SERVICE, VOLUME, made_by, verdicts},
    identity, item, sighting, sighting_of_last,
};

const ZONE: &str = "https://x/compute/v1/projects/p/zones/r-a";
const MANAGED: &str = "This instance group is controlled by Instance Group Manager 'g'.";

/// A cluster that was given a copy of our ConfigMaps.
const TWIN: Cluster = Cluster { ingress_uid: LAB.ingress_uid, ..NEIGHBOUR };

fn judged(estate: Estate, items: &[Item]) -> Vec<&'static str> {
    verdicts(estate, items).into_iter().map(|(verdict, _)| verdict).collect()
}

fn stem(cluster: &Cluster) -> String {
    format!("gke-{}-a-0a1b2c3d", cluster.name)
}

fn manager(cluster: &Cluster) -> String {
    format!("{ZONE}/instanceGroupManagers/{}-grp", stem(cluster))
}

fn alive(cluster: &Cluster) -> Item {
    let pools = json!([{"instanceGroupUrls": [manager(cluster)]}]);
    item(Sort::Cluster, cluster.name, json!({"id": cluster.id, "nodePools": pools}))
}

fn with_pools() -> Estate {
    let mut estate = LAB.by_id_alone();
    estate.traits.identities.insert(identity::node_group(&manager(&LAB)));
    estate.traits.likenesses.insert(identity::members_from(&manager(&LAB)));
    estate
}

fn node_labels() -> Json {
    json!({"goog-gke-node": "", "goog-gke-cluster-id-base32": LAB.label})
}

fn node(stem: &str) -> Item {
    let creator = format!("projects/123/zones/r-a/instanceGroupManagers/{stem}-grp");
    let metadata = json!({"items": [{"key": "created-by", "value": creator}]});
    item(Instance, &format!("{stem}-x9z1"), json!({"labels": node_labels(), "metadata": metadata}))
}

fn node_disk(name: &str, users: &[&str]) -> Item {
    let users: Vec<_> = users.iter().map(|user| format!("{ZONE}/instances/{user}")).collect();
    item(Disk, name, json!({"labels": node_labels(), "users": users}))
}

#[test]
fn an_ingress_uid_proves_nothing_that_another_cluster_is_seen_to_use() {
    let within = |network: &str, mut item: Item| {
        item.body["network"] = format!("projects/p/global/networks/{network}").into();
        item
    };
    let in_n = |cluster, made| within("n", made_by(cluster, &made));
    let ours = || in_n(&LAB, (Firewall, "k8s-UID-node-hc", ""));
    let l7 = |cluster| in_n(cluster, (Firewall, "k8s-fw-l7--UID", "GCE L7 firewall rule"));
    let endpoints = |cluster| in_n(cluster, (EndpointGroup, "k8s1-SHORT-a-80-0a1b2c3d", ENDPOINTS));
    let group = |network| within(network, made_by(&LAB, &(InstanceGroup, "k8s-ig--UID", "")));
    let mut spanning = l7(&LAB);
    spanning.body["targetTags"] = json!([LAB.tag(), TWIN.tag()]);
    // The last verdict is on an Ingress's forwarding rule, which has only the uid to go by.
    for (mut items, expected) in [
        (vec![group("n")], &["derived", "derived"][..]),
        (vec![ours(), group("n")], &["derived", "derived", "derived"]),
        (vec![l7(&TWIN), group("n")], &["foreign", "foreign", "foreign"]),
        (vec![endpoints(&TWIN)], &["foreign", "foreign"]),
        (vec![ours(), l7(&TWIN), group("n")], &["likely", "foreign", "likely", "likely"]),
        (vec![ours(), group("elsewhere")], &["likely", "likely", "likely"]),
        (vec![endpoints(&LAB), endpoints(&TWIN)], &["likely", "foreign", "likely"]),
        (vec![spanning], &["likely", "likely"]),
    ] {
        items.push(made_by(&LAB, &(ForwardingRule, "k8s-fw-default-shop--UID", INGRESS)));
        assert_eq!(judged(LAB.as_visited(), &items), expected);
    }
}

#[test]
fn what_names_another_cluster_is_foreign_whatever_is_on_record() {
    let mut estate = LAB.as_visited();
    estate.traits.identities.insert(identity::volume_disk("pvc-1"));
    let labels = json!({"goog-gke-cluster-id-base32": NEIGHBOUR.label});
    let rule = json!({"description": SERVICE, "targetTags": [NEIGHBOUR.tag()]});
    let items = [
        item(Disk, "pvc-1", json!({"description": VOLUME, "labels": labels})),
        item(Firewall, &format!("k8s-fw-{}", LAB.balancer), rule),
    ];
    assert_eq!(judged(estate, &items), ["foreign"; 2]);
}

#[test]
fn gkes_own_machines_disks_and_groups_are_fixtures() {
    let (stem, unlisted) = (stem(&LAB), "gke-lab-unlisted-99999999");
    let name = format!("{stem}-x9z1");
    let items = [
        item(InstanceGroup, &format!("{unlisted}-grp"), json!({"description": MANAGED})),
        node(unlisted),
        alive(&LAB),
        item(InstanceGroup, &format!("{stem}-grp"), json!({})),
        node(&stem),
        node_disk(&name, &[&name]),
        made_by(&LAB, &(Firewall, "PREFIX-vms", "")),
    ];
    assert!(sighting::of_all(&items).iter().all(|s| s.nature == Nature::Fixture));
    assert_eq!(judged(LAB.by_id_alone(), &items)[1..], ["derived"; 6]);
    assert_eq!(judged(NEIGHBOUR.as_visited(), &items), ["foreign"; 7]);
}

#[test]
fn a_nodes_name_and_labels_make_no_node_or_boot_disk() {
    let stem = stem(&LAB);
    let (real, copy) = (format!("{stem}-x9z1"), format!("{stem}-copy"));
    for (doubtful, verdict, nature) in [
        (item(Instance, &copy, json!({})), "foreign", Nature::Leftover),
        (item(Instance, &copy, json!({"labels": node_labels()})), "likely", Nature::Leftover),
        (item(Instance, "vm", json!({"tags": {"items": [LAB.tag()]}})), "likely", Nature::Leftover),
        (item(Disk, &copy, json!({})), "foreign", Nature::Data),
        (node_disk(&copy, &[]), "likely", Nature::Data),
        (node_disk(&copy, &[&real]), "likely", Nature::Data),
        (node_disk(&real, &[]), "likely", Nature::Data),
    ] {
        let items = [alive(&LAB), node(&stem), doubtful];
        assert_eq!(judged(with_pools(), &items)[2], verdict, "{}", items[2].body);
        assert_eq!(sighting_of_last(&items).nature, nature, "{}", items[2].body);
    }
}

#[test]
fn a_machine_disk_or_plain_group_that_outlives_the_cluster_is_only_likely() {
    let stem = stem(&LAB);
    let name = format!("{stem}-x9z1");
    let group = item(InstanceGroup, &format!("{stem}-grp"), json!({}));
    let items = [group, node(&stem), node_disk(&name, &[&name])];
    assert_eq!(judged(with_pools(), &items), ["likely"; 3]);
    assert_eq!(sighting_of_last(&items).nature, Nature::Data);
}

#[test]
fn a_load_balancer_with_no_firewall_rule_is_likely_if_its_members_are_all_our_nodes() {
    let member = |cluster| format!("{ZONE}/instances/{}-x9z1", stem(cluster));
    for (description, members, expected) in [
        (SERVICE, vec![member(&LAB)], "likely"),
        (SERVICE, vec![], "foreign"),
        (SERVICE, vec![member(&NEIGHBOUR)], "foreign"),
        (SERVICE, vec![member(&LAB), member(&NEIGHBOUR)], "foreign"),
        (SERVICE, vec![member(&LAB), format!("{ZONE}/instances/vm")], "foreign"),
        ("made by hand", vec![member(&LAB)], "foreign"),
    ] {
        let items = [
            item(ForwardingRule, LAB.balancer, json!({"description": SERVICE})),
            item(
                TargetPool,
                LAB.balancer,
                json!({"description": description, "instances": members}),
            ),
            item(HttpCheck, LAB.balancer, json!({"description": SERVICE})),
            alive(&NEIGHBOUR),
            alive(&LAB),
        ];
        for listed in [&items[..], &items[..4]] {
            assert_eq!(judged(with_pools(), listed)[..3], [expected; 3], "{members:?}");
        }
    }
}

#[test]
fn the_control_planes_endpoint_is_a_fixture_but_its_names_alone_are_only_likely() {
    for prefix in [LAB.prefix(), LAB.prefix().replace("gke-", "gk3-")] {
        let (name, range) = (format!("{prefix}-1a2b3c4d-pe"), format!("{prefix}-pe-subnet"));
        let subnetwork = format!("projects/p/regions/r/subnetworks/{range}");
        let parts = |target: &str, user: &str| {
            let users = [format!("projects/p/regions/r/forwardingRules/{user}")];
            [
                item(ForwardingRule, &name, json!({"target": format!("regions/r/{target}/x")})),
                item(Address, &name, json!({"subnetwork": subnetwork, "users": users})),
                item(Subnetwork, &range, json!({})),
            ]
        };
        let endpoint = parts("serviceAttachments", &name);
        assert!(sighting::of_all(&endpoint).iter().all(|s| s.nature == Nature::Fixture));
        assert_eq!(judged(LAB.by_id_alone(), &endpoint), ["derived"; 3]);
        assert_eq!(judged(NEIGHBOUR.as_visited(), &endpoint), ["foreign"; 3]);
        assert_eq!(judged(LAB.by_id_alone(), &parts("targetPools", "edge")), ["likely"; 3]);
    }
}

#[test]
fn no_subnetwork_but_an_endpoints_is_ever_swept() {
    for (name, expected) in [("gke-lab-0a1b2c3d-pe-subnet", true), ("lab-nodes", false)] {
        let id = ResourceId::new(format!("projects/p/regions/r/subnetworks/{name}"));
        assert_eq!(can_be_left_over(&KindName::new("gcp.compute.subnetwork"), &id), expected);
    }
}
