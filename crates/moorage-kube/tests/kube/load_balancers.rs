use std::{collections::BTreeSet, time::Duration};

use moorage_core::Json;
use moorage_kube::remove_load_balancers;
use serde_json::json;

use crate::script::{Script, list, status};

fn service(name: &str, uid: &str, sort: &str) -> Json {
    json!({"metadata": {"namespace": "web", "name": name, "uid": uid}, "spec": {"type": sort}})
}

#[tokio::test]
async fn a_service_that_comes_back_is_noted_and_not_chased() {
    let mut deleted = false;
    let server = Script::start(move |call| match (call.method.as_str(), &*call.path) {
        ("GET", "/api/v1/services") => {
            let uid = if deleted { "second" } else { "first" };
            list([service("managed", uid, "LoadBalancer"), service("plain", "p", "ClusterIP")])
        }
        ("GET", _) => list((!deleted).then(|| service("front", "i", ""))),
        _ => {
            deleted = true;
            (200, json!({}))
        }
    })
    .await;
    let mut seen = BTreeSet::new();
    remove_load_balancers(&server.api(), Duration::from_secs(600), &mut seen).await.unwrap();

    assert_eq!(Vec::from_iter(seen), ["first", "second"]);
    let deletes = server.calls().into_iter().filter(|call| call.method == "DELETE");
    let deletes: BTreeSet<_> = deletes
        .map(|call| format!("{} {}", call.path, call.body["preconditions"]["uid"]))
        .collect();
    let expected = [
        r#"/api/v1/namespaces/web/services/managed "first""#,
        r#"/apis/networking.k8s.io/v1/namespaces/web/ingresses/front "i""#,
    ];
    assert_eq!(Vec::from_iter(deletes), expected);
}

#[tokio::test]
async fn a_finalizer_that_is_never_removed_ends_the_wait_without_an_error() {
    let mut stuck = service("was-balanced", "u", "ClusterIP");
    stuck["metadata"]["finalizers"] = json!(["service.kubernetes.io/load-balancer-cleanup"]);
    let server =
        Script::start(move |call| list(call.path.ends_with("/services").then(|| stuck.clone())))
            .await;
    let mut seen = BTreeSet::new();
    remove_load_balancers(&server.api(), Duration::from_secs(2), &mut seen).await.unwrap();
    assert_eq!(server.writes(), ["DELETE /api/v1/namespaces/web/services/was-balanced"]);
}

#[tokio::test]
async fn what_was_seen_before_a_refusal_is_kept() {
    let server = Script::start(|call| match &*call.path {
        "/api/v1/services" => list([service("a", "u", "LoadBalancer")]),
        _ => status(403, "Forbidden"),
    })
    .await;
    let mut seen = BTreeSet::new();
    remove_load_balancers(&server.api(), Duration::from_secs(600), &mut seen).await.unwrap_err();
    assert_eq!(Vec::from_iter(seen), ["u"]);
}
