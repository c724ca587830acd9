//! `moorage apply` and `moorage destroy`, which is an apply that desires nothing.

use std::path::Path;

use moorage_core::{Consent, Mode, Options, Problem};
use moorage_engine::{Journal, Realm};
use moorage_hcl::Files;
use moorage_store::Location;
use moorage_terraform::{Backend, Terraform};
use tokio_util::sync::CancellationToken;

use crate::{
    Result,
    arguments::{Apply, Global},
    commands::plan::read_folder,
    deployment::{Deployment, Home},
    folder, interrupt,
    render::{self, Console, Progress},
    saved_plan::{Basis, Contents, SavedPlan},
};

struct Job {
    terraform: Terraform,
    deployment: Deployment,
    options: Options,
    /// Of a saved plan.
    basis: Option<Basis>,
}

pub async fn run(arguments: Apply, global: &Global, console: &Console) -> Result<()> {
    console.document(render::json::no_plan());
    let options = arguments.planning.options(&arguments.intent, global);
    let job = if arguments.path.is_file() && options.mode == Mode::Apply {
        if options != Options::default() || !arguments.planning.variables.0.is_empty() {
            let problem = Problem::new("a saved plan has its own variables and targets");
            return Err(problem.hint("give those flags to `moorage plan`").into());
        }
        from_saved_plan(&arguments.path, global, console).await?
    } else {
        let (terraform, home) =
            read_folder(&arguments.path, &arguments.planning.variables, global, console)?;
        Job { terraform, deployment: Deployment::open(global, &home).await?, options, basis: None }
    };

    let stop = interrupt::watch()?;
    let operation = match job.options.mode {
        Mode::Apply => "apply",
        Mode::Destroy => "destroy",
        Mode::Sweep => "sweep",
    };
    let lock = Journal::open(&job.deployment.store, Some(job.deployment.realm), operation);
    let journal = stop.run_until_cancelled(lock).await.ok_or_else(interrupt::problem)??;
    let result =
        job.carry_out(&journal, &arguments.intent.consent(), arguments.yes, &stop, console).await;
    // The work is done or not whatever becomes of the lock, which lapses by itself.
    console.warn(journal.close().await.err().as_slice());
    result
}

async fn from_saved_plan(path: &Path, global: &Global, console: &Console) -> Result<Job> {
    let saved = SavedPlan::read(path)?;
    let mut home = saved.home.clone();
    if global.state.is_some() {
        home.state = Home::of_folder(global, &home.folder, console)?.state;
    } else if matches!(home.state, Location::Gcs(_))
        && let Ok(Backend::Gcs { credentials, .. }) = folder::backend_of(&home.folder, console)
    {
        // They are sealed in the plan too, but it takes them to fetch the key.
        home.credentials = credentials;
    }
    if saved.realm != Deployment::realm(global)? {
        let (made_for, hint) = match saved.realm {
            Realm::Sandbox => ("a sandbox", "add --sandbox, as when it was made"),
            Realm::Cloud => ("a real cloud", "leave out --sandbox"),
        };
        return Err(Problem::new(format!("{} was made for {made_for}", path.display()))
            .hint(hint)
            .into());
    }
    let deployment = Deployment::open(global, &home).await?;
    let Contents { files, variables, options, basis } = saved.unseal(&deployment.store).await?;
    let configuration = folder::load(Files::from_snapshot(files), console)?;
    let mut environment = folder::environment(&home.folder);
    environment.workspace = home.workspace;
    let terraform = Terraform::new(configuration, variables, environment);
    Ok(Job { terraform, deployment, options, basis: Some(basis) })
}

impl Job {
    async fn carry_out(
        &self,
        journal: &Journal,
        consent: &Consent,
        yes: bool,
        stop: &CancellationToken,
        console: &Console,
    ) -> Result<()> {
        let state = journal.state().clone();
        self.basis.iter().try_for_each(|basis| basis.check_state(&state))?;
        let connectors = self.deployment.connectors();
        let survey = self
            .deployment
            .engine(&connectors, &self.terraform)
            .survey(&state.ledger, &self.options);
        let survey = stop.run_until_cancelled(survey).await.ok_or_else(interrupt::problem)??;
        let plan = &survey.plan;
        self.basis.iter().try_for_each(|basis| basis.check_plan(&state, plan))?;

        console.warn(&survey.evaluation.warnings);
        let outputs = survey.changed_outputs(&state.outputs);
        let shown = render::plan::plan(plan, &outputs, consent);
        console.say(&shown);
        console.document(render::json::plan(plan, &[], &console.warnings()));
        let approved = plan.approve(consent)?;
        if !(yes || plan.changes.is_empty() && outputs.is_empty()) {
            stop.run_until_cancelled(console.confirm(&shown))
                .await
                .ok_or_else(interrupt::problem)??;
        }

        let progress = Progress::start();
        let outcome = survey.execute(approved, journal, &|event| progress.show(event), stop).await;
        let elapsed = progress.finish();
        let outputs = journal.state().outputs.clone();
        let warnings = [console.warnings(), outcome.warnings.clone()].concat();
        let mut document = render::json::outcome(plan, &outcome, &warnings);
        document["outputs"] = render::json::outputs(&outputs, false);
        console.document(document);
        console.say(&render::plan::outcome(plan, &outcome, elapsed));
        if !outcome.errors.is_empty() {
            return Err(outcome.errors);
        }
        if !outputs.is_empty() {
            console.say(&format!("\n{}", render::plan::outputs(&outputs, false)));
        }
        Ok(())
    }
}
