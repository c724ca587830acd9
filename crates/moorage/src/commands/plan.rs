//! `moorage plan`.

use crate::{
    Exit, Result,
    arguments::{Global, Plan},
    input::Subject,
    job::{Job, Preview},
    render::{self, Console},
    saved_plan::{Contents, SavedPlan},
};

pub async fn run(arguments: Plan, global: &Global, console: &Console) -> Result<Exit> {
    console.document(render::json::no_plan());
    let Plan { folder, out, detailed_exitcode, planning, intent } = arguments;
    let subject = Subject::find(&folder, global, console)?;
    let options = planning.options(&intent, global);
    let job = Job::open(subject, &planning.variables, options, global, console).await?;
    let Preview { is_pending, basis, plan } =
        job.preview(&intent.allowances.consent(), console).await?;

    if let Some(path) = &out {
        let (sources, drains) = (job.input.sources(), job.drains());
        let contents = Contents { sources, options: job.options, basis, drains };
        SavedPlan::seal(&job.deployment, &plan, &contents).await?.write(path)?;
        console.inform(&format!("Saved. To carry it out: moorage apply {}", path.display()));
    }
    Ok(if detailed_exitcode && is_pending { Exit::ChangesPending } else { Exit::Done })
}
