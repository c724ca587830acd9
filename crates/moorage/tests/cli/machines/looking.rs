//! `validate cluster` and `get instances`.

use serde_json::json;

use super::lab::{AWS, GCE, Lab};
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
}

#[test]
fn instances_are_listed_with_their_addresses_though_the_api_is_out_of_reach() {
    for dialect in [AWS, GCE] {
        let run = Lab::in_folder(dialect).run("get instances").succeeds().writes_nothing();
        let rows: Vec<Vec<_>> =
            run.stdout.lines().map(|it| it.split_whitespace().collect()).collect();
        assert_eq!(rows[1][1..5], ["-", "UpToDate", "control-plane", "Running"], "{run}");
        assert!(
            rows.len() == 4 && rows[1..].iter().all(|row| row[5].starts_with("10.1.")),
            "{run}"
        );
        run.says("nodes are not shown");
    }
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
