use moorage_engine::Fate;
use serde_json::json;

use crate::site::{Site, owner};

pub async fn an_object_is_made_changed_and_deleted_around_the_keys_of_others(site: &Site) {
    let written = json!({"metadata.name": "web", "wait_for_default_service_account": true});
    let namespace = site.declare("kubernetes_namespace", written);
    assert_eq!(namespace.create().await.unwrap().stamp, Some(owner()));
    assert!(site.get("-n web serviceaccount default").await.is_object());

    let account = |labels, secrets, mounts| {
        let written = json!({
            "metadata.namespace": "web",
            "metadata.name": "app",
            "metadata.labels": labels,
            "image_pull_secret": secrets,
            "automount_service_account_token": mounts,
        });
        site.declare("kubernetes_service_account_v1", written)
    };
    let first = account(json!({"a": "1", "b": ""}), json!([{"name": "old"}]), true);
    let live = first.create().await.unwrap();
    assert_eq!(live.fields.text("metadata.uid"), Some(live.server_id.as_str()));
    site.kubectl("-n web label serviceaccount app theirs=x").await;
    let add = r#"[{"op":"add","path":"/imagePullSecrets/-","value":{"name":"theirs"}}]"#;
    site.kubectl(&format!("-n web patch serviceaccount app --type json -p {add}")).await;
    assert_eq!(first.plan(&first, &first.read().await.unwrap()), []);

    account(json!({"a": "2"}), json!([{"name": "new"}]), false).update(&first).await.unwrap();
    let object = site.get("-n web serviceaccount app").await;
    assert_eq!(object["metadata"]["labels"], json!({"a": "2", "theirs": "x"}));
    assert_eq!(object["metadata"]["annotations"], json!({"moorage-owner": owner()}));
    assert_eq!(object["imagePullSecrets"], json!([{"name": "theirs"}, {"name": "new"}]));
    assert_eq!(object["automountServiceAccountToken"], false);

    first.delete().await;
    namespace.delete().await;
    assert!(site.get("namespace web").await.is_null());
}

pub async fn a_namesake_is_neither_taken_over_nor_changed_nor_deleted(site: &Site) {
    let map = |value| {
        site.declare("kubernetes_config_map", json!({"metadata.name": "a", "data": {"k": value}}))
    };
    let ours = map("ours");
    let outdated = ours.create().await.unwrap();
    site.kubectl("delete configmap a").await;
    site.kubectl("create configmap a --from-literal k=theirs").await;
    let theirs = site.get("configmap a").await;

    assert_eq!(ours.create().await.unwrap_err().fate, Fate::Refused);
    assert_eq!(map("new").update_from(&ours, &outdated).await.unwrap_err().fate, Fate::Stale);
    ours.delete_from(&outdated, None).await.unwrap();
    assert_eq!(site.get("configmap a").await, theirs);
}

pub async fn an_immutable_config_map_says_how_to_change_it(site: &Site) {
    let map = |bytes| {
        let written = json!({"metadata.name": "b", "immutable": true, "binary_data": {"k": bytes}});
        site.declare("kubernetes_config_map", written)
    };
    map("AAE=").create().await.unwrap();
    assert!(map("AAI=").update(&map("AAE=")).await.unwrap_err().message.contains("-replace"));
}

pub async fn a_namespace_with_a_volume_claim_is_not_deleted_unasked(site: &Site) {
    let namespace = site.declare("kubernetes_namespace", json!({"metadata.name": "db"}));
    let live = namespace.create().await.unwrap();
    let spec = json!({
        "accessModes": ["ReadWriteOnce"],
        "storageClassName": "",
        "resources": {"requests": {"storage": "1Gi"}},
    });
    let metadata = json!({"namespace": "db", "name": "records"});
    site.make(json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": spec})).await;
    assert!(namespace.delete_from(&live, None).await.unwrap_err().message.contains("records"));
    assert_eq!(site.get("namespace db").await["status"]["phase"], "Active");
}
