//! `moorage plan`. It only reads, so it takes no lock.

use std::path::Path;

use moorage_core::Problem;
use moorage_terraform::{Backend, Terraform};

use crate::{
    Exit, Result,
    arguments::{self, Global, Variables},
    deployment::{Deployment, Home},
    folder, interrupt,
    render::{self, Console},
    saved_plan::{Basis, Contents, SavedPlan},
};

pub async fn run(arguments: arguments::Plan, global: &Global, console: &Console) -> Result<Exit> {
    console.document(render::json::no_plan());
    let (terraform, home) =
        read_folder(&arguments.folder.path, &arguments.planning.variables, global, console)?;
    let options = arguments.planning.options(&arguments.intent, global);
    let deployment @ Deployment { store, realm, .. } = &Deployment::open(global, &home).await?;
    let state = deployment.read_state().await?;

    let connectors = deployment.connectors();
    let survey = deployment.engine(&connectors, &terraform).survey(&state.ledger, &options);
    // Dropping the survey ends the programs that its data sources started.
    let survey =
        interrupt::watch()?.run_until_cancelled(survey).await.ok_or_else(interrupt::problem)??;
    let plan = &survey.plan;
    console.warn(&survey.evaluation.warnings);
    let outputs = survey.changed_outputs(&state.outputs);
    console.say(&render::plan::plan(plan, &outputs, &arguments.intent.consent()));
    console.document(render::json::plan(plan, &plan.changes, &console.warnings()));

    if let Some(path) = &arguments.out {
        let contents = Contents::new(&terraform, options, Basis::of(&state, plan));
        SavedPlan::seal(store, home, *realm, plan, &contents).await?.write(path)?;
        console.inform(&format!("Saved. To carry it out: moorage apply {}", path.display()));
    }
    let is_pending =
        arguments.detailed_exitcode && !(plan.changes.is_empty() && outputs.is_empty());
    Ok(if is_pending { Exit::ChangesPending } else { Exit::Done })
}

pub fn read_folder(
    folder: &Path,
    given: &Variables,
    global: &Global,
    console: &Console,
) -> Result<(Terraform, Home)> {
    let configuration = folder::load_folder(folder, global, console)?;
    let home = Home::find(global, folder, || Backend::of(configuration.backend()))?;
    let variables = folder::variables(&configuration, folder, &given.0, console)?;
    let terraform = Terraform::new(configuration, variables, folder::environment(&home.folder));
    terraform.check()?;
    if global.cloud_only {
        let message = "--cloud-only: no cluster's API is contacted, and objects inside clusters are left alone";
        console.warn(&[Problem::new(message)]);
    }
    Ok((terraform, home))
}
