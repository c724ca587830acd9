//! The user's own addons, and the settings that are handed on to the catalogue's.

use moorage_manifest::{AddonSource, documents};
use serde_json::json;

use crate::sample::{Sample, aws};

#[test]
fn own_addons_are_named_after_their_source_and_follow_what_they_need() {
    let lines = "addons:\n\
        - {manifest: extras/dashboards.yaml, needs: [prometheus, cert-manager]}\n\
        - {chart: prometheus, repository: 'oci://r.example', version: 1.10, values: {a: 1.5, b: '1'}}";
    let manifests = aws().cluster(lines).read();
    assert_eq!(manifests.warnings, []);
    let [first, second] = &manifests.cluster.addons.own[..] else { panic!() };
    assert_eq!((first.name.as_str(), first.version.as_deref()), ("prometheus", Some("1.10")));
    assert_eq!(first.values, json!({"a": 1.5, "b": "1"}));
    assert_eq!((second.name.as_str(), second.namespace.as_str()), ("dashboards", "default"));
    assert_eq!(second.source, AddonSource::Path("extras/dashboards.yaml".into()));
}

#[test]
fn what_could_not_be_installed_as_written_is_refused() {
    let table = "\
        addons: [{name: a}] => both or neither
        addons: [{chart: a, manifest: b}] => both or neither
        addons: [{manifest: 'https://e.example/a.yaml'}] => `addons.sha256` is missing
        addons: [{manifest: 'https://e.example/a.yaml', sha256: abc}] => 64 hexadecimal
        addons: [{manifest: a.yaml, values: {b: c}}] => is for a `chart`
        addons: [{chart: a, repository: 'https://e.example'}] => pin the chart's version
        addons: [{chart: a, repository: 'https://e.example', version: ^1.2}] => no range
        addons: [{chart: a, repository: stable, version: 1.2.3}] => write a URL
        addons: [{chart: a, repository: 'https://u:p@e.example', version: 1.2.3}] => leave out the user
        addons: [{chart: charts/cilium}] => an addon of the catalogue
        addons: [{manifest: A_B.yaml}] => name the addon
        addons: [{manifest: a.yaml}, {chart: a}] => declared twice
        addons: [{chart: a, needs: [certmanager]}] => did you mean `cert-manager`?
        addons: [{chart: a, needs: [b]}, {chart: b, needs: [a]}] => in a circle
        kubeDNS: {upstreamNameservers: ['1.1.1.1 }']} => write an address
        kubeDNS: {provider: KubeDNS} => CoreDNS
        metricsServer: {image: 'a b'} => write an image
        nodeTerminationHandler: {cpuRequest: lots} => write an amount
        clusterAutoscaler: {scaleDownUnneededTime: 10} => hours, minutes and seconds";
    for row in table.lines() {
        let (line, words) = row.trim().split_once(" => ").unwrap();
        aws().cluster(line).is_refused(line, words);
    }
}

#[test]
fn a_channel_in_a_bucket_is_named_and_left_out() {
    let sample = aws().cluster("addons: [{manifest: 's3://b/addon.yaml'}]");
    sample.warns("s3://", "has no effect");
    assert!(sample.read().cluster.addons.own.is_empty());
}

#[test]
fn an_additional_object_reads_as_kubectl_reads_it_and_is_stored_under_its_full_name() {
    let object = "apiVersion: apps/v1\nkind: Deployment\nmode: 0644\nquoted: '1'\nmetadata:\n  \
        name: web\n  namespace: shop\n  labels: {kops.k8s.io/cluster: web.example.com}";
    let sample = aws().and(object);
    let read = &sample.read().additional[0].object;
    assert_eq!(read["metadata"], json!({"name": "web", "namespace": "shop"}));
    assert_eq!((&read["mode"], &read["quoted"]), (&json!(420), &json!("1")));
    assert_eq!(documents(&sample.file()).unwrap().documents[3].name, "deployment.apps.shop.web");
    sample.and(object).is_refused("name: web", "declared twice");
    aws().and("apiVersion: v1\nkind: Secret").is_refused("apiVersion", "name the object");
}

#[test]
fn secrets_among_the_settings_are_not_shown() {
    let lines =
        "nodeTerminationHandler: {webhookURL: hunter2}\naddons: [{chart: a, values: {b: hunter2}}]";
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {b: hunter2}";
    assert!(!format!("{:?}", aws().cluster(lines).and(secret).read()).contains("hunter2"));
}

#[test]
fn a_value_reaches_helm_as_helm_would_read_it_also_once_it_is_printed() {
    for (written, meant) in [
        ("0-3", json!("0-3")),
        ("0+3", json!("0+3")),
        ("0x-5", json!("0x-5")),
        ("_1", json!("_1")),
        ("inf", json!("inf")),
        ("no", json!(false)),
        ("'no'", json!("no")),
        ("'0b11'", json!("0b11")),
        ("'1_000'", json!("1_000")),
        ("0644", json!(420)),
        ("-0x10", json!(-16)),
        ("0b11", json!(3)),
        ("1_000", json!(1000)),
        ("1.50", json!(1.5)),
        ("18446744073709551615", json!(u64::MAX)),
    ] {
        let sample = aws().cluster(&format!("addons: [{{chart: a, values: {{b: {written}}}}}]"));
        let objects = documents(&sample.file()).unwrap().documents;
        let printed = Vec::from_iter(objects.iter().map(|object| object.to_yaml())).join("---\n");
        for sample in [sample, Sample(printed)] {
            assert_eq!(sample.read().cluster.addons.own[0].values["b"], meant, "{written}");
        }
    }
}

#[test]
fn a_cert_manager_that_is_left_to_the_user_gets_no_zones() {
    let sample = aws().cluster("certManager: {enabled: true, managed: false, hostedZoneIDs: [Z1]}");
    sample.warns("hostedZoneIDs", "gets no role");
    assert!(sample.read().cluster.addons.cert_manager.unwrap().hosted_zone_ids.is_empty());
}
