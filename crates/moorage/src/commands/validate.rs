//! `moorage validate` and `moorage init`.

use std::path::Path;

use moorage_engine::{Goal, Source, World};
use moorage_hcl::{Configuration, Variables};
use moorage_terraform::{Backend, Terraform};
use serde_json::json;

use crate::{
    Result,
    arguments::{Global, Init, Validate},
    deployment::Home,
    folder::{self, Versions},
    render::{self, Console},
};

/// As in Terraform, the files must be valid whatever the variables are. With `-var` or
/// `-var-file`, they are checked with the values that a plan would use.
pub fn run(
    Validate { folder, variables }: &Validate,
    global: &Global,
    console: &Console,
) -> Result<()> {
    console.document(json!({"format_version": 1, "valid": false, "warnings": []}));
    let configuration = folder::load_folder(&folder.path, global, console)?;
    let variables = match variables.0.as_slice() {
        [] => Variables::unknown(&configuration),
        given => folder::variables(&configuration, &folder.path, given, console)?,
    };
    check(configuration, variables, console)?;
    console.say("The files are valid.\n");
    Ok(())
}

/// Loading fetches the modules, and there is nothing else to set up.
pub fn init(arguments: &Init, global: &Global, console: &Console) -> Result<()> {
    console.document(json!({"format_version": 1, "valid": false, "warnings": []}));
    let versions = if arguments.upgrade { Versions::Newest } else { Versions::Locked };
    let configuration =
        folder::load_folder_with(&arguments.folder.path, versions, global, console)?;
    if arguments.backend {
        let home =
            Home::find(global, &arguments.folder.path, || Backend::of(configuration.backend()))?;
        console.say(&format!("State is kept at {}.\n", home.state.join(&home.workspace)));
    }
    let variables = Variables::unknown(&configuration);
    check(configuration, variables, console)?;
    console.say("The files are ready. Moorage needs no init: plan and apply work without it.\n");
    Ok(())
}

fn check(configuration: Configuration, variables: Variables, console: &Console) -> Result<()> {
    let terraform = Terraform::new(
        configuration,
        variables,
        folder::environment(Path::new(".")).undetermined(),
    );
    let evaluation = terraform.evaluate(&World::default(), Goal::Everything);
    console.warn(&evaluation.warnings);
    let (valid, warnings) =
        (evaluation.errors.is_empty(), render::json::problems(&console.warnings()));
    console.document(json!({"format_version": 1, "valid": valid, "warnings": warnings}));
    if valid { Ok(()) } else { Err(evaluation.errors) }
}
