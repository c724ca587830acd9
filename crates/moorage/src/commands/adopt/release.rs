//! `moorage release`.

use moorage_adopt::{
    Mark, Release,
    terraform::{Imports, imports},
};
use moorage_core::{Options, Problem};
use serde_json::json;

use super::with_state;
use crate::{
    Result,
    arguments::{self, Global},
    input::Subject,
    job::Job,
    render::{self, Console},
    terraform_state::{self, Search},
};

pub async fn run(
    arguments: &arguments::adopt::Release,
    global: &Global,
    console: &Console,
) -> Result<()> {
    console.document(json!({"format_version": 1, "resources": [], "warnings": [], "done": false}));
    let subject = Subject::find(&arguments.folder, global, console)?;
    let options = Options { cloud_only: global.cloud_only, ..Options::default() };
    let mut job = Job::open(subject, &arguments.variables, options, global, console).await?;
    let clouds = job.clouds().await?;
    let connectors = clouds.connectors();
    let Job { input, deployment, options, stored, .. } = &mut job;
    let theirs = match input.terraform() {
        Some(files) => {
            match terraform_state::of(files, &deployment.venue, global, console).await? {
                Search::Absent(_) => None,
                search => Some(search.required()?),
            }
        }
        None => None,
    };

    with_state(deployment, "release", arguments.yes, console, async |state, journal| {
        let release =
            Release::plan(input.engine(&connectors), &state.ledger, options.cloud_only).await?;
        // What was adopted from kOps has no stamps, and goes back to it.
        let for_kops =
            input.manifests().and_then(|set| super::kops::parting_words(&state.ledger, set));
        let is_unseen = release.holdings.iter().any(|holding| holding.mark == Mark::Unseen);
        if !global.cloud_only && is_unseen && for_kops.is_none() {
            let problem = Problem::new(
                "the cluster's API cannot be reached, to take the stamps off what is in it",
            );
            return Err(problem.hint("pass --kubeconfig, or --cloud-only to leave them on").into());
        }
        console.warn(&release.warnings);
        if input.manifests().is_some() && !state.ledger.is_empty() {
            console.warn(&for_kops.unwrap_or_else(|| vec![no_successor()]));
        }
        // Before the ledger goes, since they cannot be made again without it.
        let imports = input.terraform().map(|_| imports(&release.holdings, theirs.as_ref()));
        let Imports { blocks, warnings } = imports.unwrap_or_default();
        console.warn(&warnings);
        console.say(&(render::adoption::release(&release.holdings) + &blocks));
        console.add_to_document("resources", render::adoption::release_json(&release.holdings));
        console.add_to_document("imports", blocks.trim_start().into());
        console.add_to_document("warnings", render::json::problems(&console.warnings()));

        let Some(journal) = journal else {
            if !state.ledger.is_empty() {
                console.inform("Nothing was changed. Add --yes to carry out this plan.");
            }
            return Ok(());
        };
        let unstamped = release.carry_out(journal).await?;
        if let Some(stored) = stored.as_mut().filter(|stored| stored.exists()) {
            stored.clear().await?;
        }
        console.add_to_document("done", true.into());
        console.inform(&format!(
            "Done: {} released, {} unstamped.",
            release.holdings.len(),
            unstamped.len()
        ));
        Ok(())
    })
    .await
}

fn no_successor() -> Problem {
    Problem::new("no tool takes over a cluster that moorage made from manifests, and its machines go on reading the store")
        .hint("the revision in `revisions/` is the way back; without stamps, `adopt --owner` is not")
}
