//! What lets a run change the addons inside a kOps cluster.

use std::{env, path::PathBuf, time::Duration};

use moorage_addons::Renderer;
use moorage_core::{Fields, Problem};
use moorage_engine::Realm;
use moorage_kops::Inside;
use moorage_kube::{context_settings, kubeconfig_paths};

use crate::{Result, arguments::Global, deployment::realm};

const PATIENCE: &str = "MOORAGE_ADDON_TIMEOUT";
const USUAL_PATIENCE: Duration = Duration::from_secs(600);

/// As in kOps, the cluster is reached by the kubeconfig context of its name, if there is one.
pub fn connection(cluster: &str, global: &Global) -> Result<Option<Fields>> {
    let paths: Vec<PathBuf> = match &global.kubeconfig {
        Some(path) if !path.exists() => {
            return Err(
                Problem::new(format!("--kubeconfig {} does not exist", path.display())).into()
            );
        }
        Some(path) => vec![path.clone()],
        None => kubeconfig_paths(&|name| env::var_os(name)),
    };
    Ok(context_settings(&paths, cluster)?)
}

pub fn find(cluster: &str, global: &Global) -> Result<Option<Inside>> {
    let Some(connection) = connection(cluster, global)? else { return Ok(None) };
    let patience = match env::var(PATIENCE).ok().filter(|seconds| !seconds.is_empty()) {
        None => USUAL_PATIENCE,
        Some(text) => Duration::from_secs(text.parse::<u32>().map(u64::from).map_err(|_| {
            Problem::new(format!("{PATIENCE} is {text:?}")).hint("give a whole number of seconds")
        })?),
    };
    let renderer = Renderer::new(moorage_addons::Options {
        chart_dir: global.chart_dir.clone(),
        helm: env::var_os("MOORAGE_HELM").filter(|program| !program.is_empty()),
        loopback_only: realm(global)? == Realm::Sandbox,
    });
    Ok(Some(Inside { connection, renderer, force_remove: global.force_remove.clone(), patience }))
}

pub fn out_of_reach(cluster: &str) -> Problem {
    Problem::new(format!(
        "addons are left alone, since no kubeconfig has a context called {cluster}"
    ))
    .hint("add one, or pass --kubeconfig; --cloud-only says that this is what you mean")
}
