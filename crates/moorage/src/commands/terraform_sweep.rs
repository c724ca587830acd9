//! `moorage sweep --terraform-state`, for clusters that Terraform goes on managing.
//!
//! Each run records the identities of the state's living clusters, and removes what those that it
//! recorded earlier have left. The files are not read, so they may hold anything.

use std::sync::Arc;

use moorage_adopt::terraform::{Estates, State};
use moorage_core::{Consent, Mode, Problem};
use moorage_engine::Journal;
use moorage_hcl::{Files, Variables};
use moorage_terraform::{Terraform, google_ids};

use crate::{
    Result,
    arguments::{Destroy, Global, Planning, audit::Sweep},
    deployment::{Deployment, Venue},
    folder,
    home::{Root, Section},
    input::Input,
    interrupt,
    job::Job,
    render::{self, Console},
    terraform_state,
};

pub async fn run(file: &str, arguments: Sweep, global: &Global, console: &Console) -> Result<()> {
    console.document(render::json::no_plan());
    let Sweep { destroy: Destroy { folder, yes, planning }, place } = arguments;
    let Planning { variables, target, reach } = planning;
    let is_placed = place.project.is_some() || place.region.is_some();
    if is_placed || !variables.0.is_empty() || !target.is_empty() || global.cluster_name.is_some() {
        let problem = Problem::new("a sweep with --terraform-state goes by that state alone");
        return Err(problem.hint("leave out --project, --region, --name, -var and -target").into());
    }
    let venue = Venue::open(global, Root::beside(global, folder.path())?).await?;
    let theirs = terraform_state::at(file, &venue, console).await?;
    // Apart from any deployment's ledger, and from what other states' clusters have left.
    let lineage = theirs.lineage().ok_or_else(|| {
        Problem::new(format!("Terraform's state at {} has no lineage", theirs.origin()))
            .hint("give the file that `terraform state pull` prints")
    })?;
    let deployment = Deployment::at(&venue, Section::Workspace(format!("_sweep-{lineage}")));

    let nothing = folder::load(Files::only("main.tf", ""), false, console)?;
    let input: Input =
        Terraform::new(nothing, Variables::default(), folder::environment(folder.path())).into();
    let stop = interrupt::watch()?;
    let recorded = stop.run_until_cancelled(record(&theirs, &input, &deployment, global, console));
    recorded.await.ok_or_else(interrupt::problem)??;
    let options = reach.options(Mode::Sweep, global);
    let job = Job::new(input, deployment, None, options, global).await?;
    let managed = theirs.objects().filter(|object| !object.is_data);
    let spared = managed.flat_map(|object| google_ids(&object.attributes)).collect();
    job.sparing(Arc::new(spared)).apply(&Consent::default(), yes, console).await
}

async fn record(
    theirs: &State,
    input: &Input,
    deployment: &Deployment,
    global: &Global,
    console: &Console,
) -> Result<()> {
    let clouds = deployment.clouds().await?;
    let connectors = clouds.connectors();
    let journal = Journal::open(&deployment.store, Some(deployment.venue.realm), "sweep").await?;
    let ledger = journal.state().ledger.clone();
    let write = async {
        let found =
            Estates::of(theirs, input.engine(&connectors), &ledger, global.cloud_only).await?;
        console.warn(&found.warnings);
        journal.state().ledger.estates.clone_from(&found.all);
        journal.commit().await?;
        for estate in found.living.iter().filter_map(|cluster| found.all.get(cluster)) {
            console.inform(&format!(
                "Recorded the identities of {}. Once it is deleted, the same command removes what it left.",
                estate.address
            ));
        }
        if found.all.is_empty() {
            console.warn(&[nothing_on_record(theirs)]);
        }
        Ok(())
    };
    let result = write.await;
    console.warn(journal.close().await.err().as_slice());
    result
}

fn nothing_on_record(theirs: &State) -> Problem {
    let message = format!(
        "{} has no living cluster, and none of its earlier ones is on record",
        theirs.origin()
    );
    Problem::new(message).hint(
        "run this before `terraform destroy` too; \
         `moorage audit --project PROJECT` finds what an unrecorded cluster left",
    )
}
