//! `moorage check`, on plans of OpenTofu with the providers that had the faults.

use moorage_testbed::{OLD_GOOGLE_PROVIDERS, Tofu};
use serde_json::{Value, json};

use crate::harness::Site;

const PAYMENTS: &str = "projects/acme-prod/locations/europe-west4-a/clusters/payments";
const APPS: &str = "projects/acme-prod/locations/europe-west4-a/clusters/apps";
const PORT: &str =
    "/nodePoolDefaults/nodeConfigDefaults/nodeKubeletConfig/insecureKubeletReadonlyPortEnabled";

/// Beside the case, a cluster that leaves the port to the server, and one with metadata.
const OTHERS: &str = r#"
module "unwritten" {
  source         = "./unwritten"
  read_only_port = null
}

resource "google_container_cluster" "apps" {
  name               = "apps"
  location           = "europe-west4-a"
  initial_node_count = 1
  node_config {
    metadata = { team = "shop" }
  }
}
"#;

#[test]
fn a_false_that_a_create_left_out_and_a_needless_replacement_are_reported_and_mended() {
    let site = Site::case("false-is-a-value");
    site.write("unwritten/main.tf", site.read("main.tf").replace("\"payments\"", "\"other\""));
    site.write("others.tf", OTHERS);
    let tofu = applied_with(OLD_GOOGLE_PROVIDERS[1], &site);
    let mut sent = site.cloud.requests().into_iter().map(|mut it| it.body["cluster"].take());
    let sent = sent.find(|cluster| cluster["name"] == "payments").unwrap();
    assert_eq!(sent.pointer(PORT), None);

    save_plan(&site, &tofu, &[]);
    let expected = [("needless-replacement", APPS), ("lost-zero-value", PAYMENTS)];
    assert_eq!(findings(&site), expected.map(|(rule, id)| (rule.to_owned(), id.to_owned())));
    mend(&site);
    assert!(findings(&site).iter().all(|(rule, _)| rule == "needless-replacement"));
}

#[test]
fn a_false_that_an_older_cluster_never_gets_is_reported_and_mended() {
    let site = Site::case("false-is-a-value");
    // At this version only the beta provider has the block.
    site.edit("gcfs_config {\n        enabled = true\n      }", "");
    let tofu = applied_with(OLD_GOOGLE_PROVIDERS[0], &site);
    site.cloud.drift(PAYMENTS, |cluster| {
        let defaults = cluster["nodePoolDefaults"]["nodeConfigDefaults"].as_object_mut();
        defaults.unwrap().remove("nodeKubeletConfig");
    });

    // It exits with 2 if it sees anything to change.
    save_plan(&site, &tofu, &["-detailed-exitcode"]);
    assert_eq!(findings(&site), [("lost-zero-value".to_owned(), PAYMENTS.to_owned())]);
    mend(&site);
    site.run("check plan.json").succeeds();
}

fn applied_with(version: &str, site: &Site) -> Tofu {
    let google = json!({"google": {"source": "hashicorp/google", "version": version}});
    site.write(
        "versions.tf.json",
        json!({"terraform": {"required_providers": google}}).to_string(),
    );
    // Over plain HTTP, these providers add the API's version by themselves.
    let container = format!("{}/container/", site.cloud.url());
    let tofu = Tofu::new(site.path("")).unwrap().with_sandbox(site.cloud.url());
    let tofu = tofu.with_variable("GOOGLE_CONTAINER_CUSTOM_ENDPOINT", &container);
    tofu.init().unwrap();
    tofu.run(&["apply", "-auto-approve"]).unwrap();
    tofu
}

fn mend(site: &Site) {
    assert_eq!(site.cloud.body(PAYMENTS).pointer(PORT), None);
    site.run("adopt --yes").succeeds();
    assert_eq!(site.apply().writes(), ["PUT clusters/payments"]);
    assert_eq!(site.cloud.body(PAYMENTS).pointer(PORT), Some(&Value::Bool(false)));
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
