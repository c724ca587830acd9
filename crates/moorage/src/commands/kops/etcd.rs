//! `moorage get backups` and `moorage restore etcd`. Both need only the store.

use std::time::Duration;

use moorage_blueprint::layout;
use moorage_core::{Json, Problem};
use moorage_etcd::{Archive, Backup, Progress, Restore};
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::cluster_name;
use crate::{
    Result,
    arguments::{Global, etcd::RestoreEtcd, kops::Format},
    deployment::failure,
    manifests::{Clusters, Extent, Set},
    render::{Console, table::table},
};

const POLL: Duration = Duration::from_secs(1);

/// A deleted cluster's backups are listed too.
pub async fn list(
    name: Option<&str>,
    format: Format,
    global: &Global,
    console: &Console,
) -> Result<()> {
    let name = cluster_name(name, global)?;
    let clusters = Clusters::open(global).await?;
    let stored = clusters.read(&name).await?;
    let uid = moorage_kops::uid(&stored.deployment.read_state().await?.ledger).unwrap_or_default();
    let shelf = stored.deployment.store.child(layout::BACKUPS);
    let mut all = Vec::new();
    for etcd in shelf.children().await.map_err(failure)? {
        let backups = Archive::new(&shelf, &etcd, &uid).list().await.map_err(failure)?;
        all.extend(backups.into_iter().map(|backup| (etcd.clone(), backup)));
    }
    if all.is_empty() && !stored.exists() {
        return Err(clusters.missing(&stored).await.into());
    }

    let described: Vec<_> = all.iter().map(|(etcd, backup)| describe(etcd, backup)).collect();
    let document = json!({"format_version": 1, "backups": described});
    let row = |(etcd, backup): &(String, Backup)| {
        let origin = if backup.is_own { "this" } else { "earlier" };
        [backup.name.clone(), etcd.clone(), backup.size.to_string(), origin.to_owned()]
    };
    console.say(&match format {
        Format::Table => table(["NAME", "ETCD", "BYTES", "CLUSTER"], all.iter().map(row)),
        Format::Json => format!("{document:#}\n"),
        Format::Yaml => serde_saphyr::to_string(&document).map_err(failure)?,
    });
    console.document(document);
    Ok(())
}

pub async fn restore(arguments: RestoreEtcd, global: &Global, console: &Console) -> Result<()> {
    let (name, etcd) = (cluster_name(None, global)?, &arguments.etcd_cluster);
    let patience = Duration::try_from(arguments.wait)
        .map_err(|_| Problem::new("--wait cannot be negative"))?;
    let stored = Clusters::open(global).await?.get(&name).await?;
    let manifests = Set::read(stored.files(), Extent::Whole, console)?.manifests;
    let known: Vec<_> = manifests.cluster.etcd_clusters.iter().map(|it| it.name.as_str()).collect();
    if !known.contains(&etcd.as_str()) {
        let problem = Problem::new(format!("{name} has no etcd cluster {etcd}"));
        return Err(problem.hint(format!("it has {}", known.join(", "))).into());
    }
    let ledger = stored.deployment.read_state().await?.ledger;
    moorage_kops::adopted::refuse(&ledger, "restore etcd")?;
    let uid = moorage_kops::uid(&ledger).ok_or_else(|| {
        Problem::new(format!("{name} has no etcd that moorage runs"))
            .hint("`moorage update cluster --yes` makes a cluster that is only stored")
    })?;
    let store = &stored.deployment.store;
    let backup = find(&Archive::new(&store.child(layout::BACKUPS), etcd, &uid), &arguments).await?;
    if !backup.is_own {
        let message = format!("an earlier cluster took {}, with other keys and nodes", backup.name);
        console.warn(&[Problem::new(message)]);
    }

    let report = |status: &str| {
        let backup = describe(etcd, &backup);
        console.document(json!({"format_version": 1, "backup": backup, "status": status}));
    };
    report("planned");
    console.say(&format!(
        "The etcd cluster {etcd} of {name} goes back to {}. All that was written since is lost.\n",
        backup.taken
    ));
    if !arguments.yes.yes {
        console.inform("Nothing was changed. --yes does it.");
        return Ok(());
    }
    let charters = store.below(&layout::etcd(&uid));
    let restore = Restore::order(&charters, etcd, &backup).await.map_err(failure)?;
    report("ordered");
    if patience.is_zero() {
        console.say("The order is given. The members carry it out by themselves.\n");
    } else {
        wait(&restore, patience, console).await?;
        report("restored");
        console.say("Restored.\n");
    }
    let others: Vec<_> = known.into_iter().filter(|other| other != etcd).collect();
    if !others.is_empty() {
        let others = others.join(", ");
        console.inform(&format!(
            "If the disks were lost, restore these too, by --etcd-cluster: {others}."
        ));
    }
    console.inform(&format!(
        "Then replace the machines, which know of newer objects:\n  \
         moorage rolling-update cluster {name} --force --cloudonly --control-plane-interval 10m --yes"
    ));
    Ok(())
}

async fn find(archive: &Archive, arguments: &RestoreEtcd) -> Result<Backup> {
    let backups = archive.list().await.map_err(failure)?;
    let backup = backups.into_iter().find(|backup| backup.name == arguments.backup);
    backup.ok_or_else(|| {
        Problem::new(format!("there is no backup {} in {archive}", arguments.backup))
            .hint("`moorage get backups` lists them")
            .into()
    })
}

async fn wait(restore: &Restore, patience: Duration, console: &Console) -> Result<()> {
    let (start, mut told) = (Instant::now(), Progress::Ordered);
    loop {
        let progress = restore.progress().await.map_err(failure)?;
        let problem = match &progress {
            Progress::Done => return Ok(()),
            Progress::Failed { cause } => Problem::new(format!("the restore failed: {cause}"))
                .hint("etcd is as it was; try another backup"),
            Progress::Superseded => Problem::new("another restore was ordered in this one's place"),
            _ if start.elapsed() >= patience => {
                Problem::new("the restore has not ended, and the order stands").hint(
                    "read the journal of etcd's unit on the control plane; \
                     the same command waits again",
                )
            }
            Progress::Ordered | Progress::Claimed { .. } => {
                if let Progress::Claimed { member } = &progress
                    && progress != told
                {
                    console.inform(&format!("The member {member} is unpacking the backup."));
                }
                told = progress;
                sleep(POLL).await;
                continue;
            }
        };
        return Err(problem.into());
    }
}

fn describe(etcd: &str, Backup { name, taken, size, is_own }: &Backup) -> Json {
    json!({"name": name, "etcd_cluster": etcd, "taken": taken, "bytes": size, "own": is_own})
}
