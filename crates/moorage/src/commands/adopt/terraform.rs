//! `moorage adopt`, from Terraform's state.

use moorage_adopt::{Inquiry, terraform::Witness};
use moorage_core::Problem;

use super::{conclude, show, with_state};
use crate::{
    Result,
    arguments::{Global, adopt::Adopt},
    input::Subject,
    job::cloud_only_warning,
    manifests::Extent,
    render::Console,
    terraform_state,
};

pub async fn run(
    subject: Subject,
    arguments: &Adopt,
    global: &Global,
    console: &Console,
) -> Result<()> {
    let (input, deployment, _) =
        subject.open(&arguments.variables, Extent::Whole, global, console).await?;
    let files = input.terraform().ok_or_else(|| Problem::new("these are not Terraform's files"))?;
    let theirs =
        terraform_state::of(files, &deployment.venue, global, console).await?.required()?;
    let witness = Witness::new(&theirs, files);
    console.warn(global.cloud_only.then(cloud_only_warning).as_slice());
    let clouds = deployment.clouds().await?;
    let connectors = clouds.connectors();

    with_state(&deployment, "adopt", arguments.yes, console, async |state, journal| {
        let (engine, lead) = (input.engine(&connectors), |desired: &_| witness.lead(desired));
        let inquiry = Inquiry::run(engine, &state.ledger, global.cloud_only, lead).await?;
        let warnings = witness.warnings(&inquiry);
        let mut adoption = inquiry.weigh(|found| witness.evidence(found), &arguments.include()).await?;
        adoption.warnings.extend(warnings);
        if adoption.is_pending() {
            adoption.warnings.push(
                Problem::new("Terraform's state is left as it is, so Terraform can still change or destroy all this")
                    .hint("use one tool at a time; `moorage release` hands it back"),
            );
        }
        show(&adoption, console);
        conclude(adoption, journal, console).await
    })
    .await
}
