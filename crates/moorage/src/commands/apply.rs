//! `moorage apply` and `moorage destroy`, which is an apply that desires nothing.

use moorage_core::{Mode, Options, Problem};
use moorage_engine::Realm;
use moorage_manifest::File;
use moorage_store::Location;
use moorage_terraform::Backend;

use crate::{
    Result,
    arguments::{Apply, Folder, Global},
    deployment::{Deployment, realm},
    folder,
    home::{Section, given_state},
    input::Subject,
    job::Job,
    manifests::{Extent, Stored},
    render::{self, Console},
    saved_plan::{Contents, SavedPlan},
};

pub async fn run(arguments: Apply, global: &Global, console: &Console) -> Result<()> {
    console.document(render::json::no_plan());
    let Apply { path, yes, planning, intent } = arguments;
    let options = planning.options(&intent, global);
    let job = match Subject::find(&Folder { path }, global, console)? {
        Subject::SavedPlan(file) if options.mode == Mode::Apply => {
            let own = Options { cloud_only: false, ..options };
            if own != Options::default() || !planning.variables.0.is_empty() {
                let problem = Problem::new("a saved plan has its own variables and targets");
                return Err(problem.hint("give those flags to `moorage plan`").into());
            }
            from_saved_plan(&file, global, console).await?
        }
        subject => Job::open(subject, &planning.variables, options, global, console).await?,
    };
    job.apply(&intent.allowances.consent(), yes, console).await
}

async fn from_saved_plan(file: &File, global: &Global, console: &Console) -> Result<Job> {
    let saved = SavedPlan::parse(&file.name, &file.bytes)?;
    let mut home = saved.home.clone();
    if let Some(state) = given_state(global)? {
        home.root.state = state;
    } else if let (Location::Gcs(_), Section::Workspace(_)) = (&home.root.state, &home.section)
        && let Ok(Backend::Gcs { credentials, .. }) = folder::backend_of(&home.root.folder, console)
    {
        // They are sealed in the plan too, but it takes them to fetch the key.
        home.root.credentials = credentials;
    }
    if saved.realm != realm(global)? {
        let (made_for, hint) = match saved.realm {
            Realm::Sandbox => ("a sandbox", "add --sandbox, as when it was made"),
            Realm::Cloud => ("a real cloud", "leave out --sandbox"),
        };
        return Err(Problem::new(format!("{} was made for {made_for}", file.name))
            .hint(hint)
            .into());
    }
    let deployment = Deployment::open(global, home.clone()).await?;
    let Contents { sources, options, basis, drains } = saved.unseal(&deployment.store).await?;
    if global.cloud_only && !options.cloud_only {
        let problem = Problem::new(format!("{} was made without --cloud-only", file.name));
        return Err(problem.hint("give that flag to `moorage plan`").into());
    }
    let input = sources.read(&home, Extent::for_mode(options.mode), console)?;
    let stored = match input.manifests() {
        Some(set) => Some(Stored::read(deployment.clone(), set.name()).await?),
        None => None,
    };
    Ok(Job::new(input, deployment, stored, options, global).await?.resuming(basis, drains))
}
