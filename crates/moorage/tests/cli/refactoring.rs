//! `moved`, `removed`, `import`, and the lifecycle settings that order or cause replacements.

use serde_json::json;

use crate::{
    harness::Site,
    snippets::{CLUSTER_ID, NETWORK, NETWORK_ID, cluster},
};

const SUFFIX: &str = r#"
resource "random_id" "old" { byte_length = 4 }
resource "google_compute_address" "egress" { name = "egress-${random_id.old.hex}" }
"#;

#[test]
fn a_moved_random_value_keeps_its_result_and_what_is_named_after_it() {
    let site = Site::with(SUFFIX);
    site.apply();
    site.write("moves.tf", "moved {\n  from = random_id.old\n  to = random_id.new\n}\n");
    site.write("main.tf", SUFFIX.replace("old", "new"));
    let run = site.run("apply --yes --json").succeeds().writes_nothing();
    assert_eq!(run.changes(), ["update random_id.new"]);
    site.assert_settled();
}

#[test]
fn a_pool_named_by_prefix_keeps_its_name_when_it_moves() {
    let pool = |name: &str| {
        let pool = "{\n  name_prefix = \"work-\"\n  cluster = google_container_cluster.main.id\n}";
        format!("{}resource \"google_container_node_pool\" \"{name}\" {pool}", cluster(""))
    };
    let site = Site::with(&pool("a"));
    site.apply();
    site.write("main.tf", pool("b"));
    site.write(
        "moves.tf",
        "moved {\n  from = google_container_node_pool.a\n  to = google_container_node_pool.b\n}\n",
    );
    site.apply().writes_nothing();
    site.assert_settled();
}

#[test]
fn a_removed_cluster_is_forgotten_with_its_pools_and_stays() {
    let site = Site::with(&cluster("identity_service_config { enabled = true }"));
    site.apply();
    let before = site.cloud.ids();
    site.write(
        "main.tf",
        "removed {\n  from = google_container_cluster.main\n  lifecycle { destroy = false }\n}\n",
    );
    site.apply().writes_nothing().says("main.tf:1 says to leave it");
    site.destroy().writes_nothing();
    assert_eq!(site.cloud.ids(), before);
}

fn import(to: &str, id: &str) -> String {
    format!("import {{\n  to = {to}\n  id = \"{id}\"\n}}\n")
}

#[test]
fn an_import_takes_over_a_cluster_and_its_default_pool() {
    let site = Site::with(&cluster(""));
    site.run("apply --yes --state lost").succeeds();
    site.cloud.drift(CLUSTER_ID, |cluster| cluster["resourceLabels"] = json!({}));
    site.run("apply --yes").refuses().says("already exists");

    site.write("import.tf", import("google_container_cluster.main", "acme/europe-west4-a/main"));
    site.apply().writes_nothing().says("import.tf:1 imports it");
    site.run("state list").says(r#"main.node_pool["default-pool"]"#);
    site.assert_settled();
    site.destroy();
    assert_eq!(site.cloud.ids(), [""; 0]);
}

#[test]
fn an_import_replaces_nothing_though_an_immutable_field_differs() {
    let site = Site::with(&NETWORK.replace("false", "true"));
    site.cloud.put(NETWORK_ID, json!({"name": "main", "id": "7", "autoCreateSubnetworks": false}));
    site.write("import.tf", import("google_compute_network.main", NETWORK_ID));
    let writes = site.apply().says("cannot change in place").writes();
    assert!(writes.iter().all(|write| write.starts_with("PATCH")), "{writes:?}");
}

#[test]
fn an_import_of_something_else_or_missing_or_another_deployments_is_refused() {
    let site = Site::with(&cluster(""));
    site.write("import.tf", import("google_container_cluster.main", CLUSTER_ID));
    site.run("apply --yes").refuses().says("does not exist");

    site.write("import.tf", "");
    site.run("apply --yes --state theirs").succeeds();
    site.write("import.tf", import("google_container_cluster.main", CLUSTER_ID));
    site.run("apply --yes").refuses().says("the stamp of another deployment");

    site.write("import.tf", import("google_container_cluster.main", "europe-west4-a/other"));
    site.run("apply --yes").refuses().says("this imports europe-west4-a/other");
}

const TRIGGERED: &str = r#"resource "terraform_data" "revision" { input = 1 }
resource "google_compute_address" "egress" {
  name = "egress"
  lifecycle { replace_triggered_by = [terraform_data.revision] }
}"#;

#[test]
fn a_trigger_replaces_once_and_the_plan_cites_it() {
    let site = Site::with(TRIGGERED);
    site.apply();
    site.assert_settled();
    site.edit("input = 1", "input = 2");
    let run = site.apply().says("main.tf:4 ties it to terraform_data.revision");
    assert_eq!(run.writes(), ["DELETE addresses/egress", "POST addresses"]);
    site.assert_settled();
}

#[test]
fn a_replacement_is_still_owed_after_its_trigger_alone_was_applied() {
    let site = Site::with(TRIGGERED);
    site.apply();
    site.edit("input = 1", "input = 2");
    site.run("apply --yes -target terraform_data.revision").succeeds().writes_nothing();
    assert_eq!(site.apply().writes(), ["DELETE addresses/egress", "POST addresses"]);
}

#[test]
fn create_before_destroy_makes_the_new_cluster_first() {
    let site = Site::with(&cluster("lifecycle { create_before_destroy = true }"));
    site.apply();
    site.edit(r#"= "main""#, r#"= "next""#);
    let run = site.run("apply --yes --allow-replace google_container_cluster.main").succeeds();
    assert_eq!(run.writes(), ["POST clusters", "DELETE clusters/main"]);
    site.assert_settled();
}

#[test]
fn create_before_destroy_under_one_name_is_refused() {
    let site = Site::with(&cluster("lifecycle { create_before_destroy = true }"));
    site.apply();
    site.run("apply --yes -replace google_container_cluster.main")
        .refuses()
        .says("two cannot have its name at once");
}

#[test]
fn a_timeout_ends_the_wait_and_the_next_run_finishes() {
    let site = Site::with(&cluster(r#"timeouts { create = "200ms" }"#));
    site.cloud.inject(json!({"method": "POST", "path": "/clusters$", "effect": "hang"}));
    site.run("apply --yes").fails().says("was not done after 200ms");
    site.cloud.clear_faults();
    site.edit("200ms", "1h30m");
    site.apply().writes_nothing();
    site.assert_settled();
}

#[test]
fn a_failed_check_warns_and_a_failed_condition_refuses() {
    let assertion = |message: &str| {
        format!(
            "{{\n  condition = google_compute_network.main.name == \"x\"\n  error_message = \"{message}\"\n}}"
        )
    };
    let site = Site::with(&format!(
        "{NETWORK}check \"named\" {{\n  assert {}\n}}",
        assertion("Only a warning.")
    ));
    site.apply().says("Only a warning.");
    site.write(
        "more.tf",
        format!(
            "resource \"google_compute_address\" \"a\" {{\n  name = \"a\"\n  lifecycle {{\n precondition {}\n}}\n}}",
            assertion("Not so.")
        ),
    );
    site.run("apply --yes").refuses().says("Not so.");
}

#[test]
fn json_and_override_files_mean_what_the_native_ones_do() {
    let site = Site::with("");
    let cluster = json!({
        "name": "main",
        "location": "europe-west4-a",
        "deletion_protection": false,
        "release_channel": {"channel": "${upper(\"rapid\")}"},
        "node_pool": [{"name": "a", "initial_node_count": 1, "node_config": {"labels": {"tier": "web"}}}],
        "timeouts": {"create": "5m"},
    });
    site.write(
        "cluster.tf.json",
        json!({"resource": {"google_container_cluster": {"main": cluster}}}).to_string(),
    );
    site.write(
        "local_override.tf",
        "resource \"google_container_cluster\" \"main\" {\n  description = \"overridden\"\n}\n",
    );
    let run = site.apply();
    let sent = &run.sent("POST clusters")["cluster"];
    assert_eq!(sent["releaseChannel"], json!({"channel": "RAPID"}));
    assert_eq!(sent["nodePools"][0]["config"]["labels"], json!({"tier": "web"}));
    assert_eq!(sent["description"], "overridden");
    site.assert_settled();

    site.write("cluster.tf.json", site.read("cluster.tf.json").replace("\"labels\"", "\"lables\""));
    site.run("plan").refuses().says("did you mean `labels`?");
}

#[test]
fn a_condition_that_is_unknown_at_plan_time_stops_what_comes_after() {
    let assertion = "{\n  condition = ADDRESS.address == \"\"\n  error_message = \"Not so.\"\n}";
    let pre = format!("precondition {}", assertion.replace("ADDRESS", "google_compute_address.a"));
    let post = format!("postcondition {}", assertion.replace("ADDRESS", "self"));
    for (on_first, on_second) in [("", pre.as_str()), (post.as_str(), "")] {
        let site = Site::with(&format!(
            r#"resource "google_compute_address" "a" {{
                 name = "a"
                 lifecycle {{
                   {on_first}
                 }}
               }}
               resource "google_compute_address" "b" {{
                 name       = "b"
                 depends_on = [google_compute_address.a]
                 lifecycle {{
                   {on_second}
                 }}
               }}"#
        ));
        assert_eq!(site.run("apply --yes").fails().says("Not so.").writes(), ["POST addresses"]);
    }
}

#[test]
fn ignoring_node_pool_leaves_the_set_of_inline_pools_as_it_is() {
    let pool = |name| format!("node_pool {{\n name = \"{name}\"\n initial_node_count = 1\n }}\n");
    let files = |pools: String| {
        cluster(&format!("{pools} lifecycle {{ ignore_changes = [node_pool] }}"))
            .replace("initial_node_count  = 1", "")
    };
    let site = Site::with(&files(pool("a") + &pool("b")));
    site.apply();
    site.write("main.tf", files(pool("z")));
    site.apply().writes_nothing().says("its settings have no effect");
    site.destroy();
    assert_eq!(site.cloud.ids(), [""; 0]);
}
