//! Manifests as the `PATH` of the commands that also take Terraform files.

use insta::assert_snapshot;

use super::{NAME, SPARE_GROUP, STORED};
use crate::harness::Site;

fn cluster_alone(site: &Site) {
    let text = site.read("cluster.yaml");
    site.write("cluster.yaml", text.split("---\n").next().unwrap());
}

#[test]
fn a_folder_is_all_of_its_manifests_and_names_the_other_yaml() {
    let site = Site::manifest("gce");
    site.write("spare.yml", SPARE_GROUP);
    site.write("compose.yaml", "services: {}\n");
    site.write(".spare.yaml.swp.yaml", SPARE_GROUP);
    let run = site.run("graph").succeeds().says("compose.yaml has no kOps object");
    assert!(run.says("spare").requests.is_empty());
}

#[test]
fn a_folder_names_a_blank_json_file_and_a_manifest_whose_ending_is_in_capitals() {
    let site = Site::manifest("gce");
    site.write("blank.json", "\u{feff}");
    site.write("package.json", "{}");
    site.write("group.YAML", SPARE_GROUP);
    let run = site.run("graph").succeeds().never_says("package.json").never_says("spare");
    run.says("blank.json has no kOps object").says("group.YAML does not end in .yaml");
}

#[test]
fn the_list_that_get_prints_as_json_plans_like_its_manifests() {
    let site = Site::manifest("gce");
    site.apply();
    site.write("all.json", site.run(&format!("get all -o json --name {NAME}")).succeeds().stdout);
    site.run("plan all.json --detailed-exitcode").succeeds();

    let text = site.read("all.json").replace(r#""minSize": 2"#, r#""minSize": 1, "minSize": 2"#);
    let line = 1 + text.lines().position(|line| line.contains(r#"1, "minSize""#)).unwrap();
    site.write("all.json", format!("\u{feff}{text}"));
    site.run("plan all.json").refuses().says("twice").says(&format!("]:{line}:"));
}

#[test]
fn a_folder_with_tf_files_stays_terraform() {
    let site = Site::manifest("gce");
    site.write("main.tf", "output \"a\" {\n  value = 1\n}\n");
    site.run("plan").succeeds().says("Only outputs change: a");
}

#[test]
fn a_manifest_is_told_by_its_content_whatever_its_name_and_line_ends() {
    let site = Site::manifest("gce");
    site.write(
        "saved.plan",
        format!("\u{feff}{}", site.read("cluster.yaml").replace('\n', "\r\n")),
    );
    site.run("validate saved.plan").succeeds();
    site.edit_in("saved.plan", "minSize: 2", "minSize: two");
    assert_snapshot!(site.run("apply saved.plan --yes").refuses());
}

#[test]
fn a_cluster_with_no_groups_is_refused_but_can_be_destroyed() {
    let site = Site::manifest("gce");
    let before = site.cloud.ids();
    site.apply();
    cluster_alone(&site);
    site.run("plan cluster.yaml").refuses();
    assert_snapshot!(site.run("apply cluster.yaml --yes").refuses());
    site.destroy();
    assert_eq!(site.cloud.ids(), before);
}

#[test]
fn terraforms_flags_are_refused_and_not_ignored() {
    let site = Site::manifest("gce");
    for line in ["plan -var a=b", "apply --yes -var-file a", "validate -var a=b", "graph -var a=b"]
    {
        site.run(line).refuses().says("a kOps manifest takes no -var");
    }
    site.run("plan --module-dir a=b").refuses().says("takes no --module-dir");
    site.run("plan cluster.yaml --name other.k8s.local").refuses().says("--name is other");
}

#[test]
fn the_state_is_beside_the_files_unless_a_store_is_named() {
    let site = Site::manifest("gce");
    site.write("prod/cluster.yaml", site.read("cluster.yaml"));
    let init = |line: &str, store| site.moorage(line).env("KOPS_STATE_STORE", store).run();
    init("init prod/cluster.yaml", "").says(&format!("[SITE]/prod/.moorage/_moorage/{NAME}."));
    init("init prod", "s3://a/b/").says(&format!("s3://a/b/_moorage/{NAME}."));
    init("init prod --state gs://c", "s3://a").says(&format!("gs://c/_moorage/{NAME}."));
    init("plan prod", "do://a").refuses().says("KOPS_STATE_STORE: `do://a` is not a place");
    init("output prod/cluster.yaml", "").succeeds().says("has no outputs");
}

#[test]
fn a_config_base_elsewhere_is_a_warning_with_its_line() {
    let site = Site::manifest("gce");
    site.edit_in(
        "cluster.yaml",
        "  project:",
        &format!("  configBase: gs://acme/{NAME}\n  project:"),
    );
    site.run("plan").succeeds().says("cluster.yaml:10: spec.configBase is gs://acme/");
    site.run("plan --state gs://acme").succeeds().never_says("but the state is kept");
}

#[test]
fn a_saved_plan_applies_and_stores_the_manifests_that_it_was_made_from() {
    let site = Site::manifest("gce");
    let text = site.read("cluster.yaml");
    site.run("plan -out cluster.yaml").refuses();
    site.run("plan -out plan.json").succeeds().writes_nothing();
    assert!(!site.path(STORED).exists());
    site.edit_in("cluster.yaml", "e2-standard-4", "e2-standard-8");
    site.run("destroy plan.json --yes").refuses().says("is a saved plan");
    site.run("apply plan.json --yes").succeeds();
    super::kops(&site, "get ig workers").says("e2-standard-4");
    site.write("cluster.yaml", text);
    site.assert_settled();
}

#[test]
fn a_plan_of_format_2_opens_where_its_manifests_never_were() {
    let site = Site::copy_of("tests/samples/plan-v2");
    site.run("apply saved.json --yes --state state").succeeds().says("No changes");
}
