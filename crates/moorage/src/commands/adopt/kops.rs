//! `moorage adopt`, from kOps's state store or from manifests.

use moorage_adopt::{
    Standing,
    kops::{KopsStore, Origin, Takeover},
};
use moorage_core::{Ledger, Problem};
use moorage_kops::{
    adopted::{ADDONS, Terms, differences},
    installed_addons,
};
use moorage_manifest::File;

use super::{owner::as_owned_by, with_state};
use crate::{
    Result, admin,
    arguments::{Global, adopt::Adopt},
    deployment::{Clouds, Deployment},
    home::{Home, Section},
    input::Subject,
    manifests::{self, Clusters, Extent, Set, Stored},
    render::{self, Console},
};

pub async fn run(
    subject: Subject,
    arguments: &Adopt,
    global: &Global,
    console: &Console,
) -> Result<()> {
    let Home { root, section } = subject.home(global, console)?;
    let (Section::Cluster(name) | Section::Workspace(name)) = section;
    let clusters = Clusters::at(global, root).await?;
    let mut stored = clusters.read(&name).await?;
    let store = KopsStore::of(&clusters.venue.store, &name);
    let in_store = store.manifests().await?;
    let set = manifests(&subject, arguments, &stored, in_store.as_deref(), global, console).await?;
    let deployment = stored.deployment.clone();
    let clouds = deployment.clouds().await?;

    with_state(&deployment, "adopt", arguments.yes, console, async |mut state, journal| {
        if let Some(owner) = &arguments.owner {
            state.ledger = as_owned_by(owner, state.ledger, &deployment.store)?;
        }
        let store = in_store.is_some().then_some(&store);
        let origin = Origin { manifests: &set.manifests, files: &set.files, store };
        let mut takeover =
            Takeover::of_cloud(state, origin, &clouds.connectors(), arguments.include()).await?;
        let unseen = look_inside(&mut takeover, &deployment, &clouds, set.name(), global).await?;
        let (entries, warnings) = takeover.report()?;
        console.warn(&[warnings, Vec::from_iter(unseen)].concat());
        console.say(&render::adoption::plan(&entries));
        console.add_to_document("resources", render::adoption::json(&entries));
        console.add_to_document("warnings", render::json::problems(&console.warnings()));

        let count = entries.iter().filter(|entry| entry.standing == Standing::Adopt).count();
        let Some(journal) = journal else {
            if count > 0 || !stored.exists() {
                console.say("Nothing was changed. Add --yes to carry out this plan.\n");
            }
            return Ok(());
        };
        *journal.state() = takeover.state();
        journal.commit().await?;
        // After the ledger: manifests without it would ask for a new cluster.
        stored.save(&set, manifests::Standing::Applied).await?;
        console.add_to_document("owner", serde_json::json!(journal.state().ledger.owner));
        console.add_to_document("done", true.into());
        console.say(&format!(
            "Done: {count} recorded, and nothing changed in the cloud or in kOps's store.\n\
             The machines still boot from that store, so keep it; but run no `kops update` or \
             `kops delete` until you `moorage release`.\n"
        ));
        Ok(())
    })
    .await
}

/// Whether `subject` is a cluster that kOps has in the store.
pub async fn has(subject: &Subject, global: &Global, console: &Console) -> Result<bool> {
    if !matches!(subject, Subject::Manifests { .. } | Subject::Stored(_)) {
        return Ok(false);
    }
    let Home { root, section } = subject.home(global, console)?;
    let Section::Cluster(name) = section else { return Ok(false) };
    Ok(Clusters::at(global, root).await?.read(&name).await?.is_known_to_kops().await)
}

/// Those in the files, or else those of an earlier adoption, or else kOps's own.
async fn manifests(
    subject: &Subject,
    arguments: &Adopt,
    stored: &Stored,
    in_store: Option<&[File]>,
    global: &Global,
    console: &Console,
) -> Result<Set> {
    let ledger = stored.deployment.read_state().await?.ledger;
    let is_adopted = Terms::of(&ledger.records).is_some();
    let is_named = matches!(subject, Subject::Stored(_));
    match in_store {
        Some(files)
            if is_named && !(is_adopted && stored.exists()) && arguments.variables.0.is_empty() =>
        {
            let set = Set::read(files.to_vec(), Extent::Whole, console).map_err(with_way_out)?;
            manifests::check_name(set.name(), global).map(|()| set)
        }
        None if is_named && !stored.exists() => {
            let (name, store) = (&stored.name, &stored.deployment.venue.store);
            Err(Problem::new(format!("kOps has no cluster {name} in {store}"))
                .hint("--state or KOPS_STATE_STORE names kOps's store; a manifest can be given instead")
                .into())
        }
        _ => {
            let read = subject.read_manifests(&arguments.variables, Extent::Whole, global, console);
            let (set, _) = read.await?;
            let theirs = in_store.filter(|_| !is_adopted);
            console.warn(theirs.and_then(|theirs| unlike_the_store(&set, theirs)).as_slice());
            Ok(set)
        }
    }
}

fn with_way_out(mut faults: Vec<Problem>) -> Vec<Problem> {
    faults.push(Problem::new("the manifests in kOps's store cannot be adopted as they are").hint(
        "write them to a file with `kops get all -o yaml`, amend that, and `moorage adopt FILE`",
    ));
    faults
}

fn unlike_the_store(set: &Set, in_store: &[File]) -> Option<Problem> {
    let mut differences = differences(&set.files, in_store);
    // `kops get all` prints none.
    differences.retain(|difference| !difference.contains("sshcredential/"));
    (!differences.is_empty()).then(|| {
        Problem::new(format!("kOps's store differs from these files in {}", differences.join(", ")))
            .hint("the files are taken to describe the cluster as it is; the next update applies their sizes and access lists, and removes any addon that they have off or leave out, even if it is on in the store")
    })
}

/// Returns a warning if the addons are left unseen.
async fn look_inside(
    takeover: &mut Takeover<'_>,
    deployment: &Deployment,
    clouds: &Clouds,
    name: &str,
    global: &Global,
) -> Result<Option<Problem>> {
    let why = if global.cloud_only {
        "--cloud-only is given".to_owned()
    } else {
        let (state, route) = (takeover.state(), admin::Route::default());
        let unwritten = async { Ok(state.clone()) };
        let looked = match admin::connection_in(unwritten, deployment, name, &route, global).await?
        {
            Ok(settings) => takeover.look_inside(&clouds.connectors(), &settings).await,
            Err(why) => Err(why),
        };
        let Err(why) = looked else { return Ok(None) };
        why.message
    };
    let hint = "to turn one off, first run this again where the cluster's API can be reached";
    Ok(Some(Problem::new(format!("addons are not looked for: {why}")).hint(hint)))
}

/// What one who goes back to kOps should know. `None` unless the cluster was adopted from it.
pub fn parting_words(ledger: &Ledger, set: &Set) -> Option<Vec<Problem>> {
    let terms = Terms::of(&ledger.records)?;
    let edits = differences(&terms.manifests, &set.files);
    let edits = (!edits.is_empty()).then(|| {
        Problem::new(format!("kOps does not know of the edits to {}", edits.join(", ")))
            .hint("make them with `kops edit` too, or its next update undoes them")
    });
    let installed = installed_addons(ledger.records.iter().map(|(at, it)| (at, &it.applied)));
    let removed = ADDONS
        .iter()
        .filter(|addon| terms.addons.contains(addon.name) && !installed.contains_key(addon.name));
    let removed = removed.map(|addon| {
        Problem::new(format!("{} was removed, but kOps takes it for installed", addon.name)).hint(format!(
            "before kOps is to install it again: kubectl annotate namespace kube-system addons.k8s.io/{}-",
            addon.kops_name
        ))
    });
    Some(edits.into_iter().chain(removed).collect())
}
