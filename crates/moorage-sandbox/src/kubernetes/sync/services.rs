//! The controllers of LoadBalancer Services.

use reqwest::Result;
use serde_json::{Value, json};

use super::{Pass, annotating, is_leaving};
use crate::document::Document;
use crate::google::controllers::Part;
use crate::google::controllers::service::{self, Design};
use crate::kubernetes::api::SERVICES;

/// The generic service controller's, beside the one that tells the design.
const CLEANUP: &str = "service.kubernetes.io/load-balancer-cleanup";

pub async fn sync(pass: &Pass<'_>, services: &mut [Value]) -> Result<()> {
    for service in services.iter_mut() {
        sync_one(pass, service).await?;
    }
    pass.remove_orphans(service::KIND, &services.iter().map(service::owner).collect::<Vec<_>>());
    Ok(())
}

async fn sync_one(pass: &Pass<'_>, service: &mut Value) -> Result<()> {
    let (api, site) = (pass.api, &pass.site);
    let ours = [&Design::ALL.map(Design::finalizer)[..], &[CLEANUP]].concat();
    let design = Design::of(site, service).filter(|_| !is_leaving(service));
    let finalizers = match design {
        Some(design) if design.is_legacy() => vec![CLEANUP, design.finalizer()],
        Some(design) => vec![design.finalizer()],
        None if service.texts("metadata.finalizers").iter().any(|it| ours.contains(it)) => {
            Vec::new()
        }
        None => return Ok(()),
    };
    // The finalizer comes first and goes last, so that the Service outlives all that is made.
    if !api.set_finalizers(SERVICES, service, &[], &finalizers).await? {
        return Ok(());
    }
    let made = pass.in_cloud(|cloud| {
        let parts = design.map_or(Ok(Vec::new()), |it| service::parts(cloud, site, service, it))?;
        site.converge(cloud, &service::owner(service), parts.clone()).map(|()| parts)
    });
    let parts = match made {
        Ok(parts) => parts,
        Err(cause) => return pass.warn("Service", service, "SyncLoadBalancerFailed", &cause).await,
    };
    let named = design.filter(|design| !design.is_legacy()).map_or(&[][..], |_| &parts);
    let annotations = annotating(service, part_names(named));
    api.patch(SERVICES, service, annotations).await?;
    let ingress =
        parts.last().map(|rule| [json!({ "ip": rule.body["IPAddress"], "ipMode": "VIP" })]);
    api.patch(SERVICES, service, json!({ "status": { "loadBalancer": { "ingress": ingress } } }))
        .await?;
    api.set_finalizers(SERVICES, service, &ours, &finalizers).await.map(drop)
}

/// The annotations in which the newer controller names what it made.
fn part_names(parts: &[Part]) -> Value {
    let nth = |collection, n| parts.iter().filter(|part| part.collection() == collection).nth(n);
    let rule =
        |protocol| nth("forwardingRules", 0).filter(|rule| rule.body["IPProtocol"] == protocol);
    json!({
        "service.kubernetes.io/backend-service": nth("backendServices", 0).map(Part::name),
        "service.kubernetes.io/firewall-rule": nth("firewalls", 0).map(Part::name),
        "service.kubernetes.io/firewall-rule-for-hc": nth("firewalls", 1).map(Part::name),
        "service.kubernetes.io/healthcheck": nth("healthChecks", 0).map(Part::name),
        "service.kubernetes.io/tcp-forwarding-rule": rule("TCP").map(Part::name),
        "service.kubernetes.io/udp-forwarding-rule": rule("UDP").map(Part::name),
    })
}
