use moorage_core::{Fields, KindName, ResourceId};
use moorage_engine::{Freshness, Read};
use serde_json::json;

use crate::site::{Site, owner};

/// To the letter, since a saved plan holds the managers' text.
pub async fn a_listing_in_protobuf_reads_as_the_object_does_in_json(site: &Site) {
    let metadata = json!({
        "name": "listed",
        "labels": {"applyset.kubernetes.io/part-of": "set"},
        "annotations": {"moorage-digest": "d1", "moorage-owner": owner()},
    });
    let spec = json!({"ports": [{"port": 80}]});
    site.make(json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec}))
        .await;
    let condition = json!({
        "type": "Seen", "status": "True", "reason": "Seen", "message": "",
        "lastTransitionTime": "2020-01-01T00:00:00Z",
    });
    let patch = json!({"status": {"conditions": [condition]}});
    site.kubectl(&format!("patch service listed --subresource status --type merge -p {patch}"))
        .await;

    let (kind, id) =
        (&KindName::new("kube.object"), &ResourceId::new("core/Service/default/listed"));
    let recorded = Some(&Fields::new().with("_api_version", "v1").with("digest", "d1"));
    let read = async |freshness| {
        let read = Read { kind, id, token: None, recorded, freshness };
        site.kubernetes.read(&read).await.unwrap().unwrap()
    };
    let (listed, fetched) = (read(Freshness::Survey).await, read(Freshness::Fresh).await);

    // Only JSON has the labels, so this tells that the listing was used.
    let has_labels = [&listed, &fetched].map(|it| it.body["metadata"]["labels"].is_object());
    assert_eq!(has_labels, [false, true]);
    assert!(listed.fields.text("_body").unwrap().contains(r#""subresource":"status""#));
    assert_eq!(listed.fields, fetched.fields);
    assert_eq!((listed.server_id, listed.stamp), (fetched.server_id, Some(owner())));
    site.kubectl("delete service listed").await;
}
