use moorage_core::{Json, Traits};
use moorage_engine::{Fate, Visit};
use serde_json::json;

use crate::site::{ACCESS, Site};

const POOL_LABEL: &str = "cloud.google.com/gke-nodepool";

async fn visiting<T>(site: &Site, call: impl AsyncFnOnce(&Visit) -> T) -> T {
    let live = &site.cluster.read().await.unwrap();
    let (kind, proof) = (&site.cluster.model.kind(), &site.cluster.proof(live));
    call(&Visit { kind, proof, live, access: ACCESS }).await
}

pub async fn the_identity_service_gets_the_scheme_that_is_declared(site: &Site) {
    let google = &site.cluster.cloud;
    for value in ["Internal", "External"] {
        let written = json!({
            "api_version": "v1",
            "kind": "Service",
            "metadata.namespace": "anthos-identity-service",
            "metadata.name": "gke-oidc-envoy",
            "annotations": {"networking.gke.io/load-balancer-type": value},
            "force": true,
        });
        let entry = site.declare("kubernetes_annotations", written);
        entry.create().await.unwrap();
        let inside = [(&entry.model.kind(), &entry.fields)];
        visiting(site, async |visit| google.review(visit, &inside).await).await.unwrap();
        let lines = visiting(site, async |visit| google.review(visit, &[]).await).await.unwrap();
        assert!(lines[0].ends_with(&value.to_lowercase()), "{lines:?}");
    }
}

pub async fn a_pool_is_deleted_only_once_its_pods_can_move(site: &Site) {
    let [old, new] = ["old", "new"].map(|name| {
        let written = json!({"name": name, "cluster": "lab", "node_count": 1});
        site.declare("google_container_node_pool", written)
    });
    let (live, _) = tokio::try_join!(old.create(), new.create()).unwrap();
    let old_nodes = format!("nodes -l {POOL_LABEL}=old");
    let nodes = site.get_once(&old_nodes, |nodes| nodes["items"][0].is_object()).await;
    let pod = |name, selector: Json| {
        json!({
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": name, "labels": {"app": name}},
            "spec": {
                "nodeName": nodes["items"][0]["metadata"]["name"],
                "nodeSelector": selector,
                "terminationGracePeriodSeconds": 0,
                "containers": [{"name": "main", "image": "none"}],
            },
        })
    };
    let is_cordoned = |nodes: &Json| nodes["items"][0]["spec"]["unschedulable"] == true;

    site.make(pod("pinned", json!({POOL_LABEL: "old"}))).await;
    let error = old.delete_from(&live, Some(&new.id)).await.unwrap_err();
    assert!(error.fate == Fate::Refused && error.message.ends_with("default/pinned"), "{error}");
    assert!(!is_cordoned(&site.get(&old_nodes).await));
    site.kubectl("delete pod pinned").await;

    site.make(pod("guarded", json!({}))).await;
    site.kubectl("create pdb quorum --selector app=guarded --min-available 1").await;
    site.get_once("pdb quorum", |budget| budget["status"]["currentHealthy"] == 1).await;
    let give_way = async {
        site.get_once(&old_nodes, is_cordoned).await;
        assert!(site.get("pod guarded").await.is_object() && old.read().await.is_some());
        site.kubectl("delete pdb quorum").await;
    };
    tokio::join!(old.delete_from(&live, Some(&new.id)), give_way).0.unwrap();
    assert!(site.get("pod guarded").await.is_null() && old.read().await.is_none());
}

pub async fn winding_down_removes_load_balancers_and_keeps_volumes(site: &Site) {
    site.kubectl("create service loadbalancer front --tcp 80").await;
    site.kubectl("create ingress front --default-backend front:80").await;
    site.make(json!({
        "apiVersion": "v1",
        "kind": "PersistentVolumeClaim",
        "metadata": {"name": "data", "annotations": {
            "volume.kubernetes.io/selected-node": site.get("nodes").await["items"][0]["metadata"]["name"],
        }},
        "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
    }))
    .await;
    let claim = site.get_once("pvc data", |claim| claim["status"]["phase"] == "Bound").await;
    let has_address = |service: &Json| service["status"]["loadBalancer"]["ingress"].is_array();
    let service = site.get_once("service front", has_address).await;
    let system = site.get("namespace kube-system").await;
    let ingress = site.get("-n kube-system configmap ingress-uid").await;
    let uid = |object: &Json| object["metadata"]["uid"].as_str().unwrap().to_owned();
    let balancer = format!("a{:.31}", uid(&service).replace('-', ""));
    let has = |traits: &Traits, mark: &str| {
        traits.identities.iter().any(|identity| identity.as_str().ends_with(mark))
    };

    let google = &site.cluster.cloud;
    let traits = visiting(site, async |visit| google.identify(visit).await).await.unwrap();
    for mark in [&balancer, &uid(&system), &uid(&claim), ingress["data"]["uid"].as_str().unwrap()] {
        assert!(has(&traits, mark), "{mark} is not in {traits:?}");
    }

    let traits = visiting(site, async |visit| google.wind_down(visit).await).await.unwrap();
    assert!(has(&traits, &balancer));
    assert!(site.get("service front").await.is_null() && site.get("ingress front").await.is_null());
    assert_eq!(site.get("pvc data").await["metadata"], claim["metadata"]);
}
