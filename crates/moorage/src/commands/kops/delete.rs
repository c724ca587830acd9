//! `moorage delete`.

use std::path::PathBuf;

use moorage_core::{Address, Consent, Ledger, Mode, Problem, Record};
use moorage_manifest::{Kind, Manifests};

use super::{
    cluster_name, put,
    update::{group_address, options},
};
use crate::{
    Result,
    arguments::{
        Global, Reach,
        kops::{Delete, Deletion},
    },
    job::Job,
    manifests::{self, Clusters, Extent, Key, Set, Standing, Stored},
    render::{self, Console},
};

const PREVIEW: &str = "Nothing was deleted. Add --yes to go ahead.";

pub async fn run(
    Delete { filename, yes, what }: Delete,
    global: &Global,
    console: &Console,
) -> Result<()> {
    console.document(render::json::no_plan());
    let stored = async |positional: Option<String>| {
        let name = cluster_name(positional.as_deref(), global)?;
        Clusters::open(global).await?.get(&name).await
    };
    match (what, filename.as_slice()) {
        (None, paths @ [_, ..]) => namesakes(paths, yes, global, console).await,
        (Some(Deletion::Cluster { name, unregister: true, .. }), []) => {
            unregister(stored(name.cluster).await?, yes, console).await
        }
        (Some(Deletion::Cluster { name, reach, .. }), []) => {
            cluster(&cluster_name(name.cluster.as_deref(), global)?, &reach, yes, global, console)
                .await
        }
        (Some(Deletion::Instancegroup { group, allowances }), []) => {
            let keys = [Key::new(Kind::InstanceGroup, &group)];
            parts(stored(None).await?, &keys, &allowances.consent(), yes, global, console).await
        }
        (Some(Deletion::Instance(arguments)), []) => {
            super::machines::roll::instance(&arguments, yes, global, console).await
        }
        // It has no --yes in kOps, and changes nothing in the cloud.
        (Some(Deletion::Sshpublickey(name)), []) => {
            let stored = stored(name.cluster).await?;
            let keys = stored.documents.keys().filter(|key| key.kind == Kind::SshCredential);
            let keys: Vec<_> = keys.cloned().collect();
            if keys.is_empty() {
                return Err(Problem::new(format!("{} has no SSH key", stored.name)).into());
            }
            parts(stored, &keys, &Consent::default(), true, global, console).await
        }
        _ => Err(Problem::new("give either -f or what to delete").into()),
    }
}

async fn namesakes(paths: &[PathBuf], yes: bool, global: &Global, console: &Console) -> Result<()> {
    let batches = put::by_cluster(&manifests::read_given(paths, console)?, global, console)?;
    let [(name, batch)] = &Vec::from_iter(batches)[..] else {
        let problem = Problem::new("the files have objects of more than one cluster");
        return Err(problem.hint("delete from one cluster at a time").into());
    };
    let keys: Vec<_> = batch.documents.iter().map(Key::of).collect();
    if keys.iter().any(|key| key.kind == Kind::Cluster) {
        return cluster(name, &Reach::default(), yes, global, console).await;
    }
    let stored = Clusters::open(global).await?.get(name).await?;
    parts(stored, &keys, &Consent::default(), yes, global, console).await
}

async fn cluster(
    name: &str,
    reach: &Reach,
    yes: bool,
    global: &Global,
    console: &Console,
) -> Result<()> {
    let stored = Clusters::open(global).await?.get_even_if_deleted(name).await?;
    let set = Set::read(stored.files(), Extent::Partial, console)?;
    let job = Job::of_cluster(stored, set, reach.options(Mode::Destroy, global), global).await?;
    if yes {
        return job.apply(&Consent::default(), true, console).await;
    }
    job.preview(&Consent::default(), console).await?;
    console.inform(PREVIEW);
    Ok(())
}

/// The ledger stays, so that the same manifests can take the cluster up again.
async fn unregister(mut stored: Stored, yes: bool, console: &Console) -> Result<()> {
    let count = stored.deployment.read_state().await?.ledger.records.len();
    let keys: Vec<_> = stored.documents.keys().cloned().collect();
    if yes {
        stored.clear().await?;
    }
    report(&stored.name, &keys, yes, console);
    if yes && count > 0 {
        console.say(&format!(
            "Its {count} resources stay in the cloud and in the ledger, \
             where `moorage create -f` or `moorage destroy` of its manifests finds them.\n"
        ));
    }
    Ok(())
}

/// Deletes groups and keys. The plan is targeted at the groups and what holds them.
async fn parts(
    mut stored: Stored,
    keys: &[Key],
    consent: &Consent,
    yes: bool,
    global: &Global,
    console: &Console,
) -> Result<()> {
    let ledger = stored.deployment.read_state().await?.ledger;
    let mut targets = Vec::new();
    for key in keys {
        let address = group_address(&key.name);
        // A group that is only in the ledger is one whose deletion was interrupted.
        if key.kind == Kind::InstanceGroup && ledger.records.keys().any(|a| a.is_within(&address)) {
            targets.push(address);
        } else {
            stored.document(key)?;
        }
    }
    let must_be_whole = !targets.is_empty() || Manifests::read(&stored.files()).is_ok();
    let extent = if must_be_whole { Extent::Whole } else { Extent::Partial };
    let set = Set::read(stored.files_but(|key| keys.contains(key)), extent, console);
    let set = set.map_err(|errors| {
        let keys = keys.iter().map(Key::to_string).collect::<Vec<_>>().join(", ");
        [vec![Problem::new(format!("the cluster is not valid without {keys}"))], errors].concat()
    })?;

    let name = stored.name.clone();
    if targets.is_empty() {
        if yes {
            stored.save(&set, Standing::Edited).await?;
        }
    } else {
        let holders = holders(&ledger, &targets);
        if !holders.is_empty() && keys.iter().any(|key| stored.has(key)) {
            refuse_pending_changes(&stored, &holders, &targets, global, console).await?;
        }
        targets.extend(holders);
        let roster = Address::new(moorage_kops::ROSTER);
        targets.extend(ledger.records.contains_key(&roster).then_some(roster));
        let job = Job::of_cluster(stored, set, options(targets, global), global).await?;
        match yes {
            true => job.apply(consent, true, console).await?,
            false => _ = job.preview(consent, console).await?,
        }
    }
    report(&name, keys, yes, console);
    Ok(())
}

/// What must let go of these groups first, such as a load balancer that has one for a backend.
fn holders(ledger: &Ledger, groups: &[Address]) -> Vec<Address> {
    let (inside, outside): (Vec<_>, Vec<_>) =
        ledger.records.iter().partition(|(address, _)| groups.iter().any(|g| address.is_within(g)));
    let holds = |record: &Record| inside.iter().any(|(_, held)| record.needs.contains(&held.id));
    outside.into_iter().filter(|(_, it)| holds(it)).map(|(address, _)| address.clone()).collect()
}

/// To update `holders` is to update what they need too, so none of that may be out of date.
async fn refuse_pending_changes(
    stored: &Stored,
    holders: &[Address],
    groups: &[Address],
    global: &Global,
    console: &Console,
) -> Result<()> {
    let before = Set::read(stored.files(), Extent::Whole, console)?;
    let job = Job::new(
        before.into(),
        stored.deployment.clone(),
        None,
        options(holders.into(), global),
        global,
    )
    .await?;
    let mut pending = job.plan().await?.changes.into_iter().map(|change| change.address);
    match pending.find(|address| !groups.iter().any(|group| address.is_within(group))) {
        Some(address) => {
            Err(Problem::new(format!("that would also apply a pending change to {address}"))
                .hint("nothing was changed; run `moorage update cluster` first")
                .into())
        }
        None => Ok(()),
    }
}

fn report(cluster: &str, keys: &[Key], is_done: bool, console: &Console) {
    let verb = if is_done { "Removed" } else { "To remove:" };
    keys.iter().for_each(|key| console.say(&format!("{verb} the manifest of {key}.\n")));
    let entries = keys.iter().map(|key| render::json::stored(cluster, key, "delete"));
    console.add_to_document("stored", entries.collect());
    if !is_done {
        console.inform(PREVIEW);
    }
}
