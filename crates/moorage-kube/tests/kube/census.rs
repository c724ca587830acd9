//! How a plan reads the objects of addons.

use moorage_core::{ConnectionName, Fields, KindName, ResourceId};
use moorage_engine::{Connector, Freshness, Read};
use moorage_kube::{Kubernetes, Reach};
use serde_json::json;

use crate::script::{Script, list};

/// The uid that a survey finds, of an object on record with the digest `applied`. It tells where
/// the object came from.
async fn source(kubernetes: Kubernetes, applied: &str) -> String {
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
    let (kind, id) = (&KindName::new("kube.object"), &ResourceId::new("core/Service/a/web"));
    let recorded = Some(&Fields::new().with("_api_version", "v1").with("digest", applied));
    let read = Read { kind, id, token: None, recorded, freshness: Freshness::Survey };
    cloud.read(&read).await.unwrap().unwrap().server_id.as_str().to_owned()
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
