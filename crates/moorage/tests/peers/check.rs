//! `moorage check`, on plans of OpenTofu with the provider that had the faults.

use moorage_testbed::{OLD_GOOGLE_PROVIDER_VERSION, Tofu};
use serde_json::{Value, json};

use crate::harness::Site;

const PAYMENTS: &str = "projects/acme-prod/locations/europe-west4-a/clusters/payments";
const APPS: &str = "projects/acme-prod/locations/europe-west4/clusters/apps-europe-west4";
const PORT: &str =
    "/nodePoolDefaults/nodeConfigDefaults/nodeKubeletConfig/insecureKubeletReadonlyPortEnabled";

/// Beside the case, a cluster that leaves the port to the server, and a pool with metadata.
const MODULES: &str = r#"
terraform {
  required_providers {
    google = { source = "hashicorp/google", version = "VERSION" }
  }
}

module "unwritten" {
  source         = "./unwritten"
  read_only_port = null
}

module "no-rebuild" {
  source   = "./no-rebuild"
  metadata = { team = "shop" }
}
"#;

#[test]
fn a_lost_false_and_a_needless_replacement_are_reported_and_adoption_mends_both() {
    let site = Site::case("false-is-a-value");
    // At this version only the beta provider has the block.
    site.edit("gcfs_config {\n        enabled = true\n      }", "");
    site.write("unwritten/main.tf", site.read("main.tf").replace("\"payments\"", "\"other\""));
    site.write("no-rebuild/main.tf", Site::case("no-rebuild").read("main.tf"));
    site.write("modules.tf", MODULES.replace("VERSION", OLD_GOOGLE_PROVIDER_VERSION));
    let tofu = Tofu::new(site.path("")).unwrap().with_sandbox(site.cloud.url());
    tofu.init().unwrap();
    tofu.run(&["apply", "-auto-approve"]).unwrap();
    let mut creates =
        site.cloud.requests().into_iter().map(|mut request| request.body["cluster"].take());
    let sent = creates.find(|cluster| cluster["name"] == "payments").unwrap();
    assert_eq!(sent.pointer(PORT.rsplit_once('/').unwrap().0), Some(&json!({})));
    assert_eq!(site.cloud.body(PAYMENTS).pointer(PORT), None);

    save_plan(&site, &tofu, &[]);
    let expected = [("needless-replacement", APPS), ("lost-zero-value", PAYMENTS)];
    assert_eq!(findings(&site), expected.map(|(rule, id)| (rule.to_owned(), id.to_owned())));

    site.run("adopt --yes").succeeds();
    assert_eq!(site.apply().writes().len(), 1);
    assert_eq!(site.cloud.body(PAYMENTS).pointer(PORT), Some(&Value::Bool(false)));
    assert!(findings(&site).iter().all(|(rule, _)| rule == "needless-replacement"));
}

pub fn save_plan(site: &Site, tofu: &Tofu, flags: &[&str]) {
    tofu.run(&[&["plan", "-out=tfplan"], flags].concat()).unwrap();
    site.write("plan.json", tofu.run(&["show", "-json", "tfplan"]).unwrap());
}

/// The rule and id of each.
pub fn findings(site: &Site) -> Vec<(String, String)> {
    let document = site.run("check plan.json --json").exits(2).writes_nothing().json();
    let text = |finding: &Value, field| finding[field].as_str().unwrap().to_owned();
    let findings = document["findings"].as_array().unwrap().iter();
    findings.map(|finding| (text(finding, "rule"), text(finding, "id"))).collect()
}
