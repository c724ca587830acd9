//! `moorage update cluster`.

use moorage_core::{Address, Consent, Mode, Options, Problem};
use moorage_manifest::Kind;

use super::{cluster_name, export::Exporter};
use crate::{
    Result,
    arguments::{
        Global, Reach,
        kops::{Update, UpdateCluster},
    },
    job::Job,
    manifests::{Clusters, Extent, Key, Set, Stored},
    render::{self, Console},
};

pub async fn run(
    Update::Cluster(mut arguments): Update,
    global: &Global,
    console: &Console,
) -> Result<()> {
    console.document(render::json::no_plan());
    let name = cluster_name(arguments.name.cluster.as_deref(), global)?;
    let stored = Clusters::open(global).await?.get(&name).await?;
    let set = Set::read(stored.files(), Extent::Whole, console)?;
    let targets = targets(&arguments, &stored, &set)?;
    arguments.route.exports = arguments.create_kube_config || arguments.entry.is_asked_for();
    let UpdateCluster { entry, route, yes, .. } = &arguments;
    let exporter = (route.exports)
        .then(|| Exporter::new(entry, route.api_server.as_deref(), global))
        .transpose()?;
    let deployment = stored.deployment.clone();
    let job = Job::of_cluster_by(stored, set, options(targets, global), route, global).await?;
    update(job, &arguments.allowances.consent(), yes.yes, console).await?;
    if let Some(exporter) = exporter.filter(|_| yes.yes) {
        console.add_to_document("context", exporter.export(&deployment, &name, console).await??);
    }
    Ok(())
}

pub fn options(targets: Vec<Address>, global: &Global) -> Options {
    Options { targets, ..Reach::default().options(Mode::Apply, global) }
}

/// Everything that belongs to one group alone is at or under this address.
pub fn group_address(name: &str) -> Address {
    Address::new(format!("group[{name:?}]"))
}

pub async fn update(job: Job, consent: &Consent, yes: bool, console: &Console) -> Result<()> {
    if yes {
        return job.apply(consent, true, console).await;
    }
    if job.preview(consent, console).await?.is_pending {
        console
            .inform("Nothing in the cloud was changed. `moorage update cluster --yes` does that.");
    }
    Ok(())
}

fn targets(arguments: &UpdateCluster, stored: &Stored, set: &Set) -> Result<Vec<Address>> {
    let mut names: Vec<&str> = arguments.instance_group.iter().map(String::as_str).collect();
    for name in &names {
        stored.document(&Key::new(Kind::InstanceGroup, name))?;
    }
    let roles: Vec<_> = arguments.instance_group_roles.iter().map(|&role| role.into()).collect();
    let groups = set.manifests.groups.iter().filter(|group| roles.contains(&*group.role));
    names.extend(groups.map(|group| group.name.as_str()));
    // No targets would mean everything.
    if names.is_empty() && !roles.is_empty() {
        let message = format!("no group of {} has one of --instance-group-roles", stored.name);
        return Err(Problem::new(message).into());
    }
    Ok(names.into_iter().map(group_address).collect())
}
