//! kube-apiserver's flags.

use std::collections::BTreeSet;

use moorage_core::Problem;
use moorage_manifest::{Component, Target};
use serde_json::json;

use super::{Site, pod::Pod};
use crate::{
    File, paths,
    settings::{each, flags},
};

/// The resources that have an etcd cluster of their own, if the manifest has one of that name.
const SPLIT_RESOURCES: [(&str, &str); 2] =
    [("events", "/events"), ("leases", "coordination.k8s.io/leases")];

pub(super) fn pod<'a>(site: &Site<'a>) -> Result<Pod<'a>, Problem> {
    let cluster = &site.manifests.cluster;
    let written = &cluster.components.api_server;
    let issuer = (cluster.iam.service_account_issuer.as_deref().cloned())
        .or_else(|| site.facts.issuer.clone())
        .unwrap_or_else(|| format!("https://{}", site.api.name));
    let ports = &cluster.node_port_range;
    let mut defaults = flags([
        // kOps's, so that what was set up to trust a kOps cluster's tokens trusts these.
        ("api-audiences", "kubernetes.svc.default"),
        // Always, or turning metrics-server on would roll the control plane.
        ("enable-aggregator-routing", "true"),
        ("enable-bootstrap-token-auth", "false"),
        ("kubelet-certificate-authority", paths::AUTHORITY),
        ("kubelet-preferred-address-types", "InternalIP,Hostname,ExternalIP"),
        ("service-account-issuer", &issuer),
        ("service-node-port-range", &format!("{}-{}", ports.start(), ports.end())),
    ]);
    // The API server refuses any other kind of address for its keys.
    if issuer.starts_with("https://") {
        let keys = format!("{}/openid/v1/jwks", issuer.trim_end_matches('/'));
        defaults.insert("service-account-jwks-uri".into(), keys);
    }
    defaults
        .extend(etcd_overrides(site)?.map(|servers| ("etcd-servers-overrides".into(), servers)));

    let mut pod = Pod::new(("kube-apiserver", "apiServer"), written, defaults, site.minor());
    pod.flags.insert("enable-admission-plugins".into(), admission_plugins(written));
    if !pod.flags.contains_key("anonymous-auth")
        && written.can_confine_anonymous_requests(site.minor())
    {
        let file = anonymous_health_checks(site.minor());
        pod.flags.insert("authentication-config".into(), file.path.clone());
        pod.files.push(file);
    }
    Ok(pod)
}

fn etcd_overrides(site: &Site) -> Result<Option<String>, Problem> {
    let mut overrides = Vec::new();
    for (cluster, resource) in SPLIT_RESOURCES {
        let servers = site.etcd_endpoints(cluster)?;
        overrides
            .extend((!servers.is_empty()).then(|| format!("{resource}#{}", servers.join(";"))));
    }
    Ok((!overrides.is_empty()).then(|| overrides.join(",")))
}

/// Those beside Kubernetes's defaults. The API server refuses one that is both on and off.
fn admission_plugins(written: &Component) -> String {
    let listed = |flag| {
        let settings = written.settings.iter().filter(|it| it.target == Target::Flag(flag));
        settings.flat_map(|setting| each(&setting.value)).collect::<BTreeSet<_>>()
    };
    let mut enabled = listed("enable-admission-plugins");
    enabled.insert("NodeRestriction".into());
    Vec::from_iter(&enabled - &listed("disable-admission-plugins")).join(",")
}

/// The kubelet probes the API server without credentials, and nothing else needs to.
fn anonymous_health_checks(minor: u32) -> File {
    let version = if minor >= 34 { "v1" } else { "v1beta1" };
    let conditions = ["/healthz", "/livez", "/readyz"].map(|path| json!({"path": path}));
    let configuration = json!({
        "apiVersion": format!("apiserver.config.k8s.io/{version}"),
        "kind": "AuthenticationConfiguration",
        "anonymous": {"enabled": true, "conditions": conditions},
    });
    File::new(paths::AUTHENTICATION_CONFIGURATION, 0o644, format!("{configuration:#}\n"))
}
