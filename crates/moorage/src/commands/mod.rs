//! One file to a command.

mod apply;
mod graph;
mod kops;
mod kubeconfig;
mod output;
mod plan;
mod sandbox;
mod state;
mod validate;
mod why;

use moorage_core::Problem;
use serde_json::json;

use crate::{
    Exit, Result,
    arguments::{Apply, Command, Destroy, Global, Intent, Sandbox},
    render::Console,
};

pub async fn run(command: Command, global: &Global, console: &Console) -> Result<Exit> {
    if let Some(folder) = &global.chdir {
        std::env::set_current_dir(folder).map_err(|error| {
            Problem::new(format!("cannot change to {}: {error}", folder.display()))
        })?;
    }
    if global.log_level.is_some() {
        console.warn(&[Problem::new("-v has no effect: moorage has no log levels")]);
    }
    match command {
        Command::Plan(arguments) => return plan::run(arguments, global, console).await,
        Command::Apply(arguments) => apply::run(arguments, global, console).await,
        Command::Destroy(Destroy { folder, yes, planning }) => {
            let intent = Intent { destroy: true, ..Intent::default() };
            apply::run(Apply { path: folder.path, yes, planning, intent }, global, console).await
        }
        Command::Sweep(Destroy { folder, yes, planning }) => {
            let intent = Intent { sweep: true, ..Intent::default() };
            apply::run(Apply { path: folder.path, yes, planning, intent }, global, console).await
        }
        Command::Why(arguments) => why::run(&arguments, global, console).await,
        Command::Kubeconfig(arguments) => kubeconfig::run(&arguments, global, console).await,
        Command::Output(arguments) => output::run(arguments, global, console).await,
        Command::Validate(arguments) => validate::run(&arguments, global, console).await,
        Command::Init(arguments) => validate::init(&arguments, global, console).await,
        Command::Graph(arguments) => graph::run(&arguments, global, console).await,
        Command::State(arguments) => state::run(arguments, global, console).await,
        Command::Kops(arguments) => kops::run(arguments, global, console).await,
        Command::Version => {
            let version = env!("CARGO_PKG_VERSION");
            console.say(&format!("moorage {version}\n"));
            console.document(json!({"format_version": 1, "version": version}));
            Ok(())
        }
        Command::Sandbox(Sandbox::Serve(arguments)) => sandbox::serve(arguments, console).await,
    }?;
    Ok(Exit::Done)
}
