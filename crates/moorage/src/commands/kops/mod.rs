//! kOps's commands. They keep manifests in the store, and plan from those as `apply` does.
//!
//! kOps's rule holds throughout: without `--yes` a command shows what it would do in the cloud,
//! and never asks.

mod addons;
mod create;
mod delete;
mod edit;
mod etcd;
mod export;
mod get;
pub(super) mod machines;
mod put;
mod update;
mod upgrade;

use moorage_core::Problem;

use crate::{
    Result,
    arguments::{Global, etcd::Restore, kops::Kops},
    render::Console,
};

pub async fn run(command: Kops, global: &Global, console: &Console) -> Result<()> {
    if !global.module_dir.is_empty() {
        return Err(Problem::new("--module-dir is for Terraform files").into());
    }
    match command {
        Kops::Create(arguments) => create::run(arguments, global, console).await,
        Kops::Replace(arguments) => put::replace(arguments, global, console).await,
        Kops::Get(arguments) => get::run(arguments, global, console).await,
        Kops::Edit(arguments) => edit::run(arguments, global, console).await,
        Kops::Update(arguments) => update::run(arguments, global, console).await,
        Kops::Export(arguments) => export::run(arguments, global, console).await,
        Kops::RollingUpdate(arguments) => machines::roll::cluster(arguments, global, console).await,
        Kops::Upgrade(arguments) => upgrade::run(arguments, global, console).await,
        Kops::Restore(Restore::Etcd(arguments)) => etcd::restore(arguments, global, console).await,
        Kops::Delete(arguments) => delete::run(arguments, global, console).await,
    }
}

/// The cluster that the command line names, or failing that the environment.
fn named_cluster(positional: Option<&str>, global: &Global) -> Result<Option<String>> {
    match (positional, global.cluster_name.as_deref()) {
        (Some(word), Some(flag)) if word != flag => {
            Err(Problem::new(format!("two clusters are named: {flag} by --name, and {word}"))
                .hint("a switch takes its value after an equals sign, as in --bastion=true")
                .into())
        }
        // An unset shell variable must not fall back on another cluster.
        (Some(""), _) | (_, Some("")) => Err(Problem::new("the cluster's name is empty").into()),
        (word, flag) => Ok(word
            .or(flag)
            .map(String::from)
            .or_else(|| std::env::var("KOPS_CLUSTER_NAME").ok().filter(|name| !name.is_empty()))),
    }
}

fn cluster_name(positional: Option<&str>, global: &Global) -> Result<String> {
    named_cluster(positional, global)?.ok_or_else(|| {
        Problem::new("no cluster is named").hint("give --name, or set KOPS_CLUSTER_NAME").into()
    })
}
