//! `moorage adopt --owner`, which rebuilds a lost state from the stamps.

use moorage_adopt::{Evidence, Found, Inquiry, Lead, Stamps, Standing, terraform::Witness};
use moorage_core::{Desired, Fields, Ledger, Marking, Model, Mutability, Options, Problem, Uid};
use moorage_store::Store;

use super::{conclude, show, with_state};
use crate::{
    Result,
    arguments::{Global, adopt::Adopt},
    input::Subject,
    job::Job,
    render::Console,
    terraform_state,
};

const LOST: &str = "its values existed only in the lost state";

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
        let mut ledger = as_owned_by(owner, state.ledger.clone(), &deployment.store)?;
        let (mut warnings, mut cluster_uid) = (vec![limits()], None);
        if input.manifests().is_some() {
            let (store, root) = (&deployment.store, deployment.home().location());
            cluster_uid = moorage_kops::recover_store(&mut ledger, store, &root).await?;
            warnings.extend(moorage_kops::keys(&ledger)?.is_none().then(|| keys_are_lost(store)));
        }
        let lead = |desired: &Desired| {
            let theirs = witness.as_ref().and_then(|witness| witness.lead(desired).ok());
            if input.catalogue().get(&desired.kind).is_some_and(has_values_of_its_own) {
                return theirs.ok_or_else(|| LOST.to_owned());
            }
            let uid =
                cluster_uid.as_deref().filter(|_| desired.declared.fields.contains_key("uid"));
            let pinned: Fields = uid.map(|uid| ("uid", uid.into())).into_iter().collect();
            Ok(theirs.unwrap_or(Lead { pinned, ..Lead::default() }))
        };
        let inquire = async |ledger: &Ledger| {
            Inquiry::run(input.engine(&connectors), ledger, options.cloud_only, &lead).await
        };
        let mut inquiry = inquire(&ledger).await?;
        let found = inquiry.found().iter();
        let templates =
            found.flat_map(|found| moorage_kops::templates_of(&found.desired, &found.live));
        let undeclared = inquiry.stamped_among(templates.collect()).await?;
        if !undeclared.is_empty() {
            ledger.records.extend(undeclared);
            inquiry = inquire(&ledger).await?;
        }

        let stamps = Stamps::of(&inquiry)?;
        let evidence = |found: &Found| {
            let theirs = witness.as_ref().map(|witness| witness.evidence(found));
            match (stamps.evidence(found), theirs) {
                (Evidence::Likely(_) | Evidence::Shared(_), Some(proof @ Evidence::Proof(_))) => {
                    proof
                }
                (ours, _) => ours,
            }
        };
        let mut adoption = inquiry.weigh(evidence, &arguments.include()).await?;
        for entry in &mut adoption.entries {
            if entry.standing == Standing::Ours
                && !state.ledger.records.values().any(|r| entry.id.as_ref() == Some(&r.id))
            {
                (entry.standing, entry.because) =
                    (Standing::Adopt, "its machines are made from it".into());
            }
        }
        adoption.entries.sort_by_key(|entry| entry.standing);
        let has_losses = adoption.entries.iter().any(|entry| entry.because == LOST);
        warnings.extend((has_losses && input.terraform().is_some()).then(values_are_lost));
        adoption.warnings.extend(warnings);
        show(&adoption, console);
        if let (Some(stored), Some(set), Some(_)) = (stored, input.manifests(), journal) {
            stored.save(set, *standing).await?;
        }
        conclude(adoption, journal, console).await
    })
    .await
}

/// Whether it has results that were chosen once, and are nowhere but in the ledger.
fn has_values_of_its_own(model: &dyn Model) -> bool {
    let mut rows = model.schema().rows().iter();
    model.marking() == Marking::Recorded
        && !model.is_in_cluster()
        && rows.any(|row| row.mutability == Mutability::Computed)
        && model.schema().row("uid").is_none()
}

pub(super) fn as_owned_by(owner: &Uid, ledger: Ledger, store: &Store) -> Result<Ledger> {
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
    .hint("a revision in `revisions/` has it all, if there is one; `moorage audit` finds leftovers")
}

fn values_are_lost() -> Problem {
    Problem::new(
        "the next apply makes the lost values anew, runs their provisioners, and changes or \
         replaces what uses them",
    )
    .hint("write the old values into the files first, and read that plan with care")
}

fn keys_are_lost(store: &Store) -> Problem {
    Problem::new(format!(
        "the cluster's keys are lost, since {store} has no copy: the next apply makes others, \
         which no running machine or token will trust"
    ))
    .hint("give the --state that the cluster was made with")
}
