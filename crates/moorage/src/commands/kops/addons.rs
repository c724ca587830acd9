//! `moorage get addons`.

use std::collections::{BTreeMap, BTreeSet};

use moorage_addons::Context;
use moorage_core::{ConnectionName, Fields, Json, Ledger, Problem, ResourceId};
use moorage_engine::Connector;
use moorage_kops::{address_of_addon, installed_addons};
use moorage_kube::{ObjectId, hindrance, listing};
use serde::Serialize;

use super::cluster_name;
use crate::{
    Result, admin,
    arguments::{Global, kops::Format},
    deployment::failure,
    manifests::{Clusters, Extent, Set, Stored},
    render::{Console, table::table},
};

const WORKLOADS: [(&str, &str); 4] =
    [("apps", "DaemonSet"), ("apps", "Deployment"), ("apps", "StatefulSet"), ("batch", "Job")];

/// What is wrong with each workload of the cluster, if anything is.
type Health = BTreeMap<ResourceId, Option<String>>;

#[derive(Serialize)]
struct Status {
    name: String,
    /// The version that the manifest asks for.
    desired: Option<String>,
    installed: Option<String>,
    /// `None` if it is not installed, or the cluster was not asked.
    healthy: Option<bool>,
    problems: Vec<String>,
    objects: Vec<ResourceId>,
    cloud_resources: Vec<ResourceId>,
}

pub async fn list(
    names: &[String],
    format: Format,
    global: &Global,
    console: &Console,
) -> Result<()> {
    let stored = Clusters::open(global).await?.get(&cluster_name(None, global)?).await?;
    let set = Set::read(stored.files(), Extent::Partial, console)?;
    let ledger = stored.deployment.read_state().await?.ledger;
    let wanted = moorage_addons::wanted(&set.manifests, &Context::outline()).addons;
    let desired: BTreeMap<_, _> = wanted
        .iter()
        .map(|addon| (addon.recipe.name.as_str(), addon.recipe.version.as_str()))
        .collect();
    let installed =
        installed_addons(ledger.records.iter().map(|(address, record)| (address, &record.applied)));
    let health = match installed.is_empty() || global.cloud_only {
        true => None,
        false => health(&stored, global).await.map_err(|problems| console.warn(&problems)).ok(),
    };

    // One that is off may still own a definition that was kept.
    let owners = ledger
        .records
        .keys()
        .filter_map(|it| it.as_str().strip_prefix("addon[\"")?.split('"').next());
    let mut all: BTreeSet<&str> = desired.keys().copied().chain(owners).collect();
    if let Some(stray) = names.iter().find(|name| !all.contains(name.as_str())) {
        return Err(Problem::new(format!("{} has no addon {stray}", stored.name)).into());
    }
    all.retain(|name| names.is_empty() || names.iter().any(|asked| asked == name));
    let status = |name| {
        let [desired, installed] =
            [&desired, &installed].map(|it| it.get(name).map(|&version| version.to_owned()));
        Status::of(name, desired, installed, &ledger, health.as_ref())
    };
    print(&all.into_iter().map(status).collect::<Vec<_>>(), format, !names.is_empty(), console)
}

impl Status {
    fn of(
        name: &str,
        desired: Option<String>,
        installed: Option<String>,
        ledger: &Ledger,
        health: Option<&Health>,
    ) -> Self {
        let whole = address_of_addon(name);
        let owned = ledger.records.iter().filter(|(address, _)| address.is_within(&whole));
        let owned =
            owned.map(|(_, record)| record).filter(|it| !it.id.as_str().starts_with("local/"));
        let (objects, cloud): (Vec<_>, Vec<_>) =
            owned.partition(|it| it.kind.as_str() == "kube.object");
        let [objects, cloud_resources] =
            [objects, cloud].map(|all| all.iter().map(|it| it.id.clone()).collect::<Vec<_>>());

        let health = health.filter(|_| installed.is_some());
        let is_workload = |id: &&ResourceId| {
            WORKLOADS
                .iter()
                .any(|(group, kind)| id.as_str().starts_with(&format!("{group}/{kind}/")))
        };
        let problems = objects.iter().filter(is_workload).filter_map(|id| {
            let why = health?.get(id).map_or(Some("it is not there"), Option::as_deref)?;
            Some(format!("{id}: {why}"))
        });
        let mut problems: Vec<_> = problems.collect();
        let mut records = ledger.records.iter().filter(|(address, _)| address.is_within(&whole));
        let rendered = records.find_map(|(_, record)| record.applied.int("_object_count"));
        // The inventory is one more.
        if health.is_some() && rendered.is_some_and(|count| objects.len() as i64 <= count) {
            problems.push("it is only partly installed".to_owned());
        }
        let healthy = health.map(|_| problems.is_empty());
        Self {
            name: name.to_owned(),
            desired,
            installed,
            healthy,
            problems,
            objects,
            cloud_resources,
        }
    }
}

async fn health(stored: &Stored, global: &Global) -> Result<Health> {
    let route = admin::Route::default();
    let settings = admin::connection(&stored.deployment, &stored.name, &route, global).await?;
    let settings =
        settings.map_err(|why| Problem::new(format!("health is unknown: {}", why.message)))?;
    let clouds = stored.deployment.clouds().await?;
    let unknown =
        |error: moorage_engine::CloudError| Problem::new(format!("health is unknown: {error}"));
    let api = clouds
        .kubernetes
        .connect(&ConnectionName::new("kubernetes"), &settings)
        .await
        .map_err(unknown)?;
    let mut health = Health::new();
    for (group, kind) in WORKLOADS {
        let arguments = Fields::new().with("group", group).with("kind", kind);
        let answer = api.look_up(&listing().kind(), &arguments).await.map_err(unknown)?;
        let workloads: Vec<Json> =
            serde_json::from_str(answer.text("items").unwrap_or_default()).map_err(failure)?;
        health.extend(
            workloads.iter().filter_map(|it| Some(((&ObjectId::of(it)?).into(), hindrance(it)))),
        );
    }
    Ok(health)
}

fn print(all: &[Status], format: Format, in_detail: bool, console: &Console) -> Result<()> {
    let document = serde_json::json!({"format_version": 1, "addons": all});
    let row = |it: &Status| {
        let or_dash = |text: Option<&str>| text.unwrap_or("-").to_owned();
        [
            it.name.clone(),
            or_dash(it.desired.as_deref()),
            or_dash(it.installed.as_deref()),
            or_dash(it.healthy.map(|healthy| if healthy { "yes" } else { "no" })),
            it.objects.len().to_string(),
            it.cloud_resources.len().to_string(),
        ]
    };
    let details = |it: &Status| {
        let owned = it.objects.iter().chain(&it.cloud_resources).filter(|_| in_detail);
        let lines = it.problems.iter().cloned().chain(owned.map(|id| format!("owns {id}")));
        let lines: String = lines.map(|line| format!("  {line}\n")).collect();
        if lines.is_empty() { lines } else { format!("\n{}\n{lines}", it.name) }
    };
    console.say(&match format {
        Format::Json => format!("{document:#}\n"),
        Format::Yaml => serde_saphyr::to_string(&document).map_err(failure)?,
        Format::Table => {
            let heading = ["NAME", "DESIRED", "INSTALLED", "HEALTHY", "OBJECTS", "CLOUD"];
            table(heading, all.iter().map(row)) + &all.iter().map(details).collect::<String>()
        }
    });
    console.document(document);
    Ok(())
}
