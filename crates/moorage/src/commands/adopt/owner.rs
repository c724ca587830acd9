//! `moorage adopt --owner`, which rebuilds a lost state from the stamps.

use moorage_adopt::{Evidence, Found, Inquiry, Lead, Stamps, terraform::Witness};
use moorage_blueprint::layout;
use moorage_core::{Desired, Fields, Ledger, Marking, Options, Problem, Uid};
use moorage_pki::Keys;
use moorage_store::Store;

use super::{conclude, show, with_state};
use crate::{
    Result,
    arguments::{Global, adopt::Adopt},
    deployment::failure,
    input::Subject,
    job::Job,
    render::Console,
    terraform_state,
};

const LOST: &str = "it existed only in the lost state";

pub async fn run(
    subject: Subject,
    owner: &Uid,
    arguments: &Adopt,
    global: &Global,
    console: &Console,
) -> Result<()> {
    let options = Options { cloud_only: global.cloud_only, ..Options::default() };
    let mut job = Job::open(subject, &arguments.variables, options, global, console).await?;
    console.warn(job.restraint.as_slice());
    let clouds = job.clouds().await?;
    let connectors = clouds.connectors();
    let Job { input, deployment, options, stored, standing, .. } = &mut job;
    // What Terraform made and moorage adopted still has its random values in Terraform's state.
    let theirs = match input.terraform() {
        Some(files) => {
            terraform_state::of(files, &deployment.venue, global, console).await?.found()
        }
        None => None,
    };
    let witness =
        theirs.as_ref().zip(input.terraform()).map(|(state, files)| Witness::new(state, files));

    with_state(deployment, "adopt", arguments.yes, console, async |state, journal| {
        let mut ledger = as_owned_by(owner, state.ledger, &deployment.store)?;
        let mut warnings = vec![limits()];
        let cluster_uid = match input.manifests() {
            Some(_) => recover_keys(&mut ledger, &deployment.store, &mut warnings).await?,
            None => None,
        };
        let lead = |desired: &Desired| {
            let theirs = witness.as_ref().and_then(|witness| witness.lead(desired).ok());
            let Some(model) = input.catalogue().get(&desired.kind) else { return Ok(Lead::default()) };
            if model.marking() != Marking::Recorded || model.is_in_cluster() {
                return Ok(theirs.unwrap_or_default());
            }
            // The record that stands for a kOps cluster follows from the rest.
            if model.is_stateful(&Fields::new()) && model.schema().row("uid").is_some() {
                let pinned = cluster_uid.iter().map(|uid| ("uid", uid.as_str().into())).collect();
                return Ok(Lead { pinned, ..Lead::default() });
            }
            theirs.ok_or_else(|| LOST.to_owned())
        };
        let inquiry = Inquiry::run(input.engine(&connectors), &ledger, options.cloud_only, lead).await?;
        let stamps = Stamps::of(&inquiry)?;
        let evidence = |found: &Found| {
            let theirs = witness.as_ref().map(|witness| witness.evidence(found));
            match (stamps.evidence(found), theirs) {
                (Evidence::Likely(_) | Evidence::Shared(_), Some(proof @ Evidence::Proof(_))) => proof,
                (ours, _) => ours,
            }
        };
        let mut adoption = inquiry.weigh(evidence, &arguments.include()).await?;
        let lost = adoption.entries.iter().filter(|entry| entry.because == LOST);
        if input.terraform().is_some() && lost.count() > 0 {
            warnings.push(
                Problem::new("the next apply makes the lost values anew, runs their provisioners, and changes or replaces what uses them")
                    .hint("write the old values into the files first; read that plan with care"),
            );
        }
        adoption.warnings.extend(warnings);
        show(&adoption, console);
        if let (Some(stored), Some(set), Some(_)) = (stored, input.manifests(), journal) {
            stored.save(set, *standing).await?;
        }
        conclude(adoption, journal, console).await
    })
    .await
}

fn as_owned_by(owner: &Uid, ledger: Ledger, store: &Store) -> Result<Ledger> {
    if ledger.owner == *owner || ledger.is_empty() {
        return Ok(Ledger { owner: owner.clone(), ..ledger });
    }
    let message = format!("the state at {store} is that of another deployment, {}", ledger.owner);
    Err(Problem::new(message).hint("give the lost one a state of its own with --state").into())
}

fn limits() -> Problem {
    Problem::new(
        "only what the files declare now can be recovered: not what has been taken out of them, \
         nor the evidence for what an earlier cluster left",
    )
    .hint(
        "a revision from `revisions/` has it all, if there is one; `moorage audit` finds leftovers",
    )
}

/// Takes a kOps cluster's keys from the copy that its machines read. Returns the UID that they are
/// kept under, which is the deployment's own unless the cluster had a predecessor.
async fn recover_keys(
    ledger: &mut Ledger,
    store: &Store,
    warnings: &mut Vec<Problem>,
) -> Result<Option<String>> {
    let mut copies = Vec::new();
    for uid in store.child(layout::MACHINES).children().await.map_err(failure)? {
        let path = layout::keys(&uid);
        let (folders, name) = path.rsplit_once('/').unwrap_or_default();
        let folder = folders.split('/').fold(store.clone(), |store, segment| store.child(segment));
        copies.extend(folder.object(name).await.map_err(failure)?.map(|bytes| (uid, bytes)));
    }
    if copies.len() > 1 {
        copies.retain(|(uid, _)| uid == ledger.owner.as_str());
    }
    let copy = copies.pop();
    match (&copy, moorage_kops::keys(ledger)?) {
        (_, Some(_)) => {}
        (Some((uid, bytes)), None) => {
            let keys = Keys::from_json(bytes).map_err(|error| {
                Problem::new(format!("{store}/{} is damaged: {error}", layout::keys(uid)))
            })?;
            moorage_kops::seed_keys(ledger, &keys)?;
        }
        (None, None) => warnings.push(
            Problem::new(format!(
                "the cluster's keys are lost, since {store} has no copy: the next apply makes \
                 others, which no running machine or token will trust"
            ))
            .hint("give the --state that the cluster was made with"),
        ),
    }
    Ok(copy.map(|(uid, _)| uid))
}
