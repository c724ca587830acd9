//! `moorage validate` and `moorage init`.

use moorage_engine::{Goal, Source, World};
use moorage_hcl::{Configuration, Variables};
use moorage_terraform::{Backend, Terraform};
use serde_json::json;

use crate::{
    Result,
    arguments::{Global, Init, Validate},
    deployment::{self, Home},
    render::{self, Console},
};

/// As in Terraform, the files must be valid whatever the variables are. With `-var` or
/// `-var-file`, they are checked with the values that a plan would use.
pub fn run(Validate { folder, variables }: &Validate, console: &Console) -> Result<()> {
    console.document(json!({"format_version": 1, "valid": false, "warnings": []}));
    let configuration = deployment::load_folder(&folder.path, console)?;
    let variables = match variables.0.as_slice() {
        [] => Variables::unknown(&configuration),
        given => deployment::variables(&configuration, &folder.path, given, console)?,
    };
    check(configuration, variables, console)?;
    console.say("The files are valid.\n");
    Ok(())
}

/// There is nothing to download or set up, so this checks what Terraform's `init` would.
pub fn init(arguments: &Init, global: &Global, console: &Console) -> Result<()> {
    console.document(json!({"format_version": 1, "valid": false, "warnings": []}));
    let configuration = deployment::load_folder(&arguments.folder.path, console)?;
    if arguments.backend {
        let home = Home::find(global, &arguments.folder.path, || Backend::of(&configuration))?;
        console.say(&format!("State is kept at {}.\n", home.state.join(&home.workspace)));
    }
    let variables = Variables::unknown(&configuration);
    check(configuration, variables, console)?;
    console.say("The files are ready. Moorage needs no init: plan and apply work without it.\n");
    Ok(())
}

fn check(configuration: Configuration, variables: Variables, console: &Console) -> Result<()> {
    let terraform =
        Terraform::new(configuration, variables, deployment::environment().undetermined());
    let evaluation = terraform.evaluate(&World::default(), Goal::Everything);
    console.warn(&evaluation.warnings);
    let (valid, warnings) =
        (evaluation.errors.is_empty(), render::json::problems(&console.warnings()));
    console.document(json!({"format_version": 1, "valid": valid, "warnings": warnings}));
    if valid { Ok(()) } else { Err(evaluation.errors) }
}
