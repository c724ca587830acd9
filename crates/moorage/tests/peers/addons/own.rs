//! A user's own chart has the same life as one of the catalogue's. This cluster is on GCE.

use std::process::Command;

use moorage_testbed::kubernetes_bin;
use serde_json::json;

use super::{
    charts::{self, HOOKS, WEBHOOK, WORKLOAD},
    lab::{self, Lab},
    order,
    toggles::come_and_go,
};
use crate::harness::Site;

pub const DEPLOYMENT: &str = "deployment shop -n kube-system";
pub const WEBHOOKS: &str = "mutatingwebhookconfiguration shop";
const ROLE: &str = "clusterrole shop";
pub const ADD: &str = "--set spec.addons[0].name=shop --set spec.addons[0].chart=./shop \
                       --set spec.addons[0].namespace=kube-system";

#[test]
fn a_chart_of_the_users_is_applied_kept_as_written_upgraded_and_removed() {
    let site = lab::site();
    site.write("cluster.yaml", Site::manifest("gce").read("cluster.yaml"));
    let name = lab::name_in(&site);
    let lab = Lab::start(site, &name);
    write_chart(&lab, &[WORKLOAD, WEBHOOK, HOOKS]);
    let driver = "--set spec.cloudConfig.gcpPDCSIDriver.enabled";
    lab.edit(&format!("{driver}=false"));
    lab.update();
    an_edit_of_a_file_in_the_chart_folder_is_seen(&lab);
    come_and_go(&lab, &format!("{driver}=true"), &format!("{driver}=false"));
    lab.edit(&format!("{driver}=true"));
    lab.update();

    let before = lab.objects();
    lab.edit(ADD);
    a_namesake_is_neither_taken_over_nor_deleted(&lab);
    the_way_to_the_manifest_is_no_reason_to_render_again(&lab);
    what_others_manage_is_no_difference_and_what_a_person_edits_is(&lab);
    an_upgrade_prunes_runs_hooks_again_and_leaves_the_replicas(&lab);
    a_lost_workload_is_shown_among_what_the_addon_owns(&lab);
    a_context_that_leads_to_another_cluster_is_refused(&lab);

    // Ours is gone, and someone has made another under its name.
    let kubectl = lab.kubectl();
    kubectl.run(&format!("delete {ROLE}"));
    kubectl.run(&format!("create {ROLE} --verb get --resource pods"));
    lab.edit("--unset spec.addons");
    assert_eq!(lab.update().json()["kept"][0]["verdict"], "foreign");
    kubectl.run(&format!("delete {ROLE}"));
    assert_eq!(lab.objects(), before);

    order::each_part_waits_for_what_it_needs(&lab);
    a_packed_chart_and_an_object_among_the_manifests_come_and_go(&lab);
    a_namespace_stays_while_anything_of_anothers_is_in_it(&lab);
    what_another_addon_needs_or_a_webhook_converts_stops_a_removal(&lab);
}

fn an_edit_of_a_file_in_the_chart_folder_is_seen(lab: &Lab) {
    let added = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "added"}});
    lab.site.write("charts/coredns/templates/added.yaml", added.to_string());
    let creation = r#"create addon["coredns"].object["core/ConfigMap/kube-system/added"]"#;
    let run = lab.run("update cluster --json").succeeds();
    assert!(run.changes().iter().any(|change| change == creation), "{run}");
    lab.update();
    lab.assert_settled();
}

fn the_way_to_the_manifest_is_no_reason_to_render_again(lab: &Lab) {
    lab.site.write("stored.yaml", lab.run("get all -o yaml").succeeds().stdout);
    let plan = lab.moorage("plan --detailed-exitcode").env("MOORAGE_HELM", "none");
    plan.arg(lab.site.path("stored.yaml").to_str().unwrap()).run().succeeds();
}

fn a_lost_workload_is_shown_among_what_the_addon_owns(lab: &Lab) {
    let id = "apps/Deployment/kube-system/shop";
    lab.run("get addons shop").succeeds().says(&format!("owns {id}")).never_says("coredns");
    lab.kubectl().run(&format!("delete {DEPLOYMENT}"));
    let status = lab.run("get addons shop --json").succeeds().json()["addons"][0].take();
    assert_eq!(status["healthy"], false);
    assert_eq!(status["problems"], json!([format!("{id}: it is not there")]));
    lab.update();
}

fn a_packed_chart_and_an_object_among_the_manifests_come_and_go(lab: &Lab) {
    charts::write(&lab.site, "packed", "packed", &[WORKLOAD.to_owned()]);
    let mut helm = Command::new(kubernetes_bin().unwrap().join("helm"));
    helm.args(["package", "packed", "--destination", "charts"]).current_dir(lab.site.path(""));
    assert!(helm.env_clear().output().unwrap().status.success());
    lab.edit(
        "--set spec.addons[0].chart=packed --set spec.addons[0].version=1.0.0 \
         --set spec.addons[0].repository=https://charts.example.com",
    );
    let note = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "note"}});
    lab.site.write("note.yaml", note.to_string());
    lab.run("create -f note.yaml").succeeds();
    let standing = || ["deployment packed", "configmap note"].map(|object| lab.stands(object));

    // Not `update`, which would put a folder for the chart beside its archive.
    lab.run("update cluster --yes").succeeds();
    assert_eq!(standing(), [true; 2]);
    lab.assert_settled();
    lab.edit("--unset spec.addons");
    lab.run("delete -f note.yaml --yes").succeeds();
    lab.update();
    assert_eq!(standing(), [false; 2]);
}

fn what_another_addon_needs_or_a_webhook_converts_stops_a_removal(lab: &Lab) {
    let mut definition = charts::definition("example.com", "Ledger");
    let config = json!({"service": {"name": "books", "namespace": "default"}});
    let webhook = json!({"conversionReviewVersions": ["v1"], "clientConfig": config});
    definition["spec"]["conversion"] = json!({"strategy": "Webhook", "webhook": webhook});
    lab.site.write("books.yaml", definition.to_string());
    lab.edit(
        "--set spec.addons[0].manifest=books.yaml --set spec.addons[0].needs[0]=gcp-pd-csi-driver",
    );
    lab.update();
    lab.edit("--set spec.cloudConfig.gcpPDCSIDriver.enabled=false");
    lab.run("update cluster --yes").refuses().says("depend on it: the addon books");
    lab.edit("--set spec.cloudConfig.gcpPDCSIDriver.enabled=true");

    let kubectl = lab.kubectl();
    let ledger =
        json!({"apiVersion": "example.com/v1", "kind": "Ledger", "metadata": {"name": "a"}});
    kubectl.create(ledger.clone());
    lab.edit("--unset spec.addons");
    lab.run("update cluster --yes").refuses().says("depend on it: example.com/Ledger/default/a");
    kubectl.run("delete ledger a");

    // An addon that goes in the same run is sure to go first only if it needs the other.
    lab.site.write("entries.yaml", ledger.to_string());
    let both =
        "--set spec.addons[0].manifest=books.yaml --set spec.addons[1].manifest=entries.yaml";
    lab.edit(both);
    lab.update();
    lab.edit("--unset spec.addons");
    lab.run("update cluster --yes").refuses().says("remove its addon entries in an earlier run");
    lab.edit(&format!("{both} --set spec.addons[1].needs[0]=books"));
    lab.update();
    lab.edit("--unset spec.addons");
    lab.update();
    assert!(kubectl.get("crd ledgers.example.com").is_null());
}

fn a_namespace_stays_while_anything_of_anothers_is_in_it(lab: &Lab) {
    let kubectl = lab.kubectl();
    kubectl.create(charts::definition("example.com", "Database"));
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "till"}});
    let definition = charts::definition("karpenter.example.com", "Rule");
    lab.site.write("till.yaml", format!("{namespace}\n---\n{definition}"));
    // That it has no namespace is told only by the other addon.
    let rule = json!({"apiVersion": "karpenter.example.com/v1", "kind": "Rule", "metadata": {"name": "a"}});
    lab.site.write("rules.yaml", rule.to_string());
    lab.edit("--set spec.addons[0].manifest=till.yaml --set spec.addons[1].manifest=rules.yaml --set spec.addons[1].needs[0]=till");
    lab.update();
    assert!(kubectl.get("rules.karpenter.example.com a").is_object());
    lab.assert_settled();

    let metadata = json!({"name": "sales", "namespace": "till"});
    kubectl
        .create(json!({"apiVersion": "example.com/v1", "kind": "Database", "metadata": metadata}));
    lab.edit("--unset spec.addons");
    let kept = lab.update().json()["kept"].to_string();
    assert!(kept.contains("example.com/Database/till/sales would be lost"), "{kept}");
    kubectl.run("delete database sales -n till");
    lab.update();
    assert!(kubectl.get("namespace till").is_null());
}

pub fn write_chart(lab: &Lab, templates: &[&str]) {
    charts::write(
        &lab.site,
        "shop",
        "shop",
        &Vec::from_iter(templates.iter().map(|&it| it.to_owned())),
    );
}

pub fn jobs(lab: &Lab) -> Vec<String> {
    lab.objects()
        .into_iter()
        .map(|(name, _)| name)
        .filter(|name| name.starts_with("Job/shop"))
        .collect()
}

fn a_namesake_is_neither_taken_over_nor_deleted(lab: &Lab) {
    let kubectl = lab.kubectl();
    kubectl.run(&format!("create {ROLE} --verb get --resource pods"));
    let objects = lab.objects();
    lab.run("update cluster --yes").refuses().says("ClusterRole//shop already exists");
    assert_eq!(lab.objects(), objects);
    kubectl.run(&format!("delete {ROLE}"));
    lab.update();
    lab.assert_settled();

    let set = &kubectl.get("configmap moorage-addon-shop -n kube-system")["metadata"]["labels"]["applyset.kubernetes.io/id"];
    assert_eq!(
        &kubectl.get(DEPLOYMENT)["metadata"]["labels"]["applyset.kubernetes.io/part-of"],
        set
    );
    assert!(matches!(&jobs(lab)[..], [only] if only.starts_with("Job/shop-set-up-")));
}

fn what_others_manage_is_no_difference_and_what_a_person_edits_is(lab: &Lab) {
    let kubectl = lab.kubectl();
    kubectl.run(&format!("scale {DEPLOYMENT} --replicas 2"));
    let inject =
        r#"[{"op":"replace","path":"/webhooks/0/clientConfig/caBundle","value":"aW5qZWN0ZWQ="}]"#;
    kubectl.run(&format!("patch {WEBHOOKS} --field-manager injector --type json -p {inject}"));
    lab.assert_settled();

    kubectl.run("set image deployment/shop main=other -n kube-system");
    let run = lab.update().says("spec.template.spec.containers[0].image");
    assert_eq!(
        run.changes(),
        [r#"update addon["shop"].object["apps/Deployment/kube-system/shop"]"#]
    );
    let spec = kubectl.get(DEPLOYMENT)["spec"].take();
    assert_eq!(
        [&spec["template"]["spec"]["containers"][0]["image"], &spec["replicas"]],
        [&json!("none:1"), &json!(2)]
    );
}

fn an_upgrade_prunes_runs_hooks_again_and_leaves_the_replicas(lab: &Lab) {
    let (kubectl, earlier) = (lab.kubectl(), jobs(lab));
    write_chart(lab, &[WORKLOAD, HOOKS]);
    lab.edit("--set spec.addons[0].values.edition=2");
    lab.update().never_says("PRIVATE KEY");
    assert!(
        kubectl.get(WEBHOOKS).is_null() && kubectl.get("secret shop-tls -n kube-system").is_null()
    );
    assert!(matches!(&jobs(lab)[..], [only] if *only != earlier[0]));
    let spec = kubectl.get(DEPLOYMENT)["spec"].take();
    assert_eq!(
        [&spec["template"]["spec"]["containers"][0]["image"], &spec["replicas"]],
        [&json!("none:2"), &json!(2)]
    );
    lab.edit("--set spec.addons[0].values.replicas=3");
    lab.update();
    assert_eq!(kubectl.get(DEPLOYMENT)["spec"]["replicas"], 3);
    lab.assert_settled();
}

fn a_context_that_leads_to_another_cluster_is_refused(lab: &Lab) {
    let other = format!("other.{}", lab.name);
    lab.site.write("other.yaml", lab.site.read("cluster.yaml").replace(&lab.name, &other));
    lab.site.run("apply other.yaml --yes --cloud-only").succeeds();
    let context = |name: &str| format!(": {name}");
    let exported = lab.site.read(".kube/config");
    lab.site.write("wrong", exported.replace(&context(&lab.name), &context(&other)));
    let objects = lab.objects();
    lab.site
        .run("apply other.yaml --yes --kubeconfig wrong")
        .refuses()
        .says("leads to another cluster");
    assert_eq!(lab.objects(), objects);
}
