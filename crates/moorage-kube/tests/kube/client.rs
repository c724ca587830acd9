use std::fs;

use moorage_core::{ConnectionName, Fields, Json, KindName, Live, Phase, ResourceId, Value};
use moorage_engine::{CloudError, Connector, Fate, Freshness, Read};
use moorage_kube::{Collection, Kubernetes, Reach};
use serde_json::json;

use crate::script::{Script, closed_port, list, status};

async fn read_with(
    reach: Reach,
    settings: Fields,
    recorded: Option<&Fields>,
) -> Result<Option<Live>, CloudError> {
    let name = ConnectionName::new("kubernetes");
    let cloud = Kubernetes::new(reach).connect(&name, &settings).await?;
    let (kind, id) = (&KindName::new("kube.namespace"), &ResourceId::new("core/Namespace//web"));
    cloud.read(&Read { kind, id, token: None, recorded, freshness: Freshness::Fresh }).await
}

async fn read(settings: Fields) -> Result<Option<Live>, CloudError> {
    read_with(Reach::LoopbackOnly, settings, None).await
}

fn at(url: &str) -> Fields {
    Fields::new().with("host", url)
}

async fn empty_cluster() -> Script {
    Script::start(|_| status(404, "NotFound")).await
}

fn plugin(url: &str, script: &str) -> Fields {
    (at(url).with("exec.command", "sh").with("exec.args", vec!["-c", script]))
        .with("exec.api_version", "client.authentication.k8s.io/v1")
        .with("exec.env", Fields::new().with("WORD", "hunter2"))
}

#[tokio::test]
async fn a_list_has_every_page_or_is_an_error() {
    for (second, expected) in [(list([json!(2)]), Some(2)), (status(410, "Expired"), None)] {
        let server = Script::start(move |call| match call.query.get("continue") {
            None => (200, json!({"items": [1], "metadata": {"continue": "a+b="}})),
            Some(token) if token == "a+b=" => second.clone(),
            Some(_) => status(400, "BadRequest"),
        })
        .await;
        let listed = server.api().list(&Collection::SERVICES).await;
        assert_eq!(listed.ok().map(|items| items.len()), expected);
    }
}

#[tokio::test]
async fn a_list_that_goes_in_circles_is_an_error() {
    let page = json!({"items": [], "metadata": {"continue": "again"}});
    let server = Script::start(move |_| (200, page.clone())).await;
    assert!(server.api().list(&Collection::NODES).await.is_err());
}

#[tokio::test]
async fn only_the_api_server_can_say_that_something_is_not_there() {
    assert!(read(at(&empty_cluster().await.url)).await.unwrap().is_none());
    let proxy = Script::start(|_| (404, "no such route".into())).await;
    let error = read(at(&proxy.url)).await.unwrap_err();
    assert!(error.message.contains("not from a Kubernetes API"), "{error}");
}

#[tokio::test]
async fn a_read_outlasts_throttling_and_a_server_error() {
    let mut replies = vec![status(404, "NotFound"), status(500, "Oops"), status(429, "Slow")];
    let server = Script::start(move |_| replies.pop().unwrap()).await;
    assert!(read(at(&server.url)).await.unwrap().is_none());
}

#[tokio::test]
async fn an_api_that_is_down_is_named_with_a_way_around_it() {
    let (_socket, url) = closed_port();
    let error = read(at(&url)).await.unwrap_err();
    assert!(error.message.starts_with("cannot reach the Kubernetes API at 127.0.0.1:"), "{error}");
    assert!(error.hint.unwrap().contains("--cloud-only"));
    assert_eq!(error.fate, Fate::Refused);
}

#[test]
fn a_sandbox_admits_loopback_alone() {
    for (url, admitted) in [
        ("https://127.0.0.7:6443", true),
        ("https://[::1]", true),
        ("http://localhost:1", true),
        ("https://localhost.example.com", false),
        ("https://127.0.0.1@example.com", false),
        ("https://192.0.2.1", false),
        ("", false),
    ] {
        assert_eq!(Reach::LoopbackOnly.admits(url), admitted, "{url}");
    }
}

#[tokio::test]
async fn a_sandbox_sends_nothing_to_an_address_that_it_does_not_admit() {
    // Another spelling of our own server's address, so that a fault here reaches nobody else.
    let server = empty_cluster().await;
    let error = read(at(&server.url.replace("127.0.0.1", "[::ffff:127.0.0.1]"))).await.unwrap_err();
    assert!(error.message.ends_with("only loopback is contacted"), "{error}");
    assert!(server.calls().is_empty());
}

#[tokio::test]
async fn a_sandbox_uses_no_proxy_and_runs_no_plugin() {
    let (server, proxy) = (empty_cluster().await, empty_cluster().await);
    read(plugin(&server.url, "exit 1").with("proxy_url", &*proxy.url)).await.unwrap();
    assert_eq!(server.calls()[0].authorization, "Bearer sandbox");
    assert!(proxy.calls().is_empty());
}

#[tokio::test]
async fn a_proxy_that_is_written_is_used() {
    let (server, proxy) = (empty_cluster().await, empty_cluster().await);
    let settings = at(&server.url).with("proxy_url", &*proxy.url);
    read_with(Reach::Anywhere, settings, None).await.unwrap_err();
    assert_eq!(proxy.calls()[0].method, "CONNECT");
    assert!(server.calls().is_empty());
}

#[tokio::test]
async fn a_plugin_gives_the_token_and_its_output_stays_out_of_errors() {
    let server = empty_cluster().await;
    let print = r#"printf '{"status": {"token": "%s"}}' "$WORD""#;
    read_with(Reach::Anywhere, plugin(&server.url, print), None).await.unwrap();
    assert_eq!(server.calls()[0].authorization, "Bearer hunter2");

    for script in [&format!("{print}; exit 3"), r#"echo "token: [$WORD""#] {
        let error =
            read_with(Reach::Anywhere, plugin(&server.url, script), None).await.unwrap_err();
        assert!(error.message.contains("plugin") && !error.message.contains("hunter2"), "{error}");
    }
}

#[tokio::test]
async fn settings_choose_a_context_of_a_kubeconfig_and_override_it() {
    let (server, folder) = (empty_cluster().await, tempfile::tempdir().unwrap());
    let path = folder.path().join("config");
    let context = |name| json!({"name": name, "context": {"cluster": "c", "user": name}});
    let user = |name| json!({"name": name, "user": {"token": name}});
    let config = json!({
        "current-context": "a",
        "clusters": [{"name": "c", "cluster": {"server": server.url}}],
        "contexts": [context("a"), context("b")],
        "users": [user("a"), user("b")],
    });
    fs::write(&path, format!("\u{feff}{config}\r\n")).unwrap();
    let missing = folder.path().join("missing");
    let paths = [&missing, &path].map(|path| path.to_str().unwrap());
    let files = Fields::new().with("config_paths", paths.to_vec());

    read(files.clone()).await.unwrap();
    read(files.clone().with("config_context", "b")).await.unwrap();
    read(files.clone().with("token", "written")).await.unwrap();
    let sent: Vec<_> = server.calls().into_iter().map(|call| call.authorization).collect();
    assert_eq!(sent, ["Bearer a", "Bearer b", "Bearer written"]);

    let error = read(files.with("config_context", "c")).await.unwrap_err();
    assert_eq!(error.message, r#"no kubeconfig has the context "c""#);
}

#[tokio::test]
async fn bad_settings_are_named_before_any_request() {
    let server = empty_cluster().await;
    for (settings, words) in [
        (Fields::new(), "neither a `host` nor a `config_path`"),
        (at(&server.url).with("token", Value::Unknown), "`token` is not known"),
        (at(&server.url).with("cluster_ca_certificate", "LS0tLS1CRUdJTg=="), "not in PEM form"),
        (at(&server.url).with("insecure", "maybe"), "KUBE_INSECURE"),
        (at(&server.url).with("token", "two\nlines"), "characters"),
        (at(&server.url).with("ignore_labels", vec!["("]), "no regular expression"),
        (at(&server.url.replace("http", "ftp")), "must be like"),
    ] {
        let error = read(settings).await.unwrap_err();
        assert!(error.message.contains(words), "{error}");
    }
    assert!(server.calls().is_empty());
}

#[tokio::test]
async fn a_live_object_shows_neither_its_stamp_nor_ignored_keys_of_others() {
    let namespace: Json = json!({"metadata": {
        "name": "web",
        "uid": "u-1",
        "deletionTimestamp": "2026-01-01T00:00:00Z",
        "annotations": {"moorage-owner": "me", "mesh/ours": "1", "mesh/theirs": "2", "plain": "3"},
    }});
    let server = Script::start(move |_| (200, namespace.clone())).await;
    let ours = Fields::new().with("mesh/ours", "1");
    let recorded = Fields::new().with("metadata.annotations", ours.clone()).with("_cluster", "c");
    let settings = at(&server.url).with("ignore_annotations", vec!["^mesh/"]);
    let live = read_with(Reach::LoopbackOnly, settings, Some(&recorded)).await.unwrap().unwrap();

    assert_eq!(live.fields["metadata.annotations"], ours.with("plain", "3").into());
    assert_eq!(live.fields.text("_cluster"), Some("c"));
    assert_eq!(live.stamp.unwrap().as_str(), "me");
    assert_eq!((live.server_id.as_str(), live.phase), ("u-1", Phase::Deleting));
}
