//! `validate cluster`.

use serde_json::json;

use super::lab::{GCE, Lab, ROLL};
use crate::harness::Site;

#[test]
fn a_cluster_is_not_valid_without_its_api_or_one_of_its_groups() {
    let lab = Lab::in_folder(GCE);
    lab.run("validate cluster --cloud-only --count 2 --interval 0s").succeeds().says("is ready");
    let run = lab.run("validate cluster --wait 10ms --interval 5ms -ojson").refuses();
    assert_eq!(
        [&run.json()["valid"], &run.json()["failures"][0]["type"]],
        [&json!(false), &json!("API")]
    );

    lab.run("create ig batch --edit=false --zone europe-west4-a").succeeds();
    let run = lab.run("validate cluster lab.k8s.local --cloud-only --json").refuses();
    assert_eq!(run.json()["failures"][0]["name"], "batch");

    // A group that someone else has made under our name is not ours to count, or to touch.
    let is_it = |id: &String| id.contains("/instanceGroupManagers/") && id.contains("nodes");
    let group = lab.site.cloud.ids().into_iter().find(is_it).unwrap();
    lab.site.cloud.drift(&group, |body| body["id"] = "42".into());
    lab.run(&format!("{ROLL} --force --ig nodes")).succeeds().writes_nothing().says("NotMade");
}

#[test]
fn a_folder_called_cluster_is_validated_unless_a_cluster_is_named() {
    let site = Site::empty();
    site.run("validate cluster").refuses().says("no cluster is named");
    site.write("cluster/main.tf", "variable \"size\" {}\n");
    site.run("validate cluster").succeeds().says("The files are valid");
    site.run("validate cluster -var size=1").succeeds();
    site.run("validate cluster shop.k8s.local").refuses().says("not found");
    site.run("validate ./cluster --wait 1m").refuses().says("`moorage validate cluster`");
}
