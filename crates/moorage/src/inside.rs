//! What lets a run change the addons inside a kOps cluster.

use std::{env, time::Duration};

use moorage_addons::Renderer;
use moorage_core::{Fields, Problem};
use moorage_engine::Realm;
use moorage_kops::Inside;

use crate::{Result, arguments::Global, deployment::realm};

const PATIENCE: &str = "MOORAGE_ADDON_TIMEOUT";
const USUAL_PATIENCE: Duration = Duration::from_secs(600);

/// It reads `--chart-dir` while the run opens its state, so the sooner it is made the better.
pub fn renderer(global: &Global) -> Result<Renderer> {
    let renderer = Renderer::new(moorage_addons::Options {
        chart_dir: global.chart_dir.clone(),
        helm: env::var_os("MOORAGE_HELM").filter(|program| !program.is_empty()),
        loopback_only: realm(global)? == Realm::Sandbox,
    });
    renderer.start_reading_ahead();
    Ok(renderer)
}

pub fn through(connection: Fields, renderer: Renderer, global: &Global) -> Result<Inside> {
    let patience = match env::var(PATIENCE).ok().filter(|seconds| !seconds.is_empty()) {
        None => USUAL_PATIENCE,
        Some(text) => Duration::from_secs(text.parse::<u32>().map(u64::from).map_err(|_| {
            Problem::new(format!("{PATIENCE} is {text:?}")).hint("give a whole number of seconds")
        })?),
    };
    Ok(Inside { connection, renderer, force_remove: global.force_remove.clone(), patience })
}

pub fn out_of_reach(why: Problem) -> Problem {
    Problem { message: format!("addons are left alone, since {}", why.message), ..why }
}
