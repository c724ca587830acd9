//! The metadata services, as the clouds' own libraries use them.

use std::path::Path;

use moorage_testbed::{Python, gcloud_bin};

use crate::client::Client;
use crate::instances::machines;

fn run(client: &Client, script: &str, arguments: &[&str]) {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/peers/metadata").join(script);
    let python = Python::new().unwrap().with_endpoint(client.url());
    let mut command = python.command([script]);
    let output = command.args(arguments).env("PYTHONDONTWRITEBYTECODE", "1").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(python.refused(), [""; 0]);
}

#[test]
fn botocore_gets_an_instances_credentials_and_sts_checks_what_they_sign() {
    let client = Client::start();
    let [url, _] = machines(&client);
    run(&client, "on_aws.py", &[&url]);
}

#[test]
fn google_auth_gets_an_instances_tokens_and_verifies_its_identity() {
    let client = Client::start();
    let [_, url] = machines(&client);
    let gcloud = gcloud_bin().unwrap().join("gcloud").canonicalize().unwrap();
    let libraries = gcloud.ancestors().nth(2).unwrap().join("lib/third_party");
    run(&client, "on_gce.py", &[&url, client.url(), libraries.to_str().unwrap()]);
}
