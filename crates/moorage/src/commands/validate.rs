//! `moorage validate` and `moorage init`.

use std::path::Path;

use moorage_core::Problem;
use moorage_hcl::{Configuration, Variables};
use moorage_terraform::Backend;
use serde_json::json;

use crate::{
    Result,
    arguments::{self, Global, Init, Validate},
    folder::{self, Versions},
    home::Home,
    input::{Input, Subject},
    manifests::Extent,
    render::{self, Console},
};

/// As in Terraform, the files must be valid whatever the variables are. With `-var` or
/// `-var-file`, they are checked with the values that a plan would use.
pub async fn run(
    Validate { folder, variables, .. }: &Validate,
    global: &Global,
    console: &Console,
) -> Result<()> {
    console.document(json!({"format_version": 1, "valid": false, "warnings": []}));
    let input = match Subject::find(folder, global, console)? {
        Subject::Terraform(path) => {
            let configuration = folder::load_folder(&path, global, console)?;
            let variables = match variables.0.as_slice() {
                [] => Variables::unknown(&configuration),
                given => folder::variables(&configuration, &path, given, console)?,
            };
            anywhere(configuration, variables, global)
        }
        other => other.read_manifests(variables, Extent::Whole, global, console).await?.0.into(),
    };
    check(&input, console)?;
    console.say("The files are valid.\n");
    Ok(())
}

/// Loading fetches the modules, and there is nothing else to set up.
pub async fn init(arguments: &Init, global: &Global, console: &Console) -> Result<()> {
    console.document(json!({"format_version": 1, "valid": false, "warnings": []}));
    let subject = Subject::find(&arguments.folder, global, console)?;
    let (input, home) = match &subject {
        Subject::Terraform(path) => {
            let versions = if arguments.upgrade { Versions::Newest } else { Versions::Locked };
            let configuration = folder::load_folder_with(path, versions, global, console)?;
            let home = || Home::of_terraform(global, path, || Backend::of(configuration.backend()));
            let home = arguments.backend.then(home).transpose()?;
            let variables = Variables::unknown(&configuration);
            (anywhere(configuration, variables, global), home)
        }
        _ if arguments.upgrade => {
            return Err(Problem::new("a kOps manifest has no modules to -upgrade").into());
        }
        _ => {
            let none = arguments::Variables::default();
            let (set, _) = subject.read_manifests(&none, Extent::Whole, global, console).await?;
            (set.into(), arguments.backend.then(|| subject.home(global, console)).transpose()?)
        }
    };
    if let Some(home) = home {
        console.say(&format!("State is kept at {}.\n", home.location()));
    }
    check(&input, console)?;
    console.say("The files are ready. Moorage needs no init: plan and apply work without it.\n");
    Ok(())
}

/// The files in any workspace and environment.
fn anywhere(configuration: Configuration, variables: Variables, global: &Global) -> Input {
    let environment = folder::environment(Path::new(".")).undetermined();
    folder::terraform(configuration, variables, environment, global).into()
}

fn check(input: &Input, console: &Console) -> Result<()> {
    let evaluation = input.evaluate_alone();
    console.warn(&evaluation.warnings);
    let (valid, warnings) =
        (evaluation.errors.is_empty(), render::json::problems(&console.warnings()));
    console.document(json!({"format_version": 1, "valid": valid, "warnings": warnings}));
    if valid { Ok(()) } else { Err(evaluation.errors) }
}
