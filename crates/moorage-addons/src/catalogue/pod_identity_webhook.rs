//! Gives pods the roles of their service accounts.
//!
//! Upstream's manifests are for the namespace `default`. Its Deployment is a template that comes
//! with a ClusterIssuer of a name that users often take, so that file's objects are written here.

use moorage_core::Json;
use serde_json::json;

use super::{
    Entry, Layer, Probe, cert_manager,
    identity::{AUDIENCE, control_plane_tolerations},
    probe::annotation,
    site::{NAMESPACE, Site, released},
};
use crate::Addon;

const NAME: &str = "pod-identity-webhook";
const VERSION: &str = "v0.6.17";
const FILES: [(&str, &str); 3] = [
    ("deploy/auth.yaml", "ba73db4d267668837c7ad0397e973c481bcea72d5f44e27a524a554f3292c9a0"),
    (
        "deploy/mutatingwebhook.yaml",
        "0b1f58f645dbf7c1792b0c3321a989c6300ec95016787a8222fbe0887c4bc801",
    ),
    ("deploy/service.yaml", "8f7cd0173f812b2884dcdb22f93a6d9b010a25573e7b90f92ced67349ab7174a"),
];
const SECRET: &str = "pod-identity-webhook-cert";

pub(super) const ENTRY: Entry = Entry {
    name: NAME,
    layer: Layer::Service,
    addon,
    dependents: &[Probe {
        group: "",
        kind: "ServiceAccount",
        depends: |account| annotation(account, "eks.amazonaws.com/role-arn").is_some(),
    }],
};

fn addon(site: &Site) -> Option<Addon> {
    let is_on = &site.cluster.addons.pod_identity_webhook;
    let place = is_on.then_some(&is_on.place)?;
    let origin = released("aws/amazon-eks-pod-identity-webhook", VERSION, &FILES);
    let issuer = object("cert-manager.io/v1", "Issuer", "spec", json!({"selfSigned": {}}));
    let certificate = json!({
        "dnsNames": [format!("{NAME}.{NAMESPACE}.svc")],
        "commonName": format!("{NAME}.{NAMESPACE}.svc"),
        "isCA": true,
        "issuerRef": {"kind": "Issuer", "name": NAME},
        "secretName": SECRET,
    });
    let certificate = object("cert-manager.io/v1", "Certificate", "spec", certificate);
    let addon = site.addon(NAME, place, VERSION, origin).patches(moves());
    Some(
        addon
            .objects([issuer, certificate, roles(site), deployment(site)])
            .needs([cert_manager::NAME]),
    )
}

fn object(version: &str, kind: &str, key: &str, body: Json) -> Json {
    json!({"apiVersion": version, "kind": kind, "metadata": {"name": NAME}, key: body})
}

fn moves() -> [Json; 6] {
    let metadata = json!({"name": NAME, "namespace": NAMESPACE});
    let reads_roles = json!([{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get", "list", "watch"]}]);
    let authority = json!({"cert-manager.io/inject-ca-from": format!("{NAMESPACE}/{NAME}")});
    [
        json!({"kind": "ServiceAccount", "metadata": metadata}),
        json!({"kind": "Service", "metadata": metadata}),
        json!({"kind": "Role", "metadata": metadata, "rules": reads_roles}),
        json!({"kind": "RoleBinding", "metadata": metadata, "subjects": [metadata]}),
        json!({"kind": "ClusterRoleBinding", "metadata": {"name": NAME}, "subjects": [metadata]}),
        json!({
            "kind": "MutatingWebhookConfiguration",
            "metadata": {"name": NAME, "annotations": authority},
            "webhooks": [{"name": format!("{NAME}.amazonaws.com"), "clientConfig": {"service": metadata}}],
        }),
    ]
}

/// Those of `iam.serviceAccountExternalPermissions`, whose accounts then need no annotation.
fn roles(site: &Site) -> Json {
    let entry = |(account, role): (&String, &String)| {
        (account.clone(), json!({"RoleARN": role, "Audience": AUDIENCE, "UseRegionalSTS": true}))
    };
    let roles: Json = site.context.service_account_roles.iter().map(entry).collect();
    object("v1", "ConfigMap", "data", json!({"config": roles.to_string()}))
}

fn deployment(site: &Site) -> Json {
    let flags = json!({
        "annotation-prefix": "eks.amazonaws.com",
        "aws-default-region": *site.cluster.region,
        "in-cluster": false,
        "logtostderr": true,
        "namespace": NAMESPACE,
        "service-name": NAME,
        "sts-regional-endpoint": true,
        "token-audience": AUDIENCE,
        "watch-config-map": true,
    });
    let container = json!({
        "name": NAME,
        "image": format!("public.ecr.aws/eks/amazon-eks-pod-identity-webhook:{VERSION}"),
        "command": ["/webhook"],
        "args": site.values("podIdentityWebhook", flags).into_flags(),
        "readinessProbe": {"tcpSocket": {"port": 443}},
        "volumeMounts": [{"name": "cert", "mountPath": "/etc/webhook/certs", "readOnly": true}],
    });
    let pod = json!({
        "containers": [container],
        "priorityClassName": "system-cluster-critical",
        "serviceAccountName": NAME,
        "tolerations": control_plane_tolerations(),
        "volumes": [{"name": "cert", "secret": {"secretName": SECRET}}],
    });
    let spec = json!({
        "replicas": 2,
        "selector": {"matchLabels": {"app": NAME}},
        "template": {"metadata": {"labels": {"app": NAME}}, "spec": pod},
    });
    let spec = site.values("podIdentityWebhook", spec).pass(&[("replicas", "replicas")]);
    object("apps/v1", "Deployment", "spec", spec.into())
}
