use std::collections::BTreeSet;

use moorage_core::{Estate, Nature, ServerId, Uid, judge_sighting};
use serde_json::json;

use super::{
    Cluster, Item, LAB, NEIGHBOUR, Sort, Sort::*, identity, item, sighting, sighting_of_last,
};

pub(super) const SERVICE: &str = r#"{"kubernetes.io/service-name":"default/web"}"#;
const NEWER: &str =
    r#"{"networking.gke.io/service-name":"default/web","networking.gke.io/service-ip":"34.1.2.3"}"#;
const NEWER_SHARED: &str =
    r#"{"networking.gke.io/service-name":"","networking.gke.io/resource-description":"Shared."}"#;
pub(super) const INGRESS: &str = r#"{"kubernetes.io/ingress-name": "default/web"}"#;
const INGRESS_CHECK: &str = "Default kubernetes L7 Loadbalancing health check for NEG.";
pub(super) const VOLUME: &str = r#"{"kubernetes.io/created-for/pv/name":"pvc-1",
    "kubernetes.io/created-for/pvc/name":"data","kubernetes.io/created-for/pvc/namespace":"db"}"#;

/// What the controllers make, with the cluster's marks in capitals.
const MADE: &[(Sort, &str, &str)] = &[
    (ForwardingRule, "LB", SERVICE),
    (Address, "LB", SERVICE),
    (TargetPool, "LB", SERVICE),
    (Backend, "LB", SERVICE),
    (Check, "LB", SERVICE),
    (HttpCheck, "LB", r#"{"kubernetes.io/service-name":"LB"}"#),
    (Firewall, "k8s-fw-LB", SERVICE),
    (Firewall, "k8s-fw-LB-deny", SERVICE),
    (Firewall, "k8s-LB-http-hc", SERVICE),
    (Firewall, "LB-hc", ""),
    (HttpCheck, "k8s-UID-node", r#"{"kubernetes.io/service-name":"k8s-UID-node"}"#),
    (Firewall, "k8s-UID-node-http-hc", r#"{"kubernetes.io/cluster-id":"UID"}"#),
    (Check, "k8s-UID-node", ""),
    (Firewall, "k8s-UID-node-hc", ""),
    (Backend, "k8s-UID-internal-tcp-nmv1-0123456789abcdef", ""),
    (InstanceGroup, "k8s-ig--UID", ""),
    (Backend, "k8s2-KS-default-web-h4sh0000", NEWER),
    (Firewall, "k8s2-KS-default-web-h4sh0000", NEWER),
    (Firewall, "k8s2-KS-default-web-h4sh0000-fw", NEWER),
    (ForwardingRule, "k8s2-tcp-KS-default-web-h4sh0000", NEWER),
    (Check, "k8s2-KS-l4-shared-hc", NEWER_SHARED),
    (Firewall, "k8s2-KS-l4-shared-hc-fw", NEWER_SHARED),
    (EndpointGroup, "k8s1-SHORT-default-web-80-0a1b2c3d", ENDPOINTS),
    (EndpointGroup, "chosen-for-NAME", ENDPOINTS),
    (Backend, "k8s1-SHORT-default-web-80-0a1b2c3d", SERVICE),
    (Check, "k8s1-SHORT-default-web-80-0a1b2c3d", INGRESS_CHECK),
    (Backend, "k8s-be-30080--UID", SERVICE),
    (Check, "k8s-be-30080--UID", r#"{"k8sCluster":"/c","k8sResource":"/s"}"#),
    (Firewall, "k8s-fw-l7--UID", "GCE L7 firewall rule"),
    (ForwardingRule, "k8s2-fs-KS-default-web-h4sh0000", INGRESS),
    (Address, "k8s2-fr-KS-default-web-h4sh0000", ""),
    (HttpProxy, "k8s2-tp-KS-default-web-h4sh0000", INGRESS),
    (HttpsProxy, "k8s2-ts-KS-default-web-h4sh0000", INGRESS),
    (UrlMap, "k8s2-um-KS-default-web-h4sh0000", ""),
    (Certificate, "k8s2-cr-KS-0123456789abcdef-fedcba9876543210", ""),
    (ForwardingRule, "k8s-fw-default-web--UID", INGRESS),
    (UrlMap, "k8s-um-default-a-name-so-long-that-it-cuts-its-uid-a--SHORT0", ""),
    (Route, "PREFIX-NODE", "k8s-node-route"),
    (Firewall, "PREFIX-inkubelet", ""),
];

pub(super) const ENDPOINTS: &str =
    r#"{"cluster-uid":"SYSTEM","namespace":"default","service-name":"web"}"#;

pub(super) fn made_by(cluster: &Cluster, &(sort, name, description): &(Sort, &str, &str)) -> Item {
    let spell = |text: &str| {
        let marks = [
            ("LB", cluster.balancer),
            ("UID", cluster.ingress_uid),
            ("SHORT", &cluster.ingress_uid[..8]),
            ("KS", cluster.kube_system_hash),
            ("SYSTEM", cluster.kube_system_uid),
            ("PREFIX", &cluster.prefix()),
            ("NODE", cluster.node_uid),
            ("NAME", cluster.name),
        ];
        marks.iter().fold(text.to_owned(), |text, (mark, with)| text.replace(mark, with))
    };
    let targets = (sort == Firewall).then(|| [cluster.tag()]);
    item(sort, &spell(name), json!({"description": spell(description), "targetTags": targets}))
}

fn all_made_by(cluster: &Cluster) -> Vec<Item> {
    MADE.iter().map(|made| made_by(cluster, made)).collect()
}

/// The verdict on each item, once the estate has learnt what it can from them all.
pub(super) fn verdicts(mut estate: Estate, items: &[Item]) -> Vec<(&'static str, String)> {
    let sightings = sighting::of_all(items);
    estate.learn_from(&sightings);
    let verdict = |s| judge_sighting(&estate, s, &BTreeSet::new()).name();
    sightings.iter().map(|s| (verdict(s), s.id.to_string())).collect()
}

fn verdict(estate: Estate, item: Item) -> &'static str {
    verdicts(estate, &[item])[0].0
}

#[test]
fn the_clusters_id_alone_proves_all_that_it_made_and_nothing_of_its_neighbours() {
    for (ours, theirs) in [(&LAB, &NEIGHBOUR), (&NEIGHBOUR, &LAB)] {
        let items: Vec<_> = all_made_by(ours).into_iter().chain(all_made_by(theirs)).collect();
        for (at, (verdict, id)) in verdicts(ours.by_id_alone(), &items).into_iter().enumerate() {
            assert_eq!(verdict, if at < MADE.len() { "derived" } else { "foreign" }, "{id}");
        }
    }
}

#[test]
fn the_recorded_identities_prove_each_part_with_the_others_gone() {
    for made in MADE {
        assert_eq!(verdict(LAB.as_visited(), made_by(&LAB, made)), "derived", "{made:?}");
        assert_eq!(verdict(LAB.as_visited(), made_by(&NEIGHBOUR, made)), "foreign", "{made:?}");
    }
}

#[test]
fn a_name_is_no_signature_without_the_description_that_goes_with_it() {
    let named =
        MADE.iter().filter(|(_, name, _)| !name.contains("NAME") && !name.contains("kubelet"));
    for &(sort, name, written) in named {
        for description in ["", "made by hand"].into_iter().filter(|other| *other != written) {
            let item = made_by(&LAB, &(sort, name, description));
            assert!(sighting_of_last(std::slice::from_ref(&item)).vouches_for.is_empty(), "{name}");
            assert_eq!(verdict(LAB.as_visited(), item), "likely", "{name}: {description:?}");
        }
    }
}

#[test]
fn a_firewall_rule_is_tied_by_its_targets_only_if_they_are_our_nodes_and_nothing_else() {
    let (ours, theirs) = (LAB.tag(), NEIGHBOUR.tag());
    let controllers = format!("k8s-fw-{}", LAB.balancer);
    for (name, targets, expected) in [
        (&*controllers, json!([ours]), "derived"),
        (&controllers, json!([]), "foreign"),
        (&controllers, json!([ours, "bastion"]), "foreign"),
        (&controllers, json!([ours, theirs]), "foreign"),
        (&controllers, json!(["gke-lab"]), "foreign"),
        ("allow-webhooks", json!([ours]), "likely"),
        ("gke-lab-00000000-all", json!([ours]), "likely"),
    ] {
        let rule = item(Firewall, name, json!({"description": SERVICE, "targetTags": targets}));
        assert_eq!(verdict(LAB.by_id_alone(), rule), expected, "{name} {targets}");
    }
}

#[test]
fn a_rule_that_another_clusters_nodes_need_too_is_only_likely() {
    let mut rule = made_by(&LAB, &(Firewall, "k8s-fw-l7--UID", "GCE L7 firewall rule"));
    rule.body["targetTags"] = json!([LAB.tag(), NEIGHBOUR.tag()]);
    assert_eq!(verdict(LAB.as_visited(), rule), "likely");
}

#[test]
fn what_merely_points_at_ours_or_is_used_by_it_is_foreign() {
    let pool = format!("projects/p/regions/r/targetPools/{}", LAB.balancer);
    let rule = format!("projects/p/regions/r/forwardingRules/{}", LAB.balancer);
    let group = format!("projects/p/zones/r-a/instanceGroups/k8s-ig--{}", LAB.ingress_uid);
    for theirs in [
        item(ForwardingRule, NEIGHBOUR.balancer, json!({"description": SERVICE, "target": pool})),
        item(Backend, "edge", json!({"backends": [{"group": group}]})),
        item(Backend, "idle", json!({"description": SERVICE, "backends": []})),
        item(Address, "reserved", json!({"description": SERVICE, "users": [rule]})),
    ] {
        let mut items = all_made_by(&LAB);
        items.push(theirs);
        let (verdict, id) = verdicts(LAB.as_visited(), &items).pop().unwrap();
        assert_eq!(verdict, "foreign", "{id}");
    }
}

#[test]
fn a_newer_external_rule_is_vouched_for_by_its_firewall_though_its_address_was_passed_on() {
    let rule = |cluster: &Cluster| {
        let backend =
            format!("backendServices/k8s2-{}-default-web-h4sh0000", cluster.kube_system_hash);
        let body =
            json!({"description": NEWER, "IPAddress": "34.1.2.3", "backendService": backend});
        item(ForwardingRule, cluster.balancer, body)
    };
    let firewall = made_by(&LAB, &(Firewall, "k8s2-KS-default-web-h4sh0000", NEWER));
    let verdicts = verdicts(LAB.by_id_alone(), &[firewall, rule(&LAB), rule(&NEIGHBOUR)]);
    assert_eq!([verdicts[1].0, verdicts[2].0], ["derived", "foreign"]);
}

#[test]
fn a_disk_is_data_and_its_inherited_labels_make_it_only_likely() {
    let named = json!({"goog-k8s-cluster-name": "lab", "goog-k8s-cluster-location": "r-a"});
    let with_id = |cluster: &Cluster| json!({"goog-gke-cluster-id-base32": cluster.label});
    for (name, description, labels, expected) in [
        ("pvc-1", VOLUME, with_id(&LAB), "derived"),
        ("pvc-1", VOLUME, with_id(&NEIGHBOUR), "foreign"),
        ("pvc-1", VOLUME, named, "likely"),
        ("pvc-1", VOLUME, json!({"moorage-owner": "u-1"}), "likely"),
        ("pvc-1-copy", VOLUME, with_id(&LAB), "likely"),
        ("scratch", "", with_id(&LAB), "likely"),
    ] {
        let mut estate = LAB.by_id_alone();
        estate.traits.likenesses.insert(identity::inherited_stamp(&Uid::new("u-1")));
        let disk = [item(Disk, name, json!({"description": description, "labels": labels}))];
        assert_eq!(sighting_of_last(&disk).nature, Nature::Data);
        assert_eq!(verdicts(estate, &disk)[0].0, expected, "{name} {labels}");
    }

    let mut estate = LAB.by_id_alone();
    estate.traits.identities.insert(identity::volume_disk("projects/p/zones/r-a/disks/pvc-1"));
    assert_eq!(verdict(estate, item(Disk, "pvc-1", json!({"description": VOLUME}))), "derived");
}

#[test]
fn a_long_name_is_known_in_its_cut_forms_while_they_hold_the_id() {
    let long = Cluster { name: "payments-production-europe-west4-blue", ..LAB };
    let short_id = &LAB.id[..8];
    let (rule, tag) = (
        format!("gke-payments-production-{short_id}-all"),
        format!("gke-payments-production-eur-{short_id}-node"),
    );
    let rule = item(Firewall, &rule, json!({"targetTags": [tag]}));
    assert_eq!(verdict(long.by_id_alone(), rule), "derived");

    let route = || made_by(&long, &(Route, "gke-payments-production-eu-NODE", "k8s-node-route"));
    assert_eq!(verdict(long.by_id_alone(), route()), "likely");
    assert_eq!(verdict(long.as_visited(), route()), "derived");
}

/// Ledgers keep identities, so their wording must not change.
#[test]
fn identities_are_worded_as_ledgers_have_them() {
    let traits = identity::of_cluster("r-a", "lab", &ServerId::new("0a1b2c3d4e"));
    let more = [
        identity::service(LAB.service_uid),
        identity::node("n"),
        identity::volume_disk("zones/z/disks/pvc-1"),
        identity::node_group("https://x/projects/p/zones/z/instanceGroupManagers/g"),
        identity::members_from("projects/p/zones/z/instanceGroupManagers/g"),
        identity::frontend("a/b", "1.2.3.4", "k8s2-x"),
        identity::inherited_stamp(&Uid::new("u")),
    ];
    let all = (traits.identities.into_iter().chain(traits.likenesses).chain(more))
        .chain(identity::ingress_uid("123456789"))
        .chain(identity::kube_system("k"));
    assert_eq!(
        all.map(|identity| identity.to_string()).collect::<Vec<_>>(),
        [
            "cluster id 0a1b2c3d4e",
            "node tag gke-lab-0a1b2c3d-node",
            "route prefix gke-lab-0a1b2c3d",
            "short cluster id 0a1b2c3d",
            "the labels of a cluster lab in r-a",
            "load balancer name a3f9d2c1077aa4b1e8c550123456789a",
            "Node uid n",
            "volume disk pvc-1",
            "node group projects/p/zones/z/instanceGroups/g",
            "the name of a load balancer for the nodes of projects/p/zones/z/instanceGroups/g",
            "frontend 1.2.3.4 of Service a/b (k8s2-x)",
            "the label moorage-owner=u",
            "ingress uid 12345678",
            "ingress uid 123456789",
            "kube-system hash mcf5p48u",
            "kube-system uid k",
        ]
    );
}
