//! The failure that all this is about.

use moorage_testbed::Tofu;

use super::{kubectl::Kubectl, lab};
use crate::{check, harness::Site};

const SWEEP: &str = "sweep --terraform-state terraform.tfstate";

#[test]
fn opentofus_destroy_fails_where_moorages_succeeds_and_a_sweep_mends_it() {
    let site = lab::with_kubernetes(Site::case("leftovers"));
    site.apply();
    Kubectl::configured(&site, "").wait_for_address(lab::ENVOY);
    site.apply().says("gke-oidc-envoy) is internal");
    site.destroy();
    assert_eq!(site.cloud.ids(), [""; 0]);

    let tofu = Tofu::new(site.path("")).unwrap().with_sandbox(site.cloud.url());
    tofu.init().unwrap();
    tofu.run(&["apply", "-auto-approve"]).unwrap();
    let [rule] = &lab::all(&site, "forwarding_rule")[..] else { panic!("{:#?}", site.cloud.ids()) };
    check::save_plan(&site, &tofu, &["-destroy"]);
    assert!(check::findings(&site).contains(&("blocked-destroy".to_owned(), rule.id.clone())));
    site.run("check plan.json").exits(2).says("anthos-identity-service/gke-oidc-envoy").says(SWEEP);
    site.run(&format!("{SWEEP} --yes")).succeeds().writes_nothing().says("Recorded the identities");

    let failure = tofu.run(&["destroy", "-auto-approve"]).unwrap_err().to_string();
    assert!(failure.contains("resourceInUseByAnotherResource"), "{failure}");
    let left = site.cloud.ids();
    assert!(
        left.contains(&rule.id) && left.iter().any(|id| id.ends_with("/lab-nodes")),
        "{left:#?}"
    );

    site.run(SWEEP).refuses().says(&rule.id[rule.id.rfind('/').unwrap() + 1..]);
    site.run(&format!("{SWEEP} --yes --state elsewhere"))
        .succeeds()
        .writes_nothing()
        .says("none of its earlier ones is on record");
    site.run(&format!("{SWEEP} --yes")).succeeds();
    tofu.run(&["destroy", "-auto-approve"]).unwrap();
    assert_eq!(site.cloud.ids(), [""; 0]);
}
