//! The failure that all this is about.

use moorage_testbed::Tofu;

use super::{kubectl::Kubectl, lab};
use crate::harness::Site;

#[test]
fn opentofu_cannot_destroy_the_files_that_moorage_can() {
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
    let failure = tofu.run(&["destroy", "-auto-approve"]).unwrap_err().to_string();
    assert!(failure.contains("resourceInUseByAnotherResource"), "{failure}");
    let left = site.cloud.ids();
    assert!(
        left.contains(&rule.id) && left.iter().any(|id| id.ends_with("/lab-nodes")),
        "{left:#?}"
    );
}
