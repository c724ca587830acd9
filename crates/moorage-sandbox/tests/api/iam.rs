use std::time::Duration;

use moorage_sandbox::Options;
use serde_json::{Value, json};

use crate::SUBNETWORKS;
use crate::client::Client;

const PROJECT: &str = "cloudresourcemanager/v1/projects/p";
const ACCOUNTS: &str = "iam/v1/projects/p/serviceAccounts";

#[test]
fn a_service_account_is_made_changed_and_deleted_without_operations() {
    let client = Client::start();
    client.post(ACCOUNTS, json!({ "accountId": "tiny" })).refused(400, "badRequest", "6 to 30");
    let request = json!({ "accountId": "builder", "serviceAccount": { "displayName": "Builder" } });
    let made = client.post(ACCOUNTS, request.clone()).ok();
    client.post(ACCOUNTS, request).refused(409, "alreadyExists", "builder");
    assert_eq!(made["email"], "builder@p.iam.gserviceaccount.com");

    let path = format!("iam/v1/projects/-/serviceAccounts/{}", made["uniqueId"].as_str().unwrap());
    let describe = |text: String| {
        client.send(
            "PATCH",
            &path,
            json!({ "serviceAccount": { "description": text }, "updateMask": "description" }),
        )
    };
    describe("é".repeat(129)).refused(400, "badRequest", "256 bytes");
    describe("ours".into()).ok();
    client.post(&format!("{path}:disable"), json!({})).ok();
    let listed =
        client.get(&format!("{ACCOUNTS}?fields=accounts(displayName,description,disabled)")).ok();
    assert_eq!(
        listed["accounts"],
        json!([{ "displayName": "Builder", "description": "ours", "disabled": true }])
    );
    client.post(&format!("{path}:enable"), json!({})).ok();
    assert_eq!(client.get(&path).ok().get("disabled"), None);

    client.delete(&format!("{ACCOUNTS}/builder%40p.iam.gserviceaccount.com")).ok();
    client.get(&path).refused(403, "forbidden", "or it may not exist");
    client.get(&path.replace("/-/", "/p/")).refused(404, "notFound", "Unknown service account");
}

#[test]
fn during_the_lag_a_new_account_can_be_read_but_not_used() {
    let client = Client::with(Options::default().with_consistency_lag(Duration::from_secs(3600)));
    let made = client.post(ACCOUNTS, json!({ "accountId": "builder" })).ok();
    let email = made["email"].as_str().unwrap();
    client.get(&format!("{ACCOUNTS}/{email}")).ok();

    let grant = |email: &str| {
        let binding =
            json!({ "role": "roles/viewer", "members": [format!("serviceAccount:{email}")] });
        client.post(
            &format!("{PROJECT}:setIamPolicy"),
            json!({ "policy": { "bindings": [binding] } }),
        )
    };
    grant(email).refused(400, "badRequest", "does not exist");
    grant(&format!("old-{email}")).ok();
    let cluster = json!({ "cluster": { "name": "c", "nodeConfig": { "serviceAccount": email } } });
    let made = client.post("container/v1/projects/p/locations/us-east1-b/clusters", cluster);
    made.refused(400, "failedPrecondition", "Verify if principal exists");
}

#[test]
fn compute_cannot_be_enabled_while_gke_is_being_enabled() {
    let client = Client::slow();
    let enable = |api| {
        let path = format!("serviceusage/v1/projects/p/services/{api}.googleapis.com:enable");
        client.post(&path, json!({}))
    };
    enable("container").ok();
    enable("compute").refused(400, "failedPrecondition", "Another activation");
    enable("dns").ok();
}

#[test]
fn a_policy_is_set_against_its_etag_and_is_listed_only_while_it_grants_something() {
    let client = Client::start();
    let subnetwork = format!("{SUBNETWORKS}/default/");
    for (read_by, prefix) in [("POST", format!("{PROJECT}:")), ("GET", subnetwork)] {
        let etag =
            client.send(read_by, &format!("{prefix}getIamPolicy"), Value::Null).ok()["etag"].take();
        let set = |etag: &Value, members| {
            let policy = json!({ "etag": etag, "bindings": [{ "role": "roles/viewer", "members": members }] });
            client.post(&format!("{prefix}setIamPolicy"), json!({ "policy": policy }))
        };
        set(&etag, json!(["ann@example.com"])).refused(400, "badRequest", "unknown type");
        let granted = set(&etag, json!(["user:ann@example.com"])).ok();
        assert_eq!(client.resources()[0]["kind"], "gcp.iam.policy");
        set(&etag, json!([])).refused(409, "aborted", "concurrent policy changes");
        set(&granted["etag"], json!([])).ok();
        assert!(client.resources().is_empty());
    }
}

#[test]
fn conditions_are_shown_and_kept_only_at_version_3() {
    let client = Client::start();
    let get = |version| {
        client
            .post(
                &format!("{PROJECT}:getIamPolicy"),
                json!({ "options": { "requestedPolicyVersion": version } }),
            )
            .ok()
    };
    let set = |policy| client.post(&format!("{PROJECT}:setIamPolicy"), json!({ "policy": policy }));
    let bindings = json!([{ "role": "roles/viewer", "members": ["group:a@example.com"], "condition": { "title": "t", "expression": "true" } }]);
    set(json!({ "bindings": bindings })).refused(400, "badRequest", "at least 3");
    set(json!({ "bindings": bindings, "version": 3 })).ok();
    assert_eq!(get(3)["bindings"], bindings);

    let flattened = get(1);
    assert!(
        flattened["bindings"][0]["role"].as_str().unwrap().starts_with("roles/viewer_withcond_")
    );
    set(flattened).refused(400, "badRequest", "at least 3");
}

#[test]
fn a_project_answers_to_its_number_too() {
    let client = Client::start();
    for id in ["p", "example.com:shop"] {
        let project = client.get(&format!("cloudresourcemanager/v1/projects/{id}")).ok();
        let by_number = format!(
            "cloudbilling/v1/projects/{}/billingInfo",
            project["projectNumber"].as_str().unwrap()
        );
        assert_eq!(client.get(&by_number).ok()["projectId"], id);
    }
}

#[test]
fn services_are_enabled_and_disabled_by_operations() {
    let client = Client::start();
    let services = "serviceusage/v1/projects/p/services";
    let operation = client.post(&format!("{services}/dns.googleapis.com:enable"), json!({})).ok();
    let operation =
        client.get(&format!("serviceusage/v1/{}", operation["name"].as_str().unwrap())).ok();
    assert_eq!(
        (&operation["done"], &operation["response"]["service"]["state"]),
        (&json!(true), &json!("ENABLED"))
    );

    client
        .post(&format!("{services}:batchEnable"), json!({ "serviceIds": ["iam.googleapis.com"] }))
        .ok();
    let disable = || client.post(&format!("{services}/dns.googleapis.com:disable"), json!({}));
    disable().ok();
    disable().refused(400, "failedPrecondition", "not currently enabled");
    assert_eq!(client.get(&format!("{services}/dns.googleapis.com")).ok()["state"], "DISABLED");
    let enabled =
        client.get(&format!("{services}?filter=state:ENABLED&fields=services/config")).ok();
    assert_eq!(enabled["services"], json!([{ "config": { "name": "iam.googleapis.com" } }]));
}

#[test]
fn a_buckets_policy_is_guarded_by_its_etag() {
    let (client, path) = (Client::start(), "storage/v1/b/state/iam");
    let mut policy = client.get(path).ok();
    policy["bindings"] =
        json!([{ "role": "roles/storage.objectViewer", "members": ["user:a@example.com"] }]);

    client.send("PUT", path, policy.clone()).ok();
    assert_eq!(client.get(path).ok()["bindings"], policy["bindings"]);
    assert_eq!(client.send("PUT", path, policy).status, 409);
}
