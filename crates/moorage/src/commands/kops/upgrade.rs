//! `moorage upgrade cluster`. As in kOps, it changes what is stored, and no group or machine.

use moorage_blueprint::{Running, Version};
use moorage_core::{Address, Consent, Ledger, Options, Plan, Problem};
use moorage_kops::{BUILDS, pinned_builds};
use moorage_manifest::{File, Kind};
use serde::Serialize;
use serde_json::json;

use super::{cluster_name, update};
use crate::{
    Result,
    arguments::{
        Global,
        upgrade::{Goal, Upgrade},
    },
    job::Job,
    manifests::{self, Clusters, Extent, Key, Set, Standing, Stored},
    render::{self, Console, table::table},
};

/// Enough of a SHA-256 to tell two builds apart.
const SHOWN_DIGITS: usize = 12;

/// One row of kOps's table.
#[derive(Serialize)]
struct Step {
    item: String,
    property: &'static str,
    old: String,
    new: String,
}

pub async fn run(
    Upgrade::Cluster(arguments): Upgrade,
    global: &Global,
    console: &Console,
) -> Result<()> {
    console.document(render::json::no_plan());
    let name = cluster_name(arguments.name.cluster.as_deref(), global)?;
    let stored = Clusters::open(global).await?.get(&name).await?;
    let ledger = stored.deployment.read_state().await?.ledger;
    moorage_kops::adopted::refuse(&ledger, "upgrade cluster")?;

    let mut set = Set::read(stored.files(), Extent::Whole, console)?;
    let mut steps = Vec::from_iter(version_step(&set, arguments.kubernetes_version, console)?);
    if let Some(step) = steps.first() {
        set = Set::read(at_version(&stored, &step.new, console)?, Extent::Whole, console)?;
    }
    let options = Options { cloud_only: true, ..update::options(Vec::new(), global) };
    let mut job = Job::of_cluster(stored, set, options, global).await?.repinning();
    job.restraint = None;
    // With nothing pinned, no machine is a node yet, and the next update pins the first build.
    let mut pins = Vec::new();
    if ledger.records.keys().any(is_of_a_build) {
        // The whole plan, since that is what holds the version against what machines really run.
        pins = build_steps(&job.plan().await?, &ledger);
    }
    let repins = !pins.is_empty();
    steps.extend(pins);
    console.add_to_document("upgrades", json!(steps));
    if steps.is_empty() {
        console.inform("No upgrade required.");
        return Ok(());
    }
    let row = |it: &Step| [&it.item, it.property, &it.old, &it.new].map(String::from);
    console.say(&table(["ITEM", "PROPERTY", "OLD", "NEW"], steps.iter().map(row)));
    if !arguments.yes.yes {
        console.inform("Nothing was changed. `moorage upgrade cluster --yes` stores this.");
        return Ok(());
    }

    if repins {
        console.say("\n");
        pin(job, console).await?;
        console.add_to_document("upgrades", json!(steps));
    } else if let Some((stored, set)) = job.stored.as_mut().zip(job.input.manifests()) {
        stored.save(set, Standing::Edited).await?;
    }
    console.inform(&format!(
        "The upgrade is stored. `moorage update cluster {name} --yes` gives it to the groups, \
         and `moorage rolling-update cluster {name} --yes` to their machines."
    ));
    Ok(())
}

fn version_step(set: &Set, goal: Option<Goal>, console: &Console) -> Result<Option<Step>> {
    let written = set.manifests.cluster.kubernetes_version.as_ref();
    let old = written.and_then(|written| Version::written(written));
    let new = match (goal, &old) {
        (Some(Goal::AtLeast(newest)), Some(old)) if old.minor == newest.minor => {
            newest.max(old.clone())
        }
        (Some(Goal::Exactly(version) | Goal::AtLeast(version)), _) => version,
        (None, Some(old)) => old.next(),
        (None, None) => Version::recommended(),
    };
    if old.as_ref() == Some(&new) {
        console.warn(Version::of(&set.manifests).err().as_slice());
        return Ok(None);
    }
    let stored = Running { control_plane: Vec::from_iter(old), workers: Vec::new() };
    stored.check(&new).map_err(|problem| problem.at(written.map(|it| &it.place)))?;
    Ok(Some(Step {
        item: "Cluster".into(),
        property: "KubernetesVersion",
        old: written.map_or("-".into(), ToString::to_string),
        new: new.to_string(),
    }))
}

fn at_version(stored: &Stored, version: &str, console: &Console) -> Result<Vec<File>> {
    let key = Key::new(Kind::Cluster, &stored.name);
    let document = stored.document(&key)?;
    let mut wanted = document.to_json();
    wanted["spec"]["kubernetesVersion"] = version.into();
    let cluster = key.file(&manifests::rewrite(document, &wanted, console));
    Ok([vec![cluster], stored.files_but(|other| *other == key)].concat())
}

fn is_of_a_build(address: &Address) -> bool {
    address.is_within(&Address::new(BUILDS))
}

fn build_steps(plan: &Plan, ledger: &Ledger) -> Vec<Step> {
    let pinned = pinned_builds(ledger, &[]);
    let short = |digest: &str| digest.chars().take(SHOWN_DIGITS).collect();
    let mut offered = pinned_builds(&plan.ledger, &plan.changes);
    offered.retain(|architecture, digest| pinned.get(architecture) != Some(digest));
    let step = |(architecture, digest): (_, String)| Step {
        item: format!("Build/{architecture}"),
        property: "SHA256",
        old: pinned.get(&architecture).map_or("-".into(), |old| short(old)),
        new: short(&digest),
    };
    offered.into_iter().map(step).collect()
}

/// Stores the builds and the manifests, and leaves every other change to an update.
async fn pin(mut job: Job, console: &Console) -> Result<()> {
    job.options.targets = vec![Address::new(BUILDS)];
    let plan = job.plan().await?;
    if let Some(other) = plan.changes.iter().find(|change| !is_of_a_build(&change.address)) {
        let message = format!("the build cannot be stored before {} is updated", other.address);
        return Err(Problem::new(message).hint("run `moorage update cluster --yes` first").into());
    }
    job.apply(&Consent::default(), true, console).await
}
