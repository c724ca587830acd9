use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use reqwest::blocking::RequestBuilder;
use serde_json::{Value, json};

use crate::client::Client;
use crate::instances::{EC2, GCE, machines, open};

fn request(method: &str, url: String) -> RequestBuilder {
    let http = reqwest::blocking::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    http.request(method.parse().unwrap(), url)
}

fn answer(request: RequestBuilder) -> Result<String, u16> {
    let reply = request.send().unwrap();
    if reply.status().is_success() { Ok(reply.text().unwrap()) } else { Err(reply.status().into()) }
}

#[test]
fn a_machine_has_one_metadata_service_which_ends_with_it() {
    let client = Client::start();
    let [on_aws, on_google] = machines(&client);
    assert_eq!([open(&client, "i-0123"), open(&client, GCE)], [&*on_aws, &*on_google]);
    for (id, url) in [(EC2, on_aws), (GCE, on_google)] {
        assert!(url.starts_with("http://127.0.0.1:"));
        client.delete(&format!("_sandbox/resources/{id}")).ok();
        assert!(request("GET", url).send().is_err());
        assert_eq!(client.post("_sandbox/metadata", json!({ "id": id })).status, 404);
    }
    assert_eq!(client.post("_sandbox/metadata", json!({})).status, 400);
}

#[test]
fn ec2_answers_only_with_a_token_of_that_machine() {
    let client = Client::start();
    let [url, _] = machines(&client);
    let ask = |url: &str, seconds| {
        request("PUT", format!("{url}/latest/api/token"))
            .header("x-aws-ec2-metadata-token-ttl-seconds", seconds)
    };
    assert_eq!([0, 21601].map(|seconds| answer(ask(&url, seconds))), [Err(400), Err(400)]);
    assert_eq!(answer(ask(&url, 3600).header("x-forwarded-for", "10.0.0.1")), Err(403));

    let get = |path| request("GET", format!("{url}/latest/{path}"));
    let read = |path, token| answer(get(path).header("x-aws-ec2-metadata-token", token));
    client.plant(&format!("{EC2}4"), json!({}));
    let [own, other] = [&url, &open(&client, "i-01234")].map(|url| answer(ask(url, 3600)).unwrap());
    assert_eq!([answer(get("user-data")), read("user-data", &other)], [Err(401), Err(401)]);
    assert_eq!(read("user-data", &own).unwrap(), "hello");
    assert_eq!(read("meta-data/iam/", &own).unwrap(), "info\nsecurity-credentials/");
    assert_eq!(read("meta-data/instance", &own), Err(404));
}

#[test]
fn gce_answers_only_with_its_header_and_names_the_instance_only_in_a_full_token() {
    let client = Client::start();
    let [_, url] = machines(&client);
    let get = |path: &str| request("GET", format!("{url}/computeMetadata/v1/instance/{path}"));
    let read = |path: &str| answer(get(path).header("metadata-flavor", "Google"));
    assert_eq!(answer(get("name")), Err(403));
    assert_eq!(read("attributes/").unwrap(), "startup-script\n");
    assert_eq!(read("attributes/startup-script").unwrap(), "hello");
    assert_eq!(read("service-accounts/other/token"), Err(404));
    assert_eq!(read("service-accounts/default/identity"), Err(400));

    let claims = |query: &str| -> Value {
        let token = read(&format!("service-accounts/default/identity?{query}")).unwrap();
        serde_json::from_slice(&URL_SAFE_NO_PAD.decode(token.split('.').nth(1).unwrap()).unwrap())
            .unwrap()
    };
    assert_eq!(claims("audience=a")["google"], Value::Null);
    assert_eq!(claims("audience=a&format=full")["google"]["compute_engine"]["instance_id"], "42");
}
