//! `moorage output`.

use moorage_core::{Json, Problem};
use moorage_engine::State;
use moorage_hcl::closest;

use crate::{
    Result,
    arguments::{Global, Output},
    deployment::Deployment,
    input::Subject,
    render::{self, Console},
};

pub async fn run(mut arguments: Output, global: &Global, console: &Console) -> Result<()> {
    // An output's name has no dot or slash, so a lone word with one is the path.
    if arguments.folder.path.is_none() && !arguments.raw {
        arguments.folder.path =
            arguments.name.take_if(|word| word.contains(['.', '/'])).map(Into::into);
    }
    let home = Subject::find(&arguments.folder, global, console)?.home(global, console)?;
    let Deployment { store, .. } = &Deployment::open(global, home).await?;
    let outputs = State::read(store).await?.map(|state| state.outputs).unwrap_or_default();
    let Some(name) = &arguments.name else {
        if outputs.is_empty() {
            console.inform(&format!("The state at {store} has no outputs."));
        }
        console.say(&render::plan::outputs(&outputs, arguments.show_sensitive));
        console.document(render::json::outputs(&outputs, arguments.show_sensitive));
        return Ok(());
    };
    let Some(output) = outputs.get(name) else {
        let hint = match closest(name, outputs.keys().map(String::as_str)) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "an output is recorded by the apply after it is declared".to_owned(),
        };
        return Err(Problem::new(format!("the state at {store} has no output `{name}`"))
            .hint(hint)
            .into());
    };
    console.say(&match (&output.value, arguments.raw) {
        (value, false) => format!("{value:#}\n"),
        (Json::String(text), true) => text.clone(),
        (value @ (Json::Number(_) | Json::Bool(_)), true) => value.to_string(),
        (_, true) => {
            let problem = Problem::new(format!("`{name}` is not a string, number or bool"));
            return Err(problem.hint("use --json").into());
        }
    });
    console.document(output.value.clone());
    Ok(())
}
