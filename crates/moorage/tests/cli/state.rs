//! Where state is kept, and the commands that read and edit it.

use std::os::unix::fs::PermissionsExt;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::{
    harness::{Run, Site},
    snippets::{NETWORK, NETWORK_AND_SUBNETWORK, NETWORK_ID, SUBNETWORK_ID},
};

const STATE: &str = ".moorage/default/state.json";

fn objects_written(run: &Run) -> Vec<&str> {
    let writes = run.requests.iter().filter(|r| r.mutating && !r.path.starts_with("/compute/"));
    writes.map(|request| request.path.as_str()).collect()
}

#[test]
fn by_default_it_is_beside_the_files_and_for_its_owner_alone() {
    let site = Site::empty();
    site.write("infra/main.tf", NETWORK);
    let run = |line| site.moorage(line).env("GOOGLE_PROJECT", "acme").run().succeeds();
    run("plan infra");
    assert!(!site.path("infra/.moorage").exists(), "a plan creates nothing");
    run("apply infra --yes");
    let mode = site.path(&format!("infra/{STATE}")).metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
}

#[test]
fn each_store_carries_a_deployment_from_apply_to_destroy() {
    for url in ["some/folder", "gs://bucket/team/a", "s3://bucket/team/a"] {
        let site = Site::with(NETWORK);
        let run = |line: &str| site.run(&format!("{line} --state {url}")).succeeds();
        let applied = run("apply --yes");
        let objects = objects_written(&applied);
        assert_eq!(objects.is_empty(), url == "some/folder");
        assert!(objects.iter().all(|path| path.contains("/bucket/team/a/")), "{objects:?}");
        assert_eq!(run("state list").stdout, "google_compute_network.main\n");
        run("plan --detailed-exitcode").writes_nothing();
        run("destroy --yes");
        assert_eq!(site.cloud.ids(), [""; 0]);
        assert!(!site.path(".moorage").exists());
    }
}

#[test]
fn a_gcs_backend_gets_a_prefix_of_ours_and_terraforms_object_is_left_alone() {
    let site = Site::with(NETWORK);
    let backend =
        "terraform {\n  backend \"gcs\" {\n    bucket = \"acme\"\n    prefix = \"prod\"\n  }\n}";
    site.write("backend.tf", backend);
    let run = site.apply();
    let objects = objects_written(&run);
    assert!(objects.contains(&"/storage/xml/acme/prod/moorage/default/state.json"), "{objects:?}");
    assert!(objects.iter().all(|path| path.starts_with("/storage/xml/acme/prod/moorage/")));
    assert!(!site.path(".moorage").exists());
    site.assert_settled();
}

#[test]
fn an_unknown_store_is_an_error_and_never_a_folder() {
    let site = Site::with(NETWORK);
    assert_snapshot!("unknown_scheme", site.run("apply --yes --state az://a/b").refuses());
    site.write("backend.tf", "terraform {\n  backend \"consul\" {}\n}");
    assert_snapshot!("unknown_backend", site.run("apply --yes").refuses());
    assert!(!site.path(".moorage").exists() && !site.path("az:").exists());
}

#[test]
fn nothing_is_created_unless_its_intent_was_stored() {
    let site = Site::with(NETWORK);
    site.cloud.inject(json!({"method": "PUT", "path": "state.+json$", "effect": {"status": 403}}));
    site.run("apply --yes --state gs://bucket/x").fails();
    assert_eq!(site.cloud.ids(), [""; 0]);
}

#[test]
fn workspaces_have_a_state_each() {
    let site = Site::with(NETWORK);
    site.edit(r#"= "main""#, r#"= "in-${terraform.workspace}""#);
    site.apply();
    let in_staging = |line| site.moorage(line).env("TF_WORKSPACE", "staging").run().succeeds();
    assert_eq!(in_staging("apply --yes").sent("POST networks")["name"], "in-staging");
    in_staging("destroy --yes");
    assert_eq!(site.cloud.ids(), ["projects/acme/global/networks/in-default"]);
}

#[test]
fn list_and_show_read_the_ledger_and_not_the_cloud() {
    let site = Site::with(NETWORK_AND_SUBNETWORK);
    site.apply();
    let listed = site.run("state list").succeeds();
    assert_eq!(listed.stdout, "google_compute_network.main\ngoogle_compute_subnetwork.nodes\n");

    let shown = site.run("state show google_compute_subnetwork.nodes").succeeds();
    assert!(listed.requests.is_empty() && shown.requests.is_empty());
    let server_id = site.cloud.body(SUBNETWORK_ID)["id"].as_str().unwrap().to_owned();
    assert_snapshot!(shown.to_string().replace(&server_id, "[ID]"));
    site.run("state show google_compute_network.other").fails().says("state list");
}

#[test]
fn rm_forgets_a_resource_and_destroy_then_leaves_it() {
    let site = Site::with(NETWORK_AND_SUBNETWORK);
    site.apply();
    site.run("state rm google_compute_network.mai").refuses();
    site.run("state rm google_compute_network.main").succeeds().writes_nothing();
    assert_eq!(site.destroy().writes(), ["DELETE subnetworks/nodes"]);
    assert_eq!(site.cloud.ids(), [NETWORK_ID]);
}

#[test]
fn the_state_that_a_run_found_is_kept_as_a_revision() {
    let site = Site::with(NETWORK);
    site.apply();
    let found = site.read(STATE);
    site.destroy();
    assert_eq!(site.read(".moorage/default/revisions/00000001.json"), found);
}

#[test]
fn a_sandboxs_state_is_refused_for_a_real_cloud_and_the_other_way_about() {
    let for_real = |site: &Site, line| {
        site.moorage(line).taken_for_real().env("GOOGLE_OAUTH_ACCESS_TOKEN", "any").run()
    };
    let (simulated, real) = (Site::with(NETWORK), Site::with(NETWORK));
    simulated.apply();
    for_real(&real, "apply --yes").succeeds();
    for line in ["plan", "apply --yes", "destroy --yes"] {
        assert!(
            for_real(&simulated, line).fails().says("belongs to a sandbox").requests.is_empty()
        );
        assert!(real.run(line).fails().says("belongs to a real cloud").requests.is_empty());
    }
}

#[test]
fn a_corrupt_or_newer_state_is_refused_and_left_as_it_is() {
    let site = Site::with(NETWORK);
    site.apply();
    let whole = site.read(STATE);
    let mut newer: Value = serde_json::from_str(&whole).unwrap();
    newer["format_version"] = json!(99);
    let damaged = [("empty", ""), ("cut_short", &whole[..40]), ("newer", &newer.to_string())];
    for (name, text) in damaged {
        site.write(STATE, text);
        assert_snapshot!(format!("{name}_state"), site.run("apply --yes").refuses());
        for line in ["plan", "destroy --yes", "output", "state list", "state rm a.b"] {
            site.run(line).refuses().says("the state at");
        }
        assert_eq!(site.read(STATE), text);
    }
}

#[test]
fn a_state_of_format_1_opens_whole() {
    let site = Site::copy_of("tests/samples/state-v1");
    let read = |line: &str| site.run(&format!("{line} --state state")).succeeds();
    let listed = read("state list");
    let records =
        listed.stdout.lines().map(|address| read(&format!("state show {address}")).stdout);
    assert_snapshot!(records.collect::<String>() + &read("output --show-sensitive").stdout);

    // A write must carry along every part that no command shows.
    let document =
        || serde_json::from_str::<Value>(&site.read("state/default/state.json")).unwrap();
    let mut expected = document();
    read("state rm google_compute_address.spare");
    expected["records"].as_object_mut().unwrap().remove("google_compute_address.spare");
    assert_eq!(document()["records"], expected["records"]);
    assert_eq!(document()["outputs"], expected["outputs"]);
}

#[test]
fn local_backends_that_share_a_folder_do_not_share_a_state() {
    let site = Site::empty();
    for name in ["prod", "staging"] {
        site.write(
            &format!("{name}/main.tf"),
            format!(
                r#"terraform {{
                     backend "local" {{ path = "../state/{name}.tfstate" }}
                   }}
                   resource "google_compute_address" "a" {{
                     name    = "{name}"
                     project = "acme"
                     region  = "europe-west4"
                   }}"#
            ),
        );
        assert_eq!(
            site.run(&format!("apply --yes {name}")).succeeds().writes(),
            ["POST addresses"]
        );
    }
}

#[test]
fn the_estates_triggers_and_generated_values_of_format_1_survive_a_write() {
    let site = Site::copy_of("tests/samples/estate-v1");
    let read = |name: &str| {
        serde_json::from_str::<Value>(&site.read(&format!("state/default/{name}"))).unwrap()
    };
    let secrets = |state: &Value| read(&format!("secrets/{}", state["secrets"].as_str().unwrap()));
    let before = read("state.json");
    let generated = secrets(&before)["generated"].clone();
    assert!(generated["random_id.r"]["hex"].is_string());

    site.run("state rm google_service_account.nodes --state state").succeeds();
    let after = read("state.json");
    assert_ne!(after["serial"], before["serial"]);
    assert_eq!(after["estates"].as_object().unwrap().len(), 1);
    assert_eq!(after["estates"], before["estates"]);
    assert_eq!(after["records"]["terraform_data.d"], before["records"]["terraform_data.d"]);
    assert_eq!(secrets(&after)["generated"], generated);
}

#[test]
fn a_destroy_that_finds_no_state_says_so() {
    let site = Site::with("resource \"google_compute_address\" \"a\" { name = \"a\" }");
    site.apply();
    site.run("destroy --yes --state elsewhere").succeeds().writes_nothing().says("no state at");
    site.destroy().never_says("no state at");
    site.destroy().says("No changes").never_says("no state at");
}
