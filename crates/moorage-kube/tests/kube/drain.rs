use std::time::Duration;

use moorage_core::Json;
use moorage_engine::{CloudError, Fate};
use moorage_kube::{ClusterApi, Drain, DrainError, drain};
use serde_json::json;

use crate::script::{Script, api_at, closed_port, list, status};

const CORDON: &str = "PATCH /api/v1/nodes/old";

fn node(pool: &str, ready: &str) -> Json {
    json!({
        "metadata": {"name": pool, "uid": pool, "labels": {"pool": pool}},
        "status": {"conditions": [{"type": "Ready", "status": ready}]},
    })
}

fn pod(name: &str, spec: Json) -> Json {
    json!({"metadata": {"namespace": "web", "name": name, "uid": name}, "spec": spec})
}

/// The node `old` with `pods`, and `successor`. A pod named `guarded` cannot be evicted.
async fn cluster(successor: Json, mut pods: Vec<Json>) -> Script {
    let mut nodes = [node("old", "True"), successor];
    Script::start(move |call| match (call.method.as_str(), &*call.path) {
        ("GET", "/api/v1/nodes") => {
            let pool = call.query.get("labelSelector").and_then(|s| s.strip_prefix("pool="));
            let chosen = |node: &Json| pool.is_none_or(|pool| node["metadata"]["name"] == pool);
            list(nodes.iter().filter(|node| chosen(node)).cloned())
        }
        ("GET", _) => list(pods.clone()),
        ("PATCH", path) => {
            nodes[usize::from(path.ends_with("new"))]["spec"] = call.body["spec"].clone();
            (200, json!({}))
        }
        _ if call.body["metadata"]["name"] == "guarded" => {
            let (code, mut refusal) = status(429, "TooManyRequests");
            refusal["details"]["causes"] =
                json!([{"reason": "DisruptionBudget", "message": "The budget quorum needs 2"}]);
            (code, refusal)
        }
        _ => {
            let uid = &call.body["deleteOptions"]["preconditions"]["uid"];
            pods.retain(|pod| pod["metadata"]["uid"] != *uid);
            (201, json!({}))
        }
    })
    .await
}

async fn run(api: ClusterApi, seconds: u64) -> Result<(), DrainError> {
    let patience = Duration::from_secs(seconds);
    drain(
        &api,
        &Drain { label: "pool", pool: "old", successor: "new", successor_size: 1, patience },
    )
    .await
}

async fn stopped(server: &Script) -> CloudError {
    match run(server.api(), 0).await {
        Err(DrainError::Stopped(error)) if error.fate == Fate::Refused => error,
        other => panic!("{other:?}"),
    }
}

#[tokio::test]
async fn pods_are_evicted_after_the_cordon_but_not_those_of_the_node_itself() {
    let pinned = json!({"nodeSelector": {"pool": "old"}});
    let [mut daemon, mut mirror, mut done] = ["d", "m", "j"].map(|n| pod(n, pinned.clone()));
    daemon["metadata"]["ownerReferences"] = json!([{"kind": "DaemonSet", "controller": true}]);
    mirror["metadata"]["annotations"] = json!({"kubernetes.io/config.mirror": "x"});
    done["status"]["phase"] = "Succeeded".into();
    let server =
        cluster(node("new", "True"), vec![daemon, mirror, done, pod("a", json!({}))]).await;
    run(server.api(), 600).await.unwrap();
    assert_eq!(server.writes(), [CORDON, "POST /api/v1/namespaces/web/pods/a/eviction"]);
}

#[tokio::test]
async fn a_pod_that_selects_the_pool_by_name_stops_the_drain_before_any_write() {
    let pinned = pod("a", json!({"nodeSelector": {"pool": "old"}}));
    let server = cluster(node("new", "True"), vec![pinned]).await;
    assert!(stopped(&server).await.message.ends_with("nowhere to run: web/a"));
    assert!(server.writes().is_empty());
}

#[tokio::test]
async fn a_successor_that_is_not_ready_stops_the_drain_before_any_write() {
    let server = cluster(node("new", "False"), vec![pod("a", json!({}))]).await;
    assert!(stopped(&server).await.message.starts_with("only 0 of the 1 nodes of new"));
    assert!(server.writes().is_empty());
}

#[tokio::test]
async fn a_budget_that_never_gives_way_is_named_with_its_pod() {
    let server = cluster(node("new", "True"), vec![pod("guarded", json!({}))]).await;
    let message = stopped(&server).await.message;
    assert!(message.ends_with("pod web/guarded cannot be evicted: The budget quorum needs 2"));
}

#[tokio::test]
async fn only_our_own_cordon_is_lifted_from_the_successor() {
    let mut cordoned = node("new", "True");
    cordoned["spec"]["unschedulable"] = true.into();
    let server = cluster(cordoned.clone(), Vec::new()).await;
    stopped(&server).await;
    assert!(server.writes().is_empty());

    cordoned["metadata"]["annotations"]["moorage-cordoned"] = "true".into();
    let server = cluster(cordoned, Vec::new()).await;
    run(server.api(), 600).await.unwrap();
    assert_eq!(server.writes(), ["PATCH /api/v1/nodes/new", CORDON]);
}

#[tokio::test]
async fn an_api_that_is_down_or_refuses_bars_the_drain() {
    let ((_socket, down), refusing) =
        (closed_port(), Script::start(|_| status(403, "Forbidden")).await);
    for api in [api_at(&down), refusing.api()] {
        assert!(matches!(run(api, 600).await, Err(DrainError::Barred(_))));
    }
}
