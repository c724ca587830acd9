//! Letting go.

use insta::assert_snapshot;
use serde_json::json;

use super::lab::{self, FIREWALL_ID, TOPIC_ID};
use crate::snippets::CLUSTER_ID;

const ADDED: &str = r#"
resource "google_compute_router" "main" {
  name    = "main"
  network = google_compute_network.main.id
}

resource "google_project_iam_member" "added" {
  for_each = toset(["$${odd}"])
  project  = "acme"
  role     = "roles/browser"
  member   = "group:ops@example.com"
}

resource "random_password" "added" {
  length = 8
}
"#;

#[test]
fn only_the_stamps_change_and_what_moorage_made_gets_an_import() {
    let site = lab::made_by_terraform();
    let marks = || {
        let body = |id| site.cloud.body(id);
        let labels = body(CLUSTER_ID)["resourceLabels"].as_object().cloned().unwrap_or_default();
        (labels, body(FIREWALL_ID)["description"].clone(), body(TOPIC_ID)["labels"].clone())
    };
    let before = marks();
    site.run("adopt --yes").succeeds();
    site.write("added.tf", ADDED);
    site.apply();
    let ids = site.cloud.ids();
    assert_snapshot!(site.run("release").succeeds().writes_nothing());

    site.cloud.inject(json!({"mutating": true, "path": "/routers", "effect": {"status": 403}}));
    site.run("release --yes").fails().says("cannot take the stamp off");
    site.run("state list").says("google_container_cluster.main");
    site.cloud.clear_faults();
    let run = site.run("release --yes").succeeds().says("to = google_compute_router.main");
    assert_eq!(run.writes(), ["PATCH routers/main"]);

    assert_eq!((marks(), site.cloud.ids(), lab::stamped(&site)), (before, ids, vec![]));
    site.run("destroy --yes").succeeds().writes_nothing();
}
