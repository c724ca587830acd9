//! Rebuilding a state that is lost.

use std::fs;

use reqwest::blocking::Client;

use super::lab::{self, standing};
use crate::harness::{Run, Site};

const OTHER: &str = "0123456789abcdef0123456789abcdef";

#[test]
fn stamps_and_what_is_tied_to_them_give_the_state_back() {
    let site = Site::case("every-kind");
    for (from, to) in [
        ("random_id.suffix.hex\n", "\"main\"\n"),
        ("random_shuffle.zones.result[0]", "\"europe-west4-a\""),
    ] {
        site.edit(from, to);
    }
    site.run("apply --yes --cloud-only").succeeds();
    let owner = lab::owner(&site, "default");
    fs::remove_dir_all(site.path(".moorage")).unwrap();

    let run = site.run("apply --yes").refuses().says(&format!("moorage adopt --owner {owner}"));
    assert_eq!(run.stderr.matches("error:").count(), 1, "{run}");
    site.run(&format!("adopt --yes --owner {OTHER}"))
        .refuses()
        .says(&format!("has the stamp {owner}"));
    site.run("adopt --owner 0123").refuses().says("32 hexadecimal digits");

    let run = site.run(&format!("adopt --yes --json --owner {owner}")).succeeds().writes_nothing();
    assert_eq!(standing(&run, "likely"), ["google_compute_global_address.web"]);
    assert_eq!(
        standing(&run, "share"),
        ["google_kms_key_ring.main", "google_project_service.keys"]
    );
    let lost = [
        "random_id.suffix",
        "random_password.admin",
        "random_shuffle.zones",
        "terraform_data.setup",
    ];
    assert_eq!(standing(&run, "missing"), lost);
    run.says("makes the lost values anew");

    site.run(&format!("adopt --yes --owner {OTHER}")).refuses().says("that of another deployment");
    site.run(&format!("adopt --yes --owner {owner} --include google_compute_global_address.web"))
        .succeeds();
    assert_eq!(site.run("plan --json").changes(), lost.map(|address| format!("create {address}")));
    site.destroy();
    let left = site.cloud.ids();
    assert!(
        left.iter().all(|id| id.contains("/keyRings/") || id.contains("/services/")),
        "{left:#?}"
    );
}

#[test]
fn a_cluster_from_manifests_gets_all_its_state_back_on_both_clouds() {
    for (cloud, scheme, name) in [("aws", "s3", "quay"), ("gce", "gs", "harbour")] {
        let site = Site::manifest(cloud);
        let run = |line: &str| {
            site.run(&format!("{line} cluster.yaml --cloud-only --state {scheme}://acme-state"))
        };
        run("apply --yes").succeeds();
        // The machines stay on their first template, which no manifest now leads to.
        site.write("cluster.yaml", site.read("cluster.yaml") + "  nodeLabels: {edited: \"yes\"}\n");
        run("apply --yes").succeeds();
        let listed = |run: Run| run.stdout.lines().count();
        let records = listed(run("state list").succeeds());
        lose_state(&site, scheme, &format!("acme-state/_moorage/{name}.k8s.local/state.json"));

        let refusal = run("plan").refuses().stderr;
        let (_, owner) = refusal.split_once("adopt --owner ").unwrap();
        let adopted = run(&format!("adopt --yes --json --owner {}", &owner[..32])).succeeds();
        assert_eq!(standing(&adopted, "adopt").len(), records, "{adopted}");
        run("plan --detailed-exitcode").succeeds();
        run("destroy --yes").succeeds();
        assert_eq!(lab::stamped(&site), [""; 0]);
    }
}

fn lose_state(site: &Site, scheme: &str, object: &str) {
    let (path, authorization) = match scheme {
        "gs" => ("storage/xml/", "Bearer any"),
        _ => (
            "",
            "AWS4-HMAC-SHA256 Credential=any/20300101/eu-west-1/s3/aws4_request, SignedHeaders=host, Signature=0",
        ),
    };
    let client = Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let request = client.delete(format!("{}/{path}{object}", site.cloud.url()));
    request.header("authorization", authorization).send().unwrap().error_for_status().unwrap();
}
