//! One file to a command.

mod adopt;
mod apply;
mod audit;
mod check;
mod completions;
mod graph;
mod kops;
mod kubeconfig;
mod man_pages;
mod node;
mod output;
mod plan;
mod sandbox;
mod state;
mod terraform_sweep;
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
    crate::terraform_state::check_flags(&command, global)?;
    match command {
        Command::Plan(arguments) => return plan::run(arguments, global, console).await,
        Command::Apply(arguments) => apply::run(arguments, global, console).await,
        Command::Destroy(Destroy { folder, yes, planning }) => {
            let intent = Intent { destroy: true, ..Intent::default() };
            apply::run(Apply { path: folder.path, yes, planning, intent }, global, console).await
        }
        Command::Sweep(arguments) => match &global.terraform_state {
            Some(file) if !global.only_supported => {
                terraform_sweep::run(file, arguments, global, console).await
            }
            _ => audit::sweep::run(arguments, global, console).await,
        },
        Command::Check(arguments) => return check::run(arguments, global, console).await,
        Command::Audit(arguments) => return audit::run(arguments, global, console).await,
        Command::Adopt(arguments) => adopt::run(&arguments, global, console).await,
        Command::Release(arguments) => adopt::release::run(&arguments, global, console).await,
        Command::Why(arguments) => why::run(&arguments, global, console).await,
        Command::Kubeconfig(arguments) => kubeconfig::run(&arguments, global, console).await,
        Command::Output(arguments) => output::run(arguments, global, console).await,
        Command::Validate(arguments) if kops::machines::validate::is_meant(&arguments, global)? => {
            crate::terraform_state::refuse_flags(global)?;
            kops::machines::validate::run(&arguments.running, global, console).await
        }
        Command::Validate(arguments) => validate::run(&arguments, global, console).await,
        Command::Init(arguments) => validate::init(&arguments, global, console).await,
        Command::Graph(arguments) => graph::run(&arguments, global, console).await,
        Command::State(arguments) => state::run(arguments, global, console).await,
        Command::Kops(arguments) => kops::run(arguments, global, console).await,
        Command::Node(arguments) => node::run(arguments, global).await,
        Command::Version => {
            let version = env!("CARGO_PKG_VERSION");
            console.say(&format!("moorage {version}\n"));
            console.document(json!({"format_version": 1, "version": version}));
            Ok(())
        }
        Command::Completions(arguments) => {
            completions::run(arguments, console);
            Ok(())
        }
        Command::ManPages(arguments) => man_pages::run(arguments, console),
        Command::Sandbox(Sandbox::Serve(arguments)) => sandbox::serve(arguments, console).await,
    }?;
    Ok(Exit::Done)
}
