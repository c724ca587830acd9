//! How a plan reads the objects of addons.

use std::{sync::Arc, time::Duration};

use moorage_core::{ConnectionName, Fields, KindName, ResourceId};
use moorage_engine::{Cloud, Connector, Freshness, Read};
use moorage_kube::{Kubernetes, Reach};
use serde_json::json;

use crate::script::{Script, list};

/// A server with one Service, whose uid tells by which request it came.
async fn connect(kubernetes: Kubernetes) -> (Script, Arc<dyn Cloud>) {
    let server = Script::start(|call| {
        let object = |uid| {
            json!({"metadata": {"name": "web", "uid": uid, "annotations": {"moorage-digest": "d1"}}})
        };
        match call.path.as_str() {
            "/api/v1" => {
                let services = json!({"name": "services", "kind": "Service", "namespaced": true});
                (200, json!({"resources": [services]}))
            }
            "/api/v1/namespaces/a/services" => match call.query.get("resourceVersion") {
                Some(_) => list([object("cache")]),
                None => list([object("listing")]),
            },
            _ => (200, object("itself")),
        }
    })
    .await;
    let settings = Fields::new().with("host", server.url.as_str());
    let cloud = kubernetes.connect(&ConnectionName::new("kubernetes"), &settings).await.unwrap();
    (server, cloud)
}

/// A survey's read of that Service, which is on record with the digest `applied`.
async fn with_read<T>(applied: &str, act: impl AsyncFnOnce(&Read) -> T) -> T {
    let (kind, id) = (&KindName::new("kube.object"), &ResourceId::new("core/Service/a/web"));
    let recorded = Some(&Fields::new().with("_api_version", "v1").with("digest", applied));
    act(&Read { kind, id, token: None, recorded, freshness: Freshness::Survey }).await
}

async fn uid(cloud: &dyn Cloud, applied: &str) -> String {
    let live = with_read(applied, async |read| cloud.read(read).await).await;
    live.unwrap().unwrap().server_id.as_str().to_owned()
}

async fn source(kubernetes: Kubernetes, applied: &str) -> String {
    let (_server, cloud) = connect(kubernetes).await;
    uid(&*cloud, applied).await
}

#[tokio::test]
async fn only_a_preview_lists_from_the_servers_cache() {
    let kubernetes = || Kubernetes::new(Reach::LoopbackOnly);
    assert_eq!(source(kubernetes(), "d1").await, "listing");
    assert_eq!(source(kubernetes().for_preview(), "d1").await, "cache");
}

#[tokio::test]
async fn an_object_that_the_cache_shows_otherwise_than_as_applied_is_asked_for() {
    assert_eq!(source(Kubernetes::new(Reach::LoopbackOnly).for_preview(), "d2").await, "itself");
}

#[tokio::test]
async fn a_read_that_is_anticipated_is_listed_meanwhile_and_not_again() {
    let (server, cloud) = connect(Kubernetes::new(Reach::LoopbackOnly)).await;
    with_read("d1", async |read| cloud.anticipate(read)).await;
    let listed = async {
        while server.calls().is_empty() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), listed).await.unwrap();

    assert_eq!(uid(&*cloud, "d1").await, "listing");
    assert_eq!(server.calls().len(), 1);
}
