//! Credentials come from the environment, so each test runs in a process that has its own.

use std::{env, net::TcpListener, process::Command};

use moorage_core::{ConnectionName, Fields, KindName};
use moorage_engine::Connector;
use moorage_gcp::{Google, Target};
use serde_json::json;

use crate::script::{Script, ok};

const MARK: &str = "MOORAGE_TEST_ISOLATED";

/// True in the isolated process. Otherwise it runs the test `name` in one, where the metadata
/// server and the proxy are a port on loopback that never answers.
fn is_isolated(name: &str) -> bool {
    if env::var_os(MARK).is_some() {
        return true;
    }
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap().to_string();
    let home = tempfile::tempdir().unwrap();
    let output = Command::new(env::current_exe().unwrap())
        .args(["--exact", &format!("credentials::{name}")])
        .env_clear()
        .envs([(MARK, "1"), ("GCE_METADATA_HOST", &address), ("HTTPS_PROXY", &address)])
        .env("HOME", home.path())
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains("1 passed"), "{report}");
    false
}

#[tokio::test]
async fn missing_credentials_are_an_error_that_says_how_to_sign_in() {
    if is_isolated("missing_credentials_are_an_error_that_says_how_to_sign_in") {
        let name = ConnectionName::new("google");
        let error = Google::new(Target::Cloud).connect(&name, &Fields::new()).await.err().unwrap();
        assert!(error.message.contains("no Google Cloud credentials are set"), "{error}");
        assert!(error.hint.unwrap().contains("gcloud auth application-default login"));
    }
}

#[tokio::test]
async fn a_key_is_exchanged_for_the_token_that_a_custom_endpoint_receives() {
    if is_isolated("a_key_is_exchanged_for_the_token_that_a_custom_endpoint_receives") {
        let token = json!({"access_token": "fresh", "token_type": "Bearer", "expires_in": 3600});
        let (tokens, api) =
            (Script::start([ok(token)]).await, Script::start([ok(json!({}))]).await);
        let key = json!({
            "type": "authorized_user", "client_id": "id", "client_secret": "secret",
            "refresh_token": "refresh", "token_uri": tokens.url,
        });
        let settings = (Fields::new().with("credentials", key.to_string()))
            .with("compute_custom_endpoint", format!("{}/private/v1", api.url));
        let name = ConnectionName::new("google");
        let cloud = Google::new(Target::Cloud).connect(&name, &settings).await.unwrap();
        let arguments = Fields::new().with("project", "p").with("region", "r");
        cloud.look_up(&KindName::new("gcp.compute.zones"), &arguments).await.unwrap();
        assert_eq!(api.calls(), ["GET /private/v1/projects/p/zones"]);
        assert_eq!(api.last_header("authorization").unwrap(), "Bearer fresh");
    }
}
