use std::time::Duration;

use moorage_core::Json;
use moorage_engine::Fate;
use serde_json::json;

use crate::site::{Declared, Site};

fn data(site: &Site, name: &str, data: Json, force: bool) -> Declared {
    let written = json!({"metadata.name": name, "data": data, "force": force});
    site.declare("kubernetes_config_map_v1_data", written)
}

pub async fn a_flip_is_taken_back_but_a_key_of_another_needs_force(site: &Site) {
    site.kubectl("create configmap dns --from-literal theirs=1 --from-literal same=1").await;
    let flip = r#"patch configmap dns -p {"data":{"ours":"flipped"}}"#;
    let first = data(site, "dns", json!({"ours": "1", "same": "1"}), false);
    assert!(first.read_as(None).await.is_none());
    first.create().await.unwrap();
    site.kubectl(flip).await;
    first.update(&first).await.unwrap();

    site.kubectl(flip).await;
    let wider = |force| data(site, "dns", json!({"ours": "1", "same": "1", "theirs": "2"}), force);
    let error = wider(false).update(&first).await.unwrap_err();
    assert_eq!(error.fate, Fate::Refused);
    assert!(error.hint.unwrap().contains("force = true"));
    assert_eq!(site.get("configmap dns").await["data"]["theirs"], "1");
    wider(true).update(&first).await.unwrap();

    site.kubectl(flip).await;
    let narrower = data(site, "dns", json!({"same": "1", "theirs": "2"}), false);
    narrower.update(&wider(true)).await.unwrap();
    narrower.delete().await;
    assert_eq!(site.get("configmap dns").await["data"], json!({"same": "1"}));
}

pub async fn entries_under_one_manager_leave_each_other_alone(site: &Site) {
    site.kubectl("create configmap shared").await;
    let [annotations, labels] = ["annotations", "labels"].map(|noun| {
        let written = json!({
            "api_version": "v1", "kind": "ConfigMap", "metadata.name": "shared", noun: {"k": "v"},
        });
        site.declare(&format!("kubernetes_{noun}"), written)
    });
    let data = data(site, "shared", json!({"k": "v"}), false);
    tokio::try_join!(annotations.create(), labels.create(), data.create()).unwrap();
    annotations.delete().await;
    let object = site.get("configmap shared").await;
    assert!(object["metadata"]["annotations"].is_null());
    assert_eq!([&object["metadata"]["labels"]["k"], &object["data"]["k"]], ["v", "v"]);
}

pub async fn an_entry_waits_for_its_object_and_follows_a_remade_one(site: &Site) {
    let entry = data(site, "late", json!({"k": "v"}), false);
    let make_later = async {
        tokio::time::sleep(Duration::from_millis(300)).await;
        site.kubectl("create configmap late").await
    };
    let live = tokio::join!(entry.create(), make_later).0.unwrap();

    site.kubectl("delete configmap late").await;
    assert!(entry.read().await.is_none());
    entry.delete_from(&live, None).await.unwrap();
    site.kubectl("create configmap late").await;
    entry.update(&entry).await.unwrap();

    let written = json!({
        "api_version": "no.such.group/v1", "kind": "Thing", "metadata.name": "a", "labels": {},
    });
    assert!(site.declare("kubernetes_labels", written).read().await.is_none());
}

pub async fn template_annotations_reach_the_pods_of_any_workload(site: &Site) {
    site.kubectl("create deployment idle --image none --replicas 0").await;
    site.kubectl("create cronjob idle --image none --schedule @yearly").await;
    for (api_version, kind, template) in [
        ("apps/v1", "Deployment", "/spec/template"),
        ("batch/v1", "CronJob", "/spec/jobTemplate/spec/template"),
    ] {
        let written = json!({
            "api_version": api_version,
            "kind": kind,
            "metadata.name": "idle",
            "template_annotations": {"k": "v"},
        });
        let (entry, what) =
            (site.declare("kubernetes_annotations", written), format!("{kind} idle"));
        let pointer = format!("{template}/metadata/annotations/k");
        entry.create().await.unwrap();
        assert_eq!(site.get(&what).await.pointer(&pointer), Some(&json!("v")));
        entry.delete().await;
        assert_eq!(site.get(&what).await.pointer(&pointer), None);
    }
}
