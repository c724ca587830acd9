//! A chart for each addon, with the shapes that matter of upstream's: definitions, webhooks with
//! generated keys, an APIService and hooks.

use moorage_addons::{Addon, Context, Recipe};
use moorage_manifest::{File, Manifests};
use serde_json::{Value, json};

use crate::harness::Site;

pub const WORKLOAD: &str = include_str!("templates/workload.yaml");
pub const WEBHOOK: &str = include_str!("templates/webhook.yaml");
pub const HOOKS: &str = include_str!("templates/hooks.yaml");
const CERTIFICATE: &str = include_str!("templates/certificate.yaml");
pub const API_SERVICE: &str = include_str!("templates/api-service.yaml");

/// Fills `charts/` for the addons that `manifests` ask for. A chart's objects are `own-NAME`.
pub fn provide(site: &Site, manifests: &str) {
    let manifests = Manifests::read(&[File::new("cluster.yaml", manifests)]).unwrap();
    let wanted = |context: &Context| moorage_addons::wanted(&manifests, context).addons;
    let mut context = Context::outline();
    // What an addon patches depends on whether it has a role of its own.
    if *manifests.cluster.iam.use_service_account_external_permissions {
        let role = |addon: Addon| (addon.recipe.name, "role".to_owned());
        context.roles = wanted(&context).into_iter().map(role).collect();
    }
    for addon in wanted(&context) {
        let (name, folder) = (&addon.recipe.name, format!("charts/{}", addon.recipe.name));
        write(site, &folder, &format!("own-{name}"), &templates(&addon.recipe));
    }
}

pub fn write(site: &Site, folder: &str, name: &str, templates: &[String]) {
    let chart = format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n");
    site.write(&format!("{folder}/Chart.yaml"), chart);
    site.write(&format!("{folder}/templates/all.yaml"), templates.join("\n---\n"));
}

fn templates(recipe: &Recipe) -> Vec<String> {
    let (templates, defined): (&[&str], &[_]) = match recipe.name.as_str() {
        "aws-load-balancer-controller" => {
            (&[WEBHOOK, CERTIFICATE], &[("elbv2.k8s.aws", "TargetGroupBinding")])
        }
        "cert-manager" => {
            (&[HOOKS], &[("cert-manager.io", "Certificate"), ("cert-manager.io", "Issuer")])
        }
        "metrics-server" => (&[API_SERVICE], &[]),
        "karpenter" => {
            (&[], &[("karpenter.sh", "NodePool"), ("karpenter.k8s.aws", "EC2NodeClass")])
        }
        _ => (&[], &[]),
    };
    let definitions = defined.iter().map(|(group, kind)| definition(group, kind));
    let objects = definitions.chain(recipe.patches.iter().map(target_of)).map(|it| it.to_string());
    [WORKLOAD].iter().chain(templates).map(|&it| it.to_owned()).chain(objects).collect()
}

pub fn definition(group: &str, kind: &str) -> Value {
    let plural = format!("{}s", kind.to_lowercase());
    let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group,
            "scope": if group.starts_with("karpenter") { "Cluster" } else { "Namespaced" },
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}],
        },
    })
}

/// The least object that the catalogue's `patch` can be merged into.
fn target_of(patch: &Value) -> Value {
    let (kind, name) = (patch["kind"].as_str().unwrap(), &patch["metadata"]["name"]);
    let each = |list: &Value, fields: Value| -> Vec<Value> {
        let named = |item: &Value| {
            let mut fields = fields.clone();
            fields["name"] = item["name"].clone();
            fields
        };
        list.as_array().map_or_else(
            || vec![named(&json!({"name": "main"}))],
            |it| it.iter().map(named).collect(),
        )
    };
    let (version, mut object) = match kind {
        "Deployment" | "DaemonSet" => {
            let (labels, pod) = (json!({"app": name}), &patch["spec"]["template"]["spec"]);
            let pod = json!({"containers": each(&pod["containers"], json!({"image": "none"}))});
            let template = json!({"metadata": {"labels": labels}, "spec": pod});
            (
                "apps/v1",
                json!({"spec": {"selector": {"matchLabels": labels}, "template": template}}),
            )
        }
        "RoleBinding" | "ClusterRoleBinding" => {
            let subjects = each(&patch["subjects"], json!({"kind": "ServiceAccount"}));
            let role = json!({"kind": "ClusterRole", "name": "view"});
            ("rbac.authorization.k8s.io/v1", json!({"roleRef": role, "subjects": subjects}))
        }
        "Role" => ("rbac.authorization.k8s.io/v1", json!({})),
        "MutatingWebhookConfiguration" => {
            let fields = json!({"admissionReviewVersions": ["v1"], "sideEffects": "None"});
            (
                "admissionregistration.k8s.io/v1",
                json!({"webhooks": each(&patch["webhooks"], fields)}),
            )
        }
        "Service" => ("v1", json!({"spec": {"ports": [{"port": 443}]}})),
        _ => ("v1", json!({})),
    };
    (object["apiVersion"], object["kind"]) = (version.into(), kind.into());
    object["metadata"] = json!({"name": name});
    object
}
