//! `moorage plan`. It only reads, so it takes no lock.

use std::path::Path;

use moorage_engine::{Engine, State};
use moorage_terraform::{Backend, Terraform, catalogue};

use crate::{
    Exit, Result,
    arguments::{self, Global, Planning},
    deployment::{self, Deployment, Home},
    render::{self, Console},
    saved_plan::{Basis, Contents, SavedPlan},
};

pub async fn run(arguments: arguments::Plan, global: &Global, console: &Console) -> Result<Exit> {
    console.document(render::json::no_plan());
    let (terraform, home) =
        read_folder(&arguments.folder.path, &arguments.planning, global, console)?;
    let options = arguments.planning.options(&arguments.intent);
    let Deployment { store, google, realm, .. } = &Deployment::open(global, &home).await?;
    let state =
        State::read(store).await?.unwrap_or_else(|| State::new(*realm)).for_realm(*realm, store)?;

    let engine = Engine { catalogue: &catalogue(), connector: google, source: &terraform };
    let survey = engine.survey(&state.ledger, &options).await?;
    let plan = &survey.plan;
    console.warn(&survey.evaluation.warnings);
    console.say(&render::plan::plan(plan, &arguments.intent.consent()));
    console.document(render::json::plan(plan, &plan.changes, &console.warnings()));

    if let Some(path) = &arguments.out {
        let contents = Contents::new(&terraform, options, Basis::of(&state, plan));
        SavedPlan::seal(store, home, *realm, plan, &contents).await?.write(path)?;
        console.inform(&format!("Saved. To carry it out: moorage apply {}", path.display()));
    }
    let is_pending = arguments.detailed_exitcode && !plan.changes.is_empty();
    Ok(if is_pending { Exit::ChangesPending } else { Exit::Done })
}

pub fn read_folder(
    folder: &Path,
    planning: &Planning,
    global: &Global,
    console: &Console,
) -> Result<(Terraform, Home)> {
    let configuration = deployment::load_folder(folder, console)?;
    let home = Home::find(global, folder, || Backend::of(&configuration))?;
    let variables = deployment::variables(&configuration, folder, &planning.variables.0, console)?;
    let terraform = Terraform::new(configuration, variables, deployment::environment());
    terraform.check()?;
    Ok((terraform, home))
}
