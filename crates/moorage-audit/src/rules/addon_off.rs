//! Addons that still run although the manifest has them off, and their roles. kOps only ceases to
//! apply an addon that is turned off.

use moorage_core::{ResourceId, inventory::Role};

use crate::{Finding, Options, Remedy, Rule, text::some_of};

const RUNNING: Rule = Rule { name: "addon-off", title: "Addon turned off, and still there" };
const ROLE: Rule = Rule { name: "addon-role", title: "Role of an addon that is off" };

const WORKLOADS: [&str; 3] = ["DaemonSet", "Deployment", "StatefulSet"];

/// What was read of one kOps cluster.
pub struct Inside {
    pub cluster: String,
    /// The file that has its Cluster.
    pub manifest: String,
    pub source: ManifestSource,
    pub off: Vec<AddonOff>,
    /// The whole account's.
    pub roles: Vec<Role>,
}

/// Where an adoption would find the manifests that the audit went by.
#[derive(Clone)]
pub enum ManifestSource {
    Store,
    /// A file or a folder.
    Path(String),
    /// Several paths or a pipe, which `adopt` cannot be pointed at.
    Elsewhere,
}

pub struct AddonOff {
    /// As kOps labels its objects.
    pub name: String,
    pub objects: Vec<Object>,
    /// As `NAMESPACE/NAME`, if it would have a role.
    pub service_account: Option<String>,
}

pub struct Object {
    pub id: ResourceId,
    pub kind: String,
    pub created: Option<String>,
}

pub(crate) fn findings(inside: &Inside, options: &Options) -> Vec<Finding> {
    let Inside { cluster, manifest, source, off, roles } = inside;
    let remedy = remedy(cluster, source, options);
    let mut findings = Vec::new();
    for AddonOff { name, objects, service_account } in off {
        let mut add = |rule, id: &ResourceId, created: &Option<String>, mut evidence: Vec<_>| {
            evidence.insert(1, format!("{manifest} has that addon off"));
            let finding = Finding::new(rule, id.clone(), evidence, remedy.clone());
            findings.push(Finding {
                cluster: Some(cluster.clone()),
                ..finding.since(created.as_deref())
            });
        };
        let (workloads, rest): (Vec<_>, Vec<_>) =
            objects.iter().partition(|object| WORKLOADS.contains(&object.kind.as_str()));
        let (hooks, rest): (Vec<_>, Vec<_>) = rest.into_iter().partition(|it| intercepts(it));
        let labelled = format!("kOps labelled it as part of {name}");
        for Object { id, created, .. } in &workloads {
            let mut evidence = vec![labelled.clone()];
            if !rest.is_empty() {
                evidence.push(format!("with it are {}", some_of(rest.iter().map(|it| &it.id))));
            }
            add(RUNNING, id, created, evidence);
        }
        for Object { id, created, .. } in hooks {
            let effect = match workloads.is_empty() {
                true => "the API server calls it, and no workload is left to answer",
                false => "the API server still calls it",
            };
            add(RUNNING, id, created, vec![labelled.clone(), effect.to_owned()]);
        }
        let is_its = |role: &&Role| {
            role.cluster == *cluster && service_account.as_ref() == Some(&role.service_account)
        };
        for Role { id, created, service_account, policies, .. } in roles.iter().filter(is_its) {
            let mut evidence = vec![format!("its tags give it to {service_account}, of {name}")];
            if !policies.is_empty() {
                evidence.push(format!("it still grants {}", some_of(policies)));
            }
            add(ROLE, id, created, evidence);
        }
    }
    findings.sort_by_key(|finding| finding.rule == ROLE);
    findings
}

/// An adoption changes nothing in the cloud. The update would, so it only shows its plan.
fn remedy(cluster: &str, source: &ManifestSource, options: &Options) -> Remedy {
    let on_cluster = |verbs: &str| options.moorage(verbs).flag("--name", cluster);
    let adopt = on_cluster("adopt").words(["--yes"]);
    let (first, adopt) = match source {
        ManifestSource::Store => ("", adopt),
        ManifestSource::Path(path) => ("", adopt.operand(path)),
        ManifestSource::Elsewhere => ("put the manifests in one FILE, ", adopt.operand("FILE")),
    };
    Remedy::new(
        format!(
            "{first}adopt the cluster and read the update's plan; with --yes it removes the addon"
        ),
        adopt.then(on_cluster("update cluster")),
    )
}

fn intercepts(object: &Object) -> bool {
    object.kind.ends_with("WebhookConfiguration") || object.kind == "APIService"
}
