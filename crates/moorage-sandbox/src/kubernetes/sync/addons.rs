//! The objects that GKE puts into a cluster.

use reqwest::Result;
use serde_json::{Value, json};

use super::{Pass, find, is_leaving};
use crate::document::Document;
use crate::google::controllers::identity_service::{self, NAMESPACE};
use crate::google::controllers::volume::{CSI_DRIVER, IN_TREE_DRIVER};
use crate::google::controllers::{Site, ingress};
use crate::kubernetes::api::{
    CONFIG_MAPS, Kind, NAMESPACES, SERVICE_ACCOUNTS, SERVICES, STORAGE_CLASSES,
};

const DEFINITIONS: Kind = Kind("apis/apiextensions.k8s.io/v1", "customresourcedefinitions");
const CLIENT_CONFIGS: Kind = Kind("apis/authentication.gke.io/v2alpha1", "clientconfigs");

/// Works towards what a new cluster has, and tells whether it is all there.
pub async fn furnish(pass: &Pass<'_>) -> Result<bool> {
    let api = pass.api;
    // The controller manager makes this one, and no pod is admitted without it.
    if api.get(SERVICE_ACCOUNTS, "default", "default").await?.is_none() {
        return Ok(false);
    }
    let mut complete = true;
    for (kind, object) in fixtures(&pass.site) {
        complete &= ensure(pass, kind, &object).await?.is_some();
    }
    pass.run().await?;
    if identity_service::is_enabled(&pass.site) {
        complete &= api.get(CLIENT_CONFIGS, "kube-public", "default").await?.is_some();
    }
    Ok(complete)
}

async fn ensure(pass: &Pass<'_>, kind: Kind, object: &Value) -> Result<Option<Value>> {
    let (namespace, name) = (object.text("metadata.namespace"), object.text("metadata.name"));
    match pass.api.get(kind, namespace, name).await? {
        None => pass.api.create(kind, object).await,
        found => Ok(found),
    }
}

fn fixtures(site: &Site) -> Vec<(Kind, Value)> {
    let in_system = |name| json!({ "name": name, "namespace": "kube-system" });
    let class = |name, provisioner, disk_type, binding, is_default: bool| {
        let annotations =
            json!({ "storageclass.kubernetes.io/is-default-class": is_default.to_string() });
        let class = json!({
            "metadata": { "name": name, "annotations": annotations },
            "provisioner": provisioner,
            "parameters": { "type": disk_type },
            "volumeBindingMode": binding,
            "allowVolumeExpansion": true,
        });
        (STORAGE_CLASSES, class)
    };
    let uid = site.ingress_uid();
    vec![
        (
            CONFIG_MAPS,
            json!({ "metadata": in_system("ingress-uid"), "data": { "uid": uid, "provider-uid": uid } }),
        ),
        (CONFIG_MAPS, json!({ "metadata": in_system("kube-dns") })),
        class("premium-rwo", CSI_DRIVER, "pd-ssd", "WaitForFirstConsumer", false),
        class("standard", IN_TREE_DRIVER, "pd-standard", "Immediate", false),
        class("standard-rwo", CSI_DRIVER, "pd-balanced", "WaitForFirstConsumer", true),
        (SERVICES, ingress::default_backend()),
    ]
}

/// Puts back what is missing of the identity service, or removes it once it is turned off.
pub async fn keep_identity_service(pass: &Pass<'_>, services: &mut Vec<Value>) -> Result<()> {
    let (api, wanted) = (pass.api, identity_service::envoy());
    let envoy = find(services, NAMESPACE, wanted.text("metadata.name"));
    if !identity_service::is_enabled(&pass.site) {
        let managed = |envoy: &&Value| envoy.at("metadata.labels") == wanted.at("metadata.labels");
        if let Some(envoy) = envoy.filter(managed).filter(|envoy| !is_leaving(envoy)) {
            api.delete(SERVICES, envoy).await?;
        }
        return Ok(());
    }
    let Some(envoy) = envoy else {
        ensure(pass, NAMESPACES, &json!({ "metadata": { "name": NAMESPACE } })).await?;
        services.extend(api.create(SERVICES, &wanted).await?);
        return Ok(());
    };
    let Some(address) = envoy.at("status.loadBalancer.ingress")[0].given("ip") else {
        return Ok(());
    };
    let server = json!({ "spec": { "server": format!("https://{address}:443") } });
    if let Some(mut config) = api.get(CLIENT_CONFIGS, "kube-public", "default").await? {
        return api.patch(CLIENT_CONFIGS, &mut config, server).await.map(drop);
    }
    ensure(pass, DEFINITIONS, &client_config_definition()).await?;
    let config = json!({
        "apiVersion": "authentication.gke.io/v2alpha1",
        "kind": "ClientConfig",
        "metadata": { "name": "default", "namespace": "kube-public" },
        "spec": {
            "certificateAuthorityData": pass.site.cluster.at("masterAuth.clusterCaCertificate"),
            "internalServer": "",
            "name": pass.site.cluster["name"],
            "server": server["spec"]["server"],
        },
    });
    api.create(CLIENT_CONFIGS, &config).await.map(drop)
}

fn client_config_definition() -> Value {
    let schema = json!({ "type": "object", "x-kubernetes-preserve-unknown-fields": true });
    json!({
        "metadata": { "name": "clientconfigs.authentication.gke.io" },
        "spec": {
            "group": "authentication.gke.io",
            "names": { "kind": "ClientConfig", "plural": "clientconfigs" },
            "scope": "Namespaced",
            "versions": [{ "name": "v2alpha1", "served": true, "storage": true, "schema": { "openAPIV3Schema": schema } }],
        },
    })
}
