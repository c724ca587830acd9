//! Reads, of each kOps cluster that `--kubeconfig` reaches, the addons that its manifest has off.

use std::{collections::BTreeSet, path::PathBuf};

use futures::future::try_join_all;
use moorage_adopt::kops::{ADDON_SELECTOR, KopsStore};
use moorage_audit::{AddonOff, Inside, ManifestSource, Object, printable};
use moorage_core::{
    ConnectionName, Fields, Json, Problem, ResourceId,
    inventory::{Bond, Gap, Inventory, Tool},
};
use moorage_engine::{CloudError, Connector, Fate};
use moorage_kops::adopted::{ADDONS, KopsAddon};
use moorage_kube::{ObjectId, context_settings};
use moorage_manifest::Manifests;

use super::site::{Ground, Site};
use crate::{
    Result,
    arguments::Global,
    manifests::{self, Extent, Set},
    render::Console,
};

const LABEL: &str = "addon.kops.k8s.io/name";
const SYSTEM: &str = "kube-system";

/// What runs, what the API server calls, and what grants rights. No Secret is read.
const KINDS: [(&str, &[&str]); 5] = [
    ("", &["Service", "ServiceAccount"]),
    (
        "admissionregistration.k8s.io",
        &["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"],
    ),
    ("apiregistration.k8s.io", &["APIService"]),
    ("apps", &["DaemonSet", "Deployment", "StatefulSet"]),
    ("rbac.authorization.k8s.io", &["ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"]),
];

/// What `--manifest` names. It is read before the cloud is, since a mistake in it ends the run.
pub fn given_manifests(
    paths: &[PathBuf],
    global: &Global,
    console: &Console,
) -> Result<Option<Set>> {
    let is_chosen = !paths.is_empty() || global.cluster_name.is_some();
    if global.kubeconfig.is_none() && is_chosen {
        let problem = Problem::new("--manifest and --name are for the audit of a cluster's addons");
        return Err(problem.hint("add --kubeconfig FILE").into());
    }
    if global.kubeconfig.is_some() && global.cloud_only {
        return Err(Problem::new("--cloud-only forbids the use of --kubeconfig").into());
    }
    if let Some(path) = global.kubeconfig.as_ref().filter(|path| !path.exists()) {
        return Err(Problem::new(format!("--kubeconfig {} does not exist", path.display())).into());
    }
    if paths.is_empty() {
        return Ok(None);
    }
    let set = Set::read(manifests::read_given(paths, console)?, Extent::Partial, console)?;
    manifests::check_name(set.name(), global)?;
    Ok(Some(set))
}

pub fn source_of(paths: &[PathBuf]) -> ManifestSource {
    match paths {
        [] => ManifestSource::Store,
        [path] if path.as_os_str() != "-" && (path.is_file() || path.is_dir()) => {
            path.to_str().map_or(ManifestSource::Elsewhere, |it| ManifestSource::Path(it.into()))
        }
        _ => ManifestSource::Elsewhere,
    }
}

/// What cannot be read becomes a gap of `inventory`.
pub async fn look_inside(
    site: &Site,
    mut given: Option<Set>,
    source: &ManifestSource,
    inventory: &mut Inventory,
    global: &Global,
    console: &Console,
) -> Result<Vec<Inside>> {
    let kubeconfig = global.kubeconfig.as_slice();
    if kubeconfig.is_empty() {
        return Ok(Vec::new());
    }
    let chosen = given.as_ref().map(|set| set.name().to_owned()).or(global.cluster_name.clone());
    let names = chosen.clone().map_or_else(|| living_clusters(inventory), |name| [name].into());
    if names.is_empty() {
        console.warn(&[Problem::new("no addon was looked at: no kOps cluster lives here")]);
    }
    let mut insides = Vec::new();
    for name in names {
        let Some(connection) = context_settings(kubeconfig, &name)? else {
            let (name, hint) = (printable(&name), "`kops export kubeconfig` writes one");
            let missing = format!("--kubeconfig has no context called {name}");
            if chosen.is_some() {
                return Err(Problem::new(missing).hint(hint).into());
            }
            let skipped = format!("{missing}, so that cluster's addons were not looked at");
            console.warn(&[Problem::new(skipped).hint(hint)]);
            continue;
        };
        let mut gap = |id: String, Problem { message, hint, .. }| {
            let id = ResourceId::new(id);
            inventory.gaps.push(Gap { id, because: message, hint, hides_holders: false });
        };
        let read = async {
            let manifests = match given.take() {
                Some(set) => set.manifests,
                None => stored_manifests(site, &name).await?,
            };
            let objects = read_objects(site, &connection).await;
            Ok((objects.map_err(|error| error.into_problem("the cluster's API"))?, manifests))
        };
        let (objects, manifests) = match read.await {
            Ok(both) => both,
            Err(problem) => {
                gap(format!("{name}/addons"), problem);
                continue;
            }
        };
        let roles = match &site.ground {
            Ground::Region(region) => site.clouds.aws.service_account_roles(region).await,
            Ground::Project(_) => Ok(Vec::new()),
        };
        let roles = roles.map_err(|error| gap(format!("{name}/roles"), error.into_problem("IAM")));
        let off = ADDONS.iter().filter(|addon| is_off(addon, &manifests));
        insides.push(Inside {
            manifest: manifests.cluster.name.place.file.to_string(),
            source: source.clone(),
            off: off.map(|addon| what_is_left(addon, &objects)).collect(),
            roles: roles.unwrap_or_default(),
            cluster: name,
        });
    }
    Ok(insides)
}

fn living_clusters(inventory: &Inventory) -> BTreeSet<String> {
    let traces = inventory.entries.iter().flat_map(|entry| &entry.traces);
    let living = traces.filter(|trace| trace.bond == Bond::Life && trace.tool <= Tool::Kops);
    living.filter_map(|trace| trace.name.clone()).collect()
}

async fn stored_manifests(site: &Site, name: &str) -> std::result::Result<Manifests, Problem> {
    let store = KopsStore::of(&site.venue.store, name);
    let files = store.manifests().await?.ok_or_else(|| {
        Problem::new(format!("kOps has no manifest at {store}"))
            .hint("give kOps's store with --state or KOPS_STATE_STORE, or a file with --manifest")
    })?;
    Manifests::read_partial(&files).map_err(|problems| {
        let all: Vec<_> = problems.iter().map(Problem::to_string).collect();
        Problem::new(all.join("; ")).hint("give a mended copy with --manifest")
    })
}

struct Objects {
    of_kops: Vec<Json>,
    /// Every service account, whoever made it.
    accounts: Vec<Json>,
}

async fn read_objects(site: &Site, settings: &Fields) -> std::result::Result<Objects, CloudError> {
    let api = site.clouds.kubernetes.connect(&ConnectionName::new("kubernetes"), settings).await?;
    let list = async |group: &str, kind: &str, selector: Option<&str>| {
        let mut arguments = Fields::new().with("group", group).with("kind", kind);
        arguments.extend(selector.map(|selector| ("selector".to_owned(), selector.into())));
        let answer = api.look_up(&moorage_kube::listing().kind(), &arguments).await?;
        serde_json::from_str::<Vec<Json>>(answer.text("items").unwrap_or_default())
            .map_err(|error| CloudError::new(Fate::Refused, error.to_string()))
    };
    let kinds = KINDS.iter().flat_map(|(group, kinds)| kinds.iter().map(|kind| (*group, *kind)));
    let lists = kinds.map(|(group, kind)| list(group, kind, Some(ADDON_SELECTOR)));
    let of_kops = try_join_all(lists).await?.concat();
    Ok(Objects { of_kops, accounts: list("", "ServiceAccount", None).await? })
}

/// With `managed: false`, cert-manager is wanted though kOps does not install it.
fn is_off(addon: &KopsAddon, manifests: &Manifests) -> bool {
    let is_the_users =
        addon.name == "cert-manager" && manifests.cluster.addons.cert_manager.is_some();
    addon.block.is_some() && !is_the_users && !addon.is_on(manifests)
}

fn what_is_left(addon: &KopsAddon, Objects { of_kops, accounts }: &Objects) -> AddonOff {
    let object = |json: &Json| {
        let id = ObjectId::of(json)?;
        let created = json["metadata"]["creationTimestamp"].as_str().map(str::to_owned);
        Some(Object { id: (&id).into(), kind: id.kind, created })
    };
    let its = of_kops.iter().filter(|json| json["metadata"]["labels"][LABEL] == addon.kops_name);
    let has = |objects: &[Json], name: &str| {
        let mut accounts = objects.iter().filter(|json| json["kind"] == "ServiceAccount");
        accounts.any(|it| it["metadata"]["namespace"] == SYSTEM && it["metadata"]["name"] == name)
    };
    // The role of an account that is not kOps's is in use by whoever made that.
    let account = addon.service_account.filter(|name| has(of_kops, name) || !has(accounts, name));
    AddonOff {
        name: addon.kops_name.to_owned(),
        objects: its.filter_map(object).collect(),
        service_account: account.map(|name| format!("{SYSTEM}/{name}")),
    }
}
