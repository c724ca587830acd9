//! `moorage adopt`, and its undoing.

mod kops;
mod owner;
pub mod release;
mod terraform;

use moorage_adopt::{Adopted, Adoption, Standing};
use moorage_core::Problem;
use moorage_engine::{Journal, State};
use serde_json::json;

use crate::{
    Result,
    arguments::{Global, adopt::Adopt},
    deployment::Deployment,
    input::Subject,
    interrupt,
    render::{self, Console},
};

pub async fn run(arguments: &Adopt, global: &Global, console: &Console) -> Result<()> {
    console.document(json!({"format_version": 1, "resources": [], "warnings": [], "done": false}));
    match (Subject::find(&arguments.folder, global, console)?, &arguments.owner) {
        // What was adopted from kOps has no stamps, and is found as it was the first time.
        (subject, Some(_)) if kops::has(&subject, global, console).await? => {
            kops::run(subject, arguments, global, console).await
        }
        (subject, Some(owner)) => owner::run(subject, owner, arguments, global, console).await,
        (subject @ (Subject::Manifests { .. } | Subject::Stored(_)), None) => {
            kops::run(subject, arguments, global, console).await
        }
        (subject, None) => terraform::run(subject, arguments, global, console).await,
    }
}

/// Runs `work` on the state: with `yes` under its lock and with its journal, or else only reading.
async fn with_state(
    deployment: &Deployment,
    operation: &str,
    yes: bool,
    console: &Console,
    work: impl AsyncFnOnce(State, Option<&Journal>) -> Result<()>,
) -> Result<()> {
    let stop = interrupt::watch()?;
    if !yes {
        let work = stop.run_until_cancelled(work(deployment.read_state().await?, None));
        return work.await.ok_or_else(interrupt::problem)?;
    }
    let lock = Journal::open(&deployment.store, Some(deployment.venue.realm), operation);
    let journal = stop.run_until_cancelled(lock).await.ok_or_else(interrupt::problem)??;
    let state = journal.state().clone();
    let result = stop.run_until_cancelled(work(state, Some(&journal))).await;
    // The work is done or not whatever becomes of the lock, which lapses by itself.
    console.warn(journal.close().await.err().as_slice());
    result.unwrap_or_else(|| {
        Err(Problem::new("interrupted").hint("run the same command to finish").into())
    })
}

fn show(adoption: &Adoption, console: &Console) {
    console.warn(&adoption.warnings);
    console.say(&render::adoption::plan(&adoption.entries));
    console.add_to_document("resources", render::adoption::json(&adoption.entries));
    console.add_to_document("warnings", render::json::problems(&console.warnings()));
}

/// Carries out an adoption that has been shown, if there is a journal to do it in.
async fn conclude(
    adoption: Adoption<'_>,
    journal: Option<&Journal>,
    console: &Console,
) -> Result<()> {
    let count = |standings: &[Standing]| {
        adoption.entries.iter().filter(|entry| standings.contains(&entry.standing)).count()
    };
    let recorded = count(&[Standing::Adopt, Standing::Share]);
    let in_the_way = count(&[Standing::Likely, Standing::Foreign]);
    let Some(journal) = journal else {
        if adoption.is_pending() {
            console.say("Nothing was changed. Add --yes to carry out this plan.\n");
        }
        return Ok(());
    };
    let Adopted { stamped, warnings, errors } = adoption.carry_out(journal).await?;
    console.warn(&warnings);
    console.add_to_document("warnings", render::json::problems(&console.warnings()));
    console.add_to_document("owner", json!(journal.state().ledger.owner));
    console.add_to_document("done", errors.is_empty().into());
    if !errors.is_empty() {
        let rest = Problem::new("what the plan adopts is on record, and the rest is unfinished");
        return Err([errors, vec![rest.hint("run the same command to finish")]].concat());
    }
    let next = match in_the_way {
        0 => "`moorage plan` shows what an apply would change".to_owned(),
        _ => format!("Decide on the {in_the_way} left out before an apply"),
    };
    console.say(&format!("Done: {recorded} recorded, {} stamped. {next}.\n", stamped.len()));
    Ok(())
}
