//! Adopting on GCE.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;

use super::{
    gce_layout,
    store::{Kept, standing, stock},
};
use crate::gce::{
    lab::{Lab, MANIFEST, PROJECT, REGION, assert_untouched, ids_in},
    leftovers::{NODE_UID, disk, load_balancer, route},
    neighbours::backend_service,
};

fn made_by_kops<'a>(lab: &'a Lab, text: &str) -> Kept<'a> {
    let kept = Kept::store(lab, text);
    gce_layout::plant(lab, &kept.manifests);
    kept
}

/// Of all that is in the project.
fn ids(lab: &Lab) -> Vec<String> {
    lab.stock().into_iter().filter(|id| id.starts_with(PROJECT)).collect()
}

/// In a network of its own, with a public load balancer.
fn small(lab: &Lab) -> Kept<'_> {
    made_by_kops(lab, &lab.read(MANIFEST).replace("{dns: {}}", "{loadBalancer: {type: Public}}"))
}

#[test]
fn a_cluster_is_adopted_and_destroyed_with_no_write_to_its_sibling_or_its_neighbours() {
    let lab = Lab::shop();
    let [service, _] = backend_service(&lab, "billing", &[]);
    let rule =
        json!({"name": "billing", "backendService": service, "ports": ["80"], "IPProtocol": "TCP"});
    lab.make("regions/europe-west4/forwardingRules", rule);
    let named_as_ours = backend_service(&lab, "etcd-shop-k8s-local", &[]);
    lab.make("regions/europe-west4/addresses", json!({"name": "web-shop-k8s-local"}));
    let network = format!("{PROJECT}/global/networks/company-net");
    let [_, for_everyone] = ["web", "master-to-node"].map(|name| {
        let (name, allowed) = (format!("{name}-shop-k8s-local"), json!([{"IPProtocol": "tcp"}]));
        lab.make("global/firewalls", json!({"name": name, "network": network, "allowed": allowed}))
    });
    let text = lab.read(MANIFEST);
    let staging = text.replace("shop.k8s.local", "staging.shop.k8s.local");
    let staging = made_by_kops(&lab, &staging.replace("10.72.", "10.73.").replace("10.8", "10.9"));
    let theirs = ids(&lab);
    let shop = made_by_kops(&lab, &text);

    let shown = shop.run("adopt --json").succeeds().writes_nothing();
    assert_eq!(standing(&shown, "likely"), [named_as_ours[0].clone(), for_everyone]);
    shop.run("get cluster").fails().says("moorage adopt");
    assert_eq!(standing(&shop.adopt(), "adopt"), standing(&shown, "adopt"));
    shop.run("get sshpublickeys -o yaml").succeeds().says("ssh-ed25519");

    let destroyed = shop.run("delete cluster --yes --json").succeeds();
    let below_the_project = theirs.iter().filter(|id| id.matches('/').count() > 2);
    assert_untouched(&destroyed, &below_the_project.cloned().collect::<Vec<_>>());
    assert_eq!(ids_in(&destroyed, "kept"), [""; 0]);
    assert_eq!(ids(&lab), theirs);
    staging.adopt();
}

#[test]
fn what_a_sibling_has_under_our_very_names_is_never_adopted() {
    let lab = Lab::small();
    let text = lab.read(MANIFEST).replace("{dns: {}}", "{loadBalancer: {type: Public}}");
    made_by_kops(&lab, &text.replace("lab.k8s.local", "eu.lab.k8s.local"));
    // This one's group and internal load balancer would have names that are the other's.
    let renamed = text.replace("name: nodes", "name: nodes-eu").replace("[main]", "[eu]");
    let unmade = Kept::store(&lab, &renamed.replace("{name: main, type", "{name: eu, type"));
    let shown = unmade.run("adopt --json").succeeds();
    assert_eq!(standing(&shown, "adopt"), [""; 0]);
    assert_eq!(standing(&shown, "foreign").len(), 3, "{shown}");

    // This one's names are the other's throughout, since dots become dashes.
    let twin = Kept::store(&lab, &text.replace("lab.k8s.local", "eu-lab.k8s.local"));
    let shown = twin.run("adopt --json").succeeds();
    assert_eq!(standing(&shown, "adopt"), [""; 0]);
    let group = &standing(&shown, "foreign")[0];
    twin.run(&format!("adopt --yes --include {group}")).refuses().says("eu.lab.k8s.local");
}

#[test]
fn a_destroy_takes_what_the_controllers_left_in_its_own_network_and_keeps_volumes() {
    let lab = Lab::small();
    let kops = small(&lab);
    let node = lab.machine("nodes");
    load_balancer(&lab, '1', "lab-k8s-local", node.body["tags"]["items"].clone());
    route(&lab, &format!("lab-k8s-local-{NODE_UID}"), "lab-k8s-local", &node.id);
    let data = disk(&lab, "pvc-1", "pvc-1", json!({"k8s-io-cluster-name": "lab-k8s-local"}));
    assert_eq!(standing(&kops.adopt(), "likely"), [""; 0]);

    assert_eq!(ids_in(&kops.run("delete cluster --yes --json").succeeds(), "kept"), [&*data]);
    assert_eq!(ids(&lab), [&*data]);
    kops.run(&format!("delete cluster --yes --delete-data --include {data}")).succeeds();
    assert_eq!(ids(&lab), [""; 0]);
}

#[test]
fn a_load_balancer_for_our_tag_in_a_shared_network_is_only_likely() {
    let lab = Lab::shop();
    let kops = made_by_kops(&lab, &lab.read(MANIFEST));
    let mut parts =
        load_balancer(&lab, '1', "company-net", json!(["shop-k8s-local-k8s-io-role-node"]));
    kops.adopt();
    let mut kept = ids_in(&kops.run("delete cluster --json").succeeds(), "kept");
    kept.sort();
    parts.sort();
    assert_eq!(kept, parts);
}

#[test]
fn sizes_and_access_lists_change_in_place_and_a_group_of_nodes_can_go() {
    let lab = Lab::small();
    let kops = small(&lab);
    kops.adopt();
    let grown = kops.change("ig nodes --set spec.minSize=3").succeeds();
    assert_eq!(grown.writes(), ["POST resize"]);

    let opened = kops.change("cluster --set spec.kubernetesApiAccess=10.0.0.0/8").succeeds();
    assert_eq!(opened.writes(), ["PATCH firewalls/https-api-lab-k8s-local"]);
    let rule = || lab.cloud.body(&format!("{PROJECT}/global/firewalls/https-api-lab-k8s-local"));
    assert_eq!(
        (&rule()["sourceRanges"], rule()["disabled"] == true),
        (&json!(["10.0.0.0/8"]), false)
    );
    kops.change("cluster --unset spec.kubernetesApiAccess").succeeds();
    assert_eq!(
        (&rule()["sourceRanges"], rule()["disabled"] == true),
        (&json!(["10.0.0.0/8"]), true)
    );
    kops.assert_settled();

    kops.run("delete ig nodes --yes --cloud-only").succeeds();
    assert_eq!(lab.names("instanceGroupManagers"), ["a-control-lab-k8s-local"]);
    assert_eq!(lab.names("instanceTemplates").len(), 2);
    kops.assert_settled();
}

#[test]
fn any_other_edit_is_refused_by_its_line_and_so_is_every_way_to_new_machines() {
    let lab = Lab::small();
    let kops = made_by_kops(&lab, &lab.read(MANIFEST));
    let run = |line: &str| kops.run(&format!("{line} {MANIFEST}"));
    run("adopt --yes").succeeds().never_says("differs");
    let adopted = lab.read(MANIFEST);
    let edits = [
        (
            "e2-standard-2",
            "e2-standard-8",
            "cluster.yaml:23",
            "spec.machineType of instancegroup/nodes",
        ),
        ("1.34.3", "1.34.4", "cluster.yaml:7", "only kOps can boot"),
        (
            "instanceGroup: control}",
            "instanceGroup: control, volumeSize: 50}",
            "cluster.yaml:11",
            "etcd-manager",
        ),
        (
            "  api:",
            "  metricsServer: {enabled: true}\n  api:",
            "cluster.yaml:8",
            "cannot be turned on",
        ),
        ("{name: nodes,", "{name: more,", "cluster.yaml:20", "instancegroup/more cannot be added"),
    ];
    for (from, to, line, why) in edits {
        lab.change(from, to);
        run("apply --yes").refuses().says(line).says(why);
        lab.write(MANIFEST, &adopted);
    }
    let member = "group[\"control\"].zone[\"europe-west4-a\"]";
    run(&format!("apply --yes -replace {member} --allow-replace {member}"))
        .refuses()
        .says("only kOps");
    kops.run("rolling-update cluster --yes --force --cloudonly").refuses().says("etcd-manager");
    kops.run("upgrade cluster --yes").refuses().says("etcd-manager");
}

#[test]
fn what_is_only_likely_is_adopted_when_it_is_included_and_release_gives_all_back() {
    let lab = Lab::small();
    let kops = small(&lab);
    let unused = lab
        .make("regions/europe-west4/addresses", json!({"name": "kops-controller-lab-k8s-local"}));
    let before = stock(&lab);
    assert_eq!(standing(&kops.adopt(), "likely"), [&*unused]);
    kops.run(&format!("adopt --yes --include {REGION}/addresses/other")).refuses();
    let again = kops.run(&format!("adopt --yes --json --include {unused}")).succeeds();
    assert_eq!(standing(&again, "adopt"), [unused]);

    kops.run("edit ig nodes --set spec.maxSize=9").succeeds();
    kops.run("release --yes")
        .succeeds()
        .writes_nothing()
        .says("spec.maxSize of instancegroup/nodes");
    assert_eq!(stock(&lab), before);
    kops.run("delete cluster --yes").refuses().says("not found");
    kops.adopt();
}

#[test]
fn the_kubeconfig_trusts_the_clusters_own_authority_and_no_key_is_shown() {
    let lab = Lab::small();
    let kops = small(&lab);
    let secret = kops.keys.cluster.key_pem().lines().nth(1).unwrap();
    kops.adopt().never_says(secret);
    kops.run("export kubeconfig --admin").succeeds();
    let written = lab.read(".kube/config");
    let address =
        lab.cloud.body(&format!("{REGION}/addresses/api-lab-k8s-local"))["address"].clone();
    assert!(written.contains(&format!("https://{}", address.as_str().unwrap())), "{written}");
    assert!(written.contains(&BASE64_STANDARD.encode(kops.keys.cluster.certificate_pem())));

    kops.run("release --yes").succeeds();
    kops.put("pki/private/kubernetes-ca/keyset.yaml", &format!("spec: [{secret}"));
    kops.run("adopt --yes").refuses().says("kubernetes-ca/keyset.yaml").never_says(secret);
}
