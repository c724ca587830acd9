//! `moorage node`.

use moorage_core::Problem;
use moorage_node::Agent;

use crate::{
    Result,
    arguments::{
        Global,
        node::{Node, Order, Task},
    },
    deployment::requested_sandbox,
    interrupt,
};

pub async fn run(Node { order, task }: Node, global: &Global) -> Result<()> {
    let sandbox = requested_sandbox(global)?.map(|url| {
        url.ok_or_else(|| {
            Problem::new("a machine cannot run a sandbox of its own")
                .hint("set MOORAGE_SANDBOX to the URL of the one that holds its cluster")
        })
    });
    let sandbox = sandbox.transpose()?;
    let agent = |Order { store, blueprint, sha256 }| {
        Agent::new(moorage_node::Order { store, blueprint, sha256, sandbox: sandbox.clone() })
    };
    match (task, order) {
        (Some(Task::Boot(order)), _) => Box::pin(agent(order).boot()).await,
        (Some(Task::Renew(order)), _) => Box::pin(agent(order).renew()).await,
        (Some(Task::JoinService(order)), _) => match agent(order).serve_joins().await? {},
        (Some(Task::Etcd { file }), _) => {
            moorage_node::run_etcd(&file, sandbox.as_deref(), &interrupt::watch()?).await
        }
        (None, Some(order)) => agent(order).install(variables()),
        (None, None) => Err(Problem::new("`moorage node` needs --store, --blueprint and --sha256")),
    }?;
    Ok(())
}

fn variables() -> impl Iterator<Item = (String, String)> {
    std::env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
}
