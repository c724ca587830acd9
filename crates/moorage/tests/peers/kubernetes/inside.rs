//! Objects inside a cluster that the same files declare.

use serde_json::json;

use super::{
    kubectl::Kubectl,
    lab::{self, CLUSTER, ENVOY, TYPE_ANNOTATION},
};
use crate::harness::Site;

const THEME: &str = "configmap theme -n shop";

#[test]
fn they_are_made_with_their_cluster_kept_as_declared_and_go_with_it() {
    let site = lab::with_kubernetes(Site::case("leftovers"));
    site.write("inside.tf", include_str!("inside.tf"));
    site.apply().never_says("warning");
    assert_eq!(schemes(&site), ["EXTERNAL"]);
    site.assert_settled();

    let kubectl = Kubectl::configured(&site, "");
    the_scheme_follows_the_files(&site);
    a_flip_is_drift_unless_cloud_only(&site, &kubectl);
    objects_change_and_go(&site, &kubectl);
    a_name_that_somebody_took_is_refused(&site, &kubectl);
    a_new_cluster_gets_them_again_and_the_old_one_leaves_its_data(&site, &kubectl);

    lab::take_api_down(&site, CLUSTER);
    site.run("plan").refuses().says("--cloud-only");
    let rule = &lab::all(&site, "forwarding_rule")[0].id;
    site.run(&format!("why {rule}")).succeeds().says("derived");
    site.run("plan --cloud-only --detailed-exitcode").succeeds();
    site.destroy();
    assert_eq!(site.cloud.ids(), [""; 0]);
}

fn schemes(site: &Site) -> Vec<String> {
    let rules = lab::all(site, "forwarding_rule");
    rules.iter().map(|rule| rule.body["loadBalancingScheme"].as_str().unwrap().into()).collect()
}

fn the_scheme_follows_the_files(site: &Site) {
    for exposure in ["Internal", "External"] {
        let run = site.run(&format!("apply --yes --json -var exposure={exposure}")).succeeds();
        assert_eq!(run.changes(), ["update kubernetes_annotations.oidc"]);
        assert_eq!(schemes(site), [exposure.to_uppercase()]);
    }
}

fn a_flip_is_drift_unless_cloud_only(site: &Site, kubectl: &Kubectl) {
    kubectl.run(&format!("annotate {ENVOY} --overwrite {TYPE_ANNOTATION}=Internal"));
    let plan = site.run("plan --json --detailed-exitcode").exits(2);
    assert_eq!(plan.changes(), ["update kubernetes_annotations.oidc"]);

    site.run("apply --yes --cloud-only -var colour=red").succeeds().writes_nothing();
    assert_eq!(kubectl.get(ENVOY)["metadata"]["annotations"][TYPE_ANNOTATION], "Internal");
    assert_eq!(kubectl.get(THEME)["data"]["colour"], "green");

    site.apply();
    assert_eq!(schemes(site), ["EXTERNAL"]);
    site.assert_settled();
}

fn objects_change_and_go(site: &Site, kubectl: &Kubectl) {
    kubectl.run("delete serviceaccount deployer -n shop");
    let run = site.run("apply --yes --json -var colour=red").succeeds();
    assert_eq!(
        run.changes(),
        ["create kubernetes_service_account.deployer", "update kubernetes_config_map.theme[0]"]
    );
    assert!(kubectl.get("serviceaccount deployer -n shop").is_object());
    assert_eq!(kubectl.get(THEME)["data"]["colour"], "red");

    site.run("apply --yes -var colour=").succeeds();
    assert!(kubectl.get(THEME).is_null());
}

fn a_name_that_somebody_took_is_refused(site: &Site, kubectl: &Kubectl) {
    kubectl.run(&format!("create {THEME} --from-literal colour=blue"));
    site.run("apply --yes").refuses().says("already exists");
    assert_eq!(kubectl.get(THEME)["data"]["colour"], "blue");
    kubectl.run(&format!("delete {THEME}"));
    site.apply();
}

fn a_new_cluster_gets_them_again_and_the_old_one_leaves_its_data(site: &Site, kubectl: &Kubectl) {
    kubectl.expose("web", json!({}), None);
    let disk = lab::claim_volume(kubectl, "orders");
    let cluster = "google_container_cluster.this";
    let replace = format!("apply --yes -replace {cluster} --allow-replace {cluster}");
    site.run(&replace).succeeds().says(&format!("keeping {disk}"));
    assert_eq!(schemes(site), ["EXTERNAL"]);
    assert_eq!(Kubectl::configured(site, "").get(THEME)["data"]["colour"], "green");
    site.assert_settled();

    site.run("sweep --yes").succeeds().writes_nothing().says(&disk);
    assert_eq!(site.run("sweep --yes --delete-data").succeeds().writes().len(), 1);
    assert!(!site.cloud.ids().contains(&disk));
}
