//! The controllers of Ingresses and of network endpoint groups.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reqwest::Result;
use serde_json::{Value, json};

use super::{Attempt, Pass, annotating, is_leaving};
use crate::document::Document;
use crate::google::controllers::backend::{self, Backend};
use crate::google::controllers::ingress::{self, Class, Request};
use crate::google::controllers::{Part, endpoint_group, key};
use crate::kubernetes::api::{INGRESSES, SECRETS, SERVICES};

const FINALIZER: &str = "networking.gke.io/ingress-finalizer-V2";

pub async fn sync(
    pass: &Pass<'_>,
    mut ingresses: Vec<Value>,
    services: &mut [Value],
) -> Result<()> {
    let site = &pass.site;
    // One controller does both, and this addon is that controller.
    if site.cluster.flag("addonsConfig.httpLoadBalancing.disabled") {
        return Ok(());
    }
    let class = |ingress: &Value| Class::of(ingress).filter(|_| !is_leaving(ingress));
    let served = ingresses.iter().filter(|ingress| class(ingress).is_some());
    let backends: Vec<_> =
        served.flat_map(|it| ingress::backends(site, it, services)).flatten().collect();
    // A failure here has no one Ingress to be reported on.
    let _ = pass.in_cloud(|cloud| {
        site.converge(cloud, backend::FIREWALL_OWNER, backend::firewall(site, &backends))
    });

    for ingress in &mut ingresses {
        let class = class(ingress);
        sync_one(pass, ingress, class, services).await?;
    }
    pass.remove_orphans(ingress::KIND, &ingresses.iter().map(ingress::owner).collect::<Vec<_>>());
    sync_endpoint_groups(pass, services, &backends).await
}

async fn sync_one(
    pass: &Pass<'_>,
    ingress: &mut Value,
    class: Option<Class>,
    services: &[Value],
) -> Result<()> {
    let (api, site) = (pass.api, &pass.site);
    let proceeds = match class {
        Some(_) => api.set_finalizers(INGRESSES, ingress, &[], &[FINALIZER]).await?,
        None => ingress.texts("metadata.finalizers").contains(&FINALIZER),
    };
    if !proceeds {
        return Ok(());
    }
    let certificates = certificates(pass, ingress).await?;
    let made = pass.in_cloud(|cloud| {
        let parts = match class {
            Some(class) => Request { site, ingress, class, services, certificates: certificates? }
                .parts(cloud)?,
            None => Vec::new(),
        };
        site.converge(cloud, &ingress::owner(ingress), parts.clone()).map(|()| parts)
    });
    let parts = match made {
        Ok(parts) => parts,
        Err(cause) => return pass.warn("Ingress", ingress, "Sync", &cause).await,
    };
    let annotations = annotating(ingress, part_names(&parts));
    api.patch(INGRESSES, ingress, annotations).await?;
    let address = parts.last().map(|rule| [json!({ "ip": rule.body["IPAddress"] })]);
    api.patch(INGRESSES, ingress, json!({ "status": { "loadBalancer": { "ingress": address } } }))
        .await?;
    if class.is_none() {
        api.set_finalizers(INGRESSES, ingress, &[FINALIZER], &[]).await?;
    }
    Ok(())
}

/// The certificates in the Secrets that an Ingress names.
async fn certificates(pass: &Pass<'_>, ingress: &Value) -> Result<Attempt<Vec<String>>> {
    let mut certificates = Vec::new();
    for name in ingress.items("spec.tls").iter().filter_map(|tls| tls.given("secretName")) {
        let secret = pass.api.get(SECRETS, ingress.text("metadata.namespace"), name).await?;
        match secret.and_then(|it| STANDARD.decode(it["data"]["tls.crt"].as_str()?).ok()) {
            Some(certificate) => certificates.push(String::from_utf8_lossy(&certificate).into()),
            None => return Ok(Err(format!("secret {name} does not exist, or has no tls.crt"))),
        }
    }
    Ok(Ok(certificates))
}

/// The annotations in which the controller names what it made.
fn part_names(parts: &[Part]) -> Value {
    let named = |collection: &str, prefix: &str| {
        let found = parts
            .iter()
            .filter(|it| it.collection() == collection && it.name().starts_with(prefix));
        Some(found.map(Part::name).collect::<Vec<_>>().join(",")).filter(|names| !names.is_empty())
    };
    let backends = parts.iter().filter(|part| part.collection() == "backendServices");
    let health: BTreeMap<_, _> = backends.map(|part| (part.name(), "HEALTHY")).collect();
    json!({
        "ingress.kubernetes.io/backends": (!health.is_empty()).then(|| json!(health).to_string()),
        "ingress.kubernetes.io/forwarding-rule": named("forwardingRules", "k8s2-fr-"),
        "ingress.kubernetes.io/https-forwarding-rule": named("forwardingRules", "k8s2-fs-"),
        "ingress.kubernetes.io/https-target-proxy": named("targetHttpsProxies", ""),
        "ingress.kubernetes.io/ssl-cert": named("sslCertificates", ""),
        "ingress.kubernetes.io/static-ip": named("addresses", ""),
        "ingress.kubernetes.io/target-proxy": named("targetHttpProxies", ""),
        "ingress.kubernetes.io/url-map": named("urlMaps", ""),
    })
}

/// A Service has no finalizer for its groups: they go some time after it.
async fn sync_endpoint_groups(
    pass: &Pass<'_>,
    services: &mut [Value],
    backends: &[Backend],
) -> Result<()> {
    let site = &pass.site;
    for service in services.iter_mut() {
        let routed = backends.iter().filter(|it| it.is_native && it.key() == key(service));
        let ports =
            endpoint_group::exposed_ports(service).into_iter().chain(routed.map(Backend::port));
        let names: BTreeMap<_, _> =
            ports.map(|port| (port, endpoint_group::name(site, service, port))).collect();
        let parts =
            names.keys().flat_map(|&port| endpoint_group::parts(site, service, port)).collect();
        if let Err(cause) =
            pass.in_cloud(|cloud| site.converge(cloud, &endpoint_group::owner(service), parts))
        {
            pass.warn("Service", service, "SyncNetworkEndpointGroupFailed", &cause).await?;
            continue;
        }
        let status = json!({ "network_endpoint_groups": names, "zones": site.zones() });
        let status = (!names.is_empty()).then(|| status.to_string());
        let patch = annotating(service, json!({ "cloud.google.com/neg-status": status }));
        pass.api.patch(SERVICES, service, patch).await?;
    }
    pass.remove_orphans(
        endpoint_group::KIND,
        &services.iter().map(endpoint_group::owner).collect::<Vec<_>>(),
    );
    Ok(())
}
