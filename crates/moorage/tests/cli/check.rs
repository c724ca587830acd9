//! `moorage check`, on plans written here. The peer suite gives it OpenTofu's own.

use serde_json::{Value, json};

use crate::harness::Site;

const CLUSTER: &str = "projects/acme-prod/locations/europe-west4-a/clusters/payments";

/// The plan of the `false-is-a-value` case, by a provider that reads an absent port as `"FALSE"`.
fn plan(actions: &[&str], written: Value) -> Value {
    let cluster = |metadata: Value| {
        let defaults = json!({"insecure_kubelet_readonly_port_enabled": "FALSE"});
        json!({"project": "acme-prod", "location": "europe-west4-a", "name": "payments",
               "node_config": [{"metadata": metadata}],
               "node_pool_defaults": [{"node_config_defaults": [defaults]}]})
    };
    let port = json!({"insecure_kubelet_readonly_port_enabled": {"references": ["var.port"]}});
    let block = json!({"mode": "managed", "type": "google_container_cluster", "name": "payments"});
    let (mut configured, mut changed) = (block.clone(), block);
    configured["expressions"] = json!({"node_pool_defaults": [{"node_config_defaults": [port]}]});
    changed["address"] = "google_container_cluster.payments".into();
    changed["change"] = json!({
        "actions": actions,
        "before": cluster(json!({"disable-legacy-endpoints": "true", "key": "hunter2"})),
        "after": cluster(json!({"key": "hunter2"})),
        "replace_paths": [["node_config", 0, "metadata"]],
    });
    json!({"format_version": "1.2", "variables": {"port": {"value": written}},
           "resource_changes": [changed], "configuration": {"root_module": {"resources": [configured]}}})
}

#[test]
fn a_false_is_reported_only_if_it_is_written_and_the_cloud_is_seen_to_lack_it() {
    let site = Site::case("false-is-a-value");
    site.apply();
    site.cloud.drift(CLUSTER, |cluster| {
        cluster["nodePoolDefaults"]["nodeConfigDefaults"]["nodeKubeletConfig"] = json!({});
    });
    site.write("written.json", plan(&["no-op"], "FALSE".into()).to_string());
    site.write("unwritten.json", plan(&["no-op"], Value::Null).to_string());

    let finding =
        site.run("check written.json --json").exits(2).writes_nothing().json()["findings"][0]
            .take();
    assert_eq!([&finding["id"], &finding["rule"]], [CLUSTER, "lost-zero-value"]);
    site.run("check unwritten.json").succeeds().says("No findings.").never_says("warning");
    let mut dynamic = plan(&["no-op"], "FALSE".into());
    dynamic["configuration"]["root_module"]["resources"][0]["expressions"] = json!({});
    site.write("dynamic.json", dynamic.to_string());
    site.run("check dynamic.json").succeeds().says("the plan does not show whether");
    assert!(site.run("check written.json --offline").succeeds().requests.is_empty());

    site.cloud.inject(json!({"method": "GET", "times": 99, "effect": {"status": 403}}));
    site.run("check written.json").fails().says("not fully checked").never_says("No findings");
    site.cloud.clear_faults();

    site.apply();
    site.run("check written.json").succeeds();
}

#[test]
fn a_needless_replacement_is_told_in_each_format_and_with_no_value_of_its_metadata() {
    let site = Site::empty();
    let text = format!("{:#}", plan(&["delete", "create"], Value::Null));
    site.write("plan.json", format!("\u{feff}{}", text.replace('\n', "\r\n")));
    let run = site.run("check plan.json").exits(2).never_says("hunter2");
    assert!(run.requests.is_empty());
    insta::assert_snapshot!(run.stdout, @r"
    RULE                  AGE  ID
    needless-replacement  -    projects/acme-prod/locations/europe-west4-a/clusters/payments
        the plan replaces google_container_cluster.payments
        the server added disable-legacy-endpoints to node_config[0].metadata
        Write the value as the server has it, or name it in `ignore_changes`

    1 finding.
    ");

    let sarif = site.moorage("check - --format sarif").stdin(&text).run().exits(2).json();
    let result = &sarif["runs"][0]["results"][0];
    assert_eq!([&sarif["version"], &result["ruleId"]], ["2.1.0", "needless-replacement"]);
    let place = &result["locations"][0]["logicalLocations"][0];
    assert_eq!(place["fullyQualifiedName"], "google_container_cluster.payments");
}

#[test]
fn what_is_not_a_whole_plan_is_an_error_and_never_a_pass() {
    let site = Site::empty();
    for (text, cause) in [
        ("", "is empty"),
        ("PK\x03\x04", "Terraform's own format"),
        ("{\"format_version\": \"1.2\",\n", "is cut short, at line 2"),
        ("{}\n{}", "is not one JSON document"),
        (r#"{"version": 4}"#, "is not a plan"),
        (r#"{"format_version": "1.0", "values": {}}"#, "is a state"),
        (r#"{"format_version": "2.0", "resource_changes": []}"#, "newer"),
        (
            r#"{"format_version": "1.2", "resource_changes": [], "errored": true}"#,
            "could not finish",
        ),
        (r#"{"format_version": "1.2", "resource_changes": ["hunter2"]}"#, "wrong form, at line 1"),
    ] {
        site.write("plan.json", text);
        site.run("check plan.json").refuses().says(cause).never_says("hunter2");
    }
}
